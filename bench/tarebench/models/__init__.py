"""PyTorch models, and their export to ONNX."""
