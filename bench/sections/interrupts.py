"""How soon large commands end after Ctrl-C."""

import signal
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Case, Figures, Results, Workloads, evict, table
from harness.processes import COMMAND
from harness.workloads import import_options, remove

from .inference import weights

MOMENTS = [0.5, 1.5, 4]  # seconds after the start


def interrupt(store: Path, out: Path, arguments: list[object]) -> Figures:
    delays = []
    for moment in MOMENTS:
        evict(store)
        line = [COMMAND, *map(str, arguments), "--quiet"]
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
            time.sleep(moment)
            start = time.perf_counter()
            job.send_signal(signal.SIGINT)
        if job.returncode == -signal.SIGINT:
            delays.append(time.perf_counter() - start)
        elif job.returncode:
            raise subprocess.CalledProcessError(job.returncode, line)
        for left in [out, *out.parent.glob(f".{out.name}.*")]:
            remove(left)
    return {"seconds": delays}


def cases(work: Workloads) -> Iterator[Case]:
    store, out, small = work.store("L"), work.folder / "interrupted", "--memory=4G"
    jobs: dict[str, list[object]] = {
        "`import` of P": ["import", out, *import_options(work.files("P"))],
        "`export`": ["export", store, "--out", out],
        "`verify`": ["verify", store],
        "`walk`": ["walk", store, "--out", out],
        "`train --memory 4G`": ["train", store, small],
        "`bench --memory 4G`, with scratch": ["bench", store, small, "--scratch", work.folder],
        "`infer --memory 4G`": [
            "infer",
            store,
            small,
            "--load",
            weights(work),
            "--predictions",
            out,
        ],
    }
    for name, arguments in jobs.items():
        yield Case(name, partial(interrupt, store, out, arguments), 1)


def tables(results: Results) -> dict[str, str]:
    rows = [[name, results[name]["seconds"]] for name in results.recorded]
    return {"interrupts": table(["Command", "Seconds from Ctrl-C to its end"], rows)}
