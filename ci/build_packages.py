"""Build each package's sdist, and from that its wheel."""

import argparse
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import workspace
from workspace import Package


def build(packages: Iterable[Package], folder: Path) -> None:
    for package in packages:
        for old in folder.glob(f"{package.name.replace('-', '_')}-{package.version}[-.]*"):
            old.unlink()
        words = ["-m", "build", "-qq", "--no-isolation", "--outdir", folder, package.folder]
        subprocess.run([sys.executable, *words], check=True)
        print(f"Built {package.wheel_in(folder).name}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PACKAGE", help="by default, all")
    try:
        packages = list(map(workspace.find, parser.parse_args().names or workspace.packages()))
    except LookupError as error:
        sys.exit(str(error))
    build(packages, workspace.ROOT / "dist")


if __name__ == "__main__":
    main()
