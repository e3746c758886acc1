"""Graphwell: an out-of-core data engine for graph neural networks.

`graphwell.pyg` and `graphwell.dgl` have loaders for those frameworks."""

from ._create import create
from ._importing import Table
from ._native import FormatError, RangeError, UnknownNameError
from .batch import Batch, Edges, Nodes
from .loader import (
    ClusterLoader,
    GraphSAINTLoader,
    LinkNeighborLoader,
    NeighborLoader,
    WalkLoader,
    random_walks,
)
from .propagation import infer, propagate
from .safetensors import Safetensors, save_safetensors
from .store import Store
from .tensor import Tensor, open_tensor

open = Store  # noqa: A001

__all__ = [
    "Batch",
    "ClusterLoader",
    "Edges",
    "FormatError",
    "GraphSAINTLoader",
    "LinkNeighborLoader",
    "NeighborLoader",
    "Nodes",
    "RangeError",
    "Safetensors",
    "Store",
    "Table",
    "Tensor",
    "UnknownNameError",
    "WalkLoader",
    "create",
    "infer",
    "open",
    "open_tensor",
    "propagate",
    "random_walks",
    "save_safetensors",
]
