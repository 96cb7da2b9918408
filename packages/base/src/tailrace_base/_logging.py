"""TensorFlow's logging switches, on Python's `logging`.

Each variable is read once, and one that is unset or not an integer counts as 0. Records go to the
logger `tailrace.<file name>`: verbose level 1 is `logging.DEBUG`, and each further level is one
lower. tailrace prints them itself only when a variable asks for verbose output.
"""

from __future__ import annotations

import functools
import logging
import os
from typing import NamedTuple

_SEVERITIES = (logging.NOTSET, logging.WARNING, logging.ERROR, logging.CRITICAL)


class _Settings(NamedTuple):
    least_severity: int
    verbosity: int
    verbosity_by_file: dict[str, int]


def _integer(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        return 0


@functools.cache
def _settings() -> _Settings:
    pairs = (item.partition("=") for item in os.environ.get("TF_CPP_VMODULE", "").split(","))
    severity = _integer(os.environ.get("TF_CPP_MIN_LOG_LEVEL", ""))
    settings = _Settings(
        _SEVERITIES[min(max(severity, 0), 3)],
        _integer(os.environ.get("TF_CPP_MAX_VLOG_LEVEL", "")),
        {name.strip(): _integer(level) for name, _, level in pairs if level},
    )
    root = logging.getLogger("tailrace")
    if (settings.verbosity > 0 or settings.verbosity_by_file) and not root.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(module)s:%(lineno)d] %(message)s"))
        root.addHandler(handler)
    return settings


class Logger:
    """The log of one source file."""

    def __init__(self, file_name: str) -> None:
        settings = _settings()
        self._least_severity = settings.least_severity
        self._logger = logging.getLogger(f"tailrace.{file_name}")
        verbosity = max(settings.verbosity, settings.verbosity_by_file.get(file_name, 0))
        if verbosity > 0:
            self._logger.setLevel(_python_level(verbosity))

    def is_on(self, level: int) -> bool:
        """Whether `vlog(level, ...)` would be recorded, for messages that are costly to build."""
        return not self._least_severity and self._logger.isEnabledFor(_python_level(level))

    def vlog(self, level: int, message: str, *args: object) -> None:
        """Record detail that is wanted only from verbose level `level` up."""
        self._log(_python_level(level), message, args)

    def warning(self, message: str, *args: object) -> None:
        """Record something that the user should look into."""
        self._log(logging.WARNING, message, args)

    def error(self, message: str, *args: object) -> None:
        """Record a failure that cannot be raised to a caller."""
        self._log(logging.ERROR, message, args)

    def _log(self, level: int, message: str, args: tuple[object, ...]) -> None:
        if level >= self._least_severity:
            self._logger.log(level, message, *args, stacklevel=3)


def _python_level(verbosity: int) -> int:
    return max(logging.DEBUG + 1 - verbosity, 1)


def get_logger(module: str) -> Logger:
    """The logger for a module's `__name__`; TF_CPP_VMODULE knows it by the name's last part."""
    return Logger(module.rpartition(".")[2])
