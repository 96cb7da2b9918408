"""The forward pass of cuDNN's recurrent layers, which TensorFlow runs only on a GPU.

`params` holds every layer's and direction's input and recurrent matrices, `[gates * units, inputs]`
each, and then their two biases in the same order. An LSTM's gates are i, f, c, o, and a GRU's are
r, z, h, with the reset gate applied after the product.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np

from tailrace_base.errors import UnimplementedError
from tailrace_tensors._kernels.nn.activations import sigmoid
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._kernels.nn.recurrent import Arrays, scan
from tailrace_tensors._runtime import Array, Namespace, check, kernel, require

_GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


def _cell(xp: Namespace, mode: str, fed: Array, recalled: Array, h: Array, c: Array) -> Arrays:
    if mode == "lstm":
        i, f, new, o = xp.split(fed + recalled, 4, 1)
        c = sigmoid(xp, f) * c + sigmoid(xp, i) * xp.tanh(new)
        return sigmoid(xp, o) * xp.tanh(c), c
    if mode == "gru":
        (r, z, new), (old_r, old_z, old) = xp.split(fed, 3, 1), xp.split(recalled, 3, 1)
        new = xp.tanh(new + sigmoid(xp, r + old_r) * old)
        return new + sigmoid(xp, z + old_z) * (h - new), c
    return (xp.tanh(fed + recalled) if mode == "rnn_tanh" else xp.maximum(fed + recalled, 0)), c


def _layer(
    xp: Namespace, mode: str, x: Array, active: Array, state: Arrays, params: Arrays, reverse: bool
) -> tuple[Arrays, Arrays]:
    """One direction of one layer. Past its length, an example keeps its state and gives zeros."""
    w, recurrent, bias, recurrent_bias = params

    def step(old: Arrays, row: Arrays) -> tuple[Arrays, Arrays]:
        new = _cell(xp, mode, row[0], old[0] @ recurrent.T + recurrent_bias, *old)
        return tuple(xp.where(row[1], *pair) for pair in zip(new, old)), (new[0] * row[1],)

    return scan(xp, step, state, (xp.tensordot(x, w.T, 1) + bias, active), reverse)


def _unpacked(params: Array, rows: int, units: int, widths: list[int]) -> Iterator[Arrays]:
    """The four parameters of each direction of each layer, given the widths of their inputs."""
    shapes = [(rows, n) for width in widths for n in (width, units)] + [(rows,)] * 2 * len(widths)
    ends = [0, *itertools.accumulate(map(math.prod, shapes))]
    require_shape((ends[-1],), params=params)
    parts = [params[start:end].reshape(shape) for start, end, shape in zip(ends, ends[1:], shapes)]
    matrices, biases = iter(parts), iter(parts[2 * len(widths) :])
    return zip(matrices, matrices, biases, biases)


@kernel("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3", widen=True)
def cudnn_rnn(
    xp: Namespace,
    x: Array,
    h: Array,
    c: Array,
    params: Array,
    lengths: Array = None,
    *,
    op: str,
    rnn_mode: str,
    input_mode: str,
    direction: str,
    dropout: float,
    is_training: bool,
    num_proj: int = 0,
    time_major: bool = True,
) -> Arrays:
    require_rank(3, input=x, input_h=h)
    c = c if rnn_mode == "lstm" else h
    if not time_major:
        x, h, c = (value.swapaxes(0, 1) for value in (x, h, c))
    ways, units = 1 + (direction == "bidirectional"), h.shape[2]
    skips = input_mode == "skip_input" or (input_mode == "auto_select" and x.shape[2] == units)
    require(
        not (skips or num_proj or (dropout and is_training and len(h) > ways)),
        "skipped inputs, projections and dropout between layers are not supported.",
        UnimplementedError,
    )
    require_shape((max(len(h) // ways, 1) * ways, x.shape[1], units), input_h=h, input_c=c)
    if lengths is None:
        lengths = xp.full(x.shape[1], len(x))
    require_shape(x.shape[1:2], sequence_lengths=lengths)
    check((lengths >= 0) & (lengths <= len(x)), f"sequence_lengths must be from 0 to {len(x)}.")
    active = (np.arange(len(x))[:, None] < lengths)[..., None]
    widths = [x.shape[2]] * ways + [units * ways] * (len(h) - ways)
    each = zip(zip(h, c), _unpacked(params, _GATES[rnn_mode] * units, units, widths))
    states = []
    for _ in range(len(h) // ways):
        runs = [_layer(xp, rnn_mode, x, active, *next(each), way == 1) for way in range(ways)]
        x = xp.concatenate([outputs for _, (outputs,) in runs], 2)
        states += [state for state, _ in runs]
    h, c = map(xp.stack, zip(*states))
    if not time_major:
        x, h, c = (value.swapaxes(0, 1) for value in (x, h, c))
    return (x, h, c if rnn_mode == "lstm" else 0, (), ())[: 4 + (op != "CudnnRNN")]
