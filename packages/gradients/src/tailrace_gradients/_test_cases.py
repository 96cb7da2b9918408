"""`tf.test.TestCase`: unittest's class, with assertions on tensors and on nests of them."""

from __future__ import annotations

import contextlib
import operator
import random
import re
import tempfile
import unittest
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

import tailrace_tensors as tf
from tailrace_base import errors
from tailrace_formats import dtypes
from tailrace_tensors.random import set_seed

_SEED = 87654321  # TensorFlow's, so that a test draws the same numbers here.


def _value(x: Any) -> Any:
    if isinstance(x, (tf.SparseTensor, tf.IndexedSlices)):
        names = ("indices", "values", "dense_shape")
        return SimpleNamespace(**{name: _value(getattr(x, name)) for name in names})
    if isinstance(x, tf.RaggedTensor) or not tf.is_tensor(x):
        return x
    return x.numpy() if tf.executing_eagerly() else x.eval()


def _array(x: Any) -> np.ndarray:
    """An array that NumPy can compare: text is bytes, and narrow floats are float32."""
    array = np.asarray(tf.nest.map_structure(_value, x))
    if array.dtype.kind in "SU":
        return np.asarray(tf.constant(array))
    return array.astype("f") if array.dtype.kind == "V" else array


def _pairs(a: Any, b: Any, path: str = "") -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The arrays at each place of two nests, which must have the same form and shapes."""
    a, b = (x.to_list() if isinstance(x, tf.RaggedTensor) else x for x in (a, b))
    a, b = (
        x._asdict() if hasattr(x, "_asdict") and isinstance(y, Mapping) else x
        for x, y in ((a, b), (b, a))
    )
    if isinstance(a, Mapping) or isinstance(b, Mapping):
        if not (isinstance(a, Mapping) and isinstance(b, Mapping) and a.keys() == b.keys()):
            raise AssertionError(f"The keys of a{path} and b{path} differ: {a!r} and {b!r}.")
        keys = list(a)
    else:
        try:
            arrays = _array(a), _array(b)
            is_plain = not any(isinstance(x, Mapping) for y in arrays for x in y.flat[:1])
        except ValueError:  # Its rows differ in length.
            is_plain = False
        if is_plain:
            if arrays[0].shape != arrays[1].shape:
                raise AssertionError(
                    f"a{path} is {arrays[0].shape}, but b{path} {arrays[1].shape}."
                )
            yield path, *arrays
            return
        if len(a) != len(b):
            raise AssertionError(f"a{path} has {len(a)} items, but b{path} has {len(b)}.")
        keys = list(range(len(a)))
    for key in keys:
        yield from _pairs(a[key], b[key], f"{path}[{key!r}]")


def _bound(holds: Callable[[Any, Any], Any], sign: str) -> Callable[..., None]:
    def assertion(self: TestCase, a: Any, comparison_target: Any) -> None:
        a, limit = _array(a), _array(comparison_target)
        self.assertTrue(holds(a, limit).all(), f"Not all of {a} are {sign} {limit}.")

    assertion.__doc__ = f"Fail unless every element is {sign} the target."
    return assertion


class TestCase(unittest.TestCase):
    """Each test starts from the same random seeds."""

    def setUp(self) -> None:
        """Seed Python, NumPy and TensorFlow's ops."""
        super().setUp()
        for seed in (random.seed, np.random.seed, set_seed):
            seed(_SEED)

    def get_temp_dir(self) -> str:
        """A folder that lasts as long as this test."""
        if "_temp_dir" not in vars(self):
            self._temp_dir = self.enterContext(tempfile.TemporaryDirectory())
        return self._temp_dir

    def evaluate(self, tensors: Any) -> Any:
        """A nest with arrays in place of its tensors. In a graph, it uses the default session."""
        return tf.nest.map_structure(_value, tensors)

    def session(self, *args: Any, **kwargs: Any) -> contextlib.AbstractContextManager[Any]:
        """Eagerly, a block with something whose `run` is `evaluate`."""
        if not tf.executing_eagerly():
            raise RuntimeError("In a graph, use `with tf.compat.v1.Session():`.")
        return contextlib.nullcontext(SimpleNamespace(run=self.evaluate))

    cached_session = session

    def assertAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """Fail unless the shapes and the elements are equal. NaNs are equal to each other."""
        for path, x, y in _pairs(a, b):
            np.testing.assert_array_equal(x, y, f"{path} {msg or ''}")

    def assertAllClose(
        self, a: Any, b: Any, rtol: float = 1e-06, atol: float = 1e-06, msg: Any = None
    ) -> None:
        """Fail unless the shapes are equal, and `abs(a - b) <= atol + rtol * abs(b)`."""
        for path, x, y in _pairs(a, b):
            np.testing.assert_allclose(x, y, rtol, atol, err_msg=f"{path} {msg or ''}")

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-06,
        atol: float = 1e-06,
        float_rtol: float = 1e-06,
        float_atol: float = 1e-06,
        half_rtol: float = 0.001,
        half_atol: float = 0.001,
        bfloat16_rtol: float = 0.01,
        bfloat16_atol: float = 0.01,
        msg: Any = None,
    ) -> None:
        """`assertAllClose`, with the widest tolerances that either dtype has."""
        by_type = {
            "float32": (float_rtol, float_atol),
            "complex64": (float_rtol, float_atol),
            "float16": (half_rtol, half_atol),
            "bfloat16": (bfloat16_rtol, bfloat16_atol),
        }
        own = (by_type.get(np.asarray(self.evaluate(x)).dtype.name, (0, 0)) for x in (a, b))
        rtol, atol = map(max, (rtol, atol), *own)
        self.assertAllClose(a, b, rtol, atol, msg)

    def assertNotAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        """Fail if `assertAllEqual` would pass."""
        with self.assertRaises(AssertionError, msg=msg or "The values are equal."):
            self.assertAllEqual(a, b)

    def assertNotAllClose(
        self, a: Any, b: Any, rtol: float = 1e-06, atol: float = 1e-06, msg: Any = None
    ) -> None:
        """Fail if `assertAllClose` would pass."""
        with self.assertRaises(AssertionError, msg=msg or "The values are close."):
            self.assertAllClose(a, b, rtol, atol)

    assertAllLess, assertAllLessEqual = _bound(operator.lt, "<"), _bound(operator.le, "<=")
    assertAllGreater, assertAllGreaterEqual = _bound(operator.gt, ">"), _bound(operator.ge, ">=")

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: Any,
        upper_bound: Any,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        """Fail unless every element is between the bounds."""
        (self.assertAllGreater if open_lower_bound else self.assertAllGreaterEqual)(
            target, lower_bound
        )
        (self.assertAllLess if open_upper_bound else self.assertAllLessEqual)(target, upper_bound)

    def assertAllInSet(self, target: Any, expected_set: Any) -> None:
        """Fail unless every element is one of these."""
        self.assertEqual(np.setdiff1d(_array(target), _array(list(expected_set))).tolist(), [])

    def assertNear(self, f1: Any, f2: Any, err: float, msg: Any = None) -> None:
        """Fail unless the two differ by at most `err`, in each element."""
        self.assertAllClose(f1, f2, 0, err, msg)

    assertArrayNear = assertNear

    def assertShapeEqual(self, input_a: Any, input_b: Any, msg: Any = None) -> None:
        """Fail unless two arrays or tensors have the same shape."""
        self.assertEqual(tuple(input_a.shape), tuple(input_b.shape), msg)

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        """Fail unless the elements have this type."""
        found = np.asarray(self.evaluate(target)).dtype
        self.assertEqual(dtypes.as_dtype(found), dtypes.as_dtype(expected_dtype))

    def assertLen(self, container: Any, expected_len: int, msg: Any = None) -> None:
        """Fail unless it has so many items."""
        self.assertEqual(len(container), expected_len, msg)

    def assertEmpty(self, container: Any, msg: Any = None) -> None:
        """Fail if it has items."""
        self.assertLen(container, 0, msg)

    def assertNotEmpty(self, container: Any, msg: Any = None) -> None:
        """Fail unless it has items."""
        self.assertGreater(len(container), 0, msg)

    def assertBetween(self, value: Any, minv: Any, maxv: Any, msg: Any = None) -> None:
        """Fail unless `minv <= value <= maxv`."""
        self.assertTrue(minv <= value <= maxv, msg or f"{value} is not in [{minv}, {maxv}].")

    @contextlib.contextmanager
    def assertRaisesWithPredicateMatch(
        self, exception_type: Any, expected_err_re_or_predicate: Any
    ) -> Iterator[None]:
        """Fail unless a block raises an error that a pattern or a function accepts."""
        with self.assertRaises(exception_type) as caught:
            yield
        test, error = expected_err_re_or_predicate, caught.exception
        fits = test(error) if callable(test) else re.search(test, str(error))
        self.assertTrue(fits, f"{error!r} does not match {test!r}.")

    def assertRaisesOpError(self, expected_err_re_or_predicate: Any) -> Any:
        """`assertRaisesWithPredicateMatch`, for any error of an op."""
        return self.assertRaisesWithPredicateMatch(errors.OpError, expected_err_re_or_predicate)


def main(argv: list[str] | None = None) -> None:
    """Run the main module's tests, and exit."""
    unittest.main(argv=argv)
