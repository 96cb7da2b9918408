"""Build container images with buildah, try each one out, and push it if asked."""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import tags
import workspace
from workspace import ROOT, Package

DOCKERFILE = ROOT / "ci/Dockerfile"
VARIANTS = re.findall(r"^FROM .* AS for-(\w+)$", DOCKERFILE.read_text("utf-8"), re.MULTILINE)
ADDED = {name: [f"core-tensors[{name}]"] for name in workspace.ACCELERATORS}
ADDED["serving"] = ["tailrace[serving,s3,gcs]"]
EXAMPLE = ROOT / "examples/digits"
VERSION_LABEL = "tailrace.version."
# Runs in the image, and prints the user's id and the installed packages' versions.
REPORT = """
import importlib, importlib.metadata, json, os, sys
modules = json.loads(sys.argv[1])
for module in modules.values():
    importlib.import_module(module)
print(json.dumps([os.getuid(), {name: importlib.metadata.version(name) for name in modules}]))
"""
# Runs in the serving image: starts its entry point on 127.0.0.1, and prints one answer.
SERVE = """
import base64, json, os, socket, subprocess, sys, time, urllib.request
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
flags = ["--host=127.0.0.1", "--port=0", f"--rest_api_port={port}"]
variables = os.environ | {"MODEL_BASE_PATH": "digits"}
server = subprocess.Popen(json.loads(sys.argv[1]) + flags, env=variables, stdout=sys.stderr)
image = base64.b64encode(open("digits/samples/seven.png", "rb").read()).decode()
body = json.dumps({"instances": [{"b64": image}]}).encode()
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
for _ in range(120):
    try:
        print(direct.open(f"http://127.0.0.1:{port}/v1/models/model:predict", body).read().decode())
        break
    except OSError:
        time.sleep(0.5)
server.terminate()
sys.exit(server.wait())
"""


def requests(text: str) -> list[str]:
    """The items of a list such as `formats, filesystems[s3, gcs]`, each as one word."""
    items = re.findall(r"(?:\s*\[[^\]]*\]|[^\s,])+", text.lower())
    words = ["".join(item.split()) for item in items]
    for word in words:
        if not re.fullmatch(r"\w[\w.-]*(\[[\w,-]*\])?", word):
            raise ValueError(f"{word!r} is not of the form NAME or NAME[EXTRA,EXTRA].")
    return words


def buildah(*words: str | Path, stdin: str | None = None) -> None:
    subprocess.run(["buildah", *words], input=stdin, text=True, check=True)


def output(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True, cwd=ROOT).strip()


