"""Differentiate op cases, alike on TensorFlow and on tailrace.

A family is the cases of core-tensors' `cases/FAMILY.py` and those of `cases/FAMILY.py` here. A
case's sources are the NumPy arrays of floats that it gives to `tf.constant`, to `tf.Variable` or
to a raw op. A file here may also have `DIFFERENT = {case id: reason}`, to leave some out.
With TensorFlow, `tools/record_gradients.py FAMILY` records the answers that `test_rules.py` needs.
"""

import contextlib
import functools
import json
import os
import re
import runpy
from pathlib import Path

import numpy as np

import op_cases
from op_cases import rand

HERE = Path(__file__).parent
GIVEN = os.environ.get("TAILRACE_TEST_ANSWERS")
ANSWERS = Path(GIVEN, "gradients") if GIVEN else HERE / "answers"
FOLDERS = [op_cases.HERE / "cases", HERE / "cases"]
FAMILIES = sorted(
    {path.stem for path in (HERE / "cases").glob(f"{op_cases.PATTERN}.py")}
    | {family for family in op_cases.FAMILIES if not family.startswith("api_")}
)
# The step of the numerical check, and the error that it allows, for each precision.
STEPS = {"float64": (2**-20, 1e-5), "float32": (2**-7, 2e-2)}
WIDER = {"bfloat16": "float64", "float16": "float64", "float32": "float64"}
WIDER["complex64"] = "complex128"
# In a real program these have sizes that vary, unlike axes and shapes.
DATA = re.compile("indices|ids|labels|condition|partitions|splits|argmax")


@functools.cache
def load(family):
    """A family's cases by id."""
    files = [folder / f"{family}.py" for folder in FOLDERS]
    modules = [runpy.run_path(file) for file in files if file.exists()]
    listed = [case for module in modules for case in module.get("CASES", ())]
    cases = {case.id: case for case in listed}
    assert len(cases) == len(listed), f"{family}: ids repeat"
    return {id: case for id, case in cases.items() if id not in modules[-1].get("DIFFERENT", ())}


@functools.cache
def recorded(family):
    path = ANSWERS / f"{family}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def is_inexact(dtype):
    return "float" in dtype.name or "complex" in dtype.name


class Feeder:
    """Stands in for `tf` in a case, and asks `feed(array, is_variable)` for the case's inputs."""

    def __init__(self, tf, feed, wider):
        self._tf, self._feed, self._wider = tf, feed, wider
        self.raw_ops = type("RawOps", (), {"__getattr__": lambda _, op: self._raw_op(op)})()

    def __getattr__(self, name):
        return getattr(self._tf, name)

    def _raw_op(self, op):
        def convert(name, value):
            if isinstance(value, list):
                return [convert(name, item) for item in value]
            if isinstance(value, (np.ndarray, np.generic)):
                return self._feed(value, False) if DATA.search(name) else self.constant(value)
            return self._wider.get(value, value) if isinstance(value, str) else value

        call = getattr(self._tf.raw_ops, op)
        return lambda **arguments: call(**{k: convert(k, v) for k, v in arguments.items()})

    def constant(self, value, *rest, **options):
        if isinstance(value, (np.ndarray, np.generic)) and is_inexact(value.dtype) and not rest:
            return self._feed(value, False)
        return self._tf.constant(value, *rest, **options)

    def Variable(self, value):
        return self._feed(value, True)


