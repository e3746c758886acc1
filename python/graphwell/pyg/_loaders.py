"""The loaders, with PyG's arguments.

`data` is a Store, or what PyG takes. With a Store, seeds may be given as a split's name, and
`tensors` and `edge_tensors` name those to gather (default: all). `edge_ids=False` leaves out `e_id`
and its reads. `labor`, `time_window`, `strictly_before`, `replay` and `shuffle="community"` are as
for `graphwell.NeighborLoader`. docs/ranks.md has `distributed`, `device` and `device_cache`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import torch_geometric.loader
from torch_geometric.sampler import NegativeSampling, NumNeighbors
from torch_geometric.sampler.base import SubgraphType

from .._native import store as c_store
from .._recipe import Links, Recipe, Seeds
from .._torch import refuse, to_tensor
from .._values import Indices, to_numpy
from ..batch import Batch
from ..loader import LinkLabels, saint_seeds
from ._base import BaseLoader
from ._source import PLAIN, Source

Transform = Callable[[Any], Any] | None
_OWN_OPTIONS = ["edge_ids", "labor", "time_window", "strictly_before"]


def _source(data: Any, kwargs: dict[str, Any]) -> Source:
    return Source(data, kwargs.pop("tensors", None), kwargs.pop("edge_tensors", None))


def _recipe(source: Source, given: dict[str, Any], kwargs: dict[str, Any]) -> Recipe:
    """From the arguments that the two neighbour loaders share, but for the fan-outs."""
    refuse(neighbor_sampler=given["neighbor_sampler"])
    return Recipe(
        replace=given["replace"],
        subgraph_type=SubgraphType(given["subgraph_type"]).value
        if given["directed"]
        else "induced",
        disjoint=given["disjoint"],
        temporal_strategy=given["temporal_strategy"] if given["time_attr"] else "uniform",
        time_attr=source.draw_by(given["time_attr"], "time"),
        weight_attr=source.draw_by(given["weight_attr"], "weight"),
        **{name: kwargs.pop(name) for name in _OWN_OPTIONS if name in kwargs},
    )


def _with_fanouts(recipe: Recipe, source: Source, fanouts: NumNeighbors) -> Recipe:
    if not source.typed or isinstance(fanouts.values, list | tuple):
        return replace(recipe, num_neighbors=list(fanouts.get_values()))
    by_type = fanouts.get_values(source.data.edge_types)
    return replace(recipe, num_neighbors={source.graph.edge_name(k): x for k, x in by_type.items()})


class NeighborLoader(BaseLoader, torch_geometric.loader.NeighborLoader):  # type: ignore[misc]
    """Takes PyG's arguments and yields its batches."""

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        input_nodes: Any = None,
        input_time: Any = None,
        replace: bool = False,
        subgraph_type: Any = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        time_attr: str | None = None,
        weight_attr: str | None = None,
        transform: Transform = None,
        transform_sampler_output: Transform = None,
        is_sorted: bool = False,
        filter_per_worker: bool | None = None,
        neighbor_sampler: Any = None,
        directed: bool = True,
        *,
        replay: bool = False,
        **kwargs: Any,
    ) -> None:
        del is_sorted, filter_per_worker  # Hints about work that Graphwell does not do.
        source = _source(data, kwargs)
        fanouts = _cast_fanouts(num_neighbors)
        recipe = _with_fanouts(_recipe(source, locals(), kwargs), source, fanouts)
        self.node_sampler = SimpleNamespace(num_neighbors=fanouts)
        self.transform, self.transform_sampler_output = transform, transform_sampler_output
        graph, nodes = source.graph, input_nodes
        if isinstance(nodes, tuple) and len(nodes) == 2 and isinstance(nodes[0], str):
            input_nodes, nodes = (graph.nodes.get(nodes[0], nodes[0]), nodes[1]), nodes[1]
        elif isinstance(nodes, str):
            input_nodes = graph.nodes.get(nodes, nodes)
        seeds = Seeds.of_nodes(graph.store, input_nodes, input_time)
        self._input_type = next(key for key, name in graph.nodes.items() if name == seeds.type)
        is_mask = not isinstance(nodes, str) and to_numpy(nodes).dtype == np.bool_
        self._input_id = seeds.items if is_mask else None
        everything = graph.store.node_types[str(seeds.type)].count
        count = everything if seeds.items is None else len(seeds.items)
        self._start(source, recipe, seeds, count, replay, kwargs)

    def _describe_input(self, batch: Batch, input_id: Indices) -> tuple[Any, dict[Any, Any]]:
        ids = torch.from_numpy(input_id if self._input_id is None else self._input_id[input_id])
        time = None if self._seeds.times is None else to_tensor(batch.seed_time)
        described: dict[Any, Any] = {None: {"input_type": self._input_type}}
        described[self._input_type] = {"input_id": ids, "batch_size": len(ids), "seed_time": time}
        return (ids, time), described


