"""Scenarios of `tf.function`. Each yields steps, which run alike on TensorFlow and on tailrace."""

import collections
import copy
import dataclasses
import functools
import gc
import tempfile
import uuid
import weakref

import numpy as np

Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass(frozen=True)
class Setting:
    scale: int


@dataclasses.dataclass
class Masked:
    mask: bool
    value: object

    def __tf_flatten__(self):
        return (self.mask,), (self.value,)

    @classmethod
    def __tf_unflatten__(cls, metadata, components):
        return cls(*metadata, *components)


def _counted(f, *arguments):
    """A call with each argument, and how many traces there are after it."""
    for x in arguments:
        yield lambda x=x: (f(x), f.experimental_get_tracing_count())


def retracing(tf):
    c = tf.constant
    yield from _counted(
        tf.function(lambda x: x),
        *(c(1), c(2), c(1.0), c([1]), np.int32([5]), np.float32(3), np.ones(2)),
        *(1, 2, 1, 1.0, True, "a", b"a", None, float("nan"), float("nan")),
        *(
            [c(1), c(2)],
            [c(3), c(4)],
            (c(3), c(4)),
            [c(3), 4],
            Point(c(1), c(2)),
            Point(c(2), c(3)),
        ),
        *({"a": c(1), "b": c(2)}, {"b": c(3), "a": c(4)}, {"a": c(1), "c": c(2)}, [], [[]]),
        *({1, 2}, {1: 2, "a": 3}, tf.TensorSpec([])),
    )


def composites(tf):
    ragged, sparse = tf.ragged.constant, tf.sparse.from_dense
    yield from _counted(
        tf.function(lambda x: x * 2),
        *(ragged([[1], [2, 3]]), ragged([[], [4]], tf.int32), ragged([[1]]), ragged([[[1], []]])),
        *(sparse([[1, 0]]), sparse([[2, 3]]), sparse([[2], [3]])),
    )
    yield lambda: tf.function(lambda x: x.shape.as_list())(sparse([[1, 0]]))
    slices = tf.IndexedSlices(tf.ones([1, 2]), tf.constant([1]), tf.constant([3, 2]))
    yield lambda: tf.convert_to_tensor(tf.function(lambda x: x)(slices))
    f = tf.function(lambda m: m.value * (2 if m.mask else 3))
    yield from _counted(f, *(Masked(mask, tf.constant(x)) for mask, x in [(1, 1), (1, 2), (0, 2)]))


def objects(tf):
    class Plain:
        scale = 5

    f = tf.function(lambda setting: setting.scale)
    one, plain = Setting(1), Plain()
    yield from _counted(f, one, Setting(1), Setting(2), plain, plain, Plain())
    alive = weakref.ref(plain)
    del plain
    yield lambda: tf.function(lambda act, x: act(x))(tf.nn.relu, -1.0)
    yield lambda: tf.function(lambda dtype, shape: tf.ones(shape, dtype))(
        tf.int8, tf.TensorShape(2)
    )
    gc.collect()
    yield lambda: alive() is None


def tracing_types(tf):
    class Flavour(tf.types.experimental.TraceType):
        def __init__(self, fruit):
            self.fruit = fruit

        def is_subtype_of(self, other):
            return self == other

        def most_specific_common_supertype(self, others):
            return self if all(self == other for other in others) else None

        def placeholder_value(self, placeholder_context):
            return self.fruit

        def __eq__(self, other):
            return isinstance(other, Flavour) and self.fruit.sugar == other.fruit.sugar

        def __hash__(self):
            return hash(self.fruit.sugar)

    class Fruit:
        def __init__(self, sugar):
            self.sugar = sugar

        def __tf_tracing_type__(self, context):
            return Flavour(self)

    yield from _counted(tf.function(lambda fruit: fruit.sugar), Fruit(1), Fruit(1), Fruit(2))


def variable_arguments(tf):
    @tf.function
    def bump(pair):
        pair[0].assign_add(1.0)
        return pair[1] * 2, pair[0] is pair[1]

    a, b, c = tf.Variable(1.0), tf.Variable(10.0), tf.Variable(5.0, trainable=False)
    yield from _counted(bump, (a, b), (b, a), (a, a), (b, b), (a, c))
    with tf.GradientTape() as tape:
        y = tf.function(lambda v: tf.function(lambda p, q: p * q)(v, v))(a)
    yield lambda: tape.gradient(y, a)
    yield lambda: bump.get_concrete_function((a, a))((b, b))


def narrowest_trace(tf):
    f = tf.function(lambda x: str(x.shape))
    for shape in ([None, 2], [None, None], None):
        f.get_concrete_function(tf.TensorSpec(shape))
    yield from _counted(f, tf.ones([1, 2]), tf.ones([1, 3]), tf.ones(1), tf.ones(1, tf.int32))
    f = tf.function(lambda x: str(x.shape), reduce_retracing=True)
    yield from _counted(f, *map(tf.ones, ([1, 2], [3, 2], [4, 2], [1, 2], [4, 5], [7])))


