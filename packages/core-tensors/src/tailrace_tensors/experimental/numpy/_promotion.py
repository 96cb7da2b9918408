"""NumPy's choice of dtypes: operands are promoted to one, and Python's numbers are 64 bits wide."""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import nest
from tailrace_tensors._core.inspection import is_tensor
from tailrace_tensors._operands import as_type
from tailrace_tensors._values.tensors import Tensor, TensorLike, convert_to_tensor

preferences = {"float32": False}  # Whether Python's floats are float32.


def _kind(x: Any) -> Any:
    """What NumPy's promotion needs of a value or a dtype."""
    x = x.dtype if is_tensor(x) else x
    if isinstance(x, dtypes.DType):
        return x.as_numpy_dtype
    if preferences["float32"] and type(x) in (float, complex):
        return np.float32 if type(x) is float else np.complex64
    return x


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The dtype that these promote to."""
    return np.result_type(*map(_kind, nest.flatten(arrays_and_dtypes) or [0.0]))


def promote_types(type1: Any, type2: Any) -> np.dtype[Any]:
    """The smallest dtype that holds the values of both."""
    return np.promote_types(_kind(type1), _kind(type2))


def finfo(dtype: Any) -> np.finfo[Any]:
    """The limits of a floating dtype."""
    return np.finfo(_kind(dtype))


def asarray(a: Any, dtype: Any = None) -> Tensor:
    """A tensor, in `dtype` or else in the dtype that NumPy would choose."""
    if dtype is None and isinstance(a, (TensorLike, np.ndarray)):
        return convert_to_tensor(a)
    if isinstance(a, TensorLike):
        return as_type(a, np.dtype(_kind(dtype)))
    leaves = nest.flatten(a)
    if dtype is None and any(isinstance(x, (str, bytes)) for x in leaves):
        return convert_to_tensor(a)
    kind = result_type(a) if dtype is None else np.dtype(_kind(dtype))
    if not any(isinstance(x, TensorLike) for x in leaves):
        return convert_to_tensor(np.asarray(a, kind))
    return convert_to_tensor(nest.map_structure(lambda x: as_type(x, kind), a))


def promoted(*values: Any) -> list[Tensor]:
    """Tensors of the one dtype that these promote to."""
    kind = result_type(*(asarray(x) if isinstance(x, (list, tuple)) else x for x in values))
    return [asarray(x, kind) for x in values]


def inexact_array(a: Any) -> Tensor:
    """`asarray`, with integers and bools as floats."""
    a = asarray(a)
    return a if a.dtype.is_floating or a.dtype.is_complex else asarray(a, result_type(0.0))
