"""Einsum, by TensorFlow's rules: only `...` broadcasts, and the output may repeat a label."""

from __future__ import annotations

import functools
import itertools
import math
import string

import numpy as np

from tailrace_tensors._kernels.linalg.products import BFLOAT16, product
from tailrace_tensors._runtime import Array, Namespace, kernel, native, require


@functools.lru_cache(maxsize=1024)
def _parse(equation: str, shapes: tuple[tuple[int, ...], ...]) -> tuple[list[str], str]:
    """The terms of the inputs and of the output, with a letter of their own for each axis."""
    left, arrow, right = equation.partition("->")
    terms = left.split(",")
    require(
        arrow and len(terms) == len(shapes) <= 2,
        f"{equation!r} needs '->', and a term for each of its {len(shapes)} inputs (1 or 2).",
    )
    sizes: dict[str, int] = {}
    hidden = []
    for term, shape in zip(terms, shapes):
        head, dots, tail = term.partition("...")
        hidden.append(len(shape) - len(head + tail))
        require(hidden[-1] >= 0 if dots else not hidden[-1], f"{term!r} does not fit {shape}.")
        for label, size in zip(head + tail, shape[: len(head)] + shape[len(shape) - len(tail) :]):
            known = sizes.setdefault(label, size)
            require(known == size, f"{label!r} has both sizes {known} and {size} in {equation!r}.")
    require(set(right.replace("...", "", 1)) <= set(sizes), f"{equation!r} has an unknown output.")
    require("..." in right or not any(hidden), f"the output of {equation!r} needs '...'.")
    letters = str.maketrans(dict(zip(sizes, string.ascii_letters)))
    spare = string.ascii_letters[len(sizes) : len(sizes) + max(hidden)]
    *terms, output = [
        term.translate(letters).replace("...", spare[len(spare) - count :])
        for term, count in zip([*terms, right], [*hidden, len(spare)])
    ]
    return terms, output


def _contract(xp: Namespace, x: Array, y: Array, left: str, right: str, output: str) -> Array:
    """One batched matrix product, since NumPy's own `einsum` loops without BLAS."""
    batch = "".join(c for c in output if c in left and c in right)
    rows = "".join(c for c in output if c not in right)
    columns = "".join(c for c in output if c not in left)
    inner = "".join(dict.fromkeys(c for c in left if c in right and c not in output))
    x = xp.einsum(f"{left}->{batch}{rows}{inner}", x)
    y = xp.einsum(f"{right}->{batch}{inner}{columns}", y)
    rank = len(batch)
    row_shape, column_shape = x.shape[rank : rank + len(rows)], y.shape[rank + len(inner) :]
    depth = math.prod(x.shape[rank + len(rows) :])
    result = product(
        xp,
        x.reshape(*x.shape[:rank], math.prod(row_shape), depth),
        y.reshape(*y.shape[:rank], depth, math.prod(column_shape)),
    )
    result = result.reshape(result.shape[:rank] + row_shape + column_shape)
    return result.transpose([(batch + rows + columns).index(c) for c in output])


@kernel("Einsum", widen=True)
def einsum(xp: Namespace, inputs: list[Array], *, equation: str) -> Array:
    terms, output = _parse(equation, tuple(x.shape for x in inputs))
    distinct = "".join(dict.fromkeys(output))
    x, y, equation = inputs[0], inputs[-1], f"{','.join(terms)}->{distinct}"
    if x.dtype == BFLOAT16 and xp is np:
        x, y = x.astype(np.float32), y.astype(np.float32)
    if x.dtype == BFLOAT16:
        result = xp.einsum(equation, x, y, preferred_element_type=np.float32)
    elif len(inputs) == 2 and (xp is np or native.kernels_for(xp, x, y, x.size)):
        result = _contract(xp, x, y, terms[0], terms[1], distinct)
    else:
        result = xp.einsum(equation, *inputs)
    if distinct == output:
        return result
    # A repeated label puts the values on a diagonal.
    grid = np.indices([result.shape[distinct.index(c)] for c in output], sparse=True)
    result = result[tuple(grid[output.index(c)] for c in distinct)]
    for (a, first), (b, second) in itertools.combinations(zip(output, grid), 2):
        result = xp.where(first == second, result, 0) if a == b else result
    return result
