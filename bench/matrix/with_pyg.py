"""pyg-lib's and torch-cluster's operators, PyG's loaders, and torch's and SciPy's own kernels."""

import os
from functools import cache, partial
from itertools import cycle
from typing import Any

import numpy as np
import scipy.sparse
import torch
import torch_cluster  # noqa: F401 - it registers its operators
from pyg_lib.sampler import neighbor_sample, random_walk
from torch_geometric.data import Data
from torch_geometric.loader import LinkNeighborLoader, NeighborLoader

from .cases import HIDDEN, LATEST_TIME, WALK_LENGTH, Case
from .graphs import Graph
from .worker import Ways, alone_and_on_threads, calls, epochs, on_workers, serve


@cache
def rows_of(graph: Graph, dtype: Any = np.int32) -> list[torch.Tensor]:
    return [torch.from_numpy(graph[name].astype(dtype)) for name in ["offsets", "neighbors"]]


@cache
def time_order(graph: Graph) -> Any:
    return np.argsort(graph.edge_index[1] * LATEST_TIME + graph["time"])


def operator(case: Case, graph: Graph) -> Any:
    """Negatives are not checked, and links are not hidden."""
    offsets, neighbors = rows_of(graph)
    x = torch.from_numpy(graph[case.tensor])
    options: dict[str, Any] = {"disjoint": case.sampler in {"disjoint", "temporal"}}
    if case.sampler == "weighted":
        options["edge_weight"] = torch.from_numpy(graph["weight"])
    if case.sampler == "temporal":
        neighbors = neighbors[time_order(graph)]
        options["edge_time"] = torch.from_numpy(graph["time"][time_order(graph)])
        options["seed_time"] = torch.full([case.size], LATEST_TIME // 2)
    options |= {"num_neighbors": list(case.fanouts), "csc": True, "return_edge_id": False}

    def make(seeds: torch.Tensor) -> Any:
        if case.sampler == "links":
            ends = torch.cat([seeds, torch.randint(graph.num_nodes, seeds.shape)], 1)
            seeds = ends.unique(return_inverse=True)[0].int()
        drawn = neighbor_sample(offsets, neighbors, seeds, **options)
        return drawn, x.index_select(0, drawn[2][:, 1] if options["disjoint"] else drawn[2])

    return make


def make_loader(case: Case, graph: Graph) -> Any:
    edge_index, fanouts = torch.from_numpy(graph.edge_index), list(case.fanouts)
    data = Data(torch.from_numpy(graph[case.tensor]), edge_index)
    options = {"batch_size": case.size, "shuffle": True, "is_sorted": True}
    if case.sampler == "links":
        links = edge_index[:, graph.random_edges()]
        return partial(LinkNeighborLoader, data, fanouts, links, neg_sampling="binary", **options)
    seeds = torch.from_numpy(graph.seeds[: case.seeds])
    if case.sampler == "weighted":
        data.weight, options["weight_attr"] = torch.from_numpy(graph["weight"]), "weight"
    if case.sampler == "temporal":
        data.edge_index = edge_index[:, time_order(graph)]
        data.edge_time = torch.from_numpy(graph["time"][time_order(graph)])
        options |= {
            "time_attr": "edge_time",
            "input_time": torch.full_like(seeds, LATEST_TIME // 2),
        }
    disjoint = case.sampler == "disjoint"
    return partial(NeighborLoader, data, fanouts, seeds, disjoint=disjoint, **options)


def load(case: Case, graph: Graph) -> Ways:
    if case.sampler in {"labor", "clusters", "saint"}:  # The last two need torch-sparse.
        return
    seeds = torch.from_numpy(graph.seeds[: case.seeds]).int()
    if case.sampler == "links":
        seeds = torch.from_numpy(graph.edge_index[:, graph.random_edges()])
    lists = [x for x in seeds.split(case.size, -1) if case.seeds or x.shape[-1] == case.size]
    yield from alone_and_on_threads("pyg-lib", operator(case, graph), lists)
    make = make_loader(case, graph)
    yield "PyG", "no workers", epochs(make())
    if case.size >= 256:
        yield "PyG", "workers", on_workers(make)


def start(case: Case, graph: Graph) -> Ways:
    make = make_loader(case, graph)
    yield "PyG", "no workers", calls(lambda: next(iter(make())))


def sample(case: Case, graph: Graph) -> Ways:
    lists = torch.from_numpy(graph.random_nodes(case.size))
    yield "pyg-lib", "", map(operator(case, graph), cycle(lists.int().unbind()))
    data = Data(torch.from_numpy(graph[case.tensor]), torch.from_numpy(graph.edge_index))
    loader = NeighborLoader(data, list(case.fanouts), is_sorted=True)
    yield "PyG", "", map(loader, cycle(lists.unbind()))


def walk(case: Case, graph: Graph) -> Ways:
    lists = torch.from_numpy(graph.random_nodes(case.size))
    if case.sampler == "plain":
        make = partial(random_walk, *rows_of(graph), walk_length=WALK_LENGTH)
        yield "pyg-lib", "", map(make, cycle(lists.int().unbind()))
    if case.sampler == "plain" or case.graph != "hubs":  # It scans a hub's row at every step.
        q, rows = 1.0 if case.sampler == "plain" else 0.5, rows_of(graph, np.int64)
        make = torch.ops.torch_cluster.random_walk
        yield (
            "torch-cluster",
            "",
            (make(*rows, x, WALK_LENGTH, 1.0, q) for x in cycle(lists.unbind())),
        )


def lookup(case: Case, graph: Graph) -> Ways:
    x, lists = graph[case.tensor], graph.random_nodes(case.size)
    yield "NumPy", "take", (x.take(ids, 0) for ids in cycle(lists))
    select = partial(torch.from_numpy(x).index_select, 0)
    yield "torch", "index_select", map(select, cycle(torch.from_numpy(lists).unbind()))


def embed(case: Case, graph: Graph) -> Ways:
    table = torch.nn.Embedding(graph.num_nodes, HIDDEN, sparse=True)
    optimizer, gradient = torch.optim.Adagrad(table.parameters()), torch.ones(case.size, HIDDEN)

    def step(ids: torch.Tensor) -> None:
        optimizer.zero_grad()
        table(ids).backward(gradient)
        optimizer.step()

    yield (
        "PyG",
        "torch.nn.Embedding",
        map(step, cycle(torch.from_numpy(graph.random_nodes(case.size)))),
    )


def propagate(_: Case, graph: Graph) -> Ways:
    """From a finished matrix."""
    offsets, neighbors = rows_of(graph)
    x, values = torch.from_numpy(graph["x"]), torch.from_numpy(graph["weight"])
    matrix = scipy.sparse.csr_array((values.numpy(), neighbors.numpy(), offsets.numpy()))
    yield "SciPy", "", calls(lambda: matrix @ graph["x"])
    yield (
        "torch",
        "CSR",
        calls(partial(torch.mm, torch.sparse_csr_tensor(offsets, neighbors, values), x)),
    )


def import_edges(_: Case, graph: Graph) -> Ways:
    """Within a running interpreter, to one flushed file."""
    import pandas as pd

    def convert() -> None:
        edges = pd.read_csv(graph.folder / "edges.csv", header=None, dtype=np.int32).to_numpy().T
        matrix = scipy.sparse.csr_array((np.arange(edges.shape[1]), tuple(edges)))
        with (graph.folder / "imported.npz").open("wb", 0) as file:
            scipy.sparse.save_npz(file, matrix, compressed=False)
            os.fsync(file.fileno())

    yield "pandas and SciPy", "", calls(convert)


serve(
    {"load": load, "start": start, "sample": sample, "walk": walk, "lookup": lookup}
    | {"embed": embed, "propagate": propagate, "import": import_edges}
)
