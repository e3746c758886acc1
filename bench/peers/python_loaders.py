"""Graphwell's Python loaders and PyG's own, each giving e_id, x and y, over whole epochs."""

import argparse
from collections.abc import Iterator
from itertools import count
from typing import Any

import graphwell as gw
import graphwell.pyg
import numpy as np
import torch
import torch_geometric
from common import report

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("store")
parser.add_argument("--loader", choices=["numpy", "pyg", "stock"], required=True)
parser.add_argument("--workers", type=int, default=0)
parser.add_argument("--batch-size", type=int, default=1024)
parser.add_argument("--fanouts", default="15,10,5")
parser.add_argument("--memory")
parser.add_argument("--cold-batches", type=int, help="time one epoch of so many, with no warm-up")
args = parser.parse_args()

store = gw.open(args.store, memory=args.memory)
fanouts = [int(fanout) for fanout in args.fanouts.split(",")]
seeds = store.split("train")
if args.cold_batches:
    seeds = np.random.default_rng(0).permutation(seeds)[: args.cold_batches * args.batch_size]
options: dict[str, Any] = {
    "input_nodes": torch.from_numpy(seeds),
    "batch_size": args.batch_size,
    "shuffle": True,
}


def stock_loader() -> Any:
    everything = store.sample(np.arange(store.num_nodes), [-1], tensors=["x", "y"], edge_ids=False)
    fields = {"edge_index": everything.edge_index, **everything.tensors}
    data = torch_geometric.data.Data(
        **{name: torch.tensor(array) for name, array in fields.items()}
    )
    workers = {"num_workers": args.workers, "persistent_workers": args.workers > 0}
    return torch_geometric.loader.NeighborLoader(
        data, fanouts, is_sorted=True, **options, **workers
    )


def node_counts() -> Iterator[int]:
    for _ in count():
        for batch in loader:
            yield len(batch.n_id)


if args.loader == "stock":
    loader = stock_loader()
else:
    kind = gw.NeighborLoader if args.loader == "numpy" else graphwell.pyg.NeighborLoader
    loader = kind(store, fanouts, tensors=["x", "y"], **options)

if args.cold_batches:
    report(node_counts(), 0, args.cold_batches)
elif len(seeds) < 10000:
    report(node_counts(), 20 * len(loader), 200 * len(loader))
elif args.loader == "stock":
    report(node_counts(), 4, 20)
else:
    report(node_counts(), len(loader), len(loader))
