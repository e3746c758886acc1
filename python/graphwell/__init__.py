"""Graphwell: an out-of-core data engine for graph neural networks.

`graphwell.pyg` and `graphwell.dgl` have loaders for those frameworks."""

from ._create import create
from ._importing import Table
from ._native import FormatError, RangeError, UnknownNameError
from .batch import Batch
from .loader import NeighborLoader
from .store import Store, Tensor

open = Store  # noqa: A001

__all__ = [
    "Batch",
    "FormatError",
    "NeighborLoader",
    "RangeError",
    "Store",
    "Table",
    "Tensor",
    "UnknownNameError",
    "create",
    "open",
]
