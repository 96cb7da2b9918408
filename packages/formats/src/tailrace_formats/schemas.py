"""What TensorFlow's ops take and give: argument names, types, attributes and their defaults.

Attributes are plain Python values here: `int`, `float`, `bool`, `str`, `DType`, a shape (a tuple
with None for unknown sizes, or None), an array, a `FunctionRef`, or a tuple of one of these. Text
that is not UTF-8 survives in a `str` through the "surrogateescape" handler.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple

from tailrace_base.errors import InvalidArgumentError, ResourceExhaustedError
from tailrace_formats import _tensor_protos, dtypes, protos
from tailrace_formats.dtypes import DType

__all__ = [
    "MAX_LIST_LENGTH",
    "Argument",
    "Attribute",
    "FunctionRef",
    "Schema",
    "attr_as_stored",
    "decode_attr",
    "define",
    "encode_attr",
    "find",
    "op_names",
]

MAX_LIST_LENGTH = 2**20  # Tensors in one list of inputs or outputs.
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"  # The shared_name that shares nothing.


class FunctionRef(NamedTuple):
    """The value of an attribute that names a function."""

    name: str
    attrs: tuple[tuple[str, Any], ...] = ()


class Argument(NamedTuple):
    """An input or an output.

    Its type is the fixed `dtype`, or else the value of the attribute `type_attr`. A list has as
    many tensors as `count_attr` says or, without that, as `type_attr` has types.
    """

    name: str
    dtype: DType | None
    type_attr: str
    count_attr: str
    is_list: bool
    is_ref: bool

    def dtypes(self, attrs: Mapping[str, Any]) -> tuple[DType, ...]:
        """The type of each of this argument's tensors, on a node with these attributes."""
        kind: Any = self.dtype or attrs[self.type_attr]
        if not self.count_attr:
            return kind if self.is_list else (kind,)
        if attrs[self.count_attr] > MAX_LIST_LENGTH:
            raise ResourceExhaustedError(
                f"{self.name!r} claims {attrs[self.count_attr]:,} tensors, which is past the limit "
                f"of {MAX_LIST_LENGTH:,}."
            )
        return (kind,) * attrs[self.count_attr]


class Attribute(NamedTuple):
    """An attribute's kind, such as "int" or "list(type)", and the values that it may take."""

    kind: str
    allowed: frozenset[Any] | None
    minimum: int | None


class Schema(NamedTuple):
    """The signature of one op."""

    name: str
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    attrs: dict[str, Attribute]
    defaults: dict[str, Any]
    stateful: bool

    @property
    def function_attrs(self) -> list[str]:
        """The attributes that name one function or several."""
        return [name for name, attribute in self.attrs.items() if "func" in attribute.kind]

    def node_attrs(self, node_def: Any) -> dict[str, Any]:
        """Every attribute of a `NodeDef` of this op, decoded and checked, with the defaults."""
        attrs, stored = dict(self.defaults), node_def.attr
        for name, attribute in self.attrs.items():
            if name in stored:
                attrs[name] = decode_attr(stored[name], attribute.kind)
        self.check(attrs)
        return attrs

    def check(self, attrs: Mapping[str, Any]) -> None:
        """Raise InvalidArgumentError if an attribute is missing or has a forbidden value."""
        for name, (kind, allowed, minimum) in self.attrs.items():
            if name not in attrs:
                raise InvalidArgumentError(f"{self.name} needs the attribute {name!r}.")
            value, is_list = attrs[name], kind[0] == "l"
            if minimum is not None and (len(value) if is_list else value) < minimum:
                raise InvalidArgumentError(
                    f"{self.name}: {'the length of ' * is_list}attribute {name!r} must be at least "
                    f"{minimum}, but the attribute is {value}."
                )
            if allowed and not allowed.issuperset(value if is_list else (value,)):
                raise InvalidArgumentError(
                    f"{self.name}: attribute {name!r} is {value!r}, but must be one of "
                    f"{', '.join(sorted(map(repr, allowed)))}."
                )


def _function(proto: Any) -> FunctionRef:
    attrs = sorted((name, value.SerializeToString()) for name, value in proto.attr.items())
    return FunctionRef(proto.name, tuple(attrs))


def _type(number: int) -> DType | None:
    try:
        return dtypes.from_enum(number).base_dtype if number else None
    except TypeError as error:
        raise InvalidArgumentError(str(error)) from None


class _Codec(NamedTuple):
    field: str
    decode: Callable[[Any], Any]
    encode: Callable[[Any], Any]
    from_table: Callable[[Any], Any]


