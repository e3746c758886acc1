"""Ranks that share one budget on L, and the cost model that docs/sizing.md takes from them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from harness import GIB, Case, Results, Workloads, contender, table

BATCHES, EPOCH, NODES_A_BATCH = 64, 1000, 525_000
RUNS = [(3.2, 1), (3.2, 2), (4, 1), (4, 2)]  # GiB of budget, and ranks
ALONE = "alone"
DISK, NETWORK = 7e9, 3e9  # bytes a second, that the examples assume


@dataclass
class Shape:
    nodes: float
    edges: float
    row_bytes: int
    featured: float = 1  # the share of the nodes

    @property
    def features(self) -> float:
        return self.nodes * self.featured * self.row_bytes

    @property
    def topology(self) -> float:
        return 8 * self.nodes + 4 * self.edges


L = Shape(28e6, 400e6, 512)
MAG = Shape(244.2e6, 2 * 1.73e9, 1536, 0.499)  # Only its papers have features.
IGB, IGB_HALVED = Shape(269.3e6, 4e9, 4096), Shape(269.3e6, 4e9, 2048)
EXAMPLES = [  # machines, and on each: GiB of budget, ranks and disks
    ("MAG240M", MAG, 1, 48, 1, 1),
    ("MAG240M", MAG, 1, 100, 4, 2),
    ("MAG240M", MAG, 2, 200, 4, 1),
    ("IGB-full", IGB, 1, 200, 4, 4),
    ("IGB-full as f16", IGB_HALVED, 1, 200, 4, 4),
    ("IGB-full as f16", IGB_HALVED, 1, 400, 8, 4),
    ("IGB-full as f16", IGB_HALVED, 2, 400, 8, 1),
]


def read_bytes(shape: Shape, machines: int, budget: float, ranks: int, batches: int) -> float:
    """For each batch, of all machines' disks."""
    free = budget - 2 * ranks * NODES_A_BATCH * (shape.row_bytes + 40)
    held = shape.topology < free / 4
    window = 0.8 * machines * (free - shape.topology * held)
    if window >= shape.features:
        return 0
    sharing = 1 / (NODES_A_BATCH * shape.row_bytes / (2 * window) + 1 / batches)
    wanted = sharing * NODES_A_BATCH * (shape.row_bytes + 8192)
    rows = shape.features * -math.expm1(-wanted / shape.features) / sharing
    group = min(0.15 * free / ranks / (20 * NODES_A_BATCH), 255)
    return rows + (0 if held else 1.5 * shape.topology / group)


def cases(work: Workloads) -> Iterator[Case]:
    run = partial(contender, "pyg", "graphwell_ranks", work.store("L"), tuned=False)
    for gib, ranks in RUNS:
        yield Case(f"{gib} {ranks}", partial(run, f"{gib}G", ranks, BATCHES), 1)
    yield Case(ALONE, partial(run, f"{RUNS[0][0]}G", 2, BATCHES // 4, ALONE), 1)


def tables(results: Results) -> dict[str, str]:
    def measured(gib: float, ranks: int, alone: bool = False) -> list[object]:
        got, single = results[ALONE if alone else f"{gib} {ranks}"], results[f"{gib} 1"]
        return [
            f"{gib} GiB",
            f"{ranks}, each sweeping alone" if alone else ranks,
            got["read_bytes"].median / GIB,
            got["read_bytes"] / single["read_bytes"],
            None if alone else read_bytes(L, 1, gib * GIB, ranks, BATCHES) / GIB,
            got["ms"],
            got["exchanging_ms"].median,
        ]

    def modelled(
        name: str, shape: Shape, machines: int, gib: int, ranks: int, disks: int
    ) -> list[object]:
        read = read_bytes(shape, machines, gib * GIB, ranks, EPOCH)
        sent = NODES_A_BATCH * shape.row_bytes * (1 - 1 / (machines * ranks))
        on_disk = shape.features / machines + shape.topology + 4 * shape.edges
        seconds = [read * ranks / (disks * DISK), sent / NETWORK]
        return [name, machines, gib, ranks, disks, on_disk / GIB, read / GIB or "0", *seconds]

    rows = [measured(*run) for run in RUNS] + [measured(RUNS[0][0], 2, True)]
    heads = ["Budget", "Ranks", "GiB read a batch", "Times one rank's", "The model's GiB"]
    setting = ["Graph", "Machines", "GiB of budget", "Ranks", "Disks", "GiB on disk"]
    costs = ["GiB read a batch", "s a step: disks", "s a step: exchange"]
    return {
        "ranks": table([*heads, "ms a batch", "Of that, exchanging"], rows),
        "sizing": table(setting + costs, (modelled(*example) for example in EXAMPLES)),
    }
