from math import inf, nan

import numpy as np

from op_cases import Case, Script, bf16, boolean, c64, f16, f32, f64, i8, i32, i64, rand, text, u8


def on_xla(case):
    """For an op that TensorFlow runs on a CPU only when compiled."""

    def run(tf):
        if tf.__name__ == "tensorflow":
            return tf.function(lambda: case.run(tf), jit_compile=True, autograph=False)()
        return case.run(tf)

    return Script(case.id, run)


def accumulate(tf):
    """TensorFlow runs this op only by rewriting a graph, so AddN answers for it."""
    inputs = [tf.constant(rand(2, salt=i)) for i in range(3)]
    if tf.__name__ == "tensorflow":
        return tf.raw_ops.AddN(inputs=inputs)
    return tf.raw_ops.AccumulateNV2(inputs=inputs, shape=[2])


def each(ops, label, **arguments):
    return [Case(op, label, **arguments) for op in ops.split()]


EDGES = f32([-inf, -20, -2.5, -1, -0.5, 0, 1e-6, 0.5, 1, 1.5, 2.5, 20, inf, nan])
POSITIVE = f64([1e-9, 0.3, 1, 2.5, 3.99, 4.01, 9, 60, 500])
GRID = {"x": f32([[-7], [0], [1], [2.5], [nan]]), "y": f32([-2, 0, 0.1, 2.5, inf])}
WHOLE = {"x": i32([[-7], [0], [7]]), "y": i32([-2, 1, 3])}
COMPLEX, CUBE = rand(4, dtype="complex64"), rand(2, 3, 4)
WORDS = {"x": text([["a\0"], ["b"]]), "y": text(["a", "a\0", ""])}
ROWS, IDS = rand(5, 2), i32([0, 0, 2, 2, 3])

