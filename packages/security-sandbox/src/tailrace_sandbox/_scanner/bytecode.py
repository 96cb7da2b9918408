"""Reads MLIR bytecode, versions 0 to 6, far enough to know its op names and custom calls.

The format is that of https://mlir.llvm.org/docs/BytecodeFormat/. Whatever MLIR could read in
another way, or has no need of in a StableHLO artifact, is a ValueError.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeVar

CUSTOM_CALLS = ("vhlo.custom_call_v1", "vhlo.custom_call_v2")
_T = TypeVar("_T")
_STRINGS, _DIALECTS, _ATTRIBUTES, _OFFSETS, _IR, _PROPERTIES = 0, 1, 2, 3, 4, 8
# The parts that an op may have, as bits of its second field.
_ATTRS, _RESULTS, _OPERANDS, _SUCCESSORS, _REGIONS, _USE_ORDERS, _PROPS = (2**i for i in range(7))
# The kinds of attribute: a dialect, and the number that an encoding starts with.
_DICTIONARY, _KEY, _TEXT = ("builtin", 1), ("builtin", 2), ("vhlo", 14)
_MAX_NAME = 200


class _Reader:
    def __init__(self, data: memoryview) -> None:
        self.data, self._at = data, 0

    def __bool__(self) -> bool:
        return self._at < len(self.data)

    def take(self, size: int) -> memoryview:
        self._at += size
        if self._at > len(self.data):
            raise ValueError("it is cut short")
        return self.data[self._at - size : self._at]

    def number(self) -> int:
        """The zeros at the low end of a number's first byte count the bytes that follow it."""
        first = self.take(1)[0]
        if first & 1:
            return first >> 1
        if not first:
            return int.from_bytes(self.take(8), "little")
        size = (first & -first).bit_length()
        return (int.from_bytes(self.take(size - 1), "little") << 8 | first) >> size

    def flagged(self) -> tuple[int, int]:
        return divmod(self.number(), 2)

    def skip(self, count: int) -> int:
        for _ in range(count):
            self.number()
        return count

    def one_of(self, items: Sequence[_T], has_flag: bool = False) -> _T:
        if (index := self.number() >> has_flag) >= len(items):
            raise ValueError("an index is out of range")
        return items[index]

    def section(self) -> tuple[int, _Reader]:
        if (kind := self.take(1)[0]) > _PROPERTIES:  # Padding would depend on the buffer's address.
            raise ValueError("a section is aligned, or of no known kind")
        return kind, _Reader(self.take(self.number()))


