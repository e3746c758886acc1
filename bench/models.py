"""Times training, propagation and inference beside their peers, and prints Markdown tables.

docs/benchmarks.md gives the method and the commands."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import graphwell as gw
import numpy as np
import scipy.sparse
from peers.common import FANOUTS, array_files

BENCH = Path(__file__).parent
GRAPHWELL = BENCH.parent / "build" / "graphwell"
# The peers allocate each batch anew, and are far slower unless glibc keeps that memory.
TUNED_MALLOC = [
    "MALLOC_MMAP_THRESHOLD_=4294967296",
    "MALLOC_TRIM_THRESHOLD_=17179869184",
    "MALLOC_ARENA_MAX=1",
]


def run_json(*command: Any) -> Any:
    return json.loads(subprocess.check_output(list(map(str, command))))


def race(unit: str, contenders: dict[str, Callable[[], float]]) -> None:
    """Takes turns, so that a change in the machine's speed falls on all alike."""
    rounds = [[measure() for measure in contenders.values()] for _ in range(args.repeats)]
    columns = list(zip(*rounds, strict=True))
    print(f"| | {unit} | range | times the first |\n|---|---|---|---|")
    for name, runs in zip(contenders, columns, strict=True):
        median = statistics.median(runs)
        ratio = median / statistics.median(columns[0])
        print(f"| {name} | {median:.4g} | {min(runs):.4g}-{max(runs):.4g} | {ratio:.2f} |")


def own_step() -> float:
    model = ["--hidden=256", "--dropout=0.5", "--fanouts", ",".join(map(str, FANOUTS))]
    limits = ["--batches=20", "--epochs=2", "--eval-fanouts=0"]
    result = run_json(GRAPHWELL, "train", args.store, "--json", "--quiet", *model, *limits)
    return float(1e3 * result["report"]["seconds"] / result["report"]["batches"])


def peer_step(setting: str) -> Callable[[], float]:
    peer, _, name = setting.partition(":")
    script = [args.envs / peer / "bin" / "python", BENCH / "peers" / f"train_{peer}.py", args.store]
    command = ["env", *TUNED_MALLOC, *script, "--setting", name, "--warm-up=3", "--batches=10"]
    return lambda: float(run_json(*command)["ms_per_batch"])


def step() -> None:
    race("ms a step", {"Graphwell": own_step, **{name: peer_step(name) for name in args.peers}})


def seconds_of(job: Callable[[], Any]) -> Callable[[], float]:
    def measure() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return measure


def propagate() -> None:
    """SciPy starts from the normalised matrix, and Graphwell from the store."""
    files = array_files(args.store, "train")
    offsets, neighbors, slots, x = (
        np.load(files[name]) for name in ["offsets", "neighbors", "slots", "x"]
    )
    degrees = np.diff(offsets).astype(np.int32)
    factors = (1 / np.sqrt(degrees.clip(1))).astype(np.float32)
    weights = factors[neighbors] * factors.repeat(degrees)
    ordered = scipy.sparse.csr_array((weights, neighbors.view(np.int32), offsets.astype(np.int32)))
    given, given_x = ordered[slots], x[slots]
    given.indices = np.argsort(slots).astype(np.int32)[given.indices]
    store = gw.open(args.store)
    rows = gw.propagate(store, norm="symmetric")
    np.testing.assert_allclose(rows[:10000], given[:10000] @ given_x, atol=1e-5)
    contenders = {
        "Graphwell": lambda: gw.propagate(store, norm="symmetric"),
        "SciPy, nodes as given": lambda: given @ given_x,
        "SciPy, nodes in the store's order": lambda: ordered @ x,
    }
    race("s a hop", {name: seconds_of(job) for name, job in contenders.items()})


def cold(*command: Any) -> Any:
    for path in args.store.iterdir():
        descriptor = os.open(path, os.O_RDONLY)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(descriptor)
    return run_json(*shlex.split(args.limit), GRAPHWELL, *command, "--json", "--quiet")


def infer() -> None:
    """The batches are only loaded, which flatters them. This adds a tensor to the store."""
    whole = cold("infer", args.store, "--load", args.weights, "--out=inferred", "--replace")
    sample = ["--fanouts", ",".join(["-1"] * args.layers), "--batch-size", args.batch_size]
    batch = cold("bench", args.store, *sample, "--batches", args.batches)
    estimate = batch["ms_per_batch"] / 1e3 * whole["nodes"] / args.batch_size
    print("| | seconds | times the first |\n|---|---|---|")
    print(f"| Layer by layer | {whole['seconds']:.1f} | 1 |")
    print(f"| Full-neighbour batches | {estimate:.0f} | {estimate / whole['seconds']:.0f} |")


comparisons = {"step": step, "propagate": propagate, "infer": infer}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("comparison", choices=comparisons)
parser.add_argument("store", type=Path)
parser.add_argument("--repeats", type=int, default=3)
options = parser.add_argument_group("step")
options.add_argument("--envs", type=Path, default=BENCH.parent / "build" / "envs")
options.add_argument("--peers", nargs="+", default=["dgl:classic-0", "pyg:sparse-1"])
options = parser.add_argument_group("infer")
options.add_argument("--weights", type=Path)
options.add_argument("--layers", type=int, default=2, help="that the weights have")
options.add_argument("--batch-size", type=int, default=1024)
options.add_argument("--batches", type=int, default=32)
options.add_argument("--limit", default="systemd-run --quiet --scope -p MemoryMax=4G")
args = parser.parse_args()
comparisons[args.comparison]()
