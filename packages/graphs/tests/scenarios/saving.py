"""Models that tailrace saves too, with what a saver has to get right."""

import collections
import functools
from pathlib import Path

import numpy as np

from graph_cases import Models
from op_cases import f32, i32, i64

MODELS = Models()
X = f32([[0.5, -1, 2], [1, 0, -0.25]])
Scores = collections.namedtuple("Scores", "low high")
WORDS = ["red", "green", "blue"]


def served(tf, folder):
    """A function that runs a signature in a session, as TF Serving does, and the signatures."""
    session = tf.compat.v1.Session(graph=tf.Graph())
    signatures = tf.compat.v1.saved_model.load(session, ["serve"], folder).signature_def

    def run(key, **inputs):
        fetches = {name: info.name for name, info in signatures[key].outputs.items()}
        return session.run(fetches, {signatures[key].inputs[k].name: x for k, x in inputs.items()})

    return run, signatures


@MODELS.module
def network(tf):
    class Layer(tf.Module):
        kernel = None

        def __call__(self, x):
            if self.kernel is None:
                size = x.shape[1]
                self.kernel = tf.Variable(tf.reshape(tf.range(size * 2.0), [size, 2]) / 7 - 0.3)
            return tf.tanh(x @ self.kernel)

    class Network(tf.Module):
        def __init__(self):
            self.layers, self.embedding = [Layer(), Layer()], tf.Variable(X, name="embedding")

        @tf.function(input_signature=[tf.TensorSpec([None, 3])])
        def __call__(self, x):
            return self.layers[1](self.layers[0](x * scale))

        @tf.function
        def embed(self, ids, steps):
            y = tf.gather(self.embedding, ids)
            _, y = tf.while_loop(
                lambda i, _: i < steps,
                lambda i, y: (i + 1, tf.cond(i > 0, lambda: tf.sin(y) * y, lambda: y + 1)),
                (0, y),
            )
            return y

        @tf.function
        def never_traced(self, x):
            return x

    scale, root = tf.constant([1.0, 2.0, 3.0]), Network()
    root.embed(tf.constant([0, 1]), tf.constant(1))
    return root


def slopes(tf, function, sources):
    with tf.GradientTape() as tape:
        tape.watch(sources)
        loss = tf.reduce_sum(function() ** 2)
    return [tf.convert_to_tensor(g) for g in tape.gradient(loss, sources)]


@MODELS.on(network)
def fine_tuning(tf, model):
    x, kernels = tf.constant(X), [layer.kernel for layer in model.layers]
    yield lambda: model.signatures["serving_default"](x)
    yield lambda: model.never_traced(x)
    yield lambda: slopes(tf, lambda: model(x), [x, *kernels])
    yield lambda: slopes(tf, lambda: model.embed(i32([1, 1]), 3), [model.embedding])

    @tf.function
    def step():
        for kernel, slope in zip(kernels, slopes(tf, lambda: model(x), kernels)):
            kernel.assign_sub(0.5 * slope)
        return model(x)

    yield from (step, step)


@MODELS.module
def signatures(tf):
    root, vector = tf.Module(), tf.TensorSpec([None])
    root.bias = tf.Variable(1.0)
    odd = [tf.TensorSpec([], name=name) for name in ("a/b", "aB", "c.d", "9")]
    ragged, sparse = tf.RaggedTensorSpec([None, None]), tf.SparseTensorSpec([None, 2])
    three = tf.constant(3.0)
    functions = {
        "serving_default": (lambda x: x + root.bias, [vector]),
        "listed": (lambda z, a: [z - a] + [a * float(n) for n in range(11)], [vector, vector]),
        "named": (lambda x: Scores(x - 1, x + 1), [tf.TensorSpec([None], name="Rows")]),
        "nested": (lambda p, d: {"y": p[0] - p[1] * d["k"]}, [[vector, vector], {"k": vector}]),
        "odd": (lambda a, b, c, d: a + 2 * b + 4 * c + 8 * d, odd),
        "composite": (lambda r, s: {"r": r * 2, "s": s * 3.0, "n": r.nrows()}, [ragged, sparse]),
        "defaulted": (lambda x, k=three: x * k, [vector, tf.TensorSpec([])]),
    }
    found = {key: tf.function(f, input_signature=specs) for key, (f, specs) in functions.items()}
    return root, found | {"bound": tf.function(lambda x, k: x * k).get_concrete_function(vector, 5)}


