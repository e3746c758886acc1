"""The C interface of include/graphwell.h, field for field. ctypes releases the GIL in each call."""

import ctypes
import os
from collections.abc import Callable, Sequence
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

import numpy as np

MAX_HOPS, MAX_DIMS, MAX_TENSORS, DEGREE_BINS = 32, 8, 32, 41
DTYPES = [
    np.dtype(code)
    for code in ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
]
ORDERS = ["metis", "input"]
READERS = ["auto", "mmap", "direct"]

# The library and the command lie beside this file. In a checkout, they are in build/.
NATIVE_DIRECTORY = Path(os.environ.get("GRAPHWELL_BUILD") or Path(__file__).parent)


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
    _fields_ = (("name", c_char_p), ("path", c_char_p), ("array", Array))


class ImportOptions(Structure):
    _fields_ = (
        ("edges", Input),
        ("columns", c_char_p),
        ("undirected", c_bool),
        ("num_nodes", c_int64),
        ("tensors", POINTER(Input)),
        ("num_tensors", c_size_t),
        ("splits", POINTER(Input)),
        ("num_splits", c_size_t),
        ("class_names", POINTER(c_char_p)),
        ("num_class_names", c_size_t),
        ("order", c_int),
        ("parts", c_int64),
        ("resources", Resources),
    )


class StoreOptions(Structure):
    _fields_ = (
        ("memory", c_size_t),
        ("threads", c_int),
        ("io", c_int),
        ("scratch", c_char_p),
        ("scratch_size", c_size_t),
    )


class Tensor(Structure):
    _fields_ = (("name", c_char_p), ("array", Array))


class Split(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("nodes", c_void_p),
        ("count", c_int64),
        ("without_in_edges", c_int64),
    )


class StoreInfo(Structure):
    _fields_ = (
        ("path", c_char_p),
        ("format_version", c_int),
        ("num_nodes", c_int64),
        ("num_edges", c_int64),
        ("directed", c_bool),
        ("order", c_int),
        ("parts", c_int64),
        ("cut_edges", c_int64),
        ("max_degree", c_int64),
        ("degree_bins", c_int64 * DEGREE_BINS),
        ("ids", c_void_p),
        ("tensors", POINTER(Tensor)),
        ("num_tensors", c_size_t),
        ("splits", POINTER(Split)),
        ("num_splits", c_size_t),
        ("class_names", POINTER(c_char_p)),
        ("num_class_names", c_size_t),
        ("topology_bytes", c_size_t),
        ("total_bytes", c_size_t),
        ("memory", c_size_t),
        ("threads", c_int),
    )


class Batch(Structure):
    _fields_ = (
        ("epoch", c_int64),
        ("number", c_int64),
        ("batch_size", c_int64),
        ("num_nodes", c_int64),
        ("num_edges", c_int64),
        ("num_hops", c_int),
        ("node_offsets", c_int64 * (MAX_HOPS + 2)),
        ("edge_offsets", c_int64 * (MAX_HOPS + 1)),
        ("n_id", c_void_p),
        ("edge_index", c_void_p),
        ("input_id", c_void_p),
        ("e_id", c_void_p),
        ("ids", c_void_p),
        ("tensors", POINTER(Tensor)),
        ("num_tensors", c_size_t),
    )


class SampleOptions(Structure):
    _fields_ = (
        ("fanouts", POINTER(c_int64)),
        ("num_hops", c_int),
        ("replace", c_bool),
        ("resample", c_bool),
        ("edge_ids", c_bool),
        ("tensors", POINTER(c_char_p)),
        ("num_tensors", c_size_t),
        ("borrowed", POINTER(Tensor)),
        ("num_borrowed", c_size_t),
        ("seed", c_uint64),
        ("allocator", c_void_p * 3),
    )


class LoaderOptions(Structure):
    _fields_ = (
        ("sample", SampleOptions),
        ("split", c_char_p),
        ("seeds", c_void_p),
        ("num_seeds", c_size_t),
        ("batch_size", c_int64),
        ("shuffle", c_int),
        ("drop_last", c_bool),
        ("max_batches", c_int64),
        ("replay", c_bool),
        ("work_bytes", c_size_t),
    )


