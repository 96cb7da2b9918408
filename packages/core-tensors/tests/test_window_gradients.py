"""The backward kernels of windows, whose code differs by tier and by shape, against their sums."""

import numpy as np
import pytest

import tailrace as tf
from op_cases import rand
from tailrace_tensors import _dispatch
from tailrace_tensors._kernels.nn import convolution, convolution_transposes


@pytest.fixture(autouse=True, params=["never", "always"])
def mode(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAILRACE_COMPILE", request.param)
        patch.setattr(convolution, "SCRATCH", 100)  # So that a small batch is several blocks.
        patch.setattr(convolution_transposes, "_BLOCK", 5)
        _dispatch.reset()
        yield
    _dispatch.reset()


@pytest.mark.parametrize(
    ("op", "product", "outputs"),
    [("Conv2D", "bhwc,co->bhwo", 5), ("DepthwiseConv2dNative", "bhwc,co->bhwco", 1)],
)
def test_convolution_over_blocks_of_a_batch(op, product, outputs):
    x, w = rand(6, 6, 7, 3), rand(3, 2, 3, outputs)
    inputs, result = product.split("->")
    grad = rand(*np.einsum(product, x[:, :2, :3], w[0, 0]).shape)
    dx, dw = np.zeros_like(x), np.zeros_like(w)
    for i, j in np.ndindex(3, 2):
        seen = np.s_[:, i : i + 3 : 2, j : j + 5 : 2]
        dx[seen] += np.einsum(f"{result},co->{inputs[:4]}", grad, w[i, j])
        dw[i, j] = np.einsum(f"{result},{inputs[:4]}->co", grad, x[seen])
    rest = {"out_backprop": grad.reshape(6, 2, 3, -1), "strides": [1, 2, 2, 1], "padding": "VALID"}
    got = getattr(tf.raw_ops, f"{op}BackpropInput")(input_sizes=x.shape, filter=w, **rest)
    np.testing.assert_allclose(got, dx, 1e-4, 1e-4)
    got = getattr(tf.raw_ops, f"{op}BackpropFilter")(input=x, filter_sizes=w.shape, **rest)
    np.testing.assert_allclose(got, dw, 1e-4, 1e-4)


@pytest.mark.parametrize(("size", "stride"), [(3, 2), (2, 3), (6, 2)])
def test_pooling_with_ties_and_padding(size, stride):
    x = rand(1, 7, 7, 2).round()
    x[0, :3, :3] = -np.inf  # The padding must not win even here.
    count = -(-7 // stride)
    grad, low = rand(1, count, count, 2), ((count - 1) * stride + size - 7) // 2
    to_max, to_mean = np.zeros_like(x), np.zeros_like(x)
    for i, j, c in np.ndindex(count, count, 2):
        seen = (0, *(slice(max(n * stride - low, 0), n * stride - low + size) for n in (i, j)), c)
        to_max[seen].flat[x[seen].argmax()] += grad[0, i, j, c]
        to_mean[seen] += grad[0, i, j, c] / x[seen].size
    window = {"ksize": [1, size, size, 1], "strides": [1, stride, stride, 1], "padding": "SAME"}
    got = tf.raw_ops.MaxPoolGrad(orig_input=x, orig_output=grad, grad=grad, **window)
    np.testing.assert_allclose(got, to_max, 1e-5, 1e-5)
    got = tf.raw_ops.AvgPoolGrad(orig_input_shape=x.shape, grad=grad, **window)
    np.testing.assert_allclose(got, to_mean, 1e-5, 1e-5)


def test_pooling_by_tiles_sends_a_tie_to_the_first():
    x, grad = rand(2, 4, 6, 3).round(), rand(2, 2, 2, 3)
    expected = np.zeros_like(x)
    for n, i, j, c in np.ndindex(grad.shape):
        seen = np.s_[n, 2 * i : 2 * i + 2, 3 * j : 3 * j + 3, c]
        expected[seen].flat[x[seen].argmax()] = grad[n, i, j, c]
    window = {"ksize": [1, 2, 3, 1], "strides": [1, 2, 3, 1], "padding": "VALID"}
    got = tf.raw_ops.MaxPoolGrad(orig_input=x, orig_output=grad, grad=grad, **window)
    np.testing.assert_array_equal(got, expected)
