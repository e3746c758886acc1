"""store.sample for one seed, as a server would call it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Case, Figures, Results, Workloads, cold, contender, table

WORKLOADS, MEMORY = ["P", "L"], 4


def run(store: Path) -> Figures:
    with cold(MEMORY, store):
        return contender("bench", "graphwell_batches", store, "first", "again", tuned=False)


def cases(work: Workloads) -> Iterator[Case]:
    for workload in WORKLOADS:
        yield Case(workload, partial(run, work.store(workload)), 1)


def tables(results: Results) -> dict[str, str]:
    rows = [[name, results[name]["first"], results[name]["again"]] for name in WORKLOADS]
    return {"latency": table([f"ms a seed in {MEMORY} GiB", "First time", "Again"], rows)}
