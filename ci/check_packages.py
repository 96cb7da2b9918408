"""Check that each package stands alone, which an environment that holds them all cannot show.

Its wheel has every source file and data table, its dependencies cover its imports, and it takes
only public names from its siblings.
"""

import ast
import importlib.metadata
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from steps import PACKAGES


def project(package: Path) -> dict:
    return tomllib.loads((package / "pyproject.toml").read_text("utf-8"))["project"]


def module_of(package: Path) -> str:
    return next(package.glob("src/*/__init__.py")).parent.name


def wheel_faults(package: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        (built,) = WheelBuilder(str(package)).build(directory=folder, versions=["standard"])
        with zipfile.ZipFile(built) as wheel:
            held = set(wheel.namelist())
    source = package / "src"
    files = (path for path in source.rglob("*") if path.is_file() and path.suffix != ".pyc")
    needed = {path.relative_to(source).as_posix() for path in files}
    for name in sorted({*needed, f"{module_of(package)}/py.typed"} - held):
        yield f"the wheel lacks {name}"


def imports(path: Path) -> Iterator[str]:
    """The dotted name of all that a file imports, in functions and by a literal name too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, 0):
                yield from (f"{module}.{alias.name}" for alias in names)
            case ast.Call(ast.Attribute(attr="import_module"), [ast.Constant(str(name)), *_]):
                yield name


def import_faults(package: Path, providers: dict[str, list[str]]) -> Iterator[str]:
    """`providers` gives the distributions that hold each top-level module."""
    groups = [project(package)["dependencies"]]
    groups += project(package).get("optional-dependencies", {}).values()
    declared = {canonicalize_name(Requirement(r).name) for group in groups for r in group}
    siblings, own = set(map(module_of, PACKAGES)), module_of(package)
    for path in sorted(package.glob("src/**/*.py")):
        for name in imports(path):
            top, *rest = name.split(".")
            if top == own or top in sys.stdlib_module_names:
                continue
            fault = f"{path.relative_to(package).as_posix()} imports {name}"
            if declared.isdisjoint(map(canonicalize_name, providers.get(top, []))):
                yield f"{fault}, which no declared dependency provides"
            if top in siblings and any(p.startswith("_") and not p.endswith("__") for p in rest):
                yield f"{fault}, which is private to a sibling"


def main() -> int:
    # An editable install does not list its modules.
    providers = {
        **importlib.metadata.packages_distributions(),
        **{module_of(package): [project(package)["name"]] for package in PACKAGES},
    }
    faults = [
        f"{package.name}: {fault}"
        for package in PACKAGES
        for fault in (*wheel_faults(package), *import_faults(package, providers))
    ]
    print("\n".join(faults) or f"{len(PACKAGES)} packages stand alone.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
