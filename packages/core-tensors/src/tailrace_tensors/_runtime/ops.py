"""A kernel bound to one set of attributes, over flat lists of inputs and outputs.

Eager code and graphs both run ops through `Op`, so a kernel never knows which of them called it.
"""

from __future__ import annotations

import functools
import itertools
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_base import errors
from tailrace_formats import DType, dtypes
from tailrace_formats.schemas import ANONYMOUS, Argument, Schema
from tailrace_tensors._runtime.backend import (
    Namespace,
    accelerated,
    is_jax_array,
    is_traced,
    jax,
    jnp,
    to_host,
)
from tailrace_tensors._runtime.checks import NotCompilable
from tailrace_tensors._runtime.registry import Effect, Kernel
from tailrace_tensors._runtime.staging import Staged
from tailrace_tensors._runtime.state import Resources, locked
from tailrace_tensors._runtime.tiers import Records


def _with_attrs(function: Callable[..., Any], attrs: Mapping[str, Any]) -> Callable[..., Any]:
    code = function.__code__
    wanted = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    given = {name: attrs[name] for name in wanted if name in attrs}
    return functools.partial(function, **given) if given else function


def _types(arguments: Sequence[Argument], attrs: Mapping[str, Any]) -> list[tuple[DType, ...]]:
    return [argument.dtypes(attrs) for argument in arguments]


