"""TF1 graphs that the program builds itself. No file takes part."""

import functools

from graph_cases import Models
from op_cases import f32, i64, rand

MODELS = Models()
X = rand(4, 3)


@MODELS.files
def nothing(tf, folder):
    pass


def in_session(scenario):
    """Register `scenario(tf, v1, run)`, where `run(fetches, feeds)` is a step."""

    @functools.wraps(scenario)
    def steps(tf, folder):
        v1 = tf.compat.v1
        session = v1.Session(graph=tf.Graph())
        with session.graph.as_default():
            built = list(scenario(tf, v1, lambda *call: functools.partial(session.run, *call)))
        yield from built

    return MODELS.on_files(nothing)(steps)


@in_session
def training(tf, v1, run):
    x = v1.placeholder(tf.float32, [None, 3], name="x")
    w, b = tf.Variable(rand(3, 2), name="w"), tf.Variable(lambda: tf.zeros([2]))
    loss = tf.reduce_mean(tf.square(tf.nn.relu(x @ w + b) - 1))
    gradients = tf.gradients(loss, v1.trainable_variables())
    with tf.control_dependencies(gradients):
        step = tf.group([v.assign_sub(0.1 * g) for v, g in zip([w, b], gradients)])
    yield run(w)
    yield run(v1.global_variables_initializer())
    for _ in range(3):
        yield run([loss, step], {x: X})
    yield run({"w": w, "b": b})
    yield lambda: [w.name, b.name, w.op.name]


@in_session
def order_of_updates(tf, v1, run):
    count = tf.Variable(0, trainable=False)
    bumped = count.assign_add(1)
    with tf.control_dependencies([bumped]):
        after = tf.identity(count)
        with tf.control_dependencies(None):
            plain = tf.identity(count)
    yield run(count.initializer)
    for fetch in (bumped, after, plain, after, v1.assign(count, 9), v1.assign_sub(count, 2), plain):
        yield run(fetch)
    yield run(count.assign(v1.placeholder_with_default(5, [])))


@in_session
def names(tf, v1, run):
    x = v1.placeholder(tf.float32, [None, 3], name="x")
    with tf.name_scope("layer"):
        made = [tf.add(x, 1, name="out"), tf.add(x, 2, name="out"), tf.reduce_sum(x, name="sum")]
    made += [tf.nn.softmax(x * 2, name="scores"), tf.identity(x), tf.constant(1.0, name="one")]
    tf.nn.l2_normalize(x, 1, name="unit")
    yield lambda: [tensor.name for tensor in made]
    yield lambda: [str(tensor.shape) for tensor in made]
    yield run(["layer/out_1:0", "scores:0", "unit:0"], {"x:0": X})


@in_session
def gradients(tf, v1, run):
    a, x = tf.constant(2.0), v1.placeholder(tf.float32, [3])
    b, table = 3 * a, tf.Variable(X)
    yield run(table.initializer)
    yield run(tf.gradients(a * b, [a, b]))
    yield run(tf.gradients(a * b, [a, b], stop_gradients=[b]))
    yield run(tf.gradients([b, a * a], a, grad_ys=[2.0, 5.0]))
    unconnected = tf.gradients(b, x)
    yield lambda: unconnected
    yield run(tf.gradients(b, x, unconnected_gradients="zero"), {x: X[0]})
    yield run(tf.gradients(tf.gather(table, [2, 0]) ** 2, table)[0])
    yield run(tf.hessians(tf.reduce_prod(x) ** 2, x), {x: X[0]})
    _, power = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * x), (0, x))
    yield run(tf.gradients(tf.cond(a > 1, lambda: power, lambda: x), x), {x: X[0]})


@in_session
def queue(tf, v1, run):
    items = tf.queue.FIFOQueue(4, [tf.float32, tf.int64], shapes=[[], [2]])
    x = v1.placeholder(tf.float32, [])
    put, take = items.enqueue([x, [1, 2]]), items.dequeue()
    yield run(put, {x: 1.5})
    yield run(items.enqueue_many([f32([2, 3]), i64([[3, 4], [5, 6]])]))
    yield run(items.size())
    yield run(take)
    yield run(items.close())
    yield run(items.dequeue_many(2))
    yield run(take)


@in_session
def table_and_function(tf, v1, run):
    start = tf.lookup.KeyValueTensorInitializer(["a", "b"], f32([1, 2]))
    table, scale = tf.lookup.StaticHashTable(start, -1.0), tf.Variable(3.0)
    scaled = tf.function(lambda x: x * scale, autograph=False)(table[tf.constant(["b", "c"])])
    yield run([v1.tables_initializer(), v1.global_variables_initializer()])
    yield run([scaled, tf.gradients(scaled, scale)])
