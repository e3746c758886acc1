"""pyg-lib's and torch-cluster's operators, with 32-bit indices where they take them."""

from functools import cache, partial
from typing import Any

import jobs
import numpy as np
import torch
import torch_cluster  # noqa: F401 - it registers its operators
from common import FANOUTS, LATEST_TIME
from pyg_lib.sampler import hetero_neighbor_sample, neighbor_sample, random_walk
from torch_geometric.sampler.utils import to_bidirectional

offsets, neighbors = (torch.from_numpy(jobs.load(name)) for name in ["offsets", "neighbors"])
seeds = torch.from_numpy(jobs.seed_slots).int()
sample = partial(neighbor_sample, num_neighbors=FANOUTS, csc=True, return_edge_id=False)


@cache
def wide() -> tuple[torch.Tensor, torch.Tensor]:
    return offsets.long(), neighbors.long()


@cache
def in_time_order() -> tuple[torch.Tensor, torch.Tensor]:
    bits, span = len(offsets).bit_length(), (LATEST_TIME - 1).bit_length()
    keys = np.repeat(np.arange(len(offsets) - 1, dtype=np.uint64) << span, offsets.diff())
    keys = np.sort(
        (keys | jobs.load("time", np.uint64)) << bits | jobs.load("neighbors", np.uint64)
    )
    sources, times = keys & (1 << bits) - 1, keys >> bits & LATEST_TIME - 1
    return torch.from_numpy(sources.astype(np.int32)), torch.from_numpy(times.astype(np.int64))


def plain(weighted: bool = False, **options: Any) -> dict[str, float]:
    options["edge_weight"] = torch.from_numpy(jobs.load("weight", np.float32)) if weighted else None
    return jobs.at_best(
        lambda batch: len(sample(offsets, neighbors, *batch, **options)[0]), jobs.batches(seeds)
    )


def temporal(strategy: str) -> dict[str, float]:
    sources, times = in_time_order()
    options = {"edge_time": times, "disjoint": True, "temporal_strategy": strategy}
    return jobs.at_best(
        lambda batch: len(sample(offsets, sources, batch[0], seed_time=batch[1], **options)[0]),
        jobs.batches(seeds, torch.from_numpy(jobs.seed_times)),
    )


def bidirectional() -> dict[str, float]:
    def make(batch: Any) -> int:
        row, column = (ends.long() for ends in sample(offsets, neighbors, *batch)[:2])
        return len(to_bidirectional(row, column, row, column)[0])

    return jobs.at_best(make, jobs.batches(seeds))


def typed() -> dict[str, float]:
    rows, typed_seeds = jobs.typed_arrays()
    # The typed operator takes only 64-bit indices.
    parts = [{k: torch.from_numpy(x[part]).long() for k, x in rows.items()} for part in range(2)]
    fanouts = {kind: jobs.TYPED_FANOUTS[kind[1]] for kind in rows}

    def make(batch: Any) -> int:
        drawn = hetero_neighbor_sample(
            *parts, {"a": batch[0]}, fanouts, csc=True, return_edge_id=False
        )
        return sum(map(len, drawn[0].values()))

    return jobs.at_best(make, jobs.batches(torch.from_numpy(typed_seeds).long()))


def links() -> dict[str, float]:
    """As LinkNeighborLoader does it: negatives are not checked, and the links are not hidden."""

    def make(batch: Any) -> int:
        ends = torch.cat([batch[0], torch.randint(len(offsets) - 1, batch[0].shape)], 1)
        return len(sample(offsets, neighbors, ends.unique(return_inverse=True)[0].int())[0])

    return jobs.at_best(make, jobs.batches(torch.from_numpy(jobs.random_links()), size=jobs.LINKS))


def walks(walk: Any) -> dict[str, float]:
    starts = torch.randint(len(offsets) - 1, (jobs.WALKS,))
    wide()
    return jobs.at_best(
        lambda batch: len(walk(*batch)) * jobs.WALK_LENGTH, jobs.batches(starts, size=1 << 14)
    )


def node2vec(starts: torch.Tensor) -> Any:
    walk = torch.ops.torch_cluster.random_walk
    return walk(*wide(), starts, jobs.WALK_LENGTH, *jobs.NODE2VEC.values())[0]


jobs.run(
    {
        "plain": plain,
        "typed": typed,
        "weighted": partial(plain, weighted=True),
        "replace": partial(plain, weighted=True, replace=True),
        "temporal": partial(temporal, "uniform"),
        "latest": partial(temporal, "last"),
        "disjoint": partial(plain, disjoint=True),
        "bidirectional": bidirectional,
        "links": links,
        "walks": lambda: walks(
            lambda x: random_walk(offsets, neighbors, x.int(), jobs.WALK_LENGTH)
        ),
        "node2vec": partial(walks, node2vec),
    }
)
