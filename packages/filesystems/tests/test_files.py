"""GFile, and what only a local disk has."""

import gc
import io
import os
import pickle
import zipfile

import pytest

from tailrace_base import errors
from tailrace_filesystems import gfile, read_bytes, write_bytes


@pytest.fixture(params=["", "ram://", "memory://"])
def path(request, tmp_path):
    write_bytes(path := f"{request.param}{tmp_path}/file", b"one\ntwo\n")
    return path


def test_a_file_opens_at_its_first_use(path):
    missing = gfile.GFile(f"{path}-missing")
    with pytest.raises(errors.NotFoundError):
        missing.read()
    gfile.GFile(path, "w").close()
    assert read_bytes(path) == b"one\ntwo\n"


def test_reading_and_seeking(path):
    with gfile.GFile(path) as file:
        assert (file.readline(), file.tell(), file.size()) == ("one\n", 4, 8)
        file.seek(-2, os.SEEK_CUR)
        assert file.read(3) == "e\nt"
        file.seek(position=-1, whence=os.SEEK_END)
        assert (file.read(1 << 50), file.read(), list(file)) == ("\n", "", [])
        for offset, error in ((9, errors.OutOfRangeError), (-1, errors.InvalidArgumentError)):
            with pytest.raises(error):
                file.seek(offset)


@pytest.mark.parametrize(("mode", "method", "argument"), [("r", "write", "x"), ("w", "seek", 0)])
def test_the_mode_is_enforced(path, mode, method, argument):
    with pytest.raises(errors.PermissionDeniedError, match="mode"):
        getattr(gfile.GFile(path, mode), method)(argument)


@pytest.mark.parametrize("mode", ["x", "rt", "", "rw"])
def test_unknown_modes(mode):
    with pytest.raises(errors.InvalidArgumentError, match=repr(mode)):
        gfile.GFile("file", mode)


def test_text_is_cut_only_between_characters(path):
    write_bytes(path, "aé😀b".encode())
    file = gfile.GFile(path)
    assert [file.read(2), file.read(1), file.tell(), file.read()] == ["aé", "😀", 7, "b"]


def test_line_ends(path):
    write_bytes(path, b"a\r\nb\rc\n")
    assert gfile.GFile(path).readlines() == ["a\n", "b\rc\n"]
    assert gfile.GFile(path, "rb").readlines() == [b"a\r\n", b"b\rc\n"]


def test_a_reader_sees_what_is_appended_later(path):
    reader = gfile.GFile(path)
    reader.read()
    with gfile.GFile(path, "a") as file:
        file.write("three\n")
    assert reader.readline() == "three\n"


def test_a_file_that_is_left_open_loses_nothing(path):
    gfile.GFile(path, "w").write("new")
    gc.collect()
    assert read_bytes(path) == b"new"


def test_other_libraries_take_a_file(path):
    with gfile.GFile(path, "wb") as file:
        pickle.dump({"a": 1}, file)
    assert pickle.load(gfile.GFile(path, "rb")) == {"a": 1}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("name", "text")
    write_bytes(path, packed.getvalue())
    assert zipfile.ZipFile(gfile.GFile(path, "rb")).read("name") == b"text"


def test_walking(tmp_path):
    for name in ("a/b", "skipped/c"):
        gfile.makedirs(tmp_path / name)
    seen = []
    for folder, folders, _ in gfile.walk(tmp_path):
        seen.append(folder)
        folders[:] = set(folders) - {"skipped"}
    assert seen == [str(tmp_path / name) for name in ("", "a", "a/b")]
    assert [folder for folder, _, _ in gfile.walk(tmp_path / "a", False)] == seen[:0:-1]
    failures = []
    assert not list(gfile.walk(tmp_path / "missing", onerror=failures.append))
    assert [type(error) for error in failures] == [errors.NotFoundError]


def test_links_and_permissions(tmp_path):
    (tmp_path / "folder").mkdir()
    (script := tmp_path / "folder/script").write_text("text")
    script.chmod(0o750)
    (tmp_path / "to-folder").symlink_to("folder")
    (tmp_path / "to-script").symlink_to("folder/script")
    gfile.copy(script, tmp_path / "to-script", overwrite=True)
    gfile.copy(script, tmp_path / "copy")
    gfile.rmtree(tmp_path / "to-folder")
    assert script.read_text() == "text" and (tmp_path / "copy").stat().st_mode & 0o777 == 0o750
    assert sorted(os.listdir(tmp_path)) == ["copy", "folder", "to-script"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk():
    (file := gfile.GFile("/dev/full", "w")).write("x")
    with pytest.raises(errors.ResourceExhaustedError, match="/dev/full"):
        file.close()


def test_a_slash_at_the_end(tmp_path):
    (tmp_path / "folder").mkdir()
    (file := tmp_path / "folder/file").touch()
    (tmp_path / "link").symlink_to("folder")
    gfile.rmtree(f"{tmp_path}/link/")
    with pytest.raises(errors.FailedPreconditionError):
        gfile.copy(file, f"{tmp_path}/absent/")
    assert file.exists() and os.listdir(tmp_path) == ["folder"]
