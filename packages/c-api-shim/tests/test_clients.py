"""C programs must print what tools/record_c_clients.py saw them print with TensorFlow."""

import subprocess
from pathlib import Path

import pytest

import tailrace_c

ROOT = Path(__file__).parents[3]
CLIENTS = sorted(Path(__file__).with_name("clients").glob("*.c"))


@pytest.mark.parametrize("source", CLIENTS, ids=lambda source: source.stem)
def test_a_client_prints_what_it_does_with_tensorflow(source, library, tmp_path):
    flags = [f"-I{tailrace_c.include_dir()}", f"-L{library}", "-ltensorflow", "-pthread"]
    subprocess.run(["cc", source, *flags, "-o", program := tmp_path / "client"], check=True)
    environment = {"LD_LIBRARY_PATH": library, "JAX_PLATFORMS": "cpu"}
    done = subprocess.run([program, tmp_path], cwd=ROOT, env=environment, stdout=subprocess.PIPE)
    assert done.stdout.splitlines() == source.with_suffix(".expected").read_bytes().splitlines()
    assert done.returncode == 0
