"""TensorFlow's tensors, variables and ops, on NumPy and JAX."""

from tailrace_tensors import nest, raw_ops
from tailrace_tensors._core import operators as _operators  # noqa: F401
from tailrace_tensors._core.indexing import boolean_mask
from tailrace_tensors._values.ragged import RaggedTensor, RaggedTensorSpec
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.sparse import SparseTensor, SparseTensorSpec
from tailrace_tensors._values.specs import TensorSpec, TypeSpec, type_spec_from_value
from tailrace_tensors._values.tensors import Tensor, constant, convert_to_tensor
from tailrace_tensors._values.variables import Variable

__all__ = [
    "RaggedTensor",
    "RaggedTensorSpec",
    "SparseTensor",
    "SparseTensorSpec",
    "Tensor",
    "TensorShape",
    "TensorSpec",
    "TypeSpec",
    "Variable",
    "boolean_mask",
    "constant",
    "convert_to_tensor",
    "nest",
    "raw_ops",
    "type_spec_from_value",
]
