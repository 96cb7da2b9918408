"""`tf.queue`: queues of tensors that threads share. A call waits until it can go on.

An item is one tensor, a list of them, or a dict if the queue has `names`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tailrace_formats import DType
from tailrace_formats.dtypes import as_dtype, int64
from tailrace_tensors import _ops as ops
from tailrace_tensors._core.shapes import shaped, static_value
from tailrace_tensors._values.shapes import TensorShape
from tailrace_tensors._values.tensors import Tensor, convert_to_tensor
from tailrace_tensors.random._seeds import seed_attributes

__all__ = ["FIFOQueue", "PaddingFIFOQueue", "PriorityQueue", "QueueBase", "RandomShuffleQueue"]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def _shapes(shapes: Any, padded: bool = False) -> list[TensorShape]:
    """One shape or several, as a list. Only a padding queue takes unknown sizes."""
    if shapes is None:
        return []
    is_single = isinstance(shapes, TensorShape) or all(n is None or type(n) is int for n in shapes)
    shapes = [TensorShape(shape) for shape in ([shapes] if is_single else shapes)]
    if any(shape.rank is None or not (padded or shape.is_fully_defined()) for shape in shapes):
        raise ValueError(f"A queue needs known {'ranks' if padded else 'shapes'}, not {shapes}.")
    return shapes


class QueueBase:
    """What every queue can do."""

    def __init__(self, dtypes: Any, shapes: Any, names: Any, queue_ref: Tensor) -> None:
        self.dtypes: list[DType] = [as_dtype(dtype) for dtype in _listed(dtypes)]
        self.shapes = [TensorShape(shape) for shape in shapes or [None] * len(self.dtypes)]
        self.names: list[str] | None = None if names is None else _listed(names)
        self.queue_ref = queue_ref
        if {len(self.shapes), len(self.names or self.dtypes)} != {len(self.dtypes)}:
            raise ValueError(f"Give one shape and one name for each of the dtypes {self.dtypes}.")

    def _create(
        self, op: Callable[..., Tensor], dtypes: Any, shapes: Any, names: Any, **attrs: Any
    ) -> None:
        handle = op(component_types=_listed(dtypes), shapes=shapes, **attrs)
        QueueBase.__init__(self, dtypes, shapes, names, handle)

    @staticmethod
    def from_list(index: Any, queues: Sequence[QueueBase]) -> QueueBase:
        """The queue at `index` among some that hold the same dtypes under the same names."""
        if not queues or any(
            (q.dtypes, q.names) != (queues[0].dtypes, queues[0].names) for q in queues
        ):
            raise TypeError("queues must be one or more queues of the same dtypes and names.")
        return queues[index]

    def _components(self, vals: Any) -> list[Tensor]:
        if (sorted(vals) if isinstance(vals, dict) else None) != (
            self.names and sorted(self.names)
        ):
            wanted = f"a dict with the keys {self.names}" if self.names else "tensors, not a dict"
            raise ValueError(f"This queue takes {wanted}.")
        values = [vals[name] for name in self.names] if self.names else _listed(vals)
        if len(values) != len(self.dtypes):
            raise ValueError(f"An item has {len(self.dtypes)} components, but got {len(values)}.")
        return list(map(convert_to_tensor, values, self.dtypes))

    def _take(self, op: Callable[..., list[Tensor]], *count: Any, batch: Any = ()) -> Any:
        """`batch` has the size of the first axis that the op adds, if it adds one."""
        tensors = op(self.queue_ref, *count, component_types=self.dtypes)
        tensors = [shaped(x, TensorShape(batch) + shape) for x, shape in zip(tensors, self.shapes)]
        if self.names:
            return dict(zip(self.names, tensors))
        return tensors[0] if len(tensors) == 1 else tensors

    def enqueue(self, vals: Any, name: str | None = None) -> Any:
        """Add an item."""
        components = self._components(vals)
        for component, shape in zip(components, self.shapes):
            component.shape.assert_is_compatible_with(shape)
        return ops.QueueEnqueueV2(self.queue_ref, components)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Any:
        """Add an item for each row of the components."""
        components = self._components(vals)
        for component, shape in zip(components, self.shapes):
            component.shape[:1].assert_is_compatible_with(components[0].shape[:1])
            component.shape[1:].assert_is_compatible_with(shape)
        return ops.QueueEnqueueManyV2(self.queue_ref, components)

    def dequeue(self, name: str | None = None) -> Any:
        """Take an item. A queue that is closed and empty raises OutOfRangeError."""
        return self._take(ops.QueueDequeueV2)

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        """Take `n` items, stacked."""
        return self._take(ops.QueueDequeueManyV2, n, batch=[static_value(n)])

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """Take `n` items, stacked, or fewer once the queue is closed."""
        return self._take(ops.QueueDequeueUpToV2, n, batch=[None])

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Any:
        """Refuse further items. Those inside can still be taken."""
        return ops.QueueCloseV2(self.queue_ref, cancel_pending_enqueues=cancel_pending_enqueues)

    def is_closed(self, name: str | None = None) -> Tensor:
        """Whether `close` was called."""
        return ops.QueueIsClosedV2(self.queue_ref)

    def size(self, name: str | None = None) -> Tensor:
        """The number of items."""
        return ops.QueueSizeV2(self.queue_ref)


class FIFOQueue(QueueBase):
    """First in, first out."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "fifo_queue",
    ) -> None:
        attrs = {"capacity": capacity, "shared_name": shared_name}
        self._create(ops.FIFOQueueV2, dtypes, _shapes(shapes), names, **attrs)


class PaddingFIFOQueue(QueueBase):
    """First in, first out. A batch is padded with zeros along the axes of unknown size."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        attrs = {"capacity": capacity, "shared_name": shared_name}
        self._create(ops.PaddingFIFOQueueV2, dtypes, _shapes(shapes, padded=True), names, **attrs)


class RandomShuffleQueue(QueueBase):
    """Items leave at random, and `min_after_dequeue` of them stay until the queue is closed."""

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        attrs = {"capacity": capacity, "shared_name": shared_name, **seed_attributes(seed)}
        attrs["min_after_dequeue"] = min_after_dequeue
        self._create(ops.RandomShuffleQueueV2, dtypes, _shapes(shapes), names, **attrs)


class PriorityQueue(QueueBase):
    """Items start with an int64, which `types` and `shapes` omit. The least leaves first."""

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "priority_queue",
    ) -> None:
        types, shapes = _listed(types), _shapes(shapes)
        handle = ops.PriorityQueueV2(
            component_types=types, shapes=shapes, capacity=capacity, shared_name=shared_name
        )
        super().__init__([int64, *types], shapes and [(), *shapes], names, handle)
