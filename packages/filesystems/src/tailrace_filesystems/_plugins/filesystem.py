"""A plugin's tables as a `FileSystem`. What it leaves out is made of the rest, if it can be."""

from __future__ import annotations

import ctypes
import io
import os
import posixpath
from collections.abc import Callable
from typing import Any

from tailrace_base import errors
from tailrace_filesystems._interface import FileStatistics, FileSystem, PositionedReader
from tailrace_filesystems._plugins import abi


class _Handle:
    """A filesystem or a file of the plugin's, with the functions that take it."""

    def __init__(self, functions: dict[str, Any], call: Callable[..., Any]) -> None:
        self.functions, self.call, self.pointer = functions, call, abi.Handle()

    def __call__(self, name: str, path: str, *arguments: Any, **options: Any) -> Any:
        if name not in self.functions:
            raise errors.UnimplementedError(f"{path}: its plugin has no {name}.")
        return self.call(path, self.functions[name], self.pointer, *arguments, **options)

    def clean_up(self) -> None:
        functions, self.functions = self.functions, {}
        functions["cleanup"](self.pointer)


class _Reader(PositionedReader):
    def __init__(self, filesystem: Plugin, path: str, file: _Handle) -> None:
        self._filesystem, self._path, self._file = filesystem, path, file

    def _read_at(self, view: memoryview, offset: int) -> int:
        buffer = (ctypes.c_char * len(view)).from_buffer(view)
        arguments = self._path, offset, len(view), buffer
        return max(self._file("read", *arguments, allowed=errors.OUT_OF_RANGE), 0)

    def _length(self) -> int:
        return self._filesystem.stat(self._path).length

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._file.clean_up()


class _Writer(io.RawIOBase):
    def __init__(self, path: str, file: _Handle) -> None:
        self._path, self._file = path, file

    def write(self, data: Any) -> int:
        self._file("append", self._path, content := bytes(data), len(content))
        return len(content)

    def tell(self) -> int:
        return self._file("tell", self._path)

    def _if_offered(self, name: str) -> None:
        if name in self._file.functions:
            self._file(name, self._path)

    def flush(self) -> None:
        self._if_offered("flush")

    def sync(self) -> None:
        self.flush()
        self._if_offered("sync")

    def close(self) -> None:
        if not self.closed:
            self._if_offered("close")
            self._file.clean_up()
            super().close()


class Plugin(FileSystem):
    def __init__(self, functions: abi.Functions, call: Callable[..., Any]) -> None:
        self._tables, self._free = functions.tables, functions.free
        self._handle = _Handle(self._tables["filesystem"], call)
        self._handle("init", f"{functions.scheme}://")
        self.clean_up = self._handle.clean_up

    def _take(self, pointer: int) -> bytes:
        """A string that the plugin allocated."""
        text = ctypes.string_at(pointer)
        self._free(pointer)
        return text

    def _name(self, path: str) -> bytes:
        """Unless the plugin translates URIs itself, it sees neither their scheme nor their host."""
        if "\0" in path:
            raise ValueError("a path cannot hold a NUL")
        if translate := self._handle.functions.get("translate_name"):
            if not (pointer := translate(self._handle.pointer, os.fsencode(path))):
                raise ValueError("its plugin cannot translate it")
            return self._take(pointer)
        rest = path.partition("://")[2].partition("/")[2]
        return os.fsencode(posixpath.normpath(f"/{rest.lstrip('/')}"))

    def _plain(self, path: str) -> str:
        return super()._plain(f"://{os.fsdecode(self._name(path))}")

    def _on(self, function: str, path: str, *arguments: Any) -> Any:
        return self._handle(function, path, self._name(path), *arguments)

    def _open(self, opener: str, path: str) -> _Handle:
        file = _Handle(self._tables.get(abi.OPENERS[opener], {}), self._handle.call)
        self._on(opener, path, file.pointer)
        return file

    def _has(self, function: str) -> bool:
        return function in self._handle.functions

    def stat(self, path: str) -> FileStatistics:
        self._on("stat", path, ctypes.byref(found := abi.Statistics()))
        return FileStatistics(found.length, found.mtime_nsec, found.is_directory)

    def listdir(self, path: str) -> list[str]:
        entries = ctypes.POINTER(ctypes.c_void_p)()
        count = self._on("get_children", path, ctypes.byref(entries))
        if not entries:
            return []
        names = [os.fsdecode(self._take(entries[index])).rstrip("/") for index in range(count)]
        self._free(entries)
        return names

    def open_reader(self, path: str) -> _Reader:
        return _Reader(self, path, self._open("new_random_access_file", path))

    def open_writer(self, path: str, append: bool) -> _Writer:
        opener = "new_appendable_file" if append else "new_writable_file"
        return _Writer(path, self._open(opener, path))

    def mkdir(self, path: str) -> None:
        self._on("create_dir", path)

    def remove(self, path: str) -> None:
        self._on("delete_file", path)

    def rmdir(self, path: str) -> None:
        self._on("delete_dir", path)

    def makedirs(self, path: str) -> None:
        if not self._has("recursively_create_dir"):
            return super().makedirs(path)
        self._on("recursively_create_dir", path)

    def rmtree(self, path: str) -> None:
        if not self._has("delete_recursively"):
            return super().rmtree(path)
        self._on("delete_recursively", path, *(ctypes.byref(ctypes.c_uint64()) for _ in "fd"))

    def copy(self, source: str, target: str) -> None:
        if not self._has("copy_file"):
            return super().copy(source, target)
        self._on("copy_file", source, self._name(target))

    def rename(self, source: str, target: str) -> None:
        """The interface renames only files."""
        if self.stat(source).is_directory or not self._has("rename_file"):
            super().rename(source, target)
        else:
            self._on("rename_file", source, self._name(target))
