"""A sampled subgraph, and what it should hold."""

from collections.abc import Mapping, Sequence
from ctypes import c_char_p, c_int64
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from . import _native
from ._native import loader as c_loader
from ._values import Indices, borrow, c_integer, c_text, view, view_array


@dataclass(frozen=True, eq=False)
class Recipe:
    fanouts: Sequence[int]
    tensors: Sequence[str]
    replace: bool = False
    resample: bool = False
    edge_ids: bool = True
    seed: int = 0
    borrowed: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def to_c(self) -> c_loader.SampleOptions:
        if isinstance(self.tensors, str):
            raise TypeError(f"tensors takes a list of names, such as [{self.tensors!r}]")
        fanouts = [c_integer("a fan-out", fanout, -1) for fanout in self.fanouts]
        borrowed = [
            _native.Tensor(c_text(name), borrow(array)) for name, array in self.borrowed.items()
        ]
        return c_loader.SampleOptions(
            _native.c_array(c_int64, fanouts),
            len(fanouts),
            self.replace,
            self.resample,
            self.edge_ids,
            _native.c_array(c_char_p, [c_text(name) for name in self.tensors]),
            len(self.tensors),
            _native.c_array(_native.Tensor, borrowed),
            len(borrowed),
            c_integer("seed", self.seed, bits=64),
        )


class Batch:
    """NumPy arrays under the names and meanings of PyG's NeighborLoader.

    A node tensor is `batch.x`, `batch["x"]` or `batch.tensors["x"]`. The arrays are writable views
    of the library's memory, which is reused once the last of them is gone."""

    def __init__(self, handle: _native.Handle) -> None:
        batch = c_loader.Batch.from_address(handle.pointer.value or 0)
        nodes, edges, hops = batch.num_nodes, batch.num_edges, batch.num_hops
        self.batch_size: int = batch.batch_size
        self.n_id: Indices = view(handle, batch.n_id, (nodes,))
        self.ids: Indices = view(handle, batch.ids, (nodes,)) if batch.ids else self.n_id
        self.edge_index: Indices = view(handle, batch.edge_index, (2, edges))
        self.e_id: Indices | None = view(handle, batch.e_id, (edges,)) if batch.e_id else None
        self.input_id: Indices = view(handle, batch.input_id, (self.batch_size,))
        self.num_sampled_nodes: list[int] = [
            b - a for a, b in pairwise(batch.node_offsets[: hops + 2])
        ]
        self.num_sampled_edges: list[int] = [
            b - a for a, b in pairwise(batch.edge_offsets[: hops + 1])
        ]
        self.tensors: dict[str, NDArray[Any]] = {}
        for tensor in batch.tensors[: batch.num_tensors]:
            self.tensors[tensor.name.decode()] = view_array(handle, tensor.array)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.tensors[name]

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name == "tensors" or name not in self.tensors:
            raise AttributeError(f"the batch has no field {name!r}")
        return self.tensors[name]

    def __repr__(self) -> str:
        arrays = {"n_id": self.n_id, "edge_index": self.edge_index, **self.tensors}
        shapes = ", ".join(f"{name}={list(array.shape)}" for name, array in arrays.items())
        return f"Batch({shapes}, batch_size={self.batch_size})"
