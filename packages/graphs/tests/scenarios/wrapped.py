"""SavedModels that went through more than one tool: saved again, wrapped, or distributed."""

import functools
from pathlib import Path

from graph_cases import Models
from op_cases import f32

MODELS = Models()
X = f32([0.5, -1, 2])


def call_twice(tf, model, *arguments):
    for _ in range(2):
        yield functools.partial(model.serve, *map(tf.constant, arguments))
        yield lambda: model.signatures["serving_default"](*map(tf.constant, arguments))


def served(tf, root, function, dtype="float32", **options):
    root.serve = tf.function(function, input_signature=[tf.TensorSpec([None], dtype)], **options)
    return root, root.serve


@MODELS.module
def tf1_saved_again(tf):
    """As model hubs converted theirs: a TF1 graph, with its loops and tables, in a function."""
    v1 = tf.compat.v1
    Path("words.txt").write_text("red\ngreen\n")
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        words = v1.placeholder(tf.string, [None])
        lines = v1.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1)
        ids = v1.lookup.StaticHashTable(lines, 2).lookup(words)
        weights = v1.get_variable("weights", initializer=X, use_resource=True)
        y = v1.map_fn(lambda i: v1.cond(i > 0, lambda: weights[i], lambda: 7.0), ids, tf.float32)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, "tf1", {"x": words}, {"y": y}, v1.tables_initializer())
    v1.enable_control_flow_v2()
    root = tf.Module()
    root.inner = tf.saved_model.load("tf1")
    return served(tf, root, lambda x: root.inner.signatures["serving_default"](x), "string")


@MODELS.on(tf1_saved_again)
def tf1_in_a_function(tf, model):
    return call_twice(tf, model, ["green", "red", "blue"])


@MODELS.module
def tf2_saved_again(tf):
    inner = tf.Module()
    inner.count = tf.Variable(0.0)
    inner.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([2], [5.0]), 1.0)

    def scale(x):
        for item in x:
            inner.count.assign_add(inner.table.lookup(tf.cast(item, tf.int32)))
        return x * inner.count

    tf.saved_model.save(served(tf, inner, scale)[0], "tf2")
    root = tf.train.Checkpoint(inner=tf.saved_model.load("tf2"))
    return served(
        tf, root, lambda x: tf.map_fn(root.inner.serve, tf.stack([x, -x]), parallel_iterations=1)
    )


@MODELS.on(tf2_saved_again)
def calls_within_calls(tf, model):
    return call_twice(tf, model, X)


@MODELS.module
def distributed(tf):
    import tf_keras as keras

    root = tf.Module()
    with tf.distribute.MirroredStrategy(["CPU:0"]).scope():
        root.weight = tf.Variable(X)
        root.total = tf.Variable(
            1.0,
            synchronization=tf.VariableSynchronization.ON_READ,
            aggregation=tf.VariableAggregation.SUM,
        )
    root.half = keras.layers.Dense(2, kernel_initializer="ones", dtype="mixed_float16")

    @tf.custom_gradient
    def clipped(x):
        return tf.tanh(x), lambda slope: slope

    def serve(x):
        rows = tf.vectorized_map(lambda item: item * root.weight, x)
        return clipped(rows) + root.total, root.half(rows)

    return served(tf, root, serve, jit_compile=True)


@MODELS.on(distributed)
def mirrored_mixed_and_compiled(tf, model):
    return call_twice(tf, model, X)


@MODELS.module
def sharded(tf):
    from tensorflow.python.distribute.sharded_variable import ShardedVariable

    root = tf.Module()
    root.table = ShardedVariable([tf.Variable(X[:2]), tf.Variable(X[2:])])
    return served(tf, root, lambda ids: tf.nn.embedding_lookup(root.table, ids), "int32")


@MODELS.on(sharded)
def sharded_variable(tf, model):
    return call_twice(tf, model, [2, 0])


@MODELS.module
def recurrent_training(tf):
    """A training step, with the gradient of a Keras LSTM in it."""
    import tf_keras as keras

    keras.utils.set_random_seed(1)
    root, layer = tf.Module(), keras.layers.LSTM(2, return_sequences=True)
    layer.build((1, None, 1))
    root.weights = list(layer.weights)

    def train(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(layer(x[None, :, None]))
        for weight, slope in zip(root.weights, tape.gradient(loss, root.weights)):
            weight.assign_sub(slope)
        return loss

    return served(tf, root, train)


@MODELS.on(recurrent_training)
def lstm_training(tf, model):
    return call_twice(tf, model, X)


@MODELS.module
def wrapped_function(tf):
    root = tf.Module()
    root.count = tf.Variable(0.0)

    def write(x):
        root.count.assign_add(1.0)  # Nothing waits for it.
        return x * 2

    root.direct = tf.compat.v1.wrap_function(write, [tf.TensorSpec([None])])
    graph = root.direct.graph
    root.pruned = root.direct.prune(graph.inputs[0], {"y": graph.outputs[0]})
    return served(tf, root, lambda x: root.direct(x))


@MODELS.on(wrapped_function)
def unconnected_write(tf, model):
    for call in (model.serve, model.direct, model.pruned):
        yield functools.partial(call, tf.constant(X))
        yield lambda: model.count
