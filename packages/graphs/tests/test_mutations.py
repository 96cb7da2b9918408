"""Property: a damaged model runs, or else fails with an error that a person can act on."""

import contextlib
import os
import random
import shutil
from collections.abc import Mapping

import pytest

import tailrace as tf
from graph_cases import load_models
from op_cases import SEED
from tailrace_formats import protos
from tailrace_graphs._compiler import execution

TRIALS = int(os.environ.get("TAILRACE_TEST_TRIALS", "25"))
GRAPHS = ["cond_in_while_v1", "cond_in_while_v2", "dead_tensors_v1", "temporary_variables_v1"]
GRAPHS += ["higher_order_v1", "higher_order_v2", "defun_calls_v1", "failed_checks_v2"]


def fields(message):
    """Every field that is set in a proto, as (owner, descriptor), grouped by the field's name."""
    found, pending = {}, [message]
    while pending:
        owner = pending.pop()
        for field, value in owner.ListFields():
            found.setdefault(field.full_name, []).append((owner, field))
            if field.message_type:
                items = sorted(value.items()) if hasattr(value, "items") else None
                items = [v for _, v in items] if items else value if field.is_repeated else [value]
                pending += [item for item in items if hasattr(item, "ListFields")]
    return found


def mutate(message, rng):
    """Clear one field, or give it the value of another of its kind, or an odd one."""
    found = fields(message)
    names = sorted(found)
    [name] = rng.choices(names, [len(found[name]) ** 0.5 for name in names])
    (owner, field), (other, _) = rng.choice(found[name]), rng.choice(found[name])
    value, borrowed = getattr(owner, field.name), getattr(other, field.name)
    if hasattr(value, "items"):
        del value[rng.choice(sorted(value))]
    elif field.is_repeated and (field.message_type or rng.random() < 0.3):
        del value[rng.randrange(len(value))]
    elif field.is_repeated:
        value[rng.randrange(len(value))] = rng.choice(borrowed)
    elif field.message_type or rng.random() < 0.2:
        owner.ClearField(field.name)
    else:
        is_odd = type(value) is int and rng.random() < 0.5
        with contextlib.suppress(ValueError):
            setattr(owner, field.name, rng.choice([-2, 1, 3, 999]) if is_odd else borrowed)


@contextlib.contextmanager
def clear_errors():
    try:
        yield
    except (tf.errors.OpError, ValueError, TypeError, KeyError, RuntimeError) as error:
        assert not isinstance(error, RecursionError)
        assert len(str(error).split()) > 3 and "NoneType" not in str(error)


@pytest.fixture(autouse=True)
def finite_loops(monkeypatch):
    """Damage can make a loop endless, which is a valid program."""
    monkeypatch.setenv("TAILRACE_COMPILE", "never")
    rng, truth = random.Random(0), execution.truth
    monkeypatch.setattr(execution, "truth", lambda value: truth(value) and rng.random() < 0.9)


@pytest.mark.parametrize("name", GRAPHS)
def test_graphs(name, saved, tmp_path):
    _, scenario = load_models("control_flow").scenarios[name]
    for trial in range(TRIALS):
        meta_graph = protos.MetaGraphDef.FromString((saved / name / "graph.meta").read_bytes())
        meta_graph.ClearField("meta_info_def")
        for node in meta_graph.graph_def.node:
            node.attr.pop("_output_shapes", None)
        mutate(meta_graph, random.Random(f"{SEED} {name} {trial}"))
        (tmp_path / "graph.meta").write_bytes(meta_graph.SerializeToString())
        with clear_errors():
            for step in scenario(tf, tmp_path):
                with clear_errors():
                    step()


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("calls", "object_graph_def"),
        ("objects", "object_graph_def"),
        ("objects", "graph_def"),
        ("exported/model", None),
    ],
)
def test_saved_models(name, part, saved, tmp_path):
    shutil.copytree(saved / name, tmp_path, dirs_exist_ok=True)
    for trial in range(TRIALS):
        model = protos.SavedModel.FromString((saved / name / "saved_model.pb").read_bytes())
        meta_graph = model.meta_graphs[0]
        meta_graph.meta_info_def.ClearField("stripped_op_list")
        rng = random.Random(f"{SEED} {name} {trial}")
        mutate(getattr(meta_graph, part) if part else meta_graph, rng)
        (tmp_path / "saved_model.pb").write_bytes(model.SerializeToString())
        with clear_errors():
            call_everything(tf.saved_model.load(tmp_path, "serve"))


def call_everything(root):
    traces = []
    for value in getattr(root, "__dict__", {}).values():
        is_map = isinstance(value, Mapping) and value is getattr(root, "signatures", None)
        traces += value.values() if is_map else getattr(value, "concrete_functions", [])
    for trace in filter(callable, traces):
        with clear_errors():
            args, kwargs = tf.nest.map_structure(example, trace.structured_input_signature)
            trace(*args, **kwargs)


def example(spec):
    if getattr(spec, "value_type", None) is tf.Variable:
        return tf.Variable(example(tf.TensorSpec(spec.shape, spec.dtype)))
    if not isinstance(spec, tf.TensorSpec) or not spec.dtype.is_numpy_compatible:
        return spec
    shape = [2 if size is None else size for size in spec.shape] if spec.shape else []
    return tf.constant("red" if spec.dtype is tf.string else False, shape=shape).numpy()
