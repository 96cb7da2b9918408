"""Layers of seeded random geometry, beside sums in float64. Small integers make them exact."""

import itertools
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tailrace_cpu as cpu

pytestmark = pytest.mark.skipif(not cpu.instruction_set(), reason="the kernels do not run here")
SIZES = [1, 2, 3, 5, 6, 7, 15, 16, 17, 33, 48, 64, 65, 100, 130]


def numbers(rng, *shape):
    return rng.integers(-3, 4, shape).astype("f4")


def taps(x, size, strides, pads, dilations):
    """For each place of the window, what it sees from every position."""
    x = np.pad(x.astype("f8"), [(0, 0), *pads, (0, 0)])
    reach = [(k - 1) * rate + 1 for k, rate in zip(size, dilations)]
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, (1, 2))
    return windows[:, :: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]]


def geometry(rng):
    size, strides, dilations = (rng.integers(1, top, 2).tolist() for top in (7, 4, 3))
    pads = [tuple(pair) for pair in rng.integers(0, 4, (2, 2)).tolist()]
    sides = [(k - 1) * rate + int(rng.integers(1, 18)) for k, rate in zip(size, dilations)]
    x = numbers(rng, rng.integers(1, 4), *sides, rng.choice(SIZES))
    return x, size, {"strides": strides, "pads": pads, "dilations": dilations}


def assert_gives(layer, weights, expected, rng):
    np.testing.assert_array_equal(layer.run(), expected)
    scale, shift = numbers(rng, 2, expected.shape[-1])
    residual = numbers(rng, *expected.shape)
    layer = layer.with_panels(cpu.to_panels(weights)).plus(shift).times(scale).plus(residual)
    wanted = np.maximum((expected + shift) * scale + residual, 0)
    np.testing.assert_array_equal(layer.activated("relu").run(), wanted)


@pytest.mark.parametrize("seed", range(60))
def test_product(seed):
    rng = np.random.default_rng(seed)
    rows, depth, columns = rng.choice([*SIZES, 500, 1300], 3)
    batch = [(), (), (3,), (2, 2)][seed % 4] if rows * depth * columns < 1e7 else ()
    x, y = numbers(rng, *batch, rows, depth), numbers(rng, *batch, depth, columns)
    for turn_x, turn_y in itertools.product([False, True], repeat=2):
        a, b = x.mT if turn_x else x, y.mT if turn_y else y
        layer = cpu.product(a, b, transpose_x=turn_x, transpose_y=turn_y)
        assert_gives(layer, y, x.astype("f8") @ y, rng)


@pytest.mark.parametrize("seed", range(60))
def test_convolution(seed):
    x, size, window = geometry(rng := np.random.default_rng(seed))
    seen = taps(x, size, **window)
    dense = numbers(rng, *size, x.shape[-1], rng.choice(SIZES))
    expected = np.tensordot(seen, dense, [(4, 5, 3), (0, 1, 2)])
    assert_gives(cpu.convolution(x, dense, **window), dense, expected, rng)
    each = numbers(rng, *size, 1, x.shape[-1])
    expected = np.einsum("nyxcij,ijc->nyxc", seen, each[:, :, 0])
    assert_gives(cpu.convolution(x, each, **window), each, expected, rng)


@pytest.mark.parametrize("seed", range(40))
def test_filter_gradient(seed):
    x, size, window = geometry(rng := np.random.default_rng(seed))
    del window["dilations"]
    seen = taps(x, size, **window, dilations=(1, 1))
    gradient = numbers(rng, *seen.shape[:3], rng.choice(SIZES))
    expected = np.tensordot(seen, gradient, [(0, 1, 2)] * 2).transpose(1, 2, 0, 3)
    np.testing.assert_array_equal(cpu.filter_gradient(x, gradient, size, **window).run(), expected)


