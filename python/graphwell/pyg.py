"""PyG's NeighborLoader, on Graphwell's sampler."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from dataclasses import replace as replaced
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import torch_geometric.loader
from torch.utils.data import DataLoader
from torch_geometric.data import Data
from torch_geometric.loader.utils import index_select
from torch_geometric.sampler import NumNeighbors, SamplerOutput
from torch_geometric.sampler.base import SubgraphType

from ._epochs import Epochs, Position, find_seeds
from ._torch import NodeAttributes, draw_epoch, refuse, store_topology
from ._values import Indices, to_integers, to_numpy
from .batch import Batch, Recipe
from .store import Store, Tensor

__all__ = ["NeighborLoader"]


def _select(data: Data, key: str, index: torch.Tensor) -> Any:
    value = data[key]
    if isinstance(value, Tensor):
        return torch.from_numpy(value[index])
    if isinstance(value, list | tuple):
        return [value[i] for i in index.tolist()]
    index = index.to(value.device) if isinstance(value, torch.Tensor) else index
    return index_select(value, index, data.__cat_dim__(key, value))


class _Fields:
    """The attributes of a loader's data as they are now: programs edit it between epochs."""

    def __init__(self, store: Store, data: Data) -> None:
        keys = [key for key in data.keys() if key != "edge_index"]  # noqa: SIM118
        node_keys = [key for key in keys if isinstance(data[key], Tensor) or data.is_node_attr(key)]
        by_row = [key for key in node_keys if data.__cat_dim__(key, data[key]) == 0]
        self.nodes = NodeAttributes(store, {key: data[key] for key in by_row})
        self.node_keys = [key for key in node_keys if key in self.nodes.others or key not in by_row]
        self.edge_keys = [key for key in keys if key not in node_keys and data.is_edge_attr(key)]
        self.index_dtype = torch.int64 if data.edge_index is None else data.edge_index.dtype
        self.has_num_nodes = "num_nodes" in keys