_CODECS = {
    "int": _Codec("i", int, int, int),
    "float": _Codec("f", float, float, float),
    "bool": _Codec("b", bool, bool, bool),
    "string": _Codec(
        "s",
        lambda data: data.decode(errors="surrogateescape"),
        lambda text: text.encode(errors="surrogateescape"),
        str,
    ),
    "type": _Codec(
        "type",
        _type,
        lambda dtype: dtype.as_datatype_enum if dtype else 0,
        lambda name: name and dtypes.as_dtype(name),
    ),
    "shape": _Codec(
        "shape",
        _tensor_protos.shape_from_proto,
        _tensor_protos.shape_to_proto,
        lambda sizes: None if sizes is None else tuple(None if n < 0 else n for n in sizes),
    ),
    "tensor": _Codec(
        "tensor",
        _tensor_protos.make_ndarray,
        _tensor_protos.make_tensor_proto,
        lambda text: _tensor_protos.make_ndarray(
            protos.TensorProto.FromString(bytes.fromhex(text))
        ),
    ),
    "func": _Codec(
        "func",
        _function,
        lambda ref: {
            "name": ref.name,
            "attr": {k: protos.AttrValue.FromString(v) for k, v in ref.attrs},
        },
        FunctionRef,
    ),
}
_CODECS |= {f"list({kind})": codec for kind, codec in _CODECS.items()}


def decode_attr(value: Any, kind: str) -> Any:
    """The plain value of an `AttrValue` of the given kind."""
    field, decode, _, _ = _CODECS[kind]
    if kind[0] == "l":
        return tuple(map(decode, getattr(value.list, field)))
    return decode(getattr(value, field))


def encode_attr(value: Any, kind: str) -> Any:
    """The inverse of `decode_attr`."""
    field, _, encode, _ = _CODECS[kind]
    if kind[0] == "l":
        return protos.AttrValue(list={field: list(map(encode, value))})
    return protos.AttrValue(**{field: encode(value)})


def attr_as_stored(value: Any) -> Any:
    """An `AttrValue` as `get_attr` gives it: strings as bytes, and shapes and tensors as protos."""
    is_list = value.WhichOneof("value") in ("list", None)
    for field, item in (value.list if is_list else value).ListFields():
        convert = dtypes.from_enum if field.name == "type" else lambda item: item
        return list(map(convert, item)) if is_list else convert(item)
    return []


_CUSTOM: dict[str, Schema] = {}


@functools.cache
def _rows() -> dict[str, str]:
    lines = (resources.files(__package__) / "_tables/ops.tsv").read_text("utf-8").splitlines()
    return dict(line.split("\t") for line in lines)


def _argument(text: str, attrs: Mapping[str, Any]) -> Argument:
    name, _, kind = text.removesuffix("&").partition(":")
    count, star, kind = kind.rpartition("*")
    dtype, type_attr = (None, kind) if kind in attrs else (dtypes.as_dtype(kind), "")
    return Argument(name, dtype, type_attr, count, bool(star), text.endswith("&"))


@functools.cache
def _schema(op: str) -> Schema:
    row = json.loads(_rows()[op])
    attrs, defaults = {}, {}
    for name, attr in row["attrs"].items():
        kind, read = attr["kind"], _CODECS[attr["kind"]].from_table
        allowed = frozenset(map(read, attr["allowed"])) if "allowed" in attr else None
        attrs[name] = Attribute(kind, allowed, attr.get("minimum"))
        if "default" in attr:
            value = attr["default"]
            defaults[name] = tuple(map(read, value)) if kind[0] == "l" else read(value)
    inputs, outputs = ([_argument(a, attrs) for a in row[side]] for side in ("inputs", "outputs"))
    return Schema(op, tuple(inputs), tuple(outputs), attrs, defaults, row["stateful"])


def find(op: str) -> Schema | None:
    """The schema of an op, or None if neither TensorFlow nor `define` has given it one."""
    return _schema(op) if op in _rows() else _CUSTOM.get(op)


def define(
    op: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    attrs: Mapping[str, str],
    defaults: Mapping[str, Any],
    stateful: bool,
) -> None:
    """Add the schema of a custom op. An argument is "name: type" or "name: N * type"."""
    if find(op):
        raise ValueError(
            f"The op {op} is defined already, with its inputs, outputs and attributes."
        )
    if unknown := sorted(set(attrs.values()) - _CODECS.keys()):
        raise ValueError(
            f"{op}: {unknown[0]!r} is not a kind of attribute. Use one of {', '.join(_CODECS)}."
        )

    def argument(text: str) -> Argument:
        try:
            parsed = _argument(text.replace(" ", ""), attrs)
            kinds = (
                attrs.get(parsed.type_attr, "type"),
                attrs[parsed.count_attr] if parsed.count_attr else "int",
            )
        except (TypeError, KeyError):
            kinds = "", ""
        if kinds not in (("type", "int"), ("list(type)", "int")):
            raise ValueError(
                f'{op}: {text!r} must be "name: type", with a dtype or a type attribute in attrs.'
            )
        return parsed._replace(is_list=parsed.is_list or kinds[0] != "type")

    table = {name: Attribute(kind, None, None) for name, kind in attrs.items()}
    given = {name: value for name, value in defaults.items() if name in attrs}
    _CUSTOM[op] = Schema(
        op, tuple(map(argument, inputs)), tuple(map(argument, outputs)), table, given, stateful
    )


def op_names() -> Sequence[str]:
    """The name of every op that TensorFlow defines."""
    return list(_rows())
