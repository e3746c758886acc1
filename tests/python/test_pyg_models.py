"""The built-in models against PyG's, and PyG's models over the whole graph."""

import json
import subprocess

import graphwell as gw
import numpy as np
import pytest
from graphwell._native import NATIVE_DIRECTORY
from helpers import CHECKOUT, run_python

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")
from safetensors.torch import load_file, save_file
from torch.nn import functional
from torch_geometric import nn
from torch_geometric.utils import degree, remove_self_loops, scatter

MODELS = {"sage": nn.GraphSAGE, "gcn": nn.GCN}


def command(*arguments):
    words = [NATIVE_DIRECTORY / "graphwell", *map(str, arguments), "--json", "--quiet"]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def assert_close(ours, theirs):
    theirs = theirs.detach().numpy()
    np.testing.assert_allclose(ours, theirs, atol=2e-5 * np.abs(theirs).max())


@pytest.fixture
def whole(graph):
    torch.manual_seed(0)
    return torch.from_numpy(graph.x), torch.from_numpy(graph.edges)


def gcn_on_batch(model, batch, all_edges):
    """PyG's layers, with the whole graph's degrees and the drawn neighbours standing for all."""
    n_id, edges = torch.from_numpy(batch.n_id), torch.from_numpy(batch.edge_index)
    edges = edges[:, n_id[edges[0]] != n_id[edges[1]]]
    degrees = degree(remove_self_loops(all_edges)[0][1], 500)[n_id]
    share = (degrees / scatter(torch.ones(edges.shape[1]), edges[1], 0, len(n_id)))[edges[1]]
    weights = torch.cat([share * (degrees + 1).rsqrt()[edges].prod(0), 1 / (degrees + 1)])
    edges = torch.cat([edges, torch.arange(len(n_id)).expand(2, -1)], dim=1)
    for conv in model.convs:
        conv.normalize = False
    return model(torch.from_numpy(batch.x), edges, weights)


def first_step(store, model, tmp_path, *options):
    """Returns the loss, and the gradients: Adam's first mean is a tenth of them."""
    weights, state = tmp_path / "pyg.safetensors", tmp_path / "state.safetensors"
    save_file(model.state_dict(), weights)
    settings = ["--epochs=1", "--dropout=0", "--weight-decay=0", "--shuffle=none", *options]
    result = command("train", store.path, "--load", weights, "--checkpoint", state, *settings)
    saved = load_file(state)
    return result["train_loss"], {
        n: 10 * saved["training.exp_avg." + n] for n in model.state_dict()
    }


def check_step(step, model, loss):
    loss.backward()
    assert step[0] == pytest.approx(loss.item(), rel=1e-5)
    for name, parameter in model.named_parameters():
        assert_close(step[1][name], parameter.grad)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("labels", ["y", "several"])
def test_loss_and_gradients_on_a_sampled_batch(graph, whole, tmp_path, kind, labels):
    tensors = {"x": graph.x, "y": graph.y, "several": graph.x[:, :3] > 0}
    store = gw.create(tmp_path / "g.gw", graph.edges, nodes=tensors, splits={"train": graph.train})
    model = MODELS[kind](6, 150, 3, 3)
    step = first_step(store, model, tmp_path, "--fanouts=4,3,2", "--labels", labels)
    batch = store.sample(graph.train, [4, 3, 2], seed=0)
    if kind == "gcn":
        out = gcn_on_batch(model, batch, whole[1])[:100]
    else:
        out = model(torch.from_numpy(batch.x), torch.from_numpy(batch.edge_index))[:100]
    truth = torch.from_numpy(tensors[labels][graph.train])
    if labels == "y":
        check_step(step, model, functional.cross_entropy(out, truth))
    else:
        check_step(step, model, functional.binary_cross_entropy_with_logits(out, truth.float()))


