"""The `api_*` cases again, within `tf.function` and under a tape, alike on TensorFlow and tailrace.

A case gets a stand-in for `tf`, which disguises each constant, and each array that is passed to a
function: as a value of which a graph knows little, or as one that a tape watches. The calls whose
disguised arguments TensorFlow refuses are recorded by their numbers, and get the plain ones.
"""

import contextlib
import functools
import inspect
import itertools

import numpy as np

from op_cases import ANSWERS, FAMILIES, Script, leaves, outcome

TRACED_ANSWERS = ANSWERS / "traced"
API_FAMILIES = [family for family in FAMILIES if family.startswith("api_")]
UNKNOWNS = ("values", "sizes", "ranks")


class StandIn:
    """A module, function or class of the API, whose calls go through a `Disguiser`."""

    def __init__(self, real, disguiser):
        self.__wrapped__, self._disguiser = real, disguiser

    def __getattr__(self, name):
        item = getattr(self.__wrapped__, name)
        is_class = name.startswith("LinearOperator") or name in ("RaggedTensor", "SparseTensor")
        is_ours = is_class or inspect.ismodule(item) or inspect.isroutine(item)
        return StandIn(item, self._disguiser) if is_ours and name[0] != "_" else item

    def __call__(self, *args, **kwargs):
        return self._disguiser.call(self.__wrapped__, args, kwargs)

    def __instancecheck__(self, value):
        return isinstance(value, self.__wrapped__)


class Disguiser:
    """`change` disguises one tensor. With no `refused`, it finds out which calls those are."""

    def __init__(self, tf, change, refused=None):
        self.tf, self.change, self.is_recording = tf, change, refused is None
        self.refused, self.numbers, self.plain = list(refused or ()), itertools.count(), {}

    def disguised(self, x):
        tf = self.tf
        if isinstance(x, tf.SparseTensor):
            indices = self.change(x.indices, keeps=1)
            new = tf.SparseTensor(indices, self.change(x.values), self.change(x.dense_shape, 0))
        elif isinstance(x, tf.RaggedTensor):
            values, *splits = (self.change(y, -1) for y in (x.flat_values, *x.nested_row_splits))
            new = tf.RaggedTensor.from_nested_row_splits(values, splits, validate=False)
        else:
            new = self.change(tf.convert_to_tensor(x))
        self.plain[id(new)] = new, x
        return new

    def arguments(self, x, are_plain):
        if type(x) in (list, tuple):
            return type(x)(self.arguments(item, are_plain) for item in x)
        if type(x) is dict:
            return {key: self.arguments(item, are_plain) for key, item in x.items()}
        if type(x) is StandIn:
            return x.__wrapped__
        if are_plain:
            return self.plain.get(id(x), (x, x))[1]
        return self.disguised(x) if type(x) is np.ndarray else x

    def call(self, function, *given):
        def attempt(are_plain):
            args, kwargs = self.arguments(given, are_plain)
            return function(*args, **kwargs)

        tf, number = self.tf, next(self.numbers)
        if function in (tf.constant, tf.ragged.constant, tf.SparseTensor):
            return self.disguised(attempt(True))
        try:
            return attempt(number in self.refused)
        except Exception:
            if not self.is_recording:
                raise
        result = attempt(True)
        self.refused.append(number)
        return result


def hidden(tf, unknown, x, keeps=None):
    """`keeps` is the axis whose size is a sparse tensor's rank, or -1 in a ragged tensor."""
    if tf.executing_eagerly() or (unknown, keeps) == ("values", 0):
        return x
    shape = [n if unknown == "values" or i == keeps else None for i, n in enumerate(x.shape)]
    shape = None if unknown == "ranks" and keeps != -1 else shape
    return tf.raw_ops.PlaceholderWithDefault(input=x, shape=shape)


def traced(tf, case, unknown, refused=None):
    """A case's outcome in a graph, the shapes that the graph knew, and the refused calls."""

    def body():
        results = leaves(tf, case.run(StandIn(tf, disguiser)))
        shapes[:] = [None if y.shape.rank is None else y.shape.as_list() for y in results]
        return results

    disguiser, shapes = Disguiser(tf, functools.partial(hidden, tf, unknown), refused), []
    function = tf.function(body, autograph=False)
    return outcome(tf, Script(case.id, lambda _: function())), shapes, disguiser.refused


def _weights(tf, like):
    steps = tf.range(tf.size(like), dtype=tf.float64)
    return tf.cast(tf.reshape(tf.cos(steps + 0.5) + 0.25, tf.shape(like)), like.dtype)


def _digest(tf, gradient):
    """Whether it is sparse, a weighted sum of its elements, and the sum of their sizes."""
    array = np.asarray(tf.convert_to_tensor(gradient)).astype(complex).ravel().view(float)
    sums = array @ (np.cos(np.arange(array.size) + 0.5) + 0.25), abs(array).sum()
    return [isinstance(gradient, tf.IndexedSlices), *(float(f"{x:.6g}") for x in sums)]


def differentiated(tf, case, refused=None, wanted=None, in_graph=False):
    """For each result, or the `wanted` ones, a digest of its gradient for each source."""

    def change(x, keeps=None):
        x = hidden(tf, "sizes", x, keeps)
        if x.dtype.is_floating or x.dtype.is_complex:
            sources.append(x := tf.stop_gradient(x) if in_graph else tf.constant(np.asarray(x)))
            tapes[0].watch(x)
        return x

    def gradients():
        with tf.GradientTape(persistent=True) as tape:
            tapes.append(tape)
            results = leaves(tf, case.run(StandIn(tf, disguiser)))
        found = {}
        for index, y in zip(map(str, itertools.count()), results):
            if (y.dtype.is_floating or y.dtype.is_complex) and index in (wanted or [index]):
                with contextlib.suppress(*refusals):
                    each = tape.gradient(y, sources, _weights(tf, y))
                    found[index] = [gradient for gradient in each if gradient is not None]
        return found

    disguiser, sources, tapes = Disguiser(tf, change, refused), [], []
    refusals = (
        () if wanted else (LookupError, RuntimeError, TypeError, ValueError, tf.errors.OpError)
    )
    found = (tf.function(gradients, autograph=False) if in_graph else gradients)()
    digests = {index: [_digest(tf, g) for g in each] for index, each in found.items() if each}
    return digests, disguiser.refused
