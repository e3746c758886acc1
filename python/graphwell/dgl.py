"""DGL's DataLoader for node seeds, on Graphwell's sampler."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import dgl
import torch
from dgl.dataloading import MultiLayerFullNeighborSampler, NeighborSampler

from ._epochs import Epochs, Position, find_seeds
from ._torch import WORKER_ARGUMENTS, NodeAttributes, draw_epoch, refuse, store_topology
from .batch import Batch, Recipe
from .store import Store

__all__ = ["DataLoader", "MultiLayerFullNeighborSampler", "NeighborSampler"]

Blocks = tuple[torch.Tensor, torch.Tensor, list[Any]]


class DataLoader:
    """Takes DGL's arguments and yields `(input_nodes, output_nodes, blocks)`.

    `graph` is a Store or an in-memory DGLGraph, and `graph_sampler` one of the two samplers that
    this module passes on from DGL. With a Store, `indices` may name a split, and `tensors` the node
    tensors to gather (default: all). `edge_ids=False` leaves out `dgl.EID` and its reads."""

    def __init__(
        self,
        graph: Any,
        indices: Any,
        graph_sampler: NeighborSampler,
        device: Any = None,
        use_ddp: bool = False,
        ddp_seed: int = 0,
        batch_size: int = 1,
        drop_last: bool = False,
        shuffle: bool | str = False,
        *,
        tensors: Sequence[str] | None = None,
        edge_ids: bool = True,
        replay: bool = False,
        **kwargs: Any,
    ) -> None:
        if type(graph_sampler) not in {NeighborSampler, MultiLayerFullNeighborSampler}:
            raise NotImplementedError(f"Graphwell cannot honour a {type(graph_sampler).__name__}")
        fanouts = graph_sampler.fanouts[::-1]  # DGL lists them from the input layer on.
        refuse(
            use_ddp=use_ddp,
            ddp_seed=ddp_seed != 0,
            prob=graph_sampler.prob,
            edge_dir=graph_sampler.edge_dir != "in",
            types=isinstance(indices, Mapping)
            or any(isinstance(fanout, Mapping) for fanout in fanouts),
            **{
                name: value
                for name, value in kwargs.items()
                if name not in WORKER_ARGUMENTS | {"use_prefetch_thread"}
            },
        )
        if isinstance(graph, Store):
            store, self._index_dtype, self._edge_data = graph, torch.int64, {}
            self._node_data = {
                name: graph[name] for name in (graph.tensors if tensors is None else tensors)
            }
        else:
            refuse(types=not graph.is_homogeneous, tensors=tensors)
            store = store_topology(torch.stack(graph.edges(order="eid")), graph.num_nodes())
            self._node_data, self._index_dtype, self._edge_data = (
                graph.ndata,
                graph.idtype,
                graph.edata,
            )
        self.graph = graph
        self.device = device or graph_sampler.output_device or getattr(graph, "device", "cpu")
        # Replayed batches do not depend on the epoch, so torch has to set their seed.
        self._recipe = Recipe(
            fanouts,
            (),
            graph_sampler.replace,
            resample=True,
            edge_ids=edge_ids,
            seed=draw_epoch() if replay else 0,
        )
        self._nodes = NodeAttributes(store, self._node_data)
        seeds = find_seeds(store, indices)
        self._epochs = Epochs(
            store, self._recipe_for(self._nodes), seeds, batch_size, shuffle, drop_last, replay
        )

    def _recipe_for(self, nodes: NodeAttributes) -> Recipe:
        edge_ids = self._recipe.edge_ids or bool(self._edge_data)
        return replace(
            self._recipe, tensors=nodes.stored, borrowed=nodes.borrowed, edge_ids=edge_ids
        )

    def __len__(self) -> int:
        return self._epochs.length

    def __iter__(self) -> Iterator[Blocks]:
        # Layer-wise inference sets a graph's data anew between passes.
        nodes = NodeAttributes(self._epochs.store, self._node_data)
        recipe = self._recipe_for(nodes)
        if nodes.key != self._nodes.key or recipe.edge_ids != self._epochs.recipe.edge_ids:
            self._epochs, self._nodes = replace(self._epochs, recipe=recipe), nodes
        return map(partial(self._to_blocks, nodes), self._epochs.run(Position(draw_epoch())))

    def _to_blocks(self, attributes: NodeAttributes, batch: Batch) -> Blocks:
        """Each hop is a block, whose nodes are a prefix of the batch's."""
        nodes = torch.from_numpy(batch.n_id).to(self._index_dtype)
        edge_index = torch.from_numpy(batch.edge_index).to(self._index_dtype)
        node_data = attributes.gathered(batch)
        node_data.update(
            {
                name: torch.as_tensor(value[torch.from_numpy(batch.n_id)])
                for name, value in attributes.others.items()
            }
        )
        node_data = {
            name: rows.to(self.device) for name, rows in {**node_data, dgl.NID: nodes}.items()
        }
        node_ends, edge_ends = (
            list(accumulate(batch.num_sampled_nodes)),
            [0, *accumulate(batch.num_sampled_edges)],
        )
        blocks = []
        for hop in reversed(range(len(batch.num_sampled_edges))):
            edges = slice(edge_ends[hop], edge_ends[hop + 1])
            block = dgl.create_block(
                tuple(edge_index[:, edges]), node_ends[hop + 1], node_ends[hop], device=self.device
            )
            for name, rows in node_data.items():
                block.srcdata[name], block.dstdata[name] = (
                    rows[: node_ends[hop + 1]],
                    rows[: node_ends[hop]],
                )
            if batch.e_id is not None:
                edge_ids = torch.from_numpy(batch.e_id[edges])
                for name, value in self._edge_data.items():
                    block.edata[name] = value[edge_ids].to(self.device)
                block.edata[dgl.EID] = edge_ids.to(self.device, self._index_dtype)
            blocks.append(block)
        return node_data[dgl.NID], node_data[dgl.NID][: batch.batch_size], blocks

    def report(self) -> dict[str, Any]:
        """The memory plan, and where the latest epoch's time went."""
        return self._epochs.report()
