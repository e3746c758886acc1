"""What the contenders of `compare.py samplers` share. Each script times the jobs that its library
offers, without features or edge ids, and prints their results as JSON."""

import argparse
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from common import BATCH_SIZE, LATEST_TIME, array_files, on_threads, shuffled_seeds

THREADS = os.cpu_count() or 1
# Each node has two types of in-edges, which together have the workload's fan-outs.
TYPED_FANOUTS = {"aa": [8, 5, 3], "ab": [8, 5, 3], "ba": [7, 5, 2], "bb": [7, 5, 2]}
LINKS = BATCH_SIZE // 4  # with one negative each, they have as many ends as a batch has seeds
WALKS, WALK_LENGTH, NODE2VEC = 1 << 20, 40, {"p": 1.0, "q": 0.5}
PARTS, ROOTS, ROOT_STEPS = 16, 20000, 2

parser = argparse.ArgumentParser()
parser.add_argument("store", type=Path)
parser.add_argument("typed", type=Path)
parser.add_argument("jobs", nargs="+")
args = parser.parse_args()
files = array_files(args.store, "train")
random = np.random.default_rng(0)
seed_slots = shuffled_seeds(files)
seed_times = random.integers(LATEST_TIME // 2, LATEST_TIME, len(seed_slots))


def load(name: str, dtype: Any = np.int32) -> Any:
    return np.load(files[name]).astype(dtype, copy=False)


def random_links() -> Any:
    """[2, count], in slots."""
    places = random.integers(0, len(np.load(files["neighbors"], "r")), 200 * LINKS)
    destinations = np.searchsorted(load("offsets", np.int64), places, "right") - 1
    return np.stack([np.load(files["neighbors"], "r")[places], destinations]).astype(np.int64)


def typed_arrays() -> tuple[dict[tuple[str, str, str], tuple[Any, Any]], Any]:
    """Each edge type's offsets and neighbours, and the seeds."""
    manifest = json.loads((args.typed / "manifest.json").read_text())
    rows = {
        (kind["name"][0], kind["name"], kind["name"][1]): tuple(
            np.load(args.typed / kind[part]["file"]).astype(np.int32)
            for part in ["offsets", "neighbors"]
        )
        for kind in manifest["edge_types"]
    }
    seeds = np.load(args.typed / manifest["node_types"][0]["splits"][0]["array"]["file"])
    return rows, random.permutation(seeds).astype(np.int32)


def measure(sizes: Iterator[int], seconds: float = 1.5) -> dict[str, float]:
    """After a warm-up, takes batches for about so long. An even number, for two threads' sake."""
    list(islice(sizes, THREADS))
    start, taken = time.perf_counter(), []
    while time.perf_counter() - start < seconds:
        taken += islice(sizes, THREADS)
    return {"ms": 1e3 * (time.perf_counter() - start) / len(taken), "size": float(np.mean(taken))}


def at_best(make: Callable[[Any], int], items: Iterable[Any]) -> dict[str, float]:
    """The better of one batch at a time on all threads, and a batch on each thread."""
    import torch

    def alone(item: Any) -> int:
        torch.set_num_threads(1)
        return make(item)

    items = list(items)
    torch.set_num_threads(THREADS)
    results = [
        measure(map(make, cycle(items)), 1),
        measure(on_threads(alone, cycle(items), THREADS)),
    ]
    return min(results, key=lambda result: result["ms"])


def batches(*arrays: Any, size: int = BATCH_SIZE) -> list[Any]:
    return [
        [array[..., first : first + size] for array in arrays]
        for first in range(0, arrays[0].shape[-1] - size + 1, size)
    ]


def run(jobs: dict[str, Callable[[], dict[str, float]]]) -> None:
    print(json.dumps({name: jobs[name]() for name in args.jobs if name in jobs}))
