"""Network and image ops that TensorFlow cannot answer for eagerly on a CPU, against their sums."""

import struct
import zlib

import numpy as np
import pytest
from scipy.special import expit, ndtr

import tailrace as tf
from op_cases import f32, i32, i64, rand, text
from tailrace_formats import schemas
from tailrace_tensors._dispatch import op_function
from tailrace_tensors._kernels.nn import convolution

X, W, BIAS, SPREAD = rand(2, 4, 3, 2), rand(1, 1, 2, 2), rand(2), rand(2, low=0.1)
VALID = {"strides": [1, 1, 1, 1], "padding": "VALID"}


@pytest.fixture(autouse=True, params=["never", "always"])
def mode(request, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", request.param)


def run(op, **arguments):
    schema = schemas.find(op)
    attrs = {name: value for name, value in arguments.items() if name in schema.attrs}
    results = op_function(op)(*(arguments[argument.name] for argument in schema.inputs), **attrs)
    return [result.numpy() for result in tf.nest.flatten(results)]


def close(got, want):
    np.testing.assert_allclose(got, want, 1e-4, 1e-4)


@pytest.mark.parametrize("scratch", [1, 100, 400])
def test_convolution_in_blocks(scratch, monkeypatch):
    monkeypatch.setattr(convolution, "SCRATCH", scratch)
    x, w = rand(5, 6, 5, 2), rand(2, 2, 2, 3)
    want = sum(x[:, i : i + 5, j : j + 4] @ w[i, j] for i in (0, 1) for j in (0, 1))
    close(run("Conv2D", input=x, filter=w, **VALID)[0], want)


@pytest.mark.parametrize("op", ["Conv2D", "DepthwiseConv2dNative"])
def test_dilated_and_grouped_gradients_are_transposes(op):
    settings = {"strides": [1, 2, 1, 1], "dilations": [1, 1, 2, 1], "padding": "SAME"}
    x, w = rand(1, 5, 4, 4), rand(2, 3, 2 if op == "Conv2D" else 4, 2)
    (y,) = run(op, input=x, filter=w, **settings)
    settings["out_backprop"] = grad = rand(*y.shape)
    (dx,) = run(f"{op}BackpropInput", input_sizes=x.shape, filter=w, **settings)
    (dw,) = run(f"{op}BackpropFilter", input=x, filter_sizes=w.shape, **settings)
    close([np.vdot(x, dx), np.vdot(w, dw)], np.vdot(y, grad))


def test_fused_ops():
    moments = [BIAS, -BIAS, BIAS / 2, SPREAD]

    def normal(x):
        return (x - BIAS / 2) / np.sqrt(SPREAD + 1e-4) * BIAS - BIAS

    def fused(op, steps, args, **rest):
        return run(op, args=args, num_args=len(args), fused_ops=steps, **rest)[0]

    y = X @ W[0, 0]
    got = fused(
        "_FusedConv2D",
        ["FusedBatchNorm", "Relu6"],
        moments,
        input=X,
        filter=W,
        host_args=[],
        **VALID,
    )
    close(got, normal(y).clip(0, 6))
    got = fused(
        "_FusedDepthwiseConv2dNative",
        ["BiasAdd", "Add"],
        [BIAS, X],
        input=X,
        filter=W[..., :1],
        **VALID,
    )
    close(got, X * W[0, 0, :, 0] + BIAS + X)
    got = fused(
        "_FusedConv3D",
        ["BiasAdd", "LeakyRelu"],
        [BIAS],
        input=X[None],
        filter=W[None],
        strides=[1] * 5,
        padding="SAME",
    )
    close(got[0], np.maximum(y + BIAS, 0.2 * (y + BIAS)))
    z = y[0, 0] + BIAS
    tanh = np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3))
    for name, want in {"GeluExact": z * ndtr(z), "GeluApproximate": z * (1 + tanh) / 2}.items():
        close(
            fused(
                "_FusedMatMul", ["BiasAdd", name], [BIAS], a=X[0, 0], b=W[0, 0].T, transpose_b=True
            ),
            want,
        )
    named = dict(zip(["scale", "offset", "mean", "variance"], moments))
    got = run(
        "_FusedBatchNormEx", x=X, **named, side_input=[y], activation_mode="Relu", is_training=False
    )
    close(got[0], np.maximum(normal(X) + y, 0))


def test_ops_of_old_graphs():
    values, indices = run("TopK", input=f32([1, 5, 3]), k=2)
    assert (values.tolist(), indices.tolist()) == ([5, 3], [1, 2])
    moments = {"m": BIAS, "v": SPREAD, "beta": -BIAS, "gamma": SPREAD, "variance_epsilon": 0.5}
    for scaled in (False, True):
        (got,) = run(
            "BatchNormWithGlobalNormalization", t=X, scale_after_normalization=scaled, **moments
        )
        close(got, (X - BIAS) / np.sqrt(SPREAD + 0.5) * SPREAD**scaled - BIAS)


