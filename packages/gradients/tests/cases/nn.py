from op_cases import Case, Script, f32, rand

BENT, GRAD = f32([-1.5, -0.3, 0.4, 7]), rand(4)
SMOOTH = [
    *(
        Case(op, "smooth", features=BENT)
        for op in ("Relu", "Relu6", "Elu", "Selu", "Softplus", "Softsign", "LeakyRelu")
    ),
    *(
        Case(f"{op}Grad", "smooth", gradients=GRAD, features=BENT)
        for op in ("Relu", "Relu6", "LeakyRelu")
    ),
    *(Case(f"{op}Grad", "smooth", gradients=GRAD, outputs=BENT) for op in ("Elu", "Selu")),
    Case("BiasAddV1", "smooth", value=rand(2, 4), bias=GRAD),
]
X, SCALE, SPREAD, LOGITS = rand(2, 3, 2, 3), rand(3), rand(3, low=0.5), rand(2, 3)
MOMENTS = {"mean": SCALE.tolist(), "variance": SPREAD.tolist()}  # As lists, they hold still.


def first(op, label, **arguments):
    """An op's first output alone."""
    return Script(f"{op}-{label}", lambda tf: getattr(tf.raw_ops, op)(**arguments)[0])


def batch_norm_grad(op, **rest):
    def run(tf):
        x = tf.constant(X)
        mean, variance = tf.nn.moments(x, [0, 1, 2])
        saved = {"reserve_space_1": mean, "reserve_space_2": variance, **rest}
        return getattr(tf.raw_ops, op)(y_backprop=X[::-1] ** 2, x=x, scale=SCALE, **saved)[:3]

    return Script(f"{op}-own-moments", run).within(1e-4)


CASES = [
    *SMOOTH,
    first("FusedBatchNormV2", "smooth", x=X, scale=SCALE, offset=SPREAD, **MOMENTS).within(1e-4),
    batch_norm_grad("FusedBatchNormGrad"),
    batch_norm_grad("FusedBatchNormGradV3", reserve_space_3=0.0),
    Case("SoftmaxCrossEntropyWithLogits", "both", features=LOGITS, labels=rand(2, 3, low=0)),
    first(
        "SoftmaxCrossEntropyWithLogits",
        "smooth",
        features=LOGITS,
        labels=[[0.25, 0.75, 0.0], [0.0, 0.0, 1.0]],
    ),
    first(
        "CTCLoss",
        "smooth",
        inputs=rand(4, 2, 3),
        labels_indices=[[0, 0], [0, 1], [1, 0]],
        labels_values=[0, 1, 1],
        sequence_length=[4, 3],
    ),
    Case("IsotonicRegression", "smooth", input=f32([[1, 2, 0.5, -1], [3, 0, 1, 1.5]])),
    Case("NthElement", "shared", input=f32([[1, 2, 2, 3], [0, 0, 0, 5]]), n=1),
    Case(
        "MaxPoolWithArgmax",
        "smooth",
        input=X,
        ksize=[1, 2, 2, 1],
        strides=[1, 1, 1, 1],
        padding="SAME",
        include_batch_in_index=True,
    ),
]
