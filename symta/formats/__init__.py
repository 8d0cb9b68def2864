"""Readers and writers of automaton files, by name. `symta --help` lists them and loads none."""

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
