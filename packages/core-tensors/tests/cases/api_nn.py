import numpy as np

from op_cases import Script, f16, f32, i32, i64, rand

LINE, PLANE, VOLUME = rand(2, 7, 2), rand(1, 5, 6, 2), rand(1, 3, 4, 4, 2)
LOGITS, SHARES = rand(2, 3, 4), rand(2, 3, 4, low=0, high=1)
TABLE, STEPS = rand(6, 3), rand(6, 3, 5)
ONES = [1, 1, 1, 1]


def parts(x):
    if hasattr(x, "nested_row_splits"):
        return [x.flat_values, *x.nested_row_splits]
    return [x.indices, x.values, x.dense_shape]


def call(name, label, *args, **kwargs):
    def run(tf):
        tensors = [tf.constant(x) if isinstance(x, np.ndarray) else x for x in args]
        return getattr(tf.nn, name)(*tensors, **kwargs)

    return Script(f"{name}-{label}", run)


def seeded(label, function):
    return Script(label, lambda tf: (tf.random.set_seed(3), function(tf))[1])


def embedded(label, function):
    """`function` gets sparse ids and weights, and then ragged ones."""

    def run(tf):
        places, splits = [[0, 0], [0, 1], [2, 0], [2, 1]], i64([0, 2, 2, 4, 4])
        values = i64([1, 4, 0, 5]), f32([2, 0.5, 1, 3])
        sparse = [tf.SparseTensor(places, x, [4, 2]) for x in values]
        ragged = [tf.RaggedTensor.from_row_splits(x, splits) for x in values]
        return [function(tf, tf.constant(TABLE), *pair) for pair in (sparse, ragged)]

    return Script(label, run)


def unsafe_ids(tf):
    places = [[0, 0, 0], [0, 0, 1], [0, 1, 0], [1, 1, 0], [1, 1, 1]]
    ids = tf.SparseTensor(places, i64([1, -1, 2, 3, 4]), [2, 2, 2])
    weights = tf.SparseTensor(places, f32([1, 2, -1, 0.5, 2]), [2, 2, 2])
    return [
        tf.nn.safe_embedding_lookup_sparse(tf.constant(TABLE), ids, weights, how, default)
        for how, default in [("mean", 5), ("sum", None)]
    ]


def sampled(name, **options):
    def run(tf):
        tf.random.set_seed(1)
        arguments = tf.constant(TABLE), tf.constant(rand(6)), i64([[1, 2], [0, 5]]), rand(2, 3)
        sample = i64([0, 2, 3]), f32([[0.5, 0.4], [0.9, 0.1]]), f32([0.9, 0.4, 0.3])
        loss = getattr(tf.nn, name)
        return [loss(*arguments, 3, 6, 2, values, **options) for values in (sample, None)]

    return Script(f"{name}-{options}", run)


def sparse_ctc(tf):
    labels = tf.SparseTensor([[0, 0], [0, 1], [1, 0], [2, 0]], i32([0, 3, 4, 1]), [3, 2])
    return tf.nn.ctc_loss(labels, tf.constant(STEPS), None, [6, 4, 5], blank_index=2)


def decoded(name, **options):
    def run(tf):
        paths, scores = getattr(tf.nn, name)(STEPS, [6, 4, 5], **options)
        return [parts(path) for path in paths], scores

    return Script(f"{name}-{options}", run)


def dilated(tf):
    def op(x, spatial, padding):
        return tf.nn.convolution(x, rand(3, 2, 2, 1), padding=padding)

    return [
        tf.nn.with_space_to_batch(PLANE, [2, 3], padding, op, [3, 2])
        for padding in ("SAME", "VALID", [[0, 0], [1, 2], [0, 1], [0, 0]])
    ]


def ragged_activations(tf):
    x = tf.RaggedTensor.from_row_splits(f32([-1, 2, 0.5]), [0, 1, 3])
    results = [f(x) for f in (tf.nn.gelu, tf.nn.silu, tf.nn.leaky_relu, tf.nn.relu)]
    results.append(tf.nn.sigmoid_cross_entropy_with_logits(x / 2, x))
    results.append(tf.nn.experimental.stateless_dropout(x, 0.5, [1, 2]))
    return list(map(parts, results))


def tensor_settings(tf):
    x, two = tf.Variable(PLANE), tf.constant(2.0)
    return [
        tf.nn.conv2d(x, rand(2, 2, 2, 1).astype("f8"), (1, 1), "VALID"),
        tf.nn.conv2d_transpose(x, rand(2, 2, 1, 2), [tf.shape(x)[0], 10, 12, 1], 2),
        tf.nn.moments(x, tf.constant([1, 2]), keepdims=True),
        tf.nn.embedding_lookup(x[0], tf.constant(1), two),
        tf.nn.weighted_cross_entropy_with_logits(x / 4, x, f32([1, 2])),
    ]


