"""The example learns, resumes, and leaves a model that `tailrace run` reads digits with."""

import csv
import json
import subprocess
import sys
from pathlib import Path


def python(*words):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_trains_resumes_and_runs(tmp_path):
    script, rows = Path(__file__).with_name("train.py"), tmp_path / "held_out.csv"
    python(script, tmp_path, "--epochs", "5")
    resumed = python(script, tmp_path, "--epochs", "6")
    assert [line.partition(":")[0] for line in resumed if "loss" in line] == ["epoch 6"]

    answers = map(json.loads, python("-m", "tailrace", "run", tmp_path / "model", "--rows", rows))
    written = [row["written"] for row in csv.DictReader(rows.read_text().splitlines())]
    right = sum(a["label"] == name for a, name in zip(answers, written, strict=True))
    assert right >= 0.85 * len(written)