@MODELS.on(signatures)
def forms_of_signature(tf, model):
    x, y, call = tf.constant(X[0]), tf.constant(X[1]), model.signatures
    yield lambda: sorted(call)
    yield lambda: call["serving_default"](x)
    yield lambda: call["listed"](a=x, z=y)
    yield lambda: call["listed"](x, y)
    yield lambda: call["named"](Rows=x)
    yield lambda: call["nested"](p=x, p_1=y, d=y)
    yield lambda: call["odd"](**{k: x[0] * n for n, k in enumerate(("a/b", "aB", "c.d", "9"))})
    yield lambda: call["bound"](x=x)
    sparse = {"s": i64([[0, 1]]), "s_1": f32([2]), "s_2": i64([3, 2])}
    parts = {"r": X[0], "r_1": i64([0, 2, 3])} | sparse
    yield lambda: call["composite"](**{key: tf.constant(part) for key, part in parts.items()})
    yield lambda: [sorted(call[key].structured_input_signature[1]) for key in sorted(call)]
    yield lambda: sorted(map(str, call["named"].structured_outputs.values()))


@MODELS.on_files(signatures)
def signature_defs(tf, folder):
    def spelled(info):
        parts = [
            info.coo_sparse.values_tensor_name,
            *(c.name for c in info.composite_tensor.components),
        ]
        return [info.name, *parts, info.dtype, [size.size for size in info.tensor_shape.dim] or -2]

    run, found = served(tf, folder)
    for key in sorted(found):
        for side in (found[key].inputs, found[key].outputs):
            yield lambda side=side: {name: spelled(info) for name, info in side.items()}
    yield lambda: run("listed", a=X[0], z=X[1])
    yield lambda: run("defaulted", x=X[0])
    yield lambda: run("defaulted", x=X[0], k=2.0)


@MODELS.files
def resources(tf, folder):
    class Counter(tf.saved_model.experimental.TrackableResource):
        def _create_resource(self):
            return tf.raw_ops.VarHandleOp(dtype=tf.int32, shape=[], shared_name="counter")

        def _initialize(self):
            tf.raw_ops.AssignVariableOp(resource=self.resource_handle, value=40)

    root, lookup = tf.Module(), tf.lookup
    root.files = []
    for index, text in enumerate(["red\ngreen\n", "green\nblue\n"]):
        (path := Path(folder, f"source{index}", "words.txt")).parent.mkdir(parents=True)
        path.write_text(text)
        root.files.append(tf.saved_model.Asset(str(path)))
    lines = [lookup.TextFileInitializer(f, tf.string, -2, tf.int64, -1) for f in root.files]
    root.tables = {
        "file": lookup.StaticHashTable(lines[0], -1),
        "hashed": lookup.StaticVocabularyTable(lines[1], 3),
        "buckets": lookup.StaticVocabularyTable(None, 5),
        "listed": lookup.StaticHashTable(lookup.KeyValueTensorInitializer(["blue"], i64([7])), 0),
        "mutable": lookup.experimental.MutableHashTable(tf.string, tf.int64, -1),
        "dense": lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "", "$", 8),
    }
    (
        root.tables["mutable"].insert(["red"], i64([9])),
        root.tables["dense"].insert(["blue"], i64([8])),
    )
    root.counter, root.generator = Counter(), tf.random.Generator.from_seed(3)
    root.generator.normal([2])
    words = [tf.TensorSpec([None], tf.string)]

    @tf.function(input_signature=words)
    def look_up(keys):
        found = {name: table.lookup(keys) for name, table in root.tables.items()}
        return found | {"text": tf.io.read_file(root.files[1].asset_path)}

    @tf.function(input_signature=words)
    def change(keys):
        handle = root.counter.resource_handle
        tf.raw_ops.AssignAddVariableOp(resource=handle, value=1)
        count = tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.int32)
        root.tables["mutable"].insert(keys, tf.fill(tf.shape(keys), tf.cast(count, tf.int64)))
        return count, root.generator.normal([2])

    tf.saved_model.save(root, folder, {"look_up": look_up, "change": change})
    for asset in root.files:
        Path(asset.asset_path.numpy().decode()).unlink()


