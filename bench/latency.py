"""The latency of store.sample for one seed: python latency.py STORE [MEMORY]

Cold is each of 200 seeds for the first time, from an emptied page cache. Warm is the same again."""

import os
import sys
import time
from pathlib import Path

import graphwell as gw
import numpy as np

for path in Path(sys.argv[1]).iterdir():
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
store = gw.open(sys.argv[1], memory=sys.argv[2] if len(sys.argv) > 2 else None)
seeds = np.random.default_rng(0).integers(0, store.num_nodes, (200, 1))
for state, rounds in [("cold", 1), ("warm", 5)]:
    times = []
    for seed in np.tile(seeds, (rounds, 1)):
        start = time.perf_counter()
        store.sample(seed, [15, 10, 5], seed=0)
        times.append(1e3 * (time.perf_counter() - start))
    median, tail = np.percentile(times, [50, 99])
    print(f"{state}: median {median:.3f} ms, 99th percentile {tail:.3f} ms")
