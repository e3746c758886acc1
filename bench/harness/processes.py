"""Every contender runs in a process of its own."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.setdefault("GRAPHWELL_BUILD", str(CHECKOUT / "build")))
ENVS = Path(os.environ.get("GRAPHWELL_ENVS", CHECKOUT / "build" / "envs"))
os.environ["DGLBACKEND"] = "pytorch"  # Or else DGL's first run prints among the results.
CONTENDERS = CHECKOUT / "bench" / "contenders"
COMMAND = BUILD / "graphwell"
# The peers allocate each batch anew. Unless glibc keeps that memory, page faults double their time.
TUNED_MALLOC = {
    "MALLOC_MMAP_THRESHOLD_": str(4 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(16 << 30),
    "MALLOC_ARENA_MAX": "1",
}


def python_of(environment: str) -> Path:
    return ENVS / environment / "bin" / "python"


def expendable(*command: object) -> list[str]:
    """If memory runs out, the kernel ends this command before any other."""
    return ["choom", "-n", "1000", "--", *map(str, command)]


def run_json(*command: object, **variables: str) -> Any:
    return json.loads(subprocess.check_output(expendable(*command), env=os.environ | variables))


def graphwell(*arguments: object) -> Any:
    return run_json(COMMAND, *arguments, "--json", "--quiet")


def contender(environment: str, script: str, *arguments: object, tuned: bool = True) -> Any:
    return run_json(
        python_of(environment),
        CONTENDERS / f"{script}.py",
        *arguments,
        PYTHONPATH=str(CHECKOUT / "python"),
        **(TUNED_MALLOC if tuned else {}),
    )


def timed(*command: object) -> dict[str, float]:
    """A whole command's time, peak memory and disk traffic, as the kernel counts them."""
    os.sync()
    # A child of this process would start with its peak.
    with tempfile.NamedTemporaryFile("r") as usage:
        counted = expendable("time", "--format=%U %M %I %O", "--output", usage.name, *command)
        start = time.perf_counter()
        subprocess.check_call(counted, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        own, peak, read, written = map(float, usage.read().split())
    sizes = {"peak_memory": peak * 1024, "read_bytes": read * 512, "written_bytes": written * 512}
    return {"seconds": seconds, "user_seconds": own, **sizes}
