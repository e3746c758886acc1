"""Plain batches from Graphwell's Python loaders, and the latency of one seed."""

import sys
import time
from functools import partial
from itertools import islice
from typing import Any

import graphwell as gw
import numpy as np
from common import BATCH_SIZE, FANOUTS, Timing, epochs, measure, serve

store = gw.open(sys.argv[1])
LATENCY_SEEDS = 200


def pyg_loader(*arguments: Any, **options: Any) -> Any:
    from graphwell.pyg import NeighborLoader

    return NeighborLoader(*arguments, **options)


def batches(kind: Any, tensors: list[str]) -> Timing:
    loader = kind(store, FANOUTS, "train", batch_size=BATCH_SIZE, shuffle=True, tensors=tensors)
    sizes = (len(batch.n_id) for batch in epochs(loader))
    list(islice(sizes, 30))  # maps the pages
    return measure(sizes)


def latency(rounds: int) -> Timing:
    seeds, times = np.random.default_rng(0).integers(0, store.num_nodes, (LATENCY_SEEDS, 1)), []
    for seed in np.tile(seeds, (rounds, 1)):
        start = time.perf_counter()
        store.sample(seed, FANOUTS, seed=0)
        times.append(1e3 * (time.perf_counter() - start))
    return Timing(np.percentile(times, [1, 50, 99]).tolist(), 1)


jobs = {"first": partial(latency, 1), "again": partial(latency, 2)}
for job, tensors in [("sample", []), ("load", ["x"])]:
    jobs[f"{job} numpy"] = partial(batches, gw.NeighborLoader, tensors)
    jobs[f"{job} pyg"] = partial(batches, pyg_loader, tensors)
serve(jobs)
