"""Published graphs, against the figures of their sources. Skipped where the data is absent."""

import json

import graphwell as gw
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from helpers import CHECKOUT, run_python

DATA = CHECKOUT.parent / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.exists(), reason="../shared/data is absent")


def exported_edges(store, name="edges.csv", **options):
    out = store.path.with_suffix(".out")
    if not out.exists():
        store.export(out)
    return np.loadtxt(out / name, delimiter=",", skiprows=1, ndmin=2, **options)


@pytest.mark.parametrize(
    ("path", "reading", "nodes", "edges", "symmetrised", "max_degree"),
    [
        ("cora/edges.csv", {"delimiter": ",", "skiprows": 1}, 2708, 10556, 10556, 168),
        ("citeseer/edges.csv", {"delimiter": ",", "skiprows": 1}, 3279, 9104, 9104, 99),
        ("cora-linqs/cora.cites", {}, 2708, 5429, 10556, 168),
        ("tolokers/edges.tsv", {"skiprows": 1}, 11758, 519000, 1038000, 2138),
        (
            "musae-facebook/facebook_edges.csv",
            {"delimiter": ",", "skiprows": 1},
            22470,
            171002,
            341825,
            709,
        ),
        ("snap-slashdot/soc-Slashdot0902.txt.gz", {}, 82168, 948464, 1086763, 2553),
    ],
)
def test_edge_lists(path, reading, nodes, edges, symmetrised, max_degree, tmp_path):
    store = gw.create(tmp_path / "g", DATA / path, order="input")
    assert (store.num_nodes, store.num_edges) == (nodes, edges)
    assert np.array_equal(exported_edges(store), np.loadtxt(DATA / path, **reading))
    store = gw.create(tmp_path / "u", DATA / path, undirected=True, order="input")
    assert (store.num_edges, store.max_degree) == (symmetrised, max_degree)


def test_bitcoin_keeps_its_ratings_and_times(tmp_path):
    path = DATA / "bitcoin-otc/soc-sign-bitcoinotc.csv"
    store = gw.create(tmp_path / "g", path)
    assert (store.num_nodes, store.max_degree, store.ids[-1]) == (5881, 535, 6005)
    assert np.array_equal(exported_edges(store), np.loadtxt(path, delimiter=","))
    assert gw.create(tmp_path / "u", path, columns="1,2,-3,-4", undirected=True).num_edges == 42984


def test_wn18rr_has_string_ids_and_relations(tmp_path):
    parts = [DATA / "wn18rr" / f"{name}.txt" for name in ("train", "valid", "test")]
    with pytest.raises(gw.FormatError, match="--columns 1,3"):
        gw.create(tmp_path / "g", parts)
    store = gw.create(tmp_path / "g", parts, columns="1,3,relation=2")
    assert (store.num_nodes, store.num_edges) == (40943, 93003)
    assert len(store.edge_type().categories["relation"]) == 11
    assert store.ids_of([store.index("00260881")]).tolist() == ["00260881"]
    triples = np.concatenate([np.loadtxt(part, str) for part in parts])
    assert np.array_equal(exported_edges(store, dtype=str), triples[:, [0, 2, 1]])


@pytest.mark.parametrize("name", ["ca-GrQc", "cage8"])
def test_matrix_market_equals_scipy(name, tmp_path):
    path = DATA / "matrix-market" / f"{name}.mtx"
    matrix, store = scipy.io.mmread(path), gw.create(tmp_path / "g", path)
    edges = exported_edges(store)
    assert store.num_nodes == matrix.shape[0]
    assert np.array_equal(
        edges, np.stack([matrix.row, matrix.col, matrix.data], 1)[:, : edges.shape[1]]
    )


