"""Types, times, links, walks and clusters, through NumPy and the command line."""

import json
import pickle

import graphwell as gw
import numpy as np
import pytest
from helpers import CHECKOUT, run_python


def command(*arguments):
    return run_python("-m", "graphwell", *arguments, "--quiet")


def pairs(edge_index):
    return set(map(tuple, np.transpose(edge_index).tolist()))


@pytest.fixture
def typed(graph, tmp_path):
    return gw.create(
        tmp_path / "typed.gw",
        {("user", "buys", "item"): graph.edges},
        nodes={"item:x": graph.x, "user:y": graph.y},
        edge_tensors={"buys:time": 1.7e9 + np.arange(3000) / 7},
        splits={"user:train": graph.train},
        reverse=True,
        parts=4,
    )


def test_typed_batches_have_every_type_with_its_rows(graph, typed):
    loader = gw.NeighborLoader(typed, {"rev_buys": [2, 0], "buys": [0, 0]}, "train", batch_size=60)
    batch = next(iter(pickle.loads(pickle.dumps(loader))))
    users, items, edges = batch["user"], batch["item"], batch["item", "rev_buys", "user"]
    assert users.n_id.tolist() == graph.train[:60].tolist()
    assert (items.x == graph.x[items.n_id]).all() and (users.y == graph.y[users.n_id]).all()
    assert (items.n_id[edges.edge_index[0]] == graph.edges[1, edges.e_id]).all()
    assert (edges.time == 1.7e9 + edges.e_id / 7).all() and len(edges.e_id) > 60
    assert batch["buys"].edge_index.shape == (2, 0) and batch["buys"].num_sampled_edges == [0, 0]
    assert typed.neighbors(3, "buys").tolist() == sorted(graph.edges[0, graph.edges[1] == 3])
    with pytest.raises(gw.UnknownNameError, match="more than one node type"):
        gw.NeighborLoader(typed, [2])
    with pytest.raises(ValueError, match="same across all"):
        gw.NeighborLoader(typed, {"buys": [1], "rev_buys": [1, 1]}, "item")


def test_the_most_recent_edges_before_a_time(graph, typed):
    options = {"time_attr": "time", "temporal_strategy": "last", "strictly_before": True}
    into = np.flatnonzero(graph.edges[1] == 0)
    batch = typed.sample(("item", [0]), [3], input_time=[1.7e9 + into[20] / 7], **options)
    assert batch["buys"].e_id.tolist() == into[17:20].tolist()
    with pytest.raises(ValueError, match="another unit"):
        typed.sample(("item", [0]), [3], input_time=[1_700_000_000_000], **options)


def test_links_have_labels_and_true_negatives_and_hide_themselves(graph, typed):
    links, labels = graph.edges[:, :50], np.arange(50) % 2
    options = {"neg_sampling": "binary", "neg_amount": 1.5, "edge_label": labels}
    (batch,) = gw.LinkNeighborLoader(typed, [-1], ("buys", links), **options)
    users, items = batch["user"].n_id, batch["item"].n_id
    ends = np.stack([users[batch.edge_label_index[0]], items[batch.edge_label_index[1]]])
    assert (ends[:, :50] == links).all() and not pairs(ends[:, 50:]) & pairs(graph.edges)
    assert batch.edge_label.tolist() == [*labels + 1] + [0] * 75
    for kind in ["buys", "rev_buys"]:
        assert not pairs(graph.edges[:, batch[kind].e_id]) & pairs(links)
    loader = gw.LinkNeighborLoader(typed, [], "buys", neg_sampling="triplet", neg_amount=2)
    batch = next(iter(loader))
    assert len(loader) == 3 and batch.dst_neg_index.shape == (1024, 2)
    assert (batch["user"].n_id[batch.src_index] == graph.edges[0, :1024]).all()


def test_walks_follow_out_edges_and_pad_dead_ends(graph, store, typed):
    walks = gw.random_walks(store, np.arange(500), length=6, q=0.5, walks_per_node=2)
    steps = np.stack([walks[:, :-1].ravel(), walks[:, 1:].ravel()])
    assert walks.shape == (1000, 7) and pairs(steps[:, steps[1] >= 0]) <= pairs(graph.edges)
    assert not np.isin(steps[0, steps[1] < 0], graph.edges[0]).any() and (walks == -1).any()
    loader = gw.WalkLoader(store, None, 6, q=0.5, walks_per_node=2, batch_size=64)
    assert (np.concatenate(list(loader)) == walks).all()
    assert (np.concatenate(list(loader)) != walks).any()
    walks = gw.random_walks(typed, [0, 1], length=2, metapath=["buys", "rev_buys"])
    assert pairs([walks[:, 2], walks[:, 1]]) <= pairs(graph.edges)


