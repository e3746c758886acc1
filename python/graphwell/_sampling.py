"""A store's methods that sample one batch, now."""

import random
from ctypes import addressof
from typing import Any

import numpy as np

from . import _native
from ._native import _core
from ._recipe import Fanouts, Recipe, Seeds
from ._schema import EdgeTypeName, Schema
from ._shortcuts import Shortcuts, key_of, quick_seeds
from ._values import Indices
from ._waiting import run_abandonable
from .batch import Batch

_entropy = random.SystemRandom()


class Sampling(Schema):
    def _describe(self, handle: _native.Handle) -> None:
        super()._describe(handle)
        self._shortcuts = Shortcuts()

    def neighbors(self, node: int, edge_type: EdgeTypeName = None) -> Indices:
        """The sources of the node's in-edges, ascending, with a repeat for each parallel edge."""
        kind = self.edge_type(edge_type)
        seeds = Seeds.of_nodes(self, (kind.destination, [node]))
        batch = self.sample_recipe(seeds, Recipe({kind.name: [-1]}, edge_ids=False))
        edges = batch.edge_types[kind.source, kind.relation, kind.destination]
        return np.sort(batch.node_types[kind.source].n_id[edges.edge_index[0]])

    def sample(
        self,
        seeds: Any,
        num_neighbors: Fanouts,
        *,
        input_time: Any = None,
        seed: int | None = None,
        **options: Any,
    ) -> Batch:
        """One batch, now, with NeighborLoader's options. Without a seed, each call draws anew."""
        seed = _entropy.getrandbits(64) if seed is None else seed
        key = key_of(seeds, "sample", num_neighbors, options) if input_time is None else None
        if (known := self._shortcuts.get(key)) and (fields := known.take(self, seeds, seed)):
            return Batch(fields, self, known.recipe, known.seeds)
        recipe = Recipe.of(self, num_neighbors, seed=seed, **options)
        listed = Seeds.of_nodes(self, seeds, input_time)
        batch = self.sample_recipe(listed, recipe)
        self._shortcuts.add(key, self, listed, recipe)
        return batch

    def _is_quick(self, seeds: Seeds, recipe: Recipe) -> bool:
        """Whether Ctrl-C can wait for it. Weights and times may have to be put in order first."""
        if seeds.items is None or seeds.kind != "nodes" or recipe.weight_attr or recipe.time_attr:
            return False
        return seeds.items.size <= quick_seeds(self, seeds, recipe)

    def sample_recipe(self, seeds: Seeds, recipe: Recipe) -> Batch:
        store, fields = self.handle, []

        def sample(progress: Any = None) -> None:
            options = seeds.to_c(recipe)
            if progress:
                options.progress = progress
            fields.extend(_core.store_batch(store.address, addressof(options), options.sample.seed))

        if self._is_quick(seeds, recipe):
            sample()
        else:
            run_abandonable(sample)
        return Batch(fields, self, recipe, seeds)
