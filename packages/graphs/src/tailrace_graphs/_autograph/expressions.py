"""Rewriting calls, asserts and the expressions that ask for a truth value."""

from __future__ import annotations

import ast
import functools
from typing import Any

from tailrace_graphs._autograph.source import RUNTIME


def operator(name: str, *args: ast.expr) -> ast.Call:
    """A call of one of the runtime's functions."""
    return ast.Call(ast.Attribute(ast.Name(RUNTIME, ast.Load()), name, ast.Load()), [*args], [])


def is_runtime(node: ast.AST) -> bool:
    """Whether this is the name of the runtime."""
    return isinstance(node, ast.Name) and node.id == RUNTIME


def _deferred(node: ast.expr) -> ast.Lambda:
    return ast.copy_location(ast.Lambda(ast.arguments([], [], None, [], [], None, []), node), node)


def needs_its_frame(node: ast.AST) -> bool:
    """Whether an expression would mean something else within a lambda."""
    kinds = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)
    return any(isinstance(x, kinds) for x in ast.walk(node))


class ExplicitSuper(ast.NodeTransformer):
    """`super()` gets its arguments, since it may end up in a function that has none."""

    _first: str | None = None

    def visit_FunctionDef(self, node: Any) -> ast.AST:
        before, parameters = self._first, node.args.posonlyargs + node.args.args
        self._first = parameters[0].arg if parameters else before
        self.generic_visit(node)
        self._first = before
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if getattr(node.func, "id", "") == "super" and not node.args and self._first:
            node.args = [ast.Name(name, ast.Load()) for name in ("__class__", self._first)]
        return self.generic_visit(node)


class Expressions(ast.NodeTransformer):
    """`f(x)` becomes `converted(f)(x)`, so the call is still made from the user's own frame."""

    def visit(self, node: Any) -> Any:
        result = super().visit(node)
        return result if result is node else ast.copy_location(result, node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        node.body = [self.visit(x) if isinstance(x, ast.FunctionDef) else x for x in node.body]
        return node  # A lambda could not see the class's own names.

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not (isinstance(node.func, ast.Attribute) and is_runtime(node.func.value)):
            node.func = operator("converted", node.func)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return operator("not_", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        if needs_its_frame(self.generic_visit(node)):
            return node
        name = "and_" if isinstance(node.op, ast.And) else "or_"
        return functools.reduce(lambda a, b: operator(name, a, _deferred(b)), node.values)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """`a < b < c` asks for the truth of `a < b`, and computes `b` once."""
        if len(node.ops) == 1 or needs_its_frame(node):
            return self.generic_visit(node)
        self.generic_visit(node)
        links = []
        for op, right in zip(node.ops, node.comparators):
            test: Any = ast.parse("lambda a, b: a < b", mode="eval").body
            test.body.ops = [op]
            for part in ast.walk(test):
                ast.copy_location(part, node)
            links += [test, _deferred(right)]
        return operator("chain", node.left, *links)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        if needs_its_frame(self.generic_visit(node)):
            return node
        return operator("if_exp", node.test, _deferred(node.body), _deferred(node.orelse))

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.generic_visit(node)
        node.test = operator("asserted", node.test, *map(_deferred, filter(None, [node.msg])))
        return node
