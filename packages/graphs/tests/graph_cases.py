"""Models that TensorFlow saved, and scenarios that run alike on TensorFlow and on tailrace.

Each module in `scenarios/` has a `MODELS`. A model has a function that saves it, and scenarios.
A scenario is a generator of steps, and each step is a function whose value or error is
compared: so a step can show what a failed one left behind.
`tools/make_graph_fixtures.py` writes the models and TensorFlow's answers to `data/`.
"""

import functools
import importlib.util
import json
from collections.abc import Mapping
from pathlib import Path

from op_cases import Script, assert_same_outcome, outcome

HERE = Path(__file__).parent
DATA = HERE / "data"
FAMILIES = sorted(path.stem for path in (HERE / "scenarios").glob("*.py"))


class Models:
    """The savers of one family by the model's name, and its scenarios by their own."""

    def __init__(self):
        self.savers, self.scenarios = {}, {}

    def files(self, save):
        """Register `save(tf, folder)`."""
        self.savers[save.__name__] = save
        return save

    def module(self, build):
        """Register `build(tf)`, which returns what to pass to `tf.saved_model.save`."""

        @functools.wraps(build)
        def save(tf, folder):
            built = build(tf)
            root, signatures = built if isinstance(built, tuple) else (built, None)
            tf.saved_model.save(root, folder, signatures)

        return self.files(save)

    def on_files(self, model):
        """Register `scenario(tf, folder)`."""

        def register(scenario):
            assert scenario.__name__ not in self.scenarios
            self.scenarios[scenario.__name__] = model.__name__, scenario

        return register

    def on(self, model):
        """Register `scenario(tf, loaded)`."""

        def register(scenario):
            @functools.wraps(scenario)
            def on_files(tf, folder):
                return scenario(tf, tf.saved_model.load(folder))

            on_files.takes_objects = True
            self.on_files(model)(on_files)

        return register

    def graph(self, *feeds, versions=(1, 2)):
        """Register `build(tf.compat.v1)`, whose results are fetched twice for each of `feeds`.

        Version 1 has Switch, Merge and references, and version 2 has If, While and resources.
        If it returns a dict, each entry is a step of its own.
        """

        def register(build):
            for version in versions:
                name = f"{build.__name__}_v{version}"
                self.savers[name] = functools.partial(_save_graph, build, version)
                self.scenarios[name] = name, functools.partial(_run_graph, feeds or [{}])

        return register


def build_graph(tf, build, version):
    """A MetaGraph of `build`, with the fetches of each step in a collection."""
    v1 = tf.compat.v1
    (v1.enable_control_flow_v2 if version == 2 else v1.disable_control_flow_v2)()
    try:
        with tf.Graph().as_default():
            v1.set_random_seed(1)
            v1.get_variable_scope().set_use_resource(version == 2)
            built = build(v1)
            steps = built.values() if isinstance(built, dict) else [built]
            for index, step in enumerate(steps):
                for fetch in tf.nest.flatten(step):
                    is_op = isinstance(fetch, tf.Operation)
                    v1.add_to_collection(f"step{index:03}", fetch if is_op else tf.identity(fetch))
            return v1.train.export_meta_graph(strip_default_attrs=True)
    finally:
        v1.enable_control_flow_v2()


def _save_graph(build, version, tf, folder):
    Path(folder, "graph.meta").write_bytes(build_graph(tf, build, version).SerializeToString())


def open_graph(tf, meta_graph, config=None):
    """A session of a MetaGraph, with everything initialized."""
    v1 = tf.compat.v1
    with tf.Graph().as_default():
        v1.train.import_meta_graph(meta_graph)
        session = v1.Session(config=config)
        session.run(v1.global_variables_initializer())
        session.run([v1.local_variables_initializer(), v1.tables_initializer()])
    return session


def steps_of_graph(session, feeds):
    keys = sorted(key for key in session.graph.get_all_collection_keys() if key.startswith("step"))
    for feed in feeds:
        named = {f"{name}:0": value for name, value in feed.items()}
        for key in keys * 2:
            yield functools.partial(session.run, session.graph.get_collection(key), named)


def _run_graph(feeds, tf, folder):
    return steps_of_graph(open_graph(tf, f"{folder}/graph.meta"), feeds)


@functools.cache
def load_models(family):
    spec = importlib.util.spec_from_file_location(family, HERE / "scenarios" / f"{family}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.MODELS


def _spelled(tf, value):
    """A result's tensors, with its structure among them as strings."""
    if isinstance(value, tf.RaggedTensor):
        return ["ragged", _spelled(tf, value.values), value.row_splits]
    if isinstance(value, tf.SparseTensor):
        return ["sparse", value.indices, value.values, value.dense_shape]
    if isinstance(value, Mapping):
        return [[f"{key}=", _spelled(tf, value[key])] for key in sorted(value)]
    if isinstance(value, (list, tuple)):
        kind = " ".join(getattr(value, "_fields", ["list" if isinstance(value, list) else "tuple"]))
        return [kind, [_spelled(tf, item) for item in value]]
    return "none" if value is None else value


def outcomes(tf, steps):
    """The outcome of each step, in turn."""
    found = []
    for step in steps:
        try:
            found.append(outcome(tf, Script("", lambda tf, step=step: _spelled(tf, step()))))
        except (KeyError, RuntimeError) as error:
            found.append({"error": type(error).__name__, "why": str(error)})
    return found


@functools.cache
def _recorded(family):
    return json.loads((DATA / f"{family}.json").read_text())


def assert_as_recorded(tf, family, name, folder):
    """Run a scenario on the model in a folder, and expect what TensorFlow gave for its own."""
    ours = outcomes(tf, load_models(family).scenarios[name][1](tf, str(folder)))
    theirs = [answer for key, answer in _recorded(family).items() if key.split()[0] == name]
    assert len(ours) == len(theirs) > 0
    differences = []
    for step, (got, want) in enumerate(zip(ours, theirs)):
        try:
            assert_same_outcome(got, want)
        except AssertionError:
            differences.append(f"Step {step} gave {got}, but TensorFlow gave {want}")
    assert not differences, "\n".join(differences)


# The models whose savers run on tailrace too.
SAVED_BY_BOTH = [
    ("modules", "flow"),
    ("modules", "calls"),
    *(("saving", model) for model in ("network", "signatures", "resources", "custom_gradients")),
]


def scenarios_of(family, model):
    return [name for name, (own, _) in load_models(family).scenarios.items() if own == model]


def save_as_recorded(tf, family, model, folder):
    """Save a model under the global seed that TensorFlow had when it saved its own."""
    tf.random.set_seed(1)
    try:
        load_models(family).savers[model](tf, str(folder))
    finally:
        tf.random.set_seed(None)


def scenarios_on_objects():
    """The family and name of each scenario that takes a loaded model."""
    return [
        (family, name)
        for family in FAMILIES
        for name, (_, scenario) in load_models(family).scenarios.items()
        if hasattr(scenario, "takes_objects")
    ]
