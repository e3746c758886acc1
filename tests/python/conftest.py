from types import SimpleNamespace

import graphwell as gw
import numpy as np
import pytest
from helpers import CHECKOUT


@pytest.fixture(scope="session")
def graph():
    """Directed, with repeated edges, self-loops and isolated nodes."""
    random = np.random.default_rng(0)
    return SimpleNamespace(
        edges=(random.random((2, 3000)) ** 2 * 480).astype(np.int64),
        x=random.standard_normal((500, 6), np.float32),
        y=random.integers(0, 3, 500),
        train=random.permutation(500)[:100],
    )


@pytest.fixture
def store(graph, tmp_path):
    nodes, splits = {"x": graph.x, "y": graph.y}, {"train": graph.train}
    return gw.create(tmp_path / "g.gw", graph.edges, nodes=nodes, splits=splits, parts=5)


@pytest.fixture(scope="session")
def cora(tmp_path_factory):
    folder = CHECKOUT.parent / "shared" / "data" / "cora"
    if not folder.exists():
        pytest.skip("../shared/data/cora is absent")
    return gw.create(
        tmp_path_factory.mktemp("cora") / "cora.gw",
        folder / "edges.csv",
        nodes={"x": folder / "features.npy", "y": folder / "labels.npy"},
        splits={name: folder / f"{name}.npy" for name in ["train", "val", "test"]},
    )
