"""graphwell/store.h"""

from ctypes import POINTER, Structure, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p

from . import DEGREE_BINS, Array, Out, Resources, Tensor, Texts, fallible, plain


class StoreOptions(Structure):
    _fields_ = (
        ("memory", c_size_t),
        ("threads", c_int),
        ("io", c_int),
        ("scratch", c_char_p),
        ("scratch_size", c_size_t),
        ("held_out", c_bool),
    )


class Split(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("nodes", c_void_p),
        ("count", c_int64),
        ("without_in_edges", c_int64),
    )


class TensorInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("array", Array),
        ("columns", Texts),
        ("categories", Texts),
        ("bytes", c_size_t),
        ("stored", c_int),
        ("unsealed", c_bool),
    )


class EdgeSplit(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("edges", c_void_p),
        ("count", c_int64),
        ("tensors", POINTER(Tensor)),
        ("num_tensors", c_size_t),
    )


class NodeTypeInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("count", c_int64),
        ("isolated", c_int64),
        ("order", c_int),
        ("parts", c_int64),
        ("ids", c_void_p),
        ("string_ids", c_bool),
        ("tensors", POINTER(TensorInfo)),
        ("num_tensors", c_size_t),
        ("splits", POINTER(Split)),
        ("num_splits", c_size_t),
    )


class EdgeTypeInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("relation", c_char_p),
        ("source", c_size_t),
        ("destination", c_size_t),
        ("reverse", c_int),
        ("count", c_int64),
        ("repeats", c_int64),
        ("self_loops", c_int64),
        ("directed", c_bool),
        ("cut_edges", c_int64),
        ("max_degree", c_int64),
        ("degree_bins", c_int64 * DEGREE_BINS),
        ("tensors", POINTER(TensorInfo)),
        ("num_tensors", c_size_t),
        ("splits", POINTER(EdgeSplit)),
        ("num_splits", c_size_t),
    )


class StoreInfo(Structure):
    _fields_ = (
        ("path", c_char_p),
        ("format_version", c_int),
        ("num_nodes", c_int64),
        ("num_edges", c_int64),
        ("node_types", POINTER(NodeTypeInfo)),
        ("num_node_types", c_size_t),
        ("edge_types", POINTER(EdgeTypeInfo)),
        ("num_edge_types", c_size_t),
        ("topology_bytes", c_size_t),
        ("total_bytes", c_size_t),
        ("memory", c_size_t),
        ("threads", c_int),
        ("shard", c_int),
        ("num_shards", c_int),
    )


store_open = fallible("store_open", c_char_p, POINTER(StoreOptions), Out)
store_close = plain("store_close", None, c_void_p)
store_describe = plain("store_describe", POINTER(StoreInfo), c_void_p)
store_node_type = fallible("store_node_type", c_void_p, c_char_p, POINTER(c_size_t))
store_edge_type = fallible("store_edge_type", c_void_p, c_char_p, POINTER(c_size_t))
store_tensor = fallible("store_tensor", c_void_p, c_char_p, Out)
store_split = fallible("store_split", c_void_p, c_char_p, Out)
store_edge_split = fallible("store_edge_split", c_void_p, c_char_p, Out)
store_index = fallible("store_index", c_void_p, c_char_p, c_void_p, c_size_t, c_void_p)
store_index_texts = fallible("store_index_texts", c_void_p, c_char_p, Texts, c_void_p)
store_id = plain("store_id", c_char_p, c_void_p, c_size_t, c_int64, c_char_p)
store_gather = fallible("store_gather", c_void_p, c_char_p, c_void_p, c_size_t, c_void_p)
store_degrees = fallible("store_degrees", c_void_p, c_char_p, c_void_p, c_size_t, c_void_p)
store_verify = fallible("store_verify", c_void_p, POINTER(Resources))
