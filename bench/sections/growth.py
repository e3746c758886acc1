"""How time and memory grow when a graph has ten times the nodes and edges."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Case, Figures, Results, Workloads, graphwell, table, timed
from harness.processes import COMMAND
from harness.workloads import generate, import_options, remove

NODES, EDGES, FEATURES = 100_000, 2_000_000, 32


def jobs(work: Workloads, scale: int) -> dict[str, list[object]]:
    size = [f"--nodes={NODES * scale}", f"--edges={EDGES * scale}", f"--features={FEATURES}"]
    files = work.made(f"growth{scale}", lambda path: generate(path, *size))
    store = work.made(
        f"growth{scale}.gw", lambda path: graphwell("import", path, *import_options(files))
    )
    text = work.made(
        f"growth{scale}-text",
        lambda path: timed(COMMAND, "export", store, "--quiet", "--out", path),
    )
    out = work.folder / "grown"
    csv = ["import", out, "--order=input", "--edges", text / "edges.csv"]
    return {
        "Import `.npy` files, in METIS order": ["import", out, *import_options(files)],
        "Import CSV": csv,
        "Import CSV as string ids": [*csv, "--string-ids"],
        "Export": ["export", store, "--out", out],
        "A walk from each node": ["walk", store, "--out", out],
        "An epoch of training": ["train", store, "--epochs=1", "--hidden=16", "--fanouts=5,5"],
    }


def run(out: Path, arguments: list[object]) -> Figures:
    try:
        return timed(COMMAND, *arguments, "--quiet")
    finally:
        remove(out)


def cases(work: Workloads) -> Iterator[Case]:
    for scale in [1, 10]:
        for name, arguments in jobs(work, scale).items():
            yield Case(f"{name}, {scale}x", partial(run, work.folder / "grown", arguments))


def tables(results: Results) -> dict[str, str]:
    rows: list[list[object]] = []
    for name in (case.removesuffix(", 1x") for case in results.recorded if case.endswith(", 1x")):
        rows.append([name])
        for figure, unit in [("seconds", 1), ("peak_memory", 2**20)]:
            small, large = (results[f"{name}, {scale}x"][figure].median / unit for scale in [1, 10])
            rows[-1] += [small, large, large / small]
    heads = ["Job", "Seconds", "at 10x", "Ratio", "Peak MiB", "at 10x", "Ratio"]
    return {"growth": table(heads, rows)}
