"""The functions of a loaded model: a saved `tf.function`, and each of its traces."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError, OpError
from tailrace_graphs._building.calls import call
from tailrace_graphs._building.functions import Function
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._loading.arguments import (
    Mismatch,
    WrongDType,
    bind,
    match,
    python_signature,
    to_tensor,
)
from tailrace_graphs._loading.structures import decode
from tailrace_tensors import (
    Tensor,
    TensorSpec,
    TypeSpec,
    convert_to_tensor,
    nest,
)
from tailrace_tensors.extend import TrackableFunction, context, unwrap, wrap


def _specs_in(structure: Any) -> list[TypeSpec]:
    return [leaf for leaf in nest.flatten(structure) if isinstance(leaf, TypeSpec)]


class ConcreteFunction(TrackableFunction):
    """One trace of a function, such as a signature. Its plan is made at the first call.

    It takes its tensors flat, by the names in `keywords`, or else as the Python function did.
    """

    def __init__(
        self,
        name: str,
        inputs: Any,
        outputs: Any,
        make_plan: Callable[[Sequence[TensorSpec]], Plan],
        keywords: Sequence[str] = (),
        positional: int = 0,
        signature: Callable[[], inspect.Signature] | None = None,
        make_function: Callable[[], Function] | None = None,
    ) -> None:
        self._make_function = make_function
        self.name, self.structured_input_signature, self.structured_outputs = name, inputs, outputs
        self._make_plan, self._signature = make_plan, signature
        self._keywords, self._positional = list(keywords), positional
        self._defaults: dict[str, Any] = {}
        self._specs = _specs_in(inputs)
        if not (keywords or signature):  # As `wrap_function` saves one: it takes them in order.
            self._keywords = [f"input {index}" for index in range(len(self._specs))]
            self._positional = len(self._specs)
        self._results = nest.flatten(outputs)
        self._plan: Plan | None = None
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        takes, gives = self.structured_input_signature, self.structured_outputs
        return f"<ConcreteFunction {self.name}: {takes} -> {gives}>"

    @functools.cached_property
    def inputs(self) -> list[TensorSpec]:
        """The name, dtype and shape of each tensor that it takes."""
        return [part for spec in self._specs for part in spec._component_specs]

    @functools.cached_property
    def outputs(self) -> list[TensorSpec]:
        """The name, dtype and shape of each tensor that it gives."""
        return [
            p for spec in self._results if isinstance(spec, TypeSpec) for p in spec._component_specs
        ]

    @property
    def output_shapes(self) -> Any:
        """The shapes of the results, in their structure."""
        return nest.map_structure(
            lambda spec: getattr(spec, "shape", None), self.structured_outputs
        )

    @property
    def output_dtypes(self) -> Any:
        """The dtypes of the results, in their structure."""
        return nest.map_structure(
            lambda spec: getattr(spec, "dtype", None), self.structured_outputs
        )

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            tensors = self._arguments(args, kwargs)
        except WrongDType as error:
            raise InvalidArgumentError(f"{self.name}: {error}") from None
        except TypeError as error:
            takes = ", ".join(
                f"{n}: {s.dtype.name} {s.shape}" for n, s in zip(self._names(), self.inputs)
            )
            raise TypeError(f"{self.name}: {error} It takes ({takes}).") from None
        try:
            return self._call(tensors)
        except OpError as error:
            # As in TensorFlow, an undeclared shape is an error only if an op minds.
            if not (wrong := self._wrong_shapes(tensors)):
                raise
            raise type(error)(f"{self.name}: {wrong} {error.message}") from None

    def _names(self) -> list[Any]:
        return self._keywords or [spec.name or f"input {i}" for i, spec in enumerate(self.inputs)]

    def _wrong_shapes(self, tensors: Sequence[Tensor]) -> str:
        return " ".join(
            f"{name!r} must have shape {spec.shape}, but has shape {tensor.shape}."
            for name, spec, tensor in zip(self._names(), self.inputs, tensors)
            if not spec.shape.is_compatible_with(tensor.shape)
        )

    def _arguments(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        if not self._signature:
            return self._flat(args, kwargs)
        try:
            return self._flat(args, kwargs)
        except TypeError as flat_error:
            try:
                return self._structured(args, kwargs, with_constants=False)
            except TypeError as error:
                raise (flat_error if self._keywords else error) from None

    def _flat(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        keywords = self._keywords
        if len(args) > self._positional or len(keywords) != len(self.inputs):
            raise TypeError("pass the inputs by name.")
        if repeated := [name for name in keywords[: len(args)] if name in kwargs]:
            raise TypeError(f"the call gives the input {repeated[0]!r} twice.")
        given = self._defaults | dict(zip(keywords, args)) | kwargs
        if unknown := given.keys() - keywords:
            raise TypeError(f"there is no input named {', '.join(map(repr, sorted(unknown)))}.")
        if missing := [name for name in keywords if name not in given]:
            raise TypeError(f"the call lacks the input {', '.join(map(repr, missing))}.")
        return [
            to_tensor(spec, given[name], repr(name)) for name, spec in zip(keywords, self.inputs)
        ]

    @functools.cached_property
    def _traced_with(self) -> dict[str, Any]:
        assert self._signature is not None
        return bind(self._signature(), *self.structured_input_signature)

    def _structured(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], with_constants: bool
    ) -> list[Tensor]:
        """The flat inputs for a Python call, which may be one that leaves out the non-tensors."""
        assert self._signature is not None
        wanted = self._traced_with
        if with_constants:
            given = bind(self._signature(), args, kwargs)
        else:
            given = {k: v for k, v in wanted.items() if not _specs_in(v)}
            given |= self._signature().bind_partial(*args, **kwargs).arguments
        found: dict[int, Sequence[Any]] = {}
        match(wanted, given, "", found)
        return [tensor for spec in self._specs for tensor in found[id(spec)]]

    @functools.cached_property
    def _function(self) -> Function:
        """It as a graph, which only gradients, other graphs and saving need."""
        assert self._make_function is not None
        return self._make_function()

    def _run(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        if context.is_observed and self._make_function:
            return call(self._function, tensors)
        if self._plan is None:
            with self._lock:
                self._plan = self._plan or self._make_plan(self.inputs)
        values = self._plan([unwrap(tensor) for tensor in tensors])
        return [wrap(value, spec.dtype) for value, spec in zip(values, self.outputs)]

    def _call(self, tensors: Sequence[Tensor]) -> Any:
        values = self._run(tensors)
        if len(values) < len(self.outputs):
            raise InvalidArgumentError(
                f"{self.name} declares {len(self.outputs)} results, but has {len(values)}."
            )
        flat = iter(values)
        results = [
            spec._from_components([next(flat) for _ in spec._component_specs])
            if isinstance(spec, TypeSpec)
            else spec
            for spec in self._results
        ]
        return nest.pack_sequence_as(self.structured_outputs, results)


class RestoredFunction(TrackableFunction):
    """A saved `tf.function`. A call runs the trace that its arguments fit."""

    def __init__(
        self, name: str, function_spec: Any, traces: Callable[[], list[ConcreteFunction]]
    ) -> None:
        self.__name__, self._function_spec, self._traces = name, function_spec, traces

    def __repr__(self) -> str:
        return f"<RestoredFunction {self.__name__}{self.__signature__}>"

    @functools.cached_property
    def __signature__(self) -> inspect.Signature:
        return python_signature(self._function_spec)

    @functools.cached_property
    def concrete_functions(self) -> list[ConcreteFunction]:
        """The traces that were saved."""
        return self._traces()

    @functools.cached_property
    def input_signature(self) -> Any:
        """The specs that the function was declared with, or None."""
        return decode(self._function_spec.input_signature)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        trace, tensors = self._choose(args, kwargs)
        return trace._call(tensors)

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace that these arguments, or specs in place of tensors, would run."""
        if not (args or kwargs) and self.input_signature is not None and self.concrete_functions:
            return self.concrete_functions[0]

        def example(leaf: Any) -> Any:
            if not isinstance(leaf, TensorSpec):
                return leaf
            sizes = [0 if size is None else size for size in leaf.shape] if leaf.shape else []
            return wrap(np.broadcast_to(np.zeros((), leaf.dtype.np), sizes), leaf.dtype)

        return self._choose(*nest.map_structure(example, (args, kwargs)))[0]

    def _choose(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[ConcreteFunction, list[Tensor]]:
        self.__signature__.bind(*args, **kwargs)
        fitting, reasons = [], []
        for trace in self.concrete_functions:
            try:
                tensors = trace._structured(args, kwargs, with_constants=True)
                if wrong := trace._wrong_shapes(tensors):
                    raise Mismatch(wrong)
                fitting.append((trace, tensors))
            except TypeError as error:
                reasons.append(f"\n  - {error}")
        if not fitting:
            kind = ValueError if self.input_signature is None else TypeError
            raise kind(
                f"The arguments fit none of the {len(reasons)} traces of {self.__name__} that were "
                f"saved.{''.join(reasons[:16])}"
            )
        if len(fitting) > 1:  # Prefer a trace of the dtypes that arrays and numbers have already.
            own = [
                convert_to_tensor(x).dtype
                for x in nest.flatten((args, kwargs))
                if isinstance(x, (np.ndarray, int, float))
            ]
            fitting.sort(key=lambda pair: (len(pair[1]), -sum(t.dtype in own for t in pair[1])))
        return fitting[0]
