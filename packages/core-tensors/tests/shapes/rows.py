"""What `tools/record_shapes.py` asks TensorFlow, beyond the calls that the op cases make."""

from dataclasses import dataclass

from op_cases import f32, i32, i64, rand, text, u64


@dataclass
class Ref:
    """A TF1 reference."""

    shape: list
    dtype: str = "float32"


@dataclass
class Handle:
    """A resource that holds floats."""

    shape: list
    inner: list


M, REF, IMAGES = rand(3, 2), Ref([3, 2]), rand(2, 5, 5, 3)
SAME = {"strides": [1, 2, 2, 1], "padding": "SAME"}
FUSED = {"args": [rand(3)], "fused_ops": ["BiasAdd"]}
ROW = {"begin": i32([1]), "end": i32([2]), "strides": i32([1])}
RNN = {"input": rand(4, 2, 3), "input_h": rand(1, 2, 5), "params": rand(9)}
RNN["input_c"] = RNN["input_h"]
DEEP, NORM = rand(2, 5, 5, 4), dict.fromkeys(["scale", "offset", "mean", "variance"], rand(4))

SEED, KEYS = {"seed": i32([1, 2])}, {"key": u64([1]), "counter": u64([1, 2]), "alg": 1}
SIZES, FLOW = {"shape": i32([4, 2])}, {"handle": Handle([2], [2]), "flow_in": 0.0}
BOUNDS = dict.fromkeys(["means", "minvals", "maxvals"], f32(1))
BOXES = {"image_size": i32([4, 4, 3]), "bounding_boxes": rand(1, 2, 4)}
FILE = {"file_pattern": "f", "tensor_name": "t", "dt": "float32"}
SAMPLING = {"true_classes": i64([[1], [2], [0]]), "num_true": 1, "num_sampled": 4, "unique": True}
LABELS = {"labels_indices": i64([[0, 0]]), "labels_values": i32([1])}

