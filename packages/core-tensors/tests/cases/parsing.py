import gzip
import struct
import zlib

import numpy as np

from op_cases import Case, Script, boolean, f32, f64, i32, i64, rand, text


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *parts):
    body = b"".join(parts)
    return varint(number << 3 | 2) + varint(len(body)) + body


def strings(*values):
    return field(1, *(field(1, value) for value in values))


def floats(*values):
    return field(2, field(1, struct.pack(f"<{len(values)}f", *values)) if values else b"")


def ints(*values):
    return field(3, field(1, *map(varint, values)) if values else b"")


def example(number=1, **features):
    entries = (field(1, field(1, key.encode()), field(2, x)) for key, x in features.items())
    return field(number, *entries)


def sequence(context, **lists):
    steps = {key: b"".join(field(1, x) for x in features) for key, features in lists.items()}
    return context + example(2, **steps)


FULL = example(s=strings(b"a", b"", b"b\0"), f=floats(1.5, 2), i=ints(-1, 2**40), extra=ints(1))
OTHER = example(i=ints(3, 4), s=strings(b"c" * 200), f=floats(3, 4))
RECORDS = {
    "full": [FULL, OTHER],
    "gaps": [b"", FULL, example(f=b"", s=b""), example(s=strings(), i=ints())],
    "many": [FULL, OTHER, b"", example(f=floats(5, 6), i=ints(*range(120, 130)), extra=ints(300))],
    "scalar": FULL,
    "none": [],
    "later-wins": [FULL + OTHER],
    "unpacked": [example(f=field(2, *[b"\x0d\0\0\x80\x3f"] * 2), i=field(3, b"\x08\x07\x08\x09"))],
    "wrong-kind": [example(i=floats(1))],
    "wrong-empty-kind": [example(i=floats())],
    "wrong-size": [FULL, example(f=floats(1))],
    "empty-list": [example(f=floats())],
    "odd-length": [example(i=ints(1, 2, 3))],
    "cut-short": [FULL[:9], FULL[9:]],
    "matrix": [[FULL]],
}
NO_NAMES = text([])
CONTEXT = {
    "context_sparse_types": ["string"],
    "context_dense_shapes": [[2]],
    "context_dense_defaults": [f32([8, 9])],
}
LISTS = {
    "feature_list_sparse_types": ["string"],
    "feature_list_dense_types": ["int64"],
    "feature_list_dense_shapes": [[2]],
}
STEPS = sequence(
    FULL,
    a=[strings(b"x", b"y"), b"", strings(b"z")],
    b=[ints(1, 2), ints(3, 4)],
    c=[floats(1), floats()],
)
SEQUENCES = {
    "batch": [STEPS, sequence(b"", b=[ints(5, 6)], c=[floats(1, 2)]), sequence(OTHER, b=[])],
    "none": [],
    "missing": [b""],
    "wrong-size": [sequence(b"", b=[ints(1)])],
    "kindless-step": [sequence(b"", b=[b""])],
    "wrong-kind": [sequence(b"", b=[], a=[ints(1)])],
}


def parse(label, records, default=(8, 9)):
    return Case(
        "ParseExampleV2",
        label,
        serialized=text(records),
        names=NO_NAMES,
        sparse_keys=text(["s", "absent"]),
        dense_keys=text(["f", "i"]),
        ragged_keys=text(["extra"]),
        dense_defaults=[f32(default), i64(-7)],
        num_sparse=2,
        sparse_types=["string", "float32"],
        ragged_value_types=["int64"],
        ragged_split_types=["int32"],
        dense_shapes=[[2], [None, 2]],
    )


def parse_sequence(label, records, may_lack=False):
    return Case(
        "ParseSequenceExampleV2",
        label,
        serialized=text(records),
        debug_name=NO_NAMES,
        context_sparse_keys=text(["s"]),
        context_dense_keys=text(["f"]),
        context_ragged_keys=text(["i"]),
        feature_list_sparse_keys=text(["a"]),
        feature_list_dense_keys=text(["b"]),
        feature_list_ragged_keys=text(["c"]),
        feature_list_dense_missing_assumed_empty=boolean([may_lack]),
        Ncontext_sparse=1,
        Nfeature_list_sparse=1,
        Nfeature_list_dense=1,
        context_ragged_value_types=["int64"],
        context_ragged_split_types=["int64"],
        feature_list_ragged_value_types=["float32"],
        feature_list_ragged_split_types=["int32"],
        **CONTEXT,
        **LISTS,
    )


