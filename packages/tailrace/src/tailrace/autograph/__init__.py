"""`tf.autograph`. Written by tools/make_namespaces.py."""

# ruff: noqa: I001, RUF022, RUF100
# fmt: off
from typing import TYPE_CHECKING

from tailrace._names import fallback
from tailrace_graphs.autograph import set_verbosity, to_code, to_graph, trace

__all__ = ["experimental", "set_verbosity", "to_code", "to_graph", "trace"]

if TYPE_CHECKING:
    from tailrace.autograph import experimental
else:
    __getattr__ = fallback(__name__)
