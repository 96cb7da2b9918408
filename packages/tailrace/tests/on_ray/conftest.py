"""Runs the command in processes of its own, beside a copy of the test models.

Left to its defaults, Ray reaches for addresses on the internet. So these tests run only where
loopback is all the network there is, as under `nox -s ray`.
"""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).parent.parent / "data/cli"
CLUSTER = """
import ray, sys
settings = dict(include_dashboard=False, _node_ip_address="127.0.0.1", resources={"TPU": 0})
print(ray.init("local", num_cpus=2, num_gpus=0, **settings).address_info["address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("These tests need a network with only loopback: run `nox -s ray`.", 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", os.urandom(16).hex())
        yield


@pytest.fixture(scope="module")
def cluster(isolated):
    """The address of a running Ray, which has two CPUs."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], **pipes) as process:
        address = process.stdout.readline().strip()
        assert address
        yield address


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts `tailrace run` in a session of its own, which all that it starts inherit."""
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    started = []

    def start(words):
        command = [sys.executable, "-m", "tailrace", "run", *shlex.split(words)]
        options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        started.append(subprocess.Popen(command, **options))
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.wait()


@pytest.fixture
def run(start):
    """Gives the exit code, and the lines on standard error other than those of progress."""

    def run(words):
        lines = (process := start(words)).communicate(timeout=600)[1].splitlines()
        return process.returncode, [line for line in lines if not line.endswith(" rows")]

    return run
