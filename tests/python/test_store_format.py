"""docs/format.md is enough to read a store, and the stores of each version still read the same."""

import json
import re

import graphwell as gw
import numpy as np
import pytest
from helpers import CHECKOUT
from numpy.testing import assert_allclose, assert_array_equal
from store_reader import Reader

KEPT = sorted(path.parent for path in CHECKOUT.glob("tests/store/version-*/*/manifest.json"))
KEPT_SHARD = CHECKOUT / "tests/store/version-1/shard"


def undocumented_members(path):
    members = set()
    json.loads((path / "manifest.json").read_text(), object_hook=members.update)
    quoted = re.findall("`+([^`]+)`+", (CHECKOUT / "docs/format.md").read_text())
    return members - set(re.findall(r"\w+", " ".join(quoted)))


@pytest.mark.parametrize("order", ["metis", "input"])
def test_the_reader_gets_back_what_was_imported(graph, tmp_path, order):
    narrow = {"half": "float16", "brain": "bfloat16", "byte": "int8"}
    time = np.arange(3000.0)
    gw.create(
        tmp_path / "g.gw",
        graph.edges,
        nodes={"y": graph.y, **dict.fromkeys(["x", *narrow], graph.x)},
        splits={"train": graph.train},
        edge_tensors={"time": time},
        edge_splits={"val": graph.edges.T[:20], "test": "time>=2900"},
        dtypes=narrow,
        order=order,
        parts=5 if order == "metis" else None,
    )
    assert not undocumented_members(tmp_path / "g.gw")
    reader = Reader(tmp_path / "g.gw")
    [nodes], [edges] = reader.node_types, reader.edge_types
    tensors = reader.node_tensors(nodes)
    assert_array_equal(tensors["x"], graph.x)
    assert_array_equal(tensors["y"], graph.y)
    for name in narrow:
        assert_allclose(tensors[name], graph.x, atol=0.02)
    assert_array_equal(reader.splits(nodes)["train"], graph.train)

    whole, attributes = reader.edges(edges, held_out=True)
    assert_array_equal(whole.T, [time, *graph.edges])
    assert_array_equal(attributes["time"], time)
    hidden = np.zeros(3000, bool)
    for split in edges["splits"]:
        if split["hides"] == 2:
            hidden[reader.tensors(split)["e_id"]] = True
        else:
            pairs = {frozenset(pair) for pair in reader.array(split["array"]).tolist()}
            hidden |= [frozenset(pair) in pairs for pair in graph.edges.T.tolist()]
    assert hidden[:20].all()
    assert hidden[2900:].all()
    assert_array_equal(reader.edges(edges)[0], whole[~hidden])


@pytest.mark.parametrize("held_out", [False, True])
@pytest.mark.parametrize(
    "path",
    [path for path in KEPT if path != KEPT_SHARD],
    ids=lambda path: f"{path.parent.name}-{path.name}",
)
def test_a_kept_store_opens_whole(path, held_out):
    assert not undocumented_members(path)
    reader, store = Reader(path), gw.open(path, held_out=held_out)
    store.verify(progress=False)
    for nodes in reader.node_types:
        assert store.ids_of(node_type=nodes["name"]).tolist() == reader.ids(nodes)
        for name, rows in reader.node_tensors(nodes).items():
            assert_array_equal(store[f"{nodes['name']}:{name}"][:], rows)
        for name, members in reader.splits(nodes).items():
            assert_array_equal(store.split(f"{nodes['name']}:{name}"), members)
    for edges in reader.edge_types:
        listed, attributes = reader.edges(edges, held_out)
        source, destination = (reader.node_types[edges[end]] for end in ("source", "destination"))
        seeds = np.arange(destination["count"])
        if len(reader.edge_types) == 1:
            drawn = near = store.sample(seeds, [-1], edge_ids=True)
        else:
            batch = store.sample(
                (destination["name"], seeds),
                [-1],
                edge_ids=True,
                edge_tensors=[f"{edges['name']}:{name}" for name in attributes],
            )
            drawn = batch[source["name"], edges["name"], destination["name"]]
            near = batch[source["name"]]
        found = np.stack([drawn.e_id, near.n_id[drawn.edge_index[0]], drawn.edge_index[1]], 1)
        order = np.lexsort(found.T[::-1])
        assert_array_equal(found[order], listed)
        for name, rows in attributes.items():
            assert_array_equal(getattr(drawn, name)[order], rows)
        for name, pairs in reader.splits(edges).items():
            assert_array_equal(store.edge_split(f"{edges['name']}:{name}")["edge_index"].T, pairs)


def test_the_shards_hold_each_row_once(graph, store, tmp_path):
    store.export(tmp_path / "shards", shards=3, progress=False)
    readers = [Reader(tmp_path / f"shards/shard-{index}.gw") for index in range(3)]
    assert not undocumented_members(readers[1].path)
    assert len({reader.shard["origin"] for reader in readers}) == 1
    held, rows = zip(*(reader.share(reader.node_types[0]) for reader in readers), strict=True)
    order = np.argsort(np.concatenate(held))
    assert_array_equal(np.concatenate([each["x"] for each in rows])[order], graph.x)


def test_the_kept_shard_opens_whole():
    gw.open(KEPT_SHARD).verify(progress=False)
    shard, whole = Reader(KEPT_SHARD), Reader(KEPT_SHARD.with_name("dense"))
    held, rows = shard.share(shard.node_types[0])
    assert len(held) == 2
    assert_array_equal(rows["x"], whole.node_tensors(whole.node_types[0])["x"][held])
