// Arrays: from and to NumPy's memory, DLPack's capsules and files.
#include "native.h"

#include "api/dlpack.h"

DEFINE_HANDLE(array, ikra_array, ikra_array_free)

// --- NumPy

static void let_go(void *owner) {
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF((PyObject *)owner);
    PyGILState_Release(state);
}

static int as_address(PyObject *number, void *address) {
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

// A rank that is too large is left for the library to refuse.
static bool read_axes(PyObject *tuple, int64_t axes[IKRA_MAX_RANK]) {
    for (Py_ssize_t axis = 0; axis < PyTuple_Size(tuple) && axis < IKRA_MAX_RANK; axis++)
        axes[axis] = PyLong_AsLongLong(PyTuple_GetItem(tuple, axis));
    return !PyErr_Occurred();
}

FUNCTION(borrow) {
    PyObject *owner;
    int type;
    PyObject *given_shape;
    PyObject *given_strides;
    void *data;
    if (!PyArg_ParseTuple(arguments, "OiOOO&", &owner, &type, &given_shape, &given_strides, as_address, &data))
        return NULL;
    int64_t shape[IKRA_MAX_RANK] = {0};
    int64_t strides[IKRA_MAX_RANK] = {0};
    if (!read_axes(given_shape, shape) || !read_axes(given_strides, strides)) return NULL;
    ikra_array *array = NULL;
    ikra_error *error = NULL;
    ikra_array_borrow_strided(NULL, (ikra_type)type, (int)PyTuple_Size(given_shape), shape, strides, data, let_go,
                              Py_NewRef(owner), &array, &error);
    return array_unless(error, array);
}

FUNCTION(read_into) {
    ikra_array *array;
    void *data;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "O&O&n", as_array, &array, as_address, &data, &bytes)) return NULL;
    ikra_error *error = NULL;
    WITHOUT_GIL(ikra_array_read(array, data, (size_t)bytes, &error));
    return none_unless(error);
}

FUNCTION(from_npy) {
    const char *bytes;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(arguments, "y#", &bytes, &length)) return NULL;
    ikra_array *array = NULL;
    ikra_error *error = NULL;
    WITHOUT_GIL(ikra_array_from_npy(bytes, (size_t)length, &array, &error));
    return array_unless(error, array);
}

FUNCTION(to_npy) {
    ikra_array *array;
    if (!PyArg_ParseTuple(arguments, "O&", as_array, &array)) return NULL;
    char *bytes = NULL;
    size_t length = 0;
    ikra_error *error = NULL;
    WITHOUT_GIL(ikra_array_to_npy(array, &bytes, &length, &error));
    if (error) return raise_error(error);
    PyObject *file = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)length);
    ikra_text_free(bytes);
    return file;
}

// --- DLPack. A capsule's name tells whose task it is to delete its tensor.

static const char UNUSED[] = "dltensor";
static const char USED[] = "used_dltensor";
static const char UNUSED_VERSIONED[] = "dltensor_versioned";
static const char USED_VERSIONED[] = "used_dltensor_versioned";

FUNCTION(from_dlpack) {
    ikra_context *context;
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O&O", as_context, &context, &capsule)) return NULL;
    bool is_versioned = PyCapsule_IsValid(capsule, UNUSED_VERSIONED);
    void *tensor = PyCapsule_GetPointer(capsule, is_versioned ? UNUSED_VERSIONED : UNUSED);
    if (!tensor) return NULL;
    ikra_array *array = NULL;
    ikra_error *error = NULL;
    if (is_versioned)
        ikra_array_from_dlpack_versioned(context, tensor, &array, &error);
    else
        ikra_array_from_dlpack(context, tensor, &array, &error);
    if (!error) PyCapsule_SetName(capsule, is_versioned ? USED_VERSIONED : USED);
    return array_unless(error, array);
}

static void delete_if_unused(PyObject *capsule) {
    if (!PyCapsule_IsValid(capsule, UNUSED)) return;
    PlainTensor *tensor = PyCapsule_GetPointer(capsule, UNUSED);
    tensor->deleter(tensor);
}

