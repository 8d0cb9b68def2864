"""Names in input text: quotes, comments, and finding many names at once."""

import json
import re
from collections.abc import Sequence

import numpy as np

from symta.arrays import Flags, Indices
from symta.errors import InputError

_MARK = "\udcff"  # No decoded text holds it. A quoted name becomes this and its bytes in hex.
_MASKED = re.compile(_MARK + "[0-9a-f]*")
_SLOT_BITS, _GOLDEN = 16, np.uint64(0x9E3779B97F4A7C15)
_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], dtype=np.uint64)
_PLAIN = re.compile(r"""[^\s(),"'#\[][^\s(),]*(?<!\\)""")
_PLAIN_LETTER = re.compile(r"""[^\s"'#\[]\S*""")


def quoted(name: str, *, letter: bool = False) -> str:
    """The name as a term, or as a word, must spell it."""
    plain = (_PLAIN_LETTER if letter else _PLAIN).fullmatch(name) and name.isprintable()
    return name if plain else json.dumps(name, ensure_ascii=not name.isprintable())


def masked_name(name: str) -> str:
    return _MARK + name.encode().hex()


def revealed(token: str) -> str:
    """The name for which a token of `Vocabulary.masked` text stands. Several stay as they are."""
    return bytes.fromhex(token[1:]).decode() if _MASKED.fullmatch(token) else token


class Vocabulary:
    """The names of an alphabet. A character that starts one is no comment or single quote."""

    def __init__(self, names: Sequence[str], *, words: bool) -> None:
        self.index = {name: k for k, name in enumerate(dict.fromkeys(names))}
        self.initials = {name[:1] for name in names}
        edge = r"\s" if words else r"\s(),"
        forms = {'"': r'"(?:[^"\\\n]|\\.)*+"' + f"(?![^{edge}])"}
        if "'" not in self.initials:
            forms["'"] = rf"'[^'\n]*+'(?![^{edge}])"
        if "#" not in self.initials:
            forms["#"] = r"#.*"
        # A name stands for itself before it opens a quotation, and a tree bank escapes brackets.
        self._spelled = {name: name for name in names if re.fullmatch(f'"[^{edge}"]*', name)}
        if self._spelled:
            self._spelled |= {quoted(name): name for name in names if re.match(f"[{edge}]", name)}
        for name in names if not words else ():
            if re.fullmatch(r"\S*[()]\S*", name):
                self._spelled.setdefault(re.sub(r"\\?([()])", r"\\\1", name), name)
        own = sorted(self._spelled, key=len, reverse=True)
        patterns = [*(f"{re.escape(name)}(?![^{edge}])" for name in own), *forms.values()]
        self._triggers = (*forms, "\\")
        self._special = re.compile(f"(?<![^{edge}])(?:{'|'.join(patterns)})")

        spelled = [name.encode() for name in self.index]
        self._lengths = np.array([*map(len, spelled), -1])
        heads, self._tails = (
            np.array([*(int.from_bytes(s[part], "little") for s in spelled), 0], dtype=np.uint64)
            for part in (slice(8), slice(-8, None))
        )
        self._keys = heads + self._tails * _GOLDEN * (self._lengths > 8)
        self._slots = np.full(2**_SLOT_BITS, -1, dtype=np.int32)
        self._slots[_slot(self._keys[:-1])] = np.arange(len(spelled))

    def masked(self, text: str) -> str:
        """The same lines without comments, and with each quoted name as one plain token."""
        if not any(trigger in text for trigger in self._triggers):
            return text

        def replacement(match: re.Match[str]) -> str:
            found = match[0]
            if found in self._spelled:
                return masked_name(self._spelled[found])
            if found[0] == "#":
                return ""
            try:
                name = json.loads(found, strict=False) if found[0] == '"' else found[1:-1]
                return masked_name(name)
            except ValueError:
                line = text.count("\n", 0, match.start()) + 1
                cause = f"{found[:60]} has an invalid escape; write a backslash as \\\\"
                raise InputError(cause, line=line) from None

        return self._special.sub(replacement, text)

    def find(self, data: bytes, starts: Indices, ends: Indices) -> Indices:
        """The index of each name `data[start:end]`, or -1. Eight bytes must follow the last.

        A name's key is its first eight bytes plus, if it has more, a multiple of its last eight. A
        hash of that proposes a name, which the key, the length and the last bytes confirm, up to
        sixteen bytes; any other token is looked up by itself.
        """
        eights = np.ndarray(len(data) - 7, dtype="<u8", buffer=data, strides=(1,))
        lengths, keys = ends - starts, eights[starts]
        keys &= _MASKS.take(lengths, mode="clip")
        long = np.flatnonzero(lengths > 8)
        keys[long] += (tails := eights[ends[long] - 8]) * _GOLDEN
        found = self._slots.take(_slot(keys)).astype(np.int64)
        doubtful = (self._keys[found] != keys) | (self._lengths[found] != lengths)
        doubtful[long] |= (lengths[long] > 16) | (self._tails[found[long]] != tails)
        rest = np.flatnonzero(doubtful)
        tokens = [data[a:b] for a, b in zip(starts[rest].data, ends[rest].data, strict=True)]
        known = {token: self.index.get(name_of(token), -1) for token in set(tokens)}
        found[rest] = [known[token] for token in tokens]
        return found


def spans(in_name: Flags) -> tuple[Indices, Indices]:
    """Where each name starts and ends, in a text that starts and ends with none."""
    edges = np.flatnonzero(in_name[1:] != in_name[:-1])
    edges += 1
    return edges[::2], edges[1::2]


def name_of(token: bytes) -> str:
    return revealed(token.decode(errors="surrogateescape"))


def _slot(keys: np.ndarray) -> Indices:
    """Fibonacci hashing."""
    return (keys * _GOLDEN >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
