"""The formats by name, apart from their readers so that `symta --help` can list them."""

# In the order in which they are tried: those with the surest signs first.
READABLE = ("dot", "jflap", "symta", "mata", "vtf", "timbuk", "att", "regex")
WRITABLE = ("timbuk", "dot", "symta")
SUFFIXES = {
    ".timbuk": "timbuk",
    ".tmb": "timbuk",
    ".dot": "dot",
    ".gv": "dot",
    ".symta": "symta",
    ".vtf": "vtf",
    ".mata": "mata",
    ".att": "att",
    ".jff": "jflap",
    ".jflap": "jflap",
    ".regex": "regex",
    ".re": "regex",
}
