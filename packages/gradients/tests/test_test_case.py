"""Each assertion of `tf.test.TestCase` passes what it should, and fails the rest."""

import numpy as np
import pytest

import tailrace_tensors as tf
from tailrace_gradients import test
from tailrace_tensors import ragged, random

X, ROWS = tf.constant([1.0, 2.0]), ragged.constant([[1, 2], [3]])
ROWS_OF_CASES = [
    ("AllEqual", (X, [1, 2]), (X, [[1, 2]])),
    ("AllEqual", ([np.nan], [np.nan]), (tf.ones([2]), 1)),
    ("AllEqual", (tf.constant(["é"]), ["é"]), (tf.constant(["a"]), [b"b"])),
    ("AllEqual", (ROWS, [[1, 2], [3]]), (ROWS, [[1], [2, 3]])),
    ("AllClose", ({"a": [X, X[0]]}, {"a": [[1, 2 + 1e-6], 1]}), ({"a": X}, {"b": X})),
    ("AllClose", ([{"a": tf.Variable(1.0)}], [{"a": 1}]), (X, [1, 2.001])),
    ("AllCloseAccordingToType", (tf.constant(1, "bfloat16"), 1.005), (X[0], 1.005)),
    ("NotAllClose", (X, [1, 3]), (X, X)),
    ("NotAllEqual", (X, [1, 3]), (X, X)),
    ("AllLess", (X, 3), (X, 2)),
    ("AllGreaterEqual", (X, 1), (X, 2)),
    ("AllInRange", (X, 1, 2), (X, 1, 2, True)),
    ("AllInSet", (X, {1, 2, 3}), (X, {1})),
    ("Near", (1, 1.25, 0.25), (1, 1.5, 0.25)),
    ("ShapeEqual", (np.ones(2), X), (np.ones(3), X)),
    ("DTypeEqual", (X, np.float32), (X, np.float64)),
    ("Len", (X, 2), (X, 1)),
    ("Between", (1, 0, 1), (2, 0, 1)),
]


@pytest.mark.parametrize(
    ("name", "right", "wrong"), ROWS_OF_CASES, ids=[x[0] for x in ROWS_OF_CASES]
)
def test_assertion(name, right, wrong):
    assertion = getattr(test.TestCase(), f"assert{name}")
    assertion(*right)
    with pytest.raises(AssertionError):
        assertion(*wrong)


class TestAsABaseClass(test.TestCase):
    def tearDown(self):
        random.set_seed(None)

    def test_values_and_errors(self):
        with self.cached_session() as session:
            assert session.run({"x": X})["x"].tolist() == [1, 2]
        with self.assertRaisesOpError("Gather"):
            tf.gather(X, 5)

    def test_the_seeds_are_set(self):
        assert np.random.rand() == np.random.RandomState(87654321).rand()
