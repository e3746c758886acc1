"""Taking memory and the page cache away, and asking fio what the disk can do."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from contenders.common import THREADS, meminfo

from .cases import Figures
from .processes import CONTENDERS, expendable, run_json

GIB = 1 << 30


def evict(*paths: Path) -> None:
    os.sync()
    for path in paths:
        for each in path.iterdir() if path.is_dir() else [path]:
            with each.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def afresh(store: Path, run: Callable[[], Figures]) -> Callable[[], Figures]:
    """For Graphwell's warm cases. What a peer has read stays cached in small pages, and a mapping
    that fills the cache itself gets huge ones."""
    return lambda: evict(store) or run()


@contextmanager
def cold(gib: float, *paths: Path) -> Iterator[None]:
    """Leaves so much memory in all, page cache included, with none of these files in it.

    Another process holds the rest, which needs no privileges."""
    if meminfo("SwapTotal"):
        sys.exit("memory cannot be limited on a machine with swap: turn that off first")
    evict(*paths)
    if meminfo("MemAvailable") < gib * GIB:
        sys.exit(f"a case needs {gib} GiB of free memory")
    command = expendable(sys.executable, CONTENDERS / "ballast.py", int(gib * GIB))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as ballast:
        ballast.stdout.readline()
        yield
        if ballast.poll() is not None:
            raise MemoryError(f"the case needed more than {gib} GiB")


def disk_rates(path: Path) -> dict[str, float]:
    """With a deep queue on every core. Random reads are of a sector or a page: the faster."""

    def read(pattern: str, size: int, depth: int) -> dict[str, float]:
        options = f"--rw={pattern} --bs={size} --iodepth={depth} --numjobs={THREADS} --runtime=2"
        options += " --name=reads --readonly --direct=1 --ioengine=io_uring --group_reporting"
        options += f" --offset_increment={100 // THREADS}% --size={100 // THREADS}%"
        command = ["fio", f"--filename={path}", "--output-format=json", *options.split()]
        # In huge pages a request is one piece of memory, which a virtual disk serves far faster.
        return run_json(*command, GLIBC_TUNABLES="glibc.malloc.hugetlb=1")["jobs"][0]["read"]

    return {
        "sequential_bytes_per_second": read("read", 1 << 20, 16)["bw_bytes"],
        "random_reads_per_second": max(read("randread", size, 128)["iops"] for size in [512, 4096]),
    }
