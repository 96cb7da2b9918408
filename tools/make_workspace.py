"""Write what pyproject.toml and README.md say of each package, from the folders of packages/."""

import argparse
import graphlib
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "ci"))

import workspace
from workspace import ROOT, Package

SETTINGS = "# tools/make_workspace.py writes the rest, from the folders of packages/.\n"
TABLE = "<!-- packages -->\n"


def layers() -> list[list[Package]]:
    """From the bottom up. A package is above all that it or one of its extras needs."""
    packages = workspace.packages()
    sorter = graphlib.TopologicalSorter()
    for name, package in packages.items():
        needs = {workspace.name_and_extras(r)[0] for r in package.requirements(package.extras)}
        sorter.add(name, *needs & packages.keys() - {name})
    sorter.prepare()
    found = []
    while ready := sorted(sorter.get_ready()):
        found.append([packages[name] for name in ready])
        sorter.done(*ready)
    return found


def array(key: str, items: list[str]) -> str:
    return "\n".join([f"{key} = [", *(f"    {json.dumps(item)}," for item in items), "]"])


def settings() -> str:
    packages = workspace.packages().values()
    tests = [f"packages/{package.folder.name}/tests" for package in packages]
    lines = [
        array("pythonpath", ["ci", "promises", "tools", *tests]),
        "\n[tool.uv.sources]",
        *(f"{package.name} = {{ workspace = true }}" for package in packages),
        "\n[tool.importlinter]",
        array("root_packages", [package.module for package in packages]),
        '\n[[tool.importlinter.contracts]]\nname = "Nothing imports upward"\ntype = "layers"',
        array("layers", [" | ".join(p.module for p in layer) for layer in reversed(layers())]),
    ]
    return "\n".join(lines) + "\n"


def table() -> str:
    row = "| [{0}](packages/{0}) | `{1}` | {2} |"
    rows = [
        row.format(p.folder.name, p.module, p.project["description"])
        for layer in layers()
        for p in layer
    ]
    return "\n".join(["", "| Folder | Import | Job |", "|---|---|---|", *rows, "", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing; fail if it is stale")
    check = parser.parse_args().check
    for name, marker, text in ("pyproject.toml", SETTINGS, settings), ("README.md", TABLE, table):
        before, old, *after = (ROOT / name).read_text("utf-8").split(marker)
        if not check:
            (ROOT / name).write_text(marker.join([before, text(), *after]), "utf-8", newline="\n")
        elif text() != old:
            sys.exit(f"The packages in {name} are stale: run tools/make_workspace.py.")


if __name__ == "__main__":
    main()
