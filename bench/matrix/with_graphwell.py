"""Graphwell's side: WORK NumPy|PyG|DGL. The first also times C and the command.

`graphwell bench` is a C loop over the public interface, and stands for it."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache, partial
from itertools import count, cycle
from pathlib import Path
from typing import Any

import graphwell as gw

from .cases import HIDDEN, LATEST_TIME, ROOT_STEPS, WALK_LENGTH, Case
from .graphs import Graph
from .worker import SLICE_SECONDS, SLICES, Ways, calls, epochs, serve

INTERFACE = sys.argv[2]
COMMAND = Path(os.environ["GRAPHWELL_BUILD"], "graphwell")
FLAGS = {
    "weighted": ["--weights", "weight"],
    "temporal": ["--time", "time", "--until", str(LATEST_TIME // 2)],
    "disjoint": ["--disjoint"],
    "labor": ["--labor"],
    "links": ["--links", "all", "--negatives", "1"],
    "clusters": ["--clusters"],
    "saint": ["--saint"],
    "node2vec": ["--q", "0.5"],
}
OPTIONS: dict[str, dict[str, Any]] = {
    "weighted": {"weight_attr": "weight"},
    "temporal": {"time_attr": "time", "input_time": LATEST_TIME // 2},
    "disjoint": {"disjoint": True},
    "labor": {"labor": True},
    "node2vec": {"q": 0.5},
}
if INTERFACE == "PyG":
    import graphwell.pyg
    import torch
    from graphwell.embedding import Embedding
elif INTERFACE == "DGL":
    import graphwell.dgl


@cache
def store_of(graph: Graph) -> gw.Store:
    return gw.open(graph.store)


def in_c(case: Case, graph: Graph) -> list[float]:
    def run(batches: int, epochs: int) -> float:
        flags = ["--job", case.job, "--batch-size", str(case.size), *FLAGS.get(case.sampler, [])]
        flags += (
            ["--fanouts", ",".join(map(str, case.fanouts))]
            if case.job == "load" and case.fanouts
            else []
        )
        flags += ["--tensors", case.tensor] if case.job == "load" else []
        flags += ["--batches", str(batches), "--epochs", str(epochs), "--json", "--quiet"]
        return (
            json.loads(subprocess.check_output([COMMAND, "bench", graph.store, *flags]))[
                "ms_per_batch"
            ]
            / 1e3
        )

    if case.seeds:
        return [run(-(-case.seeds // case.size), 20) for _ in range(SLICES)]
    batches = int(SLICE_SECONDS / run(4, 2)) + 4
    return [run(batches, 2) for _ in range(SLICES)]


def make_loader(case: Case, graph: Graph) -> Any:
    store, fanouts = store_of(graph), list(case.fanouts)
    seeds = store.split("train")[: case.seeds]
    options = {"tensors": [case.tensor], "edge_tensors": [], "batch_size": case.size}
    if case.sampler == "links":
        seeds = graph["indices"][graph.edge_index[:, graph.random_edges()]]
    if INTERFACE == "DGL":
        dgl = graphwell.dgl
        kind = dgl.LaborSampler if case.sampler == "labor" else dgl.NeighborSampler
        sampler = kind(fanouts[::-1], prob="weight" if case.sampler == "weighted" else None)
        if case.sampler == "links":
            negatives = dgl.negative_sampler.Uniform(1)
            sampler = dgl.as_edge_prediction_sampler(sampler, negative_sampler=negatives)
        return partial(dgl.DataLoader, store, seeds, sampler, shuffle=True, **options)
    module = graphwell.pyg if INTERFACE == "PyG" else gw
    options |= {"edge_ids": INTERFACE == "PyG", **OPTIONS.get(case.sampler, {})}
    if case.sampler == "saint":
        kind = gw.GraphSAINTLoader if module is gw else module.GraphSAINTRandomWalkSampler
        return partial(kind, store, walk_length=ROOT_STEPS, num_steps=100, **options)
    if case.sampler == "clusters":
        return partial(module.ClusterLoader, store, shuffle=True, drop_last=True, **options)
    kind = module.NeighborLoader
    if case.sampler == "links":
        kind = partial(module.LinkNeighborLoader, neg_sampling="binary")
    return partial(kind, store, fanouts, seeds, shuffle=True, **options)


def load(case: Case, graph: Graph) -> Ways:
    if INTERFACE == "NumPy":
        yield "C", "", in_c(case, graph)
    if INTERFACE != "DGL" or case.sampler in {"plain", "weighted", "labor", "links"}:
        yield INTERFACE, "", epochs(make_loader(case, graph)())


def start(case: Case, graph: Graph) -> Ways:
    make = make_loader(case, graph)
    yield INTERFACE, "", calls(lambda: next(iter(make())))


def sample(case: Case, graph: Graph) -> Ways:
    lists = cycle(graph.random_nodes(case.size))
    options = {"tensors": [case.tensor], "edge_tensors": []}
    store, fanouts = store_of(graph), list(case.fanouts)
    if INTERFACE == "NumPy":
        yield INTERFACE, "", (store.sample(x, fanouts, edge_ids=False, **options) for x in lists)
    elif INTERFACE == "PyG":
        yield INTERFACE, "", map(graphwell.pyg.NeighborLoader(store, fanouts, **options), lists)


def walk(case: Case, graph: Graph) -> Ways:
    options, store = OPTIONS.get(case.sampler, {}), store_of(graph)
    lists = zip(count(), cycle(graph.random_nodes(case.size)))
    yield "C", "", in_c(case, graph)
    yield "NumPy", "", (gw.random_walks(store, x, WALK_LENGTH, seed=n, **options) for n, x in lists)


def lookup(case: Case, graph: Graph) -> Ways:
    tensor = gw.open_tensor(graph.file(case.tensor))
    tensor.advise("preload")
    yield "NumPy", "", map(tensor.__getitem__, cycle(graph.random_nodes(case.size)))


def embed(case: Case, graph: Graph) -> Ways:
    shape = graph.num_nodes, HIDDEN
    weight = gw.open_tensor(graph.folder / "table.npy", "w+", dtype="float32", shape=shape)
    table, gradient = Embedding(weight, reset=True), torch.ones(case.size, HIDDEN)
    table(torch.arange(graph.num_nodes)).sum().backward()
    table.step()  # A page's first write is a fault.

    def step(ids: Any) -> None:
        table(ids).backward(gradient)
        table.step()

    lists = torch.from_numpy(graph.random_nodes(case.size))
    yield "PyG", "", map(step, cycle(lists))
    for path in graph.folder.glob("table.*"):
        path.unlink()


def propagate(_: Case, graph: Graph) -> Ways:
    yield "NumPy", "", calls(partial(gw.propagate, store_of(graph), progress=False))


def train(case: Case, graph: Graph) -> Ways:
    yield "C", "", in_c(case, graph)


def import_edges(_: Case, graph: Graph) -> Ways:
    store, edges = graph.folder / "imported.gw", graph.folder / "edges.csv"
    line = [COMMAND, "import", store, "--edges", edges, "--order", "input", "--replace", "--quiet"]
    yield "Command", "", calls(partial(subprocess.check_output, line))
    options = {"order": "input", "replace": True, "progress": False}
    yield "NumPy", "", calls(partial(gw.create, store, edges, **options))
    shutil.rmtree(store)


JOBS = {
    "NumPy": {"walk": walk, "lookup": lookup, "propagate": propagate, "train": train}
    | {"import": import_edges},
    "PyG": {"embed": embed},
    "DGL": {},
}
serve({"load": load, "start": start, "sample": sample} | JOBS[INTERFACE])
