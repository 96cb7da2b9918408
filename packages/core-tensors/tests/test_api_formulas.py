"""What has no answer recorded from TensorFlow, and is checked against mathematics."""

import numpy as np
import pytest

import tailrace as tf
from op_cases import rand


@pytest.mark.parametrize("kind", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize(
    "arguments", [(None, None, None), ([5, 2], [0, -1], "ortho"), ([3, 6], [1, 2], "forward")]
)
def test_transforms_over_any_axes_are_numpys(kind, arguments):
    x = rand(2, 3, 4, dtype="float32" if kind == "rfft" else "complex64")
    ours, theirs = getattr(tf.signal, f"{kind}nd"), getattr(np.fft, f"{kind}n")
    np.testing.assert_allclose(ours(x, *arguments), theirs(x, *arguments), atol=1e-5)


def test_a_spectrum_is_hermitian_if_its_kernel_is_real():
    kernel = rand(4, dtype="complex64")
    tf.linalg.LinearOperatorCirculant(np.fft.fft(kernel.real)).assert_hermitian_spectrum()
    with pytest.raises(tf.errors.InvalidArgumentError, match="not Hermitian"):
        tf.linalg.LinearOperatorCirculant(np.fft.fft(kernel)).assert_hermitian_spectrum()


def test_the_eigenvectors_of_a_tridiagonal_matrix_fit_it():
    alpha, beta = rand(4).astype("complex64"), rand(3, dtype="complex64")
    matrix = np.diag(alpha) + np.diag(beta, 1) + np.diag(beta.conj(), -1)
    values, vectors = map(np.asarray, tf.linalg.eigh_tridiagonal(alpha, beta, False, "i", (1, 2)))
    np.testing.assert_allclose(values, np.linalg.eigvalsh(matrix)[1:3], atol=1e-5)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-5)


def test_a_structured_operator_never_builds_its_matrix():
    side = tf.linalg.LinearOperatorDiag(np.full(500, 2.0))
    ones = np.ones((500**2, 1))
    operator = tf.linalg.LinearOperatorKronecker([side, side])
    operator = tf.linalg.LinearOperatorLowRankUpdate(operator, ones)  # 4 I + 1 1', of 500 GB.
    np.testing.assert_allclose(operator @ ones, 4 + 500**2)
    np.testing.assert_allclose(operator.solve(ones), 1 / (4 + 500**2))
    np.testing.assert_allclose(
        operator.log_abs_determinant(), 500**2 * np.log(4) + np.log1p(500**2 / 4)
    )


def test_a_vocabulary_file_gives_the_weights_of_classes(tmp_path):
    (path := tmp_path / "words.csv").write_bytes(b"a,1\r\n\r\nb,c,0\r\nd,3\r\n")
    drawn = tf.random.fixed_unigram_candidate_sampler([[0], [2]], 1, 40, False, 3, str(path))
    np.testing.assert_allclose(drawn.true_expected_count, [[10], [30]])
    assert 1 not in drawn.sampled_candidates.numpy()
