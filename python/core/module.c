/* The module's functions. graphwell/_native/_core.pyi describes them. */
#include "core.h"

enum { POLL_MS = 50 };

struct gw_py_bound gw_py;

static int to_address(PyObject *number, void *address) {
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static PyObject *fail(const gw_error *error) {
    return PyErr_Format(PyList_GetItem(gw_py.exceptions, error->status - 1), "%s", error->message);
}

static PyObject *bind(PyObject *module, PyObject *arguments) {
    (void)module;
    if (!PyArg_ParseTuple(arguments, "OO!O!", &gw_py.ndarray, &PyList_Type, &gw_py.dtypes,
                          &PyList_Type, &gw_py.exceptions))
        return NULL;
    Py_INCREF(arguments); /* for good */
    Py_RETURN_NONE;
}

static PyObject *view(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *owner;
    const gw_array *array;
    int writable;
    return PyArg_ParseTuple(arguments, "OO&p", &owner, to_address, &array, &writable)
               ? gw_py_view(owner, array, writable)
               : NULL;
}

static PyObject *hide(PyObject *module, PyObject *owner) {
    (void)module;
    return gw_py_lend(owner, NULL, 0, false);
}

static PyObject *next_batch(PyObject *module, PyObject *address) {
    (void)module;
    gw_loader *loader;
    if (!to_address(address, &loader))
        return NULL;
    gw_error error;
    gw_batch *batch = NULL;
    for (bool ready = false; !ready;) {
        if (PyErr_CheckSignals() < 0)
            return NULL;
        PyThreadState *state = PyEval_SaveThread();
        gw_status status = gw_loader_wait(loader, POLL_MS, &ready, &error);
        if (status == GW_OK && ready)
            status = gw_loader_next(loader, &batch, &error);
        PyEval_RestoreThread(state);
        if (status != GW_OK)
            return fail(&error);
    }
    return batch ? gw_py_unpack(batch) : Py_NewRef(Py_None);
}

static PyObject *store_batch(PyObject *module, PyObject *arguments) {
    (void)module;
    gw_store *store;
    const gw_loader_options *given;
    unsigned long long seed;
    PyObject *nodes = NULL;
    Py_ssize_t most = 0;
    Py_buffer list = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&K|On", to_address, &store, to_address, &given, &seed,
                          &nodes, &most))
        return NULL;
    gw_loader_options options = *given;
    options.sample.seed = seed;
    if (nodes) {
        if (!gw_py_borrow_indices(nodes, most, &list))
            Py_RETURN_NONE;
        options.seeds = list.buf;
        options.num_seeds = (size_t)list.shape[0];
    }
    gw_error error;
    gw_batch *batch;
    PyThreadState *state = PyEval_SaveThread();
    gw_status status = gw_store_batch(store, &options, &batch, &error);
    PyEval_RestoreThread(state);
    PyBuffer_Release(&list);
    return status == GW_OK ? gw_py_unpack(batch) : fail(&error);
}

static PyObject *take(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    enum { MOST_ROWS = 1 << 15, MOST_BYTES = 4 << 20 };
    gw_mapped *tensor;
    if (count != 2)
        return PyErr_Format(PyExc_TypeError, "take needs a tensor and ids");
    if (!to_address(arguments[0], &tensor))
        return NULL;
    gw_array rows = gw_mapped_describe(tensor)->array;
    Py_buffer ids;
    if (!gw_py_borrow_indices(arguments[1], MOST_ROWS, &ids))
        Py_RETURN_NONE;
    rows.shape[0] = ids.shape[0];
    PyObject *taken = gw_py_bytes(&rows) < MOST_BYTES ? gw_py_empty(&rows) : Py_NewRef(Py_None);
    if (taken && taken != Py_None) {
        gw_error error;
        PyThreadState *state = PyEval_SaveThread();
        gw_status status =
            gw_mapped_lookup(tensor, ids.buf, (size_t)ids.shape[0], rows.data, &error);
        PyEval_RestoreThread(state);
        if (status != GW_OK) {
            Py_DECREF(taken);
            taken = fail(&error);
        }
    }
    PyBuffer_Release(&ids);
    return taken;
}

static PyMethodDef functions[] = {{"bind", bind, METH_VARARGS},
                                  {"view", view, METH_VARARGS},
                                  {"hide", hide, METH_O},
                                  {"next_batch", next_batch, METH_O},
                                  {"store_batch", store_batch, METH_VARARGS},
                                  {"take", (PyCFunction)(void (*)(void))take, METH_FASTCALL},
                                  {0}};

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core", NULL, -1, functions};
    gw_py_memory_type = (PyTypeObject *)PyType_FromSpec(&gw_py_memory_spec);
    return gw_py_memory_type ? PyModule_Create(&module) : NULL;
}
