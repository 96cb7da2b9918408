"""What a confined worker does: scan its model, load it, and answer calls on standard input."""

from __future__ import annotations

import contextlib
import copy
import os
import pkgutil
import re
import resource
import socket
import tempfile
from collections.abc import Mapping
from typing import Any

import numpy as np

import tailrace_formats as formats
from tailrace_base import errors
from tailrace_filesystems import restrict_paths
from tailrace_sandbox import _weights, _wire
from tailrace_sandbox._confinement import Outcomes, missing
from tailrace_sandbox._confinement.process import lower_limit
from tailrace_sandbox._limits import MB
from tailrace_sandbox._report import Report
from tailrace_sandbox._scanner import files, scan

_CODES = {
    **dict.fromkeys([ValueError, TypeError, LookupError], errors.INVALID_ARGUMENT),
    MemoryError: errors.RESOURCE_EXHAUSTED,
    PermissionError: errors.PERMISSION_DENIED,
    OSError: errors.NOT_FOUND,
    NotImplementedError: errors.UNIMPLEMENTED,
}
_STACKS_MB, _STACKS_MB_A_CPU = 256, 64  # RLIMIT_DATA counts them whole, though little is touched.


def _send(header: Mapping[str, Any], values: Mapping[str, Any] | None = None) -> None:
    for buffer in _wire.pack(header, values):
        piece = memoryview(buffer)
        while piece:
            piece = piece[os.write(0, piece) :]


def _send_error(error: Exception) -> None:
    known = (_CODES[cls] for cls in type(error).__mro__ if cls in _CODES)
    code = getattr(error, "error_code", None) or next(known, errors.INTERNAL)
    message = f"{error!s:.4000}" or type(error).__name__
    if re.search("RESOURCE_EXHAUSTED|bad_alloc", message) and not hasattr(error, "error_code"):
        code = errors.RESOURCE_EXHAUSTED
    _send({"error": [code, message]})


def _warm_up(settings: Mapping[str, Any], outcomes: Outcomes, status: Any) -> None:
    """Load the runtime, whose cost should fall in no call's time, and then limit the memory."""
    for layer, cause in missing(outcomes, settings["without"]).items():
        raise errors.FailedPreconditionError(
            f"A sandbox needs {layer}, which is not in force here: {cause}. To run with less "
            f"protection, give without=[{layer!r}], or --without {layer}."
        )
    tempfile.tempdir = os.getcwd()
    import tailrace_graphs

    tailrace_graphs.supported_ops()
    if os.environ.get("TAILRACE_COMPILE", "").strip().lower() != "never":
        from tailrace_tensors.extend import jax

        jax.devices()
    used = int(status.read().partition(b"VmData:")[2].split()[0]) * 1024
    more = settings["memory_mb"] + _STACKS_MB + _STACKS_MB_A_CPU * len(settings["cpus"])
    lower_limit(resource.RLIMIT_DATA, used + more * MB)


def _tags(folder: str, given: list[str] | None) -> tuple[list[str], dict[str, Any]]:
    """Those given, or of the only MetaGraph, or "serve". Also its `SignatureDef`s."""
    model = formats.read_saved_model(folder)
    graph = formats.select_meta_graph(
        model, given or (["serve"] if model.meta_graphs[1:] else None)
    )
    return list(graph.meta_info_def.tags), copy.deepcopy(dict(graph.signature_def))


def _specs(specs: Mapping[str, Any], optional: Any = ()) -> dict[str, Any]:
    return {
        name: [
            spec.dtype.name,
            None if spec.shape.rank is None else list(spec.shape),
            name in optional,
        ]
        for name, spec in specs.items()
        if spec is not None
    }


def _is_refused(report: Report) -> bool:
    if not report.ok:
        _send({"findings": report.to_json()["findings"]})
    return not report.ok


