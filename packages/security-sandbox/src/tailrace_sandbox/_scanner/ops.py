"""What each op can do outside its graph. An op that is not listed in pure_ops.txt is refused.

"Pure" means that it touches only tensors and the model's own state: variables, tables, queues and
random numbers. TensorFlow's `is_stateful` says nothing about that, so it is never consulted.
"""

from __future__ import annotations

import re
from importlib import resources
from typing import Any

from tailrace_formats import schemas
from tailrace_sandbox._scanner import stablehlo

READS, WRITES, NETWORK = "reads files", "writes files", "uses the network"
DEBUGGER = "sends tensors to a debugger, by file or network"
PYTHON = "runs Python"
PROCESS = "acts on the process: it can stop it, stall it or write to its log"
PROGRAM = "carries another program, which the scanner cannot see into"
UNKNOWN = "is not known to be pure"

_TABLE = (resources.files(__package__) / "pure_ops.txt").read_text("utf-8")
PURE = frozenset(re.sub("#.*", "", _TABLE).split())
SAVERS = frozenset({"Save", "SaveSlices", "SaveV2", "MergeV2Checkpoints"})
RESTORERS = frozenset({"Restore", "RestoreSlice", "RestoreV2"})  # Their first input is the path.
# These read only the files that one input names, and never take it for a pattern.
PATH_INPUTS = {
    **dict.fromkeys(("ReadFile", "TextLineDataset"), 0),
    **dict.fromkeys(("TFRecordDataset", "TFRecordDatasetV2", "CSVDataset", "CSVDatasetV2"), 0),
    **dict.fromkeys(("FixedLengthRecordDataset", "FixedLengthRecordDatasetV2"), 0),
    **dict.fromkeys(("InitializeTableFromTextFile", "InitializeTableFromTextFileV2"), 1),
}
# These keep their elements in memory if their second input is the constant "".
CACHES = frozenset({"CacheDataset", "CacheDatasetV2"})
_DEBUG_URLS = ("debug_urls", b"", DEBUGGER)
# These are pure if an attribute is absent, empty, or matches a pattern.
GUARDED = {
    "FixedUnigramCandidateSampler": ("vocab_file", b"", READS),
    **dict.fromkeys(
        ("DecodeProtoV2", "EncodeProto"), ("descriptor_source", b"(?s)local://|bytes://.*", READS)
    ),
    **dict.fromkeys(("Copy", "CopyHost"), ("debug_ops_spec", b"", DEBUGGER)),
    **dict.fromkeys(("DebugIdentity", "DebugIdentityV2", "DebugIdentityV3"), _DEBUG_URLS),
    **dict.fromkeys(("DebugNanCount", "DebugNumericSummary"), _DEBUG_URLS),
}
# Why the others are refused. Each word is a pattern, which also stands for versions of the op.
_RISKS = {
    READS: """ReadFile MatchingFiles(Dataset)? ImmutableConst (DTensor)?Restore(Slice)? RecordInput
        LoadAndRemapMatrix GenerateVocabRemapping InitializeTableFromTextFile Skipgram
        ReaderRead(UpTo)? (WholeFile|TextLine|TFRecord|FixedLengthRecord|LMDB)(Reader|Dataset)
        (CSV|Sql|Load|SnapshotChunk|ListSnapshotChunks)Dataset Snapshot(Nested)?DatasetReader""",
    WRITES: """WriteFile Save(Slices|Dataset)? MergeV2Checkpoints (Snapshot|Cache)Dataset DumpTensor
        DatasetToTFRecord CreateSummary(File|Db)Writer Write.*Summary ImportEvent
        (Close|Flush)?SummaryWriter CalibrationStatisticsSaver""",
    NETWORK: """Rpc.* DataServiceDataset RegisterDataset DistributedSave RemoteCall
        (_|_Host|Xla)?(Send|Recv) Collective.* _?Nccl.*""",
    PYTHON: "PyFunc(Stateless)? EagerPyFunc",
    PROCESS: "Abort Sleep(Dataset|Op|IdentityOp) Print FileSystemSetConfiguration",
    PROGRAM: "DatasetFromGraph DeserializeIterator XlaCustomCall MlirPassthroughOp",
}


def risk_of(node: Any) -> str | None:
    """Why a node is refused, whatever its inputs are, or None if it is pure."""
    op = node.op
    if op in PURE:
        return None
    if op in GUARDED:
        name, harmless, risk = GUARDED[op]
        values = _strings(node, name)
        if values is not None and all(not s or re.fullmatch(harmless, s) for s in values):
            return None
        return f"{risk}, as its attribute {name} is set"
    if op == "XlaCallModule":
        return stablehlo.risk_of(node.attr["module"].s if "module" in node.attr else b"")
    if op == "PrintV2" and any(b"://" in s for s in _strings(node, "output_stream") or ()):
        return WRITES
    if not schemas.find(op):
        return f"{UNKNOWN}: it is a custom op"
    for risk, words in _RISKS.items():
        if re.fullmatch(rf"(Experimental)?({'|'.join(words.split())})(V\d)?", op):
            return risk
    return UNKNOWN


def _strings(node: Any, name: str) -> list[bytes] | None:
    """The text in an attribute, or None if that is left for a function's caller to give."""
    if (value := node.attr.get(name)) is None:
        return []
    return None if value.HasField("placeholder") else list(value.list.s) or [value.s]
