"""The requests that a model brings to be warmed up with: a TFRecord file of `PredictionLog`s."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tailrace_base.errors import DataLossError, InvalidArgumentError, UnimplementedError
from tailrace_filesystems import read_bytes
from tailrace_formats import protos
from tailrace_serving import _messages as messages

FILE = "assets.extra/tf_serving_warmup_requests"
_MAX_RECORDS = 1000  # As in TF Serving.
_HEADER, _FOOTER = 12, 4
_KINDS = {
    "classify_log": "Classify",
    "multi_inference_log": "MultiInference",
    "predict_log": "Predict",
    "regress_log": "Regress",
}


def _records(data: bytes) -> Iterator[bytes]:
    position = 0
    while position < len(data):
        start = position + _HEADER
        position = start + int.from_bytes(data[position : position + 8], "little") + _FOOTER
        if position > len(data):
            raise DataLossError(f"{FILE} is cut short, or is no uncompressed TFRecord file.")
        yield data[start : position - _FOOTER]


def requests(folder: str) -> Iterator[tuple[str, bytes]]:
    """The gRPC method and the body of each."""
    path = os.path.join(folder, FILE)
    for number, record in enumerate(_records(read_bytes(path)) if os.path.exists(path) else ()):
        if number == _MAX_RECORDS:
            raise InvalidArgumentError(f"{FILE} has more than {_MAX_RECORDS} records.")
        log = protos.parse(messages.PredictionLog, record, f"Record {number} of {FILE}")
        if (kind := log.WhichOneof("log_type")) not in _KINDS:
            raise UnimplementedError(f"Record {number} of {FILE} is a {kind}, which is not served.")
        yield _KINDS[kind], getattr(log, kind).request.SerializeToString()
