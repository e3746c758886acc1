"""Every job through each interface, beside the best peer, on graphs that nothing was tuned on.

Its workers, in bench/matrix, live through all the cases, since each takes seconds to start."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from harness import Case, Figures, Results, Samples, Workloads, table
from harness.cases import rounded
from harness.processes import BUILD, CHECKOUT, COMMAND, TUNED_MALLOC, python_of
from matrix import graphs
from matrix.cases import CASES

INTERFACES = ["C", "Command", "NumPy", "PyG", "DGL"]
WORKERS = [
    ("bench", "with_graphwell", "NumPy"),
    ("pyg", "with_graphwell", "PyG"),
    ("dgl", "with_graphwell", "DGL"),
    ("pyg", "with_pyg", ""),
    ("dgl", "with_dgl", ""),
]


def start(folder: Path, environment: str, module: str, interface: str) -> Any:
    line = [python_of(environment), "-W", "ignore", "-m", f"matrix.{module}", folder, interface]
    paths = os.pathsep.join(str(CHECKOUT / name) for name in ["python", "bench"])
    variables = {"PYTHONPATH": paths, "GRAPHWELL_BUILD": str(BUILD)}
    variables = os.environ | variables | ({} if interface else TUNED_MALLOC)
    pipe = subprocess.PIPE
    return subprocess.Popen(line, stdin=pipe, stdout=pipe, env=variables, text=True, bufsize=1)


def answer(worker: Any) -> Any:
    return json.loads(worker.stdout.readline() or sys.exit(f"{worker.args[4]} has failed"))


def run(workers: list[Any], folder: Path, name: str, is_last: bool) -> Figures:
    """Microseconds, by interface or by `peer: setting`."""
    if not workers:
        workers += [start(folder, *each) for each in WORKERS]
        for worker in workers:
            answer(worker)  # Nothing is timed while another still imports.
    graphs.load_into_cache(folder / f"matrix-{CASES[name].graph}" / "g.gw")
    figures = {}
    for worker in workers:
        print(name, file=worker.stdin)
        for who, setting, seconds in answer(worker):
            figures[who if worker.args[-1] else f"{who}: {setting}"] = [1e6 * x for x in seconds]
    while is_last and workers:
        workers.pop().communicate()
    return figures


def cases(work: Workloads) -> Iterator[Case]:
    names, workers = [], []
    for name, case in CASES.items():
        real = graphs.REAL.get(case.graph)
        if real and not (work.data and (work.data / real).exists()):
            print(f"  {name}: skipped, since the folder of real graphs lacks {real}")
            continue
        work.made(f"matrix-{case.graph}", partial(graphs.make, case.graph, work.data, COMMAND))
        names.append(name)
    for name in names:
        yield Case(name, partial(run, workers, work.folder, name, name == names[-1]), repeats=1)


def best_peer(times: dict[str, Samples], interface: str) -> str | None:
    """A framework's loader meets the peers that give the same objects, and the rest meet all."""
    prefix = f"{interface}:" if interface in {"PyG", "DGL"} else ""
    peers = [name for name in times if name not in INTERFACES and name.startswith(prefix)]
    return min(peers, key=times.__getitem__, default=None)


def tables(results: Results) -> dict[str, str]:
    def cell(times: dict[str, Samples], interface: str) -> str:
        peer = best_peer(times, interface)
        if interface not in times:
            return ""
        own = rounded(times[interface].median)
        if not peer:
            return own
        ratio = times[peer] / times[interface]
        return f"{own}, " + (f"{ratio:.1f}x" if ratio >= 2 else f"**{ratio:.1f}x**")

    rows = []
    for name in filter(results.__contains__, CASES):
        times = results[name]
        peer = str(best_peer(times, "C"))
        cells = [cell(times, interface) for interface in INTERFACES]
        shown = [cells[0] or cells[1], *cells[2:]]
        rows.append([name, *shown, f"{peer.partition(':')[0]}, {times[peer]}"])
    return {"matrix": table(["µs", "C or command", *INTERFACES[2:], "Fastest peer"], rows)}
