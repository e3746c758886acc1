"""Batches on a device. Each is copied while the model works on the one before."""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from ._copiers import Copier, copier_for
from ._device_rows import HeldRows, as_stored, widen
from ._epochs import Epochs, Position
from ._recipe import Recipe
from ._values import Size, c_size
from .batch import Batch
from .store import Store

Move = Callable[[Any], Any]


@dataclass
class _Flight:
    """A batch on its way. It keeps its block out of the ring until the copies are done."""

    batch: Batch
    copier: Copier
    mark: Any = None
    staged: Any = None
    tensors: list[Any] = field(default_factory=list)

    def move(self, tensor: Any) -> Any:
        self.tensors.append(self.copier.copy(tensor))
        return self.tensors[-1]

    def move_nodes(self, narrow: list[tuple[str, str]], held: HeldRows | None) -> None:
        """Puts the node tensors on the device, whole and wide."""
        parts = self.batch.node_types
        for part in parts.values():
            part.tensors.update({k: self.move(as_stored(x)) for k, x in part.tensors.items()})
        if held:
            tensors = parts[held.node_type].tensors
            n_id = self.move(torch.from_numpy(parts[held.node_type].n_id))
            tensors[held.name] = self.move(held.merge(n_id, tensors[held.name]))
        for owner, name in narrow:
            parts[owner].tensors[name] = self.move(widen(parts[owner].tensors[name]))


class Feeder:
    def __init__(self, device: Any, cache: Size | None) -> None:
        self._settings = device, cache
        self._copier, self._cache_bytes = copier_for(device), c_size(cache)
        self.device = self._copier.device
        self._held: HeldRows | None = None

    @classmethod
    def of(cls, device: Any, cache: Size | None) -> "Feeder | None":
        """None where batches can stay as they are."""
        device = torch.device("cpu" if device is None else device)
        return None if device.type == "cpu" and cache is None else cls(device, cache)

    def __reduce__(self) -> tuple[Any, ...]:
        return Feeder, self._settings

    def adapt(self, recipe: Recipe, store: Store) -> Recipe:
        held = self._held
        omitted = held.omitted if held and held.omitted.tensor in recipe.tensors else None
        return replace(recipe, keep_narrow=store.mode == "r", omitted=omitted)

    def fill_cache(self, epochs: Epochs) -> Epochs:
        """Once for each view of the store. Returns epochs that leave those rows out."""
        if not self._cache_bytes or (self._held and self._held.source is epochs.view.handle):
            return epochs
        if not epochs.recipe.tensors or epochs.store.shard or epochs.store.mode != "r":
            raise ValueError("device_cache needs node tensors of a whole store that is only read")
        self._held = None  # The device may have no room for two.
        self._held = HeldRows(epochs, self._cache_bytes, self.device)
        return epochs.following(self.adapt(epochs.recipe, epochs.store))

    def feed(
        self, epochs: Epochs, position: Position, stage: Callable[[Batch, Move], Any], ahead: bool
    ) -> Generator[Any, None, None]:
        """What stage makes of each batch, whose node tensors are on the device by then. It moves
        the rest. Without ahead, a batch is not taken before it is asked for."""
        copier, flights = self._copier, deque[_Flight]()
        floats = [name for name in epochs.recipe.tensors if epochs.view[name].dtype == "float32"]
        narrow = [name.rpartition(":")[::2] for name in floats]
        held = self._held if epochs.recipe.omitted else None
        epochs.after_free.add(copier.tidy)

        def launch(batch: Batch) -> None:
            flights.append(flight := _Flight(batch, copier))
            copier.tidy()
            copier.prepare(batch._address)
            with copier.copying() as flight.mark:
                flight.move_nodes(narrow, held)
                flight.staged = stage(batch, flight.move)

        def land() -> Any:
            copier.wait(flights[0].mark)
            flight = flights.popleft()
            copier.hand_over(flight.mark, flight.tensors)
            position.batch += 1
            return flight.staged

        try:
            with closing(epochs.run(replace(position))) as batches:
                for _ in map(launch, batches):
                    if len(flights) > ahead:
                        yield land()
            while flights:
                yield land()
        finally:
            while flights:
                if (mark := flights[0].mark) is not None:
                    copier.wait(mark)
                flights.popleft()
            copier.tidy()
