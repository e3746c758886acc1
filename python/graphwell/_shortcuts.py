"""Small requests that repeat with other nodes, as in serving.

Putting options into C's terms takes longer than such a request, so it is done once."""

import marshal
import math
from ctypes import addressof
from dataclasses import replace
from typing import Any

from ._native import _core
from ._native import store as c_store
from ._recipe import Recipe, Seeds
from ._schema import Schema
from ._values import c_integer, to_numpy
from ._waiting import ROWS_AT_ONCE

_MOST_KEPT = 64
_STEPS_IN_MEMORY = 1 << 19  # More are worth starting a loader for.
_NAMED = str, tuple  # a split or a type


def quick_seeds(store: Schema, seeds: Seeds, recipe: Recipe) -> int:
    """The most seeds that Ctrl-C can wait for, once any derived arrays are built."""
    if seeds.kind == "walks":
        stored = c_store.store_describe(store.handle.pointer).contents.total_bytes
        steps = _STEPS_IN_MEMORY if stored < store.memory // 2 else ROWS_AT_ONCE
        return min(steps, store.memory // 512) // (seeds.walks.repeats * (seeds.walks.length + 1))
    widths = (
        max(store.max_degree if fanout < 0 else int(fanout) for fanout in hop)
        for hop in zip(*recipe.all_fanouts(), strict=False)
    )
    return ROWS_AT_ONCE // math.prod(len(store.edge_types) * width + 1 for width in widths)


def key_of(nodes: Any, *options: Any) -> bytes | None:
    """Options by value, since a caller may edit its lists. None if there can be no shortcut."""
    if nodes is None or isinstance(nodes, _NAMED):
        return None
    try:
        return marshal.dumps(options, 2)  # Later versions depend on the counts of references.
    except ValueError:
        return None


class Shortcut:
    def __init__(self, store: Schema, seeds: Seeds, recipe: Recipe) -> None:
        self.seeds, self.recipe = replace(seeds, items=None), recipe
        self._options = self.seeds.to_c(recipe)
        self._most = quick_seeds(store, seeds, recipe)

    def take(self, store: Schema, nodes: Any, seed: int) -> Any:
        """What `_core.store_batch` gives: None for nodes that have to go the long way."""
        handle, seed = store.handle, c_integer("seed", seed, 0, 64)
        return _core.store_batch(
            handle.address, addressof(self._options), seed, to_numpy(nodes), self._most
        )


class Shortcuts(dict[bytes | None, Shortcut]):
    def add(self, key: bytes | None, store: Any, seeds: Seeds, recipe: Recipe) -> None:
        """After a request has succeeded. What is derived from a written tensor is never kept."""
        derives_anew = store.mode != "r" and (recipe.weight_attr or recipe.time_attr)
        if key is None or key in self or derives_anew:
            return
        if len(self) >= _MOST_KEPT:
            self.clear()
        self[key] = Shortcut(store, seeds, recipe)
