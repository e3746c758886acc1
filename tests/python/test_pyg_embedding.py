import graphwell as gw
import numpy as np
import pytest

torch = pytest.importorskip("torch")
Embedding = pytest.importorskip("graphwell.embedding").Embedding

pytestmark = pytest.mark.filterwarnings("ignore:Sparse invariant checks")


@pytest.mark.parametrize("in_store", [False, True])
@pytest.mark.parametrize(
    ("name", "optimizer"), [("adagrad", torch.optim.Adagrad), ("adam", torch.optim.SparseAdam)]
)
def test_trains_like_torch(store, graph, tmp_path, in_store, name, optimizer):
    torch.manual_seed(0)
    store = gw.open(store.path, "r+")
    weight = (
        store.create_tensor("table", 6)
        if in_store
        else gw.open_tensor(tmp_path / "table.npy", "w+", shape=(500, 6))
    )
    ours = Embedding(weight, name, lr=0.05, reset=True)
    first = torch.from_numpy(weight[:].copy())
    theirs = torch.nn.Embedding.from_pretrained(first.clone(), freeze=False, sparse=True)
    reference = optimizer(theirs.parameters(), lr=0.05)
    loader = gw.NeighborLoader(store, [4], batch_size=25, shuffle=True)
    for _ in range(2):
        for batch in loader:
            if in_store:
                np.testing.assert_array_equal(batch["table"], weight[batch.n_id])
            ids = batch.n_id[batch.edge_index]
            for module, stepper in [(ours, ours), (theirs, reference)]:
                rows = module(torch.from_numpy(ids))
                (rows - torch.from_numpy(graph.x[ids])).square().sum().backward()
                stepper.step()
                stepper.zero_grad()
        state, ours = ours.state_dict(), Embedding(weight, name, lr=0.05)
        ours.load_state_dict(state)
    np.testing.assert_allclose(weight[:], theirs.weight.detach(), atol=1e-5)
    assert np.abs(weight[:] - first.numpy()).mean() > 0.05
    store.close()
    gw.open(store.path).verify(progress=False)
