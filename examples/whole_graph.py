"""Two uses of the whole graph, each within the store's budget: python whole_graph.py STORE"""

import sys

import graphwell as gw
import torch
from graphwell.pyg import NeighborLoader
from torch.nn.functional import cross_entropy
from torch_geometric.nn import GAT

torch.manual_seed(0)
store = gw.open(sys.argv[1])
train_labels, test_labels = (
    torch.from_numpy(store["y"][store.split(name)]) for name in ["train", "test"]
)
width, classes = store["x"].shape[1], int(train_labels.max()) + 1


def report(name: str, scores: torch.Tensor) -> None:
    print(f"{name} test accuracy {(scores.argmax(dim=1) == test_labels).float().mean():.3f}")


# SGC: smooth the features once, and then fit a linear model.
train_x, test_x = (
    torch.from_numpy(gw.propagate(store, hops=2, nodes=name)) for name in ["train", "test"]
)
linear = torch.nn.Linear(width, classes)
optimizer = torch.optim.Adam(linear.parameters(), lr=0.05, weight_decay=5e-3)
for _ in range(100):
    optimizer.zero_grad()
    cross_entropy(linear(train_x), train_labels).backward()
    optimizer.step()
report("SGC", linear(test_x))

# GAT: train on sampled batches, and then predict with every neighbour.
model = GAT(width, 64, num_layers=2, out_channels=classes, heads=4, dropout=0.5)
optimizer = torch.optim.Adam(model.parameters(), lr=0.005, weight_decay=5e-4)
loader = NeighborLoader(store, [10, 10], input_nodes="train", batch_size=1024, shuffle=True)
for _ in range(20):
    for batch in loader:
        optimizer.zero_grad()
        scores = model(batch.x, batch.edge_index)[: batch.batch_size]
        cross_entropy(scores, batch.y[: batch.batch_size]).backward()
        optimizer.step()
report("GAT", torch.from_numpy(gw.infer(store, model, nodes="test")))
