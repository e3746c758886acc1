"""A loader's place among several processes. docs/ranks.md explains it."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from ctypes import c_int64
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._native import loader as c_loader
from ._values import c_integer

if TYPE_CHECKING:
    from ._collectives import Collectives

Distributed = bool | tuple[int, int]
THREAD_NAME = "graphwell-ranks"


def _collectives() -> "Collectives":
    from ._collectives import of_default_group  # which needs torch

    return of_default_group()


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    world_size: int = 1
    in_group: bool = False  # of torch.distributed, through which the ranks can talk

    @classmethod
    def of(cls, distributed: Distributed) -> "Ranks":
        if isinstance(distributed, tuple):
            rank, size = distributed
            return cls(c_integer("rank", rank, bits=31), c_integer("world size", size, 1, 31))
        if not isinstance(distributed, bool):
            raise TypeError(f"distributed takes True or (rank, world size), not {distributed!r}")
        if not distributed:
            return cls()
        group = _collectives()
        return cls(group.rank, group.size, group.size > 1)

    def to_c(self) -> c_loader.RankOptions:
        """For a collective call that is about to be made, on any thread."""
        options = c_loader.RankOptions(self.rank, self.world_size)
        if self.in_group:
            self.start(lambda: None).result()
            options.all_to_all = _collectives().all_to_all
        return options

    def state(self) -> dict[str, int]:
        """What a saved position needs beside it. It holds for every rank."""
        return {"world_size": self.world_size} if self.world_size > 1 else {}

    def check_state(self, state: Mapping[str, Any]) -> None:
        saved = state.get("world_size", 1)
        if saved != self.world_size and state["batch"] > 0:
            raise ValueError(
                f"the state is from {saved} ranks in mid-epoch, and there are {self.world_size}"
            )

    def start(self, call: Callable[[], None]) -> "Future[None]":
        """Runs a collective call in the background, after those that were started before."""
        return _collectives().thread.submit(call)

    def after(self, started: "Future[None]", call: Callable[[], None]) -> None:
        """Waits, except on the collectives' own thread, where the collector may have brought us."""
        if threading.current_thread().name.startswith(THREAD_NAME):
            started.add_done_callback(lambda _: call())
        else:
            wait([started])
            call()

    def gather(self, number: int) -> list[int]:
        """That of each rank that this one can talk to."""
        if not self.in_group:
            return [number]
        options, numbers = self.to_c(), (c_int64 * self.world_size)()
        self.start(lambda: c_loader.ranks_gather(options, number, numbers)).result()
        return list(numbers)

    def agree(self, *numbers: int) -> list[int]:
        """Rank 0's, on every rank."""
        return [self.gather(number)[0] for number in numbers]
