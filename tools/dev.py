"""Run the example or a check, with nothing installed but Python 3.11 or later.

The first use creates .venv at the repository's root and installs every package into it, editable.
That happens again only when a pyproject.toml, ci/requirements.txt or a C library changes.
"""

import argparse
import hashlib
import os
import subprocess
import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"tailrace needs Python 3.11 or later, but this is {sys.version.split()[0]}.")

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "ci"))

import steps

VENV = steps.ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
STAMP = VENV / "installed.sha256"


def program(name: str) -> Path:
    return PROGRAMS / (f"{name}.exe" if os.name == "nt" else name)


def run(command: steps.Command) -> int:
    """Run a command as if .venv were activated, and return its exit status."""
    name, *arguments = command.words
    path = os.pathsep.join([str(PROGRAMS), *os.get_exec_path()])
    environment = {**os.environ, **command.environment, "PATH": path}
    return subprocess.call([program(name), *arguments], cwd=steps.ROOT, env=environment)


def set_up() -> None:
    """Bring .venv up to date. The stamp is written last, so an interrupted install resumes."""
    inputs = [steps.REQUIREMENTS, *(package / "pyproject.toml" for package in steps.PACKAGES)]
    for package in steps.PACKAGES:
        if (package / "native").is_dir():
            patterns = "native/**/*.[ch]", "src/*/*.tsv", "*.py"
            inputs += sorted(path for pattern in patterns for path in package.glob(pattern))
    wanted = hashlib.sha256(b"".join(map(Path.read_bytes, inputs))).hexdigest()
    # An environment holds absolute paths, so a moved checkout needs a new one.
    place = hashlib.sha256(os.fsencode(VENV)).hexdigest()
    found = STAMP.read_text().split() if STAMP.exists() and program("python").exists() else []
    if found == [place, wanted]:
        return
    print(f"Installing into {VENV}; the first time takes a few minutes.", file=sys.stderr)
    if place not in found:
        clear = ["--clear"] if found else []  # Never empty an environment that someone else made.
        if subprocess.call([sys.executable, "-m", "venv", *clear, str(VENV)]):
            sys.exit("Could not create .venv. On Debian and Ubuntu, install python3-venv first.")
    if run(steps.command("python", "-m", "pip", "install", "--quiet", *steps.INSTALL)):
        sys.exit("Could not install into .venv; pip's message is above.")
    run(steps.command("python", "-m", "compileall", "-q", *(p / "src" for p in steps.PACKAGES)))
    STAMP.write_text(f"{place} {wanted}\n")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:9}{step.__doc__}" for name, step in steps.STEPS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("step", choices=steps.STEPS)
    parser.add_argument(
        "arguments", nargs=argparse.REMAINDER, help="passed on; paths start at the repository root"
    )
    options = parser.parse_args()
    try:
        commands = steps.STEPS[options.step](options.arguments)
    except steps.Unavailable as reason:
        print(f"Skipped {options.step}: {reason}.")
        return 0
    set_up()
    failed = [command for command in commands if run(command)]
    for command in failed:
        print("Failed:", *command.words, file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
