"""Classifying ACM's papers, with their authors and subjects: python pyg_typed.py FOLDER

FOLDER has the files of the HeCo repository's data/acm."""

import sys
import tempfile
from pathlib import Path

import graphwell as gw
import torch
from graphwell.pyg import NeighborLoader
from torch_geometric.data import HeteroData
from torch_geometric.nn import GraphSAGE, to_hetero

torch.manual_seed(0)
folder, place = Path(sys.argv[1]), tempfile.TemporaryDirectory()
store = gw.create(
    Path(place.name, "acm.gw"),
    {("paper", "by", "author"): folder / "pa.txt", ("paper", "on", "subject"): folder / "ps.txt"},
    nodes={"paper:x": folder / "p_feat.npz", "paper:y": folder / "labels.npy"},
    splits={f"paper:{name}": folder / f"{name}_60.npy" for name in ["train", "test"]},
    reverse=True,
)
# A paper draws its authors and subject, and those draw their papers.
fanouts = {
    ("author", "rev_by", "paper"): [5, 0],
    ("subject", "rev_on", "paper"): [1, 0],
    ("paper", "by", "author"): [0, 5],
    ("paper", "on", "subject"): [0, 20],
}
train = NeighborLoader(store, fanouts, ("paper", "train"), batch_size=60, shuffle=True)
test = NeighborLoader(store, fanouts, ("paper", "test"), batch_size=500)
model = to_hetero(GraphSAGE(-1, 64, num_layers=2, out_channels=3), train.data.metadata())


def predict(batch: HeteroData) -> tuple[torch.Tensor, torch.Tensor]:
    papers = batch["paper"]
    x = {kind: torch.zeros(batch[kind].num_nodes, 1) for kind in batch.node_types}
    scores = model(x | {"paper": 50 * papers.x.float()}, batch.edge_index_dict)["paper"]
    return scores[: papers.batch_size], papers.y[: papers.batch_size].long()


predict(next(iter(train)))  # The model learns its input widths.
optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
for epoch in range(10):
    for batch in train:
        loss = torch.nn.functional.cross_entropy(*predict(batch))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch + 1}: loss {loss.item():.4f}")

with torch.no_grad():
    hits = [scores.argmax(1) == labels for scores, labels in map(predict, test)]
print(f"test accuracy {torch.cat(hits).float().mean():.3f}")
