"""Queues, with which TF1 programs pass tuples of tensors between threads.

An op blocks until it can go on, or until the queue is closed. A batch is taken whole or not at all.
"""

from __future__ import annotations

import collections
import heapq
import itertools
import random
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailrace_base.errors import CancelledError, OutOfRangeError
from tailrace_formats import DType, Shape, dtypes
from tailrace_tensors._kernels.array.operands import scalar, zero
from tailrace_tensors._runtime import Array, Effect, Namespace, host_kernel, require, resource
from tailrace_tensors._values.shapes import TensorShape

_Item = Sequence[Array]


class Queue:
    """First in, first out. `reserve` items stay behind until the queue is closed."""

    def __init__(
        self, types: tuple[DType, ...], shapes: tuple[Shape, ...], capacity: int, reserve: int = 0
    ) -> None:
        require(
            len(shapes) in (0, len(types)),
            f"there are {len(types)} types, but {len(shapes)} shapes.",
        )
        self.types, self.shapes, self.capacity, self.reserve = types, shapes, capacity, reserve
        self.items: Any = collections.deque()
        self.closed = self.cancelled = False
        self.changed = threading.Condition()
        self._taking = threading.Lock()  # One batch is gathered at a time.

    def _push(self, item: _Item) -> None:
        self.items.append(item)

    def _pop(self) -> _Item:
        return self.items.popleft()

    def _put_back(self, items: list[_Item]) -> None:
        self.items.extendleft(reversed(items))

    def put(self, items: Sequence[_Item]) -> None:
        """Add items, waiting for room."""
        for value, shape in zip(items[0] if items else (), self.shapes):
            require(
                TensorShape(shape).is_compatible_with(value.shape),
                f"expected shape {shape}, but got {value.shape}.",
            )
        with self.changed:
            require(not self.closed, "the queue is closed.", CancelledError)
            for item in items:
                self.changed.wait_for(
                    lambda: self.cancelled or not 0 <= self.capacity <= len(self.items)
                )
                require(not self.cancelled, "the queue was closed meanwhile.", CancelledError)
                self._push(item)
                self.changed.notify_all()

    def take(self, count: int, least: int) -> list[_Item]:
        """`count` items or, once the queue is closed, as few as `least`."""
        taken: list[_Item] = []
        with self._taking, self.changed:
            while len(taken) < count:
                self.changed.wait_for(lambda: self.closed or len(self.items) > self.reserve)
                if not self.items:
                    break
                taken.append(self._pop())
                self.changed.notify_all()
            if len(taken) < least:
                self._put_back(taken)
                raise OutOfRangeError(
                    f"the queue is closed, with {len(taken)} of the {count} items asked for."
                )
        return taken


class _Reordering(Queue):
    def _put_back(self, items: list[_Item]) -> None:
        for item in items:
            self._push(item)


class _Shuffling(_Reordering):
    chooser: random.Random

    def _pop(self) -> _Item:
        index = self.chooser.randrange(len(self.items))
        self.items[index], self.items[-1] = self.items[-1], self.items[index]
        return self.items.pop()


class _ByPriority(_Reordering):
    _arrivals = itertools.count()

    def _push(self, item: _Item) -> None:
        heapq.heappush(self.items, (scalar(item[0], "the priority"), next(self._arrivals), item))

    def _pop(self) -> _Item:
        return heapq.heappop(self.items)[2]


@resource("FIFOQueue", "FIFOQueueV2", "PaddingFIFOQueue", "PaddingFIFOQueueV2")
def fifo_queue(
    *, component_types: tuple[DType, ...], shapes: tuple[Shape, ...], capacity: int
) -> Queue:
    return Queue(component_types, shapes, capacity)


