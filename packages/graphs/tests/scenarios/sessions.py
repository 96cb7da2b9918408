"""Importing graphs, feeding and fetching, savers, and the SavedModels of TF1."""

from pathlib import Path

import numpy as np

from graph_cases import Models
from op_cases import f32, i64, text

MODELS = Models()
X = f32([[1, 2], [3, 4]])


@MODELS.files
def frozen(tf, folder):
    v1 = tf.compat.v1
    v1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph, tf.device("/device:GPU:3"):
        x = v1.placeholder(tf.float32, [None, 2], "x")
        left, right = tf.split(tf.multiply(x, 2, name="double"), 2, 1, name="halves")
        y = tf.add(left, right * 10, name="y")
        with tf.control_dependencies([x]):
            tf.constant(b"a\0", name="word")
        loop = v1.while_loop(lambda i, _: i < 3, lambda i, z: (i + 1, z * 2), (0, x))
        tf.identity(loop[1], name="looped")
        tf.multiply(y, v1.placeholder_with_default(3.0, [], "scale"), name="scaled")
        tf.strings.length(v1.placeholder(tf.string, None, "text"), name="length")
    v1.enable_control_flow_v2()
    Path(folder, "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())


def imported(tf, folder, graph, **options):
    graph_def = tf.compat.v1.GraphDef.FromString(Path(folder, "graph.pb").read_bytes())
    with graph.as_default():
        return tf.import_graph_def(graph_def, **options)


def session_of(tf, folder):
    imported(tf, folder, graph := tf.Graph(), name="")
    return tf.compat.v1.Session(
        graph=graph, config=tf.compat.v1.ConfigProto(allow_soft_placement=True)
    )


@MODELS.on_files(frozen)
def feeds_and_fetches(tf, folder):
    session = session_of(tf, folder)
    run, x = session.run, {"x:0": X}
    yield lambda: run({"a": ["y:0", ("halves:1", "y")], "b": "x:0", "c": []}, x)
    yield lambda: run("y:0", {"double:0": X})
    yield lambda: run(["y:0", "halves:0"], {"halves:1": X[:, :1], **x})
    yield lambda: run("y:0", {("halves:0", "halves:1"): (X[:, :1], X[:, 1:])})
    yield lambda: run(["scaled:0", "scale:0"], x)
    yield lambda: run("scaled:0", {"scale:0": 5, "x:0": [[1, 2]]})
    yield lambda: run("scaled:0", {"x:0": np.zeros((0, 2))})
    yield lambda: run(["word:0", "looped:0", "looped:0"], x)
    yield lambda: run("length:0", {"text:0": ["é", b"a\0"]})
    yield lambda: run("length:0", {"text:0": np.array([["ab"], ["c"]])})
    yield lambda: run([])
    yield lambda: session.make_callable("y:0", ["x:0"])(X)
    yield lambda: session.graph.get_tensor_by_name("y:0").eval(x, session)
    yield lambda: run("y:0")
    yield lambda: run("y:0", {"halves:1": X[:, :1]})
    yield lambda: run("y:0", {"x:0": [1, 2]})
    yield lambda: run("y:0", {"x:0": [["a", "b"]]})
    yield lambda: run("y:0", {"x": X})
    yield lambda: run("y:0", {"z:0": X})
    yield lambda: run("y:1", x)
    yield lambda: run("z:0", x)
    yield lambda: run(None)
    yield lambda: run(3)
    yield session.close
    yield lambda: run("y:0", x)


@MODELS.on_files(frozen)
def imports(tf, folder):
    session = session_of(tf, folder)
    graph, x = session.graph, {"x:0": X}

    def run(feed=x, **options):
        found = imported(tf, folder, graph, **options)
        return [element.name for element in found], session.run(found, feed)

    def after(name):
        return {"x:0": graph.get_tensor_by_name(name)}

    yield lambda: session.run("looped:0", x)
    yield lambda: run({"import/x:0": X}, return_elements=["y:0", "y"])
    yield lambda: run({"import_1/x:0": X}, return_elements=["looped:0"])
    yield lambda: run({"x_1:0": X}, name="", return_elements=["y:0", "halves:1"])
    yield lambda: run(name="a", input_map=after("double:0"), return_elements=["looped:0"])
    yield lambda: run(name="a", input_map=after("a/looped:0"), return_elements=["y:0"])
    yield lambda: run(name="b", input_map=after("x:0"), return_elements=["x:0", "word:0"])
    yield lambda: run(name="c", input_map={"x": after("x:0")["x:0"]}, return_elements=["y:0"])
    yield lambda: run({"d/e/x:0": X}, name="d/e", return_elements=["y:0"])
    yield lambda: run(name="f", input_map={"z:0": after("x:0")["x:0"]}, return_elements=[])
    yield lambda: run(name="g", return_elements=["z:0"])
    yield lambda: run(name="h", return_elements=["y:3"])
    yield lambda: graph.get_tensor_by_name("z:0")
    yield lambda: graph.get_tensor_by_name("y")
    yield graph.finalize


@MODELS.files
def checkpoints(tf, folder):
    v1 = tf.compat.v1
    for name, options in {
        "v1": {"write_version": 1},
        "v2": {},
        "v1_sharded": {"write_version": 1, "sharded": True},
        "v2_sharded": {"sharded": True},
    }.items():
        with tf.Graph().as_default():
            with tf.device("/cpu:1"):
                parts = v1.get_variable(
                    "parts", [4, 2], partitioner=v1.fixed_size_partitioner(2), use_resource=False
                )
            steps = v1.get_variable("steps", initializer=i64(7), use_resource=True)
            words = v1.get_variable("words", initializer=["a", "bc"], use_resource=False)
            v1.add_to_collection("results", tf.convert_to_tensor(parts))
            v1.add_to_collection("results", tf.identity(v1.assign_add(steps, 1)))
            v1.add_to_collection("results", tf.identity(words))
            with v1.Session(config=v1.ConfigProto(device_count={"CPU": 2})) as session:
                session.run(v1.global_variables_initializer())
                saver = v1.train.Saver(**options)
                saver.save(session, f"{folder}/{name}", write_state=False)
                others = {
                    "lacks": {"steps": steps},
                    "differs": {"parts": parts, "steps": words, "words": steps},
                }
                for other, variables in others.items():
                    v1.train.Saver(variables).save(
                        session, f"{folder}/{other}", write_meta_graph=False, write_state=False
                    )


def restore(saver, session, path):
    with session.graph.as_default():
        saver.restore(session, path)


@MODELS.on_files(checkpoints)
def restoring(tf, folder):
    v1 = tf.compat.v1
    for name, scope in [("v1", None), ("v2", "a"), ("v1_sharded", None), ("v2_sharded", None)]:
        with tf.Graph().as_default() as graph:
            saver = v1.train.import_meta_graph(f"{folder}/{name}.meta", True, scope)
            session, variables = v1.Session(), v1.global_variables()
        path = f"{folder}/{name}" + "-?????-of-00002" * (name == "v1_sharded")
        results = graph.get_collection("results")
        yield lambda session=session, results=results: session.run(results[2])
        for _ in range(2):
            restore(saver, session, path)
            yield lambda session=session, results=results: session.run(results)
            yield lambda session=session, found=variables: session.run({v.name: v for v in found})
    for name in ("absent", "lacks", "differs"):
        yield lambda name=name: restore(saver, session, f"{folder}/{name}")
    yield lambda: restore(saver, session, None)


@MODELS.files
def exported(tf, folder):
    v1, info = tf.compat.v1, tf.compat.v1.saved_model.build_tensor_info
    Path(folder, "words.txt").write_text("red\ngreen\n")
    builder = v1.saved_model.Builder(f"{folder}/model")
    with tf.Graph().as_default(), v1.Session() as session:
        table = v1.lookup.StaticVocabularyTable(
            v1.lookup.TextFileInitializer(f"{folder}/words.txt", tf.string, -2, tf.int64, -1), 2
        )
        seen = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, -1.0, name="seen")
        weights = v1.get_variable("weights", initializer=f32([1, 2, 3, 4]), use_resource=False)
        count = v1.get_variable("count", initializer=0, use_resource=True)
        words, scale = v1.placeholder(tf.string, [None], "w"), v1.placeholder(tf.float32, [], "s")
        sparse = v1.sparse_placeholder(tf.float32, name="sparse")
        ids = table.lookup(words)
        signatures = {
            "serving_default": (
                {"words": words},
                {"ids": ids, "weights": tf.gather(weights, ids), "seen": seen.lookup(words)},
            ),
            "count": ({}, {"count": tf.identity(v1.assign_add(count, 1))}),
            "two": ({"b": scale, "a": words}, {"y": tf.cast(ids, tf.float32) * scale, "b": scale}),
            "sparse": ({"x": sparse}, {"y": sparse * 2.0}),
            "ragged": ({"words": words}, {"letters": tf.strings.bytes_split(words)}),
        }
        definitions = {
            key: v1.saved_model.build_signature_def(
                *({k: info(t) for k, t in s.items()} for s in io)
            )
            for key, io in signatures.items()
        }
        session.run([v1.global_variables_initializer(), seen.insert(["red"], [0.5])])
        assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
        builder.add_meta_graph_and_variables(
            session, ["serve"], definitions, assets, main_op=v1.tables_initializer()
        )
        builder.add_meta_graph(["serve", "gpu"], {"count": definitions["count"]})
    builder.save()
    Path(folder, "words.txt").unlink()


