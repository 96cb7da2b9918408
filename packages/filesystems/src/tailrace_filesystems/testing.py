"""The tests that every filesystem has to pass. They need the extra `testing`, which is pytest.

class TestMine(Contract):
    @pytest.fixture
    def root(self):
        return "mine://an/empty/directory"
"""

from __future__ import annotations

import concurrent.futures
import os
import random
from collections.abc import Callable
from typing import Any

import pytest

from tailrace_base import errors
from tailrace_filesystems import gfile, open_binary, read_bytes, write_bytes

__all__ = ["Contract"]

_NF, _FP = errors.NotFoundError, errors.FailedPreconditionError
_AE, _IA = errors.AlreadyExistsError, errors.InvalidArgumentError
_PLACES = ("missing", "missing/below", "file", "folder", "file/below")


def _append(path: str) -> None:
    with gfile.GFile(path, "a") as file:
        file.write("more")


def _beside(path: str, name: str) -> str:
    return f"{path.rpartition('/top/')[0]}/top/{name}"


# What each call raises at each of the places, if anything.
_CALLS: dict[str, tuple[Callable[[str], Any], tuple[Any, ...]]] = {
    "read": (read_bytes, (_NF, _NF, None, _FP, _FP)),
    "write": (lambda path: write_bytes(path, b"new"), (None, _NF, None, _FP, _FP)),
    "append": (_append, (None, _NF, None, _FP, _FP)),
    "mkdir": (gfile.mkdir, (None, _NF, None, None, _FP)),
    "makedirs": (gfile.makedirs, (None, None, _FP, None, _FP)),
    "remove": (gfile.remove, (_NF, _NF, None, _FP, _FP)),
    "rmtree": (gfile.rmtree, (_NF, _NF, None, None, _NF)),
    "listdir": (gfile.listdir, (_NF, _NF, _NF, None, _NF)),
    "stat": (gfile.stat, (_NF, _NF, None, None, _FP)),
    "rename from": (lambda p: gfile.rename(p, _beside(p, "new")), (_NF, _NF, None, None, _FP)),
    "copy from": (lambda p: gfile.copy(p, _beside(p, "new")), (_NF, _NF, None, _IA, _FP)),
    "rename to": (lambda p: gfile.rename(_beside(p, "other"), p), (None, _NF, _AE, _AE, _FP)),
    "copy to": (lambda p: gfile.copy(_beside(p, "other"), p), (None, _NF, _AE, _AE, _FP)),
    "rename over": (
        lambda p: gfile.rename(_beside(p, "other"), p, True),
        (None, _NF, None, _FP, _FP),
    ),
    "copy over": (lambda p: gfile.copy(_beside(p, "other"), p, True), (None, _NF, None, _FP, _FP)),
}
_TREE = {"file": b"0123456789", "other": b"other", "folder/inner": b"inner"}


def _contents(top: str) -> dict[str, bytes]:
    paths = (f"{folder}/{name}" for folder, _, files in gfile.walk(top) for name in files)
    return {path.removeprefix(f"{top}/"): read_bytes(path) for path in paths}


