"""Starts or joins a Ray, and sizes the pool to it. Ray reads its settings as it is imported."""

from __future__ import annotations

import contextlib
import logging
import math
import os
import secrets
import signal
import site
import socket
import tempfile
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import typer

from tailrace._cli import extras
from tailrace._cli.outputs import terminal
from tailrace._cli.pool.address import LOCAL, check
from tailrace_base.errors import ResourceExhaustedError, UnavailableError

_CONNECT_SECONDS = 10


class Pool(NamedTuple):
    """Where Ray is, how many actors to have, and what each reserves."""

    address: str
    actors: int | None
    cpus: int
    gpus: float


def pool(address: str, actors: int | None, cpus: int | None, gpus: float | None) -> Pool:
    """The pool that the flags describe."""
    check(address)
    if cpus is not None and cpus < 1:
        raise typer.BadParameter(f"--cpus must be at least 1, but is {cpus}.")
    if gpus and not (0.001 <= gpus < 1 or gpus.is_integer()):
        raise typer.BadParameter(f"--gpus must be a whole number or a share of one, not {gpus}.")
    for module in ("ray", "pyarrow", "pandas"):
        extras.require("ray", module, "--ray")
    return Pool(address, actors, cpus or 1, gpus or 0)


@contextlib.contextmanager
def environment(**variables: str) -> Iterator[None]:
    """Set some variables for a block."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Ray's core announces its settings on standard error, whatever they are."""
    with open(os.dup(2), "wb") as kept, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)


def _start(pool: Pool, home: str) -> None:
    """A Ray that keeps to this machine: it listens on loopback, and asks no cloud about itself."""
    # Without this file Ray probes the clouds' metadata addresses, even with its statistics off.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    with environment(
        HOME=home,
        PYTHONUSERBASE=site.getuserbase(),
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # On any system, this means loopback.
        RAY_AUTH_MODE="token",  # Keeps out the machine's other users.
        RAY_AUTH_TOKEN=secrets.token_hex(),
    ):
        import ray

        ray.init(
            LOCAL,
            num_cpus=pool.actors and pool.actors * pool.cpus,
            num_gpus=None if pool.gpus else 0,
            resources={"TPU": 0},
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _node_ip_address="127.0.0.1",
        )


def _join(address: str) -> None:
    import ray

    try:
        if address != "auto":  # Ray itself would go on trying for many minutes.
            parts = urllib.parse.urlsplit(f"//{address}")
            socket.create_connection((parts.hostname, parts.port or 0), _CONNECT_SECONDS).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"Found no Ray at {address}: {error}") from None


def _size(pool: Pool) -> int:
    import ray

    cpus, gpus = (ray.cluster_resources().get(name, 0) for name in ("CPU", "GPU"))
    room = int(cpus // pool.cpus)
    if pool.gpus:  # Ray gives no actor shares of two GPUs.
        room = min(
            room, int(gpus // pool.gpus if pool.gpus > 1 else gpus * math.floor(1 / pool.gpus))
        )
    if (actors := pool.actors or max(room, 1)) > room:
        message = (
            f"Ray has {cpus:g} CPUs and {gpus:g} GPUs, which is room for {room} actors with "
            f"--cpus {pool.cpus} and --gpus {pool.gpus:g}"
        )
        if pool.address == LOCAL:
            raise ResourceExhaustedError(f"{message}.")
        if not pool.actors:
            raise ResourceExhaustedError(f"{message}. Give --actors to wait for it to grow.")
        terminal.note(f"{message}. The others start if it grows.")
    return actors


@contextlib.contextmanager
def connected(pool: Pool) -> Iterator[int]:
    """The number of actors, within a block after which no process that Ray started here is left."""
    # At its usual level, Ray's core prints an error about each actor that Ray Data makes.
    level = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
    with (
        environment(RAY_USAGE_STATS_ENABLED="0", RAY_BACKEND_LOG_LEVEL=level),
        tempfile.TemporaryDirectory(prefix="tailrace-") as home,
    ):
        on_termination = signal.getsignal(signal.SIGTERM)
        try:
            with _silenced():
                _start(pool, home) if pool.address == LOCAL else _join(pool.address)
            signal.signal(signal.SIGTERM, on_termination)  # Ray has put its own in place.
            yield _size(pool)
        finally:
            import ray

            ray.shutdown()
