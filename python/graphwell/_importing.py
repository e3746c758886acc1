"""Python's arguments as the options of gw_import."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._frames import is_frame
from ._inputs import Inputs
from ._native import importing as c_import
from ._unpack import Graph, is_pyg, save_torch_as_npz, unpack_pyg
from ._values import PathLike, Size, c_choice, c_dtype, c_integer, c_size, c_text, c_threads
from ._waiting import run_with_progress

Columns = str | Sequence[str | int] | None
_log = logging.getLogger("graphwell")


@dataclass
class Table:
    """A table of nodes, keyed by id: a text or Parquet file, a DataFrame or an Arrow table.

    It gives the tensors x and y, and splits. Columns go by name, or by number from 1."""

    data: Any
    _: KW_ONLY
    id: str | int | None = None
    label: str | int | None = None
    features: Columns = None
    categorical: Columns = None
    masks: Columns | Mapping[str, str | int] = None


def _c_columns(columns: Any) -> bytes | None:
    if isinstance(columns, Mapping):
        columns = [f"{name}={column}" for name, column in columns.items()]
    if columns is None:
        return None
    return c_text(str(columns) if isinstance(columns, str | int) else ",".join(map(str, columns)))


def _name(key: Any) -> str:
    """Types and names may come as tuples, as in PyG."""
    return ":".join(map(_name, key)) if isinstance(key, tuple) else str(key)


def _named(mapping: Mapping[Any, Any] | None) -> dict[str, Any]:
    return {_name(key): value for key, value in (mapping or {}).items()}


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _parts(value: Any) -> list[Any]:
    is_list = isinstance(value, list | tuple) and len(value) > 0
    return (
        list(value)
        if is_list and all(_is_path(part) or is_frame(part) for part in value)
        else [value]
    )


def _set_list(options: c_import.ImportOptions, name: str, items: Sequence[Any]) -> None:
    if items:
        setattr(options, name, _native.c_array(type(items[0]), items))
        setattr(options, f"num_{name}", len(items))


def _c_table(inputs: Inputs, kind: str, table: Table, part: Any) -> c_import.NodeTable:
    path = inputs.file(kind or "nodes", part, [])
    if path is None:
        raise TypeError(f"a node table is a file or a table, not a {type(part).__name__}")
    columns = map(
        _c_columns, [table.id, table.label, table.features, table.categorical, table.masks]
    )
    return c_import.NodeTable(c_text(kind), c_text(path), *columns, inputs.has_header(path))


def _set_inputs(
    options: c_import.ImportOptions, inputs: Inputs, graph: Graph, edge_splits: dict[str, Any]
) -> None:
    edges = [
        inputs.edges(name, part) for name, value in graph.edges.items() for part in _parts(value)
    ]
    tables = [
        _c_table(inputs, kind, table, part)
        for kind, table in graph.tensors.items()
        if isinstance(table, Table)
        for part in _parts(table.data)
    ]
    rules = {
        name: str(value) if isinstance(value, float) else value
        for name, value in edge_splits.items()
    }
    _set_list(options, "more_edges", edges)
    _set_list(options, "tables", tables)
    _set_list(options, "edge_splits", [inputs.edges(*item) for item in rules.items()])
    tensors = {name: rows for name, rows in graph.tensors.items() if not isinstance(rows, Table)}
    _set_list(options, "tensors", [inputs.rows(*item) for item in tensors.items()])
    _set_list(options, "splits", [inputs.rows(*item, "id") for item in graph.splits.items()])
    _set_list(options, "edge_tensors", [inputs.rows(*item) for item in graph.edge_tensors.items()])
    counts = graph.counts.items()
    _set_list(
        options,
        "counts",
        [c_import.NodeCount(c_text(kind), c_integer("num_nodes", n)) for kind, n in counts],
    )


def run_import(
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
    drop: Sequence[str] = (),
    memory: Size | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> None:
    if is_pyg(edges):
        graph = unpack_pyg(edges)
    else:
        graph = Graph(_named(edges) if edges is None or isinstance(edges, Mapping) else {"": edges})
    if nodes is not None and not isinstance(nodes, Mapping):
        nodes = {"": nodes if isinstance(nodes, Table) else Table(nodes)}
    graph.tensors |= _named(nodes)
    graph.splits |= _named(splits)
    graph.edge_tensors |= _named(edge_tensors)
    graph.counts |= (
        num_nodes if isinstance(num_nodes, Mapping) else {"": num_nodes} if num_nodes else {}
    )
    options = c_import.ImportOptions(
        columns=_c_columns(columns),
        undirected=undirected,
        reverse=reverse,
        seed=c_integer("seed", seed, bits=64),
        string_ids=string_ids,
        class_names=_native.c_texts([c_text(name) for name in class_names]),
        header=[None, True, False].index(header),
        order=c_choice("order", order, _native.ORDERS),
        parts=c_integer("parts", parts or 0),
        replace=replace,
        drop=_native.c_texts(
            [c_text(name) for name in ([drop] if isinstance(drop, str) else drop)]
        ),
        note=c_import.Note(lambda _, text: _log.warning("%s", text.decode(errors="replace"))),
        **{"from": folder and c_text(folder)},
    )
    choices = _named(dtypes).items()
    _set_list(
        options, "dtypes", [c_import.StoredDtype(c_text(name), c_dtype(x)) for name, x in choices]
    )
    causes: list[Exception] = []

    def read_torch(_context: int, file: bytes, npz: bytes) -> bool:
        try:
            save_torch_as_npz(os.fsdecode(file), os.fsdecode(npz))
        except Exception as cause:  # noqa: BLE001 - it cannot pass through C
            causes.append(cause)
        return not causes

    def build(report: Any) -> None:
        options.read_torch = c_import.ReadTorch(read_torch)
        options.resources = _native.Resources(c_size(memory), c_threads(threads), report)
        try:
            c_import.import_store(c_text(path), options)
        except _native.FormatError as error:
            raise error from next(iter(causes), None)

    with Inputs(Path(path).absolute().parent) as inputs:
        _set_inputs(options, inputs, graph, _named(edge_splits))
        run_with_progress(build, show=progress)
