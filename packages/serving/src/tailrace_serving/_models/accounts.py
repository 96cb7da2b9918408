"""Tenants while the server runs: their keys, their quotas, and the models that they can name."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import functools
import hmac
import threading
import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from tailrace_base import errors
from tailrace_sandbox import Limits
from tailrace_sandbox.extend import Fleet, HandledSandbox, cpus_for
from tailrace_serving._config import Batching, Model, Tenant, hash_key
from tailrace_serving._models.metrics import Metrics
from tailrace_serving._models.versions import Versions
from tailrace_serving._models.workers import Job, Worker

_HANDLER = "tailrace_serving._worker.handler:Handler"
_LAST_SECONDS = 5.0  # For the models' threads to end, which a slow bucket may hold up.


class Settings(NamedTuple):
    """What holds for all tenants."""

    batching: Batching | None
    poll_seconds: float
    max_bytes: int
    warms: bool
    without: Sequence[str]

    @property
    def batch_sizes(self) -> list[int]:
        """Those that batches are padded to, or none."""
        if self.batching is None:
            return []
        most = self.batching.max_size
        return list(self.batching.sizes) or [*(2**n for n in range((most - 1).bit_length())), most]


class Target(NamedTuple):
    """The model that a request names."""

    name: str
    version: int | None = None
    label: str | None = None


class Account:
    """One tenant. Only the event loop's thread counts its requests."""

    def __init__(self, tenant: Tenant, settings: Settings, metrics: Metrics, fleet: Fleet) -> None:
        self.name, self.tenant = tenant.name, tenant
        self._settings, self._metrics, self._fleet = settings, metrics, fleet
        self.models: dict[str, Versions] = {}
        self.queued = self._queued_bytes = 0
        self._tokens, self._filled = max(tenant.requests_per_second, 1), time.monotonic()
        self._loading, self._placing = threading.Lock(), contextlib.ExitStack()
        self._cpus: tuple[Any, Collection[int]] | None = None

    def place(self, tenant: Tenant) -> None:
        """Choose the cores that all of its workers share."""
        if self._cpus is None or self._cpus[0] != tenant.limits.cpus:
            placing = contextlib.ExitStack()
            self._cpus = tenant.limits.cpus, placing.enter_context(cpus_for(tenant.limits.cpus))
            self._placing.close()
            self._placing = placing

    def update(self, tenant: Tenant) -> list[Versions]:
        """Take on new settings, and give the models that have been closed.

        Limits apply to the versions that are loaded from now on.
        """
        self.tenant, before, models = tenant, self.models, {}
        limits = dataclasses.replace(tenant.limits, cpus=self._cpus and self._cpus[1])
        for model in tenant.models:
            if (versions := before.get(model.name)) and versions.model.path == model.path:
                versions.update(model, limits)
            else:
                label, seconds = f"{self.name}/{model.name}", self._settings.poll_seconds
                versions = Versions(label, model, limits, self._load, seconds)
            models[model.name] = versions
        self.models = models
        closed = [old for name, old in before.items() if old is not models.get(name)]
        for versions in closed:
            versions.close()
        return closed

    def close(self) -> list[Versions]:
        """Close all of its models, and give them."""
        self._placing.close()
        return self.update(dataclasses.replace(self.tenant, models=()))

    def _load(self, model: Model, limits: Limits, number: int, folder: str) -> Worker:
        settings = self._settings
        options = {"name": model.name, "version": number, "warms": settings.warms}
        options |= {"max_bytes": settings.max_bytes, "batch_sizes": settings.batch_sizes}
        allowed: Any = {
            "tags": model.tags,
            "allow_ops": model.allow_ops,
            "without": settings.without,
        }
        count = functools.partial(self._metrics.count, self.name, model.name)
        with self._loading, contextlib.ExitStack() as stack:
            sandbox = stack.enter_context(
                HandledSandbox(folder, limits, _HANDLER, options, self._fleet, **allowed)
            )
            worker = Worker(f"{self.name}/{model.name}/{number}", sandbox, settings.batching, count)
            stack.pop_all()
            return worker

    def admit(self, queues: bool) -> None:
        """Count a request in, before its body is read, or refuse it."""
        tenant, now = self.tenant, time.monotonic()
        rate = min(tenant.requests_per_second, 1e12)
        self._tokens = min(self._tokens + (now - self._filled) * rate, max(rate, 1))
        self._filled = now
        if self._tokens < 1:
            raise errors.ResourceExhaustedError(f"The limit is {rate:g} requests a second.")
        if queues and self.queued >= tenant.queue_length:
            raise errors.ResourceExhaustedError(f"The queue is full, at {self.queued} requests.")
        self._tokens, self.queued = self._tokens - 1, self.queued + queues

    def grow(self, size: int) -> None:
        """Count more bytes of a request or its answer, or refuse it."""
        if self._queued_bytes + size > (most := self.tenant.limits.memory_mb) * 2**20:
            raise errors.ResourceExhaustedError(f"The queue is full, at {most:g} MB.")
        self._queued_bytes += size

    def release(self, size: int, requests: int = 1) -> None:
        """Count them out."""
        self.queued, self._queued_bytes = self.queued - requests, self._queued_bytes - size

    def versions(self, name: str) -> Versions:
        """Its model of this name. Those of other tenants do not exist for it."""
        if (found := self.models.get(name)) is None:
            raise errors.NotFoundError(f"There is no model {name!r:.200}.")
        return found

    def worker(self, target: Target) -> Worker:
        """The one that serves a request now."""
        versions = self.versions(target.name)
        return versions.worker(versions.number_for(target.version, target.label))

    def status(self, target: Target) -> dict[str, Any]:
        """The fields of a `GetModelStatusResponse`."""
        versions = self.versions(target.name)
        number, statuses = versions.number_for(target.version, target.label), versions.statuses()
        rows = [
            {
                "version": version,
                "state": state,
                "status": {
                    "error_code": error and error.error_code,
                    "error_message": error and error.message,
                },
            }
            for version, (state, error) in statuses.items()
            if number in (None, version)
        ]
        if not rows:
            which = "version" if number is None else f"version {number}"
            raise errors.NotFoundError(
                f"{target.name!r} has no {which}. {versions.error or ''}".strip()
            )
        return {"model_version_status": rows}

    async def submit(self, target: Target, kind: str, body: bytes) -> bytes:
        """Queue a request, for the body of its response."""
        job = Job(kind, body, asyncio.get_running_loop().create_future(), time.monotonic())
        while not (worker := self.worker(target)).submit(job):
            pass  # That version has just been replaced.
        try:
            return await job.future
        except asyncio.CancelledError:
            worker.withdraw(job)
            raise
        finally:
            del job  # An error's traceback would make a cycle with it, and keep the body.


