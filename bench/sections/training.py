"""A training step and a hop of propagation on P."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from contenders.common import DROPOUT, FANOUTS, HIDDEN
from harness import Case, Figures, Results, Workloads, afresh, contender, graphwell, table

STEPS = {
    "Graphwell": ("Graphwell step", "ms"),
    "DGL, `SAGEConv` on blocks from its classic loader": ("DGL step", "classic"),
    "DGL, the same from GraphBolt": ("DGL step", "graphbolt"),
    "PyG, `SAGEConv` on a CSR matrix, one worker": ("PyG step", "sparse"),
}
HOPS = {
    "`gw.propagate`": ("hop", "graphwell"),
    "SciPy, nodes as given": ("hop", "given"),
    "SciPy, nodes in the store's METIS order": ("hop", "ordered"),
}


def own_step(store: Path) -> Figures:
    model = [f"--hidden={HIDDEN}", f"--dropout={DROPOUT}", "--fanouts", ",".join(map(str, FANOUTS))]
    limits = ["--batches=12", "--epochs=2", "--eval-fanouts=0"]
    report = graphwell("train", store, *model, *limits)["report"]
    return {"ms": 1e3 * report["seconds"] / report["batches"]}


def cases(work: Workloads) -> Iterator[Case]:
    store = work.store("P")
    yield Case("Graphwell step", afresh(store, partial(own_step, store)))
    yield Case(
        "DGL step", lambda: contender("dgl", "dgl_training", store, "classic", "graphbolt"), 1
    )
    yield Case("PyG step", lambda: contender("pyg", "pyg_training", store, "sparse"), 1)
    hops = [job for _, job in HOPS.values()]
    yield Case("hop", lambda: contender("bench", "propagation", store, *hops, tuned=False), 1)


def step_ratio(results: Results) -> float:
    own, *peers = (results[case][figure] for case, figure in STEPS.values())
    return min(peers) / own


def tables(results: Results) -> dict[str, str]:
    def race(unit: str, contenders: dict[str, tuple[str, str]]) -> str:
        times = {name: results[case][figure] for name, (case, figure) in contenders.items()}
        own = next(iter(times.values()))
        return table(["On P", unit, "Ratio"], [[name, ms, ms / own] for name, ms in times.items()])

    return {"step": race("ms a step", STEPS), "hop": race("ms a hop", HOPS)}
