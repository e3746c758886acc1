"""GraphZero's walks, on a file in its format that is written from the store's arrays."""

import tempfile
from functools import partial
from itertools import count
from typing import Any

import graphzero
import jobs
import numpy as np


def write_graph(file: Any) -> None:
    offsets, neighbors = jobs.load("offsets", np.int64), jobs.load("neighbors", np.int64)
    start = (64 + offsets.nbytes + 63) // 64 * 64
    sizes = [offsets.nbytes, neighbors.nbytes, 64, start, len(offsets) - 1, len(neighbors), 0]
    file.write(b"graphlit" + np.array(sizes, np.uint64).tobytes() + offsets.tobytes())
    file.seek(start)
    neighbors.tofile(file)


def walks(method: str, **options: float) -> dict[str, float]:
    with tempfile.NamedTemporaryFile(dir=jobs.args.store.parent) as file:
        write_graph(file)
        graph = graphzero.Graph(file.name)
        starts = jobs.random.integers(0, graph.num_nodes, jobs.WALKS // 32).tolist()
        walk = partial(getattr(graph, method), starts, jobs.WALK_LENGTH, **options)
        return jobs.measure(walk().size for _ in count())


jobs.run(
    {
        "walks": partial(walks, "batch_random_walk_uniform"),
        "node2vec": partial(walks, "batch_random_walk", **jobs.NODE2VEC),
    }
)
