"""Remote files that are open when a process forks or exits."""

import os
import subprocess
import sys
import threading

import pytest

from tailrace_filesystems import gfile, read_bytes

PROGRAM = """
import asyncio, atexit, os, sys
import stores, fsspec.asyn
from tailrace_filesystems import gfile, read_bytes, write_bytes
from tailrace_filesystems._remote import reading

root, os.environ["AWS_ENDPOINT_URL"], os.environ["STORAGE_EMULATOR_HOST"] = sys.argv[1:]
reading.PIECE = 2
file = gfile.GFile(f"{root}/open", "w")
file.write("one ")
for _ in range(16):  # As if other threads were in the middle of reads.
    reading._in_flight().acquire()
if not (child := os.fork()):
    write_bytes(f"{root}/child", b"from the child")
    sys.exit(read_bytes(f"{root}/child") != b"from the child")
assert os.waitpid(child, 0)[1] == 0 and not gfile.exists(f"{root}/open")
reading._in_flight().release(16)
file.write("two")

@atexit.register
def late():
    look_up = asyncio.to_thread(len, "")  # The way that a client finds a host's address.
    asyncio.run_coroutine_threadsafe(look_up, fsspec.asyn.get_loop()).result()
    gfile.copy(f"{root}/child", f"{root}/late")
    write_bytes(f"{root}/late", read_bytes(f"{root}/late"))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_and_an_exit_lose_nothing(bucket):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, bucket.root, bucket.proxy.url, bucket.proxy.url],
        cwd=os.path.dirname(__file__),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0 and "in late" not in done.stderr, done.stderr
    assert read_bytes(f"{bucket.root}/open") == b"one two"
    assert read_bytes(f"{bucket.root}/late") == b"from the child"


def test_a_file_that_is_collected_on_the_clients_thread(bucket):
    import fsspec.asyn

    async def collect():
        files.clear()

    files = [gfile.GFile(path := f"{bucket.root}/file", "w")]
    files[0].write("text")
    fsspec.asyn.sync(fsspec.asyn.get_loop(), collect)
    for thread in threading.enumerate():
        if "_close_abandoned" in thread.name:
            thread.join()
    assert read_bytes(path) == b"text"
