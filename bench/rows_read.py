"""The bytes read from disk for each row of x, over 64 batches. Run it under a memory limit."""

import argparse
import resource
import time

import graphwell as gw
import numpy as np

BATCHES, SEEDS = 64, 1024
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("store")
parser.add_argument("sampler", choices=["plain", "links", "typed"])
args = parser.parse_args()

store, random = gw.open(args.store), np.random.default_rng(0)
options = {"tensors": [x for x in store.tensors if x.endswith("x")], "edge_ids": False}
seeds = random.permutation(store.split("train"))[: BATCHES * SEEDS]
if (
    args.sampler == "links"
):  # With a negative each, a batch's links have as many ends as it has seeds.
    drawn = store.sample(seeds[: len(seeds) // 4], [1], tensors=[], edge_ids=False, seed=0)
    options |= {"neg_sampling": "binary", "batch_size": SEEDS // 4}
    loader = gw.LinkNeighborLoader(store, [15, 10, 5], drawn.n_id[drawn.edge_index], **options)
elif args.sampler == "typed":
    fanouts = {"aa": [8, 5, 3], "ab": [8, 5, 3], "ba": [7, 5, 2], "bb": [7, 5, 2]}
    loader = gw.NeighborLoader(store, fanouts, ("a", seeds), **options)
else:
    loader = gw.NeighborLoader(store, [15, 10, 5], seeds, **options)

before, start = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
rows = sum(sum(len(nodes.n_id) for nodes in batch.node_types.values()) for batch in loader)
after, seconds = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter() - start
print(
    f"{args.sampler}: {512 * (after.ru_inblock - before.ru_inblock) / rows:.0f} bytes a row,",
    f"{rows / len(loader):.0f} rows and {1e3 * seconds / len(loader):.0f} ms a batch,",
    f"{after.ru_maxrss / (1 << 20):.2f} GiB at the peak",
)
