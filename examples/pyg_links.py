"""Link prediction with PyG: python pyg_links.py STORE

The store needs x and an edge split called test:
graphwell import cora.gw --edges edges.csv --node x=features.npy --edge-split test=0.1"""

import sys

import graphwell as gw
import torch
from graphwell.pyg import LinkNeighborLoader
from torch_geometric.data import Data
from torch_geometric.nn import GCN

torch.manual_seed(0)
store = gw.open(sys.argv[1])
options = {"neg_sampling": "binary", "tensors": ["x"], "batch_size": 1024}
train = LinkNeighborLoader(store, [10, 10], shuffle=True, **options)  # all but the held-out edges
test = LinkNeighborLoader(store, [10, 10], "test", **options)
model = GCN(store["x"].shape[1], 64, num_layers=2)
optimizer = torch.optim.Adam(model.parameters(), lr=0.005)


def score(batch: Data) -> torch.Tensor:
    sources, destinations = model(batch.x, batch.edge_index)[batch.edge_label_index]
    return (sources * destinations).sum(1)


for epoch in range(5):
    for batch in train:
        loss = torch.nn.functional.binary_cross_entropy_with_logits(score(batch), batch.edge_label)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch + 1}: loss {loss.item():.4f}")

with torch.no_grad():
    halves = torch.cat([score(batch).view(2, -1) for batch in test], 1)  # links, then negatives
print(f"test links that beat their negative {(halves[0] > halves[1]).float().mean():.3f}")
