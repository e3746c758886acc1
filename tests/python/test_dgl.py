import pytest
from helpers import CHECKOUT, run_python

torch = pytest.importorskip("torch")
dgl = pytest.importorskip("dgl")

from graphwell.dgl import DataLoader, MultiLayerFullNeighborSampler, NeighborSampler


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
        (NeighborSampler([2], prob="w"), {}),
        (NeighborSampler([2], edge_dir="out"), {}),
        (dgl.dataloading.LaborSampler([2]), {}),
        (NeighborSampler([2]), {"use_ddp": True}),
        (NeighborSampler([2]), {"use_uva": True}),
    ]:
        with pytest.raises(NotImplementedError, match="cannot honour"):
            DataLoader(store, "train", sampler, **options)


def test_the_example_learns_cora(cora):
    output = run_python(CHECKOUT / "examples" / "dgl_sage.py", cora.path)
    assert float(output.split()[-1]) > 0.75
