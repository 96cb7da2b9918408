"""Write each kind of file that the packages' present versions have not yet kept in stored/."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
STORED = HERE / "stored"
sys.path.insert(0, str(HERE.parent / "ci"))

import tailrace  # noqa: E402
import workspace  # noqa: E402
from stored_kinds import KINDS  # noqa: E402


def missing(stored: Path = STORED) -> list[Path]:
    folders = (stored / workspace.find(kind.package).tag / name for name, kind in KINDS.items())
    return [folder for folder in folders if not folder.exists()]


def read(folder: Path, tf=tailrace) -> None:
    """Check a copy of a kept folder, which its reader is free to write in."""
    with tempfile.TemporaryDirectory() as scratch:
        KINDS[folder.name].read(tf, shutil.copytree(folder, Path(scratch, "copy")))


def keep(folder: Path) -> None:
    """Write a kind of file into a new folder, provided that it reads back."""
    if folder.exists():
        raise FileExistsError(f"{folder} is already kept, and is never written again.")
    with tempfile.TemporaryDirectory() as scratch:
        (draft := Path(scratch, folder.name)).mkdir()
        KINDS[folder.name].write(tailrace, draft)
        read(draft)
        shutil.copytree(draft, folder)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if not (folders := missing()):
        print("These versions' files are already kept. Nothing was written.")
    for folder in folders:
        keep(folder)
        print(f"Kept {folder.relative_to(HERE.parent)}")


if __name__ == "__main__":
    main()
