"""Pages of features that a batch touches in a store's order, and in the generator's true order.

python locality.py STORE GENERATED_DIR"""

import sys
from itertools import islice
from pathlib import Path

import graphwell as gw
import numpy as np
from peers.common import FANOUTS, array_files

store = gw.open(sys.argv[1])
row_bytes = store["x"][0].nbytes
communities = np.load(Path(sys.argv[2], "community.npy"))
orders = {
    "the store": np.load(array_files(store.path, "local")["slots"]).astype(np.int64),
    "true communities": np.argsort(np.argsort(communities, kind="stable")),
    "the input": np.arange(store.num_nodes),
}
loader = gw.NeighborLoader(store, FANOUTS, "local", shuffle=True, tensors=[], edge_ids=False)
batches = [batch.n_id for batch in islice(loader, 10)]
for name, slots in orders.items():
    pages = [len(np.unique(slots[nodes] * row_bytes // 4096)) for nodes in batches]
    print(f"{name}: {np.mean(pages):.0f} pages a batch")
