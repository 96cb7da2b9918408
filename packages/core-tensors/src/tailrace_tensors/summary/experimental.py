"""`tf.summary.experimental`: the default step, and the parts for summaries of other kinds."""

from tailrace_tensors.summary._writers import get_step, set_step, summary_scope, write_raw_pb

__all__ = ["get_step", "set_step", "summary_scope", "write_raw_pb"]
