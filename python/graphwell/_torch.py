"""What the PyG and DGL loaders share: in-memory graphs, and node attributes as torch tensors."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

from . import _native
from ._create import create
from ._values import is_borrowable
from .batch import Batch
from .store import Store, Tensor

# Graphwell's own threads do this work, so there are no processes to set up.
WORKER_ARGUMENTS = {
    "num_workers",
    "persistent_workers",
    "prefetch_factor",
    "worker_init_fn",
    "multiprocessing_context",
    "timeout",
    "in_order",
}


def refuse(**arguments: Any) -> None:
    """Raises for the first of these that is set."""
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise NotImplementedError(f"Graphwell cannot honour {name}")


def draw_epoch(generator: torch.Generator | None = None) -> int:
    """An epoch's number keys all its draws. Taken from torch, it follows torch.manual_seed."""
    return int(torch.randint(1 << 62, (), generator=generator, device="cpu"))


def store_topology(edge_index: Any, num_nodes: int) -> Store:
    """A store of just the edges. Its files lose their names at once, and vanish with it."""
    with tempfile.TemporaryDirectory(prefix="graphwell-") as directory:
        return create(Path(directory, "graph"), edge_index, num_nodes=num_nodes, order="input")


def _as_bytes(value: Any) -> NDArray[Any] | None:
    """Rows of any dtype as C can gather them, where that takes no copy and loses no gradient."""
    if (
        type(value) is not torch.Tensor
        or value.requires_grad
        or value.device.type != "cpu"
        or value.layout != torch.strided
        or not value.is_contiguous()
        or value.numel() == 0
    ):
        return None
    array: NDArray[Any] = value.view(-1).view(torch.uint8).view(len(value), -1).numpy()
    return array if is_borrowable(array) else None


class NodeAttributes:
    """Sorts attributes by who gathers their rows: C from the store, C from memory, or torch."""

    def __init__(self, store: Store, attributes: Mapping[str, Any]) -> None:
        self.stored: list[str] = []
        self.borrowed: dict[str, NDArray[Any]] = {}
        self.others: dict[str, Any] = {}
        self._layouts: dict[str, tuple[torch.dtype, tuple[int, ...]]] = {}
        for name, value in attributes.items():
            has_room = len(self.stored) + len(self.borrowed) < _native.MAX_TENSORS
            if (
                has_room
                and isinstance(value, Tensor)
                and value.store is store
                and value.name == name
            ):
                self.stored.append(name)
            elif (
                has_room
                and name.isidentifier()
                and len(name) < 32
                and (rows := _as_bytes(value)) is not None
            ):
                self.borrowed[name] = rows
                self._layouts[name] = value.dtype, (-1, *value.shape[1:])
            else:
                self.others[name] = value
        # Equal keys mean that C has the same work to do.
        self.key = (
            self.stored,
            [(name, rows.ctypes.data, rows.shape) for name, rows in self.borrowed.items()],
        )

    def gathered(self, batch: Batch) -> dict[str, torch.Tensor]:
        tensors = {name: torch.from_numpy(rows) for name, rows in batch.tensors.items()}
        for name, (dtype, shape) in self._layouts.items():
            tensors[name] = tensors[name].view(dtype).view(shape)
        return tensors
