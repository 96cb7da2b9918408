"""Functions with branches and loops, which run alike on TensorFlow and on tailrace.

Each takes `tf`, a vector `x`, a count `n`, and a matrix variable `w`, and gives float tensors.
"""

import functools

import numpy as np

X = np.float32([0.5, -1, 0.25])
W = np.linspace(-0.9, 0.8, 9, dtype="f4").reshape(3, 3)
COUNTS = 0, 1, 3
PROGRAMS = {}
# Those that are checked to be one XLA program, with their gradients.
COMPILED = []


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def compiled(function):
    COMPILED.append(function.__name__)
    return program(function)


def turn(tf, y, w):
    return tf.tanh(tf.linalg.matvec(w, y))


def repeat(tf, n, step, state, **settings):
    """The state after `step(i, state)` for each i below n."""
    return tf.while_loop(
        lambda i, _: i < n, lambda i, s: (i + 1, step(i, s)), (0, state), **settings
    )[1]


@program
def branches(tf, x, n, w):
    def inner():
        return tf.cond(n > 2, lambda: tf.exp(x * x), lambda: tf.sin(x) * x)

    return tf.cond(n > 0, inner, lambda: turn(tf, x, w) * x)


@program
def numbered_branches(tf, x, n, w):
    functions = [lambda: (tf.exp(x), x), lambda: (turn(tf, x, w), tf.ones_like(x))]
    return tf.switch_case(n, functions, lambda: (x * x * x, tf.cos(x)))


@compiled
def recurrence(tf, x, n, w):
    def step(i, state):
        y = turn(tf, state[0] + x[i], w)
        return y, state[1].write(i, tf.reshape(y, tf.shape(x)))

    y, outputs = repeat(tf, tf.size(x), step, (x, tf.TensorArray(tf.float32, tf.size(x))))
    return y, outputs.stack()


@compiled
def branch_in_loop(tf, x, n, w):
    def step(i, y):
        return tf.cond(i < n, lambda: tf.reshape(turn(tf, y, w), tf.shape(y)), lambda: y * y + x)

    return repeat(tf, 3, step, x)


@program
def loop_in_branch(tf, x, n, w):
    def loop():
        return repeat(tf, 2, lambda i, y: tf.sin(y) * x * w[0, 1], x)

    return tf.cond(n > 0, loop, lambda: x * x)


@compiled
def loop_in_loop(tf, x, n, w):
    def outer(i, y):
        return tf.map_fn(lambda a: tf.sin(a * w[1, 2]), repeat(tf, 2, lambda j, z: z * y + x, y))

    return repeat(tf, 2, outer, x, shape_invariants=(tf.TensorShape([]), tf.TensorShape([None])))


@program
def maps_and_folds(tf, x, n, w):
    totals = tf.scan(lambda total, row: tf.tanh(total * row), w, x, reverse=True)
    mapped = tf.map_fn(
        lambda pair: pair[0] * pair[1] ** 2, (totals, x), fn_output_signature=x.dtype
    )
    return mapped, tf.foldr(lambda a, b: tf.sin(a) * b, x), tf.scan(lambda a, b: a * b, x)


@compiled
def call_in_loop(tf, x, n, w):
    cell = tf.function(lambda y: tf.reshape(turn(tf, y, w), tf.shape(y)) * y, autograph=False)
    return repeat(tf, 3, lambda i, y: cell(y) + x, x)


@compiled
def counting_down_until_small(tf, x, n, w):
    def goes_on(i, y):
        return tf.logical_and(i >= 1, tf.reduce_sum(y * y) > 0.1)

    return tf.while_loop(goes_on, lambda i, y: (i - 2, y * x), (7, x))[1]


@program
def reads_what_it_wrote(tf, x, n, w):
    array = tf.TensorArray(tf.float32, 4, clear_after_read=False, element_shape=[]).write(0, x[0])
    return repeat(tf, 3, lambda i, a: a.write(i + 1, tf.sin(a.read(i)) * x[i]), array).stack()


@compiled
def appending(tf, x, n, w):
    def step(i, state):
        y, first, second = state
        return turn(tf, y, w) * x, first.write(i, y), second.write(second.size(), y[0] * y[1])

    first, second = (tf.TensorArray(tf.float32, 0, dynamic_size=True) for _ in range(2))
    _, first, second = repeat(tf, tf.size(x), step, (x, first, second.write(0, x[0])))
    return first.stack(), second.stack()


@program
def counted_by_an_argument(tf, x, n, w):
    def step(i, state):
        a, b, _ = state
        return b * x, tf.sin(a) + tf.gather(w, i % 3), x * x

    return repeat(tf, n, step, (x, tf.zeros_like(x), x))[1:]


@program
def until_large(tf, x, n, w):
    def goes_on(y):
        return tf.reduce_sum(y * y) < tf.cast(n, tf.float32)

    return tf.while_loop(goes_on, lambda y: [y * (1.2 + w[0] ** 2)], [x], maximum_iterations=2**30)


@program
def growing(tf, x, n, w):
    def step(i, state):
        y, _, array = state
        return tf.concat([tf.sin(y), x * w[0]], 0), y * y, array.write(i, tf.reduce_sum(y * y))

    array = tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[])
    loose = tf.TensorShape([]), (tf.TensorShape([None]), tf.TensorShape([None]), None)
    y, last, array = repeat(tf, n, step, (x, x, array), shape_invariants=loose)
    return y, last, array.stack()


@program
def triangle(tf, x, n, w):
    return repeat(tf, n, lambda i, y: repeat(tf, i, lambda j, z: tf.sin(z * y) + w[0, 0], y), x)


@program
def changes_the_variable(tf, x, n, w):
    def step(i, y):
        y = y * tf.sin(w[0, 0] * y)
        w.assign(w * 0.5)
        return y

    return repeat(tf, n, step, x)


def make(tf, name, w=None):
    """A program as a function of `x` and `n`, and its variable."""
    w = tf.Variable(W) if w is None else w
    return lambda x, n: PROGRAMS[name](tf, x, n, w), w


def traced(tf, function):
    specs = [tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)]
    return tf.function(function, input_signature=specs, autograph=False)


def derivatives(tf, function, w, order):
    """What gives a function's results, and gradients up to this order, from tapes around it."""

    def run(x, n, order=order):
        if not order:
            return [tf.nest.flatten(function(x, n))]
        with tf.GradientTape() as tape:
            tape.watch(x)
            lower = run(x, n, order - 1)
            loss = tf.add_n([tf.reduce_sum(tf.sin(y)) for y in lower[-1]])
        found = tape.gradient(loss, [x, w], unconnected_gradients="zero")
        return [*lower, list(map(tf.convert_to_tensor, found))]

    return lambda x, n: run(x, n)


def module(tf):
    """Every program as a `tf.function`, over one variable."""
    root = tf.Module()
    root.w = tf.Variable(W)
    for name in PROGRAMS:
        setattr(root, name, traced(tf, make(tf, name, root.w)[0]))
    return root


def calls(tf, function, w):
    """The steps that call a function for each count."""

    def step(n):
        w.assign(W)
        return function(tf.constant(X), tf.constant(n))

    return [functools.partial(step, n) for n in COUNTS]
