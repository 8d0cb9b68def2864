"""Read a PyTorch model by running it on tensors that stand for every word at once."""
