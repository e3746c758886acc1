"""Mini-batches as NumPy arrays. docs/sampling.md says what each option draws."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._epochs import Epochs, Position
from ._ranks import Distributed, Ranks
from ._recipe import Fanouts, Links, Recipe, Seeds, Walks
from ._schema import EdgeTypeName
from ._shortcuts import key_of
from ._values import Indices, c_choice, c_integer, to_numpy
from .batch import Batch
from .store import Store

Item = TypeVar("Item")


class Loader(Generic[Item]):
    """Each loop over it is the next epoch. The same store and arguments give the same batches."""

    def __init__(self, epochs: Epochs) -> None:
        self._epochs = epochs
        self._position = Position()
        self._begun = False

    def __len__(self) -> int:
        return self._epochs.length

    def __iter__(self) -> Iterator[Item]:
        if self._begun:
            self._position = Position(self._position.epoch + 1)
        self._begun = True
        return self._epochs.run(self._position)

    def state_dict(self) -> dict[str, int]:
        """The batch that comes next."""
        ended = self._position.batch == len(self)
        position = Position(self._position.epoch + 1) if ended else self._position
        return asdict(position) | self._epochs.ranks.state()

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """The next loop starts there."""
        self._epochs.ranks.check_state(state)
        self._position, self._begun = Position.from_state(state), False

    def report(self) -> dict[str, Any]:
        """The memory plan, and where the latest epoch's time went."""
        return self._epochs.report()


class NeighborLoader(Loader[Batch]):
    """The neighbourhoods of `input_nodes`: a split's name, node indices, a mask, or None for all;
    in a typed graph, a node type or `(node type, one of those)`.

    `num_neighbors` is a list, or a dict of lists by edge type. `tensors` and `edge_tensors` name
    those to gather (default: all). The other options are `edge_ids`, `replace`, `subgraph_type`,
    `disjoint`, `labor`, `weight_attr`, `time_attr`, `temporal_strategy`, `time_window`,
    `strictly_before` and `seed`. `shuffle="community"` and `replay=True` read less from disk, at
    the price of correlated and of repeated batches.

    `distributed=True` gives each rank of torch.distributed its share of the seeds, as does
    `(rank, world_size)` without it. A batch's `padding` then says whether to leave it out."""

    def __init__(
        self,
        store: Store,
        num_neighbors: Fanouts,
        input_nodes: Any = None,
        *,
        input_time: Any = None,
        batch_size: int = 1024,
        shuffle: bool | str = False,
        drop_last: bool = False,
        replay: bool = False,
        distributed: Distributed = False,
        **options: Any,
    ) -> None:
        recipe = Recipe.of(store, num_neighbors, **options)
        seeds = Seeds.of_nodes(store, input_nodes, input_time)
        ranks = Ranks.of(distributed)
        super().__init__(
            Epochs(store, recipe, seeds, batch_size, shuffle, drop_last, replay, ranks=ranks)
        )


class LinkLabels:
    """PyG's rule: negatives get 0, and if a link has that label too, all of theirs go up by one."""

    def __init__(self, labels: Any, links: Links) -> None:
        if labels is not None and links.triplet:
            raise ValueError("'edge_label' needs to be undefined for triplets")
        self.padded = links.negatives > 0 and not links.triplet
        self.labels = None if labels is None else to_numpy(labels)
        if self.labels is not None and self.padded and self.labels.size and self.labels.min() == 0:
            self.labels = self.labels + 1

    def of(self, input_id: Indices, pairs: int) -> NDArray[Any] | None:
        own = None if self.labels is None else self.labels[input_id]
        if not self.padded:
            return own
        own = np.ones(len(input_id), np.float32) if own is None else own
        return np.concatenate([own, np.zeros((pairs - len(own), *own.shape[1:]), own.dtype)])


class LinkNeighborLoader(Loader[Batch]):
    """The neighbourhoods of the links in `edge_label_index`: an edge split's name, (2, count) node
    indices, or None for every edge; in a typed graph, an edge type or `(edge type, one of those)`.

    `neg_sampling` is "binary" or "triplet", with `neg_amount` for each link, drawn by the node
    tensors `src_weight` and `dst_weight` if those are named. `check_negatives=False` lets them be
    true edges. `exclude` says which edges between a link's ends are kept out of its batch: "both"
    ways, "forward" or None. The other options are NeighborLoader's."""

    def __init__(
        self,
        store: Store,
        num_neighbors: Fanouts,
        edge_label_index: Any = None,
        *,
        edge_label: Any = None,
        edge_label_time: Any = None,
        neg_sampling: str | None = None,
        neg_amount: float = 1,
        src_weight: str | None = None,
        dst_weight: str | None = None,
        check_negatives: bool = True,
        exclude: str | None = "both",
        reverse_type: EdgeTypeName = None,
        batch_size: int = 1024,
        shuffle: bool | str = False,
        drop_last: bool = False,
        replay: bool = False,
        distributed: Distributed = False,
        **options: Any,
    ) -> None:
        links = Links(
            neg_amount if neg_sampling else 0,
            c_choice("neg_sampling", neg_sampling or "binary", ["binary", "triplet"]) == 1,
            check_negatives,
            exclude,
            reverse_type,
            src_weight,
            dst_weight,
        )
        self._labels = LinkLabels(edge_label, links)
        recipe = Recipe.of(store, num_neighbors, **options)
        seeds = Seeds.of_links(store, edge_label_index, edge_label_time, links)
        ranks = Ranks.of(distributed)
        super().__init__(
            Epochs(store, recipe, seeds, batch_size, shuffle, drop_last, replay, ranks=ranks)
        )

    def __iter__(self) -> Iterator[Batch]:
        return map(self._label, super().__iter__())

    def _label(self, batch: Batch) -> Batch:
        vars(batch)["edge_label"] = self._labels.of(batch.input_id, batch.edge_label_index.shape[1])
        return batch


