"""Training on several devices, and in several processes on 127.0.0.1."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import tailrace as tf

PROGRAMS = Path(__file__).with_name("distributed_programs.py")


def start(*words, folder, **variables):
    command = [sys.executable, "-m", "tailrace", "exec", str(PROGRAMS), *words]
    variables = os.environ | {"KERAS_HOME": str(folder), "KERAS_BACKEND": "tensorflow"} | variables
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, cwd=folder, env=variables, text=True, **pipes)


def finish(process, status=0):
    output = process.communicate(timeout=240)[0]
    assert process.returncode == status, output
    return output


def free_addresses():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]


@contextlib.contextmanager
def two_workers(*words, addresses=None, **settings):
    cluster = {"worker": addresses or free_addresses()}
    tasks = [{"cluster": cluster, "task": {"type": "worker", "index": i}} for i in range(2)]
    with contextlib.ExitStack() as stack:
        workers = [start(*words, TF_CONFIG=json.dumps(task), **settings) for task in tasks]
        for worker in workers:
            stack.enter_context(worker)
            stack.callback(worker.kill)
        yield workers


@pytest.mark.parametrize("words", ["devices loop fit keras_files", "tpu loop"])
def test_two_devices_reach_what_one_does(words, tmp_path):
    with start(*words.split(), folder=tmp_path) as process:
        finish(process)


@pytest.mark.parametrize(
    "words",
    ["workers loop fit sharding unlike_steps exchanges", "workers-of-two loop exchanges impatient"],
)
def test_two_processes_reach_what_one_does(words, tmp_path):
    with two_workers(*words.split(), folder=tmp_path) as workers:
        list(map(finish, workers))


@pytest.mark.parametrize(
    ("victim", "fault", "error"),
    [
        (0, "SIGKILL", "UnavailableError .*: Lost worker 0 at 127.0.0.1"),
        (1, "SIGSTOP", "UnavailableError .*: Lost worker 1 at .*timed out"),
    ],
)
def test_a_lost_worker_is_an_error_and_a_restart_goes_on(victim, fault, error, tmp_path):
    common = {"folder": tmp_path, "addresses": free_addresses(), "TAILRACE_WORKER_TIMEOUT": "4"}
    with two_workers("workers", "resumed", FAULT=f"{victim} {fault}", **common) as workers:
        assert re.search(error, finish(workers[1 - victim], status=1))
    if fault == "SIGKILL":
        with two_workers("workers", "resumed", FAULT="", **common) as workers:
            assert all("from step 3" in finish(worker) for worker in workers)


def test_a_worker_that_never_starts_is_named(tmp_path):
    config = {"cluster": {"worker": free_addresses()}, "task": {"type": "worker", "index": 0}}
    settings = {"TF_CONFIG": json.dumps(config), "TAILRACE_WORKER_TIMEOUT": "0.05"}
    with start("workers", folder=tmp_path, **settings) as chief:
        assert re.search("UnavailableError: Worker 1 at .* has not started", finish(chief, 1))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("{'cluster': {}}", "TF_CONFIG must be JSON"),
        ({"cluster": {"worker": "a:1"}}, "must have a list of addresses"),
        ({"cluster": {"worker": ["a:1"], "ps": ["b:1"]}}, r"not \['ps'\]"),
        ({"cluster": {"worker": ["a:1", "b:1"]}}, "This task is None"),
        ({"cluster": {"worker": ["a:1"]}, "task": {"type": "worker", "index": 1}}, "worker 1"),
        ({"cluster": {"worker": ["a:1"] * 2}, "task": {"type": "worker", "index": 1}}, "its own"),
        ({"cluster": {"worker": ["a", "b"]}, "task": {"type": "worker", "index": 1}}, "HOST:PORT"),
    ],
)
def test_a_wrong_cluster_is_refused(config, message, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", config if isinstance(config, str) else json.dumps(config))
    with pytest.raises(ValueError, match=message):
        tf.distribute.MultiWorkerMirroredStrategy()


@pytest.mark.parametrize(
    "task", [{"type": "chief", "index": "0"}, {"type": "evaluator", "index": 0}]
)
def test_a_lone_task_has_one_replica(task, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": {"chief": ["a:1"]}, "task": task}))
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    assert (strategy.num_replicas_in_sync, strategy.cluster_resolver.task_id) == (1, 0)
    assert strategy.cluster_resolver.cluster_spec() == tf.train.ClusterSpec({"chief": {0: "a:1"}})
