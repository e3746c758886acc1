"""What a loader's batches hold, and what its epochs go through, as the C library takes them."""

import operator
from collections.abc import Mapping, Sequence
from ctypes import c_char_p, c_int64
from dataclasses import dataclass, field, fields
from dataclasses import replace as replaced
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import loader as c_loader
from ._schema import EdgeTypeName, Schema
from ._values import Indices, borrow, c_choice, c_integer, c_text, to_integers, to_nodes, to_numpy

Fanouts = Sequence[int] | Mapping[Any, Sequence[int]]


def _c_name(name: EdgeTypeName) -> bytes | None:
    return None if name is None else c_text(":".join(name) if isinstance(name, tuple) else name)


def _c_names(what: str, names: Sequence[str]) -> tuple[Any, int]:
    if isinstance(names, str):
        raise TypeError(f"{what} takes a list of names, such as [{names!r}]")
    return _native.c_array(c_char_p, [c_text(name) for name in names]), len(names)


def _c_fanouts(fanouts: Sequence[int]) -> Any:
    return _native.c_array(c_int64, [c_integer("a fan-out", fanout, -1) for fanout in fanouts])


@dataclass(frozen=True, eq=False)
class OmittedRows:
    tensor: str
    nodes: Indices

    def to_c(self) -> c_loader.OmittedRows:
        return c_loader.OmittedRows(c_text(self.tensor), self.nodes.ctypes.data, len(self.nodes))


@dataclass(frozen=True, eq=False)
class Recipe:
    """docs/sampling.md describes these options, which every loader takes by keyword."""

    num_neighbors: Fanouts = ()
    tensors: Sequence[str] = ()
    edge_tensors: Sequence[str] = ()
    edge_ids: bool = True
    replace: bool = False
    resample: bool = False
    subgraph_type: str = "directional"
    disjoint: bool = False
    labor: bool = False
    weight_attr: str | None = None
    time_attr: str | None = None
    temporal_strategy: str = "uniform"
    time_window: float | None = None
    strictly_before: bool = False
    seed: int = 0
    keep_narrow: bool = False
    omitted: OmittedRows | None = None
    borrowed: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, store: Schema, num_neighbors: Fanouts, **options: Any) -> "Recipe":
        """With all the store's tensors, unless some are named."""
        if options.get("tensors") is None:
            options["tensors"] = store.tensors
        if options.get("edge_tensors") is None:
            kinds = store.edge_types.values()
            options["edge_tensors"] = [f"{k.name}:{name}" for k in kinds for name in k.tensors]
        copied = dict(num_neighbors) if isinstance(num_neighbors, Mapping) else list(num_neighbors)
        return cls(copied, **options)

    def all_fanouts(self) -> list[Sequence[int]]:
        given = self.num_neighbors
        return list(given.values()) if isinstance(given, Mapping) else [given]

    def key(self) -> list[Any]:
        """Equal keys mean that C has the same work to do."""
        addresses = [(name, rows.ctypes.data, rows.shape) for name, rows in self.borrowed.items()]
        return [getattr(self, each.name) for each in fields(self)[:-1]] + addresses

    def to_c(self) -> c_loader.SampleOptions:
        hops = {len(fanouts) for fanouts in self.all_fanouts()}
        if len(hops) > 1:
            raise ValueError(f"the number of hops must be the same across all edge types: {hops}")
        if self.time_window is not None and not self.time_window > 0:
            raise ValueError(f"time_window must be above 0, not {self.time_window}")
        borrowed = [_native.Tensor(c_text(name), borrow(x)) for name, x in self.borrowed.items()]
        options = c_loader.SampleOptions(
            None,
            max(hops, default=0),
            self.replace,
            self.resample,
            self.edge_ids,
            *_c_names("tensors", self.tensors),
            _native.c_array(_native.Tensor, borrowed),
            len(borrowed),
            c_integer("seed", self.seed, bits=64),
            subgraph=c_choice("subgraph_type", self.subgraph_type, c_loader.SUBGRAPH_TYPES),
            disjoint=self.disjoint,
            labor=self.labor,
            keep_narrow=self.keep_narrow,
            weights=_c_name(self.weight_attr),
            time=c_loader.TimeOptions(
                _c_name(self.time_attr),
                c_choice("temporal_strategy", self.temporal_strategy, ["uniform", "last"]),
                self.strictly_before,
                self.time_window or 0,
            ),
        )
        options.edge_tensors, options.num_edge_tensors = _c_names("edge_tensors", self.edge_tensors)
        if self.omitted:
            options.omitted = self.omitted.to_c()
        if isinstance(self.num_neighbors, Mapping):
            typed = [
                c_loader.TypedFanouts(_c_name(name), _c_fanouts(fanouts))
                for name, fanouts in self.num_neighbors.items()
            ]
            options.typed_fanouts = _native.c_array(c_loader.TypedFanouts, typed)
            options.num_typed_fanouts = len(typed)
        else:
            options.fanouts = _c_fanouts(self.num_neighbors)
        return options


@dataclass(frozen=True)
class Links:
    negatives: float = 0
    triplet: bool = False
    check_negatives: bool = True
    exclude: str | None = "both"
    reverse: EdgeTypeName = None
    src_weight: str | None = None
    dst_weight: str | None = None

    def to_c(self) -> c_loader.LinkOptions:
        return c_loader.LinkOptions(
            self.negatives,
            self.triplet,
            not self.check_negatives,
            c_choice("exclude", self.exclude or "none", c_loader.HIDDEN),
            *map(_c_name, [self.reverse, self.src_weight, self.dst_weight]),
        )


