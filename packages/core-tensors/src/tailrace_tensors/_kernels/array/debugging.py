"""Assertions, printing and the clock. Graphs may print to the standard streams, never to files."""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from tailrace_tensors._kernels.array.operands import ranked
from tailrace_tensors._runtime import Array, Effect, Namespace, check, host_kernel, kernel, require

_STREAMS = ("stdout", "stderr", "log(info)", "log(warning)", "log(error)")


def _text(item: Any) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="backslashreplace")
    return (
        f"{item:.9g}"
        if isinstance(item, float)
        else str(int(item) if isinstance(item, bool) else item)
    )


def _summary(value: Any, most: int) -> str:
    """The first elements of a tensor in brackets: all of them if `most` is negative."""
    items = np.ravel(value)
    shown = items[:most] if most >= 0 else items
    return f"[{' '.join(map(_text, shown.tolist()))}{'...' * (len(shown) < len(items))}]"


@kernel("Assert", effect=Effect.CHECKS)
def assert_(xp: Namespace, condition: Array, data: list[Any], *, summarize: int) -> None:
    check(
        ranked(condition, "the condition", 0),
        lambda: "assertion failed: " + " ".join(_summary(value, summarize) for value in data),
    )


@kernel("CheckNumerics", "CheckNumericsV2", effect=Effect.CHECKS)
def check_numerics(xp: Namespace, x: Array, *, op: str, message: str) -> Array:
    def complaint() -> str:
        signed = {"-Inf": x == -np.inf, "+Inf": x == np.inf}
        faults = (signed if op.endswith("V2") else {"Inf": np.isinf(x)}) | {"NaN": np.isnan(x)}
        found = " and ".join(name for name, where in faults.items() if where.any())
        return f"{message} : Tensor had {found} values"

    check(xp.isfinite(x), complaint)
    return x


@host_kernel("Print", effect=Effect.WRITES, state=lambda: itertools.count())
def print_tensors(
    xp: Namespace,
    x: Any,
    data: list[Any],
    calls: Iterator[int],
    *,
    message: str,
    first_n: int,
    summarize: int,
) -> Any:
    if first_n < 0 or next(calls) < first_n:
        print(message, *(_summary(value, summarize) for value in data), sep="", file=sys.stderr)
    return x


@host_kernel("PrintV2", effect=Effect.WRITES)
def print_text(xp: Namespace, text: Array, *, output_stream: str, end: str) -> None:
    require(output_stream in _STREAMS, f"output_stream {output_stream!r} is none of {_STREAMS}.")
    stream = sys.stdout if output_stream == "stdout" else sys.stderr
    print(_text(ranked(text, "the input", 0).item()), end=end, file=stream, flush=True)


host_kernel("Timestamp", effect=Effect.READS)(lambda xp: time.time())
