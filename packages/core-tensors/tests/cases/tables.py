import tempfile
from pathlib import Path

import numpy as np

from op_cases import Script, f32, i32, i64, rand, text

WORDS, IDS, ROWS = text(["a", "b\0", ""]), i64([5, -1, 2**40]), rand(3, 2)
ZERO, ONE = i64(0), i64(1)
ASKED = text([["b\0", "b"], ["", "a"]])


def steps(op, keys, values, *calls, **attrs):
    """Make a table, and run calls of the form (op, *inputs) on it."""

    def run(tf):
        types = {"value_dtype": values} | ({} if "Dense" in op else {"key_dtype": keys})
        name = (
            {}
            if "Anonymous" in op
            else {"shared_name": f"table {np.random.default_rng().random()}"}
        )
        given = {k: tf.constant(v) if isinstance(v, np.ndarray) else v for k, v in attrs.items()}
        table, seen = getattr(tf.raw_ops, op)(**types, **name, **given), []
        for call, *inputs in calls:
            inputs = dict(
                zip(
                    ["keys", "default_value" if call == FIND else "values"],
                    map(tf.constant, inputs),
                )
            )
            if call == EXPORT:
                inputs = {"Tkeys": keys, "Tvalues": values}
            result = getattr(tf.raw_ops, call)(table_handle=table, **inputs)
            if call == EXPORT and "Dense" not in op:  # The order of entries is not defined.
                order = np.argsort(result[0].numpy())
                result = [x.numpy()[order] for x in result]
            seen.append(result if call in (FIND, EXPORT) else None)
            seen.append(tf.raw_ops.LookupTableSizeV2(table_handle=table))
        return seen

    return run


def vocabulary(content, keys="string", values="int64", key_index=-2, value_index=-1, **attrs):
    def run(tf):
        table = tf.raw_ops.AnonymousHashTable(key_dtype=keys, value_dtype=values)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "vocabulary.txt")
            if content is not None:
                path.write_bytes(content)
            for _ in range(2):
                tf.raw_ops.InitializeTableFromTextFileV2(
                    table_handle=table,
                    filename=str(path),
                    key_index=key_index,
                    value_index=value_index,
                    **attrs,
                )
        entries = tf.raw_ops.LookupTableExportV2(table_handle=table, Tkeys=keys, Tvalues=values)
        return [x.numpy()[np.argsort(entries[0].numpy())] for x in entries]

    return Script(f"file-{content}{keys},{values},{key_index},{value_index}{attrs}", run)


def dense(keys, values, *calls, empty=ZERO, deleted=ONE, op="MutableDenseHashTableV2", **attrs):
    attrs = {"initial_num_buckets": 4, "empty_key": empty, "deleted_key": deleted, **attrs}
    return steps(op, keys, values, *calls, **attrs)


