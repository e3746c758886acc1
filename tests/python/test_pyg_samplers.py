"""graphwell.pyg beyond plain neighbourhoods, against PyG's own loaders where nothing is random."""

import pytest
from helpers import CHECKOUT, run_python

torch = pytest.importorskip("torch")
torch_geometric = pytest.importorskip("torch_geometric")

import graphwell as gw
from graphwell import pyg
from torch_geometric.data import Data, HeteroData

BUYS = "user", "buys", "item"


@pytest.fixture
def typed(graph):
    data, edges = HeteroData(), torch.tensor(graph.edges)
    data["user"].x, data["item"].x = torch.tensor(graph.x), -torch.tensor(graph.x)
    data["tag"].x = torch.zeros(4, 1)
    data[BUYS].update({"edge_index": edges, "time": torch.arange(3000)})
    data["item", "rev_buys", "user"].update(
        {"edge_index": edges.flip(0), "time": torch.arange(3000)}
    )
    return data


def canonical(batch):
    """All fields, in terms that do not depend on the order of a node's edges."""
    fields = {}

    def names(kind):
        nodes = batch[kind]
        return list(zip(nodes.n_id.tolist(), nodes.get("batch", nodes.n_id).tolist(), strict=True))

    for kind in batch.node_types:
        fields[kind] = sorted(zip(names(kind), batch[kind].x.tolist(), strict=True))
        for key in ["input_id", "batch_size", "seed_time", "num_sampled_nodes"]:
            fields[kind, key] = torch.as_tensor(batch[kind].get(key, -1)).tolist()
    for kind in batch.edge_types:
        edges, sources, destinations = batch[kind], names(kind[0]), names(kind[2])
        ends = [(sources[a], destinations[b]) for a, b in edges.edge_index.T.tolist()]
        fields[kind] = sorted(ends), sorted(edges.get("time", torch.ones(0)).tolist())
        for key in ["input_id", "edge_label_index", "edge_label", "edge_label_time"]:
            fields[kind, key] = torch.as_tensor(edges.get(key, -1)).tolist()
    return fields


@pytest.mark.parametrize("from_store", [False, True])
@pytest.mark.parametrize("links", [False, True])
@pytest.mark.parametrize("variant", ["plain", "disjoint", "bidirectional", "last"])
def test_typed_batches_equal_pygs(graph, typed, tmp_path, from_store, links, variant):
    pytest.importorskip("pyg_lib")
    options = {
        "plain": {},
        "disjoint": {"disjoint": True},
        "bidirectional": {"subgraph_type": "bidirectional"},
        "last": {"time_attr": "time", "temporal_strategy": "last"},
    }[variant] | {"num_neighbors": [3, 2] if variant == "last" else [-1, -1], "batch_size": 6}
    if variant == "last":
        options["edge_label_time" if links else "input_time"] = torch.arange(1000, 2200, 100)
    own, name = {}, "NeighborLoader"
    if links:
        options["edge_label_index"] = BUYS, torch.tensor(graph.edges[:, :12])
        options["edge_label"] = torch.arange(12)
        own, name = {"exclude": None}, "LinkNeighborLoader"
    else:
        options["input_nodes"] = "item", torch.arange(300, 312)
    source = gw.create(tmp_path / "g", typed) if from_store else typed
    ours = getattr(pyg, name)(source, **options, **own)
    for mine, theirs in zip(
        ours, getattr(torch_geometric.loader, name)(typed, **options), strict=True
    ):
        assert mine.input_type == theirs.input_type
        assert canonical(mine) == canonical(theirs)


def test_links_are_hidden_and_negatives_are_checked_by_default(graph):
    edges = torch.tensor(graph.edges)
    data = Data(edge_index=edges, num_nodes=500)
    weights = (torch.arange(500) < 40).float()
    negatives = {"mode": "triplet", "amount": 4, "dst_weight": weights}
    batch = next(iter(pyg.LinkNeighborLoader(data, [-1], neg_sampling=negatives, batch_size=99)))
    codes = edges[0] * 500 + edges[1]
    drawn = batch.n_id[batch.dst_neg_index]
    assert drawn.max() < 40
    assert not torch.isin(batch.n_id[batch.src_index, None] * 500 + drawn, codes).any()
    targets = torch.cat([codes[:99], edges[1, :99] * 500 + edges[0, :99]])
    assert batch.num_edges > 0 and not torch.isin(codes[batch.e_id], targets).any()


def test_clusters_and_graphsaint_carry_every_attribute(graph):
    data = Data(torch.tensor(graph.x), torch.tensor(graph.edges), torch.arange(3000))
    clusters = pyg.ClusterLoader(pyg.ClusterData(data, 6), batch_size=4, shuffle=True)
    saint = pyg.GraphSAINTRandomWalkSampler(data, 30, 2, num_steps=3, sample_coverage=10)
    assert (len(clusters), len(saint)) == (2, 3)
    assert sum(batch.num_nodes for batch in clusters) == 500
    for batch in [*clusters, *saint]:
        expected = data.subgraph(batch.n_id)
        assert sorted(batch.edge_attr.tolist()) == expected.edge_attr.tolist()
        assert batch.n_id[batch.edge_index].equal(data.edge_index[:, batch.edge_attr])
        assert batch.x.equal(data.x[batch.n_id])
    assert len(batch.node_norm) == batch.num_nodes and len(batch.edge_norm) == batch.num_edges


def test_node2vec_yields_pygs_shapes_and_learns(graph, store):
    model = pyg.Node2Vec(store, 16, 8, 5, walks_per_node=2, q=0.5, num_negative_samples=3)
    optimizer = torch.optim.Adam(model.parameters(), 0.05)
    edges = set(map(tuple, graph.edges.T.tolist()))
    losses = []
    for _ in range(3):
        for positive, negative in model.loader(batch_size=100, shuffle=True, num_workers=2):
            assert (positive.shape, negative.shape) == ((800, 5), (2400, 5))
            assert all(a == b or (a, b) in edges for a, b in positive[:, 2:4].tolist())
            optimizer.zero_grad()
            losses.append(model.loss(positive, negative))
            losses[-1].backward()
            optimizer.step()
    assert losses[-1] < losses[0] * 0.7
    assert model.sample([3, 4])[0].shape == (16, 5)


@pytest.mark.parametrize(("name", "least"), [("links", 0.8), ("typed", 0.8), ("node2vec", 0.5)])
def test_the_examples_learn(cora, tmp_path, name, least):
    data = CHECKOUT.parent / "shared" / "data"
    argument = data / "acm" if name == "typed" else cora.path
    if name == "links":
        edges, options = data / "cora" / "edges.csv", {"edge_splits": {"test": 0.1}}
        argument = gw.create(tmp_path / "g", edges, nodes={"x": cora["x"][:]}, **options).path
    output = run_python(CHECKOUT / "examples" / f"pyg_{name}.py", argument)
    assert float(output.split()[-1]) > least
