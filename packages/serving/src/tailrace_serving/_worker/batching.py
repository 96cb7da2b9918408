"""Running several calls as one, padded to one of a few sizes so that each is compiled once."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from tailrace_serving._worker.calls import Arrays, Call, Signature


def _rows(call: Call) -> int:
    """How many rows its inputs share, or 0."""
    sizes = {x.shape[:1] for x in call.inputs.values()}
    return sum(sizes.pop()) if len(sizes) == 1 else 0


def _alone(call: Call) -> Arrays | Exception:
    try:
        return call.signature(call.inputs)
    except Exception as error:
        return error


class Batcher:
    """Without `sizes`, every call runs alone. `run` gives each call's outputs, or its error."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self._sizes = sizes
        self._unfit: set[Signature] = set()  # Those whose outputs have proved not to have rows.

    def _groups(self, calls: Sequence[Call]) -> Iterator[list[int]]:
        groups, counts = dict[Hashable, list[int]](), collections.Counter[Hashable]()
        for number, call in enumerate(calls):
            shapes = frozenset((name, x.shape[1:]) for name, x in call.inputs.items())
            if not self._fits(call):
                yield [number]
                continue
            if counts[key := (call.signature, shapes)] + _rows(call) > self._sizes[-1]:
                yield groups.pop(key)
                del counts[key]
            groups.setdefault(key, []).append(number)
            counts[key] += _rows(call)
        yield from groups.values()

    def _fits(self, call: Call) -> bool:
        is_fit = call.signature.may_batch and call.signature not in self._unfit
        return bool(self._sizes) and is_fit and 0 < _rows(call) <= self._sizes[-1]

    def _together(self, calls: Sequence[Call]) -> Sequence[Arrays | Exception]:
        if not self._fits(first := calls[0]):
            return list(map(_alone, calls))
        ends = list(itertools.accumulate(map(_rows, calls), initial=0))
        size = next(size for size in self._sizes if size >= ends[-1])
        if size == _rows(first):
            return [_alone(first)]
        inputs = {  # The padding is a real row, which the model is known to take.
            name: np.concatenate(
                [*(c.inputs[name] for c in calls), x[:1].repeat(size - ends[-1], 0)]
            )
            for name, x in first.inputs.items()
        }
        outputs = _alone(Call(first.signature, inputs))
        if isinstance(outputs, Exception):  # Halving finds whose fault it is.
            if (half := len(calls) // 2) == 0:
                return [_alone(first)]
            return [*self._together(calls[:half]), *self._together(calls[half:])]
        if any(y.shape[:1] != (size,) for y in outputs.values()):
            self._unfit.add(first.signature)
            return list(map(_alone, calls))
        return [{name: y[a:b] for name, y in outputs.items()} for a, b in itertools.pairwise(ends)]

    def run(self, calls: Sequence[Call]) -> list[Arrays | Exception]:
        results: dict[int, Arrays | Exception] = {}
        for group in self._groups(calls):
            results.update(zip(group, self._together([calls[number] for number in group])))
        return [results[number] for number in range(len(calls))]
