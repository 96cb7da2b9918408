"""TensorFlow's element types, and the NumPy types that hold them.

There is one `DType` object for each type, so `is` compares them. Strings are held as object arrays
of `bytes`, and quantized types as the plain integers that they are stored as.
"""

from __future__ import annotations

import functools
import importlib
from typing import Any

import numpy as np

__all__ = ["ALL", "QUANTIZED_DTYPES", "DType", "as_dtype", "from_enum"]

# In the order of TensorFlow's DataType enum, which starts at 1.
_NAMES = """
    float32 float64 int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32 bfloat16
    qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64 float8_e5m2
    float8_e4m3fn float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2fnuz int4 uint4 int2 uint2
    float4_e2m1fn
""".split()  # noqa: SIM905
_REFERENCE = 100  # TF1 marks a variable's type by adding this to the enum.


class DType:
    """The type of a tensor's elements (`tf.DType`)."""

    name: str
    as_datatype_enum: int

    def __new__(cls, type_value: Any) -> DType:
        return as_dtype(type_value)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __eq__(self, other: object) -> bool:
        if type(other) is DType:
            return self is other
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    @functools.cached_property
    def np(self) -> Any:
        """The NumPy dtype that holds the elements."""
        storage = self.name.removesuffix("_ref").removeprefix("q")
        is_object = storage in ("string", "resource", "variant")
        return np.dtype(object if is_object else getattr(_home(storage), storage))

    @property
    def base_dtype(self) -> DType:
        """This type without TF1's mark of a reference."""
        return _BY_ENUM[self.as_datatype_enum % _REFERENCE]

    @property
    def real_dtype(self) -> DType:
        """The type of a complex number's parts; any other type is its own."""
        return as_dtype(np.finfo(self.np).dtype) if self.is_complex else self

    @property
    def as_numpy_dtype(self) -> Any:
        """The NumPy scalar type."""
        return object if self.np.hasobject else self.np.type

    @property
    def size(self) -> int:
        """Bytes for each element."""
        return self.np.itemsize

    is_bool = functools.cached_property(lambda self: self.name.startswith("bool"))
    is_complex = functools.cached_property(lambda self: self.name.startswith("complex"))
    is_floating = functools.cached_property(lambda self: "float" in self.name)
    is_integer = functools.cached_property(lambda self: self.name.startswith(("int", "uint")))
    is_quantized = functools.cached_property(lambda self: self.name.startswith("q"))
    is_unsigned = functools.cached_property(lambda self: self.name.startswith("uint"))
    is_numeric = functools.cached_property(lambda self: not (self.np.hasobject or self.is_bool))
    is_numpy_compatible = functools.cached_property(
        lambda self: not self.name.startswith(("resource", "variant"))
    )
    min = functools.cached_property(lambda self: self._range().min)
    max = functools.cached_property(lambda self: self._range().max)

    def _range(self) -> Any:
        if not self.is_numeric or self.is_complex or self.is_quantized:
            raise TypeError(f"{self.name} has no least or greatest value.")
        home = _home(self.np.name)
        return (home.finfo if self.is_floating else home.iinfo)(self.np)

    @property
    def limits(self) -> tuple[Any, Any]:
        """The range of an image's intensities: from 0 to 1, or to the greatest integer."""
        return (False, True) if self.is_bool else (0, 1 if self.is_floating else self.max)

    def is_subtype_of(self, other: Any) -> bool:
        """Whether the types are the same, since none lies within another."""
        return self == other

    def most_specific_common_supertype(self, types: Any) -> DType | None:
        """This type if the others are the same, and otherwise None."""
        return self if all(self == other for other in types) else None

    def is_compatible_with(self, other: Any) -> bool:
        """Whether a value of type `other` can be used where this type is wanted."""
        return self in (as_dtype(other), as_dtype(other).base_dtype)


def _home(name: str) -> Any:
    """The module that defines a scalar type. ml_dtypes can take a second to import."""
    return np if hasattr(np, name) else importlib.import_module("ml_dtypes")


def _define(name: str, number: int) -> DType:
    dtype = object.__new__(DType)
    dtype.name, dtype.as_datatype_enum = name, number
    return dtype


ALL = tuple(_define(name, number) for number, name in enumerate(_NAMES, 1))
_REFS = tuple(_define(f"{d.name}_ref", d.as_datatype_enum + _REFERENCE) for d in ALL)
_BY_ENUM = {dtype.as_datatype_enum: dtype for dtype in ALL + _REFS}
_BY_NAME = {dtype.name: dtype for dtype in ALL + _REFS}
_BY_NAME |= {"float": ALL[0], "double": ALL[1], "half": _BY_NAME["float16"]}
QUANTIZED_DTYPES = frozenset(dtype for dtype in ALL + _REFS if dtype.is_quantized)
_BY_NUMPY = {d.np: d for d in ALL if hasattr(np, d.name) or d.name == "string"}


def from_enum(number: int) -> DType:
    """The type that a number of TensorFlow's DataType enum stands for."""
    try:
        return _BY_ENUM[number]
    except KeyError:
        raise TypeError(f"{number} is not the number of a TensorFlow dtype.") from None


def as_dtype(type_value: Any) -> DType:
    """The `DType` for a name, an enum number, or a NumPy or Python type."""
    if type(type_value) is DType:
        return type_value
    if isinstance(type_value, np.dtype):
        found = _BY_NAME["string"] if type_value.kind in "SUT" else _BY_NUMPY.get(type_value)
        if found is None and not hasattr(np, type_value.name):
            found = _BY_NAME.get(type_value.name)
    elif isinstance(type_value, str):
        found = _BY_NAME.get(type_value)
    elif type_value is float:
        found = _BY_NAME["float32"]
    elif isinstance(type_value, type):
        found = as_dtype(np.dtype(type_value))
    elif isinstance(number := getattr(type_value, "as_datatype_enum", type_value), int):
        found = _BY_ENUM.get(number)
    else:
        found = None
    if found is None:
        raise TypeError(f"Cannot convert {type_value!r} to a TensorFlow DType.")
    return found


def __getattr__(name: str) -> DType:
    try:
        return _BY_NAME[name]
    except KeyError:
        raise AttributeError(f"There is no dtype named {name!r}.") from None


globals().update({dtype.name: dtype for dtype in ALL if dtype.name != "bool"})
