"""Building a store."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._importing import Columns, run_import
from ._values import PathLike, Size
from .store import Store


def create(
    path: PathLike,
    edges: Any = None,
    *,
    folder: PathLike | None = None,
    nodes: Any = None,
    splits: Mapping[Any, Any] | None = None,
    edge_tensors: Mapping[Any, Any] | None = None,
    edge_splits: Mapping[Any, Any] | None = None,
    class_names: Sequence[str] = (),
    dtypes: Mapping[Any, Any] | None = None,
    num_nodes: int | Mapping[str, int] | None = None,
    columns: Columns = None,
    header: bool | None = None,
    string_ids: bool = False,
    undirected: bool = False,
    reverse: bool = False,
    order: str = "metis",
    parts: int | None = None,
    seed: int = 0,
    replace: bool = False,
    memory: Size | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Store:
    """Builds a store at `path`, and opens it with the same budget.

    `edges` is an array shaped (2, M) or (M, 2), a file or a list of part files, a table, a SciPy
    sparse matrix, or a dict of those by edge type. A PyG Data or HeteroData also brings its
    attributes and masks, and `folder` a whole dataset of OGB, MAG240M, IGB or GraphBolt.

    `nodes` is a `Table`, or a dict of tensors by name ("x", "paper:x") and tables by type. Each of
    `splits` is node ids or a mask, and each of `edge_splits` is pairs, a share such as 0.1, or a
    cut-off such as "time>=2015-01-01". `dtypes` stores tensors narrow, as in {"x": "float16"}. The
    other arguments are those of `graphwell import`."""
    run_import(**locals())
    return Store(path, memory=memory, threads=threads)
