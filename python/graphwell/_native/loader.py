"""graphwell/batch.h, graphwell/loader.h and graphwell/ranks.h"""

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

from . import Array, Out, Progress, Tensor, Texts, fallible, plain

KINDS = ["nodes", "links", "walks", "clusters", "saint"]
SUBGRAPH_TYPES = ["directional", "bidirectional", "induced"]
HIDDEN = ["both", "forward", "none"]


class TypedFanouts(Structure):
    _fields_ = (("edge_type", c_char_p), ("fanouts", POINTER(c_int64)))


class TimeOptions(Structure):
    _fields_ = (
        ("tensor", c_char_p),
        ("latest", c_bool),
        ("strictly_before", c_bool),
        ("window", c_double),
    )


class OmittedRows(Structure):
    _fields_ = (("tensor", c_char_p), ("nodes", c_void_p), ("count", c_size_t))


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
        ("edge_tensors", POINTER(c_char_p)),
        ("num_edge_tensors", c_size_t),
        ("typed_fanouts", POINTER(TypedFanouts)),
        ("num_typed_fanouts", c_size_t),
        ("subgraph", c_int),
        ("disjoint", c_bool),
        ("labor", c_bool),
        ("weights", c_char_p),
        ("time", TimeOptions),
        ("keep_narrow", c_bool),
        ("omitted", OmittedRows),
    )


class LinkOptions(Structure):
    _fields_ = (
        ("negatives", c_double),
        ("triplet", c_bool),
        ("unchecked", c_bool),
        ("hide", c_int),
        ("reverse", c_char_p),
        ("source_weights", c_char_p),
        ("destination_weights", c_char_p),
    )


class WalkOptions(Structure):
    _fields_ = (
        ("length", c_int64),
        ("repeats", c_int64),
        ("p", c_double),
        ("q", c_double),
        ("metapath", Texts),
        ("stay", c_bool),
        ("coverage", c_double),
    )


AllToAll = CFUNCTYPE(
    c_int, c_void_p, c_void_p, POINTER(c_int64), c_void_p, POINTER(c_int64), c_void_p
)
Unpin = CFUNCTYPE(None, c_void_p)


class RankOptions(Structure):
    _fields_ = (
        ("rank", c_int),
        ("world_size", c_int),
        ("on_machine", c_int),
        ("all_to_all", AllToAll),
        ("context", c_void_p),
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
        ("work_fixed_bytes", c_size_t),
        ("kind", c_int),
        ("type", c_char_p),
        ("seed_types", c_void_p),
        ("seed_times", Array),
        ("links", LinkOptions),
        ("walks", WalkOptions),
        ("ranks", RankOptions),
        ("progress", Progress),
        ("progress_context", c_void_p),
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
        ("shares_sweeps", c_bool),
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
        ("exchanging_seconds", c_double),
        ("sent_bytes", c_size_t),
        ("used_bytes", c_size_t),
        ("bottleneck", c_char_p),
    )


batch_block_to_pin = plain("batch_block_to_pin", c_void_p, c_void_p, POINTER(c_size_t))
batch_unpin_retired = plain("batch_unpin_retired", None, Unpin)
ranks_gather = fallible("ranks_gather", POINTER(RankOptions), c_int64, POINTER(c_int64))
loader_create = fallible("loader_create", c_void_p, POINTER(LoaderOptions), Out)
loader_free = plain("loader_free", None, c_void_p)
loader_length = plain("loader_length", c_int64, c_void_p)
loader_cancel = plain("loader_cancel", None, c_void_p)
loader_wait = fallible("loader_wait", c_void_p, c_int, POINTER(c_bool))
loader_seek = fallible("loader_seek", c_void_p, Position)
loader_report = plain("loader_report", Report, c_void_p)
