"""The SavedModels of TF2: functions, their arguments, and the objects around them."""

import collections
import functools
from pathlib import Path

import numpy as np

from graph_cases import Models
from op_cases import f32, i32, i64

MODELS = Models()
X = f32([0.5, -1, 2])
Pair = collections.namedtuple("Pair", "first second")


def traced(tf, root, *specs):
    """A decorator that puts a function on `root`. A spec is a dtype and a shape."""

    def add(function):
        signature = [tf.TensorSpec(shape, dtype) for dtype, shape in specs]
        setattr(root, function.__name__, tf.function(function, input_signature=signature))

    return add


@MODELS.module
def flow(tf):
    root = tf.Module()
    root.total, root.weight = tf.Variable(0.0), tf.Variable(X)
    root.log = tf.Variable(f32([]), shape=[None])
    root.generator = tf.random.Generator.from_seed(1)
    function = traced(tf, root, (tf.float32, [None]), (tf.int32, []))

    @function
    def switch(x, n):
        return tf.switch_case(n, [lambda: x + 1, lambda: x * root.weight, lambda: -x])

    @function
    def uneven(x, n):
        return x[:1] if n > 1 else tf.tile(x, [n])

    @function
    def collect(x, n):
        fixed, growing = tf.TensorArray(tf.float32, 4), tf.TensorArray(tf.float32, 0, True)
        for i in tf.range(n):
            fixed, growing = fixed.write(i, x * float(i)), growing.write(i, x[: i + 1][-1:])
        return fixed.stack(), growing.size(), growing.concat()

    @function
    def search(x, n):
        found = -1
        for i in tf.range(3):
            if x[i] < 0:
                continue
            if x[i] >= float(n):
                found = i
                break
        return found

    @function
    def write(x, n):
        for i in tf.range(n):
            if i % 2 == 0:
                root.total.assign_add(tf.gather(x, i))
            else:
                root.weight[0].assign(root.total)
        return root.total + root.weight

    @function
    def append(x, n):
        root.log.assign(tf.concat([root.log, x[:n]], 0))
        return root.log

    @function
    def slope(x, n):
        with tf.GradientTape() as tape:
            y, rows = x, tf.TensorArray(tf.float32, n, element_shape=[3])
            for i in tf.range(n):
                y = tf.tanh(y * root.weight) if i > 0 else y + root.weight
                rows = rows.write(i, y)
            loss = tf.reduce_sum(rows.stack()) + tf.reduce_sum(tf.map_fn(tf.square, y))
        return tape.gradient(loss, root.weight)

    @function
    def nested_slope(x, n):
        with tf.GradientTape() as tape:
            rows = tf.map_fn(lambda a: tf.scan(lambda b, c: b * c + a, root.weight), x)
            loss = tf.reduce_sum(rows) * float(n)
        return tape.gradient(loss, root.weight)

    @function
    def spell(x, n):
        line = tf.constant("")
        for i in tf.range(n):
            line = tf.strings.join([line, tf.as_string(i)]) if line != "01" else "-"
        words = tf.map_fn(lambda i: tf.range(i), tf.range(n), tf.RaggedTensorSpec([None], tf.int32))
        return line, words

    @function
    def draw(x, n):
        noise = root.generator.normal([2]) if n > 0 else root.generator.uniform([2])
        return noise, tf.nn.dropout(x, 0.5, seed=1), tf.random.uniform([2], seed=4)

    @function
    def guarded(x, n):
        with tf.control_dependencies([root.total.assign_add(1.0)]):
            check = tf.debugging.assert_less(n, 3)
        with tf.control_dependencies([check]):
            return root.weight.assign_add(x)

    return root


def over_counts(name):
    def scenario(tf, model):
        for n in (1, 0, 3, 3, 5, -1, 2):
            yield functools.partial(getattr(model, name), X, n)
            yield lambda: [model.total, model.weight]

    scenario.__name__ = name
    return scenario


for name in "switch uneven collect search write append slope nested_slope spell draw guarded".split():  # fmt: skip # noqa: E501, SIM905
    MODELS.on(flow)(over_counts(name))


