"""`tf.distribute.experimental`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_graphs.distribute.experimental import (
    CommunicationImplementation as CollectiveCommunication, CommunicationImplementation,
    CommunicationOptions, MultiWorkerMirroredStrategy, TPUStrategy, ValueContext,
)

__all__ = [
    "CollectiveCommunication", "CommunicationImplementation", "CommunicationOptions",
    "MultiWorkerMirroredStrategy", "TPUStrategy", "ValueContext", "partitioners",
]

if TYPE_CHECKING:
    from tailrace.distribute.experimental import partitioners
else:
    __getattr__ = fallback(__name__)
