"""Batches of L against the memory that the machine has: the headline plot."""

import json
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import graphwell as gw
import matplotlib.figure
import numpy as np
from contenders.common import BATCH_SIZE, FANOUTS, Arrays
from harness import (
    DOCS,
    GIB,
    Case,
    Figures,
    Results,
    Samples,
    Workloads,
    cold,
    contender,
    disk_rates,
    evict,
    graphwell,
    table,
)
from harness.cases import rounded

ALL = 23  # GiB: where the plot puts a machine that holds L. Nothing is taken away there.
BATCHES = {1: 16, 2: 32, 4: 64, 8: 128, 16: 274, ALL: 274}  # Graphwell's, by GiB
PEERS = {"pyg": "pyg-lib", "dgl": "GraphBolt"}
IDEAL = "Ideal row reader"
VARIANTS = {  # GiB, and options
    "`--io mmap`": (4, ["--batches=64", "--io=mmap"]),
    "10 GiB of scratch": (4, ["--batches=128", "--scratch={}", "--scratch-size=10G"]),
    "`--seeds local`": (4, ["--batches=128", "--seeds=local"]),
    "a second epoch": (16, ["--warm"]),
}


def own(store: Path, gib: int, *options: str) -> Figures:
    evict(store)
    with nullcontext() if gib == ALL else cold(gib):
        result = graphwell("bench", store, *options, *["--warm"] * (gib == ALL))
    return result | result.get("disk", {})


def peer(store: Path, name: str, gib: int) -> Figures:
    job = "load operator" if gib == ALL else "mapped"
    try:
        with nullcontext() if gib == ALL else cold(gib, store):
            return {"ms_per_batch": contender(name, f"{name}_batches", store, job)[job]}
    except MemoryError:
        print(f"  {name} ran out of memory in {gib} GiB")
        return {}


def count_misses(store: Path, out: Path) -> None:
    """A batch's rows that miss a cache of each size, chosen with hindsight from a whole epoch."""
    with gw.open(store) as graph:
        options = {"batch_size": BATCH_SIZE, "shuffle": True, "tensors": [], "edge_ids": False}
        loader = gw.NeighborLoader(graph, FANOUTS, "train", **options)
        uses = np.zeros(graph.num_nodes, np.int16)
        for batch in loader:
            uses[batch.n_id] += 1
        uses, rows = np.sort(uses)[::-1], GIB // graph["x"][0].nbytes
        out.write_text(json.dumps({m: uses[m * rows :].sum() / len(loader) for m in BATCHES}))


def ideal(store: Path, misses: Path) -> Figures:
    rate = disk_rates(Arrays(store).files["x"])["random_reads_per_second"]
    return {gib: 1e3 * rows / rate for gib, rows in json.loads(misses.read_text()).items() if rows}


def cases(work: Workloads) -> Iterator[Case]:
    store = work.store("L")
    misses = work.made("L-misses.json", partial(count_misses, store))
    yield Case(IDEAL, partial(ideal, store, misses))
    for gib, batches in BATCHES.items():
        yield Case(f"Graphwell {gib}", partial(own, store, gib, f"--batches={batches}"), 2)
        for name in PEERS:
            yield Case(f"{name} {gib}", partial(peer, store, name, gib), 1)
    for name, (gib, options) in VARIANTS.items():
        yield Case(
            name, partial(own, store, gib, *(each.format(work.folder) for each in options)), 1
        )


def curves(results: Results) -> dict[str, dict[int, Samples]]:
    def curve(case: str) -> dict[int, Samples]:
        measured = [gib for gib in BATCHES if f"{case} {gib}" in results]
        points = {gib: results[f"{case} {gib}"].get("ms_per_batch") for gib in measured}
        return {gib: samples for gib, samples in points.items() if samples}

    return {
        "Graphwell": curve("Graphwell"),
        **{label: curve(name) for name, label in PEERS.items()},
        IDEAL: {int(gib): samples for gib, samples in results[IDEAL].items()},
    }


def best(results: Results, gib: int) -> tuple[Samples, Samples | None]:
    """Graphwell's times, and those of the fastest peer that ran."""
    lines = curves(results)
    peers = [lines[label][gib] for label in PEERS.values() if gib in lines[label]]
    return lines["Graphwell"][gib], min(peers, default=None)


def label_of(gib: int) -> str:
    return "All fits" if gib == ALL else f"{gib} GiB"


def plot(lines: dict[str, dict[int, Samples]]) -> None:
    figure = matplotlib.figure.Figure((7.2, 4), layout="constrained")
    axes = figure.subplots(subplot_kw={"xscale": "log", "yscale": "log"})
    styles = [("#0072b2", "o-"), ("#d55e00", "s-"), ("#009e73", "^-"), ("#777777", ":")]
    for (name, points), (color, style) in zip(lines.items(), styles, strict=True):
        places = [32 if gib == ALL else gib for gib in points]
        medians = [samples.median for samples in points.values()]
        spread = [[pick(samples.values) for samples in points.values()] for pick in [min, max]]
        axes.plot(places, medians, style, color=color, label=name)
        axes.fill_between(places, *spread, color=color, alpha=0.15, linewidth=0)
        for place in zip(places, medians, strict=True) if name == "Graphwell" else []:
            below = {"xytext": (0, -20), "textcoords": "offset points", "ha": "center"}
            axes.annotate(rounded(place[1]), place, color=color, **below)
    axes.set_xticks([32 if gib == ALL else gib for gib in BATCHES], map(label_of, BATCHES))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.tick_params(axis="x", which="minor", bottom=False)
    axes.set(xlabel="Memory of the machine, page cache included", ylabel="ms a batch", ylim=10)
    axes.set_title("Loading batches from a 17 GiB graph on two cores (lower is better)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(DOCS / "memory.png", dpi=110)


def tables(results: Results) -> dict[str, str]:
    def compared(gib: int) -> list[object]:
        ours, theirs = best(results, gib)
        cells = [
            points.get(gib, "" if name == IDEAL else "not measured")
            for name, points in lines.items()
        ]
        return [label_of(gib), *cells, theirs and theirs / ours]

    def traffic(name: str, case: str) -> list[object]:
        if case not in results:
            return [name, "", "not measured"]
        got = {figure: samples.median for figure, samples in results[case].items()}
        sizes = ["read_bytes_per_batch", "written_bytes_per_batch", "peak_memory"]
        share = f"{got['share_of_sequential']:.0%}"
        cells = [round(got[size] / GIB, 2) for size in sizes]
        return [name, int(got["batches"]), got["ms_per_batch"], share, *cells]

    lines = curves(results)
    plot(lines)
    rows = [traffic(label_of(gib), f"Graphwell {gib}") for gib in BATCHES if gib != ALL]
    rows += [traffic(f"{gib} GiB, {name}", name) for name, (gib, _) in VARIANTS.items()]
    heads = ["Graphwell on L", "Batches", "ms a batch", "Of the disk's rate"]
    return {
        "out-of-core": table(["ms a batch on L", *lines, "Ratio"], map(compared, BATCHES)),
        "traffic": table([*heads, "GiB read", "GiB written", "Peak GiB"], rows),
    }