@MODELS.module
def calls(tf):
    root, vector = tf.Module(), tf.TensorSpec([None])

    @tf.function
    def options(x, scale=2.0, *rest, mode="add", training=False, mask=None, **extra):
        y = x * scale + sum(rest) + sum(extra.values())
        return {"y": -y if training else y, "mode": mode, "mask": mask, "n": 3}

    options.get_concrete_function(vector)
    options.get_concrete_function(vector, 3.0, training=True)
    options.get_concrete_function(vector, tf.TensorSpec([]), mode="other")
    options.get_concrete_function(vector, 2.0, vector, mask=vector, b=vector, a=vector)
    root.options = options
    root.typed = tf.function(lambda x: (x + x, x.dtype.name, x.shape.rank))
    for spec in [
        ([], "int32"),
        ([], "float32"),
        ([2], "float64"),
        ([2], "float32"),
        ([], "string"),
    ]:
        root.typed.get_concrete_function(tf.TensorSpec(*spec))
    root.nested = tf.function(lambda d, p: Pair([d["b"][0] - d["a"]], (p.second * p.first, None)))
    root.nested.get_concrete_function({"b": [vector, 1], "a": vector}, Pair(vector, vector))
    root.declared = tf.function(lambda x, y=1.0: x - y, input_signature=[vector, tf.TensorSpec([])])
    root.concrete = tf.function(lambda x, y, k=2: x - y * k).get_concrete_function(vector, vector)
    root.count = tf.Variable(X)

    @tf.function
    def bump(variable, x):
        with tf.control_dependencies([variable.assign_add(x)]):
            return variable + root.count

    root.bump = bump
    root.bump.get_concrete_function(tf.Variable(X), vector)
    root.same = tf.function(lambda x: (x, root.count), input_signature=[vector])
    root.nothing = tf.function(lambda: None, input_signature=[])
    ragged, sparse = tf.RaggedTensorSpec([None, None]), tf.SparseTensorSpec([None, 2])
    root.composite = tf.function(lambda r, s: (r * 2, s * 3.0), input_signature=[ragged, sparse])
    return root, {"composite": root.composite, "declared": root.declared, "same": root.same}


@MODELS.on(calls)
def python_arguments(tf, model):
    x = tf.constant(X)
    yield lambda: model.options(x)
    yield lambda: model.options(x=X, training=False, scale=2.0)
    yield lambda: model.options(x, 3.0, training=True)
    yield lambda: model.options(x, tf.constant(5.0), mode="other")
    yield lambda: model.options(x, 5.0, mode="other")
    yield lambda: model.options(x, 2.0, x, a=x, b=X * 3, mask=x)
    yield lambda: model.options(x, 4.0)
    yield lambda: model.options(x, training=True)
    yield lambda: model.options(tf.constant([1]))
    yield lambda: model.options()
    yield lambda: model.nested({"a": x, "b": [X * 3, 1]}, Pair(x, X))
    yield lambda: model.nested({"a": x}, Pair(x, x))
    yield model.nothing


@MODELS.on(calls)
def choice_of_trace(tf, model):
    for value in (1, 1.5, "a", f32([1, 2]), np.ones(2), i32(1), f32([1, 2, 3]), tf.constant(True)):
        yield functools.partial(model.typed, value)
    yield lambda: model.typed.get_concrete_function(tf.TensorSpec([2], tf.float64))(np.ones(2))


@MODELS.on(calls)
def declared_arguments(tf, model):
    x, one = tf.constant(X), tf.constant(1.0)
    yield lambda: model.declared(x)
    yield lambda: model.declared([1, 2], y=3)
    yield lambda: model.declared(np.ones(2))
    yield lambda: model.declared(model.count)
    yield lambda: model.declared(tf.constant([1]))
    yield lambda: model.declared([[1.0]])
    yield lambda: model.concrete(x, x)
    yield lambda: model.concrete(y=x, x=tf.constant(X * 2))
    yield lambda: model.concrete(x)
    signature = model.signatures["declared"]
    yield lambda: signature(x=x, y=tf.constant(4.0))
    yield lambda: signature(x=x)
    yield lambda: signature(x=x, y=one, z=one)
    yield lambda: signature(x=tf.constant([1]), y=one)
    yield lambda: model.signatures["same"](x)
    yield lambda: [sorted(signature.structured_input_signature[1]), *signature.structured_outputs]


