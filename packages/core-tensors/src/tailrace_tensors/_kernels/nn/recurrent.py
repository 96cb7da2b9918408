"""The block LSTM and GRU ops. An LSTM's gates are packed as i, c, f, o, but as i, f, c, o in V2."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tailrace_tensors._kernels.nn.activations import sigmoid
from tailrace_tensors._kernels.nn.operands import require_rank, require_shape
from tailrace_tensors._runtime import Array, Namespace, check, kernel, lax

Arrays = tuple[Array, ...]


def scan(
    xp: Namespace, step: Callable[..., Any], state: Any, inputs: Arrays, reverse: bool = False
) -> Any:
    """`lax.scan` for either namespace. A step returns the new state and a tuple of arrays."""
    if xp is not np:
        return lax.scan(step, state, inputs, reverse=reverse)
    if not len(inputs[0]):
        _, outputs = step(state, [np.zeros(x.shape[1:], x.dtype) for x in inputs])
        return state, tuple(output[None][:0] for output in outputs)
    rows, order = [], np.s_[:: -1 if reverse else 1]
    for row in zip(*(x[order] for x in inputs)):
        state, outputs = step(state, row)
        rows.append(outputs)
    return state, tuple(map(np.stack, zip(*rows[order])))


def _reordered(op: str, gates: Sequence[Array]) -> Arrays:
    """From the op's order to i, c, f, o, or back."""
    i, c, f, o = gates
    return (i, f, c, o) if op.endswith("V2") else (i, c, f, o)


def _require_lstm(x: Array, cs: Array, h: Array, w: Array, *vectors: Array) -> None:
    require_shape((x.shape[-2], None), cs_prev=cs)
    units = cs.shape[1]
    require_shape(cs.shape, h_prev=h)
    require_shape((x.shape[-1] + units, 4 * units), w=w)
    require_shape((units,), wci=vectors[0], wcf=vectors[1], wco=vectors[2])
    require_shape((4 * units,), b=vectors[3])


def _lstm(
    xp: Namespace,
    gates: Arrays,
    before: Array,
    peepholes: Sequence[Array],
    bias: float,
    clip: float,
) -> Arrays:
    i, ci, f, o = gates
    if peepholes:
        i, f = i + before * peepholes[0], f + before * peepholes[1]
    i, ci, f = sigmoid(xp, i), xp.tanh(ci), sigmoid(xp, f + bias)
    cs = ci * i + before * f
    if clip > 0:
        cs = cs.clip(-clip, clip)
    o, co = sigmoid(xp, o + cs * peepholes[2] if peepholes else o), xp.tanh(cs)
    return i, cs, f, o, ci, co, co * o


def _lstm_grad(
    xp: Namespace, saved: Arrays, peepholes: Sequence[Array], cs_grad: Array, h_grad: Array
) -> tuple[Array, Arrays, Arrays]:
    """The gradients of the earlier cell state, the gates and the peepholes. Clipping is ignored."""
    before, i, cs, f, o, ci, co = saved
    do = o * (1 - o) * h_grad * co
    dcs = (1 - co * co) * h_grad * o + cs_grad + (do * peepholes[2] if peepholes else 0)
    gates = di, _, df, _ = (
        i * (1 - i) * dcs * ci,
        (1 - ci * ci) * dcs * i,
        f * (1 - f) * dcs * before,
        do,
    )
    if not peepholes:
        return dcs * f, gates, (xp.zeros(cs.shape[1], cs.dtype),) * 3
    seen = (di * before).sum(0), (df * before).sum(0), (do * cs).sum(0)
    return dcs * f + di * peepholes[0] + df * peepholes[1], gates, seen


@kernel("LSTMBlockCell", widen=True)
def lstm_cell(
    xp: Namespace, *inputs: Array, forget_bias: float, cell_clip: float, use_peephole: bool
) -> Arrays:
    x, cs, h, w, *peepholes, b = inputs
    require_rank(2, x=x)
    _require_lstm(*inputs)
    gates = xp.split(xp.hstack([x, h]) @ w + b, 4, 1)
    return _lstm(xp, gates, cs, peepholes * use_peephole, forget_bias, cell_clip)


@kernel("LSTMBlockCellGrad", widen=True)
def lstm_cell_grad(xp: Namespace, *inputs: Array, use_peephole: bool) -> Arrays:
    require_rank(2, x=inputs[0])
    _require_lstm(*inputs[:8])
    saved, peepholes = (inputs[1], *inputs[8:14]), inputs[4:7] * use_peephole
    cs_grad, gates, seen = _lstm_grad(xp, saved, peepholes, *inputs[14:])
    return cs_grad, xp.hstack(gates), *seen


