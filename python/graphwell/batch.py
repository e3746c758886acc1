"""Sampled subgraphs, as NumPy arrays under PyG's names and meanings.

The arrays are writable views of the library's memory, which is reused once the last is gone."""

from functools import cached_property
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from . import _native
from ._native import loader as c_loader
from ._recipe import Recipe, Seeds
from ._schema import Triple
from ._values import Indices, view, view_array


class _WithTensors:
    """A tensor is `part.x`, `part["x"]` or `part.tensors["x"]`."""

    tensors: dict[str, NDArray[Any]]

    def _view(self, handle: _native.Handle, part: Any) -> None:
        self.tensors = {
            tensor.name.decode(): view_array(handle, tensor.array)
            for tensor in part.tensors[: part.num_tensors]
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.tensors[name]

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name == "tensors" or name not in self.tensors:
            raise AttributeError(f"the batch has no field {name!r}")
        return self.tensors[name]


def _counts(offsets: Any, count: int) -> list[int]:
    return [end - first for first, end in pairwise(offsets[: count + 1])]


class Nodes(_WithTensors):
    """A batch's nodes of one type."""

    def __init__(
        self, handle: _native.Handle, nodes: Any, hops: int, store: Any, name: str
    ) -> None:
        shape = (nodes.count,)
        self.n_id: Indices = view(handle, nodes.n_id, shape)
        self.batch: Indices | None = view(handle, nodes.batch, shape) if nodes.batch else None
        self.num_sampled_nodes = _counts(nodes.offsets, hops + 1)
        self._view(handle, nodes)
        if store.node_types[name].string_ids:
            self._store, self._name = store, name
        else:
            self.ids = view(handle, nodes.ids, shape) if nodes.ids else self.n_id

    @cached_property
    def ids(self) -> NDArray[Any]:
        """The user's ids. Strings are looked up on first use."""
        found: NDArray[Any] = self._store.ids_of(self.n_id, self._name)
        return found


class Edges(_WithTensors):
    """A batch's edges of one type."""

    def __init__(self, handle: _native.Handle, edges: Any, hops: int | None) -> None:
        self.edge_index: Indices = view(handle, edges.edge_index, (2, edges.count))
        self.e_id: Indices | None = view(handle, edges.e_id, (edges.count,)) if edges.e_id else None
        self.num_sampled_edges = None if hops is None else _counts(edges.offsets, hops)
        self._view(handle, edges)


class Batch:
    """`batch["paper"]` is its Nodes of a type, and `batch["cites"]` or a triple its Edges. Where
    the store has only one type of nodes or of edges, their fields are the batch's own."""

    def __init__(self, handle: _native.Handle, store: Any, recipe: Recipe, seeds: Seeds) -> None:
        batch = c_loader.Batch.from_address(handle.pointer.value or 0)
        size, hops = batch.batch_size, batch.num_hops
        by_hop = recipe.subgraph_type == "directional" and seeds.kind in ("nodes", "links")
        self.batch_size: int = size
        self.input_id: Indices = view(handle, batch.input_id, (size,))
        self.seed_time = view_array(handle, batch.seed_time) if recipe.time_attr else None
        self.node_types: dict[str, Nodes] = {
            name: Nodes(handle, batch.node_types[t], hops, store, name)
            for t, name in enumerate(store.node_types)
        }
        self.edge_types: dict[Triple, Edges] = {
            name: Edges(handle, batch.edge_types[t], hops if by_hop else None)
            for t, name in enumerate(store.edge_types)
        }
        if seeds.kind == "links":
            pairs = self.edge_label_index = view(
                handle, batch.edge_label_index, (2, batch.num_pairs)
            )
            if seeds.links.triplet:
                self.src_index, self.dst_pos_index = pairs[:, :size]
                amount = int(seeds.links.negatives)
                negatives = pairs[1, size:].reshape(amount, size).T
                self.dst_neg_index = negatives[:, 0] if amount == 1 else negatives

    def _only(self) -> list[Any]:
        kinds: list[dict[Any, Any]] = [self.node_types, self.edge_types]
        return [part for parts in kinds if len(parts) == 1 for part in parts.values()]

    def __getitem__(self, name: str | Triple) -> Any:
        for part in self._only():
            if name in part.tensors:
                return part[name]
        if name in self.node_types:
            return self.node_types[name]
        found = [
            edges
            for triple, edges in self.edge_types.items()
            if name in (triple, triple[1], ":".join(triple))
        ]
        if len(found) != 1:
            raise KeyError(name)
        return found[0]

    def __getattr__(self, name: str) -> Any:
        if name not in ("node_types", "edge_types") and not name.startswith("_"):
            for part in self._only():
                if hasattr(part, name):
                    return getattr(part, name)
        raise AttributeError(f"the batch has no field {name!r}")

    def __repr__(self) -> str:
        typed = len(self._only()) < 2
        arrays = {}
        for kind, nodes in self.node_types.items():
            named = {"n_id": nodes.n_id, **nodes.tensors}
            arrays.update({f"{kind}:" * typed + name: x for name, x in named.items()})
        for (_, kind, _), edges in self.edge_types.items():
            named = {"edge_index": edges.edge_index, **edges.tensors}
            arrays.update({f"{kind}:" * typed + name: x for name, x in named.items()})
        shapes = ", ".join(f"{name}={list(array.shape)}" for name, array in arrays.items())
        return f"Batch({shapes}, batch_size={self.batch_size})"


def view_walks(handle: _native.Handle, *_: Any) -> Indices:
    batch = c_loader.Batch.from_address(handle.pointer.value or 0)
    return view(handle, batch.walks, (batch.batch_size, batch.walk_nodes))
