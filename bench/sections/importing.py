"""Importing P's edges from a shuffled CSV beside GraphZero's converter, and P from .npy files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from harness import Case, Figures, Results, Workloads, table, timed
from harness.processes import COMMAND, python_of
from harness.workloads import import_options, remove

STRING_IDS = 20_000_000
NAMES = OWN, PEER, SMALL, STRINGS, ARRAYS, ORDERED = [
    "CSV",
    "CSV, by GraphZero",
    "CSV, `--memory 512M`",
    f"CSV of {STRING_IDS // 10**6}M string ids and as many edges, `--memory 512M`",
    "`.npy` files with features",
    "The same, in METIS order",
]
CONVERT = "import graphzero, sys; graphzero.convert_csv_to_gl(*sys.argv[1:], directed=True)"


def write_csv(path: Path, sources: pa.Array, destinations: pa.Array) -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(pa.table({"src": sources, "dst": destinations}), path, options)


def write_shuffled(files: Path, path: Path) -> None:
    edges = np.load(files / "edges.npy", "r")
    order = np.random.default_rng(0).permutation(len(edges))
    write_csv(path, edges[:, 0][order], edges[:, 1][order])


def write_strings(path: Path) -> None:
    random = np.random.default_rng(0)
    ids = pa.array([f"user_{n:x}" for n in random.integers(1 << 60, size=STRING_IDS).tolist()])
    write_csv(path, ids, ids.take(random.permutation(STRING_IDS)))


def cases(work: Workloads) -> Iterator[Case]:
    files, out = work.files("P"), work.folder / "imported"
    numbers = work.made("P.csv", partial(write_shuffled, files))
    strings = work.made("strings.csv", write_strings)

    def run(*command: object) -> Figures:
        try:
            return timed(*command)
        finally:
            remove(out)

    own = partial(run, COMMAND, "import", out, "--quiet")
    plain = partial(own, "--order=input")
    yield Case(OWN, partial(plain, "--edges", numbers))
    yield Case(PEER, partial(run, python_of("graphzero"), "-c", CONVERT, numbers, out), 1)
    yield Case(SMALL, partial(plain, "--edges", numbers, "--memory=512M"))
    yield Case(STRINGS, partial(plain, "--edges", strings, "--memory=512M"))
    yield Case(ARRAYS, partial(plain, *import_options(files)))
    yield Case(ORDERED, partial(own, *import_options(files)))


def ratio(results: Results) -> float:
    return results[PEER]["seconds"] / results[OWN]["seconds"]


def tables(results: Results) -> dict[str, str]:
    rows = [
        [case, results[case]["seconds"], results[case]["peak_memory"].median / 2**20]
        if case in results
        else [case, "not measured"]
        for case in NAMES
    ]
    return {"import": table(["Input", "Seconds", "Peak MiB"], rows)}
