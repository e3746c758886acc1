"""Plain batches from PyG's NeighborLoader, and from pyg-lib's operator with 32-bit indices."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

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
from mapped import measure_mapped
from pyg_lib.sampler import neighbor_sample

arrays = Arrays(sys.argv[1])
load = cache(arrays.tensor)


def sampler(offsets: torch.Tensor, neighbors: torch.Tensor) -> Callable[[Any], Any]:
    options = {"csc": True, "return_edge_id": False}
    return lambda seeds: neighbor_sample(offsets, neighbors, seeds, FANOUTS, **options)[2]


def operator(features: bool) -> Timing:
    sample = sampler(load("offsets"), load("neighbors"))
    gather = partial(load("x", np.float32).index_select, 0) if features else torch.as_tensor
    seeds = torch.from_numpy(arrays.seeds).split(BATCH_SIZE)
    return at_best(lambda batch: len(gather(sample(batch))), seeds, 0.6)


def loader(features: bool, workers: int) -> Timing:
    from torch_geometric.data import Data
    from torch_geometric.loader import NeighborLoader

    torch.set_num_threads(THREADS)
    offsets = load("offsets", np.int64)
    edge_index = torch.stack([load("neighbors").long(), torch.repeat_interleave(offsets.diff())])
    x = load("x", np.float32) if features else None
    data = Data(x=x, edge_index=edge_index, num_nodes=len(offsets) - 1)
    options = {"batch_size": BATCH_SIZE, "is_sorted": True, "num_workers": workers}
    made = NeighborLoader(data, FANOUTS, torch.from_numpy(arrays.seeds).long(), **options)
    return measure((len(batch.n_id) for batch in epochs(made)), 0.8, cap=6)


serve(batch_jobs(operator, loader) | {"mapped": lambda: measure_mapped(arrays, sampler)})
