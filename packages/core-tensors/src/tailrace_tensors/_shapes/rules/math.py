"""Elementwise ops, reductions, segments, ranges and random numbers."""

from __future__ import annotations

import functools
import math
from typing import Any

from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import ANY, UNKNOWN, Dims, Partial, Size, blank, need

rules({
    """Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0
    BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Bucketize Cast Ceil ClipByValue
    ComplexAbs Conj Cos Cosh Cumprod Cumsum CumulativeLogsumexp Dawsn Digamma Erf Erfc Erfinv Exp
    Expint Expm1 Floor FresnelCos FresnelSin Imag Inv InvGrad Invert IsFinite IsInf IsNan Lgamma Log
    Log1p LogicalNot Ndtri Neg PopulationCount Real Reciprocal ReciprocalGrad Rint Round Rsqrt
    RsqrtGrad Sigmoid SigmoidGrad Sign Sin Sinh Spence Sqrt SqrtGrad Square Tan Tanh TanhGrad
    RandomShuffle StatelessShuffle""": "x -> x",
    """Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan FloorDiv FloorMod
    Greater GreaterEqual Igamma IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr
    Maximum Minimum Mod Mul MulNoNan NextAfter Polygamma Pow RandomGammaGrad RealDiv RightShift
    SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta""": "x, y -> x | y",
    "ApproximateEqual": "x, x -> x",
    "SelectV2": "c, x, y -> c | x | y",
    "AccumulateNV2": "-> shape",
    "Bincount": "_, size(n) -> [n]",
    "DenseBincount": "x & upto(2), size(n) -> [*x[:-1], n]",
    "HistogramFixedWidth": "_, [2], size(n) -> [n]",
    "SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum": "[_, *s], [_] -> [_, *s]",
    """SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2 UnsortedSegmentJoin UnsortedSegmentMax
    UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum""": (
        "x, i, size(n) -> [n, *x.after(i)]"
    ),
    # Random numbers.
    "NonDeterministicInts RandomStandardNormal RandomUniform TruncatedNormal": "{*s} -> s",
    "RandomUniformInt": "{*s}, [], [] -> s",
    "ParameterizedTruncatedNormal": "{*s}, upto(1), upto(1), upto(1), upto(1) -> s",
    "RandomGamma RandomPoisson RandomPoissonV2": "{*s}, a -> [*s, *a]",
    "Multinomial": "[b, _], size(n) -> [b, n]",
    "StatelessMultinomial": "[b, _], size(n), [2] -> [b, n]",
    """StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomGammaV2
    StatelessRandomNormal StatelessRandomPoisson StatelessRandomUniform
    StatelessRandomUniformFullInt StatelessTruncatedNormal""": "{*s}, [2] -> s",
    "StatelessRandomUniformInt": "{*s}, [2], [], [] -> s",
    """StatelessRandomGammaV3 StatelessRandomNormalV2 StatelessRandomUniformFullIntV2
    StatelessRandomUniformV2 StatelessTruncatedNormalV2""": "{*s}, [1], [_], [] -> s",
    "StatelessRandomUniformIntV2": "{*s}, [1], [_], [], [], [] -> s",
    """StatefulRandomBinomial StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform
    StatefulUniformFullInt""": "_, [], {*s} -> s",
    "StatefulUniformInt": "_, [], {*s}, [], [] -> s",
    "StatelessRandomGetAlg": "-> []",
    "StatelessRandomGetKeyCounter": "[2] -> [1], [2]",
    "StatelessRandomGetKeyCounterAlg": "[2] -> [1], [2], []",
    "RngSkip": "_, [], [] ->",
    "RngReadAndSkip": "_, [], [] -> [3]",
    "RandomIndexShuffle": "i & upto(1), s & upto(2), m & upto(1) -> (i | m) or s[:-1]",
    """AllCandidateSampler FixedUnigramCandidateSampler LearnedUnigramCandidateSampler
    LogUniformCandidateSampler UniformCandidateSampler""": (
        "[b, _] -> [num_sampled], [b, num_true], [num_sampled]"
    ),
    "SobolSample": "size(d), size(n), [] -> [n, d]",
})  # fmt: skip


@rule("AddN", "x")
def add_n(inputs: list[Partial], *, x: Dims) -> Any:
    return Partial(x.shape, None, next((term.held for term in inputs if term.held), ()))


@rule("Equal NotEqual", "x, y")
def compare(*, x: Dims, y: Dims, incompatible_shape_error: bool) -> Any:
    if incompatible_shape_error:
        return x | y
    if not (x.complete and y.complete):
        return x | y if () in (x, y) else ANY
    try:
        return x | y
    except ValueError:
        return []


@rule("Select", "c, x, x")
def select(*, c: Dims, x: Dims) -> Any:
    if not (c.ranked and x.ranked and c):
        return x
    if c.rank == 1 and x:
        c.check(x[:1])
        return x
    return x & c


@rule("Betainc", "a, b, x")
def betainc(*, a: Dims, b: Dims, x: Dims) -> Any:
    return functools.reduce(Dims.__and__, [dims for dims in (a, b, x) if dims] or [a])


@rule("All Any EuclideanNorm Max Mean Min Prod ReduceJoin Sum", "x, upto(1)")
def reduction(_: Partial, axes: Partial, *, x: Dims, keep_dims: bool) -> Any:
    if axes.constant is None:
        return blank(x.rank) if keep_dims else ANY
    gone = set(map(x.axis, axes.constant))
    return [1 if i in gone else x[i] for i in range(x.rank) if keep_dims or i not in gone]


@rule("ArgMax ArgMin", "x, []")
def arg_extreme(_: Partial, axis: Partial, *, x: Dims) -> Any:
    if x.rank <= 1:
        return []
    return blank(x.rank - 1) if axis.constant is None else x.splice(axis.scalar)


@rule("LinSpace", "[], [], size(n)")
def lin_space(*, n: Size) -> Any:
    need(n != 0, "there must be at least one number")
    return [n]


@rule("Range", "[], [], []")
def range_(first: Partial, last: Partial, step: Partial) -> Any:
    start, limit, delta = bounds = first.scalar, last.scalar, step.scalar
    if UNKNOWN in bounds:
        return [UNKNOWN]
    need(delta and (limit - start) * delta >= 0, f"steps of {delta} from {start} miss {limit}")
    if isinstance(delta, int):
        return [-((start - limit) // delta)]
    return [math.ceil((limit - start) / delta)]
