"""Kernels that turn serialized records into tensors."""
