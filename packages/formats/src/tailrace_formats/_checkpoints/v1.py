"""V1 checkpoints: one table for each shard, with a list of slices and then a proto for each."""

from __future__ import annotations

from typing import Any

import numpy as np

from tailrace_base.errors import DataLossError
from tailrace_formats import protos
from tailrace_formats._checkpoints import slices
from tailrace_formats._checkpoints.slices import Box, Fill, Stored
from tailrace_formats._checkpoints.table import Table
from tailrace_formats._tensor_protos import listed_values


class SliceTables:
    """The tensors of a V1 checkpoint."""

    def __init__(self, paths: list[str]) -> None:
        self.tensors: dict[str, Stored] = {}
        self._parts: dict[str, dict[Box, Any]] = {}
        for path in paths:
            table = Table(path)
            listing = protos.parse(protos.SavedTensorSlices, table.get(b"") or b"", path)
            if not listing.HasField("meta"):
                raise DataLossError(f"{path} is not a checkpoint: it has no list of tensors.")
            for tensor in listing.meta.tensor:
                name = tensor.name
                stored = slices.describe(name, tensor.type, tensor.shape, path)
                if self.tensors.setdefault(name, stored) != stored:
                    raise DataLossError(f"{path} and another shard disagree about {name!r}.")
                parts = self._parts.setdefault(name, {})
                for part in tensor.slice:
                    box, key = slices.from_proto(part, name, stored.shape, path)
                    parts[box] = table, key
        self.tensors = dict(sorted(self.tensors.items()))  # The order of the blocks.

    def parts(self, name: str) -> dict[Box, Any]:
        """The boxes in which a tensor is stored, each with the token that `prepare` takes."""
        return self._parts[name]

    def prepare(self, name: str, box: Box, token: tuple[Table, bytes]) -> Fill:
        """Check that the values of one box are there, and give the function that copies them."""
        table, key = token
        record = protos.parse(protos.SavedTensorSlices, table.get(key) or b"", table.path)
        values = listed_values(record.data.data, self.tensors[name].dtype)
        if len(values) != slices.volume(box):
            raise DataLossError(
                f"{table.path} is corrupt: it holds {len(values):,} values for a slice of {name!r} "
                f"that has {slices.volume(box):,}."
            )
        return lambda out: np.copyto(out, values.reshape(out.shape))