def _load(settings: Mapping[str, Any]) -> tuple[dict[str, Any], Any] | None:
    """Each signature's function and inputs, and any handler. None if the model is refused."""
    from tailrace_graphs import load

    folder, is_scanned = settings["model"], "scanner" not in settings["without"]
    if is_scanned and _is_refused(Report(tuple(files.within(folder, files.GRAPH_FILES)))):
        return None
    tags, stored = _tags(folder, settings["tags"])
    if is_scanned:
        if _is_refused(scan(folder, tags, settings["allow_ops"])):
            return None
        restrict_paths(folder, os.getcwd())
    _weights.preload(folder, settings["weights"], settings["memory_mb"])
    lower_limit(resource.RLIMIT_FSIZE, settings["scratch_mb"] * MB + 1)
    _send({})
    loaded, described = {}, {}
    for name, function in getattr(load(folder, tags), "signatures", {}).items():
        positional, named = function.structured_input_signature
        loaded[name] = function, (inputs := {spec.name: spec for spec in positional} | named)
        outputs = _specs(_by_name(function.structured_outputs))
        described[name] = _specs(inputs, stored[name].defaults if name in stored else ()), outputs
    handler = None
    if settings["handler"]:
        path, options = settings["handler"]
        functions = {name: function for name, (function, _) in loaded.items()}
        handler = pkgutil.resolve_name(path)(folder, functions, stored, options)
    _send({"signatures": described})
    return loaded, handler


def _by_name(outputs: Any) -> Mapping[str, Any]:
    if not isinstance(outputs, Mapping):
        raise TypeError("A signature must give its outputs by name.")
    return outputs


def _converted(name: str, array: Any, dtype: formats.DType) -> np.ndarray:
    """A number may be rounded to a float, but never loses a fraction or its high bits."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"The input {name!r} must be a dense array.")
    if (given := formats.dtypes.as_dtype(array.dtype)) != dtype and array.size:
        if not 0 <= _breadth(given) <= _breadth(dtype):
            raise TypeError(f"The input {name!r} takes {dtype.name}, but is {given.name}.")
        if _breadth(dtype) == 1:
            for end in int(array.min()), int(array.max()):
                if not dtype.min <= end <= dtype.max:
                    raise ValueError(f"The input {name!r} has {end}, which is no {dtype.name}.")
    return array.astype(dtype.np, copy=False)


def _breadth(dtype: formats.DType) -> int:
    kinds = (
        dtype.is_bool,
        dtype.is_integer or dtype.is_quantized,
        dtype.is_floating,
        dtype.is_complex,
    )
    return kinds.index(True) if any(kinds) else -1


def _answer(function: Any, specs: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    from tailrace_tensors.extend import wrap

    inputs = {
        name: wrap(_converted(name, array, specs[name].dtype), specs[name].dtype)
        for name, array in arrays.items()
    }
    _send({}, _by_name(function(**inputs)))


def serve(settings: Mapping[str, Any], outcomes: Outcomes, status: Any) -> None:
    """Send three messages, of having started, read the weights and loaded. Then one for a call."""
    try:
        _warm_up(settings, outcomes, status)
        _send({})
        loaded = _load(settings)
    except Exception as error:
        return _send_error(error)
    with contextlib.suppress(EOFError), open(0, "rb") as requests:
        while loaded is not None:
            (signatures, handler), (header, arrays) = loaded, _wire.receive(requests.readinto)
            try:
                if "message" in header:
                    _send(*handler(header["message"], arrays))
                else:
                    function, specs = signatures[header["signature"]]
                    _answer(function, specs, arrays)
            except Exception as error:
                _send_error(error)


def examine(settings: Mapping[str, Any], outcomes: Outcomes, status: Any) -> None:
    """Report the protections, having tried something that each of the two main ones forbids."""
    attempts: dict[str, Any] = {"landlock": lambda: os.listdir("/"), "seccomp": socket.socket}
    for layer, attempt in attempts.items():
        with contextlib.suppress(PermissionError):
            attempt()
            outcomes[layer] = outcomes[layer] or "it was accepted, but has no effect"
    _send(outcomes)
