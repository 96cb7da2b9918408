"""`tf.GradientTape`: the list of the ops that have touched a watched tensor."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, Self

import tailrace_tensors as tf
from tailrace_gradients._backprop import UnconnectedGradients, backprop, carrier, gradients_of
from tailrace_gradients._spaces import DIFFERENTIABLE, Gradient
from tailrace_tensors.extend import Record, context


class _Tape:
    """What dispatch tells of each op. What is tracked is held, so that its id stays its own."""

    def __init__(self, persistent: bool, watches_variables: bool) -> None:
        # A persistent tape can record the computing of its own gradients.
        self.orders, self._watches_variables = 1 + persistent, watches_variables
        self.records: list[Record] = []
        self.variables: dict[int, tf.Variable] = {}
        self._watched: dict[int, Any] = {}
        self._tracked: set[int] = set()

    def watch(self, value: Any) -> None:
        tensor = carrier(value)
        self._watched[id(tensor)] = tensor
        self._tracked.add(id(tensor))
        if isinstance(value, tf.Variable):
            self.variables.setdefault(id(tensor), value)

    def tracks(self, tensor: Any) -> bool:
        if id(tensor) in self._tracked:
            return True
        # A call, a branch or a loop gains outputs when it is differentiated.
        return id(getattr(tensor, "op", None)) in self._tracked and (
            tensor._dtype.name in DIFFERENTIABLE
        )

    def accessed(self, variable: tf.Variable) -> None:
        if self._watches_variables and variable.trainable:
            self.watch(variable)

    def record(self, op: Record) -> None:
        if op.node is None:
            if self._tracked.isdisjoint(map(id, op.inputs)):
                return
        elif any(map(self.tracks, op.inputs)):
            self._tracked.add(id(op.node))
        else:
            return
        if outputs := [id(y) for y in op.outputs if y._dtype.name in DIFFERENTIABLE]:
            self._tracked.update(outputs)
            self.records.append(op)
        else:
            self._tracked.discard(id(op.node))


class GradientTape:
    """Records the ops within its block, so that their results can be differentiated.

    It watches the trainable variables that are read, unless `watch_accessed_variables` is false.
    Only a `persistent` tape can be asked for gradients more than once.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent, self._watches_variables = persistent, watch_accessed_variables
        self._tape: _Tape | None = None
        self._variables: tuple[tf.Variable, ...] = ()

    def __enter__(self) -> Self:
        if self._is_recording():
            raise ValueError("This tape is recording already, so it cannot be entered again.")
        self._tape = self._tape or _Tape(self._persistent, self._watches_variables)
        context.set(context.graph, (*context.recorders, self._tape))
        return self

    def __exit__(self, *error: object) -> None:
        context.set(context.graph, tuple(r for r in context.recorders if r is not self._tape))

    def _is_recording(self) -> bool:
        return self._tape in context.recorders

    def watch(self, tensor: Any) -> None:
        """Record what is computed from a tensor or a variable, or from each in a structure."""
        self._tape = self._tape or _Tape(self._persistent, self._watches_variables)
        for value in tf.nest.flatten(tensor):
            self._tape.watch(value)

    def watched_variables(self) -> tuple[tf.Variable, ...]:
        """The variables that are watched, in the order in which they were first."""
        return tuple(self._tape.variables.values()) if self._tape else self._variables

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """A block that this tape does not record."""
        if not self._is_recording():
            raise RuntimeError("This tape is not recording, so it cannot be paused.")
        with context.using(
            context.graph, tuple(r for r in context.recorders if r is not self._tape)
        ):
            yield

    def reset(self) -> None:
        """Forget all that has been watched and recorded, and go on recording."""
        if not self._is_recording():
            raise ValueError("This tape is not recording, so it cannot be reset.")
        self.__exit__()
        self._tape = None
        self.__enter__()

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of the targets for each source, in the structure of `sources`."""
        if self._tape is None:
            raise RuntimeError(
                "This tape has recorded nothing, or has been used up. To compute gradients more "
                "than once, make it with persistent=True."
            )
        if target is None:
            raise TypeError("target must be a tensor or a structure of tensors, but is None.")
        return gradients_of(self._walk, target, sources, output_gradients, unconnected_gradients)

    def _walk(
        self, targets: list[Any], given: list[Gradient], sources: list[Any]
    ) -> list[Gradient]:
        tape = self._tape
        assert tape is not None
        if not self._persistent:
            self.__exit__()
            self._variables, self._tape = self.watched_variables(), None
        watched = [source for source in sources if tape.tracks(source)]
        records = list(tape.records) if self._persistent else tape.records
        found = dict(zip(map(id, watched), backprop(records, targets, given, watched)))
        return [found.get(id(source)) for source in sources]
