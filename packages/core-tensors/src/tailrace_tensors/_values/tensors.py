"""`tf.Tensor`, and the conversion of Python, NumPy and JAX values into one.

Tensors are immutable: memory that a user can write is copied on the way in and on the way out.
"""

from __future__ import annotations

import bisect
import importlib
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tailrace_formats import DType, aligned_empty, dtypes
from tailrace_tensors._context import context
from tailrace_tensors._runtime.backend import accelerated, hook, is_jax_array
from tailrace_tensors._values.shapes import TensorShape

_PLAIN = frozenset({int, float, bool, str, bytes})
_CONVERSIONS: list[tuple[Any, Callable[..., Any], int]] = []


class CompositeArgument(ValueError):
    """A composite `value`, such as a ragged tensor, was given where a dense tensor is needed."""

    def __init__(self, value: Any) -> None:
        super().__init__(f"A {type(value).__name__} cannot be used here: a dense tensor is needed.")
        self.value = value


class SymbolicValue(TypeError):
    """The value of a tensor was needed, which belongs to a `graph` and so has none."""

    graph: Any


class TensorLike:
    """Anything that can stand in for a tensor, such as a variable or an asset."""

    __slots__ = ()

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        raise NotImplementedError

    def numpy(self) -> Any:
        """A copy of the value: an array, or a NumPy scalar or `bytes` if there are no axes."""
        return self.__array__()[()]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        tensor = self.__tf_tensor__()
        if not tensor.dtype.is_numpy_compatible:
            raise TypeError(f"A {tensor.dtype.name} tensor has no NumPy form.")
        array = np.array(tensor._value, dtype, order="C", copy=copy is not False)
        return array if copy is not False else np.broadcast_to(array, array.shape)  # Read-only.

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def _item(self) -> Any:
        if (array := self.__array__()).size != 1:
            raise TypeError(f"A Python number needs one element, but the shape is {array.shape}.")
        return array.item()

    def __int__(self) -> int:
        return int(self._item())

    def __float__(self) -> float:
        return float(self._item())

    def __complex__(self) -> complex:
        return complex(self._item())

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def __iter__(self) -> Iterator[Tensor]:
        tensor = self.__tf_tensor__()
        return map(tensor.__getitem__, range(len(tensor)))


class Reference:
    """A stand-in for a tensor or a variable that hashes by identity, for sets and dict keys."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value = value

    def deref(self) -> Any:
        """What this stands for."""
        return self._value

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self._value is other._value

    def __repr__(self) -> str:
        return f"<Reference wrapping {self._value!r}>"


class Operand(TensorLike):
    """A tensor or a variable: what has Python's operators, which `_core/operators.py` installs."""

    __slots__ = ()
    _dtype: DType
    _value: Any  # As kernels take it.
    __array_priority__ = 100  # NumPy leaves `array + tensor` to us.

    def __hash__(self) -> int:
        raise TypeError(
            f"A {type(self).__name__} is unhashable, since == compares its elements. "
            "Use its .ref() as the key."
        )

    def ref(self) -> Reference:
        """A key for sets and dicts."""
        return Reference(self)

    experimental_ref = ref

    @property
    def device(self) -> str:
        """The name of the device that holds the value."""
        place = getattr(self.__tf_tensor__()._value, "device", None)
        kind = getattr(place, "platform", "cpu").upper()
        return f"/job:localhost/replica:0/task:0/device:{kind}:{getattr(place, 'id', 0)}"

    def get_shape(self: Any) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def __dlpack__(self, **options: Any) -> Any:
        """A DLPack capsule: of this memory with tailrace-dlpack, and otherwise of a host copy."""
        if dlpack := hook("dlpack"):
            return dlpack.capsule_of(self, **options)
        return self.__array__().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        dlpack = hook("dlpack")
        return dlpack.device_of(self) if dlpack else (1, 0)  # The CPU's number, and its index.

    if TYPE_CHECKING:

        def __add__(self, other: Any) -> Any: ...
        def __neg__(self) -> Any: ...
        def __eq__(self, other: object) -> Any: ...

        __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = __matmul__ = __add__
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __add__
        __and__ = __or__ = __xor__ = __rand__ = __ror__ = __rxor__ = __rpow__ = __add__
        __lt__ = __le__ = __gt__ = __ge__ = __rmatmul__ = __getitem__ = __add__
        __pos__ = __abs__ = __invert__ = __neg__
        __ne__ = __eq__


