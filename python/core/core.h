/* The calls that are made for every batch or lookup, where ctypes would cost more than the work.
 *
 * This module is linked with the library's objects, and ctypes loads the same file for the rest. It
 * keeps to Python's stable ABI, and reaches NumPy through its Python interface alone. Objects of
 * the library come as addresses, and the caller keeps them alive. */
#pragma once

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "graphwell.h"

/* What bind was given. */
extern struct gw_py_bound { PyObject *ndarray, *dtypes, *exceptions; } gw_py;

extern PyType_Spec gw_py_memory_spec;
extern PyTypeObject *gw_py_memory_type;

/* A NumPy array over the memory. It keeps the owner alive, as do arrays made from it. */
PyObject *gw_py_view(PyObject *owner, const gw_array *array, bool writable);

/* A buffer that keeps its owner alive, out of the cycle collector's sight. */
PyObject *gw_py_lend(PyObject *owner, void *data, size_t bytes, bool writable);

/* A new NumPy array, and where its items lie. */
PyObject *gw_py_empty(gw_array *array);

size_t gw_py_bytes(const gw_array *array);

/* False, with no exception set, unless the object is a flat array of 1 to most int64. */
bool gw_py_borrow_indices(PyObject *object, Py_ssize_t most, Py_buffer *indices);

/* Takes over the batch. Gives its walks, or else dicts of its fields under PyG's names: its own, a
 * list with one for each node type, and the same for edge types. */
PyObject *gw_py_unpack(gw_batch *batch);
