"""Uses of tapes, accumulators and custom gradients that run alike on TensorFlow and on tailrace.

A scenario is a function of `tf`. `tools/record_gradients.py scenarios` records what each returns
or raises. Those marked `traced` are also run within `tf.function`.
"""

import threading

import numpy as np

from op_cases import rand
from rule_cases import summary

SCENARIOS = {}
V, M = rand(3), rand(2, 3)


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def traced(function):
    """For a function of `tf`, a vector and a variable. In the graph the vector has no size."""

    def inputs(tf):
        return tf.constant(V), tf.Variable(rand(3, salt=1))

    def in_graph(tf):
        x, w = inputs(tf)
        specs = [tf.TensorSpec([None])]
        return tf.function(lambda x: function(tf, x, w), input_signature=specs, autograph=False)(x)

    SCENARIOS[function.__name__] = lambda tf: function(tf, *inputs(tf))
    SCENARIOS[f"{function.__name__}-traced"] = in_graph
    return function


def refusal(function, *arguments, **options):
    """The result, or the name of the error."""
    try:
        return function(*arguments, **options)
    except (ValueError, TypeError, RuntimeError, LookupError) as error:
        return type(error).__name__


def outcome(tf, name):
    def plain(leaf):
        if isinstance(leaf, (tf.RaggedTensor, tf.SparseTensor)):
            return [type(leaf).__name__, *plain(leaf.values)]
        return (
            summary(tf, leaf) if tf.is_tensor(leaf) or isinstance(leaf, np.ndarray) else [leaf, []]
        )

    return [plain(leaf) for leaf in tf.nest.flatten(refusal(SCENARIOS[name], tf))]


def taped(tf, f, *xs, **options):
    """A tape that has watched `f(*xs)`, and the result."""
    with tf.GradientTape(**options) as tape:
        tape.watch(xs)
        return tape, f(*xs)


def grad(tf, f, *xs, also=(), **options):
    tape, y = taped(tf, f, *xs)
    return tape.gradient(y, [*xs, *also], **options)


def derivative(tf, f):
    return lambda x: grad(tf, f, x)[0]


def jvp(tf, f, x, tangent):
    with tf.autodiff.ForwardAccumulator(x, tangent) as accumulator:
        y = f(x)
    return accumulator.jvp(y)


# The tape


@scenario
def used_twice(tf):
    tape, y = taped(tf, tf.sin, x := tf.constant(V))
    return tape.gradient(y, x), refusal(tape.gradient, y, x), refusal(tape.jacobian, y, x)


@scenario
def entered_again(tf):
    tape, y = taped(tf, tf.sin, x := tf.constant(V))
    with tape:
        z = y * y
    first = tape.gradient(z, x)
    with tape:
        forgotten = x * x
        tape.watch(x)
        y = x * x * x
    return first, tape.gradient([forgotten, y], x)


@scenario
def misuse(tf):
    x, fresh = tf.constant(V), tf.GradientTape()
    tape, y = taped(tf, tf.sin, x, persistent=True)
    found = [refusal(fresh.gradient, y, x), refusal(fresh.stop_recording().__enter__)]
    found += [refusal(tape.reset), refusal(tape.stop_recording().__enter__)]
    found += [refusal(tape.gradient, None, x), refusal(tape.watch, 1.0), refusal(tape.watch, V)]
    found += [refusal(tape.gradient, y, x, unconnected_gradients="some")]
    with tape:
        return found, refusal(tape.__enter__)


@scenario
def odd_sources(tf):
    tape, y = taped(tf, tf.sin, x := tf.constant(V), persistent=True)
    return [refusal(tape.gradient, y, sources) for sources in (None, [x, None], [], [x, x])]


@scenario
def odd_targets(tf):
    tape, y = taped(tf, tf.sin, x := tf.constant(V), persistent=True)
    return [refusal(tape.gradient, target, x) for target in ([], [y, y], {"a": y, "b": x})]


