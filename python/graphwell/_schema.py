"""What an open store holds: its types, and their tensors and splits by name."""

from ctypes import c_size_t
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._native import store as c_store
from ._values import c_text

Triple = tuple[str, str, str]
EdgeTypeName = str | Triple | None


@dataclass(frozen=True)
class NodeType:
    name: str
    position: int
    count: int
    string_ids: bool
    tensors: list[str]
    splits: list[str]


@dataclass(frozen=True)
class EdgeType:
    source: str
    relation: str
    destination: str
    position: int
    count: int
    directed: bool
    max_degree: int
    tensors: list[str]
    categories: dict[str, list[str]]  # of the tensors that came from text
    splits: list[str]

    @property
    def name(self) -> str:
        return f"{self.source}:{self.relation}:{self.destination}"


def _names(items: Any, count: int) -> list[str]:
    return [item.name.decode() for item in items[:count]]


def _node_type(position: int, info: Any) -> NodeType:
    return NodeType(
        info.name.decode(),
        position,
        info.count,
        info.string_ids,
        _names(info.tensors, info.num_tensors),
        _names(info.splits, info.num_splits),
    )


def _edge_type(position: int, info: Any) -> EdgeType:
    source, relation, destination = info.name.decode().split(":")
    return EdgeType(
        source,
        relation,
        destination,
        position,
        info.count,
        info.directed,
        info.max_degree,
        _names(info.tensors, info.num_tensors),
        {
            tensor.name.decode(): _native.from_texts(tensor.categories)
            for tensor in info.tensors[: info.num_tensors]
            if tensor.categories.count
        },
        _names(info.splits, info.num_splits),
    )


class Schema:
    path: Path
    _handle: _native.Handle | None

    def _describe(self, handle: _native.Handle) -> None:
        info = c_store.store_describe(handle.pointer).contents
        nodes = [_node_type(t, info.node_types[t]) for t in range(info.num_node_types)]
        edges = [_edge_type(t, info.edge_types[t]) for t in range(info.num_edge_types)]
        self._handle = handle
        self.num_nodes: int = info.num_nodes
        self.num_edges: int = info.num_edges
        self.memory: int = info.memory
        self.shard: tuple[int, int] | None = (
            (info.shard, info.num_shards) if info.num_shards else None
        )
        self.node_types = {kind.name: kind for kind in nodes}
        self.edge_types = {(kind.source, kind.relation, kind.destination): kind for kind in edges}
        self.directed = any(kind.directed for kind in edges)
        self.max_degree = max(kind.max_degree for kind in edges)
        owners = {kind.name: f"{kind.name}:" if len(nodes) > 1 else "" for kind in nodes}
        self.tensors = [owners[kind.name] + name for kind in nodes for name in kind.tensors]
        self.splits = [owners[kind.name] + name for kind in nodes for name in kind.splits]

    @property
    def handle(self) -> _native.Handle:
        """The C object. A call holds it, so that a close from another thread is safe."""
        if self._handle is None:
            raise ValueError(f"{self.path}: the store is closed")
        return self._handle

    def node_type(self, name: str | None = None) -> NodeType:
        """The node type of this name, or the only one."""
        position, handle = c_size_t(), self.handle
        c_store.store_node_type(handle.pointer, None if name is None else c_text(name), position)
        return list(self.node_types.values())[position.value]

    def edge_type(self, name: EdgeTypeName = None) -> EdgeType:
        """The edge type of this triple or relation, or the only one."""
        position, handle = c_size_t(), self.handle
        text = ":".join(name) if isinstance(name, tuple) else name
        c_store.store_edge_type(handle.pointer, None if text is None else c_text(text), position)
        return list(self.edge_types.values())[position.value]
