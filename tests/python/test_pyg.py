import pickle
from itertools import islice

import pytest
from helpers import CHECKOUT, run_python

torch = pytest.importorskip("torch")
torch_geometric = pytest.importorskip("torch_geometric")

import graphwell as gw
from graphwell.pyg import NeighborLoader
from torch_geometric.data import Data
from torch_geometric.nn import GraphSAGE


@pytest.fixture
def data(graph):
    return Data(torch.tensor(graph.x), torch.tensor(graph.edges), y=torch.tensor(graph.y))


def digest(batches):
    return [
        (batch.n_id.tolist(), batch.e_id.tolist(), batch.input_id.tolist()) for batch in batches
    ]


@pytest.mark.parametrize("from_store", [False, True])
@pytest.mark.parametrize("by_mask", [False, True])
def test_full_fan_out_equals_pyg(data, store, from_store, by_mask):
    pytest.importorskip("pyg_lib")
    options = {
        "num_neighbors": [-1, -1],
        "input_nodes": data.y == 1 if by_mask else torch.arange(499, 400, -1),
        "batch_size": 40,
    }
    model = GraphSAGE(6, 8, 2)
    ours = NeighborLoader(store if from_store else data, **options)
    for mine, theirs in zip(
        ours, torch_geometric.loader.NeighborLoader(data, **options), strict=True
    ):
        assert set(mine.keys()) - {"num_nodes"} == set(theirs.keys())
        for key in ["n_id", "e_id"]:
            assert sorted(mine[key].tolist()) == sorted(theirs[key].tolist())
        assert mine.n_id[mine.edge_index].equal(data.edge_index[:, mine.e_id])
        assert mine.input_id.equal(theirs.input_id)
        assert (mine.num_sampled_nodes, mine.num_sampled_edges) == (
            theirs.num_sampled_nodes,
            theirs.num_sampled_edges,
        )
        expected = model(theirs.x, theirs.edge_index)[: theirs.batch_size]
        trimmed = model(
            mine.x,
            mine.edge_index,
            num_sampled_nodes_per_hop=mine.num_sampled_nodes,
            num_sampled_edges_per_hop=mine.num_sampled_edges,
        )
        torch.testing.assert_close(trimmed[: mine.batch_size], expected)


def test_every_kind_of_attribute_follows_its_rows(data):
    data.half = data.x.bfloat16()
    data.strided = data.x[:, ::2]
    data.learned = torch.nn.Parameter(data.x.clone())
    data.names = [f"node {i}" for i in range(500)]
    data.edge_attr = torch.arange(3000.0)
    data.title = "a graph"
    loader = NeighborLoader(data, [3], batch_size=8, transform=lambda batch: (batch, "transformed"))
    for _ in range(2):
        batch, mark = next(iter(loader))
        for key in {"x", "y", "half", "strided", "learned"} & set(data.keys()):
            assert batch[key].equal(data[key][batch.n_id])
        assert batch.names == [f"node {i}" for i in batch.n_id]
        assert batch.edge_attr.equal(batch.e_id.float())
        assert (batch.title, mark, batch.learned.requires_grad) == ("a graph", "transformed", True)
        assert ("y" in batch) == ("y" in data)
        data.x += 1  # Seen in the next epoch, since the features were not copied.
        del loader.data.y


def test_sampler_output_can_be_mirrored_and_transformed(data, store):
    def reverse_nodes(sampled):
        sampled.node = sampled.node.flip(0)
        return sampled

    options = {"subgraph_type": "bidirectional", "transform_sampler_output": reverse_nodes}
    batch = next(iter(NeighborLoader(store, [3], [7], **options)))
    assert batch.is_undirected() and batch.num_edges > 0 and "num_sampled_nodes" not in batch
    assert batch.n_id[-1] == 7 and batch.x.equal(data.x[batch.n_id])


def test_torch_seeds_the_draws(store):
    loader = NeighborLoader(store, [2, 2], "train", batch_size=30, shuffle=True)
    torch.manual_seed(1)
    first, second = digest(loader), digest(loader)
    torch.manual_seed(1)
    assert digest(loader) == first != second


def test_torch_seeds_a_replayed_epoch(store):
    loaders = [NeighborLoader(store, [2, 2], "train", batch_size=30, replay=True) for _ in range(2)]
    assert digest(loaders[0]) == digest(loaders[0]) != digest(loaders[1])