@scenario
def own_gradient(tf):
    x, unwatched, w = tf.constant(V), tf.constant(M), tf.Variable(2.0)
    tape, _ = taped(tf, lambda x: x * w, x, persistent=True)
    return tape.gradient(x, x), tape.gradient(unwatched, unwatched), tape.gradient(w, w)


@scenario
def integers(tf):
    x, n = tf.constant(V), tf.constant([1, 2, 3])
    tape, y = taped(tf, lambda x, n: [x * tf.cast(n, "float32"), n * n], x, n, persistent=True)
    with tape:
        rounded = tf.cast(tf.cast(x, "int32"), "float32")
    found = tape.gradient(y, [x, n]), tape.gradient(y[1], n), tape.gradient(rounded, x)
    return found, tape.gradient(y, n, unconnected_gradients="zero")


@traced
def intermediate_sources(tf, x, w):
    with tf.GradientTape() as tape:
        y = x * w
        z = tf.sin(y) * y
    return tape.gradient(z, {"y": y, "w": [w], "x": x})


@traced
def unconnected(tf, x, w):
    zero = tf.UnconnectedGradients.ZERO
    return grad(tf, tf.stop_gradient, x, also=[w]), grad(
        tf, tf.stop_gradient, x, also=[w], unconnected_gradients=zero
    )


@traced
def output_gradients(tf, x, w):
    return grad(tf, lambda x: [x * x, tf.sin(x), x], x, output_gradients=[w, x, V])


@traced
def paused(tf, x, w):
    with tf.GradientTape() as outer, tf.GradientTape() as inner:
        y = x * w
        with inner.stop_recording():
            z = tf.sin(w)
        y *= z
    return inner.gradient(y, w), outer.gradient(y, w)


@traced
def reset(tf, x, w):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = x * w
        tape.reset()
        count = len(tape.watched_variables())
        y += w * w
    return tf.constant(count), tape.gradient(y, [x, w])


@scenario
def asked_while_recording(tf):
    x = tf.constant(V)
    with tf.GradientTape(persistent=True) as lasting, tf.GradientTape() as once:
        lasting.watch(x)
        once.watch(x)
        y = x**4
        first = once.gradient(y, x)
        second = lasting.gradient(first, x)
    return first, second, lasting.gradient(second, x)


@scenario
def watched_variables(tf):
    a, b, c = (tf.Variable(1.0, name=name) for name in "abc")
    frozen, whole = tf.Variable(2.0, trainable=False, name="frozen"), tf.Variable(1, name="whole")
    with tf.GradientTape() as tape, tf.GradientTape(watch_accessed_variables=False) as choosy:
        choosy.watch([frozen, c])
        y = c * frozen * a * b * tf.cast(whole, "float32")
    found = [t.gradient(y, [a, c, frozen]) for t in (tape, choosy)]
    return found, [" ".join(v.name for v in t.watched_variables()) for t in (tape, choosy)]


@scenario
def assigned_while_recording(tf):
    w = tf.Variable(V)
    with tf.GradientTape() as tape:
        y = w * w
        w.assign(w * 3)
        y *= w
    return tape.gradient(y, w)


@traced
def gathered(tf, x, w):
    with tf.GradientTape(persistent=True) as tape:
        rows = tf.gather(w, [2, 0, 2]) * tf.gather(w, [1, 1, 0]) * x
        mixed = rows + w
    return tape.gradient(rows, w), tape.gradient(mixed, w)


@scenario
def composites(tf):
    ragged = tf.ragged.constant([[1.0, 2.0], [], [3.0]])
    sparse = tf.SparseTensor([[0, 1], [1, 0]], [4.0, 5.0], [2, 2])
    tape, y = taped(tf, lambda r, s: [r * r, tf.sparse.to_dense(s) ** 2], ragged, sparse)
    return tape.gradient(y, [ragged, sparse.values], [ragged + 1, M[:, :2]])


