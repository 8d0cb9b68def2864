"""Write a proved network to a file whose suffix names the format."""

import re
from collections import OrderedDict
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from symta.certificates.model import Certificate
from symta.checker.arithmetics import ROUNDING, covered_by
from symta.errors import InputError, LimitError
from symta.export.certified import Certified, certified
from symta.export.stored import Stored
from symta.files import StrPath
from symta.interop.named_arrays import HASH
from symta.interop.packed import describe, pack
from symta.interop.weight_files import DESCRIPTION, extra
from symta.limits import MAX_DENSE_WEIGHTS
from symta.networks.dense import columns_of, dense_size, to_arrays
from symta.ownership import require_replaceable, write_output
from symta.prover.precision import PRECISIONS

Encoded = tuple[bytes, list[str]]  # A file's contents, and what its user should know.


@dataclass(frozen=True)
class Exported:
    path: Path
    format: str
    dtype: str  # The arithmetic in which `eps` is proved.
    eps: float
    certificate_sha256: str
    notes: tuple[str, ...]
    symbols: tuple[str, ...]  # In the file's order, as are the outputs.
    outputs: tuple[str, ...]
    cell: str | None  # Of a stock layer, which has this many units.
    units: int | None


def export_network(
    certificate: Certificate | StrPath, path: StrPath, dtype: object = None
) -> Exported:
    """Check the certificate, then write its network as .npz, .pt or .onnx.

    `dtype` defaults to the coarsest type that the certificate covers; one that it does not cover
    is refused. A certificate that is not proved, or does not check, raises `NotProved`.
    """
    kind = Path(path).suffix.lower()[1:]
    if kind not in _WRITERS:
        raise InputError("the suffix picks the format: .npz, .pt or .onnx", path)
    require_replaceable(path)
    if library := {"pt": "torch", "onnx": "onnx"}.get(kind):
        extra(library)
    source = certified(certificate, dtype, runs=library is not None)
    network, layer = source.certificate.network, Stored.stock(source.certificate)
    description = describe(network)
    if taken := pack(network).keys() & {HASH, DESCRIPTION, *description}:
        raise InputError(f"the array {taken.pop()!r} has a name that the file needs for itself")
    nearest, stored = PRECISIONS[source.dtype].nearest, layer or Stored(description, {})
    content, notes = _WRITERS[kind](source, layer)
    if library and not all(np.array_equal(array, nearest(array)) for array in network.arrays()):
        notes.insert(0, f"the weights were rounded to {source.dtype}, which the proof allows for")
    write_output(path, content)
    symbols, outputs = (tuple(stored.description[axis]) for axis in ("symbols", "outputs"))
    about = Path(path), kind, source.dtype, source.eps, source.certificate.sha256, tuple(notes)
    return Exported(*about, symbols, outputs, stored.cell, stored.units)


def _npz(source: Certified, layer: Stored | None) -> Encoded:
    network, notes = source.certificate.network, []
    if (size := dense_size(network)) > MAX_DENSE_WEIGHTS:
        raise LimitError(
            f"the dense arrays would hold {size:,} numbers, past the limit of "
            f"{MAX_DENSE_WEIGHTS:,}; .pt and .onnx keep the network sparse"
        )
    weights = layer.weights if layer else to_arrays(network)
    stored = {"real": "float64", "bfloat16": "float32"}.get(source.dtype, source.dtype)
    with np.errstate(over="ignore"):
        if not all(np.array_equal(array, array.astype(stored)) for array in weights.values()):
            notes.append(f"some weights are not {stored} numbers, so all are stored in float64")
            stored = "float64"
    if source.dtype == "float16":
        notes.append("widen the arrays to float32 to compute: NumPy may sum float16 in float16")
    if any(re.fullmatch(r"b\d+", name) and array.ndim == 2 for name, array in weights.items()):
        notes.append("a bias array has two rows, to be added, since their sum is not a float")
    if source.dtype != "real" and not network.admits_dense_sums():
        notes.append(
            f"a sum over every tuple is too long for the {source.dtype} proof, which covers only "
            "the sparse formula; run .pt or .onnx for that, or rely on the proof over the reals"
        )
    # With the hash first, arrays that a user has tuned and saved again cannot pass for an export.
    names = {HASH: source.certificate.sha256} | (layer.description if layer else describe(network))
    if "activation" in names:  # The dense layout has a column for each name.
        names["symbols"] = [*columns_of(network.symbols)]
        del names["ranks"]
    arrays: dict[str, Any] = {
        name: np.array(text, None if name == "ranks" else str) for name, text in names.items()
    }
    if lost := [name for name, text in names.items() if arrays[name].tolist() != text]:
        raise InputError(f"a name in {lost[0]!r} ends in a NUL character, which .npz cannot hold")
    arrays |= {name: array.astype(stored) for name, array in weights.items()}
    np.savez_compressed(file := BytesIO(), **arrays)
    return file.getvalue(), notes


def _pt(source: Certified, layer: Stored | None) -> Encoded:
    from symta.export.pytorch import certified_state, tensors_of, torch

    if layer:  # A strict load allows no further entry, so the hash goes where versions do.
        state = OrderedDict(tensors_of(layer, source.dtype))
        vars(state)["_metadata"] = {"": {HASH: source.certificate.sha256}}
    torch.save(state if layer else certified_state(source), file := BytesIO())
    return file.getvalue(), []


def _bears_gru_node(certificate: Certificate) -> bool:
    """That node's tanh was measured to err by 6.1e-7, which is under 2^-21 + 2^-22.

    The excess reaches the state times 1 - z, and a proof's claims are tested together, so its
    activation radius can stand for it. The half types allow 2^-20 as it is.
    """
    return any(
        ROUNDING[claim.arithmetic].delta + max(c.activation_radius for c in proof.claims)
        >= 3 * 2**-22
        for proof in certificate.proofs
        for claim in proof.claims
        if "float32" in covered_by(claim.arithmetic)
    )


def _onnx(source: Certified, layer: Stored | None) -> Encoded:
    from symta.export.onnx_model import onnx_model, stock_model

    (certificate, dtype, eps), notes = source, []
    about = {HASH: certificate.sha256, "dtype": dtype, "eps": repr(eps)}
    if layer is None:
        return onnx_model(certificate.network, dtype, about).SerializeToString(), []
    if dtype == "float64":
        notes.append(f"onnxruntime runs a {str(layer.cell).upper()} node only in float32")
    if (layer.cell, dtype) == ("gru", "float32") and not _bears_gru_node(certificate):
        raise InputError(
            "the tanh of onnxruntime's GRU node is coarser than this float32 proof allows; "
            "certify with --activation-radius 1e-6 to cover it"
        )
    return stock_model(layer, dtype, about).SerializeToString(), notes


_WRITERS = {"npz": _npz, "pt": _pt, "onnx": _onnx}
