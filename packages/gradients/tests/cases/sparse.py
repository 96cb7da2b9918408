from op_cases import Case, f32, i32, i64, rand

INDICES, VALUES, SHAPE = i64([[0, 1], [0, 2], [2, 0], [2, 2]]), rand(4), i64([3, 3])
SP = {"sp_indices": INDICES, "sp_values": VALUES, "sp_shape": SHAPE}
CASES = [
    *(
        Case(op, f"by-{shape}", **SP, dense=rand(*shape, low=1))
        for op in ("SparseDenseCwiseMul", "SparseDenseCwiseDiv")
        for shape in [(3, 3), (3, 1), (3,)]
    ),
    Case(
        "SparseSlice",
        "corner",
        indices=INDICES,
        values=VALUES,
        shape=SHAPE,
        start=i64([0, 2]),
        size=SHAPE,
    ),
    Case(
        "RaggedFillEmptyRows",
        "gaps",
        value_rowids=i64([0, 0, 2, 2]),
        values=VALUES,
        nrows=i64(5),
        default_value=f32(2),
    ),
    *(
        Case(
            "SparseTensorDenseMatMul",
            f"complex-{a}-{b}",
            a_indices=INDICES,
            a_values=rand(4, dtype="complex64"),
            a_shape=SHAPE,
            b=rand(3, 3, dtype="complex64"),
            adjoint_a=a,
            adjoint_b=b,
        )
        for a in (False, True)
        for b in (False, True)
    ),
    *(
        Case(
            op,
            "sparse-gradient",
            data=rand(4, 2),
            indices=i32([3, 0, 3]),
            segment_ids=i32([0, 0, 2]),
            sparse_gradient=True,
        )
        for op in ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN")
    ),
    Case(
        "SparseMatMul",
        "small",
        a=rand(3, 2, low=-1, high=1),
        b=rand(2, 3, low=-1, high=1),
        transpose_a=True,
        transpose_b=True,
    ),
]
