"""Datasets that read several others, or one several times."""

from __future__ import annotations

from typing import Any

from tailrace_base.errors import InvalidArgumentError, OpError
from tailrace_data._engine.chunks import Chunk
from tailrace_data._engine.stages import INFINITE, UNKNOWN, Stage, Transformation, derived
from tailrace_data._stages.shuffling import Shuffle
from tailrace_formats import DType
from tailrace_tensors.extend import require


class Repeat(Transformation):
    """`count` passes over a dataset, or endless ones if that is negative."""

    count: int

    def count_elements(self) -> int:
        there = self.source.cardinality
        if not (self.count and there):
            return 0
        return (
            INFINITE if self.count < 0 else derived(there, lambda n: min(n * self.count, 2**63 - 1))
        )

    def start(self) -> None:
        self.input = self.child() if self.count else None
        self.passes, self.is_empty = 1, True

    def pull(self, wanted: int) -> Chunk | None:
        while self.input:
            was_empty, self.is_empty = self.is_empty, False
            if chunk := self.input.read(wanted):
                return chunk
            if self.passes == self.count or (was_empty and self.count < 0):
                # TensorFlow opens one pass too many, which uses up a shuffle's next seeds.
                if self.count > 0 and not isinstance(self.source, Shuffle):
                    self.child()
                self.input = None
            else:
                self.input, self.passes, self.is_empty = self.child(), self.passes + 1, True
        return None


def shuffle_and_repeat(
    source: Stage,
    buffer_size: int,
    seed: int,
    seed2: int,
    count: int,
    output_types: tuple[DType, ...],
) -> Stage:
    """The two stages that TensorFlow has one op for."""
    types: Any = {"output_types": output_types}
    shuffled = Shuffle(source=source, buffer_size=buffer_size, seed=seed, seed2=seed2, **types)
    return Repeat(source=shuffled, count=count, **types)


class Concatenate(Stage):
    """Datasets one after another."""

    parts: list[Stage]

    def count_elements(self) -> int:
        counts = [part.cardinality for part in self.parts]
        return INFINITE if INFINITE in counts else UNKNOWN if UNKNOWN in counts else sum(counts)

    def inner(self, origin: Any) -> Stage:
        return self.parts[origin]

    def start(self) -> None:
        self.number, self.input = 0, self.child(0)

    def pull(self, wanted: int) -> Chunk | None:
        while not (chunk := self.input.read(wanted)) and self.number + 1 < len(self.parts):
            self.number += 1
            self.input = self.child(self.number)
        return chunk


def concatenate(source: Stage, another_dataset: Stage, output_types: tuple[DType, ...]) -> Stage:
    """One stage for a whole chain, since programs build long ones in a loop."""
    both = source, another_dataset
    require(all(x.output_types == output_types for x in both), "the datasets differ in dtypes.")
    groups = [x.parts if type(x) is Concatenate and not x._options else [x] for x in both]
    return Concatenate(parts=groups[0] + groups[1], output_types=output_types)


class Zip(Stage):
    """The components of several datasets side by side. An error uses up an element of each."""

    input_datasets: list[Stage]

    def count_elements(self) -> int:
        counts = [dataset.cardinality for dataset in self.input_datasets]
        finite = (count for count in counts if count != INFINITE)
        return UNKNOWN if UNKNOWN in counts else min(finite, default=INFINITE)

    def start(self) -> None:
        self.inputs = list(map(self.child, range(len(self.input_datasets))))

    def pull(self, wanted: int) -> Chunk | None:
        count, taken, errors = wanted if self.may_read_ahead() else 1, [], list[OpError]()
        for cursor in self.inputs:
            try:
                if not (chunk := cursor.read(count)):
                    self.has_ended = True
                    self.hold(errors[:1])
                    return None
                taken.append((cursor, chunk))
                count = chunk.count
            except OpError as error:
                errors.append(error)
                count = 1
        for cursor, chunk in taken:
            if chunk.count > count:
                cursor.unread(chunk.part(count, chunk.count))
        if errors:
            raise errors[0]
        return Chunk([c for _, chunk in taken for c in chunk.part(0, count).columns], count)


class Choose(Stage):
    """Each element of the selector numbers the dataset that the next element comes from."""

    selector_input_dataset: Stage
    data_input_datasets: list[Stage]
    stop_on_empty_dataset: bool = False
    gives_singly = True

    def count_elements(self) -> int:
        counts = [dataset.cardinality for dataset in self.data_input_datasets]
        return INFINITE if INFINITE in counts else UNKNOWN

    def start(self) -> None:
        self.selector = self.child(0)
        self.inputs = {n: self.child(n + 1) for n in range(len(self.data_input_datasets))}

    def inner(self, origin: Any) -> Stage:
        return self.data_input_datasets[origin - 1] if origin else self.selector_input_dataset

    def pull(self, wanted: int) -> Chunk | None:
        while self.inputs and (choice := self.selector.next(wanted)) is not None:
            if (number := choice[0].tolist()) not in range(len(self.data_input_datasets)):
                raise InvalidArgumentError(
                    f"A choice must be from 0 to {len(self.data_input_datasets) - 1}, but is "
                    f"{number}."
                )
            if number in self.inputs:
                if (chunk := self.inputs[number].read(1)) or self.stop_on_empty_dataset:
                    return chunk
                del self.inputs[number]
        return None
