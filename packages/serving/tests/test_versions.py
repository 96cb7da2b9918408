"""New, broken and removed versions, while requests keep coming."""

import contextlib
import os
import shutil
import signal
import tempfile
import threading
import time

import numpy as np
import pytest

import tailrace as tf
from serving_support import Client, eventually, worker_of
from tailrace_filesystems import files_in, gfile
from tailrace_formats import make_tensor_proto
from tailrace_serving import Model, Server, Tenant
from tailrace_serving import _messages as messages

UP, DOWN = ("AVAILABLE", "OK"), ("END", "OK")


@contextlib.contextmanager
def serving(path, **settings):
    tenant = Tenant(models=[Model("m", path, **settings)])
    with Server([tenant], rest_port=0, grpc_port=0, poll_seconds=0.05) as server:
        server.wait_until_loaded()
        yield server, Client(server)


def publish(model, folder):
    shutil.copytree(model, folder.with_name("copying")).rename(folder)


def test_swaps_lose_no_request(models, tmp_path):
    publish(models[2], tmp_path / "1")
    found, is_done, x = [], threading.Event(), make_tensor_proto(np.float32([1]))

    def keep_asking(ask):
        while not is_done.wait(0.005):
            found.append(ask())

    def by_grpc():
        answer = client.grpc("Predict", model_spec={"name": "m"}, inputs={"x": x})
        return answer if isinstance(answer, str) else answer.outputs["y"].float_val[0]

    with serving(tmp_path) as (_, client):
        ways = by_grpc, lambda: np.ravel(client.predict("m", [1]))[0]
        callers = [threading.Thread(target=keep_asking, args=[ask]) for ask in ways * 2]
        for caller in callers:
            caller.start()
        try:
            publish(models[3], tmp_path / "2")
            eventually(lambda: client.states("m") == {2: UP, 1: DOWN})
            assert client.predict("m", [1]) == [3]
            shutil.rmtree(tmp_path / "2")
            eventually(lambda: client.states("m") == {2: DOWN, 1: UP})
            assert client.predict("m", [1]) == [2]
        finally:
            is_done.set()
            for caller in callers:
                caller.join()
    assert set(found) == {2, 3}


def test_half_copied_version_waits(models, tmp_path):
    publish(models[2], tmp_path / "1")
    shutil.copytree(models[3], tmp_path / "2", ignore=shutil.ignore_patterns("*.data-*"))
    (tmp_path / "3").mkdir()
    with serving(tmp_path) as (server, client):
        assert client.states("m") == {3: ("END", "NOT_FOUND"), 2: ("END", "NOT_FOUND"), 1: UP}
        [row] = client.http("m/versions/2")[1]["model_version_status"]
        assert "variables.data" in row["status"]["error_message"]
        assert client.predict("m", [1]) == [2]
        shutil.copytree(models[3], tmp_path / "2", dirs_exist_ok=True)
        eventually(lambda: client.predict("m", [1]) == [3])
        (tmp_path / "2/saved_model.pb").write_text("spoilt, so that its worker cannot restart")
        os.kill(worker_of(server, "m").pid, signal.SIGKILL)
        eventually(lambda: client.states("m")[2] == ("END", "DATA_LOSS"))
        eventually(lambda: client.predict("m", [1]) == [2])


def add_warmup(folder, signature, n):
    request = {
        "model_spec": {"signature_name": signature},
        "inputs": {"n": make_tensor_proto(np.int64([n]))},
    }
    (folder / "assets.extra").mkdir()
    with tf.io.TFRecordWriter(folder / "assets.extra/tf_serving_warmup_requests") as file:
        file.write(messages.PredictionLog(predict_log={"request": request}).SerializeToString())


def test_warmup_comes_first_and_must_pass(models, tmp_path):
    add_warmup(shutil.copytree(models[2], tmp_path / "1"), "count", 0)
    add_warmup(shutil.copytree(models[3], tmp_path / "2"), "pick", 9)
    with serving(tmp_path) as (_, client):
        assert client.states("m") == {2: ("END", "INVALID_ARGUMENT"), 1: UP}
        assert client.predict("m", [0], "count") == [2]


def test_refused_model_is_loaded_only_once_allowed(models, tmp_path):
    reads = tf.function(lambda: tf.io.read_file("/etc/hostname"), input_signature=[])
    tf.saved_model.save(tf.Module(), str(tmp_path), reads)
    with Server([Tenant(models=[Model("m", tmp_path)])], rest_port=0, grpc_port=None) as server:
        with pytest.raises(tf.errors.PermissionDeniedError, match="ReadFile"):
            server.wait_until_loaded()
        server.update([Tenant(models=[Model("m", tmp_path, allow_ops=["ReadFile"])])])
        since = time.monotonic()
        eventually(lambda: Client(server).states("m") == {1: UP})
        assert time.monotonic() - since < 50  # Sooner than the next try that was due.


def test_any_fault_in_reading_the_folder_is_told(monkeypatch):
    monkeypatch.setattr(gfile, "listdir", lambda _: 1 / 0)
    with pytest.raises(tf.errors.InternalError, match="ZeroDivisionError"), serving("m"):
        pass


def test_closing_ends_a_worker_that_is_loading(models, tmp_path, monkeypatch):
    add_warmup(model := shutil.copytree(models[2], tmp_path / "1"), "spin", -1)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with Server([Tenant(models=[Model(name, model) for name in "ab"])], rest_port=0, grpc_port=0):
        eventually(lambda: os.listdir(scratch))
    assert not os.listdir(scratch)


def test_policies_and_labels_in_a_bucket(models, bucket):
    for version, model in (7, models[2]), (8, models[3]):
        for name in files_in(model):
            gfile.makedirs(f"{bucket.root}/{version}/variables")
            gfile.copy(model / name, f"{bucket.root}/{version}/{name}")
    with serving(bucket.root, latest=None, labels={"old": 7}) as (server, client):
        assert [client.predict(m, [1]) for m in ("m", "m/labels/old")] == [[3], [2]]
        server.update([Tenant(models=[Model("m", bucket.root, versions=[7])])])
        eventually(lambda: client.states("m") == {8: DOWN, 7: UP})
        server.update([Tenant()])
        assert client.predict("m", [1]) == 404
