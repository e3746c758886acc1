"""The README's figures, from the other sections' samples. It is redrawn after every run."""

from collections.abc import Iterator

from harness import Case, Results, Workloads, table
from harness.cases import rounded

from . import importing, in_memory, out_of_core, samplers, tensors, training


def cases(_work: Workloads) -> Iterator[Case]:
    return iter([])


def tables(_results: Results) -> dict[str, str]:
    plain, drawn = Results("in_memory"), Results("samplers")
    batches = {
        "Sampling 125M edges in memory": in_memory.best(plain, "sample"),
        "The same, with features": in_memory.best(plain, "load"),
        "A 17 GiB graph in 4 GiB of memory": out_of_core.best(Results("out_of_core"), 4),
    }
    rows = [[job, own.median, peer.median, peer / own] for job, (own, peer) in batches.items()]

    def ratios(*jobs: str) -> list[float]:
        return [samplers.ratio(drawn, job) for job in jobs]

    def listed(values: list[float], between: str = "; ") -> str:
        return between.join(rounded(value, 2) for value in values)

    kinds = ratios("typed", "weighted", "replace", "temporal", "latest", "links")
    lookups = [tensors.ratio(Results("tensors"), state) for state in ["cold", "warm"]]
    others = [
        ["Typed, weighted, temporal and link sampling", listed([min(kinds), max(kinds)], " to ")],
        ["Uniform walks; node2vec", listed(ratios("walks", "node2vec"))],
        ["A training step in C", listed([training.step_ratio(Results("training"))])],
        ["Importing a 1.9 GB CSV", listed([importing.ratio(Results("importing"))])],
        ["100,000 rows of a mapped tensor, cold; warm", listed(lookups)],
    ]
    return {
        "headline-batches": table(["ms a batch", "Graphwell", "The best peer", "Ratio"], rows),
        "headline-others": table(["Job", "Times as fast as the best peer"], others),
    }
