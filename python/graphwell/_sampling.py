"""A store's methods that sample one batch, now."""

import math
import random
from typing import Any

import numpy as np

from . import _native
from ._native import loader as c_loader
from ._recipe import Fanouts, Recipe, Seeds
from ._schema import EdgeTypeName, Schema
from ._values import Indices
from ._waiting import ROWS_AT_ONCE, run_abandonable
from .batch import Batch

_entropy = random.SystemRandom()


class Sampling(Schema):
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
        recipe = Recipe.of(self, num_neighbors, seed=seed, **options)
        return self.sample_recipe(Seeds.of_nodes(self, seeds, input_time), recipe)

    def _is_quick(self, seeds: Seeds, recipe: Recipe) -> bool:
        """Whether Ctrl-C can wait for it. Weights and times may have to be put in order first."""
        if seeds.items is None or seeds.kind != "nodes" or recipe.weight_attr or recipe.time_attr:
            return False
        widths = (
            max(self.max_degree if fanout < 0 else fanout for fanout in hop)
            for hop in zip(*recipe.all_fanouts(), strict=False)
        )
        types = len(self.edge_types)
        return seeds.items.size * math.prod(types * width + 1 for width in widths) < ROWS_AT_ONCE

    def sample_recipe(self, seeds: Seeds, recipe: Recipe) -> Batch:
        store, batch = self.handle, _native.Handle(c_loader.batch_release)

        def sample(progress: Any = None) -> None:
            options = seeds.to_c(recipe)
            if progress:
                options.progress = progress
            c_loader.store_batch(store.pointer, options, batch.pointer)

        if self._is_quick(seeds, recipe):
            sample()
        else:
            run_abandonable(sample)
        return Batch(batch, self, recipe, seeds)
