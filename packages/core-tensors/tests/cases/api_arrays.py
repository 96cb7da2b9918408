"""The top-level functions that make, arrange, pick, sort and clip."""

import numpy as np

from op_cases import Script, f32, i8, i32, i64, rand, u8

M = f32([[1, 2, 3], [4, 5, 6]])
CUBE = np.arange(24, dtype="i4").reshape(2, 3, 4)
TIES = i32([[3, 1, 3], [2, 1, -(2**31)]])
WORDS = [["a", "b"], ["c", "d"]]


def clipped_slices(tf):
    rows = tf.IndexedSlices(tf.constant(M), tf.constant([0, 2]))
    [by_global, nothing], norm = tf.clip_by_global_norm([rows, None], 2.0)
    results = tf.clip_by_value(rows, 2, 4), tf.clip_by_norm(rows, 1), by_global
    return [(result.values, result.indices) for result in results], nothing is None, norm


def edit_distances(tf):
    ours = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], [1, 2, 3], [2, 2])
    theirs = tf.SparseTensor([[0, 0], [1, 0], [1, 1]], [1, 4, 3], [2, 2])
    return tf.edit_distance(ours, theirs), tf.edit_distance(ours, theirs, normalize=False)


def proto(tf, *args, **kwargs):
    return tf.make_ndarray(tf.make_tensor_proto(*args, **kwargs))


