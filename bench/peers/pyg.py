"""pyg-lib. A setting is loader-N (NeighborLoader with N workers), or int32-N or int64-N: the
sampling operator itself, with those indices, on N threads."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from common import (
    BATCH_SIZE,
    FANOUTS,
    array_files,
    on_threads,
    parse_arguments,
    report,
    shuffled_seeds,
)
from pyg_lib.sampler import neighbor_sample
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader

args = parse_arguments()
files = array_files(args.store, args.seeds)
kind, count = args.setting.split("-")
index = np.int32 if kind == "int32" else np.int64
offsets = torch.from_numpy(np.load(files["offsets"]).astype(index))
neighbors = torch.from_numpy(np.load(files["neighbors"]).astype(index))
seeds = torch.from_numpy(shuffled_seeds(files).astype(index))
x = torch.from_numpy(np.load(files["x"])) if args.job == "load" else None


def make_batch(batch_seeds: Any) -> int:
    torch.set_num_threads(1 if int(count) > 1 else torch.get_num_threads())
    nodes = neighbor_sample(
        offsets, neighbors, batch_seeds, FANOUTS, csc=True, return_edge_id=args.edge_ids
    )[2]
    return len(nodes if x is None else x.index_select(0, nodes))


def from_loader() -> Iterator[int]:
    edge_index = torch.stack([neighbors, torch.repeat_interleave(offsets.diff())])
    data = Data(x=x, edge_index=edge_index, num_nodes=len(offsets) - 1)
    loader = NeighborLoader(
        data, FANOUTS, seeds, batch_size=BATCH_SIZE, is_sorted=True, num_workers=int(count)
    )
    return (len(batch.n_id) for batch in loader)


if kind == "loader":
    batches = from_loader()
else:
    batches = on_threads(make_batch, seeds.split(BATCH_SIZE), int(count))
report(batches, args.warm_up, args.batches)