class Module:
    """The `ops` that a module declares, each as "dialect.name", and what its custom calls name."""

    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"ML\xefR"):
            raise ValueError("it is not MLIR bytecode")
        reader = _Reader(memoryview(data)[4:])
        self._version = reader.number()
        if self._version > 6:
            raise ValueError(f"its bytecode is of version {self._version}")
        while reader.take(1)[0]:  # The name of its producer.
            pass
        self._sections: dict[int, _Reader] = {}
        while reader:
            kind, section = reader.section()
            if self._sections.setdefault(kind, section) is not section:
                raise ValueError("a section is repeated")
        if not self._sections.keys() >= {_STRINGS, _DIALECTS, _ATTRIBUTES, _OFFSETS, _IR}:
            raise ValueError("a section is missing")
        self._strings = self._read_strings(self._sections[_STRINGS])
        self._dialects, self.ops = self._read_names(self._sections[_DIALECTS])
        self._attributes = self._read_attributes(self._sections[_OFFSETS])
        blobs = self._sections.get(_PROPERTIES)
        self._properties = (
            [blobs.take(blobs.number()) for _ in range(blobs.number())] if blobs else []
        )

    @staticmethod
    def _read_strings(reader: _Reader) -> list[str]:
        """They are measured from the end. A long one is cut, which leaves it unlike any name."""
        strings, end = [], len(reader.data)
        for _ in range(reader.number()):
            if not 0 < (size := reader.number()) <= end:
                raise ValueError("a string is out of range")
            end -= size
            strings.append(str(reader.data[end : end + size - 1][:_MAX_NAME], "latin-1"))
        return strings[::-1]

    def _read_names(self, reader: _Reader) -> tuple[list[str], list[str]]:
        dialects, ops = [], []
        for _ in range(reader.number()):
            index, has_version = reader.flagged() if self._version >= 1 else (reader.number(), 0)
            if index >= len(self._strings):
                raise ValueError("an index is out of range")
            dialects.append(self._strings[index])
            if has_version:
                reader.section()
        reader.skip(self._version >= 4)  # The number of ops.
        while reader:
            dialect = reader.one_of(dialects)
            for _ in range(reader.number()):
                ops.append(f"{dialect}.{reader.one_of(self._strings, self._version >= 5)}")
        return dialects, ops

    def _read_attributes(self, reader: _Reader) -> list[tuple[str, memoryview]]:
        """Each with its dialect, which is "" for one that is stored as text."""
        count, _ = reader.number(), reader.number()
        found: list[tuple[str, memoryview]] = []
        while len(found) < count:
            dialect = reader.one_of(self._dialects)
            for _ in range(reader.number()):
                size, is_binary = reader.flagged()
                found.append((dialect * is_binary, self._sections[_ATTRIBUTES].take(size)))
        return found

    def _attribute(self, index: int, kind: tuple[str, int]) -> _Reader:
        if index < len(self._attributes):
            dialect, data = self._attributes[index]
            if (dialect, (reader := _Reader(data)).number()) == kind:
                return reader
        raise ValueError("a custom call has an attribute of an unexpected kind")

    def targets(self) -> set[str]:
        """What the custom calls name. Older ones keep that among their attributes."""
        found, names = set(), {}
        for attrs, properties in set(self._custom_calls()):
            if attrs not in names:
                names[attrs] = [] if attrs is None else self._targets_among(attrs)
                found.update(names[attrs])
            if properties is not None and properties < len(self._properties):
                reader = _Reader(self._properties[properties])
                reader.skip(2)  # They are in order of name: api_version and backend_config first.
                found.add(self._attribute(reader.number(), _TEXT).one_of(self._strings))
            elif properties is not None or not names[attrs]:
                raise ValueError("a custom call has no target")
        return found

    def _targets_among(self, attrs: int) -> list[str]:
        reader = self._attribute(attrs, _DICTIONARY)
        pairs = [(reader.number(), reader.number()) for _ in range(reader.number())]
        return [
            self._attribute(value, _TEXT).one_of(self._strings)
            for key, value in pairs
            if self._attribute(key, _KEY).one_of(self._strings) == "call_target_name"
        ]

    def _custom_calls(self) -> Iterator[tuple[int | None, int | None]]:
        """The indices of each one's attributes and properties. Every op is read, to find them."""
        stack = [(self._sections[_IR], "block", 1)]  # How many of each are still to be read.
        while stack:
            reader, kind, count = stack.pop()
            if not count:
                continue
            stack.append((reader, kind, count - 1))
            if kind == "region":
                stack.append((reader, "block", blocks := reader.number()))
                reader.skip(blocks > 0)  # The number of values.
            elif kind == "block":
                stack.append((reader, "op", self._block_header(reader)))
            else:
                op, parts, _location = reader.one_of(self.ops), reader.take(1)[0], reader.number()
                attrs, props = (reader.number() if parts & p else None for p in (_ATTRS, _PROPS))
                if op in CUSTOM_CALLS:
                    yield attrs, props
                results, _, _ = (
                    reader.skip(reader.number()) if parts & part else 0
                    for part in (_RESULTS, _OPERANDS, _SUCCESSORS)
                )
                if parts & _USE_ORDERS and self._version >= 3:
                    _skip_use_orders(reader, results)
                regions, is_isolated = reader.flagged() if parts & _REGIONS else (0, 0)
                if regions:
                    inner = reader.section()[1] if is_isolated and self._version >= 2 else reader
                    stack.append((inner, "region", regions))

    def _block_header(self, reader: _Reader) -> int:
        ops, has_arguments = reader.flagged()
        if has_arguments:
            for _ in range(arguments := reader.number()):
                has_location = reader.flagged()[1] or self._version < 4
                reader.skip(has_location)
            if self._version >= 3 and reader.take(1)[0]:
                _skip_use_orders(reader, arguments)
        return ops


def _skip_use_orders(reader: _Reader, values: int) -> None:
    for _ in range(reader.number() if values > 1 else 1):
        reader.skip(values > 1)  # Which value.
        reader.skip(reader.flagged()[0])