def test_second_gradient_with_argmax():
    argmax = i64([5, 2, 0, 23]).reshape(2, 1, 1, 2)
    (got,) = run(
        "MaxPoolGradGradWithArgmax", input=X, grad=X, argmax=argmax, ksize=[1, 4, 3, 1], **VALID
    )
    close(got.ravel(), X.ravel()[[5, 2, 24, 47]])


def test_ctc_loss_with_the_blank_first():
    logits = np.log(f32([[[0.5, 0.3, 0.2]], [[0.1, 0.6, 0.3]]]))
    labels = {"labels_indices": i64([[0, 0]]), "labels_values": i32([2])}
    loss, _ = run("CTCLossV2", inputs=logits, sequence_length=[2], **labels)
    close(np.exp(-loss), [0.5 * 0.3 + 0.2 * 0.1 + 0.2 * 0.3])


def cudnn_step(kind, fed, recalled, h, c):
    total = fed + recalled
    if kind == "lstm":
        c = expit(total[1]) * c + expit(total[0]) * np.tanh(total[2])
        return expit(total[3]) * np.tanh(c), c
    if kind == "gru":
        new = np.tanh(fed[2] + expit(total[0]) * recalled[2])
        return (1 - expit(total[1])) * new + expit(total[1]) * h, c
    return np.tanh(total[0]), c


@pytest.mark.parametrize(
    ("op", "kind", "gates"),
    [("CudnnRNN", "rnn_tanh", 1), ("CudnnRNNV2", "gru", 3), ("CudnnRNNV3", "lstm", 4)],
)
def test_two_bidirectional_cudnn_layers(op, kind, gates):
    x, h, c = rand(3, 2, 5), rand(4, 2, 2), rand(4, 2, 2, salt=1)
    matrices = [[rand(gates, 2, n, salt=i) for n in (5 if i < 2 else 4, 2)] for i in range(4)]
    biases = rand(4, 2, gates, 2)
    params = np.concatenate([*(m.ravel() for pair in matrices for m in pair), biases.ravel()])
    lengths = [3, 2] if op == "CudnnRNNV3" else [3, 3]
    given = {"input": x, "input_h": h, "input_c": c, "params": params, "sequence_lengths": lengths}
    got = run(op, **given, rnn_mode=kind, direction="bidirectional")
    h, c = h.copy(), c.copy()
    for layer in range(2):
        y = np.zeros((3, 2, 2, 2))
        for example, way in np.ndindex(2, 2):
            at = i, _ = 2 * layer + way, example
            for t in range(lengths[example])[:: -1 if way else 1]:
                fed, recalled = [matrices[i][0] @ x[t, example], matrices[i][1] @ h[at]] + biases[i]
                h[at], c[at] = cudnn_step(kind, fed, recalled, h[at], c[at])
                y[t, example, way] = h[at]
        x = y.reshape(3, 2, 4)
    for ours, want in zip(got, [x, h, c] if kind == "lstm" else [x, h]):
        close(ours, want)


@pytest.mark.parametrize("op", ["SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2"])
def test_random_boxes_vary_within_their_ranges(op):
    given = {"image_size": i32([50, 60, 3]), "bounding_boxes": f32([[[0, 0, 1, 1]]]), "seed": 1}
    boxes = [run(op, **given, min_object_covered=0.3, area_range=[0.1, 0.5]) for _ in range(9)]
    assert len({tuple(begin) for begin, _, _ in boxes}) > 1
    for begin, size, _ in boxes:
        assert (begin + size <= [50, 60, 0]).all() and 900 <= size[0] * size[1] <= 1500


def test_a_huge_pooling_window_costs_nothing():
    (got,) = run("MaxPool", input=X, ksize=[1, 2**30, 2**30, 1], strides=[1] * 4, padding="SAME")
    close(got, np.broadcast_to(X.max((1, 2), keepdims=True), X.shape))


def test_absurd_sizes_are_refused():
    with pytest.raises(tf.errors.ResourceExhaustedError):
        run("ResizeBilinear", images=X, size=[2**30, 2**30])
    png = run("EncodePng", image=np.zeros((1, 1, 3), np.uint8))[0]
    header = b"IHDR" + struct.pack(">II", 2**20, 2**20) + png[24:29]
    jpeg = run("EncodeJpeg", image=np.zeros((1, 1, 3), np.uint8))[0]
    for data in (
        png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
        jpeg.replace(b"\x08\0\1\0\1", b"\x08\xf0\0\xf0\0"),
        b"GIF89a\xff\xff\xff\xff\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;",
    ):
        with pytest.raises(tf.errors.InvalidArgumentError, match="over the limit"):
            run("DecodeImage", contents=text(data))
