"""The language of --input_exprs: Python's literals, arithmetic, and a few of NumPy's constructors.

The syntax tree is walked against tables, so nothing is evaluated as code. An array's size is
charged to a budget before the array is made.
"""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from tailrace_base.errors import InvalidArgumentError, ResourceExhaustedError

MAX_ELEMENTS = 2**27  # In all the arrays that one expression makes.

_DTYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128)|int|float")
_CONSTANTS = {"np.pi": math.pi, "np.inf": math.inf, "np.nan": math.nan}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def _volume(shape: Any = (), *_: Any, **__: Any) -> int:
    return math.prod(abs(int(size)) for size in np.ravel(shape))


def _steps(start: Any, stop: Any = None, step: Any = 1, **_: Any) -> Any:
    return abs((start if stop is None else stop - start) / step)


def _joint(*values: Any) -> int:
    return math.prod(np.broadcast_shapes(*map(np.shape, values)))


def _held(value: Any, *_: Any, **__: Any) -> int:
    return sum(map(_held, value)) if isinstance(value, list | tuple) else np.size(value)


# Each function, and how many elements it makes from the same arguments.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "np.array": (np.array, _held),
    "np.asarray": (np.asarray, _held),
    "np.zeros": (np.zeros, _volume),
    "np.ones": (np.ones, _volume),
    "np.full": (np.full, _volume),
    "np.arange": (np.arange, _steps),
    "np.linspace": (np.linspace, lambda start, stop, num=50, **_: _joint(start, stop) * num),
    "np.eye": (np.eye, lambda N, M=None, **_: _volume([N, M or N])),
    "np.random.rand": (np.random.rand, lambda *shape: _volume(shape)),
    "np.random.randn": (np.random.randn, lambda *shape: _volume(shape)),
    "np.random.random": (np.random.random, lambda size=(): _volume(size)),
    "np.random.randint": (
        np.random.randint,
        lambda low, high=0, size=(), **_: _joint(low, high) * _volume(size),
    ),
}


def evaluate(text: str) -> Any:
    """The value of an expression."""
    try:
        with np.errstate(all="ignore"):
            return _Evaluator().value(ast.parse(text.strip(), mode="eval").body)
    except (RecursionError, MemoryError):
        raise ResourceExhaustedError(f"{text!r:.60} is nested too deeply.") from None
    except (SyntaxError, TypeError, ValueError, ArithmeticError) as error:
        raise InvalidArgumentError(f"{text!r:.60} is not a valid expression: {error}.") from None


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return {"numpy": "np"}.get(node.id, node.id) if isinstance(node, ast.Name) else "?"


class _Evaluator:
    def __init__(self) -> None:
        self._elements = 0

    def _charge(self, elements: Any) -> None:
        self._elements += abs(elements)
        if not self._elements <= MAX_ELEMENTS:
            raise ResourceExhaustedError(
                f"The expression makes more than {MAX_ELEMENTS:,} elements. Use an .npy file."
            )

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.List(items):
                return list(map(self.value, items))
            case ast.Tuple(items):
                return tuple(map(self.value, items))
            case ast.Dict(keys, values) if all(keys):
                return {self.value(k): self.value(v) for k, v in zip(filter(None, keys), values)}
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                self._charge(np.size(x := _numeric(self.value(operand))))
                return -x if isinstance(sign, ast.USub) else x
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                x, y = _numeric(self.value(left)), _numeric(self.value(right))
                self._charge(_joint(x, y))
                return _OPERATORS[type(op)](x, y)
            case ast.Call(ast.Attribute(array, "reshape"), sizes, []):
                return np.asarray(self.value(array)).reshape(*map(self.value, sizes))
            case ast.Call(ast.Attribute(array, "astype"), [dtype], []):
                self._charge(_held(value := _numeric(self.value(array))))
                return np.asarray(value).astype(_dtype(dtype))
            case ast.Call(function, arguments, keywords) if _dotted(function) in _FUNCTIONS:
                make, count = _FUNCTIONS[_dotted(function)]
                args = [_dtype(a) if _is_dtype(a) else self._argument(a) for a in arguments]
                kwargs = {
                    k.arg or "": _dtype(k.value) if k.arg == "dtype" else self._argument(k.value)
                    for k in keywords
                }
                self._charge(count(*args, **kwargs))
                return make(*args, **kwargs)
            case ast.Attribute() if _dotted(node) in _CONSTANTS:
                return _CONSTANTS[_dotted(node)]
        raise InvalidArgumentError(
            f"{ast.unparse(node)!r:.60} is not allowed. An expression may have literals, + - * /, "
            f".reshape, .astype and {', '.join(_FUNCTIONS)}."
        )

    def _argument(self, node: ast.expr) -> Any:
        """Only numbers: NumPy could read text or a dict as a dtype of any width."""
        if (value := self.value(node)) is not None:
            _numeric(np.asarray(value))
        return value


def _numeric(value: Any) -> Any:
    is_array = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc"
    if not (is_array or isinstance(value, int | float | complex)):
        raise TypeError(f"{value!r:.40} is not a number or an array of numbers")
    return value


def _name(node: ast.expr) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else _dotted(node).removeprefix("np.")


def _is_dtype(node: ast.expr) -> bool:
    return bool(_DTYPE.fullmatch(_name(node)))


def _dtype(node: ast.expr) -> np.dtype[Any]:
    if not _is_dtype(node):
        raise TypeError(f"{ast.unparse(node):.40} is not a dtype of numbers")
    return np.dtype(_name(node))
