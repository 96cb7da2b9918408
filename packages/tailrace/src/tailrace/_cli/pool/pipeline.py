"""The job as a Ray Data pipeline: a task cuts each file into pieces, and any actor runs any piece.

Ray schedules, and repeats the work of a process that dies. Each row of its data set is one pickled
`_Message`. A failure travels as such a message too, and in order, so the first bad row is the one
that is reported, in the words that a single process would use.

When Ray repeats a task, it drops as many of its rows as it already has. A failure may be among
them, so a file counts as read only when the message that ends it has come.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import io
import logging
import os
import pickle
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tailrace._cli.calls import Call
from tailrace._cli.inputs.sources import Source
from tailrace._cli.jobs import Done, Job, Task
from tailrace._cli.outputs.folders import Folder
from tailrace._cli.pool import cluster
from tailrace._cli.pool.address import LOCAL
from tailrace_base.errors import AbortedError, UnavailableError

MAX_ATTEMPTS = 4  # At one piece or file. Ray sets no limit, even for a row that kills every actor.

Item = dict[str, bytes]


class _Message(NamedTuple):
    """A file's value or failure, and what was written to standard error on the way to it.

    One with neither ends the file.
    """

    file: int
    value: Any = None
    said: str = ""
    error: Exception | None = None
    trace: str = ""


def _pack(message: _Message) -> Item:
    return {"message": pickle.dumps(message)}


def _unpack(item: Item) -> _Message:
    return pickle.loads(item["message"])


def _attempt(function: Callable[[], Any], file: int, said: str = "") -> _Message:
    with contextlib.redirect_stderr(io.StringIO()) as stderr:
        try:
            return _Message(file, function(), said + stderr.getvalue())
        except Exception as error:
            return _Message(file, None, said + stderr.getvalue(), error, traceback.format_exc())


class _Setting(NamedTuple):
    """What a worker takes over from the command."""

    directory: str
    variables: Mapping[str, str]

    def enter(self) -> None:
        os.environ.update(self.variables)
        with contextlib.suppress(OSError):  # Another machine may lack it, and need only URIs.
            os.chdir(self.directory)


class _Attempts:
    """Counts how often each piece or file was begun, in a process that outlives the others."""

    def __init__(self) -> None:
        self._counts = collections.Counter[tuple[int, ...]]()

    def add(self, *numbers: int) -> int:
        self._counts[numbers] += 1
        return self._counts[numbers]


def _is_hopeless(attempts: Any, *numbers: int) -> bool:
    import ray

    return ray.get(attempts.add.remote(*numbers)) > MAX_ATTEMPTS


def _cut(item: Item, setting: _Setting, job: Job, attempts: Any) -> Iterator[Item]:
    setting.enter()
    file, source, *_ = _unpack(item)

    def cut() -> Iterator[Task]:
        if _is_hopeless(attempts, file):
            raise AbortedError(f"{source.path}: {MAX_ATTEMPTS} readers died on this file.")
        yield from job.tasks(file, source)

    tasks = cut()
    while (message := _attempt(lambda: next(tasks, None), file)).value:
        yield _pack(message)
    yield _pack(message)


class _Actor:
    """Loads the model at its first piece, so that a failure to is a message like any other."""

    def __init__(
        self, setting: _Setting, job: Job, load: Callable[[], Call], folder: Folder, attempts: Any
    ) -> None:
        setting.enter()
        self._job, self._load, self._folder = job, functools.cache(load), folder
        self._attempts = attempts

    def _run(self, task: Task) -> Done:
        if _is_hopeless(self._attempts, task.file, task.number):
            positions = [r.position for r in task.piece.reader.records(task.piece.block)]
            raise AbortedError(
                f"{task.piece.reader.place(positions[0], positions[-1])}: {MAX_ATTEMPTS} actors "
                "died on these. If they lacked memory, lower --batch-size or --actors."
            )
        return self._job.run(self._load(), task, self._folder)

    def __call__(self, item: Item) -> Item:
        if not (message := _unpack(item)).value:
            return item
        return _pack(_attempt(lambda: self._run(message.value), message.file, message.said))


def _setting(pool: cluster.Pool) -> _Setting:
    variables = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} if 0 < pool.gpus < 1 else {}
    if not pool.gpus:
        variables["JAX_PLATFORMS"] = "cpu"
    if pool.address == LOCAL:  # It was started with another, but credentials are here.
        variables["HOME"] = os.path.expanduser("~")
    return _Setting(os.getcwd(), variables)


def _configure(context: Any) -> None:
    context.execution_options.preserve_order = True
    context.target_max_block_size = 1  # So each piece is a block, which goes to an actor at once.
    context.execution_no_progress_timeout_s = -1  # A piece may take any time.
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", category=UserWarning, module=r"ray\.data")  # Tips on tuning.


def _outcomes(items: Iterable[Item], sources: Sequence[Source]) -> Iterator[Done]:
    import ray

    file = 0
    try:
        for message in map(_unpack, items):
            if message.file != file:
                break
            sys.stderr.write(message.said)
            if message.error:
                raise message.error from RuntimeError(f"In Ray's worker:\n{message.trace}")
            if message.value:
                yield message.value
            else:
                file += 1
    except ray.exceptions.RayError as error:
        cause = str(getattr(error, "cause", None) or error).strip()
        raise UnavailableError(f"Ray could not run the rows: {cause:.600}") from error
    if file < len(sources):
        raise AbortedError(
            f"{sources[file].path}: Its reader died midway, and no other could read it to the end."
        )


def run(
    pool: cluster.Pool,
    job: Job,
    load: Callable[[], Call],
    sources: Sequence[Source],
    folder: Folder,
) -> Generator[Done, None, None]:
    """Have the pool write every part, and give each in order."""
    with cluster.connected(pool) as actors:
        import ray.data

        _configure(ray.data.DataContext.get_current())
        files = [_pack(_Message(*numbered)) for numbered in enumerate(sources)]
        setting = _setting(pool)
        attempts = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_Attempts).remote()
        dataset = (
            ray.data.from_items(files, override_num_blocks=len(files))
            # Reserving no CPU, these tasks leave all to the actors, and are not fused into them.
            .flat_map(
                _cut,
                fn_args=(setting, job, attempts),
                compute=ray.data.TaskPoolStrategy(size=min(actors, len(files))),
                num_cpus=0,
            )
            .map(
                _Actor,
                fn_constructor_args=(setting, job, load, folder, attempts),
                compute=ray.data.ActorPoolStrategy(size=actors),
                num_cpus=pool.cpus,
                num_gpus=pool.gpus,
            )
        )
        yield from _outcomes(dataset.iter_rows(), sources)