UNARY = [
    *each("Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Erfc Erfinv", "edges", x=EDGES),
    *each("Exp Expm1 Floor Inv IsFinite IsInf IsNan Lgamma Log Log1p Ndtri Neg", "edges", x=EDGES),
    *each("Reciprocal Rint Round Rsqrt Sigmoid Sign Sin Sinh Sqrt Square Tan", "edges", x=EDGES),
    *each("Tanh Dawsn Digamma FresnelCos FresnelSin Spence", "edges", x=EDGES),
    *each("Erf Erfc", "dense", x=np.linspace(-5, 9, 57, dtype="f4")),
    *each("Erf Sigmoid", "half", x=f16([-3, 0.1, 2])),
    *each("Erfc Expint", "double", x=f64([-1, 0, 0.5, 7, 39, 41, 300])),
    *each("ComplexAbs Log1p Sign Sigmoid Sqrt", "complex", x=COMPLEX),
    *each("Angle Conj Imag Real", "complex", input=COMPLEX),
    *each("Abs Invert PopulationCount Sign", "int8", x=i8([-128, -1, 0, 5])),
    Case("LogicalNot", "plain", x=boolean([True, False])),
    *each("BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1", "signed", x=-POSITIVE),
    *each("BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1", "positive", x=POSITIVE),
    *each("BesselK1 BesselY0 BesselY1", "outside", x=f32([-1, 0, nan])),
    *each("InvGrad SigmoidGrad SqrtGrad", "zero", y=f32([0, 0.5, 2]), dy=f32([0, 3, -1])),
    *each("ReciprocalGrad RsqrtGrad TanhGrad", "complex", y=COMPLEX, dy=COMPLEX[::-1]),
    Case("TanhGrad", "mismatch", y=f32([1, 2]), dy=f32([1])),
]
BINARY = [
    *each("Add AddV2 Atan2 Div DivNoNan FloorDiv FloorMod Maximum Minimum Mod", "grid", **GRID),
    *each("Mul MulNoNan Pow RealDiv SquaredDifference Sub TruncateDiv", "grid", **GRID),
    *each("Xdivy Xlog1py Xlogy Equal NotEqual Greater GreaterEqual Less LessEqual", "grid", **GRID),
    *each("Div FloorDiv FloorMod TruncateDiv TruncateMod", "whole", **WHOLE),
    *each("BitwiseAnd BitwiseOr BitwiseXor", "whole", **WHOLE),
    *each("Div FloorDiv FloorMod Mod", "by-zero", x=i32([1, 2]), y=i32([1, 0])),
    *each("LeftShift RightShift", "too-far", x=i8([[-5], [3]]), y=i8([-1, 2, 100])),
    *each("LogicalAnd LogicalOr", "table", x=boolean([[0], [1]]), y=boolean([0, 1])),
    *each("Add Equal NotEqual", "strings", **WORDS),
    *each("Add Equal", "string-scalars", x=text("a\0"), y=text("a")),
    *each("AddV2 Equal", "mismatch", x=rand(2), y=rand(3)),
    *each("Equal NotEqual", "allowed", x=rand(2), y=rand(3), incompatible_shape_error=False),
    Case("Mul", "bfloat16", x=bf16([1.5, 3]), y=bf16(0.1)),
    Case("Pow", "cube", x=rand(3), y=f32(3)),
    Case("Pow", "whole", x=i64([-3, 0, 7]), y=i64([3, 0, 20])),
    Case("Pow", "negative", x=i32([2]), y=i32([-1])),
    Case("SquaredDifference", "complex", x=COMPLEX, y=c64(1j)),
    Case("Xlog1py", "small-complex", x=c64([1e9]), y=c64([1e-9 + 1e-9j])),
    Case("Complex", "infinite", real=f32([1, 2]), imag=f32(inf)),
    Case("NextAfter", "plain", x1=f32([1, 1]), x2=f32([0, 2])).within(1e-9),
    Case("ApproximateEqual", "plain", x=f32([1, 1]), y=f32([1.05, 1.2]), tolerance=0.1),
    Case("AddN", "three", inputs=[rand(2, salt=i) for i in range(3)]),
    Case("AddN", "mismatch", inputs=[rand(2), rand(1)]),
    Script("AccumulateNV2-three", accumulate),
    Case("ClipByValue", "crossed", t=EDGES, clip_value_min=f32(1), clip_value_max=f32(0)),
    Case("ClipByValue", "complex", t=COMPLEX, clip_value_min=c64(-1j), clip_value_max=c64(1 + 1j)),
    Case("ClipByValue", "mismatch", t=rand(2), clip_value_min=f32([0]), clip_value_max=f32(1)),
    Case("Select", "rows", condition=boolean([1, 0]), x=rand(2, 2), y=rand(2, 2, salt=1)),
    Case("Select", "strings", condition=boolean(0), x=text("a"), y=text("b\0")),
    Case("Select", "mismatch", condition=boolean([1, 0]), x=rand(2), y=f32(0)),
    Case("SelectV2", "broadcast", condition=boolean([1, 0]), t=rand(2, 1), e=f32(0)),
    Case("SelectV2", "strings", condition=boolean([1, 0, 1]), t=WORDS["x"], e=WORDS["y"]),
    *each("Igamma Igammac IgammaGradA", "grid", a=f32([[0], [2.5]]), x=f32([-1, 0, 1, 7, inf])),
    Case("Polygamma", "grid", a=f64([[0], [1], [2], [2.5]]), x=f64([-100.3, -1, 0.5, 9])),
    Case("Zeta", "grid", x=f64([[0.5], [1], [2], [3], [2.5]]), q=f64([-1.3, -1, 0, 4])),
    Case("Betainc", "edges", a=f32([0, 2, 2, 2, 2]), b=f32(3), x=f32([0.5, 0, 0.3, 1, 2])),
    Case("Betainc", "mismatch", a=f32([1]), b=f32([[1]]), x=f32(0.5)),
]
CASTS = [
    Case("Cast", "to-int32", x=f32([-1.9, 1.9, 3e9, inf, nan]), DstT="int32"),
    Case("Cast", "saturates", x=f32([-1.5, 300] * 32), DstT="uint8"),
    Case("Cast", "wraps", x=i32([-1, 300]), DstT="uint8"),
    Case("Cast", "half-to-int64", x=f16([-2.5, 60000]), DstT="int64"),
    Case("Cast", "complex-to-bool", x=c64([1j, 1]), DstT="bool"),
    Case("Cast", "rounds", x=f32([1.999, nan]), DstT="bfloat16").within(1e-9),
    Case("Cast", "truncates", x=f32([1.999, nan]), DstT="bfloat16", Truncate=True).within(1e-9),
    Case("Cast", "string", x=text(["1"]), DstT="int32"),
    Case("Range", "down", start=i64(7), limit=i64(-2), delta=i64(-3)),
    Case("Range", "float", start=f32(0.5), limit=f32(1.5), delta=f32(0.3)),
    Case("Range", "empty", start=i32(1), limit=i32(1), delta=i32(1)),
    Case("Range", "wrong-way", start=i32(2), limit=i32(1), delta=i32(1)),
    Case("Range", "no-step", start=i32(1), limit=i32(1), delta=i32(0)),
    *[Case("LinSpace", f"of-{n}", start=f32(1), stop=f32(-2), num=i32(n)) for n in (0, 1, 5)],
]
REDUCTIONS = [
    *each("EuclideanNorm Max Mean Min Prod Sum", "axes", input=CUBE, axis=i32([-1, 0])),
    *each("Max Mean Min Prod", "empty", input=rand(2, 0), axis=i32(1), keep_dims=True),
    *each("Max Mean Sum", "int8", input=i8([[100, 100], [-3, -4]]), axis=i64([1])),
    *each("Max Min", "nan", input=f32([[1, nan], [nan, 1], [2, 3]]), axis=i32(1)),
    *each("All Any", "rows", input=boolean([[1, 0], [1, 1], [0, 0]]), axis=i32(1)),
    Case("Mean", "long-bfloat16", input=bf16([50] * 3000), axis=i32(0)),
    Case("Sum", "no-axes", input=rand(2), axis=i32([])),
    Case("Sum", "repeated-axis", input=rand(2), axis=i32([0, -1])),
    Case("Sum", "bad-axis", input=f32(1), axis=i32(0)),
    *each("ArgMax ArgMin", "nan-and-ties", input=f32([[nan, 3, 3, 1, 1]]), dimension=i32(-1)),
    Case("ArgMax", "int32", input=u8([[1, 9], [2, 0]]), dimension=i64(0), output_type="int32"),
    Case("ArgMax", "empty", input=rand(2, 0), dimension=i32(1)),
    *each("Cumprod Cumsum CumulativeLogsumexp", "plain", x=rand(2, 3), axis=i32(-1)),
    *each("Cumsum CumulativeLogsumexp", "both", x=ROWS, axis=i32(0), exclusive=True, reverse=True),
    Case("Cumprod", "empty", x=rand(0, 2), axis=i32(0), exclusive=True),
    Case("Cumsum", "vector-axis", x=rand(2), axis=i32([0])),
]
SEGMENTS = [
    *each("SegmentMax SegmentMean SegmentMin SegmentProd", "gap", data=ROWS, segment_ids=IDS),
    *each("SegmentMean SegmentSum", "whole", data=i32([1, 2, -3, -4, 5]), segment_ids=IDS),
    Case("SegmentSum", "unsorted", data=ROWS, segment_ids=IDS[::-1]),
    Case("SegmentSum", "empty", data=rand(0, 2), segment_ids=i32([])),
    *[
        case
        for how in ("Max", "Min", "Prod", "Sum")
        for case in (
            Case(
                f"UnsortedSegment{how}",
                "dropped",
                data=CUBE,
                segment_ids=i64([[2, -1, 0], [0, 2, 2]]),
                num_segments=i32(4),
            ),
            on_xla(Case(f"Segment{how}V2", "gap", data=ROWS, segment_ids=IDS, num_segments=i32(5))),
        )
    ],
    Case("UnsortedSegmentMax", "half", data=f16([1]), segment_ids=i32([1]), num_segments=i32(2)),
    Case("UnsortedSegmentSum", "big-id", data=ROWS, segment_ids=IDS, num_segments=i32(3)),
    Case("Bincount", "weights", arr=IDS, size=i32(3), weights=rand(5)),
    Case("Bincount", "negative", arr=i32([-1]), size=i32(3), weights=f32([])),
    Case("DenseBincount", "rows", input=i64([[1, 1, 3], [0, 2, 9]]), size=i64(3), weights=i32([])),
    Case("DenseBincount", "binary", input=IDS, size=i32(3), weights=f32([]), binary_output=True),
    Case("HistogramFixedWidth", "ends", values=EDGES[:-1], value_range=f32([-1, 2]), nbins=i32(3)),
    Case("HistogramFixedWidth", "nan", values=EDGES, value_range=f32([-1, 2]), nbins=i32(3)),
    Case("Bucketize", "edges", input=EDGES, boundaries=[-1.0, 1e-6, 2.0]),
    Case("Bucketize", "unsorted", input=i32([1]), boundaries=[2.0, 1.0]),
]
CASES = UNARY + BINARY + CASTS + REDUCTIONS + SEGMENTS
