// ikra._native: the calls of <ikra/ikra.h> that the package needs, nearly one for one. Handles are capsules that free
// themselves. It keeps to Python's stable interface, so one build serves every version from 3.10.
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <ikra/unstable.h>

// Each file's functions, which ikra/_native.pyi declares.
extern PyMethodDef ARRAY_FUNCTIONS[], PROGRAM_FUNCTIONS[], RUN_FUNCTIONS[];

#define FUNCTION(name) static PyObject *name(PyObject *module __attribute__((unused)), PyObject *arguments)
#define LISTED(name) {#name, name, METH_VARARGS, NULL}

// Other threads go on meanwhile.
#define WITHOUT_GIL(statement)                                                                                         \
    do {                                                                                                               \
        PyThreadState *state = PyEval_SaveThread();                                                                    \
        statement;                                                                                                     \
        PyEval_RestoreThread(state);                                                                                   \
    } while (0)

// `wrap_NAME` makes a capsule that owns a handle, or else frees it. `as_NAME` is a converter for "O&", which takes None
// as NULL.
#define DECLARE_HANDLE(name, Type)                                                                                     \
    PyObject *wrap_##name(Type *handle);                                                                               \
    int as_##name(PyObject *capsule, void *handle)

#define DEFINE_HANDLE(name, Type, release)                                                                             \
    static void destroy_##name(PyObject *capsule) {                                                                    \
        release(PyCapsule_GetPointer(capsule, "ikra." #name));                                                         \
    }                                                                                                                  \
    PyObject *wrap_##name(Type *handle) {                                                                              \
        PyObject *capsule = PyCapsule_New(handle, "ikra." #name, destroy_##name);                                      \
        if (!capsule) release(handle);                                                                                 \
        return capsule;                                                                                                \
    }                                                                                                                  \
    int as_##name(PyObject *capsule, void *handle) {                                                                   \
        *(Type **)handle = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, "ikra." #name);                   \
        return capsule == Py_None || *(Type **)handle;                                                                 \
    }

DECLARE_HANDLE(array, ikra_array);
DECLARE_HANDLE(context, ikra_context);
DECLARE_HANDLE(program, ikra_program);

// Raises the error, frees it, and returns NULL.
PyObject *raise_error(ikra_error *error);
// These two raise `error` if there is one.
PyObject *none_unless(ikra_error *error);
PyObject *array_unless(ikra_error *error, ikra_array *array);

// None for NULL. Bytes that are no UTF-8, as in some paths, are replaced.
PyObject *new_text(const char *text);
PyObject *new_shape(int rank, const int64_t *shape);
// Appends `item` and drops that reference. Without an item, or room, it drops the list too and returns NULL.
PyObject *append(PyObject *list, PyObject *item);

// interrupts.c. Between the first two, a Ctrl-C is noted, and reaches Python's own handler as it would have.
bool begin_noting_interrupts(void);
void end_noting_interrupts(void);
bool was_interrupted(void);
