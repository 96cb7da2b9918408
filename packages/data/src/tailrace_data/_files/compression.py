"""Compressed streams, read and written a piece at a time."""

from __future__ import annotations

import io
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from tailrace_base.errors import DataLossError, InvalidArgumentError
from tailrace_filesystems import open_binary

BLOCK = 2**18
KINDS = ("", "GZIP", "ZLIB", "SNAPPY")
WINDOW_BITS = {"GZIP": 16 + zlib.MAX_WBITS, "ZLIB": zlib.MAX_WBITS}
_MOST_SNAPPY_GROWTH = 32


def require_kind(compression: str) -> None:
    """Refuse a name that is not one of `KINDS`."""
    if compression not in KINDS:
        raise InvalidArgumentError(
            f"The compression must be 'GZIP', 'ZLIB', 'SNAPPY' or '', but is {compression!r}."
        )


def _inflated(file: BinaryIO, compression: str) -> Iterator[bytes]:
    """Several streams may follow one another, as they do after `cat`."""
    stream, data = None, b""
    while data := data or file.read(BLOCK):
        stream = stream or zlib.decompressobj(WINDOW_BITS[compression])
        yield stream.decompress(data, BLOCK)
        data, stream = (
            (stream.unused_data, None) if stream.eof else (stream.unconsumed_tail, stream)
        )
    if stream:
        yield stream.flush()
        if not stream.eof:
            raise zlib.error("it is cut short")


def _unsnapped(file: BinaryIO) -> Iterator[bytes]:
    import cramjam

    while header := file.read(4):
        size = int.from_bytes(header, "big")
        data = file.read(min(size, 256 * BLOCK))
        try:
            if cramjam.snappy.decompress_raw_len(data) > _MOST_SNAPPY_GROWTH * len(data):
                raise zlib.error("a block claims too many bytes")
            yield bytes(cramjam.snappy.decompress_raw(data))
        except cramjam.DecompressionError as error:
            raise zlib.error(str(error)) from None


def blocks(path: str, compression: str, offset: int = 0) -> Iterator[bytes]:
    """A file's contents from an offset into them, in pieces that are not empty."""
    with open_binary(path) as file:
        if not compression:
            if offset:
                file.seek(offset)
            yield from iter(lambda: file.read(BLOCK), b"")
            return
        try:
            for block in (
                _unsnapped(file) if compression == "SNAPPY" else _inflated(file, compression)
            ):
                if offset < len(block):
                    yield block[offset:]
                offset = max(offset - len(block), 0)
        except zlib.error as error:
            raise DataLossError(f"{path} is not whole {compression} data: {error}.") from None


class Snappy:
    """Compresses as `zlib.compressobj` does, into blocks that each follow their length."""

    def __init__(self) -> None:
        self._pending = io.BytesIO()

    def compress(self, data: bytes) -> bytes:
        """Take more, and give the blocks that are full."""
        self._pending.write(data)
        return self.flush() if self._pending.tell() >= BLOCK else b""

    def flush(self, mode: Any = None) -> bytes:
        """Give all the rest."""
        import cramjam

        data, self._pending = self._pending.getvalue(), io.BytesIO()
        starts = range(0, len(data), BLOCK)
        parts = [bytes(cramjam.snappy.compress_raw(data[i : i + BLOCK])) for i in starts]
        return b"".join(len(part).to_bytes(4, "big") + part for part in parts)