FUNCTION(to_dlpack) {
    ikra_context *context;
    ikra_array *array;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_context, &context, as_array, &array)) return NULL;
    ikra_array *on_device = NULL;
    struct DLManagedTensor *tensor = NULL;
    ikra_error *error = NULL;
    if (ikra_array_to_device(array, context, &on_device, &error) == IKRA_OK)
        ikra_array_to_dlpack(on_device, &tensor, &error);
    ikra_array_free(on_device);
    if (!tensor) return raise_error(error);
    PyObject *capsule = PyCapsule_New(tensor, UNUSED, delete_if_unused);
    if (!capsule) ((PlainTensor *)tensor)->deleter((PlainTensor *)tensor);
    return capsule;
}

// --- Tuples and records

// `names` is a list, or None for a tuple.
static PyObject *assemble(PyObject *given, PyObject *given_names, ikra_array **fields, const char **names) {
    int count = (int)PyList_Size(given);
    for (int i = 0; i < count; i++) {
        if (!as_array(PyList_GetItem(given, i), (void *)&fields[i])) return NULL;
        if (given_names == Py_None) continue;
        PyObject *name = PyList_GetItem(given_names, i);
        names[i] = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
        if (!names[i]) return NULL;
    }
    ikra_array *array = NULL;
    ikra_error *error = NULL;
    if (given_names == Py_None)
        ikra_array_zip(fields, count, &array, &error);
    else
        ikra_array_record(NULL, names, fields, count, &array, &error);
    return array_unless(error, array);
}

FUNCTION(from_fields) {
    PyObject *given;
    PyObject *given_names;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyList_Type, &given, &given_names)) return NULL;
    size_t count = (size_t)PyList_Size(given);
    ikra_array **fields = (ikra_array **)PyMem_Calloc(count, sizeof(ikra_array *));
    const char **names = (const char **)PyMem_Calloc(count, sizeof *names);
    PyObject *array = fields && names ? assemble(given, given_names, fields, names) : PyErr_NoMemory();
    PyMem_Free((void *)fields);
    PyMem_Free((void *)names);
    return array;
}

static void release_whole(PyObject *field) {
    Py_XDECREF((PyObject *)PyCapsule_GetContext(field));
}

// A field is borrowed, so its capsule holds that of the whole.
static PyObject *wrap_field(PyObject *whole, ikra_array *field) {
    PyObject *capsule = PyCapsule_New(field, "ikra.array", release_whole);
    if (capsule) PyCapsule_SetContext(capsule, Py_NewRef(whole));
    return capsule;
}

FUNCTION(fields_of) {
    PyObject *whole;
    ikra_array *array;
    if (!PyArg_ParseTuple(arguments, "O", &whole) || !as_array(whole, (void *)&array)) return NULL;
    PyObject *fields = PyList_New(0);
    for (int i = 0; fields && i < ikra_array_field_count(array); i++) {
        PyObject *field = wrap_field(whole, ikra_array_field(array, i));
        fields = append(fields, Py_BuildValue("zN", ikra_array_field_name(array, i), field));
    }
    return fields;
}

FUNCTION(outline) {
    ikra_array *array;
    if (!PyArg_ParseTuple(arguments, "O&", as_array, &array)) return NULL;
    PyObject *shape = new_shape(ikra_array_rank(array), ikra_array_shape(array));
    return Py_BuildValue("iN", (int)ikra_array_type(array), shape);
}

// --- Files

FUNCTION(load) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path)) return NULL;
    ikra_array *array = NULL;
    ikra_error *error = NULL;
    WITHOUT_GIL(ikra_array_load(path, &array, &error));
    return array_unless(error, array);
}

FUNCTION(save) {
    ikra_array *array;
    const char *path;
    ikra_save_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "O&yz(dd)", as_array, &array, &path, &options.colormap, &options.low,
                          &options.high))
        return NULL;
    ikra_error *error = NULL;
    WITHOUT_GIL(ikra_array_save(array, path, &options, &error));
    return none_unless(error);
}

PyMethodDef ARRAY_FUNCTIONS[] = {LISTED(borrow),      LISTED(read_into), LISTED(from_npy),    LISTED(to_npy),
                                 LISTED(from_dlpack), LISTED(to_dlpack), LISTED(from_fields), LISTED(fields_of),
                                 LISTED(outline),     LISTED(load),      LISTED(save),        {0}};
