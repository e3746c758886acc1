"""What the contenders' scripts share: the workload's settings, its arrays and the clock.

A script is run as `SCRIPT STORE JOB...`. It times those of the jobs that it offers, and prints
JSON: for each, samples of "JOB" in ms an item, and "JOB size", an item's nodes, edges or steps."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

THREADS = len(os.sched_getaffinity(0))
FANOUTS, BATCH_SIZE = [15, 10, 5], 1024
HIDDEN, DROPOUT = 256, 0.5
# Each node has two types of in-edges, which together have the workload's fan-outs.
TYPED_FANOUTS = {"aa": [8, 5, 3], "ab": [8, 5, 3], "ba": [7, 5, 2], "bb": [7, 5, 2]}
LATEST_TIME = 1 << 20
LINKS = BATCH_SIZE // 4  # with one negative each, they have as many ends as a batch has seeds
WALKS, WALK_LENGTH, NODE2VEC = 1 << 20, 40, {"p": 1.0, "q": 0.5}
PARTS, ROOTS, ROOT_STEPS = 16, 20000, 2


def meminfo(key: str) -> int:
    fields = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    return int(fields[f"{key}:"]) * 1024


class Arrays:
    """A store's arrays are .npy files, so a peer gets the same graph in the same order. Nodes are
    numbered by their slots, which spares the peer restoring the input's numbers."""

    def __init__(self, store: Path | str, edge_type: int = 0) -> None:
        self.store = Path(store)
        manifest = json.loads((self.store / "manifest.json").read_text())
        nodes, edges = manifest["node_types"][0], manifest["edge_types"][edge_type]
        named = [*nodes["tensors"], *nodes["splits"], *edges.get("tensors", [])]
        arrays = nodes | edges | {item["name"]: item["array"] for item in named}
        self.files = {
            name: self.store / array["file"]
            for name, array in arrays.items()
            if isinstance(array, dict) and "file" in array
        }
        self.relation = edges["name"]
        self.random = np.random.default_rng(0)

    def mapped(self, name: str) -> Any:
        return np.load(self.files[name], "r")

    def load(self, name: str, dtype: Any = np.int32) -> Any:
        return np.load(self.files[name]).astype(dtype, copy=False)

    def tensor(self, name: str, dtype: Any = np.int32) -> Any:
        import torch

        return torch.from_numpy(self.load(name, dtype))

    @cached_property
    def seeds(self) -> Any:
        seeds = self.load("train", np.int64)
        slots = self.mapped("slots")[seeds] if "slots" in self.files else seeds
        return self.random.permutation(slots).astype(np.int32)

    @cached_property
    def seed_times(self) -> Any:
        return self.random.integers(LATEST_TIME // 2, LATEST_TIME, len(self.seeds))

    def random_links(self) -> Any:
        """[2, count]"""
        places = self.random.integers(0, len(self.mapped("neighbors")), 200 * LINKS)
        destinations = np.searchsorted(self.load("offsets", np.int64), places, "right") - 1
        return np.stack([self.mapped("neighbors")[places], destinations]).astype(np.int64)

    def beside(self, suffix: str) -> Path:
        """Another form of the same graph."""
        return self.store.with_name(self.store.stem.split("-")[0] + suffix)


def batches(*arrays: Any, size: int = BATCH_SIZE) -> list[Any]:
    return [
        [array[..., first : first + size] for array in arrays]
        for first in range(0, arrays[0].shape[-1] - size + 1, size)
    ]


def on_threads(make: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Whole batches on Python threads, round and round: the peers' operators release the GIL."""
    with ThreadPoolExecutor(THREADS) as pool:
        pending: list[Future[Any]] = []
        try:
            for item in cycle(items):
                pending.append(pool.submit(make, item))
                if len(pending) > THREADS:
                    yield pending.pop(0).result()
        finally:
            pool.shutdown(cancel_futures=True)


@dataclass
class Timing:
    ms: list[float]
    size: float

    def __lt__(self, other: "Timing") -> bool:
        return statistics.median(self.ms) < statistics.median(other.ms)


def measure(
    sizes: Iterator[int],
    seconds: float = 0.5,
    samples: int = 3,
    together: int = THREADS,
    cap: float = 4,
) -> Timing:
    """After a warm-up, each sample takes items for so many seconds, as many together as are made
    at once. No sample starts after the cap, and a warm-up that outlasts it is the only sample."""
    began, rounds, taken = time.perf_counter(), [], []
    while len(rounds) <= samples and time.perf_counter() - began < cap:
        start, before = time.perf_counter(), len(taken)
        while time.perf_counter() - start < seconds:
            taken += [next(sizes) for _ in range(together)]
        rounds.append(1e3 * (time.perf_counter() - start) / (len(taken) - before))
    return Timing(rounds[1:] or rounds, statistics.mean(taken))


def at_best(make: Callable[[Any], int], items: Iterable[Any], seconds: float = 0.3) -> Timing:
    """For torch: the better of one batch at a time on all threads, and a batch on each thread."""
    import torch

    def alone(item: Any) -> int:
        torch.set_num_threads(1)
        return make(item)

    items = list(items)
    apart = measure(on_threads(alone, items), seconds)
    torch.set_num_threads(THREADS)
    shared = measure(map(make, cycle(items)), seconds, together=1)
    return min(apart, shared)


def epochs(loader: Iterable[Any]) -> Iterator[Any]:
    while True:
        yield from loader


def batch_jobs(
    operator: Callable[[bool], Timing], loader: Callable[[bool, int], Timing]
) -> dict[str, Callable[[], Timing]]:
    """A peer's plain batches, without features and with them. A loader also takes its workers."""
    jobs: dict[str, Callable[[], Timing]] = {}
    for job, features in [("sample", False), ("load", True)]:
        jobs[f"{job} operator"] = partial(operator, features)
        jobs[f"{job} loader"] = partial(loader, features, 0)
        jobs[f"{job} workers"] = partial(loader, features, THREADS)
    return jobs


def serve(jobs: Mapping[str, Callable[[], Timing]]) -> None:
    figures: dict[str, Any] = {}
    for name in (name for name in sys.argv[2:] if name in jobs):
        timing = jobs[name]()
        figures |= {name: timing.ms, f"{name} size": timing.size}
    print(json.dumps(figures))
