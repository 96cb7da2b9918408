import numpy as np

from op_cases import Case, bf16, boolean, c64, f16, f32, f64, i8, i32, i64, rand, text, u8, u64

nan, inf = np.nan, np.inf
WORDS = text(["", "a", " Éa\tb  c\n", "seventeen letters", b"\xff\x80x\0", "ß ΟΔΟΣ İ 😀"])
GRID = text([[[f"{i}{j}{k}" for k in range(2)] for j in range(3)] for i in range(2)])
REALS = f32([0, -0.0, 1.5, -1234567.9, 1e-7, 3e20, nan, inf, -inf])
BROKEN = text([b"", b"a\xff\xe2\x82b\x01", b"\xed\xa0\x80\xf0\x9f", "é😀".encode(), b"\xc0\x80z"])
WIDE = text([b"\xff\xfea\0b\0", b"\xfe\xff\0a\0b", b"\0a\xd8\x3d\xde\0", b"\xd8\0\0a\0", b""])
CODES = i32([97, 0xD800, 0x1F600, -1, 0x110000, 0xFFFE, 0xFDD0, 0])
ERRORS = ["replace", "ignore", "strict"]


def ngrams(label, widths, pad, preserve=False, data="a b c d e f", splits=(0, 4, 4, 5, 6)):
    return Case(
        "StringNGrams",
        label,
        data=text(data.split()),
        data_splits=i64(splits),
        separator="|",
        ngram_widths=widths,
        left_pad="<",
        right_pad=">",
        pad_width=pad,
        preserve_short_sequences=preserve,
    )


def formatted(label, *inputs, **attrs):
    return Case("StringFormat", label, inputs=list(inputs), template="=%s" * len(inputs), **attrs)


