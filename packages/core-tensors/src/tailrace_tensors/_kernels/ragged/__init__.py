"""Kernels over ragged tensors: flat values, and row splits for each ragged dimension."""
