"""The distributions.

Uniform, normal, truncated normal, multinomial and shuffled results are TensorFlow's for the same
seed. The others follow the same laws with other numbers, which compiling does not change.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from tailrace_tensors._kernels.array.operands import allocatable, ranked, sizes
from tailrace_tensors._kernels.random.philox import (
    blocks,
    interleaved,
    numbers,
    per_block,
    to_normal,
    to_uniform,
    to_unsigned,
)
from tailrace_tensors._kernels.random.sources import BLOCKS_PER_NUMBER, Reserve, advance, sampler
from tailrace_tensors._runtime import (
    Array,
    Namespace,
    check,
    host_kernel,
    jax,
    lax,
    require,
    special,
    xla_kernel,
)
from tailrace_tensors._runtime.ops import Op

Type: TypeAlias = np.dtype[Any]
_DOUBLE, _WORD = np.dtype(np.float64), np.dtype(np.uint32)


def _stateless(name: str) -> tuple[str, str]:
    return f"Stateless{name}", f"Stateless{name}V2"


def _draw(xp: Namespace, reserve: Reserve, dtype: Type, shape: Array, kind: Any) -> Array:
    wanted = sizes(shape)
    return numbers(xp, reserve(math.prod(wanted) * BLOCKS_PER_NUMBER), wanted, dtype, kind)


@sampler("RandomUniform", "StatefulUniform", *_stateless("RandomUniform"))
def uniform(xp: Namespace, reserve: Reserve, dtype: Type, shape: Array) -> Array:
    return _draw(xp, reserve, dtype, shape, to_uniform)


@sampler("RandomStandardNormal", "StatefulStandardNormalV2", *_stateless("RandomNormal"))
def normal(xp: Namespace, reserve: Reserve, dtype: Type, shape: Array) -> Array:
    return _draw(xp, reserve, dtype, shape, to_normal)


@sampler("StatefulUniformFullInt", *_stateless("RandomUniformFullInt"))
def any_int(xp: Namespace, reserve: Reserve, dtype: Type, shape: Array) -> Array:
    return _draw(xp, reserve, dtype, shape, to_unsigned)


@sampler("RandomUniformInt", "StatefulUniformInt", *_stateless("RandomUniformInt"))
def uniform_int(
    xp: Namespace, reserve: Reserve, _: Type, shape: Array, low: Array, high: Array
) -> Array:
    return _between(any_int(xp, reserve, low.dtype, shape), low, high)


def _between(bits: Array, low: Array, high: Array) -> Array:
    ordered = ranked(low, "minval", 0) < ranked(high, "maxval", 0)
    check(ordered | (bits.size == 0), lambda: f"minval {low} must be below maxval {high}.")
    return low + (bits % (high - low).astype(bits.dtype)).astype(low.dtype)


REPEATABLE = {
    "RandomUniform": to_uniform,
    "RandomStandardNormal": to_normal,
    "RandomUniformInt": to_unsigned,
}


def repeated_draws(op: Op, inputs: list[Any], times: int) -> Array:
    """The stacked results of running one of the `REPEATABLE` ops so many times."""
    (shape, *bounds, cell), dtype = inputs, op.output_dtypes[0].np
    count = math.prod(wanted := sizes(shape))
    stream = advance(np, cell, times * (step := count * BLOCKS_PER_NUMBER))
    offsets = np.arange(times)[:, None] * step + np.arange(-(-count // per_block(dtype)))
    drawn = np.stack(REPEATABLE[op.name](np, blocks(stream, offsets), dtype), -1)
    drawn = drawn.reshape(times, -1)[:, :count].reshape(times, *wanted)
    return _between(drawn, *bounds) if bounds else drawn.astype(dtype)


@sampler("TruncatedNormal", "StatefulTruncatedNormal", *_stateless("TruncatedNormal"))
def truncated_normal(xp: Namespace, reserve: Reserve, dtype: Type, shape: Array) -> Array:
    """Each block of results has its own stretch of the stream, and skips values beyond 2."""
    count, width = math.prod(sizes(shape)), per_block(dtype)
    stream = reserve(count * BLOCKS_PER_NUMBER)
    starts = xp.arange(-(-count // width))[:, None] * (width * BLOCKS_PER_NUMBER // 4)

    def candidates(starts: Array, tries: int) -> Array:
        lanes = to_normal(xp, blocks(stream, starts + xp.arange(tries)), dtype)
        return interleaved(xp, lanes).reshape(len(starts), tries * width)

    def accepted(starts: Array) -> Array:
        values = candidates(starts, 16 // width)  # These fall short twice in 10**15 times.
        found = (abs(values) < 2).cumsum(1, np.int8)
        places = (found[:, None, :-1] <= xp.arange(width, dtype=np.int8)[:, None]).sum(2)
        return xp.take_along_axis(values, places, 1).clip(-2, 2)

    if xp is np:
        result = candidates(starts, 1)
        again = (abs(result) >= 2).any(1)
        result[again] = accepted(starts[again])
    else:
        result = accepted(starts)
    return result.ravel()[:count].reshape(sizes(shape))


@sampler("Multinomial", "StatelessMultinomial")
def multinomial(xp: Namespace, reserve: Reserve, _: Type, logits: Array, samples: Array) -> Array:
    rows, classes = ranked(logits, "logits", 2).shape
    shape = allocatable((rows, ranked(samples, "num_samples", 0).item()))
    require(classes, "logits must have at least one class.")
    stream = reserve(rows * -(-shape[1] // 4) * 8 * BLOCKS_PER_NUMBER)
    logits = xp.where(xp.isfinite(logits), logits.astype(_DOUBLE), -np.inf)
    totals = xp.nan_to_num(xp.exp(logits - logits.max(1, keepdims=True))).cumsum(1)
    wanted = numbers(xp, stream, shape, _DOUBLE, to_uniform) * totals[:, -1:]
    if xp is np:
        return np.reshape([t.searchsorted(w, "right") for t, w in zip(totals, wanted)], shape)
    return jax.vmap(lambda t, w: t.searchsorted(w, "right"))(totals, wanted)


@sampler("RandomShuffle", "StatelessShuffle")
def shuffle(xp: Namespace, reserve: Reserve, _: Type, x: Array) -> Array:
    """Fisher and Yates's shuffle, from the front."""
    if not x.ndim or len(x) < 2 or not x.size:
        return x
    places = xp.arange(len(x) - 1)
    words = numbers(xp, reserve((len(x) + 2) // 4), places.shape, _WORD, to_unsigned)
    partners = places + words % (len(x) - places)
    if xp is np:
        order = list(range(len(x)))
        for i, j in enumerate(partners.tolist()):
            order[i], order[j] = order[j], order[i]
        return x[order]

    def swap(order: Array, pair: Array) -> tuple[Array, None]:
        return order.at[pair].set(order[pair[::-1]]), None

    return x[lax.scan(swap, xp.arange(len(x)), xp.stack([places, partners], 1))[0]]


def _within(xp: Namespace, u: Array, mean: Array, scale: Array, low: Array, high: Array) -> Array:
    """Uniform values carried to a normal that is cut at `low` and `high`."""
    mean, scale, low, high = (x.astype(_DOUBLE) for x in (mean, scale, low, high))
    check((scale > 0) & (low < high), "stddev must be positive, and minval below maxval.")
    a, b = (low - mean) / scale, (high - mean) / scale
    side = xp.where(a > -b, -1.0, 1.0)  # The cumulative distribution is precise only on the left.
    a, b = xp.minimum(a * side, b * side), xp.maximum(a * side, b * side)
    cdf, u = special(xp).ndtr, xp.maximum(u, 2.0**-53)
    near = special(xp).ndtri(cdf(a) + u * (cdf(b) - cdf(a)))
    far = -xp.sqrt(b * b - 2 * xp.log1p(u * xp.expm1((b * b - a * a) / 2)))  # Rayleigh's tail.
    return xp.clip(mean + scale * side * xp.where(b < -30, far, near), low, high)


@sampler("StatelessParameterizedTruncatedNormal")
def cut_normal(xp: Namespace, reserve: Reserve, _: Type, shape: Array, *settings: Array) -> Array:
    u = uniform(xp, reserve, _DOUBLE, shape)
    return _within(xp, u, *(xp.broadcast_to(x, u.shape) for x in settings))


@sampler("ParameterizedTruncatedNormal")
def cut_normal_rows(
    xp: Namespace, reserve: Reserve, _: Type, shape: Array, *settings: Array
) -> Array:
    u = uniform(xp, reserve, _DOUBLE, shape).T
    require(u.ndim, "shape must not be empty.")
    rows = (xp.broadcast_to(ranked(x, "a parameter", 0, 1), u.shape[-1:]) for x in settings)
    return _within(xp, u, *rows).T


def _gamma(source: np.random.Generator, shape: tuple[int, ...], alpha: Array) -> Array:
    valid = alpha >= 0
    return np.where(valid, source.standard_gamma(np.where(valid, alpha, 0), shape), np.nan)


def _poisson(source: np.random.Generator, shape: tuple[int, ...], rate: Array) -> Array:
    """Beyond the rates that NumPy takes, the deviation is under a billionth of the rate."""
    usual = rate < 2.0**62
    return np.where(usual, source.poisson(np.where(usual, rate.clip(0), 0), shape), rate)


def _binomial(source: np.random.Generator, shape: tuple[int, ...], n: Array, p: Array) -> Array:
    valid = (n < 2.0**62) & ~np.isnan(p)
    n, p = np.where(valid, n.clip(0), 0).astype(np.int64), np.where(valid, p.clip(0, 1), 0)
    return np.where(valid, source.binomial(n, p, shape), np.nan)


def _register_on_host(draw: Any, appending: tuple[str, ...], whole: tuple[str, ...]) -> None:
    """These draw with NumPy, seeded from the stream: XLA takes seconds to compile their loops.

    The older ops add the parameter's shape to `shape`; the newer ones are given all of it.
    """

    def run(reserve: Reserve, shape: tuple[int, ...], *settings: Array) -> Array:
        stream = reserve(math.prod(allocatable(shape)) * BLOCKS_PER_NUMBER)
        source = np.random.default_rng(numbers(np, stream, (4,), _WORD, to_unsigned))
        return draw(source, shape, *(x.astype(_DOUBLE) for x in settings))

    sampler(*appending, register=host_kernel)(
        lambda xp, reserve, _, shape, x: run(reserve, sizes(shape) + x.shape, x)
    )
    sampler(*whole, register=host_kernel)(
        lambda xp, reserve, _, shape, *settings: run(reserve, sizes(shape), *settings)
    )


_register_on_host(_gamma, ("RandomGamma",), ("StatelessRandomGammaV2", "StatelessRandomGammaV3"))
_register_on_host(_poisson, ("RandomPoisson", "RandomPoissonV2"), ("StatelessRandomPoisson",))
_register_on_host(_binomial, (), ("StatelessRandomBinomial", "StatefulRandomBinomial"))


@xla_kernel("RandomGammaGrad")
def gamma_grad(xp: Namespace, alpha: Array, sample: Array) -> Array:
    return lax.random_gamma_grad(*xp.broadcast_arrays(alpha, sample))
