"""Inference over all of L, beside an estimate for full-neighbour batches."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from contenders.common import BATCH_SIZE
from harness import GIB, Case, Figures, Results, Workloads, cold, graphwell, table, timed
from harness.processes import COMMAND
from harness.workloads import generate, import_options

MEMORY = 4
LAYERS, BATCHES = "`graphwell infer`", "Full-neighbour batches, estimated"


def train_weights(work: Workloads, out: Path) -> None:
    """Two GraphSAGE layers that fit L's features: 128, 64, 64."""
    files = work.made("small", lambda path: generate(path, "--features=128", "--classes=64"))
    store = work.made("small.gw", lambda path: graphwell("import", path, *import_options(files)))
    graphwell("train", store, "--fanouts=5,5", "--hidden=64", "--epochs=1", "--save", out)


def weights(work: Workloads) -> Path:
    return work.made("weights.safetensors", partial(train_weights, work))


def infer(store: Path, model: Path) -> Figures:
    with cold(MEMORY, store):
        figures = timed(COMMAND, "infer", store, "--load", model, "--out=inferred", "--replace")
    graphwell("import", store, "--drop=inferred")
    return figures


def load_all_neighbors(store: Path) -> Figures:
    with cold(MEMORY, store):
        result = graphwell("bench", store, "--fanouts=-1,-1", "--batches=48", "--disk=no")
    batches = graphwell("info", store)["nodes"] / BATCH_SIZE
    return {"seconds": result["ms_per_batch"] / 1e3 * batches, "peak_memory": result["peak_memory"]}


def cases(work: Workloads) -> Iterator[Case]:
    store = work.store("L")
    yield Case(LAYERS, partial(infer, store, weights(work)), 1)
    yield Case(BATCHES, partial(load_all_neighbors, store), 1)


def tables(results: Results) -> dict[str, str]:
    def row(case: str) -> list[object]:
        sizes = map(results[case].get, ["read_bytes", "written_bytes", "peak_memory"])
        return [case, results[case]["seconds"], *(size and size.median / GIB for size in sizes)]

    heads = ["On L", "Seconds", "GiB read", "GiB written", "Peak GiB"]
    return {"inference": table(heads, map(row, [LAYERS, BATCHES]))}
