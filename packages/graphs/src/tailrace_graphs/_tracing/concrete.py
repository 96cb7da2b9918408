"""`ConcreteFunction`: one trace of a function, whether a program made it or a file held it."""

from __future__ import annotations

import copy
import functools
import inspect
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tailrace_base.errors import InvalidArgumentError, OpError
from tailrace_graphs._building.calls import call
from tailrace_graphs._building.functions import Function
from tailrace_graphs._building.graph import Graph
from tailrace_graphs._compiler.plan import Plan
from tailrace_graphs._tracing.arguments import (
    Mismatch,
    WrongDType,
    bind,
    fitted,
    specs_in,
    to_tensor,
    values_only,
)
from tailrace_graphs._tracing.printing import annotated, listing, one_line
from tailrace_tensors import (
    Tensor,
    TensorSpec,
    TypeSpec,
    Variable,
    nest,
)
from tailrace_tensors.extend import TrackableFunction, context, open_nest, unwrap, wrap


def _packer(gives: Any) -> Callable[[Iterator[Tensor]], Any]:
    """What puts flat tensors in a structure of specs, which is thus walked only once."""
    if type(gives) is TensorSpec:
        return next
    if isinstance(gives, TypeSpec):
        return lambda flat: gives._from_components([next(flat) for _ in gives._component_specs])
    if (opened := open_nest(gives, False)) is None:
        return lambda flat: gives
    packers, make = list(map(_packer, opened[0])), opened[1]
    return lambda flat: make([pack(flat) for pack in packers])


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
        self._gives = outputs
        self._make_plan, self._signature = make_plan, signature
        self._keywords, self._positional = list(keywords), positional
        self._defaults: dict[str, Any] = {}
        self._specs = specs_in(inputs)
        if not (keywords or signature):  # As `wrap_function` saves one: it takes them in order.
            self._keywords = [f"input {index}" for index in range(len(self._specs))]
            self._positional = len(self._specs)
        self._results = nest.flatten(outputs)
        self._plan: Plan | None = None
        self._lock = threading.Lock()

    @classmethod
    def of(
        cls,
        function: Function,
        takes: Any,
        gives: Any,
        keywords: Sequence[str],
        signature: inspect.Signature | None = None,
    ) -> ConcreteFunction:
        """The one for a graph that a program built. `takes` and `gives` are structures of specs."""
        self = cls(
            function.label,
            takes,
            gives,
            lambda _: function.plan,
            keywords,
            len(keywords),
            None if signature is None else lambda: signature,
            lambda: function,
        )
        self._function = function
        self.inputs, self.outputs = list(function.inputs), list(function.outputs)
        with function.graph.as_default():
            self.structured_outputs = self._pack(iter(function.outputs))
        return self

    @functools.cached_property
    def inputs(self) -> list[Any]:
        """The name, dtype and shape of each tensor that it takes. A trace has its graph's own."""
        return self._input_specs

    @functools.cached_property
    def outputs(self) -> list[Any]:
        """The same for each tensor that it gives."""
        return self._output_specs

    @property
    def graph(self) -> Graph:
        """The graph that it runs."""
        return self._function.graph

    @property
    def captured_inputs(self) -> list[Tensor]:
        """The tensors from outside that it uses."""
        return list(self._function.captured)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables that it uses."""
        return self._function.variables

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        """Those of `variables` that are trainable."""
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def function_def(self) -> Any:
        """A copy of it as a `FunctionDef`."""
        return copy.deepcopy(self._function.definition)

    @property
    def _types(self) -> tuple[Any, Any, Any]:
        return self._signature and self._signature(), self.structured_input_signature, self._gives

    @property
    def function_type(self) -> inspect.Signature:
        """Its signature, annotated with the specs that it takes and gives."""
        return annotated(*self._types)

    def pretty_printed_signature(self, verbose: bool = True) -> str:
        """What it takes and gives, with a line for each parameter or else on one."""
        captured = self.captured_inputs if "_function" in vars(self) else None  # Build no graph.
        return listing(*self._types, captured) if verbose else one_line(*self._types)

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.name}: {self.pretty_printed_signature(False)}>"

    def __str__(self) -> str:
        return f"ConcreteFunction {self.pretty_printed_signature()}"

    @functools.cached_property
    def _input_specs(self) -> list[TensorSpec]:
        """The name, dtype and shape of each tensor that it takes."""
        return [part for spec in self._specs for part in spec._component_specs]

    @functools.cached_property
    def _output_specs(self) -> list[TensorSpec]:
        """The name, dtype and shape of each tensor that it gives."""
        return [
            p for spec in self._results if isinstance(spec, TypeSpec) for p in spec._component_specs
        ]

    @property
    def output_shapes(self) -> Any:
        """The shapes of the results, in their structure."""
        return nest.map_structure(lambda spec: getattr(spec, "shape", None), self._gives)

    @property
    def output_dtypes(self) -> Any:
        """The dtypes of the results, in their structure."""
        return nest.map_structure(lambda spec: getattr(spec, "dtype", None), self._gives)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            tensors = self._arguments(args, kwargs)
        except WrongDType as error:
            raise InvalidArgumentError(f"{self.name}: {error}") from None
        except TypeError as error:
            takes = ", ".join(
                f"{n}: {s.dtype.name} {s.shape}" for n, s in zip(self._names(), self._input_specs)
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
        return self._keywords or [
            spec.name or f"input {i}" for i, spec in enumerate(self._input_specs)
        ]

    def _wrong_shapes(self, tensors: Sequence[Tensor]) -> str:
        return " ".join(
            f"{name!r} must have shape {spec.shape}, but has shape {tensor.shape}."
            for name, spec, tensor in zip(self._names(), self._input_specs, tensors)
            if not spec.shape.is_compatible_with(tensor.shape)
        )

    def _arguments(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        if not self._signature:
            return self._flat(args, kwargs)
        structured = functools.partial(self._structured, with_constants=False)
        ways = (self._flat, structured) if self._takes_tensors else (structured, self._flat)
        errors = []
        for way in ways:
            try:
                return values_only(way(args, kwargs))
            except TypeError as error:
                errors.append(error)
        raise max(errors, key=lambda e: (isinstance(e, WrongDType), isinstance(e, Mismatch)))

    @functools.cached_property
    def _takes_tensors(self) -> bool:
        """Whether a flat call is never mistaken for the other kind, as a list for a tensor."""
        args, kwargs = self.structured_input_signature
        return bool(self._keywords) and not any(map(nest.is_nested, (*args, *kwargs.values())))

    def _flat(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        keywords = self._keywords
        if len(args) > self._positional or len(keywords) != len(self._input_specs):
            raise TypeError("pass the inputs by name.")
        if not kwargs and len(args) == len(keywords):
            return list(map(to_tensor, self._input_specs, args, map(repr, keywords)))
        if repeated := [name for name in keywords[: len(args)] if name in kwargs]:
            raise TypeError(f"the call gives the input {repeated[0]!r} twice.")
        given = self._defaults | dict(zip(keywords, args)) | kwargs
        if unknown := given.keys() - keywords:
            raise TypeError(f"there is no input named {', '.join(map(repr, sorted(unknown)))}.")
        if missing := [name for name in keywords if name not in given]:
            raise TypeError(f"the call lacks the input {', '.join(map(repr, missing))}.")
        return [
            to_tensor(spec, given[name], repr(name))
            for name, spec in zip(keywords, self._input_specs)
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
            parameters = self._signature().parameters.items()
            given = {k: p.default for k, p in parameters if p.default is not p.empty}
            given |= {k: v for k, v in wanted.items() if not specs_in(v)}
            given |= self._signature().bind_partial(*args, **kwargs).arguments
        return fitted(self.structured_input_signature, wanted, given, with_constants)

    @functools.cached_property
    def _function(self) -> Function:
        """It as a graph, which only gradients, other graphs and saving need."""
        assert self._make_function is not None
        with context.distributing(None):
            return self._make_function()

    def _run(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        if (place := context.distribution) and place.index and self._make_function:
            return call(self._function.on_replica(place.index), tensors)
        if context.is_observed and self._make_function:
            return call(self._function, tensors)
        values = (self._plan or plan_for(self))([unwrap(tensor) for tensor in tensors])
        return [wrap(value, spec.dtype) for value, spec in zip(values, self._output_specs)]

    def _call(self, tensors: Sequence[Tensor]) -> Any:
        values = self._run(tensors)
        if len(values) < len(self._output_specs):
            raise InvalidArgumentError(
                f"{self.name} declares {len(self._output_specs)} results, but has {len(values)}."
            )
        return self._pack(iter(values))

    @functools.cached_property
    def _pack(self) -> Callable[[Iterator[Tensor]], Any]:
        return _packer(self._gives)


def plan_for(function: ConcreteFunction) -> Plan:
    """The plan that a function's calls run."""
    with function._lock:
        function._plan = function._plan or function._make_plan(function._input_specs)
        return function._plan