@resource("RandomShuffleQueue", "RandomShuffleQueueV2")
def shuffling_queue(
    *,
    component_types: tuple[DType, ...],
    shapes: tuple[Shape, ...],
    capacity: int,
    min_after_dequeue: int,
    seed: int,
    seed2: int,
) -> Queue:
    require(
        capacity < 0 or min_after_dequeue < capacity,
        "min_after_dequeue must be below the capacity.",
    )
    queue = _Shuffling(component_types, shapes, capacity, min_after_dequeue)
    queue.items, queue.chooser = [], random.Random(f"{seed} {seed2}" if seed or seed2 else None)
    return queue


@resource("PriorityQueue", "PriorityQueueV2")
def priority_queue(
    *, component_types: tuple[DType, ...], shapes: tuple[Shape, ...], capacity: int
) -> Queue:
    queue = _ByPriority((dtypes.int64, *component_types), shapes and ((), *shapes), capacity)
    queue.items = []
    return queue


def _require_types(queue: Queue, types: tuple[DType, ...]) -> None:
    require(types == queue.types, f"the queue holds {list(queue.types)}, not {list(types)}.")


@host_kernel("QueueEnqueue", "QueueEnqueueV2", effect=Effect.WRITES)
def enqueue(
    xp: Namespace, queue: Queue, components: _Item, *, Tcomponents: tuple[DType, ...]
) -> None:
    _require_types(queue, Tcomponents)
    queue.put([components])


@host_kernel("QueueEnqueueMany", "QueueEnqueueManyV2", effect=Effect.WRITES)
def enqueue_many(
    xp: Namespace, queue: Queue, components: _Item, *, Tcomponents: tuple[DType, ...]
) -> None:
    _require_types(queue, Tcomponents)
    counts = {component.shape[:1] for component in components}
    require(
        len(counts) == 1 and () not in counts, "every component must have the same number of rows."
    )
    queue.put(
        [[component[row, ...] for component in components] for row in range(len(components[0]))]
    )


@host_kernel("QueueDequeue", "QueueDequeueV2", effect=Effect.WRITES)
def dequeue(xp: Namespace, queue: Queue, *, component_types: tuple[DType, ...]) -> _Item:
    _require_types(queue, component_types)
    return queue.take(1, 1)[0]


@host_kernel(
    "QueueDequeueMany",
    "QueueDequeueManyV2",
    "QueueDequeueUpTo",
    "QueueDequeueUpToV2",
    effect=Effect.WRITES,
)
def dequeue_many(
    xp: Namespace, queue: Queue, n: Array, *, op: str, component_types: tuple[DType, ...]
) -> _Item:
    """Axes of unknown size are padded with zeros to the longest in the batch."""
    _require_types(queue, component_types)
    require((count := scalar(n, "n")) >= 0, f"n must not be negative, but is {n}.")
    require(
        queue.shapes and None not in queue.shapes, "batches need a queue that was given shapes."
    )
    items = queue.take(count, min(count, 1) if "UpTo" in op else count)
    batches = []
    for index, (dtype, shape) in enumerate(zip(queue.types, queue.shapes)):
        least = [size or 0 for size in shape or ()]
        sizes = [max(axis) for axis in zip(least, *(item[index].shape for item in items))]
        batches.append(batch := np.full((len(items), *sizes), zero(dtype.np)))
        for row, item in enumerate(items):
            batch[row, ...][tuple(map(slice, item[index].shape)) or ...] = item[index]
    return batches


@host_kernel("QueueClose", "QueueCloseV2", effect=Effect.WRITES)
def close(xp: Namespace, queue: Queue, *, cancel_pending_enqueues: bool) -> None:
    with queue.changed:
        queue.closed, queue.cancelled = True, queue.cancelled or cancel_pending_enqueues
        queue.changed.notify_all()


@host_kernel("QueueSize", "QueueSizeV2", effect=Effect.READS)
def size_of(xp: Namespace, queue: Queue) -> int:
    return len(queue.items)


@host_kernel("QueueIsClosed", "QueueIsClosedV2", effect=Effect.READS)
def is_closed(xp: Namespace, queue: Queue) -> bool:
    return queue.closed
