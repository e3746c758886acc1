"""GraphZero's walks and fan-outs, on a file in its format. It leaves merging the nodes to NumPy."""

import sys
from functools import partial
from itertools import count, cycle
from typing import Any

import common
import graphzero
import numpy as np
from common import Timing, measure

arrays = common.Arrays(sys.argv[1])
graph = graphzero.Graph(str(arrays.beside(".gl")))


def plain() -> Timing:
    """A table of every node's place in the batch is several times as fast as np.unique."""
    places = np.full(graph.num_nodes, -1)

    def make(batch: Any) -> int:
        nodes = new = batch[0]
        places[new], sources = np.arange(len(new)), []
        for fanout in common.FANOUTS:
            drawn = graph.batch_random_fanout(new.tolist(), fanout).ravel()
            unseen = drawn[places[drawn] < 0]
            places[unseen] = numbers = np.arange(len(unseen))
            new = unseen[places[unseen] == numbers]
            places[new] = np.arange(len(nodes), len(nodes) + len(new))
            nodes = np.concatenate([nodes, new])
            sources.append(places[drawn])
        places[nodes] = -1
        return sum(map(len, sources))

    return measure(map(make, cycle(common.batches(arrays.seeds))), together=1)


def walks(method: Any, **options: float) -> Timing:
    starts = arrays.random.integers(0, graph.num_nodes, 1 << 14).tolist()
    sizes = (method(starts, common.WALK_LENGTH, **options).size for _ in count())
    return measure(sizes, together=1)


common.serve(
    {
        "plain": plain,
        "walks": partial(walks, graph.batch_random_walk_uniform),
        "node2vec": partial(walks, graph.batch_random_walk, **common.NODE2VEC),
    }
)
