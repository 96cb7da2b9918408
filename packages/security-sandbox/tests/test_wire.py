"""What a parent makes of the bytes that a worker sends."""

import io
import json
import random
import struct

import ml_dtypes
import numpy as np
import pytest

from tailrace_base.errors import ResourceExhaustedError
from tailrace_sandbox import Ragged, Sparse, _wire

VALUES = {
    "scalar": np.array(1.5, np.float32),
    "narrow": np.array([[1, 2]], ml_dtypes.bfloat16),
    "text": np.array([b"", b"a\0"], object),
    "empty": np.zeros((2, 0), np.int8),
    "ragged": Ragged(Ragged(np.arange(3), np.array([0, 1, 3])), np.array([0, 0, 2])),
    "sparse": Sparse(np.array([[1]]), np.array([True]), np.array([4])),
    "operation": None,
}


def received(data):
    return _wire.receive(io.BytesIO(data).readinto, 2**20)


def message(described, body=b""):
    text = json.dumps([{}, {"y": described}]).encode()
    return struct.pack("<QQ", len(text), len(body)) + text + body


def test_a_round_trip():
    header, values = received(b"".join(_wire.pack({"a": 1}, VALUES)))
    assert header == {"a": 1} and repr(values) == repr(VALUES)


def splits(*numbers):
    parts = [["uint8", [64]], ["int64", [len(numbers)]]]
    return message(["ragged", parts], bytes(64) + np.array(numbers).tobytes())


@pytest.mark.parametrize(
    "data",
    [
        struct.pack("<QQ", 2**40, 0),
        struct.pack("<QQ", 10**5, 0) + b"[" * 10**5,
        *(message([dtype, [1]], bytes(64)) for dtype in ("object", "resource", "variant", 7, [])),
        *(message(["int8", shape], bytes(8)) for shape in ([9], [-1], [1.0], [1] * 99, 1)),
        message(["string", [1]], struct.pack("<Q", 2**63)),
        splits(0, 64, 0, 64),
        splits(0, 65),
        splits(),
    ],
    ids=lambda data: str(len(data)),
)
def test_what_is_malformed(data):
    with pytest.raises(_wire.MALFORMED):
        received(data)


@pytest.mark.parametrize("data", [struct.pack("<QQ", 2, 2**60), message(["int8", [10**12, 0]])])
def test_what_is_too_large(data):
    with pytest.raises(ResourceExhaustedError):
        received(data)


def test_damage_gives_values_or_a_known_error():
    generator, whole, refused = random.Random(0), b"".join(_wire.pack({}, VALUES)), 0
    for _ in range(2000):
        data = bytearray(whole)
        data[generator.randrange(len(data))] = generator.choice(b'\0\xff09-[]",')
        try:
            received(data)
        except (*_wire.MALFORMED, EOFError, ResourceExhaustedError):
            refused += 1
    assert 0 < refused < 2000
