"""`tf.io`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_data import TFRecordOptions, TFRecordWriter
from tailrace_tensors.image import (
    decode_and_crop_jpeg, decode_bmp, decode_gif, decode_image, decode_jpeg, decode_png,
    decode_webp, encode_jpeg, encode_png, extract_jpeg_shape, is_jpeg,
)
from tailrace_tensors.io import (
    FixedLenFeature, FixedLenSequenceFeature, RaggedFeature, SparseFeature, VarLenFeature,
    decode_base64, decode_compressed, decode_csv, decode_json_example, decode_proto, decode_raw,
    deserialize_many_sparse, encode_base64, encode_proto, match_filenames_once, matching_files,
    parse_example, parse_sequence_example, parse_single_example, parse_single_sequence_example,
    parse_tensor, read_file, serialize_many_sparse, serialize_sparse, serialize_tensor, write_file,
    write_graph,
)

__all__ = [
    "FixedLenFeature", "FixedLenSequenceFeature", "RaggedFeature", "SparseFeature",
    "TFRecordOptions", "TFRecordWriter", "VarLenFeature", "decode_and_crop_jpeg", "decode_base64",
    "decode_bmp", "decode_compressed", "decode_csv", "decode_gif", "decode_image", "decode_jpeg",
    "decode_json_example", "decode_png", "decode_proto", "decode_raw", "decode_webp",
    "deserialize_many_sparse", "encode_base64", "encode_jpeg", "encode_png", "encode_proto",
    "extract_jpeg_shape", "gfile", "is_jpeg", "match_filenames_once", "matching_files",
    "parse_example", "parse_sequence_example", "parse_single_example",
    "parse_single_sequence_example", "parse_tensor", "read_file", "serialize_many_sparse",
    "serialize_sparse", "serialize_tensor", "write_file", "write_graph",
]

if TYPE_CHECKING:
    from tailrace.io import gfile
else:
    __getattr__ = fallback(__name__)
