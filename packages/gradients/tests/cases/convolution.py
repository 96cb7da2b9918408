import numpy as np

from op_cases import Script, rand

APART = (np.arange(24, dtype="f4") * 7 % 24).reshape(1, 2, 3, 2, 2)  # No small step makes a tie.
GRAD = rand(*APART.shape)
POOL = {"ksize": [1, 2, 2, 1, 1], "strides": [1] * 5, "padding": "SAME"}


def pooled(op):
    def run(tf):
        y = tf.raw_ops.MaxPool3D(input=APART, **POOL)
        return getattr(tf.raw_ops, op)(orig_input=APART, orig_output=y, grad=GRAD, **POOL)

    return Script(f"{op}-apart", run)


CASES = [pooled("MaxPool3DGrad"), pooled("MaxPool3DGradGrad")]
DIFFERENT = {"Conv2D-no-room": "TensorFlow's gradient is memory that it never wrote."}
DIFFERENT |= dict.fromkeys(
    ["MaxPool3DGrad-72", "MaxPool3DGradGrad-72"], "The numerical check's step moves a maximum."
)