@dataclass(frozen=True)
class Image:
    variant: str
    wanted: list[str]

    def __post_init__(self) -> None:
        if self.variant not in VARIANTS:
            known = ", ".join(VARIANTS)
            raise ValueError(f"There is no variant {self.variant!r}. The variants are: {known}.")
        self.packages()

    @property
    def name(self) -> str:
        return f"localhost/tailrace-{self.variant}"

    def packages(self) -> list[Package]:
        return list(workspace.closure([*self.wanted, *ADDED.get(self.variant, ())]))

    def build_options(self, base: str | None, now: datetime, **about: str | None) -> list[str]:
        """The build's arguments and labels. `about` holds further OCI annotations."""
        arguments = {
            "BASE": base,
            "VARIANT": self.variant,
            "PACKAGES": " ".join(self.wanted),
            "BUILD_DATE": f"{now:%Y%m%d}",
        }
        about["created"] = now.isoformat(timespec="seconds")
        labels = {f"org.opencontainers.image.{key}": value for key, value in about.items()}
        labels |= {VERSION_LABEL + package.name: package.version for package in self.packages()}
        return [
            f"--{option}={key}={value}"
            for option, values in (("build-arg", arguments), ("label", labels))
            for key, value in values.items()
            if value
        ]

    def build(self, base: str | None, now: datetime, source: str | None) -> None:
        revision = output("git", "rev-parse", "HEAD") if (ROOT / ".git").exists() else None
        options = self.build_options(base, now, revision=revision, source=source)
        files = (f"--file={DOCKERFILE}", f"--ignorefile={DOCKERFILE}.dockerignore")
        buildah("build", *files, *options, f"--tag={self.name}", ROOT)

    def try_out(self) -> None:
        """Check the user, the labels and the imports, and run the example if the command is in."""
        modules = {package.name: package.module for package in self.packages()}
        config = json.loads(output("buildah", "inspect", "--type=image", self.name))["OCIv1"]
        labelled = {name: config["config"]["Labels"].get(VERSION_LABEL + name) for name in modules}
        container = output("buildah", "from", "--pull-never", self.name)
        # The machine that builds an image need not have its accelerator.
        run = ("buildah", "run", "--env=JAX_PLATFORMS=cpu", container, "--")
        try:
            user, installed = json.loads(output(*run, "python", "-c", REPORT, json.dumps(modules)))
            if user == 0:
                raise ValueError(f"{self.name} runs as root.")
            if installed != labelled:
                raise ValueError(f"{self.name} holds {installed}, but its labels say {labelled}.")
            if workspace.MAIN in modules:
                buildah("copy", "--quiet", "--chown", str(user), container, EXAMPLE, "digits")
                sample = "--input=image=digits/samples/seven.png"
                print(answer := output(*run, "tailrace", "run", "digits/model", sample))
                if json.loads(answer)["label"] != ["seven"]:
                    raise ValueError(f"{self.name} misreads the example's seven.")
            if self.variant == "serving":
                entry = json.dumps(config["config"]["Entrypoint"])
                print(answer := output(*run, "python", "-c", SERVE, entry))
                if json.loads(answer)["predictions"][0]["label"] != "seven":
                    raise ValueError(f"{self.name} serves the example wrongly.")
            print(f"{self.name} works, with {installed}")
        finally:
            output("buildah", "rm", container)

    def push(self, repository: str, names: list[str]) -> None:
        for tag in names:  # GitHub allows capitals in an owner's name, and registries do not.
            buildah("push", self.name, f"docker://{repository.lower()}-{self.variant}:{tag}")
        buildah("rmi", self.name)  # A runner's disk is small beside the CUDA libraries.


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--variants", default="", help=f"default: {' '.join(VARIANTS)}")
    add("--packages", default="", help=f"such as 'filesystems[s3]'; default: {workspace.MAIN}")
    add("--base", help="the image to start from; default: the Dockerfile's")
    add("--source", metavar="URL", help="the repository's address, for a label")
    add("--push", metavar="REGISTRY/NAME", help="push as NAME-VARIANT, and keep no local copy")
    add("--user", help="log in to the registry as this user, with $REGISTRY_TOKEN")
    add("--ref", default="refs/heads/main", help="the git ref, which decides the pushed tags")
    add("--default-branch", default="main", help="the branch of the nightly images")
    return parser.parse_args()


def main() -> None:
    options, now = parse_options(), datetime.now(UTC)
    token = os.environ.pop("REGISTRY_TOKEN", "")  # No build inherits it.
    wanted = requests(options.packages) or [workspace.MAIN]
    images = [Image(variant, wanted) for variant in requests(options.variants) or VARIANTS]
    names = tags.image_tags(options.ref, options.default_branch, now)
    if options.push and options.user:
        registry = options.push.partition("/")[0]
        buildah("login", f"--username={options.user}", "--password-stdin", registry, stdin=token)
    failures = []
    for image in images:
        try:
            image.build(options.base, now, options.source)
            image.try_out()
            if options.push:
                image.push(options.push, names)
        except (ValueError, subprocess.CalledProcessError) as error:
            failures.append(f"The {image.variant} image failed: {error}")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    try:
        main()
    except (LookupError, ValueError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
