"""Sampled subgraphs, as NumPy arrays under PyG's names and meanings.

The arrays are writable views of the library's memory, which is reused once the last is gone."""

from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from ._recipe import Recipe, Seeds
from ._schema import Triple
from ._values import Indices


class _WithTensors:
    """A tensor is `part.x`, `part["x"]` or `part.tensors["x"]`."""

    tensors: dict[str, NDArray[Any]]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.tensors[name]

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name == "tensors" or name not in self.tensors:
            raise AttributeError(f"the batch has no field {name!r}")
        return self.tensors[name]


class Nodes(_WithTensors):
    """A batch's nodes of one type."""

    n_id: Indices
    batch: Indices | None
    num_sampled_nodes: list[int]

    def __init__(self, fields: dict[str, Any], store: Any, name: str) -> None:
        own = self.__dict__ = fields["tensors"] | fields
        if store.node_types[name].string_ids:
            del own["ids"]
            self._store, self._name = store, name
        elif own["ids"] is None:
            own["ids"] = own["n_id"]

    @cached_property
    def ids(self) -> NDArray[Any]:
        """The user's ids. Strings are looked up on first use."""
        found: NDArray[Any] = self._store.ids_of(self.n_id, self._name)
        return found


class Edges(_WithTensors):
    """A batch's edges of one type."""

    edge_index: Indices
    e_id: Indices | None
    num_sampled_edges: list[int] | None

    def __init__(self, fields: dict[str, Any], by_hop: bool) -> None:
        self.__dict__ = fields["tensors"] | fields
        if not by_hop:
            self.num_sampled_edges = None


class Batch:
    """`batch["paper"]` is its Nodes of a type, and `batch["cites"]` or a triple its Edges. Where
    the store has only one type of nodes or of edges, their fields are the batch's own."""

    batch_size: int
    padding: bool  # It repeats a seed of another rank, to keep step.
    input_id: Indices
    seed_time: NDArray[Any] | None
    edge_label_index: Indices
    _address: int  # of the gw_batch, which lasts as long as any of its arrays

    def __init__(self, fields: Any, store: Any, recipe: Recipe, seeds: Seeds) -> None:
        own, nodes, edges = fields
        by_hop = recipe.subgraph_type == "directional" and seeds.kind in ("nodes", "links")
        node_types, edge_types = {}, {}
        for t, triple in enumerate(store.edge_types):
            edge_types[triple] = last_edges = Edges(edges[t], by_hop)
        for t, name in enumerate(store.node_types):
            node_types[name] = last_nodes = Nodes(nodes[t], store, name)
        # Looking these up through __getattr__ would take as long as making a small batch.
        self.__dict__ = {
            **(last_edges.__dict__ if len(edges) == 1 else {}),
            **(last_nodes.__dict__ if len(nodes) == 1 else {}),
            **own,
        }
        self.node_types: dict[str, Nodes] = node_types
        self.edge_types: dict[Triple, Edges] = edge_types
        if seeds.kind != "links":
            del self.edge_label_index
        elif seeds.links.triplet:
            pairs, size = self.edge_label_index, self.batch_size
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
