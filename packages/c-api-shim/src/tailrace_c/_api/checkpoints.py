"""The checkpoint reader."""

from __future__ import annotations

from tailrace_base.errors import InvalidArgumentError
from tailrace_c._bridge import tensors
from tailrace_c._bridge.arguments import Pointer
from tailrace_c._bridge.calls import api, api_table, deleted_by
from tailrace_c._bridge.memory import Owner
from tailrace_formats import CheckpointReader


class Reader(Owner):
    def __init__(self, prefix: str) -> None:
        self.reader = CheckpointReader(prefix)
        self.shapes = self.reader.get_variable_to_shape_map()
        self.types, self.names = self.reader.get_variable_to_dtype_map(), sorted(self.shapes)


@api()
def TF_CheckpointReaderGetVariableShape(
    reader: Reader, name: str, dims: Pointer, rank: int
) -> None:
    if len(shape := reader.shapes[name]) != rank:
        raise InvalidArgumentError(f"{name!r} has rank {len(shape)}, not {rank}.")
    dims.write(shape)


api("TF_NewCheckpointReader")(Reader)
deleted_by("TF_DeleteCheckpointReader")

api_table(
    "TF_CheckpointReader",
    {
        "HasTensor": lambda r, name: name in r.shapes,
        "Size": lambda r: len(r.names),
        "GetVariable": lambda r, index: r.text(r.names[index]),
        "GetVariableDataType": lambda r, name: r.types[name].as_datatype_enum,
        "GetVariableNumDims": lambda r, name: len(r.shapes[name]),
        "GetTensor": lambda r, name: tensors.new(r.reader.read(name), r.types[name]),
    },
)
