"""Seeded random ops. Those that keep a state, or give other numbers, are in test_random.py."""

import numpy as np

from op_cases import Case, f32, f64, i32, i64, rand, text, u32, u64

SEED = {"seed": [7, -3]}
KEY = {"key": u64([2**63 + 5]), "counter": u64([2**64 - 2, 9]), "alg": 1}  # About to carry.
SOURCES = {"": SEED, "V2": KEY}
CASES = [
    *(
        Case(f"Stateless{name}{version}", dtype, shape=[3, 11], dtype=dtype, **source)
        for name in ("RandomUniform", "RandomNormal", "TruncatedNormal")
        for (version, source), dtypes in zip(
            SOURCES.items(), ("float32 bfloat16", "float64 float16")
        )
        for dtype in dtypes.split()
    ),
    Case("StatelessTruncatedNormal", "empty", shape=[0], **SEED),
    Case("StatelessRandomNormal", "scalar", shape=i32([]), **SEED),
    Case("StatelessRandomUniform", "long-seed", shape=[1], seed=[1, 2, 3]),
    Case("StatelessRandomUniformV2", "automatic", shape=[2], **KEY | {"alg": 3}),
    Case("StatelessRandomUniformV2", "threefry", shape=[2], **KEY | {"alg": 2}),
    Case("StatelessRandomUniformV2", "negative", shape=[-1], **KEY),
    Case("StatelessRandomUniformInt", "wide", shape=[5], minval=-(2**31), maxval=2**31 - 1, **SEED),
    Case(
        "StatelessRandomUniformIntV2", "long", shape=[3], minval=i64(-5), maxval=i64(2**40), **KEY
    ),
    Case("StatelessRandomUniformIntV2", "no-range", shape=[3], minval=1, maxval=1, **KEY),
    Case("StatelessRandomUniformFullInt", "int32", shape=[5], dtype="int32", **SEED),
    Case("StatelessRandomUniformFullIntV2", "uint64", shape=[3], **KEY),
    Case("StatelessRandomGetKeyCounter", "negative", **SEED),
    Case("StatelessRandomGetKeyCounterAlg", "long", seed=i64([2**40, 1])),
    Case("StatelessRandomGetAlg", "plain"),
    Case(
        "StatelessMultinomial",
        "masked",
        logits=f32([[0, 1, -np.inf, 0.5], [900, 901, 0, np.nan]]),
        num_samples=7,
        **SEED,
    ),
    Case("StatelessMultinomial", "no-classes", logits=rand(1, 0), num_samples=1, **SEED),
    Case("StatelessShuffle", "rows", value=rand(9, 2), **KEY),
    Case("StatelessShuffle", "strings", value=text(list("abcdef")), **KEY),
    Case("RandomIndexShuffle", "small", index=i32(range(6)), seed=[1, -2, 3], max_index=5),
    Case(
        "RandomIndexShuffle",
        "seeds",
        index=i64(5),
        seed=u32([[1, 2, 3], [4, 5, 6]]),
        max_index=i64([2**18, 2**62 + 2**40]),
        rounds=70,
    ),
    Case("RandomIndexShuffle", "beyond", index=6, seed=[1, 2, 3], max_index=5),
    Case(
        "RandomGammaGrad",
        "tails",
        alpha=f64([0.01, 0.01, 3, 3, 400]),
        sample=f64([0, 1e-30, 0.5, 20, 420]),
    ).within(1e-7),
    Case("SobolSample", "start", dim=3, num_results=5, skip=0),
    Case("SobolSample", "far", dim=40, num_results=2, skip=10**9, dtype="float64"),
    Case("SobolSample", "no-dimensions", dim=0, num_results=5, skip=0),
]
