"""Open files of weights. None of these readers runs code or unpacks more than the limit."""

import io
import json
import math
import pickle
import re
import zipfile
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from importlib import import_module
from typing import Any

import numpy as np
from numpy.lib.format import read_array, read_array_header_1_0, read_array_header_2_0, read_magic

from symta.errors import InputError, LimitError, MissingExtraError, SymtaError
from symta.files import StrPath, read_bytes
from symta.interop.named_arrays import refuse_oversized
from symta.limits import MAX_WEIGHT_FILE_BYTES
from symta.text import listed

DESCRIPTION = "_extra_state"  # The key under which PyTorch keeps what is not a tensor.


def extra(name: str, installed_by: str | None = None) -> Any:
    """A library of an extra, by default the extra of the same name."""
    try:
        return import_module(name)
    except ImportError:
        raise MissingExtraError(installed_by or name) from None


def read_weights(path: StrPath) -> Mapping[str, Any]:
    """The format is told by the first bytes, since checkpoints have any suffix or none."""
    data = read_bytes(path, MAX_WEIGHT_FILE_BYTES)
    with _parsing("is not a readable file of weights"):
        if data.startswith(b"PK"):
            archive = _archive(data)
            if not any(name.endswith("/data.pkl") for name in archive.namelist()):
                return _npz(archive)
            if damaged := archive.testzip():
                raise InputError(f"is damaged: the checksum of {damaged!r} is wrong")
            return _pickled(data)
        if data[5:9] == b"\0\0\0{":  # A length of 64 bits, and JSON.
            extra("torch")
            return dict(extra("safetensors.torch", "torch").load(data))
        if data.startswith(b"\x80"):  # PyTorch before 1.6.
            return _pickled(data)
        if data.startswith(b"\x08"):
            return _onnx(data)
    raise InputError("is not a file of NumPy (.npz), PyTorch, safetensors or ONNX")


def graph_digest(model: Any) -> str:
    """Identifies what an ONNX model computes from its weights, which alone may be edited."""
    graph = model.graph
    parts = [*model.opset_import, *model.functions, *graph.input, *graph.output, *graph.node]
    parts += graph.sparse_initializer
    parts += (tensor for tensor in graph.initializer if tensor.data_type == tensor.INT64)
    text = b"".join(part.SerializeToString(deterministic=True) for part in parts)
    return sha256(text + _metadata(model)["symta"].encode()).hexdigest()


@contextmanager
def _parsing(failure: str) -> Iterator[None]:
    try:
        yield
    except SymtaError:
        raise
    except Exception as error:  # The parsers document no closed set of errors for damaged bytes.
        raise InputError(f"{failure}: {str(error)[:200] or type(error).__name__}") from None


def _archive(data: bytes) -> zipfile.ZipFile:
    """zipfile yields no more of a member than its stated size, so the sizes can be trusted."""
    archive, total = zipfile.ZipFile(io.BytesIO(data)), 0
    for member in archive.infolist():
        name, total = member.filename.removesuffix(".npy"), total + member.file_size
        if total > MAX_WEIGHT_FILE_BYTES:
            limit = MAX_WEIGHT_FILE_BYTES >> 20
            raise LimitError(f"array {name!r} unpacks past the limit of {limit} MiB")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"array {name!r} is compressed by a method other than deflate")
    return archive


def _npz(archive: zipfile.ZipFile) -> dict[str, np.ndarray]:
    arrays, count = {}, 0
    for member in archive.infolist():
        name = member.filename.removesuffix(".npy")
        if name in arrays:
            raise InputError(f"array {name!r} is stored twice")
        with _parsing(f"array {name!r} is damaged"), archive.open(member) as file:
            header = read_array_header_1_0 if read_magic(file) == (1, 0) else read_array_header_2_0
            shape, _, dtype = header(file)
            if dtype.hasobject:
                raise InputError(
                    f"array {name!r} is pickled, and loading it could run code; "
                    "save numbers as floats and names with dtype=str"
                )
            count += math.prod(shape) * (dtype.kind not in "SU")
            refuse_oversized(name, count)
            if math.prod(shape) * dtype.itemsize != member.file_size - file.tell():
                raise ValueError(f"its length does not fit the shape {shape}")
            file.seek(0)
            arrays[name] = read_array(file, allow_pickle=False)
    return arrays


def _pickled(data: bytes) -> Mapping[str, Any]:
    torch = extra("torch")
    if torch.__version__ < (2, 10):
        raise InputError(
            f"PyTorch {torch.__version__} can run code while it loads such a file "
            "(CVE-2026-24747); upgrade it to 2.10, or save the weights as safetensors"
        )
    try:
        with torch.serialization.safe_globals([Namespace]):  # A checkpoint's command line.
            loaded = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        named = re.findall(r"GLOBAL ([\w.]+)", str(error))
        raise InputError(
            f"holds pickled objects{f' ({named[0]})' if named else ''}, and loading them could "
            "run code; save module.state_dict() instead"
        ) from None
    if not isinstance(loaded, Mapping):
        raise InputError(f"holds a {type(loaded).__name__}, not a state dict")
    return loaded


def _onnx(data: bytes) -> dict[str, Any]:
    onnx = extra("onnx")
    model = onnx.load_model_from_string(data)
    metadata, tensors = _metadata(model), model.graph.initializer
    if "symta" not in metadata:
        raise InputError("was not exported by symta; give other networks as .npz or in PyTorch")
    if metadata.get("graph_sha256") != graph_digest(model):
        raise InputError("has a graph that was changed after export; only its weights may be")
    if outside := [t.name for t in tensors if t.data_location == onnx.TensorProto.EXTERNAL]:
        raise InputError(f"array {listed(outside, 12, repr)} is stored in another file")
    arrays = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}
    if len(arrays) < len(tensors):
        raise InputError("stores an array twice")
    return arrays | {DESCRIPTION: json.loads(metadata["symta"])}


def _metadata(model: Any) -> dict[str, str]:
    return {entry.key: entry.value for entry in model.metadata_props}
