import pickle
import subprocess
import sys

import graphwell as gw
import numpy as np
import pytest
from helpers import ENVIRONMENT


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u2", "i8", "?"])
@pytest.mark.parametrize("row", [(), (5,), (2, 3)])
def test_follows_numpy_through_random_changes(tmp_path, dtype, row):
    random, path = np.random.default_rng(0), tmp_path / "t.npy"
    model = random.integers(0, 100, (9, *row)).astype(dtype)
    np.save(path, model)
    with gw.open_tensor(path, "r+") as tensor:
        for _ in range(20):
            ids = random.integers(0, len(model), (3, 2))
            for index in [ids, ids[0].tolist(), int(ids[0, 0]), slice(1, 7), slice(None, None, -2)]:
                model[index] = tensor[index] = random.integers(0, 100, model[index].shape).astype(
                    dtype
                )
                np.testing.assert_array_equal(tensor[index], model[index], strict=True)
            model = np.concatenate([model, model[:2]])
            tensor.append(tensor[:2])
        np.testing.assert_array_equal(np.concatenate(list(tensor.chunks(7))), model)
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(tensor))[:], model)
    np.testing.assert_array_equal(np.load(path), model, strict=True)


def test_slices_are_views_that_outlive_the_tensor(tmp_path):
    with gw.open_tensor(tmp_path / "t.bin", "w+", dtype="i4", shape=(4, 2)) as tensor:
        rows = tensor[1:3]
        rows += 5
        tensor[2:4] = tensor[1:3] + np.array([[0], [1]])
    assert rows.tolist() == [[5, 5], [5, 5]]
    assert np.fromfile(tmp_path / "t.bin", "i4").tolist() == [0, 0, 5, 5, 5, 5, 6, 6]
    tensor = gw.open_tensor(tmp_path / "t.bin", dtype="i4", shape=(-1, 2), offset=8)
    assert tensor.shape == (3, 2)
    with pytest.raises(ValueError, match="read-only"):
        tensor[:][0] = 1
    with pytest.raises(ValueError, match="read-only"):
        tensor[[0]] = 1
    with pytest.raises(IndexError, match="row 3 is outside"):
        tensor[[3]]
    with pytest.raises(gw.FormatError, match="whole number"):
        gw.open_tensor(tmp_path / "t.bin", dtype="i4", shape=(-1, 3))


def test_a_stores_tensors_are_written_by_node_index(store, graph):
    with pytest.raises(ValueError, match="read-only"):
        store["x"][0] = 1
    with gw.open(store.path, "r+") as writer:
        scores = writer.create_tensor("scores", 2)
        scores[graph.train] = graph.x[graph.train, :2]
        writer["x"].transform(lambda rows: rows.sum(1), "total", progress=False)
        with pytest.raises(ZeroDivisionError):
            writer["x"].transform(lambda rows: rows if len(rows) == 1 else 1 / 0, "broken")
    store.refresh()
    store.verify(progress=False)
    assert set(store) == {"x", "y", "scores", "total"}
    expected = graph.x[:, :2] * np.isin(np.arange(500), graph.train)[:, None]
    np.testing.assert_array_equal(store["scores"][:], expected)
    np.testing.assert_array_equal(store["total"][:], graph.x.sum(1))


def narrowed(x, dtype):
    if dtype == "float16":
        return x.astype("f2").astype("f4")
    if dtype == "bfloat16":
        bits = x.view("u4")
        return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view("f4")
    scale = np.abs(x).max(1, keepdims=True) / np.float32(127)
    return np.round(x / scale) * scale


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int8"])
@pytest.mark.parametrize("memory", [None, "8M"])
def test_narrow_rows_come_out_as_float32(tmp_path, dtype, memory):
    random = np.random.default_rng(1)
    x, edges = random.standard_normal((30000, 301), "f4"), random.integers(0, 30000, (2, 90000))
    gw.create(tmp_path / "g.gw", edges, nodes={"x": x}, dtypes={"x": dtype})
    store, expected = gw.open(tmp_path / "g.gw", memory=memory), narrowed(x, dtype)
    rows = store["x"][:]
    assert rows.dtype == np.float32
    assert np.mean(rows == expected) > 0.9999  # int8's ties may fall either way.
    np.testing.assert_allclose(rows, x, atol=0.03)
    for batch in gw.NeighborLoader(store, [3, 2], np.arange(2000), batch_size=50, shuffle=True):
        np.testing.assert_array_equal(batch.x, rows[batch.n_id], strict=True)
    store.update(nodes={"wide": rows}, memory=None)
    for nodes in [None, [5, 2]]:
        hops = [gw.propagate(store, features=name, nodes=nodes) for name in ["x", "wide"]]
        np.testing.assert_array_equal(*hops)


