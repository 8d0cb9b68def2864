"""Networks in other libraries' forms: NumPy arrays, PyTorch modules and ONNX models."""
