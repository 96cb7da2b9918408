"""The table of kernels, under TensorFlow's op names.

A kernel is `f(xp, *inputs, **attrs)`. It takes one positional argument for each input of the op's
schema, a list where the input is a list, and returns its outputs likewise: a tuple for several,
the bare value for one. Its keyword-only parameters name the attributes that it wants; `op` gets
the op's name, and `attrs` all of them. Results are cast to the schema's dtypes. A kernel never
changes an input.
"""

from __future__ import annotations

import dataclasses
import enum
import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any, Literal, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Effect(enum.IntEnum):
    """What an op does besides computing its outputs from its inputs."""

    NONE = 0
    READS = 1  # Depends on state, so it is never folded; it may be dropped when unused.
    CHECKS = 2  # Runs though its outputs are unused, but changes nothing.
    WRITES = 3  # Changes a resource or the outside world.


@dataclasses.dataclass(frozen=True)
class Kernel:
    """One op's implementation and traits.

    Attributes:
        runs: "anywhere" takes NumPy or JAX as `xp`, "xla" only JAX, and "host" only NumPy. A
            "resource" takes just attributes, and runs once for each name that it is given.
        static: inputs that are NumPy arrays even under JAX, because they decide shapes.
        prefers_static: inputs that are NumPy arrays under JAX unless they vary within a loop.
        shape_only: the outputs follow from the inputs' shapes alone.
        widen: 16-bit and narrower floats arrive as float32.
        state: makes, from the attributes that it names, a value that is private to one node and
            lasts between its runs. The kernel gets it after the inputs.
    """

    op: str
    function: Callable[..., Any]
    runs: Literal["anywhere", "xla", "host", "resource"]
    static: tuple[str, ...] = ()
    prefers_static: tuple[str, ...] = ()
    effect: Effect = Effect.NONE
    shape_only: bool = False
    widen: bool = False
    state: Callable[..., Any] | None = None


_KERNELS: dict[str, Kernel] = {}


def _register(runs: Any, *ops: str, **traits: Any) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        for op in ops:
            if op in _KERNELS:
                raise ValueError(f"{op} already has a kernel.")
            _KERNELS[op] = Kernel(op, function, runs, **traits)
        return function

    return decorate


def kernel(*ops: str, **traits: Any) -> Callable[[_Function], _Function]:
    """Register a function that runs on NumPy and on JAX. `traits` are fields of `Kernel`."""
    return _register("anywhere", *ops, **traits)


def xla_kernel(*ops: str, **traits: Any) -> Callable[[_Function], _Function]:
    """Register a function that runs on JAX only."""
    return _register("xla", *ops, **traits)


def host_kernel(*ops: str, **traits: Any) -> Callable[[_Function], _Function]:
    """Register a function that XLA cannot run: strings, I/O, shapes that depend on values."""
    return _register("host", *ops, **traits)


def resource(*ops: str) -> Callable[[_Function], _Function]:
    """Register the maker of a resource. It may ask for `resource_name` beside the attributes."""
    return _register("resource", *ops)


@functools.cache
def built_in() -> dict[str, Kernel]:
    """The table of kernels, once tailrace's own are in it."""
    package = importlib.import_module("tailrace_tensors._kernels")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
    return _KERNELS


@functools.cache
def kernels() -> dict[str, Kernel]:
    """Every kernel by op name, with those that installed packages offer as entry points."""
    from importlib.metadata import entry_points

    table = built_in()
    for entry_point in entry_points(group="tailrace.kernels"):
        entry_point.load()
    return table
