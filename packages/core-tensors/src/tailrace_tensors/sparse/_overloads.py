"""What ops and API functions do with a sparse argument. Unary ones touch only its values."""

from __future__ import annotations

import functools
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._operands import as_type
from tailrace_tensors._overloads import UNARY_OPS, overload_for
from tailrace_tensors._values.sparse import SparseTensor
from tailrace_tensors.sparse._arithmetic import map_values
from tailrace_tensors.sparse._features import dense_bincount

sparse = functools.partial(overload_for, SparseTensor)
sparse(*UNARY_OPS)(map_values)
sparse("bincount")(dense_bincount)


@sparse("shape")
def _shape(_: Any, input: SparseTensor, out_type: Any = None, name: Any = None) -> Any:
    return as_type(input.dense_shape, out_type or dtypes.int32)


@sparse("size")
def _size(_: Any, input: SparseTensor, out_type: Any = None, name: Any = None) -> Any:
    return as_type(ops.Prod(input.dense_shape, 0), out_type or dtypes.int32)


@sparse("rank")
def _rank(_: Any, input: SparseTensor, name: Any = None) -> Any:
    return ops.Size(input.dense_shape)