class Op:
    """One op with its attributes.

    Attributes:
        static: positions of the inputs that must be concrete.
        refs: positions of the inputs that are TF1 references, which arrive as cells.
        on_host: XLA cannot run this, because of its kernel or because it handles strings.
    """

    def __init__(self, kernel: Kernel, schema: Schema, attrs: Mapping[str, Any]) -> None:
        self.kernel, self.schema, self.attrs, self.name = kernel, schema, attrs, kernel.op
        self._function = _with_attrs(kernel.function, {**attrs, "op": kernel.op, "attrs": attrs})
        inputs, outputs = _types(schema.inputs, attrs), _types(schema.outputs, attrs)
        self.input_dtypes = [dtype for group in inputs for dtype in group]
        self.output_dtypes = [dtype for group in outputs for dtype in group]
        owners = [arg for arg, group in zip(schema.inputs, inputs) for _ in group]
        self.static = [i for i, arg in enumerate(owners) if arg.name in kernel.static]
        self.prefers_static = [
            i for i, arg in enumerate(owners) if arg.name in kernel.prefers_static
        ]
        self.refs = [i for i, arg in enumerate(owners) if arg.is_ref]
        self.output_is_ref = [
            arg.is_ref for arg, group in zip(schema.outputs, outputs) for _ in group
        ]
        self._storage = [
            None if is_ref or not dtype.is_numpy_compatible else dtype.np
            for dtype, is_ref in zip(self.output_dtypes, self.output_is_ref)
        ]
        self._groups: list[int | slice] | None = None
        if any(argument.is_list for argument in schema.inputs):
            starts = itertools.accumulate(map(len, inputs), initial=0)
            self._groups = [
                slice(start, start + len(group)) if argument.is_list else start
                for argument, group, start in zip(schema.inputs, inputs, starts)
            ] + [-1] * bool(kernel.state)
        self._are_lists = [argument.is_list for argument in schema.outputs]
        self._single = len(outputs) == 1 and not schema.outputs[0].is_list
        self._widened = {
            d.np for d in self.input_dtypes if kernel.widen and d.is_floating and d.size < 4
        }
        # A function that an op runs locks the variables that it writes, perhaps on other threads.
        writes = kernel.effect is Effect.WRITES and not schema.function_attrs
        self._locks = writes or kernel.state is not None
        # A check's strings only make up its message, which compiled code never builds.
        handled = self.output_dtypes + self.input_dtypes * (kernel.effect is not Effect.CHECKS)
        self.on_host = kernel.runs in ("host", "resource") or any(
            d is dtypes.string for d in handled
        )

    def resource(self, resources: Resources, node: str, identity: Hashable) -> Any:
        """The resource that this op stands for. `identity` tells unnamed ones apart."""
        name = self.attrs.get("shared_name", "")
        if not name and self.attrs.get("use_node_name_sharing", self.name.startswith("Variable")):
            name = node
        create = _with_attrs(self.kernel.function, {**self.attrs, "resource_name": name or node})
        if name and name != ANONYMOUS:
            return resources.get(
                (self.attrs.get("container", ""), name, self.kernel.function), create
            )
        return create() if identity is None else resources.get(identity, create)

    def new_state(self) -> Any:
        """A fresh private state for one node, which is passed after its inputs."""
        assert self.kernel.state is not None
        return _with_attrs(self.kernel.state, self.attrs)()

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        """Run this op alone: on NumPy if it can, and otherwise compiled."""
        if self.kernel.runs == "xla":
            return self.run_compiled(inputs)
        if accelerated():
            inputs = [to_host(value) for value in inputs]
        if not self._locks:
            return self.apply(np, inputs)
        with locked(inputs):
            return self.apply(np, inputs)

    @functools.cached_property
    def direct(self) -> tuple[Callable[..., Any], np.dtype[Any]] | None:
        """For an op that gives one array and needs nothing else of `run`: `f(np, *inputs)`, and
        the dtype to convert its result to. If that fails, `run` gives the error.
        """
        is_plain = self.kernel.runs in ("anywhere", "host") and not (self._locks or self._widened)
        if not (is_plain and self._single) or self._storage[0] is None or accelerated():
            return None
        function, groups = self._function, self._groups
        if groups is None:
            return function, self._storage[0]
        return lambda xp, *x: function(xp, *map(list(x).__getitem__, groups)), self._storage[0]

    def run_compiled(self, inputs: Sequence[Any]) -> list[Any]:
        """Run this op alone on XLA. What XLA refuses or flags runs uncompiled, for its error."""
        try:
            if (outputs := self._staged(inputs)) is not None:
                return outputs
        except (NotCompilable, errors.OpError):
            pass
        if self.kernel.runs != "xla":
            return self.run(inputs)
        with jax.enable_x64(True), locked(inputs):
            return [to_host(value) for value in self.trace(inputs)]

    def run_on_faster_tier(self, inputs: Sequence[Any]) -> list[Any]:
        """Run this op alone: on NumPy for a new shape, and on XLA once that has proved to pay."""
        known = self.static + self.prefers_static
        key = *[x.shape for x in inputs], *[np.asarray(inputs[i]).tobytes() for i in known]
        record = self._records[key]
        compiled = record.prefers_xla() and not self._staged.would_wait(
            self._staged.prepare(inputs)
        )
        start = time.perf_counter()
        outputs = self.run_compiled(inputs) if compiled else self.run(inputs)
        record.ran(time.perf_counter() - start, compiled)
        return outputs

    @functools.cached_property
    def _records(self) -> Records:
        return Records()

    @functools.cached_property
    def _staged(self) -> Staged:
        return Staged(self.trace, self.name, self.static + self.prefers_static)

    def trace(self, inputs: Sequence[Any]) -> list[Any]:
        """Apply the kernel with JAX."""
        values = list(inputs)
        for index, value in enumerate(inputs):
            if index in self.static:
                if is_traced(value):
                    raise NotCompilable(f"input {index} of {self.name} depends on the data")
                values[index] = np.asarray(value)
            elif index in self.prefers_static:
                continue
            elif type(value) is np.ndarray and not value.dtype.hasobject:
                values[index] = jnp.asarray(value)
        return self.apply(jax.numpy, values)

    def apply(self, xp: Namespace, inputs: Sequence[Any]) -> list[Any]:
        """Call the kernel on values that are ready for `xp`."""
        arguments = inputs
        if self._widened:
            arguments = [
                x.astype(np.float32) if hasattr(x, "astype") and x.dtype in self._widened else x
                for x in inputs
            ]
        if self._groups is not None:
            arguments = [arguments[group] for group in self._groups]
        try:
            result = self._function(xp, *arguments)
        except errors.OpError as error:
            raise type(error)(f"{self.name}: {error.message}") from None
        except MemoryError as error:
            raise errors.ResourceExhaustedError(f"{self.name}: {error}") from None
        except NotImplementedError as error:
            kind = errors.UnimplementedError if xp is np else NotCompilable
            raise kind(f"{self.name}: {error}") from error
        except (ValueError, IndexError, TypeError, OverflowError, ZeroDivisionError) as error:
            if xp is not np and isinstance(
                error, (jax.errors.JAXTypeError, jax.errors.JAXIndexError)
            ):
                raise NotCompilable(f"{self.name} needs a concrete value") from error
            shapes = ", ".join(str(list(getattr(x, "shape", None) or ())) for x in inputs[:8])
            raise errors.InvalidArgumentError(
                f"{self.name} cannot take inputs of shapes {shapes}: {error}"
            ) from error
        if self._single:
            storage = self._storage[0]
            if type(result) is np.ndarray and result.dtype is storage:
                return [result]
            return [_conform(result, storage)]
        flat = result
        if any(self._are_lists) or len(self._are_lists) < 2:
            groups = zip(self._are_lists, result if len(self._are_lists) > 1 else (result,))
            flat = [x for is_list, group in groups for x in (group if is_list else (group,))]
        if len(outputs := list(map(_conform, flat, self._storage))) < len(self._storage):
            raise ValueError(
                f"{self.name} must give {len(self._storage)} values, not {len(outputs)}."
            )
        return outputs


def _conform(value: Any, storage: np.dtype[Any] | None) -> Any:
    if storage is None or (type(value) is np.ndarray and value.dtype is storage):
        return value
    if is_jax_array(value):
        return value if value.dtype == storage and not value.weak_type else value.astype(storage)
    return np.asarray(value, storage)
