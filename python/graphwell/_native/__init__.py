"""The C interface, field for field, with a module for each header. Calls release the GIL."""

import ctypes
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

MAX_HOPS, MAX_DIMS, MAX_TENSORS, DEGREE_BINS = 32, 8, 32, 41
DTYPES = [
    np.dtype(code)
    for code in ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "V2"]
]
ORDERS = ["metis", "input"]
READERS = ["auto", "mmap", "direct"]

# The library and the command lie in the package. In a checkout, they are in build/.
NATIVE_DIRECTORY = Path(os.environ.get("GRAPHWELL_BUILD") or Path(__file__).parent.parent)


class FormatError(ValueError):
    """A malformed file, a damaged store, or a store from a later release."""


class RangeError(IndexError, ValueError):
    """An id, index or size is out of range."""


class UnknownNameError(KeyError):
    """The store has no such tensor or split."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would quote it


_EXCEPTIONS: list[type[Exception]] = [
    ValueError,
    RangeError,
    FileNotFoundError,
    UnknownNameError,
    FileExistsError,
    OSError,
    FormatError,
    FormatError,
    MemoryError,
    InterruptedError,
]
EIO, ECANCELED = (_EXCEPTIONS.index(each) + 1 for each in (OSError, InterruptedError))


class Error(Structure):
    _fields_ = (("status", c_int), ("message", ctypes.c_char * 1024))


class Array(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int),
        ("ndim", c_int),
        ("shape", c_int64 * MAX_DIMS),
    )


Progress = ctypes.CFUNCTYPE(c_bool, c_void_p, c_char_p, c_int64, c_int64)


class Resources(Structure):
    _fields_ = (
        ("memory", c_size_t),
        ("threads", c_int),
        ("progress", Progress),
        ("progress_context", c_void_p),
    )


class Input(Structure):
    _fields_ = (("name", c_char_p), ("path", c_char_p), ("array", Array), ("has_header", c_bool))


class Texts(Structure):
    _fields_ = (("items", POINTER(c_char_p)), ("count", c_size_t))


class Tensor(Structure):
    _fields_ = (("name", c_char_p), ("array", Array))


_FILE = str(NATIVE_DIRECTORY / "_core.abi3.so")
_library = ctypes.CDLL(_FILE)
if TYPE_CHECKING:
    from . import _core as _core
else:
    _spec = importlib.util.spec_from_file_location(f"{__name__}._core", _FILE)
    _core = sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
_core.bind(np.ndarray, DTYPES, _EXCEPTIONS)


def plain(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function = _library["gw_" + name]
    function.restype, function.argtypes = result, arguments
    return function


def fallible(name: str, *arguments: Any) -> Callable[..., None]:
    function = plain(name, c_int, *arguments, POINTER(Error))

    def call(*values: Any) -> None:
        error = Error()
        status = function(*values, error)
        if status:
            raise _EXCEPTIONS[status - 1](error.message.decode(errors="replace"))

    return call


Out = POINTER(c_void_p)
parse_size = fallible("parse_size", c_char_p, POINTER(c_size_t))


class _Owner:
    __slots__ = ("borrowed", "free", "pointer")

    def __init__(
        self, pointer: c_void_p, free: Callable[[c_void_p], None], borrowed: object
    ) -> None:
        self.pointer, self.free, self.borrowed = pointer, free, borrowed

    def __del__(self) -> None:
        self.free(self.pointer)


class Handle:
    """Owns a C object, which a call puts into `pointer`, and keeps what that object borrows.

    The collector runs a cycle's finalizers in any order, and any of them may use this object. So
    its owner is hidden from the collector, and must not refer back to whatever holds the handle."""

    __slots__ = ("_owner", "pointer")

    def __init__(self, free: Callable[[c_void_p], None], borrowed: object = None) -> None:
        self.pointer = c_void_p()
        self._owner = _core.hide(_Owner(self.pointer, free, borrowed))

    @property
    def address(self) -> int:
        return self.pointer.value or 0


def c_array(kind: Any, items: Sequence[Any]) -> Any:
    return (kind * len(items))(*items)


def as_dict(structure: Structure) -> dict[str, Any]:
    fields = {name: getattr(structure, name) for name, *_ in structure._fields_}
    for name, value in fields.items():
        if isinstance(value, Structure):
            fields[name] = as_dict(value)
        elif isinstance(value, bytes):
            fields[name] = value.decode()
    return fields


def c_texts(texts: Sequence[bytes]) -> Texts:
    return Texts(c_array(c_char_p, texts), len(texts))


def from_texts(texts: Texts) -> list[str]:
    return [text.decode() for text in texts.items[: texts.count]]