class Tensor(Operand):
    """An immutable array of one dtype. Make one with `constant` or `convert_to_tensor`."""

    __slots__ = ("__dict__", "__weakref__", "_dtype", "_value")  # Keras notes masks on tensors.
    _dtype: DType
    _value: Any

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._dtype

    @property
    def shape(self) -> TensorShape:
        """The size of each axis."""
        shape = object.__new__(TensorShape)  # An array's sizes need no checking.
        shape._dims = self._sizes()
        return shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        value = self._value
        return value.ndim if type(value) is np.ndarray else len(self._sizes())

    def set_shape(self, shape: Any) -> None:
        """Raise ValueError unless this tensor fits a partly known shape."""
        self.shape.assert_is_compatible_with(shape)

    def _static_value(self) -> Any:
        """The value, not to be changed, if it is known before any graph runs. Otherwise None."""
        return np.asarray(self._value) if self._dtype.is_numpy_compatible else None

    def _sizes(self) -> tuple[int, ...]:
        is_array = self._dtype.is_numpy_compatible or type(self._value) is np.ndarray
        return self._value.shape if is_array else ()

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        return self

    def numpy(self) -> Any:
        value = self._value
        if type(value) is not np.ndarray:
            return self.__array__()[()]
        return value.copy() if value.ndim else value[()]

    backing_device = Operand.device

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("A scalar tensor has no length.")
        return self._sizes()[0]

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec) if self._dtype.is_numpy_compatible else str(self)

    def __str__(self) -> str:
        value = self.numpy() if self._dtype.is_numpy_compatible else self._value
        return f"tf.Tensor({_set_off(str(value))}, shape={self.shape}, dtype={self._dtype.name})"

    def __repr__(self) -> str:
        return f"<tf.Tensor: shape={self.shape}, dtype={self._dtype.name}, numpy={describe(self)}>"


def describe(tensor: Tensor) -> str:
    """A tensor's value as it appears in a `repr`."""
    value = tensor.numpy() if tensor.dtype.is_numpy_compatible else tensor._value
    return _set_off(repr(value.item() if isinstance(value, np.generic) else value))


def _set_off(text: str) -> str:
    return f"\n{text}" if "\n" in text else text


def wrap(value: Any, dtype: DType) -> Tensor:
    """The tensor for a kernel's value, which nobody may change afterwards."""
    tensor = object.__new__(Tensor)
    tensor._value, tensor._dtype = value, dtype
    return tensor


def unwrap(tensor: Tensor) -> Any:
    """A tensor's value as kernels take it."""
    return tensor._value


def _to_bytes(item: Any) -> bytes:
    if isinstance(item, TensorLike):
        item = item.numpy()
    if isinstance(item, str):
        return item.encode()
    if isinstance(item, bytes):
        return bytes(item)
    raise TypeError(f"Cannot convert {item!r:.60} to a tensor of dtype string.")


def _strings(value: Any) -> Tensor:
    items = np.array(value, object)
    flat = items.ravel().tolist()
    if not {bytes}.issuperset(map(type, flat)):
        if any(isinstance(item, (list, tuple)) for item in flat):
            raise ValueError("Cannot convert rows of different lengths to a tensor.")
        items = np.array(list(map(_to_bytes, flat)), object).reshape(items.shape)
    return wrap(items, dtypes.string)


def _first_item(value: Any) -> Any:
    while isinstance(value, (list, tuple)) and value:
        value = value[0]
    return value


