from google.protobuf import descriptor_pb2

from op_cases import Case, f32, i32, text

VALUES = text([b"\x0a\x01a\x15\x00\x00\xc0\x3f", b"\x22\x02\x08\x05", b""])
SUMMARY = {
    "message_type": "tensorflow.Summary.Value",
    "field_names": ["tag", "simple_value", "image"],
}
FIELDS = [
    {"name": "n", "number": 1, "type": "TYPE_SINT32", "label": "LABEL_REPEATED"},
    {"name": "s", "number": 2, "type": "TYPE_STRING", "default_value": "none"},
]
FILES = descriptor_pb2.FileDescriptorSet(
    file=[{"name": "own", "message_type": [{"name": "Own", "field": FIELDS}]}]
)
OWN = {"message_type": "Own", "descriptor_source": b"bytes://" + FILES.SerializeToString()}
MAP = {"message_type": "tensorflow.Features", "field_names": ["feature"]}
ENTRY = b"\x0a\x01a\x12\x05\x1a\x03\x0a\x01\x07"


def own(label, data, names, types):
    return Case(
        "DecodeProtoV2", label, bytes=text(data), field_names=names, output_types=types, **OWN
    )


CASES = [
    Case(
        "DecodeProtoV2",
        "nested",
        bytes=VALUES,
        output_types=["string", "float32", "string"],
        **SUMMARY,
    ),
    Case("DecodeProtoV2", "map", bytes=text(b"\x0a\x0a" + ENTRY), output_types=["string"], **MAP),
    own("defaults", [[b"\x08\x03\x08\x04"], [b"\x12\x01x"]], ["s", "n"], ["string", "int64"]),
    own("corrupt", b"\x12\x05x", ["s"], ["string"]),
    own("unknown-field", b"", ["t"], ["string"]),
    own("wrong-type", b"", ["s"], ["int32"]),
    Case(
        "EncodeProto",
        "nested",
        sizes=i32([[1, 1, 0], [0, 0, 1]]),
        values=[text([["a"], [""]]), f32([[1.5], [0]]), text([[""], [b"\x08\x05"]])],
        **SUMMARY,
    ),
    Case("EncodeProto", "map", sizes=i32([[1]]), values=[text([[ENTRY]])], **MAP),
    Case(
        "EncodeProto",
        "repeated",
        sizes=i32([[2]]),
        values=[i32([[-2, 2, 9]])],
        field_names=["n"],
        **OWN,
    ),
    Case("EncodeProto", "too-few", sizes=i32([[2]]), values=[i32([[1]])], field_names=["n"], **OWN),
]
