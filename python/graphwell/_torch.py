"""What the PyG and DGL loaders share: in-memory graphs, and attributes as torch tensors."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

from . import _native
from ._create import create
from ._recipe import Recipe
from ._schema import Triple
from ._values import is_borrowable
from .batch import Edges, Nodes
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


def to_tensor(array: NDArray[Any] | None) -> Any:
    return None if array is None else torch.from_numpy(array)


@dataclass
class Graph:
    """A store, and its names for the framework's node and edge types."""

    store: Store
    nodes: dict[Any, str]
    edges: dict[Any, Triple]

    @classmethod
    def of(cls, store: Store) -> "Graph":
        return cls(store, {n: n for n in store.node_types}, {e: e for e in store.edge_types})

    def edge_name(self, key: Any) -> str:
        return ":".join(self.edges[key])


@dataclass
class Topology:
    """What sampling needs of a graph that is in memory. Tensors are by (type, name)."""

    num_nodes: dict[Any, int]
    edges: dict[tuple[Any, str, Any], Any]
    node_tensors: dict[tuple[Any, str], Any] = field(default_factory=dict)
    edge_tensors: dict[tuple[Any, str], Any] = field(default_factory=dict)
    parts: int | None = None

    def _relation(self, key: tuple[Any, str, Any]) -> str:
        """A store allows fewer names than the frameworks do. Only `rev_` has a meaning."""
        forward = key[2], key[1].removeprefix("rev_"), key[0]
        if key[1].startswith("rev_") and forward in self.edges:
            return f"rev_{self._relation(forward)}"
        return f"e{list(self.edges).index(key)}"

    def store(self) -> Graph:
        """Its files lose their names at once, and vanish with it."""
        nodes = {key: f"n{number}" for number, key in enumerate(self.num_nodes)}
        edges = {key: (nodes[key[0]], self._relation(key), nodes[key[2]]) for key in self.edges}
        lists = {edges[key]: index for key, index in self.edges.items()}
        with tempfile.TemporaryDirectory(prefix="graphwell-") as directory:
            store = create(
                Path(directory, "graph"),
                lists or {("n0", "e0", "n0"): torch.empty(2, 0, dtype=torch.int64)},
                nodes={f"{nodes[t]}:{name}": x for (t, name), x in self.node_tensors.items()},
                edge_tensors={
                    f"{edges[t][1]}:{name}": x for (t, name), x in self.edge_tensors.items()
                },
                num_nodes={nodes[key]: count for key, count in self.num_nodes.items()},
                order="metis" if self.parts else "input",
                parts=self.parts,
            )
        return Graph(store, nodes, edges)


@dataclass(frozen=True)
class StoredEdgeTensor:
    """Stands for an edge tensor of the store among a graph's attributes."""

    name: str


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


class Attributes:
    """One type's attributes, sorted by who gathers their rows: C from the store, C from memory, or
    torch."""

    def __init__(self, store: Store, owner: str, attributes: Mapping[str, Any]) -> None:
        self.stored: list[str] = []
        self.borrowed: dict[str, NDArray[Any]] = {}
        self.others: dict[str, Any] = {}
        self._layouts: dict[str, tuple[torch.dtype, tuple[int, ...]]] = {}
        nodes = store.node_types.get(owner)
        for name, value in attributes.items():
            has_room = len(self.stored) + len(self.borrowed) < _native.MAX_TENSORS - 1
            if isinstance(value, StoredEdgeTensor) or (
                has_room
                and isinstance(value, Tensor)
                and value.store is store
                and value.name in (name, f"{owner}:{name}")
            ):
                self.stored.append(f"{owner}:{name}")
            elif (
                has_room
                and nodes
                and name.isidentifier()
                and len(name) < 32
                and (rows := _as_bytes(value)) is not None
                and len(rows) == nodes.count
            ):
                self.borrowed[f"{owner}:{name}"] = rows
                self._layouts[name] = value.dtype, (-1, *value.shape[1:])
            else:
                self.others[name] = value

    def gathered(self, part: Nodes | Edges) -> dict[str, torch.Tensor]:
        """A feeder has already made tensors of them."""
        tensors = {
            name: rows if isinstance(rows, torch.Tensor) else torch.from_numpy(rows)
            for name, rows in part.tensors.items()
        }
        for name, (dtype, shape) in self._layouts.items():
            tensors[name] = tensors[name].view(dtype).view(shape)
        return tensors


def can_read_ahead(store: Store, *attributes: Mapping[Any, Attributes]) -> bool:
    """Whether no step of training can change the rows of the next batch."""
    return store.mode == "r" and not any(
        isinstance(value, Tensor) or getattr(value, "requires_grad", False)
        for by_type in attributes
        for each in by_type.values()
        for value in each.others.values()
    )


def gathering(
    recipe: Recipe, nodes: Mapping[Any, Attributes], edges: Mapping[Any, Attributes]
) -> Recipe:
    """The recipe with these attributes. Torch finds the rows of edges by their ids."""
    return replace(
        recipe,
        tensors=[name for each in nodes.values() for name in each.stored],
        borrowed={name: x for each in nodes.values() for name, x in each.borrowed.items()},
        edge_tensors=[name for each in edges.values() for name in each.stored],
        edge_ids=recipe.edge_ids or any(each.others for each in edges.values()),
    )


def stored_attributes(
    store: Store, tensors: Any, edge_tensors: Any
) -> tuple[dict[str, dict[str, Any]], dict[Triple, dict[str, Any]]]:
    """By type, those of the store's tensors that are named, or all."""
    recipe = Recipe.of(store, [], tensors=tensors, edge_tensors=edge_tensors)
    recipe.to_c()
    nodes: dict[str, dict[str, Any]] = {name: {} for name in store.node_types}
    edges: dict[Triple, dict[str, Any]] = {name: {} for name in store.edge_types}
    for name in recipe.tensors:
        tensor, (owner, _, own) = store[name], name.rpartition(":")
        owner = owner or next(k.name for k in store.node_types.values() if own in k.tensors)
        nodes[owner][own] = tensor
    for name in recipe.edge_tensors:
        owner, _, own = name.rpartition(":")
        kinds = [store.edge_type(owner)] if owner else store.edge_types.values()
        having = [kind for kind in kinds if own in kind.tensors]
        if not having:
            raise _native.UnknownNameError(f"{store.path}: has no edge tensor {name!r}")
        for kind in having:
            edges[kind.source, kind.relation, kind.destination][own] = StoredEdgeTensor(own)
    return nodes, edges
