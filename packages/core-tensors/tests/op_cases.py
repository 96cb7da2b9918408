"""Cases that run alike on TensorFlow and on tailrace, and the files that keep TensorFlow's answers.

Each module in `cases/` has a list `CASES`. `tools/record_answers.py` runs them on TensorFlow, and
`test_ops.py` compares. Random inputs follow TAILRACE_TEST_SEED, so the oracle can try fresh ones.
"""

import importlib.util
import json
import os
import zlib
from pathlib import Path

import ml_dtypes
import numpy as np

HERE = Path(__file__).parent
ANSWERS = Path(os.environ.get("TAILRACE_TEST_ANSWERS", HERE / "answers"))
# TAILRACE_TEST_FAMILIES is a pattern that picks some of the files, which is quicker than `-k`.
PATTERN = os.environ.get("TAILRACE_TEST_FAMILIES", "*")
FAMILIES = sorted(path.stem for path in (HERE / "cases").glob(f"{PATTERN}.py"))
SEED = int(os.environ.get("TAILRACE_TEST_SEED", "0"))
TOLERANCES = {"bfloat16": 3e-2, "float16": 5e-3, "float32": 1e-4, "complex64": 1e-4}


def _maker(dtype):
    return lambda value: np.array(value, dtype)


f16, bf16, f32, f64, c64, c128 = map(_maker, ["f2", ml_dtypes.bfloat16, "f4", "f8", "c8", "c16"])
i8, i16, i32, i64, u8, u16, u32, u64 = (_maker(f"{k}{n}") for k in "iu" for n in (1, 2, 4, 8))
boolean = _maker(bool)


def text(value):
    """Strings, as an object array of bytes."""
    encode = np.frompyfunc(lambda item: item.encode() if isinstance(item, str) else item, 1, 1)
    return np.array(encode(np.array(value, object)), object)


def rand(*shape, dtype="float32", low=-2, high=2, salt=0):
    """Uniform values that depend only on the arguments and the seed."""
    key = zlib.crc32(repr((shape, dtype, low, high, salt)).encode())
    real, imaginary = np.random.default_rng([SEED, key]).uniform(low, high, (2, *shape))
    if "int" in dtype or dtype == "bool":
        real = np.floor(real)
    return np.asarray(real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


class Script:
    """A function of the `tf` module that returns tensors, for work that takes several calls."""

    def __init__(self, label, function):
        self.id, self.run, self.tolerance = label, function, None

    def within(self, tolerance):
        """Allow this much error, relative to the value or to 1, in place of the dtype's own."""
        self.tolerance = tolerance
        return self


class Case(Script):
    """One call of `tf.raw_ops`. Arrays become tensors; a dtype is given by its name."""

    def __init__(self, op, label, /, **arguments):
        def convert(tf, value):
            if isinstance(value, list):
                return [convert(tf, item) for item in value]
            return tf.constant(value) if isinstance(value, (np.ndarray, np.generic)) else value

        def run(tf):
            return getattr(tf.raw_ops, op)(**{k: convert(tf, v) for k, v in arguments.items()})

        super().__init__(f"{op}-{label}", run)
        self.op, self.arguments = op, arguments


def load_cases(family):
    spec = importlib.util.spec_from_file_location(family, HERE / "cases" / f"{family}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert len({case.id for case in module.CASES}) == len(module.CASES), f"{family}: ids repeat"
    return module.CASES


def leaves(tf, value):
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(tf, item)]
    return [] if value is None else [tf.convert_to_tensor(value)]


def _plain(tensor):
    name = tensor.dtype.name
    array = np.asarray(tensor.numpy(), object if name == "string" else None).ravel()
    if name == "string":
        values = [item.decode("latin-1") for item in array]
    elif "complex" in name or "float" in name:
        parts = array.view(array.real.dtype) if "complex" in name else array
        values = [float(str(x)) for x in parts.astype("f8" if parts.itemsize == 8 else "f4")]
    else:
        values = array.astype("u8" if name == "uint64" else "i8").tolist()
    return [name, list(tensor.shape), values]


def outcome(tf, case):
    """The name of the error that a case raises, or the dtype, shape and values of each result."""
    try:
        return [_plain(tensor) for tensor in leaves(tf, case.run(tf))]
    except (tf.errors.OpError, ValueError, TypeError) as error:
        return {"error": type(error).__name__, "why": str(error)}


def write_answers(path, answers):
    kept = {key: a["error"] if isinstance(a, dict) else a for key, a in answers.items()}
    lines = (json.dumps({key: a}, separators=(",", ":"))[1:-1] for key, a in kept.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def assert_same_outcome(got, want, tolerance=None):
    if isinstance(got, dict) or isinstance(want, str):
        assert isinstance(got, dict) and got["error"] == want, f"got {got}, TensorFlow gave {want}"
        return
    assert [result[:2] for result in got] == [result[:2] for result in want]
    for (name, _, ours), (_, _, theirs) in zip(got, want):
        if "float" in name or "complex" in name or (tolerance and "int" in name):
            error = tolerance or TOLERANCES.get(name, 1e-9)
            relative = error if "int" not in name else 0
            np.testing.assert_allclose(ours, theirs, relative, error if tolerance else error / 10)
        else:
            assert ours == theirs
