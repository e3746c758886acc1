"""A graph with the shape of ogbn-papers100M in 8 GiB: import, batches and walks.

The steps are arranged so that the disk never holds much more than the store's 40 GiB."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from contenders.common import WALK_LENGTH
from harness import GIB, Case, Figures, Results, Workloads, cold, graphwell, table, timed
from harness.cases import rounded
from harness.processes import COMMAND
from harness.workloads import generate, remove

NODES, EDGES, FEATURES, MEMORY = 111_059_956, 1_615_685_872, 128, 8
SHORT_WALK = 6
SIZES = ["read_bytes", "written_bytes", "peak_memory"]
PIECE = 1 << 24


def make_inputs(path: Path, work: Workloads) -> None:
    shape = ["--workload=L", f"--nodes={NODES}", f"--edges={EDGES}", "--features=1"]
    generated = work.made("papers-generated", lambda files: generate(files, *shape))
    path.mkdir()
    wide = np.load(generated / "edges.npy", "r")
    with (path / "edges.bin").open("wb") as narrow:
        for first in range(0, EDGES, PIECE):
            wide[first : first + PIECE].astype(np.uint32).tofile(narrow)
    np.lib.format.open_memmap(path / "x.npy", "w+", np.float16, (NODES, FEATURES))  # one hole
    (generated / "train.npy").rename(path / "train.npy")
    remove(generated)


def cases(work: Workloads) -> Iterator[Case]:
    store, files = work.folder / "papers.gw", work.folder / "papers"

    def import_edges() -> Figures:
        remove(store)
        work.made(files.name, lambda path: make_inputs(path, work))
        options = [f"--edges={files}/edges.bin:uint32x2", f"--split=train={files}/train.npy"]
        with cold(MEMORY, files):
            figures = timed(COMMAND, "import", store, f"--num-nodes={NODES}", *options)
        remove(files / "edges.bin")
        return figures

    def import_features() -> Figures:
        with cold(MEMORY, files, store):
            figures = timed(COMMAND, "import", store, f"--node=x={files}/x.npy", "--dtype=f16")
        remove(files)
        return figures

    def bench(*options: str) -> Figures:
        with cold(MEMORY, store):
            result = graphwell("bench", store, *options)
        totals = {key: result[f"{key}_per_batch"] * result["batches"] for key in SIZES[:2]}
        return result | totals | result.get("disk", {}) | {"seconds": result["report"]["seconds"]}

    yield Case("import edges", import_edges, 1)
    yield Case("import features", import_features, 1)
    walks = partial(bench, "--job=walk")
    yield Case("load", bench, 1)
    yield Case("held walks", partial(walks, "--seeds=train", "--memory=7.6G"), 1)
    yield Case("swept walks", partial(walks, f"--length={SHORT_WALK}", "--batches=200"), 1)
    yield Case("clean up", lambda: remove(store) or {}, 1)


def tables(results: Results) -> dict[str, str]:
    def row(name: str, case: str, rate: str = "") -> list[object]:
        got = results[case]
        return [name, got["seconds"], rate, *(round(got[size].median / GIB, 1) for size in SIZES)]

    def walked(name: str, case: str, length: int) -> list[object]:
        rate, seconds = (results[case][figure].median for figure in ["steps_per_second", "seconds"])
        name = f"{rounded(rate * seconds / length / 1e6)}M walks of {length} steps{name}"
        return row(name, case, f"{rounded(rate / 1e6)}M steps a second")

    loaded = results["load"]
    batches = loaded["batches"].median
    rows = [
        row("Import the edges, in METIS order", "import edges"),
        row("Import the features", "import features"),
        row(
            f"An epoch: {batches:,.0f} batches of {loaded['nodes_per_batch']} nodes",
            "load",
            f"{loaded['ms_per_batch']} ms a batch",
        ),
        walked("", "swept walks", SHORT_WALK),
        walked(", `--memory 7.6G`", "held walks", WALK_LENGTH),
    ]
    heads = [f"In {MEMORY} GiB", "Seconds", "Rate", "GiB read", "GiB written", "Peak GiB"]
    return {"papers": table(heads, rows)}
