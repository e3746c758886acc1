"""A long-lived process that times one library's ways of doing each case that it is sent."""

import json
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain, cycle, islice, repeat
from pathlib import Path
from typing import Any

from .cases import CASES, Case
from .graphs import Graph

THREADS = len(os.sched_getaffinity(0))
SLICES, SLICE_SECONDS = 3, 0.04

# An interface or a peer, its setting, and an endless iterator that does the work for each item,
# or else the times that were taken elsewhere.
Ways = Iterator[tuple[str, str, Iterator[Any] | list[float]]]


def epochs(loader: Iterable[Any]) -> Iterator[Any]:
    return chain.from_iterable(repeat(loader))


def on_workers(make_loader: Callable[..., Any]) -> Iterator[Any]:
    loader = make_loader(num_workers=THREADS, persistent_workers=True)
    try:
        yield from epochs(loader)
    finally:
        loader._iterator._shutdown_workers()  # Left to the collector, this waits for 10 s.


def calls(call: Callable[[], Any]) -> Iterator[Any]:
    return (call() for _ in repeat(None))


def on_threads(make: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """A batch on each thread: the peers' operators release the GIL."""
    import torch

    with ThreadPoolExecutor(THREADS, initializer=torch.set_num_threads, initargs=[1]) as pool:
        pending = deque(pool.submit(make, item) for item in islice(cycle(items), THREADS))
        try:
            for item in cycle(items):
                pending.append(pool.submit(make, item))
                yield pending.popleft().result()
        finally:
            torch.set_num_threads(THREADS)


def alone_and_on_threads(peer: str, make: Callable[[Any], Any], items: Iterable[Any]) -> Ways:
    yield peer, "one batch at a time", map(make, cycle(items))
    yield peer, "a batch on each thread", on_threads(make, items)


def _time(work: Iterator[Any], count: int) -> float:
    start = time.perf_counter()
    deque(islice(work, count), 1)  # Like a loop, it holds one item while the next is made.
    return (time.perf_counter() - start) / count


def measure(work: Iterator[Any]) -> list[float]:
    """Seconds an item. The warm-up also takes whatever was made ahead."""
    next(work)
    count = THREADS
    while (seconds := _time(work, count)) * count < SLICE_SECONDS / 2:
        count *= 2
    least = 4 if seconds < SLICE_SECONDS else 1  # A short slice may get only what was made ahead.
    count = THREADS * max(round(SLICE_SECONDS / seconds / THREADS), least)
    return [_time(work, count) for _ in range(SLICES)]


def settle() -> None:
    """Waits for this process's threads to sleep. OpenMP's spin for 200 ms after their work."""
    before = -1.0
    while time.process_time() - before > 0.001:
        before = time.process_time()
        time.sleep(0.01)


def serve(jobs: dict[str, Callable[[Case, Graph], Ways]]) -> None:
    """Answers each case's name on stdin with a line of JSON."""
    answers = os.fdopen(os.dup(1), "w", 1)
    os.dup2(2, 1)  # Some peers print.
    graph_of = cache(lambda name: Graph(Path(sys.argv[1], f"matrix-{name}")))
    print("[]", file=answers)
    for line in sys.stdin:
        case, times = CASES[line.strip()], []
        for name, setting, work in jobs.get(case.job, lambda *_: [])(case, graph_of(case.graph)):
            times.append((name, setting, work if isinstance(work, list) else measure(work)))
            del work  # Its threads and processes end here.
            settle()
        print(json.dumps(times), file=answers)