def scalar_sequence(tf):
    """TensorFlow leaves the splits of the batch uninitialized, since there is no batch."""
    outputs = parse_sequence("", STEPS).run(tf)
    return outputs[:5], outputs[6:12], outputs[13]


def csv(record, defaults=("-", "-"), **attrs):
    defaults = [text([x]) if isinstance(x, str) else x for x in defaults]
    label = f"{record!r}{[x.tolist() for x in defaults]}{attrs}"
    return Case("DecodeCSV", label, records=text(record), record_defaults=defaults, **attrs)


def round_trip(value):
    def run(tf):
        data = tf.raw_ops.SerializeTensor(tensor=tf.constant(value))
        return data, tf.raw_ops.ParseTensor(serialized=data, out_type=tf.constant(value).dtype)

    return Script(f"round-trip-{value.dtype}{value.shape}", run)


ZSTD = bytes.fromhex("28b52ffd2003190000616263")
CASES = [
    *(parse(label, records) for label, records in RECORDS.items()),
    parse("required", RECORDS["gaps"], []),
    parse("required-present", RECORDS["full"], []),
    parse("default-shape", RECORDS["full"], [[1, 2]]),
    Case(
        "ParseExample",
        "gaps",
        serialized=text(RECORDS["gaps"]),
        names=NO_NAMES,
        sparse_keys=[text("i")],
        dense_keys=[text("s"), text("extra")],
        dense_defaults=[text("pad"), i64(5)],
        sparse_types=["int64"],
        dense_shapes=[[None], []],
    ),
    Case(
        "ParseSingleExample",
        "full",
        serialized=text(FULL),
        dense_defaults=[text([]), f32(0), text("none")],
        num_sparse=1,
        sparse_keys=["i"],
        dense_keys=["s", "f", "absent"],
        sparse_types=["int64"],
        dense_shapes=[[3, 1], [None], []],
    ),
    *(parse_sequence(label, records) for label, records in SEQUENCES.items()),
    Script("scalar-sequence", scalar_sequence),
    parse_sequence("may-lack", [b"", STEPS], True),
    Case(
        "ParseSequenceExample",
        "batch",
        serialized=text([STEPS, b""]),
        debug_name=NO_NAMES,
        feature_list_dense_missing_assumed_empty=["b"],
        context_sparse_keys=["s"],
        context_dense_keys=["f"],
        feature_list_sparse_keys=["a"],
        feature_list_dense_keys=["b"],
        Ncontext_sparse=1,
        Ncontext_dense=1,
        Nfeature_list_sparse=1,
        Nfeature_list_dense=1,
        **CONTEXT,
        **LISTS,
    ),
    Case(
        "ParseSingleSequenceExample",
        "steps",
        serialized=text(STEPS),
        feature_list_dense_missing_assumed_empty=NO_NAMES,
        context_sparse_keys=[text("s")],
        context_dense_keys=[text("f")],
        feature_list_sparse_keys=[text("a")],
        feature_list_dense_keys=[text("b")],
        debug_name=text(""),
        **CONTEXT,
        **LISTS,
    ),
    *(
        Case("StringToNumber", f"{dtype}{x!r:.40}", string_tensor=text(x), out_type=dtype)
        for dtype, texts in {
            "float32": [
                "",
                " -1.5e3\n",
                "+.5",
                "5.",
                ".",
                "1e",
                "1e99",
                "-1e999",
                "1e-99",
                "INF",
                "-Infinity",
                "NaN",
                "nan(1)",
                "0x1A",
                "-0x1.8p1",
                "0x",
                "1_0",
                "1,5",
                "1f",
                "+-1",
                "1\0",
                "0." + "3" * 40,
            ],
            "float64": ["0.1", "1e999", "0x1p9999", "9" * 400],
            "int32": [
                " 12 ",
                "+7",
                "-2147483648",
                "2147483648",
                "1.0",
                "0x10",
                "- 1",
                "0" * 40 + "7",
                "1_0",
                "-",
            ],
            "int64": ["-9223372036854775808", "9223372036854775808"],
            "uint32": ["4294967295", "-1", "-0"],
            "uint64": ["18446744073709551615", "9" * 5000],
        }.items()
        for x in texts
    ),
    *map(
        csv,
        [
            "a,b",
            ",",
            "a,",
            "",
            "a",
            "a,b,c",
            '"a,""b""",""',
            '"a\nb","c"',
            'a"b,c',
            '"a"b,c',
            '"a,b',
            'a,"b',
            'a,"',
            'a,"b""',
            "a,b\n",
            "a,b\r\n",
            '"a","b"\n',
            "\na,\rb",
            "a,\n",
            " a , b",
            'a, "b"',
            [],
            [["a,b"], ["c,d"]],
        ],
    ),
    csv("", ["-"]),
    csv("\n", ["-"]),
    csv('"a";"b', field_delim=";", use_quote_delim=False),
    csv('"a"]b', field_delim="]"),
    csv("a,b", field_delim=",,"),
    csv('NA,"NA"', na_value="NA"),
    *(
        csv(x, select_cols=[0, 2])
        for x in ["a,b,c,d", 'a,b,c,d"', "a,b,", "a,b", 'a,b",c', "a,b,c,"]
    ),
    csv("a,b", select_cols=[1, 0]),
    csv([" 1,2,3.5, 4e2", ",-2,,"], [i32([7]), i64([]), f32(8), f64([9])]),
    csv(["1", ""], [i32([])]),
    csv(["1,", ",1"], [i32([]), i32([0])]),
    csv("1.5", [i32([])]),
    csv("1", [i32([1, 2])]),
    *(
        Case(
            "DecodeRaw",
            f"{dtype}{little}",
            bytes=text([[b"\1\0\0\1\1\1\0\0"], [b"\0\1" * 4]]),
            out_type=dtype,
            little_endian=little,
        )
        for dtype in ["uint8", "int16", "bool", "float32", "complex64"]
        for little in [True, False]
    ),
    *(
        Case("DecodeRaw", f"{x}", bytes=text(x), out_type="int16")
        for x in [[], ["", ""], "abc", ["ab", "abcd"]]
    ),
    *(
        Case(
            "DecodePaddedRaw",
            f"{size}{little}",
            input_bytes=text(["", "a", "abcdefg"]),
            fixed_length=i32(size),
            out_type="uint16",
            little_endian=little,
        )
        for size, little in [(4, True), (4, False), (3, True), (0, True)]
    ),
    *(
        Case("DecodeCompressed", label, bytes=text(data), compression_type=kind)
        for label, kind, data in [
            ("plain", "", [b"a\0"]),
            ("zlib", "ZLIB", [zlib.compress(b"ab" * 9), zlib.compress(b""), b""]),
            ("gzip-streams", "GZIP", gzip.compress(b"ab") + gzip.compress(b"c")),
            ("zstd", "ZSTD", ZSTD),
            ("not-zstd", "ZSTD", b"plain text"),
            ("not-gzip", "GZIP", b"plain text"),
            ("unknown", "LZ4", b""),
        ]
    ),
    *(
        Case("DecodeJSONExample", label, json_examples=text(x))
        for label, x in {
            "empty": ['{"features":{"feature":{"a":{"int64List":{"value":[]}}}}}', "{}"],
            "bytes": '{"features":{"feature":{"a":{"bytes_list":{"value":["YQ=="]}}}}}',
            "unknown-field": '{"x": 1}',
            "not-json": "{",
            "list": "[]",
        }.items()
    ),
    *map(round_trip, [rand(2, 3), i64(5), text(["a", "", "b\0"]), np.zeros((0, 2), bool)]),
    Case("ParseTensor", "garbage", serialized=text("bogus"), out_type="int32"),
    Case("ParseTensor", "other-type", serialized=text(b"\x08\x01"), out_type="int32"),
]
