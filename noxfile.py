"""The checks, each in an environment of its own. `nox` alone runs tests, lint and types.

The commands are in ci/steps.py. Arguments after `--` go to the session's main command.
"""

import os
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import nox

sys.path.insert(0, str(Path(__file__).resolve().parent / "ci"))

import release_sessions  # noqa: F401
import steps
import workspace
from steps import Command, command, offline, scorer

nox.options.sessions = [f"tests-{sys.version_info.major}.{sys.version_info.minor}", "lint", "types"]
nox.options.reuse_venv = "yes"

PYTHONS = ["3.11", "3.12", "3.13"]
TENSORFLOW = "tensorflow-cpu==2.21.0"
PYTORCH = "torch==2.13.0"
MODEL_MAKERS = ["keras==3.16.0", "transformers==4.49.0", "pillow"]
QUICK_DTYPES = "ml-dtypes!=0.7.0"  # That release can add a second to the peer's start.
SERVING_CLIENT = "tensorflow-serving-api==2.21.0"
RAY = workspace.find(workspace.MAIN).extras["ray"]
SPEED_GROUPS = ["models", "startup", "shapes", "corpus", "train", "eager", "data"]
LARGE_MODELS = Path(os.environ.get("TAILRACE_LARGE_MODELS", steps.ROOT / ".nox/large-models"))


def run(session: nox.Session, commands: Iterable[Command]) -> None:
    for words, environment in commands:
        session.run(*words, env=environment, external=True)


def need_scorers(session: nox.Session) -> None:
    if not steps.SCORERS.is_dir():
        session.skip(f"there is no conformance suite at {steps.SCORERS}")


def add_session(step: Callable[[list[str]], list[Command]], **options: object) -> None:
    def session(session: nox.Session) -> None:
        session.install(*steps.INSTALL)
        run(session, step(session.posargs))

    session.__doc__ = step.__doc__
    nox.session(session, name=step.__name__, **options)


add_session(steps.tests, python=PYTHONS)
add_session(steps.lint)
add_session(steps.types)
add_session(steps.docs)


@nox.session(python=PYTHONS[0], reuse_venv=False)
def lowest(session: nox.Session) -> None:
    """Run the tests with the lowest version of each dependency that the packages declare."""
    session.install("uv")
    install = ("uv", "pip", "install", "--quiet", "--resolution", "lowest-direct")
    run(session, [command(*install, *workspace.third_party(with_extras=True), *steps.INSTALL)])
    run(session, steps.tests(session.posargs))


def add_script(name: str, summary: str, *words: str) -> None:
    """A session whose script needs the tools of packaging, and none of the packages."""

    def session(session: nox.Session) -> None:
        session.install("build", "hatchling", "uv")
        run(session, [command("python", *words, *session.posargs)])

    session.__doc__ = summary
    nox.session(session, name=name)


add_script("bump", "Raise a version: `-- PACKAGE major|minor|patch`.", "ci/bump.py")
add_script("build", "Build sdists and wheels into dist/.", "ci/build_packages.py")
add_script("wheels", steps.wheels.__doc__, "ci/check_installs.py", "wheels")
add_script("install", "Install in each way, with pip and uv.", "ci/check_installs.py", "ways")
add_script("sizes", "Measure installs beside TensorFlow's.", "tools/benchmarks/install_size.py")


@nox.session
@nox.parametrize(
    ("step", "mode"),
    [nox.param(steps.models, mode, id=f"models-{mode}") for mode in ("auto", "always", "never")]
    + [nox.param(steps.ops, "auto", id="ops"), nox.param(steps.gradients, "auto", id="gradients")]
    + [nox.param(steps.traced_ops, "always", id="traced-ops")]
    + [nox.param(steps.sandboxed, "auto", id="sandboxed")],
)
def conformance(session: nox.Session, step: Callable[..., list[Command]], mode: str) -> None:
    """Score the model corpus under each TAILRACE_COMPILE, and the op corpus."""
    need_scorers(session)
    session.install(*steps.EDITABLE)
    session.env["TAILRACE_COMPILE"] = mode
    run(session, step(session.posargs))


@nox.session
def gradients(session: nox.Session) -> None:
    """Check the gradient rules on every case, with those that the tests skip to compile less."""
    session.install(*steps.INSTALL)
    session.env["TAILRACE_TEST_SWEEP"] = "1"
    run(session, steps.tests(["packages/gradients/tests/test_rules.py", *session.posargs]))