def test_a_value_that_float16_cannot_hold_is_refused(tmp_path):
    x = np.array([[1], [1e6]], "f4")
    with pytest.raises(IndexError, match=r"1e\+06"):
        gw.create(tmp_path / "g.gw", [[0], [1]], nodes={"x": x}, dtypes={"x": "float16"})


def test_safetensors_round_trip(tmp_path):
    peer = pytest.importorskip("safetensors.numpy")
    arrays = {"a.weight": np.arange(12, dtype="f2").reshape(4, 3), "b": np.arange(5)}
    peer.save_file(arrays, tmp_path / "theirs.safetensors", {"format": "np"})
    theirs = gw.Safetensors(tmp_path / "theirs.safetensors")
    assert theirs.metadata == {"format": "np"}
    gw.save_safetensors(tmp_path / "ours.safetensors", theirs)
    np.testing.assert_equal(peer.load_file(tmp_path / "ours.safetensors"), arrays)
    (tmp_path / "model").mkdir()
    gw.save_safetensors(tmp_path / "model/model.safetensors.index.json", arrays, shard_size=40)
    shards = sorted((tmp_path / "model").glob("*.safetensors"))
    assert sorted(name for shard in shards for name in peer.load_file(shard)) == sorted(arrays)
    assert len(shards) == 2
    with gw.Safetensors(tmp_path / "model", "r+")["b"] as tensor:
        tensor[[4, 0]] = [7, 8]
    assert peer.load_file(shards[1])["b"].tolist() == [8, 1, 2, 3, 7]
    with pytest.raises(KeyError):
        theirs["c"]


READER = """
import sys, graphwell, numpy
tensor = graphwell.open_tensor(sys.argv[1])
print(tensor[numpy.arange(len(tensor))].sum(), flush=True)
input()
"""


def test_eight_readers_hold_one_copy(tmp_path):
    np.save(tmp_path / "t.npy", np.ones((1 << 15, 128), "f4"))
    command, pipe = [sys.executable, "-c", READER, tmp_path / "t.npy"], subprocess.PIPE
    readers = [
        subprocess.Popen(command, env=ENVIRONMENT, stdin=pipe, stdout=pipe) for _ in range(8)
    ]
    assert [float(reader.stdout.readline()) for reader in readers] == [1 << 22] * 8
    kib = 0
    for reader in readers:
        with open(f"/proc/{reader.pid}/smaps") as maps:  # noqa: PTH123
            kib += int(maps.read().split("t.npy")[1].split("Pss:")[1].split()[0])
    for reader in readers:
        reader.communicate(b"\n")
    assert kib == pytest.approx(16 << 10, rel=0.01)


def test_large_results_share_no_memory_while_they_are_held(tmp_path):
    x = np.arange(1 << 21).reshape(-1, 64)
    np.save(tmp_path / "t.npy", x)
    tensor, ids = gw.open_tensor(tmp_path / "t.npy"), np.arange(20000)
    tensor[ids]
    held = [tensor[ids + shift][::2] for shift in range(3)]
    np.testing.assert_array_equal(held, [x[ids + shift][::2] for shift in range(3)])


def test_a_transform_keeps_its_node_type(tmp_path):
    edges, nodes = {("a", "to", "b"): [[0, 1, 2], [0, 1, 2]]}, {"a:x": np.ones((3, 4), np.float32)}
    store = gw.create(tmp_path / "g.gw", edges, nodes=nodes)
    with pytest.raises(ValueError, match="of the type 'a'"):
        store["a:x"].normalize("b:unit")
    assert store["a:x"].normalize("a:unit")[0].tolist() == [0.5] * 4
