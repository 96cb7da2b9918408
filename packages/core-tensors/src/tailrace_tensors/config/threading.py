"""`tf.config.threading`. The counts are only kept: to use fewer cores, set the CPU affinity."""

from tailrace_tensors.config._settings import SETTINGS

__all__ = [
    "get_inter_op_parallelism_threads",
    "get_intra_op_parallelism_threads",
    "set_inter_op_parallelism_threads",
    "set_intra_op_parallelism_threads",
]


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Keep the number of ops that may run at once."""
    SETTINGS["inter_op_threads"] = num_threads


def get_inter_op_parallelism_threads() -> int:
    """What was last set, or 0."""
    return SETTINGS["inter_op_threads"]


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Keep the number of threads that one op may use."""
    SETTINGS["intra_op_threads"] = num_threads


def get_intra_op_parallelism_threads() -> int:
    """What was last set, or 0."""
    return SETTINGS["intra_op_threads"]
