"""Raise one package's version, head its changelog with it, and report the ranges that it leaves."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

import workspace
from workspace import Package

PARTS = ("major", "minor", "patch")
UNRELEASED = re.compile(r"^## Unreleased *$(?=\s+[^#\s])", re.MULTILINE | re.IGNORECASE)


def bumped(version: str, part: str) -> str:
    index, numbers = PARTS.index(part), (*Version(version).release, 0, 0)
    return ".".join(map(str, (*numbers[:index], numbers[index] + 1, 0, 0)[:3]))


def broken_ranges(root: Path = workspace.ROOT) -> Iterator[tuple[Package, str]]:
    """Each requirement on a sibling that the sibling's version does not meet."""
    siblings = workspace.packages(root)
    for package in siblings.values():
        for line in package.requirements(package.extras):
            sibling = siblings.get(workspace.name_and_extras(line)[0])
            if sibling and not Requirement(line).specifier.contains(sibling.version, True):
                yield package, line


def bump(package: Package, part: str) -> str:
    version = bumped(package.version, part)
    changelog, project = package.folder / "CHANGELOG.md", package.folder / "pyproject.toml"
    changes, count = UNRELEASED.subn(f"## {version}", changelog.read_text("utf-8"), 1)
    if not count:
        raise LookupError(f"First tell users what changed, under '## Unreleased' in {changelog}.")
    old = rf"(?m)^version *= *([\"']){re.escape(package.version)}\1"
    settings = re.sub(old, f'version = "{version}"', project.read_text("utf-8"), count=1)
    project.write_text(settings, "utf-8", newline="\n")
    changelog.write_text(changes, "utf-8", newline="\n")
    return version


def main(arguments: list[str] | None = None, root: Path = workspace.ROOT) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", help="a folder of packages/")
    parser.add_argument("part", choices=PARTS)
    options = parser.parse_args(arguments)
    try:
        package = workspace.find(options.package, root)
        print(f"{package.name} {package.version} -> {bump(package, options.part)}")
    except LookupError as error:
        sys.exit(str(error))
    broken = [f"  {user.folder.name} needs {line}" for user, line in broken_ranges(root)]
    advice = "Nothing installs until these ranges are widened. Then bump their packages too:"
    print(*[advice, *broken] if broken else ["No sibling's range is broken."], sep="\n")
    print("Now keep the files that this version writes: .venv/bin/python promises/keep_files.py")


if __name__ == "__main__":
    main()
