"""`show`, `bench`, exit codes, and saved_model_cli's output as recorded from TensorFlow."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

RECORDED = json.loads((Path(__file__).parent.parent / "data/cli/saved_model_cli.json").read_text())


def comparable(text):
    """TensorFlow lists ops in no set order, lets escapes through, and erases with backspaces."""
    text = re.sub(r"ops: \{(.*)\}", lambda ops: str(sorted(ops[1].split(", "))), text)
    return text.replace("\x1b", "\\u001b").replace(", \b\b", "")


@pytest.mark.parametrize("command", RECORDED)
def test_prints_what_saved_model_cli_prints(tailrace, command):
    outcome = tailrace("", *command.split())
    assert (outcome.code, comparable(outcome.out)) == (0, comparable(RECORDED[command]))


def test_saved_model(tailrace):
    report = tailrace("show tf1 --json").json()
    assert (report["tags"], report["tag_sets"]) == (["serve"], [["serve"], ["gpu", "train"]])
    assert report["variables"] == {"weights": {"dtype": "float32", "shape": [2, 1]}}
    signatures = report["signatures"]
    assert signatures["serving_default"] == {
        "inputs": {
            "x": {"dtype": "float32", "shape": [None, 2], "tensor": "x:0", "optional": False}
        },
        "outputs": {"y": {"dtype": "float32", "shape": [None, 1], "tensor": "y:0"}},
        "can_run": True,
        "missing_ops": [],
    }
    assert signatures["python"]["missing_ops"] == ["PyFunc"]
    assert [output["kind"] for output in signatures["sparse"]["outputs"].values()] == [
        "ragged",
        "sparse",
    ]
    assert "cannot run: no kernel for PyFunc" in tailrace("show tf1").out


@pytest.mark.parametrize("path", ["frozen.pb", "checkpoint", "checkpoint/model.meta"])
def test_graph(tailrace, path):
    graph = tailrace(f"show {path} --json").json()["graph"]
    assert {name: port["optional"] for name, port in graph["inputs"].items()} == {
        "x": False,
        "bias": True,
    }
    assert (list(graph["outputs"]), graph["can_run"]) == (["y:0"], True)


def test_checkpoint_alone(tailrace):
    Path("checkpoint/model.meta").unlink()
    assert "weights  float32 [2, 1]" in tailrace("show checkpoint/model").out
    assert "no graph to run" in tailrace("run checkpoint/model --fetch y").failure()


def test_a_missing_shard(tailrace):
    assert tailrace("show tf2").err == ""
    Path("tf2/variables/variables.data-00000-of-00001").unlink()
    assert "lacks some of its data files" in tailrace("show tf2").err
    assert "variables.data-00000-of-00001" in tailrace("run tf2 -i [1,2,3]").failure()


def test_names_are_not_markup_or_escapes(tailrace):
    text = tailrace("show tf2").out
    assert "=[bold]\\u001b[31m" in text
    assert "__saved_model_init_op" not in text


def test_show_needs_neither_jax_nor_weights(tailrace):
    Path("tf2/variables/variables.data-00000-of-00001").write_bytes(bytes(1000))
    command = [sys.executable, "-X", "importtime", "-m", "tailrace", "show", "tf2"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "weights  float32 [3]" in done.stdout
    assert not re.search(r"\| +(jax|scipy)\b", done.stderr)


def test_bench(tailrace):
    report = tailrace("bench tf2 --batch-size 5 --seconds 0 --json").json()
    assert (report["inputs"], report["steady_calls"]) == ({"x": [5, 3]}, 5)
    assert 0 < report["steady_ms"]["min"] <= report["steady_ms"]["median"]
    assert "First call" in tailrace("bench frozen.pb -i x=[1,2] --seconds 0").out
    assert "Give --input data=VALUE" in tailrace("bench tf2 -s echo").failure()


@pytest.mark.parametrize(
    "command",
    [
        "",
        "show",
        "show tf1 --dir tf1",
        "run tf2 --unknown",
        "run tf2 --signature a --fetch b",
        "run tf2 --output out.xlsx",
        "run tf2 --rows a.csv --batch-size 0",
        "run tf2 --rows a.csv --decimal x",
        "run tf2 --columns a",
    ],
)
def test_wrong_usage(tailrace, command):
    assert tailrace(command).code == 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show nowhere", "NotFoundError: nowhere does not exist"),
        ("show picture.png", "picture.png"),
        ("show tf1 --tags gpu", "Give --tags 'serve' or 'gpu,train'"),
        ("run tf1 -s other", "one of: examples, python, serving_default, sparse"),
        ("run tf1 -s python -i [1,2]", "A file cannot hold that code"),
        ("run checkpoint -i [1,2]", "--fetch. Likely outputs: y:0"),
        ("run frozen.pb --fetch produkt", "Is 'product' meant?"),
    ],
)
def test_failure(tailrace, command, message):
    assert message in tailrace(command).failure()


@pytest.mark.parametrize("command", ["--debug show nowhere", "show nowhere --debug"])
def test_debug_lets_the_error_through(tailrace, command):
    with pytest.raises(Exception, match="nowhere does not exist"):
        tailrace(command)