# Calls that no op case makes.
GRAPH_ONLY = [
    *(
        (op, {"dtype": "float32", "shape": shape})
        for op in ("Placeholder", "Variable", "VariableV2", "FakeParam")
        for shape in (None, [], [None, 3])
    ),
    *(("PlaceholderWithDefault", {"input": M, "shape": s}) for s in (None, [None, 2], [3])),
    *(
        (op, {"ref": REF, "value": value})
        for op in ("Assign", "AssignAdd", "AssignSub")
        for value in (M, rand(4))
    ),
    ("Assign", {"ref": REF, "value": rand(4), "validate_shape": False}),
    ("TemporaryVariable", {"shape": [3, 2], "dtype": "float32"}),
    ("DestroyTemporaryVariable", {"ref": REF, "var_name": "v"}),
    *((op, {"resource": Handle([], [2])}) for op in ("DestroyResourceOp", "DisableCopyOnRead")),
    ("MutableDenseHashTable", {"empty_key": i64(0), "value_dtype": "float32"}),
    *((op, {}) for op in ("NoOp", "Timestamp")),
    ("AccumulateNV2", {"inputs": [M, M], "shape": [3, 2]}),
    *((op, {**SIZES, "dtype": "float32"}) for op in ("RandomStandardNormal", "RandomUniform")),
    ("TruncatedNormal", {**SIZES, "dtype": "float32"}),
    ("NonDeterministicInts", SIZES),
    ("RandomUniformInt", {**SIZES, "minval": 0, "maxval": 3}),
    ("ParameterizedTruncatedNormal", {**SIZES, **BOUNDS, "stdevs": f32(1)}),
    ("RandomGamma", {**SIZES, "alpha": M}),
    ("RandomPoissonV2", {**SIZES, "rate": M}),
    ("RandomShuffle", {"value": M}),
    ("Multinomial", {"logits": M, "num_samples": 4}),
    ("StatelessParameterizedTruncatedNormal", {**SIZES, **SEED, **BOUNDS, "stddevs": f32(1)}),
    ("StatelessRandomBinomial", {**SIZES, **SEED, "counts": f32(3), "probs": f32(1)}),
    ("StatelessRandomGammaV2", {**SIZES, **SEED, "alpha": f32(1)}),
    ("StatelessRandomGammaV3", {**SIZES, **KEYS, "alpha": f32(1)}),
    ("StatelessRandomPoisson", {**SIZES, **SEED, "lam": f32(1), "dtype": "int32"}),
    (
        "StatefulRandomBinomial",
        {"resource": Handle([], [3]), "algorithm": 1, **SIZES, "counts": 3.0, "probs": 1.0},
    ),
    ("AllCandidateSampler", SAMPLING),
    *(
        (f"{kind}CandidateSampler", {**SAMPLING, "range_max": 9})
        for kind in ("FixedUnigram", "LearnedUnigram", "LogUniform", "Uniform")
    ),
    ("SampleDistortedBoundingBox", BOXES),
    ("SampleDistortedBoundingBoxV2", {**BOXES, "min_object_covered": 0.1}),
    ("Restore", FILE),
    ("RestoreSlice", {**FILE, "shape_and_slice": text("4 6 0,2:-")}),
    (
        "RestoreV2",
        {"prefix": "f", "tensor_names": ["a", "b"], "dtypes": ["float32"] * 2}
        | {"shape_and_slices": text(["", "4 6 -:1,3"])},
    ),
    ("StackV2", {"max_size": 3, "elem_type": "float32"}),
    ("StackPushV2", {"handle": Handle([2], [2]), "elem": M}),
    ("StackPopV2", {"handle": Handle([2], [2]), "elem_type": "float32"}),
    *((op, {"handle": Handle([2], [2])}) for op in ("StackCloseV2", "TensorArrayCloseV3")),
    *(
        ("TensorArrayV3", {"size": 3, "dtype": "float32", **attrs})
        for shape in ([2], [None])
        for attrs in ({"element_shape": shape}, {"identical_element_shapes": True})
    ),
    ("TensorArraySizeV3", FLOW),
    ("TensorArrayReadV3", {**FLOW, "index": 0, "dtype": "float32"}),
    *(("TensorArrayWriteV3", {**FLOW, "index": 0, "value": x}) for x in (rand(2), rand(3))),
    ("TensorArrayGatherV3", {**FLOW, "indices": [0, 1, 0], "dtype": "float32"}),
    ("TensorArrayScatterV3", {**FLOW, "indices": [0, 1, 2], "value": M}),
    ("TensorArrayConcatV3", {**FLOW, "dtype": "float32"}),
    ("TensorArraySplitV3", {**FLOW, "value": M, "lengths": i64([1, 2])}),
    ("TensorArrayGradV3", {**FLOW, "source": "g"}),
    ("TensorArrayGradWithShape", {**FLOW, "source": "g", "shape_to_prepend": i32([3, 4])}),
    ("CTCLossV2", {"inputs": rand(4, 2, 3), "sequence_length": i32([4, 3]), **LABELS}),
    (
        "MaxPoolGradGradWithArgmax",
        {"input": IMAGES, "grad": IMAGES, "ksize": [1, 2, 2, 1]}
        | SAME
        | {"argmax": rand(2, 3, 3, 3, dtype="int64")},
    ),
    *(
        (op, {"input": rand(2, 3, 4, dtype="complex64"), "fft_length": [3, 4], "axes": [1, 2]})
        for op in ("FFTND", "IFFTND", "IRFFTND")
    ),
    ("IsVariableInitialized", {"ref": REF}),
    ("CountUpTo", {"ref": Ref([], "int32"), "limit": 3}),
    ("RefIdentity", {"input": REF}),
    ("DebugGradientRefIdentity", {"input": REF}),
    ("StridedSliceAssign", {"ref": REF, "value": rand(1, 2), **ROW}),
    ("ParallelConcat", {"values": [rand(1, 2), rand(1, 2)], "shape": [2, 2]}),
    *(
        (op, {**RNN, **lengths, **attrs})
        for op, lengths in {
            "CudnnRNN": {},
            "CudnnRNNV2": {},
            "CudnnRNNV3": {"sequence_lengths": i32([4, 3])},
        }.items()
        for attrs in ({}, {"rnn_mode": "gru", "direction": "bidirectional"})
    ),
    ("_FusedMatMul", {"a": M, "b": M, "transpose_b": True, **FUSED}),
    ("_FusedDepthwiseConv2dNative", {"input": IMAGES, "filter": rand(2, 2, 3, 1), **SAME, **FUSED}),
    (
        "_FusedConv2D",
        {"input": IMAGES, "filter": rand(2, 2, 3, 3), "host_args": [rand(3)], "num_args": 1}
        | SAME
        | FUSED,
    ),
    (
        "_FusedConv3D",
        {"input": rand(1, 4, 4, 4, 2), "filter": rand(2, 2, 2, 2, 3), "strides": [1] * 5}
        | {"padding": "VALID", **FUSED},
    ),
    ("_FusedBatchNormEx", {"x": DEEP, "side_input": [DEEP], "is_training": False, **NORM}),
    (
        "XlaCallModule",
        {"args": [M], "version": 9, "module": "", "Sout": [[None, 2], None], "Tout": ["bool"] * 2},
    ),
]


