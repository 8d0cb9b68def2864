"""The formats by name, apart from their readers so that `symta --help` can list them."""

# In the order in which they are tried: those with the surest signs first.
SUFFIXES = {
    "dot": (".dot", ".gv"),
    "jflap": (".jff", ".jflap"),
    "symta": (".symta",),
    "mata": (".mata",),
    "vtf": (".vtf",),
    "timbuk": (".timbuk", ".tmb"),
    "att": (".att",),
    "regex": (".regex", ".re"),
}
READABLE, WRITABLE = tuple(SUFFIXES), ("timbuk", "dot", "symta")
