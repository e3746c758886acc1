"""graphwell/import.h"""

from ctypes import POINTER, Structure, c_bool, c_char_p, c_int, c_int64, c_size_t

from . import Input, Resources, Texts, fallible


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
        ("class_names", Texts),
        ("order", c_int),
        ("parts", c_int64),
        ("resources", Resources),
    )


import_store = fallible("import", c_char_p, POINTER(ImportOptions))
