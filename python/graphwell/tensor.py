"""One array on disk, alone or in a store, read and written by row."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import _core
from ._native import mapped as c_mapped
from ._values import (
    Indices,
    PathLike,
    Size,
    borrow,
    c_choice,
    c_dtype,
    c_integer,
    c_size,
    c_text,
    c_threads,
    to_nodes,
    to_numpy,
    view,
    view_array,
)
from ._waiting import look_up, run_with_progress

_CHUNK_BYTES = 16 << 20


class TensorHandle(_native.Handle):
    """Owns a gw_mapped. Views keep it alive, so it is unmapped only when the last is gone."""

    __slots__ = ("views",)

    def __init__(self) -> None:
        super().__init__(c_mapped.close)
        self.views = False

    def close(self) -> None:
        """Does now, where it can raise, what freeing would do."""
        c_mapped.seal(self.pointer)


class Tensor:
    """Index it by ids, a slice or a mask to read or write rows.

    A slice of a plain file is a view of the file; all else is a copy."""

    store: Any = None
    columns: Sequence[str] = ()
    categories: Sequence[str] = ()
    name: str
    path: PathLike
    mode: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def _show(self, array: _native.Array) -> None:
        self.shape = tuple(array.shape[: array.ndim])
        self.dtype = _native.DTYPES[array.dtype]

    def _handle(self, writing: bool = False) -> TensorHandle:
        raise NotImplementedError

    def _made(self, out: PathLike) -> "Tensor":
        raise NotImplementedError

    def beside(self, suffix: str, *, fresh: bool) -> "Tensor":
        """A writable tensor of this shape called NAME.SUFFIX: zeros if it is new, or `fresh`."""
        raise NotImplementedError

    def close(self) -> None:
        """Flushes the tensor and, in a store, restores its checksum. Views stay valid."""
        raise NotImplementedError

    def __enter__(self) -> "Tensor":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"Tensor({self.name!r}, {self.dtype}, {list(self.shape)})"

    def _ids(self, index: Any) -> Indices:
        if isinstance(index, tuple):
            raise TypeError("index the rows first and then the columns, as in x[ids][:, 0]")
        return (
            np.arange(*index.indices(len(self)))
            if isinstance(index, slice)
            else to_nodes(index, len(self))
        )

    def _rows(self, values: Any, shape: tuple[int, ...]) -> NDArray[Any]:
        rows = np.broadcast_to(to_numpy(values), shape + self.shape[1:])
        return np.ascontiguousarray(rows.astype(self.dtype, casting="same_kind", copy=False))

    def __getitem__(self, index: Any) -> Any:
        handle = self._handle()
        rows = _core.take(handle.pointer.value or 0, index)
        return self._look_up(handle, index) if rows is None else rows

    def _look_up(self, handle: TensorHandle, index: Any) -> Any:
        if type(index) is slice and (whole := self._as_array(handle)) is not None:
            return whole[index]
        ids, row = self._ids(index), self.shape[1:]
        rows = _core.take(handle.pointer.value or 0, ids.reshape(-1))
        if rows is None:
            rows = look_up(partial(c_mapped.lookup, handle.pointer), ids, row, self.dtype)
        return rows.reshape(ids.shape + row)[()]

    def _as_array(self, handle: TensorHandle) -> NDArray[Any] | None:
        """A view of the file, if that holds just these rows in this order."""
        return None

    def __setitem__(self, index: Any, values: Any) -> None:
        handle, ids = self._handle(writing=True), self._ids(index)
        rows = self._rows(values, ids.shape)
        rows = (
            rows.copy() if handle.views and not rows.flags.owndata else rows
        )  # It may be this file.
        if isinstance(index, slice) and index.step in {None, 1} and ids.size:
            c_mapped.write(handle.pointer, int(ids[0]), ids.size, rows.ctypes.data)
        else:
            c_mapped.update(handle.pointer, ids.ctypes.data, ids.size, rows.ctypes.data)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        rows = self[:]
        if copy is False and not self._handle().views:
            raise ValueError(f"{self.name!r} cannot become an array without a copy")
        return np.array(rows, dtype) if copy and self._handle().views else np.asarray(rows, dtype)

    def announce(self, ids: Any) -> None:
        """Starts loading the rows that are needed next, and returns."""
        handle, rows = self._handle(), self._ids(ids)
        c_mapped.announce(handle.pointer, rows.ctypes.data, rows.size)

    def chunks(self, rows: int | None = None) -> Iterator[NDArray[Any]]:
        """Copies of all the rows, in order, so many at a time (default: 16 MiB)."""
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        step = _CHUNK_BYTES // max(row_bytes, 1) + 1 if rows is None else c_integer("rows", rows, 1)
        for first in range(0, len(self), step):
            handle, chunk = (
                self._handle(),
                np.empty((min(step, len(self) - first), *self.shape[1:]), self.dtype),
            )
            c_mapped.read(handle.pointer, first, len(chunk), chunk.ctypes.data)
            yield chunk

    def append(self, values: Any) -> None:
        """Grows a .npy or raw file by one row or many."""
        handle, rows = self._handle(writing=True), to_numpy(values)
        rows = self._rows(rows, rows.shape[:1] if rows.ndim == len(self.shape) else (1,))
        c_mapped.append(handle.pointer, rows.ctypes.data, len(rows))
        self._show(c_mapped.MappedInfo.from_address(c_mapped.describe(handle.pointer)).array)

    def flush(self) -> None:
        """What was written before this survives a crash."""
        handle = self._handle()
        c_mapped.flush(handle.pointer)

    def transform(
        self, function: Callable[[NDArray[Any]], Any], out: PathLike, *, progress: bool = True
    ) -> "Tensor":
        """Writes function(rows) as the .npy file `out` or, in a store, as its tensor `out`.

        It gets chunks, on several threads and in no set order, and returns a row for each row."""
        handle, shape, dtype = self._handle(), self.shape[1:], self.dtype
        example = np.ascontiguousarray(to_numpy(function(np.array(self[:1]))))
        c_dtype(example.dtype)
        causes: list[BaseException] = []

        def apply(_context: int, rows: int, count: int, result: int, _error: int) -> int:
            try:
                made = to_numpy(function(view(handle, rows, (count, *shape), dtype.str)))
                if made.shape != (count, *example.shape[1:]):
                    raise ValueError(
                        f"{count} rows gave {made.shape}, and one gave {example.shape}"
                    )
                view(handle, result, made.shape, example.dtype.str)[...] = made
            except BaseException as cause:  # noqa: BLE001 - it cannot pass through C
                causes.append(cause)
            return _native.ECANCELED if causes else 0

        def write(report: Any) -> None:
            callback, resources = c_mapped.Transform(apply), _native.Resources(progress=report)
            try:
                c_mapped.transform(
                    handle.pointer, c_text(out), borrow(example), callback, None, resources
                )
            finally:
                if causes:
                    raise causes[0]

        run_with_progress(write, show=progress)
        return self._made(out)

    def normalize(self, out: PathLike, *, progress: bool = True) -> "Tensor":
        """As `transform`, to float32 rows of L2 norm 1."""
        handle = self._handle()
        run_with_progress(
            lambda report: c_mapped.normalize(
                handle.pointer, c_text(out), _native.Resources(progress=report)
            ),
            show=progress,
        )
        return self._made(out)

    def advise(self, advice: str) -> None:
        """normal, sequential, random or huge_pages for views; preload, lock, unlock or evict."""
        handle = self._handle()
        c_mapped.advise(handle.pointer, c_choice("advice", advice, c_mapped.ADVICE))

    def residency(self) -> dict[str, int | None]:
        """Its bytes, those in memory, and of these those that are mapped elsewhere too."""
        handle, found = self._handle(), c_mapped.Residency()
        c_mapped.residency(handle.pointer, found)
        return {
            name: None if count < 0 else count for name, count in _native.as_dict(found).items()
        }


class _OpenedTensor(Tensor):
    _view: NDArray[Any] | None = None

    def __init__(self, path: PathLike, mode: str, options: c_mapped.MappedOptions) -> None:
        self.path, self.mode, self._options = path, mode, options
        self._mapped: TensorHandle | None = TensorHandle()
        c_mapped.mapped_open(c_text(path), options, self._mapped.pointer)
        self._info = c_mapped.MappedInfo.from_address(c_mapped.describe(self._mapped.pointer))
        self._show(self._info.array)

    @property
    def name(self) -> str:  # type: ignore[override]
        return self._options.name.decode() if self._options.name else Path(self.path).stem

    def _show(self, array: _native.Array) -> None:
        super()._show(array)
        self._view = None

    def _handle(self, writing: bool = False) -> TensorHandle:
        if self._mapped is None:
            raise ValueError(f"{self.path}: the tensor is closed")
        return self._mapped

    def _as_array(self, handle: TensorHandle) -> NDArray[Any] | None:
        if self._view is None and self._info.array.data and not self._in_store():
            handle.views = True
            self._view = view_array(handle, self._info.array, writable=self.mode != "r")
        return self._view

    def _in_store(self) -> bool:
        return bool(self._options.name) and Path(self.path, "manifest.json").exists()

    def _made(self, out: PathLike) -> Tensor:
        return open_tensor(self.path, name=str(out)) if self._in_store() else open_tensor(out)

    def beside(self, suffix: str, *, fresh: bool) -> Tensor:
        if self._options.name:
            raise ValueError(f"open {self.name!r} through graphwell.open, or as a file of its own")
        path = Path(self.path).with_suffix(f".{suffix}.npy")
        return (
            open_tensor(path, "r+")
            if path.exists() and not fresh
            else open_tensor(path, "w+", dtype=self.dtype, shape=self.shape)
        )

    def close(self) -> None:
        handle, self._mapped, self._view = self._mapped, None, None
        if handle:
            handle.close()

    def __reduce__(self) -> tuple[Any, ...]:
        handle, options = self._handle(), self._options
        c_mapped.flush(handle.pointer)
        raw = {
            "dtype": _native.DTYPES[options.array.dtype],
            "shape": self.shape,
            "offset": options.offset,
        }
        given = {"name": options.name and options.name.decode()} | (
            raw if options.array.ndim else {}
        )
        return partial(open_tensor, **given), (
            Path(self.path).absolute(),
            self.mode.replace("w", "r"),
        )


def open_tensor(
    path: PathLike,
    mode: str = "r",
    *,
    name: str | None = None,
    dtype: Any = None,
    shape: int | Sequence[int] | None = None,
    offset: int = 0,
    memory: Size | None = None,
    threads: int | None = None,
) -> Tensor:
    """A .npy file, a raw file of this `dtype` and `shape`, or the tensor `name` of a safetensors
    file or a store. The modes are NumPy's: r, r+, w+ (new zeros) and c (copy on write).

    A raw file's first length may be -1. Cold lookups in a tensor larger than `memory` (default: 80%
    of what is free) leave nothing in the page cache."""
    options = c_mapped.MappedOptions(c_choice("mode", mode, c_mapped.MODES))
    if dtype is not None or shape is not None:
        lengths = [-1] if shape is None else shape if isinstance(shape, Sequence) else [shape]
        array = options.array
        array.dtype, array.ndim = c_dtype(np.float32 if dtype is None else dtype), len(lengths)
        array.shape[: len(lengths)] = [c_integer("a length", length, -1) for length in lengths]
    if name is not None:
        options.name = c_text(name)
    if offset or memory or threads:
        options.offset = c_integer("offset", offset)
        options.memory, options.threads = c_size(memory), c_threads(threads)
    return _OpenedTensor(path, mode, options)
