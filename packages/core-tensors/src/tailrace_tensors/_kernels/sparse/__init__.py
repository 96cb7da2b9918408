"""Kernels over sparse tensors: a matrix of indices, a vector of values and a dense shape."""