@MODELS.on_files(exported)
def tf1_signatures(tf, folder):
    model = tf.saved_model.load(f"{folder}/model", "serve")
    call, words = model.signatures, tf.constant(["green", "red", "blue"])
    yield lambda: sorted(call)
    for _ in range(2):
        yield lambda: call["serving_default"](words=words)
        yield call["count"]
        yield lambda: call["two"](a=words, b=tf.constant(2.0))
    yield lambda: call["serving_default"](words)
    yield lambda: call["ragged"](words=words)
    parts = {"indices": i64([[0, 1]]), "values": f32([3]), "dense_shape": i64([2, 2])}
    yield lambda: call["sparse"](**{f"x_{k}": tf.constant(v) for k, v in parts.items()})
    yield lambda: [variable for variable in model.variables if variable.name == "count:0"]
    yield lambda: model.prune("s:0", {"s": "s:0", "w": "weights/read:0"})(tf.constant(2.0))
    yield lambda: call["two"](a=words)
    yield lambda: call["two"](a=words, b=words)
    yield lambda: sorted(tf.saved_model.load(f"{folder}/model", ["gpu", "serve"]).signatures)
    yield lambda: tf.saved_model.load(f"{folder}/model")


@MODELS.on_files(exported)
def loading_into_a_session(tf, folder):
    v1 = tf.compat.v1
    session = v1.Session(graph=tf.Graph())

    def run(tags, scope=""):
        meta_graph = v1.saved_model.load(session, tags, f"{folder}/model", scope or None)
        outputs = meta_graph.signature_def["serving_default"].outputs
        prefix = scope and f"{scope}/"
        fetches = {key: prefix + info.name for key, info in outputs.items()}
        return session.run(fetches, {f"{prefix}w:0": text(["red", "?"])})

    yield lambda: run(["train"])
    yield lambda: run(["serve"])
    session = v1.Session(graph=tf.Graph())
    yield lambda: run(["serve"], "scope")
