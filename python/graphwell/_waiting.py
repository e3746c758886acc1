"""Long C calls that Ctrl-C can stop.

Python handles signals only on its main thread, between calls. So a long call runs on another
thread while this one waits."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._values import empty

POLL_SECONDS, PATIENCE_SECONDS = 0.05, 0.5
# About half a second of a slow disk's random reads, or of copying: Ctrl-C waits no longer.
ROWS_AT_ONCE, BYTES_AT_ONCE = 1 << 15, 1 << 27


def _start(call: Callable[[], None]) -> "Future[None]":
    future: Future[None] = Future()

    def run() -> None:
        try:
            call()
            future.set_result(None)
        except Exception as error:  # noqa: BLE001 - raised again on the waiting thread
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def run_abandonable(call: Callable[[Any], None]) -> None:
    """Passes a gw_progress_fn to a call that changes nothing. After Ctrl-C the call is canceled,
    or else left to end by itself, and its result is freed."""
    stopping = threading.Event()
    future = _start(lambda: call(_native.Progress(lambda *_: not stopping.is_set())))
    try:
        future.result()
    finally:
        stopping.set()
        wait([future], PATIENCE_SECONDS)


def run_with_progress(call: Callable[[Any], None], *, show: bool) -> None:
    """Passes call a gw_progress_fn. After Ctrl-C, waits for the job to clean up."""
    from tqdm.auto import tqdm

    stopping = threading.Event()
    latest: list[Any] = ["starting", 0, 0]

    def on_progress(_context: int, stage: bytes, done: int, total: int) -> bool:
        latest[:] = stage.decode(), done, total
        return not stopping.is_set()

    future = _start(lambda: call(_native.Progress(on_progress)))
    try:
        with tqdm(
            disable=None if show else True,
            leave=False,
            delay=0.5,
            miniters=0,
            bar_format="{l_bar}{bar}| {elapsed}",
        ) as bar:
            while not wait([future], POLL_SECONDS).done:
                bar.desc, bar.n, bar.total = latest
                bar.update(0)
    finally:
        stopping.set()
        wait([future])
    future.result()


def look_up(
    call: Callable[[int, int, int], None],
    ids: NDArray[np.int64],
    shape: tuple[int, ...],
    dtype: Any,
) -> NDArray[Any]:
    """Has call(ids, count, rows) fill a row of this shape for each id, a piece at a time."""
    rows = empty(ids.shape + shape, np.dtype(dtype))
    count, start, out = ids.size, ids.ctypes.data, rows.ctypes.data
    width = rows.nbytes // max(count, 1)
    piece = min(4 * ROWS_AT_ONCE, BYTES_AT_ONCE // max(width, 1) + 1)
    for first in range(0, count, piece):
        call(start + first * ids.itemsize, min(piece, count - first), out + first * width)
    return rows
