"""What PyG's loaders share: the habits of a torch DataLoader, on a C loader."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from .._epochs import Epochs, Position
from .._feeder import Feeder, Move
from .._ranks import Ranks
from .._recipe import Recipe, Seeds
from .._torch import can_read_ahead, draw_epoch, gathering, refuse
from .._values import Indices, to_integers
from ..batch import Batch
from ._batches import Converter
from ._source import Fields, Source


class BaseLoader(DataLoader):  # type: ignore[misc]
    transform: Callable[[Any], Any] | None = None
    transform_sampler_output: Callable[[Any], Any] | None = None

    def _start(
        self,
        source: Source,
        recipe: Recipe,
        seeds: Seeds,
        count: int,
        replay: bool,
        kwargs: dict[str, Any],
    ) -> None:
        collate_fn = kwargs.pop("collate_fn", None)  # Lightning passes a loader's own back to it.
        own = isinstance(getattr(collate_fn, "__self__", None), BaseLoader)
        refuse(collate_fn=collate_fn is not None and not own)
        kwargs.pop("dataset", None)
        self.distributed = bool(kwargs.pop("distributed", False))
        self._ranks = Ranks.of(self.distributed)
        self._feeder = Feeder.of(kwargs.pop("device", None), kwargs.pop("device_cache", None))
        if replay or seeds.kind == "saint":  # Some of its draws do not depend on the epoch.
            (seed,) = self._ranks.agree(draw_epoch(kwargs.get("generator")))
            recipe = replace(recipe, seed=seed)
        self.data = source.data
        self._source, self._recipe, self._seeds, self._replay = source, recipe, seeds, replay
        self._shuffle = kwargs.get("shuffle") or False
        self._user_order = any(kwargs.get(key) is not None for key in ["sampler", "batch_sampler"])
        self._epochs: Epochs | None = None
        self._state: tuple[Position, Indices | None, int] | None = None
        self._resuming = False
        DataLoader.__init__(self, range(count), collate_fn=self.collate_fn, **kwargs)
        refuse(batch_size=self.batch_sampler is None, replay=replay and self._user_order)
        if self.distributed and self._user_order:
            raise NotImplementedError(
                "distributed=True divides the seeds itself, and cannot honour a sampler"
            )
        if not self._user_order:
            self._prepare(self._converter(), None, self._seeds_in_batch())

    def __len__(self) -> int:
        if not self.distributed:
            return int(super().__len__())
        return (
            self._epochs or self._prepare(self._converter(), None, self._seeds_in_batch())
        ).length

    def _seeds_in_batch(self) -> int:
        return int(self.batch_size)

    def _seeds_at(self, positions: Indices) -> Seeds:
        return self._seeds.at(positions)

    def _describe_input(self, batch: Batch, input_id: Indices) -> tuple[Any, dict[Any, Any]]:
        """The metadata of PyG's sampler, and the fields about the input, by node or edge type."""
        del batch, input_id
        return None, {}

    def _converter(self) -> Converter:
        graph, recipe = self._source.graph, self._recipe
        return Converter(
            graph,
            self.data,
            Fields(graph, self.data),
            recipe.edge_ids,
            recipe.subgraph_type == "bidirectional",
            self.transform_sampler_output,
        )

    def _recipe_for(self, converter: Converter) -> Recipe:
        return gathering(self._recipe, converter.fields.nodes, converter.fields.edges)

    def _prepare(self, converter: Converter, order: Indices | None, batch_size: int) -> Epochs:
        store, recipe = converter.graph.store, self._recipe_for(converter)
        if self._feeder:
            recipe = self._feeder.adapt(recipe, store)
        if order is not None:
            self._epochs = Epochs(store, recipe, self._seeds_at(order), batch_size)
        elif self._epochs is None:
            settings = self._shuffle, self.drop_last, self._replay, self._ranks
            self._epochs = Epochs(store, recipe, self._seeds, batch_size, *settings)
        self._epochs = self._epochs.following(recipe)
        return self._epochs

    def _draw_order(self) -> tuple[Indices | None, int]:
        """The positions that the user's sampler gives for this epoch, and their batch size."""
        if not self._user_order:
            return None, self._seeds_in_batch()
        batches = [to_integers(batch) for batch in self.batch_sampler] or [np.empty(0, np.int64)]
        size = len(batches[0])
        if any(len(batch) != size for batch in batches[:-1]) or len(batches[-1]) > size:
            raise NotImplementedError(
                "Graphwell cannot honour a batch_sampler whose batches differ in size"
            )
        return np.concatenate(batches), max(size, 1)

    def __iter__(self) -> Iterator[Any]:
        if self._state is None or not self._resuming:
            self._state = Position(draw_epoch(self.generator)), *self._draw_order()
        self._resuming = False
        position, order, batch_size = self._state
        position.epoch, position.batch = self._ranks.agree(position.epoch, position.batch)
        converter = self._converter()
        epochs = self._prepare(converter, order, batch_size)
        convert = partial(self._to_data, converter, order)
        # Unlike a loop, map keeps no batch alive while the next is being made.
        if not self._feeder:
            return map(self._finish, map(convert, epochs.run(position)))

        def stage(batch: Batch, move: Move) -> Any:
            return convert(batch).apply(move)

        self._epochs = epochs = self._feeder.fill_cache(epochs)
        ahead = can_read_ahead(epochs.store, converter.fields.nodes, converter.fields.edges)
        return map(self._finish, self._feeder.feed(epochs, position, stage, ahead))

    def _to_data(self, converter: Converter, order: Indices | None, batch: Batch) -> Any:
        input_id = batch.input_id if order is None else order[batch.input_id]
        metadata, described = self._describe_input(batch, input_id)
        out = converter.convert(batch, metadata)
        if self.distributed:
            out.padding = batch.padding
        for key, values in described.items():
            storage = out[key] if self._source.typed and key is not None else out.stores[0]
            storage._mapping.update({name: x for name, x in values.items() if x is not None})
        return out

    def _finish(self, out: Any) -> Any:
        out = self.transform(out) if self.transform else out
        pins = self.pin_memory and not self._feeder and torch.cuda.is_available()
        return out.pin_memory() if pins else out

    def collate_fn(self, index: Any) -> Any:
        """The batch for these positions in the input, as `loader(index)` gives it."""
        order, converter = to_integers(index), self._converter()
        recipe = replace(self._recipe_for(converter), seed=draw_epoch(self.generator))
        batch = converter.graph.store.sample_recipe(self._seeds_at(order), recipe)
        out = self._to_data(converter, order, batch)
        return self._finish(out.to(self._feeder.device) if self._feeder else out)

    def filter_fn(self, out: Any) -> Any:
        return out

    def __call__(self, index: Any) -> Any:
        return self.collate_fn(index)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def state_dict(self) -> dict[str, Any]:
        """Where the current epoch stands; empty between epochs."""
        if self._state is None or self._state[0].batch == len(self):
            return {}
        position, order, batch_size = self._state
        return {
            **asdict(position),
            "order": None if order is None else torch.tensor(order),
            "batch_size": batch_size,
            "seed": self._recipe.seed,
            **self._ranks.state(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next loop yields the rest of that epoch."""
        self._state, self._resuming = None, bool(state)
        if state:
            order = None if state["order"] is None else to_integers(state["order"])
            if (order is not None) != self._user_order or (
                order is None and state["batch_size"] != self._seeds_in_batch()
            ):
                raise ValueError("the state is from a loader with another sampler or batch size")
            self._ranks.check_state(state)
            self._recipe = replace(self._recipe, seed=state["seed"])
            self._state = Position.from_state(state), order, state["batch_size"]

    def report(self) -> dict[str, Any]:
        """The memory plan, and where the latest epoch's time went."""
        return self._epochs.report() if self._epochs else {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_epochs": None}
