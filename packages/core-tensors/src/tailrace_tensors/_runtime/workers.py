"""The processes that train together: joining them through `jax.distributed`, and what they share.

Every worker has to make the same calls in the same order. Each call names its topic, so that
workers that are out of step get an error, and not each other's numbers.

JAX's coordination service aborts every process when one is lost, or ends before the others. On CPUs
it is needed only to connect them, so they then leave it. From there a worker that died shows as a
closed connection, and a silent one is found by calling its address while waiting for it. This is
the one module that uses JAX's private names.
"""

from __future__ import annotations

import atexit
import concurrent.futures
import contextlib
import ctypes
import functools
import hashlib
import math
import os
import queue
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from tailrace_base import errors
from tailrace_tensors._runtime.backend import accelerated, jax, lax
from tailrace_tensors._runtime.meshes import REPLICAS, Mesh

_Result = TypeVar("_Result")
_Future = concurrent.futures.Future[Any]
_CARRIED = 496  # Bytes that travel with the topic, and so need no second round.
_HEADER = np.dtype([("topic", "V8"), ("size", "<i8"), ("carried", np.uint8, _CARRIED)])
_SECONDS_BETWEEN_CALLS = 1.0
_START_IN_SILENCES = 10  # How much longer a worker may take to start than to answer.


def _silence_allowed() -> float:
    text = os.environ.get("TAILRACE_WORKER_TIMEOUT", "").strip() or "30"
    with contextlib.suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    raise ValueError(f"TAILRACE_WORKER_TIMEOUT must be a number of seconds, but is {text!r}.")


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:8]


def _host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise ValueError(f"A worker's address must be HOST:PORT, but is {address!r}.")
    return host.strip("[]"), int(port)


def _listening(address: str) -> socket.socket:
    try:
        family, *_, place = socket.getaddrinfo(*_host_and_port(address), type=socket.SOCK_STREAM)[0]
        return socket.create_server(place, family=family)
    except OSError as error:
        raise errors.UnavailableError(
            f"This worker cannot listen at its address, {address}: {error}"
        ) from None


def _answer_calls(address: str) -> None:
    def serve(server: socket.socket) -> None:
        while True:
            with contextlib.suppress(OSError), server.accept()[0] as caller:
                caller.send(b".")

    threading.Thread(None, serve, "tailrace-worker", [_listening(address)], daemon=True).start()


def _wait_for_start(addresses: Sequence[str], index: int) -> None:
    """JAX would abort for a worker that never comes. So the first waits for the others' ports
    before it starts the coordinator, and they wait for the coordinator's.
    """
    deadline = time.monotonic() + (patience := _START_IN_SILENCES * _silence_allowed())
    for peer in [0] if index else range(1, len(addresses)):
        while True:
            try:
                socket.create_connection(_host_and_port(addresses[peer]), 5).close()
                break
            except OSError as error:
                if time.monotonic() > deadline:
                    raise errors.UnavailableError(
                        f"Worker {peer} at {addresses[peer]} has not started in {patience:g} s"
                        f"{', or is waiting for one that has not' * (peer == 0)}: {error}"
                    ) from None
                time.sleep(0.1)


def _start_jax(addresses: Sequence[str], index: int) -> None:
    from jax._src import distributed, xla_bridge
    from jax.extend import backend
    from jaxlib import _jax

    def cpu_client() -> Any:
        """Left to itself, Gloo listens wherever the machine's own name leads."""
        client, host = distributed.global_state.client, _host_and_port(addresses[index])[0]
        assert client is not None
        return xla_bridge.make_cpu_client(_jax.make_gloo_tcp_collectives(client, host))

    default = jax.config.jax_default_device
    if xla_bridge.backends_are_initialized():  # Listing the GPUs is enough to start it.
        if jax.live_arrays():
            raise RuntimeError(
                "Workers must be joined before anything is computed. Create the strategy at the "
                "start of the program."
            )
        backend.clear_backends()
    backend.register_backend_factory("cpu", cpu_client, fail_quietly=False)
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    if index:
        _answer_calls(addresses[index])
    _wait_for_start(addresses, index)
    jax.distributed.initialize(
        addresses[0],
        len(addresses),
        index,
        cluster_detection_method="deactivate",
        coordinator_bind_address=addresses[0],
        heartbeat_timeout_seconds=math.ceil(_silence_allowed()),
    )
    if hasattr(default, "platform"):
        again = jax.local_devices(backend=default.platform)[default.local_hardware_id or 0]
        jax.config.update("jax_default_device", again)


