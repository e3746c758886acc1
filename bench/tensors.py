"""Times mapped tensors beside NumPy, fio and cp.

usage: tensors.py open|cold|warm|normalize FILE WORK    with fio installed
FILE is a .npy file of 512-byte rows. WORK is a folder with room for a copy of it."""

import json
import mmap
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import graphwell as gw
import numpy as np

COUNTS = {1: 201, 1000: 21, 100_000: 7}  # rows: repeats
WARM_ROWS = 1 << 23
random = np.random.default_rng(0)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report(case: str, times: dict[str, list[float]]) -> None:
    medians = {name: statistics.median(each) for name, each in times.items()}
    figures = [
        f"{name} {median * 1e3:.4g} ms ({median / medians['Graphwell']:.2f}x)"
        for name, median in medians.items()
    ]
    print(f"{case}:", ", ".join(figures), flush=True)


def evict(path: Path) -> None:
    with path.open() as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def opening(_path: Path, work: Path) -> None:
    path, shape = work / "sparse.npy", (200_000_000, 128)
    np.lib.format.open_memmap(path, "w+", "f4", shape)
    peers: dict[str, Callable[[], object]] = {
        "Graphwell": lambda: gw.open_tensor(path),
        "np.memmap": lambda: np.memmap(path, "f4", "r", 128, shape),
        "np.load": lambda: np.load(path, mmap_mode="r"),
    }
    report("open", {name: [seconds(peer) for _ in range(1001)] for name, peer in peers.items()})
    path.unlink()


def fio_rate(path: Path) -> float:
    """At the better of a row's size and a page's, with a queue on every core."""
    options = "--name=rows --readonly --rw=randread --direct=1 --ioengine=io_uring --iodepth=128"
    options += f" --numjobs={os.cpu_count()} --group_reporting --runtime=2 --output-format=json"
    commands = [
        ["fio", f"--filename={path}", f"--bs={size}", *options.split()] for size in [512, 4096]
    ]
    reports = [json.loads(subprocess.check_output(command)) for command in commands]
    return max(float(report["jobs"][0]["read"]["iops"]) for report in reports)


def cold(path: Path, _work: Path) -> None:
    for count, repeats in COUNTS.items():
        times: dict[str, list[float]] = {"Graphwell": [], "Graphwell, 1G": [], "np.memmap": []}
        for name in list(times) * repeats:
            evict(path)
            if name == "np.memmap":
                rows = np.load(path, mmap_mode="r")
                rows.base.madvise(mmap.MADV_RANDOM)
            else:
                rows = gw.open_tensor(path, memory=name.partition(", ")[2] or None)
            times[name].append(
                seconds(partial(rows.__getitem__, random.integers(len(rows), size=count)))
            )
            del rows
        report(f"cold, {count} rows", times | {"fio": [count / fio_rate(path)]})


def warm(path: Path, _work: Path) -> None:
    ours, theirs = gw.open_tensor(path), np.asarray(np.load(path, mmap_mode="r"))
    length = min(len(ours), WARM_ROWS)
    ours[:length].max()
    theirs[:length].max()
    peers = {"Graphwell": ours.__getitem__, "np.take": partial(theirs.take, axis=0)}
    for count, repeats in COUNTS.items():
        times: dict[str, list[float]] = {name: [] for name in peers}
        for name in list(peers) * repeats * 5:
            times[name].append(seconds(partial(peers[name], random.integers(length, size=count))))
        report(f"warm, {count} rows", times)


def normalize(path: Path, work: Path) -> None:
    out, times = work / "copy.npy", {}
    peers: dict[str, Callable[[], object]] = {
        "Graphwell": lambda: gw.open_tensor(path).normalize(out, progress=False),
        "cp and sync": lambda: [
            subprocess.check_call(["cp", "--reflink=never", path, out]),
            subprocess.check_call(["sync", out]),
        ],
    }
    for name, peer in peers.items():
        evict(path)
        os.sync()
        times[name] = [seconds(peer)]
        out.unlink()
    report("normalize", times)


if __name__ == "__main__":
    cases = {"open": opening, "cold": cold, "warm": warm, "normalize": normalize}
    cases[sys.argv[1]](*map(Path, sys.argv[2:]))
