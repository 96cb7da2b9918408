"""The functions of a loaded model: how Python arguments find a trace, and become its inputs."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError, OpError
from tailrace_formats import dtypes
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._loading.structures import decode
from tailrace_tensors import (
    Tensor,
    TensorSpec,
    TypeSpec,
    Variable,
    convert_to_tensor,
    nest,
    type_spec_from_value,
)
from tailrace_tensors.extend import TensorLike, unwrap, wrap

_Parameter = inspect.Parameter


def python_signature(function_spec: Any) -> inspect.Signature:
    """The signature of the Python function that a `FunctionSpec` describes."""
    spec = decode(function_spec.fullargspec)
    if spec is None:
        return inspect.signature(lambda *args, **kwargs: None)
    defaults = dict(zip(reversed(spec.args), reversed(spec.defaults or ()))) | (
        spec.kwonlydefaults or {}
    )
    groups = {
        _Parameter.POSITIONAL_OR_KEYWORD: spec.args[function_spec.is_method :],
        _Parameter.VAR_POSITIONAL: [spec.varargs],
        _Parameter.KEYWORD_ONLY: spec.kwonlyargs,
        _Parameter.VAR_KEYWORD: [spec.varkw],
    }
    return inspect.Signature(
        [
            _Parameter(name, kind, default=defaults.get(name, _Parameter.empty))
            for kind, names in groups.items()
            for name in names
            if name
        ]
    )


def _bind(
    signature: inspect.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments


def _describe(value: Any) -> str:
    def leaf(item: Any) -> Any:
        return (
            type_spec_from_value(item)
            if hasattr(item, "dtype") and not isinstance(item, TypeSpec)
            else item
        )

    return f"{nest.map_structure(leaf, value)!s:.2000}"


class _Mismatch(TypeError):
    """An argument does not fit what a function was traced with."""


class _WrongDType(_Mismatch):
    pass


def _to_tensor(spec: TensorSpec, value: Any, name: str) -> Tensor:
    if spec.dtype is dtypes.resource:
        value = (
            value.handle
            if isinstance(value, Variable)
            else getattr(value, "resource_handle", value)
        )
    try:
        tensor = convert_to_tensor(value, None if isinstance(value, TensorLike) else spec.dtype)
    except (TypeError, ValueError) as error:
        raise _Mismatch(
            f"{name} must be {spec.dtype.name} of shape {spec.shape}. {error}"
        ) from None
    if tensor.dtype is not spec.dtype:
        raise _WrongDType(
            f"{name} must be {spec.dtype.name} of shape {spec.shape}, but is {tensor.dtype.name}."
        )
    return tensor


def _match(wanted: Any, given: Any, name: str, found: dict[int, Sequence[Any]]) -> None:
    """Put in `found`, under the id of each spec in `wanted`, the tensors that `given` has for it."""
    if isinstance(wanted, TypeSpec):
        if given is None:
            raise _Mismatch(f"{name} must be a tensor, but is None.")
        try:
            parts = wanted._to_components(given)
        except TypeError as error:
            raise _Mismatch(f"{name}: {error}.") from None
        found[id(wanted)] = [
            _to_tensor(s, part, name) for s, part in zip(wanted._component_specs, parts)
        ]
    elif isinstance(wanted, Mapping):
        if not isinstance(given, Mapping) or wanted.keys() != given.keys():
            raise _Mismatch(
                f"{name} must be a dict with the keys {list(wanted)}, but is {_describe(given)}."
            )
        for key in wanted:
            _match(wanted[key], given[key], f"{name}[{key!r}]" if name else repr(key), found)
    elif isinstance(wanted, (list, tuple)):
        if not isinstance(given, (list, tuple)) or len(wanted) != len(given):
            raise _Mismatch(f"{name} must be a list of {len(wanted)}, but is {_describe(given)}.")
        for index, pair in enumerate(zip(wanted, given)):
            _match(*pair, f"{name}[{index}]", found)
    elif isinstance(given, TensorLike) != isinstance(wanted, Tensor) or not np.array_equal(
        wanted, given
    ):
        raise _Mismatch(
            f"{name} must be {wanted!r}, as when it was saved, but is {_describe(given)}."
        )


class ConcreteFunction:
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
    ) -> None:
        self.name, self.structured_input_signature, self.structured_outputs = name, inputs, outputs
        self._make_plan, self._signature = make_plan, signature
        self._keywords, self._positional = list(keywords), positional
        self._keyword_set, self._defaults = set(keywords), dict[str, Any]()
        self._specs = [leaf for leaf in nest.flatten(inputs) if isinstance(leaf, TypeSpec)]
        self._results = nest.flatten(outputs)
        self._plan: Plan | None = None
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.name}{self.structured_input_signature} -> {self.structured_outputs}>"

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
        except _WrongDType as error:
            raise InvalidArgumentError(f"{self.name}: {error}") from None
        except TypeError as error:
            takes = ", ".join(
                f"{n}: {s.dtype.name} {s.shape}" for n, s in zip(self._names(), self.inputs)
            )
            raise TypeError(f"{self.name}: {error} It takes ({takes}).") from None
        try:
            return self._call(tensors)
        except OpError as error:
            # As in TensorFlow, a shape that is not the declared one is an error only if an op minds.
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
        given = (
            self._defaults | dict(zip(self._keywords, args)) | kwargs
            if args or self._defaults
            else kwargs
        )
        fits = len(args) <= self._positional and given.keys() == self._keyword_set
        fits = (
            fits
            and kwargs.keys().isdisjoint(self._keywords[: len(args)])
            and len(given) == len(self.inputs)
        )
        is_plain = not self._signature or all(type(spec) is TensorSpec for spec in self._specs)
        if fits and is_plain and not (self._signature and args and any(map(nest.is_nested, args))):
            return [
                _to_tensor(spec, given[name], repr(name))
                for name, spec in zip(self._keywords, self.inputs)
            ]
        try:
            if self._signature:
                return self._match(self._signature(), args, kwargs, partial=True)
        except TypeError as error:
            if not fits and (isinstance(error, _Mismatch) or not self._keywords):
                raise
        if fits:
            return [
                _to_tensor(spec, given[name], repr(name))
                for name, spec in zip(self._keywords, self.inputs)
            ]
        problems = {
            "has the unknown input": [name for name in given if name not in self._keyword_set],
            "lacks the input": [name for name in self._keywords if name not in given],
        }
        said = " and ".join(
            f"{what} {', '.join(map(repr, names))}" for what, names in problems.items() if names
        )
        raise TypeError(
            "pass each input once, by name."
            if len(args) > self._positional or not said
            else f"the call {said}."
        )

    def _match(
        self,
        signature: inspect.Signature,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        partial: bool = False,
    ) -> list[Tensor]:
        """The flat inputs for a Python call. With `partial`, constants may be left out."""
        wanted = _bind(signature, *self.structured_input_signature)
        if partial:
            constants = {
                k: v
                for k, v in wanted.items()
                if not any(isinstance(x, TypeSpec) for x in nest.flatten(v))
            }
            given = constants | signature.bind_partial(*args, **kwargs).arguments
        else:
            given = _bind(signature, args, kwargs)
        found: dict[int, Sequence[Any]] = {}
        _match(wanted, given, "", found)
        return [tensor for spec in self._specs for tensor in found[id(spec)]]

    def _call(self, tensors: Sequence[Tensor]) -> Any:
        if self._plan is None:
            with self._lock:
                self._plan = self._plan or self._make_plan(self.inputs)
        values = self._plan([unwrap(tensor) for tensor in tensors])
        if len(values) < len(self.outputs):
            raise InvalidArgumentError(
                f"{self.name} declares {len(self.outputs)} results, but has {len(values)}."
            )
        flat = (wrap(value, spec.dtype) for value, spec in zip(values, self.outputs))
        results = [
            spec._from_components([next(flat) for _ in spec._component_specs])
            if isinstance(spec, TypeSpec)
            else spec
            for spec in self._results
        ]
        return nest.pack_sequence_as(self.structured_outputs, results)


class RestoredFunction:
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
                tensors = trace._match(self.__signature__, args, kwargs)
                if wrong := trace._wrong_shapes(tensors):
                    raise _Mismatch(wrong)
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
                type_spec_from_value(x).dtype
                for x in nest.flatten((args, kwargs))
                if isinstance(x, (np.ndarray, int, float))
            ]
            fitting.sort(key=lambda pair: (len(pair[1]), -sum(t.dtype in own for t in pair[1])))
        return fitting[0]
