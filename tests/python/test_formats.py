"""Files that other libraries wrote, against what those libraries read from them."""

import gzip

import graphwell as gw
import numpy as np
import pytest
import scipy.io
import scipy.sparse


def edges_of(store, name="edges.csv"):
    out = store.path.with_suffix(".out")
    if not out.exists():
        store.export(out)
    return np.loadtxt(out / name, delimiter=",", skiprows=1, ndmin=2).T


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "mtx"])
def test_scipy(form, tmp_path):
    matrix = scipy.sparse.random_array((12, 12), density=0.2, random_state=1)
    if form == "mtx":
        scipy.io.mmwrite(path := tmp_path / "m.mtx", matrix + matrix.T, symmetry="symmetric")
        matrix = scipy.io.mmread(path)
    else:
        matrix = matrix.tobsr((2, 3)) if form == "bsr" else matrix.asformat(form)
        scipy.sparse.save_npz(path := tmp_path / "m.npz", matrix)
    store = gw.create(tmp_path / "g", path, nodes={"x": path})
    entries = matrix.tocoo()
    assert sorted(map(tuple, edges_of(store).T)) == sorted(
        zip(entries.row, entries.col, entries.data, strict=True)
    )
    assert np.array_equal(store["x"], matrix.toarray())


def test_npz_members_are_chosen_and_checked(graph, tmp_path):
    path = tmp_path / "all.npz"
    np.savez_compressed(path, edge_index=graph.edges.astype(">i4"), feat=np.asfortranarray(graph.x))
    with pytest.raises(KeyError, match="choose one of edge_index, feat"):
        gw.create(tmp_path / "g", path, nodes={"x": path})
    store = gw.create(tmp_path / "g", path, nodes={"x": f"{path}:feat"})
    assert np.array_equal(edges_of(store), graph.edges)
    assert np.array_equal(store["x"], graph.x)
    np.savez(path, graph.edges)
    data = path.read_bytes()
    for damaged in [data[:-50], data[:999] + bytes([data[999] ^ 1]) + data[1000:]]:
        path.write_bytes(damaged)
        with pytest.raises(gw.FormatError, match=r"all\.npz: .* truncated or corrupt"):
            gw.create(tmp_path / "h", path)


def test_graphzero(graph, tmp_path):
    graphzero = pytest.importorskip("graphzero")
    csv, gl, gd = (str(tmp_path / name) for name in ["in.csv", "g.gl", "x.gd"])
    np.savetxt(csv, np.c_[graph.edges.T, np.arange(3000) / 8], ["%d", "%d", "%.3f"], ",")
    graphzero.convert_csv_to_gl(csv, gl, directed=False)
    np.savetxt(csv, np.c_[np.arange(500), graph.x][::-1], ["%d"] + ["%.6f"] * 6, ",")
    graphzero.convert_csv_to_gd(csv, gd, graphzero.DataType.FLOAT32)
    store, theirs = gw.create(tmp_path / "g", gl, nodes={"x": gd, "z": csv}), graphzero.Graph(gl)
    expected = [
        (node, neighbour, weight)
        for node in range(theirs.num_nodes)
        for neighbour, weight in zip(
            theirs.get_neighbours(node), theirs.get_weights(node), strict=True
        )
    ]
    assert np.array_equal(edges_of(store).T, expected)
    assert np.array_equal(store["x"], graphzero.FeatureStore(gd).get_tensor())
    assert np.array_equal(store["z"], store["x"])


@pytest.mark.parametrize("form", ["pandas", "arrow", "parquet"])
def test_tables(form, tmp_path):
    pandas, parquet = pytest.importorskip("pandas"), pytest.importorskip("pyarrow.parquet")
    edges = pandas.DataFrame(
        {"a": ["n2", "n,3"], "b": ["n1", "n2"], "time": pandas.to_datetime([1, 2], unit="s")}
    )
    nodes = pandas.DataFrame(
        {"id": ["n2", "n,3", "n1"], "emb": [[0.1, 2], [3, 4], [5, 6]], "label": ["b", None, "a"]}
    )
    if form != "pandas":
        edges.to_parquet(tmp_path / "e.parquet")
        nodes.to_parquet(tmp_path / "n.parquet")
        edges, nodes = tmp_path / "e.parquet", tmp_path / "n.parquet"
    if form == "arrow":
        edges, nodes = parquet.read_table(edges), parquet.read_table(nodes).to_reader()
    store = gw.create(tmp_path / "g", edges, nodes=nodes, splits={"train": ["n1"]})
    store.export(tmp_path / "out")
    assert (tmp_path / "out/edges.csv").read_text() == 'src,dst,time\nn2,n1,1\n"n,3",n2,2\n'
    assert store.ids.tolist() == ["n,3", "n1", "n2"]
    assert np.array_equal(store["x"], np.float32([[3, 4], [5, 6], [0.1, 2]]))
    assert (store["y"][:].tolist(), store.class_names, store.split("train")) == (
        [-1, 0, 1],
        ["a", "b"],
        [1],
    )


