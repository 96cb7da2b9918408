"""Ops on random shapes, dtypes and attributes, beside a TensorFlow in this process.

Shapes may be empty or fail to broadcast, floats hold NaN and infinities, and axes and indices may
be negative or out of range. An error has to be of TensorFlow's class.
"""

import numpy as np
import pytest
import tensorflow

import tailrace
from op_cases import SEED, Case, assert_same_outcome, outcome

FLOATS = ["float32", "float64"]
REALS = [*FLOATS, "int32", "int64"]
ANY = [*REALS, "bool", "uint8", "float16", "complex64"]
TRIALS = 12


class Draw:
    def __init__(self, *key):
        self.rng = np.random.default_rng([SEED, *"".join(key).encode()])

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def shape(self, rank=None):
        count = self.rng.integers(4) if rank is None else rank
        return [self.pick(0, 1, 1, 2, 2, 3, 3, 4, 5) for _ in range(count)]

    def array(self, dtypes, shape=None, special=True):
        dtype = np.dtype(self.pick(*dtypes))
        values = self.rng.uniform(
            0 if dtype.kind == "u" else -4, 4, self.shape() if shape is None else shape
        )
        if special and dtype.kind == "f":
            odd = self.rng.choice([np.nan, np.inf, -np.inf, 0], values.shape)
            values = np.where(self.rng.random(values.shape) < 0.1, odd, values)
        return np.asarray(values > 0 if dtype.kind == "b" else values).astype(dtype)

    def integers(self, low, high, shape=()):
        return np.asarray(self.rng.integers(low, max(high, low + 1), shape), np.int32)

    def axis(self, x):
        return self.integers(-x.ndim - 1, x.ndim + 1)

    def partner(self, x):
        """An array that usually broadcasts with `x`."""
        shape = [self.pick(size, size, size, 1, 1, 2) for size in x.shape][self.pick(0, 0, 1) :]
        return self.array([x.dtype], shape)


def unary(draw):
    return {"x": draw.array(FLOATS)}


def single_precision(draw):  # TensorFlow's float64 Erf is NaN at infinity.
    return {"x": draw.array(["float32"])}


def binary(draw):
    return {"x": (x := draw.array(REALS)), "y": draw.partner(x)}


def reduction(draw):
    x = draw.array(REALS, special=False)
    return {"input": x, "axis": draw.axis(x), "keep_dims": draw.pick(True, False)}


def scan(draw):
    x, flags = draw.array(REALS, draw.shape(draw.pick(1, 2, 3))), (True, False)
    return {
        "x": x,
        "axis": draw.axis(x),
        "exclusive": draw.pick(*flags),
        "reverse": draw.pick(*flags),
    }


def gather(draw):
    x = draw.array(ANY, [size + 1 for size in draw.shape(draw.pick(1, 2, 3))])
    return {"params": x, "indices": draw.integers(-1, 4, draw.shape(1)), "axis": draw.axis(x)}


def strided_slice(draw):
    x = draw.array(ANY)
    count = draw.pick(*range(1, x.ndim + 2))
    begin, end, strides = (draw.integers(-n, n + 1, [count]) for n in (5, 5, 2))
    masks = {
        f"{name}_mask": draw.pick(0, 0, 1, 2, 3)
        for name in ("begin", "end", "new_axis", "shrink_axis")
    }
    return {"input": x, "begin": begin, "end": end, "strides": strides, **masks}


def concat(draw):
    x = draw.array(ANY, draw.shape(draw.pick(1, 2, 3)))
    return {"values": [x, draw.array([x.dtype], x.shape)], "axis": draw.axis(x)}


def pad(draw):
    return {
        "input": (x := draw.array(ANY)),
        "paddings": draw.integers(draw.pick(0, 0, -1), 3, [x.ndim, 2]),
    }


def matmul(draw):
    (rows, inner, columns), dtype = draw.shape(3), [draw.pick(*REALS)]
    a, b = (draw.array(dtype, shape, special=False) for shape in ([rows, inner], [inner, columns]))
    turn = draw.pick(True, False)
    return {"a": a, "b": b.T if draw.pick(turn, turn, True) else b, "transpose_b": turn}


def window(draw):
    x = draw.array(["float32"], [draw.pick(0, 1, 2), *draw.integers(3, 8, [2]), 2], special=False)
    return {
        "input": x,
        "strides": [1, *[draw.pick(1, 2, 3)] * 2, 1],
        "padding": draw.pick("SAME", "VALID"),
    }


def convolution(draw):
    return window(draw) | {
        "filter": draw.array(["float32"], [*draw.integers(1, 4, [2]), 2, 3], special=False)
    }


def pool(draw):
    return window(draw) | {"ksize": [1, *draw.integers(1, 4, [2]).tolist(), 1]}


FAMILIES = {
    unary: "Abs Ceil Cos Exp Expm1 Floor IsFinite IsNan Log Log1p Neg Rint Rsqrt Sigmoid "
    "Sign Sqrt Tanh",
    single_precision: "Erf Erfc",
    binary: "AddV2 Equal Greater LessEqual Maximum Minimum Mul SquaredDifference Sub",
    reduction: "Max Min Prod Sum",
    scan: "Cumprod Cumsum",
    gather: "GatherV2",
    strided_slice: "StridedSlice",
    concat: "ConcatV2",
    pad: "Pad",
    matmul: "MatMul",
    convolution: "Conv2D DepthwiseConv2dNative",
    pool: "MaxPool",
}


@pytest.mark.parametrize("mode", ["never", "always"])
@pytest.mark.parametrize(
    ("op", "arguments"), [(op, f) for f, ops in FAMILIES.items() for op in ops.split()]
)
def test_random_calls(op, arguments, mode, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", mode)
    draw = Draw(op, mode)
    for _ in range(TRIALS):
        case = Case(op, "random", **(given := arguments(draw)))
        want = outcome(tensorflow, case)
        print(given)  # Shown if the comparison fails.
        assert_same_outcome(
            outcome(tailrace, case),
            want["error"] if isinstance(want, dict) else want,
            1e-4 if "Conv" in op else None,
        )
