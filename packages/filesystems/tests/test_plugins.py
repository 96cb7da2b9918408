"""Adding a scheme: by a shared object, by a Python class, or by installing a client."""

import ctypes
import io
import pathlib
import subprocess
import sys

import pytest

import plugin_builds
import tailrace_filesystems as filesystems
from tailrace_base import errors
from tailrace_filesystems import gfile, read_bytes, register_filesystem_plugin, write_bytes

FP = errors.FailedPreconditionError


def live_handles(library):
    return ctypes.c_int.in_dll(ctypes.CDLL(library), "live_handles").value


@pytest.mark.parametrize(
    ("fault", "error", "cause"),
    [
        ("second->filesystem_ops_abi = 1", FP, "filesystem table .* has ABI 1"),
        ("second->writable_file_ops_abi = 7", FP, "writable_file table .* has ABI 7"),
        ("second->scheme = 0", errors.InvalidArgumentError, "scheme is null"),
        ('second->scheme = strdup("no good")', errors.InvalidArgumentError, "'no good'"),
        ('second->scheme = strdup("ram")', errors.AlreadyExistsError, "'ram'"),
        ("second->scheme = strdup(SCHEME)", errors.AlreadyExistsError, "twice"),
        ("second->filesystem_ops = 0", FP, "needs a filesystem table"),
        ("second->filesystem_ops->init = 0", FP, "no init"),
        ("second->random_access_file_ops->cleanup = 0", FP, "no cleanup"),
        ("second->writable_file_ops = 0", FP, "needs a writable_file table"),
        ("second->filesystem_ops->init = failing_init", errors.UnavailableError, "out of order"),
        ("info->plugin_memory_free = 0", FP, "plugin_memory_free"),
    ],
)
def test_a_bad_plugin_leaves_the_registry_as_it_was(tmp_path, fault, error, cause):
    library = plugin_builds.build(tmp_path, "bad", f"-DSPOIL={fault}")
    before = gfile.get_registered_schemes()
    with pytest.raises(error, match=cause):
        register_filesystem_plugin(library)
    assert gfile.get_registered_schemes() == before
    assert live_handles(library) == 0


def test_another_api_is_logged_and_loaded(tmp_path, caplog):
    older = "second->filesystem_ops_api = 3; second->filesystem_ops_size -= sizeof(void*)"
    register_filesystem_plugin(library := plugin_builds.build(tmp_path, "old", f"-DSPOIL={older}"))
    assert "has API 3" in caplog.text
    write_bytes(path := f"old2://{tmp_path}/file", b"data")
    assert read_bytes(path) == b"data"
    with pytest.raises(errors.UnimplementedError, match="get_children"):
        gfile.listdir(f"old2://{tmp_path}")
    assert live_handles(library) == 2  # Its two filesystems, and no file.
    assert not hasattr(ctypes.CDLL(None), "TF_SetStatus")


def test_what_is_not_a_plugin(tmp_path):
    with pytest.raises(FileNotFoundError):
        register_filesystem_plugin(tmp_path / "missing.so")
    with pytest.raises(FP, match="not a 64-bit shared object"):
        register_filesystem_plugin(__file__)
    with pytest.raises(errors.NotFoundError, match="no TF_InitPlugin"):
        register_filesystem_plugin(plugin_builds.build(tmp_path, "a", "-DTF_InitPlugin=other"))
    with pytest.raises(FP, match="TF_Unheard"):
        register_filesystem_plugin(plugin_builds.build(tmp_path, "b", "-DTF_GetCode=TF_Unheard"))


class Echo(filesystems.FileSystem):
    """Each file holds its own path."""

    def stat(self, path):
        return filesystems.FileStatistics(len(path), 0, False)

    def listdir(self, path):
        raise NotADirectoryError

    def open_reader(self, path):
        return io.BytesIO(path.encode())


def test_a_class_through_an_entry_point(tmp_path, monkeypatch):
    (folder := tmp_path / "echo-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: echo\nVersion: 1\n")
    points = ["[tailrace.filesystems]", "echo = echo_plugin:Echo", "broken = absent_module:Class"]
    (folder / "entry_points.txt").write_text("\n".join(points))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "echo_plugin", sys.modules[__name__])
    assert "echo" in gfile.get_registered_schemes()
    assert gfile.GFile("ECHO://hello").read() == "echo://hello"
    with pytest.raises(errors.UnimplementedError, match="cannot be written"):
        gfile.remove("echo://hello")
    with pytest.raises(errors.UnimplementedError, match="absent_module"):
        gfile.exists("broken://file")


def test_a_scheme_is_registered_once():
    filesystems.register_filesystem("once", Echo())
    with pytest.raises(errors.AlreadyExistsError):
        filesystems.register_filesystem("once", Echo())
    assert read_bytes("once://a") == b"once://a"


def test_a_uri_that_went_through_pathlib_is_refused():
    with pytest.raises(errors.InvalidArgumentError, match="lost a slash"):
        gfile.makedirs(pathlib.PurePosixPath("s3://bucket/model"))


ALONE = """
import sys
sys.modules.update(dict.fromkeys(["numpy", "jax", "s3fs", "gcsfs", "aiohttp"]))
from tailrace_filesystems import gfile
gfile.makedirs("ram://a")
assert gfile.glob("ram://*") == ["ram://a"] and "fsspec" not in sys.modules
for scheme in "s3", "gs", "http":
    try:
        gfile.exists(scheme + "://127.0.0.1:0/name")
    except Exception as error:
        print(type(error).__name__, str(error).split()[-1])
"""


def test_a_missing_client_is_named():
    assert subprocess.check_output([sys.executable, "-c", ALONE], text=True).splitlines() == [
        f"UnimplementedError {client}" for client in ("s3fs", "gcsfs", "aiohttp")
    ]
