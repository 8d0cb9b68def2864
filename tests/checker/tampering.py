"""One change to a certificate, and whether its claims are true on small inputs."""

from tests.checker.oracle import Model

WORDS = [
    "proved",
    "refuted",
    "outputs",
    "all-units",
    "rules",
    "states",
    "moore",
    "mealy",
    "float16",
]
WORDS += ["tanh", "softsign", "hard-sigmoid", "signed-tanh", "argmax", "f1", "\x1b[2J"]
REMOVED = object()


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def alternatives(value):
    match value:
        case bool():
            return [not value]
        case int():
            return [value - 1, value + 1, 0, -1, 2**63]
        case float():
            return [
                -value,
                0.0,
                value / 2,
                value * 2,
                value - 3,
                value + 3,
                5e-324,
                2.0**40,
                -1e308,
            ]
        case str():
            return WORDS
        case list():
            return [[], value[::-1], value * 2]
    return [0.5, [0.0, 0.0]]


def altered(certificate, rng):
    parent, key = rng.choice(list(places(certificate)))
    value = rng.choice([*alternatives(parent[key]) * 3, None, REMOVED])
    if value is REMOVED:
        del parent[key]
    else:
        parent[key] = value
    return certificate


def every_alteration(certificate):
    """The certificate with each field in turn changed or removed. It is changed in place."""
    for parent, key in list(places(certificate)):
        whole = parent.copy()
        for value in [*alternatives(whole[key]), None]:
            if value != whole[key]:
                parent[key] = value
                yield certificate
        del parent[key]
        yield certificate
        parent.clear()
        parent.update(whole) if isinstance(parent, dict) else parent.extend(whole)


def assert_true(certificate):
    model, refutation = Model(certificate), certificate["refutation"]
    if certificate["verdict"] == "proved":
        worst = max((model.miss(*found[1:]) for found in model.inputs(25)), default=0)
        assert all(worst <= c["eps"] for proof in certificate["proofs"] for c in proof["claims"])
    if refutation is not None:
        ratio = refutation["gain"] / certificate["gain"] if refutation["gain"] else 1
        assert model.miss(*model.run(refutation["nodes"], ratio)) >= refutation["eps"] - 1e-12
