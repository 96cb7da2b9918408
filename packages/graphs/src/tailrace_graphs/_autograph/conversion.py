"""Which functions are converted, and the runtime that converted code calls.

A function is converted when converted code is about to call it. The costly analyses of statements
are neither imported nor run for a function that has no `if`, `while` or `for`.
"""

from __future__ import annotations

import ast
import copy
import functools
import inspect
import sys
import weakref
from collections.abc import Callable
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType
from typing import Any, TypeVar

from tailrace_base import get_logger
from tailrace_graphs._autograph import branches, builtins, loops, source, symbols
from tailrace_graphs._autograph.expressions import ExplicitSuper, Expressions
from tailrace_graphs._autograph.source import RUNTIME, Definition
from tailrace_tensors import map_fn, nest, vectorized_map

# Libraries whose code either takes no tensors or is written for graphs already.
_LEFT_ALONE = sys.stdlib_module_names - {"__main__", "test"} | {
    *(
        "absl",
        "attr",
        "google",
        "h5py",
        "jax",
        "jaxlib",
        "keras",
        "malt",
        "matplotlib",
        "ml_dtypes",
    ),
    *("numpy", "pandas", "scipy", "tensorflow", "tf_keras"),
}
_OPERATORS = {
    "Undefined": symbols.Undefined,
    "UndefinedReturnValue": symbols.NoReturnValue,
    "ld": symbols.load,
    "ldu": symbols.load_part,
    "ret": symbols.returned,
    "caught": sys.exception,
    **{name: getattr(module, name) for module in (branches, loops) for name in module.__all__},
}
_CODES: weakref.WeakKeyDictionary[CodeType, CodeType | None] = weakref.WeakKeyDictionary()
_Method = TypeVar("_Method", bound=Callable[..., Any])
_log = get_logger(__name__)
verbosity = 0


def _bare(node: Any) -> None:
    """Drop what was evaluated when the function was defined."""
    node.decorator_list, node.type_params, node.returns = [], [], None
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    for parameter in ast.iter_child_nodes(node.args):
        vars(parameter)["annotation"] = None


def rewrite(function: FunctionType) -> tuple[Definition, CodeType] | None:
    """A function's converted definition and its code, or None if it has no source."""
    code = function.__code__
    if (found := source.find(code, function.__globals__)) is None:
        return None
    node, owner = found
    _bare(node)
    if "__class__" in code.co_freevars:
        node = ExplicitSuper().visit(node)

    def finish(node: Definition) -> tuple[Definition, CodeType]:
        node = Expressions().visit(node)
        return node, source.compiled(node, owner, code)

    has_statements = any(isinstance(x, (ast.If, ast.While, ast.For)) for x in ast.walk(node))
    if has_statements and isinstance(node, ast.FunctionDef):
        from tailrace_graphs._autograph import statements

        try:
            return finish(statements.rewritten(copy.deepcopy(node)))
        except Exception as error:  # As plain Python, the function may well do its work.
            if not inspect.isgeneratorfunction(function):
                _warn(function, str(error))
    return finish(node)


def _warn(function: FunctionType, cause: str) -> None:
    _log.warning(
        "AutoGraph cannot convert %s, since %s. It runs as plain Python, so it cannot branch or "
        "loop on tensors. To silence this, use tf.autograph.experimental.do_not_convert.",
        *(function.__qualname__, cause),
    )


def _converted_code(function: FunctionType) -> CodeType | None:
    if (found := rewrite(function)) is None:
        _warn(function, "its source cannot be found")
    elif verbosity:
        _log.warning("AutoGraph converted %s:\n%s", function.__qualname__, ast.unparse(found[0]))
    return found and found[1]


def _is_left_alone(function: FunctionType, is_requested: bool) -> bool:
    (package, _, within), code = str(function.__module__).partition("."), function.__code__
    return (
        (package in _LEFT_ALONE and not is_requested)
        or bool(within and package.partition("_")[0] == "tailrace")  # Not a tailrace_demo.py.
        or hasattr(function, "autograph_info__")
        or RUNTIME in code.co_freevars  # It was defined within converted code.
        or bool(code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR))
    )


class Runtime:
    """What rewritten code calls. With `prints`, `print` runs with the graph."""

    def __init__(self, recursive: bool, prints: bool) -> None:
        self.recursive, self.prints = recursive, prints
        vars(self).update(_OPERATORS)

    def converted(self, callee: Any) -> Any:
        """What converted code calls in place of `callee`."""
        if type(callee) in (BuiltinFunctionType, type):
            is_replaced = callee is not print or self.prints
            return builtins.REPLACEMENTS.get(callee, callee) if is_replaced else callee
        if not self.recursive:
            return callee
        if callee is map_fn or callee is vectorized_map:
            return lambda fn, *args, **kwargs: callee(self.convert(fn), *args, **kwargs)
        if type(callee) is MethodType and hasattr(callee, "_runs_argument"):
            return functools.partial(self._with_converted, callee, *callee._runs_argument)
        return self.convert(callee)

    def _with_converted(self, method: Any, at: int, name: str, /, *args: Any, **kwargs: Any) -> Any:
        kwargs |= {name: self.convert(kwargs[name])} if name in kwargs else {}
        return method(*(self.convert(x) if i == at else x for i, x in enumerate(args)), **kwargs)

    def convert(self, callee: Any, is_requested: bool = False) -> Any:
        """A converted function, method, partial or callable object, or else the same one."""
        if type(callee) is FunctionType:
            return callee if _is_left_alone(callee, is_requested) else self._function(callee)
        if type(callee) is MethodType:
            return MethodType(self.convert(callee.__func__, is_requested), callee.__self__)
        if type(callee) is functools.partial:
            return functools.partial(self.convert(callee.func), *callee.args, **callee.keywords)
        method = inspect.getattr_static(type(callee), "__call__", None)
        is_plain = type(method) is FunctionType and not isinstance(callee, type)
        return MethodType(self.convert(method), callee) if is_plain else callee

    def _function(self, function: FunctionType) -> FunctionType:
        old = function.__code__
        if old not in _CODES:
            _CODES[old] = _converted_code(function)
        if (code := _CODES[old]) is None:
            return function
        cells = dict(zip(old.co_freevars, function.__closure__ or ())) | {RUNTIME: CellType(self)}
        closure = tuple(cells[name] for name in code.co_freevars)
        new = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
        new.__kwdefaults__ = function.__kwdefaults__
        return new


def runs_argument(position: int, name: str) -> Callable[[_Method], _Method]:
    """Mark a method that calls one of its arguments, which is converted if its caller is."""

    def mark(method: _Method) -> _Method:
        vars(method)["_runs_argument"] = position, name
        return method

    return mark


def convert(entity: Any, recursive: bool, features: Any) -> Any:
    """Convert a callable that a user has named, with no, one or several `Feature`s."""
    names = {feature.name for feature in nest.flatten(features or ())}
    return Runtime(recursive, bool(names & {"ALL", "BUILTIN_FUNCTIONS"})).convert(entity, True)
