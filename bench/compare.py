"""Times Graphwell beside its peers in one run, and prints Markdown tables.

docs/benchmarks.md gives the method and the commands."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import graphwell as gw
import numpy as np
from peers.common import BATCH_SIZE, FANOUTS, array_files

BENCH = Path(__file__).parent
GIB = 1 << 30
# The peers allocate each batch anew. Unless glibc keeps that memory, page faults double their time.
TUNED_MALLOC = {
    "MALLOC_MMAP_THRESHOLD_": str(4 * GIB),
    "MALLOC_TRIM_THRESHOLD_": str(16 * GIB),
    "MALLOC_ARENA_MAX": "1",
}
WALKS = ["walks", "node2vec", "weighted-walks"]
SAMPLERS = ["plain", "typed", "weighted", "replace", "temporal", "latest", "disjoint"]
SAMPLERS += ["bidirectional", "induced", "labor", "links", "clusters", "saint", *WALKS]


def run_json(command: Iterable[Any], **environment: str) -> Any:
    done = subprocess.run(
        list(map(str, command)),
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def graphwell(*options: Any) -> list[Any]:
    return [
        BENCH.parent / "build" / "graphwell",
        "bench",
        args.store,
        "--json",
        "--quiet",
        *options,
    ]


def script(name: str, *options: Any) -> list[Any]:
    python = args.envs / ("dgl" if name == "graphbolt" else "pyg") / "bin" / "python"
    return [python, BENCH / "peers" / f"{name}.py", args.store, *options]


def print_row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def race(title: str, contenders: dict[str, list[Any]]) -> None:
    """Takes turns, so that a change in the machine's speed falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(args.repeats):
        for name, command in contenders.items():
            tuning = {} if name.startswith("Graphwell") else TUNED_MALLOC
            times[name].append(run_json(command, **tuning)["ms_per_batch"])
    first = statistics.median(next(iter(times.values())))
    print(f"\n| {title} | ms a batch | range | times the first |\n|---|---|---|---|")
    for name, runs in times.items():
        median = statistics.median(runs)
        print_row(
            name, f"{median:.4g}", f"{min(runs):.4g}-{max(runs):.4g}", f"{median / first:.2f}"
        )


def in_memory() -> None:
    threads = os.cpu_count()
    settings = {
        "pyg": ["loader-0", f"loader-{threads}", f"int32-{threads}"],
        "graphbolt": ["loader-0", f"loader-{threads}", f"threads-{threads}"],
    }
    for job in args.jobs or ["sample", "load"]:
        peers = {
            f"{name} {setting}": script(name, "--job", job, "--setting", setting, "--batches", 20)
            for name in settings
            for setting in settings[name]
        }
        race(job, {"Graphwell": graphwell("--job", job, "--epochs", 2), **peers})


def from_python() -> None:
    epochs = 2 if len(gw.open(args.store).split("train")) >= 10000 else 200
    common = ["--batch-size", args.batch_size, "--fanouts", args.fanouts]
    race(
        "with e_id, x and y",
        {
            "Graphwell PyG loader": script("python_loaders", "--loader", "pyg", *common),
            "Graphwell NumPy loader": script("python_loaders", "--loader", "numpy", *common),
            "Graphwell C": graphwell("--edge-ids", "--tensors", "x,y", "--epochs", epochs, *common),
            **{
                f"PyG, {n} workers": script(
                    "python_loaders", "--loader", "stock", "--workers", n, *common
                )
                for n in [0, os.cpu_count()]
            },
        },
    )


def other_samplers() -> None:
    """Each library's best time over the repeats. Walks are timed by the step."""
    pythons = {"graphwell": "pyg", "pyg": "pyg", "dgl": "dgl", "graphzero": "graphzero"}
    times: dict[str, dict[str, float]] = {job: {} for job in args.jobs or SAMPLERS}
    edges = {}
    for _ in range(args.repeats):
        for name, env in pythons.items():
            python, path = args.envs / env / "bin" / "python", BENCH / "peers" / f"jobs_{name}.py"
            tuning = {} if name == "graphwell" else TUNED_MALLOC
            results = run_json([python, path, args.store, args.typed, *times], **tuning)
            for job, result in results.items():
                ms = result["ms"] * (1e6 / result["size"] if job in WALKS else 1)
                times[job][name] = min(ms, times[job].get(name, ms))
                edges.setdefault(job, 1e6 if job in WALKS else result["size"])
    print_row("ms a batch, or a million steps", "edges or steps", *pythons, "times the best peer")
    print("|---" * (len(pythons) + 3) + "|")
    for job, by_name in times.items():
        cells = [f"{by_name[name]:.1f}" if name in by_name else "" for name in pythons]
        own = by_name.pop("graphwell")
        print_row(job, f"{edges[job]:,.0f}", *cells, f"{min(by_name.values()) / own:.1f}")


