"""`--precision bf16`: how far results move when the factors of products are rounded."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from tailrace._cli.calls import Call, planned
from tailrace._cli.outputs import terminal
from tailrace._cli.outputs.results import Result, Results, from_tensor, standard

Errors = dict[str, dict[str, Any]]


def _arrays(result: Result) -> list[np.ndarray]:
    if isinstance(result, np.ndarray):
        return [standard(result)]
    parts = result.values() if isinstance(result, dict) else result or ()
    return [array for part in parts for array in _arrays(part)]


def _error(exact: Result, rounded: Result) -> dict[str, Any]:
    pairs = list(zip(wanted := _arrays(exact), got := _arrays(rounded)))
    if [x.shape for x in wanted] != [y.shape for y in got]:
        return {"same_shape": False}
    differs = [((x != y) & ((x == x) | (y == y))) for x, y in pairs]
    error: dict[str, Any] = {
        "same_shape": True,
        "values": sum(x.size for x in wanted),
        "changed": sum(int(np.sum(mask)) for mask in differs),
    }
    if floats := [(x, y, mask) for (x, y), mask in zip(pairs, differs) if x.dtype.kind in "fc"]:
        with np.errstate(all="ignore"):
            gaps = [np.max(abs(x - y), initial=0, where=mask) for x, y, mask in floats]
        sizes = [np.max(abs(x), initial=0, where=np.isfinite(x)) for x, _, _ in floats]
        error["largest_error"] = float(np.max(gaps)) if np.isfinite(gaps).all() else None
        error["largest_value"] = float(max(sizes))
    return error


def errors(exact: Results, rounded: Results) -> Errors:
    """How each output differs. An error that is not finite is None."""
    return {name: _error(exact[name], rounded[name]) for name in exact}


def lines(found: Errors) -> Iterator[str]:
    """The errors, for a person."""
    for name, error in found.items():
        text = "its shape changes"
        if "largest_error" in error:
            gap = (
                "not finite" if error["largest_error"] is None else f"{error['largest_error']:.3g}"
            )
            text = f"the largest error is {gap}, among values up to {error['largest_value']:.3g}"
        elif error["same_shape"]:
            text = f"{error['changed']:,} of {error['values']:,} values change"
        yield f"bf16 beside float32, {name}: {text}"


def reporting(load: Callable[[], Call]) -> Call:
    """A rounded call. The first runs on a second, exact copy too, and tells of the difference."""
    call, unchecked = planned(load(), bfloat16=True), [load]

    def function(arrays: Mapping[str, np.ndarray]) -> Mapping[str, Any]:
        outputs = call.function(arrays)
        if unchecked:
            rounded = {name: from_tensor(value) for name, value in outputs.items()}
            for line in lines(errors(unchecked.pop()()(arrays), rounded)):
                terminal.note(line)
        return outputs

    return call._replace(function=function)