@pytest.mark.parametrize("kind", MODELS)
def test_all_neighbours_give_the_whole_graphs_gradients(graph, store, whole, tmp_path, kind):
    model = MODELS[kind](6, 20, 2, 3)
    step = first_step(store, model, tmp_path, "--fanouts=-1,-1")
    truth = torch.from_numpy(graph.y[graph.train])
    check_step(step, model, functional.cross_entropy(model(*whole)[graph.train], truth))


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("normalize", [False, True])
def test_weights_trained_here_load_into_pyg(store, whole, tmp_path, kind, normalize):
    weights, (x, edges) = tmp_path / "w.safetensors", whole
    options = ["--model", kind, "--layers=3", "--hidden=16", "--epochs=3"]
    command("train", store.path, *options, "--save", weights, *["--normalize"] * normalize)
    command("infer", store.path, "--load", weights, "--out=scores")
    model = MODELS[kind](6, 16, 3, 3)
    model.load_state_dict(load_file(weights))
    x = x / x.abs().sum(1, keepdim=True).clamp(min=1) if normalize else x
    assert_close(gw.open(store.path)["scores"][:], model(x, edges))


def test_weights_from_pyg_may_have_their_own_names(store, whole, tmp_path):
    weights, (x, edges) = tmp_path / "w.safetensors", whole
    convs = torch.nn.ModuleDict(
        {"conv9": nn.SAGEConv(6, 9), "conv10": nn.SAGEConv(9, 4, bias=False)}
    )
    save_file(convs.bfloat16().state_dict(), weights)
    command("infer", store.path, "--load", weights, "--out=scores")
    first, second = convs.float().values()
    assert_close(gw.open(store.path)["scores"][:], second(first(x, edges).relu(), edges))
    for model, words in [
        (nn.GraphSAGE(6, 8, 2, norm="layer_norm"), "'norms.0.bias' is no part"),
        (nn.GAT(6, 8, 2), "'convs.0.att_dst' is no part"),
        (nn.GCN(7, 8, 2), "takes 7 features, but 'x' has 6"),
    ]:
        save_file(model.state_dict(), weights)
        with pytest.raises(RuntimeError, match=words):
            command("infer", store.path, "--load", weights, "--out=other")


@pytest.fixture(scope="module")
def larger(tmp_path_factory):
    """It takes many neighbourhoods and several sweeps."""
    random = np.random.default_rng(0)
    edges = (random.random((2, 60000)) ** 2 * 29000).astype(np.int64)
    x = random.standard_normal((30000, 32), np.float32)
    path = tmp_path_factory.mktemp("larger") / "g.gw"
    gw.create(path, edges, nodes={"x": x})
    return gw.open(path, memory="8M"), torch.from_numpy(x), torch.from_numpy(edges)


@pytest.mark.parametrize("make", [nn.GraphSAGE, nn.GCN, nn.GAT, nn.GIN, nn.EdgeCNN])
def test_ready_models_are_inferred_exactly(larger, make):
    store, x, edges = larger
    model = make(32, 24, 2, 5, dropout=0.5, norm="batch_norm", jk="last")
    model(x, edges)  # gives the norms their statistics
    rows, some = gw.infer(store, model), gw.infer(store, model, nodes=[28000, 5000])
    assert model.training and all(module.training for module in model.modules())
    expected = model.eval()(x, edges)
    assert_close(rows, expected)
    assert_close(some, expected[[28000, 5000]])


def test_any_function_is_a_layer(larger):
    store, x, edges = larger
    gcn, attention = nn.GCNConv(32, 32, cached=True), nn.TransformerConv(32, 4, heads=2)
    layers = [lambda x, edges: x + gcn(x, edges).tanh(), attention]
    saved = gw.infer(store, layers, out="h")
    assert_close(saved[:], attention(layers[0](x, edges), edges))


def test_a_layer_that_cannot_work_in_pieces_is_refused(store):
    for layer in [nn.SGConv(6, 3), nn.GraphSAGE(6, 8, 2), nn.GCNConv(6, 3, add_self_loops=False)]:
        with pytest.raises(ValueError, match="layer 1 looks further"):
            gw.infer(store, [layer], out="h")
    with pytest.raises(ZeroDivisionError):
        gw.infer(store, [lambda x, edges: 1 / 0], out="h")
    with pytest.raises(ValueError, match=r"gave the shape \(500,\)"):
        gw.infer(store, [lambda x, edges: x.sum(1)], out="h")
    assert "h" not in gw.open(store.path).tensors


def test_the_example_classifies_cora(cora):
    lines = run_python(CHECKOUT / "examples" / "whole_graph.py", cora.path).splitlines()
    assert [float(line.split()[-1]) > 0.75 for line in lines] == [True, True]
