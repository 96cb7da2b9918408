"""A saved `tf.function`, which can only choose among the traces that were saved with it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tailrace_graphs._loading.structures import decode, expecting
from tailrace_graphs._tracing.arguments import values_only
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_graphs._tracing.function import PolymorphicFunction
from tailrace_tensors import (
    Tensor,
    convert_to_tensor,
    nest,
)

_Parameter = inspect.Parameter


@expecting("the parameter list of a function")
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


class RestoredFunction(PolymorphicFunction):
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

    def _list_all_concrete_functions(self) -> list[ConcreteFunction]:
        return self.concrete_functions

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        trace, tensors = self._choose(args, kwargs)
        return trace._call(values_only(tensors))

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace that these arguments, or specs in place of tensors, would run."""
        if not (args or kwargs) and self.input_signature is not None and self.concrete_functions:
            return self.concrete_functions[0]
        return self._choose(args, kwargs)[0]

    def _choose(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[ConcreteFunction, list[Tensor]]:
        self.__signature__.bind(*args, **kwargs)
        fitting, reasons = [], []
        for trace in self.concrete_functions:
            try:
                fitting.append((trace, trace._structured(args, kwargs, with_constants=True)))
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
