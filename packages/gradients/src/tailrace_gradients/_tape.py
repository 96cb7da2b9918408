"""`tf.GradientTape`."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import Any, Self

import tailrace_tensors as tf
from tailrace_gradients import _jacobians
from tailrace_gradients._backprop import UnconnectedGradients, gradients_of
from tailrace_gradients._recording import Tape
from tailrace_gradients._spaces import Gradient
from tailrace_tensors.extend import cell_of


class GradientTape:
    """Records the ops within its block, so that their results can be differentiated.

    It watches the trainable variables that are read, unless `watch_accessed_variables` is false.
    Only a `persistent` tape can be asked more than once. A tape sees only its own thread's ops.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        # A persistent tape can record the computing of its own gradients.
        self._tape = Tape(2 if persistent else 1, watch_accessed_variables)
        self._persistent, self._is_usable = persistent, False
        self._variables = self._tape.variables  # These outlast the tape's emptying.

    def __enter__(self) -> Self:
        if self._tape.is_listening:
            raise ValueError("This tape is recording already, so it cannot be entered again.")
        self._is_usable, self._variables = True, self._tape.variables
        self._tape.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._tape.stop()

    def watch(self, tensor: Any) -> None:
        """Record what is computed from a tensor or a variable, or from each in a structure."""
        for value in tf.nest.flatten(tensor):
            self._tape.watch(value)

    def watched_variables(self) -> tuple[tf.Variable, ...]:
        """The variables that are watched, in the order in which they were made."""
        return tuple(sorted(self._variables.values(), key=lambda v: cell_of(v).serial))

    def _pause(self) -> None:
        if not self._tape.is_listening:
            raise ValueError("This tape is not recording. Call this within its `with` block.")
        self._tape.stop()

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """A block that this tape does not record."""
        self._require_usable()
        self._pause()
        try:
            yield
        finally:
            self.__enter__()

    def reset(self) -> None:
        """Forget all that has been watched and recorded, and go on recording."""
        self._pause()
        self._tape.clear()
        self.__enter__()

    def _require_usable(self) -> None:
        if not self._is_usable:
            raise RuntimeError(
                "This tape has not been entered, or has been used up. To compute gradients more "
                "than once, make it with persistent=True."
            )

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of the targets for each source, in the structure of `sources`."""
        self._require_usable()
        if target is None:
            raise TypeError("target must be a tensor or a structure of tensors, but is None.")
        return gradients_of(self._walk, target, sources, output_gradients, unconnected_gradients)

    def _walk(
        self, targets: list[Any], given: list[Gradient], sources: list[Any]
    ) -> list[Gradient]:
        if not self._persistent:
            self._tape.stop()
            self._is_usable = False
        return self._tape.walk(targets, given, sources, is_last=not self._persistent)

    @contextlib.contextmanager
    def _many_walks(self, use_pfor: bool) -> Iterator[_jacobians.Pullback]:
        self._require_usable()
        if not (self._persistent or use_pfor) and tf.executing_eagerly():
            raise RuntimeError("With experimental_use_pfor=False the tape must be persistent.")
        if not self._persistent:
            self._tape.stop()
        yield functools.partial(gradients_of, self._tape.frozen().walk)
        if not self._persistent:
            self._tape.clear()
            self._is_usable = False

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """For each source, the gradient of every element of `target`, whose axes come first.

        It takes one walk for each element.
        """
        with self._many_walks(experimental_use_pfor) as pullback:
            return _jacobians.jacobian(pullback, target, sources, unconnected_gradients)

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The Jacobian of each row of `target` for that row of `source`, and of no other row.

        It takes one walk for each element of a row. If nothing connects them, it is zeros.
        """
        with self._many_walks(experimental_use_pfor) as pullback:
            return _jacobians.batch_jacobian(pullback, target, source, unconnected_gradients)
