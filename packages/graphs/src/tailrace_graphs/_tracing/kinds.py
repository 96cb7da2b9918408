"""The *kind* of a call's arguments, which decides whether a trace can serve it.

A kind is a flat tuple with one token for each container and leaf, in the order of `tf.nest`. So
kinds hash quickly, and one covers another if each of its tokens does.
"""

from __future__ import annotations

import abc
import math
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_formats import DType, dtypes
from tailrace_tensors import (
    Tensor,
    TensorArray,
    TensorShape,
    TensorSpec,
    TypeSpec,
    Variable,
    convert_to_tensor,
)
from tailrace_tensors.extend import (
    Cell,
    CompositeTensor,
    ShapedSpec,
    context,
    open_nest,
    variable_of,
)

Kind = tuple[Any, ...]
_PLAIN = "plain"  # As in TensorFlow, only equality counts: 1, 1.0 and True share a trace.
_LITERALS = frozenset({type(None), bool, int, float, str, bytes, DType, TensorShape})


class TraceType(abc.ABC):
    """What an object's `__tf_tracing_type__` gives, to say which traces it can share."""

    @abc.abstractmethod
    def is_subtype_of(self, other: Any) -> bool:
        """Whether a trace for `other` serves this type too."""

    @abc.abstractmethod
    def most_specific_common_supertype(self, others: Sequence[Any]) -> Any:
        """The narrowest type that covers this one and the others, or None."""

    @abc.abstractmethod
    def placeholder_value(self, placeholder_context: Any) -> Any:
        """What the Python function is given while it is traced."""


class VariableSpec(ShapedSpec):
    """The type of a variable. Arguments that are one variable have one `alias_id`."""

    value_type = Variable

    def __init__(
        self, shape: Any, dtype: Any = dtypes.float32, trainable: bool = True, alias_id: Any = None
    ) -> None:
        super().__init__(shape, dtype)
        self.trainable, self.alias_id = trainable, alias_id

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.trainable, self.alias_id

    def __repr__(self) -> str:
        fields = f"shape={self.shape}, dtype={self.dtype!r}, trainable={self.trainable}"
        return f"VariableSpec({fields}, alias_id={self.alias_id})"

    @property
    def _component_specs(self) -> Sequence[TensorSpec]:
        return [TensorSpec([], dtypes.resource)]

    def _to_components(self, value: Any) -> Sequence[Any]:
        if not isinstance(value, Variable) or value.dtype is not self.dtype:
            raise TypeError(f"expected a Variable of {self.dtype.name}, but got {value!r:.60}")
        context.accessed(value)
        return [value.handle]

    def _from_components(self, components: Sequence[Tensor]) -> Variable:
        cell = Cell("Variable", self.dtype, tuple(self.shape) if self.shape else None)
        return variable_of(cell, self.trainable, components[0])


class UnknownArgument:
    """An argument that is neither a tensor nor a plain value. It is held weakly if it can be."""

    def __init__(self, value: Any) -> None:
        self._type = type(value)
        try:
            self.value: Callable[[], Any] = weakref.ref(value)
        except TypeError:
            self.value = lambda: value
        try:
            self._hash = hash(value)
        except TypeError:
            raise TypeError(
                f"A tf.function cannot tell whether {value!r:.60} has changed since it was traced, "
                "as it is not hashable. Pass a list, a dict, a namedtuple or a frozen dataclass."
            ) from None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, UnknownArgument):
            return False
        ours, theirs = self.value(), other.value()
        if ours is None or theirs is None:
            return self is other
        return ours is theirs or bool(ours == theirs)

    def __repr__(self) -> str:
        return f"<{self._type.__name__} object>"


def opened(x: Any) -> tuple[Sequence[Any], Callable[[list[Any]], Any]] | None:
    """As `tf.nest` opens it, except that the only sequences are lists and tuples."""
    if type(x) in (list, tuple, dict):
        return open_nest(x, False)
    is_other_sequence = isinstance(x, Sequence) and not isinstance(x, (list, tuple))
    return (
        None
        if is_other_sequence or hasattr(type(x), "__tf_tracing_type__")
        else open_nest(x, False)
    )


def _container(x: Any, size: int) -> tuple[Any, Any]:
    if isinstance(x, Mapping):
        return dict if isinstance(x, dict) else type(x), tuple(sorted(x))
    if hasattr(x, "__tf_flatten__"):
        return type(x), (size, x.__tf_flatten__()[0])
    return list if isinstance(x, list) else type(x), size


def _is_array(x: Any) -> bool:
    return hasattr(type(x), "__array__") and not isinstance(x, np.str_)


