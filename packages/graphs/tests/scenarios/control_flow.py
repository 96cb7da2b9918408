"""Graphs with conditionals, loops and variables, each as TF1 and as TF2 writes it."""

import numpy as np

from graph_cases import Models
from op_cases import f32

MODELS = Models()
graph = MODELS.graph
X = f32([0.5, -1, 2])
SEQUENCES = np.linspace(-1, 1, 24, dtype="f4").reshape(2, 4, 3)


def inputs(tf):
    return tf.placeholder(tf.float32, [None], "x"), tf.placeholder(tf.int32, [], "n")


def counter(tf, name="count"):
    return tf.get_variable(name, initializer=0.0)


def for_n(*counts):
    return [{"x": X, "n": n} for n in counts]


@graph(*for_n(0, 1, 2, 5))
def cond_in_cond(tf):
    x, n = inputs(tf)
    nested = tf.cond(n > 1, lambda: tf.cond(n > 3, lambda: x * 2, lambda: x[:1]), lambda: -x)
    cases = [(tf.equal(n, 1), lambda: x + 1), (tf.equal(n, 2), lambda: x * x)]
    return nested, tf.case(cases, lambda: x, exclusive=True), tf.gradients(nested, x)


@graph(*for_n(0, 4))
def cond_in_while(tf):
    x, n = inputs(tf)

    def body(i, y):
        return i + 1, tf.cond(tf.equal(i % 2, 0), lambda: tf.sin(y) * x, lambda: y + x)

    _, y = tf.while_loop(lambda i, _: i < n, body, (0, x))
    return y, tf.gradients(y, x)


@graph(*for_n(0, 3))
def while_in_cond(tf):
    x, n = inputs(tf)

    def loop():
        return tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, y * x), (0, x))[1]

    y = tf.cond(n > 1, loop, lambda: x * 3)
    return y, tf.gradients(y, x)


@graph(*for_n(0, 3))
def while_in_while(tf):
    x, n = inputs(tf)

    def outer(i, y):
        inner = tf.while_loop(lambda j, _: j <= i, lambda j, z: (j + 1, tf.tanh(z) + x), (0, y))
        return i + 1, inner[1]

    _, y = tf.while_loop(lambda i, _: i < n, outer, (0, x))
    return y, tf.gradients(y, x)


@graph(*for_n(0, 3))
def growing_shapes(tf):
    x, n = inputs(tf)
    shapes = tf.TensorShape([]), tf.TensorShape([None])
    return tf.while_loop(
        lambda i, _: i < n, lambda i, y: (i + 1, tf.concat([y, x[: i + 1]], 0)), (0, x), shapes
    )


@graph(*for_n(0, 3))
def work_in_the_condition(tf):
    """What the condition computes happens once a turn, even if the body uses it too."""
    _, n = inputs(tf)
    count = counter(tf)

    def goes_on(i):
        with tf.control_dependencies([tf.assign_add(count, 1.0)]):
            return tf.identity(i) < n

    last = tf.while_loop(goes_on, lambda i: (i + 1,), (0,), parallel_iterations=1)
    return {"run": last, "count": count}


@graph(*for_n(0, 2))
def invalid_work_in_a_loop_that_never_turns(tf):
    x, n = inputs(tf)
    table, index = tf.get_variable("table", initializer=X), tf.get_variable("at", initializer=7)
    return tf.while_loop(
        lambda i, _: i < n, lambda i, y: (i + 1, y + tf.gather(table * 2, index)), (0, x)
    )


@graph(*for_n(1), {"x": f32([]), "n": 0})
def higher_order(tf):
    x, _ = inputs(tf)
    mapped = tf.map_fn(lambda item: item * item + 1, x)
    scanned = tf.scan(lambda total, item: total * 0.5 + item, x, 1.0)
    words = tf.map_fn(lambda item: tf.as_string(item, precision=1), x, tf.string)
    folded = tf.foldr(lambda total, item: total * item, x, 1.0)
    return {"values": [mapped, scanned, words, folded], "slope": tf.gradients([mapped, scanned], x)}


@graph({"x": SEQUENCES, "lengths": [4, 2]}, {"x": SEQUENCES, "lengths": [0, 1]})
def dynamic_rnn_training(tf):
    x = tf.placeholder(tf.float32, [None, None, 3], "x")
    lengths = tf.placeholder(tf.int32, [None], "lengths")
    cells = tf.nn.rnn_cell.LSTMCell(2), tf.nn.rnn_cell.GRUCell(2)
    outputs, states = tf.nn.bidirectional_dynamic_rnn(*cells, x, lengths, dtype=tf.float32)
    loss = tf.reduce_sum(outputs[0] * outputs[1]) + tf.reduce_sum(states[1])
    step = tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss)
    return {"predict": [outputs, states, tf.gradients(loss, x)], "train": step}


