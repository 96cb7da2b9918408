"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import itertools
import math
from typing import Any

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import (
    axis_count,
    joined,
    positive_axis,
    size_of,
    span,
    static_value,
)
from tailrace_tensors._formulas import conjugate
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._overloads import overloadable
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor

__all__ = ["cross", "einsum", "matmul", "matvec", "tensordot"]


@overloadable
def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrix product. Axes before the last two broadcast."""
    if type(a) is not Tensor or type(b) is not Tensor:
        if hasattr(a, "matvec"):  # A LinearOperator.
            if transpose_a or transpose_b:
                raise ValueError("A LinearOperator has no transpose: use adjoint_a or adjoint_b.")
            return a.matmul(b, adjoint_a, adjoint_b)
        a = convert_to_tensor(a)
        b = convert_to_tensor(b, dtype_hint=a.dtype)
    is_plain = a.ndim == b.ndim == 2 and output_type is None
    if is_plain and not (transpose_a or transpose_b or adjoint_a or adjoint_b):
        return ops.MatMul(a, b)
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("An operand can take either its transpose or its adjoint, not both.")
    flip_a, flip_b = transpose_a or adjoint_a, transpose_b or adjoint_b
    if is_plain:
        a, b = conjugate(a) if adjoint_a else a, conjugate(b) if adjoint_b else b
        return ops.MatMul(a, b, transpose_a=flip_a, transpose_b=flip_b)
    a, b = conjugate(a) if transpose_a else a, conjugate(b) if transpose_b else b
    if output_type is None:
        return ops.BatchMatMulV2(a, b, adj_x=flip_a, adj_y=flip_b)
    return ops.BatchMatMulV3(a, b, adj_x=flip_a, adj_y=flip_b, Tout=output_type)


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrices `a` times the vectors `b`."""
    product = matmul(a, ops.ExpandDims(b, -1), transpose_a=transpose_a, adjoint_a=adjoint_a)
    return ops.Squeeze(product, squeeze_dims=(-1,))


def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    """The cross product, over a last axis of size 3."""
    return ops.Cross(a, b)


def _as_matrix(x: Tensor, axes: Any, inner_first: bool) -> tuple[Tensor, Any]:
    """`x` with `axes` merged into one axis and the others into another; the others' sizes."""
    axes, rank = ops.Reshape(as_type(integers(axes), dtypes.int32), [-1]), axis_count(x)
    if (known := static_value(axes)) is None or type(rank) is not int:
        inner = axes % rank
        free = ops.ListDiff(span(0, rank), inner)[0]
    else:
        inner = [positive_axis(axis, rank) for axis in known]
        free = [axis for axis in range(rank) if axis not in inner]
    groups = (inner, free) if inner_first else (free, inner)
    sizes = [ops.GatherV2(ops.Shape(x), joined(group), 0) for group in groups]
    matrix = ops.Reshape(ops.Transpose(x, joined(*groups)), [ops.Prod(n, 0) for n in sizes])
    return matrix, sizes[inner_first]


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Sums of products over two lists of axes, or over `a`'s last n axes and `b`'s first n."""
    a = convert_to_tensor(a)
    b = convert_to_tensor(b, dtype_hint=a.dtype)
    if not isinstance(axes, (list, tuple)):
        axes = convert_to_tensor(axes)
        axes = size_of(axes) if axes.ndim == 0 else ops.Unpack(axes, num=2)
    if not isinstance(axes, (list, tuple)):
        if type(axes) is int and not 0 <= axes <= (axes if a.ndim is None else a.ndim):
            raise ValueError(f"`axes` must be in [0, {a.ndim}], but is {axes}.")
        axes = span(-axes, 0), span(0, axes)
    if len(axes) != 2 or len({integers(x).shape.num_elements() for x in axes} - {None}) > 1:
        raise ValueError(f"`axes` must be a number or two lists of one length, but is {axes}.")
    (a, rows), (b, columns) = _as_matrix(a, axes[0], False), _as_matrix(b, axes[1], True)
    return ops.Reshape(ops.MatMul(a, b), joined(rows, columns))


def _contract_cheapest(terms: list[str], operands: list[Tensor], output: str) -> None:
    """Replace the pair of operands that has the smallest product by that product."""
    sizes: dict[str, int | None] = {}
    for term, x in zip(terms, operands):
        head, _, tail = term.partition("...")
        own = list(x.shape or ())
        sizes |= dict(zip(head, own)) | dict(zip(tail[::-1], own[::-1]))

    def kept(pair: tuple[int, int]) -> str:
        both = terms[pair[0]] + terms[pair[1]]
        needed = output + "".join(term for i, term in enumerate(terms) if i not in pair)
        labels = dict.fromkeys(label for label in both if label in needed and label != ".")
        return "..." * ("." in both) + "".join(labels)

    pairs = itertools.combinations(range(len(terms)), 2)
    i, j = min(pairs, key=lambda pair: math.prod(sizes.get(label) or 1 for label in kept(pair)))
    result = kept((i, j))
    equation = f"{terms[i]},{terms.pop(j)}->{result}"
    terms[i], operands[i] = result, ops.Einsum([operands[i], operands.pop(j)], equation=equation)


def einsum(equation: str, *inputs: Any, **kwargs: Any) -> Tensor:
    """Sums of products in Einstein's notation, such as "ij,jk->ik"."""
    if unknown := kwargs.keys() - {"name", "optimize"}:
        raise TypeError(f"einsum takes only `name` and `optimize`, but got {sorted(unknown)}.")
    left, arrow, output = equation.replace(" ", "").partition("->")
    terms, operands = left.split(","), list(map(convert_to_tensor, inputs))
    if len(terms) != len(operands):
        raise ValueError(f"{equation!r} needs {len(terms)} inputs, but got {len(operands)}.")
    if not arrow:
        once = sorted(label for label in left if label != "," and left.count(label) == 1)
        output = "..." * ("..." in left) + "".join(once)
    while len(terms) > 2:
        _contract_cheapest(terms, operands, output)
    return ops.Einsum(operands, equation=f"{','.join(terms)}->{output}")
