"""Kernels that read and write files, or make records for them."""