# fmt: off
CALLS = {
    "zeros": lambda tf: [tf.zeros([2, 1]), tf.zeros(3, tf.int8), tf.zeros([], "bool"),
                         tf.zeros([1], tf.string), tf.zeros(tf.TensorShape([]))],
    "zeros-tensor-sizes": lambda tf: tf.zeros([tf.constant(2), 3]),
    "zeros-negative": lambda tf: tf.zeros([-1]),
    "zeros-unknown": lambda tf: tf.zeros(tf.TensorShape([None])),
    "ones": lambda tf: [tf.ones((2,), tf.complex64), tf.ones(i64([1, 2]), tf.bool), tf.ones([0])],
    "fill": lambda tf: [tf.fill([2], 9), tf.fill([], "a"), tf.fill(tf.shape(M), 0.5)],
    "like": lambda tf: [tf.zeros_like(M), tf.zeros_like(M, tf.int8), tf.zeros_like(WORDS),
                        tf.ones_like([1, 2]), tf.ones_like(M, tf.bool)],
    "range": lambda tf: [tf.range(3), tf.range(3, 1, -0.5), tf.range(i64(4), delta=2),
                         tf.range(tf.constant(3), dtype=tf.float64), tf.range(0)],
    "range-mixed": lambda tf: tf.range(tf.constant(1), tf.constant(3.0, tf.float64)),
    "range-backwards": lambda tf: tf.range(3, 1),
    "linspace": lambda tf: [tf.linspace(1.0, 2.0, n) for n in (0, 1, 2, 7)],
    "linspace-integers": lambda tf: tf.linspace(0, 10, 4),
    "linspace-axes": lambda tf: [tf.linspace(M, 9.0, 4, axis=axis) for axis in (0, 1, -1)],
    "meshgrid": lambda tf: [tf.meshgrid([1, 2, 3], [4, 5], [6]), tf.meshgrid([1.0]), tf.meshgrid(),
                            tf.meshgrid([1, 2, 3], [4, 5], indexing="ij")],
    "meshgrid-indexing": lambda tf: tf.meshgrid([1], indexing="yx"),
    "one_hot": lambda tf: [tf.one_hot([0, -1, 2], 3), tf.one_hot([[1]], 2, 5, axis=0),
                           tf.one_hot(1, 2, "y", "n"), tf.one_hot(u8([1]), 2, 3, dtype="int64"),
                           tf.one_hot([1], 2, True, False)],
    "one_hot-mixed": lambda tf: tf.one_hot([1], 2, 1, 0.5),
    "sequence_mask": lambda tf: [tf.sequence_mask([[1, 3], [0, 2]]), tf.sequence_mask(2, 3, "int8"),
                                 tf.sequence_mask(i64([1, 2])), tf.sequence_mask(i32([]))],
    "shape": lambda tf: [tf.shape(M), tf.shape(1, tf.int64), tf.shape_n([M, M[0]]), tf.size(M),
                         tf.size(WORDS, tf.int64), tf.rank(CUBE)],
    "ensure_shape": lambda tf: tf.ensure_shape(M, [None, 3]),
    "ensure_shape-wrong": lambda tf: tf.ensure_shape(M, [3, None]),
    "broadcast": lambda tf: [tf.broadcast_dynamic_shape([1, 3], [2, 1, 1]),
                             tf.broadcast_to([1, 2], [2, 2])],
    "broadcast_static_shape": lambda tf: [
        str(tf.broadcast_static_shape(tf.TensorShape([None, None, 1, 3]), tf.TensorShape(other)))
        for other in ([2, None, 1], [1, 1, 4, 3], None)],
    "broadcast_static_shape-clash": lambda tf: tf.broadcast_static_shape(
        tf.TensorShape([2]), tf.TensorShape([3])),
    "make_tensor_proto": lambda tf: [proto(tf, M), proto(tf, [1, 2], shape=[2, 2]), proto(tf, "a"),
                                     proto(tf, 1, tf.float64, [2]), proto(tf, M, shape=[6])],
    "make_tensor_proto-many": lambda tf: proto(tf, M, shape=[2]),
    "make_tensor_proto-verify": lambda tf: proto(tf, M, shape=[6], verify_shape=True),
    "reshape": lambda tf: [tf.reshape(M, [-1, 2]), tf.reshape([7], []), tf.reshape(M, -1),
                           tf.reshape(M, [tf.size(M), 1]), tf.reshape(M, tf.TensorShape([6]))],
    "reshape-by-floats": lambda tf: tf.reshape(M, (tf.constant(6.0), 1)),
    "reshape-wrong": lambda tf: tf.reshape(M, [4]),
    "unit-axes": lambda tf: [tf.expand_dims(M, -1), tf.squeeze([[[1], [2]]]),
                             tf.squeeze([[[1], [2]]], 0), tf.squeeze([[[1]]], [0, -1])],
    "transpose": lambda tf: [tf.transpose(CUBE), tf.transpose(CUBE, [0, 2, 1]), tf.transpose(1),
                             tf.transpose([[1j, 2]], conjugate=True)],
    "concat": lambda tf: [tf.concat([M, M], -1), tf.concat([M], 0), tf.concat([[1], [2, 3]], 0),
                          tf.concat([[1], tf.constant([2.0])], 0), tf.concat(tf.constant(M), 0),
                          tf.concat([[], tf.constant([2])], 0)],
    "concat-mixed": lambda tf: tf.concat([tf.constant([1]), tf.constant([1.0])], 0),
    "stack": lambda tf: [tf.stack([M, M], -1), tf.stack([1, tf.constant(2.0)]), tf.stack([]),
                         tf.stack([[tf.constant(1), 2], [3, 4]]), tf.stack(WORDS, 1)],
    "stack-uneven": lambda tf: tf.stack([tf.zeros(1), tf.zeros(2)]),
    "stack-axis": lambda tf: tf.stack([M, M], 3),
    "unstack": lambda tf: [tf.unstack(M), tf.unstack(M, 3, -1), tf.unstack(f32([]))],
    "unstack-axis": lambda tf: tf.unstack(M, axis=2),
    "split": lambda tf: [tf.split(M, 3, 1), tf.split(M, [1, -1], -1), tf.split(M, i64([2, 0]))],
    "split-uneven": lambda tf: tf.split(M, 2, 1),
    "tile": lambda tf: [tf.tile(M, [2, 1]), tf.tile(["a"], [0])],
    "repeat": lambda tf: [tf.repeat(M, 2), tf.repeat(M, [2, 0, 1], -1), tf.repeat(3, 2),
                          tf.repeat(WORDS, [2], 0), tf.repeat([1], 0), tf.repeat(f32([]), 2)],
    "repeat-negative": lambda tf: tf.repeat([1], -1),
    "pad": lambda tf: [tf.pad(M, [[1, 0], [2, 1]], mode)
                       for mode in ("constant", "REFLECT", "SYMMETRIC")],
    "pad-values": lambda tf: [tf.pad([1.0], [[1, 1]], constant_values=7),
                              tf.pad(["a"], [[1, 0]], constant_values="b"),
                              tf.pad(["a"], [[0, 1]])],
    "pad-mode": lambda tf: tf.pad(M, [[0, 0], [0, 0]], "wrap"),
    "roll": lambda tf: [tf.roll(M, 1, 1), tf.roll(M, [1, -2], [0, 1])],
    "reverse": lambda tf: [tf.reverse(M, [-1]), tf.reverse(M, []),
                           tf.reverse_sequence(M, [2, 3], 1, 0), tf.reverse_sequence(M, [2, 3], 1)],
    "blocks": lambda tf: [tf.space_to_batch_nd(CUBE, [2], [[1, 0]]),
                          tf.batch_to_space(CUBE, [2], [[0, 1]]),
                          tf.required_space_to_batch_paddings([5, 4], [2, 3]),
                          tf.required_space_to_batch_paddings([5], [4], [[1, 3]])],
    "gather": lambda tf: [tf.gather(M, 1), tf.gather(M, [[2], [0]], axis=1), tf.gather(WORDS, [1]),
                          tf.gather(CUBE, [[2], [0]], batch_dims=1), tf.gather(tf.Variable(M), [1]),
                          tf.gather(CUBE, [[2], [0]], axis=2, batch_dims=1), tf.gather(M, i32([]))],
    "gather-negative-batch": lambda tf: tf.gather(M, [[2], [0]], axis=1, batch_dims=-1),
    "gather-outside": lambda tf: tf.gather(M, [2]),
    "gather_nd": lambda tf: [tf.gather_nd(M, [[1, 2]]), tf.gather_nd(CUBE, [[1], [2]], 1),
                             tf.gather_nd(CUBE, i64([[[1, 2]], [[0, 3]]]), 1),
                             tf.gather_nd(CUBE, CUBE[..., :1] % 3, 2),
                             tf.gather_nd(M, [[5]], bad_indices_policy="IGNORE")],
    "where": lambda tf: [tf.where(M > 2), tf.where([0, 2]), tf.where(M > 2, M, 0),
                         tf.where([True, False], 1, tf.constant(2.0)), tf.where(True, "a", ["b"])],
    "where-half": lambda tf: tf.where([True], 1),
    "boolean_mask": lambda tf: [tf.boolean_mask(M, [False, True]), tf.boolean_mask(CUBE, M > 2),
                                tf.boolean_mask(CUBE, [True, False, True], 1)],
    "boolean_mask-wrong": lambda tf: tf.boolean_mask(M, [True]),
    "slice": lambda tf: [tf.slice(M, [0, 1], [-1, 2]), tf.strided_slice(M, [0, 1], [1, 3]),
                         tf.strided_slice(M, [1, 0], [2, 0], [1, -1], 2, 2, shrink_axis_mask=1)],
    "scatter_nd": lambda tf: tf.scatter_nd([[1], [1], [3]], [1, 2, 3], [4]),
    "tensor_scatter_nd": lambda tf: [
        getattr(tf, f"tensor_scatter_nd_{how}")(tf.constant(M), [[0, 1], [1, 2]], [9, -9])
        for how in ("update", "add", "sub", "max", "min")],
    "partition": lambda tf: [tf.dynamic_partition(M, [1, 0], 3), tf.unravel_index([5, 2], [2, 3]),
                             tf.dynamic_stitch([[1], [0, 2]], [[1.0], [2.0, 3.0]])],
    "sort": lambda tf: [tf.sort(x, axis, direction)
                        for x in (TIES, rand(2, 3, 2), u8([[0, 255, 3]]))
                        for axis in (0, -1) for direction in ("ASCENDING", "DESCENDING")],
    "argsort": lambda tf: [tf.argsort(TIES), tf.argsort(TIES, 0, "DESCENDING"),
                           tf.argsort(rand(2, 3, 4), 1), tf.argsort(i8([5, -128, 5]), stable=True)],
    "sort-direction": lambda tf: tf.sort(M, direction="up"),
    "searchsorted": lambda tf: [tf.searchsorted(M, [[2.0], [9.0]]),
                                tf.searchsorted([1, 2, 2], [2, 0], "right", tf.int64)],
    "unique": lambda tf: [tf.unique([2, 1, 2]).idx, tf.unique_with_counts(["b", "b"], tf.int64)],
    "histogram": lambda tf: [tf.histogram_fixed_width(M, [2.0, 5.0], 4),
                             tf.histogram_fixed_width_bins(M, [2.0, 5.0], 4),
                             tf.histogram_fixed_width_bins(-M, f32([-9, 0]))],
    "histogram-no-bins": lambda tf: tf.histogram_fixed_width_bins(M, [2.0, 5.0], -1),
    "edit_distance": edit_distances,
    "clip_by_value": lambda tf: [tf.clip_by_value(M, 2, [3, 4, 5]), tf.clip_by_value([1, 9], 5, 3)],
    "clip_by_value-wider": lambda tf: tf.clip_by_value(M[0], M, 9),
    "clip_by_norm": lambda tf: [tf.clip_by_norm(M, 2), tf.clip_by_norm(M, 5.0, [1]),
                                tf.clip_by_norm([0.0], 1), tf.clip_by_norm(3.0, 1)],
    "clip_by_global_norm": lambda tf: [tf.clip_by_global_norm([M, M[0]], 2),
                                       tf.clip_by_global_norm([M], 20, tf.constant(40.0)),
                                       tf.clip_by_global_norm([M, [np.inf]], 1.0)],
    "clip-slices": clipped_slices,
    "identities": lambda tf: [tf.identity(M), tf.identity_n([M, "a"]), tf.stop_gradient([1]),
                              tf.guarantee_const(M)],
    "division": lambda tf: [tf.realdiv(M, 2), tf.truncatediv([-7], 2), tf.truncatemod([-7], 2)],
    "bytes": lambda tf: [tf.bitcast(M, tf.uint8), tf.fingerprint(WORDS), tf.timestamp() > 1e9],
    "volume-patches": lambda tf: tf.extract_volume_patches(
        rand(1, 2, 2, 3, 1), [1, 2, 1, 2, 1], [1] * 5, "VALID"),
    "cast": lambda tf: [tf.cast([1.8, -2.2], "int32"), tf.cast(M, tf.bool), tf.cast(1 + 2j, float),
                        tf.cast(tf.Variable(1), tf.complex64), tf.cast(2**40, tf.float64)],
    "cast-string": lambda tf: tf.cast("1", tf.float32),
    "saturate_cast": lambda tf: [tf.saturate_cast([-1e20, 3.5, 1e20], dtype)
                                 for dtype in ("uint8", "int32", "float16", "float64")],
    "saturate_cast-integers": lambda tf: [
        tf.saturate_cast(x, dtype) for x in (i64([-(2**40), 200, 2**40]), u8([200]), i8([-1]))
        for dtype in ("int8", "uint32", "float16")],
    "complex": lambda tf: [tf.complex(M, 1.0), tf.complex(np.float64(1), np.float64(2))],
    "complex-integers": lambda tf: tf.complex(1, 2),
}
# fmt: on
CASES = [Script(label, call) for label, call in CALLS.items()]
