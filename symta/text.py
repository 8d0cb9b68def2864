"""Users' text, made safe to show."""


def spelled_out(text: str) -> str:
    """With each control character as its escape, so that no terminal or viewer obeys it."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
