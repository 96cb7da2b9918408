"""Quantization kernels: to integers and back, and the rounding that training imitates."""
