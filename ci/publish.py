"""Check that a git tag may publish its package, and print the package's folder name."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import tags
import workspace
from workspace import ROOT, Package


def released_versions(package: Package, git_tags: list[str]) -> list[str]:
    releases = filter(None, map(tags.RELEASE_TAG.fullmatch, git_tags))
    return [release[2] for release in releases if release[1] == package.folder.name]


def faults(package: Package, tag: str, git_tags: list[str], root: Path) -> Iterator[str]:
    if tag != package.tag:
        yield f"{package.name} is at {package.version}, so its tag is {package.tag}."
    changelog = package.folder / "CHANGELOG.md"
    heading = rf"^## {re.escape(package.version)}(\s|$)"
    if not (changelog.exists() and re.search(heading, changelog.read_text("utf-8"), re.MULTILINE)):
        yield f"{changelog.relative_to(root)} has no heading '## {package.version}'."
    # Extras count too: on an index, a sibling that was never released is a stranger's package.
    siblings = workspace.packages(root)
    for need in map(Requirement, dict.fromkeys(package.requirements(package.extras))):
        sibling = siblings.get(canonicalize_name(need.name), package)
        if sibling != package and not any(
            need.specifier.filter(released_versions(sibling, git_tags))
        ):
            yield f"It needs {need}, but no tag {sibling.folder.name}-vX.Y.Z is in that range."


def check(tag: str, git_tags: list[str], root: Path = ROOT) -> Package:
    """The package that `tag` releases, given the repository's other tags."""
    package = workspace.find(tags.folder_and_version(tag)[0], root)
    if found := list(faults(package, tag, git_tags, root)):
        raise ValueError("\n- ".join([f"{tag} cannot be published:", *found]))
    return package


def files(package: Package, folder: Path) -> list[Path]:
    """The package's sdist, and its wheel unless that has a bare Linux tag, which indexes refuse."""
    sdist = folder / f"{package.name.replace('-', '_')}-{package.version}.tar.gz"
    if not sdist.is_file():
        raise LookupError(f"{folder} holds no {sdist.name}.")
    wheel = package.wheel_in(folder)
    return [sdist] if wheel.stem.rpartition("-")[2].startswith("linux_") else [sdist, wheel]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tag", help="such as formats-v0.1.0")
    parser.add_argument("--files", type=Path, metavar="DIR", help="print what to upload from here")
    options = parser.parse_args()
    git_tags = subprocess.check_output(["git", "tag", "--list"], cwd=ROOT, text=True).split()
    try:
        package = check(options.tag, git_tags)
        print(*files(package, options.files) if options.files else [package.folder.name], sep="\n")
    except (LookupError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