@pytest.mark.parametrize("sampler", [None, torch.utils.data.RandomSampler(range(500))])
def test_state_resumes_mid_epoch(data, sampler):
    loader = NeighborLoader(
        data, [2, 2], batch_size=64, sampler=sampler, shuffle=sampler is None, drop_last=True
    )
    batches = iter(loader)
    list(islice(batches, 3))
    resumed = pickle.loads(pickle.dumps(loader))
    resumed.load_state_dict(loader.state_dict())
    assert digest(resumed) == digest(batches)
    assert len(digest(resumed)) == len(loader) == 7
    assert loader.state_dict() == {}


def test_a_sampler_gives_positions_in_the_input_nodes(graph, store):
    loader = NeighborLoader(
        store,
        [0],
        "train",
        batch_size=2,
        sampler=[9, 4, 9],
        edge_ids=False,
        tensors=["y"],
        num_workers=1,
    )
    batches = [*loader, loader([5])]
    assert [batch.input_id.tolist() for batch in batches] == [[9, 4], [9], [5]]
    assert (
        torch.cat([batch.n_id for batch in batches]).tolist() == graph.train[[9, 4, 9, 5]].tolist()
    )
    assert "e_id" not in batches[0] and "x" not in batches[0]


@pytest.mark.parametrize(
    "options",
    [
        {"neighbor_sampler": object()},
        {"collate_fn": list},
        {"batch_size": None},
        {"batch_sampler": [[0], [1, 2]]},
    ],
)
def test_what_cannot_be_honoured_raises(store, options):
    with pytest.raises(NotImplementedError, match=next(iter(options))):
        iter(NeighborLoader(store, [2], **options))


def test_create_takes_a_data(data, tmp_path):
    data.train_mask = data.y == 0
    store = gw.create(tmp_path / "g", data)
    assert sorted(store.tensors) == ["train_mask", "x", "y"]
    assert store.split("train").tolist() == data.train_mask.nonzero().flatten().tolist()


def test_pygs_layerwise_inference_takes_the_loader(data):
    model = GraphSAGE(6, 8, 2).eval()
    outputs = model.inference(NeighborLoader(data, [-1], batch_size=128))
    torch.testing.assert_close(outputs, model(data.x, data.edge_index))


@pytest.mark.filterwarnings("ignore")
def test_lightning_trains_shards_and_checkpoints(store, tmp_path):
    lightning = pytest.importorskip("pytorch_lightning")
    seen = []

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.sage = GraphSAGE(6, 3, 1)

        def training_step(self, batch, _):
            seen.extend(batch.input_id.tolist())
            return self.sage(batch.x, batch.edge_index).sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

        def train_dataloader(self):
            return NeighborLoader(store, [3], "train", batch_size=10, shuffle=True)

    quiet = {
        "logger": False,
        "enable_progress_bar": False,
        "enable_checkpointing": False,
        "accelerator": "cpu",
    }
    saving = lightning.callbacks.ModelCheckpoint(tmp_path, "saved", every_n_train_steps=4)
    lightning.Trainer(
        max_steps=4, callbacks=[saving], **quiet | {"enable_checkpointing": True}
    ).fit(Model())
    lightning.Trainer(max_epochs=1, **quiet).fit(Model(), ckpt_path=tmp_path / "saved.ckpt")
    assert sorted(seen) == list(range(100))

    from lightning_fabric.utilities.data import _replace_dunder_methods
    from pytorch_lightning.utilities.data import _update_dataloader

    with _replace_dunder_methods(torch.utils.data.DataLoader, "dataset"):
        loader = Model().train_dataloader()
    shard = torch.utils.data.DistributedSampler(loader.dataset, 2, 1, shuffle=False)
    positions = torch.cat([batch.input_id for batch in _update_dataloader(loader, shard)])
    assert positions.tolist() == list(range(1, 100, 2))


@pytest.mark.parametrize("imports", ["torch, graphwell", "graphwell, torch"])
def test_works_after_fork_in_either_import_order(store, imports):
    program = f"""if True:
        import os, signal, {imports}
        store = graphwell.open({str(store.path)!r})
        loader = graphwell.NeighborLoader(store, [5, 5], batch_size=50)
        torch.ones(2000, 2000).exp().sum()
        batches = iter(loader)
        next(batches)
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(len(list(batches)) + len(list(loader)))
        print(os.waitstatus_to_exitcode(os.wait()[1]))"""
    assert run_python("-c", program) == "19\n"


def test_the_example_learns_cora(cora):
    output = run_python(CHECKOUT / "examples" / "pyg_sage.py", cora.path)
    assert float(output.split()[-1]) > 0.75
