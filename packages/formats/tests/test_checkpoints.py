"""What TensorFlow cannot be asked: memory, threads, and files that are damaged or made up."""

import itertools
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cramjam
import fsspec
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from format_cases import LFS_POINTER, SHARD, V1, plain
from tailrace_base import errors
from tailrace_formats import CheckpointReader, aligned_empty, load_checkpoint, protos
from tailrace_formats._checkpoints import slices
from tailrace_formats._checkpoints.table import Table
from tailrace_formats._checksums import checksum

seeded = settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
ROWS = np.arange(24, dtype=np.float32).reshape(6, 4)  # As in the fixtures.
FILES = {
    "sharded/ckpt.index": "sharded/ckpt",
    SHARD: "sharded/ckpt",
    "types/ckpt.index": "types/ckpt",
    "types/ckpt.data-00000-of-00001": "types/ckpt",
    "v1/whole": "v1/whole",
    "v1/ckpt-00001-of-00002": V1,
}


def varint(*numbers):
    groups = ([n >> s & 0x7F for s in range(0, max(n.bit_length(), 1), 7)] for n in numbers)
    return b"".join(bytes([*(byte | 0x80 for byte in g[:-1]), g[-1]]) for g in groups)


def block(rows):
    return b"".join(varint(0, len(k), len(v)) + k + v for k, v in rows) + b"\0\0\0\0\1\0\0\0"


def write_table(path, blocks, kind=b"\0", handles=None):
    """Write (last key, contents) pairs as a table in which every checksum is right."""

    def sealed(contents, kind):
        return contents + kind + checksum(contents, kind).to_bytes(4, "little")

    body, index = b"", []
    for key, contents in blocks:
        index.append((key, varint(len(body), len(contents))))
        body += sealed(contents, kind)
    index = block(handles or index)
    footer = varint(0, 0, len(body), len(index)).ljust(40, b"\0") + b"W\xfb\x80\x8b$uG\xdb"
    Path(path).write_bytes(body + sealed(index, b"\0") + footer)


def shape(*sizes):
    return {"dim": [{"size": size} for size in sizes]}


def write_bundle(entries, data=b"", **header):
    rows = [(b"", protos.BundleHeaderProto(num_shards=1, **header).SerializeToString())]
    rows += [(k, protos.BundleEntryProto(**e).SerializeToString()) for k, e in entries.items()]
    write_table("made.index", [(b"\xff", block(rows))])
    Path("made.data-00000-of-00001").write_bytes(data)


def write_sliced(length, extents):
    """A uint8 vector named x, with a stored slice for each pair of start and length."""
    parts = [{"extent": [{"start": start, "length": size}]} for start, size in extents]
    entries, offset = {b"x": {"dtype": 4, "shape": shape(length), "slices": parts}}, 0
    for part, (_, size) in zip(parts, extents):
        key = slices.from_proto(protos.TensorSliceProto(**part), "x", (2**60,), "")[1]
        entries[key] = {"offset": offset, "size": size, "crc32c": checksum(bytes(size))}
        offset += size
    write_bundle(entries, bytes(offset))


def everything(prefix):
    reader = CheckpointReader(prefix)
    return {name: plain(reader.read(name)) for name in reader.get_variable_to_shape_map()}


@pytest.mark.parametrize("sizes", [(), (0, 3), (1,), (7, 5)])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
def test_aligned_empty(sizes, dtype):
    array = aligned_empty(sizes, dtype)
    assert (array.shape, array.dtype, array.flags.writeable) == (sizes, dtype, True)
    assert array.ctypes.data % 64 == 0


def test_a_tensor_is_read_into_aligned_memory_with_no_second_copy(data):
    values = np.arange(2**20, dtype=np.float32)
    entry = {"dtype": 1, "shape": shape(2**20), "size": 2**22, "crc32c": checksum(values.tobytes())}
    write_bundle({b"x": entry}, values.tobytes())
    reader = CheckpointReader("made")
    tracemalloc.start()
    array = reader.read("x")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * values.nbytes
    assert array.ctypes.data % 64 == 0
    np.testing.assert_array_equal(array, values)


@pytest.mark.parametrize("prefix", ["sharded/ckpt", V1])
def test_threads_share_a_reader_and_get_every_slice(prefix, data):
    reader = CheckpointReader(prefix)
    spans = [itertools.combinations(range(size + 1), 2) for size in ROWS.shape]

    def check(box):
        (a, b), (c, d) = box
        found = reader.read("rows", f"6 4 {a},{b - a}:{c},{d - c}")
        return np.array_equal(found, ROWS[a:b, c:d])

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(check, itertools.product(*spans)))


@pytest.mark.parametrize("path", ["sharded/ckpt.index", "v1/whole"])
def test_snappy_and_many_blocks(path, data):
    expected = everything(FILES[path])
    rows = list(Table(path).items())
    blocks = [(row[0], bytes(cramjam.snappy.compress_raw(block([row])))) for row in rows]
    write_table(path, blocks, b"\1")
    assert everything(FILES[path]) == expected


def test_reads_through_a_uri(data):
    fsspec.filesystem("memory").put("sharded", f"/{data.name}", recursive=True)
    np.testing.assert_array_equal(load_checkpoint(f"memory://{data.name}").read("rows"), ROWS)


