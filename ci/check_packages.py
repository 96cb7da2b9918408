"""Check that each package stands alone, which an environment that holds them all cannot show.

Its wheel has every source file and data table, its dependencies cover its imports, it takes only
public names from its siblings, and it has all that a release needs.
"""

import ast
import importlib.metadata
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import workspace
from bump import broken_ranges
from workspace import Package, name_and_extras


def wheel_faults(package: Package) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        (built,) = WheelBuilder(str(package.folder)).build(directory=folder, versions=["standard"])
        with zipfile.ZipFile(built) as wheel:
            held = set(wheel.namelist())
    source = package.folder / "src"
    files = (path for path in source.rglob("*") if path.is_file() and path.suffix != ".pyc")
    needed = {path.relative_to(source).as_posix() for path in files}
    for name in sorted({*needed, f"{package.module}/py.typed"} - held):
        yield f"the wheel lacks {name}"
    if not any(name.endswith(".dist-info/licenses/LICENSE") for name in held):
        yield "the wheel lacks LICENSE"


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


def import_faults(package: Package, providers: dict[str, list[str]]) -> Iterator[str]:
    """`providers` gives the distributions that hold each top-level module that is installed.

    Any other, such as a heavy extra's, must have its distribution's name.
    """
    declared = {name_and_extras(line)[0] for line in package.requirements(package.extras)}
    siblings, own = {p.module for p in workspace.packages().values()}, package.module
    for path in sorted(package.folder.glob("src/**/*.py")):
        for name in imports(path):
            top, *rest = name.split(".")
            if top == own or top in sys.stdlib_module_names:
                continue
            fault = f"{path.relative_to(package.folder).as_posix()} imports {name}"
            if declared.isdisjoint(map(canonicalize_name, providers.get(top, [top]))):
                yield f"{fault}, which no declared dependency provides"
            if top in siblings and any(p.startswith("_") and not p.endswith("__") for p in rest):
                yield f"{fault}, which is private to a sibling"


def release_faults(package: Package) -> Iterator[str]:
    root = package.folder.parents[1]
    main, siblings = workspace.find(workspace.MAIN, root), workspace.packages(root)
    if package not in workspace.closure([f"{main.name}[{','.join(main.extras)}]"], root):
        yield f"{main.name} neither needs it nor has an extra for it"
    changelog = package.folder / "CHANGELOG.md"
    lines = changelog.read_text("utf-8").splitlines() if changelog.exists() else []
    if f"## {package.version}" not in lines:
        yield f"CHANGELOG.md has no '## {package.version}'"
    # An extra may name a required package again without a range, to turn on that one's extra.
    required = {name_and_extras(line)[0] for line in package.requirements()}
    for line in package.requirements(package.extras):
        name, bounds = name_and_extras(line)[0], {s.operator for s in Requirement(line).specifier}
        if name in required and line not in package.requirements():
            continue
        if name in siblings and not {">=", "<"} <= bounds:
            yield f"{line} needs a range with >= and <"
        elif ">=" not in bounds:
            yield f"{line} needs a lowest version, with >="
        elif name.startswith(main.name) and name not in siblings:
            yield f"{line} is no package of this repository"
    for user, line in broken_ranges(root):
        if user == package:
            yield f"{line} leaves out that package's version"


def main() -> int:
    packages = workspace.packages().values()
    # An editable install does not list its modules.
    providers = {
        **importlib.metadata.packages_distributions(),
        **{package.module: [package.name] for package in packages},
    }
    faults = [
        f"{package.folder.name}: {fault}"
        for package in packages
        for find in (release_faults, wheel_faults, lambda p: import_faults(p, providers))
        for fault in find(package)
    ]
    print("\n".join(faults) or f"{len(packages)} packages stand alone.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