class Position(Structure):
    _fields_ = (("epoch", c_int64), ("batch", c_int64))


class Plan(Structure):
    _fields_ = (
        ("budget", c_size_t),
        ("resident", c_size_t),
        ("batches", c_size_t),
        ("sampling", c_size_t),
        ("hot_rows", c_size_t),
        ("window", c_size_t),
        ("scratch", c_size_t),
        ("topology_resident", c_bool),
        ("tensors_resident", c_bool),
        ("sampled_together", c_int64),
        ("window_batches", c_int64),
        ("reader", c_char_p),
    )


class Report(Structure):
    _fields_ = (
        ("plan", Plan),
        ("batches", c_int64),
        ("nodes", c_int64),
        ("edges", c_int64),
        ("seconds", c_double),
        ("sampling_seconds", c_double),
        ("reading_seconds", c_double),
        ("writing_seconds", c_double),
        ("gathering_seconds", c_double),
        ("idle_seconds", c_double),
        ("stalled_seconds", c_double),
        ("read_bytes", c_size_t),
        ("written_bytes", c_size_t),
        ("used_bytes", c_size_t),
        ("bottleneck", c_char_p),
    )


_library = ctypes.CDLL(str(NATIVE_DIRECTORY / "libgraphwell.so"))


def _plain(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function = _library["gw_" + name]
    function.restype, function.argtypes = result, arguments
    return function


def _fallible(name: str, *arguments: Any) -> Callable[..., None]:
    function = _plain(name, c_int, *arguments, POINTER(Error))

    def call(*values: Any) -> None:
        error = Error()
        status = function(*values, error)
        if status:
            raise _EXCEPTIONS[status - 1](error.message.decode(errors="replace"))

    return call


_Out = POINTER(c_void_p)
parse_size = _fallible("parse_size", c_char_p, POINTER(c_size_t))
import_store = _fallible("import", c_char_p, POINTER(ImportOptions))
store_open = _fallible("store_open", c_char_p, POINTER(StoreOptions), _Out)
store_close = _plain("store_close", None, c_void_p)
store_describe = _plain("store_describe", POINTER(StoreInfo), c_void_p)
store_tensor = _fallible("store_tensor", c_void_p, c_char_p, _Out)
store_split = _fallible("store_split", c_void_p, c_char_p, _Out)
store_index = _fallible("store_index", c_void_p, c_void_p, c_size_t, c_void_p)
store_gather = _fallible("store_gather", c_void_p, c_char_p, c_void_p, c_size_t, c_void_p)
store_degrees = _fallible("store_degrees", c_void_p, c_void_p, c_size_t, c_void_p)
store_verify = _fallible("store_verify", c_void_p, POINTER(Resources))
store_sample = _fallible("store_sample", c_void_p, c_void_p, c_size_t, POINTER(SampleOptions), _Out)
batch_release = _plain("batch_release", None, c_void_p)
loader_create = _fallible("loader_create", c_void_p, POINTER(LoaderOptions), _Out)
loader_free = _plain("loader_free", None, c_void_p)
loader_length = _plain("loader_length", c_int64, c_void_p)
loader_next = _fallible("loader_next", c_void_p, _Out)
loader_wait = _fallible("loader_wait", c_void_p, c_int, POINTER(c_bool))
loader_seek = _fallible("loader_seek", c_void_p, Position)
loader_report = _plain("loader_report", Report, c_void_p)


class Handle:
    """Owns a C object, which a call puts into `pointer`, and keeps what that object borrows."""

    __slots__ = ("_free", "borrowed", "pointer")

    def __init__(self, free: Callable[[c_void_p], None], borrowed: object = None) -> None:
        self.pointer = c_void_p()
        self._free = free
        self.borrowed = borrowed

    def __del__(self) -> None:
        self._free(self.pointer)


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
