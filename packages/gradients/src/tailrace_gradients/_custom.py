"""Functions that bring their own gradient.

The function's ops are recorded as usual, since its gradient may use their results and be
differentiated again. Its results are then handed on by one more op, which carries the rule and
sends nothing back to them. In a graph that is an IdentityN, so the rule stays with the graph.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import tailrace_tensors as tf
from tailrace_gradients._backprop import around, carrier
from tailrace_gradients._recording import Listener
from tailrace_gradients._spaces import Gradient, zeros_for
from tailrace_tensors.extend import CompositeTensor, Record, add_node, context, unwrap, wrap


class VariableWatcher(Listener):
    """Notes the trainable variables that are read."""

    def __init__(self) -> None:
        self._variables: dict[int, tf.Variable] = {}

    def accessed(self, variable: tf.Variable) -> None:
        if variable.trainable:
            self._variables.setdefault(id(variable), variable)

    def besides(self, arguments: Sequence[Any]) -> list[tf.Variable]:
        """Those that are not among these arguments."""
        given = set(map(id, arguments))
        return [variable for key, variable in self._variables.items() if key not in given]


def _values(x: Any) -> Any:
    """A composite's values. Anything else as it is."""
    is_composite = isinstance(x, CompositeTensor)
    return carrier(x) if is_composite else x


def _zeros(y: Any) -> Gradient:
    return tf.zeros_like(y) if y.dtype.is_integer or y.dtype.is_bool else zeros_for(y)


def with_gradient(
    result: Any, sources: Sequence[Any], gradient: Callable[..., Sequence[Gradient]]
) -> Any:
    """`result`, whose leaves' gradients `gradient` turns into one for each source.

    Sources that are not tensors or variables are passed over.
    """
    leaves = tf.nest.flatten(result)
    outputs = [tf.convert_to_tensor(_values(y)) for y in leaves]
    kept = [i for i, x in enumerate(sources) if tf.is_tensor(x)]
    inputs = outputs + [tf.convert_to_tensor(_values(sources[i])) for i in kept]

    def rule(op: Record, gradients: Sequence[Gradient], wanted: Sequence[bool]) -> list[Gradient]:
        given = (_zeros(y) if g is None else g for y, g in zip(outputs, gradients))
        found = gradient(*map(around, leaves, given))
        back = [found[i] if type(found[i]) is tf.IndexedSlices else _values(found[i]) for i in kept]
        return [None] * len(outputs) + back

    if context.graph is None:
        handed = [wrap(unwrap(y), y.dtype) for y in outputs]
        context.record(Record("IdentityN", {}, inputs, handed, rule))
    elif handed := outputs:
        types = tuple(x._dtype for x in inputs)
        handed = add_node("IdentityN", inputs, {"T": types}, rule=rule).outputs
    return tf.nest.pack_sequence_as(result, list(map(around, leaves, handed)))


def _takes_variables(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == "variables" or p.kind is p.VAR_KEYWORD for p in parameters)


def _as_argument(value: Any) -> Any:
    """In a graph, the function gets tensors for numbers and for variables."""
    return value if value is None or isinstance(value, CompositeTensor) else tf.identity(value)


def _call(f: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if context.graph is not None:
        args = tf.nest.map_structure(_as_argument, args)
    with (watcher := VariableWatcher()).listening():
        result, function = f(*args, **kwargs)
    arguments = tf.nest.flatten(args)
    variables = watcher.besides([*arguments, *tf.nest.flatten(list(kwargs.values()))])
    if variables and not _takes_variables(function):
        raise TypeError(
            f"The function reads the variables {', '.join(v.name for v in variables)}, so its "
            "gradient must take the keyword argument 'variables'."
        )

    def gradient(*given: Gradient) -> list[Gradient]:
        found, more = function(*given, variables=variables) if variables else (function(*given), ())
        found = tf.nest.flatten(found)
        for what, got, asked in (("argument", found, arguments), ("variable", more, variables)):
            if len(got) != len(asked):
                raise ValueError(
                    f"A custom gradient must give {len(asked)} gradient(s), one for each {what}, "
                    f"but gives {len(got)}."
                )
        return [*found, *more]

    return with_gradient(result, arguments + variables, gradient)


class _CustomGradient:
    """As a method it binds the function first, so that `self` needs no gradient."""

    def __init__(self, f: Callable[..., Any]) -> None:
        functools.update_wrapper(self, f, updated=())
        self._function: Any = f

    def __get__(self, instance: Any, owner: Any = None) -> _CustomGradient:
        return self if instance is None else type(self)(self._function.__get__(instance, owner))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _call(self._function, args, kwargs)


def custom_gradient(f: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """A decorator for a function that returns its result and the function for its gradient.

    That function takes the gradient of each tensor in the result, and returns one for each among
    the positional arguments. If `f` reads other trainable variables, it also gets the keyword
    argument `variables`, and returns a pair: those gradients, and a list for the variables.
    """
    return custom_gradient if f is None else _CustomGradient(f)


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """A function like `f`, but whose gradient is that of the identity."""

    def gradient(*given: Gradient, variables: Sequence[tf.Variable] = ()) -> Any:
        return (given, [None] * len(variables)) if variables else given

    @functools.wraps(f, updated=())
    def with_identity(*args: Any, **kwargs: Any) -> Any:
        return f(*args, **kwargs), gradient

    return custom_gradient(with_identity)
