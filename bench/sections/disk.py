"""The disk's rates, by graphwell bench and by fio."""

from collections.abc import Iterator

from contenders.common import Arrays
from harness import GIB, Case, Results, Workloads, disk_rates, graphwell, table

OWN, FIO = "`graphwell bench`", "`fio`"


def cases(work: Workloads) -> Iterator[Case]:
    store, least = work.store("L"), ["--job=sample", "--fanouts=0", "--batches=1"]
    yield Case(OWN, lambda: graphwell("bench", store, *least, "--disk=yes")["disk"])
    yield Case(FIO, lambda: disk_rates(Arrays(store).files["x"]))


def tables(results: Results) -> dict[str, str]:
    rows = [
        [
            tool,
            results[tool]["sequential_bytes_per_second"].map(lambda rate: rate / GIB),
            results[tool]["random_reads_per_second"],
        ]
        for tool in [OWN, FIO]
    ]
    return {"disk": table(["By", "GiB a second in sequence", "Random reads a second"], rows)}
