import manual
import pytest
from helpers import CHECKOUT, run_python

torch = pytest.importorskip("torch")
dgl = pytest.importorskip("dgl")

import graphwell as gw
from graphwell.dgl import (
    DataLoader,
    LaborSampler,
    MultiLayerFullNeighborSampler,
    NeighborSampler,
    as_edge_prediction_sampler,
    negative_sampler,
)
from ranks import on_ranks


@pytest.fixture
def dgl_graph(graph):
    built = dgl.graph(tuple(torch.tensor(graph.edges)), num_nodes=500)
    built.ndata.update({"x": torch.tensor(graph.x), "y": torch.tensor(graph.y)})
    built.edata["w"] = torch.arange(3000.0)
    return built


@pytest.mark.parametrize("from_store", [False, True])
def test_full_fan_out_equals_dgl(graph, dgl_graph, store, from_store):
    arguments = torch.tensor(graph.train), MultiLayerFullNeighborSampler(2)
    layers = [dgl.nn.SAGEConv(6, 6, "mean") for _ in range(2)]

    def predict(blocks):
        return layers[1](blocks[1], layers[0](blocks[0], blocks[0].srcdata["x"]))

    ours = DataLoader(store if from_store else dgl_graph, *arguments, batch_size=30)
    for mine, theirs in zip(
        ours, dgl.dataloading.DataLoader(dgl_graph, *arguments, batch_size=30), strict=True
    ):
        assert sorted(mine[0].tolist()) == sorted(theirs[0].tolist())
        assert mine[1].equal(theirs[1])
        for block, expected in zip(mine[2], theirs[2], strict=True):
            edges, (sources, destinations) = block.edata[dgl.EID], block.edges()
            assert sorted(edges.tolist()) == sorted(expected.edata[dgl.EID].tolist())
            assert block.srcdata[dgl.NID][sources].tolist() == graph.edges[0, edges].tolist()
            assert block.dstdata[dgl.NID][destinations].tolist() == graph.edges[1, edges].tolist()
            assert from_store or block.edata["w"].equal(edges.float())
        assert mine[2][-1].dstdata["y"].equal(theirs[2][-1].dstdata["y"])
        torch.testing.assert_close(predict(mine[2]), predict(theirs[2]))


def test_each_layer_samples_all_its_destinations_with_dgls_order_of_fan_outs(store):
    loader = DataLoader(
        store, "train", NeighborSampler([2, 7]), batch_size=50, shuffle=True, num_workers=4
    )
    torch.manual_seed(0)
    inputs, _, blocks = next(iter(loader))
    for block, fanout in zip(blocks, [2, 7], strict=True):
        assert (
            block.in_degrees().tolist()
            == store.degree(block.dstdata[dgl.NID]).clip(max=fanout).tolist()
        )
    assert blocks[0].dstdata[dgl.NID].equal(blocks[1].srcdata[dgl.NID])
    torch.manual_seed(0)
    assert next(iter(loader))[0].equal(inputs)


def test_data_set_between_passes_is_seen(dgl_graph):
    loader = DataLoader(dgl_graph, [4, 2], NeighborSampler([0]), batch_size=2)
    for value in range(3):
        dgl_graph.ndata["h"] = torch.full((500,), value)
        assert next(iter(loader))[2][0].srcdata["h"].tolist() == [value, value]


def test_what_cannot_be_honoured_raises(store):
    for sampler, options in [
        (NeighborSampler([2], edge_dir="out"), {}),
        (dgl.dataloading.LaborSampler([2], importance_sampling=1), {}),
        (NeighborSampler([2]), {"use_uva": True}),
        (NeighborSampler([2]), {"use_uva": True}),
    ]:
        with pytest.raises(NotImplementedError, match="cannot honour"):
            DataLoader(store, "train", sampler, **options)


@pytest.fixture
def typed(graph):
    pairs = tuple(torch.tensor(graph.edges))
    built = dgl.heterograph(
        {
            ("a", "likes", "b"): pairs,
            ("b", "liked by", "a"): pairs[::-1],
            ("a", "knows", "a"): (pairs[0][:900], pairs[1][900:1800]),
        },
        {"a": 500, "b": 500},
    )
    built.nodes["a"].data["x"] = torch.tensor(graph.x)
    built.edges["likes"].data["w"] = torch.arange(3000.0) % 3
    return built


def edge_ids(blocks):
    return [
        {kind: sorted(block.edges[kind].data[dgl.EID].tolist()) for kind in block.canonical_etypes}
        for block in blocks
    ]


@pytest.mark.parametrize("prob", [None, "w"])
def test_typed_blocks_equal_dgls_for_mixed_seeds(typed, prob):
    fanouts = [-1, {"likes": -1, "liked by": 0, ("a", "knows", "a"): -1}]
    seeds = {"a": torch.arange(400, 450), "b": torch.arange(300, 330)}
    arguments = typed, seeds, NeighborSampler(fanouts, prob=prob)
    for mine, theirs in zip(
        DataLoader(*arguments, batch_size=30),
        dgl.dataloading.DataLoader(*arguments, batch_size=30),
        strict=True,
    ):
        assert edge_ids(mine[2]) == edge_ids(theirs[2])
        assert all(mine[1][kind].equal(nodes) for kind, nodes in theirs[1].items())
        block = mine[2][0]
        assert block.srcnodes["a"].data["x"].equal(typed.nodes["a"].data["x"][mine[0]["a"]])
        for kind in block.canonical_etypes:
            sources, _ = typed.find_edges(block.edges[kind].data[dgl.EID], kind)
            assert mine[0][kind[0]][block.edges(etype=kind)[0]].equal(sources)


