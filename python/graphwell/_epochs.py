"""What the NumPy, PyG and DGL loaders share: C loaders, and epochs from them."""

from collections.abc import Generator, Mapping
from ctypes import c_bool
from dataclasses import dataclass
from typing import Any

from . import _native
from ._native import loader as c_loader
from ._values import Indices, c_integer, to_nodes
from ._waiting import POLL_SECONDS, run_abandonable
from .batch import Batch, Recipe
from .store import Store

_SHUFFLES = [False, True, "community"]
_POLL_MS = int(1000 * POLL_SECONDS)


def find_seeds(store: Store, input_nodes: Any) -> Indices | None:
    """From a split's name, node indices or a mask. None stands for every node."""
    if input_nodes is None:
        return None
    seeds = (
        store.split(input_nodes)
        if isinstance(input_nodes, str)
        else to_nodes(input_nodes, store.num_nodes)
    )
    if seeds.squeeze().ndim > 1:
        raise ValueError(f"the seeds must be one list of nodes, not of the shape {seeds.shape}")
    return seeds.flatten()


@dataclass
class Position:
    epoch: int = 0
    batch: int = 0

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Position":
        return cls(c_integer("epoch", state["epoch"]), c_integer("batch", state["batch"]))


@dataclass(eq=False)
class Epochs:
    store: Store
    recipe: Recipe
    seeds: Indices | None
    batch_size: int
    shuffle: bool | str = False
    drop_last: bool = False
    replay: bool = False

    def __post_init__(self) -> None:
        if self.shuffle not in _SHUFFLES:
            raise ValueError(f"shuffle must be False, True or 'community', not {self.shuffle!r}")
        self._idle = [self._create()]
        self._latest = self._idle[0]
        self.length: int = c_loader.loader_length(self._latest.pointer)

    def __reduce__(self) -> tuple[Any, ...]:
        return Epochs, (
            self.store,
            self.recipe,
            self.seeds,
            self.batch_size,
            self.shuffle,
            self.drop_last,
            self.replay,
        )

    def _create(self) -> _native.Handle:
        seeds, store, loader = (
            self.seeds,
            self.store.handle,
            _native.Handle(c_loader.loader_free, self.recipe),
        )
        options = c_loader.LoaderOptions(
            self.recipe.to_c(),
            batch_size=c_integer("batch_size", self.batch_size, 1),
            shuffle=_SHUFFLES.index(self.shuffle),
            drop_last=self.drop_last,
            replay=self.replay,
        )

        def create() -> None:
            if seeds is not None:
                options.seeds, options.num_seeds = seeds.ctypes.data, len(seeds)
            c_loader.loader_create(store.pointer, options, loader.pointer)

        run_abandonable(create)
        return loader

    def run(self, position: Position) -> Generator[Batch, None, None]:
        """The rest of the epoch, moving position along. A nested loop gets its own C loader."""
        self._latest = loader = self._idle.pop() if self._idle else self._create()
        ready = c_bool()
        try:
            c_loader.loader_seek(loader.pointer, c_loader.Position(position.epoch, position.batch))
            while position.batch < self.length:
                c_loader.loader_wait(loader.pointer, _POLL_MS, ready)
                if ready:
                    yield self._take(loader, position)
        finally:
            if position.batch < self.length:  # Frees what was read ahead.
                c_loader.loader_seek(loader.pointer, c_loader.Position())
            self._idle.append(loader)

    @staticmethod
    def _take(loader: _native.Handle, position: Position) -> Batch:
        batch = _native.Handle(c_loader.batch_release)
        c_loader.loader_next(loader.pointer, batch.pointer)
        taken = Batch(batch)
        position.batch += 1
        return taken

    def report(self) -> dict[str, Any]:
        return _native.as_dict(c_loader.loader_report(self._latest.pointer))