class NeighborLoader(torch_geometric.loader.NeighborLoader):  # type: ignore[misc]
    """Takes PyG's arguments and yields its batches. `data` is a Store or an in-memory Data.

    With a Store, `input_nodes` may name a split, and `tensors` the node tensors to gather (default:
    all). `edge_ids=False` leaves out `e_id` and its reads. `shuffle="community"` and `replay` are
    as for `graphwell.NeighborLoader`."""

    def __init__(
        self,
        data: Store | Data,
        num_neighbors: Sequence[int] | NumNeighbors,
        input_nodes: Any = None,
        input_time: Any = None,
        replace: bool = False,
        subgraph_type: Any = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        time_attr: str | None = None,
        weight_attr: str | None = None,
        transform: Callable[[Data], Any] | None = None,
        transform_sampler_output: Callable[[SamplerOutput], SamplerOutput] | None = None,
        is_sorted: bool = False,
        filter_per_worker: bool | None = None,
        neighbor_sampler: Any = None,
        directed: bool = True,
        *,
        tensors: Sequence[str] | None = None,
        edge_ids: bool = True,
        replay: bool = False,
        **kwargs: Any,
    ) -> None:
        del is_sorted, filter_per_worker  # Hints about work that Graphwell does not do.
        collate_fn = kwargs.pop("collate_fn", None)  # Lightning passes a loader's own back to it.
        subgraph_type = SubgraphType(subgraph_type)
        refuse(
            input_time=input_time,
            time_attr=time_attr,
            weight_attr=weight_attr,
            disjoint=disjoint,
            neighbor_sampler=neighbor_sampler,
            directed=not directed,
            temporal_strategy=temporal_strategy != "uniform",
            subgraph_type=subgraph_type == SubgraphType.induced,
            collate_fn=collate_fn is not None
            and not isinstance(getattr(collate_fn, "__self__", None), NeighborLoader),
        )
        if isinstance(data, Store):
            self._store = data
            self.data = Data(
                num_nodes=data.num_nodes,
                **{name: data[name] for name in (data.tensors if tensors is None else tensors)},
            )
        elif isinstance(data, Data) and "edge_index" in data:
            refuse(tensors=tensors)
            self.data = data
            self._store = store_topology(data.edge_index, data.num_nodes)
        else:
            raise NotImplementedError(
                f"Graphwell samples a Store or a Data with edge_index, not a {type(data).__name__}"
            )
        fanouts = (
            num_neighbors.get_values() if isinstance(num_neighbors, NumNeighbors) else num_neighbors
        )
        if isinstance(fanouts, Mapping):
            raise ValueError("fan-outs by edge type need a graph with edge types")
        self.node_sampler = SimpleNamespace(num_neighbors=NumNeighbors(list(fanouts)))
        self.transform, self.transform_sampler_output = transform, transform_sampler_output
        self._recipe = Recipe(list(fanouts), (), replace, edge_ids=edge_ids)
        self._bidirectional = subgraph_type == SubgraphType.bidirectional
        self._replay = replay
        if replay:  # Its batches do not depend on the epoch, so torch has to set the seed.
            self._recipe = replaced(self._recipe, seed=draw_epoch(kwargs.get("generator")))
        self._seeds = find_seeds(self._store, input_nodes)
        is_mask = not isinstance(input_nodes, str) and to_numpy(input_nodes).dtype == np.bool_
        self._input_id = self._seeds if is_mask else None
        self._shuffle = kwargs.get("shuffle") or False
        self._user_order = (
            kwargs.get("sampler") is not None or kwargs.get("batch_sampler") is not None
        )
        self._epochs: Epochs | None = None
        self._epochs_key: object = None
        self._state: tuple[Position, Indices | None, int] | None = None
        self._resuming = False
        kwargs.pop("dataset", None)
        count = self._store.num_nodes if self._seeds is None else len(self._seeds)
        DataLoader.__init__(self, range(count), collate_fn=self.collate_fn, **kwargs)
        refuse(batch_size=self.batch_sampler is None, replay=replay and self._user_order)
        if not self._user_order:
            self._prepare(_Fields(self._store, self.data), None, self.batch_size)

    def _recipe_for(self, fields: _Fields) -> Recipe:
        edge_ids = self._recipe.edge_ids or bool(fields.edge_keys)
        return replaced(
            self._recipe,
            tensors=fields.nodes.stored,
            borrowed=fields.nodes.borrowed,
            edge_ids=edge_ids,
        )

    def _seeds_at(self, positions: Indices) -> Indices:
        return positions if self._seeds is None else self._seeds[positions]

    def _prepare(self, fields: _Fields, order: Indices | None, batch_size: int) -> Epochs:
        recipe = self._recipe_for(fields)
        key = fields.nodes.key, recipe.edge_ids, recipe.seed
        if order is not None:
            self._epochs = Epochs(self._store, recipe, self._seeds_at(order), batch_size)
        elif self._epochs is None or key != self._epochs_key:
            self._epochs = Epochs(
                self._store,
                recipe,
                self._seeds,
                batch_size,
                self._shuffle,
                self.drop_last,
                self._replay,
            )
        self._epochs_key = key
        return self._epochs

    def _draw_order(self) -> tuple[Indices | None, int]:
        """The positions that the user's sampler gives for this epoch, and their batch size."""
        if not self._user_order:
            return None, self.batch_size
        batches = [to_integers(batch) for batch in self.batch_sampler] or [np.empty(0, np.int64)]
        size = len(batches[0])
        if any(len(batch) != size for batch in batches[:-1]) or len(batches[-1]) > size:
            raise NotImplementedError(
                "Graphwell cannot honour a batch_sampler whose batches differ in size"
            )
        return np.concatenate(batches), max(size, 1)

    def __iter__(self) -> Iterator[Any]:
        if self._state is None or not self._resuming:
            self._state = Position(draw_epoch(self.generator)), *self._draw_order()
        self._resuming = False
        position, order, batch_size = self._state
        fields = _Fields(self._store, self.data)
        # Unlike a loop, map keeps no batch alive while the next is being made.
        return map(
            partial(self._to_data, fields, order),
            self._prepare(fields, order, batch_size).run(position),
        )

    def _to_data(self, fields: _Fields, order: Indices | None, batch: Batch) -> Any:
        input_id = batch.input_id if order is None else order[batch.input_id]
        input_id = input_id if self._input_id is None else self._input_id[input_id]
        values: dict[str, Any] = fields.nodes.gathered(batch)
        node_keys = fields.node_keys
        edge_index, node = torch.from_numpy(batch.edge_index), torch.from_numpy(batch.n_id)
        edge = None if batch.e_id is None else torch.from_numpy(batch.e_id)
        counts = batch.num_sampled_nodes, batch.num_sampled_edges
        if self._bidirectional or self.transform_sampler_output:
            sampled = SamplerOutput(node, *edge_index, edge, None, *counts)
            sampled.metadata = torch.from_numpy(input_id), None
            if self._bidirectional:
                sampled = sampled.to_bidirectional()
            if self.transform_sampler_output:
                sampled = self.transform_sampler_output(sampled)
                node_keys = [*node_keys, *values]  # The nodes may have changed.
            edge_index = torch.stack([sampled.row, sampled.col])
            node, edge = sampled.node, sampled.edge
            counts = sampled.num_sampled_nodes, sampled.num_sampled_edges
        values.update({key: _select(self.data, key, node) for key in node_keys})
        if edge is not None:
            values.update({key: _select(self.data, key, edge) for key in fields.edge_keys})
            if self._recipe.edge_ids:
                values.setdefault("e_id", edge)
        if batch.ids is not batch.n_id:
            ids = self._store.ids[node.numpy()] if self.transform_sampler_output else batch.ids
            values["ids"] = torch.from_numpy(ids)
        if fields.has_num_nodes:
            values["num_nodes"] = node.numel()
        if fields.index_dtype != torch.int64:
            node, edge_index = node.to(fields.index_dtype), edge_index.to(fields.index_dtype)
        values.setdefault("n_id", node)
        values["edge_index"] = edge_index
        if counts[0] is not None:
            values["num_sampled_nodes"], values["num_sampled_edges"] = counts
        values["input_id"], values["batch_size"] = torch.from_numpy(input_id), batch.batch_size
        out = copy.copy(self.data)
        # Setting the fields one by one would take a tenth of a small batch's time.
        out.stores[0]._mapping.update(values)
        out = self.transform(out) if self.transform else out
        return out.pin_memory() if self.pin_memory and torch.cuda.is_available() else out

    def collate_fn(self, index: Any) -> Any:
        """The batch for these positions in input_nodes, as `loader(index)` gives it."""
        order, fields = to_integers(index), _Fields(self._store, self.data)
        recipe = replaced(self._recipe_for(fields), seed=draw_epoch(self.generator))
        return self._to_data(
            fields, order, self._store.sample_recipe(self._seeds_at(order), recipe)
        )

    def filter_fn(self, out: Any) -> Any:
        return out

    def __call__(self, index: Any) -> Any:
        return self.collate_fn(index)

    def state_dict(self) -> dict[str, Any]:
        """Where the current epoch stands; empty between epochs."""
        if self._state is None or self._state[0].batch == len(self):
            return {}
        position, order, batch_size = self._state
        return {
            **asdict(position),
            "order": None if order is None else torch.tensor(order),
            "batch_size": batch_size,
            "seed": self._recipe.seed,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next loop yields the rest of that epoch."""
        self._state, self._resuming = None, bool(state)
        if state:
            order = None if state["order"] is None else to_integers(state["order"])
            if (order is not None) != self._user_order or (
                order is None and state["batch_size"] != self.batch_size
            ):
                raise ValueError("the state is from a loader with another sampler or batch size")
            self._recipe = replaced(self._recipe, seed=state["seed"])
            self._state = Position.from_state(state), order, state["batch_size"]

    def report(self) -> dict[str, Any]:
        """The memory plan, and where the latest epoch's time went."""
        return self._epochs.report() if self._epochs else {}

    def __getstate__(self) -> dict[str, Any]:
        state = {**self.__dict__, "_epochs": None}
        if "edge_index" in self.data:
            del state["_store"]  # It has no path.
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_store" not in state:
            self._store = store_topology(self.data.edge_index, self.data.num_nodes)