CASES = [
    Script("tensor-settings", tensor_settings),
    call("moments", "everything", LOGITS, None),
    call("moments", "no-axes", rand(1, 2), []),
    *(
        call(name, "values", rand(5) * 4)
        for name in ["relu", "relu6", "elu", "selu", "gelu", "silu", "crelu"]
    ),
    call("gelu", "approximate", rand(5), True),
    call("gelu", "integers", i32([1])),
    call("swish", "beta", rand(5), 2),
    call("leaky_relu", "integers", i32([-2, 3]), 0.1),
    Script("activations-ragged", ragged_activations),
    call("bias_add", "last", LINE, [1.0, 2.0]),
    call("bias_add", "first", PLANE, rand(5), "NCHW"),
    call("isotonic_regression", "rising", rand(5, 2), False, 0),
    call("isotonic_regression", "integers", i32([1, 3, 2])),
    call("conv1d", "stride", LINE, rand(3, 2, 2), 2, "SAME"),
    call("conv1d", "batches", rand(2, 2, 5, 2), rand(2, 2, 1), [1], "VALID", dilations=2),
    call("conv2d", "explicit", PLANE, rand(2, 2, 2, 1), [2, 1], [[0, 0], [1, 0], [0, 2], [0, 0]]),
    call("conv2d", "batches", rand(2, 1, 3, 3, 2), rand(2, 2, 2, 1), 1, "VALID"),
    call("conv2d", "three-strides", PLANE, rand(2, 2, 2, 1), [1, 1, 1], "VALID"),
    call("conv3d", "same", VOLUME, rand(2, 2, 2, 2, 1), [1, 1, 2, 2, 1], "SAME"),
    call("convolution", "dilated", PLANE, rand(2, 3, 2, 1), padding="SAME", dilations=[3, 2]),
    call("convolution", "line", LINE, rand(3, 2, 1), 2),
    call("convolution", "volume", VOLUME, rand(2, 2, 2, 2, 1), dilations=2),
    call("atrous_conv2d", "same", PLANE, rand(2, 2, 2, 1), 2, "SAME"),
    call("conv1d_transpose", "same", LINE, rand(3, 1, 2), [2, 14, 1], 2),
    call("conv2d_transpose", "valid", PLANE, rand(2, 2, 1, 2), i32([1, 6, 7, 1]), 1, "VALID"),
    call("conv3d_transpose", "same", VOLUME, rand(2, 2, 2, 1, 2), [1, 3, 4, 8, 1], [1, 1, 2]),
    call("conv_transpose", "line", LINE, rand(2, 1, 2), i32([2, 13, 1]), 2),
    call("atrous_conv2d_transpose", "valid", PLANE, rand(2, 2, 1, 2), [1, 7, 8, 1], 2, "VALID"),
    call("depthwise_conv2d", "dilated", PLANE, rand(2, 2, 2, 2), ONES, "SAME", dilations=[2, 3]),
    call("depthwise_conv2d_backprop_filter", "same", PLANE, [2, 2, 2, 1], PLANE, ONES, "SAME"),
    call(
        "depthwise_conv2d_backprop_input",
        "same",
        i32(PLANE.shape),
        rand(2, 2, 2, 1),
        PLANE,
        ONES,
        "SAME",
    ),
    call(
        "separable_conv2d",
        "strided",
        PLANE,
        rand(2, 2, 2, 2),
        rand(1, 1, 4, 3),
        [1, 2, 2, 1],
        "VALID",
    ),
    call("dilation2d", "same", PLANE, rand(2, 2, 2), ONES, "SAME", "NHWC", ONES),
    call("erosion2d", "dilated", PLANE, rand(2, 2, 2), ONES, "VALID", "NHWC", [1, 2, 1, 1]),
    Script("with_space_to_batch", dilated),
    *(
        call(f"{kind}_pool{suffix}", x.ndim, x, 2, [2], "SAME")
        for kind in ("avg", "max")
        for x in (LINE, PLANE, VOLUME)
        for suffix in ("", f"{x.ndim - 2}d")
    ),
    call("max_pool2d", "explicit", PLANE, (2, 3), 2, [[0, 0], [1, 1], [0, 1], [0, 0]]),
    call("pool", "dilated", PLANE, [2, 2], "MAX", dilations=[2, 3]),
    call("pool", "strided", LINE, [3], "AVG", [2], "SAME"),
    call("pool", "dilated-same", LINE, [3], "AVG", padding="SAME", dilations=[2]),
    call("max_pool_with_argmax", "valid", PLANE, 2, 2, "VALID"),
    seeded("fractional_max_pool", lambda tf: tf.nn.fractional_max_pool(PLANE, 1.5, True, seed=2)),
    seeded(
        "fractional_avg_pool", lambda tf: tf.nn.fractional_avg_pool(PLANE, [1, 2.0, 1.5, 1], seed=2)
    ),
    call("space_to_batch", "padded", LINE, [2], [[1, 0]]),
    call("space_to_depth", "blocks", rand(1, 2, 4, 1), 2),
    call("depth_to_space", "blocks", rand(1, 1, 2, 4), 2),
    seeded("dropout-seed", lambda tf: tf.nn.dropout(LOGITS, 0.4, seed=1)),
    seeded("dropout-noise", lambda tf: tf.nn.dropout(LOGITS, tf.constant(0.5), [2, None, 1])),
    call("dropout", "none", rand(3), 0),
    call("dropout", "all", rand(3), 1.0),
    call("dropout", "integers", i32([1]), 0.5),
    Script(
        "stateless_dropout", lambda tf: tf.nn.experimental.stateless_dropout(LOGITS, 0.3, [1, 2])
    ),
    Script(
        "general_dropout",
        lambda tf: tf.nn.experimental.general_dropout(
            LOGITS, 0.3, tf.random.Generator.from_seed(1).uniform
        ),
    ),
    call("moments", "axes", LOGITS, [0, -1]),
    call("moments", "half", f16([[300, 100], [0, 2]]), 1, keepdims=True),
    call("weighted_moments", "broadcast", LOGITS, [1], rand(3, 1, low=0)),
    call("sufficient_statistics", "shifted", LOGITS, [0, 1], f32(0.5)),
    call("normalize_moments", "shifted", f32(4), rand(3), rand(3, low=2, high=4), f32(1)),
    call("batch_normalization", "full", LOGITS, rand(4), SHARES[0, 0], rand(4, salt=1), 2.0, 1e-3),
    call(
        "batch_norm_with_global_normalization",
        "unscaled",
        PLANE,
        rand(2),
        f32([1, 2]),
        rand(2),
        None,
        0.1,
        False,
    ),
    call("lrn", "radius", PLANE, 1, 2, 0.5),
    call("softmax_cross_entropy_with_logits", "axis", SHARES, LOGITS, 1),
    call("softmax_cross_entropy_with_logits", "vector", [0, 1], f16([1, 2])),
    call("sparse_softmax_cross_entropy_with_logits", "batches", [[0, 1, 3], [2, 2, 0]], LOGITS),
    call("sparse_softmax_cross_entropy_with_logits", "one-hot", [[0, 1]], f32([[1, 2]])),
    call("sigmoid_cross_entropy_with_logits", "large", f32([0, 1, 0.3]), f32([200, -200, 0])),
    call("sigmoid_cross_entropy_with_logits", "shapes-differ", rand(2, 1), rand(2)),
    call("weighted_cross_entropy_with_logits", "weight", SHARES, LOGITS * 20, 3),
    call("log_poisson_loss", "full", f32([0, 1, 3.5]), rand(3), True),
    call("l2_loss", "values", LOGITS),
    call("compute_average_loss", "weighted", rand(3, 2), rand(3), 6),
    call("compute_average_loss", "plain", rand(3)),
    call("scale_regularization_loss", "list", [1.0, 2.5]),
    call("compute_accidental_hits", "some", i64([[1, 2], [0, 5]]), i64([0, 2, 3]), 2),
    sampled("nce_loss"),
    sampled("nce_loss", remove_accidental_hits=True),
    sampled("sampled_softmax_loss", seed=4),
    call("embedding_lookup", "max-norm", TABLE, [[5], [0]], 1.5),
    Script(
        "embedding_lookup-shards",
        lambda tf: tf.nn.embedding_lookup([tf.Variable(TABLE[:3]), tf.Variable(TABLE[3:])], [4, 1]),
    ),
    embedded(
        "embedding_lookup_sparse",
        lambda tf, table, ids, weights: [
            tf.nn.embedding_lookup_sparse(table, ids, given, how)
            for how in ("sum", None, "sqrtn")
            for given in (None, weights)
        ],
    ),
    embedded(
        "safe_embedding_lookup_sparse",
        lambda tf, *given: tf.nn.safe_embedding_lookup_sparse(*given, default_id=2, max_norm=1),
    ),
    Script("safe_embedding_lookup_sparse-invalid", unsafe_ids),
    call("ctc_loss", "dense", i32([[1, 1, 2], [4, 0, 0], [0, 0, 0]]), STEPS, [3, 1, 0], [6, 4, 5]),
    call(
        "ctc_loss", "blank-last", i64([[0, 3]]), rand(1, 4, 5), i64([2]), [4], False, blank_index=-1
    ),
    Script("ctc_loss-sparse", sparse_ctc),
    decoded("ctc_greedy_decoder", blank_index=0),
    decoded("ctc_beam_search_decoder", beam_width=4, top_paths=2),
    call("collapse_repeated", "rows", i32([[1, 1, 2, 2, 1], [3, 3, 4, 5, 5]]), i32([5, 3])),
    call("ctc_unique_labels", "rows", i32([[3, 4, 4, 3], [2, 1, 0, 0]])),
]
