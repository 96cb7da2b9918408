"""Activations, normalization, losses, ranking, recurrent cells and quantization."""

from __future__ import annotations

from typing import Any

from tailrace_tensors._shapes.notation import rule, rules
from tailrace_tensors._shapes.partial import ANY, Dims, Size, need

_BY_CHANNEL = "[_, c, *_] if data_format.startswith('NC') else [*_, _, c]"
_IMAGES = f"x & ({_BY_CHANNEL}) & blank(len(data_format))"
_MOMENTS = "_ if is_training and exponential_avg_factor == 1 else [c]"
_RANGE = "[] if axis == -1 else [x[axis]]"

rules({
    """DataFormatDimMap DataFormatVecPermute Elu FakeQuantWithMinMaxArgs
    FakeQuantWithMinMaxArgsGradient LeakyRelu Relu Relu6 Selu Softplus Softsign""": "x -> x",
    "EluGrad LeakyReluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad SoftsignGrad": "x, x -> x",
    "LogSoftmax Softmax": "x & [_, *_] -> x",
    "L2Loss": "-> []",
    "LRN": "x & [_, _, _, _] -> x",
    "LRNGrad": "x & [_, _, _, _], x, x -> x",
    "BiasAddV1": "[*b, n, c], [c] -> [*b, n, c]",
    "BiasAdd": f"x & ({_BY_CHANNEL}), [c] -> x.splice(1 if data_format == 'NCHW' else -1, c)",
    "BiasAddGrad": f"{_BY_CHANNEL} -> [c]",
    "BatchNormWithGlobalNormalization": "[b, h, w, c], [c], [c], [c], [c] -> [b, h, w, c]",
    "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx": (
        f"{_IMAGES}, [c], [c], {_MOMENTS}, {_MOMENTS} -> "
        "x.of_rank(len(data_format)).splice(data_format.index('C'), c), [c], [c], [c], [c], ANY"
    ),
    "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3": (
        f"{_IMAGES}, {_BY_CHANNEL}, [c], [c], [c] -> "
        "x.of_rank(len(data_format)).splice(data_format.index('C'), c), [c], [c], [0], [0]"
    ),
    "SoftmaxCrossEntropyWithLogits": "x, y -> (x | y).of_rank(2)[:1], (x | y).of_rank(2)",
    "SparseSoftmaxCrossEntropyWithLogits": "[b, c], [b] -> [b], [b, c]",
    "InTopK InTopKV2": "[b, _], [b] -> [b]",
    "IsotonicRegression": "x -> x, x",
    "ComputeAccidentalHits": "[_, num_true], [_] -> [_], [_], [_]",
    "CTCLoss CTCLossV2": "[t, b, c], [n, _], [n], [b] -> [b], [t, b, c]",
    "CTCGreedyDecoder": "[_, b, _], [b] -> [_, 2], [_], [2], [b, 1]",
    "CTCBeamSearchDecoder": "[_, b, _], [b] -> [_, 2], [_], [2], [b, top_paths]",
    # Recurrent cells.
    "GRUBlockCell": "[b, _], [_, n] -> [[b, n]] * 4",
    "GRUBlockCellGrad": "[b, i], [_, n], [_, m] -> [b, i], [b, n], [b, n], [b, m]",
    "LSTMBlockCell": "[b, _], [_, n] -> [[b, n]] * 7",
    "LSTMBlockCellGrad": "[b, _], [_, n] -> [b, n], [b, n * 4], [n], [n], [n]",
    "BlockLSTM BlockLSTMV2": "_, [t, b, _], _, _, _, _, _, _, [n] -> [[t, b, divide(n, 4)]] * 7",
    "BlockLSTMGrad BlockLSTMGradV2": (
        "_, x & [_, _, _], c & [_, _], h & [_, _], w & [_, _], [i], [f], [o], [b] -> "
        "x, c, h, w, [i], [f], [o], [b]"
    ),
    # Quantization.
    "FakeQuantWithMinMaxVars": "x, [], [] -> x",
    "FakeQuantWithMinMaxVarsGradient": "x, x, [], [] -> x, [], []",
    "FakeQuantWithMinMaxVarsPerChannel": "x & [*_, c], [c], [c] -> x",
    "FakeQuantWithMinMaxVarsPerChannelGradient": (
        "x & [*_, c] & upto(4), x, [c], [c] -> x, [c], [c]"
    ),
    "Dequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4": (
        f"x, r & ({_RANGE}), r -> x"
    ),
    "QuantizeAndDequantizeV4Grad": f"x, x, r & ({_RANGE}), r -> x, r, r",
    "QuantizeV2": f"x, ({_RANGE}) & r, r -> x, *[r.of_rank(int(axis != -1))] * 2",
})  # fmt: skip


@rule("TopK", "[*b, n]")
@rule("TopKV2", "[*b, n], size(k)")
def top_k(*, b: Dims, n: Size, k: Size) -> Any:
    need(not n < k, f"the last dimension must have at least {k} elements")
    return [*b, k], [*b, k]


@rule("NthElement", "[*b, length], size(n)")
def nth_element(*, b: Dims, length: Size, n: Size) -> Any:
    need(not length <= n, f"the last dimension must have more than {n} elements")
    return b


@rule("CudnnRNN CudnnRNNV2 CudnnRNNV3", "[t, b, _], [_, _, n] & h, c, [_]")
def cudnn_rnn(
    *, t: Size, b: Size, n: Size, h: Dims, c: Dims, op: str, direction: str, rnn_mode: str
) -> Any:
    cell = (c if op == "CudnnRNNV3" else h) if rnn_mode == "lstm" else []
    return [t, b, n * (2 if direction == "bidirectional" else 1)], h, cell, ANY, ANY
