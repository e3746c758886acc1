"""Every other sampler on P, beside the peers' operators."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import graphwell as gw
import numpy as np
from contenders.common import LATEST_TIME, LINKS, PARTS, ROOT_STEPS, ROOTS, Arrays
from harness import Case, Results, Samples, Workloads, afresh, contender, table

BATCHES = {
    "plain": "Plain",
    "typed": "Typed: 2 node and 4 edge types",
    "weighted": "Weighted",
    "replace": "Weighted, with replacement",
    "temporal": "Temporal, uniform",
    "latest": "Temporal, most recent",
    "disjoint": "Disjoint",
    "bidirectional": "Bidirectional",
    "induced": "Induced",
    "labor": "LABOR",
    "links": f"{LINKS} links and {LINKS} negatives",
    "clusters": f"Cluster-GCN, {PARTS} parts",
    "saint": f"GraphSAINT, {ROOTS:,} roots, {ROOT_STEPS} steps",
}
WALKS = {"walks": "Uniform", "node2vec": "node2vec, p 1 and q 0.5", "weighted-walks": "Weighted"}
PEERS = {"pyg": "PyG", "dgl": "DGL", "graphzero": "GraphZero", "kumo": "kumo-engine"}


def add_edge_tensors(store: Path, out: Path) -> None:
    shutil.copytree(store, out, copy_function=os.link)  # A change never rewrites a store's files.
    graph, random = gw.open(out), np.random.default_rng(0)
    weight = 1 - random.random(graph.num_edges, np.float32)
    time = random.integers(0, LATEST_TIME, graph.num_edges)
    graph.update(edge_tensors={"weight": weight, "time": time})


def split_into_types(arrays: Arrays, out: Path) -> None:
    """Even slots become type a and odd ones type b, so both keep the layout and every community."""
    degrees, sources = np.diff(arrays.load("offsets")), arrays.load("neighbors")
    count = len(degrees)
    destinations = np.arange(count, dtype=np.int32).repeat(degrees)
    edges = {}
    for source, destination in ["aa", "ab", "ba", "bb"]:
        chosen = (sources & 1 == (source == "b")) & (destinations & 1 == (destination == "b"))
        pairs = np.stack([sources[chosen], destinations[chosen]]) >> 1
        edges[source, source + destination, destination] = pairs
    counts, seeds = {"a": (count + 1) // 2, "b": count // 2}, np.unique(arrays.seeds >> 1)
    gw.create(out, edges, splits={"a:train": seeds}, num_nodes=counts, order="input")


def write_for_graphzero(arrays: Arrays, out: Path) -> None:
    offsets, neighbors = arrays.load("offsets", np.int64), arrays.load("neighbors", np.int64)
    start = (64 + offsets.nbytes + 63) // 64 * 64
    sizes = [offsets.nbytes, neighbors.nbytes, 64, start, len(offsets) - 1, len(neighbors), 0]
    with out.open("wb") as file:
        file.write(b"graphlit" + np.array(sizes, np.uint64).tobytes() + offsets.tobytes())
        file.seek(start)
        neighbors.tofile(file)


def cases(work: Workloads) -> Iterator[Case]:
    store = work.made("P-attributes.gw", partial(add_edge_tensors, work.store("P")))
    work.made("P-typed.gw", partial(split_into_types, Arrays(store)))
    work.made("P.gl", partial(write_for_graphzero, Arrays(store)))
    work.made("P.kumo", partial(contender, "kumo", "kumo_samplers", store, "--index", tuned=False))
    jobs = [store, *BATCHES, *WALKS]
    own = partial(contender, "bench", "graphwell_samplers", *jobs, tuned=False)
    yield Case("Graphwell", afresh(store, own), 1)
    for name, label in PEERS.items():
        yield Case(label, partial(contender, name, f"{name}_samplers", *jobs), 1)


def times(results: Results, library: str, job: str) -> Samples | None:
    """In ms a batch, or a million steps."""
    got = results[library]
    if job in WALKS and job in got:
        return got[job].map(lambda ms: ms * 1e6 / got[f"{job} size"].median)
    return got.get(job)


def ratio(results: Results, job: str) -> float:
    own, *peers = (times(results, library, job) for library in ["Graphwell", *PEERS.values()])
    return min(filter(None, peers)) / own


def tables(results: Results) -> dict[str, str]:
    def of(unit: str, jobs: dict[str, str]) -> str:
        libraries = [
            library
            for library in ["Graphwell", *PEERS.values()]
            if jobs.keys() & results[library].keys()
        ]
        rows = [
            [label, *(times(results, library, job) for library in libraries), ratio(results, job)]
            for job, label in jobs.items()
        ]
        return table([unit, *libraries, "Ratio"], rows)

    return {"samplers": of("ms a batch", BATCHES), "walks": of("ms a million steps", WALKS)}
