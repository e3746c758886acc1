"""A training step in PyG. A setting is trimmed-N (its GraphSAGE model with trim_to_layer), or
bipartite-N or sparse-N (SAGEConv on only the rows that the next layer needs, given edge_index or a
CSR matrix), from a NeighborLoader with N workers."""

from typing import Any

import numpy as np
import torch
from common import BATCH_SIZE, FANOUTS, array_files, parse_arguments, report, shuffled_seeds
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader
from torch_geometric.nn import GraphSAGE
from training_step import DROPOUT, HIDDEN, labels_of, steps

args = parse_arguments()
files = array_files(args.store, args.seeds)
kind, workers = args.setting.split("-")
offsets, neighbors = (
    torch.from_numpy(np.load(files[name]).astype(np.int64)) for name in ["offsets", "neighbors"]
)
x, y = torch.from_numpy(np.load(files["x"])), labels_of(args.store)
data = Data(x=x, y=y, edge_index=torch.stack([neighbors, torch.repeat_interleave(offsets.diff())]))
seeds = torch.from_numpy(shuffled_seeds(files))
loader = NeighborLoader(
    data, FANOUTS, seeds, batch_size=BATCH_SIZE, is_sorted=True, num_workers=int(workers)
)
model = GraphSAGE(x.shape[1], HIDDEN, len(FANOUTS), int(y.max()) + 1, dropout=DROPOUT)


def by_layers(batch: Any) -> Any:
    h, nodes, edges = batch.x, batch.num_sampled_nodes, batch.num_sampled_edges
    for hops, conv in zip(range(len(FANOUTS), 0, -1), model.convs, strict=True):
        rows, adjacency = sum(nodes[:hops]), batch.edge_index[:, : sum(edges[:hops])]
        if kind == "sparse":
            starts = torch._convert_indices_from_coo_to_csr(adjacency[1], rows)
            ones = torch.ones(adjacency.shape[1])
            adjacency = torch.sparse_csr_tensor(starts, adjacency[0], ones, (rows, len(h)))
        h = conv((h, h[:rows]), adjacency)
        h = model.dropout(h.relu_()) if hops > 1 else h
    return h


def forward(batch: Any) -> tuple[Any, Any, int]:
    if kind == "trimmed":
        scores = model(
            batch.x,
            batch.edge_index,
            num_sampled_nodes_per_hop=batch.num_sampled_nodes,
            num_sampled_edges_per_hop=batch.num_sampled_edges,
        )
    else:
        scores = by_layers(batch)
    return scores[: batch.batch_size], batch.y[: batch.batch_size], len(batch.x)


report(steps(model, loader, forward), args.warm_up, args.batches)
