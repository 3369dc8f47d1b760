// The module itself, and what turns the library's errors and text into Python's.
#include "native.h"

#include <string.h>

PyObject *new_text(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : Py_NewRef(Py_None);
}

PyObject *new_shape(int rank, const int64_t *shape) {
    PyObject *sizes = PyTuple_New(rank);
    for (int axis = 0; sizes && axis < rank; axis++) {
        PyObject *size = PyLong_FromLongLong(shape[axis]);
        if (!size || PyTuple_SetItem(sizes, axis, size) < 0) Py_CLEAR(sizes);
    }
    return sizes;
}

PyObject *append(PyObject *list, PyObject *item) {
    if (!item || PyList_Append(list, item) < 0) Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

PyObject *raise_error(ikra_error *error) {
    PyObject *errors = PyImport_ImportModule("ikra._errors");
    PyObject *exception = NULL;
    if (errors)
        exception = PyObject_CallMethod(errors, "from_status", "iNNii", (int)ikra_error_status(error),
                                        new_text(ikra_error_message(error)), new_text(ikra_error_report(error)),
                                        ikra_error_line(error), ikra_error_column(error));
    if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_XDECREF(errors);
    ikra_error_free(error);
    return NULL;
}

PyObject *none_unless(ikra_error *error) {
    return error ? raise_error(error) : Py_NewRef(Py_None);
}

PyObject *array_unless(ikra_error *error, ikra_array *array) {
    return error ? raise_error(error) : wrap_array(array);
}

static int fill_module(PyObject *module) {
    if (PyModule_AddFunctions(module, ARRAY_FUNCTIONS) < 0) return -1;
    if (PyModule_AddFunctions(module, PROGRAM_FUNCTIONS) < 0) return -1;
    if (PyModule_AddFunctions(module, RUN_FUNCTIONS) < 0) return -1;
    return PyModule_AddStringConstant(module, "VERSION", ikra_version());
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)fill_module}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ikra._native", .m_slots = slots};

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): Python looks for this name
PyMODINIT_FUNC PyInit__native(void) {
    return PyModuleDef_Init(&definition);
}
