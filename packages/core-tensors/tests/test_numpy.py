"""`experimental.numpy` gives NumPy's values and dtypes."""

import subprocess
import sys

import numpy as np
import pytest

import tailrace_tensors as tf
from tailrace_tensors.experimental import numpy as tnp

X = np.array([[0.5, -1.5, 2.25], [4, 0, -0.75]], "f")
N = np.array([[12, -3, 0], [5, 18, 1]])
V, CUBE, NANS = np.array([3, 1, 2]), np.arange(24.0).reshape(2, 3, 4), [1, np.nan, -np.inf, 4]
# For the names in each row, the arguments of each call.
CALLS = {
    """abs absolute arccos arccosh arcsin arcsinh arctan arctanh cbrt cos cosh deg2rad exp exp2
    expm1 isfinite isinf isnan isneginf isposinf log log10 log1p log2 logical_not negative
    positive rad2deg sign signbit sin sinc sinh sqrt square tan tanh conj conjugate real imag
    around round all any amax amin max min ptp sum prod mean std var cumsum cumprod count_nonzero
    argmax argmin sort argsort diff trace diag diagflat diagonal tril triu ravel transpose flip
    fliplr flipud rot90 squeeze atleast_1d atleast_2d atleast_3d nonzero where average copy array
    asarray asanyarray ascontiguousarray zeros_like ones_like""": [(X,), (N,)],
    "ceil floor fix fabs reciprocal": [(X,)],
    "angle abs real imag conj": [([1 + 2j, -3j],)],
    "nansum nanprod nanmean isneginf": [(NANS,)],
    """add subtract multiply divide true_divide floor_divide mod remainder divmod maximum minimum
    arctan2 hypot heaviside logaddexp logaddexp2 equal not_equal less less_equal greater
    greater_equal logical_and logical_or logical_xor isclose allclose array_equal append outer
    nextafter power""": [(X, 2), (X, V), (N, V), (2.5, V)],
    "add multiply maximum minimum less bitwise_and bitwise_or bitwise_xor": [(X > 0, N > 0)],
    "gcd lcm bitwise_and bitwise_or bitwise_xor": [(N, 6), (V, N)],
    "bitwise_not": [(N,), (X > 0,)],
    "float_power broadcast_arrays": [(N, V)],
    "isclose": [(NANS, NANS), (NANS, NANS, 0, 0, True)],
    "dot matmul": [(X, V), (V, V), (X, X.T), (V, CUBE), (X, CUBE)],
    "inner vdot": [(X, N)],
    "tensordot": [(X, CUBE), (V, V, 0)],
    "einsum": [("ij,j->i", X, V)],
    "polyval": [(V, X)],
    """sum prod mean std var max min all any argmax cumsum sort argsort flip expand_dims average
    count_nonzero""": [(CUBE % 5, 1), (CUBE % 5, -1)],
    "average": [(X, 1, V, True)],
    "var": [(X, 1, None, None, 1)],
    "around": [(X, 1), (N, -1)],
    "clip": [(X, 0, 1), (N, None, 2.5)],
    "zeros ones eye identity tri arange": [(3,)],
    "eye tri": [(2, 3, 1, int)],
    "arange": [(1, 2, 0.25), (5, 1), (5, 1, -2)],
    "linspace logspace": [(0, 1, 5), (0, 1, 4, False), (V, 4, 1), (0, 1, 0)],
    "full": [((2, 3), V), (2, 1.5)],
    "full_like": [(N, 2.5)],
    "diag tril triu diagonal trace diff roll repeat tile rot90": [(X, 1), (N, 2)],
    "meshgrid": [(V, V[:2])],
    "reshape": [(X, 6), (X, (3, -1), "F")],
    "swapaxes moveaxis": [(CUBE, 0, -1)],
    "broadcast_to tile": [(V, (2, 3))],
    "concatenate stack hstack vstack dstack": [([X, N],), ([V, V],)],
    "split hsplit vsplit dsplit": [(CUBE, 1), (CUBE, [1, 2])],
    "pad": [(X, 1, "constant"), (X, [[1, 0], [0, 2]], "reflect")],
    "where": [(X > 0, X, 0), (N, 1, 2.0)],
    "select": [([X > 1, X > 0], [N, -N], 7)],
    "compress": [([False, True], X, 0)],
    "take": [(X, [0, 4]), (X, [-1, 5], 1, None, "wrap")],
    "take_along_axis": [(X, np.array([[2], [-2]]), 1), (X, np.array([[1, 0, 1]]), 0)],
}


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        pytest.param(name, calls, id=name)
        for names, calls in CALLS.items()
        for name in names.split()
    ],
)
def test_matches_numpy(name, calls):
    for arguments in calls:
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(*arguments)
        results = getattr(tnp, name)(*arguments)
        for ours, theirs in zip(*map(tf.nest.flatten, (results, expected)), strict=True):
            np.testing.assert_allclose(ours.numpy(), theirs, rtol=2e-6, atol=1e-7, strict=True)


def test_finfo_takes_tensorflows_dtypes():
    assert tnp.finfo(tf.constant(1.0).dtype).eps == 2**-23


def test_random_values_have_their_shapes_and_ranges():
    from tailrace_tensors.experimental.numpy import random

    assert [random.randn(2, 3).shape, random.rand().shape, random.poisson(2, 4).shape] == [
        [2, 3],
        [],
        [4],
    ]
    assert set(random.randint(2, size=200).numpy()) == {0, 1}
    assert 3 <= random.uniform(3, 4).numpy() < 4


def test_tensors_can_be_made_to_behave_as_arrays():
    """The switch cannot be undone, so it has a process to itself."""
    code = """if True:
        import numpy as np, tailrace_tensors as tf
        from tailrace_tensors.experimental import numpy as tnp
        tnp.experimental_enable_numpy_behavior()
        a = np.arange(24, dtype="i").reshape(2, 3, 4)
        for text in '''x+0.5 2.5*x x<1.5 x.T x.astype("f")/2 x.reshape(4,-1) x.transpose(1,0,2)
            x@x[0,0] x[[1,-2]] x[:,[0,2],[1,3]] x[...,[0]] x[0,[1],1:] x[x>20] x.max(0)'''.split():
            ours, theirs = (eval(text, {"x": x}) for x in (tf.constant(a), a))
            np.testing.assert_array_equal(ours.numpy(), theirs, text, strict=True)
    """
    subprocess.run([sys.executable, "-c", code], check=True)
