"""Calls, limits, sharing, and the life of a worker."""

import concurrent.futures
import os
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import tailrace as tf
from tailrace_base import errors
from tailrace_filesystems import files_in, gfile
from tailrace_sandbox import Limits, RefusedError, Sandbox, Spec, _placement, physical_cores

SIZE = tf.TensorSpec([], tf.int64, "n")


@pytest.fixture(scope="module")
def model(save):
    total = tf.Variable(10.0)

    def spin(n):
        return {"y": tf.while_loop(lambda i: i < n, lambda i: [i * 1], [n - 1])[0]}

    def write(n):
        tf.io.write_file("file", tf.strings.reduce_join(tf.fill([n], "x" * 1024)))
        return {"y": n}

    def split(text):
        words = tf.strings.split(text)
        return {"same": text, "ragged": words, "sparse": words.to_sparse()}

    return save(
        total,
        serving_default=(lambda x: {"y": 2 * x}, tf.TensorSpec([None], tf.float32, "x")),
        add=(lambda x: {"total": total.assign_add(x)}, tf.TensorSpec([], tf.float32, "x")),
        split=(split, tf.TensorSpec([None], tf.string, "text")),
        spin=(spin, SIZE),
        allocate=(lambda n: {"y": tf.reduce_max(tf.cumsum(tf.range(n)))}, SIZE),
        byte=(lambda x: {"y": x + 0}, tf.TensorSpec([None], tf.uint8, "x")),
        give=(lambda n: {"y": tf.range(n)}, SIZE),
        write=(write, SIZE),
    )


@pytest.fixture
def start(quick, model):
    return lambda **limits: Sandbox(model, Limits(**limits), allow_ops=["WriteFile"])


def doubles(sandbox):
    return sandbox.run({"x": [1, 2.5]})["y"].tolist() == [2, 5]


def status(pid, field):
    return re.search(rf"{field}:\s+(.*)", Path(f"/proc/{pid}/status").read_text())[1]


def test_values_go_in_and_out(start):
    with start() as sandbox:
        assert sandbox.signatures["add"].inputs == {"x": Spec(tf.float32, ())}
        for x in (np.arange(10**5, dtype="f4")[::-1], np.ones(2, ">f4"), np.ones(0), np.arange(2)):
            y = sandbox.run({"x": x})["y"]
            assert y.dtype == np.float32 and np.array_equal(y, 2 * x)
        got = sandbox.run({"text": ["é b\0", b"", b"\xff"]}, signature="split")
    assert got["same"].tolist() == ["é b\0".encode(), b"", b"\xff"]
    assert got["ragged"].values.tolist() == ["é".encode(), b"b\0", b"\xff"]
    assert got["ragged"].row_splits.tolist() == [0, 2, 2, 3]
    assert got["sparse"].indices.tolist() == [[0, 0], [0, 1], [2, 0]]


def test_an_input_is_converted_only_without_loss(start):
    with start() as sandbox:
        assert sandbox.run({"x": [0, 255]}, "byte")["y"].tolist() == [0, 255]
        assert sandbox.run({"x": []}, "byte")["y"].dtype == np.uint8
        text = np.array(["é"], np.dtypes.StringDType())
        assert sandbox.run({"text": text}, "split")["same"].tolist() == ["é".encode()]
        for x, cause in ([256], "256"), ([-1, 3], "-1"), ([1.0], "float64"), (["1"], "string"):
            with pytest.raises(errors.InvalidArgumentError, match=f"'x'.*{cause}"):
                sandbox.run({"x": x}, "byte")


def test_a_mistake_costs_only_its_call(start):
    with start() as sandbox:
        pid = sandbox.pid
        for inputs in ({}, {"z": 1}, {"x": ["a"]}, {"x": None}, [1], {"x": [[1], 2]}):
            with pytest.raises(errors.InvalidArgumentError, match="'x'"):
                sandbox.run(inputs)
        with pytest.raises(errors.InvalidArgumentError):
            sandbox.run({"n": 1.5}, "give")
        with pytest.raises(errors.NotFoundError, match="serving_default"):
            sandbox.run({}, "tracked")
        assert doubles(sandbox) and sandbox.pid == pid
    with pytest.raises(errors.FailedPreconditionError, match="closed"):
        doubles(sandbox)