@pytest.mark.parametrize(
    ("name", "figures"), [("power", (4941, 13188, 19, 2553)), ("lesmis", (77, 508, 36, 11))]
)
def test_metis(name, figures, tmp_path):
    path = DATA / "metis" / f"{name}.graph"
    store = gw.create(tmp_path / "g", path)
    assert (store.num_nodes, store.num_edges, store.max_degree, store.degree().argmax()) == figures
    listed = [int(word) for line in path.read_text().splitlines()[1:] for word in line.split()]
    edges = exported_edges(store)
    edges[:, 1] += 1
    assert edges[:, 1:].flatten().tolist() == listed


def test_acm_has_types(tmp_path):
    acm = DATA / "acm"
    store = gw.create(
        tmp_path / "g",
        {("paper", "by", "author"): acm / "pa.txt", ("paper", "on", "subject"): acm / "ps.txt"},
        nodes={"paper:x": acm / "p_feat.npz", "paper:y": acm / "labels.npy"},
        splits={"paper:train": acm / "train_20.npy"},
        reverse=True,
    )
    assert [kind.count for kind in store.node_types.values()] == [4019, 7167, 60]
    assert [kind.max_degree for kind in store.edge_types.values()] == [63, 1841, 21, 1]
    assert np.array_equal(store["x"], scipy.sparse.load_npz(acm / "p_feat.npz").toarray())
    assert np.bincount(store["y"][:]).tolist() == [1993, 965, 1061]
    assert np.array_equal(
        exported_edges(store, "paper.by.author.edges.csv"), np.loadtxt(acm / "pa.txt")
    )


def test_tables_and_archives_give_features_and_labels(tmp_path):
    files = DATA / "citeseer"
    store = gw.create(tmp_path / "c", files / "edges.csv", nodes={"x": files / "features.npz"})
    assert (store.num_nodes, store["x"][:].sum(), (store.degree() == 0).sum()) == (3327, 105165, 48)
    files = DATA / "musae-facebook"
    store = gw.create(
        tmp_path / "f",
        files / "facebook_edges.csv",
        nodes=files / "facebook_target.csv",
        order="input",
    )
    assert dict(zip(store.class_names, np.bincount(store["y"][:]), strict=True)) == {
        "company": 6495,
        "government": 6880,
        "politician": 5768,
        "tvshow": 3327,
    }
    with pytest.raises(gw.FormatError, match="many small graphs"):
        gw.create(tmp_path / "m", folder=DATA / "ogbg_molbace")


def train(store, *options):
    output = run_python("-m", "graphwell", "train", store.path, "--json", "--quiet", *options)
    return json.loads(output)["test_accuracy"]


def test_cora_trains_from_its_two_files(tmp_path):
    files = DATA / "cora-linqs"
    store = gw.create(
        tmp_path / "g", files / "cora.cites", nodes=files / "cora.content.gz", undirected=True
    )
    assert (store["x"].shape, store["x"][:].sum(), store.class_names[2]) == (
        (2708, 1433),
        49216,
        "Neural_Networks",
    )
    assert np.bincount(store["y"][:]).tolist() == [298, 418, 818, 426, 217, 180, 351]
    assert train(store, "--epochs", "10") > 0.8


def test_tolokers_trains_on_banned(tmp_path):
    files, expected = DATA / "tolokers", np.load(DATA / "tolokers/raw/tolokers.npz")
    splits = {name: f"{files}/splits_{name}.tsv:3" for name in ("train", "val", "test")}
    table = gw.Table(files / "nodes.tsv", label="banned")
    store = gw.create(
        tmp_path / "g",
        files / "edges.tsv",
        nodes=table,
        splits=splits,
        undirected=True,
        order="input",
    )
    assert store["x"].shape == (11758, 10)
    assert np.array_equal(store["x"][:][:, :4], expected["node_features"][:, :4])
    assert np.array_equal(store["y"], expected["node_labels"])
    assert np.array_equal(store.split("val"), np.flatnonzero(expected["val_masks"][2]))
    assert 0.75 < train(store, "--epochs", "5") < 0.9  # With the label as a feature, it would be 1.
