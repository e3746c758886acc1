"""PyG's Node2Vec model, on Graphwell's walks."""

from collections.abc import Iterator
from typing import Any

import torch
import torch_geometric.nn

from .._epochs import Position
from .._torch import WORKER_ARGUMENTS, Topology, draw_epoch, refuse
from ..loader import WalkLoader, random_walks
from ..store import Store
from ._source import PLAIN


class Node2Vec(torch_geometric.nn.Node2Vec):  # type: ignore[misc]
    """Takes PyG's arguments, with a Store or an edge_index first, and `weight_attr` for a Store.
    As in PyG, `walk_length` counts nodes, and a walk stays put at a dead end."""

    def __init__(
        self,
        edge_index: Any,
        embedding_dim: int,
        walk_length: int,
        context_size: int,
        walks_per_node: int = 1,
        p: float = 1.0,
        q: float = 1.0,
        num_negative_samples: int = 1,
        num_nodes: int | None = None,
        sparse: bool = False,
        *,
        weight_attr: str | None = None,
    ) -> None:
        torch.nn.Module.__init__(self)  # PyG's own would sort all the edges in memory.
        if walk_length < context_size:
            raise ValueError(f"a context of {context_size} is longer than a walk of {walk_length}")
        self.store = edge_index
        if not isinstance(edge_index, Store):
            count = torch_geometric.utils.num_nodes.maybe_num_nodes(edge_index, num_nodes)
            self.store = Topology({None: count}, {PLAIN: edge_index}).store().store
        self.num_nodes = self.store.node_type().count
        self.embedding_dim, self.context_size = embedding_dim, context_size
        self.walk_length, self.walks_per_node, self.p, self.q = (
            walk_length - 1,
            walks_per_node,
            p,
            q,
        )
        self.num_negative_samples, self.weight_attr = num_negative_samples, weight_attr
        self.EPS = 1e-15
        self.embedding = torch.nn.Embedding(self.num_nodes, embedding_dim, sparse=sparse)
        self.reset_parameters()

    def _walk_options(self) -> dict[str, Any]:
        names = ["p", "q", "walks_per_node", "weight_attr"]
        return {"length": self.walk_length, "stay": True, **{n: getattr(self, n) for n in names}}

    def _contexts(self, walks: torch.Tensor) -> torch.Tensor:
        return walks.unfold(1, self.context_size, 1).transpose(0, 1).reshape(-1, self.context_size)

    def pos_sample(self, batch: torch.Tensor) -> torch.Tensor:
        walks = random_walks(self.store, batch, seed=draw_epoch(), **self._walk_options())
        return self._contexts(torch.from_numpy(walks))

    def _pair(self, array: Any) -> tuple[torch.Tensor, torch.Tensor]:
        walks = torch.from_numpy(array)
        noise = torch.randint(
            self.num_nodes, (len(walks) * self.num_negative_samples, walks.size(1))
        )
        noise[:, 0] = walks[:, 0].repeat(self.num_negative_samples)
        return self._contexts(walks), self._contexts(noise)

    def loader(
        self, batch_size: int = 1, shuffle: bool = False, drop_last: bool = False, **kwargs: Any
    ) -> "_Pairs":
        """Yields `(pos_rw, neg_rw)`, from `batch_size * walks_per_node` walks at a time."""
        refuse(**{name: x for name, x in kwargs.items() if name not in WORKER_ARGUMENTS})
        settings = {"shuffle": shuffle, "drop_last": drop_last, **self._walk_options()}
        return _Pairs(self, batch_size=batch_size * self.walks_per_node, **settings)


class _Pairs(WalkLoader):
    def __init__(self, model: Node2Vec, **options: Any) -> None:
        super().__init__(model.store, **options)
        self._model = model

    def __iter__(self) -> Iterator[Any]:
        return map(self._model._pair, self._epochs.run(Position(draw_epoch())))
