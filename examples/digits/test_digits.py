"""The example gives the answers that tools/make_example.py recorded from TensorFlow."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tailrace as tf

HERE = Path(__file__).parent
ANSWERS = json.loads((HERE / "answers.json").read_text())


def run(*files):
    return subprocess.run([sys.executable, HERE / "run.py", *files], capture_output=True, text=True)


@pytest.mark.parametrize("mode", ["never", "always"])
def test_both_signatures_match_tensorflow(mode, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", mode)
    model = tf.saved_model.load(HERE / "model")
    images = [(HERE / "samples" / name).read_bytes() for name in ANSWERS["files"]]
    rows = csv.DictReader((HERE / "samples/digits.csv").read_text().splitlines())
    pixels = np.array([json.loads(row["pixels"]) for row in rows], np.uint8)
    for found, expected in [
        (model.signatures["serving_default"](image=tf.constant(images)), ANSWERS["images"]),
        (model.signatures["pixels"](pixels=tf.constant(pixels)), ANSWERS["rows"]),
    ]:
        assert [label.decode() for label in found["label"].numpy()] == expected["label"]
        np.testing.assert_allclose(found["confidence"].numpy(), expected["confidence"], rtol=1e-4)


def test_the_script_prints_each_answer():
    done = run()
    assert (done.returncode, done.stderr) == (0, "")
    images = ANSWERS["images"]
    expected = sorted(zip(ANSWERS["files"], images["label"], images["confidence"]))
    assert re.findall(r"\w+\.png", done.stdout) == [name for name, _, _ in expected]
    printed = re.findall(r"-> (\w+), ([\d.]+)%", done.stdout)
    assert [(label, float(percent)) for label, percent in printed] == [
        (label, pytest.approx(100 * confidence, abs=0.06)) for _, label, confidence in expected
    ]


@pytest.mark.parametrize(("name", "cause"), [("absent.png", "absent.png"), ("run.py", "PNG")])
def test_a_bad_file_gets_a_message(name, cause):
    done = run(HERE / name)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
