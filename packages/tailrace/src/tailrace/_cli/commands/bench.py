"""`tailrace bench`: how long loading, the first call and later calls take."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tailrace._cli import calls
from tailrace._cli.inputs.arguments import Arguments
from tailrace._cli.models import Model
from tailrace._cli.ports import Port, shape_text
from tailrace_base.errors import InvalidArgumentError, ResourceExhaustedError

WARM_UP_CALLS = 3  # A shape is compiled when it comes again, so these hold the compiling.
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


def measure(
    open_model: Callable[[], Model],
    signature: str | None,
    fetches: Sequence[str],
    inputs: Sequence[str],
    batch_size: int,
    seconds: float,
) -> dict[str, Any]:
    """The times, in milliseconds. A call ends when its results are NumPy arrays."""
    given, start = Arguments(inputs), time.perf_counter()
    call = calls.load(open_model(), signature, fetches, given.names())
    load = time.perf_counter() - start
    arrays = given.arrays(call.inputs)
    for name, port in call.inputs.items():
        if name not in arrays and not port.optional:
            arrays[name] = _made_up(name, port, batch_size)

    def timed() -> float:
        start = time.perf_counter()
        call(arrays)
        return 1000 * (time.perf_counter() - start)

    first, warm_up = timed(), sum(timed() for _ in range(WARM_UP_CALLS))
    steady: list[float] = []
    end = time.perf_counter() + seconds
    while len(steady) < MIN_STEADY_CALLS or time.perf_counter() < end:
        steady.append(timed())
    fastest, median, p90 = np.percentile(steady, [0, 50, 90]).tolist()
    return {
        "inputs": {name: array.shape for name, array in arrays.items()},
        "load_ms": 1000 * load,
        "first_call_ms": first,
        "warm_up_ms": warm_up,
        "steady_ms": {"median": median, "min": fastest, "p90": p90},
        "steady_calls": len(steady),
    }


def lines(report: dict[str, Any]) -> Iterator[str]:
    """The times, for a person."""
    steady = report["steady_ms"]
    for name, shape in report["inputs"].items():
        yield f"Input {name} {shape_text(shape)}"
    yield f"Load       {report['load_ms']:10.3f} ms"
    yield f"First call {report['first_call_ms']:10.3f} ms"
    yield f"Warm-up    {report['warm_up_ms']:10.3f} ms  {WARM_UP_CALLS} calls, with any compiling"
    yield (
        f"Steady     {steady['median']:10.3f} ms  median of {report['steady_calls']:,} calls; "
        f"fastest {steady['min']:.3f}, 90th percentile {steady['p90']:.3f}"
    )
