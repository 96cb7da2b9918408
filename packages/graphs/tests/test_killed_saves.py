"""A process is killed before each call into the system that a save makes, one after another."""

import json
import os
import subprocess
import sys

import pytest

from tailrace_formats import CheckpointReader, get_checkpoint_state
from tailrace_graphs import Checkpoint, CheckpointManager
from tailrace_tensors import Variable

# Each folder gets a checkpoint of 1s. A fork then saves 2s, and is killed at its nth system call.
SCRIPT = """
import itertools, json, os, signal, sys
import numpy as np
from tailrace_graphs import Checkpoint, CheckpointManager
from tailrace_tensors import Variable

CALLS = {"open", "write", "flush", "fsync", "link", "replace", "remove"}

def kill_at(n):
    calls = itertools.count()
    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in CALLS:
            if not isinstance(function.__self__, (str, bytes)) and next(calls) == n:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.setprofile(watch)

for n in itertools.count():
    a, b = Variable(np.ones(5000)), Variable(np.ones(2), shape=[None])
    checkpoint = Checkpoint(a=a, b=b)
    manager = CheckpointManager(checkpoint, str(n), max_to_keep=1)
    save = {
        "next": manager.save,
        "same": lambda: manager.save(checkpoint_number=7),
        "unmanaged": lambda: checkpoint.save(f"{n}/ckpt"),
    }[sys.argv[1]]
    save()
    if not (child := os.fork()):
        a.assign(np.full(5000, 2.0)), b.assign(np.full(3, 2.0))
        kill_at(n)
        save()
        os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        sys.exit(print(json.dumps([n, code])))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
@pytest.mark.parametrize("kind", ["next", "same", "unmanaged"])
def test_the_latest_checkpoint_is_always_whole(tmp_path, kind):
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT, kind],
        cwd=tmp_path,
        env=os.environ | {"TAILRACE_COMPILE": "never", "JAX_PLATFORMS": "cpu"},
        stdout=subprocess.PIPE,
        check=True,
    )
    kills, code = json.loads(run.stdout)
    assert kills > 20 and code == 0
    seen = []
    for folder in (tmp_path / str(n) for n in range(kills + 1)):
        for prefix in get_checkpoint_state(folder).all_model_checkpoint_paths:
            assert CheckpointReader(prefix).has_tensor("a/.ATTRIBUTES/VARIABLE_VALUE")
        a, b = (Variable([0], dtype="float64", shape=[None]) for _ in "ab")
        manager = CheckpointManager(Checkpoint(a=a, b=b), folder, max_to_keep=1)
        manager.restore_or_initialize()
        (value,) = {*a.numpy(), *b.numpy()}
        assert len(b.numpy()) == value + 1
        seen.append(value)
        latest = os.path.basename(manager.save(7 if kind == "same" else None))
        names = os.listdir(folder)
        assert [name for name in names if name.endswith(".draft")] == []
        assert sorted(name for name in names if name.startswith(latest)) == [
            f"{latest}.data-00000-of-00001",
            f"{latest}.index",
        ]
    assert seen == sorted(seen) and {*seen} == {1, 2}
