"""Python's operators on tensors and variables. Importing this module installs them.

They cannot be written in the class, because ops are written in terms of it. An operator that meets
a composite with no overload returns NotImplemented, so that the composite's own is tried.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.indexing import getitem
from tailrace_tensors._formulas import logical_xor
from tailrace_tensors._values.tensors import (
    CompositeArgument,
    Operand,
    convert_to_tensor,
)

Binary = Callable[[Any, Any], Any]


def _alike(x: Any, y: Any) -> tuple[Any, Any]:
    """Both as tensors. The one that was not a tensor takes the other's dtype if it can."""
    hint = (x if isinstance(x, Operand) else y)._dtype
    return convert_to_tensor(x, dtype_hint=hint), convert_to_tensor(y, dtype_hint=hint)


def _integer_quotient(x: Any, y: Any) -> Any:
    x, y = _alike(x, y)
    if x.dtype is not y.dtype:
        raise TypeError(f"Cannot divide {x.dtype.name} by {y.dtype.name}: cast one of them.")
    dtype = dtypes.float32 if x.dtype.size < 4 else dtypes.float64
    return ops.RealDiv(ops.Cast(x, DstT=dtype), ops.Cast(y, DstT=dtype))


def _matmul(x: Any, y: Any) -> Any:
    x, y = _alike(x, y)
    return (ops.MatMul if x.shape.rank == y.shape.rank == 2 else ops.BatchMatMulV2)(x, y)


def _methods(usual: Binary, by_dtype: dict[str, Binary]) -> tuple[Binary, Binary]:
    """An operator's plain and reflected methods."""
    choose = by_dtype.get

    def plain(self: Any, other: Any) -> Any:
        try:
            return choose(self._dtype.name, usual)(self, other)
        except CompositeArgument:
            return NotImplemented

    return plain, lambda self, other: choose(self._dtype.name, usual)(other, self)


def _equality(op: Callable[..., Any], if_unlike: bool) -> Binary:
    def compare(self: Any, other: Any) -> Any:
        if other is None:
            return if_unlike
        try:
            return op(self, other, incompatible_shape_error=False)
        except CompositeArgument:
            return NotImplemented

    return compare


def _abs(self: Any) -> Any:
    dtype = self._dtype
    return ops.ComplexAbs(self, Tout=dtype.real_dtype) if dtype.is_complex else ops.Abs(self)


def _install() -> None:
    integers: dict[str, Binary] = {
        dtype.name: _integer_quotient for dtype in dtypes.ALL if dtype.is_integer
    }
    # For each operator: its op, and the dtypes that need another.
    binary: dict[str, tuple[Binary, dict[str, Binary]]] = {
        "add": (ops.AddV2, {"string": ops.Add}),
        "sub": (ops.Sub, {}),
        "mul": (ops.Mul, {}),
        "truediv": (ops.RealDiv, integers),
        "floordiv": (ops.FloorDiv, {}),
        "mod": (ops.FloorMod, {}),
        "pow": (ops.Pow, {}),
        "matmul": (_matmul, {}),
        "and": (ops.BitwiseAnd, {"bool": ops.LogicalAnd}),
        "or": (ops.BitwiseOr, {"bool": ops.LogicalOr}),
        "xor": (ops.BitwiseXor, {"bool": logical_xor}),
    }
    orders = {"lt": ops.Less, "le": ops.LessEqual, "gt": ops.Greater, "ge": ops.GreaterEqual}
    methods: dict[str, Callable[..., Any]] = {
        "eq": _equality(ops.Equal, if_unlike=False),
        "ne": _equality(ops.NotEqual, if_unlike=True),
        "abs": _abs,
        "neg": lambda self: ops.Neg(self),
        "pos": lambda self: convert_to_tensor(self),
        "invert": lambda self: (ops.LogicalNot if self._dtype.is_bool else ops.Invert)(self),
        "getitem": getitem,
        **{name: _methods(op, {})[0] for name, op in orders.items()},
    }
    for name, row in binary.items():
        methods[name], methods[f"r{name}"] = _methods(*row)
    for name, method in methods.items():
        setattr(Operand, f"__{name}__", method)


_install()
