"""TensorFlow's tensors, variables and ops, on NumPy and JAX.

These are the names that TensorFlow has at its top level alone. Each namespace is a submodule.
"""

# ruff: noqa: I001
# fmt: off
from tailrace_tensors import nest, raw_ops
from tailrace_tensors._core import operators as _operators  # noqa: F401
from tailrace_tensors._core.clipping import clip_by_global_norm, clip_by_norm, clip_by_value
from tailrace_tensors._core.control import (
    case, cond, control_dependencies, executing_eagerly, group, init_scope, inside_function, no_op,
    switch_case, tuple, while_loop,
)
from tailrace_tensors._core.creation import (
    fill, linspace, meshgrid, one_hot, ones, ones_like, range, sequence_mask, zeros, zeros_like,
)
from tailrace_tensors._core.devices import DeviceSpec, device
from tailrace_tensors._core.gathering import (
    dynamic_partition, dynamic_stitch, gather, gather_nd, scatter_nd, slice, strided_slice,
    tensor_scatter_nd_add, tensor_scatter_nd_max, tensor_scatter_nd_min, tensor_scatter_nd_sub,
    tensor_scatter_nd_update, unravel_index, where,
)
from tailrace_tensors._core.indexing import boolean_mask
from tailrace_tensors._core.initializers import (
    constant_initializer, ones_initializer, random_normal_initializer, random_uniform_initializer,
    zeros_initializer,
)
from tailrace_tensors._core.inspection import (
    broadcast_dynamic_shape, broadcast_static_shape, ensure_shape, get_static_value,
    is_symbolic_tensor, is_tensor, make_tensor_proto, rank, shape, shape_n, size,
)
from tailrace_tensors._core.layout import (
    batch_to_space, broadcast_to, concat, expand_dims, pad, parallel_stack, repeat,
    required_space_to_batch_paddings, reshape, reverse, reverse_sequence, roll, space_to_batch_nd,
    split, squeeze, stack, tile, transpose, unstack,
)
from tailrace_tensors._core.mapping import foldl, foldr, map_fn, scan, vectorized_map
from tailrace_tensors._core.modules import Module
from tailrace_tensors._core.ordering import (
    argsort, edit_distance, histogram_fixed_width, histogram_fixed_width_bins, searchsorted, sort,
    unique, unique_with_counts,
)
from tailrace_tensors._core.printing import get_logger, print
from tailrace_tensors._core.python_calls import numpy_function, py_function
from tailrace_tensors._core.single_ops import (
    bitcast, extract_volume_patches, fftnd, fingerprint, guarantee_const, identity, identity_n,
    ifftnd, irfftnd, ragged_fill_empty_rows, ragged_fill_empty_rows_grad, realdiv, rfftnd,
    stop_gradient, timestamp, truncatediv, truncatemod,
)
from tailrace_tensors._core.tensor_arrays import TensorArray, TensorArraySpec
from tailrace_tensors._values.indexed_slices import IndexedSlices, IndexedSlicesSpec
from tailrace_tensors._values.ragged import RaggedTensor, RaggedTensorSpec
from tailrace_tensors._values.scopes import get_current_name_scope, name_scope
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.sparse import SparseTensor, SparseTensorSpec
from tailrace_tensors._values.specs import (
    NoneTensorSpec, TensorSpec, TypeSpec, type_spec_from_value,
)
from tailrace_tensors._values.tensors import (
    Tensor, constant, convert_to_tensor, register_tensor_conversion_function,
)
from tailrace_tensors._values.variables import (
    Variable, VariableAggregation, VariableSynchronization,
)

newaxis = None

__all__ = [
    "DeviceSpec", "IndexedSlices", "IndexedSlicesSpec", "Module", "NoneTensorSpec", "RaggedTensor",
    "RaggedTensorSpec", "SparseTensor", "SparseTensorSpec", "Tensor", "TensorArray",
    "TensorArraySpec", "TensorShape", "TensorSpec", "TypeSpec", "Variable", "VariableAggregation",
    "VariableSynchronization", "argsort", "batch_to_space", "bitcast", "boolean_mask",
    "broadcast_dynamic_shape", "broadcast_static_shape", "broadcast_to", "case",
    "clip_by_global_norm", "clip_by_norm", "clip_by_value", "concat", "cond", "constant",
    "constant_initializer", "control_dependencies", "convert_to_tensor", "device",
    "dynamic_partition", "dynamic_stitch", "edit_distance", "ensure_shape", "executing_eagerly",
    "expand_dims", "extract_volume_patches", "fftnd", "fill", "fingerprint", "foldl", "foldr",
    "gather", "gather_nd", "get_current_name_scope", "get_logger", "get_static_value", "group",
    "guarantee_const", "histogram_fixed_width", "histogram_fixed_width_bins", "identity",
    "identity_n", "ifftnd", "init_scope", "inside_function", "irfftnd", "is_symbolic_tensor",
    "is_tensor", "linspace", "make_tensor_proto", "map_fn", "meshgrid", "name_scope", "nest",
    "newaxis", "no_op", "numpy_function", "one_hot", "ones", "ones_initializer", "ones_like", "pad",
    "parallel_stack", "print", "py_function", "ragged_fill_empty_rows",
    "ragged_fill_empty_rows_grad", "random_normal_initializer", "random_uniform_initializer",
    "range", "rank", "raw_ops", "realdiv", "register_tensor_conversion_function", "repeat",
    "required_space_to_batch_paddings", "reshape", "reverse", "reverse_sequence", "rfftnd", "roll",
    "scan", "scatter_nd", "searchsorted", "sequence_mask", "shape", "shape_n", "size", "slice",
    "sort", "space_to_batch_nd", "split", "squeeze", "stack", "stop_gradient", "strided_slice",
    "switch_case", "tensor_scatter_nd_add", "tensor_scatter_nd_max", "tensor_scatter_nd_min",
    "tensor_scatter_nd_sub", "tensor_scatter_nd_update", "tile", "timestamp", "transpose",
    "truncatediv", "truncatemod", "tuple", "type_spec_from_value", "unique", "unique_with_counts",
    "unravel_index", "unstack", "vectorized_map", "where", "while_loop", "zeros",
    "zeros_initializer", "zeros_like",
]
