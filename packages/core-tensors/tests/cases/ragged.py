from op_cases import Case, Script, f32, f64, i32, i64, rand, text

OUTER, INNER, VALUES = i64([0, 2, 2, 3]), i64([0, 1, 4, 5]), rand(5, 2)
WORDS = text(["a", "b\0", "c", "d", "e"])
NINE = f32(9)
SPLITS, ROW_IDS = ["ROW_SPLITS"], ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]


def to_dense(label, shape, partitions, kinds=SPLITS, values=VALUES, default=NINE):
    inputs = {"shape": i64(shape), "values": values, "default_value": default}
    partition = {"row_partition_tensors": partitions, "row_partition_types": kinds}
    return Case("RaggedTensorToTensor", label, **inputs, **partition)


def variant(label, nested, batched, input_rank, output_rank, values=VALUES, dtype="float32"):
    def run(tf):
        encoded = tf.raw_ops.RaggedTensorToVariant(
            rt_nested_splits=[tf.constant(x) for x in nested],
            rt_dense_values=tf.constant(values),
            batched_input=batched,
        )
        return tf.raw_ops.RaggedTensorFromVariant(
            encoded_ragged=encoded,
            input_ragged_rank=input_rank,
            output_ragged_rank=output_rank,
            Tvalues=dtype,
        )

    return Script(f"variant-{label}", run)


def variant_gradient(tf):
    splits, ops = tf.constant(INNER), tf.raw_ops
    rows = ops.RaggedTensorToVariant(
        rt_nested_splits=[splits], rt_dense_values=tf.constant(VALUES), batched_input=True
    )
    return ops.RaggedTensorToVariantGradient(
        encoded_ragged_grad=rows, row_splits=splits, dense_values_shape=[5, 2], Tvalues="float32"
    )


CASES = [
    *(
        Case("RaggedRange", label, starts=starts, limits=limits, deltas=deltas)
        for label, (starts, limits, deltas) in {
            "ints": (i32([0, 5, 9, 3]), i32([7, 5, 0, 0]), i32([3, 1, -4, 1])),
            "scalars": (i64(1), i64(3), i64(1)),
            "floats": (f32([0, 1]), f32(0.55), f32([0.1, -0.2])),
            "wide": (i64(-(2**63)), i64(2**63 - 1), i64(2**62)),
            "no-rows": (f64([]), f64(1), f64(1)),
            "no-step": (i32(0), i32(1), i32(0)),
            "lengths-differ": (i32([0]), i32([1, 2]), i32(1)),
            "overflow": (f32(0), f32(1e30), f32(1)),
        }.items()
    ),
    *(
        Case(
            "RaggedGather",
            f"{indices}",
            params_nested_splits=[OUTER, INNER],
            params_dense_values=VALUES,
            indices=i32(indices),
            OUTPUT_RAGGED_RANK=1 + i32(indices).ndim,
        )
        for indices in [[2, 0, 1, 0], [[0, 2], [2, 2]], [], [[], []], [3], [-1]]
    ),
    Case("RaggedTensorToSparse", "nested", rt_nested_splits=[OUTER, INNER], rt_dense_values=VALUES),
    Case("RaggedTensorToSparse", "empty", rt_nested_splits=[i32([0])], rt_dense_values=text([])),
    Case(
        "RaggedTensorToSparse", "too-few-values", rt_nested_splits=[INNER], rt_dense_values=f32([1])
    ),
    *(
        to_dense(f"{shape}", shape, [INNER])
        for shape in [-1, [2, 2, 2], [4, -1, -1], [0, 1, 2], [3, 3], [3, 3, 3], [3, 3, 1]]
    ),
    to_dense("nested", [-1, 1, 4, 2], [OUTER, INNER], SPLITS * 2, default=f32([8, 9])),
    to_dense("row-ids", -1, [i32(5), i32([0, 0, 3, 3, 3])], ROW_IDS, WORDS, text("")),
    to_dense("mixed", -1, [i64(2), i64([0, 0, 1]), INNER], ROW_IDS + SPLITS),
    to_dense("no-values", -1, [i64([0, 0, 0])], values=f32([])),
    to_dense("row-past-end", -1, [i32(2), i32([0, 0, 3, 3, 3])], ROW_IDS),
    to_dense("bad-default", -1, [INNER], default=f32([1, 2, 3])),
    to_dense("row-lengths", -1, [INNER], ["ROW_LENGTHS"]),
    *(
        Case(
            "RaggedFillEmptyRows",
            f"{rows}",
            value_rowids=i64(rows),
            values=WORDS[:3],
            nrows=i64(4),
            default_value=text("-"),
        )
        for rows in [[0, 2, 2], [3, 1, 3], [0, 1, 4]]
    ),
    Case("RaggedFillEmptyRowsGrad", "gaps", reverse_index_map=i64([0, 2]), grad_values=rand(4)),
    *(
        Case(
            "RaggedBincount",
            f"{splits}{binary}",
            splits=i64(splits),
            values=i32([1, 0, 4, 0, 2]),
            size=i32(3),
            weights=f32([]) if binary else rand(5),
            binary_output=binary,
        )
        for splits, binary in [([0, 1, 1, 5], False), ([0, 1, 1, 5], True), ([0, 4], False)]
    ),
    Case(
        "RaggedCountSparseOutput",
        "weights",
        splits=INNER,
        values=i32([1, 0, 4, 0, 2]),
        weights=rand(5),
        binary_output=False,
    ),
    *(
        Case(
            "RaggedCross",
            f"{order}-{kind}",
            ragged_values=[WORDS, i64([7, 8, 9])],
            ragged_row_splits=[INNER, i64([0, 2, 2, 3])],
            sparse_indices=[i64([[0, 0], [1, 1], [2, 0]])],
            sparse_values=[i64([1, -2, 3])],
            sparse_shape=[i64([3, 2])],
            dense_inputs=[text([["x", "y"]] * 3)],
            input_order=order,
            hashed_output=kind == "int64",
            num_buckets=0,
            hash_key=11,
            out_values_type=kind,
            out_row_splits_type="int64",
        )
        for order, kind in [("DRSR", "string"), ("RSDR", "int64"), ("RSD", "int64")]
    ),
    variant("whole", [OUTER, INNER], False, 2, 2),
    variant("rows", [OUTER, INNER], True, -1, 2),
    variant("plain-rows", [INNER], True, 0, 1, WORDS, "string"),
    variant("plain", [], False, 0, 0),
    variant("plain-batch", [], True, 0, 0),
    variant("no-rows", [i64([0])], True, 0, 1, f32([])),
    variant("wrong-rank", [OUTER, INNER], True, 0, 1),
    variant("wrong-dtype", [INNER], True, 0, 1, dtype="int32"),
    Script("variant-gradient", variant_gradient),
]
