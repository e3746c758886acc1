"""GraphBolt's operators, each node expanded once, and DGL's own walks and subgraphs."""

import json
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import dgl
import dgl.graphbolt as gb
import jobs
import numpy as np
import torch
from common import FANOUTS

offsets, neighbors = (torch.from_numpy(jobs.load(name)) for name in ["offsets", "neighbors"])
weights = torch.from_numpy(jobs.load("weight", np.float32))
graph = gb.fused_csc_sampling_graph(offsets, neighbors, edge_attributes={"weight": weights})
seeds = torch.from_numpy(jobs.seed_slots).int()
one_each = [torch.tensor([fanout]) for fanout in FANOUTS]


def expand(nodes: Any, draw: Callable[[Any, Any], Any], fanouts: Any = one_each) -> tuple[Any, int]:
    expanded = edges = 0
    for fanout in fanouts:
        sources = draw(nodes[expanded:], fanout).indices
        expanded, edges = len(nodes), edges + len(sources)
        nodes, _, _ = torch.ops.graphbolt.unique_and_compact(sources, nodes[:0], nodes)
    return nodes, edges


def drawing(method: Any, **options: Any) -> Callable[[Any, Any], Any]:
    return lambda nodes, fanout: method(nodes, fanout, **options).sampled_csc


def plain(method: Any = graph.sample_neighbors, **options: Any) -> dict[str, float]:
    draw = drawing(method, **options)
    return jobs.at_best(lambda batch: expand(batch[0], draw)[1], jobs.batches(seeds))


def typed() -> dict[str, float]:
    """One numbering for all types, with none of the Python that splits the result by type."""
    slots = jobs.load("neighbors")
    rows = np.repeat(np.arange(len(offsets) - 1) << 33, offsets.diff())
    keys = np.sort(rows | (slots & 1).astype(np.int64) << 32 | slots)
    fused = torch.ops.graphbolt.fused_csc_sampling_graph(
        offsets,
        torch.from_numpy(keys.astype(np.int32)),
        torch.tensor([0, len(offsets) - 1]).int(),
        torch.from_numpy((keys >> 32 & 1).astype(np.uint8)),
        {"n": 0},
        {"n:a:n": 0, "n:b:n": 1},
        None,
        None,
    )
    draw = gb.FusedCSCSamplingGraph(fused)._sample_neighbors
    fanouts = torch.tensor([jobs.TYPED_FANOUTS["aa"], jobs.TYPED_FANOUTS["ba"]]).T.contiguous()
    return jobs.at_best(
        lambda batch: expand(batch[0], lambda x, k: draw(x, None, k), fanouts)[1],
        jobs.batches(seeds),
    )


def temporal() -> dict[str, float]:
    """Its temporal sampler keeps each seed's tree apart by not merging nodes at all."""
    graph.edge_attributes = {"time": torch.from_numpy(jobs.load("time", np.int64))}

    def make(batch: Any) -> int:
        (nodes, times), edges = batch, 0
        for fanout in one_each:
            drawn = graph.temporal_sample_neighbors(
                nodes, times, fanout, edge_timestamp_attr_name="time"
            ).sampled_csc
            nodes, times = drawn.indices, times.repeat_interleave(drawn.indptr.diff())
            edges += len(nodes)
        return edges

    result = jobs.at_best(make, jobs.batches(seeds, torch.from_numpy(jobs.seed_times)))
    graph.edge_attributes = {"weight": weights}
    return result


def links() -> dict[str, float]:
    """Negatives are not checked, and the links are not hidden."""

    def make(batch: Any) -> int:
        ends = torch.cat([batch[0], torch.randint(len(offsets) - 1, batch[0].shape)], 1)
        return expand(ends.unique(return_inverse=True)[0].int(), drawing(graph.sample_neighbors))[1]

    return jobs.at_best(make, jobs.batches(torch.from_numpy(jobs.random_links()), size=jobs.LINKS))


@cache
def classic() -> Any:
    """The workload is undirected, so its in-edges serve as out-edges."""
    built = dgl.graph(("csr", (offsets, neighbors, offsets[:0])))
    built.edata["weight"] = weights
    return built


def induce(nodes_of: Callable[[Any], Any], items: Any) -> dict[str, float]:
    index = classic()._graph  # without copying features, or keeping ids
    return jobs.at_best(
        lambda item: index.node_subgraph([nodes_of(item)]).graph.num_edges(0), items
    )


def clusters() -> dict[str, float]:
    manifest = json.loads((jobs.args.store / "manifest.json").read_text())
    bounds = np.load(jobs.args.store / manifest["node_types"][0]["bounds"]["file"]).tolist()
    return induce(
        lambda batch: torch.cat([torch.arange(*bounds[p : p + 2]).int() for p in sorted(batch[0])]),
        jobs.batches(jobs.random.permutation(len(bounds) - 1), size=jobs.PARTS),
    )


def saint_nodes(_: int) -> Any:
    roots = torch.randint(len(offsets) - 1, (jobs.ROOTS,)).int()
    nodes = dgl.sampling.random_walk(classic(), roots, length=jobs.ROOT_STEPS)[0].unique()
    return nodes[nodes >= 0]


def walks(walk: Callable[[Any], Any]) -> dict[str, float]:
    starts = torch.randint(len(offsets) - 1, (jobs.WALKS,)).int()
    classic()
    return jobs.at_best(
        lambda batch: len(walk(*batch)) * jobs.WALK_LENGTH, jobs.batches(starts, size=1 << 14)
    )


def first_order(starts: Any, **options: Any) -> Any:
    return dgl.sampling.random_walk(classic(), starts, length=jobs.WALK_LENGTH, **options)[0]


def node2vec(starts: Any) -> Any:
    walk = dgl.sampling.node2vec_random_walk
    return walk(classic(), starts, walk_length=jobs.WALK_LENGTH, **jobs.NODE2VEC)


jobs.run(
    {
        "plain": plain,
        "typed": typed,
        "weighted": partial(plain, probs_name="weight"),
        "replace": partial(plain, probs_name="weight", replace=True),
        "temporal": temporal,
        "induced": lambda: induce(
            lambda batch: expand(batch[0], drawing(graph.sample_neighbors))[0], jobs.batches(seeds)
        ),
        "labor": partial(plain, graph.sample_layer_neighbors),
        "links": links,
        "walks": partial(walks, first_order),
        "node2vec": partial(walks, node2vec),
        "weighted-walks": partial(walks, partial(first_order, prob="weight")),
        "clusters": clusters,
        "saint": partial(induce, saint_nodes, range(100)),
    }
)