def cold(gib: int, command: list[Any]) -> Any:
    for path in args.store.iterdir():
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return run_json([*shlex.split(args.limit.format(gib=gib)), *command])


def random_reads_per_second(path: Path) -> float:
    """At the better of a row's size and a page's, with a queue on every core."""
    options = [
        "--name=rows",
        f"--filename={path}",
        "--readonly",
        "--rw=randread",
        "--direct=1",
        "--ioengine=io_uring",
        "--iodepth=128",
        f"--numjobs={os.cpu_count()}",
        "--group_reporting",
        "--runtime=4",
        "--output-format=json",
    ]
    return max(
        float(run_json(["fio", *options, f"--bs={size}"])["jobs"][0]["read"]["iops"])
        for size in [512, 4096]
    )


def rows_missed(cache_bytes: int) -> tuple[float, float]:
    """A batch's rows, and those that miss a cache chosen with hindsight from the whole epoch."""
    with gw.open(args.store) as store:
        loader = gw.NeighborLoader(
            store, FANOUTS, "train", batch_size=BATCH_SIZE, shuffle=True, tensors=[], edge_ids=False
        )
        counts = np.zeros(store.num_nodes, np.int16)
        for batch in loader:
            counts[batch.n_id] += 1
        missed = np.sort(counts)[: -(cache_bytes // store["x"][0].nbytes)]
    return float(counts.sum()) / len(loader), float(missed.sum()) / len(loader)


def out_of_core() -> None:
    print(
        "| case | ms a batch | GiB read a batch | GiB written | peak GiB |\n|---|---|---|---|---|"
    )
    cases: list[tuple[str, int, list[Any]]] = [
        ("4 GiB", 4, ["--batches", 64]),
        ("4 GiB, mmap", 4, ["--batches", 64, "--io", "mmap"]),
        ("4 GiB, scratch, an epoch", 4, ["--scratch", args.store.parent, "--scratch-size", "20G"]),
        ("4 GiB, local seeds, an epoch", 4, ["--seeds", "local"]),
        ("1 GiB", 1, ["--batches", 60]),
    ]
    for name, gib, options in cases:
        result = cold(gib, graphwell(*options))
        sizes = [
            result[key] / GIB
            for key in ["read_bytes_per_batch", "written_bytes_per_batch", "peak_memory"]
        ]
        print_row(
            f"Graphwell, {name}",
            f"{result['ms_per_batch']:.0f}",
            *(f"{size:.2f}" for size in sizes),
        )
    rate = random_reads_per_second(array_files(args.store, "train")["x"])
    rows, missed = rows_missed(4 * GIB)
    print_row(f"Each of {rows:.0f} rows, at {rate:.0f} reads a second", f"{1e3 * rows / rate:.0f}")
    print_row(f"Ideal row reader, 4 GiB: {missed:.0f} rows", f"{1e3 * missed / rate:.0f}")
    result = cold(4, script("graphbolt", "--setting", "mapped-1", "--warm-up", 0, "--batches", 5))
    print_row("GraphBolt on a MADV_RANDOM mapping, 4 GiB", f"{result['ms_per_batch']:.0f}")


comparisons = {
    "memory": in_memory,
    "python": from_python,
    "disk": out_of_core,
    "samplers": other_samplers,
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("comparison", choices=comparisons)
parser.add_argument("store", type=Path)
parser.add_argument(
    "--envs",
    type=Path,
    default=BENCH.parent / "build" / "envs",
    help="from scripts/make-environment",
)
parser.add_argument("--jobs", nargs="+", help="for memory and samplers; default: all")
parser.add_argument("--typed", type=Path, help="for samplers: from prepare_samplers.py")
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument("--batch-size", type=int, default=BATCH_SIZE, help="for python")
parser.add_argument("--fanouts", default=",".join(map(str, FANOUTS)), help="for python")
parser.add_argument(
    "--limit",
    default="systemd-run --quiet --scope -p MemoryMax={gib}G",
    help="for disk: runs a command with so much memory in all",
)
args = parser.parse_args()
comparisons[args.comparison]()
