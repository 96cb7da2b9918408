"""Add what each package now offers to its snapshot. Refuses a change that would break a program."""

import argparse
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "ci"))

import workspace  # noqa: E402
from interface import Interface, c, comparison, modules, objects, project, text  # noqa: E402


def interfaces(root: Path = workspace.ROOT) -> dict[str, Interface]:
    """By the name of each package's folder."""
    # All are imported before any is described, since a module may add operators to another's class.
    public = {p: modules.public_objects(p) for p in workspace.packages(root).values()}
    everything = [value for found in public.values() for value in found.values()]
    describe = objects.Describer({package.module for package in public}, everything)
    return {
        package.folder.name: describe(found | modules.results(package))
        | project.project(package)
        | c.c_interface(package)
        for package, found in public.items()
    }


def record(current: dict[str, Interface], folder: Path, check: bool = False) -> list[str]:
    """Bring the snapshots in a folder up to date, or only `check` them. Returns the faults."""
    faults = []
    for name in sorted({*current, *(file.stem for file in folder.glob("*.txt"))}):
        file, new = folder / f"{name}.txt", current.get(name, {})
        old = text.load(file.read_text("utf-8")) if file.exists() else {}
        if not c.CAN_READ_LIBRARIES:
            new = new | {key: detail for key, detail in old.items() if key[0].startswith(c.LIBRARY)}
        if broken := list(comparison.breaks(old, new)):
            faults += [f"{name}: {sentence}." for sentence in broken]
            faults.append(f"{name}: that would break programs, so it cannot be recorded.")
        elif check and (added := comparison.additions(old, new)):
            faults += [f"{name}: {label} is not recorded." for label in added]
            faults.append(f"{name}: run `python promises/record_interface.py` to record it.")
        elif not check:
            file.write_text(text.dump(new), "utf-8", newline="\n")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on any change")
    check = parser.parse_args().check
    sys.exit("\n".join(record(interfaces(), HERE / "snapshots", check)) or None)


if __name__ == "__main__":
    main()
