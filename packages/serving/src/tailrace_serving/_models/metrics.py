"""The counts that Prometheus reads. A label is only ever a name from the configuration."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    """`accounts` gives the tenants' accounts, whose present state is read at each scrape."""

    def __init__(self, accounts: Callable[[], Iterable[Any]]) -> None:
        self._accounts, labels = accounts, ["tenant", "model"]
        counter = functools.partial(prometheus.Counter, namespace="tailrace", registry=None)
        self._counters = {
            "requests": counter("requests", "Requests answered.", [*labels, "protocol", "code"]),
            "batches": counter("batches", "Groups of requests sent to a worker.", labels),
            "restarts": counter("worker_restarts", "Workers started again.", labels),
        }
        self._seconds = prometheus.Histogram(
            "tailrace_request_seconds", "Time to answer.", labels, registry=None, buckets=_SECONDS
        )
        self._series = functools.cache(lambda family, *labels: family.labels(*labels))

    def count(self, tenant: str, model: str, what: str, number: int) -> None:
        """Add to a worker's "batches" or "restarts"."""
        self._series(self._counters[what], tenant, model).inc(number)

    def answered(self, tenant: str, model: str, protocol: str, code: str, seconds: float) -> None:
        """Note one request."""
        self._series(self._counters["requests"], tenant, model, protocol, code).inc()
        self._series(self._seconds, tenant, model).observe(seconds)

    def _families(self) -> Iterator[Any]:
        for metric in *self._counters.values(), self._seconds:
            yield from metric.collect()
        queued = GaugeMetricFamily("tailrace_requests_queued", "Under way now.", labels=["tenant"])
        labels = ["tenant", "model", "version"]
        serving = GaugeMetricFamily("tailrace_version_available", "1 if so.", labels=labels)
        for account in self._accounts():
            queued.add_metric([account.name], account.queued)
            for name, versions in account.models.items():
                for number, (state, _) in versions.statuses().items():
                    serving.add_metric([account.name, name, str(number)], state == "AVAILABLE")
        yield from (queued, serving)

    def text(self, tenant: str | None) -> bytes:
        """The series of one tenant, or with None, of all."""
        families = list(map(copy.copy, self._families()))
        for family in families:
            family.samples = [
                sample
                for sample in family.samples
                if tenant in (None, sample.labels["tenant"])
                and not sample.name.endswith("_created")
            ]
        return prometheus.generate_latest(_Collected(families))


class _Collected(list[Any]):
    def collect(self) -> list[Any]:
        return self
