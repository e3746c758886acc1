"""From Graphwell's batches to PyG's."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch_geometric.sampler import HeteroSamplerOutput, SamplerOutput

from .._torch import Graph, StoredEdgeTensor, to_tensor
from ..batch import Batch, Nodes
from ._source import PLAIN, Fields, select, storages


class LazyIds:
    """String ids, which are looked up on first use. Index it, or pass it to numpy.asarray."""

    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes

    def __len__(self) -> int:
        return len(self._nodes.n_id)

    def __getitem__(self, index: Any) -> Any:
        return self._nodes.ids[index]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self._nodes.ids, dtype)


@dataclass
class _Sampled:
    """PyG's SamplerOutput, always by type."""

    node: dict[Any, Any]
    edge_index: dict[Any, Any]
    edge: dict[Any, Any]
    batch: dict[Any, Any]
    num_sampled_nodes: dict[Any, Any]
    num_sampled_edges: dict[Any, Any]

    def transformed(self, transform: Callable[[Any], Any], metadata: Any) -> "_Sampled":
        rows, columns = ({key: x[end] for key, x in self.edge_index.items()} for end in range(2))
        given = [self.node, rows, columns, self.edge, self.batch]
        given += [self.num_sampled_nodes, self.num_sampled_edges]
        typed = None not in self.node
        values = [
            (each if typed else next(iter(each.values())))
            if any(x is not None for x in each.values())
            else None
            for each in given
        ]
        out = transform(
            (HeteroSamplerOutput if typed else SamplerOutput)(*values, metadata=metadata)
        )
        values = [out.node, out.row, out.col, out.edge, out.batch]
        values += [out.num_sampled_nodes, out.num_sampled_edges]
        node, rows, columns, *rest = (
            {key: (value or {}).get(key) if typed else value for key in before}
            for before, value in zip(given, values, strict=True)
        )
        return _Sampled(node, {key: torch.stack([rows[key], columns[key]]) for key in rows}, *rest)


@dataclass
class Converter:
    graph: Graph
    data: Any
    fields: Fields
    edge_ids: bool
    bidirectional: bool
    transform_sampler_output: Callable[[Any], Any] | None

    def _sampled(self, batch: Batch) -> _Sampled:
        nodes = {key: batch.node_types[self.graph.nodes[key]] for key in self.fields.nodes}
        edges = {key: batch.edge_types[self.graph.edges[key]] for key in self.fields.edges}
        by_hop = all(part.num_sampled_edges is not None for part in batch.edge_types.values())
        return _Sampled(
            {key: torch.from_numpy(part.n_id) for key, part in nodes.items()},
            {key: torch.from_numpy(part.edge_index) for key, part in edges.items()},
            {
                key: None if self._merged(key) else to_tensor(part.e_id)
                for key, part in edges.items()
            },
            {key: to_tensor(part.batch) for key, part in nodes.items()},
            {key: part.num_sampled_nodes if by_hop else None for key, part in nodes.items()},
            {key: part.num_sampled_edges for key, part in edges.items()},
        )

    def _merged(self, key: Any) -> bool:
        """PyG keeps no values for a typed graph's mirrored edges, even within one type."""
        return self.bidirectional and key != PLAIN and key[0] == key[2]

    def _node_values(
        self, batch: Batch, key: Any, sampled: _Sampled, storage: Any
    ) -> dict[str, Any]:
        name, attributes, node = self.graph.nodes[key], self.fields.nodes[key], sampled.node[key]
        part = batch.node_types[name]
        values: dict[str, Any] = attributes.gathered(part)
        moved = self.transform_sampler_output is not None
        again = [each for each in values if moved and each in storage]
        values.update({each: select(storage, each, node) for each in [*attributes.others, *again]})
        strings = self.graph.store.node_types[name].string_ids
        if moved and (strings or part.ids is not part.n_id):
            ids = self.graph.store.ids_of(node, name)
            values["ids"] = ids if strings else torch.from_numpy(ids)
        elif strings or part.ids is not part.n_id:
            values["ids"] = LazyIds(part) if strings else torch.from_numpy(part.ids)
        if "num_nodes" in storage:
            values["num_nodes"] = node.numel()
        if "n_id" not in values:
            values["n_id"] = self._indices(node)
        if sampled.batch[key] is not None:
            values["batch"] = self._indices(sampled.batch[key])
        if sampled.num_sampled_nodes[key] is not None:
            values["num_sampled_nodes"] = sampled.num_sampled_nodes[key]
        return values

    def _edge_values(
        self, batch: Batch, key: Any, sampled: _Sampled, storage: Any
    ) -> dict[str, Any]:
        """An attribute that the batch cannot have is None."""
        attributes, edge = self.fields.edges[key], sampled.edge[key]
        part = batch.edge_types[self.graph.edges[key]]
        values: dict[str, Any] = {
            each: None for each, x in storage.items() if isinstance(x, StoredEdgeTensor)
        }
        if not self._merged(key):
            values.update(attributes.gathered(part))
        if values and edge is not None and self.transform_sampler_output:
            # Stored rows came with the edges as drawn, so they are found there by id.
            drawn, order = torch.from_numpy(part.e_id).sort()
            rows = order[torch.searchsorted(drawn, edge)]
            values = {each: x[rows] for each, x in values.items()}
        for each in attributes.others:
            values[each] = None if edge is None else select(storage, each, edge)
        if edge is not None and self.edge_ids:
            values.setdefault("e_id", edge)
        values["edge_index"] = self._indices(sampled.edge_index[key])
        if "edge_index" in storage and not storage["edge_index"].is_cpu:
            values["edge_index"] = values["edge_index"].to(storage["edge_index"].device)
        if sampled.num_sampled_edges[key] is not None:
            values["num_sampled_edges"] = sampled.num_sampled_edges[key]
        return values

    def _indices(self, index: torch.Tensor) -> torch.Tensor:
        dtype = self.fields.index_dtype
        return index if dtype == torch.int64 else index.to(dtype)

    def convert(self, batch: Batch, metadata: Any) -> Any:
        sampled = self._sampled(batch)
        if self.transform_sampler_output:
            sampled = sampled.transformed(self.transform_sampler_output, metadata)
        out = copy.copy(self.data)
        (nodes, edges), (out_nodes, out_edges) = storages(self.data), storages(out)
        # Setting the fields one by one would take a tenth of a small batch's time.
        for key in self.fields.nodes:
            out_nodes[key]._mapping.update(self._node_values(batch, key, sampled, nodes[key]))
        for key in self.fields.edges:
            mapping = out_edges[key]._mapping
            for name, value in self._edge_values(batch, key, sampled, edges[key]).items():
                mapping[name] = value
                if value is None:
                    del mapping[name]
        return out
