"""What a loader is given, as a Data or HeteroData of attributes and a store of edges.

A Data counts as having the node type None and the edge type PLAIN."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch_geometric.data import Data, FeatureStore, HeteroData
from torch_geometric.loader.utils import index_select

from .._torch import Attributes, Graph, StoredEdgeTensor, Topology, refuse, stored_attributes
from ..store import Store, Tensor

PLAIN = None, "to", None


@dataclass
class _Remote:
    """A node attribute in one of PyG's feature stores."""

    features: FeatureStore
    group: str | None
    name: str

    def __getitem__(self, index: torch.Tensor | None) -> Any:
        return self.features.get_tensor(group_name=self.group, attr_name=self.name, index=index)


def _from_backend(features: FeatureStore, edges: Any) -> Any:
    """PyG's own loaders also take all of a GraphStore's edges into memory."""
    typed = any(attr.edge_type is not None for attr in edges.get_all_edge_attrs())
    data = HeteroData() if typed else Data()
    rows, columns, _ = edges.coo()
    for key in rows if typed else [None]:
        pair = (rows[key], columns[key]) if typed else (rows, columns)
        (data[key] if typed else data).edge_index = torch.stack(pair)
    counts: dict[Any, int] = {}
    for attr in edges.get_all_edge_attrs():
        ends = attr.edge_type[::2] if typed else (None, None)
        for name, count in zip(ends, attr.size or (0, 0), strict=True):
            counts[name] = max(counts.get(name, 0), count)
    for attr in features.get_all_tensor_attrs():
        name = attr.group_name
        owner = data.get_node_store(name) if typed else data
        owner[attr.attr_name] = _Remote(features, name, attr.attr_name)
        counts[name] = max(counts.get(name, 0), features.get_tensor_size(name, attr.attr_name)[0])
    for name, count in counts.items():
        (data.get_node_store(name) if typed else data).num_nodes = count
    return data


def _from_store(store: Store, tensors: Any, edge_tensors: Any) -> tuple[Any, Graph]:
    nodes, edges = stored_attributes(store, tensors, edge_tensors)
    if len(nodes) == len(edges) == 1:
        (node_name,), (edge_name,) = nodes, edges
        data = Data(num_nodes=store.num_nodes, **(edges[edge_name] | nodes[node_name]))
        return data, Graph(store, {None: node_name}, {PLAIN: edge_name})
    data = HeteroData()
    for name, kind in store.node_types.items():
        data[name].update({"num_nodes": kind.count, **nodes[name]})
    for triple, attributes in edges.items():
        data[triple].update(attributes)
    return data, Graph.of(store)


def storages(data: Any) -> tuple[Mapping[Any, Any], Mapping[Any, Any]]:
    """Those of the node types, and of the edge types."""
    if isinstance(data, HeteroData):
        return data._node_store_dict, data._edge_store_dict
    return {None: data._store}, {PLAIN: data._store}


def _is_of_nodes(storage: Any, key: str) -> bool:
    value = storage[key]
    return isinstance(value, Tensor | _Remote) or (
        key != "edge_index"
        and not isinstance(value, StoredEdgeTensor)
        and storage.is_node_attr(key)
    )


def _is_of_edges(storage: Any, key: str) -> bool:
    value = storage[key]
    return isinstance(value, StoredEdgeTensor) or (
        key != "edge_index"
        and "edge_index" in storage
        and not isinstance(value, Tensor | _Remote)
        and storage.is_edge_attr(key)
    )


class Source:
    def __init__(self, given: Any, tensors: Any = None, edge_tensors: Any = None) -> None:
        self._topology: Topology | None = None
        self._graph: Graph | None = None
        if isinstance(given, Store):
            self.data, self._graph = _from_store(given, tensors, edge_tensors)
            return
        self.data = _from_backend(*given) if isinstance(given, tuple) else given
        if not isinstance(self.data, Data | HeteroData):
            raise NotImplementedError(f"Graphwell cannot sample a {type(given).__name__}")
        nodes, edges = storages(self.data)
        sparse = any(name in storage for storage in edges.values() for name in ["adj", "adj_t"])
        refuse(tensors=tensors, edge_tensors=edge_tensors, adj_t=sparse)
        none = torch.empty(2, 0, dtype=torch.int64)
        self._topology = Topology(
            {key: storage.num_nodes or 0 for key, storage in nodes.items()},
            {key: storage.get("edge_index", none) for key, storage in edges.items()},
        )

    @property
    def typed(self) -> bool:
        return isinstance(self.data, HeteroData)

    @property
    def topology(self) -> Topology | None:
        """Of a graph in memory. Add to it before the store is first used."""
        return self._topology

    @property
    def graph(self) -> Graph:
        if self._graph is None and self._topology:
            self._graph = self._topology.store()
        assert self._graph
        return self._graph

    def draw_by(self, name: str | None, stored_as: str) -> str | None:
        """The store's name for an attribute of times or weights."""
        if name is None or not self._topology:
            return name
        nodes, edges = storages(self.data)
        by_edge = {
            key: storage[name]
            for key, storage in edges.items()
            if name in storage
            and (self.typed or stored_as == "weight" or _is_of_edges(storage, name))
        }
        by_node = {
            key: storage[name][None] if isinstance(storage[name], _Remote) else storage[name]
            for key, storage in nodes.items()
            if name in storage and (self.typed or not by_edge)
        }
        if not by_edge and not by_node:
            raise ValueError(f"the graph has no attribute {name!r}")
        self._topology.edge_tensors.update({(key, stored_as): x for key, x in by_edge.items()})
        self._topology.node_tensors.update({(key, stored_as): x for key, x in by_node.items()})
        return stored_as

    def __getstate__(self) -> dict[str, Any]:
        """A temporary store has no path, and is built again."""
        return {**self.__dict__, "_graph": None if self._topology else self._graph}


def select(storage: Any, key: str, index: torch.Tensor) -> Any:
    value = storage[key]
    if isinstance(value, Tensor):
        return torch.from_numpy(value[index])
    if isinstance(value, _Remote):
        return value[index]
    if isinstance(value, list | tuple):
        return [value[i] for i in index.tolist()]
    index = index.to(value.device) if isinstance(value, torch.Tensor) else index
    return index_select(value, index, storage._parent().__cat_dim__(key, value, storage))


class Fields:
    """The attributes of a loader's data as they are now: programs edit it between epochs."""

    def __init__(self, graph: Graph, data: Any) -> None:
        nodes, edges = storages(data)
        self.nodes: dict[Any, Attributes] = {}
        self.edges: dict[Any, Attributes] = {}
        for kind, storage in nodes.items():
            given = {key: storage[key] for key in storage if _is_of_nodes(storage, key)}
            across = {key: x for key, x in given.items() if data.__cat_dim__(key, x, storage) != 0}
            by_row = {key: x for key, x in given.items() if key not in across}
            self.nodes[kind] = Attributes(graph.store, graph.nodes[kind], by_row)
            self.nodes[kind].others.update(across)
        for kind, storage in edges.items():
            given = {key: storage[key] for key in storage if _is_of_edges(storage, key)}
            self.edges[kind] = Attributes(graph.store, graph.edge_name(kind), given)
        lists = [storage["edge_index"] for storage in edges.values() if "edge_index" in storage]
        self.index_dtype = lists[0].dtype if lists else torch.int64
