"""Graphwell's NumPy loaders. Its arrays are built before the clock starts, as the peers' are."""

import sys
from collections.abc import Iterable
from functools import partial
from itertools import count
from typing import Any

import common
import graphwell as gw
import numpy as np
from common import FANOUTS, Timing, measure

arrays, store = common.Arrays(sys.argv[1]), gw.open(sys.argv[1])
bare: dict[str, Any] = {"tensors": [], "edge_tensors": [], "edge_ids": False}
indices = arrays.load("indices", np.int64)


def batches(loader: Iterable[Any]) -> Timing:
    def size(batch: gw.Batch) -> int:
        return sum(edges.edge_index.shape[1] for edges in batch.edge_types.values())

    sizes = map(size, common.epochs(loader))
    next(sizes)
    return measure(sizes, 0.4)


def neighbors(**options: Any) -> Timing:
    return batches(gw.NeighborLoader(store, FANOUTS, indices[arrays.seeds], **bare, **options))


def typed() -> Timing:
    graph = gw.open(arrays.beside("-typed.gw"))
    return batches(gw.NeighborLoader(graph, common.TYPED_FANOUTS, "train", shuffle=True, **bare))


def links() -> Timing:
    options = {"neg_sampling": "binary", "batch_size": common.LINKS} | bare
    return batches(gw.LinkNeighborLoader(store, FANOUTS, indices[arrays.random_links()], **options))


def walks(**options: Any) -> Timing:
    starts = arrays.random.integers(0, store.num_nodes, common.WALKS)
    walk = partial(gw.random_walks, store, starts, common.WALK_LENGTH, **options)
    sizes = (len(walk(seed=seed)) * common.WALK_LENGTH for seed in count())
    next(sizes)
    return measure(sizes, together=1)


def clusters() -> Timing:
    return batches(gw.ClusterLoader(store, batch_size=common.PARTS, shuffle=True, **bare))


def saint() -> Timing:
    return batches(gw.GraphSAINTLoader(store, common.ROOTS, common.ROOT_STEPS, 500, **bare))


temporal = partial(neighbors, time_attr="time", input_time=arrays.seed_times)
common.serve(
    {
        "plain": neighbors,
        "typed": typed,
        "weighted": partial(neighbors, weight_attr="weight"),
        "replace": partial(neighbors, weight_attr="weight", replace=True),
        "temporal": temporal,
        "latest": partial(temporal, temporal_strategy="last"),
        "disjoint": partial(neighbors, disjoint=True),
        "bidirectional": partial(neighbors, subgraph_type="bidirectional"),
        "induced": partial(neighbors, subgraph_type="induced"),
        "labor": partial(neighbors, labor=True),
        "links": links,
        "walks": walks,
        "node2vec": partial(walks, **common.NODE2VEC),
        "weighted-walks": partial(walks, weight_attr="weight"),
        "clusters": clusters,
        "saint": saint,
    }
)
