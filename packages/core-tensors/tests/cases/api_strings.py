"""tf.strings, on scalars and on dense and ragged tensors."""

from composite_cases import expressions


def inputs(tf):
    return {
        "s": tf.strings,
        "R": tf.ragged.constant,
        "v": tf.constant(["Héllo  wörld", " a,b,,c ", ""]),
        "m": tf.constant([["a b", "c", "d"], ["e", "", "f g h"]]),
        "r": tf.ragged.constant([["One two", "thrée"], [], ["it's"]]),
    }


CASES = expressions(
    inputs,
    r"""
s.as_string([1.5, 20.0], 2, width=7, fill="0"), s.as_string(R([[1], []])), tf.as_string(True)
s.to_number(["1.5", "2"]), s.to_number(R([["7"], []]), tf.int32)
s.lower(v), s.upper(r, "utf-8"), s.strip(v), s.strip(r), s.length(v), s.length(r, "UTF8_CHAR")
s.substr(v[:2], 1, 3), s.substr(r, -2, 2, "UTF8_CHAR"), s.substr("abc", [0, 1], [1, 2])
s.regex_full_match(r, "t.*"), s.regex_full_match(v, tf.constant(".*c "))
s.regex_replace(r, "(e)", r"<\1>"), s.regex_replace(v, tf.constant("l"), "L", False)
s.to_hash_bucket(v, 9), s.to_hash_bucket_fast(r, 99), s.to_hash_bucket_strong(r, 99, [1, 2])
s.unicode_script([65, 1041]), s.unicode_transcode(r, "UTF-8", "UTF-16-BE")
s.split(v), s.split("a b"), s.split(v, ",", 2)
s.split(m), s.split(r), s.split([]), str(s.split(m).shape)
s.bytes_split("hé"), s.bytes_split(v), s.bytes_split(m), s.bytes_split(r)
s.unicode_decode("hé", "UTF-8"), s.unicode_decode(m, "UTF-8"), s.unicode_decode(r, "UTF-8")
s.unicode_decode([b"\xff\x01"], "UTF-8", "replace", 63, True)
s.unicode_decode_with_offsets(r, "UTF-8")
s.unicode_decode([b"\xff"], "UTF-8", "strict")
s.unicode_split("hé", "UTF-8")
s.unicode_split(r, "UTF-8"), s.unicode_split_with_offsets(v, "UTF-8")
s.unicode_encode([104, 233], "UTF-8"), s.unicode_encode([[[104], [105]]], "UTF-16-BE")
s.unicode_encode(s.unicode_decode(r, "UTF-8"), "UTF-8")
s.unicode_encode(R([[-1], []]), "UTF-8", "ignore")
s.unicode_encode(R([[[65, 66]], []], ragged_rank=1), "UTF-8")
s.join(["a", "b"]), s.join([v, "!", v], "-"), s.join([r, r], "+"), s.join(m), s.join([r, "!"])
s.reduce_join(m), s.reduce_join(m, 0, True, "|"), s.reduce_join(m, [0, 1]), s.reduce_join("a")
s.reduce_join(r), s.reduce_join(r, 1, separator=" "), s.reduce_join(r, 0, True, "|")
s.unsorted_segment_join(m, [1, 1], 2, "-")
s.ngrams(["a", "b", "c"], 2), s.ngrams(m, [1, 3], "|"), s.ngrams(r, 2, pad_values=("<", ">"))
s.ngrams(r, 3, pad_values="_", padding_width=1)
s.ngrams(s.split(r), 2, preserve_short_sequences=True)
s.ngrams(r, 0)
s.format("{} and {}", (v, 1.5)), s.format("<%>", tf.range(10), "%", 2), s.format("none", [])
s.format("{}", r)
s.format("{}", R([list(range(9)), []])), s.format("{}", tf.ragged.range([2] * 8), summarize=1)
s.format("{}", [1, 2])
""",
)
