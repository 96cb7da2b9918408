"""Operators that are made of other operators."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import dimensions
from tailrace_tensors._formulas import conjugate
from tailrace_tensors._operands import integers
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.linalg._factorizations import (
    broadcast,
)
from tailrace_tensors.linalg._matrices import eye, matrix_transpose
from tailrace_tensors.linalg._operators.base import (
    Hint,
    LinearOperator,
    held,
    shared_hints,
    with_batch,
)
from tailrace_tensors.linalg._operators.matrices import (
    LinearOperatorDiag,
    LinearOperatorFullMatrix,
    LinearOperatorIdentity,
)
from tailrace_tensors.linalg._products import matmul

__all__ = [
    "LinearOperatorAdjoint", "LinearOperatorBlockDiag", "LinearOperatorBlockLowerTriangular",
    "LinearOperatorComposition", "LinearOperatorInversion", "LinearOperatorKronecker",
    "LinearOperatorLowRankUpdate",
]  # fmt: skip


def _batch(operators: Sequence[LinearOperator]) -> list[Any]:
    """The batch that these operators, which must share a dtype, broadcast to."""
    if not operators:
        raise ValueError("`operators` must not be empty.")
    if len(types := {op.dtype.name for op in operators}) > 1:
        raise TypeError(f"The operators must share a dtype, but have {sorted(types)}.")
    return broadcast(*(op._dimensions()[:-2] for op in operators))


def _along(operators: Sequence[LinearOperator], axis: int) -> list[Any]:
    return [op._dimensions()[axis] for op in operators]


def _inherited(operator: LinearOperator) -> dict[str, Hint]:
    hints = "is_non_singular", "is_self_adjoint", "is_positive_definite"
    return {hint: getattr(operator, hint) for hint in hints}


class LinearOperatorAdjoint(LinearOperator):
    """An operator's conjugate transpose."""

    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        self.operator = operator
        self._define(
            locals(),
            operator.dtype,
            operator._dimensions()[:-2] + operator._dimensions()[:-3:-1],
            **_inherited(operator),
        )

    def adjoint(self, name: str = "adjoint") -> LinearOperator:
        return self.operator

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        return self.operator.matmul(x, not adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        return self.operator.solve(rhs, not adjoint)

    def _powers(self) -> Sequence[tuple[LinearOperator, Any]]:
        return [(self.operator, 1)]

    def _determinant(self) -> Tensor:
        return conjugate(self.operator.determinant())

    def _diag_part(self) -> Tensor:
        return conjugate(self.operator.diag_part())


class LinearOperatorInversion(LinearOperator):
    """An operator's inverse."""

    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        if operator.is_non_singular is False:
            raise ValueError(f"{operator.name} is marked as singular, so it has no inverse.")
        self.operator = operator
        self._define(
            locals(),
            operator.dtype,
            operator._dimensions(),
            is_square=True,
            **_inherited(operator),
        )

    def inverse(self, name: str = "inverse") -> LinearOperator:
        return self.operator

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        return self.operator.solve(x, adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        return self.operator.matmul(rhs, adjoint)

    def _powers(self) -> Sequence[tuple[LinearOperator, Any]]:
        return [(self.operator, -1)]


class _Product(LinearOperator):
    """An operator that solves, and finds its determinant, part by part if each part is square."""

    operators: list[LinearOperator]

    def _apply(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        """`matmul` or `solve`, from the same method of each part."""
        raise NotImplementedError

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        return self._apply("matmul", x, adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        return (
            self._apply("solve", rhs, adjoint) if self._powers() else super()._solve(rhs, adjoint)
        )

    def _powers(self) -> Sequence[tuple[LinearOperator, Any]]:
        return (
            [(op, 1) for op in self.operators] if shared_hints(self.operators, "is_square") else ()
        )


class LinearOperatorComposition(_Product):
    """The matrix product of operators."""

    def __init__(
        self,
        operators: Sequence[LinearOperator],
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        given, parts, batch = dict(locals()), list(operators), _batch(operators)
        for left, right in itertools.pairwise(parts):
            if not left.shape[-1:].is_compatible_with(right.shape[-2:-1]):
                raise ValueError(f"Cannot multiply the shapes {left.shape} and {right.shape}.")
        facts = shared_hints(parts, "is_non_singular")
        if len(parts) == 2 and (parts[0].H is parts[1] or parts[1].H is parts[0]):
            facts |= {"is_self_adjoint": True} | ({"is_positive_definite": True} if facts else {})
        self.operators = parts
        self._define(
            given, parts[0].dtype, [*batch, _along(parts, -2)[0], _along(parts, -1)[-1]], **facts
        )

    def _apply(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        for op in self.operators[:: 1 if adjoint == (method == "matmul") else -1]:
            x = getattr(op, method)(x, adjoint)
        return x


class LinearOperatorKronecker(_Product):
    """The Kronecker product of operators."""

    def __init__(
        self,
        operators: Sequence[LinearOperator],
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        given, parts, batch = dict(locals()), list(operators), _batch(operators)
        self.operators = parts
        sizes = [*batch, math.prod(_along(parts, -2)), math.prod(_along(parts, -1))]
        self._define(given, parts[0].dtype, sizes, **shared_hints(parts))

    def _apply(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        """Each part works on the leading digit of the row's number, which then goes last."""
        x, columns = with_batch(x, self._sizes[:-2]), dimensions(x)[-1]
        batch = dimensions(x)[:-2]
        for op, size in zip(self.operators, _along(self.operators, -2 if adjoint else -1)):
            x = matrix_transpose(getattr(op, method)(ops.Reshape(x, [*batch, size, -1]), adjoint))
        return matrix_transpose(ops.Reshape(x, [*batch, columns, -1]))

    def _powers(self) -> Sequence[tuple[LinearOperator, Any]]:
        return [(op, self._sizes[-1] // op._dimensions()[-1]) for op, _ in super()._powers()]


class _Blocks(_Product):
    """Blocks on the diagonal, and perhaps below. An operand may be a list with a part for each."""

    def _diagonal(self) -> list[LinearOperator]:
        return self.operators

    def _below(self) -> dict[tuple[int, int], LinearOperator]:
        return {}

    def _define_blocks(self, scope: dict[str, Any], **facts: Hint) -> None:
        parts = self._diagonal()
        batch = _batch([*parts, *self._below().values()])
        self._define(
            scope, parts[0].dtype, [*batch, sum(_along(parts, -2)), sum(_along(parts, -1))], **facts
        )

    def _split(self, x: Tensor, axis: int) -> list[Tensor]:
        sizes = _along(self._diagonal(), axis)
        return ops.SplitV(x, integers(sizes), -2, num_split=len(sizes))

    def _joined(self, parts: Sequence[Any], rank: int = 2) -> Tensor:
        batch = broadcast(*(dimensions(part)[:-rank] for part in parts), self._sizes[:-2])
        parts = [with_batch(part, batch, rank) for part in parts]
        return ops.ConcatV2(parts, -rank) if len(parts) > 1 else parts[0]

    def _apply(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        given, done = self._split(x, -2 if adjoint else -1), dict[int, Tensor]()
        below = {key[:: -1 if adjoint else 1]: op for key, op in self._below().items()}
        for i, op in list(enumerate(self._diagonal()))[:: -1 if adjoint else 1]:
            known = done if method == "solve" else given
            rest = sum(block.matmul(known[j], adjoint) for (k, j), block in below.items() if k == i)
            done[i] = (
                op.solve(given[i] - rest, adjoint)
                if method == "solve"
                else op.matmul(given[i], adjoint) + rest
            )
        return self._joined([done[i] for i in sorted(done)])

    def _is_blockwise(self, x: Any, rank: int) -> bool:
        return (
            isinstance(x, (list, tuple))
            and len(x) == len(self.operators)
            and all(
                np.ndim(part) >= rank if isinstance(part, (list, tuple)) else hasattr(part, "shape")
                for part in x
            )
        )

    def _blockwise(
        self, method: Callable[..., Any], x: Any, adjoint: bool, adjoint_arg: bool
    ) -> Any:
        if not self._is_blockwise(x, 2):
            return method(x, adjoint, adjoint_arg)
        parts = [convert_to_tensor(part, self.dtype) for part in x]
        parts = [matrix_transpose(part, conjugate=True) if adjoint_arg else part for part in parts]
        return self._split(method(self._joined(parts), adjoint), -1 if adjoint else -2)

    def matmul(
        self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul"
    ) -> Any:
        return self._blockwise(super().matmul, x, adjoint, adjoint_arg)

    def solve(
        self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve"
    ) -> Any:
        return self._blockwise(super().solve, rhs, adjoint, adjoint_arg)

    def _on_vectors(self, method: Callable[..., Any], x: Any, adjoint: bool) -> Any:
        if not self._is_blockwise(x, 1) or not all(hasattr(part, "shape") for part in x):
            return super()._on_vectors(method, x, adjoint)
        return [part[..., 0] for part in method([part[..., None] for part in x], adjoint)]

    def _powers(self) -> Sequence[tuple[LinearOperator, Any]]:
        parts = self._diagonal()
        return [(op, 1) for op in parts] if shared_hints(parts, "is_square") else ()

    def _diag_part(self) -> Tensor:
        parts = [op.diag_part() for op, _ in self._powers()]
        return self._joined(parts, 1) if parts else super()._diag_part()


class LinearOperatorBlockDiag(_Blocks):
    """Operators along the diagonal, with zeros elsewhere."""

    def __init__(
        self,
        operators: Sequence[LinearOperator],
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str | None = None,
    ) -> None:
        self.operators = list(operators)
        self._define_blocks(locals(), **shared_hints(operators))


class LinearOperatorBlockLowerTriangular(_Blocks):
    """Rows of operators, in which row i has i + 1 of them, with zeros to their right."""

    operators: list[Any]

    def __init__(
        self,
        operators: Sequence[Sequence[LinearOperator]],
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorBlockLowerTriangular",
    ) -> None:
        given, self.operators = dict(locals()), list(map(list, operators))
        if any(len(row) != count for count, row in enumerate(operators, 1)):
            raise ValueError("The rows must hold 1, 2, 3, ... operators.")
        diagonal = self._diagonal()
        for (i, j), op in self._below().items():
            op.shape[-2:].assert_is_compatible_with([diagonal[i].shape[-2], diagonal[j].shape[-1]])
        self._define_blocks(given, **shared_hints(diagonal, "is_non_singular", "is_square"))

    def _diagonal(self) -> list[LinearOperator]:
        return [row[-1] for row in self.operators]

    def _below(self) -> dict[tuple[int, int], LinearOperator]:
        return {(i, j): op for i, row in enumerate(self.operators) for j, op in enumerate(row[:-1])}


class LinearOperatorLowRankUpdate(LinearOperator):
    """`base_operator + u @ diag(diag_update) @ adjoint(v)`, where `v` is `u` by default."""

    def __init__(
        self,
        base_operator: LinearOperator,
        u: Any,
        diag_update: Any = None,
        v: Any = None,
        is_diag_update_positive: Hint = None,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorLowRankUpdate",
    ) -> None:
        given = dict(locals())
        self.base_operator, self.u, self.v = (
            base_operator,
            held(u, 2),
            held(u if v is None else v, 2),
        )
        self.diag_update = None if diag_update is None else held(diag_update, 1)
        self.is_diag_update_positive = diag_update is None or is_diag_update_positive
        self.diag_operator = (
            LinearOperatorIdentity(dimensions(u)[-1], dtype=self.u.dtype)
            if diag_update is None
            else LinearOperatorDiag(self.diag_update)
        )
        left, right = LinearOperatorFullMatrix(self.u), LinearOperatorFullMatrix(self.v)
        self._update = LinearOperatorComposition([left, self.diag_operator, right.H])
        self._update.shape[-2:].assert_is_compatible_with(base_operator.shape[-2:])
        sizes = _batch([base_operator, self._update]) + base_operator._dimensions()[-2:]
        is_symmetric = v is None and base_operator.is_self_adjoint and not self.u.dtype.is_complex
        self._define(given, base_operator.dtype, sizes, is_self_adjoint=is_symmetric or None)

    def _matmul(self, x: Tensor, adjoint: bool) -> Tensor:
        return self.base_operator.matmul(x, adjoint) + self._update.matmul(x, adjoint)

    def _woodbury(self, adjoint: bool) -> tuple[Tensor, Tensor, LinearOperator]:
        """For `base + a @ b.H`: `inverse(base) @ a`, `b`, and `I + b.H @ inverse(base) @ a`."""
        scaled = self.u * self.diag_operator.diag_part()[..., None, :]
        a, b = (self.v, scaled) if adjoint else (scaled, self.v)
        solved = self.base_operator.solve(a, adjoint)
        small = eye(dimensions(a)[-1], dtype=self.dtype) + matmul(b, solved, adjoint_a=True)
        return solved, b, LinearOperatorFullMatrix(small)

    def _solve(self, rhs: Tensor, adjoint: bool) -> Tensor:
        if self.base_operator.is_non_singular is False:
            return super()._solve(rhs, adjoint)
        (solved, b, small), x = self._woodbury(adjoint), self.base_operator.solve(rhs, adjoint)
        return x - solved @ small.solve(matmul(b, x, adjoint_a=True))

    def _powers(self) -> Sequence[tuple[LinearOperator, Any]]:
        if self.base_operator.is_non_singular is False:
            return ()
        return [(self.base_operator, 1), (self._woodbury(False)[2], 1)]