@MODELS.on(calls)
def variables_as_arguments(tf, model):
    own = tf.Variable(X * 2)
    for variable in (own, own, model.count, model.count, own):
        yield functools.partial(model.bump, variable, X)
    yield lambda: [own, model.count]


@MODELS.on(calls)
def composite_arguments(tf, model):
    ragged = tf.RaggedTensor.from_row_splits(X, i64([0, 2, 2, 3]))
    sparse = tf.SparseTensor(i64([[0, 1]]), f32([2]), i64([3, 2]))
    yield lambda: model.composite(ragged, sparse)
    yield lambda: model.composite(sparse, ragged)
    yield lambda: sorted(model.signatures["composite"].structured_input_signature[1])


@MODELS.module
def objects(tf):
    import tf_keras

    Path("objects/words.txt").write_text("red\ngreen\n")
    root, words = tf.Module(), (tf.string, [None])
    root.weight = tf.Variable(X, name="weight")
    root.frozen = tf.Variable(["a"], trainable=False)
    root.items = [tf.Variable(1), "untracked", [tf.Variable(2.0)], root.weight]
    root.named = {"b": tf.Variable(True), "a.b/c": (tf.Variable(3.0), tf.Variable(4.0))}
    root.pair = Pair(tf.Variable(5.0), tf.Variable(6.0))
    root.child = tf.Module()
    root.child.parent = root
    root.child.__call__ = tf.function(lambda: root.weight * 2, input_signature=[])
    root.asset = tf.saved_model.Asset("objects/words.txt")
    lines = tf.lookup.TextFileInitializer(root.asset, tf.string, -2, tf.int64, -1)
    root.table = tf.lookup.StaticVocabularyTable(lines, 1)
    root.mutable = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
    root.dense = tf.lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "", "$", 8)
    for table in (root.mutable, root.dense):
        table.insert(["red"], i64([9]))
    root.optimizer = tf_keras.optimizers.legacy.Adam(0.1)
    captured = tf.constant(np.arange(200.0))

    @traced(tf, root, words)
    def look_up(keys):
        tables = root.table, root.mutable, root.dense
        return [table.lookup(keys) for table in tables], tf.io.read_file(root.asset), captured[7]

    @traced(tf, root, words)
    def insert(keys):
        for table in (root.mutable, root.dense):
            table.insert(keys, tf.fill(tf.shape(keys), table.size()))

    @traced(tf, root)
    def train():
        root.optimizer.minimize(lambda: tf.reduce_sum(root.weight**2), [root.weight])
        return root.optimizer.iterations + 0

    root.train()
    return root, {"train": root.train}


@MODELS.on(objects)
def attributes(tf, model):
    yield lambda: [len(model.items), model.items[0], model.items[1], model.items[2][0]]
    yield lambda: [sorted(model.named), model.named["b"], *model.named["a.b/c"]]
    yield lambda: [model.pair[0], model.pair[1]]
    yield lambda: [model.items[3] is model.weight, model.child.parent is model]
    yield lambda: [model.weight.name, model.weight.trainable, model.frozen.trainable, model.frozen]
    yield lambda: Path(model.asset.asset_path.numpy().decode()).read_text()
    yield lambda: [callable(model), callable(model.child)]


@MODELS.on(objects)
def assigning_weights(tf, model):
    for step in range(3):
        yield model.child
        yield model.child
        model.weight.assign(X + step)


@MODELS.on(objects)
def tables(tf, model):
    for word in ("green", "red", "blue"):
        yield lambda: model.look_up(["red", "green", "blue"])
        yield functools.partial(model.insert, [word])


@MODELS.on(objects)
def training_goes_on(tf, model):
    for train in (model.train, model.train, model.signatures["train"]):
        yield train
        yield model.child


@MODELS.on_files(objects)
def loads_are_apart(tf, folder):
    first, second = tf.saved_model.load(folder), tf.saved_model.load(folder)
    first.train(), first.insert(["blue"])
    yield lambda: [first.weight, second.weight, first.look_up(["blue"]), second.look_up(["blue"])]


@MODELS.on_files(objects)
def tf2_in_a_session(tf, folder):
    session = tf.compat.v1.Session(graph=tf.Graph())
    signature = tf.compat.v1.saved_model.load(session, ["serve"], folder).signature_def["train"]
    for _ in range(2):
        yield lambda: session.run(signature.outputs["output_0"].name)