@graph({"x": SEQUENCES[None], "training": True}, {"x": SEQUENCES[None]})
def batch_norm_training(tf):
    x = tf.placeholder(tf.float32, [None, 2, 4, 3], "x")
    training = tf.placeholder_with_default(False, [], "training")
    y = tf.layers.batch_normalization(x, momentum=0.5, training=training)
    y = tf.layers.dense(tf.layers.flatten(y), 2)
    y = tf.layers.batch_normalization(y, momentum=0.5, training=training)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = tf.train.GradientDescentOptimizer(0.01).minimize(
            tf.reduce_sum(y * y + y), tf.train.get_or_create_global_step()
        )
    return {"train": step, "state": [y, tf.global_variables()]}


@graph({"ids": [[1, 3], [3, 4]]})
def embedding_training(tf):
    ids = tf.placeholder(tf.int32, [None, 2], "ids")
    table = tf.get_variable("table", [5, 2], partitioner=tf.fixed_size_partitioner(2))
    loss = tf.reduce_sum(tf.square(tf.nn.embedding_lookup(table, ids) - 1))
    averages = tf.train.ExponentialMovingAverage(0.5, zero_debias=True)
    with tf.control_dependencies([tf.train.AdamOptimizer(0.1).minimize(loss)]):
        step = averages.apply([loss])
    return {"train": step, "state": [loss, averages.average(loss), tf.convert_to_tensor(table)]}


@graph(*for_n(0, 3))
def writes_in_branches_and_loops(tf):
    x, n = inputs(tf)
    count, total = counter(tf), counter(tf, "total")
    branch = tf.cond(n > 0, lambda: tf.assign_add(count, 1.0), lambda: tf.assign_sub(count, 5.0))

    def body(i):
        with tf.control_dependencies([tf.assign_add(total, x[i])]):
            return (i + 1,)

    loop = tf.while_loop(lambda i: i < n, body, (0,), parallel_iterations=1)
    return {"write": [branch, loop], "read": [count, total]}


