"""`tf.nn`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_tensors.linalg import l2_normalize
from tailrace_tensors.math import (
    approx_max_k, approx_min_k, in_top_k, log_softmax, sigmoid, softmax, softplus, softsign, tanh,
    top_k, zero_fraction,
)
from tailrace_tensors.nn import (
    atrous_conv2d, atrous_conv2d_transpose, avg_pool, avg_pool1d, avg_pool2d, avg_pool3d,
    batch_norm_with_global_normalization, batch_normalization, bias_add, collapse_repeated,
    compute_accidental_hits, compute_average_loss, conv1d, conv1d_transpose, conv2d,
    conv2d_transpose, conv3d, conv3d_transpose, conv_transpose, convolution, crelu,
    ctc_beam_search_decoder, ctc_greedy_decoder, ctc_loss, ctc_unique_labels, depth_to_space,
    depthwise_conv2d, depthwise_conv2d_backprop_filter, depthwise_conv2d_backprop_input, dilation2d,
    dropout, elu, embedding_lookup, embedding_lookup_sparse, erosion2d, fractional_avg_pool,
    fractional_max_pool, gelu, isotonic_regression, l2_loss, leaky_relu,
    local_response_normalization, log_poisson_loss, local_response_normalization as lrn, max_pool,
    max_pool1d, max_pool2d, max_pool3d, max_pool_with_argmax, moments, nce_loss, normalize_moments,
    pool, relu, relu6, safe_embedding_lookup_sparse, sampled_softmax_loss,
    scale_regularization_loss, selu, separable_conv2d, sigmoid_cross_entropy_with_logits, silu,
    softmax_cross_entropy_with_logits, space_to_batch, space_to_depth,
    sparse_softmax_cross_entropy_with_logits, sufficient_statistics, silu as swish,
    weighted_cross_entropy_with_logits, weighted_moments, with_space_to_batch,
)
from tailrace_tensors.random import (
    all_candidate_sampler, fixed_unigram_candidate_sampler, learned_unigram_candidate_sampler,
)

__all__ = [
    "all_candidate_sampler", "approx_max_k", "approx_min_k", "atrous_conv2d",
    "atrous_conv2d_transpose", "avg_pool", "avg_pool1d", "avg_pool2d", "avg_pool3d",
    "batch_norm_with_global_normalization", "batch_normalization", "bias_add", "collapse_repeated",
    "compute_accidental_hits", "compute_average_loss", "conv1d", "conv1d_transpose", "conv2d",
    "conv2d_transpose", "conv3d", "conv3d_transpose", "conv_transpose", "convolution", "crelu",
    "ctc_beam_search_decoder", "ctc_greedy_decoder", "ctc_loss", "ctc_unique_labels",
    "depth_to_space", "depthwise_conv2d", "depthwise_conv2d_backprop_filter",
    "depthwise_conv2d_backprop_input", "dilation2d", "dropout", "elu", "embedding_lookup",
    "embedding_lookup_sparse", "erosion2d", "experimental", "fixed_unigram_candidate_sampler",
    "fractional_avg_pool", "fractional_max_pool", "gelu", "in_top_k", "isotonic_regression",
    "l2_loss", "l2_normalize", "leaky_relu", "learned_unigram_candidate_sampler",
    "local_response_normalization", "log_poisson_loss", "log_softmax", "lrn", "max_pool",
    "max_pool1d", "max_pool2d", "max_pool3d", "max_pool_with_argmax", "moments", "nce_loss",
    "normalize_moments", "pool", "relu", "relu6", "safe_embedding_lookup_sparse",
    "sampled_softmax_loss", "scale_regularization_loss", "selu", "separable_conv2d", "sigmoid",
    "sigmoid_cross_entropy_with_logits", "silu", "softmax", "softmax_cross_entropy_with_logits",
    "softplus", "softsign", "space_to_batch", "space_to_depth",
    "sparse_softmax_cross_entropy_with_logits", "sufficient_statistics", "swish", "tanh", "top_k",
    "weighted_cross_entropy_with_logits", "weighted_moments", "with_space_to_batch",
    "zero_fraction",
]

if TYPE_CHECKING:
    from tailrace.nn import experimental
else:
    __getattr__ = fallback(__name__)