def test_a_frames_index_is_its_ids(tmp_path):
    pandas, _ = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    nodes = pandas.DataFrame([[7, 1], [8, 2]], index=[20, 10])
    store = gw.create(tmp_path / "g", pandas.DataFrame([[10, 20]]), nodes=nodes)
    assert (store.num_edges, store["x"][:].tolist()) == (1, [[8, 2], [7, 1]])


def test_a_store_is_changed_in_place(graph, store):
    store["z"] = graph.x * 2
    store.update(
        nodes={"y": np.array(["b", "a", ""] * 166 + ["a"] * 2)},
        edge_splits={"val": 0.1},
        replace=True,
    )
    del store["x"]
    assert (store.tensors, store["y"][:3].tolist()) == (["y", "z"], [1, 0, -1])
    held = store.edge_split("val")
    assert np.array_equal(held["edge_index"], graph.edges[:, held["e_id"]])
    assert (
        store.num_edges + len(held["e_id"]) == gw.open(store.path, held_out=True).num_edges == 3000
    )
    store.update(graph.edges[::-1], replace=True)
    assert np.array_equal(edges_of(store), graph.edges[::-1])
    assert np.array_equal(store["z"], graph.x * 2)


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, rows)
    else:
        lines = (",".join(map(str, row)) + "\n" for row in rows)
        path.write_bytes(gzip.compress("".join(lines).encode()))


def test_igb_has_files_without_headers(tmp_path):
    folder = tmp_path / "tiny/processed"
    save(folder / "paper__cites__paper/edge_index.npy", [[0, 1], [2, 1], [1, 1]])
    save(folder / "paper__written_by__author/edge_index.npy", [[0, 4], [2, 0], [1, 0]])
    save(folder / "paper/node_label_2K.npy", [4.0, 5, 6])
    x = np.arange(3 * 1024, dtype=np.float32).reshape(3, -1)
    x.tofile(folder / "paper/node_feat.npy")
    np.float32([1, np.nan, 0]).tofile(folder / "paper/node_label_19.npy")
    store = gw.create(tmp_path / "g", folder=folder.parent)
    assert (store.node_types["author"].count, store["y"][:].tolist()) == (5, [1, -1, 0])
    assert np.array_equal(store["paper:x"], x)
    assert edges_of(store, "paper.written_by.author.edges.csv").tolist() == [[0, 2, 1], [4, 0, 0]]


def test_graphbolt(tmp_path):
    for name, rows in {
        "e.csv": [[0, 1], [3, 2]],
        "x.npy": np.eye(5),
        "w.npy": [0.5, 2],
        "a.npy": [4, 1],
        "b.npy": [0],
        "ya.npy": [1, 2],
        "yb.npy": [0],
        "pairs.npy": [[0, 2], [1, 3]],
    }.items():
        save(tmp_path / name, rows)
    text = """
graph:
  nodes: [{type: null, num: 5}]
  edges:
    - format: csv
      path: e.csv
feature_data:
  - {domain: node, name: feat, format: numpy, path: x.npy}
  - {domain: edge, name: cost, format: numpy, path: w.npy}
tasks:
  - train_set: [{data: [{name: seeds, path: a.npy}, {name: labels, path: ya.npy}]}]
    test_set: [{data: [{name: labels, path: yb.npy}, {name: seeds, path: b.npy}]}]
  - test_set: [{data: [{name: seeds, path: pairs.npy}, {name: labels, path: ya.npy}]}]
"""
    (tmp_path / "metadata.yaml").write_text(text)
    store = gw.create(tmp_path / "g", folder=tmp_path)
    assert edges_of(store).tolist() == [[0, 3], [1, 2], [0.5, 2]]
    assert (store["y"][:].tolist(), store.split("train").tolist()) == ([0, 2, -1, -1, 1], [4, 1])
    assert np.array_equal(store["x"], np.eye(5))
    links = store.edge_split("task2.test")
    assert (links["edge_index"].tolist(), links["labels"].tolist()) == ([[0, 1], [2, 3]], [1, 2])
    (tmp_path / "metadata.yaml").write_text(text.replace("x.npy", "../x.npy"))
    with pytest.raises(gw.FormatError, match=r"yaml:8: '\.\./x\.npy' is not a path inside"):
        gw.create(tmp_path / "h", folder=tmp_path)
