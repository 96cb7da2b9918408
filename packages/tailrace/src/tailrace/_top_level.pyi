"""`tf`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace_data import OptionalSpec
from tailrace_formats import make_ndarray
from tailrace_formats.dtypes import (
    DType, as_dtype, bfloat16, bool, complex128, complex64, double, float16, float32, float64, half,
    int16, int32, int64, int8, qint16, qint32, qint8, quint16, quint8, resource, string, uint16,
    uint32, uint64, uint8, variant,
)
from tailrace_gradients import (
    AggregationMethod, GradientTape, RegisterGradient, UnconnectedGradients, custom_gradient,
    grad_pass_through, no_gradient, recompute_grad,
)
from tailrace_graphs import Graph, Operation, function, gradients, hessians, import_graph_def
from tailrace_tensors import (
    DeviceSpec, IndexedSlices, IndexedSlicesSpec, Module, NoneTensorSpec, RaggedTensor,
    RaggedTensorSpec, SparseTensor, SparseTensorSpec, Tensor, TensorArray, TensorArraySpec,
    TensorShape, TensorSpec, TypeSpec, Variable, VariableAggregation, VariableSynchronization,
    argsort, batch_to_space, bitcast, boolean_mask, broadcast_dynamic_shape, broadcast_static_shape,
    broadcast_to, case, clip_by_global_norm, clip_by_norm, clip_by_value, concat, cond, constant,
    constant_initializer, control_dependencies, convert_to_tensor, device, dynamic_partition,
    dynamic_stitch, edit_distance, ensure_shape, executing_eagerly, expand_dims,
    extract_volume_patches, fftnd, fill, fingerprint, foldl, foldr, gather, gather_nd,
    get_current_name_scope, get_logger, get_static_value, group, guarantee_const,
    histogram_fixed_width, histogram_fixed_width_bins, identity, identity_n, ifftnd, init_scope,
    inside_function, irfftnd, is_symbolic_tensor, is_tensor, linspace, make_tensor_proto, map_fn,
    meshgrid, name_scope, newaxis, no_op, numpy_function, one_hot, ones, ones_initializer,
    ones_like, pad, parallel_stack, print, py_function, ragged_fill_empty_rows,
    ragged_fill_empty_rows_grad, random_normal_initializer, random_uniform_initializer, range, rank,
    realdiv, register_tensor_conversion_function, repeat, required_space_to_batch_paddings, reshape,
    reverse, reverse_sequence, rfftnd, roll, scan, scatter_nd, searchsorted, sequence_mask, shape,
    shape_n, size, slice, sort, space_to_batch_nd, split, squeeze, stack, stop_gradient,
    strided_slice, switch_case, tensor_scatter_nd_add, tensor_scatter_nd_max, tensor_scatter_nd_min,
    tensor_scatter_nd_sub, tensor_scatter_nd_update, tile, timestamp, transpose, truncatediv,
    truncatemod, tuple, type_spec_from_value, unique, unique_with_counts, unravel_index, unstack,
    vectorized_map, where, while_loop, zeros, zeros_initializer, zeros_like,
)
from tailrace_tensors.custom_ops import register_kernel
from tailrace_tensors.debugging import (
    Assert, assert_equal, assert_greater, assert_less, assert_rank,
)
from tailrace_tensors.dtypes import cast, complex, saturate_cast
from tailrace_tensors.linalg import (
    eig, eigvals, einsum, eye, matmul, sqrtm as matrix_square_root, norm, tensordot,
)
from tailrace_tensors.math import (
    abs, acos, acosh, add, add_n, argmax, argmin, asin, asinh, atan, atan2, atanh, cos, cosh,
    cumsum, divide, equal, exp, floor, greater, greater_equal, less, less_equal, logical_and,
    logical_not, logical_or, maximum, minimum, multiply, negative, not_equal, pow, reduce_all,
    reduce_any, reduce_logsumexp, reduce_max, reduce_mean, reduce_min, reduce_prod, reduce_sum,
    round, scalar_mul, sigmoid, sign, sin, sinh, sqrt, square, subtract, tan, tanh, truediv,
)
from tailrace_tensors.nn import space_to_batch
from tailrace_tensors.strings import as_string

__all__ = [
    "AggregationMethod", "Assert", "DType", "DeviceSpec", "GradientTape", "Graph", "IndexedSlices",
    "IndexedSlicesSpec", "Module", "NoneTensorSpec", "Operation", "OptionalSpec", "RaggedTensor",
    "RaggedTensorSpec", "RegisterGradient", "SparseTensor", "SparseTensorSpec", "Tensor",
    "TensorArray", "TensorArraySpec", "TensorShape", "TensorSpec", "TypeSpec",
    "UnconnectedGradients", "Variable", "VariableAggregation", "VariableSynchronization", "abs",
    "acos", "acosh", "add", "add_n", "argmax", "argmin", "argsort", "as_dtype", "as_string", "asin",
    "asinh", "assert_equal", "assert_greater", "assert_less", "assert_rank", "atan", "atan2",
    "atanh", "audio", "autodiff", "autograph", "batch_to_space", "bfloat16", "bitcast", "bitwise",
    "bool", "boolean_mask", "broadcast_dynamic_shape", "broadcast_static_shape", "broadcast_to",
    "case", "cast", "clip_by_global_norm", "clip_by_norm", "clip_by_value", "compat", "complex",
    "complex128", "complex64", "concat", "cond", "config", "constant", "constant_initializer",
    "control_dependencies", "convert_to_tensor", "cos", "cosh", "cumsum", "custom_gradient", "data",
    "debugging", "device", "distribute", "divide", "double", "dtypes", "dynamic_partition",
    "dynamic_stitch", "edit_distance", "eig", "eigvals", "einsum", "ensure_shape", "equal",
    "errors", "executing_eagerly", "exp", "expand_dims", "experimental", "extract_volume_patches",
    "eye", "fftnd", "fill", "fingerprint", "float16", "float32", "float64", "floor", "foldl",
    "foldr", "function", "gather", "gather_nd", "get_current_name_scope", "get_logger",
    "get_static_value", "grad_pass_through", "gradients", "graph_util", "greater", "greater_equal",
    "group", "guarantee_const", "half", "hessians", "histogram_fixed_width",
    "histogram_fixed_width_bins", "identity", "identity_n", "ifftnd", "image", "import_graph_def",
    "init_scope", "inside_function", "int16", "int32", "int64", "int8", "io", "irfftnd",
    "is_symbolic_tensor", "is_tensor", "less", "less_equal", "linalg", "linspace", "logical_and",
    "logical_not", "logical_or", "lookup", "make_ndarray", "make_tensor_proto", "map_fn", "math",
    "matmul", "matrix_square_root", "maximum", "meshgrid", "minimum", "multiply", "name_scope",
    "negative", "nest", "newaxis", "nn", "no_gradient", "no_op", "norm", "not_equal",
    "numpy_function", "one_hot", "ones", "ones_initializer", "ones_like", "pad", "parallel_stack",
    "pow", "print", "profiler", "py_function", "qint16", "qint32", "qint8", "quantization", "queue",
    "quint16", "quint8", "ragged", "ragged_fill_empty_rows", "ragged_fill_empty_rows_grad",
    "random", "random_normal_initializer", "random_uniform_initializer", "range", "rank", "raw_ops",
    "realdiv", "recompute_grad", "reduce_all", "reduce_any", "reduce_logsumexp", "reduce_max",
    "reduce_mean", "reduce_min", "reduce_prod", "reduce_sum", "register_kernel",
    "register_tensor_conversion_function", "repeat", "required_space_to_batch_paddings", "reshape",
    "resource", "reverse", "reverse_sequence", "rfftnd", "roll", "round", "saturate_cast",
    "saved_model", "scalar_mul", "scan", "scatter_nd", "searchsorted", "sequence_mask", "sets",
    "shape", "shape_n", "sigmoid", "sign", "signal", "sin", "sinh", "size", "slice", "sort",
    "space_to_batch", "space_to_batch_nd", "sparse", "split", "sqrt", "square", "squeeze", "stack",
    "stop_gradient", "strided_slice", "string", "strings", "subtract", "summary", "switch_case",
    "sysconfig", "tan", "tanh", "tensor_scatter_nd_add", "tensor_scatter_nd_max",
    "tensor_scatter_nd_min", "tensor_scatter_nd_sub", "tensor_scatter_nd_update", "tensordot",
    "test", "tile", "timestamp", "tpu", "train", "transpose", "truediv", "truncatediv",
    "truncatemod", "tuple", "type_spec_from_value", "types", "uint16", "uint32", "uint64", "uint8",
    "unique", "unique_with_counts", "unravel_index", "unstack", "variant", "vectorized_map",
    "version", "where", "while_loop", "zeros", "zeros_initializer", "zeros_like",
]

if TYPE_CHECKING:
    from tailrace import audio
    from tailrace import autodiff
    from tailrace import autograph
    from tailrace import bitwise
    from tailrace import compat
    from tailrace import config
    from tailrace import data
    from tailrace import debugging
    from tailrace import distribute
    from tailrace import dtypes
    from tailrace import errors
    from tailrace import experimental
    from tailrace import graph_util
    from tailrace import image
    from tailrace import io
    from tailrace import linalg
    from tailrace import lookup
    from tailrace import math
    from tailrace import nest
    from tailrace import nn
    from tailrace import profiler
    from tailrace import quantization
    from tailrace import queue
    from tailrace import ragged
    from tailrace import random
    from tailrace import raw_ops
    from tailrace import saved_model
    from tailrace import sets
    from tailrace import signal
    from tailrace import sparse
    from tailrace import strings
    from tailrace import summary
    from tailrace import sysconfig
    from tailrace import test
    from tailrace import tpu
    from tailrace import train
    from tailrace import types
    from tailrace import version