FIND, INSERT, REMOVE, IMPORT, EXPORT = (
    f"LookupTable{x}V2" for x in ["Find", "Insert", "Remove", "Import", "Export"]
)
INIT, STATIC = "InitializeTableV2", ("HashTableV2", "string", "int64")
CHANGES = (INSERT, WORDS, IDS), (INSERT, text("a"), i64(9)), (REMOVE, text(["", "z"])), (EXPORT,)
VECTORS = (INSERT, IDS, ROWS), (FIND, i64([[5], [6]]), f32([8, 9])), (FIND, i64(-1), f32([8, 9]))
PAIRS = i64([[1, 2], [2, 1], [7, 7]])
CASES = [
    *(
        Script(label, run)
        for label, run in {
            "static": steps(*STATIC, (INIT, WORDS, IDS), (FIND, ASKED, i64(-7)), (EXPORT,)),
            "static-scalar": steps(
                "AnonymousHashTable",
                "int64",
                "string",
                (IMPORT, IDS, WORDS),
                (FIND, i64(-1), text("?")),
            ),
            "static-empty": steps(*STATIC, (IMPORT, text([]), i64([])), (FIND, ASKED, i64(0))),
            "same-again": steps(*STATIC, (INIT, WORDS, IDS), (IMPORT, WORDS, IDS)),
            "other-values-again": steps(
                *STATIC, (INIT, WORDS, IDS), (INIT, WORDS, IDS + 1), (EXPORT,)
            ),
            "fewer-again": steps(*STATIC, (INIT, WORDS, IDS), (INIT, WORDS[:1], IDS[:1])),
            "repeated-key": steps(*STATIC, (INIT, text(["a", "a"]), i64([1, 1]))),
            "conflicting-key": steps(*STATIC, (INIT, text(["a", "a"]), i64([1, 2]))),
            "find-too-soon": steps(*STATIC, (FIND, ASKED, i64(0))),
            "export-too-soon": steps(*STATIC, (EXPORT,)),
            "static-insert": steps(*STATIC, (INSERT, WORDS, IDS)),
            "wrong-dtype": steps(*STATIC, (INIT, WORDS, IDS), (FIND, ASKED, i32(0))),
            "wrong-length": steps(*STATIC, (INIT, WORDS, IDS[:2])),
            "mutable": steps(
                "MutableHashTableV2",
                "string",
                "int64",
                *CHANGES,
                (FIND, ASKED, i64([[1, 2], [3, 4]])),
            ),
            "import-replaces": steps(
                "AnonymousMutableHashTable",
                "string",
                "int64",
                *CHANGES,
                (IMPORT, WORDS[2:], IDS[2:]),
                (EXPORT,),
            ),
            "wrong-default": steps(
                "MutableHashTableV2", "string", "int64", (FIND, ASKED, i64([1, 2]))
            ),
            "vectors": steps(
                "MutableHashTableOfTensorsV2",
                "int64",
                "float32",
                (EXPORT,),
                *VECTORS,
                (FIND, i64([6, 7, 5]), ROWS),
                (EXPORT,),
                value_shape=[2],
            ),
            "wrong-width": steps(
                "AnonymousMutableHashTableOfTensors", "int64", "float32", *VECTORS, value_shape=[3]
            ),
            "dense-vectors": dense(
                "int64",
                "float32",
                VECTORS[0],
                (FIND, i64([5, 6]), f32([8, 9])),
                (EXPORT,),
                value_shape=[2],
            ),
            "dense-grows": dense(
                "int64", "int64", (INSERT, i64([8, 16, 24, 3, 32]), i64(range(5))), (EXPORT,)
            ),
            "dense-remove": dense(
                "int64", "int64", (INSERT, IDS, IDS), (REMOVE, i64([5])), (FIND, IDS, i64(7))
            ),
            "dense-strings": dense(
                "string",
                "int64",
                (INSERT, WORDS, IDS),
                (EXPORT,),
                empty=text("<"),
                deleted=text(">"),
                op="AnonymousMutableDenseHashTable",
            ),
            "dense-pairs": dense(
                "int64",
                "int64",
                (INSERT, PAIRS, IDS),
                (FIND, PAIRS[:, ::-1], i64(0)),
                (EXPORT,),
                empty=i64([0, 0]),
                deleted=i64([0, 1]),
                initial_num_buckets=16,
            ),
            "dense-import": dense(
                "int64",
                "int64",
                (IMPORT, i64([[0], [1], [6], [7]]), i64([[1], [2], [3], [4]])),
                (FIND, i64([7, 8]), i64(-1)),
            ),
            "dense-empty-key": dense("int64", "int64", (FIND, i64([0]), i64(0))),
            "dense-same-markers": dense("int64", "int64", deleted=i64(0)),
            "dense-odd-buckets": dense("int64", "int64", initial_num_buckets=12),
        }.items()
    ),
    *map(
        vocabulary,
        [
            b"a\nb c\n",
            b"a\r\nb",
            b"a\rb\r\r\nc\r",
            b"a\r\n\r\nb",
            b"\xef\xbb\xbfa\n\xff",
            b"a\n\nb",
            b"a\n\n",
            b"a\na",
            b"",
            None,
        ],
    ),
    *(vocabulary(b"a\nb\nc\n", vocab_size=size, offset=2) for size in [0, 2, 3, 4]),
    vocabulary(b"a\nb\n\n", vocab_size=2),
    vocabulary(b"a\nb", "int64", "string", -1, -2),
    vocabulary(b"x\t7\t1.5\ny\t -8\t2e3\tmore", "int64", "float32", 1, 2, offset=1),
    vocabulary(b"x,7\n,8", "string", "int32", 0, 1, delimiter=",", offset=3),
    vocabulary(b"x,7", "string", "int64", 0, 1),
    vocabulary(b"word\tid\nx\t7", "string", "int64", 0, 1),
    vocabulary(b"7\n8", "int64", "int64"),
    vocabulary(b"a", "string", "int32"),
]
