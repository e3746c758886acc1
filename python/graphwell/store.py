"""An open store and its tensors."""

import os
from collections.abc import Iterator, Sequence
from ctypes import c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._importing import run_import
from ._native import importing as c_import
from ._native import mapped as c_mapped
from ._native import store as c_store
from ._sampling import Sampling
from ._schema import EdgeTypeName
from ._values import (
    Indices,
    PathLike,
    Size,
    c_choice,
    c_integer,
    c_size,
    c_text,
    c_threads,
    to_integers,
    to_nodes,
    to_numpy,
    view,
    view_array,
)
from ._waiting import look_up, run_with_progress
from .tensor import Tensor, TensorHandle, open_tensor

__all__ = ["Store", "Tensor"]


class _StoredTensor(Tensor):
    """Its rows go by node index. It is mapped when first used, and anew when first written."""

    store: "Store"

    def __init__(self, store: "Store", name: str) -> None:
        handle = store.handle
        if name not in store._described:
            found = c_void_p()
            c_store.store_tensor(handle.pointer, c_text(name), found)
            info = c_store.TensorInfo.from_address(found.value or 0)
            self.columns = _native.from_texts(info.columns)
            self.categories = _native.from_texts(info.categories)
            self._show(info.array)
            store._described[name] = vars(self).copy()
        vars(self).update(store._described[name])
        self.store, self.name, self.path, self.mode = store, name, store.path, store.mode

    def _handle(self, writing: bool = False) -> TensorHandle:
        return self.store.map_tensor(self.name, writing)

    def _made(self, out: PathLike) -> Tensor:
        self.store.refresh()
        owner = self.name[: self.name.rfind(":") + 1]
        return self.store[owner + str(out).rpartition(":")[2]]

    def beside(self, suffix: str, *, fresh: bool) -> Tensor:
        name = f"{self.name}.{suffix}"
        if fresh or not any(f":{each}".endswith(f":{name}") for each in self.store.tensors):
            return self.store.create_tensor(name, self.shape[1:], self.dtype)
        return self.store[name]

    def close(self) -> None:
        self.store.unmap_tensor(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _StoredTensor, (self.store, self.name)


class Store(Sampling):
    """A graph on disk, as `graphwell.open` gives it. It pickles as its path and settings.

    All loaders of one Store share `memory` (default: 80% of what is free) and `scratch`, a
    directory whose temporary files save reads when the store is far larger than memory.
    `held_out=True` shows the edges that edge splits hide. `mode="r+"` lets tensors be written."""

    def __init__(
        self,
        path: PathLike,
        mode: str = "r",
        *,
        memory: Size | None = None,
        threads: int | None = None,
        io: str = "auto",
        scratch: PathLike | None = None,
        scratch_size: Size | None = None,
        held_out: bool = False,
    ) -> None:
        self.path = Path(path).absolute()
        c_choice("mode", mode, ["r", "r+", "c"])
        self.mode = mode
        self._tensors: dict[str, tuple[TensorHandle, bool]] = {}
        self._settings: dict[str, Any] = {
            "mode": mode,
            "memory": memory,
            "threads": threads,
            "io": io,
            "scratch": scratch and Path(scratch).absolute(),
            "scratch_size": scratch_size,
            "held_out": held_out,
        }
        options = c_store.StoreOptions(
            c_size(memory),
            c_threads(threads),
            c_choice("io", io, _native.READERS),
            c_text(Path(scratch).absolute()) if scratch else None,
            c_size(scratch_size),
            held_out,
        )
        self._options = options
        self._open(path)

    def _open(self, path: PathLike) -> None:
        handle = _native.Handle(c_store.store_close)
        c_store.store_open(c_text(path), self._options, handle.pointer)
        self._describe(handle)
        self._described: dict[str, dict[str, Any]] = {}  # A small lookup takes less time than this.

    def refresh(self) -> None:
        """Shows the store as it is on disk now. Loaders that exist keep their view."""
        self._open(self.path)
        self._tensors = {name: entry for name, entry in self._tensors.items() if entry[1]}

    def _full_name(self, name: str) -> str:
        return next(
            (each for each in self.tensors if f":{each}".endswith(f":{name}")),
            name.rpartition(":")[2],
        )

    def map_tensor(self, name: str, writing: bool) -> TensorHandle:
        """The one mapping that all Tensors of this name share."""
        store, key = self.handle, name if name in self._tensors else self._full_name(name)
        writing &= self.mode != "r"
        if key not in self._tensors or writing > self._tensors[key][1]:
            tensor = TensorHandle()
            mode = c_mapped.MODES.index(self.mode if writing else "r")
            c_mapped.store_map(store.pointer, c_text(name), mode, tensor.pointer)
            self._tensors[key] = tensor, writing
        return self._tensors[key][0]

    def unmap_tensor(self, name: str) -> None:
        if entry := self._tensors.pop(self._full_name(name), None):
            entry[0].close()

    def create_tensor(
        self, name: str, row_shape: int | Sequence[int] = (), dtype: Any = np.float32
    ) -> Tensor:
        """A node tensor of zeros, in place of any of that name."""
        count = self.node_type(name.rpartition(":")[0] or None).count
        self.unmap_tensor(name)
        open_tensor(
            self.path,
            "w+",
            name=name,
            dtype=dtype,
            shape=(count, *np.atleast_1d(row_shape).astype(int)),
        ).close()
        self.refresh()
        return self[name]

    def update(self, edges: Any = None, **inputs: Any) -> None:
        """Adds tensors and splits in one step, from the arguments of `graphwell.create`.

        `replace=True` allows names in use, and new `edges`. `drop` lists names to remove."""
        limits = {key: self._settings[key] for key in ("memory", "threads")}
        for name in list(self._tensors):
            self.unmap_tensor(name)
        run_import(self.path, edges, **(limits | inputs))
        self.refresh()

    def __setitem__(self, name: str, rows: Any) -> None:
        self.update(nodes={name: rows}, replace=True)

    def __delitem__(self, name: str) -> None:
        self.update(drop=[name])

    def export(
        self,
        directory: PathLike,
        *,
        shards: int | None = None,
        only: int | None = None,
        progress: bool = True,
    ) -> None:
        """Writes the edges as CSV and the tensors as .npy files, in a new directory.

        With `shards`, writes so many stores there instead, or `only` one of them: shard-0.gw and
        so on, each with the whole topology and its share of the features."""
        handle = self.handle
        export = partial(c_import.export_store, handle.pointer, c_text(directory))
        if shards is not None or only is not None:
            count, index = (
                c_integer("shards", shards or 0, bits=31),
                c_integer("only", only or 0, bits=31),
            )
            options = c_import.ShardOptions(count, only is not None, index)
            export = partial(c_import.export_shards, handle.pointer, c_text(directory), options)
        run_with_progress(
            lambda report: export(_native.Resources(self.memory, self._options.threads, report)),
            show=progress,
        )

    def close(self) -> None:
        """Seals the tensors that were written. Batches stay valid, and a begun epoch goes on."""
        for name in list(self._tensors):
            self.unmap_tensor(name)
        self._handle = None

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Store, **self._settings), (os.fspath(self.path),)

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r}, nodes={self.num_nodes}, edges={self.num_edges})"

    def __getitem__(self, name: str) -> Tensor:
        return _StoredTensor(self, name)

    @property
    def class_names(self) -> list[str]:
        """What the labels 0, 1, ... in the tensor y stand for."""
        labels = [name for name in self.tensors if name.rpartition(":")[2] == "y"]
        return list(self["y"].categories) if labels else []

    def __iter__(self) -> Iterator[str]:
        return iter(self.tensors)

    def split(self, name: str) -> Indices:
        """The split's node indices, in the order in which they were given."""
        found, handle = c_void_p(), self.handle
        c_store.store_split(handle.pointer, c_text(name), found)
        split = c_store.Split.from_address(found.value or 0)
        return view(handle, split.nodes, (split.count,), writable=False).copy()

    def edge_split(self, name: str) -> dict[str, NDArray[Any]]:
        """The split's `edge_index`, in node indices, and its other arrays, with a row an edge."""
        found, handle = c_void_p(), self.handle
        c_store.store_edge_split(handle.pointer, c_text(name), found)
        split = c_store.EdgeSplit.from_address(found.value or 0)
        arrays = {"edge_index": view(handle, split.edges, (split.count, 2), writable=False).T}
        for tensor in split.tensors[: split.num_tensors]:
            arrays[tensor.name.decode()] = view_array(handle, tensor.array, writable=False)
        return {key: array.copy() for key, array in arrays.items()}

    @property
    def ids(self) -> NDArray[Any]:
        """The id of each node index, in a graph of one node type."""
        return self.ids_of()

    def ids_of(self, nodes: Any = None, node_type: str | None = None) -> NDArray[Any]:
        """The ids of these node indices, or of all: integers, or strings as objects."""
        handle, kind = self.handle, self.node_type(node_type)
        address = c_store.store_describe(handle.pointer).contents.node_types[kind.position].ids
        if address and nodes is None:
            return view(handle, address, (kind.count,), writable=False)
        rows = np.arange(kind.count) if nodes is None else to_nodes(nodes, kind.count)
        if rows.size and not 0 <= rows.min() <= rows.max() < kind.count:
            raise _native.RangeError(f"{self.path}: nodes must lie in [0, {kind.count})")
        if not kind.string_ids:
            return view(handle, address, (kind.count,), writable=False)[rows] if address else rows
        texts = (c_store.store_id(handle.pointer, kind.position, node, None) for node in rows.flat)
        return np.fromiter(map(os.fsdecode, texts), object, rows.size).reshape(rows.shape)

    def index(self, ids: Any, node_type: str | None = None) -> Any:
        """The node indices of these ids."""
        handle, name = self.handle, node_type and c_text(node_type)
        # NumPy would pad every string to the longest.
        ids = np.asarray(ids, object) if self.node_type(node_type).string_ids else to_numpy(ids)
        if ids.dtype.kind not in "OSUT":
            find = partial(c_store.store_index, handle.pointer, name)
            return look_up(find, to_integers(ids), (), np.int64)[()]
        texts = [c_text(text if isinstance(text, bytes) else str(text)) for text in ids.flat]
        nodes = np.empty(ids.shape, np.int64)
        c_store.store_index_texts(handle.pointer, name, _native.c_texts(texts), nodes.ctypes.data)
        return nodes[()]

    def degree(self, nodes: Any = None, edge_type: EdgeTypeName = None) -> Any:
        """The in-degrees of these nodes, or of all."""
        handle, kind = self.handle, self.edge_type(edge_type)
        count = self.node_types[kind.destination].count
        nodes = np.arange(count) if nodes is None else to_nodes(nodes, count)
        find = partial(c_store.store_degrees, handle.pointer, c_text(kind.name))
        return look_up(find, nodes, (), np.int64)[()]

    def verify(self, *, progress: bool = True) -> None:
        """Reads every byte, and raises FormatError naming a damaged file."""
        handle = self.handle
        run_with_progress(
            lambda report: c_store.store_verify(handle.pointer, _native.Resources(progress=report)),
            show=progress,
        )
