"""GraphBolt's operators, each node expanded once, and DGL's loaders, walks and layers."""

from collections.abc import Callable
from functools import cache, partial
from itertools import cycle, pairwise
from typing import Any

import dgl
import dgl.graphbolt as gb
import numpy as np
import torch
from dgl import dataloading

from .cases import ROOT_STEPS, WALK_LENGTH, Case
from .graphs import CLASSES, Graph
from .worker import Ways, alone_and_on_threads, calls, epochs, on_workers, serve

TRAINED_FANOUTS, TRAINED_WIDTH = [5, 10, 15], 256  # as `graphwell bench --job train` has them


@cache
def both_kinds(graph: Graph) -> tuple[Any, Any]:
    """GraphBolt's and the classic one. The graphs are undirected, so in-edges serve for walks."""
    rows = [torch.from_numpy(graph[name].astype(np.int32)) for name in ["offsets", "neighbors"]]
    weights = {"weight": torch.from_numpy(graph["weight"])}
    classic = dgl.graph(("csc", (*rows, rows[0][:0])))
    classic.edata.update(weights)
    classic.create_formats_()
    return gb.fused_csc_sampling_graph(*rows, edge_attributes=weights), classic


@cache
def widened(graph: Graph) -> Any:
    """With 32-bit indices, DGL's fused sampler leaves out more nodes with every batch."""
    return both_kinds(graph)[1].long()


def operator(case: Case, graph: Graph) -> Callable[[Any], Any]:
    fused, x = both_kinds(graph)[0], torch.from_numpy(graph[case.tensor])
    draw = fused.sample_layer_neighbors if case.sampler == "labor" else fused.sample_neighbors
    weights = "weight" if case.sampler == "weighted" else None
    fanouts = [torch.tensor([fanout]) for fanout in case.fanouts]

    def make(nodes: torch.Tensor) -> Any:
        expanded = 0
        for fanout in fanouts:
            sources = draw(nodes[expanded:], fanout, probs_name=weights).sampled_csc.indices
            expanded = len(nodes)
            nodes, _, _ = torch.ops.graphbolt.unique_and_compact(sources, nodes[:0], nodes)
        return x.index_select(0, nodes)

    return make


def subgraphs(case: Case, graph: Graph) -> Ways:
    classic, x = both_kinds(graph)[1], torch.from_numpy(graph[case.tensor])
    bounds = graph["bounds"].tolist()

    def make(parts: Any) -> Any:
        if case.sampler == "clusters":
            nodes = torch.cat([torch.arange(*bounds[p : p + 2]).int() for p in sorted(parts)])
        else:
            roots = torch.randint(graph.num_nodes, (case.size,)).int()
            nodes = dgl.sampling.random_walk(classic, roots, length=ROOT_STEPS)[0].unique()
        return classic._graph.node_subgraph([nodes]), x.index_select(0, nodes)

    random, size = np.random.default_rng(0), min(case.size, len(bounds) - 1)
    lists = [random.permutation(len(bounds) - 1)[:size] for _ in range(100)]
    return alone_and_on_threads("DGL's operators", make, lists)


def make_loader(case: Case, graph: Graph) -> Any:
    classic, seeds = widened(graph), graph.seeds[: case.seeds]
    kind = dataloading.LaborSampler if case.sampler == "labor" else dataloading.NeighborSampler
    sampler = kind(case.fanouts[::-1], prob="weight" if case.sampler == "weighted" else None)
    if case.sampler == "links":
        negatives = dataloading.negative_sampler.Uniform(1)
        sampler = dataloading.as_edge_prediction_sampler(sampler, negative_sampler=negatives)
        seeds = graph.random_edges()
    seeds = torch.from_numpy(seeds)
    return partial(
        dataloading.DataLoader, classic, seeds, sampler, batch_size=case.size, shuffle=True
    )


def load(case: Case, graph: Graph) -> Ways:
    if case.sampler in {"clusters", "saint"}:
        yield from subgraphs(case, graph)
    if case.sampler not in {"plain", "weighted", "labor", "links"}:
        return
    x, make = torch.from_numpy(graph[case.tensor]), make_loader(case, graph)

    def with_rows(batch: Any) -> Any:
        return batch, x.index_select(0, batch[0])

    yield "DGL", "no workers", map(with_rows, epochs(make()))
    if case.size >= 256:
        yield "DGL", "workers", map(with_rows, on_workers(make))
    if case.sampler != "links":
        lists = torch.from_numpy(graph.seeds[: case.seeds]).int().split(case.size)
        yield from alone_and_on_threads("GraphBolt", operator(case, graph), lists)


def start(case: Case, graph: Graph) -> Ways:
    x, make = torch.from_numpy(graph[case.tensor]), make_loader(case, graph)
    yield "DGL", "no workers", calls(lambda: x.index_select(0, next(iter(make()))[0]))


def sample(case: Case, graph: Graph) -> Ways:
    lists = [torch.from_numpy(np.unique(x)).int() for x in graph.random_nodes(case.size)[:2000]]
    yield "GraphBolt", "", map(operator(case, graph), cycle(lists))


def walk(case: Case, graph: Graph) -> Ways:
    classic, lists = both_kinds(graph)[1], torch.from_numpy(graph.random_nodes(case.size)).int()
    make = partial(dgl.sampling.random_walk, classic, length=WALK_LENGTH)
    if case.sampler == "node2vec":
        make = partial(
            dgl.sampling.node2vec_random_walk, classic, p=1, q=0.5, walk_length=WALK_LENGTH
        )
    yield "DGL's operators", "", map(make, cycle(lists.unbind()))


def train(case: Case, graph: Graph) -> Ways:
    x, y = (torch.from_numpy(graph[name]) for name in "xy")
    widths = [x.shape[1], TRAINED_WIDTH, TRAINED_WIDTH, CLASSES]
    model = torch.nn.ModuleList(dgl.nn.SAGEConv(*pair, "mean") for pair in pairwise(widths))
    optimizer = torch.optim.Adam(model.parameters())

    def step(batch: Any) -> None:
        h = x.index_select(0, batch[0])
        for conv, block in zip(model, batch[2], strict=True):
            h = conv(block, h)
            h = h if conv is model[-1] else torch.nn.functional.dropout(h.relu_())
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(h, y[batch[1]]).backward()
        optimizer.step()

    deeper = Case("load", size=case.size, fanouts=tuple(TRAINED_FANOUTS[::-1]))
    yield "DGL", "no workers", map(step, epochs(make_loader(deeper, graph)()))


serve({"load": load, "start": start, "sample": sample, "walk": walk, "train": train})
