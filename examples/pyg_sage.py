"""Node classification with PyG on a store: python pyg_sage.py STORE [PREDICTIONS.npz]"""

import sys

import graphwell as gw
import numpy as np
import torch
from graphwell.pyg import NeighborLoader
from torch_geometric.nn import GraphSAGE

torch.manual_seed(0)
store = gw.open(sys.argv[1])
if {"train", "test"} <= set(store.splits):
    train_nodes, test_nodes = store.split("train"), store.split("test")
else:
    labelled = np.random.default_rng(0).permutation(np.flatnonzero(store["y"][:] >= 0))
    train_nodes, test_nodes = np.split(labelled, [len(labelled) * 4 // 5])
train = NeighborLoader(store, [10, 10], input_nodes=train_nodes, batch_size=64, shuffle=True)
test = NeighborLoader(store, [10, 10], input_nodes=test_nodes, batch_size=1024)
classes = int(store["y"][train_nodes].max()) + 1
model = GraphSAGE(store["x"].shape[1], 64, num_layers=2, out_channels=classes, dropout=0.5)
optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=5e-4)

for epoch in range(10):
    for batch in train:
        scores = model(batch.x, batch.edge_index)[: batch.batch_size]
        loss = torch.nn.functional.cross_entropy(scores, batch.y[: batch.batch_size])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch + 1}: loss {loss.item():.4f}")

model.eval()
with torch.no_grad():
    hits = [(model(b.x, b.edge_index).argmax(1) == b.y)[: b.batch_size] for b in test]
print(f"test accuracy {torch.cat(hits).float().mean():.3f}")

if len(sys.argv) > 2:
    np.savez(sys.argv[2], id=store.ids, predicted=gw.infer(store, model).argmax(1))
