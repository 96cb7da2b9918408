"""From a function's code to its syntax tree, and from a rewritten tree back to code.

The new code keeps the file name and line numbers of the old, so tracebacks show the user's lines.
"""

from __future__ import annotations
import __future__

import ast
import copy
import functools
import linecache
from collections.abc import Iterator
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda
RUNTIME = "ag__"  # The name by which rewritten code reaches the operators.

_parse = functools.lru_cache(maxsize=16)(ast.parse)


def _first_line(node: Any) -> int:
    return min(x.lineno for x in (node, *getattr(node, "decorator_list", ())))


def _starting_at(line: int, node: ast.AST, owner: str) -> Iterator[tuple[Definition, str]]:
    child: Any
    for child in ast.iter_child_nodes(node):
        if not hasattr(child, "lineno") or _first_line(child) <= line <= child.end_lineno:
            if isinstance(child, Definition) and _first_line(child) == line:
                yield child, owner
            yield from _starting_at(
                line, child, child.name if type(child) is ast.ClassDef else owner
            )


def _share(code: CodeType, node: Any) -> int:
    """How many of the code's instructions come from a lambda's body."""
    body = node.body if isinstance(node, ast.Lambda) else node
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    spans = (span for span in code.co_positions() if None not in span)
    return sum(start <= (line, left) and (last, right) <= end for line, last, left, right in spans)


def find(code: CodeType, namespace: dict[str, Any]) -> tuple[Definition, str] | None:
    """A copy of the code's definition, and the class that it is written in, or "" if in none."""
    try:
        tree = _parse("".join(linecache.getlines(code.co_filename, namespace)))
    except SyntaxError:  # The file has changed since it was imported.
        return None
    found = [
        (node, owner)
        for node, owner in _starting_at(code.co_firstlineno, tree, "")
        if getattr(node, "name", "<lambda>") == code.co_name
    ]
    return copy.deepcopy(max(reversed(found), key=lambda x: _share(code, x[0]), default=None))


def _only_code(code: CodeType) -> CodeType:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]


def compiled(node: Definition, owner: str, like: CodeType) -> CodeType:
    """The code of a definition, whose free variables are among those of `like`, and the runtime."""
    names = ", ".join(name for name in (RUNTIME, *like.co_freevars) if name != "__class__")
    # The class makes private names come out as before. Neither name may hide a global one.
    module: Any = ast.parse(f"def scope({names}):\n class ___{owner}: pass")
    inner = copy.copy(node)
    if isinstance(inner, ast.FunctionDef):
        inner.name = f"{RUNTIME}function"
    module.body[0].body[0].body = [inner if isinstance(inner, ast.stmt) else ast.Expr(inner)]
    flags = like.co_flags & __future__.annotations.compiler_flag
    code = compile(ast.fix_missing_locations(module), like.co_filename, "exec", flags, True)
    code = _only_code(_only_code(_only_code(code)))
    return code.replace(co_name=like.co_name, co_qualname=like.co_qualname)
