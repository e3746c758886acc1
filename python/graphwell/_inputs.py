"""Arrays, matrices and tables as inputs of gw_import. One that C cannot read where it lies goes to
a temporary file, a piece at a time, so that it is never copied whole in memory."""

import csv
import math
import mmap
import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._frames import is_frame, write_csv
from ._values import PathLike, borrow, c_text, is_borrowable, to_numpy

_PIECE_BYTES = 1 << 20


def is_sparse(value: Any) -> bool:
    return hasattr(value, "tocoo")


def _whole_file(array: NDArray[Any]) -> str | None:
    """The .npy file that the array maps whole and unchanged. Read as a file, it takes no memory."""
    if not (
        isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap) and array.mode != "c"
    ):
        return None
    if not str(array.filename).endswith(".npy"):
        return None
    try:
        saved = np.load(str(array.filename), mmap_mode="r")
    except (OSError, ValueError):
        return None
    layouts = [(each.offset, each.shape, each.dtype, each.strides) for each in (array, saved)]
    return str(array.filename) if layouts[0] == layouts[1] else None


def _is_text(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "OUT"


class Inputs(ExitStack):
    """Keeps what its inputs refer to, until it is left."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self._directory = directory
        self._tables: list[Path] = []
        self._arrays: list[NDArray[Any]] = []

    def _new_file(self, name: str, ending: str) -> Path:
        """Messages name the file, so it is called after its input."""
        folder = self.enter_context(
            tempfile.TemporaryDirectory(dir=self._directory, prefix=".graphwell-")
        )
        return Path(folder, re.sub(r"\W", "_", name[:100]) + ending)

    def has_header(self, path: PathLike) -> bool:
        return path in self._tables

    def _of_file(self, name: str, path: PathLike) -> _native.Input:
        return _native.Input(c_text(name), c_text(path), has_header=self.has_header(path))

    def _new_table(self, name: str) -> Path:
        self._tables.append(self._new_file(name, ".csv"))
        return self._tables[-1]

    def _spill(self, name: str, array: NDArray[Any], dtype: Any) -> Path:
        path = self._new_file(name, ".npy")
        step = _PIECE_BYTES // max(math.prod(array.shape[1:]) * dtype.itemsize, 1) + 1
        with path.open("wb") as file:
            header = {"descr": dtype.str, "fortran_order": False, "shape": array.shape}
            np.lib.format.write_array_header_1_0(file, header)
            for first in range(0, len(array), step):
                file.write(np.ascontiguousarray(array[first : first + step], dtype).tobytes())
        return path

    def _write_texts(self, name: str, header: list[str], rows: Iterable[Any]) -> Path:
        path = self._new_table(name)
        with path.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL)
            writer.writerow(header)
            writer.writerows(rows)
        return path

    def file(self, name: str, value: Any, first_columns: Sequence[str]) -> PathLike | None:
        """A file for what is a file already, a table or a sparse matrix."""
        if is_frame(value):
            path = self._new_table(name)
            write_csv(value, path, first_columns)
            return path
        if is_sparse(value):
            from scipy.sparse import save_npz

            path = self._new_file(name, ".npz")
            save_npz(path, value if value.format in {"coo", "csr", "csc"} else value.tocoo(), False)
            return path
        return value if isinstance(value, str | os.PathLike) else None

    def rows(self, name: str, value: Any, heading: str = "value") -> _native.Input:
        """heading is that of the one column of an array of strings."""
        if path := self.file(name, value, []):
            return self._of_file(name, path)
        array = to_numpy(value)
        dtype = array.dtype.newbyteorder("=") if array.dtype.kind != "T" else array.dtype
        if _is_text(array) and array.ndim == 1:
            # A missing value's row must not be blank.
            texts = ("NA" if value is None or value == "" else value for value in array)
            path = self._write_texts(name, [heading], ([text] for text in texts))
        elif dtype not in _native.DTYPES or array.ndim == 0:
            raise TypeError(
                f"{name!r} is {dtype} {array.shape}, not an array of booleans, integers or floats"
            )
        elif not (path := _whole_file(array)) and is_borrowable(array):
            self._arrays.append(array)
            return _native.Input(c_text(name), None, borrow(array))
        return self._of_file(name, path or self._spill(name, array, dtype))

    def edges(self, name: str, value: Any) -> _native.Input:
        if path := self.file(name or "edges", value, ["src", "dst"]):
            return self._of_file(name, path)
        array = to_numpy(value)
        if _is_text(array) and array.ndim == 2 and 2 in array.shape:
            is_pairs = len(array) != 2 or isinstance(value[0], tuple)
            path = self._write_texts(
                name or "edges", ["src", "dst"], array if is_pairs else array.T
            )
            return self._of_file(name, path)
        if array.shape == (2, 2):  # C would refuse to guess for a file; here it is (2, M).
            array = np.array(array, order="C")
        elif (
            array.ndim > 1
            and len(array) == 2
            and not (array.flags.c_contiguous or _whole_file(array))
        ):
            array = array.T
        made = self.rows(name or "edges", array)
        made.name = c_text(name)
        return made