def _first_tensor(items: Any) -> Any:
    """The first tensor, variable or composite within nested lists, or None."""
    if _PLAIN.issuperset(map(type, items)):
        return None
    for item in items:
        found = _first_tensor(item) if isinstance(item, (list, tuple)) else item
        if isinstance(found, Operand) or hasattr(found, "_type_spec"):
            return found
    return None


def _packed(items: Any, own: DType, dtype: DType | None) -> Tensor:
    """A list that holds tensors, stacked by an op so that gradients reach them."""
    ops = importlib.import_module("tailrace_tensors._ops")  # It is written in terms of this module.

    def part(item: Any) -> Any:
        if not isinstance(item, Operand):
            return convert_to_tensor(item, dtype or own)
        return ops.Cast(item, DstT=dtype) if dtype and item._dtype is not dtype else item

    return ops.Pack(list(map(part, items)))


def _inferred_dtype(array: np.ndarray, first: Any) -> DType:
    """The dtype for a list of numbers. The first one decides, unless that would lose another."""
    own, kind = getattr(first, "dtype", None), array.dtype.kind
    if isinstance(first, (bool, np.bool_)) and kind != "b":
        raise ValueError("Cannot convert a mixture of booleans and numbers to a tensor.")
    if kind in "iu":  # In a list, NumPy's integers count as Python's.
        for dtype in (dtypes.int32, dtypes.int64):
            if (array.astype(dtype.np) == array).all():
                return dtype
        raise ValueError(f"{array.max()} is too large for int64. Ask for the dtype uint64.")
    if own is not None and own.kind == kind:
        return dtypes.as_dtype(own)
    return dtypes.float32 if kind == "f" else dtypes.as_dtype(array.dtype)


def _from_python(value: Any, dtype: DType | None) -> Tensor:
    if type(value) is TensorShape:
        value.assert_is_fully_defined()
        return _from_python(value.as_list(), dtype or (None if len(value) else dtypes.int32))
    if dtype is None or dtype is dtypes.int32:  # Shapes and axes, which most calls have.
        items = value if type(value) in (list, tuple) else (value,)
        if 0 < len(items) <= 8 and all(type(x) is int and -(2**31) <= x < 2**31 for x in items):
            return wrap(np.array(value, np.int32), dtypes.int32)
    held = _first_tensor(value if isinstance(value, (list, tuple)) else (value,))
    if held is not None:
        if not hasattr(held, "__tf_tensor__"):
            raise CompositeArgument(held)
        return _packed(value, held.dtype, dtype)
    first = _first_item(value)
    own = getattr(first, "dtype", None)
    if dtype is dtypes.string or isinstance(first, (str, bytes)) or own == dtypes.string.np:
        if dtype not in (None, dtypes.string):
            raise TypeError(f"Cannot convert {value!r:.60} to a tensor of dtype {dtype.name}.")
        return _strings(value)
    try:
        array = np.array(value)
    except ValueError:
        raise ValueError("Cannot convert rows of different lengths to a tensor.") from None
    kind = array.dtype.kind
    if kind in "OSU":
        raise ValueError(f"Cannot convert {value!r:.60} to a tensor: it is not all numbers.")
    is_inferred = dtype is None
    if dtype is None:
        dtype = _inferred_dtype(array, first) if array.size else dtypes.float32
    elif array.size and kind != "V":  # NumPy has no kind for bfloat16 and its like.
        wanted = "c" if dtype.is_complex else "f" if dtype.is_floating else dtype.np.kind
        if kind not in {"b": "b", "f": "biuf", "c": "biufc", "O": ""}.get(wanted, "biu"):
            raise TypeError(f"Cannot convert {value!r:.60} to a tensor of dtype {dtype.name}.")
    try:
        with np.errstate(all="ignore", over="raise" if is_inferred else "ignore"):
            return wrap(array.astype(dtype.np, copy=False), dtype)
    except FloatingPointError:
        raise ValueError(f"A number is too large for {dtype.name}. Ask for float64.") from None


