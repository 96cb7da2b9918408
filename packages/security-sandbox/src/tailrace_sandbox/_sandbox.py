"""One tenant's model, in a confined process that is replaced whenever it has to be ended."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterable, Mapping
from typing import Any, Self

from tailrace_base import errors
from tailrace_filesystems import Path, files_in, gfile
from tailrace_formats import dtypes
from tailrace_sandbox import _placement, _weights, _wire
from tailrace_sandbox._limits import Limits
from tailrace_sandbox._process import START_SECONDS, Worker
from tailrace_sandbox._report import refusal
from tailrace_sandbox._values import Signature, Spec, Value

_LAYERS = ("scanner", "landlock", "seccomp")
_MAX_MESSAGE = 4000


def _names(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _local_folder(model: Path, stack: contextlib.ExitStack) -> str:
    """A worker has no network, so a remote model is copied for it. Nothing is parsed here."""
    name = os.fsdecode(model).removeprefix("file://")
    if "://" not in name:
        if os.path.basename(name) in ("saved_model.pb", "saved_model.pbtxt"):
            name = os.path.dirname(name)
        return os.path.realpath(name)
    copy = stack.enter_context(tempfile.TemporaryDirectory(prefix="tailrace-model-"))
    for file in files_in(name):
        if {"", ".", ".."} & set(file.split("/")):
            raise errors.InvalidArgumentError(f"{name} has a file that is not within it: {file!r}")
        os.makedirs(os.path.dirname(target := os.path.join(copy, file)), exist_ok=True)
        gfile.copy(gfile.join(name, file), target)
    return os.path.realpath(copy)


def _failure(header: Mapping[str, Any]) -> errors.OpError | None:
    if "error" not in header:
        return None
    code, message = header["error"]
    return errors.exception_type_from_error_code(code)(str(message)[:_MAX_MESSAGE])


def _specs(described: Mapping[str, Any]) -> dict[str, Spec]:
    return {
        name: Spec(
            dtypes.as_dtype(str(dtype)),
            None if shape is None else tuple(None if n is None else int(n) for n in shape),
            bool(optional),
        )
        for name, (dtype, shape, optional) in dict(described).items()
    }


class Sandbox:
    """A SavedModel that is scanned, loaded and run in a confined process of its own.

    `allow_ops` lets ops past the scanner, and no further. `without` names the layers to do
    without: "scanner", "landlock" or "seccomp". Threads may share a sandbox, and take turns.
    """

    _handler: list[Any] | None = None

    def __init__(
        self,
        model: Path,
        limits: Limits | None = None,
        *,
        tags: str | Iterable[str] | None = None,
        allow_ops: Iterable[str] = (),
        without: Iterable[str] = (),
    ) -> None:
        if sys.platform != "linux":
            raise errors.FailedPreconditionError("A sandbox needs Linux.")
        self._name, self._limits = os.fsdecode(model), limits or Limits()
        self._lock, self._workers = threading.Lock(), list[Worker]()
        self._signatures: dict[str, Signature] = {}
        if unknown := set(layers := [name.lower() for name in _names(without)]) - set(_LAYERS):
            raise ValueError(f"without takes any of {_LAYERS}, but has {sorted(unknown)}.")
        with contextlib.ExitStack() as stack:
            folder = _local_folder(model, stack)
            if not any(os.path.lexists(f"{folder}/saved_model.{end}") for end in ("pb", "pbtxt")):
                cause = "is not one" if os.path.exists(folder) else "does not exist"
                raise errors.NotFoundError(f"A sandbox runs a SavedModel: {self._name} {cause}.")
            self._settings: dict[str, Any] = {
                "model": folder,
                "tags": None if tags is None else _names(tags),
                "allow_ops": _names(allow_ops),
                "without": layers,
                "handler": self._handler,
                "cpus": stack.enter_context(_placement.cpus_for(self._limits.cpus)),
                "devices": stack.enter_context(_placement.devices_for(self._limits.accelerator)),
                "memory_mb": float(self._limits.memory_mb),
                "scratch_mb": float(self._limits.scratch_mb),
            }
            stack.callback(_stop_all, self._workers)
            self._start()
            self._closing = weakref.finalize(self, _release, stack.pop_all(), os.getpid())

    @property
    def signatures(self) -> dict[str, Signature]:
        """What can be run, by name."""
        return dict(self._signatures)

    @property
    def pid(self) -> int | None:
        """The worker's process, or None if it has ended and no call has replaced it yet."""
        return next((w.process.pid for w in self._workers[:] if w.is_usable), None)

    def _start(self) -> None:
        _stop_all(self._workers)
        with _weights.of(self._settings["model"]) as weights:
            settings = self._settings | {"weights": weights.descriptor}
            self._workers.append(worker := Worker(settings, self._limits, [weights.descriptor]))
            with worker.doing("Starting", START_SECONDS):
                self._expect(worker)
            with worker.doing("Loading", self._limits.seconds):
                self._expect(worker)
                self._weights = weights.share()
                self._signatures = {
                    name: Signature(*map(_specs, sides))
                    for name, sides in dict(self._expect(worker)["signatures"]).items()
                }

    def _expect(self, worker: Worker) -> dict[str, Any]:
        header, _ = worker.receive()
        if "findings" in header:
            raise refusal(self._name, header["findings"])
        if failure := _failure(header):
            raise failure
        return header

    def _request(self, inputs: Mapping[str, Any], name: str | None) -> list[Any]:
        names = list(self._signatures)
        name = name or (names[0] if len(names) == 1 else "serving_default")
        if name not in names:
            raise errors.NotFoundError(f"There is no signature {name!r}. The model has {names}.")
        specs = self._signatures[name].inputs
        needed = {key for key, spec in specs.items() if not spec.optional}
        if not (isinstance(inputs, Mapping) and needed <= inputs.keys() <= specs.keys()):
            given = list(inputs) if isinstance(inputs, Mapping) else f"a {type(inputs).__name__}"
            raise errors.InvalidArgumentError(
                f"The signature {name!r} takes a dict of {list(specs)}, but is given {given}."
            )
        try:
            return _wire.pack({"signature": name}, inputs)
        except TypeError as error:
            raise errors.InvalidArgumentError(f"The input {error}") from None

    def run(self, inputs: Mapping[str, Any], signature: str | None = None) -> dict[str, Value]:
        """The outputs of a signature, by default the only one or serving_default.

        A call that goes past a limit ends the worker. The next one loads the model afresh.
        """
        return self._exchange(self._request(inputs, signature))[1]

    def _worker(self) -> Worker:
        if not self._closing.alive:
            raise errors.FailedPreconditionError("The sandbox has been closed.")
        if not (self._workers and self._workers[0].is_usable):
            self._start()
        return self._workers[0]

    def _exchange(self, request: list[Any]) -> tuple[dict[str, Any], dict[str, Value]]:
        with self._lock, (worker := self._worker()).doing("The call", self._limits.seconds):
            worker.send(request)
            header, outputs = worker.receive()
            if isinstance(failure := _failure(header), errors.ResourceExhaustedError):
                raise failure
        if failure:
            raise failure
        return header, outputs

    def close(self) -> None:
        """End the worker, once a call that is under way has ended."""
        with self._lock:
            self._closing()
            vars(self).pop("_weights", None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _stop_all(workers: list[Worker]) -> None:
    while workers:
        workers.pop().stop()


def _release(stack: contextlib.ExitStack, process: int) -> None:
    if process == os.getpid():  # A fork leaves it all to its parent.
        stack.close()