def test_clusters_and_graphsaint_give_induced_subgraphs(graph, store):
    saint = list(gw.GraphSAINTLoader(store, 20, 2, num_steps=3, sample_coverage=5))
    clusters = list(gw.ClusterLoader(store, batch_size=2, shuffle=True))
    assert len(saint) == len(clusters) == 3
    assert sorted(np.concatenate([batch.n_id for batch in clusters])) == list(range(500))
    for batch in saint + clusters:
        inside = np.flatnonzero(np.isin(graph.edges, batch.n_id).all(0))
        assert sorted(batch.e_id) == inside.tolist() and (batch.x == graph.x[batch.n_id]).all()
    assert saint[0].node_norm.shape == saint[0].n_id.shape
    assert saint[0].edge_norm.shape == saint[0].e_id.shape


def test_string_ids_come_with_batches_and_files(tmp_path):
    (tmp_path / "edges.csv").write_text("from,to\nann,=bo\n=bo,cy\n")
    store = gw.create(tmp_path / "g", tmp_path / "edges.csv", header=True)
    batch = next(iter(gw.NeighborLoader(store, [1, 1], store.index(["cy"]))))
    store.close()
    assert batch.ids.tolist() == ["cy", "=bo", "ann"]
    for name in ["w.txt", "w.csv", "w.npy"]:
        command("walk", store.path, "--length", 2, "--out", tmp_path / name)
    assert (tmp_path / "w.txt").read_text() == "=bo cy\nann =bo cy\ncy\n"
    assert "'=bo" in (tmp_path / "w.csv").read_text()
    assert np.load(tmp_path / "w.npy")[0].tolist() == [b"=bo", b"cy", b""]
    command("sample", store.path, "--out", tmp_path)
    assert np.load(tmp_path / "batch-000000.npz")["ids"].tolist() == [b"=bo", b"ann", b"cy"]


def test_the_padding_in_a_file_is_no_id(tmp_path):
    store = gw.create(tmp_path / "g", np.array([[-1, 70, -1], [70, -5, 70]]))
    result = json.loads(
        command("walk", store.path, "--length", 2, "--out", tmp_path / "w.npy", "--json")
    )
    assert (result["padding"], result["steps"]) == (-6, 3)
    assert np.load(tmp_path / "w.npy").tolist() == [[-5, -6, -6], [-1, 70, -5], [70, -5, -6]]


def test_the_command_samples_as_the_loaders_do(typed, tmp_path):
    options = "--type buys --links all --negatives 2 --triplet --time time --window 50 --latest"
    options += " --fanouts 2,2 --fanouts-of rev_buys=1,3 --batch-size 700 --batches 2"
    command("sample", typed.path, *options.split(), "--out", tmp_path)
    saved = np.load(tmp_path / "batch-000001.npz")
    _, batch, *_ = gw.LinkNeighborLoader(
        typed,
        {"buys": [2, 2], "rev_buys": [1, 3]},
        "buys",
        neg_sampling="triplet",
        neg_amount=2,
        time_attr="time",
        time_window=50,
        temporal_strategy="last",
        batch_size=700,
    )
    for key, array in {
        "edge_label_index": batch.edge_label_index,
        "seed_time": batch.seed_time,
        "item:x": batch["item"].x,
        "user:batch": batch["user"].batch,
        "item:rev_buys:user:time": batch["rev_buys"].time,
    }.items():
        assert array.size and np.array_equal(saved[key], array)
    walking = ["--job", "walk", "--metapath", "buys,rev_buys", "--json"]
    assert json.loads(command("bench", typed.path, *walking))["report"]["batches"] == 1


def test_the_temporal_example_foresees_distrust():
    ratings = CHECKOUT.parent / "shared" / "data" / "bitcoin-otc" / "soc-sign-bitcoinotc.csv"
    if not ratings.exists():
        pytest.skip("../shared/data/bitcoin-otc is absent")
    assert float(run_python(CHECKOUT / "examples" / "temporal.py", ratings).split()[-1]) > 0.6
