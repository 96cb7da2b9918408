"""Local files and ram:// beside a live TensorFlow. Each difference is listed, and has to be one."""

import itertools
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf

import plugin_builds
from tailrace_filesystems import gfile, register_filesystem_plugin

SEED = int(os.environ.get("TAILRACE_TEST_SEED", "0"))
NAMES = ["a.txt", "b.txt", ".hidden", "c*d", "c+d", "[a", "x-y", "]", "sub/a.txt", "sub/deep/z"]
TEXT = "one\ntwo\n\nlast"
PLACES = ["missing", "missing/below", "a.txt", "sub", "empty", "a.txt/below"]


def write(g, path, mode="w", text="new"):
    with g.GFile(path, mode) as file:
        file.write(text)


def walked(g, top, topdown=True):
    return sorted((d, sorted(dirs), sorted(files)) for d, dirs, files in g.walk(top, topdown))


CALLS = {
    "read": lambda g, top, p: g.GFile(p).read(),
    "write": lambda g, top, p: write(g, p),
    "append": lambda g, top, p: write(g, p, "a"),
    "stat": lambda g, top, p: (s := g.stat(p)).is_directory or s.length,
    "listdir": lambda g, top, p: sorted(g.listdir(p)),
    "walk": lambda g, top, p: walked(g, p),
    "walk up": lambda g, top, p: walked(g, p, False),
    **{
        name: lambda g, top, p, name=name: getattr(g, name)(p)
        for name in ("exists", "isdir", "mkdir", "makedirs", "remove", "rmtree", "glob")
    },
    **{
        f"{name} {way}": lambda g, top, p, name=name, move=move: move(getattr(g, name), top, p)
        for name in ("rename", "copy")
        for way, move in {
            "from": lambda f, top, p: f(p, f"{top}/new"),
            "to": lambda f, top, p: f(f"{top}/b.txt", p),
            "over": lambda f, top, p: f(f"{top}/b.txt", p, overwrite=True),
        }.items()
    },
    "rename directory over": lambda g, top, p: g.rename(f"{top}/sub/deep", p, overwrite=True),
}

_ON_A_DIRECTORY = "read, write, append, remove, rename over, copy over, rename directory over"
# By place, the calls that differ. TensorFlow leaves an empty file when it refuses to copy a folder.
LOCAL_DIFFERENCES = {"sub": "copy from", "empty": "copy from"}
# TensorFlow's ram:// is a flat table: it never empties a file, moves a directory without what is in
# it, and lets a file and a directory stand for each other. tailrace's answers as a disk does.
RAM_DIFFERENCES = {
    "missing": "rename directory over",
    "missing/below": "rename directory over",
    "a.txt": "write, makedirs, copy over, rename directory over",
    "sub": f"{_ON_A_DIRECTORY}, rename from",
    "empty": _ON_A_DIRECTORY,
    "a.txt/below": f"{_ON_A_DIRECTORY}, stat, mkdir, makedirs, "
    "rename from, rename to, copy from, copy to",
}


def outcome(g, top, action):
    """What an action gives or raises on a fresh tree, and what the tree's files then hold."""
    for folder in ("", "/sub", "/sub/deep", "/empty"):
        g.makedirs(top + folder)
    for name in NAMES:
        write(g, f"{top}/{name}", text=TEXT)
    try:
        result = repr(action(g, top)).replace(top, "")
    except Exception as error:
        result = type(error).__name__
    names = [*NAMES, *PLACES, "new", "new/a.txt", "empty/z", "missing/z"]
    paths = {name: f"{top}/{name}" for name in names}
    return result, {n: g.GFile(p, "rb").read() for n, p in paths.items() if is_file(g, p)}


def is_file(g, path):
    try:
        return g.exists(path) and not g.isdir(path)
    except tf.errors.OpError:
        return False


@pytest.fixture
def both(tmp_path):
    count = itertools.count()

    def run(scheme, action):
        return [
            outcome(g, f"{scheme}{tmp_path}/{next(count)}t", action) for g in (gfile, tf.io.gfile)
        ]

    return run


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("scheme", ["", "file://", "ram://"])
def test_calls(both, scheme, call, place):
    ours, theirs = both(scheme, lambda g, top: CALLS[call](g, top, f"{top}/{place}"))
    differences = RAM_DIFFERENCES if scheme == "ram://" else LOCAL_DIFFERENCES
    if call in differences.get(place, "").split(", "):
        assert ours != theirs
    else:
        assert ours == theirs


