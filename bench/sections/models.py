"""A training step and a hop of propagation on P, and inference over all of L."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from contenders.common import BATCH_SIZE, DROPOUT, FANOUTS, HIDDEN
from harness import GIB, Case, Figures, Results, Workloads, cold, contender, graphwell, table, timed
from harness.processes import COMMAND
from harness.workloads import generate, import_options

MEMORY = 4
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


def train_weights(work: Workloads, out: Path) -> None:
    """Two GraphSAGE layers that fit L's features: 128, 64, 64."""
    files = work.made("small", lambda path: generate(path, "--features=128", "--classes=64"))
    store = work.made("small.gw", lambda path: graphwell("import", path, *import_options(files)))
    graphwell("train", store, "--fanouts=5,5", "--hidden=64", "--epochs=1", "--save", out)


def infer(store: Path, weights: Path) -> Figures:
    with cold(MEMORY, store):
        figures = timed(COMMAND, "infer", store, "--load", weights, "--out=inferred", "--replace")
    graphwell("import", store, "--drop=inferred")
    return figures


def load_all_neighbors(store: Path) -> Figures:
    with cold(MEMORY, store):
        result = graphwell("bench", store, "--fanouts=-1,-1", "--batches=48", "--disk=no")
    batches = graphwell("info", store)["nodes"] / BATCH_SIZE
    return {"seconds": result["ms_per_batch"] / 1e3 * batches, "peak_memory": result["peak_memory"]}


def cases(work: Workloads) -> Iterator[Case]:
    small, large = work.store("P"), work.store("L")
    weights = work.made("weights.safetensors", partial(train_weights, work))
    yield Case("Graphwell step", partial(own_step, small))
    yield Case(
        "DGL step", lambda: contender("dgl", "dgl_training", small, "classic", "graphbolt"), 1
    )
    yield Case("PyG step", lambda: contender("pyg", "pyg_training", small, "sparse"), 1)
    hops = [job for _, job in HOPS.values()]
    yield Case("hop", lambda: contender("bench", "propagation", small, *hops, tuned=False), 1)
    yield Case("infer by layers", partial(infer, large, weights), 1)
    yield Case("infer by batches", partial(load_all_neighbors, large), 1)


def step_ratio(results: Results) -> float:
    own, *peers = (results[case][figure] for case, figure in STEPS.values())
    return min(peers) / own


def tables(results: Results) -> dict[str, str]:
    def race(unit: str, contenders: dict[str, tuple[str, str]]) -> str:
        times = {name: results[case][figure] for name, (case, figure) in contenders.items()}
        own = next(iter(times.values()))
        return table(["On P", unit, "Ratio"], [[name, ms, ms / own] for name, ms in times.items()])

    def row(name: str, case: str) -> list[object]:
        got = results[case]
        sizes = [got.get(key) for key in ["read_bytes", "written_bytes", "peak_memory"]]
        return [name, got["seconds"], *(size and size.median / GIB for size in sizes)]

    inference = [
        row("`graphwell infer`", "infer by layers"),
        row("Full-neighbour batches, estimated", "infer by batches"),
    ]
    return {
        "step": race("ms a step", STEPS),
        "hop": race("ms a hop", HOPS),
        "inference": table(["On L", "Seconds", "GiB read", "GiB written", "Peak GiB"], inference),
    }
