import tempfile
from pathlib import Path

import numpy as np

from op_cases import Case, Script, f32, f64, i32, rand, text


def in_folder(label, function):
    def run(tf):
        with tempfile.TemporaryDirectory() as folder:
            for name in ["b.txt", "a.txt", "c.csv"]:
                Path(folder, name).write_bytes(b"\xff%s\r\n\0" % name.encode())
            return function(tf.raw_ops, folder)

    return Script(label, run)


def matching(ops, folder):
    paths = ops.MatchingFiles(pattern=[f"{folder}/c*", f"{folder}/*.txt", f"{folder}/none/*"])
    return text([Path(path.decode()).name for path in paths.numpy()])


def written(name, prefix=""):
    def run(ops, folder):
        for contents in ["longer at first", b"\xff\n\0"]:
            ops.WriteFile(filename=f"{prefix}{folder}/{name}", contents=contents)
        return text(Path(folder, name).read_bytes())

    return in_folder(f"WriteFile-{prefix}{name}", run)


def merged(*tags):
    def run(tf):
        inputs = [tf.raw_ops.ScalarSummary(tags=tag, values=1.0) for tag in tags]
        return tf.raw_ops.MergeSummary(inputs=inputs)

    return Script(f"MergeSummary-{tags}", run)


CASES = [
    in_folder("ReadFile-bytes", lambda ops, folder: ops.ReadFile(filename=f"{folder}/a.txt")),
    in_folder("ReadFile-missing", lambda ops, folder: ops.ReadFile(filename=f"{folder}/none")),
    in_folder("ReadFile-folder", lambda ops, folder: ops.ReadFile(filename=folder)),
    Case("ReadFile", "vector", filename=text(["a", "b"])),
    written("new/folder/*.txt"),
    written("a.txt", "file://"),
    written("."),
    written("a.txt/b"),
    in_folder("MatchingFiles-patterns", matching),
    Case("ScalarSummary", "vector", tags=text(["a", "é"]), values=f64([0, 1.5])),
    Case("ScalarSummary", "shapes-differ", tags=text(["a"]), values=i32(1)),
    Case("HistogramSummary", "random", tag=text("h"), values=rand(4, 5)),
    Case("HistogramSummary", "edges", tag=text("h"), values=f64([0, 1e-12, -1e-12, 1e30, -1e30])),
    Case("HistogramSummary", "empty", tag=text("h"), values=f32([])),
    Case("HistogramSummary", "nan", tag=text("h"), values=f32([np.nan])),
    Case("TensorSummary", "ints", tensor=i32([1, 2])),
    Case(
        "TensorSummaryV2",
        "strings",
        tag=text("t"),
        tensor=text(["a"]),
        serialized_summary_metadata=text(b"\x12\x01n"),
    ),
    Case(
        "TensorSummaryV2",
        "no-metadata",
        tag=text("t"),
        tensor=f32(1),
        serialized_summary_metadata=text(""),
    ),
    merged("a", "b"),
    merged("a", "a"),
    Case("MergeSummary", "garbage", inputs=[text("bogus")]),
]