class Contract:
    """Subclass this, with a fixture `root` that gives the URI of an empty directory.

    Attributes:
        makes_parents: whether a file or a directory can be made where its parent is missing.
        checks_parents: whether a path below a file is refused as such. Object stores do not.
    """

    makes_parents = False
    checks_parents = True

    @pytest.fixture
    def top(self, root: str) -> str:
        """A directory with "file", "other" and "folder/inner"."""
        gfile.makedirs(f"{root}/top/folder")
        for name, data in _TREE.items():
            write_bytes(f"{root}/top/{name}", data)
        return f"{root}/top"

    @pytest.mark.parametrize("place", _PLACES)
    @pytest.mark.parametrize("call", _CALLS)
    def test_outcome(self, top: str, call: str, place: str) -> None:
        function, row = _CALLS[call]
        error, creates = row[_PLACES.index(place)], row[0] is None
        if place == "file/below" and not self.checks_parents and call != "makedirs":
            error = None if creates else _NF
        if place == "missing/below" and self.makes_parents and creates:
            error = None
        if error is None:
            function(f"{top}/{place}")
            is_gone = call in ("remove", "rmtree", "rename from")
            assert gfile.exists(f"{top}/{place}") != is_gone
        else:
            with pytest.raises(error, match=f"top/{place.partition('/')[0]}"):
                function(f"{top}/{place}")
            assert _contents(top) == _TREE

    def test_looking(self, top: str) -> None:
        paths = [f"{top}/{place}" for place in _PLACES]
        assert list(map(gfile.exists, paths)) == [False, False, True, True, False]
        assert list(map(gfile.isdir, paths)) == [False, False, False, True, False]
        assert [len(list(gfile.walk(path))) for path in paths] == [0, 0, 0, 1, 0]
        assert gfile.isdir(f"{top}/folder/") and not gfile.exists(f"{top}/fol")
        assert gfile.stat(f"{top}/file").length == 10
        assert sorted(gfile.listdir(top)) == sorted(gfile.listdir(f"{top}/"))
        assert sorted(gfile.listdir(top)) == ["file", "folder", "other"]

    def test_empty_directories_stay(self, root: str) -> None:
        gfile.makedirs(f"{root}/a/b/c")
        assert gfile.listdir(f"{root}/a/b/c") == []
        gfile.rmtree(f"{root}/a/b/c")
        assert list(gfile.walk(f"{root}/a")) == [(f"{root}/a", ["b"], []), (f"{root}/a/b", [], [])]

    @pytest.mark.parametrize("size", [0, 1, 70_000, 9_000_000])
    def test_bytes_come_back(self, root: str, size: int) -> None:
        data = random.Random(size).randbytes(size)
        write_bytes(path := f"{root}/data", data)
        assert gfile.stat(path).length == size
        assert read_bytes(path) == data
        with open_binary(path) as file:
            assert file.seek(0, os.SEEK_END) == size
            assert file.read(1) == b""
            for start in (size // 2, 0, max(size - 3, 0), size + 5):
                file.seek(start)
                assert file.read(100_000) == data[start : start + 100_000]

    def test_a_new_version_is_seen_at_once(self, top: str) -> None:
        for data in (b"9876543210", b"short", b"a good deal longer", b""):
            read_bytes(f"{top}/file")
            write_bytes(f"{top}/file", data)
            assert read_bytes(f"{top}/file") == data

    def test_flush_sync_and_append(self, root: str) -> None:
        path = f"{root}/log"
        with gfile.GFile(path, "w") as file:
            file.write("one\n")
            file.flush()
            assert read_bytes(path) == b"one\n"
            file.write(b"two\n")
            file.sync()
            assert (file.tell(), read_bytes(path)) == (8, b"one\ntwo\n")
        with pytest.raises(_FP):
            file.write("late")
        with gfile.GFile(path, "a") as file:
            assert file.tell() == 8
            file.write("três")
        assert gfile.GFile(path).readlines() == ["one\n", "two\n", "três"]

    @pytest.mark.parametrize("name", ["a b", "ü+%41", "q?x=1#2", "[a]*", "{0}&'\"", ".hidden"])
    def test_names_are_taken_literally(self, root: str, name: str) -> None:
        write_bytes(f"{root}/a", b"bystander")
        gfile.mkdir(folder := f"{root}/{name}")
        write_bytes(f"{folder}/{name}", b"data")
        gfile.copy(f"{folder}/{name}", f"{folder}/{name}2")
        gfile.rename(f"{folder}/{name}", f"{folder}/{name}3")
        assert _contents(folder) == {f"{name}2": b"data", f"{name}3": b"data"}
        gfile.rmtree(folder)
        assert gfile.listdir(root) == ["a"]

    def test_a_file_onto_itself_is_unharmed(self, top: str) -> None:
        gfile.copy(f"{top}/file", f"{top}/file", overwrite=True)
        gfile.rename(f"{top}/file", f"{top}/file", overwrite=True)
        gfile.rename(f"{top}/folder", f"{top}/folder", overwrite=True)
        assert _contents(top) == _TREE

    def test_renaming_a_directory(self, top: str) -> None:
        gfile.makedirs(f"{top}/folder/empty")
        gfile.makedirs(f"{top}/full/empty")
        for target, error in (("file", _FP), ("full", _FP), ("folder/empty", _IA)):
            with pytest.raises(error):
                gfile.rename(f"{top}/folder", f"{top}/{target}", overwrite=True)
        gfile.rename(f"{top}/folder", f"{top}/full/empty", overwrite=True)
        assert sorted(gfile.listdir(top)) == ["file", "full", "other"]
        assert sorted(gfile.listdir(f"{top}/full/empty")) == ["empty", "inner"]
        assert read_bytes(f"{top}/full/empty/inner") == b"inner"

    def test_removing_a_tree_spares_longer_names(self, top: str) -> None:
        write_bytes(f"{top}/folder2", b"")
        gfile.rmtree(f"{top}/folder")
        assert sorted(gfile.listdir(top)) == ["file", "folder2", "other"]

    def test_patterns(self, top: str) -> None:
        for pattern, names in {
            "*": "file folder other",
            "f*": "file folder",
            "**/inner": "folder/inner",
            "*inner": "",
            "?[^o]l\\e": "file",
            "[e-g]*/i?ner": "folder/inner",
            "missing/*": "",
            "file/*": "",
        }.items():
            assert sorted(gfile.glob(f"{top}/{pattern}")) == [f"{top}/{n}" for n in names.split()]

    def test_copying_to_and_from_the_local_disk(self, top: str, tmp_path: Any) -> None:
        gfile.copy(f"{top}/file", tmp_path / "copied")
        gfile.copy(tmp_path / "copied", f"{top}/other", overwrite=True)
        assert _contents(top) == _TREE | {"other": _TREE["file"]}

    def test_threads(self, root: str) -> None:
        def work(number: int) -> bytes:
            gfile.makedirs(f"{root}/shared/folder")
            write_bytes(path := f"{root}/shared/folder/{number}", bytes([number]))
            return read_bytes(path)

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            assert b"".join(pool.map(work, range(8))) == bytes(range(8))
