"""Rewriting if, while, for, break, continue and return, with the analyses of diastatic-malt.

Only its passes over syntax trees are used. What they cannot take is first written another way.
"""

from __future__ import annotations

import ast
from typing import Any

from malt.converters import (
    break_statements,
    continue_statements,
    control_flow,
    return_statements,
    variables,
)
from malt.lang.directives import set_loop_options
from malt.pyct import anno, naming, transformer

from tailrace_graphs._autograph.expressions import is_runtime, needs_its_frame, operator
from tailrace_graphs._autograph.source import RUNTIME

_PASSES = break_statements, continue_statements, return_statements, control_flow, variables
_LOOP_OPTIONS = "parallel_iterations", "swap_memory", "maximum_iterations", "shape_invariants"
_UNSUPPORTED = {
    ast.Yield: "a generator",
    ast.YieldFrom: "a generator",
    ast.AsyncFunctionDef: "an async function",
    ast.Match: "a match statement",
    ast.TryStar: "except*",
}


class _Prepare(ast.NodeTransformer):
    def visit(self, node: Any) -> Any:
        if reason := _UNSUPPORTED.get(type(node)):
            raise NotImplementedError(f"it holds {reason}")
        result = super().visit(node)
        if hasattr(node, "lineno"):  # The passes keep this, and drop a node's own place.
            anno.setanno(result, anno.Basic.ORIGIN, ast.copy_location(ast.Pass(), node))
        return result

    def visit_Name(self, node: ast.Name) -> ast.AST:
        anno.setanno(node, anno.Static.ORIG_DEFINITIONS, ())  # Check that it has a value.
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """The pass for returns expects the body within a `with`."""
        self.generic_visit(node)
        start = int(ast.get_docstring(node, clean=False) is not None)
        item = ast.withitem(ast.Name(RUNTIME, ast.Load()), None)
        node.body[start:] = [ast.With([item], node.body[start:] or [ast.Pass()])]
        anno.setanno(node, "function_context_name", RUNTIME)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        node.body = [x if isinstance(x, ast.AnnAssign) else self.visit(x) for x in node.body]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        """A name with an annotation cannot be declared nonlocal."""
        return (
            self.generic_visit(ast.Assign([node.target], node.value)) if node.value else ast.Pass()
        )

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        if node.name:
            node.body.insert(0, ast.Assign([ast.Name(node.name, ast.Store())], operator("caught")))
            node.name = None
        return self.generic_visit(node)

    def visit_While(self, node: Any) -> ast.AST:
        if node.orelse:
            raise NotImplementedError("it holds a loop with an else clause")
        if isinstance(node, ast.While) and needs_its_frame(node.test):
            raise NotImplementedError("it holds a loop whose condition assigns with :=")
        call = node.body[0].value if isinstance(node.body[0], ast.Expr) else None
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("set_loop_options"):
            given = dict(zip(_LOOP_OPTIONS, call.args)) | {k.arg: k.value for k in call.keywords}
            anno.setanno(node, anno.Basic.DIRECTIVES, {set_loop_options: given} if given else {})
            node.body[0] = ast.Pass()
        return self.generic_visit(node)

    visit_For = visit_While


def _plain(node: Any, place: Any) -> Any:
    """A tree as `compile` takes it: lists for tuples, each node in its place, no annotations."""
    if isinstance(node, (list, tuple)):
        items = (_plain(item, place) for item in node)
        return [x for item in items for x in (item if isinstance(item, list) else [item])]
    if type(node).__name__ == "QN":
        return str(node)
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.With) and is_runtime(node.items[0].context_expr):
        return _plain(node.body, place)
    place = anno.getanno(node, anno.Basic.ORIGIN, place)
    fields = {name: getattr(node, name) for name in type(node)._fields if hasattr(node, name)}
    if not isinstance(node, ast.Constant):
        fields = {name: _plain(value, place) for name, value in fields.items()}
    return ast.copy_location(type(node)(**fields), place)


def rewritten(definition: ast.FunctionDef) -> ast.FunctionDef:
    """The function with calls of the runtime for its statements of control."""
    names = {node.id: None for node in ast.walk(definition) if isinstance(node, ast.Name)}
    info = transformer.EntityInfo(definition.name, "", "", (), names)
    context = transformer.Context(info, naming.Namer(names), None)
    node = _Prepare().visit(definition)
    for step in _PASSES:
        node = step.transform(node, context)
    return _plain(node, definition)
