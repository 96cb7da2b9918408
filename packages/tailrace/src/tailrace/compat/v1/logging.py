"""`tf.compat.v1.logging`: the methods of `tf.get_logger()`."""

from logging import DEBUG, ERROR, FATAL, INFO, WARN

from tailrace.compat.v1._lookup import fallback
from tailrace_tensors import get_logger

__all__ = [
    "DEBUG",
    "ERROR",
    "FATAL",
    "INFO",
    "WARN",
    "debug",
    "error",
    "fatal",
    "get_verbosity",
    "info",
    "log",
    "set_verbosity",
    "warn",
    "warning",
]

_LOGGER = get_logger()
debug, info, error, fatal = _LOGGER.debug, _LOGGER.info, _LOGGER.error, _LOGGER.critical
warn = warning = _LOGGER.warning
log, get_verbosity, set_verbosity = _LOGGER.log, _LOGGER.getEffectiveLevel, _LOGGER.setLevel
__getattr__ = fallback(__name__)
