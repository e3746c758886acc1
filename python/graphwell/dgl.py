"""DGL's DataLoader, on Graphwell's samplers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import dgl
import numpy as np
import torch
from dgl.dataloading import (
    EdgePredictionSampler,
    LaborSampler,
    MultiLayerFullNeighborSampler,
    NeighborSampler,
    as_edge_prediction_sampler,
    negative_sampler,
)

from ._dgl_graphs import Mould, Rows
from ._epochs import Epochs, Position
from ._feeder import Feeder, Move
from ._ranks import Ranks
from ._recipe import Links, Recipe, Seeds
from ._torch import (
    WORKER_ARGUMENTS,
    Attributes,
    Graph,
    Topology,
    can_read_ahead,
    draw_epoch,
    gathering,
    refuse,
    stored_attributes,
)
from ._values import Size
from .batch import Batch
from .store import Store

__all__ = [
    "DataLoader",
    "LaborSampler",
    "MultiLayerFullNeighborSampler",
    "NeighborSampler",
    "as_edge_prediction_sampler",
    "negative_sampler",
]

_EXCLUDED = {None: None, "self": "forward", "reverse_id": "both", "reverse_types": "both"}
_PLAIN = "_N", "_E", "_N"


def _check_sampler(sampler: Any) -> None:
    if type(sampler) not in {NeighborSampler, MultiLayerFullNeighborSampler, LaborSampler}:
        raise NotImplementedError(f"Graphwell cannot honour a {type(sampler).__name__}")
    refuse(edge_dir=sampler.edge_dir != "in")
    if isinstance(sampler, LaborSampler):
        refuse(
            prob=sampler.prob,
            importance_sampling=sampler.importance_sampling != 0,
            layer_dependency=sampler.layer_dependency,
            batch_dependency=sampler.cnt[1].item() != 1,
        )


def _store_graph(graph: Any, prob: str | None) -> Graph:
    kinds = graph.canonical_etypes
    return Topology(
        {name: graph.num_nodes(name) for name in graph.ntypes},
        {kind: torch.stack(graph.edges(order="eid", etype=kind)) for kind in kinds},
        edge_tensors={
            (kind, "weight"): graph.edges[kind].data[prob]
            for kind in kinds
            if prob in graph.edges[kind].data
        },
    ).store()


class DataLoader:
    """Takes DGL's arguments and yields what DGL's does: `(input_nodes, output_nodes, blocks)`, or
    for an edge prediction sampler `(input_nodes, pair_graph, [negative_graph,] blocks)`.

    `graph` is a Store or an in-memory DGLGraph, and `graph_sampler` one of the samplers that this
    module passes on from DGL. With a Store, `indices` may name a split; links are an edge split's
    name, (2, count) node indices or None for all; and `tensors` and `edge_tensors` name those to
    gather (default: all). `edge_ids=False` leaves out the blocks' `dgl.EID` and its reads.
    Negatives are never true edges, unless `check_negatives=False`. docs/ranks.md has `use_ddp`,
    `device` and `device_cache`."""

    def __init__(
        self,
        graph: Any,
        indices: Any,
        graph_sampler: Any,
        device: Any = None,
        use_ddp: bool = False,
        ddp_seed: int = 0,
        batch_size: int = 1,
        drop_last: bool = False,
        shuffle: bool | str = False,
        *,
        tensors: Sequence[str] | None = None,
        edge_tensors: Sequence[str] | None = None,
        edge_ids: bool = True,
        check_negatives: bool = True,
        replay: bool = False,
        device_cache: Size | None = None,
        **kwargs: Any,
    ) -> None:
        of_links = type(graph_sampler) is EdgePredictionSampler
        sampler = graph_sampler.sampler if of_links else graph_sampler
        _check_sampler(sampler)
        ignored = WORKER_ARGUMENTS | {"use_prefetch_thread"}
        refuse(**{name: value for name, value in kwargs.items() if name not in ignored})
        self.graph = graph
        devices = device, sampler.output_device, getattr(graph, "device", "cpu")
        self.device = next(each for each in devices if each is not None)  # 0 is a GPU.
        self.use_ddp, self._ranks = use_ddp, Ranks.of(bool(use_ddp))
        self._feeder = Feeder.of(self.device, device_cache)
        self._position, self._resuming = Position(), False
        self._index_dtype = getattr(graph, "idtype", torch.int64)
        weights = sampler.prob
        if isinstance(graph, Store):
            self._graph = Graph.of(graph)
            if len(graph.node_types) == len(graph.edge_types) == 1:
                (nodes,), (edges,) = graph.node_types, graph.edge_types
                self._graph = Graph(graph, {"_N": nodes}, {_PLAIN: edges})
            self._stored = stored_attributes(graph, tensors, edge_tensors)
        else:
            refuse(tensors=tensors, edge_tensors=edge_tensors)
            self._graph, weights = _store_graph(graph, weights), weights and "weight"
        self._recipe = Recipe(
            self._fanouts(sampler.fanouts[::-1]),  # DGL lists them from the input layer on.
            replace=getattr(sampler, "replace", False),
            resample=True,
            labor=isinstance(sampler, LaborSampler),
            weight_attr=weights,
            edge_ids=edge_ids,
            # Replayed batches do not depend on the epoch, so torch has to set their seed.
            seed=self._ranks.agree(draw_epoch())[0] if replay else ddp_seed,
        )
        self._link_ids: torch.Tensor | None = None
        seeds = (
            self._link_seeds(indices, graph_sampler, check_negatives)
            if of_links
            else self._node_seeds(indices)
        )
        types = [*self._graph.nodes], [*self._graph.edges]
        self._blocks = Mould(*types, block=True)
        self._pair_graph = Mould(*types, block=False) if of_links else None
        recipe = self._gathering(*self._attributes())
        self._epochs = Epochs(
            self._graph.store, recipe, seeds, batch_size, shuffle, drop_last, replay, self._ranks
        )

    def _edge_type(self, name: Any) -> Any:
        found = [kind for kind in self._graph.edges if name in (None, kind, kind[1])]
        if len(found) != 1:
            raise ValueError(f"{name!r} does not name one of the edge types {[*self._graph.edges]}")
        return found[0]

    def _fanouts(self, layers: Sequence[Any]) -> dict[str, list[int]]:
        by_type = [
            {self._edge_type(name): x for name, x in layer.items()}
            if isinstance(layer, Mapping)
            else dict.fromkeys(self._graph.edges, layer)
            for layer in layers
        ]
        return {
            self._graph.edge_name(kind): [int(layer[kind]) for layer in by_type]
            for kind in self._graph.edges
        }

    def _node_seeds(self, indices: Any) -> Seeds:
        store = self._graph.store
        if not isinstance(indices, Mapping):
            return Seeds.of_nodes(store, indices)
        each = [Seeds.of_nodes(store, (self._graph.nodes[k], x)) for k, x in indices.items()]
        if len(each) == 1:
            return each[0]
        kinds = [store.node_types[str(seeds.type)] for seeds in each]
        lists = [
            np.arange(kind.count) if seeds.items is None else seeds.items
            for kind, seeds in zip(kinds, each, strict=True)
        ]
        types = np.repeat(np.array([k.position for k in kinds], np.uint8), [*map(len, lists)])
        return Seeds(items=np.concatenate(lists), types=types)

    def _link_seeds(self, indices: Any, sampler: Any, check_negatives: bool) -> Seeds:
        negatives, name = sampler.negative_sampler, None
        kinds = {type(None), negative_sampler.Uniform, negative_sampler.GlobalUniform}
        refuse(
            exclude=callable(sampler.exclude) or sampler.exclude not in _EXCLUDED,
            negative_sampler=type(negatives) not in kinds,
            links_of_several_types=isinstance(indices, Mapping) and len(indices) != 1,
        )
        if isinstance(indices, Mapping):
            ((name, indices),) = indices.items()
        kind = self._link_type = self._edge_type(name)
        reverses = {
            self._edge_type(a): self._graph.edges[self._edge_type(b)]
            for a, b in (sampler.reverse_etypes or {}).items()
        }
        links = Links(
            negatives.k if negatives else 0,
            isinstance(negatives, negative_sampler.Uniform),
            check_negatives,
            _EXCLUDED[sampler.exclude],
            reverses.get(kind),
        )
        if not isinstance(self.graph, Store):
            self._link_ids = torch.as_tensor(indices, dtype=self._index_dtype).cpu()
            indices = torch.stack(self.graph.find_edges(self._link_ids.to(self.graph.device), kind))
        return Seeds.of_links(self._graph.store, (self._graph.edges[kind], indices), None, links)

    def _attributes(self) -> tuple[dict[Any, Attributes], dict[Any, Attributes]]:
        """As they are now: layer-wise inference sets a graph's data anew between passes."""
        graph, stored = self._graph, isinstance(self.graph, Store)
        nodes = {
            key: Attributes(
                graph.store, name, self._stored[0][name] if stored else self.graph.nodes[key].data
            )
            for key, name in graph.nodes.items()
        }
        edges = {
            key: Attributes(
                graph.store,
                graph.edge_name(key),
                self._stored[1][name] if stored else self.graph.edges[key].data,
            )
            for key, name in graph.edges.items()
        }
        return nodes, edges

    def __len__(self) -> int:
        return self._epochs.length

    def _gathering(self, nodes: Any, edges: Any) -> Recipe:
        recipe = gathering(self._recipe, nodes, edges)
        return self._feeder.adapt(recipe, self._graph.store) if self._feeder else recipe

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        at = self._position if self._resuming else Position(draw_epoch())
        self._position, self._resuming = Position(*self._ranks.agree(at.epoch, at.batch)), False
        nodes, edges = self._attributes()
        convert = partial(self._convert, nodes, edges)
        self._epochs = self._epochs.following(self._gathering(nodes, edges))
        if not self._feeder:
            return map(partial(convert, move=torch.Tensor.cpu), self._epochs.run(self._position))
        self._epochs = self._feeder.fill_cache(self._epochs)
        ahead = can_read_ahead(self._graph.store, nodes, edges)
        return self._feeder.feed(self._epochs, self._position, convert, ahead)

    def state_dict(self) -> dict[str, int]:
        """Where the current epoch stands; empty between epochs."""
        if not 0 < self._position.batch < len(self):
            return {}
        return asdict(self._position) | {"seed": self._recipe.seed} | self._ranks.state()

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """The next loop yields the rest of that epoch."""
        if state:
            self._ranks.check_state(state)
            self._recipe = replace(self._recipe, seed=state["seed"])
        self._position = Position.from_state(state) if state else Position()
        self._resuming = bool(state)

    def _indices(self, array: Any, move: Move) -> torch.Tensor:
        index = torch.from_numpy(array)
        return move(index if self._index_dtype == torch.int64 else index.int())

    def _rows(self, attributes: Attributes, part: Any, ids: Any, field: str, move: Move) -> Rows:
        rows = attributes.gathered(part)
        if ids is not None:
            for name, x in attributes.others.items():
                rows[name] = torch.as_tensor(x[torch.from_numpy(ids)])
            rows[field] = self._indices(ids, move)
        return {name: move(x) for name, x in rows.items()}

    def _convert(self, nodes: Any, edges: Any, batch: Batch, move: Move) -> tuple[Any, ...]:
        """Each hop is a block, whose nodes are a prefix of the batch's."""
        prefixes, hops = {}, []
        for key in self._blocks.nodes:
            part = batch.node_types[self._graph.nodes[key]]
            rows = self._rows(nodes[key], part, part.n_id, dgl.NID, move)
            *ends, count = accumulate(part.num_sampled_nodes)
            prefixes[key] = [(end, _between(rows, 0, end)) for end in ends] + [(count, rows)]
        for key in self._blocks.edges:
            drawn = batch.edge_types[self._graph.edges[key]]
            rows = self._rows(edges[key], drawn, drawn.e_id, dgl.EID, move)
            pairs = self._indices(drawn.edge_index, move)
            spans = pairwise(accumulate(drawn.num_sampled_edges or [], initial=0))
            hops.append([(pairs[:, a:b], _between(rows, a, b)) for a, b in spans])
        blocks = [
            self._blocks.make(
                [each[reach] for reach in (hop + 1, hop) for each in prefixes.values()],
                [each[hop] for each in hops],
            )
            for hop in reversed(range(len(hops[0])))
        ]
        for key in self._blocks.nodes if self.use_ddp and blocks else []:
            marks = torch.full((prefixes[key][0][0],), batch.padding)
            blocks[-1].dstnodes[key].data["padding"] = move(marks)
        seeds = {key: prefixes[key][0] for key in self._graph.nodes}
        inputs = _ids({key: prefixes[key][-1] for key in self._graph.nodes})
        if self._pair_graph:
            return inputs, *self._pair_graphs(self._pair_graph, batch, seeds, move), blocks
        return inputs, _ids(seeds), blocks

    def _pair_graphs(self, mould: Mould, batch: Batch, seeds: Any, move: Move) -> list[Any]:
        """Over the seed nodes: the links, and then any negatives, those of each link together."""
        size, kind, links = batch.batch_size, self._link_type, self._epochs.seeds.links
        ids, rows = torch.from_numpy(batch.input_id), {}
        if self._link_ids is not None:
            ids = self._link_ids[ids]
            rows = {name: x[ids.long()] for name, x in self.graph.edges[kind].data.items()}
        rows = {name: move(x) for name, x in (rows | {dgl.EID: ids}).items()}
        lists = [(self._indices(batch.edge_label_index[:, :size], move), rows)]
        if links.negatives:
            negatives = batch.edge_label_index[:, size:].reshape(2, -1, size)
            lists.append((self._indices(negatives.transpose(0, 2, 1).reshape(2, -1), move), {}))
        return [
            mould.make(
                [seeds[key] for key in mould.nodes],
                [(pairs, rows) if key == kind else (pairs[:, :0], {}) for key in mould.edges],
            )
            for pairs, rows in lists
        ]

    def report(self) -> dict[str, Any]:
        """The memory plan, and where the latest epoch's time went."""
        return self._epochs.report()


def _between(rows: Rows, first: int, end: int) -> Rows:
    return {name: x[first:end] for name, x in rows.items()}


def _ids(nodes: dict[Any, tuple[int, Rows]]) -> Any:
    ids = {key: rows[dgl.NID] for key, (_, rows) in nodes.items()}
    return ids if len(ids) > 1 else next(iter(ids.values()))
