"""What the peers' scripts share: the workload's settings, its arrays and the clock."""

import argparse
import json
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

FANOUTS = [15, 10, 5]
BATCH_SIZE = 1024
LATEST_TIME = 1 << 20


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("store", type=Path)
    parser.add_argument("--job", choices=["sample", "load"], default="load")
    parser.add_argument("--seeds", default="train")
    parser.add_argument("--batches", type=int, default=40)
    parser.add_argument("--warm-up", type=int, default=4)
    parser.add_argument("--edge-ids", action="store_true")
    parser.add_argument("--setting", required=True)
    return parser.parse_args()


def array_files(store: Path, split: str) -> dict[str, Path]:
    """A store's arrays are .npy files, so a peer gets the same graph in the same order."""
    manifest = json.loads((store / "manifest.json").read_text())
    nodes, edges = manifest["node_types"][0], manifest["edge_types"][0]
    named = {item["name"]: item["array"] for item in nodes["tensors"] + nodes["splits"]}
    named |= {item["name"]: item["array"] for item in edges.get("tensors", [])}
    arrays = {
        "offsets": edges["offsets"],
        "neighbors": edges["neighbors"],
        "slots": nodes["slots"],
        "x": named["x"],
        "seeds": named[split],
        "weight": named.get("weight"),
        "time": named.get("time"),
    }
    return {name: store / array["file"] for name, array in arrays.items() if array}


def shuffled_seeds(files: dict[str, Path]) -> Any:
    seeds = np.load(files["seeds"])
    if "slots" in files:
        seeds = np.load(files["slots"], mmap_mode="r")[seeds].astype(np.int64)
    return np.random.default_rng(0).permutation(seeds)


def on_threads(make: Callable[[Any], int], items: Iterable[Any], threads: int) -> Iterator[int]:
    """Whole batches on Python threads: the peers' operators release the GIL."""
    with ThreadPoolExecutor(threads) as pool:
        pending: list[Future[int]] = []
        for item in items:
            pending.append(pool.submit(make, item))
            if len(pending) > threads:
                yield pending.pop(0).result()
        yield from (future.result() for future in pending)


def report(node_counts: Iterator[int], warm_up: int, batches: int) -> None:
    for _ in range(warm_up):
        next(node_counts)
    start = time.perf_counter()
    nodes = sum(next(node_counts) for _ in range(batches))
    seconds = time.perf_counter() - start
    print(json.dumps({"ms_per_batch": 1e3 * seconds / batches, "nodes_per_batch": nodes / batches}))
