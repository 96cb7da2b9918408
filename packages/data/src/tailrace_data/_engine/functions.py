"""A user's traced function with what it captured, to call on one element or on a chunk."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tailrace_base.errors import InvalidArgumentError
from tailrace_data._engine.chunks import Chunk, Row
from tailrace_data._engine.runs import Run
from tailrace_data._engine.stages import Stage, has_effects
from tailrace_data._engine.vectors import vectorised
from tailrace_tensors.extend import Effect, to_host

if TYPE_CHECKING:
    from tailrace_graphs.extend import Callee


def _may_have_effects(callee: Callee) -> bool:
    """The functions of the datasets that it makes count too."""
    if callee.listing is None:
        return True
    attrs = (value for op, _, _ in callee.listing.steps for value in op.attrs.values())
    return any(_may_have_effects(value) for value in attrs if hasattr(value, "listing"))


class Function:
    """Call it with a row, for another."""

    def __init__(self, callee: Callee, captures: Sequence[Any]) -> None:
        self.callee, self.captures = callee, list(captures)

    def __call__(self, row: Row) -> Row:
        arguments = [*row, *self.captures]
        if len(arguments) != len(self.callee.input_dtypes):
            raise InvalidArgumentError(
                f"{self.callee.name} takes {len(self.callee.input_dtypes)} tensors, but the "
                f"element and the captures are {len(arguments)}."
            )
        return list(map(to_host, self.callee.plan(arguments)))

    def begin(self, run: Run) -> None:
        """As in TensorFlow, each iterator draws a seeded op's numbers from their start."""
        if self.callee not in run.started:
            run.started.add(self.callee)
            self.callee.restart()

    @property
    def is_pure(self) -> bool:
        """Whether its results follow from its arguments alone."""
        listing = self.callee.listing
        return listing is not None and not any(
            op.kernel.state or op.kernel.effect is Effect.READS for op, _, _ in listing.steps
        )

    def has_effects(self) -> bool:
        """Whether it, or a dataset that it gives, may call Python or change anything."""
        return _may_have_effects(self.callee) or has_effects(self.captures)

    @property
    def most_rows(self) -> int:
        """How many rows `on_chunk` should be given. It is 1 if that is not worth a try."""
        program = vectorised(self.callee, len(self.captures))
        return program.most_rows if program else 1

    def on_chunk(self, chunk: Chunk) -> Chunk | None:
        """The results for all rows, or None if they have to be computed one by one."""
        program = vectorised(self.callee, len(self.captures)) if chunk.count > 1 else None
        return program(chunk, self.captures) if program else None

    def scalar(self, row: Row, kind: str, role: str) -> Any:
        """The one result, which must be a scalar whose NumPy dtype is of this kind."""
        results = self(row)
        if [(y.shape, y.dtype.kind) for y in results if hasattr(y, "dtype")] != [((), kind)]:
            wanted = {"b": "bool", "i": "integer"}[kind]
            raise InvalidArgumentError(
                f"{role} must return a scalar {wanted}, not {results!r:.80}."
            )
        return results[0].item()

    def dataset(self, row: Row) -> Stage:
        """The one result, which must be a dataset."""
        results = self(row)
        if len(results) != 1 or not isinstance(results[0], Stage):
            raise InvalidArgumentError(f"{self.callee.name} must return one dataset.")
        return results[0]
