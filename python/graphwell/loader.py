"""Mini-batches as NumPy arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ._epochs import Epochs, Position, find_seeds
from .batch import Batch, Recipe
from .store import Store


class NeighborLoader:
    """Each loop over it is the next epoch. The same store and arguments give the same batches.

    `input_nodes` is a split's name, node indices, a mask, or None for every node. `tensors` names
    the node tensors to gather (default: all). `shuffle="community"` and `replay=True` read less
    from disk, at the price of correlated and of repeated batches."""

    def __init__(
        self,
        store: Store,
        num_neighbors: Sequence[int],
        input_nodes: Any = None,
        *,
        batch_size: int = 1024,
        shuffle: bool | str = False,
        drop_last: bool = False,
        replace: bool = False,
        tensors: Sequence[str] | None = None,
        edge_ids: bool = True,
        replay: bool = False,
        seed: int = 0,
    ) -> None:
        recipe = Recipe(
            list(num_neighbors),
            store.tensors if tensors is None else tensors,
            replace,
            edge_ids=edge_ids,
            seed=seed,
        )
        self._epochs = Epochs(
            store, recipe, find_seeds(store, input_nodes), batch_size, shuffle, drop_last, replay
        )
        self._position = Position()
        self._begun = False

    def __len__(self) -> int:
        return self._epochs.length

    def __iter__(self) -> Iterator[Batch]:
        if self._begun:
            self._position = Position(self._position.epoch + 1)
        self._begun = True
        return self._epochs.run(self._position)

    def state_dict(self) -> dict[str, int]:
        """The batch that comes next."""
        ended = self._position.batch == len(self)
        return asdict(Position(self._position.epoch + 1) if ended else self._position)

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """The next loop starts there."""
        self._position, self._begun = Position.from_state(state), False

    def report(self) -> dict[str, Any]:
        """The memory plan, and where the latest epoch's time went."""
        return self._epochs.report()
