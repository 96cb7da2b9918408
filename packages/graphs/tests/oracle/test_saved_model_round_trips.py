"""TensorFlow loads what tailrace saves, and saves it again, with the answers of its own models."""

import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow

import tailrace
from graph_cases import (
    SAVED_BY_BOTH,
    assert_as_recorded,
    load_models,
    save_as_recorded,
    scenarios_of,
    scenarios_on_objects,
)
from tailrace._cli.app import main


@pytest.mark.parametrize(("family", "model"), SAVED_BY_BOTH)
def test_tensorflow_loads_ours_and_saves_it_again(family, model, tmp_path):
    save_as_recorded(tailrace, family, model, tmp_path / "ours")
    for name in scenarios_of(family, model):
        assert_as_recorded(tensorflow, family, name, tmp_path / "ours")
    loaded = tensorflow.saved_model.load(tmp_path / "ours")
    tensorflow.saved_model.save(loaded, tmp_path / "theirs", loaded.signatures)
    for name in scenarios_of(family, model):
        if (family, name) in scenarios_on_objects():
            assert_as_recorded(tailrace, family, name, tmp_path / "theirs")


@pytest.mark.parametrize(("family", "name"), scenarios_on_objects())
def test_tensorflow_loads_our_copy_of_its_own(family, name, saved, tmp_path):
    loaded = tailrace.saved_model.load(saved / load_models(family).scenarios[name][0])
    if hasattr(getattr(loaded, "optimizer", None), "get_slot"):
        pytest.importorskip("tf_keras", reason="TensorFlow needs it for any slot variable.")
    tailrace.saved_model.save(loaded, tmp_path, loaded.signatures)
    assert_as_recorded(tensorflow, family, name, tmp_path)


def test_saved_model_cli_runs_ours(tmp_path):
    save_as_recorded(tailrace, "saving", "signatures", tmp_path)
    command = [Path(sys.executable).with_name("saved_model_cli"), "run", "--dir", tmp_path]
    command += ["--tag_set", "serve", "--signature_def", "serving_default"]
    assert b"[2. 3.]" in subprocess.check_output([*command, "--input_exprs", "x=[1., 2.]"])


def test_a_session_saves_and_restores_through_our_saver(tmp_path):
    root = tailrace.Module()
    root.count = tailrace.Variable(5)
    tailrace.saved_model.save(
        root, tmp_path, tailrace.function(lambda: root.count.assign_add(1), [])
    )
    v1, prefix = tensorflow.compat.v1, str(tmp_path / "checkpoint")
    with v1.Session(graph=tensorflow.Graph()) as session:
        meta_graph = v1.saved_model.load(session, ["serve"], str(tmp_path))
        assert session.run("StatefulPartitionedCall:0") == 6
        saver = meta_graph.saver_def
        session.run(saver.save_tensor_name, {saver.filename_tensor_name: prefix})
    tailrace.train.Checkpoint(root).read(prefix).assert_existing_objects_matched()
    assert root.count.numpy() == 6


def test_tensorflow_runs_a_stripped_model(saved, tmp_path):
    with pytest.raises(SystemExit) as exit:
        main(["strip", str(saved / "flow"), str(tmp_path)])
    assert exit.value.code == 0
    ones = tensorflow.ones([3])
    original, stripped = map(tensorflow.saved_model.load, (saved / "flow", tmp_path))
    with pytest.raises(tensorflow.errors.InvalidArgumentError):
        original.guarded(ones, 5)
    assert stripped.guarded(ones, 5).numpy().tolist() == [1.5, 0, 3]


def test_tensorflow_runs_a_stripped_tf1_graph(tmp_path):
    v1 = tensorflow.compat.v1
    v1.disable_control_flow_v2()
    with tensorflow.Graph().as_default() as graph:
        x = v1.placeholder(tensorflow.float32, [], "x")
        with graph.control_dependencies([v1.assert_positive(x), v1.Assert(x > 0, [x])]):
            y = v1.while_loop(lambda y: y < 2, lambda y: v1.Print(y + 1, [y]), [x])
            v1.identity(v1.check_numerics(y / 0, "y"), "y")
    v1.enable_control_flow_v2()
    (tmp_path / "in.pb").write_bytes(graph.as_graph_def().SerializeToString())
    with pytest.raises(SystemExit):
        main(["strip", str(tmp_path / "in.pb"), str(tmp_path / "out.pb")])
    with v1.Session(graph=tensorflow.Graph()) as session:
        v1.import_graph_def(v1.GraphDef.FromString((tmp_path / "out.pb").read_bytes()), name="")
        assert session.run("y:0", {"x:0": -1}) == float("inf")


def test_the_constants_are_tensorflows():
    for name in filter(str.isupper, dir(tensorflow.saved_model)):
        assert getattr(tailrace.saved_model, name) == getattr(tensorflow.saved_model, name)
