"""graphwell/import.h"""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)

from . import Input, Resources, Texts, fallible

Note = CFUNCTYPE(None, c_void_p, c_char_p)
ReadTorch = CFUNCTYPE(c_bool, c_void_p, c_char_p, c_char_p)


class NodeTable(Structure):
    _fields_ = (
        ("type", c_char_p),
        ("path", c_char_p),
        ("id", c_char_p),
        ("label", c_char_p),
        ("features", c_char_p),
        ("categorical", c_char_p),
        ("masks", c_char_p),
        ("has_header", c_bool),
    )


class NodeCount(Structure):
    _fields_ = (
        ("type", c_char_p),
        ("count", c_int64),
    )


class StoredDtype(Structure):
    _fields_ = (
        ("tensor", c_char_p),
        ("dtype", c_int),
    )


class ImportOptions(Structure):
    _fields_ = (
        ("edges", Input),
        ("more_edges", POINTER(Input)),
        ("num_more_edges", c_size_t),
        ("from", c_char_p),
        ("columns", c_char_p),
        ("undirected", c_bool),
        ("reverse", c_bool),
        ("edge_tensors", POINTER(Input)),
        ("num_edge_tensors", c_size_t),
        ("edge_splits", POINTER(Input)),
        ("num_edge_splits", c_size_t),
        ("seed", c_uint64),
        ("num_nodes", c_int64),
        ("counts", POINTER(NodeCount)),
        ("num_counts", c_size_t),
        ("string_ids", c_bool),
        ("tables", POINTER(NodeTable)),
        ("num_tables", c_size_t),
        ("tensors", POINTER(Input)),
        ("num_tensors", c_size_t),
        ("splits", POINTER(Input)),
        ("num_splits", c_size_t),
        ("class_names", Texts),
        ("dtypes", POINTER(StoredDtype)),
        ("num_dtypes", c_size_t),
        ("header", c_int),
        ("order", c_int),
        ("parts", c_int64),
        ("replace", c_bool),
        ("drop", Texts),
        ("note", Note),
        ("read_torch", ReadTorch),
        ("resources", Resources),
    )


class ShardOptions(Structure):
    _fields_ = (("count", c_int), ("only_one", c_bool), ("index", c_int))


import_store = fallible("import", c_char_p, POINTER(ImportOptions))
export_store = fallible("export", c_void_p, c_char_p, POINTER(Resources))
export_shards = fallible("export_shards", c_void_p, c_char_p, ShardOptions, POINTER(Resources))
