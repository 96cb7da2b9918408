"""`tf.random.Generator`: a random sequence whose state, a counter and then a key, is a variable."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from tailrace_formats import dtypes
from tailrace_tensors import _ops as ops
from tailrace_tensors._context import context
from tailrace_tensors._core.shapes import dimension
from tailrace_tensors._operands import as_type, integers
from tailrace_tensors._tracking.objects import AutoTrackable
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors._values.variables import Variable
from tailrace_tensors.random._operands import (
    Algorithm,
    algorithm_number,
    keyed_uniform,
    scaled,
)

__all__ = ["Generator", "create_rng_state", "get_global_generator", "set_global_generator"]

_global: Generator | None = None


def _state_size(alg: Any) -> int:
    return 2 if algorithm_number(alg) == Algorithm.THREEFRY.value else 3


def _words(value: Any) -> Tensor:
    """As int64. Python's integers may be unsigned, and so too large for it."""
    if isinstance(value, int):
        return convert_to_tensor(np.array(value % 2**64, np.uint64), dtypes.int64)
    if isinstance(value, (list, tuple)) and value:
        return ops.Pack([_words(item) for item in value])
    return as_type(value, dtypes.int64)


def create_rng_state(seed: Any, alg: Any) -> Tensor:
    """A generator's state, from an integer of any size or from a vector of them."""
    size = _state_size(alg)
    words = _words([seed >> 64 * i for i in range(size)] if isinstance(seed, int) else seed)
    words = ops.Reshape(words, [-1])[:size]
    return ops.Pad(words, [[size - dimension(words, 0), 0]])


def _joined(key: Any, counter: Any, alg: Any) -> Tensor:
    key, counter = _words(key), _words(counter)
    key.shape.assert_is_compatible_with([])
    counter.shape.assert_is_compatible_with([_state_size(alg) - 1])
    return ops.ConcatV2([counter, ops.Reshape(key, [1])], 0)


class Generator(AutoTrackable):
    """A source of random values that depends on no global seed. Make one with a `from_` method."""

    def __init__(
        self, copy_from: Generator | None = None, state: Any = None, alg: Any = None
    ) -> None:
        if copy_from is not None and state is None and alg is None:
            state, alg = copy_from.state.read_value(), copy_from.algorithm
        elif copy_from is not None or state is None or alg is None:
            raise ValueError("A Generator needs either `copy_from`, or both `state` and `alg`.")
        self._alg = algorithm_number(alg)
        if not isinstance(state, Variable):
            state = Variable(_words(state), trainable=False, name="StateVar")
        state.shape.assert_is_compatible_with([_state_size(alg)])
        self._state_var: Variable = state

    @classmethod
    def from_state(cls, state: Any, alg: Any) -> Self:
        """The generator with this state."""
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: Any, alg: Any = None) -> Self:
        """The generator for an integer seed, or a vector of them."""
        alg = Algorithm.PHILOX if alg is None else alg
        return cls(state=create_rng_state(seed, alg), alg=alg)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Self:
        """A generator that the system seeds."""
        return cls.from_seed(ops.NonDeterministicInts([3]), alg)

    @classmethod
    def from_key_counter(cls, key: Any, counter: Any, alg: Any) -> Self:
        """The generator at the place `counter` in the sequence that `key` picks."""
        return cls(state=_joined(key, counter, alg), alg=alg)

    @property
    def state(self) -> Variable:
        """The counter and then the key."""
        return self._state_var

    @property
    def algorithm(self) -> int:
        """The number of the Algorithm."""
        return self._alg

    @property
    def key(self) -> Tensor:
        """The part of the state that picks the sequence, and that drawing does not change."""
        return self.state[-1]

    def reset(self, state: Any) -> None:
        """Replace the state."""
        self.state.assign(_words(state))

    def reset_from_seed(self, seed: Any) -> None:
        """Start again, as `from_seed` would."""
        self.reset(create_rng_state(seed, self._alg))

    def reset_from_key_counter(self, key: Any, counter: Any) -> None:
        """Start again, as `from_key_counter` would."""
        self.reset(_joined(key, counter, self._alg))

    def skip(self, delta: Any) -> Tensor:
        """Move on as if `delta` values were drawn, and return the state from before."""
        return self.state._write(ops.RngReadAndSkip, self._alg, as_type(delta, dtypes.uint64))

    def _reserve(self, shape: Any) -> tuple[Tensor, tuple[Tensor, Tensor, int]]:
        shape = integers(shape)
        state = ops.Bitcast(self.skip(ops.Prod(shape, 0)), type=dtypes.uint64)
        key = state[2:]
        if self.state._distribute_strategy and (replica := context.replica_id()) is not None:
            counter = ops.Cast(ops.Pack([replica, 0]), DstT=dtypes.uint64)  # A stream for each.
            key = ops.StatelessRandomUniformFullIntV2([1], key, counter, self._alg, dtype=key.dtype)
        return shape, (key, state[:2], self._alg)

    def uniform(
        self,
        shape: Any,
        minval: Any = 0,
        maxval: Any = None,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Values spread evenly over [minval, maxval). With both None, integers take any value."""
        return keyed_uniform(*self._reserve(shape), minval, maxval, dtype)

    def uniform_full_int(
        self, shape: Any, dtype: Any = dtypes.uint64, name: str | None = None
    ) -> Tensor:
        """Integers spread evenly over all of their dtype's range."""
        return self.uniform(shape, None, None, dtype)

    def normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Normally distributed values."""
        shape, source = self._reserve(shape)
        return scaled(ops.StatelessRandomNormalV2(shape, *source, dtype=dtype), mean, stddev)

    def truncated_normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Normally distributed values, without those over two deviations from the mean."""
        shape, source = self._reserve(shape)
        return scaled(ops.StatelessTruncatedNormalV2(shape, *source, dtype=dtype), mean, stddev)

    def binomial(
        self,
        shape: Any,
        counts: Any,
        probs: Any,
        dtype: Any = dtypes.int32,
        name: str | None = None,
    ) -> Tensor:
        """How many of `counts` trials succeed, each with the chance `probs`."""
        inputs = (integers(shape), convert_to_tensor(counts), convert_to_tensor(probs))
        return ops.StatefulRandomBinomial(self.state.handle, self._alg, *inputs, dtype=dtype)

    def make_seeds(self, count: Any = 1) -> Tensor:
        """`count` seeds for stateless ops, as columns."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return ops.Pack([keys, ops.ZerosLike(keys)])

    def split(self, count: int = 1) -> list[Generator]:
        """`count` new generators, independent of this one and of each other."""
        keys = ops.Unpack(self.uniform_full_int([count], dtypes.int64), num=count)
        return [Generator.from_key_counter(key, [0, 0], self._alg) for key in keys]


def get_global_generator() -> Generator:
    """The generator that a whole program may share. The system seeds it on first use."""
    global _global
    with context.outside_functions():
        _global = _global or Generator.from_non_deterministic_state()
    return _global


def set_global_generator(generator: Generator) -> None:
    """Replace the generator that `get_global_generator` gives."""
    global _global
    _global = generator
