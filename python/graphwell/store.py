"""An open store and its tensors."""

import math
import os
import random
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._values import (
    Indices,
    PathLike,
    Size,
    c_choice,
    c_size,
    c_text,
    c_threads,
    to_integers,
    to_nodes,
    view,
)
from ._waiting import run_abandonable, run_with_progress
from .batch import Batch, Recipe

# About half a second of a slow disk's random reads, or of copying: Ctrl-C waits no longer.
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 1 << 15, 1 << 27
_entropy = random.SystemRandom()


def _look_up(
    call: Callable[[int, int, int], None], nodes: Indices, shape: tuple[int, ...], dtype: Any
) -> NDArray[Any]:
    rows = np.empty(nodes.shape + shape, dtype)
    width = rows.itemsize * math.prod(shape)
    piece = min(_ROWS_AT_ONCE, _BYTES_AT_ONCE // max(width, 1) + 1)
    for first in range(0, nodes.size, piece):
        call(
            nodes.ctypes.data + first * nodes.itemsize,
            min(piece, nodes.size - first),
            rows.ctypes.data + first * width,
        )
    return rows


class Tensor:
    """A node tensor on disk. Index it by nodes, a slice or a mask to read those rows."""

    def __init__(self, store: "Store", name: str) -> None:
        found, handle = c_void_p(), store.handle
        _native.store_tensor(handle.pointer, c_text(name), found)
        array = _native.Tensor.from_address(found.value or 0).array
        self.store, self.name = store, name
        self.shape: tuple[int, ...] = tuple(array.shape[: array.ndim])
        self.dtype: np.dtype[Any] = _native.DTYPES[array.dtype]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, nodes: Any) -> Any:
        if isinstance(nodes, tuple):
            raise TypeError("index the rows first and then the columns, as in x[nodes][:, 0]")
        nodes = np.arange(*nodes.indices(len(self))) if isinstance(nodes, slice) else nodes
        handle = self.store.handle
        gather = partial(_native.store_gather, handle.pointer, c_text(self.name))
        return _look_up(gather, to_nodes(nodes, len(self)), self.shape[1:], self.dtype)[()]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a store's tensor cannot become an array without a copy")
        return np.asarray(self[:], dtype)

    def __repr__(self) -> str:
        return f"Tensor({self.name!r}, {self.dtype}, {list(self.shape)})"


class Store:
    """A graph on disk, as `graphwell.open` gives it. It pickles as its path and settings.

    All loaders of one Store share `memory` (default: 80% of what is free) and `scratch`, a
    directory whose temporary files save reads when the store is far larger than memory."""

    def __init__(
        self,
        path: PathLike,
        *,
        memory: Size | None = None,
        threads: int | None = None,
        io: str = "auto",
        scratch: PathLike | None = None,
        scratch_size: Size | None = None,
    ) -> None:
        self.path = Path(path).absolute()
        self._settings = {
            "memory": memory,
            "threads": threads,
            "io": io,
            "scratch": scratch and Path(scratch).absolute(),
            "scratch_size": scratch_size,
        }
        options = _native.StoreOptions(
            c_size(memory),
            c_threads(threads),
            c_choice("io", io, _native.READERS),
            c_text(scratch) if scratch else None,
            c_size(scratch_size),
        )
        handle = _native.Handle(_native.store_close)
        _native.store_open(c_text(path), options, handle.pointer)
        self._handle: _native.Handle | None = handle
        info = _native.store_describe(handle.pointer).contents
        self.num_nodes: int = info.num_nodes
        self.num_edges: int = info.num_edges
        self.directed: bool = info.directed
        self.max_degree: int = info.max_degree
        self.memory: int = info.memory
        self.tensors: list[str] = [
            tensor.name.decode() for tensor in info.tensors[: info.num_tensors]
        ]
        self.splits: list[str] = [split.name.decode() for split in info.splits[: info.num_splits]]
        self.class_names: list[str] = [
            name.decode() for name in info.class_names[: info.num_class_names]
        ]

    @property
    def handle(self) -> _native.Handle:
        """The C object. A call holds it, so that a close from another thread is safe."""
        if self._handle is None:
            raise ValueError(f"{self.path}: the store is closed")
        return self._handle

    def close(self) -> None:
        """Batches stay valid, and an epoch that has begun goes on."""
        self._handle = None

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Store, **self._settings), (os.fspath(self.path),)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r}, nodes={self.num_nodes}, edges={self.num_edges})"

    def __getitem__(self, name: str) -> Tensor:
        return Tensor(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tensors)

    def split(self, name: str) -> Indices:
        """The split's node indices, in the order in which they were given."""
        found, handle = c_void_p(), self.handle
        _native.store_split(handle.pointer, c_text(name), found)
        split = _native.Split.from_address(found.value or 0)
        return view(handle, split.nodes, (split.count,), writable=False).copy()

    @property
    def ids(self) -> Indices:
        """The id of each node index. They differ only if the edge list's ids had gaps."""
        handle = self.handle
        address = _native.store_describe(handle.pointer).contents.ids
        return (
            view(handle, address, (self.num_nodes,), writable=False)
            if address
            else np.arange(self.num_nodes)
        )

    def index(self, ids: Any) -> Any:
        """The node indices of these ids."""
        handle = self.handle
        return _look_up(
            partial(_native.store_index, handle.pointer), to_integers(ids), (), np.int64
        )[()]

    def degree(self, nodes: Any = None) -> Any:
        """The in-degrees of these nodes, or of all."""
        handle = self.handle
        nodes = np.arange(self.num_nodes) if nodes is None else to_nodes(nodes, self.num_nodes)
        return _look_up(partial(_native.store_degrees, handle.pointer), nodes, (), np.int64)[()]

    def neighbors(self, node: int) -> Indices:
        """The sources of the node's in-edges, ascending, with a repeat for each parallel edge."""
        batch = self.sample([node], [-1], tensors=(), edge_ids=False, seed=0)
        return np.sort(batch.n_id[batch.edge_index[0]])

    def sample(
        self,
        seeds: Any,
        num_neighbors: Sequence[int],
        *,
        replace: bool = False,
        tensors: Sequence[str] | None = None,
        edge_ids: bool = True,
        seed: int | None = None,
    ) -> Batch:
        """One batch, now. Without a seed, each call draws anew."""
        seed = _entropy.getrandbits(64) if seed is None else seed
        recipe = Recipe(
            num_neighbors,
            self.tensors if tensors is None else tensors,
            replace,
            edge_ids=edge_ids,
            seed=seed,
        )
        return self.sample_recipe(to_nodes(seeds, self.num_nodes), recipe)

    def sample_recipe(self, seeds: Indices, recipe: Recipe) -> Batch:
        store, batch = self.handle, _native.Handle(_native.batch_release)

        def sample() -> None:
            _native.store_sample(
                store.pointer, seeds.ctypes.data, seeds.size, recipe.to_c(), batch.pointer
            )

        widths = (self.max_degree if fanout < 0 else fanout for fanout in recipe.fanouts)
        if seeds.size * math.prod(width + 1 for width in widths) < _ROWS_AT_ONCE:
            sample()
        else:
            run_abandonable(sample)
        return Batch(batch)

    def verify(self, *, progress: bool = True) -> None:
        """Reads every byte, and raises FormatError naming a damaged file."""
        handle = self.handle
        run_with_progress(
            lambda report: _native.store_verify(handle.pointer, _native.Resources(progress=report)),
            show=progress,
        )
