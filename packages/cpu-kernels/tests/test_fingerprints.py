"""Fingerprints, beside those of FarmHash's own library."""

import farmhash
import numpy as np
import pytest

import tailrace_cpu as cpu

pytestmark = pytest.mark.skipif(not cpu.instruction_set(), reason="the kernels do not run here")


def test_every_length():
    rng = np.random.default_rng(0)
    strings = np.array([[rng.bytes(n) for n in range(300)] for _ in range(3)], object).T
    expected = [[farmhash.fingerprint64(string) for string in row] for row in strings]
    assert cpu.fingerprints(strings).tolist() == expected
    assert cpu.fingerprints(strings[:0]).shape == (0, 3)


def test_what_is_not_bytes_is_refused():
    with pytest.raises(TypeError, match="bytes"):
        cpu.fingerprints(np.array([b"a", 1], object))