class ClusterLoader(Loader[Batch]):
    """Cluster-GCN: `batch_size` of the store's parts at a time, with all the edges among them."""

    def __init__(
        self,
        store: Store,
        *,
        batch_size: int = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        distributed: Distributed = False,
        **options: Any,
    ) -> None:
        recipe = Recipe.of(store, [], **options)
        ranks = Ranks.of(distributed)
        super().__init__(
            Epochs(store, recipe, Seeds("clusters"), batch_size, shuffle, drop_last, ranks=ranks)
        )


def saint_seeds(walk_length: int, num_steps: int, sample_coverage: float) -> Seeds:
    walks = Walks(walk_length, coverage=sample_coverage)
    return Seeds("saint", walks=walks, batches=c_integer("num_steps", num_steps, 1))


class GraphSAINTLoader(Loader[Batch]):
    """`num_steps` subgraphs an epoch, each induced by walks from `batch_size` random roots. With a
    `sample_coverage`, batches have `node_norm` and `edge_norm`."""

    def __init__(
        self,
        store: Store,
        batch_size: int,
        walk_length: int,
        num_steps: int = 1,
        sample_coverage: float = 0,
        *,
        distributed: Distributed = False,
        **options: Any,
    ) -> None:
        seeds = saint_seeds(walk_length, num_steps, sample_coverage)
        ranks = Ranks.of(distributed)
        super().__init__(
            Epochs(store, Recipe.of(store, [], **options), seeds, batch_size, ranks=ranks)
        )


class WalkLoader(Loader[Indices]):
    """Arrays of shape (batch_size, length + 1): walks along out-edges, in node indices.

    `starts` is as NeighborLoader's `input_nodes`, and is gone through `walks_per_node` times. `p`
    and `q` are node2vec's. `metapath` lists edge types to follow, round and round. Past a dead end
    a walk holds -1, or with `stay=True` its last node."""

    def __init__(
        self,
        store: Store,
        starts: Any = None,
        length: int = 40,
        *,
        p: float = 1.0,
        q: float = 1.0,
        walks_per_node: int = 1,
        weight_attr: str | None = None,
        metapath: Sequence[EdgeTypeName] = (),
        stay: bool = False,
        batch_size: int | None = None,
        shuffle: bool = False,
        drop_last: bool = False,
        seed: int = 0,
        distributed: Distributed = False,
    ) -> None:
        if metapath and not (isinstance(starts, tuple) and isinstance(starts[0], str)):
            first = store.edge_type(metapath[0]).source
            starts = first if isinstance(starts, str) and starts == first else (first, starts)
        walks = Walks(length, walks_per_node, p, q, list(metapath), stay)
        seeds = replace(Seeds.of_nodes(store, starts), kind="walks", walks=walks)
        self.num_walks = walks_per_node * (
            store.node_types[str(seeds.type)].count if seeds.items is None else len(seeds.items)
        )
        recipe = Recipe(edge_ids=False, weight_attr=weight_attr, seed=seed)
        ranks = Ranks.of(distributed)
        super().__init__(Epochs(store, recipe, seeds, batch_size, shuffle, drop_last, ranks=ranks))


def random_walks(
    store: Store, starts: Any = None, length: int = 40, *, seed: int = 0, **options: Any
) -> Indices:
    """All of a WalkLoader's walks, as one array."""
    in_order = not (options.get("shuffle") or options.get("drop_last") or "distributed" in options)
    key = key_of(starts, "walk", length, options) if in_order else None
    if (known := store._shortcuts.get(key)) is not None:
        few: Indices | None = known.take(store, starts, seed)
        if few is not None:
            return few
    loader = WalkLoader(store, starts, length, seed=seed, **options)
    store._shortcuts.add(key, store, loader._epochs.seeds, loader._epochs.recipe)
    walks, done = np.empty((loader.num_walks, length + 1), np.int64), 0
    for batch in loader:
        walks[done : done + len(batch)] = batch
        done += len(batch)
    return walks[:done]
