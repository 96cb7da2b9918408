"""Finding the paths that match a pattern, one directory at a time."""

from __future__ import annotations

import fnmatch
import functools
import os
import re

from tailrace_base.errors import FailedPreconditionError, NotFoundError, PermissionDeniedError
from tailrace_filesystems._binary import map_reads
from tailrace_filesystems._registry import located

WILDCARD = re.compile(r"[*?[\\]")
_TOKEN = re.compile(r"\\(.)|\[([!^]?+)((?:\\.|.)(?:\\.|[^]])*+)]|(\[)", re.DOTALL)


def _for_fnmatch(token: re.Match[str]) -> str:
    """fnmatch has no backslash, negates a set with "!" alone, and takes "]" only at its start."""
    escaped, negation, members, unclosed = token.groups()
    if members is None:
        return f"[{escaped or unclosed}]" if unclosed or escaped in "*?[" else escaped
    parts = re.findall(r"\\.|.", members, re.DOTALL)
    first, last = "]" * any(p[-1] == "]" for p in parts), "-" * ("\\-" in parts)
    rest = "".join(p[-1] for p in parts if p[-1] != "]" and p != "\\-")
    never = "\0" * (not first and rest.startswith("!"))  # So that an escaped "!" does not negate.
    return f"[{'!' * bool(negation)}{first}{never}{rest}{last}]"


def _matches(part: str, folder: str) -> list[str]:
    is_match = re.compile(fnmatch.translate(_TOKEN.sub(_for_fnmatch, part))).match
    try:
        with located(folder or ".") as (filesystem, name):
            names = sorted(filter(is_match, filesystem._names_from(name, WILDCARD.split(part)[0])))
    except (NotFoundError, FailedPreconditionError):
        return []
    except PermissionDeniedError:
        if "://" in folder:  # There it means that the credentials are wrong.
            raise
        return []
    return [folder + name for name in names]


def matching_paths(pattern: str) -> list[str]:
    """For a pattern with a wildcard. The part before the first is kept as it is written."""
    pattern = pattern.replace(os.sep, "/")
    fixed = WILDCARD.split(pattern)[0].rfind("/") + 1
    folders = [pattern[:fixed]]
    for part in filter(None, pattern[fixed:].split("/")):
        lists = map_reads(pattern, functools.partial(_matches, part), folders)
        folders = [f"{path}/" for paths in lists for path in paths]
    return [folder[:-1] for folder in folders]