def test_a_folder_may_have_wildcards_in_its_name(data):
    Path("sharded").rename("run [1]")
    np.testing.assert_array_equal(load_checkpoint("run [1]").read("rows"), ROWS)


@pytest.mark.parametrize(
    ("path", "contents", "error", "words"),
    [
        (SHARD, None, errors.NotFoundError, f"{SHARD} is missing"),
        (SHARD, bytes(9), errors.DataLossError, f"{SHARD} is cut short"),
        (SHARD, bytes(9999), errors.DataLossError, "fails its checksum"),
        (SHARD, LFS_POINTER, errors.DataLossError, "git lfs pull"),
        ("types/ckpt.data-00000-of-00001", LFS_POINTER, errors.DataLossError, "git lfs pull"),
        ("sharded/ckpt.index", LFS_POINTER, errors.DataLossError, "git lfs pull"),
        ("sharded/ckpt.index", b"", errors.DataLossError, "is empty"),
        ("v1/ckpt-00001-of-00002", None, errors.DataLossError, "leave a gap"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_damage_is_named(path, contents, error, words, data):
    Path(path).unlink() if contents is None else Path(path).write_bytes(contents)
    with pytest.raises(error, match=words):
        everything(FILES[path])


@pytest.mark.parametrize("path", ["types", "types/model", "types/ckpt.index"])
def test_a_near_miss_names_the_prefix(path, data):
    with pytest.raises((ValueError, errors.OpError), match=r"prefix.*: types.ckpt$"):
        load_checkpoint(path)


def entry(**fields):
    return lambda: write_bundle({b"x": {"dtype": 1, "size": 4, **fields}}, bytes(4))


def table(contents, kind=b"\0", handles=None):
    return lambda: write_table("made.index", [(b"z", contents)], kind, handles)


GROWING_KEYS = varint(0, 9999, 0) + bytes(9999) + varint(9999, 0, 0) * 9999 + bytes(4)
ABSURD = {
    "is cut short": entry(shape=shape(2**40), size=2**42),
    "cannot be the 1,099,511,627,776 float32": entry(shape=shape(2**40)),
    "cannot be the 1,099,511,627,776 string": entry(dtype=7, shape=shape(2**40)),
    r"impossible shape \[-1\]": entry(shape=shape(-1)),
    r"impossible shape \[0, ": entry(shape=shape(0, 2**40, 2**40)),
    r"impossible shape \[1, 1": entry(shape=shape(*[1] * 65)),
    "no valid type": entry(dtype=99),
    "no valid place": entry(offset=-4),
    "no valid place for 'x'": entry(shard_id=1),
    "same bytes": lambda: write_bundle({key: {"dtype": 1, "size": 4} for key in (b"x", b"y")}),
    "leave a gap": lambda: write_sliced(2**40, [(0, 4)]),
    "overlap or": lambda: write_sliced(8, [(0, 4), (2, 4)]),
    "outside its shape": lambda: write_sliced(8, [(6, 4)]),
    "claims to hold": table(varint(2**32 - 1) + bytes(9), b"\1"),
    "cannot be decompressed": table(varint(50) + b"\xff" * 9, b"\1"),
    "unknown compression": table(block([]), b"\7"),
    "blocks overlap": table(block([]), handles=[(b"z", varint(0, 8))] * 2),
    "its blocks": table(block([]), handles=[(b"z", varint(0, 2**60))]),
    "impossible lengths": table(varint(0, 1, 2**50) + bytes(9)),
    "claims impossible": table(GROWING_KEYS),
}


@pytest.mark.parametrize("words", ABSURD)
def test_absurd_claims_are_refused(words, data):
    ABSURD[words]()
    with pytest.raises(errors.DataLossError, match=words):
        everything("made")


@pytest.mark.parametrize("header", [{"endianness": 1}, {"version": {"min_consumer": 2}}])
def test_unknown_layouts_are_refused(header, data):
    write_bundle({}, **header)
    with pytest.raises(errors.UnimplementedError, match="save it again"):
        CheckpointReader("made")


def damaged(contents, draw):
    position = draw(st.integers(0, len(contents) - 1))
    if draw(st.booleans()):
        return contents[:position]
    flipped = contents[position] ^ draw(st.integers(1, 255))
    return contents[:position] + bytes([flipped]) + contents[position + 1 :]


def reread(path, rewrite):
    """The tensors after `rewrite` has changed a file, or None if they are refused."""
    original = Path(path).read_bytes()
    rewrite(original)
    try:
        return everything(FILES[path])
    except errors.OpError:
        return None
    finally:
        Path(path).write_bytes(original)


@seeded
@given(path=st.sampled_from(list(FILES)), choices=st.data())
def test_damage_never_gives_a_wrong_answer(path, choices, data):
    found = reread(path, lambda original: Path(path).write_bytes(damaged(original, choices.draw)))
    assert found in (None, everything(FILES[path]))


@settings(seeded, max_examples=400)
@given(path=st.sampled_from([path for path in FILES if ".data" not in path]), choices=st.data())
def test_damage_behind_a_right_checksum_gives_only_our_errors(path, choices, data):
    contents = damaged(block(Table(path).items()), choices.draw)
    found = reread(path, lambda _: write_table(path, [(b"\xff", contents)]))
    assert found is None or all(value.startswith("array") for value in found.values())
