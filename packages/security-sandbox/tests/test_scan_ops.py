"""The verdict on each op, by itself."""

import pytest

from scanned_models import graph_model, node, refused, save, text
from tailrace_formats import protos, schemas
from tailrace_graphs import supported_ops
from tailrace_sandbox._scanner import ops, scan

# Ops of TensorFlow 2.21 that reach outside their graph. Each also stands for its versions.
OUTSIDE = {
    "reads files": """ReadFile MatchingFiles MatchingFilesDataset ImmutableConst Restore
        RestoreSlice DTensorRestoreV2 LoadAndRemapMatrix GenerateVocabRemapping RecordInput Skipgram
        InitializeTableFromTextFile ReaderRead ReaderReadUpTo WholeFileReader TextLineReader
        TFRecordReader FixedLengthRecordReader LMDBReader TextLineDataset TFRecordDataset
        FixedLengthRecordDataset CSVDataset LMDBDataset SqlDataset LoadDataset SnapshotChunkDataset
        ListSnapshotChunksDataset SnapshotDatasetReader""",
    "writes files": """WriteFile Save SaveSlices MergeV2Checkpoints SaveDataset SnapshotDataset
        CacheDataset DatasetToTFRecord CreateSummaryFileWriter CreateSummaryDbWriter WriteSummary
        WriteAudioSummary WriteGraphSummary WriteHistogramSummary WriteImageSummary ImportEvent
        WriteRawProtoSummary WriteScalarSummary DumpTensor CalibrationStatisticsSaver""",
    "network": """RpcClient RpcCall RpcServer RpcServerRegister RpcServerStart DataServiceDataset
        RegisterDataset DistributedSave RemoteCall Send Recv _Send _HostRecv CollectiveReduce
        CollectiveGather CollectiveBcastSend NcclAllReduce NcclBroadcast""",
    "Python": "PyFunc PyFuncStateless EagerPyFunc",
    "process": "Abort SleepDataset SleepOp SleepIdentityOp Print FileSystemSetConfiguration",
    "program": "DatasetFromGraph DeserializeIterator XlaCustomCall XlaCallModule MlirPassthroughOp",
    "not known to be pure": "TPUExecute InfeedEnqueue GetSessionTensor SymbolicGradient",
}


@pytest.mark.parametrize("risk", OUTSIDE)
def test_ops_that_reach_outside_are_refused_with_their_risk(tmp_path, risk):
    names = [
        name
        for op in OUTSIDE[risk].split()
        for name in (op, f"Experimental{op}", f"{op}V2", f"{op}V3", f"{op}V4")
        if name == op or schemas.find(name)
    ]
    model = graph_model(
        *(node(f"n{op}", op) for op in names), node("y", "NoOp", *(f"^n{op}" for op in names))
    )
    findings = scan(save(tmp_path, model)).findings
    assert {f.op for f in findings if risk in f.risk} == set(names)
    assert all(map(schemas.find, names)) and not ops.PURE.intersection(names)


def test_every_kernel_is_classified():
    judged = ops.PURE | ops.GUARDED.keys()
    risks = {op: ops.risk_of(node("n", op)) for op in supported_ops() - judged}
    assert "WriteFile" in risks
    assert [op for op, risk in risks.items() if not risk or ops.UNKNOWN in risk] == []


def test_the_allowlist_has_only_tensorflows_ops_and_none_that_names_a_file():
    assert set(schemas.op_names()) >= ops.PURE
    assert len(ops.PURE - supported_ops()) > 300
    words = ("file", "path", "url", "address", "directory", "prefix", "module", "descriptor")
    naming = {
        op
        for op in ops.PURE
        for name in [*schemas.find(op).attrs, *(x.name for x in schemas.find(op).inputs)]
        if any(word in name for word in words)
    }
    assert naming == {"CTCBeamSearchDecoder", "TensorSliceDataset"}  # top_paths, and a hint.


@pytest.mark.parametrize(
    ("op", "name", "harmless", "harmful", "risk"),
    [
        ("FixedUnigramCandidateSampler", "vocab_file", "", "words.txt", "reads files"),
        ("DecodeProtoV2", "descriptor_source", "local://", "local://x", "reads files"),
        ("EncodeProto", "descriptor_source", b"bytes://\n\xff", "x/bytes://", "reads files"),
        ("DebugIdentityV2", "debug_urls", [], [b"", b"file://x"], "debugger"),
        ("DebugNanCount", "debug_urls", [], [b"grpc://127.0.0.1:1"], "debugger"),
        ("CopyHost", "debug_ops_spec", [], [b"DebugIdentity;file://x;0"], "debugger"),
    ],
)
def test_an_attribute_can_make_an_op_risky(op, name, harmless, harmful, risk):
    assert ops.risk_of(node("n", op)) is None
    assert ops.risk_of(node("n", op, **{name: harmless})) is None
    for value in (harmful, protos.AttrValue(placeholder="given")):
        assert risk in ops.risk_of(node("n", op, **{name: value}))


def test_printing_to_a_file_is_writing():
    assert ops.risk_of(node("n", "PrintV2", output_stream="file://x")) == "writes files"
    assert "process" in ops.risk_of(node("n", "PrintV2", output_stream="stderr"))


@pytest.mark.parametrize(("filename", "found"), [("", []), ("cache", ["CacheDataset"])])
def test_a_cache_may_be_in_memory_only(tmp_path, filename, found):
    nodes = node("d", "RangeDataset"), text("f", filename), node("y", "CacheDataset", "d", "f")
    assert refused(tmp_path, graph_model(*nodes)) == found
    assert refused(tmp_path, graph_model(*nodes, feed="f:0")) == ["CacheDataset"]


def test_a_custom_op_is_refused_unless_it_is_allowed(tmp_path):
    model = graph_model(node("y", "Tokenize"))
    [finding] = scan(save(tmp_path, model)).findings
    assert (
        str(finding) == "Tokenize at signature main > y: is not known to be pure: it is a custom op"
    )
    assert refused(tmp_path, model, allow_ops=["Tokenize"]) == []
