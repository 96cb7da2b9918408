"""`get_variable`, the scopes that name and share its variables, and TF1's initializers.

A graph keeps these variables by name. Eagerly nothing does, so each call makes a new one.
"""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import math
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import tailrace as tf
from tailrace.compat.v1._lookup import at
from tailrace_graphs import GraphKeys, get_default_graph
from tailrace_tensors.extend import context

_Initializer = Callable[..., Any]
_TRUNCATED_DEVIATION = 0.87962566103423978  # That of a standard normal, cut off at 2.


def _initializer(own_dtype: Any, make: Callable[[Any, Any], Any]) -> _Initializer:
    def initialize(shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        return make(shape, tf.as_dtype(dtype or own_dtype))

    return initialize


@at("zeros_initializer")
def zeros_initializer(dtype: Any = tf.float32) -> _Initializer:
    """Zeros."""
    return _initializer(dtype, tf.zeros)


@at("ones_initializer")
def ones_initializer(dtype: Any = tf.float32) -> _Initializer:
    """Ones."""
    return _initializer(dtype, tf.ones)


@at("constant_initializer")
def constant_initializer(
    value: Any = 0, dtype: Any = tf.float32, verify_shape: bool = False
) -> _Initializer:
    """These values. The last is repeated if they are too few, unless the shape is verified."""

    def make(shape: Any, dtype: Any) -> Any:
        values, size = np.asarray(value), math.prod(shape)
        problem = f"Values of shape {values.shape} do not fit the shape {tuple(shape)}."
        if verify_shape and values.shape != tuple(shape):
            raise TypeError(problem)
        if values.size > max(size, 1):
            raise ValueError(problem)
        if values.size > 1:
            values = np.pad(values.ravel(), (0, size - values.size), "edge")
        return tf.constant(values.astype(dtype.as_numpy_dtype), dtype, shape)

    return _initializer(dtype, make)


@at("random_uniform_initializer")
def random_uniform_initializer(
    minval: Any = 0.0, maxval: Any = None, seed: int | None = None, dtype: Any = tf.float32
) -> _Initializer:
    """Values from `minval` up to `maxval`, all equally likely."""
    return _initializer(dtype, lambda shape, t: tf.random.uniform(shape, minval, maxval, t, seed))


@at("random_normal_initializer")
def random_normal_initializer(
    mean: Any = 0.0, stddev: Any = 1.0, seed: int | None = None, dtype: Any = tf.float32
) -> _Initializer:
    """Values from a normal distribution."""
    return _initializer(dtype, lambda shape, t: tf.random.normal(shape, mean, stddev, t, seed))


@at("truncated_normal_initializer")
def truncated_normal_initializer(
    mean: Any = 0.0, stddev: Any = 1.0, seed: int | None = None, dtype: Any = tf.float32
) -> _Initializer:
    """Values from a normal distribution, within two deviations of its mean."""
    draw = tf.random.truncated_normal
    return _initializer(dtype, lambda shape, t: draw(shape, mean, stddev, t, seed))


@at("variance_scaling_initializer")
def variance_scaling_initializer(
    scale: float = 1.0,
    mode: str = "fan_in",
    distribution: str = "truncated_normal",
    seed: int | None = None,
    dtype: Any = tf.float32,
) -> _Initializer:
    """Values whose variance is `scale` over the number of inputs, of outputs, or their mean."""
    distributions = ("normal", "truncated_normal", "uniform", "untruncated_normal")
    if mode not in ("fan_in", "fan_out", "fan_avg") or distribution not in distributions:
        raise ValueError(
            f"mode must be fan_in, fan_out or fan_avg, and distribution one of {distributions}, "
            f"but they are {mode!r} and {distribution!r}."
        )

    def make(shape: Any, dtype: Any) -> Any:
        *window, inputs, outputs = shape if len(shape) > 1 else [math.prod(shape)] * 2
        fan = {"fan_in": inputs, "fan_out": outputs}.get(mode, (inputs + outputs) / 2)
        deviation = math.sqrt(scale / max(1, fan * math.prod(window)))
        if distribution == "uniform":
            limit = math.sqrt(3) * deviation
            return tf.random.uniform(shape, -limit, limit, dtype, seed)
        if distribution == "untruncated_normal":
            return tf.random.normal(shape, 0.0, deviation, dtype, seed)
        return tf.random.truncated_normal(shape, 0.0, deviation / _TRUNCATED_DEVIATION, dtype, seed)

    return _initializer(dtype, make)


@at("glorot_uniform_initializer")
def glorot_uniform_initializer(seed: int | None = None, dtype: Any = tf.float32) -> _Initializer:
    """Uniform values, scaled by the mean of the numbers of inputs and outputs."""
    return variance_scaling_initializer(1.0, "fan_avg", "uniform", seed, dtype)


@at("glorot_normal_initializer")
def glorot_normal_initializer(seed: int | None = None, dtype: Any = tf.float32) -> _Initializer:
    """Truncated normal values, scaled by the mean of the numbers of inputs and outputs."""
    return variance_scaling_initializer(1.0, "fan_avg", "truncated_normal", seed, dtype)


class _Reuse(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = at("AUTO_REUSE")(_Reuse.AUTO_REUSE)


@at("VariableScope")
@dataclasses.dataclass
class VariableScope:
    """The prefix and the defaults of the variables that `get_variable` gives."""

    reuse: Any
    name: str = ""
    initializer: Any = None
    regularizer: Any = None
    dtype: Any = tf.float32

    def reuse_variables(self) -> None:
        """From now on, give variables that exist, and make none."""
        self.reuse = True


class _Store(threading.local):
    """The open scopes of a thread in one graph, and the names of those that it has opened."""

    def __init__(self) -> None:
        self.scopes = [VariableScope(reuse=False)]
        self.used: set[str] = set()


_STORES: weakref.WeakKeyDictionary[Any, _Store] = weakref.WeakKeyDictionary()


def _store() -> _Store:
    with context.outside_functions():
        return _STORES.setdefault(get_default_graph(), _Store())


def _within(scope: VariableScope, name: str) -> str:
    return f"{scope.name}/{name}" if scope.name else name


@at("get_variable_scope")
def get_variable_scope() -> VariableScope:
    """The innermost open scope."""
    return _store().scopes[-1]


@at("variable_scope")
@contextlib.contextmanager
def variable_scope(
    name_or_scope: Any,
    default_name: str | None = None,
    values: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    *,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: Any = None,
    auxiliary_name_scope: bool = True,
) -> Iterator[VariableScope]:
    """A block within the open scope, or in a scope from before. `default_name` is made unique."""
    store, name = _store(), name_or_scope
    outer = store.scopes[-1]
    if name is None:
        if (name := default_name) is None:
            raise TypeError("variable_scope needs a name or a default_name.")
        count = 0
        while _within(outer, name) in store.used:
            name = f"{default_name}_{(count := count + 1)}"
    if isinstance(name, VariableScope):
        scope, name = name, name.name.rpartition("/")[2]
    else:
        scope = dataclasses.replace(outer, name=_within(outer, name))
    given = {"reuse": reuse, "initializer": initializer, "regularizer": regularizer, "dtype": dtype}
    changes = {
        key: value for key, value in given.items() if value is not None and value is not False
    }
    store.scopes.append(scope := dataclasses.replace(scope, **changes))
    store.used.add(scope.name)
    try:
        with tf.name_scope(name) if name and auxiliary_name_scope else contextlib.nullcontext():
            yield scope
    finally:
        store.scopes.pop()
        # A scope that is opened again gives its inner ones the same default names again.
        store.used = {used for used in store.used if not used.startswith(f"{scope.name}/")}


@at("get_variable")
def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    *,
    use_resource: Any = None,
    constraint: Any = None,
) -> Any:
    """The variable of this name in the open scope: a new one, unless the scope reuses."""
    scope = get_variable_scope()
    name, dtype = _within(scope, name), tf.as_dtype(dtype or scope.dtype)
    with tf.init_scope():
        graph = context.graph
        if graph is not None:
            known = dict(graph.get_collection("__variables_by_name")).get(name)
            if known is not None and scope.reuse:
                if not known.shape.is_compatible_with(shape):
                    raise ValueError(f"{name} has the shape {known.shape}, not {shape}.")
                return known
            if known is not None:
                raise ValueError(f"The variable {name} exists already. To share it, set reuse.")
            if scope.reuse is True:
                raise ValueError(f"There is no variable {name} to reuse. Try reuse=AUTO_REUSE.")
        value = _first_value(
            scope.initializer if initializer is None else initializer, shape, dtype
        )
        with tf.name_scope(""):
            variable = tf.Variable(value, trainable, name=name, constraint=constraint)
        if graph is not None:
            graph.add_to_collection("__variables_by_name", (name, variable))
            if collections is not None:
                graph.get_collection_ref(GraphKeys.GLOBAL_VARIABLES).pop()
                for key in collections:
                    graph.add_to_collection(key, variable)
            regularizer = regularizer or scope.regularizer
            if regularizer and (loss := regularizer(variable)) is not None:
                graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
    return variable


def _first_value(initializer: Any, shape: Any, dtype: Any) -> Any:
    if initializer is None:
        initializer = glorot_uniform_initializer if dtype.is_floating else zeros_initializer
    if isinstance(initializer, type) or getattr(initializer, "__name__", "").endswith(
        "_initializer"
    ):
        initializer = initializer()  # Programs leave out the parentheses.
    if not callable(initializer):
        if shape is not None:
            raise ValueError("A variable whose initializer is a value takes no shape.")
        return initializer
    if not (shape := tf.TensorShape(shape)).is_fully_defined():
        raise ValueError(f"A new variable needs its whole shape, but has {shape}.")
    return initializer(shape.as_list(), dtype=dtype)


def _scatter(how: str) -> None:
    def scatter(
        ref: Any, indices: Any, updates: Any, use_locking: Any = None, name: Any = None
    ) -> Any:
        if how.startswith("nd"):
            return getattr(ref, f"scatter_{how}")(indices, updates)
        slices = tf.IndexedSlices(tf.convert_to_tensor(updates, ref.dtype), indices)
        return getattr(ref, f"scatter_{how}")(slices)

    scatter.__name__ = scatter.__qualname__ = f"scatter_{how}"
    scatter.__doc__ = f"A variable, after its `scatter_{how}`."
    at(scatter.__name__)(scatter)


for _how in ("add", "div", "max", "min", "mul", "sub", "update", "nd_add", "nd_sub", "nd_update"):
    _scatter(_how)


@at("train.get_global_step")
def get_global_step(graph: Any = None) -> Any:
    """The variable that counts a graph's steps of training, or None."""
    return next(iter((graph or get_default_graph()).get_collection(GraphKeys.GLOBAL_STEP)), None)


@at("train.get_or_create_global_step")
def get_or_create_global_step(graph: Any = None) -> Any:
    """The variable that counts a graph's steps of training, which is made if there is none."""
    if (step := get_global_step(graph)) is None:
        with graph.as_default() if graph else contextlib.nullcontext(), tf.name_scope(""):
            step = tf.Variable(0, False, name="global_step", dtype=tf.int64)
            get_default_graph().add_to_collection(GraphKeys.GLOBAL_STEP, step)
    return step
