"""Traces. Only their profiles are kept: `summary.graph` writes a function's graph."""

from __future__ import annotations

import logging
from typing import Any

from tailrace_tensors.profiler import experimental as profiling

_ACTIVE: dict[str, bool] = {}


def trace_on(graph: bool = True, profiler: bool = False, profiler_outdir: Any = None) -> None:
    """Start a trace, unless one is on. It has a profile if that is asked for and has a folder."""
    if not _ACTIVE:
        if has_profile := profiler and profiler_outdir is not None:
            profiling.start(profiler_outdir)
        _ACTIVE.update(graph=graph, profile=has_profile)


def trace_off() -> None:
    """End the trace, if one is on."""
    has_profile = _ACTIVE.get("profile")
    _ACTIVE.clear()
    if has_profile:
        profiling.stop()


def trace_export(name: str, step: Any = None, profiler_outdir: Any = None) -> None:
    """End the trace, and write its profile."""
    if not _ACTIVE:
        raise ValueError("No trace is on. Call summary.trace_on first.")
    if _ACTIVE["graph"]:
        logging.getLogger("tensorflow").warning(
            "The trace %r has no graphs. Write one with "
            "tf.summary.graph(function.get_concrete_function(...).graph).",
            name,
        )
    trace_off()
