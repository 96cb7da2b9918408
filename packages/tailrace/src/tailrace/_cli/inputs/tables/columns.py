"""Finds each input among the headings of a table."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence

import numpy as np

from tailrace._cli.ports import Ports
from tailrace_base.errors import InvalidArgumentError

# The positions of an input's cells, in the shape of its value: no axes if it has a single cell.
Layout = dict[str, np.ndarray]

_INDEX = re.compile(r"_?\d{1,9}(_\d{1,9})*")


def _plain(heading: str) -> str:
    """A heading without its letter case and punctuation: "X [0][1]" is "x_0_1"."""
    return re.sub(r"[\W_]+", "_", heading.strip().removesuffix(":0").casefold()).strip("_")


def _position(name: str, headings: Sequence[str], plain: Sequence[str]) -> int | None:
    for wanted, among in (name, headings), (_plain(name), plain):
        found = [i for i, heading in enumerate(among) if heading == wanted and wanted]
        if len(found) > 1:
            raise InvalidArgumentError(f"{len(found)} columns are named {name!r}.")
        if found:
            return found[0]
    return None


def _numbered(name: str, plain: Mapping[int, str]) -> np.ndarray | None:
    """The columns such as x0, x_1 or x[2][3], which must count from 0 or 1 without a gap."""
    stem = _plain(name)
    found = sorted(
        (tuple(map(int, re.findall(r"\d+", heading[len(stem) :]))), position)
        for position, heading in plain.items()
        if heading.startswith(stem) and _INDEX.fullmatch(heading, len(stem))
    )
    if not found:
        return None
    indices, positions = zip(*found)
    axes = [range(min(first, 1), last + 1) for first, last in zip(indices[0], indices[-1])]
    grid = itertools.product(*(axis[: len(indices) + 1] for axis in axes))
    if indices != tuple(itertools.islice(grid, len(indices) + 1)):
        raise InvalidArgumentError(
            f"The numbered columns of {name!r} skip or repeat a number. Choose with --columns."
        )
    return np.reshape(positions, list(map(len, axes)))


def keys(headings: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each key is."""
    plain, found = list(map(_plain, headings)), []
    for name in names:
        if (position := _position(name, headings, plain)) is None:
            raise InvalidArgumentError(
                f"Found no column for the key {name!r} among {list(headings)!r:.300}."
            )
        found.append(position)
    return found


def match(headings: Sequence[str], ports: Ports, chosen: Mapping[str, Sequence[str]]) -> Layout:
    """Where each input is, for those that are there. `chosen` has the user's own headings."""
    plain = list(map(_plain, headings))
    layout = {}
    for name in ports:
        found = [_position(heading, headings, plain) for heading in chosen.get(name, [name])]
        if None not in found:
            layout[name] = np.array(found if len(found) > 1 else found[0])
    taken = {int(position) for positions in layout.values() for position in positions.flat}
    free = {position: heading for position, heading in enumerate(plain) if position not in taken}
    for name in [name for name in ports if name not in layout and name not in chosen]:
        if (positions := _numbered(name, free)) is not None:
            layout[name] = positions
    return layout


def lacking(layout: Layout, ports: Ports, chosen: Mapping[str, Sequence[str]]) -> list[str]:
    """The inputs that need a column and have none."""
    return [
        n for n, port in ports.items() if n not in layout and (n in chosen or not port.optional)
    ]


def refusal(names: Sequence[str], headings: Sequence[str]) -> InvalidArgumentError:
    """The error for inputs that have no column."""
    return InvalidArgumentError(
        f"Found no column for {', '.join(map(repr, names))} among {list(headings)!r:.300}. Name "
        f"the columns after the inputs, or choose them with --columns {names[0]}=A,B,..."
    )
