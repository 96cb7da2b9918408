"""Variables, optimizers, tables, queues and optionals: the ops that work through handles."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tailrace_formats import DType, Shape, schemas
from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import ANY, UNKNOWN, Dims, Partial, Size, handle, need
from tailrace_tensors._shapes.rules.array import gathered, spelled

rules({
    "Variable": "-> shape or ANY",
    "TemporaryVariable VariableV2": "-> shape",
    "DestroyTemporaryVariable": "x -> x",
    "Assign": "x if validate_shape else _, x -> x",
    "AssignAdd AssignSub": "x, x -> x",
    "CountUpTo": "[] -> []",
    "ResourceCountUpTo": "held([]) -> []",
    "IsVariableInitialized VarIsInitializedOp OptionalHasValue OptionalNone": "-> []",
    "DestroyResourceOp DisableCopyOnRead": "->",
    "HashTable MutableDenseHashTable MutableHashTable MutableHashTableOfTensors": "-> [2]",
    "AnonymousHashTable HashTableV2": "-> []",
    "InitializeTable": "[2], [n], [n] ->",
    "InitializeTableV2": "[], [n], [n] ->",
    "InitializeTableFromTextFile": "[2], [] ->",
    "InitializeTableFromTextFileV2": "[], [] ->",
    "LookupTableImport LookupTableInsert": "[2] ->",
    "LookupTableImportV2": "[], [n], [n, *_] ->",
    "LookupTableInsertV2": "[] ->",
    "LookupTableRemoveV2": "[], [_, *_] ->",
    "LookupTableSize LookupTableSizeV2": "-> []",
    "LookupTableFind": "[2], _, upto(1) -> ANY",
    "LookupTableExport": "[2] -> [_], ANY",
    "LookupTableExportV2": "[] -> ANY, ANY",
    "FIFOQueue PaddingFIFOQueue PriorityQueue RandomShuffleQueue": "-> [2]",
    "FIFOQueueV2 PaddingFIFOQueueV2 PriorityQueueV2 RandomShuffleQueueV2": "-> []",
    """QueueClose QueueCloseV2 QueueEnqueue QueueEnqueueMany QueueEnqueueManyV2
    QueueEnqueueV2""": "->",
    "QueueDequeue QueueDequeueMany QueueDequeueUpTo": "-> ANY",
    "QueueIsClosed QueueIsClosedV2 QueueSize": "-> []",
    "QueueSizeV2": "x -> x",
    "SummaryWriter": "-> []",
    """CloseSummaryWriter CreateSummaryFileWriter FlushSummaryWriter WriteGraphSummary
    WriteHistogramSummary WriteRawProtoSummary WriteScalarSummary WriteSummary""": "->",
})  # fmt: skip


@rule("VarHandleOp")
def variable(*, shape: Shape, dtype: DType) -> Any:
    return handle(Dims(shape), dtype)


def contents(resource: Partial, dtype: DType) -> Dims:
    """The shape of what a handle holds, which must be of this dtype."""
    for _, held in resource.held[:1]:
        need(held == dtype, f"the handle holds {held.name}, not {dtype.name}")
    return resource.inner


@rule("ReadVariableOp")
def read(resource: Partial, *, dtype: DType) -> Any:
    return Partial(contents(resource, dtype).shape, None, resource.held[1:])


@rule("AssignAddVariableOp AssignSubVariableOp AssignVariableOp", "held(x), x")
def assign(resource: Partial, *, dtype: DType) -> Any:
    contents(resource, dtype)


@rule("VariableShape", "held(x)")
def variable_shape(*, x: Dims) -> Any:
    return spelled(x)


@rule("ResourceGather", "held(x), i")
def gather(*, x: Dims, i: Dims, batch_dims: int) -> Any:
    return gathered(x, i, batch_dims, batch_dims)


_SCATTERS = [f"Scatter{how}" for how in ("Add", "Div", "Max", "Min", "Mul", "Sub", "Update")]


@rule(" ".join(_SCATTERS), "x, i, u")
@rule(" ".join(f"Resource{op}" for op in _SCATTERS), "held(x), i, u")
def scatter(*, x: Dims, i: Dims, u: Dims) -> Any:
    if u:
        u.check([*i, *x[1:]])
    return x


def _optimizer(op: str) -> str:
    """The variable and its slots come first, and share a shape. The settings are scalars."""
    schema = schemas.find(op)
    assert schema is not None
    gradient = "[n, *x[1:]]" if "Sparse" in op else "x"
    if op == "ResourceApplyAdam":  # TensorFlow leaves this one gradient for the kernel to check.
        gradient = "_"
    given = {"grad": gradient, "delta": gradient, "indices": "[n]"}
    patterns = [
        "x" if x.is_ref else "held(x)" if x.dtype == "resource" else given.get(x.name, "[]")
        for x in schema.inputs
    ]
    return f"{', '.join(patterns)} -> x"


rules(
    {op: _optimizer(op) for op in schemas.op_names() if re.match("(Resource)?(Sparse)?Apply", op)}
)


@rule("AnonymousMutableDenseHashTable MutableDenseHashTableV2", "key & upto(1)")
@rule("AnonymousMutableHashTable AnonymousMutableHashTableOfTensors")
@rule("MutableHashTableOfTensorsV2 MutableHashTableV2")
def table(*, key_dtype: DType, value_dtype: DType, attrs: Mapping[str, Any], key: Any = ()) -> Any:
    value = attrs.get("value_shape", ())
    return Partial((), None, ((Dims(key).shape, key_dtype), (value, value_dtype)))


@rule("LookupTableFindV2", "[], x")
def find(table: Partial, *, x: Dims) -> Any:
    if len(table.held) != 2:
        return ANY
    key, value = (Dims(shape) for shape, _ in table.held)
    batch = x.at_least(key.rank)[: x.rank - key.rank]
    x.after(batch).check(key)
    return [*batch, *value]


@rule("QueueDequeueV2 QueueDequeueUpToV2")
@rule("QueueDequeueManyV2", "_, size(n)")
def dequeue(queue: Partial, *, op: str, n: Size = UNKNOWN) -> Any:
    batch = [] if op == "QueueDequeueV2" else [n]
    return [Partial(Dims([*batch, *Dims(shape)]).shape) for shape, _ in queue.held] or ANY


@rule("OptionalFromValue")
def optional(components: list[Partial], *, Toutput_types: Sequence[DType]) -> Any:
    return Partial((), None, tuple((x.shape, dtype) for x, dtype in zip(components, Toutput_types)))


_READERS = (
    "DatasetToSingleElement GetElementAtIndex IteratorGetNext IteratorGetNextSync ReduceDataset"
)
_OF_DATASETS = dict.fromkeys(
    filter(re.compile("Dataset|Iterator|^Dummy").search, schemas.op_names()), "-> []"
)
_OF_DATASETS |= {"AnonymousIteratorV2": "-> [], []", "SerializeIterator": "-> [_]"}
rules(
    {
        op: text
        for op, text in _OF_DATASETS.items()
        if not (op in _READERS.split() or "MultiDevice" in op)
    }
)


@rule(_READERS)
@rule("OptionalGetValue XlaCallModule")
def declared(*, attrs: Mapping[str, Any]) -> Any:
    return [Partial(shape) for shape in attrs.get("output_shapes") or attrs["Sout"]]
