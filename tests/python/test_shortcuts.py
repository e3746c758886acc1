"""Repeated small requests go another way than first ones, and must give the same."""

import graphwell as gw
import numpy as np
import pytest

NODES = np.array([7, 3, 3, 499, 0, 12])
SAME_NODES = [
    NODES,
    NODES.tolist(),
    NODES.astype(np.int32),
    NODES.astype(">i8"),
    NODES[:, None],
    np.repeat(NODES, 2)[::2],
    np.frombuffer(b"-" + NODES.tobytes(), np.int64, offset=1),
]


def test_repeated_samples_equal_first_ones(store):
    fanouts, names = [3, 2], ["x"]
    for seed, nodes in enumerate(SAME_NODES * 2 + [NODES[:0], np.arange(500) < 4]):
        if seed == len(SAME_NODES):  # A caller may edit its lists.
            fanouts[0], names[0] = 1, "y"
        first = gw.open(store.path).sample(nodes, fanouts, tensors=names, seed=seed)
        again = store.sample(nodes, fanouts, tensors=names, seed=seed)
        assert [*again.tensors] == names
        for field in ["n_id", "edge_index", "e_id", "input_id", names[0]]:
            np.testing.assert_array_equal(getattr(again, field), getattr(first, field))
    with pytest.raises(IndexError, match="node 500 is outside"):
        store.sample([500], fanouts, tensors=names)
    with pytest.raises(ValueError, match="seed must be"):
        store.sample([5], fanouts, tensors=names, seed=-1)


def test_a_repeated_sample_sees_new_tensors_and_a_close(store):
    assert [*store.sample([1], [2]).tensors] == ["x", "y"]
    store["z"] = np.arange(500)
    batch = store.sample([1], [2])
    np.testing.assert_array_equal(batch.z, batch.n_id)
    store.close()
    with pytest.raises(ValueError, match="closed"):
        store.sample([1], [2])


@pytest.mark.parametrize("options", [{}, {"q": 0.5, "walks_per_node": 2}, {"shuffle": True}])
def test_repeated_walks_equal_a_loaders(store, options):
    for seed, nodes in enumerate(SAME_NODES):
        loader = gw.WalkLoader(store, nodes, 9, seed=seed, batch_size=4, **options)
        walks = gw.random_walks(store, nodes, 9, seed=seed, **options)
        np.testing.assert_array_equal(walks, np.concatenate([*loader]))


def test_lookups_take_ids_in_any_form(store, graph):
    for nodes in [*SAME_NODES, 7, np.int64(7), NODES[:0]]:
        np.testing.assert_array_equal(store["x"][nodes], graph.x[nodes], strict=True)
    with pytest.raises(TypeError, match="must be integers"):
        store["x"][NODES.astype(float)]
