from numpy import inf, nan

from op_cases import Case, Script, f16, f32, i32, i64, rand, u8

EDGES, X, V = f32([-inf, -90, -1, -1e-5, 0, 3, 6, 7, 90, inf, nan]), rand(2, 3, 2, 4), rand(4)
FINITE, GRAD, LOGITS = EDGES[1:-2], rand(8), rand(3, 5) * 40
CASES = [
    *(
        Case(op, "edges", features=EDGES)
        for op in ("Relu", "Relu6", "Elu", "Selu", "Softplus", "Softsign", "LeakyRelu")
    ),
    *(
        Case(f"{op}Grad", "edges", gradients=GRAD, features=FINITE)
        for op in ("Relu", "Relu6", "Softplus", "Softsign", "LeakyRelu")
    ),
    *(Case(f"{op}Grad", "edges", gradients=GRAD, outputs=FINITE) for op in ("Elu", "Selu")),
    Case("Relu", "int32", features=i32([-1, 2**31 - 1])),
    Case("Relu6", "uint8", features=u8([1, 200])),
    Case("ReluGrad", "no-broadcast", gradients=V, features=f32([1])),
    *(Case("LeakyRelu", f"{alpha}", features=FINITE, alpha=alpha) for alpha in (-1.0, 2.0)),
    *(
        Case(op, label, logits=x)
        for op in ("Softmax", "LogSoftmax")
        for label, x in {
            "large": LOGITS,
            "masked": f16([[0, -inf, 1]]),
            "empty": LOGITS[:, :0],
            "scalar": f32(1),
        }.items()
    ),
    Case("SoftmaxCrossEntropyWithLogits", "broadcast", features=LOGITS, labels=rand(1, 5, low=0)),
    Case("SparseSoftmaxCrossEntropyWithLogits", "plain", features=LOGITS, labels=i32([4, 0, 2])),
    Case(
        "SparseSoftmaxCrossEntropyWithLogits", "masked", features=f32([[0, -inf]]), labels=i64([0])
    ),
    Case(
        "SparseSoftmaxCrossEntropyWithLogits", "bad-label", features=LOGITS, labels=i64([4, 5, 2])
    ),
    Case("L2Loss", "plain", t=X),
    Case("BiasAdd", "plain", value=X, bias=V),
    Case("BiasAdd", "nchw", value=X[0], bias=V[:2], data_format="NCHW"),
    Case("BiasAdd", "no-broadcast", value=X, bias=V[:1]),
    Case("BiasAddV1", "int32", value=i32([[1, 2]]), bias=i32([3, 4])),
    *(Case("BiasAddGrad", form, out_backprop=X, data_format=form) for form in ("NHWC", "NCHW")),
    Case("LRN", "plain", input=X, depth_radius=1, bias=2.0, alpha=0.3, beta=0.75),
    Case(
        "LRNGrad", "plain", input_grads=X[::-1], input_image=X, output_image=X / 3, depth_radius=2
    ),
]

CUBE, SPREAD = rand(2, 4, 2, 4), rand(4, low=0.1)
NORM = {"scale": V, "offset": rand(4, salt=1), "mean": rand(4, salt=2), "variance": SPREAD}
SAVED = {
    "y_backprop": CUBE[::-1],
    "x": CUBE,
    "scale": V,
    "reserve_space_1": -V,
    "reserve_space_2": SPREAD,
}


def first_three(op, label, **arguments):
    """The other outputs are scratch space."""
    return Script(f"{op}-{label}", lambda tf: getattr(tf.raw_ops, op)(**arguments)[:3])


CASES += [
    first_three("FusedBatchNorm", "inference", x=X, is_training=False, **NORM),
    first_three("FusedBatchNormV2", "half", x=f16(CUBE), data_format="NCHW", **NORM),
    first_three("FusedBatchNormV3", "average", x=X, exponential_avg_factor=0.25, **NORM),
    first_three("FusedBatchNormV3", "no-batch", x=X[:0], is_training=False, **NORM),
    first_three("FusedBatchNormV3", "wrong-channels", x=X, data_format="NCHW", **NORM),
    first_three("FusedBatchNormGrad", "training", **SAVED).within(1e-4),
    first_three("FusedBatchNormGradV2", "inference", is_training=False, **SAVED),
    first_three(
        "FusedBatchNormGradV3", "nchw", data_format="NCHW", reserve_space_3=f32(0), **SAVED
    ).within(1e-4),
]

