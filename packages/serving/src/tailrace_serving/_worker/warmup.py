"""The requests that a model brings to be warmed up with: a TFRecord file of `PredictionLog`s."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator

from tailrace_base.errors import InvalidArgumentError, UnimplementedError
from tailrace_filesystems import read_bytes
from tailrace_formats import protos, read_records
from tailrace_serving import _messages as messages

FILE = "assets.extra/tf_serving_warmup_requests"
_MAX_RECORDS = 1000  # As in TF Serving.
_KINDS = {
    "classify_log": "Classify",
    "multi_inference_log": "MultiInference",
    "predict_log": "Predict",
    "regress_log": "Regress",
}


def requests(folder: str) -> Iterator[tuple[str, bytes]]:
    """The gRPC method and the body of each."""
    path = os.path.join(folder, FILE)
    data = read_bytes(path) if os.path.exists(path) else b""
    for number, record in enumerate(read_records(io.BytesIO(data), FILE), 1):
        if number > _MAX_RECORDS:
            raise InvalidArgumentError(f"{FILE} has more than {_MAX_RECORDS} records.")
        log = protos.parse(messages.PredictionLog, record, f"Record {number} of {FILE}")
        if (kind := log.WhichOneof("log_type")) not in _KINDS:
            raise UnimplementedError(f"Record {number} of {FILE} is a {kind}, which is not served.")
        yield _KINDS[kind], getattr(log, kind).request.SerializeToString()
