"""torch.distributed as the C library's transport."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import torch
import torch.distributed as dist

from . import _native
from ._native import loader as c_loader
from ._ranks import THREAD_NAME
from ._values import view


def _bytes_at(address: int, count: int) -> Any:
    return torch.from_numpy(view(None, address, (count,), "|u1"))


class Collectives:
    """A gloo group of its own, since rows are in host memory and go beside the model's gradients.
    One thread makes the calls of all loaders, so they have the program's order on every rank."""

    def __init__(self) -> None:
        self.rank: int = dist.get_rank()
        self.size: int = dist.get_world_size()
        self.thread = ThreadPoolExecutor(1, THREAD_NAME)
        self.all_to_all = c_loader.AllToAll(self._all_to_all)
        self._group = dist.new_group(backend="gloo")

    def _all_to_all(
        self, _context: None, send: int, send_bytes: Any, receive: int, receive_bytes: Any, err: int
    ) -> int:
        sent, received = send_bytes[: self.size], receive_bytes[: self.size]
        try:
            dist.all_to_all_single(
                _bytes_at(receive, sum(received)),
                _bytes_at(send, sum(sent)),
                received,
                sent,
                self._group,
            )
        except Exception as cause:  # noqa: BLE001 - C passes it on
            text = f"rank {self.rank} has lost the others: {cause}".partition("\n")[0]
            _native.Error.from_address(err).message = text.encode(errors="replace")[:1000]
            return _native.EIO
        return 0


@lru_cache(1)
def _of_group(_world: Any) -> Collectives:
    return Collectives()


def of_default_group() -> Collectives:
    if not dist.is_initialized():
        raise RuntimeError("distributed=True needs torch.distributed.init_process_group first")
    return _of_group(dist.group.WORLD)
