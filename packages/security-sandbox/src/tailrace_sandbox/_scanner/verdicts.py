"""The findings and warnings of one MetaGraph."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterator
from typing import Any

from tailrace_formats import schemas
from tailrace_sandbox._report import Finding
from tailrace_sandbox._scanner import entries, ops
from tailrace_sandbox._scanner.origins import origins
from tailrace_sandbox._scanner.reach import (
    AMBIGUOUS,
    Flaw,
    Origin,
    Program,
    Scope,
    Site,
    Trail,
    are_distinct,
)

MAX_CALL_PATH = 16
# A model that holds another keeps the functions that saved and restored that one.
_TRACED_SAVER = re.compile(r"__inference__traced_(save|restore)_\d+")
# By op: which input is a path, where alone it may come from, and what to say if it may not.
_PATHS = (
    {
        op: (position, Origin.ASSET, f"{ops.READS}, by a path that may not be one of its assets")
        for op, position in ops.PATH_INPUTS.items()
    }
    | dict.fromkeys(
        ops.RESTORERS,
        (0, Origin.CHECKPOINT, f"{ops.READS}, by a path that may not be that of its variables"),
    )
    | dict.fromkeys(ops.CACHES, (1, Origin.EMPTY, f"{ops.WRITES}, as its filename may be set"))
)


def _call_path(trail: Trail | None) -> tuple[str, ...]:
    names = []
    while trail:
        names.append(trail.name)
        trail = trail.before
    if len(names) > MAX_CALL_PATH:
        names[MAX_CALL_PATH - 2 : -1] = ["..."]
    return tuple(reversed(names))


class Verdicts:
    """Ask for the findings first. Both are made as they are taken, since there may be very many."""

    def __init__(
        self, graph: Any, meta_graph: Any, allowed: Container[str], has_signatures: bool
    ) -> None:
        self._graph, self._meta_graph, self._allowed = graph, meta_graph, allowed
        self._nodes = {node.name: node for node in graph.node}
        self._functions = {f.signature.name: f for f in graph.library.function}
        self._programs = of_graph, of_objects = Program(self._functions), Program(self._functions)
        if has_signatures:
            entries.enter_graph(of_graph, meta_graph, self._nodes)
            entries.Objects(of_objects, meta_graph).enter()
        else:
            entries.enter_whole_graph(of_graph, meta_graph, self._nodes)

    def findings(self) -> Iterator[Finding]:
        """What loading or a signature can reach, once each."""
        seen: set[tuple[str, str]] = set()
        for name, trail, cause in self._flaws():
            if (name, cause) not in seen:
                seen.add((name, cause))
                yield Finding("Graph", name, _call_path(trail), f"is malformed: {cause}")
        seen.clear()
        for program in self._programs:
            for site, risk in self._refused(program):
                if (key := (site.scope.name, site.node.name)) not in seen:
                    seen.add(key)
                    yield Finding(site.node.op, site.node.name, _call_path(site.trail), risk)

    def warnings(self) -> Iterator[Finding]:
        """What would be refused in the functions that nothing reaches, but for ordinary saving."""
        program = Program(self._functions, [name for p in self._programs for name in p.bodies])
        program.run(Scope(self._nodes), [self._meta_graph.saver_def.save_tensor_name], "saving")
        saving = set(program.bodies)
        saving.update(filter(_TRACED_SAVER.fullmatch, self._functions))
        entries.Objects(program, self._meta_graph).enter_the_rest(self._functions)
        for (scope, node, trail), risk in self._refused(program):
            if scope.name and not (scope.name in saving and node.op in ops.SAVERS | ops.RESTORERS):
                yield Finding(node.op, node.name, _call_path(trail), risk)

    def _flaws(self) -> Iterator[Flaw]:
        loading = Trail(entries.LOADING)
        if not are_distinct(self._nodes, len(self._graph.node)):
            yield Flaw("the graph", loading, AMBIGUOUS)
        for name, count in Counter(f.signature.name for f in self._graph.library.function).items():
            if count > 1 or schemas.find(name) or "[" in name:  # Brackets mark a template's copy.
                yield Flaw(name, loading, "an op or another function may have its name")
        for program in self._programs:
            yield from program.flaws

    def _refused(self, program: Program) -> Iterator[tuple[Site, str]]:
        sites = [site for site in program.suspects if site.node.op not in self._allowed]
        places = [
            (s.scope, s.node.name, _PATHS[s.node.op][0]) for s in sites if s.node.op in _PATHS
        ]
        found = iter(origins(program, places))
        for site in sites:
            if site.node.op in _PATHS:
                _, origin, risk = _PATHS[site.node.op]
                if next(found) != {origin}:
                    yield site, risk
            elif cause := ops.risk_of(site.node):
                yield site, cause
