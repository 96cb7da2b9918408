"""`tf.random`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.random import (
    Algorithm, Generator, all_candidate_sampler, categorical, create_rng_state,
    fixed_unigram_candidate_sampler, fold_in, gamma, get_global_generator,
    learned_unigram_candidate_sampler, log_uniform_candidate_sampler, normal, poisson,
    set_global_generator, set_seed, shuffle, split, stateless_binomial, stateless_categorical,
    stateless_gamma, stateless_normal, stateless_parameterized_truncated_normal, stateless_poisson,
    stateless_truncated_normal, stateless_uniform, truncated_normal, uniform,
    uniform_candidate_sampler,
)

__all__ = [
    "Algorithm", "Generator", "all_candidate_sampler", "categorical", "create_rng_state",
    "experimental", "fixed_unigram_candidate_sampler", "fold_in", "gamma", "get_global_generator",
    "learned_unigram_candidate_sampler", "log_uniform_candidate_sampler", "normal", "poisson",
    "set_global_generator", "set_seed", "shuffle", "split", "stateless_binomial",
    "stateless_categorical", "stateless_gamma", "stateless_normal",
    "stateless_parameterized_truncated_normal", "stateless_poisson", "stateless_truncated_normal",
    "stateless_uniform", "truncated_normal", "uniform", "uniform_candidate_sampler",
]

if TYPE_CHECKING:
    from tailrace.random import experimental
else:
    __getattr__ = fallback(__name__)
