"""The packages of this repository, read from their folders. Only the standard library is at hand.

As a script, it prints a requirements file for the named packages and for the siblings that they
need. Each line has an address, so that no installer looks for a tailrace name on an index.
"""

import argparse
import re
import sys
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MAIN = "tailrace"  # The package whose extras lead to all the others.
ACCELERATORS = {"cuda", "tpu"}  # Extras of gigabytes each, which no check installs.


def name_and_extras(requirement: str) -> tuple[str, set[str]]:
    name, extras = re.match(r"\s*([\w.-]*)\s*(?:\[(.*?)\])?", requirement.lower()).groups("")
    return re.sub(r"[-_.]+", "-", name), set(extras.replace(",", " ").split())


@dataclass(frozen=True)
class Package:
    folder: Path

    @property
    def project(self) -> dict[str, Any]:
        return tomllib.loads((self.folder / "pyproject.toml").read_text("utf-8"))["project"]

    @property
    def name(self) -> str:
        return self.project["name"]

    @property
    def version(self) -> str:
        return self.project["version"]

    @property
    def module(self) -> str:
        return next(self.folder.glob("src/*/__init__.py")).parent.name

    @property
    def tag(self) -> str:
        """The git tag that releases this version."""
        return f"{self.folder.name}-v{self.version}"

    @property
    def extras(self) -> dict[str, list[str]]:
        return self.project.get("optional-dependencies", {})

    def requirements(self, extras: Iterable[str] = ()) -> list[str]:
        if unknown := sorted(set(extras) - set(self.extras)):
            known = ", ".join(self.extras) or "none"
            raise LookupError(f"{self.name} has no extra {unknown[0]!r}. It has: {known}.")
        optional = (line for extra in sorted(extras) for line in self.extras[extra])
        return [*self.project["dependencies"], *optional]

    def wheel_in(self, folder: Path) -> Path:
        pattern = f"{self.name.replace('-', '_')}-{self.version}-*.whl"
        if len(found := list(folder.glob(pattern))) != 1:
            raise LookupError(f"{folder} must hold one {pattern}, but holds {len(found)}.")
        return found[0].resolve()


def packages(root: Path = ROOT) -> dict[str, Package]:
    """Every package, by the name of its distribution."""
    found = (Package(path.parent) for path in sorted(root.glob("packages/*/pyproject.toml")))
    return {package.name: package for package in found}


def find(name: str, root: Path = ROOT) -> Package:
    """The package with this folder or distribution name."""
    every = packages(root).values()
    for package in every:
        if name in (package.folder.name, package.name):
            return package
    known = ", ".join(package.folder.name for package in every)
    raise LookupError(f"There is no package {name!r}. The packages are: {known}.")


def closure(wanted: Sequence[str], root: Path = ROOT) -> dict[Package, set[str]]:
    """The packages, and the extras of each, that requests such as `filesystems[s3]` lead to."""
    siblings, reached = packages(root), dict[Package, set[str]]()
    for request in wanted:
        if not re.fullmatch(r"[\w.-]+(\[[\w, -]*\])?", request):
            raise LookupError(f"{request!r} is not one name, such as formats or filesystems[s3].")
    pending = [(find(name, root), extras) for name, extras in map(name_and_extras, wanted)]
    while pending:
        package, extras = pending.pop()
        if package not in reached or extras - reached[package]:
            reached.setdefault(package, set()).update(extras)
            needs = map(name_and_extras, package.requirements(extras))
            pending += [(siblings[name], more) for name, more in needs if name in siblings]
    return dict(sorted(reached.items(), key=lambda item: item[0].name))


def third_party(*, with_extras: bool) -> list[str]:
    """All that the packages need from elsewhere, on a CPU."""
    siblings, lines = packages(), set()
    for package, needed in closure(list(siblings)).items():
        extras = package.extras.keys() - ACCELERATORS if with_extras else needed
        lines.update(package.requirements(extras))
    return sorted(line for line in lines if name_and_extras(line)[0] not in siblings)


def pins(
    wanted: Sequence[str], root: Path = ROOT, *, wheels: Path | None = None, git: str | None = None
) -> list[str]:
    """Requirements on the folders of `root`, on the files in `wheels`, or on tags at `git`."""

    def pin(package: Package, extras: set[str]) -> list[str]:
        address = (package.wheel_in(wheels) if wheels else package.folder).as_uri()
        if git:
            place = f"{package.tag}#subdirectory=packages/{package.folder.name}"
            address = f"git+{git.removeprefix('git+')}@{place}"
        # Given only a name with extras, pip before 23.3.2 asks the index for the bare name.
        names = [package.name, f"{package.name}[{','.join(sorted(extras))}]"][: 1 + bool(extras)]
        return [f"{name} @ {address}" for name in names]

    return [line for item in closure(wanted, root).items() for line in pin(*item)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wanted", nargs="+", metavar="PACKAGE", help="such as filesystems[s3]")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--wheels", type=Path, metavar="DIR", help="take the wheels in this folder")
    source.add_argument("--git", metavar="URL", help="take each package's tag in this repository")
    options = parser.parse_args()
    try:
        print(*pins(options.wanted, wheels=options.wheels, git=options.git), sep="\n")
    except LookupError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
