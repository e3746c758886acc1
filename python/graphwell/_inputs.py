"""Arrays and matrices as inputs of gw_import. One that C cannot read where it lies is written to a
temporary .npy file, a piece at a time, so that it is never copied whole in memory."""

import math
import mmap
import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._values import borrow, c_text, is_borrowable, to_numpy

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


def _edge_pieces(matrix: Any) -> Iterator[NDArray[Any]]:
    """Entry (i, j) is the edge from i to j, in the order of tocoo()."""
    step = _PIECE_BYTES // 16
    for first in range(0, matrix.nnz, step):
        entries = np.arange(first, min(first + step, matrix.nnz))
        if matrix.format == "coo":
            ends = [matrix.row[entries], matrix.col[entries]]
        else:
            ends = [
                matrix.indptr.searchsorted(entries.astype(matrix.indptr.dtype), "right") - 1,
                matrix.indices[entries],
            ]
        yield np.stack(ends[::-1] if matrix.format == "csc" else ends, axis=1)


class Inputs(ExitStack):
    """Keeps what its inputs refer to, until it is left."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self._directory = directory
        self._arrays: list[NDArray[Any]] = []

    def _spill(
        self, name: str, shape: tuple[int, ...], dtype: Any, pieces: Iterable[NDArray[Any]]
    ) -> _native.Input:
        file = self.enter_context(
            tempfile.NamedTemporaryFile(dir=self._directory, prefix=".graphwell-")  # noqa: SIM115
        )
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for piece in pieces:
            file.write(np.ascontiguousarray(piece, dtype).tobytes())
        file.flush()
        return _native.Input(c_text(name), c_text(file.name))

    def rows(self, name: str, value: Any) -> _native.Input:
        if isinstance(value, str | os.PathLike):
            return _native.Input(c_text(name), c_text(value))
        array: Any = value.tocsr() if is_sparse(value) else to_numpy(value)
        dtype = array.dtype.newbyteorder("=")
        if dtype not in _native.DTYPES or array.ndim == 0:
            raise TypeError(
                f"{name!r} is {dtype} {array.shape}, not an array of booleans, integers or floats"
            )
        if path := _whole_file(array):
            return _native.Input(c_text(name), c_text(path))
        if not is_sparse(array) and is_borrowable(array):
            self._arrays.append(array)
            return _native.Input(c_text(name), None, borrow(array))
        step = _PIECE_BYTES // max(math.prod(array.shape[1:]) * dtype.itemsize, 1) + 1
        pieces = (array[first : first + step] for first in range(0, array.shape[0], step))
        return self._spill(
            name,
            array.shape,
            dtype,
            (piece.toarray() if is_sparse(piece) else piece for piece in pieces),
        )

    def edges(self, value: Any) -> _native.Input:
        if isinstance(value, str | os.PathLike):
            return self.rows("edges", value)
        if is_sparse(value):
            return self._matrix_edges(
                value if value.format in {"coo", "csr", "csc"} else value.tocoo()
            )
        array = to_numpy(value)
        if array.shape == (2, 2):  # C would refuse to guess for a file; here it is (2, M).
            return self.rows("edges", np.array(array, order="C"))
        by_edge = (
            array.ndim > 1
            and len(array) == 2
            and not (array.flags.c_contiguous or _whole_file(array))
        )
        return self.rows("edges", array.T if by_edge else array)

    def _matrix_edges(self, matrix: Any) -> _native.Input:
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"an adjacency matrix is square, not {matrix.shape}")
        if matrix.nnz and not matrix.data.min() == matrix.data.max() == 1:
            warnings.warn(
                "each stored entry of the matrix becomes an edge; its values are not kept",
                stacklevel=4,
            )
        if matrix.nnz == 2:
            return self.edges(next(_edge_pieces(matrix)).T)
        return self._spill("edges", (matrix.nnz, 2), np.int64, _edge_pieces(matrix))
