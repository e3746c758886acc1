"""How time and memory grow when a graph has ten and a hundred times the nodes and edges."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from harness import Case, Figures, Results, Workloads, graphwell, table, timed
from harness.processes import COMMAND
from harness.workloads import generate, import_options, remove

NODES, EDGES, FEATURES = 100_000, 2_000_000, 32
REPEATS = {1: 3, 10: 3, 100: 1}  # by scale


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


def discard(work: Workloads, scale: int) -> Figures:
    for ending in ["", ".gw", "-text"]:
        remove(work.folder / f"growth{scale}{ending}")
    return {}


def cases(work: Workloads) -> Iterator[Case]:
    for scale, repeats in REPEATS.items():
        for name, arguments in jobs(work, scale).items():
            yield Case(f"{name}, {scale}x", partial(run, work.folder / "grown", arguments), repeats)
    yield Case("clean up", partial(discard, work, max(REPEATS)), 1)


def tables(results: Results) -> dict[str, str]:
    def row(name: str) -> list[object]:
        cells: list[object] = [name]
        for figure, unit in [("seconds", 1), ("user_seconds", 1), ("peak_memory", 2**20)]:
            sizes = [results[f"{name}, {scale}x"][figure].median / unit for scale in REPEATS]
            cells += [sizes[0], ", ".join(f"{b / a:.1f}x" for a, b in pairwise(sizes))]
        return cells

    names = [case.removesuffix(", 1x") for case in results.recorded if case.endswith(", 1x")]
    heads = ["Job", "Seconds", "Growth", "CPU seconds outside the kernel", "Growth"]
    return {"growth": table([*heads, "Peak MiB", "Growth"], map(row, names))}
