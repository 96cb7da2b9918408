"""`tf.train.ClusterSpec`: the addresses of a cluster's tasks, by job."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def _tasks(job: str, given: Any) -> dict[int, str]:
    if isinstance(given, (list, tuple)):
        given = dict(enumerate(given))
    if not isinstance(given, Mapping) or not all(isinstance(x, str) for x in given.values()):
        raise TypeError(f"The job {job!r} must have a list of addresses, but has {given!r:.80}.")
    return {int(index): given[index] for index in sorted(given, key=int)}


class ClusterSpec:
    """Made from a dict with a list of "HOST:PORT" for each job, or a dict of them by index."""

    def __init__(self, cluster: Any) -> None:
        if isinstance(cluster, ClusterSpec):
            cluster = cluster._jobs
        if not isinstance(cluster, Mapping):
            raise TypeError(f"A cluster must be a dict of jobs, but is {cluster!r:.80}.")
        self._jobs: dict[str, dict[int, str]] = {k: _tasks(k, v) for k, v in cluster.items()}

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def __eq__(self, other: object) -> bool:
        return self._jobs == other._jobs if isinstance(other, ClusterSpec) else self._jobs == other

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"ClusterSpec({dict(sorted(self.as_dict().items()))})"

    @property
    def jobs(self) -> list[str]:
        """Their names."""
        return list(self._jobs)

    def _job(self, name: str) -> dict[int, str]:
        if name not in self._jobs:
            raise ValueError(f"The cluster has no job {name!r}, only {self.jobs}.")
        return self._jobs[name]

    def as_dict(self) -> dict[str, Any]:
        """Each job's addresses: a list, or a dict if some index is left out."""
        return {
            job: list(tasks.values()) if tasks and max(tasks) < len(tasks) else dict(tasks)
            for job, tasks in self._jobs.items()
        }

    def num_tasks(self, job_name: str) -> int:
        """How many tasks a job has."""
        return len(self._job(job_name))

    def task_indices(self, job_name: str) -> list[int]:
        """Their numbers, in order."""
        return list(self._job(job_name))

    def task_address(self, job_name: str, task_index: int) -> str:
        """Where one listens."""
        if task_index not in (tasks := self._job(job_name)):
            raise ValueError(f"The job {job_name!r} has no task {task_index}.")
        return tasks[task_index]

    def job_tasks(self, job_name: str) -> list[str | None]:
        """A job's addresses by index, with None where one is left out."""
        tasks = self._job(job_name)
        return [tasks.get(index) for index in range(max(tasks, default=-1) + 1)]
