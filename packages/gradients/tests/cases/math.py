from op_cases import Case, f32, f64, i32, rand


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
CASES = SMOOTH
