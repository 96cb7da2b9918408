import numpy as np

from op_cases import Case, bf16, boolean, c64, f16, f32, f64, i8, i16, i32, i64, rand, text, u8

nan, inf = np.nan, np.inf
V, M, X, IMAGE = rand(5), rand(3, 4), rand(2, 3, 4), rand(1, 4, 6, 2)
WORDS = text([["a\0", ""], ["b", "c"]])
NOTHING = rand(0, 3)


def rows(op, names, /, *shared, **calls):
    """A case for each call: a tuple of values for `names`, with a dict of any further arguments."""
    cases = []
    for label, call in calls.items():
        values = call if isinstance(call, tuple) else (call,)
        extra = [value for value in (*shared, *values) if isinstance(value, dict)]
        given = dict(zip(names.split(), [v for v in values if not isinstance(v, dict)]))
        cases.append(Case(op, label, **given, **{k: v for d in extra for k, v in d.items()}))
    return cases


def masks(begin=0, end=0, ellipsis=0, new_axis=0, shrink_axis=0):
    return {f"{name}_mask": bits for name, bits in locals().items()}


PASSING = ["Identity", "Snapshot", "StopGradient", "PreventGradient", "GuaranteeConst"]
CASES = [
    *(Case(op, "plain", input=V) for op in [*PASSING, "DebugGradientIdentity"]),
    *(Case(op, "plain", input=X) for op in ("Shape", "Size", "Rank")),
    *(Case(op, "plain", x=M) for op in ("DeepCopy", "ZerosLike", "OnesLike")),
    Case("ZerosLike", "strings", x=WORDS),
    Case("IdentityN", "mixed", input=[V, WORDS]),
    Case("ShapeN", "scalar", input=[X, f32(1)], out_type="int64"),
    Case("Empty", "zeros", shape=[2, 1], dtype="int32", init=True),
    *rows("EnsureShape", "input shape", fits=(M, [None, 4]), other=(M, [4, None])),
    *rows(
        "Reshape",
        "tensor shape",
        inferred=(X, [4, -1]),
        scalar=(text(["a\0"]), i32([])),
        scalar_shape=(M, 12),
        zeros_on_both_sides=(NOTHING, [0, -1]),
        empty=(NOTHING, [-1, 2]),
        two_unknown=(M, [-1, -1]),
        negative=(M, [-2, 6]),
        wrong=(M, [5, -1]),
    ),
    *rows("ExpandDims", "input axis", last=(M, -1), vector=(f32(1), [0]), beyond=(M, 3)),
    *rows("Squeeze", "input axis", all=(IMAGE, []), twice=(IMAGE, [0, -4]), wide=(IMAGE, [1])),
    *rows(
        "Bitcast",
        "input type",
        same=(f32([1, -2]), "int32"),
        narrower=(f32(1), "uint8"),
        wider=(f32([[1, 2]]), "complex64"),
        misfit=(u8([1, 2, 3]), "int32"),
    ),
    *rows("Fill", "dims value", text=([2], text("a\0")), half=([1, 2], bf16(3)), bad=([-1], 1)),
    *rows("BroadcastTo", "input shape", rows=(V, [2, 5]), fewer_axes=(M, [4])),
    *rows("BroadcastArgs", "s0 s1", zero=([2, 1, 1], [0, 3]), clash=([2], [3])),
    *rows("BroadcastGradientArgs", "s0 s1", ones=([2, 1, 1], [1, 3]), same=([1, 2], [1, 2])),
    *rows("Tile", "input multiples", text=(WORDS, [1, 2]), none=(M, [0, 2]), short=(M, [2])),
    *rows("ToBool", "input", zero=f32(0), text=text("\0"), vector=i32([0]), empty=NOTHING),
    *rows(
        "ConcatV2",
        "values axis",
        last=([M, M[:, :1]], -1),
        strings=([WORDS, WORDS], 0),
        scalars=([f32(1), f32(2)], 0),
        misfit=([M, V], 0),
    ),
    Case("Concat", "empty", concat_dim=0, values=[NOTHING, rand(1, 3)]),
    *rows(
        "ConcatOffset", "concat_dim shape", last=(-1, [[2, 3], [2, 5]]), bad=(0, [[1, 2], [1, 3]])
    ),
    *rows(
        "Pack",
        "values axis",
        scalars=([i32(1), i32(2)], 0),
        last=([V, V], -1),
        strings=([text("a\0"), text("")], 0),
        misfit=([V, V[1:]], 0),
    ),
    *rows("Unpack", "value num axis", last=(M, 4, -1), strings=(WORDS[0], 2, 0), wrong=(M, 2, 0)),
    *rows("Split", "axis value num_split", last=(-1, M, 2), uneven=(0, M, 2)),
    *rows(
        "SplitV",
        "value size_splits axis num_split",
        rest=(V, [2, -1, 0], 0, 3),
        over=(V, [6, -1], 0, 2),
    ),
    *rows("Transpose", "x perm", three=(X, [2, 0, 1]), negative=(M, [-1, 0]), repeat=(M, [0, 0])),
    Case("ConjugateTranspose", "complex", x=c64([[1j, 2]]), perm=[1, 0]),
    *rows("InvertPermutation", "x", plain=[2, 0, 1], repeat=[0, 0]),
    *rows("ReverseV2", "tensor axis", two=(X, [0, -1]), none=(V, i32([])), repeat=(M, [1, -1])),
    Case("Reverse", "mask", tensor=M, dims=[False, True]),
    *rows(
        "ReverseSequence",
        "input seq_lengths seq_dim batch_dim",
        time_major=(X, [0, 2, 1, 2], 0, 2),
        too_long=(M, [1, 5, 1], 1, 0),
    ),
    *rows("Roll", "input shift axis", repeat=(M, [1, -7, 2], [0, -1, 0]), empty=(NOTHING, 1, 0)),
    *rows("Pad", "input paddings", text=(WORDS, [[1, 0], [0, 1]]), negative=(V, [[-1, 0]])),
    Case("PadV2", "value", input=M, paddings=[[1, 0], [0, 2]], constant_values=f32(7)),
    *(
        Case(op, f"{mode}-{most}", input=rand(size, 5), paddings=[[most, 1], [0, 1]], mode=mode)
        for op, size in (("MirrorPad", 3), ("MirrorPadGrad", 7))
        for mode, most in (("REFLECT", 2), ("SYMMETRIC", 3), ("REFLECT", 3))
    ),
    *rows(
        "Slice",
        "input begin size",
        rest=(M, [1, 2], [-1, 1]),
        empty=(V, [5], [0]),
        beyond=(V, [3], [3]),
        negative=(V, [-1], [1]),
    ),
    *rows(
        "StridedSlice",
        "input begin end strides",
        clamped=(X, [-9, 9], [9, -9], [1, -2]),
        open_backwards=(V, [0], [0], [-1], masks(begin=1, end=1)),
        every_mask=(X, [0, 0, -1, 0], [0, 0, 0, 0], [1] * 4, masks(0, 0, 2, 9, 4)),
        overlapping_masks=(X, [1, 1], [0, 0], [1, 1], masks(2, 2, 0, 1, 3)),
        string=(WORDS, [0, 0], [1, 1], [1, 1], masks(shrink_axis=3)),
        beyond=(V, [5], [6], [1], masks(shrink_axis=1)),
        zero_stride=(V, [0], [1], [0]),
        too_many=(V, [0, 0], [1, 1], [1, 1]),
        two_ellipses=(X, [0, 0], [1, 1], [1, 1], masks(ellipsis=3)),
    ),
    *rows(
        "StridedSliceGrad",
        "shape begin end strides dy",
        backwards=([2, 5], [1, 4], [2, 0], [1, -2], V[:2], masks(shrink_axis=1)),
        misfit=([5], [0], [2], [1], V[:1]),
    ),
    *rows(
        "TensorStridedSliceUpdate",
        "input begin end strides value",
        broadcast=(M, [0], [3], [2], M[1]),
        string=(WORDS, [1, 1], [2, 2], [1, 1], text("z\0"), masks(shrink_axis=3)),
        misfit=(M, [0], [3], [2], V),
    ),
    *rows("Gather", "params indices", string=(WORDS[0], 0), negative=(V, [1, -1])),
    *rows(
        "GatherV2",
        "params indices axis batch_dims",
        last=(X, i16([[3], [0]]), -1, 0),
        batched=(X, [[3, 0], [1, 1]], 2, 1),
        batched_from_the_end=(X, [[2], [1]], 1, -1),
        batched_scalars=(M, [3, 0, 1], 1, 1),
        empty=(NOTHING, i32([]), 0, 0),
        from_nothing=(NOTHING, [0], 0, 0),
        beyond=(M, [3], 0, 0),
        other_batch=(M, [[0], [1]], 1, 1),
    ),
    *rows(
        "GatherNd",
        "params indices",
        slices=(X, [[[1, 2]], [[0, 0]]]),
        string=(WORDS, [0, 0]),
        whole=(V, np.zeros((2, 0), "i4")),
        ignored=(M, [[0, 4], [1, 1], [-1, 0]], {"bad_indices_policy": "IGNORE"}),
        beyond=(M, [[0, 4]]),
        too_deep=(V, [[0, 0]]),
    ),
    *rows(
        "ScatterNd",
        "indices updates shape",
        repeat=([[2], [0], [2]], M, [3, 4]),
        flags=([[1], [1]], boolean([True, False]), [2]),
        strings=([[1]], text(["a\0"]), [2]),
        vector=([1, 0], V[:2], [3]),
        ignored=([[5], [0]], V[:2], [3], {"bad_indices_policy": "IGNORE"}),
        beyond=([[3]], V[:1], [3]),
        misfit=([[0]], V[:2], [3]),
    ),
    *(
        Case(
            f"TensorScatter{how}",
            "repeat",
            tensor=M,
            indices=[[1, 2], [0, 0], [1, 2]],
            updates=V[:3],
        )
        for how in ("Update", "Add", "Sub", "Min", "Max")
    ),
    Case("ScatterNdNonAliasingAdd", "rows", input=M, indices=[[2]], updates=M[:1]),
    *(Case(f"Inplace{how}", "wraps", x=M, i=[-1, 3], v=M[1:]) for how in ("Update", "Add", "Sub")),
    *rows(
        "OneHot",
        "indices depth on_value off_value axis",
        outside=([[0, -1], [3, 2]], 3, f16(2), f16(-1), 1),
        strings=(u8(1), 2, text("y"), text("n"), -1),
        negative=([0], -1, 1, 0, -1),
    ),
    *rows(
        "UnravelIndex", "indices dims", many=([5, 22], [2, 3, 4]), one=(5, [2, 3]), over=(6, [2, 3])
    ),
    *rows(
        "DynamicPartition",
        "data partitions num_partitions",
        rows=(M, [2, 0, 2], 3),
        scalar=(V, 1, 2),
        beyond=(M, [0, 1, 2], 2),
    ),
    *rows(
        "DynamicStitch",
        "indices data",
        last_wins=([i32([2, 0, 1]), i32(0)], [M, M[2]]),
        empty=([i32([])], [NOTHING]),
        negative=([i32([0, -1])], [V[:2]]),
    ),
    Case("ParallelDynamicStitch", "strings", indices=[i32([[3, 1], [0, 2]])], data=[WORDS]),
    *rows("Diag", "diagonal", matrix=M[:2, :2], scalar=f32(1)),
    *rows("DiagPart", "input", four=rand(2, 3, 2, 3), oblong=M),
    Case("MatrixDiag", "batch", diagonal=M),
    Case("MatrixDiagPart", "oblong", input=X),
    Case("MatrixSetDiag", "oblong", input=M, diagonal=V[:3]),
    *(
        case
        for version, align in [("V2", {}), ("V3", {}), ("V3", {"align": "LEFT_RIGHT"})]
        for label in [align.get("align", "band")]
        for case in (
            Case(
                f"MatrixDiag{version}",
                label,
                diagonal=rand(4, 3),
                k=[-1, 2],
                num_rows=3,
                num_cols=4,
                padding_value=f32(9),
                **align,
            ),
            Case(
                f"MatrixDiagPart{version}", label, input=X, k=[-2, 3], padding_value=f32(9), **align
            ),
            Case(
                f"MatrixSetDiag{version}", label, input=M, diagonal=rand(4, 3), k=[-1, 2], **align
            ),
        )
    ),
    *rows(
        "MatrixDiagV3",
        "diagonal k num_rows num_cols padding_value",
        square=(V[:2], -1, -1, -1, f32(0)),
        wide=(V[:2], 1, -1, 5, f32(0)),
        too_big=(V[:2], 0, 3, 3, f32(0)),
        too_small=(V[:2], 0, 1, 2, f32(0)),
    ),
    Case("MatrixDiagPartV3", "beyond", input=M, k=4, padding_value=f32(0)),
    *rows("MatrixBandPart", "input num_lower num_upper", lower=(X, -1, 1), beyond=(M, 4, 0)),
    Case("SpaceToBatch", "padded", input=IMAGE, paddings=[[1, 1], [2, 0]], block_size=2),
    Case("BatchToSpace", "cropped", input=rand(4, 2, 2, 1), crops=[[1, 0], [0, 2]], block_size=2),
    *rows(
        "SpaceToBatchND",
        "input block_shape paddings",
        one=(X, [2], [[1, 0]]),
        odd=(X, [2], [[0, 0]]),
    ),
    *rows(
        "BatchToSpaceND",
        "input block_shape crops",
        two=(rand(12, 1, 2), [2, 3], [[0, 0], [1, 2]]),
        over=(X, [2], [[4, 3]]),
    ),
    *rows("SpaceToDepth", "input block_size", two=(IMAGE, 2), uneven=(IMAGE, 3)),
    *rows("DepthToSpace", "input block_size", two=(rand(1, 2, 3, 8), 2), uneven=(IMAGE, 2)),
    *rows(
        "ExtractImagePatches",
        "images ksizes strides rates padding",
        same=(IMAGE, [1, 2, 3, 1], [1, 3, 4, 1], [1, 2, 1, 1], "SAME"),
        valid=(IMAGE, [1, 2, 2, 1], [1, 2, 3, 1], [1, 1, 2, 1], "VALID"),
        no_room=(IMAGE, [1, 5, 1, 1], [1] * 4, [1] * 4, "VALID"),
    ),
    Case(
        "ExtractVolumePatches",
        "same",
        input=rand(1, 2, 3, 2, 2),
        ksizes=[1, 2, 2, 1, 1],
        strides=[1, 2, 2, 1, 1],
        padding="SAME",
    ),
    *rows("Where", "condition", numbers=f32([[0, nan], [2, 0]]), scalar=boolean(True)),
    *rows("Unique", "x", floats=f32([nan, 0, -0.0, nan, 1, 0]), empty=i32([]), matrix=M),
    Case("UniqueWithCounts", "strings", x=text(["b", "a\0", "a", "b"])),
    Case("UniqueV2", "columns", x=i8([[1, 0, 1], [2, 0, 2]]), axis=[-1]),
    Case("UniqueWithCountsV2", "no-axis", x=i64([3, 1, 3]), axis=i32([]), out_idx="int64"),
    Case("ListDiff", "repeats", x=[3, 1, 2, 3], y=[2, 7]),
    *(
        Case(op, "ties", sorted_inputs=f32([[1, 2, 2], [0, 0, 5]]), values=f32([[2, nan], [0, 9]]))
        for op in ("LowerBound", "UpperBound")
    ),
    *(
        Case(
            "EditDistance",
            f"normalize-{normalize}",
            hypothesis_indices=i64([[0, i] for i in range(6)] + [[1, 0]]),
            hypothesis_values=u8(list(b"kittenx")).astype("i4"),
            hypothesis_shape=i64([3, 6]),
            truth_indices=i64([[0, i] for i in range(7)] + [[3, 0], [3, 1]]),
            truth_values=u8(list(b"sittingab")).astype("i4"),
            truth_shape=i64([4, 7]),
            normalize=normalize,
        )
        for normalize in (True, False)
    ),
    *rows("Fingerprint", "data", {"method": "farmhash64"}, numbers=M, text=WORDS, lone=WORDS[0]),
    *rows("Assert", "condition data", holds=(True, [WORDS, V]), fails=(False, [WORDS, V])),
    *rows("CheckNumerics", "tensor message", finite=(V, "x"), nan=(bf16([1, nan]), "x")),
    *rows("CheckNumericsV2", "tensor message", finite=(V, "x"), infinite=(f64(-inf), "x")),
    Case("Print", "passes", input=V, data=[WORDS], first_n=0),
    *rows("PrintV2", "input end", nothing=("", ""), vector=(["a", "b"], "")),
]