CASES = [
    Case("StringToHashBucket", "words", string_tensor=WORDS, num_buckets=2**62),
    Case("StringToHashBucketFast", "words", input=WORDS, num_buckets=1000),
    Case("StringToHashBucketFast", "scalar", input=text("x" * 200), num_buckets=2**62),
    Case("StringToHashBucketStrong", "words", input=WORDS, num_buckets=999, key=[7, -3]),
    Case("StringToHashBucketStrong", "short-key", input=WORDS, num_buckets=9, key=[7]),
    *(Case("StringLength", unit, input=WORDS, unit=unit) for unit in ["BYTE", "UTF8_CHAR"]),
    Case("StringStrip", "words", input=text(["\v\f a \r\n", "\x1c\0", "\xa0"])),
    *(
        Case(op, encoding, input=text([*WORDS[:4], b"\xffx", WORDS[5]]), encoding=encoding)
        for op in ["StringLower", "StringUpper"]
        for encoding in ["", "utf-8", "latin"]
    ),
    *(
        Case("Substr", f"{unit}{p},{n}", input=text("aé😀z"), pos=i32(p), len=i32(n), unit=unit)
        for unit in ["BYTE", "UTF8_CHAR"]
        for p, n in [(1, 2), (-2, 9), (-2, 0), (4, 1), (8, 1), (-5, 1), (9, 0), (5, 0)]
    ),
    Case("Substr", "rest", input=text("abcd"), pos=i32([1, -1]), len=i32([-1, -1])),
    Case("Substr", "broadcast", input=GRID[0], pos=i64([0, 2]), len=i64([2, 5])),
    Case("Substr", "empty", input=text([]), pos=i64(0), len=i64(1)),
    Case("Substr", "shapes-differ", input=GRID[0], pos=i64([0, 2]), len=i64(1)),
    *(Case("EncodeBase64", f"pad={pad}", input=WORDS, pad=pad) for pad in [False, True]),
    *(
        Case("DecodeBase64", repr(x), input=text(x))
        for x in ["", "YQ", "YQ=", "YQ==", "_-8", "YWI=", "Y", "a+b/", "YQ==YQ==", "YR", "Y==="]
    ),
    Case("StringJoin", "scalars-broadcast", inputs=[WORDS, text("-"), WORDS], separator=b"\xff"),
    Case("StringJoin", "scalars", inputs=[text("a\0"), text("b\0")]),
    Case("StringJoin", "shapes-differ", inputs=[WORDS, text(["a"])]),
    *(
        Case(
            "ReduceJoin",
            f"{axes}{keep}",
            inputs=GRID,
            reduction_indices=i32(axes),
            keep_dims=keep,
            separator=",",
        )
        for axes, keep in [
            (1, True),
            ([0, 2], False),
            ([-1, 0], True),
            ([], False),
            ([1, 1], False),
            (3, False),
        ]
    ),
    Case("ReduceJoin", "nothing", inputs=GRID[:, :0], reduction_indices=i32(1)),
    *(
        Case(
            "UnsortedSegmentJoin",
            f"{ids}",
            inputs=GRID,
            segment_ids=i32(ids),
            num_segments=i32(3),
            separator=",",
        )
        for ids in [[2, 2], [[0, 2, 0], [2, 2, 0]], [0, 3], [0, -1], [0], 1]
    ),
    *(
        Case("StringSplit", f"{d!r}{skip}", input=WORDS, delimiter=text(d), skip_empty=skip)
        for d in ["", " ", " \te"]
        for skip in [True, False]
    ),
    Case("StringSplit", "no-rows", input=text([]), delimiter=text(" ")),
    Case("StringSplit", "scalar", input=text("a"), delimiter=text(" ")),
    *(
        Case(
            "StringSplitV2",
            f"{sep!r}{most}",
            input=text(["", " ", "a", " a  b c ", "a b "]),
            sep=text(sep),
            maxsplit=most,
        )
        for sep in ["", " ", "  "]
        for most in [-1, 0, 1, 2]
    ),
    *(ngrams(f"pad{pad}", [1, 3, 2], pad) for pad in [-1, 0, 1, 5]),
    *(ngrams(f"short{pad}", [5], pad, True) for pad in [-1, 0, 1]),
    ngrams("no-data", [2], -1, data="", splits=[0, 0]),
    ngrams("no-splits", [2], -1, data="", splits=[]),
    ngrams("falling-splits", [2], 0, splits=[0, 4, 2, 6]),
    ngrams("short-splits", [2], 0, splits=[0, 4]),
    ngrams("no-width", [0], 0),
    Case("RegexFullMatch", "words", input=WORDS, pattern=text(r"\pL*")),
    Case("RegexFullMatch", "lookahead", input=WORDS, pattern=text("(?=a)")),
    Case("StaticRegexFullMatch", "scalar", input=text("s3://x"), pattern="^s3://.*"),
    *(
        Case(
            "StaticRegexReplace", f"{p}>{r}{g}", input=WORDS, pattern=p, rewrite=r, replace_global=g
        )
        for p, r in [
            ("e*", "-"),
            ("(a)|(b)", r"<\2\0\\>"),
            ("a", r"\1"),
            ("a", r"x\qy"),
            (r"^.|\b", "_"),
            (r"[a-e\t]", ""),
            (r"[ -0a\]]", ""),
            ("[^a]", ""),
            (r"[\s\-e]+", "_"),
            (r"\w", "$0"),
        ]
        for g in [True, False]
    ),
    Case("RegexReplace", "words", input=WORDS, pattern=text(r"\s+"), rewrite=text("_")),
    Case("RegexReplace", "bad", input=WORDS, pattern=text("("), rewrite=text("")),
    *(
        Case("AsString", f"{x.dtype}{attrs}", input=x, **attrs)
        for x, attrs in [
            (REALS, {}),
            (REALS, {"shortest": True}),
            (REALS, {"scientific": True, "precision": 2, "width": 12, "fill": "0"}),
            (REALS, {"width": 9, "fill": "-", "precision": 0}),
            (REALS, {"fill": "+", "shortest": True, "precision": 9}),
            (REALS, {"fill": "#", "precision": 0, "width": 0}),
            (REALS, {"fill": "x"}),
            (f64([0.1, 1 / 3, 1e300]), {"shortest": True}),
            (f64([0.1, 1 / 3, 1e30]), {}),
            (f16([0.1]), {}),
            (bf16([0.1]), {"precision": 3}),
            (c64([1 - 2.5j]), {}),
            (c64([1 - 2.5j]), {"precision": 1, "width": 5}),
            (i8([-5, 100]), {"width": 4, "fill": "0"}),
            (i64([-(2**63), 3]), {"fill": " "}),
            (u64([2**64 - 1]), {}),
            (u8([7]), {"fill": "+"}),
            (i32([1]), {"precision": 2}),
            (i32([1]), {"scientific": True}),
            (boolean([True, False]), {"width": 7}),
            (text(["a", "abcde"]), {"width": 3}),
            (text(["a"]), {"width": 3, "fill": "0"}),
            (WORDS, {}),
        ]
    ),
    formatted(
        "dtypes",
        REALS,
        f64([1 / 3]),
        f16(0.1),
        bf16([0.1]),
        boolean([1, 0]),
        i8([-3]),
        u8(200),
        summarize=-1,
    ),
    formatted("complex", c64([1 - 2.5j])),
    formatted("strings", WORDS, text("it's \"\\\x7f")),
    formatted("elided", rand(5, 2, 5, dtype="int32", high=99), summarize=2),
    formatted("none-shown", i32([[1, 2], [3, 4]]), summarize=0),
    formatted("empty", i32([]), i32([[], []]), rand(0, 2)),
    Case("StringFormat", "too-few", inputs=[i32(1)], template="%s %s"),
    *(
        Case(
            op,
            f"{errors}{control}",
            input=BROKEN,
            input_encoding="utf8",
            errors=errors,
            replace_control_characters=control,
            replacement_char=63,
            **more,
        )
        for op, more in [
            ("UnicodeDecodeWithOffsets", {}),
            ("UnicodeTranscode", {"output_encoding": "UTF-16-BE"}),
        ]
        for errors in ERRORS
        for control in [False, True]
    ),
    *(
        Case("UnicodeDecodeWithOffsets", encoding, input=x, input_encoding=encoding)
        for encoding, x in [
            ("UTF-16", WIDE[:1]),  # TensorFlow keeps the first byte order that it sees.
            ("UTF-16-BE", WIDE),
            ("UTF-16-LE", WIDE[:2]),
            ("UTF-32", text([b"\xff\xfe\0\0a\0\0\0b\0\0\0"])),
            ("ISO-8859-1", BROKEN),
            ("US-ASCII", BROKEN),
            ("Shift_JIS", text(["aあb".encode("shift_jis")])),
            ("hex", BROKEN),
        ]
    ),
    Case("UnicodeDecode", "matrix", input=GRID, input_encoding="UTF-8", Tsplits="int32"),
    Case("UnicodeDecode", "empty", input=text([]), input_encoding="UTF-8"),
    *(
        Case(
            "UnicodeEncode",
            errors,
            input_values=CODES,
            input_splits=i64([0, 3, 3, 8]),
            output_encoding="UTF-8",
            errors=errors,
        )
        for errors in ERRORS
    ),
    Case(
        "UnicodeEncode",
        "bad-splits",
        input_values=CODES,
        input_splits=i64([0, 9]),
        output_encoding="UTF-8",
    ),
    Case("UnicodeScript", "edges", input=CODES),
    Case("UnicodeScript", "random", input=rand(8, 8, dtype="int32", low=0, high=0x3400)),
]
