from op_cases import Case, Script, f32, i32, i64, rand


def window(padding="SAME", strides=(1, 1), **rest):
    return {"padding": padding, "strides": [1, *strides, 1], **rest}


def channels_first(op, *data, **arguments):
    """TensorFlow's CPU kernels lack NCHW, so it answers the same question in NHWC."""

    def run(tf):
        if tf.__name__ == "tensorflow":
            return getattr(tf.raw_ops, op)(**arguments).numpy().transpose(0, 3, 1, 2)
        moved = {name: arguments[name].transpose(0, 3, 1, 2) for name in data}
        for name in {"strides", "ksize", "dilations", "input_sizes"} & set(arguments):
            moved[name] = [arguments[name][axis] for axis in (0, 3, 1, 2)]
        if pads := arguments.get("explicit_paddings"):
            moved["explicit_paddings"] = pads[:2] + pads[6:] + pads[2:6]
        return getattr(tf.raw_ops, op)(**arguments | moved, data_format="NCHW")

    return Script(f"{op}-nchw", run).within(1e-4)


X, W, G = rand(2, 5, 4, 2), rand(3, 2, 2, 3), rand(2, 3, 2, 3)
X3, W3, G3 = rand(1, 3, 4, 3, 2), rand(2, 2, 2, 2, 2), rand(1, 3, 2, 3, 2)
STRIDED, IN_3D = window(strides=(2, 2)), window(strides=(1, 2, 1))
PADDED = window("EXPLICIT", (2, 1), explicit_paddings=[0, 0, 2, 0, 1, 2, 0, 0])
DEEP = rand(2, 3, 2, 6)
SUMS = [
    Case("Conv2D", "same", input=X, filter=W, **STRIDED),
    Case("Conv2D", "explicit", input=X, filter=W, **PADDED),
    Case("Conv2D", "dilated", input=X, filter=W, **window("VALID", dilations=[1, 2, 2, 1])),
    Case("Conv2D", "1x1-strided", input=X, filter=W[:1, :1], **STRIDED),
    Case("Conv2D", "1x1-padded", input=X, filter=W[:1, :1], **PADDED),
    Case("Conv2D", "groups", input=rand(1, 3, 3, 6), filter=W, **window()),
    Case("Conv2D", "group-each", input=X, filter=rand(2, 2, 1, 4), **STRIDED),
    Case("Conv3D", "same", input=X3, filter=W3, **IN_3D),
    Case("Conv", "batches", input=X3, filter=W, batch_dims=2, **STRIDED),
    Case("DepthwiseConv2dNative", "one", input=X, filter=W[..., :1], **window()),
    Case("DepthwiseConv2dNative", "multiplier", input=X, filter=W, **STRIDED),
    Case("DepthwiseConv2dNative", "1x1", input=X, filter=W[:1, :1], **STRIDED),
    Case("DepthwiseConv2dNative", "wide", input=X, filter=rand(10, 9, 2, 2), **STRIDED),
    Case("Conv2DBackpropInput", "same", input_sizes=X.shape, filter=W, out_backprop=G, **STRIDED),
    Case("Conv2DBackpropInput", "spatial", input_sizes=[5, 4], filter=W, out_backprop=G, **STRIDED),
    Case("Conv2DBackpropFilter", "same", input=X, filter_sizes=W.shape, out_backprop=G, **STRIDED),
    Case(
        "Conv3DBackpropInputV2", "same", input_sizes=X3.shape, filter=W3, out_backprop=G3, **IN_3D
    ),
    Case(
        "Conv3DBackpropFilterV2", "same", input=X3, filter_sizes=W3.shape, out_backprop=G3, **IN_3D
    ),
    Case(
        "DepthwiseConv2dNativeBackpropInput",
        "same",
        input_sizes=X.shape,
        filter=W,
        out_backprop=DEEP,
        **STRIDED,
    ),
    Case(
        "DepthwiseConv2dNativeBackpropFilter",
        "same",
        input=X,
        filter_sizes=W.shape,
        out_backprop=DEEP,
        **STRIDED,
    ),
]
# For a batch of several, TensorFlow repeats rows of the first image.
MIRRORED = {
    "input": X[:1],
    "paddings": i32([[0, 0], [1, 2], [2, 0], [0, 0]]),
    "filter": W,
    **STRIDED,
}
SUMS += [
    Case("FusedPadConv2D", "reflect", mode="REFLECT", **MIRRORED),
    Case("FusedResizeAndPadConv2D", "symmetric", size=[3, 6], mode="SYMMETRIC", **MIRRORED),
]
CASES = [case.within(1e-4) for case in SUMS] + [
    Case("Conv2D", "int32", input=i32(X * 9), filter=i32(W * 9), **STRIDED),
    Case("Conv2D", "no-batch", input=X[:0], filter=W, **STRIDED),
    Case("Conv2D", "no-room", input=X[:, :2], filter=W, **window("VALID")),
    Case("Conv2D", "too-small", input=X[:, :1], filter=W, **window("VALID")),
    Case("Conv2D", "wrong-channels", input=rand(1, 3, 3, 3), filter=W, **window()),
    Case("Conv2D", "zero-stride", input=X, filter=W, **window(strides=(0, 1))),
    Case("Conv2D", "batch-stride", input=X, filter=W, padding="SAME", strides=[2, 1, 1, 1]),
    Case(
        "Conv2DBackpropInput", "misfit", input_sizes=X.shape, filter=W, out_backprop=G, **window()
    ),
    channels_first("Conv2D", "input", input=X, filter=W, **PADDED),
    channels_first("DepthwiseConv2dNative", "input", input=X, filter=W, **STRIDED),
    channels_first(
        "Conv2DBackpropInput",
        "out_backprop",
        input_sizes=X.shape,
        filter=W,
        out_backprop=G,
        **STRIDED,
    ),
]

