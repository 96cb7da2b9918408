"""A model's inputs and outputs, as the command line needs to know them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tailrace_base.errors import InvalidArgumentError
from tailrace_formats import DType, Shape


class Port(NamedTuple):
    """An input or an output. An input that is `optional` has a default in the model."""

    dtype: DType
    shape: Shape
    optional: bool = False

    def __str__(self) -> str:
        return f"{self.dtype.name} {shape_text(self.shape)}"

    @property
    def is_text(self) -> bool:
        """Whether it holds strings."""
        return self.dtype.name == "string"


Ports = Mapping[str, Port]


def shape_text(shape: Iterable[int | None] | None) -> str:
    """Such as "[?, 3]"."""
    if shape is None:
        return "of any shape"
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def listing(ports: Ports) -> str:
    """Each input's name, dtype and shape, for a message."""
    return "; ".join(f"{name!r}, {port}" for name, port in ports.items()) or "no inputs"


def resolve(name: str | None, ports: Ports) -> str:
    """The input that a typed name means. With no name, that is the only one which is required."""
    if name is None:
        required = [key for key, port in ports.items() if not port.optional] or list(ports)
        if len(required) == 1:
            return required[0]
        raise InvalidArgumentError(
            f"Name the input, as NAME=VALUE. The model takes {listing(ports)}."
        )
    for key in (name, name.removesuffix(":0")):
        if key in ports:
            return key
    raise InvalidArgumentError(f"There is no input {name!r}. The model takes {listing(ports)}.")


@contextlib.contextmanager
def located(place: str) -> Iterator[None]:
    """Start the message of any failure within the block with `place`."""
    try:
        yield
    except Exception as error:
        error.add_note(place)
        raise
