"""`tf.function`: a Python function, and its traces by the kind of their arguments."""

from __future__ import annotations

import collections
import functools
import inspect
import threading
import types
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from tailrace_base import get_logger
from tailrace_graphs._building.function_graphs import FunctionGraph
from tailrace_graphs._building.operations import SymbolicTensor
from tailrace_graphs._tracing.arguments import Call, bind, binder, fitted
from tailrace_graphs._tracing.concrete import ConcreteFunction
from tailrace_graphs._tracing.kinds import Kind, covers, first_token, is_dead, kind_of, widened
from tailrace_graphs._tracing.traces import structure_of, trace_call
from tailrace_tensors import Tensor, TypeSpec, Variable, nest
from tailrace_tensors.extend import TrackableFunction, context

_Traces = dict[Kind, ConcreteFunction]
_MAX_CHOICES = 1024
_WARN_AT, _WITHIN_CALLS, _MAX_WARNINGS = 5, 10, 2
_log = get_logger(__name__)
_run_eagerly = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Make every `tf.function` call its Python function, which helps in debugging, or undo that."""
    global _run_eagerly
    _run_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """What `run_functions_eagerly` was last told."""
    return _run_eagerly


class PolymorphicFunction(TrackableFunction):
    """What `tf.function` and a loaded model give: a function with a trace for each kind of call."""

    def _list_all_concrete_functions(self) -> list[ConcreteFunction]:
        """The traces that a SavedModel keeps."""
        raise NotImplementedError

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        """What each trace takes and gives."""
        traces = self._list_all_concrete_functions()
        return "\n\n".join(trace.pretty_printed_signature(verbose) for trace in traces)


class Function(PolymorphicFunction):
    """A Python function that runs as a graph.

    A method has traces of its own for each object, which must not keep that object alive. So a
    bound method is a view: it holds the object in a slot, and shares its `__dict__` with the other
    views of that object.
    """

    __slots__ = ("_instance",)

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Any = None,
        autograph: bool = True,
        jit_compile: bool | None = None,
        reduce_retracing: bool = False,
        features: Any = None,
    ) -> None:
        if not callable(python_function):
            raise TypeError(f"tf.function needs a callable, but got {python_function!r:.60}.")
        if input_signature is not None and not (
            isinstance(input_signature, (list, tuple))
            and all(isinstance(spec, TypeSpec) for spec in nest.flatten(input_signature))
        ):
            raise TypeError(
                "input_signature must be a list of TensorSpecs, which may be nested, but is "
                f"{input_signature!r:.200}."
            )
        self.__name__ = type(python_function).__name__
        functools.update_wrapper(self, python_function, updated=())
        self._instance: Any = None
        self._python_function, self._autograph, self._features = (
            python_function,
            autograph,
            features,
        )
        self._jit_compile, self._reduce_retracing = jit_compile, reduce_retracing
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self._lock = threading.RLock()
        self._traces: _Traces = {}
        self._chosen: _Traces = {}  # For the very kinds that calls have had.
        self._methods: dict[int, dict[str, Any]] = {}
        self._view: Callable[[], Function | None] = lambda: None
        self._tracings = self._calls = self._warnings = 0
        self._calls_that_traced: collections.deque[int] = collections.deque(maxlen=_WARN_AT)
        if input_signature is not None and "self" not in self.__signature__.parameters:
            self._declared_call  # noqa: B018 - It raises if the specs do not fit the parameters.

    def _settings(self) -> tuple[Any, ...]:
        options = self._autograph, self._jit_compile, self._reduce_retracing, self._features
        return self.input_signature, *options

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self.python_function, *self._settings())

    def __get__(self, instance: Any, owner: Any = None) -> Function:
        if instance is None or self._instance is not None:
            return self
        if (state := self._methods.get(id(instance))) is None:
            fresh = vars(Function(self._python_function, *self._settings()))
            for name in ("__signature__", "_bind", "_declared_call"):
                fresh.pop(name, None)  # Those of the method have no `self`.
            weakref.finalize(instance, self._methods.pop, id(instance), None).atexit = False
            state = self._methods.setdefault(id(instance), fresh)
        if (view := state["_view"]()) is None:
            view = object.__new__(Function)
            view.__dict__, view._instance, state["_view"] = state, instance, weakref.ref(view)
        return view

    @property
    def python_function(self) -> Callable[..., Any]:
        """The function that is traced."""
        if self._instance is None:
            return self._python_function
        return types.MethodType(self._python_function, self._instance)

    @property
    def name(self) -> str:
        """The Python function's name."""
        return self.__name__

    @functools.cached_property
    def __signature__(self) -> inspect.Signature:
        try:
            return inspect.signature(self.python_function)
        except ValueError:  # Some built-in functions have none.
            return inspect.signature(lambda *args, **kwargs: None)

    @functools.cached_property
    def _bind(self) -> Callable[..., Call]:
        return binder(self.__name__, self.__signature__)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _run_eagerly:
            return self.python_function(*args, **kwargs)
        self._calls += 1
        call = self._bind(*args, **kwargs)
        kind, tensors = kind_of(*call)
        if (trace := self._chosen.get(kind)) is None:
            trace, tensors = self._choose(call, kind, tensors)
        return trace._call(tensors)

    def _choose(
        self, call: Call, kind: Kind, tensors: list[Any]
    ) -> tuple[ConcreteFunction, list[Tensor]]:
        if not all(isinstance(x, Tensor) for x in tensors):
            raise ValueError(
                f"{self.__name__} takes values. To trace it for specs, use get_concrete_function."
            )
        before, is_as_given = self._tracings, True
        if self.input_signature is None:
            trace = self._trace_for(call, kind, tensors)
        else:
            tensors, is_as_given = self._declared(call), covers(self._declared_kind, kind)
            trace = self._trace_for(self._declared_call, self._declared_kind, tensors)
        if is_as_given and trace in self._traces.values():
            if len(self._chosen) >= _MAX_CHOICES:
                self._chosen.clear()
            self._chosen[kind] = trace
        if self._tracings > before:
            self._warn_of_retracing()
        return trace, tensors

    def _warn_of_retracing(self) -> None:
        recent = self._calls_that_traced
        recent.append(self._calls)
        span = self._calls - recent[0] + 1
        if len(recent) == _WARN_AT and span <= _WITHIN_CALLS and self._warnings < _MAX_WARNINGS:
            self._warnings += 1
            _log.warning(
                "%d of the last %d calls of %s triggered tf.function retracing, which is slow. "
                "Pass tensors in place of Python numbers, or set reduce_retracing=True if their "
                "shapes vary.",
                *(_WARN_AT, span, self.__name__),
            )

    @functools.cached_property
    def _declared_call(self) -> Call:
        try:
            return self._bind(*self.input_signature or ())
        except TypeError as error:
            raise TypeError(f"input_signature does not fit the parameters: {error}.") from None

    @property
    def _declared_kind(self) -> Kind:
        return first_token(len(self._declared_call[0])), *self._declared_tokens

    @functools.cached_property
    def _declared_tokens(self) -> Kind:
        return kind_of(*self._declared_call)[0][1:]

    @functools.cached_property
    def _declared_structure(self) -> Call:
        return structure_of(self.__signature__, self._declared_call, self._declared_kind)

    def _declared(self, call: Call) -> list[Any]:
        """A call's flat tensors, converted to what `input_signature` declares."""
        signature, declared = self.__signature__, self._declared_structure
        try:
            return fitted(declared, bind(signature, *declared), bind(signature, *call), True)
        except TypeError as error:
            raise TypeError(f"{self.__name__} has an input_signature, so {error}") from None

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments, among which specs may stand for tensors."""
        if self.input_signature is None:
            call = self._bind(*args, **kwargs)
            return self._trace_for(call, *kind_of(*call))
        tensors = self._declared(self._bind(*args, **kwargs)) if args or kwargs else []
        return self._trace_for(self._declared_call, self._declared_kind, tensors)

    def experimental_get_tracing_count(self) -> int:
        """How often the Python function has been traced."""
        return self._tracings

    def _list_all_concrete_functions(self) -> list[ConcreteFunction]:
        from tailrace_graphs.distribute._saving import for_one_replica

        if self.input_signature is not None:
            self.get_concrete_function()
        return for_one_replica(self, self._traces)

    def _trace_for(self, call: Call, kind: Kind, tensors: Sequence[Any]) -> ConcreteFunction:
        """The narrowest trace that serves a call. One is made if there is none."""
        with self._lock:
            local = {} if context.graph is None else context.graph.traces.setdefault(self._lock, {})
            traces, best = self._traces | local, None
            for known in [kind] if kind in traces else traces:
                if covers(known, kind) and (best is None or covers(best, known)):
                    best = known
            if best is not None:
                return traces[best]
            if self._reduce_retracing:
                kind = functools.reduce(widened, traces, kind)
            trace = self._trace(call, kind, tensors)
            if any(isinstance(x, SymbolicTensor) for x in trace.captured_inputs):
                local[kind] = trace
            else:
                self._keep(kind, trace)
            return trace

    def _keep(self, kind: Kind, trace: ConcreteFunction) -> None:
        self._traces = {k: v for k, v in self._traces.items() if not is_dead(k)} | {kind: trace}
        self._chosen.clear()  # It may be narrower than what some calls had.

    def _trace(self, call: Call, kind: Kind, tensors: Sequence[Any]) -> ConcreteFunction:
        """The first trace may make variables. It is then dropped for one that finds them made."""
        created: list[str] = []
        name, is_first = self.__name__, not self._tracings  # The graph must not hold `self`.

        def on_variable(variable: Variable) -> None:
            if not is_first:
                raise ValueError(
                    f"A tf.function may create variables only on its first call, and only once, "
                    f"but {name} creates {variable.name!r} again or later. Create it "
                    "outside, or keep it and create it only if it does not exist yet."
                )
            created.append(variable.name)

        graph, body = FunctionGraph(name), self.python_function
        if self._autograph:
            from tailrace_graphs._autograph.conversion import convert

            body = convert(body, True, self._features)
        graph.on_variable = on_variable
        trace = trace_call(graph, body, self.__signature__, call, kind, tensors)
        self._tracings += 1
        return self._trace(call, kind, tensors) if created else trace


def function(
    func: Any = None,
    input_signature: Any = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: bool | None = None,
) -> Any:
    """A function that runs `func` as a graph, which it traces once for each kind of arguments.

    Tensors and arrays count by dtype and shape, and other values by equality. With
    `input_signature` there is one trace; with `reduce_retracing`, sizes that vary become unknown.
    `jit_compile` changes nothing, since every graph is compiled where that pays.
    """

    def decorate(func: Callable[..., Any]) -> Function:
        compiles = experimental_compile if jit_compile is None else jit_compile
        reduces = reduce_retracing or bool(experimental_relax_shapes)
        return Function(
            func, input_signature, autograph, compiles, reduces, experimental_autograph_options
        )

    return decorate if func is None else decorate(func)
