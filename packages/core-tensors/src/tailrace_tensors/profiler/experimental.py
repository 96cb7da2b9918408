"""`tf.profiler.experimental`, on JAX's profiler, whose files TensorBoard's profile plugin reads.

A profile has the programs that XLA ran and the `Trace` blocks, but not the ops that ran on NumPy.
"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Self

from tailrace_base.errors import AlreadyExistsError, UnavailableError
from tailrace_filesystems import gfile
from tailrace_tensors._runtime import jax

__all__ = ["Profile", "ProfilerOptions", "Trace", "start", "stop"]

_RUNNING: list[tuple[str, tempfile.TemporaryDirectory[str]]] = []


class ProfilerOptions(NamedTuple):
    """How much to record. The levels of the host and of Python are the ones that are used."""

    host_tracer_level: int = 2
    python_tracer_level: int = 0
    device_tracer_level: int = 1
    delay_ms: int | None = None


def start(logdir: Any, options: ProfilerOptions | None = None) -> None:
    """Start a profile, which `stop` saves in a folder on any filesystem."""
    if _RUNNING:
        raise AlreadyExistsError("A profile is being recorded already. Stop it first.")
    options, settings = options or ProfilerOptions(), jax.profiler.ProfileOptions()
    settings.host_tracer_level = options.host_tracer_level
    settings.python_tracer_level = options.python_tracer_level
    destination, scratch = os.fsdecode(logdir), tempfile.TemporaryDirectory()
    jax.profiler.start_trace(scratch.name, profiler_options=settings)
    _RUNNING.append((destination, scratch))


def stop(save: bool = True) -> None:
    """End the profile."""
    if not _RUNNING:
        raise UnavailableError("No profile is being recorded. Call start first.")
    logdir, scratch = _RUNNING.pop()
    with scratch as root:
        jax.profiler.stop_trace()
        for file in Path(root).rglob("*.xplane.pb") if save else ():
            gfile.makedirs(folder := gfile.join(logdir, *file.parent.relative_to(root).parts))
            gfile.copy(file, gfile.join(folder, file.name), overwrite=True)


class Profile:
    """A block that is profiled."""

    def __init__(self, logdir: Any, options: ProfilerOptions | None = None) -> None:
        self._settings = logdir, options

    def __enter__(self) -> None:
        start(*self._settings)

    def __exit__(self, *error: object) -> None:
        stop()


class Trace:
    """A block that a profile shows under a name, with details such as `step_num`."""

    def __init__(self, name: str, **kwargs: Any) -> None:
        self._span = jax.profiler.TraceAnnotation(name, **kwargs) if _RUNNING else None

    def set_metadata(self, **kwargs: Any) -> None:
        """Add details."""
        if self._span:
            self._span.set_metadata(**kwargs)

    def __enter__(self) -> Self:
        if self._span:
            self._span.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        if self._span:
            self._span.__exit__(*error)
