"""What recorded cases cannot show: traced positions, messages, printing and limits."""

import time

import numpy as np
import pytest

import tailrace as tf
from op_cases import f32, i32, rand
from tailrace_formats import schemas
from tailrace_tensors._runtime import NotCompilable
from tailrace_tensors._runtime.ops import Op
from tailrace_tensors._runtime.registry import kernels
from tailrace_tensors._runtime.staging import Staged

ops = tf.raw_ops
X = rand(2, 3, 4)
COLUMN = {"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2}


def in_a_loop(name, inputs, **attrs):
    """A compiled function of a counter, which is traced as it is in a loop's body."""
    schema = schemas.find(name)
    op = Op(kernels()[name], schema, schema.defaults | {"T": tf.float32, "Index": tf.int32} | attrs)
    staged = Staged(lambda values: op.trace(inputs(values[0])), name, ())
    return lambda counter: staged([i32(counter)])


def column(t):
    return t * i32([0, 1]), (t + 1) * i32([0, 1]), i32([1, 1])


def test_a_traced_counter_picks_a_column():
    read = in_a_loop("StridedSlice", lambda t: [X, *column(t)], **COLUMN)
    write = in_a_loop("TensorStridedSliceUpdate", lambda t: [X, *column(t), f32(0)], **COLUMN)
    grad = in_a_loop("StridedSliceGrad", lambda t: [i32(X.shape), *column(t), X[:, 0]], **COLUMN)
    for t in (0, 2, -3):
        chosen = (np.arange(3) == t % 3)[:, None]
        np.testing.assert_array_equal(read(t)[0], X[:, t])
        np.testing.assert_array_equal(write(t)[0], X * ~chosen)
        np.testing.assert_array_equal(grad(t)[0], X[:, :1] * chosen)
    assert read(3) is read(-4) is None  # The check failed.


def test_a_traced_counter_moves_a_window():
    window = in_a_loop("Slice", lambda t: [X, t * i32([0, 0, 1]), i32([2, 3, 2])])
    np.testing.assert_array_equal(window(2)[0], X[..., 2:])
    assert window(3) is window(-1) is None


def test_a_slice_whose_size_is_traced_is_left_to_the_host():
    with pytest.raises(NotCompilable):
        in_a_loop("StridedSlice", lambda t: [X, *column(t)])(0)
    with pytest.raises(NotCompilable):
        in_a_loop("Slice", lambda t: [X, t * i32([0, 0, 1]), i32([2, 3, -1])])(0)


@pytest.mark.parametrize("mode", ["never", "always"])
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: ops.Assert(condition=False, data=["x is", [1, 2, 3, 4], True]),
            "assertion failed: [x is] [1 2 3...] [1]",
        ),
        (lambda: ops.Gather(params=X, indices=[[0, 2]]), "indices[0, 1] = 2 is not in [0, 2)"),
        (
            lambda: ops.CheckNumerics(tensor=[np.nan, np.inf], message="loss"),
            "loss : Tensor had Inf and NaN values",
        ),
    ],
)
def test_a_failed_check_names_the_values(call, message, mode, monkeypatch):
    monkeypatch.setenv("TAILRACE_COMPILE", mode)
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        call()
    assert message in raised.value.message


def test_printing(capsys):
    ops.PrintV2(input="é", output_stream="stdout", end="!")
    for _ in range(2):
        ops.Print(input=1, data=[[0.5, 2]], message="once: ", first_n=1)
    assert capsys.readouterr() == ("é!", "once: [0.5 2]\n")


def test_a_graph_cannot_print_to_a_file(tmp_path):
    with pytest.raises(tf.errors.InvalidArgumentError, match="output_stream"):
        ops.PrintV2(input="x", output_stream=f"file://{tmp_path}/log")
    assert not list(tmp_path.iterdir())


def test_timestamp():
    assert time.time() <= ops.Timestamp().numpy() <= time.time()


def test_parallel_concat():
    np.testing.assert_array_equal(ops.ParallelConcat(values=[X[:1], X[1:]], shape=X.shape), X)


def test_zeros_like_a_list_keeps_its_length():
    like = {"element_shape": [3, 4]}
    zeros = ops.ZerosLike(x=ops.TensorListFromTensor(tensor=X, **like))
    stacked = ops.TensorListStack(input_handle=zeros, element_dtype=tf.float32, **like)
    np.testing.assert_array_equal(stacked, np.zeros_like(X), strict=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda n: ops.Fill(dims=[n, n], value=1.0),
        lambda n: ops.BroadcastTo(input=1.0, shape=[n, n]),
        lambda n: ops.Tile(input=[[1.0]], multiples=[n, n]),
        lambda n: ops.Pad(input=[[1.0]], paddings=[[0, n], [0, n]]),
        lambda n: ops.RandomUniform(shape=[n, n], dtype=tf.float32),
    ],
)
def test_a_huge_result_is_refused(call):
    with pytest.raises(tf.errors.ResourceExhaustedError):
        call(2**20)
