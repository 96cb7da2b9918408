"""Whole files as string tensors, by path or URI."""

from __future__ import annotations

import os
from typing import Any

from tailrace_filesystems import gfile
from tailrace_tensors import _ops as ops
from tailrace_tensors._values.tensors import Tensor
from tailrace_tensors._values.variables import Variable

__all__ = ["match_filenames_once", "matching_files", "read_file", "write_file", "write_graph"]


def path_names(paths: Any) -> Any:
    """No tensor is made from a path object, so its name stands in."""
    if isinstance(paths, list | tuple):
        return list(map(path_names, paths))
    return os.fsencode(paths) if isinstance(paths, os.PathLike) else paths


def read_file(filename: Any, name: str | None = None) -> Tensor:
    """The contents of a file."""
    return ops.ReadFile(path_names(filename))


def write_file(filename: Any, contents: Any, name: str | None = None) -> None:
    """Make or replace a file, and any folders that it needs."""
    ops.WriteFile(path_names(filename), contents)


def write_graph(graph_or_graph_def: Any, logdir: Any, name: str, as_text: bool = True) -> str:
    """Save a graph's `GraphDef` as `logdir/name`, and return that path."""
    graph, path = graph_or_graph_def, gfile.join(logdir, name)
    graph = graph.as_graph_def() if hasattr(graph, "as_graph_def") else graph
    write_file(
        os.fsencode(path), str(graph) if as_text else graph.SerializeToString(deterministic=True)
    )
    return path


def matching_files(pattern: Any, name: str | None = None) -> Tensor:
    """The sorted paths that match one pattern or several."""
    return ops.MatchingFiles(path_names(pattern))


def match_filenames_once(pattern: Any, name: str | None = None) -> Variable:
    """`matching_files`, kept in a variable."""
    return Variable(matching_files(pattern), trainable=False, name=name or "matching_filenames")
