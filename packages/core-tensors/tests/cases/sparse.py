import numpy as np

from op_cases import Case, Script, boolean, f32, i32, i64, rand, text

A = i64([[0, 1], [0, 3], [2, 0], [2, 1], [2, 3]]), rand(5), i64([4, 4])
B = i64([[0, 0], [0, 3], [3, 2]]), rand(3, salt=1), i64([4, 4])
SHUFFLED = A[0][[3, 1, 4, 0, 2]], A[1], A[2]
WORDS = A[0], text(["a", "b\0", "a", "c", "a"]), A[2]
NUMBERS = B[0], i64([7, -1, 2**40 + 7]), B[2]
IDS = A[0], i64([1, 1, 0, 5, 2]), A[2]
NOTHING = np.zeros((0, 2), "i8"), f32([]), i64([4, 4])
OUTSIDE = i64([[0, 1], [4, 0]]), f32([1, 2]), i64([4, 4])
CUBE = i64([[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 0, 2]]), rand(4), i64([2, 2, 3])
NINE = f32(9)
TENSORS = {"sorted": A, "shuffled": SHUFFLED, "empty": NOTHING, "outside": OUTSIDE}


def named(prefix, tensor, shape="shape"):
    return dict(zip([f"{prefix}indices", f"{prefix}values", f"{prefix}{shape}"], tensor))


def to_dense(label, indices, values, shape, default=NINE, **attrs):
    inputs = {"sparse_indices": indices, "sparse_values": values, "output_shape": shape}
    return Case("SparseToDense", label, **inputs, default_value=default, **attrs)


def cross(op, label, sparse, dense, **attrs):
    parts = {key: [x[i] for x in sparse] for i, key in enumerate(["indices", "values", "shapes"])}
    return Case(op, label, **parts, dense_inputs=dense, **attrs)


def segments(op, label, indices, ids, **more):
    data = {"grad" if "Grad" in op else "data": rand(4, 2, 3)}
    return Case(op, label, **data, indices=i64(indices), segment_ids=i32(ids), **more)


def serialized(op, tensor, out_type):
    def run(tf):
        parts = named("sparse_", map(tf.constant, tensor))
        packed = getattr(tf.raw_ops, op)(**parts, out_type=out_type)
        dtype = parts["sparse_values"].dtype
        back = [tf.raw_ops.DeserializeSparse(serialized_sparse=packed, dtype=dtype)]
        if out_type == "string" and "Many" in op:
            back += tf.raw_ops.DeserializeManySparse(serialized_sparse=packed, dtype=dtype)
        return back, packed if out_type == "string" else None

    return Script(f"{op}-{tensor[1].dtype}-{out_type}", run)


