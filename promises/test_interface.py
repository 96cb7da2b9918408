import subprocess
import sys
import textwrap
import types
from typing import Annotated

import pytest
import typer

import record_interface
import workspace
from interface import c, comparison, modules, objects, project, text


def test_every_package_offers_what_its_snapshot_says():
    # In a process of its own, where no other test has registered a kernel or patched a class.
    words = [sys.executable, record_interface.__file__, "--check"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture
def describe(tmp_path, monkeypatch):
    def described(source):
        module = types.ModuleType("m")
        module.__file__ = str(file := tmp_path / f"{len(list(tmp_path.iterdir()))}.py")
        file.write_text(source := textwrap.dedent(source))
        monkeypatch.setitem(sys.modules, "m", module)
        exec(source, vars(module))
        found = {f"m.{name}": value for name, value in vars(module).items() if name[0] != "_"}
        return objects.Describer({"m"}, found.values())(found)

    return described


def breaks(old, new):
    return list(comparison.breaks(text.load(text.dump(old)), new))


@pytest.mark.parametrize(
    ("old", "new", "faults"),
    [
        ("a", "a, b=1, *, c=2", []),
        ("a", "a=1, *args, **kwargs", []),
        ("a, *, b, c=1", "a, c=1, b=2", []),
        ("a, /", "b", []),
        ("*args, **kwargs", "*rest, b=1, **options", []),
        ("a, b", "a", ["lost the parameter b"]),
        ("a, b=1", "a, **kwargs", ["lost the parameter b"]),
        ("a", "b", ["lost the parameter a", "has a new required parameter b"]),
        ("a, b", "b, a", ["moved the parameter b", "moved the parameter a"]),
        ("a, b=1", "a, c=2, b=1", ["moved the parameter b"]),
        ("a, b=1", "a, *, b=1", ["moved the parameter b"]),
        ("a", "a, /", ["no longer takes a by keyword"]),
        ("a", "a, *, b", ["has a new required parameter b"]),
        ("a=None", "a", ["lost the default of a"]),
        ("a=0", "a=False", ["changed the default of a from 0 to False"]),
        ("a=': ('", "a=', '", ["changed the default of a from ': (' to ', '"]),
        ("a=min", "a=max", ["changed the default of a from min to max"]),
        ("a=object()", "a=object()", []),
        ("*args, **kwargs", "", ["lost its **kwargs", "lost its *args"]),
        ("*args", "a=1, *args", ["gives a what went to *args"]),
    ],
)
def test_parameters(describe, old, new, faults):
    found = breaks(describe(f"def f({old}): ..."), describe(f"def f({new}): ..."))
    assert sorted(found) == sorted(f"m.f {fault}" for fault in faults)


CLASSES = """
    LIMIT = 1
    class _Mixin:
        def __add__(self, other): ...
    class Base(ValueError): ...
    class Thing(_Mixin, Base):
        def __init__(self, size): self.size = self._hidden = size
        @classmethod
        def make(cls, n): ...
        def run(self, x): ...
"""


@pytest.mark.parametrize(
    ("old", "new", "faults"),
    [
        ("_Mixin", "_Other", []),
        ("_hidden", "_other", []),
        ("other", "right", []),
        ("= 1", "= 2", []),
        ("def run(self, x)", "@staticmethod\n        def run(x)", []),
        ("LIMIT", "MOST", ["m.LIMIT was removed"]),
        ("Thing", "Other", ["m.Thing was removed"]),
        ("__add__", "__sub__", ["m.Thing.__add__ was removed"]),
        ("self.size", "self.length", ["m.Thing.size was removed"]),
        ("self, size", "self, size, more", ["m.Thing has a new required parameter more"]),
        ("self, x", "self", ["m.Thing.run lost the parameter x"]),
        ("_Mixin, Base", "_Mixin, ValueError", ["m.Thing base Base was removed"]),
        ("@classmethod", "", ["m.Thing.make was `def (n)`, but is `method (n)`"]),
        (
            "def run",
            "@__import__('abc').abstractmethod\n        def stop(self): ...\n        def run",
            ["m.Thing.stop is new and required"],
        ),
    ],
)
def test_classes(describe, old, new, faults):
    assert old in CLASSES
    assert breaks(describe(CLASSES), describe(CLASSES.replace(old, new))) == faults


def test_commands():
    def command(function):
        (app := typer.Typer(add_completion=False)).command()(function)
        return project.command("$ x", typer.main.get_command(app))

    Extra = Annotated[str, typer.Argument()]

    def old(model: str, size: Annotated[int, typer.Option("--size", "-s")] = 1): ...

    def wider(
        path: str,
        out: Extra = "",
        size: Annotated[int, typer.Option("--size", "-s")] = 1,
        n: int = 0,
    ): ...

    def narrower(model: str, out: str, key: Annotated[str, typer.Option()], size: int = 2): ...

    assert breaks(command(old), command(wider)) == []
    assert breaks(command(old), command(narrower)) == [
        "$ x has a new required parameter out",
        "$ x --size changed the default of value from 1 to 2",
        "$ x -s was removed",
        "$ x --key is new and required",
    ]


HEADER = """
typedef enum Code { OK, BAD = 4, WORSE } Code; /* enum { NOT_THIS } */
typedef struct Pair { int a; int b; } Pair;
static inline const char* name(const Pair* pair, int n) { return 0; }
"""


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("* pair", "* both", None),
        ("WORSE", "WORSE, WORST", None),
        ("NOT_THIS", "NOR_THAT", None),
        ("WORSE", "NEW, WORSE", "h WORSE was `enumerator 5`, but is `enumerator 6`"),
        ("int n", "long n", "h name was `const char*(const Pair*, int)`, but is"),
        ("int b;", "int b; int c;", "h Pair was `struct { int a; int b; }`, but is"),
    ],
)
def test_c_headers(old, new, fault):
    before, after = (
        {("h", ""): "file"} | {("h", name): d for name, d in c.header(source)}
        for source in (HEADER, HEADER.replace(old, new))
    )
    found = breaks(before, after)
    assert [sentence[: len(fault or "")] for sentence in found] == ([fault] if fault else [])


