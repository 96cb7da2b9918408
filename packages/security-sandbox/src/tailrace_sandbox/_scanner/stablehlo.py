"""Judges the StableHLO program in an XlaCallModule, by allowlists of ops and of custom calls."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tailrace_sandbox._scanner.bytecode import CUSTOM_CALLS, Module

_VERSIONED = """abs add after_all and atan2 batch_norm_(grad|inference|training) bitcast_convert
    broadcast(_in_dim)? call case cbrt ceil cholesky clamp compare complex composite concatenate
    constant convert convolution cosine count_leading_zeros create_token divide dot(_general)?
    dynamic_(broadcast_in_dim|conv|gather|iota|pad|reshape|slice|update_slice) (unary_)?einsum
    exponential(_minus_one)? fft floor func gather get_(dimension_size|tuple_element) if imag iota
    is_finite log(_plus_one)? logistic map maximum minimum multiply negate not optimization_barrier
    or pad partition_id popcnt power real(_dynamic_slice)? reduce(_precision|_window)? remainder
    replica_id reshape return reverse rng(_bit_generator)? round_nearest_(afz|even) rsqrt scatter
    select(_and_scatter)? set_dimension_size shift_(left|right_arithmetic|right_logical) sign sine
    slice sort sqrt subtract tanh? torch_index_select transpose triangular_solve tuple
    uniform_(de)?quantize while xor exp2 fma log2"""
_OPS = rf"""vhlo\.({"|".join(_VERSIONED.split())})_v\d {" ".join(map(re.escape, CUSTOM_CALLS))}
    builtin\.(module|unrealized_conversion_cast)
    sdy\.(constant|manual_computation|mesh|named_computation|propagation_barrier|reshard|return)
    sdy\.sharding_(constraint|group)"""
# LAPACK's older targets, without _ffi, take the sizes of their buffers on trust.
_TARGETS = r"""shape_assertion Sharding SPMD(FullToShard|ShardToFull)Shape annotate_device_placement
    xla\.sdy\.(FuncResultSharding|GlobalToLocalShape|LocalToGlobalShape|ShardingGroup)
    stablehlo\.dynamic_(reduce_window|rng_bit_generator|top_k|approx_top_k) mhlo\.(topk|erf|tan)
    (Approx)?TopK Eigh Qr LuDecomposition ProductOfElementaryHouseholderReflectors AllocateBuffer
    (lapack_[sdcz]|(cu|hip|oneapi)solver_)[a-z0-9]{4,6}_ffi (cu|hip)sparse_gtsv2_ffi
    (cu|hip|oneapi)_(threefry2x32_ffi|lu_pivots_to_permutation) (cpu|cu|hip)_(di|l)gamma_ffi"""


def _unlisted(names: Iterable[str], table: str) -> list[str]:
    pattern = re.compile("|".join(table.split()))
    return sorted(name for name in set(names) if not pattern.fullmatch(name))


def risk_of(data: bytes) -> str | None:
    """Why a module is refused, or None if it is pure."""
    try:
        module = Module(data)
        names = _unlisted(module.targets(), _TARGETS) + _unlisted(module.ops, _OPS)
    except ValueError as error:
        return f"carries a StableHLO program that the scanner cannot read: {error}"
    if not names:
        return None
    listed = ", ".join(f"{name:.60}" for name in names[:3])
    if any(re.search(r"callback|call_tf|^vhlo\.(send|recv|infeed|outfeed)", n) for n in names):
        return f"carries a StableHLO program that talks to its host: {listed}"
    return f"carries a StableHLO program that is not known to be pure: {listed}"
