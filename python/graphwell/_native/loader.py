"""graphwell/loader.h"""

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

from . import MAX_HOPS, Out, Tensor, fallible, plain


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


store_sample = fallible("store_sample", c_void_p, c_void_p, c_size_t, POINTER(SampleOptions), Out)
batch_release = plain("batch_release", None, c_void_p)
loader_create = fallible("loader_create", c_void_p, POINTER(LoaderOptions), Out)
loader_free = plain("loader_free", None, c_void_p)
loader_length = plain("loader_length", c_int64, c_void_p)
loader_next = fallible("loader_next", c_void_p, Out)
loader_wait = fallible("loader_wait", c_void_p, c_int, POINTER(c_bool))
loader_seek = fallible("loader_seek", c_void_p, Position)
loader_report = plain("loader_report", Report, c_void_p)
