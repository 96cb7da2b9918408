from math import inf

from op_cases import Case, c128, f32, f64, i32, i64, rand


def each(ops, label, **arguments):
    return [Case(op, label, **arguments) for op in ops.split()]


UNIT, SIGNED, ABOVE_ONE = rand(3, low=0.1, high=0.9), f32([-1.7, -0.4, 0.6]), f32([1.2, 2.5, 7])
PAIR = {"x": rand(2, 1, low=0.3), "y": rand(3, low=0.3)}
ROWS, IDS = rand(4, 2), i32([0, 0, 1, 1])
SMOOTH = [
    *each("Acos Asin Atanh Erfinv Log Ndtri Rsqrt Tan", "smooth", x=UNIT),
    *each("Abs Asinh Atan BesselI0e BesselI1e Cos Cosh Dawsn Exp Expm1", "smooth", x=SIGNED),
    *each("FresnelCos FresnelSin Inv Neg Reciprocal Sign Sin Sinh Square Tanh", "smooth", x=SIGNED),
    *each("Acosh BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1", "smooth", x=ABOVE_ONE),
    *each("Digamma Expint Lgamma Spence", "smooth", x=ABOVE_ONE),
    *each("Add AddV2 Atan2 Div DivNoNan FloorMod Maximum Minimum MulNoNan", "smooth", **PAIR),
    *each("Pow RealDiv SquaredDifference Xdivy Xlog1py Xlogy", "smooth", **PAIR),
    *each("Igamma Igammac", "smooth", a=ABOVE_ONE, x=PAIR["x"]),
    *each("SegmentMax SegmentMean SegmentMin", "smooth", data=ROWS, segment_ids=IDS),
    *each(
        "UnsortedSegmentMax UnsortedSegmentMin",
        "smooth",
        data=ROWS,
        segment_ids=IDS[::-1],
        num_segments=i32(2),
    ),
    Case("Betainc", "smooth", a=ABOVE_ONE, b=ABOVE_ONE[::-1], x=UNIT),
    Case("Cast", "smooth", x=SIGNED, DstT="complex64"),
    Case("ClipByValue", "smooth", t=SIGNED, clip_value_min=f32(-1), clip_value_max=f32(0.5)),
    Case("Complex", "smooth", real=PAIR["x"], imag=PAIR["y"], Tout="complex64"),
    Case("Polygamma", "smooth", a=f64([1, 2, 3]), x=f64(ABOVE_ONE)),
    Case("SqrtGrad", "smooth", y=ABOVE_ONE, dy=SIGNED),
    Case("Zeta", "smooth", x=ABOVE_ONE + 1, q=UNIT + 1),
]

ZEROS, TIED = f32([[0, 2, 3], [0, 0, 5], [1, 4, 6]]), f32([[1, 3, 3], [1, 0, 3], [1, 3, -2]])
EDGES = [
    *each("Abs BesselI0e BesselI1 BesselI1e BesselJ1 Sqrt", "at-zero", x=f32([0])),
    *each("Maximum Minimum", "ties", x=TIED, y=f32([1, 3, 0])),
    *each("DivNoNan MulNoNan", "zeros-in-y", x=TIED, y=ZEROS),
    *each("Xdivy Xlog1py Xlogy", "zeros-in-x", x=ZEROS, y=ZEROS * 2),
    Case("ComplexAbs", "at-zero", x=c128([0, 1j]), Tout="float64"),
    Case("Pow", "no-logarithm", x=f32([[0], [-2]]), y=f32([2, 3])),
    Case("Spence", "at-one", x=f32([1])),
    Case("ClipByValue", "on-bounds", t=TIED, clip_value_min=f32(1), clip_value_max=f32(3)),
    Case("Cumprod", "zeros", x=ZEROS, axis=i32(-1), exclusive=True),
    Case("CumulativeLogsumexp", "empty-start", x=f32([-inf, 1, 2]), axis=i32(0), reverse=True),
    *[
        Case(op, f"edges-{axis}", input=x, axis=i64(axis))
        for op, x in [("Max", TIED), ("Min", TIED), ("Prod", ZEROS), ("Mean", TIED)]
        for axis in (1, [-2], [1, 0], [])
    ],
    *[
        case
        for how, x in [("Max", TIED), ("Min", TIED), ("Prod", ZEROS), ("Sum", TIED)]
        for case in [
            Case(f"Segment{how}", "edges", data=x, segment_ids=i32([1, 1, 3])),
            Case(
                f"UnsortedSegment{how}",
                "edges",
                data=x,
                segment_ids=i64([[0, 0, -1], [0, 2, 2], [-3, 2, 2]]),
                num_segments=i32(4),
            ),
        ]
    ],
]
Z, W = rand(2, 1, dtype="complex128", low=0.1, high=0.9), rand(3, dtype="complex128")
COMPLEX = [
    *each("Acos Acosh Asin Asinh Atan Atanh Cos Cosh Exp Expm1 Log Log1p", "conjugates", x=Z),
    *each("Reciprocal Rsqrt Sigmoid Sign Sin Sinh Sqrt Square Tan Tanh", "conjugates", x=Z),
    *each("Div DivNoNan Mul MulNoNan Pow SquaredDifference Xdivy Xlogy", "conjugates", x=Z, y=W),
    *each("InvGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad", "conjugates", y=W, dy=W[::-1]),
    *each("EuclideanNorm Mean Prod", "conjugates", input=Z * W, axis=i32(1)),
    *each("Angle Imag Real", "conjugates", input=W, Tout="float64"),
    Case("Cumprod", "conjugates", x=W, axis=i32(0)),
    Case("SegmentProd", "conjugates", data=W, segment_ids=IDS[:3]),
]
CASES = SMOOTH + EDGES + COMPLEX
DIFFERENT = {
    "BesselY0-outside": "At 0, TensorFlow's BesselY1 is NaN in float32 and -inf in float64."
}
