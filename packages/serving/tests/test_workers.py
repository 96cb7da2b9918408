"""The queue and the thread before a sandbox, for which a script stands in here."""

import asyncio
import contextlib
import threading
import time

import numpy as np
import pytest

import tailrace as tf
from serving_support import eventually
from tailrace_sandbox import Limits
from tailrace_serving import Batching
from tailrace_serving._models.workers import Job, Worker


class Echo(contextlib.nullcontext):
    """It answers each body with itself, once `on_message` has returned."""

    pid, limits = 1, Limits(seconds=0.2)

    def __init__(self, on_message):
        super().__init__()
        self.on_message, self.starts = on_message, 0

    def start(self):
        self.pid, self.starts = 1, self.starts + 1

    def exchange(self, header, values):
        if bodies := values["bodies"]:
            self.on_message(bodies)
        bodies = bodies or [b"metadata %d" % self.starts] * 2
        return {"codes": [0] * len(bodies)}, {"bodies": np.array(bodies, object)}


@contextlib.contextmanager
def running(sandbox):
    worker = Worker("m", sandbox, Batching(), lambda *_: None)
    yield worker
    worker.close()
    assert worker.join(10)


def ask(worker, *bodies):
    async def main():
        jobs = [Job("predict", body, asyncio.Future(), time.monotonic()) for body in bodies]
        assert all(map(worker.submit, jobs))
        return await asyncio.wait_for(asyncio.gather(*(job.future for job in jobs)), 10)

    return asyncio.run(main())


def test_an_unexpected_error_fails_only_its_request():
    with running(Echo(lambda bodies: 1 / len(bodies[0]))) as worker:
        with pytest.raises(tf.errors.InternalError, match="ZeroDivisionError"):
            ask(worker, b"")
        assert ask(worker, b"x") == [b"x"]


def test_slow_requests_do_not_share_one_time_limit():
    sizes = []

    def take_long(bodies):
        sizes.append(len(bodies))
        threading.Event().wait(0.03 * len(bodies))

    with running(Echo(take_long)) as worker:
        ask(worker, b"x")
        assert ask(worker, *[b"x"] * 8) == [b"x"] * 8
    assert max(sizes) * 0.03 < Echo.limits.seconds / 2


def test_a_restart_renews_the_metadata_and_logs_one_line(caplog):
    def crash(bodies):
        sandbox.pid = None
        raise tf.errors.AbortedError("one\ntwo\x1b[2J")

    with running(sandbox := Echo(crash)) as worker:
        with pytest.raises(tf.errors.AbortedError):
            ask(worker, b"x")
        eventually(lambda: worker.metadata[0] == b"metadata 1")
    assert r"one\ntwo\x1b[2J" in caplog.text