def _halt_if_waiting(thread: threading.Thread, job: _Future) -> None:
    """A collective cannot be cancelled, and aborts the process if it returns while the interpreter
    is ending, as it does when another worker ends too. So its thread sleeps in a signal's handler.
    """
    if thread.is_alive() and not concurrent.futures.wait([job], _SECONDS_BETWEEN_CALLS).done:
        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGURG, libc.pause)
        signal.pthread_kill(thread.ident or 0, signal.SIGURG)


class Workers:
    """JAX's processes, of which this is number `index`. `addresses` are theirs, if they listen.

    Attributes:
        timeout: the seconds for which to wait for workers that are alive, or None for no limit.
    """

    timeout: float | None = None

    def __init__(self, addresses: Sequence[str] = ()) -> None:
        self.addresses, self._silence = tuple(addresses), _silence_allowed()
        self.count, self.index = jax.process_count(), jax.process_index()
        self._mesh = Mesh([jax.local_devices(process)[0] for process in range(self.count)])
        self._sum = self._mesh.jit(_sum)
        self._answer, self._failure = False, list[errors.OpError]()
        self._jobs = queue.SimpleQueue[tuple[Callable[[], Any], _Future]]()
        self._thread = threading.Thread(target=self._work, name="tailrace-collectives", daemon=True)
        self._thread.start()

    def leave_coordinator(self, meshes: Sequence[Mesh]) -> None:
        """On CPUs, connect the meshes' devices while the service is there, then do without it."""
        if accelerated() or self._answer or not self.addresses:
            return
        for mesh in meshes:
            self.guarded(functools.partial(_connect, mesh))
        jax.distributed.shutdown()
        if not self.index:  # Until now the coordinator had this port.
            _answer_calls(self.addresses[0])
        self._answer = True

    def _work(self) -> None:
        while True:
            job, future = self._jobs.get()
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)
            del job, future

    def _trouble(self, peer: int) -> OSError | None:
        try:
            address = _host_and_port(self.addresses[peer])
            with socket.create_connection(address, self._silence) as connection:
                connection.recv(1)
        except OSError as error:
            return error
        return None

    def _absent(self, has_failed: bool) -> list[str]:
        """Who does not answer. One that has ended may have done its part, unless a call failed."""
        peers = [peer for peer in range(self.count) if peer != self.index and self._answer]
        with concurrent.futures.ThreadPoolExecutor(max(len(peers), 1)) as pool:
            return [
                f"worker {peer} at {self.addresses[peer]} ({error})"
                for peer, error in zip(peers, pool.map(self._trouble, peers))
                if error and (has_failed or not isinstance(error, ConnectionError))
            ]

    def guarded(self, job: Callable[[], _Result]) -> _Result:
        """The result of work that waits for the other workers. After a failure, none is done."""
        if self._failure:
            raise type(self._failure[0])(self._failure[0].message)
        future, start = concurrent.futures.Future[_Result](), time.monotonic()
        self._jobs.put((job, future))
        pause = min(_SECONDS_BETWEEN_CALLS, self.timeout or math.inf)
        while not concurrent.futures.wait([future], pause).done:
            if self.timeout and time.monotonic() - start >= self.timeout:
                message = f"The other workers took more than {self.timeout:g} s to take part."
                raise self._failed(future, errors.DeadlineExceededError, message)
            if (absent := self._absent(has_failed=False)) and not future.done():
                raise self._failed(future, errors.UnavailableError, f"Lost {' and '.join(absent)}.")
        try:
            return future.result()
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            absent = self._absent(has_failed=True)
            message = f"Lost {' and '.join(absent)}." if absent else f"A collective failed: {error}"
            raise self._failed(future, errors.UnavailableError, message) from error

    def _failed(self, job: _Future, kind: type[errors.OpError], message: str) -> errors.OpError:
        atexit.register(_halt_if_waiting, self._thread, job)
        self._failure.append(kind(f"{message} Restart all workers from the last checkpoint."))
        return self._failure[0]

    def _total(self, array: np.ndarray) -> np.ndarray:
        def job() -> np.ndarray:
            with jax.enable_x64(True):
                return self._mesh.parts(self._sum(self._mesh.spread([array])))[0]

        return self.guarded(job)

    def _total_of_joined(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Sum arrays of one dtype as one, of one of a few lengths, since each is compiled."""
        ends = np.cumsum([x.size for x in arrays])
        step = 1 << max(int(ends[-1]).bit_length() - 3, 10)
        padding = np.zeros(step - ends[-1] % step, arrays[0].dtype)
        total = self._total(np.concatenate([*(x.ravel() for x in arrays), padding]))
        return [part.reshape(x.shape) for x, part in zip(arrays, np.split(total, ends))]

    def exchange(self, topic: str, data: bytes) -> list[bytes]:
        """What each worker gives. It travels as a sum, in which the others have zeros."""
        own, headers = np.frombuffer(data, np.uint8), np.zeros(self.count, _HEADER)
        headers[self.index] = _digest(topic), len(own), np.resize(own[:_CARRIED], _CARRIED)
        headers = self._total(headers.view(np.uint8)).view(_HEADER)
        if others := [i for i, row in enumerate(headers) if bytes(row["topic"]) != _digest(topic)]:
            raise errors.InvalidArgumentError(
                f"The workers are out of step: worker {self.index} is at {topic:.300}, but worker "
                f"{others[0]} is not. Each has to run the same steps, make the same variables, and "
                "read sync-on-read variables, as a checkpoint does, at the same points."
            )
        if (sizes := headers["size"]).max() <= _CARRIED:
            return [row["carried"][: row["size"]].tobytes() for row in headers]
        parts = [own if i == self.index else np.zeros(n, np.uint8) for i, n in enumerate(sizes)]
        return [part.tobytes() for part in self._total_of_joined(parts)]

    def agree(self, program: str) -> bool:
        """Whether all workers are about to run what this describes."""
        return len(set(self.exchange("a compiled step", _digest(program)))) == 1

    def add(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The sum of each array over the workers."""
        topic = "a sum of " + ", ".join(f"{x.dtype} {list(x.shape)}" for x in arrays)
        if sum(x.nbytes for x in arrays) <= _CARRIED:
            ends = np.cumsum([x.nbytes for x in arrays])
            given = self.exchange(topic, b"".join(x.tobytes() for x in arrays))
            columns = zip(*(np.split(np.frombuffer(data, np.uint8), ends) for data in given))
            return [
                functools.reduce(np.add, [part.view(x.dtype) for part in parts]).reshape(x.shape)
                for x, parts in zip(arrays, columns)
            ]
        self.exchange(topic, b"")
        totals = {
            dtype: iter(self._total_of_joined([x for x in arrays if x.dtype == dtype]))
            for dtype in dict.fromkeys(x.dtype for x in arrays)
        }
        return [next(totals[x.dtype]) for x in arrays]


def _sum(x: Any) -> Any:
    return lax.psum(x, REPLICAS)


def _connect(mesh: Mesh) -> None:
    mesh.parts(mesh.jit(_sum)(mesh.spread([np.zeros((), np.int32)] * len(mesh.local))))


_JOINED: list[Workers] = []


def join_workers(addresses: Sequence[str] = (), index: int = 0) -> Workers:
    """The workers at these addresses, or else the processes that JAX has. A process joins once."""
    if not _JOINED:
        if addresses and not ("jax" in sys.modules and jax.distributed.is_initialized()):
            list(map(_host_and_port, addresses))
            _listening(addresses[index]).close()
            _start_jax(addresses, index)
        else:
            addresses = ()
        _JOINED.append(Workers(addresses))
    if addresses and _JOINED[0].addresses not in ((), tuple(addresses)):
        raise RuntimeError(f"This process has joined other workers: {_JOINED[0].addresses}.")
    return _JOINED[0]
