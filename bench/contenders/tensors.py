"""Opening a tensor and looking rows up, beside NumPy: `tensors.py FILE open|cold|warm`.

Prints each library's quartiles in ms. The libraries take turns at every call."""

import json
import mmap
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import graphwell as gw
import numpy as np

REPEATS = {1: 201, 1000: 21, 100_000: 5}  # by rows
WARM_ROWS = 1 << 23
path, random = Path(sys.argv[1]), np.random.default_rng(0)
times: dict[str, list[float]] = {}


def clock(name: str, work: Callable[..., object], *arguments: Any) -> None:
    start = time.perf_counter()
    work(*arguments)
    times.setdefault(name, []).append(1e3 * (time.perf_counter() - start))


def opening() -> None:
    like = np.load(path, "r")
    for _ in range(1001):
        clock("graphwell", gw.open_tensor, path)
        clock("numpy", np.memmap, path, like.dtype, "r", like.offset, like.shape)


def map_randomly(file: Path) -> Any:
    rows = np.load(file, "r")
    rows.base.madvise(mmap.MADV_RANDOM)
    return rows


def cold() -> None:
    for count, repeats in REPEATS.items():
        for name, opener in [("graphwell", gw.open_tensor), ("numpy", map_randomly)] * repeats:
            with path.open() as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            rows = opener(path)
            clock(f"{name} {count}", rows.__getitem__, random.integers(len(rows), size=count))
            del rows  # Mapped pages would stay in the cache.


def warm() -> None:
    ours, theirs = gw.open_tensor(path), np.asarray(np.load(path, "r"))
    ours[:WARM_ROWS].max()
    theirs[:WARM_ROWS].max()
    lookups = [("graphwell", ours.__getitem__), ("numpy", partial(theirs.take, axis=0))]
    for count, repeats in REPEATS.items():
        for name, lookup in lookups * repeats * 5:
            clock(f"{name} {count}", lookup, random.integers(WARM_ROWS, size=count))


def normalize() -> None:
    out = Path(sys.argv[3])
    clock("graphwell", partial(gw.open_tensor(path).normalize, out, progress=False))


{"open": opening, "cold": cold, "warm": warm, "normalize": normalize}[sys.argv[2]]()
print(
    json.dumps({name: np.percentile(each, [25, 50, 75]).tolist() for name, each in times.items()})
)