@nox.session
def oracle(session: nox.Session) -> None:
    """Compare with TensorFlow itself, on fresh random inputs."""
    session.install(TENSORFLOW, "tensorboard", *steps.INSTALL)
    session.install("--no-deps", SERVING_CLIENT)  # It would bring a second TensorFlow.
    seed = os.environ.get("TAILRACE_TEST_SEED") or str(secrets.randbelow(2**31))
    session.log(f"To repeat this run, set TAILRACE_TEST_SEED={seed}")
    suites = sorted(map(str, steps.ROOT.glob("packages/*/tests/oracle")))
    suites += ["packages/core-tensors/tests/test_ops.py", "promises/oracle"]
    with tempfile.TemporaryDirectory() as answers:
        session.env.update(TAILRACE_TEST_SEED=seed, TAILRACE_TEST_ANSWERS=answers)
        # oneDNN, which is on by default on some CPUs, gets the shapes of empty results wrong.
        session.env.update(TF_ENABLE_ONEDNN_OPTS="0")
        run(session, [command("python", "tools/record_answers.py")])
        run(session, steps.tests([*suites, *session.posargs]))


@nox.session
def dlpack(session: nox.Session) -> None:
    """Exchange tensors with PyTorch, on the CPU."""
    session.install(PYTORCH, *steps.INSTALL)
    run(session, [command("pytest", "-q", "packages/dlpack/tests/pytorch", *session.posargs)])


@nox.session
def ray(session: nox.Session) -> None:
    """Test `run --ray`, in a network that has only loopback. Needs Linux's user namespaces."""
    session.install(*RAY, *steps.INSTALL)
    run(session, [offline("pytest", "-q", "packages/tailrace/tests/on_ray", *session.posargs)])


def peer_python(session: nox.Session, name: str, *installs: list[str]) -> Path:
    """An interpreter with a peer and without tailrace, so that neither slows the other."""
    folder = steps.ROOT / ".nox" / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    run(session, [] if python.exists() else [command("python", "-m", "venv", folder)])
    run(session, [command(python, "-m", "pip", "install", "--quiet", *x) for x in installs])
    return python


@nox.session
def bench(session: nox.Session) -> None:
    """Measure speed, start-up, memory, files and load time beside peers. Run nothing else."""
    need_scorers(session)
    session.install(*RAY, *steps.INSTALL)
    # With their dependencies, tf-keras would bring a second TensorFlow, and OpenVINO its telemetry.
    peer = os.environ.get("TAILRACE_PEER_PYTHON") or peer_python(
        session,
        "tensorflow",
        [TENSORFLOW, "aiohttp", "uvloop", QUICK_DTYPES, *MODEL_MAKERS],
        ["--no-deps", "tf-keras==2.21.0"],
    )
    openvino = peer_python(
        session, "openvino", ["ml_dtypes", "packaging"], ["--no-deps", "openvino"]
    )
    if not LARGE_MODELS.exists():
        unfinished = LARGE_MODELS.with_name(f"{LARGE_MODELS.name}.partial")
        run(session, [scorer("make_large_models.py", unfinished, python=peer)])
        unfinished.rename(LARGE_MODELS)
    speed = ("score_speed.py", "--peer", peer, "--large", LARGE_MODELS, "--group")
    resnet = LARGE_MODELS / "resnet50/model"
    run(
        session,
        [
            *(scorer(*speed, group, *session.posargs) for group in SPEED_GROUPS),
            scorer(*speed, "models", "--peer", openvino, "--peer-module", "openvino"),
            command("python", "tools/benchmarks/matmul_peak.py", LARGE_MODELS),
            command("python", "tools/benchmarks/peak_memory.py", resnet),
            command(peer, "tools/benchmarks/peak_memory.py", resnet, "--module", "tensorflow"),
            command("python", "tools/benchmarks/eager_memory.py"),
            command("python", "tools/benchmarks/training_memory.py"),
            command("python", "tools/benchmarks/autotune.py"),
            command("python", "tools/benchmarks/keras_fit.py", peer),
            command("python", "tools/benchmarks/files.py", peer),
            command("python", "tools/benchmarks/sandbox.py", resnet),
            command("python", "tools/benchmarks/serving.py", LARGE_MODELS / "mlp/model", peer),
            offline("python", "tools/benchmarks/replicas.py", peer),
            offline("python", "tools/benchmarks/ray_overhead.py"),
            command("python", "tools/benchmarks/load_time.py"),
            command(peer, "tools/benchmarks/load_time.py", "--module", "tensorflow"),
        ],
    )
