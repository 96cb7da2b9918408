"""The package check finds each kind of fault, and the steps leave the conformance suite alone."""

import subprocess
import sys

import pytest

import check_packages
import steps
import workspace

PYPROJECT = """
[project]
name = "sample"
version = "1"
dependencies = ["ML_dtypes>=0.5", "tailrace-base"]

[tool.hatch.build.targets.wheel]
packages = ["src/sample"]
exclude = ["*.tsv"]
"""
PROVIDERS = {"ml_dtypes": ["ml-dtypes"], "numpy": ["numpy"], "tailrace_base": ["tailrace-base"]}


@pytest.fixture
def package(tmp_path):
    (tmp_path / "src/sample").mkdir(parents=True)
    (tmp_path / "src/sample/__init__.py").touch()
    (tmp_path / "pyproject.toml").write_text(PYPROJECT)
    return workspace.Package(tmp_path)


def test_files_missing_from_a_wheel_are_named(package):
    (package.folder / "src/sample/table.tsv").touch()
    assert list(check_packages.wheel_faults(package)) == [
        "the wheel lacks sample/py.typed",
        "the wheel lacks sample/table.tsv",
        "the wheel lacks LICENSE",
    ]


@pytest.mark.parametrize(
    ("source", "faults"),
    [
        ("import os, ml_dtypes, sample._own\nfrom tailrace_base import errors, __doc__", []),
        ("def late():\n    import numpy.linalg", ["no declared dependency provides"]),
        ("importlib.import_module('numpy')", ["no declared dependency provides"]),
        ("from tailrace_base._logging import get_logger", ["is private to a sibling"]),
        ("from tailrace_base import _logging", ["is private to a sibling"]),
    ],
)
def test_imports(package, source, faults):
    (package.folder / "src/sample/__init__.py").write_text(source)
    found = check_packages.import_faults(package, PROVIDERS)
    assert [fault.partition(", which ")[2] for fault in found] == faults


def test_a_scorer_writes_no_bytecode_beside_itself(tmp_path, monkeypatch):
    suite = tmp_path / "suite"
    suite.mkdir()
    (suite / "helper.py").touch()
    (suite / "score.py").write_text("import helper")
    monkeypatch.setattr(steps, "SCORERS", suite)
    monkeypatch.setattr(steps, "ROOT", tmp_path)
    words, environment = steps.scorer("score.py", python=sys.executable)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    subprocess.run(words, check=True)
    assert [path for path in tmp_path.rglob("helper.*.pyc") if suite not in path.parents]
    assert sorted(path.name for path in suite.iterdir()) == ["helper.py", "score.py"]


def test_scoring_without_the_suite_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "SCORERS", tmp_path / "absent")
    with pytest.raises(steps.Unavailable, match="no conformance suite"):
        steps.models([])