PATTERNS = [
    *("*", "*.txt", "**.txt", "?.txt", "*/*", "*/", "*/*/*", "s*/deep/z", "sub/./*", "*/../a.txt"),
    *("[ab].txt", "[^a].txt", "[!a].txt", "[a-b].*", "[]]", "[\\]]", "x[a\\-]y", "x[-]y", "[[]a"),
    *("c\\*d", "c[*+]d", "\\a.txt", "{a,b}.txt", "[a", "[b", "missing/*", "a.txt/*", "empty/*"),
]


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("scheme", ["", "file://", "ram://"])
def test_patterns(both, scheme, pattern):
    ours, theirs = both(scheme, lambda g, top: sorted(g.glob(f"{top}/{pattern}")))
    assert ours == theirs


def steps(seed):
    """Random calls on a file, as pairs of a method's name and its arguments."""
    draw = random.Random(seed)
    menu = [
        *(lambda name=name: (name,) for name in ("read", "readline", "readlines", "tell", "size")),
        lambda: ("read", draw.randrange(20)),
        lambda: ("seek", draw.randrange(-3, 18), draw.randrange(3)),
        lambda: ("write", draw.choice(["", "more\n", b"bytes"])),
        lambda: ("__next__",),
    ]
    return [draw.choice(menu)() for _ in range(draw.randrange(7))]


@pytest.mark.parametrize(
    ("scheme", "mode"),
    [("", mode) for mode in ("r", "rb", "w", "wb", "a", "ab", "r+", "w+", "a+", "x", "rt")]
    + [("ram://", mode) for mode in ("r", "rb", "a+")],  # TensorFlow's cannot `tell` as it writes.
)
def test_random_use_of_a_file(both, scheme, mode):
    for seed in range(SEED, SEED + 40):

        def use(g, top, seed=seed):
            results = []
            with g.GFile(f"{top}/a.txt", mode) as file:
                # Where reads follow writes, what they see depends on buffers.
                for name, *arguments in sorted(steps(seed), key=lambda step: step[0] == "write"):
                    try:
                        results.append(getattr(file, name)(*arguments))
                    except Exception as error:
                        results.append(type(error).__name__)
                    file.flush()
            return results

        ours, theirs = both(scheme, use)
        assert ours == theirs, steps(seed)


def test_deliberate_differences(tmp_path):
    path = str(tmp_path / "file")

    def after(g, data, action):
        write(g, path, text=data)
        return action(g)

    def onto_itself(g):
        g.copy(path, path, overwrite=True)
        return g.GFile(path).read()

    def after_closing(g):
        (file := g.GFile(path, "w")).write("a")
        file.close()
        file.write("b")

    lines = b"a\rb\r\n"
    assert after(tf.io.gfile, "x", onto_itself) == "" and after(gfile, "x", onto_itself) == "x"
    assert after(tf.io.gfile, lines, lambda g: g.GFile(path, "rb").readlines()) == [b"ab\n"]
    assert after(gfile, lines, lambda g: g.GFile(path, "rb").readlines()) == [lines]
    assert after(gfile, "é", lambda g: g.GFile(path).read(1)) == "é"
    with pytest.raises(UnicodeDecodeError):
        tf.io.gfile.GFile(path).read(1)
    after_closing(tf.io.gfile)
    with pytest.raises(Exception, match="is closed"):
        after_closing(gfile)


OFFICIAL = {
    "compiler": "c++",
    "header": '"tensorflow/c/experimental/filesystem/filesystem_interface.h"',
}
USE = """
import sys
import {} as tf
tf.experimental.register_filesystem_plugin(sys.argv[1])
with tf.io.gfile.GFile(f"official2://{{sys.argv[2]}}/file", "a") as file:
    file.write("line\\n")
print(tf.io.gfile.GFile(f"official2://{{sys.argv[2]}}/file").readlines())
"""


def test_one_plugin_built_on_the_official_header_serves_both(tmp_path):
    flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags()]
    library = plugin_builds.build(tmp_path, "official", *flags, **OFFICIAL)
    for count, module in enumerate(["tensorflow", "tailrace"], 1):
        command = [sys.executable, "-c", USE.format(module), library, tmp_path]
        assert subprocess.check_output(command, text=True).strip() == str(["line\n"] * count)


def test_a_plugin_loads_beside_tensorflow(tmp_path):
    for scheme, flags in (("linked", tf.sysconfig.get_link_flags()), ("unlinked", [])):
        register_filesystem_plugin(plugin_builds.build(tmp_path, scheme, *flags))
        write(gfile, f"{scheme}://{tmp_path}/{scheme}")
        assert Path(tmp_path, scheme).read_text() == "new"
        assert not gfile.exists(f"{scheme}://{tmp_path}/missing")