@scenario
def other_threads(tf):
    w, found = tf.Variable(3.0), []
    with tf.GradientTape() as tape:
        thread = threading.Thread(target=lambda: found.extend([w * w, grad(tf, tf.square, w)]))
        thread.start()
        thread.join()
        y = found[0] * w
    thread = threading.Thread(target=lambda: found.append(tape.gradient(y, w)))
    thread.start()
    thread.join()
    return found


@traced
def third_order(tf, x, w):
    return derivative(tf, derivative(tf, derivative(tf, lambda x: tf.tanh(x * w) * x)))(x)


# Jacobians


@traced
def jacobian(tf, x, w):
    unused = tf.constant(M)
    tape, y = taped(tf, lambda x, _: [tf.sin(x * w) * M, x[0] * x[1]], x, unused, persistent=True)
    found = tape.jacobian(y[0], {"x": x, "w": w, "unused": unused})
    return found, tape.jacobian(y[1], [x, unused], "zero")


@traced
def hessian(tf, x, w):
    tape, first = taped(tf, derivative(tf, lambda x: tf.reduce_prod(tf.sin(x * w))), x)
    return tape.jacobian(first, x)


@traced
def jacobian_differentiated(tf, x, w):
    def jacobian(x):
        tape, y = taped(tf, lambda x: tf.nn.softmax(x * w), x)
        return tape.jacobian(y, x)

    tape, y = taped(tf, jacobian, x)
    return grad(tf, lambda x: jacobian(x) ** 2, x, also=[w]), tape.jacobian(y, x)


@traced
def batch_jacobian(tf, x, w):
    x, other = x * M, tf.constant(M)
    tape, y = taped(tf, lambda x: tf.sin(x[:, :2, None] * x[:, None]), x, persistent=True)
    return tape.batch_jacobian(y, x), tape.batch_jacobian(y, other)


@scenario
def jacobian_static_shapes(tf):
    def f(x):
        tape, y = taped(tf, lambda x: x[:, :2] * x[:, 1:], x, persistent=True)
        shapes.extend([str(tape.jacobian(y, x).shape), str(tape.batch_jacobian(y, x).shape)])

    shapes = []
    for sizes in ([2, 3], [None, 3]):
        tf.function(f, autograph=False).get_concrete_function(tf.TensorSpec(sizes))
    return shapes


@traced
def jacobian_through_control_flow(tf, x, w):
    def f(x):
        x = tf.cond(tf.size(x) > 1, lambda: tf.sin(x * w[::-1]), lambda: x)
        return tf.function(lambda x: tf.cumsum(x * x), autograph=False)(x)

    tape, y = taped(tf, f, x)
    return tape.jacobian(y, [x, w])


@scenario
def jacobian_of_a_call(tf):
    w, x = tf.Variable(V), tf.constant(M)
    tape, y = taped(tf, tf.function(lambda x: tf.tanh(x * tf.gather(w, [2, 2, 0]))), x)
    return tape.jacobian(y, [x, w])


@scenario
def jacobian_corners(tf):
    x, z = tf.constant(M), tf.complex(V, V[::-1])

    def ask(method, f, x, persistent=False, **options):
        tape, y = taped(tf, f, x, persistent=persistent)
        return refusal(getattr(tape, method), y, x, **options)

    return [
        ask("jacobian", tf.sin, x, experimental_use_pfor=False),
        ask("jacobian", tf.sin, x, True, experimental_use_pfor=False),
        ask("jacobian", tf.sin, x, True, parallel_iterations=2),
        ask("jacobian", lambda x: x[:0], x),
        ask("jacobian", lambda x: tf.cast(x, "float64"), x),
        ask("jacobian", tf.square, z),
        ask("batch_jacobian", tf.sin, x, experimental_use_pfor=False),
        ask("batch_jacobian", tf.transpose, x),
        ask("batch_jacobian", lambda x: x[:, 0], x),
        ask("batch_jacobian", lambda x: x[:, :0], x),
    ]


@scenario
def jacobian_while_recording(tf):
    x = tf.constant(V)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        found = tape.jacobian(x**3 * x[0], x)
    return found, tape.gradient(found, x)


