"""Building a store."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._inputs import Inputs, is_sparse
from ._native import importing as c_import
from ._values import PathLike, Size, c_choice, c_integer, c_size, c_text, c_threads
from ._waiting import run_with_progress
from .store import Store


def _unpack_pyg(data: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The node tensors, and the splits that its masks stand for."""
    if hasattr(data, "node_types") and not hasattr(data, "is_node_attr"):
        raise NotImplementedError(
            "a store has one node type and one edge type, so HeteroData cannot be stored"
        )
    nodes = {key: data[key] for key in data.node_attrs()}
    others = sorted(set(data.keys()) - set(nodes) - {"edge_index", "num_nodes"})
    if others or "edge_index" not in data:
        raise NotImplementedError(
            f"a store keeps edge_index and node attributes only; remove {others} from "
            "the Data, or pass those parts as edges= and nodes="
        )
    splits = {
        key.removesuffix("_mask"): mask
        for key, mask in nodes.items()
        if key.endswith("_mask") and mask.ndim == 1
    }
    return nodes, splits


def create(
    path: PathLike,
    edges: Any,
    *,
    nodes: Mapping[str, Any] | None = None,
    splits: Mapping[str, Any] | None = None,
    class_names: Sequence[str] = (),
    num_nodes: int | None = None,
    undirected: bool = False,
    columns: str | None = None,
    order: str = "metis",
    parts: int | None = None,
    memory: Size | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Store:
    """Builds a store at `path`, which must not exist, and opens it with the same budget.

    `edges` is an array shaped (2, M) or (M, 2), a text or .npy file, a SciPy sparse matrix, or a
    PyG Data, which also brings its node attributes and masks. Each of `nodes` is an array, a
    sparse matrix or a .npy file; each of `splits` is node ids or a mask, as an array or a file."""
    nodes, splits = dict(nodes or {}), dict(splits or {})
    if hasattr(edges, "node_attrs"):
        attributes, masks = _unpack_pyg(edges)
        nodes, splits = attributes | nodes, masks | splits
        edges, num_nodes = edges.edge_index, num_nodes or edges.num_nodes
    elif is_sparse(edges):
        num_nodes = num_nodes or edges.shape[0]
    with Inputs(Path(path).absolute().parent) as inputs:
        options = c_import.ImportOptions(
            inputs.edges(edges),
            c_text(columns) if columns else None,
            undirected,
            c_integer("num_nodes", num_nodes or 0),
            _native.c_array(_native.Input, [inputs.rows(*item) for item in nodes.items()]),
            len(nodes),
            _native.c_array(_native.Input, [inputs.rows(*item) for item in splits.items()]),
            len(splits),
            _native.c_texts([c_text(name) for name in class_names]),
            c_choice("order", order, _native.ORDERS),
            c_integer("parts", parts or 0),
        )

        def build(report: Any) -> None:
            options.resources = _native.Resources(c_size(memory), c_threads(threads), report)
            c_import.import_store(c_text(path), options)

        run_with_progress(build, show=progress)
    return Store(path, memory=memory, threads=threads)
