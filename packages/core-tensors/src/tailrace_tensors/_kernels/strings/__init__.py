"""Kernels over strings, which are object arrays of bytes and never leave the host."""
