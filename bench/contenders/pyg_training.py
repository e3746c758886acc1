"""A training step in PyG at the best settings found: SAGEConv on a CSR matrix of only the rows
that the next layer needs, from a NeighborLoader with one worker."""

import sys
from typing import Any

import numpy as np
import torch
from common import BATCH_SIZE, DROPOUT, FANOUTS, HIDDEN, Arrays, serve
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader
from torch_geometric.nn import GraphSAGE
from training import measure_steps

arrays = Arrays(sys.argv[1])
offsets, neighbors, y = (
    torch.from_numpy(arrays.load(name, np.int64)) for name in ["offsets", "neighbors", "y"]
)
x, seeds = torch.from_numpy(arrays.load("x", np.float32)), torch.from_numpy(arrays.seeds).long()
data = Data(x=x, y=y, edge_index=torch.stack([neighbors, torch.repeat_interleave(offsets.diff())]))
loader = NeighborLoader(data, FANOUTS, seeds, batch_size=BATCH_SIZE, is_sorted=True, num_workers=1)
model = GraphSAGE(x.shape[1], HIDDEN, len(FANOUTS), int(y.max()) + 1, dropout=DROPOUT)


def forward(batch: Any) -> tuple[Any, Any, int]:
    h, nodes, edges = batch.x, batch.num_sampled_nodes, batch.num_sampled_edges
    for hops, conv in zip(range(len(FANOUTS), 0, -1), model.convs, strict=True):
        rows, (sources, destinations) = sum(nodes[:hops]), batch.edge_index[:, : sum(edges[:hops])]
        starts = torch._convert_indices_from_coo_to_csr(destinations, rows)
        matrix = torch.sparse_csr_tensor(starts, sources, torch.ones(len(sources)), (rows, len(h)))
        h = conv((h, h[:rows]), matrix)
        h = model.dropout(h.relu_()) if hops > 1 else h
    return h, batch.y[: batch.batch_size], len(batch.x)


serve({"sparse": lambda: measure_steps(model, loader, forward)})
