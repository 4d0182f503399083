"""Runs a bundle's ONNX graph, on Triton or embedded."""
