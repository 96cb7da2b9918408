"""The same contract on the local disk and through fsspec. The error classes are TensorFlow's."""

import os
import sys
import zipfile

import fsspec
import pytest

import stores  # noqa: F401
from tailrace_base import errors
from tailrace_filesystems import gfile, open_binary, read_bytes, write_bytes

FILES = ["a.txt", "b.txt", ".hidden", "c*d", "c+d", "sub/a.txt"]


@pytest.fixture(params=["", "file://", "memory://"])
def root(request, tmp_path):
    root = f"{request.param}{tmp_path}"
    filesystem, folder = fsspec.url_to_fs(root)
    filesystem.makedirs(f"{folder}/sub")
    for name in FILES:
        filesystem.pipe_file(f"{folder}/{name}", b"0123456789")
    return root


def test_reading(root):
    assert read_bytes(f"{root}/a.txt") == read_bytes(f"{root}/a.txt".encode()) == b"0123456789"
    with open_binary(f"{root}/a.txt") as file:
        assert file.seek(0, os.SEEK_END) == 10
        file.seek(3)
        assert file.readinto(buffer := bytearray(4)) == 4
        assert (buffer, file.read()) == (b"3456", b"789")


@pytest.mark.parametrize("name", ["a.txt", "sub/new*.txt"])
def test_writing(name, root):
    write_bytes(f"{root}/{name}", b"\xff\r\n")
    assert read_bytes(f"{root}/{name}") == b"\xff\r\n"


@pytest.mark.parametrize(
    ("name", "error"), [("", errors.FailedPreconditionError), ("absent/a", errors.NotFoundError)]
)
def test_writing_where_no_file_can_be(name, error, tmp_path):
    with pytest.raises(error, match=tmp_path.name):
        write_bytes(tmp_path / name, b"")


def test_looking(root):
    paths = [f"{root}/{name}" for name in ("a.txt", "sub", "absent", "a.txt/below")]
    assert list(map(gfile.exists, paths)) == [True, True, False, False]
    assert list(map(gfile.isdir, paths)) == [False, True, False, False]
    assert gfile.stat(paths[0]).length == 10
    assert sorted(gfile.listdir(root)) == [".hidden", "a.txt", "b.txt", "c*d", "c+d", "sub"]


@pytest.mark.parametrize("function", [read_bytes, open_binary, gfile.stat, gfile.listdir])
def test_missing(function, root):
    with pytest.raises(errors.NotFoundError, match="absent"):
        function(f"{root}/absent")


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.txt", "a.txt b.txt"),
        ("**.txt", "a.txt b.txt"),
        ("*/?.txt", "sub/a.txt"),
        ("*den", ".hidden"),
        ("[^a].txt", "b.txt"),
        ("[!a].txt", "b.txt"),
        ("[a-b].txt", "a.txt b.txt"),
        ("c\\*d", "c*d"),
        ("a.txt", "a.txt"),
        ("{a,b}.txt", ""),
        ("[a", ""),
        ("absent/*", ""),
    ],
)
def test_glob(pattern, names, root):
    assert gfile.glob(f"{root}/{pattern}") == [f"{root}/{name}" for name in names.split()]


def test_relative_patterns_stay_relative(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").touch()
    assert gfile.glob(["*", b"./*"]) == gfile.glob(iter(["*", "./*"])) == ["a", "./a"]


def test_makedirs(root):
    for _ in range(2):
        gfile.makedirs(f"{root}/x/y")
    assert gfile.isdir(f"{root}/x/y")


@pytest.mark.parametrize(
    ("function", "name", "error"),
    [
        (read_bytes, "", errors.FailedPreconditionError),
        (read_bytes, "file/below", errors.FailedPreconditionError),
        (gfile.stat, "file/below", errors.FailedPreconditionError),
        (gfile.makedirs, "file", errors.FailedPreconditionError),
        (gfile.makedirs, "file/below", errors.FailedPreconditionError),
        (gfile.listdir, "file", errors.NotFoundError),
        pytest.param(read_bytes, "x" * 999, errors.InvalidArgumentError, id="long-name"),
    ],
)
def test_local_errors(function, name, error, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(error):
        function(tmp_path / name)


def test_unknown_scheme():
    with pytest.raises(errors.UnimplementedError, match="'nosuch'"):
        gfile.exists("nosuch://bucket/file")


def test_join(tmp_path):
    assert gfile.join("gs://bucket", b"a", "b") == "gs://bucket/a/b"
    assert gfile.join(tmp_path, "a") == str(tmp_path / "a")


def test_moving_and_removing_take_names_literally(root):
    gfile.rename(f"{root}/c*d", f"{root}/sub/e")
    gfile.copy(f"{root}/sub/e", f"{root}/f")
    gfile.remove(f"{root}/a.txt")
    gfile.rename(f"{root}/sub", f"{root}/s?b")
    assert sorted(gfile.listdir(f"{root}/s?b")) == ["a.txt", "e"]
    gfile.makedirs(f"{root}/sub")
    gfile.rmtree(f"{root}/s?b")
    assert sorted(gfile.listdir(root)) == [".hidden", "b.txt", "c+d", "f", "sub"]
    assert read_bytes(f"{root}/f") == b"0123456789"


@pytest.mark.parametrize("function", [gfile.rename, gfile.copy])
def test_a_file_is_replaced_only_on_request(root, function):
    write_bytes(f"{root}/a.txt", b"new")
    with pytest.raises(errors.AlreadyExistsError):
        function(f"{root}/a.txt", f"{root}/b.txt")
    with pytest.raises(errors.NotFoundError):
        function(f"{root}/absent", f"{root}/b.txt", overwrite=True)
    assert read_bytes(f"{root}/b.txt") == b"0123456789"
    function(f"{root}/a.txt", f"{root}/b.txt", overwrite=True)
    assert read_bytes(f"{root}/b.txt") == b"new"


@pytest.mark.parametrize("scheme", ["", "ram://", "local://"])
def test_another_way_to_write_a_path_loses_nothing(scheme, tmp_path):
    gfile.makedirs(folder := f"{scheme}{tmp_path}/folder")
    write_bytes(f"{folder}/file", b"data")
    for function in (gfile.copy, gfile.rename):
        function(f"{folder}/file", f"{folder}//file", overwrite=True)
    with pytest.raises(errors.InvalidArgumentError):
        gfile.rename(folder, f"{scheme}{tmp_path}//folder/inner")
    assert read_bytes(f"{folder}/file") == b"data"


def test_a_directory_is_not_written_over(root):
    with pytest.raises(errors.FailedPreconditionError):
        write_bytes(f"{root}/sub", b"")


def test_an_escaped_mark_does_not_negate(root):
    assert gfile.glob(f"{root}/[\\!a].txt") == [f"{root}/a.txt"]


def test_a_change_through_fsspec_is_seen_at_once(tmp_path):
    for data in (b"", b"one", b"another"):
        fsspec.filesystem("memory").pipe_file(path := f"memory://{tmp_path}", data)
        assert read_bytes(path) == data


def test_a_class_that_is_registered_with_fsspec_serves_its_scheme(monkeypatch):
    class Fake(fsspec.get_filesystem_class("memory")):
        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix("s3a://"))

    monkeypatch.setitem(sys.modules["fsspec.registry"]._registry, "s3a", Fake)
    write_bytes("s3a://fake/file", b"data")
    assert read_bytes("memory://fake/file") == b"data"


def test_a_file_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/file", b"data")
    assert read_bytes(f"zip://folder/file::{tmp_path}/a.zip") == b"data"
    assert gfile.listdir(f"zip://folder::{tmp_path}/a.zip") == ["file"]