def named_specs(tf):
    f = tf.function(lambda x: x)
    for shape, name in [(None, None), ([2], "a"), ([2], None), ([2], "b"), ([3], None), ([2], "a")]:
        spec = tf.TensorSpec(shape, name=name)
        yield lambda spec=spec: repr(f.get_concrete_function(spec).structured_input_signature)
    typed = f.get_concrete_function(tf.TensorSpec([2], tf.int8)).function_type
    yield lambda: [list(typed.parameters), typed.return_annotation == tf.TensorSpec([2], tf.int8)]


def single_results(tf):
    def f(x):
        return tf.cond(x > 0, lambda: [x], lambda: [-x]), tf.cond(x > 0, lambda: (x,), lambda: (x,))

    for run in (f, tf.function(f)):
        yield lambda run=run: [type(y).__name__ in ("list", "tuple") for y in run(tf.constant(1))]


def input_signatures(tf):
    def scale(x, by=3):
        return x * by

    f = tf.function(scale, input_signature=[tf.TensorSpec([None])])
    ones = tf.ones(2), tf.ones(3), [1, 2], np.ones(2), np.ones(2), tf.Variable([1.0])
    yield from _counted(f, *ones, tf.ones(2, tf.int32), 1.0, tf.ones([1, 1]), None, "a")
    yield lambda: f(by=3, x=[1.0])
    yield lambda: f([1.0], 4)
    yield lambda: f()
    yield lambda: f.get_concrete_function() is f.get_concrete_function(tf.TensorSpec([2]))
    yield lambda: f.get_concrete_function(tf.TensorSpec([2], tf.int32))
    yield lambda: tf.function(lambda x: f(x))(tf.ones(4))
    for specs in ([], [tf.TensorSpec([])] * 3, [1], tf.TensorSpec([])):
        yield lambda specs=specs: tf.function(scale, input_signature=specs) and None
    specs = [{"a": tf.TensorSpec([], tf.int64), "r": tf.RaggedTensorSpec([None, None], tf.int64)}]
    g = tf.function(lambda d: d["r"] + d["a"], input_signature=specs)
    rows = [tf.ragged.constant(x, tf.int64) for x in ([[1], []], [[1, 2]])]
    yield from _counted(g, {"a": 1, "r": rows[0]}, {"a": 2, "r": rows[1]}, {"a": 2})


def parameters(tf):
    @tf.function
    def f(x, y=2, *rest, k=np.float32(1), **more):  # noqa: B008
        return x * y, rest, k, more

    x = tf.constant(3)
    calls = [((x,), {}), ((x, 2), {}), ((), {"y": 2, "x": x}), ((x, 2, x), {}), ((), {})]
    calls += [((x,), {"b": x, "a": x + 1}), ((x,), {"a": x, "b": x + 2, "k": tf.constant(5.0)})]
    for args, kwargs in calls:
        yield lambda a=args, k=kwargs: (f(*a, **k), f.experimental_get_tracing_count())
    yield lambda: tf.function(functools.partial(f.python_function, y=5))(x)
    yield lambda: tf.function(tf.add, jit_compile=True)(x, x)
    yield lambda: tf.function(lambda items: items.append(1))([x])
    yield lambda: tf.function(lambda items: items.pop("a"))({"a": x})


def results(tf):
    v = tf.Variable(1)
    values = None, 1, "a", np.ones(2), v, [(), {"a": None, "b": Point(1.0, v)}], object(), tf.int8
    for value in values:
        yield tf.function(lambda: value, autograph=False)  # noqa: B023 - It runs at once.


def methods(tf):
    class Counter(tf.Module):
        def __init__(self, step):
            self.step, self.count = step, None

        @tf.function
        def __call__(self, times):
            if self.count is None:
                self.count = tf.Variable(0)
            return self.count.assign_add(self.step * times)

        @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
        def twice(self, x):
            return self(x) + self(x)

        @staticmethod
        @tf.function
        def negated(x):
            return -x

    a, b = Counter(1), Counter(10)
    yield lambda: [a(tf.constant(1)), b(tf.constant(1)), a(tf.constant(2)), b.twice(1)]
    yield lambda: [a.__call__.experimental_get_tracing_count(), a.twice is a.twice, a.negated(2)]
    yield lambda: copy.deepcopy(a)(tf.constant(5))
    alive = weakref.ref(b)
    b = None
    gc.collect()
    yield lambda: alive() is None


def creating_variables(tf):
    yield lambda: tf.function(lambda: tf.Variable(1.0) + 1)()
    made, calls = [], tf.Variable(0)

    @tf.function
    def f(x):
        calls.assign_add(1)
        if not made:
            made.append(tf.Variable(2.0 * x))
            made.append(tf.Variable(made[0] + 1.0))
            made.append(tf.Variable(lambda: tf.ones([])))
        return made[0].assign_add(1.0) * made[1] + made[2]

    yield from _counted(f, tf.constant(1.0), tf.constant(5.0))
    yield lambda: (made, calls)
    late = []

    @tf.function
    def g(creates):
        if creates and not late:
            late.append(tf.Variable(1))

    yield lambda: g(False)
    yield lambda: g(True)


