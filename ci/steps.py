"""What each check runs. `tools/dev.py`, `noxfile.py` and, through them, CI all read this file.

A step takes the user's extra arguments and returns commands, which run from the repository's root
with programs from the development environment. Only the standard library is at hand here.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import workspace
from workspace import ROOT

PACKAGES = [package.folder for package in workspace.packages().values()]
REQUIREMENTS = ROOT / "ci" / "requirements.txt"
SCORERS = ROOT.parent / "shared" / "conformance"  # Optional, and never written to.

# One call for all the packages, so that pip finds each one's siblings here and not on an index.
EDITABLE = [word for package in PACKAGES for word in ("--editable", str(package))]
INSTALL = ["--requirement", str(REQUIREMENTS), *EDITABLE]

# Python reads an empty value as unset. Without bytecode each subprocess compiles its imports anew.
ENVIRONMENT = {"PYTHONDONTWRITEBYTECODE": ""}


class Command(NamedTuple):
    """A program, its arguments, and variables to add to its environment."""

    words: list[str]
    environment: dict[str, str]


class Unavailable(Exception):
    """A step needs something optional that is not here."""


def command(*words: str | os.PathLike[str], **environment: str) -> Command:
    return Command([os.fspath(word) for word in words], ENVIRONMENT | environment)


def offline(*words: str | os.PathLike[str]) -> Command:
    """A command that can reach nothing but its own loopback: some libraries call out."""
    script = 'ip link set lo up && exec "$@"'
    return command("unshare", "--net", "--map-root-user", "sh", "-c", script, "sh", *words)


def scorer(
    script: str, *arguments: str | Path, python: str | Path = "python", **environment: str
) -> Command:
    """A script of the conformance suite, with its bytecode kept out of that folder."""
    if not (SCORERS / script).is_file():
        raise Unavailable(f"there is no conformance suite at {SCORERS}")
    environment["PYTHONPYCACHEPREFIX"] = str(ROOT / ".bytecode_cache")
    return command(python, SCORERS / script, *arguments, **environment)


def example(arguments: Sequence[str]) -> list[Command]:
    """Read handwritten digits with the example model."""
    return [command("python", "examples/digits/run.py", *arguments)]


def train(arguments: Sequence[str]) -> list[Command]:
    """Train a reader of digits into a folder."""
    return [command("python", "examples/training/train.py", *arguments)]


def tests(arguments: Sequence[str]) -> list[Command]:
    """Run the tests on every core."""
    return [command("pytest", "-q", "-n", "auto", *arguments)]


def lint(arguments: Sequence[str]) -> list[Command]:
    """Check style, layers, each package's declarations, and the generated lists."""
    return [
        command("ruff", "check", *arguments),
        command("ruff", "format", "--check"),
        command("lint-imports", "--no-logo"),
        command("python", "ci/check_packages.py"),
        command("python", "tools/make_op_list.py", "--check"),
        command("python", "tools/make_workspace.py", "--check"),
    ]


def wheels(arguments: Sequence[str]) -> list[Command]:
    """Install each package's wheel alone, and run its README's first example."""
    return [command("python", "ci/check_installs.py", "wheels", *arguments)]


def docs(arguments: Sequence[str]) -> list[Command]:
    """Build the site into build/site. A broken link is a failure."""
    strict = ("--fresh-env", "--fail-on-warning", "--quiet")
    return [command("sphinx-build", "--conf-dir", "docs", *strict, *arguments, ".", "build/site")]


def types(arguments: Sequence[str]) -> list[Command]:
    """Check the types in the packages' source."""
    return [command("mypy", *arguments)]


def models(arguments: Sequence[str], **environment: str) -> list[Command]:
    """Score the corpus of model files."""
    return [scorer("score_models.py", "--module", "tailrace", *arguments, **environment)]


def ops(arguments: Sequence[str]) -> list[Command]:
    """Score the corpus of single ops."""
    return [scorer("score_ops.py", "--module", "tailrace", "--jobs", "2", *arguments)]


def gradients(arguments: Sequence[str]) -> list[Command]:
    """Score the gradients in the corpus of single ops."""
    return ops(["--mode", "grad", *arguments])


def traced_ops(arguments: Sequence[str]) -> list[Command]:
    """Score the corpus of single ops, each within a tf.function."""
    return ops(["--mode", "function", *arguments])


def some_ops(arguments: Sequence[str]) -> list[Command]:
    """Score a quick, fixed part of the op corpus, all of which has to pass."""
    return ops(["--family", "array", "parsing", "ragged", "sparse", "strings", "--min", "1"])


def sandboxed(arguments: Sequence[str]) -> list[Command]:
    """Scan the corpus's SavedModels, and score their signatures in a sandbox."""
    return [command("python", "-B", "tools/score_sandbox.py", SCORERS, *arguments)]


def c_api(arguments: Sequence[str]) -> list[Command]:
    """Score the C clients, all of which have to pass."""
    top = ROOT / ".venv/share/tailrace"
    places = ("--include", top / "include", "--lib", top / "lib")
    return [scorer("score_c_api.py", *places, "--min", "1", *arguments)]


STEPS: dict[str, Callable[[Sequence[str]], list[Command]]] = {
    step.__name__: step
    for step in (example, train, tests, lint, types, docs, wheels, models, ops, some_ops, c_api)
}