@pytest.mark.parametrize("side", [1, 2])
@pytest.mark.parametrize(("size", "stride"), list(itertools.product([1, 2, 3], [1, 2, 3])))
def test_tiny_images_with_every_padding(side, size, stride):
    rng = np.random.default_rng(0)
    x, weights = numbers(rng, 2, side, side, 16), numbers(rng, size, size, 16, 3)
    for margins in itertools.product(range(3), repeat=4):
        window = {"strides": (stride, 1), "pads": (margins[:2], margins[2:]), "dilations": (1, 1)}
        if side + min(map(sum, window["pads"])) >= size:
            expected = np.tensordot(taps(x, [size] * 2, **window), weights, [(4, 5, 3), (0, 1, 2)])
            np.testing.assert_array_equal(cpu.convolution(x, weights, **window).run(), expected)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("relu", lambda x: np.maximum(x, 0)),
        ("relu6", lambda x: x.clip(0, 6)),
        ("swish", lambda x: x / (1 + np.exp(-x))),
        ("gelu", lambda x: x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2),
    ],
)
def test_activation(name, function):
    ends = [0, 1e-20, 88, 200, 3e38, np.inf, np.nan]
    x = np.r_[np.linspace(-12, 12, 2001), ends, np.negative(ends)].astype("f4")[:, None]
    with np.errstate(all="ignore"):
        expected = function(x.astype("f8"))
    got = cpu.product(x, np.ones((1, 1), "f4")).activated(name).run()
    np.testing.assert_allclose(got, expected, 2e-5, 1e-36)
    middle = abs(x) < 3
    np.testing.assert_allclose(got[middle], expected[middle], 3e-6)


def test_what_a_layer_cannot_take_on_gives_none():
    layer, ones = cpu.product(np.ones((4, 3), "f4"), np.ones((3, 4), "f4")), np.ones((4, 4), "f4")
    assert layer.times(ones) is layer.plus(ones[:, :1]) is layer.plus(ones[None]) is None
    assert layer.plus(ones).times(ones[0]) is layer.plus(ones[0].astype("f8")) is None
    assert layer.activated("relu").plus(ones[0]) is layer.reshaped((2, 8)) is None
    assert layer.reshaped((2, 2, 4)).run().shape == (2, 2, 4)


@pytest.mark.parametrize(
    ("make", "shapes", "options"),
    [
        (cpu.product, [(2, 3), (4, 2)], {}),
        (cpu.product, [(2, 0), (0, 2)], {}),
        (cpu.product, [(3,), (3, 2)], {}),
        (cpu.product, [(2, 2, 3), (3, 3, 2)], {}),
        (cpu.convolution, [(1, 4, 4, 3), (3, 3, 2, 1)], {}),
        (cpu.convolution, [(1, 4, 4, 3), (5, 5, 3, 1)], {}),
        (cpu.convolution, [(1, 4, 4, 3), (3, 3, 3, 1)], {"strides": (0, 1)}),
        (cpu.convolution, [(1, 4, 4, 3), (3, 3, 3, 1)], {"pads": [(-1, 0), (0, 0)]}),
        (cpu.convolution, [(1, 4, 4, 3), (1, 1, 3, 1)], {"dilations": (2**62, 1)}),
        (cpu.filter_gradient, [(1, 4, 4, 3), (1, 3, 2, 5)], {"size": (3, 3)}),
    ],
)
def test_shapes_that_do_not_fit_are_refused(make, shapes, options):
    with pytest.raises(ValueError):
        make(*(np.ones(shape, "f4") for shape in shapes), **options)


def test_within_a_program_of_xla():
    import jax

    x, y, bias = (
        numbers(np.random.default_rng(0), *shape) for shape in [(70, 90), (90, 80), (80,)]
    )
    function = jax.jit(lambda x, y: cpu.product(x + 1, y).plus(bias).activated("relu6").run())
    np.testing.assert_array_equal(function(x, y), ((x + 1) @ y + bias).clip(0, 6))
    np.testing.assert_array_equal(cpu.from_panels(cpu.to_panels(y), y.shape), y)


def test_many_threads_call_at_once():
    x = numbers(np.random.default_rng(0), 130, 130)
    with ThreadPoolExecutor(8) as threads:
        results = threads.map(lambda n: cpu.product(x + n, x).run() - n * x.sum(0), range(400))
        assert all(np.array_equal(result, x @ x) for result in results)


FORK = """
import os, numpy as np, tailrace_cpu
x = np.ones((300, 300), "f4")
run = lambda: (tailrace_cpu.product(x, x).run() == 300).all()
assert run()
if not os.fork():
    os._exit(0 if run() else 1)
assert run() and os.wait()[1] == 0
"""


def test_a_forked_child_computes():
    assert subprocess.run([sys.executable, "-c", FORK], timeout=60).returncode == 0


@pytest.mark.skipif(cpu.instruction_set() != "avx512f", reason="the others have run on AVX2")
def test_the_narrower_build():
    command = [sys.executable, "-m", "pytest", "-q", "--noconftest", __file__]
    settings = os.environ | {"TAILRACE_CPU_KERNELS": "avx2"}
    done = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