def _cast_fanouts(num_neighbors: Any) -> NumNeighbors:
    return num_neighbors if isinstance(num_neighbors, NumNeighbors) else NumNeighbors(num_neighbors)


def _split_link_input(source: Source, given: Any) -> tuple[Any, Any]:
    """The edge type, if it is given, and the links."""
    if not source.typed or not isinstance(given, tuple | list):
        return None if source.typed else PLAIN, given
    kind, links = (given, None) if all(isinstance(x, str) for x in given) else given
    kind = source.data._to_canonical(kind)
    return kind if len(kind) == 3 else (kind[0], "to", kind[-1]), links


def _weights_of(source: Source, node_type: Any, weights: Any, name: str) -> str | None:
    if weights is None or isinstance(weights, str):
        return source.draw_by(weights, name)
    if source.topology is None:
        raise NotImplementedError(f"with a Store, {name} is the name of a node tensor")
    source.topology.node_tensors[node_type, name] = weights
    return name


class LinkNeighborLoader(BaseLoader, torch_geometric.loader.LinkNeighborLoader):  # type: ignore[misc]
    """Takes PyG's arguments and yields its batches, with two safer defaults: a negative is never a
    true edge, and the batch's links are left out of its subgraph, both ways.
    `check_negatives=False, exclude=None` gives PyG's behaviour."""

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        edge_label_index: Any = None,
        edge_label: Any = None,
        edge_label_time: Any = None,
        replace: bool = False,
        subgraph_type: Any = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        neg_sampling: Any = None,
        neg_sampling_ratio: float | None = None,
        time_attr: str | None = None,
        weight_attr: str | None = None,
        transform: Transform = None,
        transform_sampler_output: Transform = None,
        is_sorted: bool = False,
        filter_per_worker: bool | None = None,
        neighbor_sampler: Any = None,
        directed: bool = True,
        *,
        check_negatives: bool = True,
        exclude: str | None = "both",
        replay: bool = False,
        **kwargs: Any,
    ) -> None:
        del is_sorted, filter_per_worker
        source = _source(data, kwargs)
        recipe = _recipe(source, locals(), kwargs)
        kind, given = _split_link_input(source, edge_label_index)
        if source.topology:
            if kind is None:
                raise ValueError("edge_label_index must name an edge type")
            if time_attr and edge_label_time is None:
                raise ValueError("'time_attr' is set, but 'edge_label_time' is not set")
            stored = source.topology.edges.setdefault(kind, torch.empty(2, 0, dtype=torch.int64))
            given = stored if given is None else given
        if neg_sampling_ratio:
            neg_sampling = NegativeSampling("binary", neg_sampling_ratio)
        negatives = self.neg_sampling = NegativeSampling.cast(neg_sampling)
        ends = kind or PLAIN
        links = Links(
            negatives.amount if negatives else 0,
            bool(negatives and negatives.is_triplet()),
            check_negatives,
            exclude,
            src_weight=_weights_of(
                source, ends[0], negatives and negatives.src_weight, "src_weight"
            ),
            dst_weight=_weights_of(
                source, ends[2], negatives and negatives.dst_weight, "dst_weight"
            ),
        )
        fanouts, graph = _cast_fanouts(num_neighbors), source.graph
        self.link_sampler = SimpleNamespace(num_neighbors=fanouts)
        self.transform, self.transform_sampler_output = transform, transform_sampler_output
        self._labels = LinkLabels(edge_label, links)
        named = given if kind is None else (graph.edges.get(kind, kind), given)
        seeds = Seeds.of_links(graph.store, named, edge_label_time, links)
        self._input_type = next(key for key in graph.edges if graph.edge_name(key) == seeds.type)
        count = graph.store.edge_type(seeds.type).count if seeds.items is None else len(seeds.items)
        if seeds.split:
            count = graph.store.edge_split(f"{seeds.type}:{seeds.split}")["edge_index"].shape[1]
        self._start(source, _with_fanouts(recipe, source, fanouts), seeds, count, replay, kwargs)

    def _seeds_at(self, positions: Indices) -> Seeds:
        if self._seeds.items is None:
            raise NotImplementedError(
                "Graphwell cannot honour a sampler or index unless edge_label_index is a tensor"
            )
        return self._seeds.at(positions)

    def _describe_input(self, batch: Batch, input_id: Indices) -> tuple[Any, dict[Any, Any]]:
        kind, typed = self._input_type, self._source.typed
        ids, time = torch.from_numpy(input_id), to_tensor(batch.seed_time)
        pairs = batch.edge_label_index.shape[1]
        described: dict[Any, Any] = {None: {"input_type": kind if typed else None}}
        own = described[kind] = {"input_id": ids}
        if not self._seeds.links.triplet:
            own["edge_label_index"] = torch.from_numpy(batch.edge_label_index)
            own["edge_label"] = to_tensor(self._labels.of(input_id, pairs))
            own["edge_label_time"] = time if time is None else time[torch.arange(pairs) % len(ids)]
            return tuple(own.values()), described
        names = ["src_index", "dst_pos_index", "dst_neg_index"]
        indices = [torch.from_numpy(getattr(batch, name)).contiguous() for name in names]
        for name, index, end in zip(names, indices, [kind[0], kind[2], kind[2]], strict=True):
            described.setdefault(end, {}).update({name: index, "seed_time": time})
        return (ids, *indices, time), described


