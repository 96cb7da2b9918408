"""Files of rows in each format, and readers of the folders that `run --rows` writes."""

import csv
import gzip
import io
import json

import pytest

from tailrace_filesystems import gfile, read_bytes, write_bytes
from tailrace_formats import frame_record, protos

FORMATS = ["csv", "jsonl", "parquet", "tfrecord"]
_LISTS = {bytes: "bytes_list", float: "float_list", int: "int64_list"}


def example(row):
    features = {}
    for name, value in row.items():
        values = value if isinstance(value, list) else [value]
        values = [item.encode() if isinstance(item, str) else item for item in values]
        features[name] = {_LISTS[type(values[0])]: {"value": values}}
    return protos.Example(features={"feature": features}).SerializeToString()


def _csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _parquet(rows):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows)
    pq.write_table(table, file := io.BytesIO(), row_group_size=max(7, len(rows) // 3))
    return file.getvalue()


_ENCODERS = {
    "csv": _csv,
    "jsonl": lambda rows: "".join(f"{json.dumps(row)}\n" for row in rows).encode(),
    "parquet": _parquet,
    "tfrecord": lambda rows: b"".join(frame_record(example(row)) for row in rows),
}


def save(path, rows):
    """Write rows in the format that the name has."""
    (kind,) = (kind for kind in FORMATS if f".{kind}" in path)
    data = _ENCODERS[kind](rows)
    write_bytes(path, gzip.compress(data) if path.endswith(".gz") else data)


def numbered(numbers):
    """Rows for the default signature of tf2."""
    return [{"id": f"{n:07}", "x0": n % 10, "x1": n % 7 + 0.5, "x2": n % 1000} for n in numbers]


def answers(numbers):
    """Their results with `--key id`. tools/make_cli_fixtures.py has the model's arithmetic."""
    for row in numbered(numbers):
        key, a, b, c = row.values()
        yield {"id": key, "twice": [2 * a, 2 * b, 2 * c], "y": a + 10 * b + 100 * c}


def contents(folder):
    """The bytes of each file in a folder, in order of name."""
    return {name: read_bytes(f"{folder}/{name}") for name in sorted(gfile.listdir(folder))}


def finished(folder):
    """The rows of a folder of JSON lines, whose mark must list exactly what it holds."""
    files = contents(folder)
    mark = json.loads(files.pop("_SUCCESS"))
    counts = [(name, data.count(b"\n")) for name, data in files.items()]
    assert [(part["name"], part["rows"]) for part in mark["parts"]] == counts
    assert mark["rows"] == sum(count for _, count in counts)
    return [json.loads(line) for data in files.values() for line in data.splitlines()]
