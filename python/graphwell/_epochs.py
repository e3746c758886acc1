"""What the NumPy, PyG and DGL loaders share: C loaders, and epochs from them."""

from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future
from ctypes import c_bool, c_void_p
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

from . import _native
from ._native import _core
from ._native import loader as c_loader
from ._ranks import Ranks
from ._recipe import Recipe, Seeds
from ._values import c_integer
from ._waiting import run_abandonable
from .batch import Batch
from .store import Store

_SHUFFLES = [False, True, "community"]


@dataclass
class Position:
    epoch: int = 0
    batch: int = 0

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Position":
        return cls(c_integer("epoch", state["epoch"]), c_integer("batch", state["batch"]))


def _free(
    afterwards: set[Callable[[], None]], loader: c_void_p, free: Any = c_loader.loader_free
) -> None:
    free(loader)
    for call in afterwards:
        call()


@dataclass(eq=False)
class Epochs:
    store: Store
    recipe: Recipe
    seeds: Seeds
    batch_size: int | None
    shuffle: bool | str = False
    drop_last: bool = False
    replay: bool = False
    ranks: Ranks = Ranks()  # noqa: RUF009 - it is frozen

    def __post_init__(self) -> None:
        if self.shuffle not in _SHUFFLES:
            raise ValueError(f"shuffle must be False, True or 'community', not {self.shuffle!r}")
        # The store may be refreshed or closed, and the loader keeps its view.
        self.view = object.__new__(Store)
        vars(self.view).update(vars(self.store))
        self.after_free: set[Callable[[], None]] = set()  # called when a C loader is gone
        self._idle = [self._create()]
        self._latest = self._idle[0]
        self.length: int = c_loader.loader_length(self._latest.pointer)

    def __reduce__(self) -> tuple[Any, ...]:
        return Epochs, tuple(getattr(self, each.name) for each in fields(self))

    def following(self, recipe: Recipe) -> "Epochs":
        """These, or new ones if the recipe gives C other work: programs edit their data."""
        return self if recipe.key() == self.recipe.key() else replace(self, recipe=recipe)

    def _create(self) -> _native.Handle:
        batch_size = 0 if self.batch_size is None else c_integer("batch_size", self.batch_size, 1)
        store, ranks = self.view.handle, self.ranks.to_c()
        loader = _native.Handle(partial(_free, self.after_free), (self.recipe, ranks))

        def create(progress: Any) -> None:
            options = self.seeds.to_c(self.recipe)
            options.batch_size, options.shuffle = batch_size, _SHUFFLES.index(self.shuffle)
            options.drop_last, options.replay = self.drop_last, self.replay
            options.progress, options.ranks = progress, ranks
            c_loader.loader_create(store.pointer, options, loader.pointer)

        run_abandonable(create)
        return loader

    def run(self, position: Position) -> Generator[Any, None, None]:
        """The rest of the epoch, moving position along. A nested loop gets its own C loader."""
        # Ranks make loaders together, but each collects an abandoned loop in its own time.
        reuses = all(self.ranks.gather(len(self._idle)))
        self._latest = loader = self._idle.pop() if reuses else self._create()
        address, exchanges = loader.address, deque[Future[None]](maxlen=1)

        def leave() -> None:
            if position.batch < self.length:  # Frees what was read ahead.
                c_loader.loader_seek(loader.pointer, c_loader.Position())
            self._idle.append(loader)

        try:
            c_loader.loader_seek(loader.pointer, c_loader.Position(position.epoch, position.batch))
            if self.ranks.in_group and self.report()["plan"]["shares_sweeps"]:
                yield from self._exchange(loader, position, exchanges)
            while position.batch < self.length:
                yield self._take(address, position)
        finally:
            if exchanges:  # Ranks that leave a loop together must stop at the same round.
                self.ranks.after(exchanges[0], leave)
            else:
                leave()

    def _exchange(
        self, loader: _native.Handle, position: Position, latest: deque[Future[None]]
    ) -> Generator[Any, None, None]:
        """The ranks exchange the next batch's rows while their callers work on this one."""

        def prepare() -> None:
            ready = c_bool()
            while not ready:
                c_loader.loader_wait(loader.pointer, 1000, ready)

        def take() -> Any:
            latest[0].result()
            taken = self._take(loader.address, position)
            if position.batch < self.length:
                latest.append(self.ranks.start(prepare))
            return taken

        latest.append(self.ranks.start(prepare))
        try:
            while position.batch < self.length:
                yield take()
        except KeyboardInterrupt:
            c_loader.loader_cancel(loader.pointer)
            raise

    def _take(self, loader: int, position: Position) -> Any:
        taken = _core.next_batch(loader)
        position.batch += 1
        walks = self.seeds.kind == "walks"
        return taken if walks else Batch(taken, self.view, self.recipe, self.seeds)

    def report(self) -> dict[str, Any]:
        return _native.as_dict(c_loader.loader_report(self._latest.pointer))