# Custom gradients


def scaled(tf, w):
    @tf.custom_gradient
    def f(x):
        def gradient(g, variables):
            return g * 5, [g * x * 7 for _ in variables]

        return x * w, gradient

    return f


@traced
def custom(tf, x, w):
    @tf.custom_gradient
    def softplus(x):
        e = tf.exp(x)
        return tf.math.log(1 + e), lambda g: 2 * g * (1 - 1 / (1 + e))

    first = derivative(tf, softplus)
    return softplus(x), first(x), derivative(tf, first)(x), grad(tf, softplus, w)


@traced
def custom_variables(tf, x, w):
    forgets = tf.custom_gradient(lambda x: (x * w, lambda g: g))
    return grad(tf, scaled(tf, w), x, also=[w]), tf.constant(refusal(forgets, x) == "TypeError")


@traced
def custom_structures(tf, x, w):
    @tf.custom_gradient
    def f(pair, number):
        def gradient(count, unused, product):
            return [product + unused + tf.cast(count, "float32"), None], None

        return {"c": pair[0] * pair[1] * number, "b": pair[0], "a": tf.size(pair[0])}, gradient

    return grad(tf, lambda x, y: f([x, y], 2.0)["c"], x, x + 1)


@traced
def custom_method(tf, x, w):
    class Clipper:
        limit = 0.5

        @tf.custom_gradient
        def apply(self, x):
            return x, lambda g: tf.minimum(g, self.limit)

    return grad(tf, lambda x: Clipper().apply(x) * w + x, x)


@traced
def custom_second_order(tf, x, w):
    @tf.custom_gradient()
    def f(x):
        @tf.custom_gradient
        def slope(x):
            return 3 * x, lambda g: 11 * g

        return x * x, lambda g: g * slope(x)

    return derivative(tf, f)(x), derivative(tf, derivative(tf, f))(x)


@scenario
def custom_from_outside_a_function(tf):
    x, w = tf.constant(V), tf.Variable(V)
    f = tf.function(lambda x: tf.sin(scaled(tf, w)(x)), autograph=False)
    return grad(tf, f, x, also=[w]), derivative(tf, derivative(tf, f))(x)


@traced
def custom_within_control_flow(tf, x, w):
    @tf.custom_gradient
    def bent(x):
        slope = tf.cos(x) * 3
        return tf.sin(x), lambda g: g * slope

    def f(x):
        x = tf.cond(tf.size(x) > 1, lambda: scaled(tf, w)(x), lambda: x)
        return tf.while_loop(lambda i, _: i < 2, lambda i, x: (i + 1, bent(x)), (0, x))[1]

    return grad(tf, f, x, also=[w])


@scenario
def custom_with_autograph(tf):
    @tf.function
    @tf.custom_gradient
    def f(x):
        return x * x, lambda g: g * 5

    return grad(tf, tf.function(lambda x: f(x) * tf.recompute_grad(tf.sin)(x)), tf.constant(V))


@scenario
def custom_keywords(tf):
    f = tf.custom_gradient(lambda x, by: (x * by, lambda g: g + by))
    return grad(tf, lambda x, by: f(x, by=by), tf.constant(V), tf.constant(2.0))


@scenario
def custom_miscounted(tf):
    x, w = tf.constant(V), tf.Variable(V)
    few = tf.custom_gradient(lambda x, y: (x * y, lambda g: g))
    none = tf.custom_gradient(lambda x: (x * w, lambda g, variables: (g, [])))
    return refusal(grad, tf, few, x, x + 1), refusal(grad, tf, none, x)


@scenario
def custom_composites(tf):
    f = tf.custom_gradient(lambda rows: (rows * 2, lambda g: g * rows))
    return grad(tf, f, tf.ragged.constant([[1.0, 2.0], [3.0]]))


@traced
def passed_through(tf, x, w):
    through = tf.grad_pass_through
    found = grad(tf, lambda x: through(tf.round)(x) * x, x)
    return found, grad(tf, lambda x: through(w.assign)(x * x), x, also=[w])


