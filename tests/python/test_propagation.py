import csv

import graphwell as gw
import numpy as np
import pytest
import scipy.sparse
from helpers import run_python


def adjacency(graph, norm):
    sources, destinations = graph.edges
    matrix = scipy.sparse.csr_array((np.ones(len(sources)), (destinations, sources)), (500, 500))
    matrix = matrix.toarray()
    if norm == "gcn":
        np.fill_diagonal(matrix, 1)
    degrees = matrix.sum(axis=1, keepdims=True)
    inverse = np.divide(1, degrees, out=np.zeros_like(degrees), where=degrees > 0)
    return {"sum": 1, "mean": inverse}.get(norm, np.sqrt(inverse * inverse.T)) * matrix


@pytest.mark.parametrize("norm", ["gcn", "symmetric", "mean", "sum"])
def test_propagate_multiplies_by_the_adjacency(graph, store, norm):
    matrix = adjacency(graph, norm)
    expected = matrix @ matrix @ graph.x
    close = {"atol": 1e-5 * np.abs(expected).max()}
    np.testing.assert_allclose(gw.propagate(store, 2, norm=norm), expected, **close)
    some = gw.propagate(store, 2, norm=norm, nodes="train")
    np.testing.assert_allclose(some, expected[graph.train], **close)
    last = gw.propagate(store, 2, norm=norm, out=["x1", "x2"])
    np.testing.assert_allclose(store["x1"][:], matrix @ graph.x, **close)
    np.testing.assert_allclose(last[:], expected, **close)


@pytest.mark.parametrize("dtype", ["float16", "float64", "int8", "bool"])
def test_features_may_have_any_dtype_and_shape(graph, tmp_path, dtype):
    x = (graph.x * 3).clip(0).astype(dtype).reshape(500, 2, 3)
    store = gw.create(tmp_path / "g.gw", graph.edges, nodes={"x": x})
    expected = adjacency(graph, "mean") @ x.reshape(500, 6)
    np.testing.assert_allclose(gw.propagate(store, norm="mean"), expected, atol=1e-5)
    np.testing.assert_allclose(
        gw.propagate(store, norm="mean", nodes=[7]), expected[[7]], atol=1e-5
    )


def test_mistakes_are_refused(store):
    with pytest.raises(FileExistsError, match="has a tensor 'x' already"):
        gw.propagate(store, out="x")
    with pytest.raises(ValueError, match="2 names for 3 hops"):
        gw.propagate(store, 3, out=["a", "b"])
    with pytest.raises(ValueError, match="no nodes"):
        gw.propagate(store, nodes=[])
    with pytest.raises(ValueError, match="hops must be from 1"):
        gw.propagate(store, 0)


def test_the_command_goes_from_a_store_to_predictions(store, tmp_path):
    weights, table, seeds = tmp_path / "w.safetensors", tmp_path / "p.csv", tmp_path / "seeds.txt"
    run_python("-m", "graphwell", "train", store.path, "--epochs=2", "--save", weights)
    infer = ["-m", "graphwell", "infer", store.path, "--load", weights]
    run_python(*infer, "--out=scores", "--embeddings=h")
    seeds.write_text("9\n4\n")
    run_python(*infer, "--nodes", seeds, "--predictions", table)
    store.refresh()
    assert store["h"].shape == (500, 128)
    odds = np.exp(store["scores"][[9, 4]])
    expected = odds / odds.sum(axis=1, keepdims=True)
    header, *rows = csv.reader(table.read_text().splitlines())
    assert header == ["id", "class", "probability", "0", "1", "2"]
    np.testing.assert_allclose(
        np.array(rows, float),
        np.column_stack([[9, 4], expected.argmax(1), expected.max(1), expected]),
        atol=1e-5,
    )


def test_the_command_propagates_too(graph, store):
    run_python("-m", "graphwell", "features", store.path, "--from=x", "--norm=mean", "--out=x1")
    store.refresh()
    np.testing.assert_allclose(store["x1"][:], adjacency(graph, "mean") @ graph.x, atol=1e-5)
