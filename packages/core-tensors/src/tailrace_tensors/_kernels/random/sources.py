"""Where a random op gets its stream: a seed, a key and a counter, a variable, or its own state.

The names of an op's inputs tell which, so one function for a distribution serves all its ops.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tailrace_formats import DType, dtypes, schemas
from tailrace_tensors._kernels.array.operands import ranked, sizes
from tailrace_tensors._kernels.random.philox import numbers, skipped, to_unsigned
from tailrace_tensors._kernels.state.variables import read
from tailrace_tensors._runtime import Array, Cell, Effect, Namespace, host_kernel, kernel, require

# Gives the stream. A source that has state then moves on by this many blocks.
Reserve: TypeAlias = Callable[[Any], Array]
_Draw: TypeAlias = Callable[..., Array]
BLOCKS_PER_NUMBER = 256  # What TensorFlow sets aside for each result, whether it is used or not.
_PHILOX, _AUTO = 1, 3
_SCRAMBLING_KEY = np.uint64(0x02461E293EC8F720)


def _require_philox(algorithm: Array) -> None:
    number = ranked(algorithm, "the algorithm", 0).item()
    require(
        number in (_PHILOX, _AUTO), f"the algorithm must be Philox ({_PHILOX}), but is {number}."
    )


def _from_seed(xp: Namespace, seed: Array) -> Array:
    require(seed.shape == (2,), f"seed must have shape [2], but has shape {list(seed.shape)}.")
    stream = xp.append(seed.astype(np.int64).astype(np.uint64), _SCRAMBLING_KEY)
    mixed = numbers(xp, stream, (2,), stream.dtype, to_unsigned)
    return xp.append(np.uint64(0), mixed[::-1])


def _from_key(xp: Namespace, key: Array, counter: Array, algorithm: Array) -> Array:
    _require_philox(algorithm)
    fits = key.shape == (1,) and len(ranked(counter, "counter", 1)) >= 2
    require(fits, f"key and counter need 1 and 2 numbers, not {key.shape} and {counter.shape}.")
    return xp.concatenate([counter[:2], key])


def advance(xp: Namespace, cell: Cell, count: Array, algorithm: Array = None) -> Array:
    """The stream in a variable, which moves on by `count` blocks."""
    if algorithm is not None:
        _require_philox(algorithm)
    state = ranked(read(xp, cell, dtype=dtypes.int64), "the state", 1)
    require(len(state) >= 3, f"Philox's state is 3 numbers, but {cell!r} has {len(state)}.")
    stream = state[:3].astype(np.uint64)
    cell.write(xp.concatenate([skipped(xp, stream, count).astype(np.int64), state[3:]]))
    return stream


def _entropy(shape: tuple[int, ...], dtype: DType) -> Array:
    result = np.empty(shape, dtype.np)
    return np.frombuffer(os.urandom(result.nbytes), dtype.np).reshape(shape)


def private_state(*, seed: int, seed2: int) -> Cell:
    state = np.array([0, seed2, seed], np.int64) if seed or seed2 else _entropy((3,), dtypes.int64)
    return Cell("random state", dtypes.int64, (3,), state)


def sampler(*ops: str, register: Any = kernel) -> Callable[[_Draw], _Draw]:
    """Register `f(xp, reserve, dtype, *inputs)`, where `inputs` leave out the source's."""

    def decorate(function: _Draw) -> _Draw:
        def run(xp: Namespace, *values: Any, op: str, dtype: DType = dtypes.float32) -> Array:
            schema = schemas.find(op)
            assert schema is not None
            inputs = dict(zip([*(argument.name for argument in schema.inputs), "resource"], values))
            seed, key, counter, alg, cell, algorithm = (
                inputs.pop(name, None)
                for name in ("seed", "key", "counter", "alg", "resource", "algorithm")
            )

            def reserve(count: int) -> Array:
                if cell is not None:
                    return advance(xp, cell, count, algorithm)
                return _from_key(xp, key, counter, alg) if seed is None else _from_seed(xp, seed)

            return function(xp, reserve, dtype.np, *inputs.values())

        for op in ops:
            traits: dict[str, Any] = {"static": ("shape", "num_samples", "alg", "algorithm")}
            if op.startswith("Stateful"):
                traits["effect"] = Effect.WRITES
            elif not op.startswith("Stateless"):
                traits |= {"effect": Effect.READS, "state": private_state}
            register(op, **traits)(run)
        return function

    return decorate


@kernel("StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg")
def key_and_counter(xp: Namespace, seed: Array) -> tuple[Array, Array, int]:
    stream = _from_seed(xp, seed)
    return stream[2:], stream[:2], _PHILOX


kernel("StatelessRandomGetAlg")(lambda xp: _PHILOX)


@kernel("RngReadAndSkip", "RngSkip", static=("alg", "algorithm"), effect=Effect.WRITES)
def read_and_skip(xp: Namespace, cell: Cell, algorithm: Array, delta: Array) -> Array:
    count = ranked(delta, "delta", 0).astype(np.uint64) * BLOCKS_PER_NUMBER
    return advance(xp, cell, count, algorithm).astype(np.int64)


@host_kernel("NonDeterministicInts", effect=Effect.READS)
def non_deterministic_ints(xp: Namespace, shape: Array, *, dtype: DType) -> Array:
    return _entropy(sizes(shape), dtype)
