import pickle
import tracemalloc

import graphwell as gw
import numpy as np
import pytest
import scipy.sparse
from helpers import CHECKOUT


def edges_of(store):
    batch = store.sample(np.arange(store.num_nodes), [-1], tensors=[])
    return batch.ids[batch.edge_index][:, batch.e_id.argsort()]


def test_queries_agree_with_the_arrays(graph, store):
    assert (store.num_nodes, store.num_edges, store.directed) == (500, 3000, True)
    assert (edges_of(store) == graph.edges).all()
    assert (store.degree() == np.bincount(graph.edges[1], minlength=500)).all()
    assert store.degree(499) == 0
    assert list(store.neighbors(0)) == sorted(graph.edges[0, graph.edges[1] == 0])
    assert (store.split("train") == graph.train).all()
    many = np.arange(70000) % 499
    for rows in [7, [3, 3, 0], [], slice(5, None, 9), graph.y == 1, [[1, 2], [3, 4]], many]:
        assert np.array_equal(store["x"][rows], graph.x[rows])
    assert np.array_equal(store["y"], graph.y)


def test_every_kind_of_input_gives_the_same_store(graph, tmp_path):
    np.save(tmp_path / "x.npy", np.asfortranarray(graph.x))
    np.save(tmp_path / "edges.npy", graph.edges)
    np.savetxt(tmp_path / "edges.txt", graph.edges.T)
    graph.x.tofile(tmp_path / "x.raw")
    np.save(tmp_path / "long.npy", np.concatenate([graph.x + 1, graph.x]))
    edge_forms = [
        graph.edges,
        graph.edges.T,
        graph.edges.T.copy(),
        graph.edges.T.copy().T,
        graph.edges.astype(">i4"),
        tmp_path / "edges.txt",
        np.load(tmp_path / "edges.npy", mmap_mode="r"),
        scipy.sparse.coo_array((np.ones(3000), tuple(graph.edges)), (500, 500)),
    ]
    tensor_forms = [
        graph.x,
        np.asfortranarray(graph.x),
        graph.x.astype(">f4"),
        str(tmp_path / "x.npy"),
        np.load(tmp_path / "x.npy", mmap_mode="r"),
        np.load(tmp_path / "long.npy", mmap_mode="r")[500:],
        np.memmap(tmp_path / "x.raw", np.float32, "r", shape=(500, 6)),
        scipy.sparse.csc_matrix(graph.x),
    ]
    manifests = set()
    for number, (edges, x) in enumerate(zip(edge_forms, tensor_forms, strict=True)):
        store = gw.create(tmp_path / str(number), edges, nodes={"x": x})
        manifests.add((store.path / "manifest.json").read_text())
    assert len(manifests) == 1
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("form", ["csr", "csc", "lil"])
@pytest.mark.parametrize("density", [0.1, 2 / 900])
def test_a_matrix_entry_is_an_edge_from_its_row(form, density, tmp_path):
    matrix = scipy.sparse.random(30, 30, density, form, random_state=1)
    store = gw.create(tmp_path / "g", matrix)
    assert np.array_equal(edges_of(store), [matrix.tocoo().row, matrix.tocoo().col])


def test_awkward_arrays_are_not_copied_whole(tmp_path):
    x = np.ones((20000, 1024), np.float32)[:, ::2]
    tracemalloc.start()
    store = gw.create(tmp_path / "g", [[0], [1]], nodes={"x": x}, memory="16M")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4
    assert store["x"][19999].sum() == 512


def test_sparse_ids_and_class_names(tmp_path):
    names = ['a "quoted"\nname', "größe"]
    store = gw.create(tmp_path / "g", [[10, 7], [7, 1 << 40]], splits={"train": [10]})
    labelled = gw.create(tmp_path / "h", [[0], [1]], nodes={"y": [1, 0]}, class_names=names)
    assert gw.open(labelled.path).class_names == names
    assert (store.index([1 << 40, 7]).tolist(), store.split("train").tolist()) == ([2, 0], [1])
    assert edges_of(store).tolist() == [[10, 7], [7, 1 << 40]]
    ids = store.ids
    store.close()
    assert ids.tolist() == [7, 10, 1 << 40]


def test_pickles_by_path(graph, store, monkeypatch):
    monkeypatch.chdir(store.path.parent)
    data = pickle.dumps(gw.open("g.gw", memory="64M")["x"])
    monkeypatch.chdir("/")
    x = pickle.loads(data)
    assert len(data) < 1000
    assert x.store.memory == 64 << 20
    assert (x[:] == graph.x).all()


def test_errors_keep_their_kind_and_message(graph, store, tmp_path):
    for kind, words, call in [
        (FileNotFoundError, "absent: cannot open", lambda: gw.open(tmp_path / "absent")),
        (FileExistsError, "already exists", lambda: gw.create(store.path, graph.edges)),
        (gw.FormatError, "is not a store", lambda: gw.open(tmp_path)),
        (KeyError, r"no tensor 'z' \(it has x, y\)$", lambda: store["z"]),
        (IndexError, "node -1 is outside", lambda: store["x"][-1]),
        (TypeError, "must be integers", lambda: store["x"][[1.5]]),
        (ValueError, "a mask has the shape", lambda: store["x"][[True]]),
        (ValueError, "a fan-out must be", lambda: store.sample([0], [(1 << 64) + 1])),
        (ValueError, "not a size", lambda: gw.open(store.path, memory="lots")),
        (
            ValueError,
            "has 499 rows",
            lambda: gw.create(tmp_path / "h", graph.edges, nodes={"x": graph.x, "y": graph.y[1:]}),
        ),
        (
            TypeError,
            "'z' is complex128",
            lambda: gw.create(tmp_path / "h", graph.edges, nodes={"z": [1j]}),
        ),
        (
            MemoryError,
            "the budget is 4.00 KiB",
            lambda: gw.NeighborLoader(gw.open(store.path, memory=4096), [5]),
        ),
    ]:
        with pytest.raises(kind, match=words):
            call()
    store.verify()
    with (store.path / "nodes0.tensor0.npy").open("r+b") as file:
        file.write(b"?")
    with pytest.raises(gw.FormatError, match=r"tensor0\.npy: is damaged"):
        store.verify()
    with store:
        pass
    with pytest.raises(ValueError, match="closed"):
        store.degree(0)


def test_a_typed_store_of_format_version_1_opens_whole():
    store = gw.open(CHECKOUT / "tests/store/version-1/typed")
    store.verify(progress=False)
    assert store.ids_of(node_type="user").tolist() == ["007", "7", "ann"]
    assert store["user:x"][:].tolist() == [[0], [127], [-254]]
    assert store["user:y"][:].tolist() == [1, -1, 0]
    assert store.class_names == ["cat", "dog"]
    assert store.edge_split("buys:test")["edge_index"].tolist() == [[2], [1]]
    assert store.degree(edge_type="buys").tolist() == [2, 0]
    assert gw.open(store.path, held_out=True).degree(edge_type="rev_buys").tolist() == [1, 1, 1]
