/* NumPy's arrays, by way of the buffer protocol. */
#include "core.h"

typedef struct {
    PyObject ob_base;
    PyObject *owner;
    void *data;
    Py_ssize_t bytes;
    bool writable;
} memory;

static int lend_memory(PyObject *self, Py_buffer *buffer, int flags) {
    const memory *lent = (memory *)self;
    return PyBuffer_FillInfo(buffer, self, lent->data, lent->bytes, !lent->writable, flags);
}

static void free_memory(PyObject *self) {
    Py_DECREF(((memory *)self)->owner);
    PyObject_Free(self);
    Py_DECREF(gw_py_memory_type);
}

PyTypeObject *gw_py_memory_type;
PyType_Spec gw_py_memory_spec = {
    "graphwell._core.Memory", sizeof(memory), .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_bf_getbuffer, lend_memory}, {Py_tp_dealloc, free_memory}, {0}}};

size_t gw_py_bytes(const gw_array *array) {
    return array->ndim > 0 ? (size_t)array->shape[0] * gw_array_row_bytes(array)
                           : gw_dtype_size(array->dtype);
}

/* Without a buffer, NumPy allocates. */
static PyObject *make_array(const gw_array *array, PyObject *buffer) {
    PyObject *shape = PyTuple_New(array->ndim);
    for (int axis = 0; shape && axis < array->ndim; axis++) {
        PyObject *length = PyLong_FromLongLong(array->shape[axis]);
        if (!length || PyTuple_SetItem(shape, axis, length) < 0)
            Py_CLEAR(shape);
    }
    if (!shape)
        return NULL;
    PyObject *dtype = PyList_GetItem(gw_py.dtypes, array->dtype);
    PyObject *made = PyObject_CallFunctionObjArgs(gw_py.ndarray, shape, dtype, buffer, NULL);
    Py_DECREF(shape);
    return made;
}

PyObject *gw_py_lend(PyObject *owner, void *data, size_t bytes, bool writable) {
    memory *lent = PyObject_New(memory, gw_py_memory_type);
    if (lent)
        *lent = (memory){lent->ob_base, Py_NewRef(owner), data, (Py_ssize_t)bytes, writable};
    return (PyObject *)lent;
}

PyObject *gw_py_view(PyObject *owner, const gw_array *array, bool writable) {
    PyObject *lent = gw_py_lend(owner, array->data, gw_py_bytes(array), writable);
    if (!lent)
        return NULL;
    PyObject *view = make_array(array, lent);
    Py_DECREF(lent);
    return view;
}

PyObject *gw_py_empty(gw_array *array) {
    PyObject *made = make_array(array, NULL);
    Py_buffer buffer;
    if (!made || PyObject_GetBuffer(made, &buffer, PyBUF_WRITABLE) < 0) {
        Py_XDECREF(made);
        return NULL;
    }
    array->data = buffer.buf;
    PyBuffer_Release(&buffer);
    return made;
}

bool gw_py_borrow_indices(PyObject *object, Py_ssize_t most, Py_buffer *indices) {
    if (!PyObject_CheckBuffer(object))
        return false;
    if (PyObject_GetBuffer(object, indices, PyBUF_ND | PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        return false;
    }
    /* An array of another byte order or alignment has a sign for that first. */
    if (indices->ndim == 1 && indices->shape[0] > 0 && indices->shape[0] <= most &&
        indices->itemsize == sizeof(int64_t) &&
        (indices->format[0] == 'l' || indices->format[0] == 'q'))
        return true;
    PyBuffer_Release(indices);
    return false;
}
