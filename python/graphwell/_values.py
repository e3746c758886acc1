"""Python's values as the C library takes them, and its arrays as NumPy's."""

import math
import operator
import os
import sys
from collections import deque
from collections.abc import Callable, Sequence
from ctypes import addressof, c_size_t
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import _core

PathLike = str | os.PathLike[str]
Size = int | str
Indices = NDArray[np.int64]
_CODES = [dtype.str for dtype in _native.DTYPES]


def c_text(text: PathLike | bytes) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a null byte")
    return encoded


def c_integer(name: str, value: int, least: int = 0, bits: int = 63) -> int:
    """ctypes would cut a number that is too large, in silence."""
    if not least <= operator.index(value) < 1 << bits:
        raise ValueError(f"{name} must be from {least} to {(1 << bits) - 1}, not {value}")
    return operator.index(value)


def c_size(size: Size | None) -> int:
    parsed = c_size_t()
    if size is not None:
        _native.parse_size(c_text(str(size)), parsed)
    return parsed.value


def c_threads(threads: int | None) -> int:
    return 0 if threads is None else c_integer("threads", threads, 1, 31)


def c_choice(name: str, value: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


def c_dtype(dtype: Any) -> int:
    """NumPy's dtypes, torch's and their names."""
    name = str(dtype).removeprefix("torch.")
    kind = np.dtype("V2" if name == "bfloat16" else name if str(dtype) != name else dtype)
    if kind not in _native.DTYPES:
        raise TypeError(f"{dtype} is not a dtype of booleans, integers or floats")
    return _native.DTYPES.index(kind)


def is_borrowable(array: NDArray[Any]) -> bool:
    return (
        array.flags.c_contiguous
        and array.flags.aligned
        and array.dtype in _native.DTYPES
        and 1 <= array.ndim <= _native.MAX_DIMS
    )


def borrow(array: NDArray[Any]) -> _native.Array:
    """The caller keeps the array alive."""
    return _native.Array(
        array.ctypes.data, _native.DTYPES.index(array.dtype), array.ndim, array.shape
    )


_REUSED_BYTES = range(4 << 20, 256 << 20)
_spare: deque[NDArray[np.uint8]] = deque(maxlen=1)


class _Lent:
    """Memory that becomes the spare once the arrays over it are gone."""

    def __init__(self, memory: NDArray[np.uint8]) -> None:
        self.memory = memory

    def __del__(self, keep: Callable[[Any], None] = _spare.append) -> None:
        keep(self.memory)


def view(
    owner: object, address: int, shape: tuple[int, ...], code: str = "<i8", *, writable: bool = True
) -> NDArray[Any]:
    """An array over C memory. It keeps the owner alive, as do arrays and tensors made from it."""
    array = _native.Array(address, _CODES.index(code), len(shape), shape)
    return view_array(owner, array, writable=writable)


def empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """A large array reuses the last one to be freed, since clearing new pages takes as long as
    filling them."""
    size = math.prod(shape) * dtype.itemsize
    if size not in _REUSED_BYTES:
        return np.empty(shape, dtype)
    try:
        memory = _spare.pop()
    except IndexError:
        memory = np.empty(0, np.uint8)
    if not size <= len(memory) <= 2 * size:
        memory = np.empty(size + size // 8, np.uint8)
    return view(_Lent(memory), memory.ctypes.data, (size,), "|u1").view(dtype).reshape(shape)


def view_array(owner: object, array: _native.Array, *, writable: bool = True) -> NDArray[Any]:
    return _core.view(owner, addressof(array), writable)


def to_numpy(values: Any) -> NDArray[Any]:
    """Also takes torch's tensors, on any device. bfloat16 becomes two bytes of no type."""
    if type(values) is np.ndarray:
        return values
    if hasattr(values, "detach") and str(values.dtype) == "torch.bfloat16":
        bits: NDArray[Any] = values.detach().cpu().view(sys.modules["torch"].int16).numpy()
        return bits.view("V2")
    array: NDArray[Any] = np.asanyarray(
        values.detach().cpu() if hasattr(values, "detach") else values
    )
    return array


def to_integers(values: Any) -> Indices:
    array = to_numpy(values)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"nodes must be integers, not {array.dtype}")
    return np.asarray(array, np.int64, order="C")


def to_nodes(values: Any, num_nodes: int) -> Indices:
    """Node indices of any shape, or a boolean mask."""
    array = to_numpy(values)
    if array.dtype != np.bool_:
        return to_integers(array)
    if array.shape != (num_nodes,):
        raise ValueError(f"a mask has the shape ({num_nodes},), not {array.shape}")
    return np.flatnonzero(array)
