"""The best that we could do for a peer whose graph does not fit in memory.

Its files are mapped with MADV_RANDOM. The page cache starts full of the pages that are wanted most,
and enough threads gather the rows to keep the disk's queue deep."""

import mmap
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from common import BATCH_SIZE, Arrays, Timing, measure, meminfo, on_threads

PIECE = 1 << 17  # Some devices read no further ahead than this.
GATHERERS = 64
MOST_ROWS = 600_000
SPARE_BYTES = 1 << 28
warnings.filterwarnings("ignore", "The given NumPy array is not writable")


def map_randomly(arrays: Arrays, name: str) -> tuple[mmap.mmap, Any]:
    header = arrays.mapped(name)
    with arrays.files[name].open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    mapping.madvise(mmap.MADV_RANDOM)
    return mapping, np.frombuffer(mapping, header.dtype, offset=header.offset).reshape(header.shape)


def fill_cache(mapping: mmap.mmap, pieces: Any, room: int) -> int:
    """Reads and maps the first of these pieces. Returns the room that is left."""
    pieces = np.sort(pieces[: max(room // PIECE, 0)]).tolist()
    pages = np.frombuffer(mapping, np.uint8)
    for coming, piece in zip(pieces + [0] * 256, [0] * 256 + pieces, strict=True):
        mapping.madvise(mmap.MADV_WILLNEED, coming * PIECE, PIECE)
        pages[piece * PIECE : (piece + 1) * PIECE : mmap.PAGESIZE].max()
    return room - len(pieces) * PIECE


def measure_mapped(arrays: Arrays, sampler: Callable[[Any, Any], Callable[[Any], Any]]) -> Timing:
    """sampler takes the offsets and the neighbours, and gives a function from seeds to nodes."""
    torch.set_num_threads(1)
    offsets = arrays.mapped("offsets").astype(np.int32)
    (edge_pages, neighbors), (row_pages, x) = (map_randomly(arrays, n) for n in ["neighbors", "x"])
    sample = sampler(torch.from_numpy(offsets), torch.from_numpy(neighbors.view(np.int32)))
    x, rows = torch.from_numpy(x), torch.zeros(MOST_ROWS, x.shape[1])
    # A node is drawn about as often as it has edges.
    wanted = np.diff(offsets[:: PIECE // x[0].nbytes]).argsort()[::-1]
    room = meminfo("MemAvailable") - SPARE_BYTES
    room = fill_cache(edge_pages, np.arange(len(edge_pages) // PIECE), room)
    fill_cache(row_pages, wanted, room)

    def gather(nodes: Any, out: Any) -> None:
        torch.index_select(x, 0, nodes, out=out)

    def sizes() -> Iterator[int]:
        with ThreadPoolExecutor(GATHERERS) as pool:
            for nodes in on_threads(sample, seeds):
                list(pool.map(gather, nodes.chunk(GATHERERS), rows[: len(nodes)].chunk(GATHERERS)))
                yield len(nodes)

    seeds = torch.from_numpy(arrays.seeds).split(BATCH_SIZE)
    return measure(sizes(), seconds=1, together=1, cap=25)
