"""Graphwell's NumPy loaders. Its arrays are built before the clock starts, as the peers' are."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, count, repeat
from typing import Any

import graphwell as gw
import jobs
import numpy as np
from common import FANOUTS

store = gw.open(jobs.args.store)
bare: dict[str, Any] = {"tensors": [], "edge_tensors": [], "edge_ids": False}
indices = np.argsort(jobs.load("slots"))


def epochs(loader: Iterable[Any]) -> dict[str, float]:
    def size(batch: gw.Batch) -> int:
        return sum(edges.edge_index.shape[1] for edges in batch.edge_types.values())

    jobs.measure(map(size, chain.from_iterable(repeat(loader))), 0.5)  # maps the pages
    return jobs.measure(map(size, chain.from_iterable(repeat(loader))))


def neighbors(**options: Any) -> dict[str, float]:
    return epochs(gw.NeighborLoader(store, FANOUTS, indices[jobs.seed_slots], **bare, **options))


def typed() -> dict[str, float]:
    graph = gw.open(jobs.args.typed)
    return epochs(gw.NeighborLoader(graph, jobs.TYPED_FANOUTS, "train", shuffle=True, **bare))


def links() -> dict[str, float]:
    options = {"neg_sampling": "binary", "batch_size": jobs.LINKS}
    return epochs(
        gw.LinkNeighborLoader(store, FANOUTS, indices[jobs.random_links()], **options, **bare)
    )


def walks(**options: Any) -> dict[str, float]:
    starts = jobs.random.integers(0, store.num_nodes, jobs.WALKS)
    walk = partial(gw.random_walks, store, starts, jobs.WALK_LENGTH, **options)
    return jobs.measure(len(walk(seed=seed)) * jobs.WALK_LENGTH for seed in count())


timed = partial(neighbors, time_attr="time", input_time=jobs.seed_times)
offered: dict[str, Callable[[], dict[str, float]]] = {
    "plain": neighbors,
    "typed": typed,
    "weighted": partial(neighbors, weight_attr="weight"),
    "replace": partial(neighbors, weight_attr="weight", replace=True),
    "temporal": timed,
    "latest": partial(timed, temporal_strategy="last"),
    "disjoint": partial(neighbors, disjoint=True),
    "bidirectional": partial(neighbors, subgraph_type="bidirectional"),
    "induced": partial(neighbors, subgraph_type="induced"),
    "labor": partial(neighbors, labor=True),
    "links": links,
    "walks": walks,
    "node2vec": partial(walks, **jobs.NODE2VEC),
    "weighted-walks": partial(walks, weight_attr="weight"),
    "clusters": lambda: epochs(
        gw.ClusterLoader(store, batch_size=jobs.PARTS, shuffle=True, **bare)
    ),
    "saint": lambda: epochs(gw.GraphSAINTLoader(store, jobs.ROOTS, jobs.ROOT_STEPS, 500, **bare)),
}
jobs.run(offered)
