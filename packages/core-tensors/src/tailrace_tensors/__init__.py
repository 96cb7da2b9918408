"""TensorFlow's tensors, variables and ops, on NumPy and JAX."""

from tailrace_tensors import raw_ops
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import Tensor, constant, convert_to_tensor

__all__ = ["Tensor", "TensorShape", "constant", "convert_to_tensor", "raw_ops"]