@pytest.mark.parametrize("exclude", [None, "self", "reverse_types"])
def test_links_leave_out_what_is_excluded_and_draw_true_negatives(typed, exclude):
    sampler = as_edge_prediction_sampler(
        NeighborSampler([-1]),
        exclude=exclude,
        reverse_etypes={"likes": "liked by", "liked by": "likes"},
        negative_sampler=negative_sampler.Uniform(3),
    )
    ids = torch.arange(100, 140)
    _, pairs, negatives, (block,) = next(
        iter(DataLoader(typed, {"likes": ids}, sampler, batch_size=40))
    )

    def ends(graph):
        sources, destinations = graph.edges(etype="likes")
        return graph.nodes["a"].data[dgl.NID][sources], graph.nodes["b"].data[dgl.NID][destinations]

    assert pairs.edges["likes"].data[dgl.EID].equal(ids)
    assert pairs.edges["likes"].data["w"].equal(ids % 3.0)
    assert torch.stack(ends(pairs)).equal(torch.stack(typed.find_edges(ids, "likes")))
    assert ends(negatives)[0].equal(ends(pairs)[0].repeat_interleave(3))
    assert not typed.has_edges_between(*ends(negatives), "likes").any()
    assert block.dstnodes["b"].data[dgl.NID].equal(pairs.nodes["b"].data[dgl.NID])
    shown = [torch.isin(ids, block.edges[kind].data[dgl.EID]) for kind in ["likes", "liked by"]]
    assert shown[0].tolist() == [exclude is None] * 40
    assert shown[1].tolist() == [exclude != "reverse_types"] * 40


def test_a_store_gives_links_weights_and_labor(graph, tmp_path):
    weights = (graph.edges[0] % 2).astype("f4")
    store = gw.create(
        tmp_path / "g", graph.edges, edge_tensors={"w": weights}, edge_splits={"val": 0.1}
    )
    sampler = as_edge_prediction_sampler(NeighborSampler([3], prob="w"))
    _, pairs, (block,) = next(iter(DataLoader(store, "val", sampler, batch_size=3000)))
    links = pairs.ndata[dgl.NID][torch.stack(pairs.edges())]
    assert links.tolist() == store.edge_split("val")["edge_index"].tolist()
    assert block.num_edges() > 0 and block.edata["w"].eq(1).all()
    _, seeds, (block,) = next(iter(DataLoader(store, range(99), LaborSampler([3]), batch_size=99)))
    assert block.in_degrees().tolist() == store.degree(seeds).clip(max=3).tolist()


def test_the_example_learns_cora(cora):
    output = run_python(CHECKOUT / "examples" / "dgl_sage.py", cora.path)
    assert float(output.split()[-1]) > 0.75


def test_ranks_take_each_seed_once_from_their_shards_and_resume(graph, store, tmp_path):
    store.export(tmp_path, shards=2)

    def run(rank):
        torch.manual_seed(rank)
        arguments = gw.open(tmp_path / f"shard-{rank}.gw"), range(41), NeighborSampler([2, 2])
        loader = DataLoader(*arguments, use_ddp=True, batch_size=10, shuffle=True)
        begun = [next(iter(loader))]
        resumed = DataLoader(*arguments, use_ddp=True, batch_size=10, shuffle=True)
        resumed.load_state_dict(loader.state_dict())
        seeds = []
        for inputs, outputs, blocks in [*begun, *resumed]:
            assert blocks[0].srcdata["x"].equal(torch.tensor(graph.x)[inputs])
            seeds.append(outputs[~blocks[-1].dstdata["padding"]].tolist())
        return seeds

    first, second = on_ranks(2, run)
    assert [*map(len, first + second)] == [10, 10, 1, 10, 10, 0]
    assert sorted(seed for batch in first + second for seed in batch) == [*range(41)]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_rows_that_the_device_holds_come_out_the_same(graph, store, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    arguments = store, "train", NeighborSampler([3, 3]), device
    loader = DataLoader(*arguments, batch_size=30, device_cache="4K")
    for inputs, _, blocks in loader:
        assert blocks[0].device.type == device
        assert blocks[0].srcdata["x"].cpu().equal(torch.tensor(graph.x)[inputs.cpu()])
    report = loader.report()
    assert report["batches"] == 4 and report["used_bytes"] < 0.8 * 32 * report["nodes"]


def test_the_device_0_is_a_gpu_and_not_the_default(store, monkeypatch):
    asked = []
    monkeypatch.setattr("graphwell.dgl.Feeder.of", lambda device, _: asked.append(device))
    DataLoader(store, "train", NeighborSampler([3]), 0)
    assert asked == [0]


def test_the_manuals_samples_run(store):
    samples = [code for code in manual.samples("python").values() if ".dgl" in code]
    assert samples
    for code in samples:
        exec(code, {"store": store})
