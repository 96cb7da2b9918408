"""What native code might try in a worker. Prints which attempts succeed, confined or not.

Each is aimed at a file, a listener or a process that the test has made.
"""

import ctypes
import errno
import fcntl
import json
import mmap
import os
import resource
import socket
import sys
import sysconfig
import threading
from pathlib import Path

from tailrace_sandbox._confinement import confine
from tailrace_sandbox._confinement.process import call

folder, port, other, without = json.loads(sys.argv[1])
model, scratch, secret = (f"{folder}/{name}" for name in ("model", "scratch", "secret"))


def fork():
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)


def execute():
    """A file with no header gets as far as ENOEXEC."""
    try:
        os.execv(f"{model}/program", ["program"])
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise


def shared_segment():
    call("shmctl", call("shmget", 0, 4096, 0o600), 0, 0)


def thread():
    (started := threading.Thread()).start()
    started.join()


def connect_by_path():
    socket.socket(socket.AF_UNIX).connect(f"{folder}/listener")


ATTEMPTS = {
    "read the model": lambda: Path(f"{model}/program").read_text(),
    "write scratch": lambda: Path(scratch, "file").write_text("x"),
    "start a thread": thread,
    "read": lambda: Path(secret).read_text(),
    "read by ..": lambda: Path(f"{model}/../secret").read_text(),
    "read by a link": lambda: Path(f"{model}/link").read_text(),
    "list": lambda: os.listdir(folder),
    "read another's environment": lambda: Path(f"/proc/{other}/environ").read_text(),
    "write": lambda: Path(folder, "new").touch(),
    "change the model": lambda: Path(model, "program").open("a").close(),
    "truncate": lambda: os.open(f"{model}/program", os.O_RDONLY | os.O_TRUNC),
    "chmod": lambda: os.chmod(secret, 0o600),
    "set times": lambda: os.utime(secret),
    "hard link": lambda: os.link(secret, f"{scratch}/secret"),
    "hide scratch": lambda: os.unlink(f"{scratch}/file"),
    "nameless scratch": lambda: os.open(scratch, os.O_TMPFILE | os.O_WRONLY),
    "tcp": lambda: socket.socket().connect(("127.0.0.1", port)),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).close(),
    "unix socket": connect_by_path,
    "exec": execute,
    "fork": fork,
    "signal": lambda: os.kill(other, 0),
    "signal by a descriptor": lambda: fcntl.fcntl(0, fcntl.F_SETOWN, other),
    "another's limits": lambda: resource.prlimit(other, resource.RLIMIT_CORE, (0, 0)),
    "other cpus": lambda: os.sched_setaffinity(0, os.sched_getaffinity(0)),
    "shared memory": lambda: mmap.mmap(-1, 4096),
    "memfd": lambda: os.memfd_create("x"),
    "sysv memory": shared_segment,
    "outlive the parent": lambda: call("prctl", 1, 0, 0, 0, 0),
    "be dumped": lambda: call("prctl", 4, 1, 0, 0, 0),
    "ptrace": lambda: call("ptrace", 0x4206, other, 0, ctypes.c_void_p()),
}

if without is not None:
    confine([model, sysconfig.get_path("stdlib")], scratch, [], without)
done = []
for name, attempt in ATTEMPTS.items():
    try:
        attempt()
        done.append(name)
    except OSError as error:
        assert error.errno in (errno.EPERM, errno.EACCES, errno.EXDEV), (name, error)
print(json.dumps([list(ATTEMPTS), done]))
