"""`tf`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace_formats import make_ndarray
from tailrace_formats.dtypes import (
    DType, as_dtype, bfloat16, bool, complex128, complex64, double, float16, float32, float64, half,
    int16, int32, int64, int8, qint16, qint32, qint8, quint16, quint8, resource, string, uint16,
    uint32, uint64, uint8, variant,
)
from tailrace_graphs import Graph, Operation, import_graph_def
from tailrace_tensors import (
    RaggedTensor, RaggedTensorSpec, SparseTensor, SparseTensorSpec, Tensor, TensorShape, TensorSpec,
    TypeSpec, Variable, constant, convert_to_tensor, type_spec_from_value,
)

__all__ = [
    "DType", "Graph", "Operation", "RaggedTensor", "RaggedTensorSpec", "SparseTensor",
    "SparseTensorSpec", "Tensor", "TensorShape", "TensorSpec", "TypeSpec", "Variable", "as_dtype",
    "bfloat16", "bool", "compat", "complex128", "complex64", "constant", "convert_to_tensor",
    "double", "dtypes", "errors", "float16", "float32", "float64", "graph_util", "half",
    "import_graph_def", "int16", "int32", "int64", "int8", "make_ndarray", "nest", "qint16",
    "qint32", "qint8", "quint16", "quint8", "raw_ops", "resource", "saved_model", "sparse",
    "string", "train", "type_spec_from_value", "uint16", "uint32", "uint64", "uint8", "variant",
]

if TYPE_CHECKING:
    from tailrace import compat
    from tailrace import dtypes
    from tailrace import errors
    from tailrace import graph_util
    from tailrace import nest
    from tailrace import raw_ops
    from tailrace import saved_model
    from tailrace import sparse
    from tailrace import train