@graph(*for_n(1, 7, 2))
def failed_checks(tf):
    """A write that is ordered before a failure stays, and one after it does not happen."""
    x, n = inputs(tf)
    text = tf.gather(["1", "one"], n // 7)
    steps = {}
    for name, check in {
        "assert": lambda: tf.Assert(n < 3, [n]),
        "gather": lambda: tf.gather(x, n),
        "host": lambda: tf.strings.to_number(text),
    }.items():
        before, after = counter(tf, f"{name}_before"), counter(tf, f"{name}_after")
        with tf.control_dependencies([tf.assign_add(before, 1.0)]):
            checked = check()
        with tf.control_dependencies([checked]):
            steps[name] = [checked, tf.assign_add(after, 1.0)]
        steps[f"{name} state"] = [before, after]
    return steps


@graph(*for_n(2, 1000))
def failure_ends_its_loop(tf):
    x, n = inputs(tf)
    total = counter(tf, "total")

    def body(i):
        with tf.control_dependencies([tf.assign_add(total, tf.gather(x, i))]):
            return (i + 1,)

    loop = tf.while_loop(lambda i: i < n, body, (0,), parallel_iterations=1)
    return {"run": loop, "total": total}


@graph()
def dependent_initializers(tf):
    first = tf.get_variable("first", [2])
    current = tf.cond(
        tf.is_variable_initialized(first), first.read_value, lambda: first.initial_value
    )
    second = tf.get_variable("second", initializer=current * 2)
    unset = tf.get_variable("unset", [2], collections=["unset"])
    report = tf.report_uninitialized_variables([first, unset])
    return {"set": [first, second, report], "unset": unset + 1}


@graph(*for_n(1))
def metrics(tf):
    x, _ = inputs(tf)
    mean, accuracy = tf.metrics.mean(x), tf.metrics.accuracy(x > 0, x > 1)
    return {"update": [mean[1], accuracy[1]], "read": [mean[0], accuracy[0]]}


@graph(*for_n(3))
def seeded_randomness(tf):
    x, n = inputs(tf)

    def body(i, y):
        return i + 1, y + tf.random.uniform([], seed=3)

    noisy = tf.while_loop(lambda i, _: i < n, body, (0, x), parallel_iterations=1)
    return noisy, tf.nn.dropout(x, rate=0.5, seed=1), tf.random.normal([2], seed=2)


@graph(*for_n(0, 1), versions=[1])
def dead_tensors(tf):
    x, n = inputs(tf)
    off, on = tf.raw_ops.Switch(data=x, pred=n > 0)
    never = tf.raw_ops.Switch(data=on, pred=n > 5)[1]
    merged = tf.raw_ops.Merge(inputs=[off * 2, on + 1])
    sometimes = tf.raw_ops.Merge(inputs=[off, never])[0]
    again = tf.raw_ops.Merge(inputs=[tf.exp(sometimes), on])
    return {"dead": on * 2, "merged": list(merged), "maybe": sometimes + 1, "again": list(again)}


@graph(*for_n(2), versions=[1])
def temporary_variables(tf):
    x, _ = inputs(tf)

    def accumulate(y):
        ref = tf.raw_ops.TemporaryVariable(shape=[3], dtype=tf.float32)
        zeroed = tf.assign(ref, tf.zeros_like(y))
        with tf.control_dependencies([tf.assign_add(zeroed, term, True) for term in (y, y * 2)]):
            return tf.raw_ops.DestroyTemporaryVariable(ref=zeroed, var_name=ref.op.name)

    limited = tf.get_variable("limited", initializer=0)
    return {"sum": [accumulate(x), tf.accumulate_n([x, x])], "count": tf.count_up_to(limited, 1)}


@graph(*for_n(0, 2))
def defun_calls(tf):
    from tensorflow.python.framework.function import Defun

    x, n = inputs(tf)
    weight = tf.get_variable("weight", initializer=2.0, use_resource=True)
    pair = Defun(tf.float32, func_name="Pair")(lambda y: tuple(tf.unstack(y * weight, 3)[:2]))

    @Defun(tf.float32, tf.int32, func_name="Power")
    def power(y, times):
        loop = tf.while_loop(lambda i, _: i < times, lambda i, z: (i + 1, z * y), (0, y))
        return tf.cond(times > 0, lambda: loop[1], lambda: -y)

    return pair(x), power(x, n), power(x + 1, n)


@graph(*for_n(0, 1), versions=[1])
def a_variable_as_the_predicate(tf):
    x, n = inputs(tf)
    training, average = tf.get_variable("training", initializer=False), counter(tf, "average")

    def update():
        with tf.control_dependencies([tf.assign_add(average, tf.reduce_mean(x))]):
            return x * 2, tf.identity(average)

    scaled, shift = tf.cond(training, update, lambda: (x, average))
    return {
        "set": tf.assign(training, n > 0),
        "run": tf.cond(training, lambda: scaled - shift, lambda: x),
    }


@graph({"x": SEQUENCES[0], "n": 2}, {"x": SEQUENCES[1], "n": 9})
def decoding(tf):
    """Loops as detectors and decoders have them: shapes and ends that depend on the data."""
    x, n = tf.placeholder(tf.float32, [None, 3], "x"), tf.placeholder(tf.int32, [], "n")
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([0, 1], ["a", "b"]), "?")

    def padded(row):
        kept = tf.boolean_mask(row, row > -0.5)
        short = tf.size(kept) < 2
        with tf.control_dependencies([tf.assert_less(tf.size(kept), 4)]):
            return tf.cond(short, lambda: tf.pad(kept, [[0, 2 - tf.size(kept)]]), lambda: kept[:2])

    def step(i, done, words):
        best = tf.argmax(tf.sin(x[i] * 9), output_type=tf.int32)
        return i + 1, done | (i >= n), words.write(i, table.lookup(best))

    start = 0, False, tf.TensorArray(tf.string, 0, dynamic_size=True)
    words = tf.while_loop(lambda i, done, _: ~done, step, start, maximum_iterations=tf.shape(x)[0])
    return tf.map_fn(padded, x), words[2].stack()


@graph(*for_n(2))
def unconnected_writes(tf):
    """Outside `tf.function`, a write that nothing waits for."""
    from tensorflow.python.framework.function import Defun

    x, n = inputs(tf)
    counts = [tf.get_variable(name, initializer=0.0, use_resource=True) for name in "abc"]

    def write(index, y):
        counts[index].assign_add(1.0)
        return y * 2

    return {
        "branch": tf.cond(n > 0, lambda: write(0, x), lambda: x),
        "loop": tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, write(1, y)), (0, x)),
        "call": Defun(tf.float32, func_name="Write")(lambda y: write(2, y))(x),
        "counts": counts,
    }
