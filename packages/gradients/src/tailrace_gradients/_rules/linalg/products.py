"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import functools
import string
from typing import Any

from tailrace_gradients._registry import gradient
from tailrace_gradients._rules.common import conj, unbroadcast
from tailrace_tensors.extend import ops

gradient("Cross")(lambda g, a, b: (lambda: ops.Cross(b, g), lambda: ops.Cross(g, a)))


@gradient("MatMul")
def matmul(g: Any, a: Any, b: Any, *, transpose_a: bool, transpose_b: bool) -> Any:
    def along_a() -> Any:
        if transpose_a:
            return ops.MatMul(conj(b), g, transpose_a=transpose_b, transpose_b=True)
        return ops.MatMul(g, conj(b), transpose_b=not transpose_b)

    def along_b() -> Any:
        if transpose_b:
            return ops.MatMul(g, conj(a), transpose_a=True, transpose_b=transpose_a)
        return ops.MatMul(conj(a), g, transpose_a=not transpose_a)

    return along_a, along_b


def _rows(x: Any) -> Any:
    return ops.Reshape(x, (-1, x.shape[-1]))


@gradient("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def batch_matmul(g: Any, x: Any, y: Any, *, adj_x: bool, adj_y: bool) -> Any:
    def along_x() -> Any:
        if adj_x:
            return ops.BatchMatMulV2(y, g, adj_x=adj_y, adj_y=True)
        return ops.BatchMatMulV2(g, y, adj_y=not adj_y)

    def along_y() -> Any:
        left, right = x, g
        if y.shape.rank == 2 and not adj_x and all(t.shape.rank and t.shape[-1] for t in (x, g)):
            left, right = _rows(x), _rows(g)  # One product for a weight, not one for each example.
        if adj_y:
            return ops.BatchMatMulV2(right, left, adj_x=True, adj_y=adj_x)
        return ops.BatchMatMulV2(left, right, adj_x=not adj_x)

    return lambda: unbroadcast(along_x(), x), lambda: unbroadcast(along_y(), y)


def _spelled_out(equation: str, inputs: list[Any]) -> str:
    """The equation with letters for its `...`, where they are sure not to broadcast."""
    left, output = equation.split("->")
    if "..." not in left or "..." not in output:
        return equation.replace("...", "")
    dotted = [(term, x.shape.rank) for term, x in zip(left.split(","), inputs) if "..." in term]
    term, rank = dotted[0]
    if len(dotted) > 1 or rank is None:
        return equation
    spare = "".join(letter for letter in string.ascii_letters if letter not in equation)
    return equation.replace("...", spare[: rank - len(term.replace("...", ""))])


@gradient("Einsum")
def einsum(g: Any, inputs: list[Any], *, equation: str) -> Any:
    """An input's gradient is the same sum, with that input and the output in each other's place."""
    *terms, output = _spelled_out(equation, inputs).replace("->", ",").split(",")
    dots = "..." if "..." in output else ""

    def along(index: int) -> Any:
        x, own = inputs[index], terms[index]
        operands = [g, *(conj(y) for i, y in enumerate(inputs) if i != index)]
        given = ",".join([output, *(term for i, term in enumerate(terms) if i != index)])
        labels = own.replace("...", "")
        shared = "".join(label for label in dict.fromkeys(labels) if label in given)
        result = ops.Einsum(operands, equation=f"{given}->{dots}{shared}")
        kept = f"...{shared}" if "..." in own else shared
        if dots:
            like = x if kept == own else ops.Einsum([x], equation=f"{own}->{kept}")
            result = unbroadcast(result, like)
        if kept == own:
            return result
        # Ones bring back the labels that only this input has, and those that it repeats.
        return ops.Einsum([result, ops.OnesLike(x)], equation=f"{kept},{own}->{own}")

    return [functools.partial(along, index) for index in range(len(inputs))]
