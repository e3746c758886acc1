"""PyG's graphs, and folders that need torch or the ogb package."""

import pickle
from pathlib import Path

import graphwell as gw
import numpy as np
import pytest
from test_formats import edges_of, save

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from graphwell.pyg import NeighborLoader
from torch_geometric.data import HeteroData


@pytest.fixture
def ogb(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # for ogb's own loader
    for module in ["io", "nodeproppred", "linkproppred"]:
        pytest.importorskip(f"ogb.{module}")
    return pytest.importorskip("ogb")


def save_dataset(ogb, name, graph, split, labels=None):
    saver = ogb.io.DatasetSaver(name, "edge_index_dict" in graph, 1)
    saver.save_graph_list([graph])
    if labels is not None:
        saver.save_target_labels(labels)
    saver.save_split(split, "random")
    (mapping := Path("mapping")).mkdir()
    (mapping / "README.md").touch()
    saver.copy_mapping_dir(mapping)
    saver.save_task_info("multiclass classification", "acc", 7)
    return saver.get_meta_dict()


def test_an_ogb_folder_runs_to_the_evaluator(ogb, graph, tmp_path):
    labels = graph.y.astype(np.float32)[:, None]
    labels[400:] = np.nan
    fields = {
        "edge_index": graph.edges,
        "num_nodes": 500,
        "node_feat": graph.x,
        "node_year": graph.y[:, None],
        "edge_feat": np.arange(6000.0).reshape(-1, 2),
    }
    split = dict(
        zip(["train", "valid", "test"], np.split(np.arange(399, -1, -1), [200, 300]), strict=True)
    )
    meta = save_dataset(ogb, "ogbn-toy", fields, split, labels)
    dataset = ogb.nodeproppred.NodePropPredDataset("ogbn-toy", meta_dict=meta)
    theirs, labels = dataset[0]
    store = gw.create(tmp_path / "g", folder=meta["dir_path"])
    assert np.array_equal(edges_of(store), theirs["edge_index"])
    assert np.array_equal(np.load(tmp_path / "g.out/edges.edge_attr.npy"), theirs["edge_feat"])
    assert np.array_equal(store["x"], theirs["node_feat"])
    assert np.array_equal(store["node_year"], theirs["node_year"])
    assert np.array_equal(store["y"], np.nan_to_num(labels, nan=-1))
    for name, nodes in dataset.get_idx_split().items():
        assert np.array_equal(store.split(name), nodes)
    batches = list(NeighborLoader(store, [3], input_nodes="test", batch_size=32))
    y_true, y_pred = (
        torch.cat([batch[key][: batch.batch_size] for batch in batches])
        for key in ["y", "node_year"]
    )
    assert ogb.nodeproppred.Evaluator("ogbn-arxiv").eval({"y_true": y_true, "y_pred": y_pred}) == {
        "acc": 1
    }


def test_a_typed_ogb_folder(ogb, graph, tmp_path):
    kind = ("author", "writes_up", "paper")
    fields = {
        "edge_index_dict": {kind: graph.edges},
        "num_nodes_dict": {"author": 600, "paper": 500},
        "node_feat_dict": {"paper": graph.x},
        "edge_reltype": {kind: np.ones((3000, 1), int)},
    }
    split = {
        name: {"paper": graph.train[first::3]}
        for first, name in enumerate(["train", "valid", "test"])
    }
    meta = save_dataset(ogb, "ogbn-typed", fields, split, {"paper": graph.y[:, None]})
    theirs, labels = ogb.nodeproppred.NodePropPredDataset("ogbn-typed", meta_dict=meta)[0]
    store = gw.create(tmp_path / "g", folder=meta["dir_path"])
    assert {name: nodes.count for name, nodes in store.node_types.items()} == theirs[
        "num_nodes_dict"
    ]
    assert np.array_equal(
        edges_of(store, "author.writes_up.paper.edges.csv"), theirs["edge_index_dict"][kind]
    )
    assert np.array_equal(store["paper:x"], theirs["node_feat_dict"]["paper"])
    assert np.array_equal(store["paper:y"], labels["paper"])
    assert np.array_equal(store.split("paper:valid"), graph.train[1::3])
    assert store.edge_types[kind].tensors == ["edge_reltype"]


def test_ogb_csv_folders_with_reverses_and_links(ogb, graph, tmp_path):
    folder = tmp_path / "ogbl_collab"
    for name, rows in {
        "edge": graph.edges.T,
        "num-node-list": [[500]],
        "num-edge-list": [[3000]],
        "node-feat": graph.x,
        "edge_year": np.arange(3000)[:, None],
    }.items():
        save(folder / f"raw/{name}.csv.gz", rows)
    (folder / "split/time").mkdir(parents=True)
    pairs = graph.edges.T[:2].copy()
    torch.save(
        {"edge": pairs, "edge_neg": torch.tensor(pairs + 1), "year": np.array([7, 8])},
        folder / "split/time/valid.pt",
    )
    torch.save(
        {"source_node": pairs[:, 0], "target_node": pairs[:, 1], "target_node_neg": pairs},
        folder / "split/time/test.pt",
    )
    theirs = ogb.io.read_graph_raw.read_csv_graph_raw(folder / "raw", True, [], ["edge_year"])[0]
    store = gw.create(tmp_path / "g", folder=folder)
    assert np.array_equal(edges_of(store), theirs["edge_index"])
    assert np.array_equal(np.load(tmp_path / "g.out/edges.edge_year.npy"), theirs["edge_year"])
    assert np.array_equal(store["x"], theirs["node_feat"])
    assert (store.num_edges, store.edge_split("valid")["year"].tolist()) == (6000, [7, 8])
    assert np.array_equal(store.edge_split("valid_neg")["edge_index"].T, pairs + 1)
    assert np.array_equal(
        store.edge_split("test")["edge_index"].T, store.edge_split("test")["target_node_neg"]
    )


@pytest.mark.parametrize(
    ("tails", "words"),
    [([1, 2, 0], "has 3 rows, expected 2"), ([[1, 1], [2, 2]], "should be one list")],
)
def test_a_split_needs_one_tail_for_each_head(tmp_path, tails, words):
    save(tmp_path / "kg/raw/edge.csv.gz", [[0, 1], [1, 2]])
    (tmp_path / "kg/split/time").mkdir(parents=True)
    split = {"head": np.array([0, 1]), "tail": np.array(tails)}
    torch.save(split, tmp_path / "kg/split/time/test.pt")
    with pytest.raises(ValueError, match=words):
        gw.create(tmp_path / "g", folder=tmp_path / "kg")


def test_a_typed_ogb_csv_folder(ogb, tmp_path):
    files = {
        "raw/num-node-dict": [["field", "paper"], [4, 3]],
        "raw/triplet-type-list": [["paper", "has", "field"]],
        "raw/relations/paper___has___field/edge": [[0, 1], [2, 0]],
        "raw/relations/paper___has___field/num-edge-list": [[2]],
        "raw/node-feat/paper/node-feat": [[1, 2], [3, 4], [5, 6]],
        "raw/node-label/paper/node-label": [[2], [0], [1]],
        "raw/nodetype-has-label": [["field", "paper"], [False, True]],
        "split/time/nodetype-has-split": [["field", "paper"], [False, True]],
        "split/time/paper/train": [[2], [0]],
    }
    for name, rows in files.items():
        save(tmp_path / f"mag/{name}.csv.gz", rows)
    theirs = ogb.io.read_graph_raw.read_csv_heterograph_raw(tmp_path / "mag/raw")[0]
    store = gw.create(tmp_path / "g", folder=tmp_path / "mag")
    assert {name: nodes.count for name, nodes in store.node_types.items()} == theirs[
        "num_nodes_dict"
    ]
    assert np.array_equal(
        edges_of(store, "paper.has.field.edges.csv"),
        theirs["edge_index_dict"]["paper", "has", "field"],
    )
    assert np.array_equal(store["x"], theirs["node_feat_dict"]["paper"])
    assert (store["x"].dtype, store["y"][:].tolist(), store.split("train").tolist()) == (
        np.int64,
        [[2], [0], [1]],
        [2, 0],
    )


def test_mag240m_and_torch_files_that_are_not_plain(tmp_path):
    folder = tmp_path / "mag240m"
    save(folder / "processed/author___writes___paper/edge_index.npy", [[0, 1], [2, 0]])
    save(folder / "processed/paper/node_feat.npy", np.ones((3, 4), np.float16))
    save(folder / "processed/paper/node_label.npy", [np.nan, -1, 5])
    torch.save({"paper": 3, "author": 9, "num_classes": 153}, folder / "meta.pt")
    torch.save({"train": np.array([2]), "test-dev": np.array([1])}, folder / "split_dict.pt")
    store = gw.create(tmp_path / "g", folder=folder)
    assert (store.num_nodes, store["x"].dtype, store["y"][:].tolist()) == (
        12,
        np.float16,
        [-1, -1, 5],
    )
    assert store.splits == ["paper:train", "paper:test-dev"]
    torch.save({"train": tmp_path}, folder / "split_dict.pt")
    with pytest.raises(gw.FormatError, match=r"split_dict\.pt: cannot be read") as caught:
        gw.create(tmp_path / "h", folder=folder)
    assert isinstance(caught.value.__cause__, pickle.UnpicklingError)


def test_hetero_data(graph, tmp_path):
    data = HeteroData()
    data["item"].x, data["item"].train_mask = torch.tensor(graph.x), torch.tensor(graph.y == 1)
    data["user"].num_nodes = 700
    data["user", "rates", "item"].edge_index = torch.tensor(graph.edges)
    data["user", "rates", "item"].stars = torch.arange(3000)
    store = gw.create(tmp_path / "g", data)
    assert (store.num_nodes, store.tensors) == (1200, ["item:x", "item:train_mask"])
    assert np.array_equal(store.split("item:train"), np.flatnonzero(graph.y == 1))
    assert np.array_equal(
        edges_of(store, "user.rates.item.edges.csv"), [*graph.edges, np.arange(3000)]
    )
