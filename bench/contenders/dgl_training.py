"""A training step in DGL: its SAGEConv, on blocks from its classic loader or from GraphBolt."""

import sys
from typing import Any

import dgl
import dgl.graphbolt as gb
import numpy as np
import torch
from common import BATCH_SIZE, DROPOUT, FANOUTS, HIDDEN, Arrays, Timing, serve
from training import measure_steps

arrays = Arrays(sys.argv[1])
offsets, neighbors, y = (
    torch.from_numpy(arrays.load(name, np.int64)) for name in ["offsets", "neighbors", "y"]
)
x, seeds = torch.from_numpy(arrays.load("x", np.float32)), torch.from_numpy(arrays.seeds)
widths = [x.shape[1], *[HIDDEN] * (len(FANOUTS) - 1), int(y.max()) + 1]
model = torch.nn.ModuleList(
    dgl.nn.SAGEConv(widths[layer], widths[layer + 1], "mean") for layer in range(len(FANOUTS))
)


def forward(batch: Any) -> tuple[Any, Any, int]:
    inputs, outputs, blocks = batch
    h = x.index_select(0, inputs)
    for conv, block in zip(model, blocks, strict=True):
        h = conv(block, h)
        h = h if conv is model[-1] else torch.nn.functional.dropout(h.relu_(), DROPOUT)
    return h, y[outputs], len(inputs)


def classic() -> Timing:
    graph = dgl.graph(("csc", (offsets, neighbors, neighbors[:0])))
    sampler = dgl.dataloading.NeighborSampler(FANOUTS[::-1])
    loader = dgl.dataloading.DataLoader(graph, seeds.long(), sampler, batch_size=BATCH_SIZE)
    return measure_steps(model, loader, forward)


def graphbolt() -> Timing:
    graph = gb.fused_csc_sampling_graph(offsets.int(), neighbors.int())
    pipe = gb.ItemSampler(gb.ItemSet(seeds, names="seeds"), batch_size=BATCH_SIZE)
    loader = gb.DataLoader(pipe.sample_neighbor(graph, FANOUTS[::-1]))
    blocks = ((batch.input_nodes, batch.seeds, batch.blocks) for batch in loader)
    return measure_steps(model, blocks, forward)


serve({"classic": classic, "graphbolt": graphbolt})
