"""Small TF1 programs. Each takes `tf.compat.v1`, runs in a graph, and gives what it computed."""

from pathlib import Path

import numpy as np

ANSWERS = Path(__file__).parent / "data/v1_answers.jsonl"
IMAGE = np.arange(24, dtype="f").reshape(1, 3, 4, 2) / 7
MATRIX = np.array([[1, 5, 2], [7, 0, 3]], "f")


def fetched(tf, *tensors):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(tensors)


def older_parameters(tf):
    kernel, ones = IMAGE.reshape(2, 2, 2, 3), [1, 1, 1, 1]
    with tf.control_dependencies([tf.assert_less(MATRIX, 8.0, [MATRIX], message="Too large")]):
        total = tf.reduce_sum(MATRIX, reduction_indices=1, keep_dims=True)
    return fetched(
        tf,
        total,
        tf.argmax(MATRIX, dimension=1),
        tf.math.log(MATRIX + 1),
        tf.expand_dims(MATRIX, dim=1),
        tf.nn.conv2d(IMAGE, filter=kernel, strides=ones, padding="VALID"),
        tf.nn.depthwise_conv2d(IMAGE, kernel, ones, "VALID", rate=[2, 2]),
        tf.nn.max_pool(value=IMAGE, ksize=2, strides=2, padding="SAME"),
        tf.nn.in_top_k(MATRIX, [1, 1], 1),
        tf.gather(MATRIX, [2], None, "picked", 1),
        tf.py_func(np.sqrt, [MATRIX], tf.float32),
        tf.zeros_like(tensor=MATRIX),
    )


def older_meanings(tf):
    labels = tf.constant(MATRIX / 10)
    loss = tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=MATRIX)
    return tf.gradients(loss, labels) == [None], *fetched(
        tf,
        loss,
        tf.where([True, False], MATRIX, -MATRIX),
        tf.div([7, -7], 2),
        tf.div(7.0, 2),
        tf.to_int32(MATRIX / 2),
        tf.nn.dropout(MATRIX, 1.0),
        tf.cond(tf.constant(True), lambda: [tf.constant(1)], lambda: [tf.constant(2)]),
        tf.while_loop(lambda n: n < 3, lambda n: n + 1, [tf.constant(0)]),
        tf.image.resize_images(IMAGE[0], [2, 3]),
        tf.image.resize_images(IMAGE, [6, 20], 1, preserve_aspect_ratio=True),
        tf.image.resize_bilinear(IMAGE, [2, 2], align_corners=True),
        tf.sparse_to_dense([1], [3], [4]),
        tf.string_split(["a,b;;c", ""], ",;").indices,
        tf.strings.split("a b").indices,
    )


def shared_variables(tf):
    def layer():
        with tf.variable_scope(None, "layer", initializer=tf.constant_initializer([1, 2])):
            return tf.get_variable("w", [3], regularizer=tf.nn.l2_loss)

    with tf.variable_scope("net") as scope:
        first, second = layer(), layer()
        count = tf.get_variable("n", [], tf.int32, tf.ones_initializer, trainable=False)
    with tf.variable_scope(scope, reuse=True):
        again = layer()
    with tf.variable_scope("net", reuse=tf.AUTO_REUSE):
        drawn = tf.get_variable("d", [2, 3], initializer=tf.glorot_uniform_initializer(seed=1))
    names = [x.name for x in tf.trainable_variables()]
    losses = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
    changed = tf.scatter_add(second, [0], [5.0])
    return names, again is first, *fetched(tf, first, count, drawn, changed, losses[0])


def training(tf):
    results = []
    for optimizer in (
        tf.train.GradientDescentOptimizer(0.01),
        tf.train.MomentumOptimizer(0.01, 0.9, use_nesterov=True),
        tf.train.AdagradOptimizer(0.1),
        tf.train.AdamOptimizer(0.1),
    ):
        with tf.Graph().as_default(), tf.Session() as session:
            table, scale = tf.Variable(MATRIX.T), tf.Variable(0.5)
            rows, step = tf.placeholder(tf.int32, [None]), tf.train.get_or_create_global_step()
            train = optimizer.minimize(tf.nn.l2_loss(tf.gather(table, rows) * scale), step)
            session.run(tf.global_variables_initializer())
            for chosen in ([0, 0], [1], [2, 0]):
                session.run(train, {rows: chosen})
            results += session.run([table, scale, step])
    return results


def summaries(tf):
    with tf.name_scope("train"):
        tf.summary.scalar("the loss", 2.0), tf.summary.scalar("the loss", 3.0)
    tf.summary.histogram("weights", MATRIX)
    a, b, c = tf.Summary.FromString(*fetched(tf, tf.summary.merge_all())).value
    return [a.tag, b.tag, c.tag], [a.simple_value, b.simple_value, c.histo.sum]


def ragged_values(tf):
    value = tf.ragged.constant_value([[[1], []], [[2, 3]]])
    return value.row_splits, value.values.values, value.values.values.dtype.name


PROGRAMS = [summaries, ragged_values, older_parameters, older_meanings, shared_variables, training]


def answers(v1, program):
    with v1.Graph().as_default():
        return [np.asarray(x).tolist() for x in program(v1)]
