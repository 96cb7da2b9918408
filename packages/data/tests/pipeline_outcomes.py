"""What a pipeline does, as plain values that TensorFlow's and tailrace's can be compared by."""

import json
import math
from pathlib import Path

import numpy as np

ANSWERS = Path(__file__).parent / "data/answers.jsonl"
MOST = 40  # Elements of one dataset.


def recorded():
    return dict(map(json.loads, ANSWERS.read_text().splitlines()))


def attempt(tf, compute):
    try:
        return plain(tf, compute())
    except (tf.errors.OpError, AttributeError, RuntimeError, TypeError, ValueError) as error:
        kinds = type(error).__mro__
        return next(
            k.__name__ for k in kinds if k.__name__.endswith("Error") and k.__name__[0] != "_"
        )


def elements(tf, iterator, most=MOST):
    """Each element, or the class of the error in its place."""
    found = []
    while len(found) < most:
        try:
            found.append(attempt(tf, lambda: next(iterator)))
        except StopIteration:
            break
    return found


def plain(tf, x):
    if isinstance(x, tf.data.Dataset):
        spec = plain(tf, x.element_spec)
        return {"spec": spec, "count": int(x.cardinality()), "elements": elements(tf, iter(x))}
    if isinstance(x, tf.RaggedTensor):
        return {"ragged": plain(tf, x.to_list()), "dtype": x.dtype.name}
    if isinstance(x, tf.SparseTensor):
        return {"sparse": plain(tf, [x.indices, x.values, x.dense_shape])}
    if isinstance(x, (tf.data.DatasetSpec, tf.data.IteratorSpec, tf.OptionalSpec)):
        return {type(x).__name__: plain(tf, x._element_spec)}
    if isinstance(x, tf.TypeSpec):
        return repr(x)
    if isinstance(x, (tf.Tensor, tf.Variable, np.ndarray, np.generic)):
        array = np.asarray(x)
        dtype = "string" if array.dtype.kind in "OS" else array.dtype.name
        return [dtype, list(array.shape), plain(tf, array.ravel().tolist())]
    if isinstance(x, dict):
        return {key: plain(tf, value) for key, value in sorted(x.items())}
    if isinstance(x, (list, tuple)):
        items = [plain(tf, item) for item in x]
        return {type(x).__name__: items} if isinstance(x, tuple) else items
    if isinstance(x, float):
        return x if math.isfinite(x) else str(x)
    return x.decode("latin-1") if isinstance(x, bytes) else x


def same(got, wanted):
    if isinstance(got, float) and isinstance(wanted, float):
        return math.isclose(got, wanted, rel_tol=1e-5, abs_tol=1e-6)
    if isinstance(got, dict) and isinstance(wanted, dict):
        return got.keys() == wanted.keys() and all(same(got[key], wanted[key]) for key in got)
    if isinstance(got, list) and isinstance(wanted, list):
        return len(got) == len(wanted) and all(map(same, got, wanted))
    return got == wanted


def assert_same(got, wanted):
    if not same(got, wanted):
        assert json.dumps(got) == json.dumps(wanted)
