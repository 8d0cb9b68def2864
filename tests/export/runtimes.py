"""Real onnxruntime sessions, on one thread."""

import pytest


def session(model):
    """From a model or the path of one."""
    onnxruntime = pytest.importorskip("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    source = model.SerializeToString() if hasattr(model, "graph") else str(model)
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
