"""RaggedTensor, tf.ragged, and the dense functions that take ragged arguments."""

import numpy as np

from composite_cases import expressions


def inputs(tf):
    ragged, RT = tf.ragged.constant, tf.RaggedTensor
    r = ragged([[3, 1, 4], [], [5, 9], [2]])
    return {
        "np": np,
        "R": ragged,
        "RT": RT,
        "r": r,
        "f": ragged([[0.5, -1.5, 2.0], [], [3.0, 0.25], [-2.0]]),
        "deep": ragged([[[1, 2], [3]], [], [[4], [5, 6, 7], []]]),
        "pairs": ragged([[[1, 2], [3, 4]], [], [[5, 6]]], ragged_rank=1),
        "even": RT.from_uniform_row_length(r, 2),
        "d": tf.constant([[5, 7, 0], [0, 3, 0], [6, 0, 0]]),
        "cube": tf.constant(np.arange(12, dtype="i4").reshape(2, 3, 2)),
        "Shape": type(tf.shape(r)),
        "Rows": type(tf.shape(r).row_partitions[0]),
    }


BUILDING = """
R([[1], [2.5]]), R([]), R([[]]), R([[], []], ragged_rank=2), R(3), R([1, 2]), R([["a"], []])
R([[[1, 2]], []], inner_shape=(2,)), R([np.array([1, 2]), np.array([3])], row_splits_dtype="int32")
R([[1, 2], [3, 4]], ragged_rank=0), R([[], []], "int64", inner_shape=(3,), ragged_rank=1)
R([1, [2]])
R([[[1], [2, 3]]], ragged_rank=1)
R([[1]], ragged_rank=2)
tf.ragged.range([3, 0, 2]), tf.ragged.range([0, 5], [3, 0], [1, -2]), tf.ragged.range(1, [2.5])
RT.from_row_splits([1, 2, 3], [0, 2, 2, 3]), RT.from_row_lengths(r, [3, 0, 1])
RT.from_row_starts([1, 2, 3], [0, 2, 3]), RT.from_row_limits([1, 2, 3], np.int32([0, 2, 3]))
RT.from_value_rowids([1, 2, 3], [0, 0, 2], 5), RT.from_value_rowids([], []), even
RT.from_nested_row_splits([1, 2], [[0, 2], [0, 0, 2]]), RT.from_nested_row_lengths([1], [[1], [1]])
RT.from_nested_value_rowids([1, 2], [[0, 1], [0, 1]], [3, 2]), RT.from_uniform_row_length([], 0, 2)
RT.from_row_splits([1, 2], [0, 3])
RT.from_row_splits([1, 2], [1, 2])
RT.from_row_splits([1, 2], [0, 3, 2])
RT.from_row_splits([1, 2], [])
RT.from_row_splits([1, 2], [0.0, 2.0])
RT.from_row_lengths([1, 2], [3, -1])
RT.from_value_rowids([1, 2], [1, 0])
RT.from_value_rowids([1, 2], [0, 3], 2)
RT.from_uniform_row_length([1, 2, 3], 2)
RT.from_tensor(d), RT.from_tensor(d, [1, 0, 9]), RT.from_tensor(d, padding=0)
RT.from_tensor(cube, ragged_rank=2), RT.from_tensor(cube, ([3, 1], [1, 0, 2, 1]))
RT.from_tensor(cube, padding=[4, 5]), RT.from_tensor(cube, padding=5, ragged_rank=2)
RT.from_sparse(r.to_sparse()), deep.to_sparse(), pairs.to_sparse()
RT.from_sparse(tf.SparseTensor([[0, 1]], [1], [1, 2]))
tf.ragged.row_splits_to_segment_ids([0, 2, 2, 3]), tf.ragged.segment_ids_to_row_splits([0, 2], 4)
tf.ragged.map_flat_values(tf.multiply, r, y=r), tf.ragged.map_flat_values(tf.add, 1, 2)
tf.ragged.map_flat_values(tf.add, r, R([[1], [2, 3], [4, 5], [6]]))
tf.ragged.cross([r, [["a"], ["b"], ["c"], ["d"]], r.to_sparse()])
tf.ragged.cross_hashed([r, r], 100), tf.ragged.cross_hashed([r], hash_key=7)
tf.ragged_fill_empty_rows([0, 2], [1, 2], 4, -1), tf.ragged_fill_empty_rows_grad([0, 2], [1, 2, 3])
"""
METHODS = """
r.nrows(), r.nrows("int32"), r.row_starts(), r.row_limits(), r.value_rowids(), r.row_lengths()
deep.row_lengths(2), deep.row_lengths(0), pairs.row_lengths(-1), deep.nested_row_lengths()
deep.nested_value_rowids(), deep.bounding_shape(), pairs.bounding_shape([2, 0]), r.bounding_shape(1)
r.with_values([0] * 6), deep.with_flat_values([[0]] * 7), deep.with_row_splits_dtype(tf.int32)
deep.merge_dims(0, 1), deep.merge_dims(1, 2), deep.merge_dims(0, -1), pairs.merge_dims(1, 2)
r.to_tensor(), r.to_tensor(-1, shape=[5, 2]), deep.to_tensor(shape=[None, 1, None])
pairs.to_tensor([8, 9]), R([["a"], []]).to_tensor(), r.to_tensor(shape=tf.constant([2, 4]))
[repr(x) for x in (r, f, deep, pairs, R([["a"], []]), R([[0] * 40, []]), R([[1], [2]]))]
[str(x.shape) for x in (r, deep, pairs, even, r[None], r[:, None], even[:, 1:], even[::-1])]
repr(deep.numpy()), repr(pairs.numpy()), str(deep.to_list()), list(deep)
repr(tf.type_spec_from_value(even))
tf.RaggedTensorSpec([None, None], "int32").is_compatible_with(r)
r[0], r[-1], r[2, 1], r[1:], r[:-2], r[3:1], r[::-1], r[::2], r[tf.constant(2)], r[9:]
r[:, 1:], r[:, :2], r[:, -2:], r[:, ::-1], r[:, 1::-1], r[:, -1:0:-1], r[:, ::2], r[:, 5:-9:-2]
deep[2], deep[2, 1], deep[:, :1, 1:], deep[..., :1], deep[2:, ..., None], deep[None, 0], deep[...]
pairs[..., 0], pairs[:, :, ::-1], pairs[0, 1], even[:, 1], even[:, -1, :1], even[1], even[:, :1]
r[:, 0]
r[1.5]
"""
ELEMENTWISE = """
r + 1, 2 - r, r * r, r / 2, r // 2, 10 % r, r**2, -f, abs(f), 2.0**f, np.int32(2) * r
r > 2, r <= r, 3 < r, r == 4
r != r, ~(r > 2), (r > 1) & (r < 5), (r > 4) | False, (r > 1) ^ (r > 3)
r == R([[1], [2]]), r != R([[1], [2]]), r == None
r + [[1], [2], [3], [4]], tf.constant([[1], [2], [3], [4]]) * r, r + [1], r + [[7]]
pairs + [10, 20], pairs + [[[1]], [[2]], [[3]]], deep + [[[1]], [[2]], [[3]]], r + [[[1]], [[2]]]
r[:, :, None] * tf.constant([1, 2]), r[:, None] + r[:, :, None]
r[:, None] * [[1], [2]], even + [[1], [2]], tf.constant([1, 2]) == r
r + [1, 2]
r + R([[1], [], [2, 3], [4]])
tf.abs(f), tf.exp(f), tf.sign(f)
tf.round(f), tf.sigmoid(f), tf.math.is_nan(f), tf.math.log_sigmoid(f)
tf.math.reciprocal_no_nan(f), tf.math.erfcinv(abs(f) / 4), tf.math.real(f), tf.math.angle(f)
tf.math.conj(f), tf.math.imag(f), tf.math.softplus(f), tf.math.bessel_i0(f), tf.math.ceil(f)
tf.nn.relu(f), tf.nn.relu6(f), tf.nn.leaky_relu(f), tf.nn.gelu(f), tf.nn.silu(f), tf.nn.elu(f)
tf.add(r, 1), tf.divide(r, r), tf.maximum(2, r), tf.pow(f, 2), tf.equal(r, 4), tf.complex(f, f)
tf.math.scalar_mul(2, r), tf.math.logical_xor(r > 1, r > 3), tf.bitwise.left_shift(r, 1)
tf.cast(f, "int32"), tf.saturate_cast(r * 99, "uint8"), tf.clip_by_value(r, 2, 4), tf.add_n([r, r])
tf.zeros_like(r), tf.ones_like(deep, "float32"), tf.identity(r), tf.bitcast(r, "uint32")
tf.where(r > 2), tf.where(r > 2, r, -1), tf.where([[True], [False], [False], [True]], r, -r)
tf.nn.dropout(f, 0.0), tf.nn.sigmoid_cross_entropy_with_logits(labels=f * 0, logits=f)
tf.image.adjust_brightness(f, 0.5), tf.image.convert_image_dtype(abs(f) / 4, "uint8")
tf.debugging.check_numerics(f, "f")
tf.debugging.assert_equal(r, r), tf.debugging.assert_less(r, 10)
tf.debugging.assert_equal(r, r + 1)
tf.image.stateless_random_brightness(f, 0.5, [1, 2]), tf.image.adjust_gamma(abs(f), 2.0)
tf.debugging.assert_near(f, f), tf.nn.experimental.stateless_dropout(f, 0.5, [1, 2])
"""
LAYOUT = """
tf.concat([r, r], 0), tf.concat([r, r], 1), tf.concat([[[0]] * 4, r], -1), tf.concat([r, [[7]]], 0)
tf.concat([deep, pairs], 1), tf.concat([deep, deep], 2), tf.concat([pairs, pairs], 2)
tf.concat([r, deep], 0)
tf.stack([r, r]), tf.stack([r, r * 2], 1), tf.stack([r, r * 2], 2), tf.stack([deep, pairs], 1)
tf.ragged.stack([[1, 2], [3]]), tf.ragged.stack([[1, 2], [3, 4]], 1), tf.ragged.stack([1, 2])
tf.ragged.stack([d, d[:1, :2]]), tf.ragged.stack([d, d], 1), tf.ragged.stack([cube, cube[:1]])
tf.tile(r, [2, 1]), tf.tile(r, [1, 3]), tf.tile(deep, [2, 2, 2]), tf.tile(pairs, [1, 0, 2])
[tf.expand_dims(deep, axis) for axis in range(-1, 3)], tf.expand_dims(pairs, 2)
tf.squeeze(r[None, :, None], [0, 2]), tf.squeeze(R([[1], [2]]), [1]), tf.squeeze(r[..., None], [-1])
tf.squeeze(r, [1])
tf.reverse(deep, [0, 2]), tf.reverse(pairs, [1, -1])
tf.split(r, 2), tf.split(r, [1, 3]), tf.split(pairs, 2, 2)
tf.size(deep), tf.rank(pairs), tf.one_hot(r, 3), tf.one_hot(pairs, 2, axis=2)
tf.gather(r, [2, 0]), tf.gather(deep, 2)
tf.gather(r, [[0], [3]]), tf.gather(d, R([[2], [], [0, 1]]))
tf.gather(r, R([[2, 1], [0]]))
tf.gather(d, R([[0], [1, 0]]), axis=1), tf.gather(pairs, [1], axis=2)
tf.gather(r, R([[2, 0], [], [1], []]), batch_dims=1), tf.gather(r[2:], [1, 0], batch_dims=1)
tf.gather(r[2:], [0, 0], axis=1), tf.gather(pairs, R([[1], [0], [0, 1]]), axis=2, batch_dims=1)
tf.gather(deep, deep[:, :, :1] * 0, batch_dims=2)
tf.gather(r, [4])
tf.gather_nd(deep, [[2, 1], [0, 0]]), tf.gather_nd(deep, [[2, 1, 2]])
tf.gather_nd(d, R([[[0, 1]], [[2, 0], [1, 1]]], ragged_rank=1)), tf.gather_nd(pairs, [[0, 1, 1]])
tf.ragged.boolean_mask(r, r > 2)
tf.ragged.boolean_mask(d, d > 3), tf.ragged.boolean_mask(deep, deep > 2)
tf.ragged.boolean_mask(r, [True, False, False, True]), tf.ragged.boolean_mask(cube, cube > 4)
tf.ragged.stack_dynamic_partitions([1, 2, 3], [2, 0, 2], 4)
tf.dynamic_partition(r, [1, 0, 1, 1], 2)
tf.ragged.stack_dynamic_partitions(r, r % 2, 2), tf.ragged.stack_dynamic_partitions(d, 1, 2)
tf.nn.embedding_lookup(tf.cast(d, "float32"), R([[2], [0, 1]]))
tf.image.resize(tf.ragged.stack([tf.ones([2, 3, 1]), tf.zeros([1, 2, 1])]), [2, 2])
"""
ARITHMETIC = """
[tf.reduce_sum(deep, axis) for axis in (None, 0, 1, 2, [0, 1], [1, -1], [])]
[tf.reduce_max(pairs, axis, keepdims=True) for axis in (0, 1, 2, [0, 2])]
tf.reduce_prod(r, 1), tf.reduce_min(f, 1), tf.reduce_mean(r, 1), tf.reduce_mean(deep, 0)
tf.reduce_all(r > 2, 1), tf.reduce_any(r > 4, 0), tf.reduce_any(deep > 9), tf.reduce_mean(f)
tf.reduce_sum(deep, keepdims=True), tf.map_fn(lambda row: row * 2, deep)
tf.map_fn(lambda n: tf.ones([n, 2]), r[0], tf.RaggedTensorSpec([None, 2], ragged_rank=0))
tf.map_fn(lambda row: row[1:], r), tf.map_fn(tf.size, r, fn_output_signature=tf.int32)
tf.math.reduce_variance(r, 1), tf.math.reduce_std(f, 0)
tf.math.unsorted_segment_sum(deep, [1, 0, 1], 3), tf.math.unsorted_segment_max(r, r % 2, 2)
tf.math.unsorted_segment_min(r, [0, 0, 1, 0], 2), tf.math.unsorted_segment_prod(r, [0, 0, 0, 0], 1)
tf.math.unsorted_segment_mean(f, [0, 1, 0, 1], 2)
tf.math.unsorted_segment_sqrt_n(f, [0, 1, 0, 1], 2)
tf.nn.softmax(f), tf.nn.softmax(tf.cast(pairs, "float32"), 1)
tf.cumsum(r, 1), tf.cumsum(r)
tf.cumsum(deep, 2, True, True), tf.cumsum(pairs, 2), tf.cumsum(deep, 1)
tf.math.bincount(r)
tf.math.bincount(r, f, maxlength=5, axis=-1), tf.math.bincount(deep, minlength=9)
tf.matmul(R([[1, 2], [3, 4]]), d[:2]), tf.matmul(pairs, tf.ones([3, 2, 4], "int32"))
tf.matmul(pairs, pairs, transpose_b=True), tf.matmul(pairs[::2], pairs[::2], transpose_a=True)
"""
SHAPES = """
[repr(tf.shape(x)) for x in (r, deep, pairs, even)], tf.shape(pairs)[0], tf.shape(pairs)[-1]
tf.zeros(tf.shape(deep)), tf.ones(tf.shape(pairs)[:2], "int32"), tf.fill(tf.shape(r), 7)
tf.reshape(tf.range(6), tf.shape(r)), tf.reshape(r, [2, 3]), tf.broadcast_to([[1]], tf.shape(r))
repr(tf.broadcast_dynamic_shape(Shape.from_tensor(r), Shape.from_lengths([2, 1, 1])))
repr(Shape.from_lengths([2, (1, 2), 3])), repr(Shape.from_lengths([2, 3, 4], 1)[:1])
repr(Shape([Rows.from_row_lengths([1, 2])], [3, 4])), Shape.from_tensor(even).is_uniform(1)
repr(Rows.from_uniform_row_length(2, 6)), Rows.from_row_lengths([2, 0, 3]).offsets_in_rows()
"""
CORNERS = """
(e := r[:0]), e + 1, e[:, 1:], e.to_tensor(), tf.concat([e, r], 0)
(e := r[:0]), tf.reduce_sum(e, 1), e.bounding_shape()
(e := R([[], []])), tf.reduce_max(e, 0), e.value_rowids(), tf.tile(e, [2, 2])
(e := R([[], []])), e.to_sparse(), repr(e)
(n := r.with_row_splits_dtype(tf.int32)) + n, n[1:, ::2], n[2], n[::2], tf.gather(n, [1, 2])
(n := deep.with_row_splits_dtype(tf.int32))[:, 1:], tf.reduce_sum(n, 1), tf.concat([n, n], 1)
(n := r.with_row_splits_dtype(tf.int32))[:, None], tf.tile(n, [2, 2])
(n := r.with_row_splits_dtype(tf.int32)), tf.stack([n, n]), n + [[1]] * 4
r[tf.constant(1) : tf.constant(3)], r[:, tf.constant(1) :], deep[-1, -2, -1]
deep[1:][1], deep[2:, 1:], deep[-9:9], deep[:0], even[:, ::-1], even[1:], even.merge_dims(0, 1)
r[:, ::0]
r[0, 5]
tf.gather(r, tf.constant([], "int32")), tf.gather(r, [3], axis=0), tf.gather(even, [1, 1])
tf.reduce_sum(even, 1), tf.reduce_sum(even, 0), even.to_tensor(), even.bounding_shape(), even * even
tf.expand_dims(r, 0) + tf.expand_dims(r, 0), R([[1], [2]]) + [[1], [2]], r + tf.Variable(2)
RT.from_tensor(d) + d, RT.from_tensor(d) + [1, 2, 3], RT.from_tensor(d[:, :1]) + r[:3]
f + 1, f * np.float32(2), f - np.ones([4, 1], "f4"), R([["a"], ["b", "c"]]) + "!", R([["a"]]) == "a"
r + 0.5
r + f
tf.concat([f, [[1.0]] * 4], 1), tf.concat([r], 1), tf.stack([r]), tf.concat([even, even], 0)
tf.cumsum(f, -1, reverse=True), tf.reduce_sum(r, tf.constant([1]))
tf.where(f > 0, f, 0.0), tf.where(r > 2, 1.0, 0.0), tf.where(True, r, 0), tf.where(deep > 3)
tf.nest.flatten(deep, expand_composites=True), tf.stop_gradient(even), str(tf.identity(even).shape)
RT.from_tensor([[1, 2], [3, 4]], padding=9), RT.from_tensor([["a", ""], ["", ""]], padding="")
RT.from_tensor(d, tf.constant([-1, 2, 1])), RT.from_tensor(d, row_splits_dtype=tf.int32)
RT.from_tensor(cube, (np.int64([3, 1]), np.int64([1, 0, 2, 1]))), RT.from_tensor(tf.zeros([0, 2]))
R([(1, 2), (3,)]), R([[True], []]), R([[1], []], "float64"), R([[2**40]])
R([np.float64([1, 2]), np.float64([3])]), R(np.ones([2, 2], "f4")), R([[[]]]), R([[], [[]]])
tf.matmul(tf.stack([pairs, pairs]), tf.stack([pairs, pairs]), transpose_b=True)
"""
CASES = expressions(
    inputs, BUILDING + METHODS + ELEMENTWISE + LAYOUT + ARITHMETIC + SHAPES + CORNERS
)
