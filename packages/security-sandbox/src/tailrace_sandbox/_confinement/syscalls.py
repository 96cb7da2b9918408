"""The system calls that a worker may make. Any other fails with EPERM."""

from __future__ import annotations

import errno
import fcntl
import mmap
import os
import termios
from collections.abc import Callable, Iterator

_PLAIN = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 fsync fdatasync ftruncate
    fstat stat lstat newfstatat statx access faccessat readlink readlinkat getdents64 getcwd
    brk munmap mremap mprotect madvise
    futex set_robust_list rseq sched_yield membarrier exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack poll ppoll
    clock_gettime clock_getres gettimeofday time nanosleep clock_nanosleep times getrusage
    getpid gettid getppid getuid geteuid getgid getegid getcpu getrandom uname sysinfo
    sched_getaffinity
"""
_OF_DEVICES = "ioctl mmap pipe2 eventfd2 get_mempolicy"
_FCNTLS = "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL ADD_SEALS GET_SEALS"
_UNKNOWN = "clone3 faccessat2"  # The C library tries these, and has older ones that can be checked.
_CLONE_THREAD, _PR_SET_NAME, _INT = 0x10000, 15, 2**32 - 1
_Test = tuple[int, int, int]  # An argument's position, a mask, and what the mask must leave.


def _conditional() -> Iterator[tuple[str, _Test]]:
    yield "clone", (0, _CLONE_THREAD, _CLONE_THREAD)
    yield "prctl", (0, _INT, _PR_SET_NAME)
    yield "prlimit64", (0, _INT, 0)
    for name in ("kill", "tgkill"):
        yield name, (0, _INT, os.getpid())
    # RLIMIT_DATA would not count memory that is shared and anonymous, or that grows as a stack.
    for unset in (mmap.MAP_SHARED, mmap.MAP_ANONYMOUS):
        yield "mmap", (3, unset | 0x100, 0)
    # Not F_SETOWN, which sends signals, nor locks and leases, which hold up others.
    for name in _FCNTLS.split():
        yield "fcntl", (1, _INT, getattr(fcntl, f"F_{name}"))
    for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONBIO):
        yield "ioctl", (1, _INT, request)
    # No file without a name. No O_TRUNC for reading, which Landlock allows before its version 3.
    nameless = os.O_TMPFILE & ~os.O_DIRECTORY
    for name, position in (("open", 1), ("openat", 2)):
        yield name, (position, nameless | os.O_TRUNC, 0)
        for mode in (os.O_WRONLY, os.O_RDWR):
            yield name, (position, nameless | os.O_ACCMODE, mode)


def prepare(has_device: bool) -> Callable[[], None]:
    """Make the filter, and give the function that loads it."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    plain = f"{_PLAIN} {_OF_DEVICES * has_device}".split()
    for name in plain:
        rules.add_rule(seccomp.ALLOW, name)
    for name in _UNKNOWN.split():
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), name)
    for name, (position, mask, value) in _conditional():
        if name not in plain:
            test = seccomp.Arg(position, seccomp.MASKED_EQ, mask, value)
            rules.add_rule(seccomp.ALLOW, name, test)
    return rules.load