POOL, POOL_3D = {"ksize": [1, 3, 2, 1], **STRIDED}, {"ksize": [1, 2, 3, 2, 1], **IN_3D}
Y, TIES = G[..., :2], f32([1, 1, 0, 1, 1, 1, 0, 0, 1]).reshape(1, 3, 3, 1)


def pooled(op, x, grad, arguments):
    def run(tf):
        y = (tf.raw_ops.MaxPool3D if "3D" in op else tf.raw_ops.MaxPool)(input=x, **arguments)
        return getattr(tf.raw_ops, op)(orig_input=x, orig_output=y, grad=grad, **arguments)

    return Script(f"{op}-{x.size}", run)


def with_argmax(include):
    def run(tf):
        arguments = {"input": X, "include_batch_in_index": include, **POOL}
        y, argmax = tf.raw_ops.MaxPoolWithArgmax(**arguments)
        return y, argmax, tf.raw_ops.MaxPoolGradWithArgmax(grad=Y, argmax=argmax, **arguments)

    return Script(f"MaxPoolWithArgmax-{include}", run)


DILATION = {"input": X, "filter": W[..., 0], "rates": [1, 1, 2, 1], **STRIDED}
EDGES = {"row_pooling_sequence": i64([0, 2, 3, 5]), "col_pooling_sequence": i64([0, 1, 4])}
SEEDED = {"pooling_ratio": [1, 1.5, 1.3, 1], "deterministic": True, "seed": 3, "seed2": 4}
CASES += [
    Case("AvgPool", "same", value=X, **POOL),
    Case("AvgPool", "wider-than-input", value=X, ksize=[1, 99, 6, 1], **window()),
    Case("AvgPool3D", "same", input=X3, **POOL_3D),
    Case("AvgPoolGrad", "same", orig_input_shape=X.shape, grad=Y, **POOL),
    Case("AvgPool3DGrad", "same", orig_input_shape=X3.shape, grad=G3, **POOL_3D),
    Case("MaxPool", "same", input=X, **POOL),
    Case(
        "MaxPool",
        "unused-padding",
        input=X[:, :3, :3],
        ksize=[1, 3, 3, 1],
        **window("EXPLICIT", (2, 2), explicit_paddings=[0, 0, 0, 2, 0, 1, 0, 0]),
    ),
    Case("MaxPool", "channels", input=X, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID"),
    Case("MaxPool", "int8", input=(X * 60).astype("int8"), **POOL),
    Case("MaxPool", "no-batch", input=X[:0], **POOL),
    Case("MaxPool", "too-much-padding", input=X, ksize=[1, 2, 2, 1], **PADDED),
    Case("MaxPoolV2", "same", input=X, **POOL),
    Case("MaxPool3D", "same", input=X3, **POOL_3D),
    channels_first("MaxPool", "input", input=X, **POOL),
    channels_first("AvgPool", "value", value=X, **POOL),
    pooled("MaxPoolGrad", TIES, rand(1, 2, 2, 1), POOL),
    *(pooled(f"MaxPoolGrad{v}", X, Y, POOL) for v in ("", "V2")),
    *(pooled(f"MaxPoolGradGrad{v}", X, -X, POOL) for v in ("", "V2")),
    pooled("MaxPool3DGrad", X3, G3, POOL_3D),
    pooled("MaxPool3DGradGrad", X3, -X3, POOL_3D),
    *map(with_argmax, (False, True)),
    Case("Dilation2D", "same", **DILATION),
    Case("Dilation2DBackpropInput", "same", out_backprop=Y, **DILATION),
    Case("Dilation2DBackpropFilter", "same", out_backprop=Y, **DILATION),
    Case("FractionalMaxPool", "random", value=rand(1, 11, 7, 2), overlapping=True, **SEEDED),
    Case("FractionalAvgPool", "pseudo", value=rand(2, 11, 7, 1), pseudo_random=True, **SEEDED),
    Case(
        "FractionalAvgPoolGrad",
        "overlapping",
        orig_input_tensor_shape=i64(X.shape),
        out_backprop=Y,
        overlapping=True,
        **EDGES,
    ),
    Script(
        "FractionalMaxPoolGrad",
        lambda tf: tf.raw_ops.FractionalMaxPoolGrad(
            **dict(zip(["orig_output", *EDGES], tf.raw_ops.FractionalMaxPool(value=X, **SEEDED))),
            orig_input=X,
            out_backprop=rand(2, 3, 3, 2),
        ),
    ),
]
