"""graphwell/propagate.h"""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)

from . import Array, Out, Resources, fallible, plain

AGGREGATIONS = ["gcn", "symmetric", "mean", "sum"]
CUSTOM = len(AGGREGATIONS)


class Neighborhood(Structure):
    _fields_ = (
        ("num_targets", c_int64),
        ("num_nodes", c_int64),
        ("num_edges", c_int64),
        ("width", c_int64),
        ("x", c_void_p),
        ("edge_index", c_void_p),
        ("degrees", c_void_p),
    )


Convolve = CFUNCTYPE(c_int, c_void_p, POINTER(Neighborhood), POINTER(Array), c_void_p)


class Layer(Structure):
    _fields_ = (
        ("message", c_void_p),
        ("message_width", c_size_t),
        ("update", c_void_p),
        ("width", c_size_t),
        ("keeps_input", c_bool),
        ("convolve", Convolve),
        ("context", c_void_p),
        ("save_as", c_char_p),
    )


class PropagateOptions(Structure):
    _fields_ = (
        ("features", c_char_p),
        ("aggregation", c_int),
        ("layers", POINTER(Layer)),
        ("num_layers", c_size_t),
        ("nodes", c_void_p),
        ("num_nodes", c_size_t),
        ("replace", c_bool),
        ("rows", c_void_p),
    )


propagate = fallible("propagate", c_void_p, POINTER(PropagateOptions), POINTER(Resources), Out)
outputs_free = plain("outputs_free", None, c_void_p)
outputs_shape = plain("outputs_shape", Array, c_void_p)
outputs_read = fallible("outputs_read", c_void_p, c_void_p, POINTER(Resources))
