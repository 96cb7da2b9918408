"""`tailrace bench`: how long loading, the first call and later calls take."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tailrace._cli import calls, precision
from tailrace._cli.inputs.arguments import Arguments
from tailrace._cli.models import Model
from tailrace._cli.ports import Port, shape_text
from tailrace_base.errors import InvalidArgumentError, ResourceExhaustedError
from tailrace_graphs.extend import Profile
from tailrace_tensors.extend import wait_for_compiler

WARM_UP_CALLS, WARM_UP_SECONDS = 3, 0.2  # At least both. A shape is compiled once it has recurred.
MIN_STEADY_CALLS = 5
MAX_MADE_UP_ELEMENTS = 2**28


def _made_up(name: str, port: Port, batch_size: int) -> np.ndarray:
    """Floats from 0 to 1, or else zeros, which are valid as ids."""
    if port.is_text or port.shape is None or None in port.shape[1:]:
        raise InvalidArgumentError(f"Cannot make up {port}. Give --input {name}=VALUE.")
    shape = [batch_size if size is None else size for size in port.shape]
    if np.prod(shape, dtype=float) > MAX_MADE_UP_ELEMENTS:
        raise ResourceExhaustedError(
            f"{name!r} of shape {shape} is past the limit of {MAX_MADE_UP_ELEMENTS:,} elements."
        )
    if port.dtype.is_floating:
        return np.asarray(np.random.default_rng(0).random(shape), port.dtype.np)
    return np.zeros(shape, port.dtype.np)


def _shares(profile: Profile, count: int, total_ms: float) -> list[dict[str, Any]]:
    """Where the time of `count` calls went, the longest first."""
    times = {key: 1000 * seconds for key, seconds in profile.seconds.items()}
    times["python", "Arguments, results and choosing a tier"] = total_ms - sum(times.values())
    return [
        {
            "where": key[0],
            "what": key[1],
            "ms": ms / count,
            "runs": profile.runs.get(key, count) / count,
        }
        for key, ms in sorted(times.items(), key=lambda item: -item[1])
    ]


def measure(
    open_model: Callable[[], Model],
    signature: str | None,
    fetches: Sequence[str],
    inputs: Sequence[str],
    batch_size: int,
    seconds: float,
    is_profiled: bool = False,
    is_rounded: bool = False,
) -> dict[str, Any]:
    """The times, in milliseconds. A call ends when its results are NumPy arrays."""
    given, start = Arguments(inputs), time.perf_counter()
    call = calls.load(open_model(), signature, fetches, given.names())
    load = time.perf_counter() - start
    profile = Profile()
    call = calls.planned(call, bfloat16=is_rounded, profile=profile if is_profiled else None)
    arrays = given.arrays(call.inputs)
    for name, port in call.inputs.items():
        if name not in arrays and not port.optional:
            arrays[name] = _made_up(name, port, batch_size)

    def timed() -> float:
        start = time.perf_counter()
        call(arrays)
        return 1000 * (time.perf_counter() - start)

    start, rounded = time.perf_counter(), call(arrays)
    first, start = 1000 * (time.perf_counter() - start), time.perf_counter()
    count, spent = 0, 0.0
    while count < WARM_UP_CALLS or spent < 1000 * min(WARM_UP_SECONDS, seconds):
        count, spent = count + 1, spent + timed()
        wait_for_compiler()
    warm_up = 1000 * (time.perf_counter() - start)
    profile.clear()
    steady: list[float] = []
    end = time.perf_counter() + seconds
    while len(steady) < MIN_STEADY_CALLS or time.perf_counter() < end:
        steady.append(timed())
    fastest, median, p90 = np.percentile(steady, [0, 50, 90]).tolist()
    report = {
        "inputs": {name: array.shape for name, array in arrays.items()},
        "load_ms": 1000 * load,
        "first_call_ms": first,
        "warm_up_ms": warm_up,
        "steady_ms": {"median": median, "min": fastest, "p90": p90},
        "steady_calls": len(steady),
    }
    if is_profiled:
        report["profile"] = _shares(profile, len(steady), sum(steady))
    if is_rounded:
        exact = calls.load(open_model(), signature, fetches, given.names())(arrays)
        report["errors"] = precision.errors(exact, rounded)
    return report


def lines(report: dict[str, Any]) -> Iterator[str]:
    """The times, for a person."""
    steady = report["steady_ms"]
    for name, shape in report["inputs"].items():
        yield f"Input {name} {shape_text(shape)}"
    yield f"Load       {report['load_ms']:10.3f} ms"
    yield f"First call {report['first_call_ms']:10.3f} ms"
    yield f"Warm-up    {report['warm_up_ms']:10.3f} ms  with any compiling"
    yield (
        f"Steady     {steady['median']:10.3f} ms  median of {report['steady_calls']:,} calls; "
        f"fastest {steady['min']:.3f}, 90th percentile {steady['p90']:.3f}"
    )
    if rows := report.get("profile"):
        total = sum(row["ms"] for row in rows)
        yield from ("", "ms a call   Share     Runs  Where   What")
        for where, what, ms, runs in map(dict.values, rows):
            yield f"{ms:9.3f} {ms / total:7.1%} {runs:8.3g}  {where:7} {what}"
    yield from precision.lines(report.get("errors", {}))
