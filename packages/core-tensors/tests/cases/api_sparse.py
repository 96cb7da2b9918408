"""SparseTensor, tf.sparse and tf.sets."""

from composite_cases import expressions


def inputs(tf):
    sparse = tf.SparseTensor
    return {
        "S": sparse,
        "sp": tf.sparse,
        "a": sparse([[0, 1], [0, 3], [2, 0]], [1.0, -2.0, 3.0], [3, 4]),
        "b": sparse([[0, 1], [1, 1]], [-1.0, 5.0], [3, 4]),
        "ids": sparse([[0, 0], [0, 1], [1, 0]], [2, 0, 2], [2, 3]),
        "words": sparse([[0, 0], [1, 0], [1, 1]], ["a", "b", "c"], [2, 2]),
        "d": tf.constant([[1.0, 2.0, 0.0, 4.0], [0.0, 1.0, 0.0, 2.0], [3.0, 0.0, 5.0, 1.0]]),
        "r": tf.ragged.constant([[1, 1, 3], [], [2]]),
    }


CASES = expressions(
    inputs,
    """
repr(a), str(a.shape)
a.with_values([1, 2, 3]), S.from_value(a), repr(tf.SparseTensorSpec.from_value(a))
S([[0, 0]], [1, 2], [1, 1])
a * 2, a * d, a / [1.0, 2.0, 3.0, 4.0], ids / 2
tf.abs(a), tf.negative(a), tf.square(a)
tf.tanh(a), tf.sign(a), tf.sqrt(ids / 1), tf.cast(a, "int32")
tf.shape(a), tf.size(a), tf.rank(a), tf.shape(a, tf.int64), tf.identity(a)
sp.to_dense(a), sp.to_dense(words), sp.to_dense(ids, -1), sp.from_dense(d), sp.from_dense(["", "a"])
sp.to_dense(S([[1], [0]], [1, 2], [2]))
sp.to_dense([1])
sp.eye(2), sp.eye(3, 2, "int32"), sp.reorder(S([[1], [0]], [1, 2], [2]))
sp.reshape(a, [2, -1]), sp.reset_shape(b)
sp.reset_shape(a, [4, 4]), sp.transpose(a), sp.transpose(a, [0, 1])
sp.reshape(a, [5, -1])
sp.reshape(a, [5, 2])
sp.reset_shape(a, [2, 4])
sp.expand_dims(a), sp.expand_dims(a, 0), sp.expand_dims(a, -2)
sp.concat(0, [a, b]), sp.concat(-1, [a, b]), sp.concat(1, [a, sp.eye(2)], True), sp.concat(0, [a])
sp.split(a, 3, 1), sp.slice(a, [0, 1], [2, 9])
sp.retain(a, [True, False, True]), sp.fill_empty_rows(a, 9)
(m := sp.mask(tf.IndexedSlices(d, tf.constant([4, 7, 9])), [7])).values, m.indices
sp.add(a, b), sp.add(a, b, 0.5), sp.add(a, d), sp.add(d, b), sp.maximum(a, b), sp.minimum(a, b)
sp.add(d, d)
sp.map_values(tf.multiply, a, 2), sp.map_values(tf.add, a, y=a), sp.softmax(a)
sp.reduce_sum(a), sp.reduce_sum(a, 1, True), sp.reduce_sum(a, [0], output_is_sparse=True)
sp.reduce_max(a), sp.reduce_max(a, 0), sp.reduce_max(a, 1, True, True)
sp.sparse_dense_matmul(a, d, adjoint_b=True), sp.sparse_dense_matmul(a, d, adjoint_a=True)
sp.sparse_dense_matmul(d, a, adjoint_b=True), sp.sparse_dense_matmul(d, a, adjoint_a=True)
sp.sampled_addmm(tf.constant([[0, 1], [2, 0]]), tf.ones(2), tf.shape(d), d[:, :3], d, 2.0, 0.5)
sp.segment_sum(d, [0, 2], [0, 0])
sp.segment_mean(d, [0, 1], [1, 1], 3), sp.segment_sqrt_n(d, [0, 1], [0, 0])
sp.cross([words, ids]), sp.cross([words, tf.constant([["x"], ["y"]])], separator="+")
sp.cross_hashed([words, ids], 50), sp.cross_hashed([words], hash_key=3), sp.to_indicator(ids, 4)
sp.bincount([[1, 1], [2, 9]]), sp.bincount([[1, 1], [2, 9]], axis=-1, maxlength=5, minlength=4)
sp.bincount(r), sp.bincount(r, r * 2, -1), sp.bincount(r, axis=-1, binary_output=True)
sp.bincount(ids), sp.bincount(ids, ids.with_values([0.5, 1.0, 2.0]), -1)
sp.bincount([1], [1], binary_output=True)
tf.math.bincount(ids), tf.math.bincount(ids, axis=-1), tf.math.bincount(ids, ids, minlength=4)
tf.sets.union(ids, ids), tf.sets.intersection([[2, 5], [1, 3]], ids), tf.sets.size(ids)
tf.sets.difference([[1, 2]], [[2, 3]]), tf.sets.difference([[2, 5], [1, 3]], ids, False)
tf.sets.union(ids, [[7], [2]]), tf.sets.intersection(words, [["a"], ["c"]])
tf.sets.union(a, b)
""",
)
