"""Proved networks as NumPy arrays, PyTorch modules and ONNX models."""