class Call:
    """A case as a function of its inputs, which are widened for the precision "float64"."""

    def __init__(self, tf, case, precision=None):
        self.tf, self.case, self.precision, self.inputs = tf, case, precision, []
        self.wider = WIDER if precision == "float64" else {}

        def make(array, is_variable):
            array = np.asarray(array, self.wider.get(array.dtype.name))
            with contextlib.nullcontext() if tf.executing_eagerly() else tf.init_scope():
                self.inputs.append((tf.Variable if is_variable else tf.constant)(array))
            return self.inputs[-1]

        self.seeds = [self.noise(y, i) for i, y in enumerate(self._run(make))]

    def _run(self, feed):
        tf, case = self.tf, self.case
        feeder = Feeder(tf, feed, self.wider)
        if isinstance(case, op_cases.Case):
            result = getattr(feeder.raw_ops, case.op)(**case.arguments)
        else:
            result = case.run(feeder)
        leaves = [y for y in tf.nest.flatten(result, expand_composites=True) if tf.is_tensor(y)]
        return [tf.convert_to_tensor(y) for y in leaves if is_inexact(y.dtype)]

    def __call__(self, inputs):
        """The outputs that are floats or complex."""
        given = iter(inputs)
        return self._run(lambda array, is_variable: next(given))

    def noise(self, like, salt):
        return self.tf.constant(rand(*like.shape, dtype=like.dtype.name, low=-1, high=1, salt=salt))

    def gradients(self, inputs, seeds):
        """The gradient for each input, given those of the outputs."""
        sources = [x for x in inputs if is_inexact(x.dtype)]
        with self.tf.GradientTape() as tape:
            tape.watch(sources)
            outputs = self(inputs)
        found = iter(tape.gradient(outputs, sources, list(seeds)))
        return [next(found) if is_inexact(x.dtype) else None for x in inputs]

    def traced_gradients(self):
        """The same from a graph that knows no input's sizes. Variables are captured."""
        tf, count = self.tf, len(self.seeds)
        fed = self.seeds + [x for x in self.inputs if not isinstance(x, tf.Variable)]

        def function(*arguments):
            rest = iter(arguments[count:])
            inputs = [x if isinstance(x, tf.Variable) else next(rest) for x in self.inputs]
            return self.gradients(inputs, arguments[:count])

        specs = [tf.TensorSpec([None] * x.shape.rank, x.dtype) for x in fed]
        return tf.function(function, input_signature=specs, autograph=False)(*fed)

    def numerical_error(self, order, moving):
        """How far the derivatives of one order are from differences, as a share of what is allowed.

        Each input whose index is in `moving` goes along one direction, as the seeds do for the
        second order, and the results are summed with weights. So few evaluations are needed.
        """
        tf, count = self.tf, len(self.inputs)
        start = self.inputs + self.seeds
        moving = [*moving, *(range(count, len(start)) if order == 2 else ())]

        def function(*steps):
            point = list(start)
            for i, step in zip(moving, steps):
                point[i] = start[i] + tf.cast(step, start[i].dtype) * self.noise(start[i], f"x{i}")
            if order == 1:
                results = self(point[:count])
            else:
                found = self.gradients(point[:count], point[count:])
                results = [tf.convert_to_tensor(found[i]) for i in moving if i < count]
            sums = [tf.reduce_sum(y * self.noise(y, f"y{i}")) for i, y in enumerate(results)]
            return tf.add_n([tf.cast(tf.math.real(total), "float64") for total in sums])

        step, allowed = STEPS[self.precision]
        exact, numerical = map(
            np.ravel, tf.test.compute_gradient(function, [np.float64(0)] * len(moving), step)
        )
        with np.errstate(invalid="ignore"):
            return np.max(np.abs(exact - numerical) / (1 + np.abs(numerical))) / allowed


def summary(tf, gradient):
    """None, or a gradient's dtype, shape and values. Beyond 23, the values are folded into sums."""
    if gradient is None:
        return None
    tensor = tf.convert_to_tensor(gradient)
    name = tensor.dtype.name
    values = np.asarray(tensor.numpy(), "c16" if "complex" in name else "f8").ravel().view("f8")
    turns, places = np.divmod(np.arange(values.size), 23)
    folded = np.bincount(places, values * np.cos(turns)) / np.sqrt(np.bincount(places))
    kind = f"sparse {name}" if isinstance(gradient, tf.IndexedSlices) else name
    return [kind, list(tensor.shape), [float(f"{value:.6g}") for value in folded]]
