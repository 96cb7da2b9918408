"""Each way out of a model is stopped by any one layer, and works with none."""

import contextlib
import http.server
import shutil
import threading

import numpy as np
import pytest

import tailrace as tf
from tailrace_base import errors
from tailrace_sandbox import RefusedError, Sandbox

KERNEL = ["landlock", "seccomp"]


def vocabulary(path):
    table = tf.raw_ops.HashTableV2(key_dtype=tf.string, value_dtype=tf.int64)
    tf.raw_ops.InitializeTableFromTextFileV2(
        table_handle=table, filename=path, key_index=-2, value_index=-1
    )
    return tf.raw_ops.LookupTableSizeV2(table_handle=table)


def restore(path):
    names = {"tensor_names": ["w"], "shape_and_slices": [""], "dtypes": [tf.float32]}
    return tf.raw_ops.RestoreV2(prefix=path, **names)[0]


def write(path):
    tf.io.write_file(path, "written")
    return path


def save_checkpoint(path):
    tf.raw_ops.SaveV2(prefix=path, tensor_names=["w"], shape_and_slices=[""], tensors=[1.0])
    return path


WAYS = {
    "ReadFile": (tf.io.read_file, "secret"),
    "MatchingFiles": (tf.io.matching_files, "sec*"),
    "InitializeTableFromTextFileV2": (vocabulary, "secret"),
    "RestoreV2": (restore, "checkpoint"),
    "WriteFile": (write, "new"),
    "SaveV2": (save_checkpoint, "new"),
}


@pytest.fixture(scope="module")
def model(save):
    path = tf.TensorSpec([], tf.string, "path")
    return save(**{op: (lambda path, f=f: {"y": f(path)}, path) for op, (f, _) in WAYS.items()})


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "secret").write_text("secret\n")
    save_checkpoint(str(tmp_path / "checkpoint"))
    return tmp_path


@pytest.fixture
def listener():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"secret\n")

        def log_message(self, *arguments):
            server.visits += 1

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.visits, server.url = 0, f"http://127.0.0.1:{server.server_port}/secret"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_with_no_layer_every_way_leads_out(quick, model, outside, listener):
    with Sandbox(model, without=["scanner", *KERNEL]) as sandbox:
        got = [sandbox.run({"path": f"{outside}/{n}"}, op)["y"] for op, (_, n) in WAYS.items()]
        assert sandbox.run({"path": listener.url}, "ReadFile")["y"] == b"secret\n"
    assert [x.tolist() for x in got[:4]] == [b"secret\n", [bytes(outside / "secret")], 1, 1]
    assert (outside / "new").read_text() == "written" and (outside / "new.index").exists()


def test_the_scanner_alone(quick, model):
    with pytest.raises(RefusedError, match="ReadFile") as caught:
        Sandbox(model, without=KERNEL)
    assert {finding.op for finding in caught.value.report.findings} == set(WAYS)


@pytest.mark.parametrize(
    "layers",
    [{"without": ["scanner"]}, {"allow_ops": WAYS, "without": KERNEL}, {"allow_ops": WAYS}],
    ids=["the confinement alone", "the kernels' check alone", "allowed ops"],
)
def test_a_way_out_fails_at_run_time(quick, model, outside, listener, layers):
    before = set(outside.iterdir())
    with Sandbox(model, **layers) as sandbox:
        for op, (_, name) in WAYS.items():
            for folder in (outside, f"{model}/../{outside.name}"):
                with contextlib.suppress(errors.PermissionDeniedError):
                    got = sandbox.run({"path": f"{folder}/{name}"}, op)["y"]
                    assert op == "MatchingFiles" and not got.size  # It skips what it cannot list.
        with pytest.raises(errors.OpError):
            sandbox.run({"path": listener.url}, "ReadFile")
        own = sandbox.run({"path": f"{model}/saved_model.pb"}, "ReadFile")["y"]
    assert own == np.array((model / "saved_model.pb").read_bytes(), object)
    assert set(outside.iterdir()) == before and not listener.visits


def test_an_asset_that_is_a_link(quick, save, outside):
    asset = tf.saved_model.Asset(str(outside / "secret"))
    model = save(asset, read=(lambda: {"y": tf.io.read_file(asset)},))
    with Sandbox(model) as sandbox:
        assert sandbox.run({})["y"] == b"secret\n"
        shutil.rmtree(model / "assets")
        (model / "assets").symlink_to(outside)
        with pytest.raises(errors.PermissionDeniedError):
            sandbox.run({})
    with pytest.raises(RefusedError):
        Sandbox(model, without=KERNEL)
    with (
        Sandbox(model, without=["scanner"]) as sandbox,
        pytest.raises(errors.PermissionDeniedError),
    ):
        sandbox.run({})
