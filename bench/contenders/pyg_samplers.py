"""pyg-lib's and torch-cluster's operators, with 32-bit indices where they take them."""

import sys
from functools import cache, partial
from typing import Any

import common
import numpy as np
import torch
import torch_cluster  # noqa: F401 - it registers its operators
from common import FANOUTS, LATEST_TIME, Timing, at_best, batches
from pyg_lib.sampler import hetero_neighbor_sample, neighbor_sample, random_walk
from torch_geometric.sampler.utils import to_bidirectional

arrays = common.Arrays(sys.argv[1])
offsets, neighbors = (torch.from_numpy(arrays.load(name)) for name in ["offsets", "neighbors"])
seeds = torch.from_numpy(arrays.seeds)
sample = partial(neighbor_sample, num_neighbors=FANOUTS, csc=True, return_edge_id=False)


@cache
def wide() -> tuple[torch.Tensor, torch.Tensor]:
    return offsets.long(), neighbors.long()


@cache
def in_time_order() -> tuple[torch.Tensor, torch.Tensor]:
    bits, span = len(offsets).bit_length(), (LATEST_TIME - 1).bit_length()
    keys = np.repeat(np.arange(len(offsets) - 1, dtype=np.uint64) << span, offsets.diff())
    keys = np.sort(
        (keys | arrays.load("time", np.uint64)) << bits | arrays.load("neighbors", np.uint64)
    )
    sources, times = keys & (1 << bits) - 1, keys >> bits & LATEST_TIME - 1
    return torch.from_numpy(sources.astype(np.int32)), torch.from_numpy(times.astype(np.int64))


def plain(weighted: bool = False, **options: Any) -> Timing:
    options["edge_weight"] = (
        torch.from_numpy(arrays.load("weight", np.float32)) if weighted else None
    )
    return at_best(
        lambda batch: len(sample(offsets, neighbors, *batch, **options)[0]), batches(seeds)
    )


def temporal(strategy: str) -> Timing:
    sources, times = in_time_order()
    options = {"edge_time": times, "disjoint": True, "temporal_strategy": strategy}
    return at_best(
        lambda batch: len(sample(offsets, sources, batch[0], seed_time=batch[1], **options)[0]),
        batches(seeds, torch.from_numpy(arrays.seed_times)),
    )


def bidirectional() -> Timing:
    def make(batch: Any) -> int:
        row, column = (ends.long() for ends in sample(offsets, neighbors, *batch)[:2])
        return len(to_bidirectional(row, column, row, column)[0])

    return at_best(make, batches(seeds))


def typed() -> Timing:
    """This operator takes only 64-bit indices."""
    types = [common.Arrays(arrays.beside("-typed.gw"), position) for position in range(4)]
    rows = {(each.relation[0], each.relation, each.relation[1]): each for each in types}
    parts = [
        {kind: torch.from_numpy(each.load(part, np.int64)) for kind, each in rows.items()}
        for part in ["offsets", "neighbors"]
    ]
    fanouts = {kind: common.TYPED_FANOUTS[kind[1]] for kind in rows}

    def make(batch: Any) -> int:
        drawn = hetero_neighbor_sample(
            *parts, {"a": batch[0]}, fanouts, csc=True, return_edge_id=False
        )
        return sum(map(len, drawn[0].values()))

    return at_best(make, batches(torch.from_numpy(types[0].seeds).long()))


def links() -> Timing:
    """As LinkNeighborLoader does it: negatives are not checked, and the links are not hidden."""

    def make(batch: Any) -> int:
        ends = torch.cat([batch[0], torch.randint(len(offsets) - 1, batch[0].shape)], 1)
        return len(sample(offsets, neighbors, ends.unique(return_inverse=True)[0].int())[0])

    return at_best(make, batches(torch.from_numpy(arrays.random_links()), size=common.LINKS))


def walks(walk: Any) -> Timing:
    starts = torch.randint(len(offsets) - 1, (common.WALKS,))
    wide()
    return at_best(
        lambda batch: len(walk(*batch)) * common.WALK_LENGTH, batches(starts, size=1 << 14)
    )


def node2vec(starts: torch.Tensor) -> Any:
    walk = torch.ops.torch_cluster.random_walk
    return walk(*wide(), starts, common.WALK_LENGTH, *common.NODE2VEC.values())[0]


common.serve(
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
            lambda x: random_walk(offsets, neighbors, x.int(), common.WALK_LENGTH)
        ),
        "node2vec": partial(walks, node2vec),
    }
)