@pytest.mark.parametrize(
    ("signature", "n", "limit", "error", "words"),
    [
        ("spin", 1, {"seconds": 3}, errors.DeadlineExceededError, "limit of 3 s"),
        ("allocate", 100 * 2**30 // 8, {}, errors.ResourceExhaustedError, "allocate"),
        ("allocate", 2**24, {"memory_mb": 200}, errors.ResourceExhaustedError, "limit of 200 MB"),
        ("give", 2**17 + 1, {"output_mb": 1}, errors.ResourceExhaustedError, "limit of 1 MB"),
        ("write", 1025, {"scratch_mb": 1}, errors.ResourceExhaustedError, "limit of 1 MB"),
    ],
)
def test_a_limit_ends_one_call_of_one_tenant(start, signature, n, limit, error, words):
    with start(**limit) as sandbox, start() as neighbour:
        pid, scratch = sandbox.pid, sandbox._workers[0].scratch
        with concurrent.futures.ThreadPoolExecutor() as pool:
            call = pool.submit(sandbox.run, {"n": n}, signature)
            while concurrent.futures.wait([call], 0.01).not_done:
                assert doubles(neighbour)
        with pytest.raises(error, match=words):
            call.result()
        assert not os.path.exists(f"/proc/{pid}") and not os.path.exists(scratch)
        assert doubles(sandbox) and doubles(neighbour)


def test_compiled_code_is_limited_too(confinable, model, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    with Sandbox(model, allow_ops=["WriteFile"]) as sandbox:
        assert doubles(sandbox)
        with pytest.raises(errors.ResourceExhaustedError):
            sandbox.run({"n": 100 * 2**30 // 8}, "allocate")


def test_loading_is_limited(start):
    with pytest.raises(errors.DeadlineExceededError, match="Loading"):
        start(seconds=1e-6)


def test_a_worker_that_dies_is_replaced(start):
    with start() as sandbox:
        os.kill(pid := sandbox.pid, signal.SIGSTOP)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            call = pool.submit(doubles, sandbox)
            while not sandbox._lock.locked():
                time.sleep(0.01)
            time.sleep(0.1)
            os.kill(pid, signal.SIGKILL)
        with pytest.raises(errors.AbortedError, match="Killed"):
            call.result()
        assert doubles(sandbox)


def test_a_worker_outlives_a_thread_but_not_its_parent(quick, model):
    script = """if True:
        import concurrent.futures, sys, tailrace_sandbox
        with concurrent.futures.ThreadPoolExecutor() as pool:
            box = pool.submit(tailrace_sandbox.Sandbox, sys.argv[1], without="scanner").result()
        pid = box.pid
        box.run({"x": [1]})
        print(pid * (box.pid == pid), box._workers[0].scratch, flush=True)
        box.run({"n": 1}, "spin")"""
    with subprocess.Popen([sys.executable, "-c", script, model], stdout=subprocess.PIPE) as parent:
        pid, scratch = parent.stdout.readline().split()
        worker = os.pidfd_open(int(pid))
        parent.kill()
    assert select.select([worker], [], [], 30)[0]
    os.close(worker), os.rmdir(scratch)


def test_a_worker_inherits_nothing(start, monkeypatch, tmp_path):
    monkeypatch.setenv("A_SECRET", "secret")
    with open(tmp_path / "secret", "w") as file:
        os.set_inheritable(file.fileno(), True)
        sandbox = start(cpus=1)
    with sandbox:
        pid = sandbox.pid
        found = [status(pid, field) for field in ("NoNewPrivs", "Seccomp", "CapPrm")]
        assert list(map(int, found)) == [1, 2, 0] and len(os.sched_getaffinity(pid)) == 1
        if os.getuid():  # Only root can look into it.
            assert not os.access(f"/proc/{pid}/environ", os.R_OK)
        else:
            assert b"SECRET" not in Path(f"/proc/{pid}/environ").read_bytes()
            assert tmp_path / "secret" not in map(Path.readlink, Path(f"/proc/{pid}/fd").iterdir())


def test_tenants_have_their_own_variables_and_cores(start):
    with start(cpus=1) as one, start(cpus=1) as other:
        totals = [box.run({"x": 1}, "add")["total"] for box in (one, one, other)]
        assert totals == [11, 12, 11]
        places = {frozenset(os.sched_getaffinity(box.pid)) for box in (one, other)}
        assert len(places) == min(2, len(physical_cores()))


def test_tenants_share_weights(confinable, save, monkeypatch):
    """By proportional set size, in which each of two processes counts half of a shared page."""
    if os.getuid():
        pytest.skip("Only root can read a worker's smaps.")
    monkeypatch.setenv("TAILRACE_COMPILE", "always")
    odd, weights = tf.Variable([1.0]), tf.Variable(np.ones((4096, 4096), np.float32))
    x = tf.TensorSpec([None, 4096], tf.float32, "x")
    model = save(odd, weights, product=(lambda x: {"y": x @ weights + odd}, x))

    def megabytes(box, field):
        text = Path(f"/proc/{box.pid}/smaps_rollup").read_text()
        return int(re.search(rf"{field}:\s+(\d+)", text)[1]) / 1024

    with Sandbox(model) as one, Sandbox(model) as other:
        for box in (one, other):
            before = megabytes(box, "Pss_Anon")
            assert (box.run({"x": np.ones((1, 4096), np.float32)})["y"] == 4097).all()
            assert megabytes(box, "Pss_Anon") - before < 48
        assert [round(megabytes(box, "Pss_Shmem")) for box in (one, other)] == [32, 32]
        with pytest.raises(PermissionError):
            os.write(one._weights.descriptor, b"x")


def test_a_model_that_is_saved_again_is_not_served_old_weights(quick, save):
    value = tf.Variable(1.0)
    model = save(value, read=(lambda: {"y": value + 0},))
    with Sandbox(model) as old:
        value.assign(2.0)
        tf.train.Checkpoint(tracked=[value]).write(f"{model}/variables/variables")
        with Sandbox(model) as new:
            assert [old.run({})["y"], new.run({})["y"]] == [1, 2]


def test_a_model_from_another_filesystem(quick, model):
    for file in files_in(model):
        gfile.copy(model / file, f"ram://sandboxed/{file}", overwrite=True)
    with Sandbox("ram://sandboxed", allow_ops="WriteFile") as sandbox:
        assert doubles(sandbox)
    assert not os.path.exists(sandbox._settings["model"])


def test_what_is_not_a_model(quick, tmp_path):
    with pytest.raises(errors.NotFoundError, match="does not exist"):
        Sandbox(tmp_path / "absent")
    (tmp_path / "saved_model.pb").write_bytes(b"\1\2\3")
    with pytest.raises(errors.DataLossError, match=r"saved_model\.pb"):
        Sandbox(tmp_path)


@pytest.mark.parametrize("is_link", [True, False])
def test_a_graph_file_is_judged_before_it_is_opened(quick, model, tmp_path, is_link):
    file = tmp_path / "saved_model.pb"
    file.symlink_to(model / file.name) if is_link else os.mkfifo(file)
    with pytest.raises(RefusedError, match="outside" if is_link else "pipe"):
        Sandbox(tmp_path)


def test_an_accelerator_goes_to_one_tenant():
    name = f"test-{os.getpid()}"
    with _placement.claim(name), pytest.raises(errors.ResourceExhaustedError):
        _placement.claim(name).__enter__()
    with _placement.claim(name), pytest.raises(errors.NotFoundError):
        _placement.devices_for(999).__enter__()


@pytest.mark.parametrize(
    "wrong", [{"seconds": 0}, {"memory_mb": "1"}, {"cpus": []}, {"cpus": 0.5}, {"cpus": "1"}]
)
def test_a_limit_that_is_none(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Limits(**wrong)
