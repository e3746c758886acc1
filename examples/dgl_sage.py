"""Node classification with DGL on a store: python dgl_sage.py STORE"""

import sys
from typing import Any

import graphwell as gw
import torch
from dgl.nn import SAGEConv
from graphwell.dgl import DataLoader, NeighborSampler

torch.manual_seed(0)
store = gw.open(sys.argv[1])
train = DataLoader(store, "train", NeighborSampler([10, 10]), batch_size=64, shuffle=True)
test = DataLoader(store, "test", NeighborSampler([10, 10]), batch_size=1024)
classes = int(store["y"][store.split("train")].max()) + 1
layers = torch.nn.ModuleList(
    [
        SAGEConv(store["x"].shape[1], 64, "mean", activation=torch.relu),
        SAGEConv(64, classes, "mean", feat_drop=0.5),
    ]
)
optimizer = torch.optim.Adam(layers.parameters(), lr=0.01, weight_decay=5e-4)


def predict(blocks: list[Any]) -> torch.Tensor:
    hidden = blocks[0].srcdata["x"]
    for layer, block in zip(layers, blocks, strict=True):
        hidden = layer(block, hidden)
    return hidden


for epoch in range(10):
    for _, _, blocks in train:
        loss = torch.nn.functional.cross_entropy(predict(blocks), blocks[-1].dstdata["y"])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch + 1}: loss {loss.item():.4f}")

layers.eval()
with torch.no_grad():
    hits = [predict(blocks).argmax(1) == blocks[-1].dstdata["y"] for _, _, blocks in test]
print(f"test accuracy {torch.cat(hits).float().mean():.3f}")
