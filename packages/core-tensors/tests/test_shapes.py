"""Shape inference gives the answers that `tools/record_shapes.py` recorded from TensorFlow.

A tensor is written as its shape, such as `[?,3]`, or `?` if the rank is unknown. Then come
`>float32[2]` for each thing that a handle holds, and `=[1,?]` for known contents. An answer is the
outputs, or "error". Where TensorFlow's rule contradicts its own kernel, it is the real shapes,
which ours must fit: after "fits" if the rule gave others, after "refuses" if it raised, as we may.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tailrace_formats import dtypes, schemas
from tailrace_tensors import TensorShape
from tailrace_tensors._shapes.inference import ruled_ops
from tailrace_tensors.extend import Partial, infer, kernels

RECORDED = Path(__file__).parent / "shapes"
FILES = sorted(set(RECORDED.glob("*.json")) - {RECORDED / "chains.json"})
CHAINS = json.loads((RECORDED / "chains.json").read_text())

# TensorFlow refuses these only because a size is unknown, though the op can run.
ACCEPTED = {("MatrixDiagV3", "[?] []=[0] []=[3] []=[3] []"), ("RandomIndexShuffle", "[] [?] []")}

# Ops of which TensorFlow can answer no op case, under the test that runs them instead. An op on
# TF1 references is left out if it shares its kernel with an op that has a case.
TESTED_ELSEWHERE = {
    "core-tensors/tests/cases/math.py": "AccumulateNV2",
    "core-tensors/tests/cases/signal.py": "FFTND IFFTND IRFFTND RFFTND",
    "core-tensors/tests/test_arrays.py": "ParallelConcat Timestamp",
    "core-tensors/tests/test_nn_ops.py": """BatchNormWithGlobalNormalization CTCLossV2 CudnnRNN
        CudnnRNNV2 CudnnRNNV3 MaxPoolGradGradWithArgmax SampleDistortedBoundingBox
        SampleDistortedBoundingBoxV2 TopK _FusedBatchNormEx _FusedConv2D _FusedConv3D
        _FusedDepthwiseConv2dNative _FusedMatMul""",
    "core-tensors/tests/test_python_calls.py": "EagerPyFunc PyFunc PyFuncStateless",
    "core-tensors/tests/test_random.py": """Multinomial NonDeterministicInts
        ParameterizedTruncatedNormal RandomGamma RandomPoisson RandomPoissonV2 RandomShuffle
        RandomStandardNormal RandomUniform RandomUniformInt StatefulRandomBinomial
        StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomGammaV2
        StatelessRandomGammaV3 StatelessRandomPoisson TruncatedNormal""",
    "tailrace/tests/test_summary.py": """CloseSummaryWriter CreateSummaryFileWriter
        FlushSummaryWriter SummaryWriter WriteGraphSummary WriteHistogramSummary
        WriteRawProtoSummary WriteScalarSummary WriteSummary""",
    "graphs/tests/scenarios/control_flow.py": """Assign AssignAdd AssignSub
        DestroyTemporaryVariable IsVariableInitialized TemporaryVariable VariableV2""",
    "graphs/tests/scenarios/keras_models.py": "DisableCopyOnRead NoOp RestoreV2",
    "graphs/tests/scenarios/modules.py": "MutableDenseHashTable",
    "graphs/tests/scenarios/tensor_arrays.py": """StackCloseV2 StackPopV2 StackPushV2 StackV2
        TensorArrayCloseV3 TensorArrayConcatV3 TensorArrayGatherV3 TensorArrayGradV3
        TensorArrayGradWithShape TensorArrayReadV3 TensorArrayScatterV3 TensorArraySizeV3
        TensorArraySplitV3 TensorArrayV3 TensorArrayWriteV3""",
    "graphs/tests/test_saver_ops.py": "MergeV2Checkpoints SaveV2 ShardedFilename ShardedFilespec",
    "graphs/tests/test_old_ops.py": "DestroyResourceOp FakeParam Restore RestoreSlice Variable",
    "graphs/tests/test_stablehlo.py": "XlaCallModule",
}


def frozen(value):
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def tensors(text):
    def read(part):
        return frozen(json.loads(part.replace("?", "null")))

    for shape, held, value in re.findall(r"(\?|\[.*?\])(>[^= ]*)?(?:=(\[.*?\]))?(?: |$)", text):
        items = re.findall(r">(\w+)([^>]*)", held)
        elements = value and tuple(x.encode() if isinstance(x, str) else x for x in read(value))
        held = tuple((read(inner), dtypes.as_dtype(name)) for name, inner in items)
        yield Partial(read(shape), elements if value else None, held)


def attributes(op, recorded):
    def decode(kind, value):
        if kind.startswith("list"):
            return tuple(decode(kind[5:-1], item) for item in value)
        return {"type": dtypes.as_dtype, "tensor": np.array}.get(kind, frozen)(value)

    schema = schemas.find(op)
    implied = {x.type_attr: dtypes.int32 for x in schema.inputs if x.count_attr or not x.is_list}
    return implied | {name: decode(schema.attrs[name].kind, x) for name, x in recorded.items()}


def without_contents(outputs):
    return [output._replace(value=None) for output in outputs]


def disagreement(op, attrs, query, answer):
    try:
        ours = without_contents(infer(op, attributes(op, attrs), list(tensors(query))))
    except ValueError as error:
        return None if answer.startswith(("error", "refuses")) else str(error)
    theirs = list(tensors(answer))
    if answer.startswith(("fits", "refuses")):
        fit = (TensorShape(x.shape).is_compatible_with(y.shape) for x, y in zip(ours, theirs))
        return None if len(ours) == len(theirs) and all(fit) else f"{ours}"
    return None if answer != "error" and ours == theirs else f"{ours}"


def queries(path):
    for op, attrs, answers in json.loads(path.read_text()):
        yield from ((op, attrs, query, answer) for query, answer in answers.items())


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_infers_what_tensorflow_does(path):
    rows = [row for row in queries(path) if (row[0], row[2]) not in ACCEPTED]
    assert [(*row, ours) for row in rows if (ours := disagreement(*row))] == []


@pytest.mark.parametrize("label", CHAINS)
def test_sizes_pass_from_op_to_op(label):
    known = []
    for op, attrs, inputs, answer in CHAINS[label]:
        known.append(infer(op, attributes(op, attrs), [known[node][i] for node, i in inputs]))
        assert without_contents(known[-1]) == list(tensors(answer)), op


def test_every_kernel_has_a_rule():
    """The ops of tf.distribute, which TensorFlow lacks, get their shapes where they are added."""
    assert {op for op in kernels().keys() - ruled_ops() if not op.startswith("Tailrace")} == set()


def test_every_kernel_has_a_case():
    def takes_references(op):
        schema = schemas.find(op)
        return any(argument.is_ref for argument in (*schema.inputs, *schema.outputs))

    called = {row[0] for path in FILES if path.stem != "graph_only" for row in queries(path)}
    cased = {op for op in called & kernels().keys() if not takes_references(op)}
    shared = {kernels()[op].function for op in cased}
    twins = {op for op, k in kernels().items() if k.function in shared and takes_references(op)}
    excused = " ".join(TESTED_ELSEWHERE.values()).split()
    others = "tailrace_data", "tailrace_graphs"
    own = {op for op, k in kernels().items() if not k.function.__module__.startswith(others)}
    missing = own - cased - twins - set(excused)
    assert missing == set(), "Add a case, and run tools/record_shapes.py."
    assert all((RECORDED.parents[2] / path).exists() for path in TESTED_ELSEWHERE)


@pytest.mark.parametrize(
    ("op", "attrs", "inputs", "outputs"),
    [  # TensorFlow puts the first three in no new graph, and gets the last one wrong.
        ("TopK", {"k": 2}, "[?,5]", "[?,2] [?,2]"),
        ("RandomPoisson", {}, "[2]=[4,?] [3]", "[4,?,3]"),
        ("BatchNormWithGlobalNormalization", {}, "[2,5,5,?] [3] ? ? ?", "[2,5,5,3]"),
        ("RFFTND", {}, "[?,3,4] [2]=[5,8] [2]=[1,2]", "[?,5,5]"),
    ],
)
def test_rules_that_tensorflow_cannot_confirm(op, attrs, inputs, outputs):
    assert infer(op, attrs, list(tensors(inputs))) == list(tensors(outputs))


def test_an_error_names_the_op_and_the_shapes():
    with pytest.raises(ValueError, match=r"MatMul .* \[\?, 3\], \[4, 5\]: the sizes 4 and 3"):
        infer("MatMul", {}, [Partial((None, 3)), Partial((4, 5))])
    with pytest.raises(ValueError, match="MatMul takes 2 inputs, not 1"):
        infer("MatMul", {}, [Partial()])
    with pytest.raises(ValueError, match="no op named 'Matmul'"):
        infer("Matmul", {}, [])
    with pytest.raises(ValueError, match="past the limit of 254"):
        infer("Fill", {}, [Partial((2**40,)), Partial(())])


def test_nothing_is_known_of_an_op_without_a_rule():
    assert infer("ReaderReadV2", {}, [Partial(()), Partial(())]) == [Partial(), Partial()]


def test_inference_loads_on_first_use_and_needs_no_jax():
    program = """
import sys
from tailrace_tensors import extend
assert "tailrace_tensors._shapes" not in sys.modules
assert extend.infer("Neg", {}, [extend.Partial((2,))])[0].shape == (2,)
assert "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
