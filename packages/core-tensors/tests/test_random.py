"""Random ops that keep a state, and those whose numbers are not TensorFlow's but whose laws are."""

import numpy as np
import pytest
from scipy import stats

import tailrace as tf
from op_cases import f32, f64, u64
from tailrace_tensors import _dispatch

ops = tf.raw_ops
SEEDS, SEED = {"seed": -11, "seed2": 22}, {"seed": [1, 2]}
KEY = {"key": u64([1]), "counter": u64([2, 3]), "alg": 1}
N = 4000


@pytest.fixture(params=["never", "always"])
def each_mode(request, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", request.param)


# The first two calls of each op in TensorFlow 2.21, with SEEDS.
SEQUENCES = {
    "RandomUniform": (
        {"shape": [3], "dtype": "float32"},
        [[0.041252, 0.546631, 0.644388], [0.475583, 0.8991, 0.236455]],
    ),
    "RandomStandardNormal": (
        {"shape": [3], "dtype": "float64"},
        [[1.23211, 0.836155, 0.974427], [-0.414991, 0.512287, 0.854604]],
    ),
    "TruncatedNormal": (
        {"shape": [3], "dtype": "float32"},
        [[-0.729296, 0.901556, 0.25711], [-0.722189, 0.982278, 1.246713]],
    ),
    "RandomUniformInt": (
        {"shape": [3], "minval": -50, "maxval": 50},
        [[-19, 9, -7], [-29, 47, 41]],
    ),
    "RandomShuffle": ({"value": [0, 1, 2, 3, 4, 5]}, [[3, 5, 1, 2, 4, 0], [3, 1, 4, 2, 0, 5]]),
    "Multinomial": ({"logits": [[0.0] * 50], "num_samples": 3}, [[16, 7, 23], [36, 35, 28]]),
}


@pytest.mark.parametrize("op", SEQUENCES)
def test_seeded_calls_follow_tensorflows_sequence(op, each_mode):
    arguments, expected = SEQUENCES[op]
    calls = [getattr(ops, op)(**arguments, **SEEDS).numpy().ravel() for _ in expected]
    np.testing.assert_allclose(calls, expected, atol=2e-6)


@pytest.mark.parametrize("op", ["RandomUniform", "NonDeterministicInts"])
def test_unseeded_states_differ(op):
    def first_call():
        _dispatch.reset()
        dtype = "float64" if op == "RandomUniform" else "int64"
        return getattr(ops, op)(shape=[4], dtype=dtype).numpy()

    assert (first_call() != first_call()).all()


def cut(low, high):
    return {"means": f64([1, 1]), "minvals": 1 + 2 * f64(low), "maxvals": 1 + 2 * f64(high)}


def binomial_on_a_variable(**arguments):
    handle = ops.VarHandleOp(dtype=tf.int64, shape=[3], shared_name="binomial")
    ops.AssignVariableOp(resource=handle, value=np.array([1, 2, 3]))
    return ops.StatefulRandomBinomial(resource=handle, algorithm=1, **arguments)


ALPHA, RATE, TRIALS = f32([0.3, 7]), f64([2.5, 1e9]), {"counts": f64([5, 900]), "probs": f64(0.3)}
GAMMAS, POISSONS = list(map(stats.gamma, ALPHA)), list(map(stats.poisson, RATE))
BINOMIALS = [stats.binom(5, 0.3), stats.binom(900, 0.3)]
LAWS = {  # Each draws N pairs, and has a law for each column.
    "gamma": (lambda: ops.RandomGamma(shape=[N], alpha=ALPHA, **SEEDS), GAMMAS),
    "gamma-seed": (lambda: ops.StatelessRandomGammaV2(shape=[N, 2], alpha=ALPHA, **SEED), GAMMAS),
    "gamma-key": (lambda: ops.StatelessRandomGammaV3(shape=[N, 2], alpha=ALPHA, **KEY), GAMMAS),
    "poisson-v1": (lambda: ops.RandomPoisson(shape=[N], rate=RATE, **SEEDS), POISSONS),
    "poisson": (lambda: ops.RandomPoissonV2(shape=[N], rate=RATE, **SEEDS), POISSONS),
    "poisson-seed": (
        lambda: ops.StatelessRandomPoisson(shape=[N, 2], lam=RATE, dtype="int64", **SEED),
        POISSONS,
    ),
    "binomial-seed": (
        lambda: ops.StatelessRandomBinomial(shape=[N, 2], **TRIALS, **SEED),
        BINOMIALS,
    ),
    "binomial-variable": (lambda: binomial_on_a_variable(shape=[N, 2], **TRIALS), BINOMIALS),
}


def assert_follow(columns, laws):
    """At five quantiles, the share of samples below is within four standard errors."""
    assert columns.shape == (len(laws), N)
    for samples, law in zip(columns, laws):
        cuts = law.ppf([0.05, 0.25, 0.5, 0.75, 0.95])
        np.testing.assert_allclose(
            (samples[:, None] <= cuts).mean(0), law.cdf(cuts), atol=2 / N**0.5
        )


@pytest.mark.parametrize("name", LAWS)
def test_samples_follow_their_law(name):
    draw, laws = LAWS[name]
    assert_follow(draw().numpy().T, laws)


@pytest.mark.parametrize(("low", "high"), [([-1, 9], [3, np.inf]), ([-np.inf, -60], [np.inf, -50])])
def test_cut_normals_follow_their_law(low, high, each_mode):
    laws = [stats.truncnorm(a, b, 1, 2) for a, b in zip(low, high)]
    rows = ops.ParameterizedTruncatedNormal(shape=[2, N], stdevs=f64(2), **cut(low, high), **SEEDS)
    columns = ops.StatelessParameterizedTruncatedNormal(
        shape=[N, 2], stddevs=f64(2), **cut(low, high), **SEED
    )
    assert_follow(rows.numpy(), laws)
    assert_follow(columns.numpy().T, laws)
