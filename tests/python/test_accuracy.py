"""One seed of each figure in docs/training.md."""

import json

import graphwell as gw
import pytest
from helpers import CHECKOUT, run_python

PLANETOID = "--fanouts=-1,-1 --normalize"
GCN = "--model=gcn --hidden=16 --input-dropout=0.5 --weight-decay=0.0005 --epochs=200"
SAGE = "--hidden=64 --dropout=0.8 --input-dropout=0.8 --weight-decay=0.001 --patience=100"


def train(path, options):
    return json.loads(run_python("-m", "graphwell", "train", path, "--json", *options.split()))


@pytest.mark.parametrize(
    ("options", "least"), [("", 0.78), (f"{PLANETOID} {GCN}", 0.8), (f"{PLANETOID} {SAGE}", 0.81)]
)
def test_cora_is_classified(cora, options, least):
    assert train(cora.path, options)["test_accuracy"] >= least


def test_coras_held_out_links_are_predicted(cora, tmp_path):
    edges = CHECKOUT.parent / "shared" / "data" / "cora" / "edges.csv"
    splits = {"val": 0.05, "test": 0.1}
    store = gw.create(tmp_path / "g.gw", edges, nodes={"x": cora["x"][:]}, edge_splits=splits)
    held_out = store.edge_split("test")["edge_index"]
    assert store.num_edges < cora.num_edges - 2 * held_out.shape[1]
    assert train(store.path, "--task=link --model=gcn")["test_roc_auc"] >= 0.9


def test_an_edge_list_alone_gives_embeddings(cora, tmp_path):
    edges, weights = CHECKOUT.parent / "shared" / "data" / "cora" / "edges.csv", tmp_path / "w"
    store = gw.create(tmp_path / "g.gw", edges, edge_splits={"val": 0.05, "test": 0.1})
    run_python("-m", "graphwell", "features", store.path)
    assert train(store.path, f"--task=link --save={weights}")["test_roc_auc"] >= 0.75
    run_python("-m", "graphwell", "infer", store.path, "--load", weights, "--out=embedding")
    store.refresh()
    assert store["embedding"].shape == (cora.num_nodes, 128)
