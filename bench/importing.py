"""Times import beside GraphZero's converter, on an edge list as a shuffled CSV.

usage: importing.py GRAPHWELL FILES WORK    with graphzero and pyarrow installed
FILES is a folder from `graphwell generate`, and WORK one with room for four times the CSV."""

import filecmp
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

STRING_IDS = 20_000_000


def write_csv(path: Path, sources: pa.Array, destinations: pa.Array) -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(pa.table({"src": sources, "dst": destinations}), path, options)


def write_inputs(files: Path, work: Path) -> None:
    random = np.random.default_rng(0)
    edges = np.load(files / "edges.npy", mmap_mode="r")
    order = random.permutation(edges.shape[1])
    write_csv(work / "edges.csv", edges[0][order], edges[1][order])
    ids = pa.array([f"user_{n:x}" for n in random.integers(1 << 60, size=STRING_IDS).tolist()])
    write_csv(work / "strings.csv", ids, ids.take(random.permutation(STRING_IDS)))


def measure(name: str, *command: object) -> None:
    os.sync()
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    print(f"{name:28} {time.perf_counter() - start:6.1f} s {usage.ru_maxrss / 1024:6.0f} MiB")


def main(graphwell: Path, files: Path, work: Path) -> None:
    if not (work / "strings.csv").exists():
        write_inputs(files, work)
        os.execv(sys.executable, [sys.executable, *sys.argv])  # A child would inherit this peak.
    convert = "import graphzero, sys; graphzero.convert_csv_to_gl(*sys.argv[1:], directed=True)"
    measure("GraphZero", sys.executable, "-c", convert, work / "edges.csv", work / "edges.gl")
    (work / "edges.gl").unlink()
    runs = [("edges.csv", "16G"), ("edges.csv", "512M"), ("strings.csv", "512M")]
    stores = [work / f"store{number}" for number in range(len(runs))]
    for store, (name, memory) in zip(stores, runs, strict=True):
        options = ["--edges", work / name, "--order", "input", "--memory", memory, "--quiet"]
        measure(f"Graphwell, {name}, {memory}", graphwell, "import", store, *options)
    print("same bytes:", not filecmp.dircmp(*stores[:2]).diff_files)
    for store in stores:
        shutil.rmtree(store)


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
