"""What a server is told: its models, its tenants, how to batch, and its certificate."""

from __future__ import annotations

import dataclasses
import hashlib
import math
import re
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from tailrace_filesystems import Path
from tailrace_sandbox import Limits

_HASH = re.compile("sha256:[0-9a-f]{64}")


def new_key() -> str:
    """A random API key. With 256 bits, a plain hash of it is safe to store."""
    return f"tr_{secrets.token_urlsafe(32)}"


def hash_key(key: str) -> str:
    """The form in which a `Tenant` holds a key."""
    return f"sha256:{hashlib.sha256(key.encode(errors='replace')).hexdigest()}"


def _require(ok: object, name: str, wanted: str, value: Any) -> None:
    if not ok:
        raise ValueError(f"{name} must be {wanted}, but is {value!r:.100}.")


def _require_count(name: str, value: Any) -> None:
    _require(type(value) is int and value > 0, name, "a positive whole number", value)


def _is_texts(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and all(isinstance(item, str) for item in value)


@dataclasses.dataclass(frozen=True)
class Model:
    """`path` is a folder of numbered versions, or else a SavedModel, which counts as version 1.

    Attributes:
        latest: how many of the newest versions that load are served. None stands for all.
        versions: if given, the only ones that are served.
        labels: names by which clients may ask for versions.
        tags, allow_ops: as for a `Sandbox`.
    """

    name: str
    path: Path
    latest: int | None = 1
    versions: Sequence[int] = ()
    labels: Mapping[str, int] = dataclasses.field(default_factory=dict)
    tags: Sequence[str] | None = None
    allow_ops: Sequence[str] = ()

    def __post_init__(self) -> None:
        _require(isinstance(self.name, str) and self.name, "A model's name", "text", self.name)
        is_path = isinstance(self.path, str) or hasattr(self.path, "__fspath__")
        _require(is_path and self.path, f"The path of {self.name!r}", "a folder", self.path)
        if self.latest is not None:
            _require_count("latest", self.latest)
        are_tables = isinstance(self.versions, (list, tuple)) and isinstance(self.labels, Mapping)
        _require(are_tables, "versions and labels", "a list and a table", self.versions)
        for number in *self.versions, *self.labels.values():
            _require(type(number) is int and number >= 0, "A version", "a whole number", number)
        _require(_is_texts(self.tags or ()), "tags", "a list of names", self.tags)
        _require(_is_texts(self.allow_ops), "allow_ops", "a list of names", self.allow_ops)


@dataclasses.dataclass(frozen=True)
class Tenant:
    """A user of the server, who has a worker of their own for each version of each model.

    Attributes:
        keys: hashes from `hash_key`. None lets everyone in, and only suits a sole tenant.
        limits: for each worker. A count of `cpus` is shared by all of the tenant's workers.
        requests_per_second: the steady rate, of which one second's worth may come at once.
        queue_length: the requests that may be under way. They and their answers may take
            `memory_mb`.
        sees_all_metrics: whether its keys open the metrics of all tenants, and not only its own.
    """

    name: str = "default"
    models: Sequence[Model] = ()
    keys: Sequence[str] | None = None
    limits: Limits = dataclasses.field(default_factory=Limits)
    requests_per_second: float = math.inf
    queue_length: int = 1024
    sees_all_metrics: bool = False

    def __post_init__(self) -> None:
        keys = () if self.keys is None else self.keys
        if not (_is_texts(keys) and all(map(_HASH.fullmatch, keys))):  # It may be a real key.
            raise ValueError("keys must be a list of hashes, each 'sha256:' and 64 hex digits.")
        rate, sees = self.requests_per_second, self.sees_all_metrics
        _require(type(rate) in (int, float) and rate > 0, "requests_per_second", "positive", rate)
        _require_count("queue_length", self.queue_length)
        _require(type(sees) is bool, "sees_all_metrics", "true or false", sees)
        names = [model.name for model in self.models]
        _require(len(set(names)) == len(names), "The models' names", "distinct", sorted(names))


@dataclasses.dataclass(frozen=True)
class Batching:
    """How requests that wait for one worker are run together.

    Attributes:
        max_size: the most rows in a batch. A larger request runs alone.
        sizes: those that a batch is padded to. By default, the powers of 2 and `max_size`.
        seconds: how long a request may be held back for others to join it.
    """

    max_size: int = 128
    sizes: Sequence[int] = ()
    seconds: float = 0

    def __post_init__(self) -> None:
        for size in self.max_size, *self.sizes:
            _require_count("A batch size", size)
        sizes = list(self.sizes)
        is_ladder = sizes == sorted(set(sizes)) and sizes[-1:] in ([], [self.max_size])
        _require(is_ladder, "The batch sizes", f"rising, and end in {self.max_size}", sizes)
        _require(0 <= self.seconds < 3600, "The wait for a batch", "under an hour", self.seconds)


@dataclasses.dataclass(frozen=True)
class Tls:
    """PEM texts. With `client_ca`, clients need a certificate that it has signed."""

    certificate: bytes
    key: bytes = dataclasses.field(repr=False)
    client_ca: bytes | None = None
