"""DGL's GraphBolt. A setting is loader-N (its DataLoader with N workers), threads-N (its sampling
and compacting operators on N threads), or mapped-N: the same, with the features on a MADV_RANDOM
mapping, for graphs that do not fit in memory."""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dgl.graphbolt as gb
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


def map_randomly(path: Path) -> Any:
    header = np.load(path, mmap_mode="r")
    with path.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    mapping.madvise(mmap.MADV_RANDOM)
    return np.frombuffer(mapping, header.dtype, offset=header.offset).reshape(header.shape)


args = parse_arguments()
files = array_files(args.store, args.seeds)
kind, count = args.setting.split("-")
graph = gb.fused_csc_sampling_graph(
    torch.from_numpy(np.load(files["offsets"]).astype(np.int32)),
    torch.from_numpy(np.load(files["neighbors"]).view(np.int32)),
)
seeds = torch.from_numpy(shuffled_seeds(files).astype(np.int32))
read = map_randomly if kind == "mapped" else np.load
x = gb.TorchBasedFeature(torch.from_numpy(read(files["x"]))) if args.job == "load" else None


def make_batch(nodes: Any) -> int:
    """Expands each node once, as PyG does, so that all contenders do the same work."""
    torch.set_num_threads(1 if int(count) > 1 else torch.get_num_threads())
    expanded = 0
    for fanout in FANOUTS:
        sampled = graph.sample_neighbors(nodes[expanded:], torch.tensor([fanout])).sampled_csc
        expanded = len(nodes)
        nodes, _, _ = torch.ops.graphbolt.unique_and_compact(sampled.indices, nodes[:0], nodes)
    return len(nodes if x is None else x.read(nodes))


def from_loader() -> Iterator[int]:
    pipe = gb.ItemSampler(gb.ItemSet(seeds, names="seeds"), batch_size=BATCH_SIZE)
    pipe = pipe.sample_neighbor(graph, FANOUTS[::-1])
    if x is not None:
        pipe = pipe.fetch_feature(gb.BasicFeatureStore({("node", None, "x"): x}), ["x"])
    return (len(batch.input_nodes) for batch in gb.DataLoader(pipe, num_workers=int(count)))


if kind == "loader":
    batches = from_loader()
else:
    batches = on_threads(make_batch, seeds.split(BATCH_SIZE), int(count))
report(batches, args.warm_up, args.batches)
