"""`tf.autograph`: converting Python's control flow without `tf.function`, and steering it."""

from __future__ import annotations

import ast
import enum
import functools
import inspect
from collections.abc import Callable
from typing import Any

__all__ = [
    "Feature",
    "do_not_convert",
    "set_loop_options",
    "set_verbosity",
    "to_code",
    "to_graph",
    "trace",
]

_UNSET: Any = object()


class Feature(enum.Enum):
    """Optional conversions. BUILTIN_FUNCTIONS makes `print` run with the graph.

    Asserts, `==` and the order of effects need no option, and names and lists are left as they are.
    """

    ALL = "ALL"
    AUTO_CONTROL_DEPS = "AUTO_CONTROL_DEPS"
    ASSERT_STATEMENTS = "ASSERT_STATEMENTS"
    BUILTIN_FUNCTIONS = "BUILTIN_FUNCTIONS"
    EQUALITY_OPERATORS = "EQUALITY_OPERATORS"
    LISTS = "LISTS"
    NAME_SCOPES = "NAME_SCOPES"

    @classmethod
    def all(cls) -> tuple[Feature, ...]:
        """Every option."""
        return tuple(cls)

    @classmethod
    def all_but(cls, exclude: Any) -> tuple[Feature, ...]:
        """Every option but one or several."""
        excluded = (cls.ALL, exclude) if isinstance(exclude, Feature) else (cls.ALL, *exclude)
        return tuple(feature for feature in cls if feature not in excluded)


def _function_of(entity: Any) -> Any:
    if not inspect.isfunction(function := getattr(entity, "__func__", entity)):
        raise ValueError(
            f"AutoGraph converts Python functions, but got {entity!r:.60}. For a tf.function, "
            "pass its python_function."
        )
    return function


def to_graph(
    entity: Any, recursive: bool = True, experimental_optional_features: Any = None
) -> Any:
    """A function whose control flow on tensors builds a graph. A method takes its object first."""
    from tailrace_graphs._autograph.conversion import convert

    return convert(_function_of(entity), recursive, experimental_optional_features)


def to_code(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> str:
    """The source of what `to_graph` gives."""
    from tailrace_graphs._autograph.conversion import rewrite

    if (found := rewrite(_function_of(entity))) is None:
        raise ValueError(f"The source of {entity!r} cannot be found.")
    return ast.unparse(found[0]) + "\n"


def do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    """A decorator that keeps AutoGraph from a function, and from what that calls."""
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    def unconverted(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **kwargs)

    vars(unconverted)["autograph_info__"] = None
    return unconverted


def set_loop_options(
    parallel_iterations: Any = _UNSET,
    swap_memory: Any = _UNSET,
    maximum_iterations: Any = _UNSET,
    shape_invariants: Any = _UNSET,
) -> None:
    """As the first statement of a loop, the options of its `tf.while_loop`.

    `shape_invariants` lists pairs of a tensor and a shape. AutoGraph reads the call, which does
    nothing if it runs.
    """


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """From level 1, log the source of each function as it is converted."""
    from tailrace_graphs._autograph import conversion

    conversion.verbosity = level


def trace(*args: Any) -> None:
    """Print now, while the graph is built."""
    print(*args)