def test_aliases_share_a_line():
    interface = {(f"m{part}.A", key): "x" for part in ("", ".v1") for key in ("", ".f")}
    assert text.dump(interface) == "m{,.v1}.A: x\n  .f: x\n"
    assert text.load(text.dump(interface)) == interface


def test_a_new_package_is_found_by_its_folder(tmp_path, monkeypatch):
    files = {
        "pyproject.toml": "[project]\nname = 'new'\noptional-dependencies = {fast = []}",
        "src/brand_new/__init__.py": "__all__ = ['a']\na = b = 1",
        "src/brand_new/plain.py": "from os import walk\nLIMIT = 1\ndef f(): ...",
        "src/brand_new/_private/more.py": "C = 1",
    }
    for name, source in files.items():
        (file := tmp_path / "packages/new" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source)
    monkeypatch.syspath_prepend(tmp_path / "packages/new/src")
    package = workspace.find("new", tmp_path)
    names = [name.removeprefix("brand_new") for name in modules.public_objects(package)]
    assert names == ["", ".a", ".plain", ".plain.LIMIT", ".plain.f"]
    assert project.project(package) == {("extra fast", ""): "offered"}


def test_recording_takes_additions_and_refuses_removals(tmp_path):
    def record(*names, check=False):
        current = {"p": {(name, ""): "constant" for name in names}} if names else {}
        return "\n".join(record_interface.record(current, tmp_path, check))

    assert record("p.A") == record("p.A", check=True) == ""
    unrecorded = record("p.A", "p.B", check=True)
    assert "p.B is not recorded" in unrecorded and "record_interface.py` to record it" in unrecorded
    assert "p.A was removed" in record("p.B")
    assert "p.A was removed" in record()
    assert (tmp_path / "p.txt").read_text() == "p.A: constant\n"
    assert record("p.A", "p.B") == record("p.A", "p.B", check=True) == ""
