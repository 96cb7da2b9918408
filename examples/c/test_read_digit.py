"""The C example builds as its README says, and gives TensorFlow's answer with no environment."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

DIGITS = Path(__file__).parents[1] / "digits"


def test_builds_and_reads_a_digit(tmp_path):
    command = [sys.executable, "-m", "tailrace", "c-api", "--cflags", "--libs"]
    flags = subprocess.run(command, capture_output=True, text=True)
    if "built without libtensorflow" in flags.stderr:
        pytest.skip(flags.stderr)
    source, program = Path(__file__).with_name("read_digit.c"), tmp_path / "read_digit"
    subprocess.run(
        ["cc", "-Wall", "-Werror", source, *flags.stdout.split(), "-o", program], check=True
    )
    words = [program, DIGITS / "model", DIGITS / "samples/seven.png"]
    label, confidence = subprocess.check_output(words, env={}, text=True).split()
    answers = json.loads((DIGITS / "answers.json").read_text())["images"]
    assert label == "seven"
    assert float(confidence) == pytest.approx(answers["confidence"][-1], abs=1e-4)
