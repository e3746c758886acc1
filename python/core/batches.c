/* A batch as views of its memory, which is released with the last of them. */
#include "core.h"

static void release(PyObject *owner) {
    gw_batch *batch = PyCapsule_GetPointer(owner, NULL);
    PyThreadState *state = PyEval_SaveThread(); /* Unmapping can take milliseconds. */
    gw_batch_release(batch);
    PyEval_RestoreThread(state);
}

static PyObject *view_or_none(PyObject *owner, gw_array array) {
    return array.data ? gw_py_view(owner, &array, true) : Py_NewRef(Py_None);
}

static PyObject *indices(PyObject *owner, int64_t *data, int64_t count) {
    return view_or_none(owner, (gw_array){data, GW_I64, 1, {count}});
}

static PyObject *matrix(PyObject *owner, int64_t *data, int64_t rows, int64_t columns) {
    return view_or_none(owner, (gw_array){data, GW_I64, 2, {rows, columns}});
}

/* Takes over the item. On failure, drops the list. */
static void set_item(PyObject **list, size_t position, PyObject *item) {
    if (!item || PyList_SetItem(*list, (Py_ssize_t)position, item) < 0)
        Py_CLEAR(*list);
}

static PyObject *counts(const int64_t *offsets, int count) {
    PyObject *list = PyList_New(count);
    for (size_t i = 0; list && i < (size_t)count; i++)
        set_item(&list, i, PyLong_FromLongLong(offsets[i + 1] - offsets[i]));
    return list;
}

static PyObject *by_name(PyObject *owner, const gw_tensor *tensors, size_t count) {
    PyObject *dict = PyDict_New();
    for (size_t t = 0; dict && t < count; t++) {
        PyObject *rows = gw_py_view(owner, &tensors[t].array, true);
        if (!rows || PyDict_SetItemString(dict, tensors[t].name, rows) < 0)
            Py_CLEAR(dict);
        Py_XDECREF(rows);
    }
    return dict;
}

static PyObject *node_types(PyObject *owner, const gw_batch *batch) {
    PyObject *list = PyList_New((Py_ssize_t)batch->num_node_types);
    for (size_t t = 0; list && t < batch->num_node_types; t++) {
        const gw_batch_nodes *nodes = &batch->node_types[t];
        set_item(&list, t,
                 Py_BuildValue("{sNsNsNsNsN}", "n_id", indices(owner, nodes->n_id, nodes->count),
                               "ids", indices(owner, nodes->ids, nodes->count), "batch",
                               indices(owner, nodes->batch, nodes->count), "num_sampled_nodes",
                               counts(nodes->offsets, batch->num_hops + 1), "tensors",
                               by_name(owner, nodes->tensors, nodes->num_tensors)));
    }
    return list;
}

static PyObject *edge_types(PyObject *owner, const gw_batch *batch) {
    PyObject *list = PyList_New((Py_ssize_t)batch->num_edge_types);
    for (size_t t = 0; list && t < batch->num_edge_types; t++) {
        const gw_batch_edges *edges = &batch->edge_types[t];
        set_item(&list, t,
                 Py_BuildValue("{sNsNsNsN}", "edge_index",
                               matrix(owner, edges->edge_index, 2, edges->count), "e_id",
                               indices(owner, edges->e_id, edges->count), "num_sampled_edges",
                               counts(edges->offsets, batch->num_hops), "tensors",
                               by_name(owner, edges->tensors, edges->num_tensors)));
    }
    return list;
}

PyObject *gw_py_unpack(gw_batch *batch) {
    PyObject *owner = PyCapsule_New(batch, NULL, release);
    if (!owner) {
        gw_batch_release(batch);
        return NULL;
    }
    PyObject *unpacked =
        batch->walks
            ? matrix(owner, batch->walks, batch->padding ? 0 : batch->batch_size, batch->walk_nodes)
            : Py_BuildValue("{sNsOsLsNsNsN}NN", "_address", PyLong_FromVoidPtr(batch), "padding",
                            batch->padding ? Py_True : Py_False, "batch_size",
                            (long long)batch->batch_size, "input_id",
                            indices(owner, batch->input_id, batch->batch_size), "seed_time",
                            view_or_none(owner, batch->seed_time), "edge_label_index",
                            matrix(owner, batch->edge_label_index, 2, batch->num_pairs),
                            node_types(owner, batch), edge_types(owner, batch));
    Py_DECREF(owner);
    return unpacked;
}
