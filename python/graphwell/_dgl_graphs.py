"""DGL's blocks and graphs, made without the checks and lookups of its constructors and views.

Those take several times as long as sampling a small batch."""

from collections.abc import Sequence
from typing import Any

import dgl
import torch
from dgl.frame import Frame
from dgl.heterograph_index import create_heterograph_from_relations, create_unitgraph_from_coo

Rows = dict[str, torch.Tensor]
_FORMATS = ["coo", "csr", "csc"]


class Mould:
    """For blocks, or else graphs, of these types. `nodes` and `edges` give DGL's order of them."""

    def __init__(self, nodes: Sequence[str], edges: Sequence[Any], *, block: bool) -> None:
        no_edges: dict[Any, Any] = {key: ([], []) for key in edges}
        no_nodes = dict.fromkeys(nodes, 0)
        if block:
            self._empty = dgl.create_block(no_edges, no_nodes, no_nodes)
        else:
            self._empty = dgl.heterograph(no_edges, no_nodes)
        self.nodes: list[str] = self._empty.srctypes if block else self._empty.ntypes
        self.edges: list[Any] = self._empty.canonical_etypes
        self._metagraph = self._empty._graph.metagraph
        self._ends = [self._metagraph.find_edge(number) for number in range(len(edges))]

    def make(
        self, nodes: Sequence[tuple[int, Rows]], edges: Sequence[tuple[torch.Tensor, Rows]]
    ) -> Any:
        """From each node type's count and rows, for a block as sources and then as destinations,
        and each edge type's [2, count] ends and rows."""
        counts = [count for count, _ in nodes]
        relations = [
            create_unitgraph_from_coo(1 + (a != b), counts[a], counts[b], *pairs.unbind(), _FORMATS)
            for (a, b), (pairs, _) in zip(self._ends, edges, strict=True)
        ]
        graph = object.__new__(type(self._empty))
        vars(graph).update(vars(self._empty))
        if self._ends == [(0, len(counts) - 1)] and len(counts) <= 2:
            graph._graph = relations[0]
        else:
            graph._graph = create_heterograph_from_relations(
                self._metagraph, relations, dgl.utils.toindex(counts)
            )
        graph._node_frames = [Frame(rows, count) for count, rows in nodes]
        graph._edge_frames = [Frame(rows, pairs.shape[1]) for pairs, rows in edges]
        return graph
