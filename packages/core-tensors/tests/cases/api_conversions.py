"""From Python's and NumPy's values to tensors, and from tensors to text, numbers and arrays."""

import numpy as np

from op_cases import Script, f16, f32, f64, i32, i64, u8, u64

FLOATS = ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
SHOWN = [1, True, "a", 2**40, 1e20, 1e-8, float("nan"), [], [[]], [[1.5, 2]], [[1], [2]], [[[1]]]]

# fmt: off
VALUES = {
    "int64-first": [np.int64(1), 2], "int64s": [np.int64(1), np.int64(2)], "uint8s": [np.uint8(1)],
    "wide-int64s": [np.int64(2**40)], "int64-arrays": [i64([1]), i64([2])],
    "int32-arrays": [i32([1])], "uint8-arrays": [u8([1]), u8([2])], "uint64-arrays": [u64([1])],
    "int64-scalar-arrays": [i64(1), i64(2)], "int32-then-float": [np.int32(1), 2.5],
    "int-array-then-floats": [i32([1]), [2.5]], "float64-first": [np.float64(1), 2],
    "float64-last": [1.0, np.float64(2)], "int-then-float64": [1, np.float64(2.5)],
    "float64-arrays": [f64([1])], "float16-arrays": [f16([1])], "float32-first": [np.float32(1), 2],
    "bool-arrays": [np.array([True])], "bool-then-int": [True, 2], "empty-arrays": [i64([])],
    "past-int64": 2**63, "least-int64": -(2**63), "past-float32": 1e40,
    "past-float32-in-a-list": [1.0, -1e40], "greatest-float32": 3.4028235e38,
    "infinite": [float("inf"), float("nan")], "range": range(3),
}
CALLS = {
    "scalar-text": lambda tf: [show(tf.constant(1.1, d)) for d in FLOATS for show in (repr, str)],
    "variable-text": lambda tf: [repr(tf.Variable(1.1, dtype=d)) for d in FLOATS],
    "text": lambda tf: [show(tf.constant(x)) for x in SHOWN for show in (repr, str)],
    "float-of-many": lambda tf: float(tf.constant([1.0, 2.0])),
    "int-of-none": lambda tf: int(tf.zeros([0])),
    "dlpack": lambda tf: np.from_dlpack(tf.constant(f32([[1, 2]]))),
    "backing-device": lambda tf: tf.constant(1).backing_device,
    "constant-of-another-dtype": lambda tf: tf.constant(tf.constant(1.0), tf.float64),
    "list-truncates-nothing": lambda tf: tf.constant([f32([1.5])], tf.int32),
    "list-to-dtype": lambda tf: [tf.constant([i64([1])], d) for d in (tf.uint8, tf.bfloat16)],
    "range-truncates-nothing": lambda tf: tf.range(2.5, dtype=tf.int32),
    "int64-shapes": lambda tf: [tf.eye(2, batch_shape=[np.int64(1)]),
                                tf.random.stateless_uniform(i64([2]), [1, 2]),
                                tf.random.Generator.from_seed(1).uniform(i64([2]))],
}
# fmt: on
CASES = [Script(label, call) for label, call in CALLS.items()]
CASES += [Script(label, lambda tf, x=x: tf.constant(x)) for label, x in VALUES.items()]
