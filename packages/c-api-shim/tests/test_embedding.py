"""The library as a guest in a C program: start-up, signals, exit and memory."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tailrace_c
from tailrace_c._declarations import declarations

SOURCE = Path(__file__).with_name("embedding.c")


@pytest.fixture(scope="module")
def host(library, tmp_path_factory):
    program = tmp_path_factory.mktemp("host") / "host"
    flags = [f"-I{tailrace_c.include_dir()}", f"-L{library}", "-ltensorflow", "-pthread"]
    subprocess.run(["cc", "-Wall", "-Werror", SOURCE, *flags, "-o", program], check=True)

    def run(*words, **variables):
        environment = {"LD_LIBRARY_PATH": library, "JAX_PLATFORMS": "cpu"} | variables
        return subprocess.run([program, *words], env=environment, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("mode", ["auto", "always"])
@pytest.mark.parametrize("name", ["settings", "exit", "handles"])
def test_the_host_can_count_on(host, name, mode):
    done = host(name, TAILRACE_COMPILE=mode, PYTHONHOME="/nowhere")
    assert (done.returncode, done.stdout, done.stderr) == (0, "ok\n", "")


def test_memory_stays_flat(host):
    done = host("memory", os.environ.get("TAILRACE_TEST_CYCLES", "30000"))
    print(done.stderr)
    assert done.stdout == "ok\n"


def test_a_library_that_was_moved_says_what_it_needs(host, library, tmp_path):
    shutil.copy(library / "libtensorflow.so.2", tmp_path)
    lost = host("settings", LD_LIBRARY_PATH=tmp_path)
    assert lost.returncode == 1 and "set TAILRACE_PYTHON" in lost.stdout
    assert (
        host("settings", LD_LIBRARY_PATH=tmp_path, TAILRACE_PYTHON=sys.executable).stdout == "ok\n"
    )


def test_a_python_that_cannot_be_embedded_is_named(host, tmp_path):
    (static := tmp_path / "python").write_text("#!/bin/sh\nprintf /nowhere/libpython.so\n")
    static.chmod(0o755)
    assert "has no shared library to embed" in host("settings", TAILRACE_PYTHON=static).stdout


def test_a_python_without_the_package_is_named(host, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    done = host("settings", TAILRACE_PYTHON=tmp_path / "bin/python")
    assert "No module named 'tailrace_c'" in done.stdout


def test_every_function_is_exported_and_defined(library):
    from tailrace_c._bridge import calls

    calls.load_implementations()
    exported = ctypes.CDLL(library / "libtensorflow.so.2")
    native = "".join(path.read_text() for path in SOURCE.parents[1].glob("native/*.c"))
    for function in declarations():
        assert (function.name in calls.IMPLEMENTATIONS) or f" {function.name}(" in native
        assert hasattr(exported, function.name) or function.header == "eager/dlpack.h"


def test_a_python_host_is_joined_and_not_started_again(library):
    script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).TF_OpIsStateful(b'Assert', None))"
    command = [sys.executable, "-c", script, library / "libtensorflow.so.2"]
    assert subprocess.check_output(command, text=True) == "1\n"