@traced
def recomputed(tf, x, w):
    calls = []

    @tf.recompute_grad
    def f(x, unused):
        calls.append(x)
        return tf.sin(x * w), tf.exp(x)

    found = grad(tf, lambda x, y: f(x, y)[0] * x, x, x + 1, also=[w])
    return found, tf.constant(len(calls))


@scenario
def recomputed_within_itself(tf):
    w = tf.Variable(V)
    inner = tf.recompute_grad(lambda x, power: tf.sin(x * w) ** power)
    outer = tf.recompute_grad(lambda x: inner(x, power=2) * x)
    x = tf.constant(M)
    return grad(tf, outer, x, also=[w]), grad(tf, tf.function(lambda x: inner(x, 2.0)), x, also=[w])


# Forward mode


@traced
def forward(tf, x, w):
    with tf.autodiff.ForwardAccumulator([x, w], [V[::-1], V + 1]) as accumulator:
        first, second, third = tf.unstack(tf.nn.softmax(x * w), 3)
        y = {"a": first * tf.gather(w, [0, 0]), "b": tf.stack([second, third]), "c": tf.ones(2)}
    return accumulator.jvp(y), accumulator.jvp([y["c"], x, w], "zero"), accumulator.jvp(x * x)


@traced
def forward_twice(tf, x, w):
    with (
        tf.autodiff.ForwardAccumulator(x, V) as outer,
        tf.autodiff.ForwardAccumulator(x, V + 1) as inner,
    ):
        y = tf.sin(x) * x * w
    return outer.jvp(inner.jvp(y)), inner.jvp(outer.jvp(y))


@traced
def forward_and_back(tf, x, w):
    def f(x):
        return tf.reduce_logsumexp(x * x * w)

    with tf.autodiff.ForwardAccumulator(x, V) as accumulator:
        tape, y = taped(tf, f, x)
    too_late = tape.gradient(accumulator.jvp(y), x)
    return jvp(tf, derivative(tf, f), x, V), grad(tf, lambda x: jvp(tf, f, x, V), x), too_late


@traced
def forward_through_a_call(tf, x, w):
    f = tf.function(lambda x: tf.sin(x * x * w) * x, autograph=False)

    def along(f):
        return lambda x: jvp(tf, f, x, V)

    return along(f)(x), along(derivative(tf, f))(x)


@traced
def forward_through_control_flow(tf, x, w):
    def f(x):
        x = tf.cond(tf.size(x) > 1, lambda: tf.sin(x * w), lambda: x)
        return tf.while_loop(lambda i, _: i < 2, lambda i, x: (i + 1, x * x), (0, x))[1]

    return jvp(tf, f, x, V)


@scenario
def forward_twice_through_a_call(tf):
    f = tf.function(lambda x: tf.sin(x * x) * x, autograph=False)
    return jvp(tf, lambda x: jvp(tf, f, x, V), tf.constant(V), V)


@traced
def forward_through_a_custom_gradient(tf, x, w):
    def custom(f):
        return tf.custom_gradient(lambda x: (f(x), lambda g: g * tf.cos(x)))

    functions = [tf.square, tf.round] if tf.executing_eagerly() else [tf.square]
    return [jvp(tf, custom(f), x, V) for f in functions]


@scenario
def forward_complex(tf):
    z = tf.complex(V, V[::-1])
    return jvp(tf, lambda z: [z * z, tf.abs(z), tf.math.conj(z)], z, z + 1j)


@scenario
def forward_misuse(tf):
    x, make = tf.constant(V), tf.autodiff.ForwardAccumulator
    found = [refusal(make, [x, x], [V, V]), refusal(make, [x], [V, V])]
    with make(x, V) as accumulator:
        found += [refusal(accumulator.__enter__), refusal(accumulator.jvp, x, "some")]
        return found, refusal(lambda: accumulator.jvp(tf.raw_ops.Mod(x=x, y=x)))