SEGMENT_OPS = ["SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"]
COLUMNS = {
    "mixed": ([WORDS, NUMBERS], [i64([[1, 2]] * 4), text([["x"]] * 4)]),
    "singles": ([(i64([[0, 0], [1, 0]]), text(["p", "q"]), i64([2, 1]))], [i64([[3], [-4]])]),
    "one": ([NUMBERS], []),
    "batches-differ": ([WORDS], [i64([[1]])]),
    "none": ([], []),
}
SETS = i32([[1, 2, 2], [5, 4, 3], [0, 0, 0], [9, 8, 7]])
CASES = [
    *(to_dense(label, *x) for label, x in TENSORS.items()),
    to_dense("unvalidated", *SHUFFLED, validate_indices=False),
    to_dense("repeated", i32([1, 1]), f32(1), i32([3])),
    to_dense("scalars", i32(1), f32(1), i32([3])),
    to_dense("strings", *WORDS, text("\0")),
    *(
        Case(
            "SparseReshape", f"{shape}", input_indices=A[0], input_shape=A[2], new_shape=i64(shape)
        )
        for shape in [[-1], [2, -1, 2], [4, 4], [-1, -1], [3, -1], [-4, -4], [-1, 0]]
    ),
    Case(
        "SparseReshape",
        "no-elements",
        input_indices=NOTHING[0],
        input_shape=i64([0, 3]),
        new_shape=i64([-1, 1, 3]),
    ),
    Case(
        "SparseReshape",
        "to-scalar",
        input_indices=i64([[0]]),
        input_shape=i64([1]),
        new_shape=i64([]),
    ),
    *(Case("SparseReorder", label, **named("input_", x)) for label, x in TENSORS.items()),
    *(
        Case(
            "SparseConcat",
            f"{axis}",
            indices=[A[0], B[0]],
            values=[A[1], B[1]],
            shapes=[A[2], i64([4, 6])],
            concat_dim=axis,
        )
        for axis in [-1, 0, 2]
    ),
    *(
        Case("SparseSlice", f"{start}{size}", **named("", WORDS), start=i64(start), size=i64(size))
        for start, size in [([0, 1], [3, 9]), ([5, 0], [1, 1]), ([0], [1])]
    ),
    Case(
        "SparseSliceGrad",
        "window",
        backprop_val_grad=rand(2),
        input_indices=A[0],
        input_start=i64([1, 1]),
        output_indices=i64([[1, 0], [1, 2]]),
    ),
    *(
        Case(
            "SparseSplit",
            f"{axis},{count}",
            split_dim=i64(axis),
            **named("", SHUFFLED),
            num_split=count,
        )
        for axis, count in [(-1, 3), (0, 1), (0, 5), (2, 1)]
    ),
    *(
        Case("SparseFillEmptyRows", label, **named("", x, "dense_shape"), default_value=f32(9))
        for label, x in {**TENSORS, "full": CUBE, "no-rows": (*NOTHING[:2], i64([0, 4]))}.items()
    ),
    Case(
        "SparseFillEmptyRows", "strings", **named("", WORDS, "dense_shape"), default_value=text("")
    ),
    *(
        Case(
            "SparseFillEmptyRowsGrad",
            f"{places}",
            reverse_index_map=i64(places),
            grad_values=rand(4),
        )
        for places in [[2, 0], [], [4]]
    ),
    *(
        Case("SparseTensorDenseAdd", label, **named("a_", x), b=rand(4, 4))
        for label, x in {**TENSORS, "other-rank": CUBE}.items()
    ),
    *(
        Case(f"SparseDenseCwise{op}", f"{shape}", **named("sp_", CUBE), dense=rand(*shape))
        for op, shape in [
            ("Add", (3,)),
            ("Mul", (2, 1, 3)),
            ("Div", ()),
            ("Mul", (2,)),
            ("Mul", (1, 2, 2, 3)),
        ]
    ),
    Case("SparseDenseCwiseDiv", "truncates", **named("sp_", IDS), dense=i64(-2)),
    *(
        Case("SparseTensorDenseMatMul", label, **named("a_", x), b=rand(4, 3))
        for label, x in TENSORS.items()
    ),
    Case(
        "SparseTensorDenseMatMul",
        "adjoints",
        **named("a_", (A[0], rand(5, dtype="complex64"), i64([3, 4]))),
        b=rand(2, 3, dtype="complex64"),
        adjoint_a=True,
        adjoint_b=True,
    ),
    Case("SparseMatMul", "mixed", a=rand(3, 2), b=rand(3, 4, dtype="bfloat16"), transpose_a=True),
    *(
        Case("SparseAdd", label, **named("a_", x), **named("b_", y), thresh=f32(thresh))
        for label, x, y, thresh in [
            ("all", A, B, 0),
            ("threshold", A, B, 9),
            ("empty", NOTHING, NOTHING, 0),
            ("other-shape", A, CUBE, 0),
        ]
    ),
    Case(
        "SparseAddGrad",
        "dropped",
        backprop_val_grad=rand(3),
        a_indices=A[0],
        b_indices=B[0],
        sum_indices=i64([[0, 0], [0, 3], [2, 1]]),
    ),
    *(
        Case(f"SparseSparse{op}", "union", **named("a_", A), **named("b_", B))
        for op in ["Maximum", "Minimum"]
    ),
    *(
        Case("SparseSoftmax", label, **named("sp_", x))
        for label, x in {"cube": CUBE, "shuffled": SHUFFLED, "empty": NOTHING}.items()
    ),
    *(
        Case(
            f"SparseReduce{op}",
            f"{axes}",
            **named("input_", CUBE),
            reduction_axes=i32(axes),
            keep_dims=keep,
        )
        for op in ["Sum", "Max", "SumSparse", "MaxSparse"]
        for axes, keep in [(-1, True), ([0, 1, 2], False), ([], False), ([3], False)]
    ),
    Case("SparseReduceMax", "empty", **named("input_", NOTHING), reduction_axes=i32(0)),
    *(segments(op, "gaps", [3, 0, 0, 1], [1, 1, 1, 3]) for op in SEGMENT_OPS),
    *(
        segments("SparseSegmentMean", f"{indices}{ids}", indices, ids)
        for indices, ids in [
            ([2, 1], [0, 1]),
            ([], []),
            ([0, 0], [1, 0]),
            ([4], [0]),
            ([-1], [0]),
            ([0], [-1]),
            ([0, 0], [-1, 1]),
            ([0], [0, 0]),
        ]
    ),
    *(
        segments(f"{op}WithNumSegments", "gaps", [3, 0, 1], [1, 1, 3], num_segments=i32(5))
        for op in SEGMENT_OPS
    ),
    Case(
        "SparseSegmentMean",
        "long",
        data=rand(3, 8),
        indices=rand(9000, dtype="int32", low=0, high=3),
        segment_ids=i32([1, 3]).repeat(4500),
    ),
    segments("SparseSegmentSumWithNumSegments", "empty", [], [], num_segments=i32(2)),
    segments("SparseSegmentSumWithNumSegments", "too-few", [0], [2], num_segments=i32(2)),
    *(
        segments(f"{op}Grad", "gaps", [4, 0, 4], [1, 1, 3], output_dim0=i32(5))
        for op in SEGMENT_OPS
    ),
    *(
        segments(f"{op}GradV2", "gaps", [4, 0, 4], [1, 1, 3], dense_output_dim0=i32(5))
        for op in SEGMENT_OPS
    ),
    segments("SparseSegmentMeanGradV2", "empty", [], [], dense_output_dim0=i32(2)),
    segments("SparseSegmentSumGrad", "outside", [2], [0], output_dim0=i32(2)),
    *(
        cross(
            "SparseCross",
            f"{label}-{kind}{buckets}",
            *columns,
            hashed_output=kind == "int64",
            num_buckets=buckets,
            hash_key=0xDECAFCAFFE,
            out_type=kind,
            internal_type="int64",
        )
        for label, columns in COLUMNS.items()
        for kind, buckets in [("string", 0), ("int64", 0), ("int64", 100)]
    ),
    *(cross("SparseCrossV2", label, *columns, sep=text("+")) for label, columns in COLUMNS.items()),
    *(
        cross(
            "SparseCrossHashed",
            f"{label}{strong}",
            *columns,
            num_buckets=i64(1000),
            strong_hash=boolean(strong),
            salt=i64([3, -4]),
        )
        for label, columns in COLUMNS.items()
        for strong in [False, True][: 1 + (label == "one")]  # Dense integers crash TensorFlow.
    ),
    cross(
        "SparseCrossHashed",
        "strong",
        [WORDS, NUMBERS],
        [text([["x"]] * 4)],
        num_buckets=i64(0),
        strong_hash=boolean(True),
        salt=i64([3, -4]),
    ),
    *(
        Case("DenseToDenseSetOperation", how, set1=SETS, set2=i32([[2, 3]] * 4), set_operation=how)
        for how in ["a-b", "b-a", "intersection", "UNION", "xor"]
    ),
    Case("DenseToDenseSetOperation", "empty", set1=SETS[:, :0], set2=SETS, set_operation="a-b"),
    Case("DenseToDenseSetOperation", "rows-differ", set1=SETS[:1], set2=SETS, set_operation="a-b"),
    Case(
        "DenseToSparseSetOperation",
        "strings",
        set1=text([["c", "z"]] * 4),
        **named("set2_", WORDS),
        set_operation="union",
    ),
    Case(
        "SparseToSparseSetOperation",
        "ids",
        **named("set1_", IDS),
        **named("set2_", NUMBERS),
        set_operation="union",
    ),
    Case("SetSize", "strings", **named("set_", WORDS)),
    Case("SetSize", "shuffled", **named("set_", (SHUFFLED[0], *IDS[1:]))),
    *(
        Case(
            "SparseBincount",
            f"{weights.size}{binary}",
            **named("", IDS, "dense_shape"),
            size=i64(3),
            weights=weights,
            binary_output=binary,
        )
        for weights, binary in [(rand(5), False), (i32([]), False), (i32([]), True)]
    ),
    Case(
        "SparseBincount",
        "vector",
        indices=i64([[0], [2]]),
        values=i32([1, 1]),
        dense_shape=i64([3]),
        size=i32(2),
        weights=f32([]),
    ),
    *(
        Case(
            "DenseCountSparseOutput",
            f"{values.tolist()}{attrs}",
            values=values,
            weights=i64([]),
            **{"binary_output": False, **attrs},
        )
        for values, attrs in [
            (SETS, {"maxlength": 4}),
            (SETS, {"maxlength": 0}),
            (SETS[0], {"minlength": 7, "binary_output": True}),
            (SETS, {"minlength": 7, "maxlength": 5}),
            (i32([]), {}),
            (i32([[], []]), {}),
            (i32([-1]), {}),
        ]
    ),
    Case(
        "SparseCountSparseOutput",
        "weights",
        **named("", IDS, "dense_shape"),
        weights=rand(5),
        binary_output=False,
    ),
    Case(
        "SparseCountSparseOutput",
        "cube",
        indices=CUBE[0],
        values=i32([1, 1, 2, 0]),
        dense_shape=CUBE[2],
        weights=f32([]),
        binary_output=False,
    ),
    *(
        serialized(op, tensor, out_type)
        for op in ["SerializeSparse", "SerializeManySparse"]
        for tensor in [CUBE, (A[0], text(["", "a" * 200, "b", "c", "d"]), A[2])]
        for out_type in ["string", "variant"]
    ),
    Case("DeserializeSparse", "garbage", serialized_sparse=text(["a", "b", "c"]), dtype="int32"),
]
