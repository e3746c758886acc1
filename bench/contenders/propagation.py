"""One hop of the symmetrically normalised adjacency. SciPy starts from its finished matrix, and
Graphwell from the store."""

import sys
from collections.abc import Callable
from itertools import count
from typing import Any

import graphwell as gw
import numpy as np
import scipy.sparse
from common import Arrays, Timing, measure, serve

arrays, store = Arrays(sys.argv[1]), gw.open(sys.argv[1])
offsets, neighbors, slots, indices = map(arrays.load, ["offsets", "neighbors", "slots", "indices"])
x, degrees = arrays.load("x", np.float32), np.diff(offsets)
factors = (1 / np.sqrt(degrees.clip(1))).astype(np.float32)
ordered = scipy.sparse.csr_array((factors[neighbors] * factors.repeat(degrees), neighbors, offsets))
given, given_x = ordered[slots], x[slots]
given.indices = indices[given.indices]
np.testing.assert_allclose(
    gw.propagate(store, norm="symmetric")[:10000], given[:10000] @ given_x, atol=1e-5
)


def hops(hop: Callable[[], Any]) -> Callable[[], Timing]:
    return lambda: measure((len(hop()) for _ in count()), together=1, cap=15)


serve(
    {
        "graphwell": hops(lambda: gw.propagate(store, norm="symmetric")),
        "given": hops(lambda: given @ given_x),
        "ordered": hops(lambda: ordered @ x),
    }
)
