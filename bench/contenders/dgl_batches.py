"""Plain batches from GraphBolt's DataLoader, and from its operators."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import dgl.graphbolt as gb
import numpy as np
import torch
from common import (
    BATCH_SIZE,
    FANOUTS,
    THREADS,
    Arrays,
    Timing,
    at_best,
    batch_jobs,
    epochs,
    measure,
    serve,
)
from graphbolt import drawing, expand
from mapped import measure_mapped

arrays = Arrays(sys.argv[1])
seeds = torch.from_numpy(arrays.seeds)
load = cache(arrays.tensor)


def sampler(offsets: torch.Tensor, neighbors: torch.Tensor) -> Callable[[Any], Any]:
    draw = drawing(gb.fused_csc_sampling_graph(offsets, neighbors).sample_neighbors)
    return lambda nodes: expand(nodes, draw)[0]


def operator(features: bool) -> Timing:
    sample = sampler(load("offsets"), load("neighbors"))
    gather = gb.TorchBasedFeature(load("x", np.float32)).read if features else torch.as_tensor
    return at_best(lambda batch: len(gather(sample(batch))), seeds.split(BATCH_SIZE), 0.6)


def loader(features: bool, workers: int) -> Timing:
    torch.set_num_threads(THREADS)
    graph = gb.fused_csc_sampling_graph(load("offsets"), load("neighbors"))
    pipe = gb.ItemSampler(gb.ItemSet(seeds, names="seeds"), batch_size=BATCH_SIZE)
    pipe = pipe.sample_neighbor(graph, FANOUTS[::-1])
    if features:
        x = gb.TorchBasedFeature(load("x", np.float32))
        pipe = pipe.fetch_feature(gb.BasicFeatureStore({("node", None, "x"): x}), ["x"])
    made = gb.DataLoader(pipe, num_workers=workers)
    return measure((len(batch.input_nodes) for batch in epochs(made)), 0.8, cap=6)


serve(batch_jobs(operator, loader) | {"mapped": lambda: measure_mapped(arrays, sampler)})