def convert_to_tensor(
    value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None
) -> Tensor:
    """`value` as a tensor. Arrays are cast to `dtype`; a tensor must have it already.

    `dtype_hint` is used if `dtype` is absent and the value can take it.
    """
    if type(value) is Tensor and (dtype is None or dtype is value._dtype):
        return value
    dtype = None if dtype is None else dtypes.as_dtype(dtype).base_dtype
    if type(value) is Tensor or hasattr(value, "__tf_tensor__"):
        tensor = value.__tf_tensor__(dtype, name)
        if not isinstance(tensor, Tensor):  # It belongs to a real TensorFlow.
            tensor = convert_to_tensor(np.asarray(tensor), tensor.dtype)
        if dtype is not None and tensor._dtype is not dtype:
            raise ValueError(
                f"Expected a tensor of dtype {dtype.name}, but got {tensor._dtype.name}."
            )
        return tensor
    for base, conversion, _ in _CONVERSIONS:
        if isinstance(value, base):
            tensor = conversion(value, dtype=dtype, name=name, as_ref=False)
            if tensor is not NotImplemented:
                return convert_to_tensor(tensor, dtype)
    if dtype is None and dtype_hint is not None:
        try:
            return convert_to_tensor(value, dtype_hint)
        except (TypeError, ValueError):
            pass
    if not hasattr(value, "__array__"):
        return _from_python(value, dtype)
    if is_jax_array(value) and accelerated() and dtype in (None, value.dtype):
        return wrap(value, dtypes.as_dtype(value.dtype))
    array = np.asarray(value)
    if array.dtype.kind == "O" and not isinstance(next(array.flat, b""), (str, bytes)):
        return _from_python(array.tolist(), dtype)
    own = dtypes.as_dtype(
        array.dtype.newbyteorder("=") if array.dtype.byteorder == ">" else array.dtype
    )
    dtype = dtype or own
    if (
        array.size and (own is dtypes.string) != (dtype is dtypes.string)
    ) or not dtype.is_numpy_compatible:
        raise TypeError(f"Cannot convert an array of {own.name} to a tensor of dtype {dtype.name}.")
    if dtype is dtypes.string:
        return _strings(array)
    # XLA uses a large array where it lies, if it is aligned.
    copy = (aligned_empty if array.size >= 2**12 else np.empty)(array.shape, dtype.np)
    np.copyto(copy, array, casting="unsafe")
    return wrap(copy, dtype)


def register_tensor_conversion_function(
    base_type: Any, conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """Convert a type with `f(value, dtype, name, as_ref)`. Lower priorities are tried first."""
    if not callable(conversion_func):
        raise TypeError(f"conversion_func must be callable, but is {conversion_func!r:.60}.")
    bisect.insort(_CONVERSIONS, (base_type, conversion_func, priority), key=lambda row: row[2])


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str = "Const") -> Tensor:
    """A tensor of `value`. With `shape`, the value is reshaped or, if it is single, repeated."""
    if isinstance(value, Tensor):
        if hasattr(value, "value_index"):
            raise TypeError(f"{value!r} belongs to a graph, so it is no constant. Use it as it is.")
        if dtype is not None and value.dtype != dtype:
            raise TypeError(f"A tensor of {value.dtype.name} is no constant of {dtype!r}: cast it.")
    tensor = convert_to_tensor(value, dtype)
    tensor = tensor if shape is None else _spread(tensor, shape)
    if context.graph is None or type(tensor) is not Tensor:
        return tensor
    return context.graph.add_constant(tensor, name)


def _spread(tensor: Tensor, shape: Any) -> Tensor:
    sizes, array = tuple(TensorShape(shape)), np.asarray(tensor._value)
    if array.size == 1:
        return wrap(np.broadcast_to(array.reshape(()), sizes).copy(), tensor.dtype)
    if array.size != TensorShape(sizes).num_elements():
        raise TypeError(f"Cannot fill the shape {sizes} with {array.size} values.")
    return wrap(array.reshape(sizes), tensor.dtype)
