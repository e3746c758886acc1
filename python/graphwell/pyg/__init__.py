"""PyG's loaders, on Graphwell's samplers."""

from ._loaders import (
    ClusterData,
    ClusterLoader,
    GraphSAINTRandomWalkSampler,
    LinkNeighborLoader,
    NeighborLoader,
)
from ._node2vec import Node2Vec

__all__ = [
    "ClusterData",
    "ClusterLoader",
    "GraphSAINTRandomWalkSampler",
    "LinkNeighborLoader",
    "NeighborLoader",
    "Node2Vec",
]
