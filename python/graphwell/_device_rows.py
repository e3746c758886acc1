"""Node tensors on a device: widened there, and with their hottest rows kept there."""

from bisect import bisect_left
from contextlib import closing
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ._epochs import Epochs, Position
from ._recipe import OmittedRows, Recipe, Seeds
from ._values import Indices

_MOST_BATCHES = 255  # Counts are bytes.


def as_stored(rows: NDArray[Any]) -> Any:
    if rows.dtype.kind == "V":
        return torch.from_numpy(rows.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(rows)


def widen(rows: Any) -> Any:
    """As the C library would: an int8 row begins with its float32 scale."""
    if rows.dtype != torch.int8:
        return rows.float()
    scales = rows[:, :4].clone(memory_format=torch.contiguous_format).view(-1).view(torch.float32)
    return rows[:, 4:] * scales[:, None]


def _hottest(epochs: Epochs, node_type: str, count: int) -> Indices:
    """By how many batches of a trial have them. The trial reads no features."""
    counts = np.zeros(epochs.store.node_types[node_type].count, np.uint8)
    recipe = replace(
        epochs.recipe, tensors=(), edge_tensors=(), borrowed={}, edge_ids=False, omitted=None
    )
    seeds = replace(epochs.seeds, batches=_MOST_BATCHES)
    drawn = 0
    if count < len(counts):
        trial = Epochs(epochs.store, recipe, seeds, epochs.batch_size, shuffle=True)
        with closing(trial.run(Position())) as batches:
            for batch in batches:
                counts[batch.node_types[node_type].n_id] += 1
                drawn += len(batch.node_types[node_type].n_id)
                if drawn > 16 * count:
                    break
    least = bisect_left(range(256), True, key=lambda n: int(np.count_nonzero(counts > n)) <= count)
    above = np.flatnonzero(counts > least)
    return np.union1d(above, np.flatnonzero(counts == least)[: count - len(above)])


class HeldRows:
    """The rows of a loader's largest tensor that its batches want most, as they are stored."""

    def __init__(self, epochs: Epochs, size: int, device: Any) -> None:
        store = epochs.store  # as it is now, and so as the epochs that omit the rows will see it
        self.source = store.handle
        name = max(epochs.recipe.tensors, key=lambda each: prod(store[each].shape))
        self.node_type, _, self.name = name.rpartition(":")
        recipe = Recipe(tensors=[name], edge_ids=False, keep_narrow=True)

        def rows_of(batch: Any) -> Any:
            return as_stored(batch.node_types[self.node_type].tensors[self.name])

        none = Seeds("nodes", self.node_type, np.empty(0, np.int64))
        empty = rows_of(store.sample_recipe(none, recipe))
        width = empty.shape[1:].numel() * empty.element_size() + 8  # with its node's index
        nodes = _hottest(epochs, self.node_type, size // width)
        self.omitted = OmittedRows(name, nodes)
        self._nodes = torch.from_numpy(nodes).to(device)
        self._rows = empty.new_empty((len(nodes), *empty.shape[1:]), device=device)
        piece = min(epochs.report()["plan"]["budget"] // 32, 64 << 20) // width + 1
        for batch in Epochs(store, recipe, replace(none, items=nodes), piece).run(Position()):
            first = int(batch.input_id[0])
            self._rows[first : first + batch.batch_size] = rows_of(batch)

    def merge(self, n_id: Any, others: Any) -> Any:
        """The rows for n_id, given those that are not held. It never waits for the device."""
        if len(others) == len(n_id):
            return others
        places = torch.searchsorted(self._nodes, n_id).clamp_(max=len(self._nodes) - 1)
        held = (self._nodes[places] == n_id).to(torch.uint8)
        missing = torch.argsort(held, stable=True)[: len(others)]
        return self._rows.index_select(0, places).index_copy_(0, missing, others)
