"""pandas, Arrow and Parquet tables, streamed to CSV for the one reader of tables, which is in C."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

_FORMATS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "ipc",
    ".feather": "ipc",
    ".ipc": "ipc",
}
_BATCH_ROWS = 1 << 14


def _format_of(value: Any) -> str | None:
    if not isinstance(value, str | os.PathLike):
        return None
    path = Path(value)
    if path.is_dir() and next(path.rglob("*.parquet"), None):
        return "parquet"
    return _FORMATS.get(path.suffix.lower())


def _is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc") and value.ndim == 2


def is_frame(value: Any) -> bool:
    is_arrow = type(value).__module__.startswith("pyarrow") and hasattr(value, "schema")
    return _is_pandas(value) or is_arrow or _format_of(value) is not None


def _flatten(batch: Any) -> Any:
    """Makes a column of each element of lists that have one length, such as embeddings."""
    import pyarrow as pa
    import pyarrow.compute as pc

    columns = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if pa.types.is_dictionary(column.type):
            columns.append((name, column.dictionary_decode()))
        elif not pa.types.is_nested(column.type):
            columns.append((name, column))
        elif column.null_count or len(lengths := pc.list_value_length(column).unique()) > 1:
            raise ValueError(f"the lists in the column {name!r} differ in length")
        elif len(lengths):
            columns += [
                (f"{name}_{i}", pc.list_element(column, i)) for i in range(lengths[0].as_py())
            ]
    return pa.record_batch([column for _, column in columns], [name for name, _ in columns])


def _batches(value: Any) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.dataset

    if _is_pandas(value):
        for first in range(0, max(len(value), 1), _BATCH_ROWS * 16):
            piece = value.iloc[first : first + _BATCH_ROWS * 16]
            yield from pa.Table.from_pandas(piece, preserve_index=False).to_batches()
    elif isinstance(value, pa.RecordBatchReader):
        yield from value
    else:
        is_dataset = isinstance(value, pyarrow.dataset.Dataset)
        dataset = value if is_dataset else pyarrow.dataset.dataset(value, format=_format_of(value))
        yield from dataset.to_batches(
            batch_size=_BATCH_ROWS, batch_readahead=1, fragment_readahead=1
        )


def _name_columns(frame: Any, first_columns: Sequence[str]) -> Any:
    """Numbers become names. A node table's index comes first, as its ids unless it has others."""
    names = [
        name
        if isinstance(name, str)
        else first_columns[c]
        if c < len(first_columns)
        else f"column{c + 1}"
        for c, name in enumerate(frame.columns)
    ]
    frame = frame.set_axis(names, axis=1)
    return frame if first_columns else frame.reset_index(names=frame.index.name or "Unnamed: 0")


def write_csv(value: Any, path: Path, first_columns: Sequence[str]) -> None:
    """first_columns names those of a DataFrame that has only numbers for them."""
    import pyarrow.csv

    value = _name_columns(value, first_columns) if _is_pandas(value) else value
    with path.open("wb") as file:
        for batch in _batches(value):
            if batch.num_rows:
                options = pyarrow.csv.WriteOptions(include_header=file.tell() == 0)
                pyarrow.csv.write_csv(_flatten(batch), file, options)
