"""Mapped tensors beside NumPy, fio and cp, on L's features."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from contenders.common import Arrays
from harness import Case, Figures, Results, Workloads, cold, contender, disk_rates, table, timed
from harness.workloads import remove

ROWS = [1, 1000, 100_000]
run = partial(contender, "bench", "tensors", tuned=False)


def opening(path: Path) -> Figures:
    np.lib.format.open_memmap(path, "w+", np.float32, (200_000_000, 128))  # one hole
    figures = run(path, "open")
    remove(path)
    return figures


def rewrite(x: Path, out: Path) -> Figures:
    with cold(1, x):
        seconds = run(x, "normalize", out)["graphwell"][0] / 1e3
    remove(out)
    with cold(1, x):
        copying = timed("dd", f"if={x}", f"of={out}", "bs=4M", "conv=fsync", "status=none")
    remove(out)
    return {"graphwell": seconds, "copy": copying["seconds"]}


def cases(work: Workloads) -> Iterator[Case]:
    x, out = Arrays(work.store("L")).files["x"], work.folder / "tensor.npy"
    yield Case("open", partial(opening, out), 1)
    yield Case("cold", lambda: run(x, "cold") | disk_rates(x), 1)
    yield Case("warm", partial(run, x, "warm"), 1)
    yield Case("normalize", partial(rewrite, x, out), 1)


def ratio(results: Results, state: str, rows: int = ROWS[-1]) -> float:
    return results[state][f"numpy {rows}"] / results[state][f"graphwell {rows}"]


def tables(results: Results) -> dict[str, str]:
    def lookup(state: str, rows: int) -> list[object]:
        got, rate = results[state], results["cold"]["random_reads_per_second"].median
        fio = 1e3 * rows / rate if state == "cold" and rows > 1 else None
        times = [got[f"{library} {rows}"] for library in ["graphwell", "numpy"]]
        return [f"{rows:,} {state}", *times, ratio(results, state, rows), fio]

    def beside(job: str, case: str, other: str, what: str) -> list[object]:
        if case not in results:
            return [job, "not measured"]
        return [job, results[case]["graphwell"], f"{results[case][other]} {what}"]

    lookups = [lookup(state, rows) for state in ["cold", "warm"] for rows in ROWS]
    others = [
        beside("ms to open 100 GB", "open", "numpy", "for `np.memmap`"),
        beside("Seconds to normalise, cold, in 1 GiB", "normalize", "copy", "to copy and flush"),
    ]
    heads = ["ms for random rows", "Graphwell", "NumPy", "Ratio", "At `fio`'s rate"]
    return {
        "lookups": table(heads, lookups),
        "tensors": table(["", "Graphwell", "Compared with"], others),
    }
