"""How symta knows a file for its own: by a seal, or failing that by its form.

A seal is a checksum of the rest of the file, put where readers of the format pass over it, so
any edit breaks it. It guards against accidents, not against forgery.
"""

import re
from hashlib import sha256

_MARK = b"Written by symta; once edited, never replaced. "
_DIGITS = 16
# Each follows a blank line, so a file whose seal was deleted has none of the forms below.
_COMMENTS = {
    "tex": b"\n%% %b\n",
    "symta": b"\n# %b\n",
    "dot": b"\n// %b\n",
    "v": b"\n(* %b *)\n",
    "svg": b"\n<!-- %b -->\n",
}
_COMMENTLESS = ("json", "timbuk", "txt")  # Their seal is a last line of spaces and tabs.

# Certificates, receipts and CSV have no room for a seal, and version 0.1.0 sealed nothing.
_FORMS = {
    "certificate": rb'\{\s*"format":\s*"symta-certificate"',
    "receipt": rb'\{"fingerprint": [^,]+, "files": \{',
    "csv": rb'file,folder,verdict,\w+(,\w+)*,message\n("[^\n]*"\n)*\Z'
    rb"|table,states,rank,gain,eps,(\w+,)*gain_upper(,\w*sharp\w*)*\n([1-5],[^\n]*\n)*\Z",
    "tex": rb"(\\documentclass\[10pt,a4paper]\{article}\n[^\n]*\n\\usepackage\{lmodern,amsmath,"
    rb"amsthm,array,booktabs}\n\\setlength\\textwidth\{160mm}\n.*\\end\{document}"
    rb"|(% Written by symta from|% Needs [a-z ]+\.\n\\par\\).*(\\end\{\w+}|\\par|skip))\n\Z",
    "pdf": rb"%PDF(?!.*(/CreationDate|/ModDate|%%EOF.*%%EOF)).*/Producer \((pdf|Lua)TeX",
    "json": rb'\{"(activation": "[\w-]+", "digits|lemmas": \[\{"name|equations": \[(]|\{"number)'
    rb'|source": "These notes were checked)[^\n]*\n\Z',
    "txt": rb"(Table \d \(eq\. \d+, |(\(\d\d\) )?[a-z-]+: H > |logarithm {14}The|These notes were "
    rb"checked|A machine has checked|\(\d\d\) [a-z-]+: ).*\S\n\Z",
    "dot": rb"digraph (trace \{\n  ordering=out|[^\n]* \{\n  symta_kind=\w+);\n.*;\n}\n\Z",
    "svg": rb'<svg [^>]* font-family="monospace" font-size="12" text-anchor="middle">\n.*svg>\n\Z',
    "npz": rb"PK\x03\x04.{4}\x08.{21}symbols\.npy.*certificate_sha256\.npy",
    "pt": rb"PK\x03\x04.{26}archive/data\.pkl.*certificate_sha256",
    "onnx": rb"\x08.\x12\x05symta:",
}


def sealed(data: bytes, kind: str) -> bytes:
    """The file's contents with a seal, if its kind has room for one."""
    if kind in _COMMENTLESS:
        return data + _blank_seal(data)
    note = _MARK + b"0" * _DIGITS
    if kind in _COMMENTS:
        data += _COMMENTS[kind] % note
    elif kind in ("npz", "pt"):  # A zip archive ends with the length of its comment, here 0.
        data = data[:-2] + len(note).to_bytes(2, "little") + note
    elif kind == "onnx":  # The model's doc_string, which is protobuf's field 6.
        data += bytes([6 << 3 | 2, len(note)]) + note
    elif kind == "pdf":  # No offset points past this keyword.
        head, keyword, tail = data.rpartition(b"startxref")
        data = b"%b%% %b\n%b%b" % (head, note, keyword, tail)
    else:
        return data
    return _with_checksum(data)


def seal_holds(data: bytes) -> bool | None:
    """Whether the file is as it was sealed; None if it has no seal."""
    if re.search(rb"\n[ \t]{32}\n", data):
        return data[-33:] == _blank_seal(data[:-33])
    return data == _with_checksum(data) if _MARK in data else None


def has_form(data: bytes, kind: str) -> bool:
    return kind in _FORMS and re.match(_FORMS[kind], data, re.DOTALL) is not None


def _with_checksum(data: bytes) -> bytes:
    head, mark, rest = data.rpartition(_MARK)
    checksum = sha256(head + rest[_DIGITS:]).hexdigest()[:_DIGITS]
    return head + mark + checksum.encode() + rest[_DIGITS:]


def _blank_seal(data: bytes) -> bytes:
    return bytes(b" \t"[byte % 2] for byte in sha256(data).digest()) + b"\n"