def _read(x: Any, tokens: list[Any], tensors: list[Any], aliases: dict[int, int]) -> None:
    cls = type(x)
    if cls is Tensor:
        tokens.append((Tensor, x._dtype.name, x._sizes()))
        tensors.append(x)
    elif cls is np.ndarray:
        _read(convert_to_tensor(x), tokens, tensors, aliases)
    elif cls in _LITERALS:
        tokens.append((_PLAIN, x if x == x or cls is not float else math.nan))
    elif parts := opened(x):
        tokens.append(_container(x, len(parts[0])))
        for child in parts[0]:
            _read(child, tokens, tensors, aliases)
    elif isinstance(x, Variable) and x._distribute_strategy:  # One handle would not do for it.
        tokens.append((_PLAIN, x.ref()))
    elif isinstance(x, Variable):
        is_new = id(x.handle) not in aliases
        alias = aliases.setdefault(id(x.handle), len(aliases))
        tokens.append(spec := VariableSpec(x.shape, x.dtype, x.trainable, alias))
        tensors += spec._to_components(x) if is_new else ()
    elif isinstance(x, TypeSpec):
        tokens.append(x)
        tensors += x._component_specs
    elif hasattr(cls, "__tf_tracing_type__") or isinstance(x, (CompositeTensor, TensorArray)):
        token = x.__tf_tracing_type__(None) if hasattr(x, "__tf_tracing_type__") else x._type_spec
        tokens.append(token)
        if isinstance(token, TypeSpec):
            tensors += map(convert_to_tensor, token._to_components(x))
    elif _is_array(x):
        tensors.append(tensor := convert_to_tensor(x))
        tokens.append((Tensor, tensor._dtype.name, tensor.shape._dims))
    else:
        tokens.append(UnknownArgument(x))


def first_token(count: int) -> Any:
    """The number of positional arguments, with the place among a strategy's replicas, if any."""
    key = context.distribution and context.distribution.key
    return count if key is None else (count, key)


def kind_of(args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Kind, list[Any]]:
    """A call's kind and its flat tensors, among which are the specs that stand for any."""
    tokens: list[Any] = [first_token(len(args))]
    tensors: list[Any] = []
    aliases: dict[int, int] = {}
    for x in (*args, kwargs) if kwargs else args:
        _read(x, tokens, tensors, aliases)
    return tuple(tokens), tensors


def type_of(token: Any) -> Any:
    """A token as a spec or a `TraceType`, or None if it covers only its equals."""
    if type(token) is tuple:
        return TensorSpec(token[2], token[1]) if token[0] is Tensor else None
    return token if hasattr(token, "is_subtype_of") else None


def _name(spec: Any) -> str | None:
    return spec.name if type(spec) is TensorSpec else None


def _unnamed(spec: Any) -> Any:
    return TensorSpec(spec.shape, spec.dtype) if isinstance(spec, TensorSpec) else spec


def _covers(wide: Any, narrow: Any) -> bool:
    ours, theirs = type_of(wide), type_of(narrow)
    if ours is None or theirs is None:
        return ours is theirs and wide == narrow
    if _name(theirs) not in (None, _name(ours)):  # A signature's inputs take these names.
        return False
    return bool(_unnamed(theirs).is_subtype_of(_unnamed(ours)))


def is_dead(kind: Kind) -> bool:
    """Whether no call can have this kind again."""
    return any(type(token) is UnknownArgument and token.value() is None for token in kind)


def covers(wide: Kind, narrow: Kind) -> bool:
    """Whether a trace for the first kind serves the second."""
    return len(wide) == len(narrow) and all(map(_covers, wide, narrow))


def widened(kind: Kind, other: Kind) -> Kind:
    """The narrowest kind that covers both, or else the first."""
    tokens = []
    for ours, theirs in zip(kind, other):
        first, second = None if _name(ours) else type_of(ours), _unnamed(type_of(theirs))
        if _covers(ours, theirs):
            tokens.append(ours)
        elif first and second and (common := first.most_specific_common_supertype([second])):
            tokens.append(common)
        else:
            return kind
    return tuple(tokens) if len(kind) == len(other) else kind


def rebuilt(
    x: Any,
    tokens: Iterator[Any],
    leaf: Callable[[Any, Any, tuple[Any, ...]], Any],
    path: tuple[Any, ...] = (),
) -> Any:
    """A copy of an argument, with `leaf(value, token, path)` in place of each leaf."""
    token = next(tokens)
    if type(token) is not tuple or token[0] in (Tensor, _PLAIN):
        return leaf(x, token, path)
    children, make = opened(x) or ((), list)
    keys = sorted(x) if isinstance(x, Mapping) else getattr(x, "_fields", range(len(children)))
    return make([rebuilt(child, tokens, leaf, (*path, key)) for key, child in zip(keys, children)])