def one_draw_for_two_variables(tf):
    made = []

    @tf.function
    def f():
        if not made:
            draw = tf.random.normal([3])
            made.extend(map(tf.Variable, (draw, draw, draw * 2, tf.random.normal([3]))))
        return [tf.reduce_all(made[0] * by == v) for by, v in zip((1, 2, 1), made[1:])]

    yield f


def restored_when_created(tf):
    class Lazy(tf.Module):
        def __init__(self):
            self.sums = []

        @tf.function
        def __call__(self, x):
            if not self.sums:
                self.sums.append(tf.Variable(0))
                self.generator = tf.random.Generator.from_seed(1)
            return self.sums[0].assign_add(x), self.generator.normal([])

    first, second = Lazy(), Lazy()
    yield lambda: first(tf.constant(5))
    with tempfile.TemporaryDirectory() as folder:
        tf.train.Checkpoint(second).restore(tf.train.Checkpoint(first).save(f"{folder}/c"))
        yield lambda: [second(tf.constant(1)), second(tf.constant(1))]


def overridden_gradients(tf):
    name = f"Fivefold{uuid.uuid4().hex}"
    tf.RegisterGradient(name)(lambda op, g: g * 5 * op.outputs[0])

    @tf.function
    def f(x):
        with tf.compat.v1.get_default_graph().gradient_override_map({"Relu": name}):
            y = tf.nn.relu(x)
            z = tf.cond(x > 0, lambda: tf.nn.relu(x), lambda: x)
        return y, [tf.gradients(each, x) for each in (y, z, tf.nn.relu(x))]

    x = tf.Variable(2.0)
    with tf.GradientTape() as tape:
        y, inside = f(x + 0)
    yield lambda: (inside, tape.gradient(y, x))


def nesting(tf):
    @tf.function
    def factorial(n, x):
        return x if n == 0 else factorial(n - 1, x * n)

    yield lambda: factorial(4, tf.constant(1))

    @tf.function
    def outer(x):
        inner = tf.function(lambda y: x * y)
        return inner(x) + inner(x + 1), inner.experimental_get_tracing_count()

    yield from _counted(outer, tf.constant(2), tf.constant([3]))


def concrete_functions(tf):
    v, frozen = tf.Variable(2.0), tf.Variable(1.0, trainable=False)

    @tf.function
    def f(pair, power=2, *, named=None):
        return {"y": (pair[0] + pair[1]) ** power * v + frozen, "none": named}

    c = f.get_concrete_function([tf.TensorSpec([None]), tf.TensorSpec([], name="shift")])
    x, s = tf.ones(2), tf.constant(1.0)
    yield lambda: [c([x, s], 2, named=None), c(x, s), c(pair=x, shift=s)]
    yield lambda: c([x, s], 3, named=None)
    yield lambda: c(x)
    yield lambda: c(tf.ones(2, tf.int32), s)
    yield lambda: [repr(c.structured_input_signature), repr(c.structured_outputs)]
    yield lambda: [str(t.shape) + t.dtype.name for t in c.inputs + c.outputs]
    yield lambda: [[t.name for t in c.inputs[:2]], len(c.captured_inputs), c.graph.name]
    yield lambda: [sorted(map(float, c.variables)), list(c.trainable_variables)]
    yield lambda: [len(c.function_def.signature.input_arg), c.output_dtypes["y"].name]
    calls = tf.function(lambda x: f([x, s])["y"]).get_concrete_function(x)
    yield lambda: [calls(x), len(calls.graph.as_graph_def().library.function)]
    one = tf.function(lambda items: tf.shape(items[0])).get_concrete_function([x])
    yield lambda: one([x])
    g = tf.function(lambda a, b=3: [a * b, None])
    g(x), g(1, x)
    yield lambda: g.pretty_printed_concrete_signatures()
    kinds = tf.types.experimental
    yield lambda: [isinstance(c, kinds.ConcreteFunction), isinstance(f, kinds.GenericFunction)]


def running_eagerly(tf):
    f = tf.function(tf.executing_eagerly)
    tf.config.run_functions_eagerly(True)
    try:
        yield lambda: (f(), tf.config.functions_run_eagerly())
    finally:
        tf.config.run_functions_eagerly(False)
    yield f


def random_numbers(tf):
    uniform = functools.partial(tf.random.uniform, [])
    inner = tf.function(lambda: uniform())

    @tf.function
    def draw(p):
        branch = tf.cond(p, uniform, lambda: -1.0)
        return uniform(), tf.random.normal([2]), uniform(seed=3), inner(), inner(), branch

    @tf.function
    def looped():
        total = 0.0
        for _ in tf.range(3):
            total += uniform()
        return total

    @tf.function
    def own_seed():
        tf.random.set_seed(7)
        return uniform()

    try:
        for seed in (1, 1, 2):
            tf.random.set_seed(seed)
            yield lambda: [draw(tf.constant(True)), draw(tf.constant(True)), looped(), looped()]
            yield lambda: [own_seed(), own_seed(), uniform()]
    finally:
        tf.random.set_seed(None)
    unseeded = tf.function(lambda: tf.random.uniform([8]))
    yield lambda: tf.reduce_all(unseeded() == unseeded())
