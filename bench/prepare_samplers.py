"""Gives a workload what the other samplers need. docs/benchmarks.md has the commands."""

import argparse
from pathlib import Path

import graphwell as gw
import numpy as np
from peers.common import LATEST_TIME, array_files

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("store", type=Path)
parser.add_argument("--tensors", action="store_true", help="add a weight and a time to each edge")
parser.add_argument("--typed", type=Path, help="make a store with two node and four edge types")
parser.add_argument("--features", action="store_true", help="with x")
args = parser.parse_args()

if args.tensors:
    store, random = gw.open(args.store), np.random.default_rng(0)
    weight = 1 - random.random(store.num_edges, np.float32)
    time = random.integers(0, LATEST_TIME, store.num_edges)
    store.update(edge_tensors={"weight": weight, "time": time})

if args.typed:
    # Even slots become type a and odd ones type b, so both keep the layout and every community.
    arrays = {name: np.load(path, "r") for name, path in array_files(args.store, "train").items()}
    offsets, sources = arrays["offsets"].astype(np.int64), arrays["neighbors"]
    count = len(offsets) - 1
    destinations = np.repeat(np.arange(count, dtype=np.uint32), np.diff(offsets))
    kinds = (sources & 1).astype(np.uint8) * 2 + (destinations & 1).astype(np.uint8)
    edges = {}
    for kind, (source, destination) in enumerate(["aa", "ab", "ba", "bb"]):
        chosen = kinds == kind
        pairs = np.stack([sources[chosen], destinations[chosen]]) >> 1
        edges[source, source + destination, destination] = pairs
    seeds = arrays["slots"][arrays["seeds"]]
    # Only the size of the rows matters here, and whole halves need no copy.
    halves = {"a:x": arrays["x"][count // 2 :], "b:x": arrays["x"][: count // 2]}
    gw.create(
        args.typed,
        edges,
        nodes=halves if args.features else None,
        splits={"a:train": np.unique(np.minimum(seeds >> 1, count // 2 - 1))},
        num_nodes={"a": (count + 1) // 2, "b": count // 2},
        order="input",
        memory="6G",
    )