TIED = rand(2, 300, dtype="int32", low=0, high=40)
CASES += [
    Case("TopKV2", "ties", input=f32([[1, 3, -0.0, 3, 0, -inf]]), k=5),
    Case("TopKV2", "long-ties", input=TIED, k=12, index_type="int64"),
    Case("TopKV2", "unsigned", input=u8([0, 255, 3]), k=3),
    Case("TopKV2", "none", input=LOGITS, k=0),
    Case("TopKV2", "too-many", input=LOGITS, k=6),
    Case("InTopK", "ties", predictions=f32([[1, 1, 1], [1, 2, 3]]), targets=i32([2, 0]), k=2),
    Case(
        "InTopKV2",
        "unfit",
        predictions=f32([[1, 2], [nan, 3], [0, 1]]),
        targets=i64([2, 1, 1]),
        k=i64(1),
    ),
    Case("NthElement", "reverse", input=LOGITS, n=1, reverse=True),
    Case("NthElement", "too-far", input=LOGITS, n=5),
    Case("IsotonicRegression", "batches", input=rand(2, 2, 4)),
    Case("IsotonicRegression", "ties", input=f32([[3, 3, 1, 2, 0], [1, 2, 3, 2, 5]])),
    Case("DataFormatDimMap", "negative", x=i32([[-4, -1], [1, 3]])),
    Case("DataFormatVecPermute", "pairs", x=i64([[1, 2], [3, 4], [5, 6], [7, 8]])),
    Case(
        "DataFormatVecPermute", "spatial", x=i32([1, 2, 3]), src_format="NDHWC", dst_format="WHDCN"
    ),
    Case(
        "ComputeAccidentalHits",
        "plain",
        true_classes=i64([[0, 3], [5, 2]]),
        sampled_candidates=i64([2, 0, 3]),
        num_true=2,
    ),
]

CTC = {"inputs": rand(6, 2, 4), "sequence_length": i32([6, 4])}


def ctc_loss(label, first, second, **options):
    indices = i64([[i, j] for i, row in enumerate([first, second]) for j in range(len(row))])
    labels = {"labels_indices": indices, "labels_values": i32(first + second)}
    return Case("CTCLoss", label, **CTC, **labels, **options)


CASES += [
    ctc_loss("repeats", [0, 0, 2], [1, 3]),
    ctc_loss("no-merge", [0, 0, 2], [1], ctc_merge_repeated=False),
    ctc_loss("collapse", [0, 0, 2], [1, 1, 1], preprocess_collapse_repeated=True),
    ctc_loss("no-path", [0], [1, 1, 1]),
    ctc_loss("too-long", [0], [0, 1, 0, 1, 0]),
    ctc_loss("too-long-ignored", [0], [0, 1, 0, 1, 0], ignore_longer_outputs_than_inputs=True),
    ctc_loss("after-padding", [3, 0], [1]),
    Case("CTCGreedyDecoder", "merge", **CTC, merge_repeated=True),
    Case("CTCGreedyDecoder", "blank", **CTC, blank_index=1),
    Case("CTCGreedyDecoder", "too-long", inputs=rand(2, 1, 3), sequence_length=i32([3])),
    Case(
        "CTCBeamSearchDecoder",
        "crowded",
        inputs=rand(9, 40, 5) * 2,
        sequence_length=[9] * 40,
        beam_width=5,
        top_paths=1,
    ),
    Case("CTCBeamSearchDecoder", "narrow", **CTC, beam_width=3, top_paths=2),
    Case("CTCBeamSearchDecoder", "wide", **CTC, beam_width=99, top_paths=3, merge_repeated=False),
]


def named(names, *shape):
    return {name: rand(*shape, salt=name) for name in names.split()}


LSTM = named("cs_prev h_prev", 2, 3) | named("wci wcf wco", 3) | {"w": rand(7, 12), "b": rand(12)}
STEPS = LSTM | {"seq_len_max": i64(3), "x": rand(3, 2, 4)}
KEPT = "i cs f o ci co cs_grad h_grad"
GRU = {
    "x": rand(2, 4),
    "h_prev": rand(2, 3),
    "w_ru": rand(7, 6),
    "w_c": rand(7, 3),
    "b_ru": rand(6),
    "b_c": rand(3),
}
RECURRENT = [
    Case("LSTMBlockCell", "peephole", x=rand(2, 4), **LSTM, use_peephole=True, cell_clip=0.5),
    Case(
        "LSTMBlockCellGrad",
        "peephole",
        x=rand(2, 4),
        **LSTM,
        **named(KEPT, 2, 3),
        use_peephole=True,
    ),
    Case("BlockLSTM", "plain", **STEPS),
    Case("BlockLSTMV2", "peephole", **STEPS, use_peephole=True),
    Script(
        "BlockLSTM-short", lambda tf: tf.raw_ops.BlockLSTM(**STEPS | {"seq_len_max": i64(2)})[6]
    ),
    Case("BlockLSTMGrad", "peephole", **STEPS, **named(f"{KEPT} h", 3, 2, 3), use_peephole=True),
    Case(
        "BlockLSTMGradV2",
        "short",
        **STEPS | {"seq_len_max": i64(2)},
        **named(f"{KEPT} h", 3, 2, 3),
        use_peephole=False,
    ),
    Case("GRUBlockCell", "plain", **GRU),
    Case("GRUBlockCell", "wrong-bias", **GRU | {"b_c": rand(1)}),
    Case("GRUBlockCellGrad", "plain", **GRU, **named("r u c d_h", 2, 3)),
]
CASES += [case.within(1e-3) for case in RECURRENT]
