"""Install tailrace as users do, outside the checkout, and run it.

`wheels` puts each wheel alone into a clean environment, and runs its README's first example.
`ways` runs the example model after each documented way to install, with pip and with uv.

Installers see one index, on 127.0.0.1, which holds the third-party wheels. A request to it for a
tailrace name fails the check: a public index would have answered with a stranger's package.
"""

import argparse
import contextlib
import http.server
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

import workspace
from build_packages import build
from workspace import ACCELERATORS, MAIN, ROOT, Package

RUN = "tailrace run examples/digits/model --input image=examples/digits/samples/seven.png"


class Failure(Exception):
    """An install, or what ran after it."""


def run(*words: object, cwd: Path = ROOT, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"{' '.join(done.args)}\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass
class Index:
    url: str
    requests: list[str]


def fetch(requirements: list[str], folder: Path) -> None:
    """Put the wheels that some requirements lead to in a folder for each distribution."""
    run(sys.executable, "-m", "pip", "wheel", "--wheel-dir", folder, *requirements)
    for wheel in list(folder.iterdir()):
        (page := folder / workspace.name_and_extras(wheel.name.split("-")[0])[0]).mkdir()
        wheel.rename(page / wheel.name)


@contextlib.contextmanager
def local_index(folder: Path) -> Iterator[Index]:
    """The listing of each folder within `folder` is a page of the index."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments) -> None:
            super().__init__(*arguments, directory=folder)

        def log_message(self, *_) -> None:
            requests.append(self.path)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # uv hangs up once it has a wheel's metadata.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Index(f"http://127.0.0.1:{server.server_port}/", requests)
        server.shutdown()


class User:
    """A new folder with a copy of the examples, and an environment that has only that index."""

    def __init__(self, folder: Path, index: Index, installer: str) -> None:
        self.folder, self.index, self.installer = folder, index, installer
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(ROOT / "examples", folder / "examples")
        venv = folder / "venv"
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "UV_", "PYTHON"))}
        self.env = kept | {
            "PATH": os.pathsep.join([str(venv / "bin"), os.defpath]),
            "VIRTUAL_ENV": str(venv),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_COMPILE": "0",
            "PIP_INDEX_URL": index.url,
            "PIP_CACHE_DIR": str(folder.parent / "pip"),
            "UV_DEFAULT_INDEX": index.url,
            "UV_CACHE_DIR": str(folder.parent / "uv"),
        }
        self.run(sys.executable, "-m", "venv", *["--without-pip"] * (installer == "uv"), venv)

    def run(self, *words: object, cwd: Path | None = None) -> str:
        return run(*words, cwd=cwd or self.folder, env=self.env)

    def install(self, *wanted: object, cwd: Path | None = None) -> None:
        pip = [find_uv_bin(), "pip"] if self.installer == "uv" else ["python", "-m", "pip"]
        self.index.requests.clear()
        try:
            self.run(*pip, "install", *wanted, cwd=cwd)
        finally:
            if asked := sorted({p for p in self.index.requests if p.startswith(f"/{MAIN}")}):
                raise Failure(f"{self.installer} asked the index for {', '.join(asked)}")
        self.run(*pip, "check")


def first_example(package: Package) -> list[str]:
    """The command that runs the first block of a package's README."""
    readme = (package.folder / "README.md").read_text("utf-8")
    match re.findall(r"^```(\w*)\n(.*?)^```", readme, re.MULTILINE | re.DOTALL):
        case [("python", code), *_]:
            return ["python", "-c", code]
        case [("sh", code), *_]:
            return ["bash", "-ec", code]
    raise Failure("the first block of README.md has to be an example, in python or sh")


def check_wheels(scratch: Path, index: Index) -> Iterator[str]:
    for package in workspace.packages().values():
        yield f"{package.name} alone"
        user = User(scratch / "user", index, "uv")
        user.install(*workspace.pins([package.name], wheels=scratch / "dist"))
        user.run(*first_example(package))


def repository(folder: Path) -> Path:
    """The working tree, with a commit for each tag. A clone might be too shallow for pip."""
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=check", "-c", "user.email=", "-c", "commit.gpgSign=false"]
    for words in ["init"], ["add", "."]:
        run(*git, *words, cwd=folder)
    for package in workspace.packages().values():
        run(*git, "commit", "--allow-empty", "--message", package.tag, cwd=folder)
        run(*git, "tag", "--no-sign", package.tag, cwd=folder)
    return folder


def check_ways(scratch: Path, index: Index) -> Iterator[str]:
    clone = repository(scratch / "clone")
    url = f"git+file://localhost{clone}"  # Before pip 24.1, a named URL needs a host.
    everything = f"[{','.join(sorted(workspace.find(MAIN).extras.keys() - ACCELERATORS))}]"
    for installer, copying in ("pip", []), ("uv", ["--no-sources"]):
        ways = {
            "a folder of wheels": sorted(scratch.glob("dist/*.whl")),
            "a clone": ["."],
            "a clone, with extras": [*copying, f".{everything}"],
            "a clone's folders": [*copying, *workspace.pins([MAIN], clone)],
            "a git URL": [url],
            "a git URL, with extras": [f"{MAIN}-checkout{everything} @ {url}"],
            "each package's tag": [*copying, *workspace.pins([f"{MAIN}[s3]"], git=url)],
        }
        for way, wanted in ways.items():
            yield f"{installer}, from {way}"
            user = User(scratch / "user", index, installer)
            user.install(*wanted, cwd=clone if way.startswith("a clone") else None)
            # An install has to work when the clone is gone, unless uv was left to link to it.
            is_linked = installer == "uv" and wanted == ["."]
            moved = clone if is_linked else clone.rename(scratch / "moved")
            if (label := json.loads(user.run(*RUN.split()))["label"]) != ["seven"]:
                raise Failure(f"the example's seven was read as {label}")
            if "extras" in way:
                modules = [package.module for package in workspace.packages().values()]
                user.run("python", "-c", f"import {', '.join(modules)}")
            moved.rename(clone)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["wheels", "ways"])
    is_ways = parser.parse_args().check == "ways"
    packages = workspace.packages().values()
    needs = workspace.third_party(with_extras=is_ways) + ["hatchling", "editables~=0.3"] * is_ways
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        build(packages, scratch / "dist")
        try:
            fetch(needs, scratch / "index")
            with local_index(scratch / "index") as index:
                for step in (check_ways if is_ways else check_wheels)(scratch, index):
                    print(f"Checking {step}", flush=True)
        except Failure as failure:
            sys.exit(f"Failed: {failure}")
    print("Every install works, and none asked an index for a tailrace name.")


if __name__ == "__main__":
    main()
