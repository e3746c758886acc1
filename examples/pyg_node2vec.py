"""node2vec embeddings, scored by the nearest class mean: python pyg_node2vec.py STORE"""

import sys

import graphwell as gw
import torch
from graphwell.pyg import Node2Vec

torch.manual_seed(0)
store = gw.open(sys.argv[1])
model = Node2Vec(store, 32, walk_length=20, context_size=10, walks_per_node=4, q=0.5, sparse=True)
optimizer = torch.optim.SparseAdam(model.parameters(), lr=0.1)
loader = model.loader(batch_size=128, shuffle=True)

for epoch in range(4):
    for walks, noise in loader:
        loss = model.loss(walks, noise)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch + 1}: loss {loss.item():.4f}")

vectors = torch.nn.functional.normalize(model().detach())
labels, train, test = torch.from_numpy(store["y"][:]), store.split("train"), store.split("test")
means = torch.stack([vectors[train][labels[train] == c].mean(0) for c in labels.unique()])
print(f"test accuracy {((vectors[test] @ means.T).argmax(1) == labels[test]).float().mean():.3f}")
