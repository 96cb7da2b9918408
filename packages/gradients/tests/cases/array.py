from op_cases import Case, Script, f32, i32, i64, rand

X, CUBE = rand(3, 2), rand(2, 3, 4, 2)
PICKS = i32([[[2, 0], [2, 1]], [[1, 1], [0, 2]]])


def rows_of(label, join):
    """A sparse gradient arrives at the op that `join` calls."""
    return Script(label, lambda tf: tf.gather(join(tf, tf.constant(X), tf.constant(-X)), [2, 0, 2]))


def shifted(tf):
    """A slice whose start a graph cannot know."""
    x = tf.constant(CUBE)
    return tf.slice(x, tf.shape(x) // 2, [1, 1, 2, 1])


CASES = [
    Case("Gather", "repeated", params=X, indices=PICKS),
    *(
        Case(
            "GatherV2", f"{axis=},{batch=}", params=CUBE, indices=PICKS, axis=axis, batch_dims=batch
        )
        for axis, batch in [(1, 0), (-2, 0), (1, 1), (2, 1), (2, -2)]
    ),
    Case("GatherV2", "one-index", params=CUBE, indices=i64(3), axis=2),
    Case("GatherV2", "first-axis-from-the-end", params=X, indices=i32([1, 1]), axis=-2),
    Script("whole-rows", lambda tf: tf.gather_nd(tf.constant(X), [[2], [2], [0]])),
    # On a band, TensorFlow's gradients of the V2 ops are aligned otherwise than the ops are.
    Case(
        "MatrixDiagV2", "one-diagonal", diagonal=X, k=1, num_rows=-1, num_cols=4, padding_value=0.0
    ),
    Case("MatrixDiagPartV2", "one-diagonal", input=CUBE, k=-1, padding_value=0.0),
    Case("MatrixSetDiagV2", "one-diagonal", input=X, diagonal=rand(2), k=-1),
    Case("Pad", "uneven", input=X, paddings=i64([[1, 0], [2, 3]])),
    Case("TensorScatterUpdate", "distinct", tensor=X, indices=i32([[2], [0]]), updates=rand(2, 2)),
    *(
        Case(op, "ties", tensor=f32([1, 2]), indices=i32([[0], [0], [1]]), updates=f32([1, 1, 2]))
        for op in ("TensorScatterMin", "TensorScatterMax")
    ),
    Case("ParallelDynamicStitch", "two", indices=[i32([3, 0, 1]), i32(2)], data=[X, rand(2)]),
    Case("Tile", "wide", input=X, multiples=i64([2, 3])),
    Script("moving-slice", shifted),
    Script("unused-parts", lambda tf: tf.split(tf.unstack(tf.constant(CUBE), 2)[1], [1, 2])[0]),
    Script("identity-n-unused", lambda tf: tf.identity_n([tf.constant(X), tf.constant(CUBE)])[0]),
    rows_of("rows-of-a-tall-concat", lambda tf, a, b: tf.concat([a[:1], b], 0)),
    rows_of("rows-of-two-concatenated", lambda tf, a, b: tf.concat([a, b], -2)),
    rows_of("rows-of-a-wide-concat", lambda tf, a, b: tf.concat([a, b], 1)),
    rows_of("rows-of-a-tile", lambda tf, a, b: tf.tile(a[:2], [2, 1]) + b[:1]),
]
DIFFERENT = {"Reshape-scalar_shape": "A graph refuses a scalar as a shape, in TensorFlow too."}