def using_resources(run):
    for key, keys in [("look_up", WORDS), ("change", ["green"])] * 2:
        yield functools.partial(run, key, keys=np.array(keys, object))


@MODELS.on(resources)
def resources_as_objects(tf, model):
    yield lambda: sorted(Path(asset.asset_path.numpy().decode()).name for asset in model.files)
    yield from using_resources(lambda key, keys: model.signatures[key](tf.constant(keys)))


@MODELS.on_files(resources)
def resources_in_a_session(tf, folder):
    yield from using_resources(served(tf, folder)[0])


@MODELS.module
def custom_gradients(tf):
    root = tf.Module()
    root.weight = tf.Variable(X)

    @tf.custom_gradient
    def clipped(x):
        y, unused = x * x, tf.cos(x)
        return y, lambda g: tf.clip_by_value(g, -1, 1) * unused + x * y

    @tf.custom_gradient
    def weighted(x):
        def gradient(g, variables):
            return g * variables[0] * 2, [g * 7]

        return x * root.weight, gradient

    root.clipped = tf.function(lambda x: clipped(x + 1) * 2, input_signature=[tf.TensorSpec(None)])
    root.weighted = tf.function(lambda x: weighted(x), input_signature=[tf.TensorSpec([2, 3])])
    return root


@MODELS.on(custom_gradients)
def saved_gradients(tf, model):
    x = tf.constant(X)
    yield lambda: slopes(tf, lambda: model.clipped(x), [x])
    yield tf.function(lambda: slopes(tf, lambda: model.clipped(x), [x]))
    yield lambda: slopes(tf, lambda: model.weighted(x), [x, model.weight])


@MODELS.files
def first_generation(tf, folder):
    v1 = tf.compat.v1
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        x, words = v1.placeholder(tf.float32, [2, 3], "x"), v1.placeholder(tf.string, [None], "w")
        weight = v1.get_variable("weight", initializer=X, use_resource=False)
        bias = v1.get_variable("bias", initializer=X[0], use_resource=True)
        calls = v1.get_variable("calls", initializer=0, use_resource=False, trainable=False)
        table = v1.lookup.StaticHashTable(v1.lookup.KeyValueTensorInitializer(WORDS, X[0]), 0.0)
        seen = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, -1.0, name="seen")
        y = tf.tanh(x * weight + bias)
        counted = tf.cond(calls < 2, lambda: v1.assign_add(calls, 1), lambda: calls * 10)
        with tf.control_dependencies([v1.train.MomentumOptimizer(0.1, 0.5).minimize(y**2)]):
            trained = weight.read_value() + 0
        power = tf.while_loop(lambda i, p: i < 3, lambda i, p: (i + 1, p * weight), (0, x))[1]
        ends = {
            "predict": ({"x": x}, {"y": y}),
            "other": ({"x": x}, {"counted": counted, "power": power}),
            "train": ({"x": x}, {"weight": trained}),
            "words": ({"words": words}, {"a": table.lookup(words), "b": seen.lookup(words)}),
        }
        session.run([v1.global_variables_initializer(), seen.insert(["red"], [0.5])])
        definitions = {k: v1.saved_model.predict_signature_def(*pair) for k, pair in ends.items()}
        builder = v1.saved_model.Builder(folder)
        builder.add_meta_graph_and_variables(
            session, ["serve"], definitions, main_op=v1.tables_initializer()
        )
    builder.save()
    v1.enable_control_flow_v2()


@MODELS.on(first_generation)
def tf1_within_functions(tf, model):
    x, call = tf.constant(X), model.signatures
    bias = next(variable for variable in model.variables if variable.name == "bias:0")
    yield lambda: slopes(tf, lambda: call["predict"](x)["y"], [x, bias])
    yield tf.function(lambda: call["words"](tf.constant(["blue", "red", "?"])))
    other, train = (tf.function(lambda key=key: call[key](x)) for key in ("other", "train"))
    yield from (other, train, other, train, other)
