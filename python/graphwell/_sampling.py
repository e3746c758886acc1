"""A store's methods that sample one batch, now."""

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._native import loader as c_loader
from ._schema import Schema
from ._values import Indices, to_nodes
from ._waiting import ROWS_AT_ONCE, run_abandonable
from .batch import Batch, Recipe

_entropy = random.SystemRandom()


class Sampling(Schema):
    def neighbors(self, node: int) -> Indices:
        """The sources of the node's in-edges, ascending, with a repeat for each parallel edge."""
        batch = self.sample([node], [-1], tensors=(), edge_ids=False, seed=0)
        return np.sort(batch.n_id[batch.edge_index[0]])

    def sample(
        self,
        seeds: Any,
        num_neighbors: Sequence[int],
        *,
        replace: bool = False,
        tensors: Sequence[str] | None = None,
        edge_ids: bool = True,
        seed: int | None = None,
    ) -> Batch:
        """One batch, now. Without a seed, each call draws anew."""
        seed = _entropy.getrandbits(64) if seed is None else seed
        recipe = Recipe(
            num_neighbors,
            self.tensors if tensors is None else tensors,
            replace,
            edge_ids=edge_ids,
            seed=seed,
        )
        return self.sample_recipe(to_nodes(seeds, self.num_nodes), recipe)

    def sample_recipe(self, seeds: Indices, recipe: Recipe) -> Batch:
        store, batch = self.handle, _native.Handle(c_loader.batch_release)

        def sample() -> None:
            c_loader.store_sample(
                store.pointer, seeds.ctypes.data, seeds.size, recipe.to_c(), batch.pointer
            )

        widths = (self.max_degree if fanout < 0 else fanout for fanout in recipe.fanouts)
        if seeds.size * math.prod(width + 1 for width in widths) < ROWS_AT_ONCE:
            sample()
        else:
            run_abandonable(sample)
        return Batch(batch)
