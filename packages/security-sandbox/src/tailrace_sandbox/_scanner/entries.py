"""Where running can start: what loading does, and what each signature does.

A SavedModel says so twice, once for sessions (its graph) and once for `load` (its objects). Nothing
makes the two agree, so each is a program of its own.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tailrace_formats import init_op_name, protos
from tailrace_sandbox._scanner.ops import SAVERS
from tailrace_sandbox._scanner.reach import Flaw, Origin, Program, Scope, Trail, node_name, walk

LOADING, GRAPH, UNREACHED = "loading", "graph", "unreached"
MAX_FEED_SETS = 16  # Past this many, what lies behind a signature's inputs counts as reached.
# A child becomes an attribute of its parent, so it can take the place of a method that loaders use.
HOOK = re.compile(
    r"(add|get)_slot|_(?!_).*?(track|resource|initialize|dependenc|restor|serializ|checkpoint"
    r"|saveable|export|handle|self_)"
)
_INIT = "__saved_model_init_op"
_Nodes = Mapping[str, Any]


def assets_of(meta_graph: Any) -> list[Any]:
    """The `AssetFileDef`s that loading binds."""
    collection = meta_graph.collection_def.get("saved_model_assets")
    packed = () if collection is None else collection.any_list.value
    return list(meta_graph.asset_file_def) or [
        protos.parse(protos.AssetFileDef, item.value, "An asset") for item in packed
    ]


def _restore(program: Program, saver: Any, nodes: _Nodes) -> Scope:
    scope = Scope(nodes, {saver.filename_tensor_name: Origin.CHECKPOINT})
    program.run(scope, [saver.restore_op_name], LOADING)
    return scope


def enter_whole_graph(program: Program, meta_graph: Any, nodes: _Nodes) -> None:
    """A graph without signatures: any node may be asked for, other than those of its saver."""
    left_out = _restore(program, meta_graph.saver_def, nodes).reached | {
        node.name
        for node in walk(Scope(nodes), [meta_graph.saver_def.save_tensor_name])
        if node.op in SAVERS or node.op in ("Identity", "NoOp", "Pack")
    }
    program.run(
        Scope(nodes), [name for name in reversed(list(nodes)) if name not in left_out], GRAPH
    )


def enter_graph(program: Program, meta_graph: Any, nodes: _Nodes) -> None:
    """A SavedModel in a session. Assets are fed to its init op alone, and not to signatures."""
    _restore(program, meta_graph.saver_def, nodes)
    assets = {asset.tensor_info.name: Origin.ASSET for asset in assets_of(meta_graph)}
    init_op = init_op_name(meta_graph)
    roots = [init_op] if init_op else _default_initializers(meta_graph.collection_def)
    program.run(Scope(nodes, assets), roots, LOADING)

    signatures = {key: meta_graph.signature_def[key] for key in sorted(meta_graph.signature_def)}
    feeds = {key: frozenset(_tensors(s.inputs.values())) for key, s in signatures.items()}
    exposed = frozenset(node_name(tensor) for tensors in feeds.values() for tensor in tensors)
    inner = {name for name in exposed if name in nodes and nodes[name].op != "Placeholder"}
    cuts = {key: frozenset(t for t in feeds[key] if node_name(t) in inner) for key in feeds}
    if len(set(cuts.values())) > MAX_FEED_SETS:
        cuts = dict.fromkeys(cuts, frozenset())
    scopes = {
        cut: Scope(nodes, dict.fromkeys(cut, Origin.OTHER), exposed) for cut in set(cuts.values())
    }
    for key, signature in signatures.items():
        outputs = (info for name, info in signature.outputs.items() if not key == name == _INIT)
        fetches = sorted(t for t in _tensors(outputs) if ":" not in t or t not in cuts[key])
        program.run(scopes[cuts[key]], fetches, f"signature {key}")


def _tensors(infos: Iterable[Any]) -> Iterator[str]:
    for info in infos:
        sparse = info.coo_sparse
        yield from (info.name, sparse.values_tensor_name, sparse.indices_tensor_name)
        yield sparse.dense_shape_tensor_name
        yield from _tensors(info.composite_tensor.components)  # Protobuf limits the depth.


def _default_initializers(collections: Mapping[str, Any]) -> Iterator[str]:
    """What runs if there is no init op. A variable may have another initializer in each list."""
    initializers, local = defaultdict(list), set()
    for key, collection in collections.items():
        if key in ("local_variables", "table_initializer"):
            yield from collection.node_list.value
        for data in (
            collection.bytes_list.value if key.endswith(("variables", "global_step")) else ()
        ):
            variable = protos.parse(protos.VariableDef, data, f"A variable in {key!r}")
            initializers[variable.variable_name].append(variable.initializer_name)
            local |= {variable.variable_name} if key == "local_variables" else set()
    for name in sorted(local):
        yield from initializers[name]


class Objects:
    """A SavedModel's tree of objects, as a source of calls."""

    def __init__(self, program: Program, meta_graph: Any) -> None:
        self._program, self._saved = program, meta_graph.object_graph_def
        self._nodes = dict(enumerate(self._saved.nodes))
        self._entered: set[int | str] = set()

    def enter(self) -> None:
        """Reach what makes, fills and restores the objects, and then the signatures."""
        for node in self._nodes.values():
            for child in node.children:
                if HOOK.match(child.local_name):
                    self._call(child.node_id, LOADING)
            for saveable in node.saveable_objects.values():
                self._call(saveable.save_function, LOADING)
                self._call(saveable.restore_function, LOADING)
        for number in {c.node_id for c in self._children(0) if c.local_name == "signatures"}:
            for child in self._children(number):
                entry, node = f"signature {child.local_name}", self._nodes.get(child.node_id)
                if node is None or not (node.WhichOneof("kind") or "").endswith("function"):
                    cause = "it is another object in place of a function"
                    self._program.flaws.append(Flaw(child.local_name, Trail(entry), cause))
                self._call(child.node_id, entry)

    def enter_the_rest(self, functions: Iterable[str]) -> None:
        """Reach every function, with its captures if it has any."""
        for name in sorted(self._saved.concrete_functions):
            self._trace(name, UNREACHED)
        for name in reversed(list(functions)):
            if name not in self._program.bodies:
                self._trace(name, UNREACHED)

    def _children(self, number: int) -> Iterable[Any]:
        return self._nodes[number].children if number in self._nodes else ()

    def _call(self, number: int, entry: str) -> None:
        stack = [number]
        while stack:
            if (number := stack.pop()) in self._nodes and number not in self._entered:
                self._entered.add(number)
                node = self._nodes[number]
                stack += [c.node_id for c in node.children if c.local_name == "__call__"]
                bare = node.bare_concrete_function.concrete_function_name
                for name in [bare] if bare else node.function.concrete_functions:
                    self._trace(name, entry)

    def _trace(self, name: str, entry: str) -> None:
        if name not in self._entered:
            self._entered.add(name)
            saved = self._saved.concrete_functions.get(name)
            captures = () if saved is None else map(self._origin, saved.bound_inputs)
            self._program.call(name, list(captures), entry)

    def _origin(self, number: int) -> Origin:
        node = self._nodes.get(number)
        is_asset = node is not None and node.HasField("asset") and not node.children
        return Origin.ASSET if is_asset else Origin.OTHER  # A child could replace its path.