def _active(xp: Namespace, length: Array, x: Array) -> Array:
    """Which steps come before `length`, shaped to broadcast over `[time, batch, units]`."""
    require_rank(0, seq_len_max=length)
    require_rank(3, x=x)
    check((length >= 0) & (length <= len(x)), f"seq_len_max must be from 0 to {len(x)}.")
    return xp.arange(len(x))[:, None, None] < length


@kernel("BlockLSTM", "BlockLSTMV2", widen=True)
def block_lstm(
    xp: Namespace,
    length: Array,
    *inputs: Array,
    op: str,
    cell_clip: float,
    use_peephole: bool,
    forget_bias: float = 0,
) -> Arrays:
    x, cs, h, w, *peepholes, b = inputs
    active = _active(xp, length, x)
    _require_lstm(*inputs)

    def step(state: Arrays, row: Arrays) -> tuple[Arrays, Arrays]:
        gates = _reordered(op, xp.split(row[0] + state[1] @ w[x.shape[2] :], 4, 1))
        outputs = _lstm(xp, gates, state[0], peepholes * use_peephole, forget_bias, cell_clip)
        return (outputs[1], outputs[6]), outputs

    _, outputs = scan(xp, step, (cs, h), (xp.tensordot(x, w[: x.shape[2]], 1) + b,))
    return tuple(xp.where(active, output, 0) for output in outputs)


@kernel("BlockLSTMGrad", "BlockLSTMGradV2", widen=True)
def block_lstm_grad(
    xp: Namespace, length: Array, *inputs: Array, op: str, use_peephole: bool
) -> Arrays:
    (x, cs, h, w), peepholes = inputs[:4], inputs[4:7] * use_peephole
    active = _active(xp, length, x)
    _require_lstm(*inputs[:8])
    *saved, hs, cs_grads, h_grads = (xp.where(active, value, 0) for value in inputs[8:])

    def step(state: Arrays, row: Arrays) -> tuple[Arrays, Arrays]:
        cs_grad, gates, seen = _lstm_grad(xp, row[2:], peepholes, *map(xp.add, state, row))
        packed = xp.hstack(_reordered(op, gates))
        return (cs_grad, packed @ w[x.shape[2] :].T), (packed, *seen)

    rows = cs_grads, h_grads, xp.concatenate([cs[None], saved[1]])[:-1], *saved
    state, (gates, *seen) = scan(xp, step, (xp.zeros_like(cs),) * 2, rows, reverse=True)
    xh = xp.concatenate([x, xp.concatenate([h[None], hs])[:-1]], 2)
    w_grad = xp.tensordot(xh, gates, [(0, 1), (0, 1)])
    return gates @ w[: x.shape[2]].T, *state, w_grad, *(s.sum(0) for s in seen), gates.sum((0, 1))


def _require_gru(x: Array, h: Array, w_ru: Array, w_c: Array, b_ru: Array, b_c: Array) -> None:
    require_rank(2, x=x)
    require_shape((len(x), None), h_prev=h)
    units = h.shape[1]
    require_shape((x.shape[1] + units, 2 * units), w_ru=w_ru)
    require_shape((x.shape[1] + units, units), w_c=w_c)
    require_shape((2 * units,), b_ru=b_ru)
    require_shape((units,), b_c=b_c)


@kernel("GRUBlockCell")
def gru_cell(xp: Namespace, *inputs: Array) -> Arrays:
    _require_gru(*inputs)
    x, h, w_ru, w_c, b_ru, b_c = inputs
    r, u = xp.split(sigmoid(xp, xp.hstack([x, h]) @ w_ru + b_ru), 2, 1)
    c = xp.tanh(xp.hstack([x, h * r]) @ w_c + b_c)
    return r, u, c, u * (h - c) + c


@kernel("GRUBlockCellGrad")
def gru_cell_grad(xp: Namespace, *inputs: Array) -> Arrays:
    _require_gru(*inputs[:6])
    x, h, w_ru, w_c, _, _, r, u, c, grad = inputs
    dc = grad * (1 - u) * (1 - c * c)
    dx_c, dhr = xp.split(dc @ w_c.T, [x.shape[1]], 1)
    dru = xp.hstack([dhr * h * r * (1 - r), grad * (h - c) * u * (1 - u)])
    dx_ru, dh = xp.split(dru @ w_ru.T, [x.shape[1]], 1)
    return dx_ru + dx_c, dh + dhr * r + grad * u, dc, dru
