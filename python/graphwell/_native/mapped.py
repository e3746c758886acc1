"""graphwell/mapped.h, and the listing and writing of graphwell/safetensors.h"""

from ctypes import (
    CFUNCTYPE,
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

from . import Array, Out, Resources, Tensor, fallible, plain

MODES = ["r", "r+", "w+", "c"]
ADVICE = ["normal", "sequential", "random", "huge_pages", "preload", "lock", "unlock", "evict"]
Transform = CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_void_p, c_void_p)


class MappedOptions(Structure):
    _fields_ = (
        ("mode", c_int),
        ("name", c_char_p),
        ("array", Array),
        ("offset", c_uint64),
        ("memory", c_size_t),
        ("threads", c_int),
    )


class MappedInfo(Structure):
    _fields_ = (
        ("path", c_char_p),
        ("mode", c_int),
        ("array", Array),
        ("stored", Array),
    )


class Residency(Structure):
    _fields_ = (
        ("bytes", c_int64),
        ("resident", c_int64),
        ("shared", c_int64),
    )


class SparseStep(Structure):
    _fields_ = (
        ("weights", c_void_p),
        ("squares", c_void_p),
        ("moments", c_void_p),
        ("learning_rate", c_double),
        ("epsilon", c_double),
        ("beta1", c_double),
        ("beta2", c_double),
        ("step", c_int64),
    )


class Safetensor(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("dtype", c_char_p),
        ("supported", c_bool),
        ("array", Array),
        ("path", c_char_p),
        ("offset", c_uint64),
        ("bytes", c_uint64),
    )


class Metadata(Structure):
    _fields_ = (
        ("key", c_char_p),
        ("value", c_char_p),
    )


class Safetensors(Structure):
    _fields_ = (
        ("path", c_char_p),
        ("tensors", POINTER(Safetensor)),
        ("num_tensors", c_size_t),
        ("metadata", POINTER(Metadata)),
        ("num_metadata", c_size_t),
    )


class SafetensorsContents(Structure):
    _fields_ = (
        ("tensors", POINTER(Tensor)),
        ("num_tensors", c_size_t),
        ("metadata", POINTER(Metadata)),
        ("num_metadata", c_size_t),
        ("shard_bytes", c_size_t),
    )


mapped_open = fallible("mapped_open", c_char_p, POINTER(MappedOptions), Out)
store_map = fallible("store_map", c_void_p, c_char_p, c_int, Out)
close = fallible("mapped_close", c_void_p)
describe = plain("mapped_describe", c_void_p, c_void_p)
lookup = fallible("mapped_lookup", c_void_p, c_void_p, c_size_t, c_void_p)
update = fallible("mapped_update", c_void_p, c_void_p, c_size_t, c_void_p)
announce = fallible("mapped_announce", c_void_p, c_void_p, c_size_t)
read = fallible("mapped_read", c_void_p, c_int64, c_size_t, c_void_p)
write = fallible("mapped_write", c_void_p, c_int64, c_size_t, c_void_p)
append = fallible("mapped_append", c_void_p, c_void_p, c_size_t)
seal = fallible("mapped_seal", c_void_p)
flush = fallible("mapped_flush", c_void_p)
transform = fallible(
    "mapped_transform", c_void_p, c_char_p, Array, Transform, c_void_p, POINTER(Resources)
)
normalize = fallible("mapped_normalize", c_void_p, c_char_p, POINTER(Resources))
advise = fallible("mapped_advise", c_void_p, c_int)
residency = fallible("mapped_residency", c_void_p, POINTER(Residency))
step = fallible("mapped_step", POINTER(SparseStep), c_void_p, c_size_t, c_void_p)
safetensors_open = fallible("safetensors_open", c_char_p, Out)
safetensors_close = plain("safetensors_close", None, c_void_p)
safetensors_write = fallible("safetensors_write", c_char_p, POINTER(SafetensorsContents))