@dataclass(frozen=True)
class Walks:
    length: int = 0
    repeats: int = 1
    p: float = 1
    q: float = 1
    metapath: Sequence[EdgeTypeName] = ()
    stay: bool = False
    coverage: float = 0

    def to_c(self) -> c_loader.WalkOptions:
        if not (self.p > 0 and self.q > 0):  # To C, 0 means 1.
            raise ValueError(f"p and q must be above 0, not {self.p} and {self.q}")
        return c_loader.WalkOptions(
            c_integer("length", self.length),
            c_integer("walks_per_node", self.repeats, 1),
            self.p,
            self.q,
            _native.c_texts([_c_name(name) or b"" for name in self.metapath]),
            self.stay,
            self.coverage,
        )


def _to_times(values: Any) -> NDArray[Any] | None:
    if values is None:
        return None
    times = to_numpy(values)
    if times.dtype.kind not in "iuf":
        raise TypeError(f"times must be numbers in the graph's unit, not {times.dtype}")
    return np.array(times, times.dtype.newbyteorder("="), order="C")


def _untype(given: Any, is_type: Any) -> tuple[Any, Any]:
    """Takes apart `(type, items)`. A type alone stands for all its items."""
    if is_type(given):
        return given, None
    if isinstance(given, tuple) and len(given) == 2 and is_type(given[0], paired=True):
        return given
    return None, given


@dataclass(frozen=True, eq=False)
class Seeds:
    kind: str = "nodes"
    type: EdgeTypeName = None
    items: Indices | None = None  # nodes, or [count, 2] links; None for the split, or for all
    split: str | None = None
    times: NDArray[Any] | None = None
    types: NDArray[np.uint8] | None = None
    links: Links = Links()
    walks: Walks = Walks()
    batches: int = 0

    @classmethod
    def of_nodes(cls, store: Any, given: Any, times: Any = None) -> "Seeds":
        """From indices, a mask, a split or None for all: alone, or as `(node type, those)`."""

        def is_type(name: Any, paired: bool = False) -> bool:
            return isinstance(name, str) and (
                paired or (name in store.node_types and name not in store.splits)
            )

        name, nodes = _untype(given, is_type)
        if isinstance(nodes, str):
            nodes = nodes if name is None or ":" in nodes else f"{name}:{nodes}"
            items = store.split(nodes)
            owner, _, split = nodes.rpartition(":")
            name = owner or next(k.name for k in store.node_types.values() if split in k.splits)
            return cls("nodes", name, items, times=_to_times(times))
        kind = store.node_type(name)
        if nodes is not None:
            nodes = to_nodes(nodes, kind.count)
            if nodes.squeeze().ndim > 1:
                raise ValueError(
                    f"the seeds must be one list of nodes, not of the shape {nodes.shape}"
                )
            nodes = nodes.flatten()
        return cls("nodes", kind.name, nodes, times=_to_times(times))

    @classmethod
    def of_links(cls, store: Schema, given: Any, times: Any, links: Links) -> "Seeds":
        """From [2, count] indices, an edge split or None for all: alone, or after an edge type."""
        kinds = store.edge_types.values()

        def is_type(name: Any, paired: bool = False) -> bool:
            if isinstance(name, tuple):
                return len(name) == 3 and all(isinstance(part, str) for part in name)
            return isinstance(name, str) and (
                paired or any(name in (k.name, k.relation) and name not in k.splits for k in kinds)
            )

        name, edges = _untype(given, is_type)
        if isinstance(edges, str):
            owner, _, split = edges.rpartition(":")
            having = [kind.name for kind in kinds if split in kind.splits]
            name = name or owner or (having[0] if len(having) == 1 else None)
            return cls(
                "links", store.edge_type(name).name, None, split, _to_times(times), links=links
            )
        if edges is not None:
            edges = to_integers(edges)
            if edges.ndim != 2 or len(edges) != 2:
                raise ValueError(f"the links must have the shape (2, count), not {edges.shape}")
            edges = edges.T.copy()
        return cls("links", store.edge_type(name).name, edges, times=_to_times(times), links=links)

    def at(self, positions: Indices) -> "Seeds":
        """Those of the seeds. Links must be listed."""
        times, types = (
            x if x is None or x.ndim == 0 else x[positions] for x in (self.times, self.types)
        )
        items = positions if self.items is None else self.items[positions]
        return replaced(self, items=items, times=times, types=types)

    def to_c(self, recipe: Recipe) -> c_loader.LoaderOptions:
        """The caller keeps this and the recipe alive."""
        options = c_loader.LoaderOptions(
            recipe.to_c(),
            split=_c_name(self.split),
            max_batches=operator.index(self.batches),
            kind=c_loader.KINDS.index(self.kind),
            type=_c_name(self.type),
        )
        if self.items is not None:
            options.seeds, options.num_seeds = self.items.ctypes.data, len(self.items)
        if self.types is not None:
            options.seed_types = self.types.ctypes.data
        if self.times is not None:
            options.seed_times = borrow(self.times)
        if self.kind == "links":
            options.links = self.links.to_c()
        elif self.kind != "nodes":
            options.walks = self.walks.to_c()
        return options
