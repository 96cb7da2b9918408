"""What dispatch tells of each op: the base of all recorders, and the list that a tape keeps."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator, Sequence
from typing import Any

import tailrace_tensors as tf
from tailrace_gradients._backprop import backprop, carrier
from tailrace_gradients._spaces import DIFFERENTIABLE, Gradient
from tailrace_tensors.extend import Record, context


class Listener:
    """A recorder that wants nothing. It hears this thread's ops from `start` to `stop`."""

    orders = 0

    def tracks(self, tensor: Any) -> bool:
        return False

    def record(self, op: Record) -> None:
        pass

    def accessed(self, variable: tf.Variable) -> None:
        pass

    @property
    def is_listening(self) -> bool:
        return self in context.recorders

    def start(self) -> None:
        context.set(context.graph, (*context.recorders, self))

    def stop(self) -> None:
        context.set(context.graph, tuple([r for r in context.recorders if r is not self]))

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        self.start()
        try:
            yield
        finally:
            self.stop()


class Tape(Listener):
    """The ops that have touched a watched tensor. It holds what it tracks, so ids stay unique."""

    def __init__(self, orders: int = 1, watches_variables: bool = False) -> None:
        self.orders, self._watches_variables = orders, watches_variables
        self.clear()

    def clear(self) -> None:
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
        elif not any(map(self.tracks, op.inputs)):
            return
        if outputs := [id(y) for y in op.outputs if y._dtype.name in DIFFERENTIABLE]:
            self._tracked.update(outputs if op.node is None else [*outputs, id(op.node)])
            self.records.append(op)

    def frozen(self) -> Tape:
        """A tape that can be walked like this one, without the ops that come from now on."""
        tape = copy.copy(self)
        tape.records = list(self.records)
        return tape

    def walk(
        self,
        targets: Sequence[Any],
        gradients: Sequence[Gradient],
        sources: Sequence[Any],
        is_last: bool = False,
    ) -> list[Gradient]:
        """The sources' gradients. The last walk empties the tape, freeing tensors as it goes."""
        own, records = set(map(id, targets)), list(self.records)
        watched = [x for x in sources if self.tracks(x) or id(x) in own]
        if is_last:
            self.clear()
        found = dict(zip(map(id, watched), backprop(records, targets, gradients, watched)))
        return [found.get(id(x)) for x in sources]
