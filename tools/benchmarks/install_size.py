"""The bytes that each package, with its dependencies, adds to an empty environment."""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "ci"))

import workspace

TENSORFLOW = "tensorflow-cpu==2.21.0"


def megabytes(requirements: list[str]) -> tuple[float, float]:
    """Of all the files, with bytecode as pip compiles it; and of tailrace's own."""
    with tempfile.TemporaryDirectory() as folder:
        install = ["pip", "install", "--quiet", "--compile-bytecode", "--no-sources", "--target"]
        words = [*install, folder, "--python", sys.executable, *requirements]
        subprocess.run([sys.executable, "-m", "uv", *words], check=True)
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        own = [path for path in files if workspace.MAIN in str(path.relative_to(folder))]
        return tuple(sum(path.stat().st_size for path in paths) / 1e6 for paths in (files, own))


if __name__ == "__main__":
    peer, _ = megabytes([TENSORFLOW])
    print(f"{TENSORFLOW:28}{peer:8.1f} MB")
    for name in workspace.packages():
        size, own = megabytes(workspace.pins([name]))
        print(f"{name:28}{size:8.1f} MB{size / peer:8.1%}   of which tailrace's own: {own:.1f} MB")
