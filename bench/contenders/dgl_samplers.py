"""GraphBolt's operators, each node expanded once, and DGL's own walks and subgraphs."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import common
import dgl
import dgl.graphbolt as gb
import numpy as np
import torch
from common import Timing, at_best, batches
from graphbolt import ONE_EACH, drawing, expand

arrays = common.Arrays(sys.argv[1])
offsets, neighbors = (torch.from_numpy(arrays.load(name)) for name in ["offsets", "neighbors"])
weights = torch.from_numpy(arrays.load("weight", np.float32))
graph = gb.fused_csc_sampling_graph(offsets, neighbors, edge_attributes={"weight": weights})
seeds = torch.from_numpy(arrays.seeds)


def plain(method: Any = graph.sample_neighbors, **options: Any) -> Timing:
    draw = drawing(method, **options)
    return at_best(lambda batch: expand(batch[0], draw)[1], batches(seeds))


def typed() -> Timing:
    """One numbering for all types, with none of the Python that splits the result by type."""
    slots = arrays.load("neighbors")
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
    fanouts = torch.tensor([common.TYPED_FANOUTS["aa"], common.TYPED_FANOUTS["ba"]]).T.contiguous()
    return at_best(
        lambda batch: expand(batch[0], lambda x, k: draw(x, None, k), fanouts)[1],
        batches(seeds),
    )


def temporal() -> Timing:
    """Its temporal sampler keeps each seed's tree apart by not merging nodes at all."""
    graph.edge_attributes = {"time": torch.from_numpy(arrays.load("time", np.int64))}

    def make(batch: Any) -> int:
        (nodes, times), edges = batch, 0
        for fanout in ONE_EACH:
            drawn = graph.temporal_sample_neighbors(
                nodes, times, fanout, edge_timestamp_attr_name="time"
            ).sampled_csc
            nodes, times = drawn.indices, times.repeat_interleave(drawn.indptr.diff())
            edges += len(nodes)
        return edges

    result = at_best(make, batches(seeds, torch.from_numpy(arrays.seed_times)))
    graph.edge_attributes = {"weight": weights}
    return result


def links() -> Timing:
    """Negatives are not checked, and the links are not hidden."""

    def make(batch: Any) -> int:
        ends = torch.cat([batch[0], torch.randint(len(offsets) - 1, batch[0].shape)], 1)
        return expand(ends.unique(return_inverse=True)[0].int(), drawing(graph.sample_neighbors))[1]

    return at_best(make, batches(torch.from_numpy(arrays.random_links()), size=common.LINKS))


@cache
def classic() -> Any:
    """The workload is undirected, so its in-edges serve as out-edges."""
    built = dgl.graph(("csr", (offsets, neighbors, offsets[:0])))
    built.edata["weight"] = weights
    return built


def induce(nodes_of: Callable[[Any], Any], items: Any) -> Timing:
    index = classic()._graph  # without copying features, or keeping ids
    return at_best(lambda item: index.node_subgraph([nodes_of(item)]).graph.num_edges(0), items)


def clusters() -> Timing:
    bounds = arrays.load("bounds").tolist()
    return induce(
        lambda batch: torch.cat([torch.arange(*bounds[p : p + 2]).int() for p in sorted(batch[0])]),
        batches(arrays.random.permutation(len(bounds) - 1), size=common.PARTS),
    )


def saint_nodes(_: int) -> Any:
    roots = torch.randint(len(offsets) - 1, (common.ROOTS,)).int()
    nodes = dgl.sampling.random_walk(classic(), roots, length=common.ROOT_STEPS)[0].unique()
    return nodes[nodes >= 0]


def walks(walk: Callable[[Any], Any]) -> Timing:
    starts = torch.randint(len(offsets) - 1, (common.WALKS,)).int()
    classic()
    return at_best(
        lambda batch: len(walk(*batch)) * common.WALK_LENGTH, batches(starts, size=1 << 14)
    )


def first_order(starts: Any, **options: Any) -> Any:
    return dgl.sampling.random_walk(classic(), starts, length=common.WALK_LENGTH, **options)[0]


def node2vec(starts: Any) -> Any:
    walk = dgl.sampling.node2vec_random_walk
    return walk(classic(), starts, walk_length=common.WALK_LENGTH, **common.NODE2VEC)


common.serve(
    {
        "plain": plain,
        "typed": typed,
        "weighted": partial(plain, probs_name="weight"),
        "replace": partial(plain, probs_name="weight", replace=True),
        "temporal": temporal,
        "induced": lambda: induce(
            lambda batch: expand(batch[0], drawing(graph.sample_neighbors))[0], batches(seeds)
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
