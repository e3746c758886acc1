"""A training step in DGL, with its SAGEConv on blocks. A setting is graphbolt-N or classic-N: that
DataLoader with N workers."""

from typing import Any

import dgl
import dgl.graphbolt as gb
import numpy as np
import torch
from common import BATCH_SIZE, FANOUTS, array_files, parse_arguments, report, shuffled_seeds
from training_step import DROPOUT, HIDDEN, labels_of, steps

args = parse_arguments()
files = array_files(args.store, args.seeds)
kind, workers = args.setting.split("-")
offsets, neighbors, seeds = (
    torch.from_numpy(array.astype(np.int32 if kind == "graphbolt" else np.int64))
    for array in [np.load(files["offsets"]), np.load(files["neighbors"]), shuffled_seeds(files)]
)
x, y = torch.from_numpy(np.load(files["x"])), labels_of(args.store)
widths = [x.shape[1], *[HIDDEN] * (len(FANOUTS) - 1), int(y.max()) + 1]
model = torch.nn.ModuleList(
    dgl.nn.SAGEConv(widths[layer], widths[layer + 1], "mean") for layer in range(len(FANOUTS))
)

if kind == "graphbolt":
    pipe = gb.ItemSampler(gb.ItemSet(seeds, names="seeds"), batch_size=BATCH_SIZE)
    pipe = pipe.sample_neighbor(gb.fused_csc_sampling_graph(offsets, neighbors), FANOUTS[::-1])
    loader = gb.DataLoader(pipe, num_workers=int(workers))
    batches = ((batch.input_nodes, batch.seeds, batch.blocks) for batch in loader)
else:
    graph = dgl.graph(("csc", (offsets, neighbors, neighbors[:0])))
    sampler = dgl.dataloading.NeighborSampler(FANOUTS[::-1])
    batches = dgl.dataloading.DataLoader(
        graph, seeds, sampler, batch_size=BATCH_SIZE, num_workers=int(workers)
    )


def forward(batch: Any) -> tuple[Any, Any, int]:
    inputs, outputs, blocks = batch
    h = x.index_select(0, inputs)
    for conv, block in zip(model, blocks, strict=True):
        h = conv(block, h)
        h = h if conv is model[-1] else torch.nn.functional.dropout(h.relu_(), DROPOUT)
    return h, y[outputs], len(inputs)


report(steps(model, batches, forward), args.warm_up, args.batches)
