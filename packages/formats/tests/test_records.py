"""TFRecord framing."""

import io

import pytest

from tailrace_base.errors import DataLossError, ResourceExhaustedError
from tailrace_formats import frame_record, read_records
from tailrace_formats._checksums import checksum

# TensorFlow's TFRecordWriter, given b"" and b"abc".
WRITTEN = bytes.fromhex("000000000000000029039807d8ea82a20300000000000000b099490e6162636e57f121")


def read(data):
    return list(read_records(io.BytesIO(data), "f"))


def test_tensorflows_records():
    assert read(WRITTEN) == [b"", b"abc"]
    assert frame_record(b"") + frame_record(b"abc") == WRITTEN
    assert read(b"") == []


def test_records_across_blocks():
    records = [bytes([i]) * size for i, size in enumerate([2**18 - 20, 9, 2**21, 0, 70_000])]
    assert read(b"".join(map(frame_record, records))) == records


@pytest.mark.parametrize("at", range(17, len(WRITTEN)))
def test_any_damage_names_its_record(at):
    with pytest.raises(DataLossError, match="f, record 2 is cut short"):
        read(WRITTEN[:at])
    with pytest.raises(DataLossError, match="f, record 2 is corrupt"):
        read(WRITTEN[:at] + bytes([WRITTEN[at] ^ 1]) + WRITTEN[at + 1 :] + WRITTEN)


def test_a_record_past_the_limit_is_refused_unread():
    size = (2**40).to_bytes(8, "little")
    with pytest.raises(ResourceExhaustedError, match="record 3"):
        read(WRITTEN + size + checksum(size).to_bytes(4, "little"))