@dataclass
class ClusterData:
    """An in-memory Data, and the number of parts to cut it into. A Store has its parts already."""

    data: Any
    num_parts: int
    recursive: bool = False
    save_dir: str | None = None
    log: bool = True

    def __len__(self) -> int:
        return self.num_parts


class _SubgraphLoader(BaseLoader):
    """Its batches have no seeds that a sampler or an index could choose among."""

    def _seeds_at(self, positions: Indices) -> Seeds:
        raise NotImplementedError(f"Graphwell cannot honour a sampler or index for {self}")


class ClusterLoader(_SubgraphLoader):
    """`batch_size` parts of a Store or a ClusterData at a time, with all the edges among them."""

    def __init__(self, cluster_data: Any, *, edge_ids: bool = True, **kwargs: Any) -> None:
        is_cut = isinstance(cluster_data, ClusterData)
        source = _source(cluster_data.data if is_cut else cluster_data, kwargs)
        if source.topology:
            if not is_cut:
                raise TypeError("ClusterLoader takes a Store, or a ClusterData from graphwell.pyg")
            source.topology.parts = cluster_data.num_parts
        parts = (
            c_store.store_describe(source.graph.store.handle.pointer).contents.node_types[0].parts
        )
        self._start(source, Recipe(edge_ids=edge_ids), Seeds("clusters"), parts, False, kwargs)


class GraphSAINTRandomWalkSampler(_SubgraphLoader):
    """Takes PyG's arguments and yields its batches. The norms are counted anew, and not saved."""

    def __init__(
        self,
        data: Any,
        batch_size: int,
        walk_length: int,
        num_steps: int = 1,
        sample_coverage: int = 0,
        save_dir: str | None = None,
        log: bool = True,
        *,
        edge_ids: bool = True,
        **kwargs: Any,
    ) -> None:
        del save_dir, log
        self._roots = batch_size
        seeds = saint_seeds(walk_length, num_steps, sample_coverage)
        recipe = Recipe(edge_ids=edge_ids)
        self._start(_source(data, kwargs), recipe, seeds, num_steps, False, kwargs)

    def _seeds_in_batch(self) -> int:
        return self._roots
