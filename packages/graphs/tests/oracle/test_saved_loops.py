"""TensorFlow runs and differentiates the branches and loops that tailrace saves."""

import numpy as np
import pytest
import tensorflow

import tailrace
from loop_cases import PROGRAMS, calls, derivatives, make, module, traced

# TensorFlow loses the gradient of a variable in nested control flow, even in a model of its own.
NESTED = "branch_in_loop", "loop_in_loop", "triangle"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    root, folder = module(tailrace), str(tmp_path_factory.mktemp("model"))
    for name in PROGRAMS:
        function = getattr(root, name).python_function
        setattr(root, f"{name}_step", traced(tailrace, derivatives(tailrace, function, root.w, 1)))
    tailrace.saved_model.save(root, folder)
    return tensorflow.saved_model.load(folder)


@pytest.mark.parametrize(
    ("name", "differentiator"),
    [(name, "ours") for name in PROGRAMS] + [(n, "theirs") for n in PROGRAMS if n not in NESTED],
)
def test_gradients(name, differentiator, loaded):
    tf = tensorflow
    function, w = make(tf, name)
    saved = getattr(loaded, f"{name}_step")
    if differentiator == "theirs":
        saved = derivatives(tf, getattr(loaded, name), loaded.w, 1)
    for got, want in zip(calls(tf, saved, loaded.w), calls(tf, derivatives(tf, function, w, 1), w)):
        for a, b in zip(tf.nest.flatten(got()), tf.nest.flatten(want()), strict=True):
            np.testing.assert_allclose(a, b, 1e-4, 1e-5)