def shape(tf, x, dtype="int32"):
    return tf.raw_ops.Shape(input=x, out_type=dtype)


def fill(tf, *dims):
    return tf.raw_ops.Fill(dims=dims[0] if len(dims) == 1 else tf.stack(dims), value=f32(0))


def reshape(tf, x, dims):
    return tf.raw_ops.Reshape(tensor=x, shape=dims)


def reread(tf, x):
    handle = tf.raw_ops.VarHandleOp(dtype="float32", shape=[None, 3])
    tf.raw_ops.ReadVariableOp(resource=tf.raw_ops.Identity(input=handle), dtype="float32")
    fill(tf, tf.raw_ops.VariableShape(input=handle))


def restack(tf, x):
    element = {"element_dtype": "float32", "element_shape": -1}
    items = tf.raw_ops.TensorListFromTensor(tensor=x, element_shape=shape(tf, x)[1:])
    tf.raw_ops.TensorListStack(input_handle=items, num_elements=5, **element)


# Graphs in which sizes pass from op to op as values. `x` has the shape [None, 4, 6].
CHAINS = {
    "shape": lambda tf, x: fill(tf, shape(tf, x)),
    "shapes": lambda tf, x: fill(tf, tf.raw_ops.ShapeN(input=[x, x[0]])[1]),
    "slice": lambda tf, x: fill(tf, shape(tf, x)[:2]),
    "pack": lambda tf, x: fill(tf, shape(tf, x)[0], shape(tf, x)[-1], 7),
    "concat": lambda tf, x: fill(tf, tf.concat([shape(tf, x)[:-1], [2, 3]], 0)),
    "cast": lambda tf, x: fill(tf, tf.cast(shape(tf, x, "int64"), "int32")),
    "flatten": lambda tf, x: reshape(tf, x, tf.stack([shape(tf, x)[0], 24])),
    "product": lambda tf, x: fill(tf, shape(tf, x)[0], shape(tf, x)[1] * shape(tf, x)[2] // 3 - 1),
    "reduce": lambda tf, x: reshape(tf, x, tf.stack([-1, tf.reduce_prod(shape(tf, x[0]))])),
    "gather": lambda tf, x: fill(tf, tf.gather(shape(tf, x[0]), i64([1, 0, 1]))),
    "unpack": lambda tf, x: fill(tf, *tf.unstack(shape(tf, x[0]))[::-1]),
    "size": lambda tf, x: fill(tf, tf.raw_ops.Size(input=x[0]), tf.raw_ops.Size(input=x)),
    "axes": lambda tf, x: tf.raw_ops.Sum(input=x, axis=tf.range(1, tf.raw_ops.Rank(input=x))),
    "paddings": lambda tf, x: tf.raw_ops.Pad(
        input=x, paddings=[[0, 0], [0, shape(tf, x)[1] % 3], [1, 1]]
    ),
    "default": lambda tf, x: fill(tf, tf.raw_ops.PlaceholderWithDefault(input=[2, 3], shape=[2])),
    "variable": reread,
    "list": restack,
}