class Accounts:
    """All the tenants."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.metrics = settings, Metrics(lambda: self.by_name.values())
        self.by_name: dict[str, Account] = {}
        self.is_draining = self._was_tried = False
        self._keys: list[tuple[str | None, Account]] = []
        self._fleet, self._ending = Fleet(), list[Versions]()

    def update(self, tenants: Sequence[Tenant]) -> None:
        """Serve these tenants from now on."""
        names, keys = [x.name for x in tenants], [key for x in tenants for key in set(x.keys or ())]
        if len(set(names)) < len(names) or len(set(keys)) < len(keys):
            raise ValueError("Two tenants have the same name, or the same key.")
        if tenants[1:] and any(tenant.keys is None for tenant in tenants):
            raise ValueError("Where there are several tenants, each needs a list of keys.")
        before, shared = self.by_name, (self.settings, self.metrics, self._fleet)
        accounts = {x.name: before.get(x.name) or Account(x, *shared) for x in tenants}
        for tenant in tenants:
            accounts[tenant.name].place(tenant)
        closed = [old for tenant in tenants for old in accounts[tenant.name].update(tenant)]
        self.by_name = accounts
        self._keys = [
            (k, accounts[x.name]) for x in tenants for k in ([None] if x.keys is None else x.keys)
        ]
        closed += [old for name in before.keys() - accounts for old in before[name].close()]
        self._ending = [old for old in self._ending + closed if not old.join(0)]

    def close(self) -> None:
        """End every worker, whatever it is doing."""
        self.update([])
        deadline = time.monotonic() + _LAST_SECONDS
        for versions in self._ending:
            while not versions.join(0.02) and time.monotonic() < deadline:
                self._fleet.end()

    def authenticate(self, authorization: str | None, api_key: str | None) -> Account:
        """The tenant whose key is in one of two headers. Every stored hash is compared."""
        if (keys := self._keys) and keys[0][0] is None:
            return keys[0][1]
        scheme, _, token = (authorization or "").partition(" ")
        given = hash_key((token if scheme.lower() == "bearer" else api_key or "").strip())
        if not (
            found := [account for key, account in keys if hmac.compare_digest(key or "", given)]
        ):
            raise errors.UnauthenticatedError(
                "The request needs a valid API key, in the header 'Authorization: Bearer KEY'."
            )
        return found[0]

    def all_versions(self) -> list[Versions]:
        """Every tenant's models."""
        return [x for account in self.by_name.values() for x in account.models.values()]

    def is_ready(self) -> bool:
        """Every model has had its first try, and one is served. A broken one holds up none."""
        models = self.all_versions()
        self._was_tried = self._was_tried or all(x.is_tried.is_set() for x in models)
        return self._was_tried and not self.is_draining and any(x.serving for x in models)
