"""Plain batches of P, which fits in memory."""

from collections.abc import Iterator
from functools import partial

from harness import Case, Results, Samples, Workloads, afresh, contender, graphwell, table

JOBS = ["sample", "load"]
OWN = {
    "Graphwell, in C": ("C", "ms_per_batch"),
    "`graphwell.NeighborLoader`, with `e_id`": ("Python", "numpy"),
    "`graphwell.pyg.NeighborLoader`, with `e_id`": ("Python", "pyg"),
}
PEERS = {
    "pyg-lib's operator on Python threads": ("pyg", "operator"),
    "PyG's `NeighborLoader`, no workers": ("pyg", "loader"),
    "PyG's `NeighborLoader`, a worker for each core": ("pyg", "workers"),
    "GraphBolt's operators on Python threads": ("dgl", "operator"),
    "GraphBolt's `DataLoader`, no workers": ("dgl", "loader"),
    "GraphBolt's `DataLoader`, a worker for each core": ("dgl", "workers"),
}


def cases(work: Workloads) -> Iterator[Case]:
    store = work.store("P")

    def jobs(*settings: str) -> list[str]:
        return [f"{job} {setting}" for job in JOBS for setting in settings]

    own = ["pyg", "graphwell_batches", store, *jobs("numpy", "pyg")]
    for job in JOBS:
        run = partial(graphwell, "bench", store, "--job", job, "--warm")
        yield Case(f"C {job}", afresh(store, run))
    yield Case("Python", afresh(store, partial(contender, *own, tuned=False)), 2)
    for peer in ["pyg", "dgl"]:
        settings = jobs("workers", "loader", "operator")
        yield Case(peer, partial(contender, peer, f"{peer}_batches", store, *settings), 2)


def samples(results: Results, job: str, case: str, setting: str) -> Samples:
    return results[f"C {job}"][setting] if case == "C" else results[case][f"{job} {setting}"]


def best(results: Results, job: str) -> tuple[Samples, Samples]:
    """Graphwell's times, and the fastest peer's."""
    peers = [samples(results, job, *peer) for peer in PEERS.values()]
    return samples(results, job, "C", "ms_per_batch"), min(peers)


def tables(results: Results) -> dict[str, str]:
    def cells(job: str, contestant: tuple[str, str]) -> list[object]:
        times = samples(results, job, *contestant)
        return [times, times / best(results, job)[0]]

    rows = [
        [name, *cells("sample", contestant), *cells("load", contestant)]
        for name, contestant in (OWN | PEERS).items()
    ]
    heads = ["ms a batch on P", "Sampling", "Ratio", "With features", "Ratio"]
    return {"in-memory": table(heads, rows)}
