"""What other libraries hold, as plain arrays: PyG's graphs, and torch's files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ._values import to_numpy


@dataclass
class Graph:
    """Under the names that import takes."""

    edges: dict[str, Any] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    tensors: dict[str, Any] = field(default_factory=dict)
    splits: dict[str, Any] = field(default_factory=dict)
    edge_tensors: dict[str, Any] = field(default_factory=dict)


def is_pyg(value: Any) -> bool:
    return hasattr(value, "node_stores") and hasattr(value, "edge_stores")


def unpack_pyg(data: Any) -> Graph:
    """A Data or HeteroData. A node attribute called NAME_mask is also the split NAME."""
    graph, others = Graph(), []
    for store in data.stores:
        kind = ":".join(store._key) if isinstance(store._key, tuple) else store._key or ""
        prefix = kind and kind + ":"
        if hasattr(store, "is_node_attr") and not isinstance(store._key, tuple):
            graph.counts[kind] = store.num_nodes or 0
        for key, value in store.items():
            if key == "edge_index":
                graph.edges[kind] = value
            elif kind in graph.counts and store.is_node_attr(key):
                graph.tensors[prefix + key] = value
                if key.endswith("_mask") and value.ndim == 1:
                    graph.splits[prefix + key.removesuffix("_mask")] = value
            elif "edge_index" in store and "index" not in key and store.is_edge_attr(key):
                graph.edge_tensors[prefix + key] = value
            elif key != "num_nodes":
                others.append(prefix + key)
    if others or not graph.edges:
        raise NotImplementedError(
            f"a store keeps edge_index and the attributes of nodes and edges; remove {others}"
        )
    return graph


def _flatten(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flatten(inner, f"{key}/{name}" if key else str(name))
    elif (array := np.atleast_1d(to_numpy(value))).dtype.kind in "biuf":
        yield key or "array", array
    else:
        raise NotImplementedError(f"{key!r} is not an array of numbers")


def save_torch_as_npz(path: str, npz: str) -> None:
    """With weights_only, torch builds tensors and plain values, and here NumPy's arrays too."""
    import torch

    rebuilders = [np.empty(0).__reduce__()[0], np.int64(0).__reduce__()[0]]
    allowed = [
        (function, f"numpy.{core}.multiarray.{function.__name__}")  # type: ignore[union-attr]
        for function in rebuilders
        for core in ("core", "_core")
    ]
    dtypes = [type(np.dtype(code)) for code in "?bBhHiIlLqQefd"]
    with torch.serialization.safe_globals([*allowed, np.ndarray, np.dtype, *dtypes]):
        content = torch.load(path, map_location="cpu", weights_only=True)
    with Path(npz).open("wb") as file:
        np.savez(file, **dict(_flatten(content, "")))
