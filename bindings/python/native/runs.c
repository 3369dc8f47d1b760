// Runs: binding, executing without the GIL, and what another thread may do meanwhile.
#include "native.h"

#include <stdlib.h>

typedef struct {
    ikra_run *run;
    PyObject *print;       // is called with each line
    bool notes_interrupts; // in the execution in hand
    bool print_has_raised; // likewise
} Run;

static void free_run(Run *run) {
    ikra_run_free(run->run);
    Py_XDECREF(run->print);
    free(run);
}

DECLARE_HANDLE(run, Run);
DEFINE_HANDLE(run, Run, free_run)

static int as_library_run(PyObject *capsule, void *handle) {
    const Run *run;
    if (!as_run(capsule, (void *)&run)) return false;
    *(ikra_run **)handle = run ? run->run : NULL;
    return true;
}

// This is the thread that executes, so an exception, which may be Ctrl-C's, stays pending until run_execute returns.
static void print_line(void *printing, const char *line) {
    Run *run = printing;
    if (run->print_has_raised) return;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *nothing = PyObject_CallFunction(run->print, "N", new_text(line));
    run->print_has_raised = !nothing;
    Py_XDECREF(nothing);
    PyGILState_Release(state);
}

FUNCTION(run_new) {
    ikra_program *program;
    PyObject *print;
    int resumes;
    if (!PyArg_ParseTuple(arguments, "O&Op", as_program, &program, &print, &resumes)) return NULL;
    Run *run = calloc(1, sizeof *run);
    if (!run) return PyErr_NoMemory();
    run->print = Py_NewRef(print);
    ikra_error *error = NULL;
    WITHOUT_GIL(ikra_run_new(program, &run->run, &error));
    if (!error) ikra_run_on_print(run->run, print_line, run, &error);
    if (!error) ikra_run_resume(run->run, resumes, &error);
    ikra_run_keep_integers_exact(run->run);
    if (!error) return wrap_run(run);
    free_run(run);
    return raise_error(error);
}

// --- Binding

typedef ikra_status Binder(ikra_run *run, const char *name, ikra_array *array, ikra_error **error);

static PyObject *bind_with(Binder *binder, PyObject *arguments) {
    ikra_run *run;
    const char *name;
    ikra_array *array;
    if (!PyArg_ParseTuple(arguments, "O&sO&", as_library_run, &run, &name, as_array, &array)) return NULL;
    ikra_error *error = NULL;
    binder(run, name, array, &error);
    return none_unless(error);
}

FUNCTION(run_bind) {
    return bind_with(ikra_run_bind, arguments);
}

FUNCTION(run_bind_output) {
    return bind_with(ikra_run_bind_output, arguments);
}

// One beyond 64 bits goes as a float, which a param of an integer type refuses.
static void set_integer(ikra_run *run, const char *name, PyObject *value, ikra_error **error) {
    int overflow;
    long long small = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow) {
        ikra_run_set_int(run, name, small, error);
        return;
    }
    unsigned long long large = PyLong_AsUnsignedLongLong(value);
    if (!PyErr_Occurred()) {
        ikra_run_set_uint(run, name, large, error);
        return;
    }
    PyErr_Clear();
    ikra_run_set_float(run, name, PyLong_AsDouble(value), error);
}

FUNCTION(run_set) {
    ikra_run *run;
    const char *name;
    PyObject *value;
    if (!PyArg_ParseTuple(arguments, "O&sO", as_library_run, &run, &name, &value)) return NULL;
    ikra_error *error = NULL;
    if (PyLong_Check(value))
        set_integer(run, name, value, &error);
    else if (PyComplex_Check(value))
        ikra_run_set_complex(run, name, PyComplex_RealAsDouble(value), PyComplex_ImagAsDouble(value), &error);
    else
        ikra_run_set_float(run, name, PyFloat_AsDouble(value), &error);
    if (!PyErr_Occurred()) return none_unless(error);
    ikra_error_free(error);
    return NULL;
}

FUNCTION(run_output_shape) {
    ikra_run *run;
    const char *name;
    int rank;
    if (!PyArg_ParseTuple(arguments, "O&si", as_library_run, &run, &name, &rank)) return NULL;
    int64_t shape[IKRA_MAX_RANK];
    ikra_error *error = NULL;
    return ikra_run_output_shape(run, name, shape, &error) ? raise_error(error) : new_shape(rank, shape);
}

FUNCTION(run_reset) {
    ikra_run *run;
    if (!PyArg_ParseTuple(arguments, "O&", as_library_run, &run)) return NULL;
    ikra_error *error = NULL;
    ikra_run_reset(run, &error);
    return none_unless(error);
}

// --- Executing

static void execute(ikra_run *run, void *stream, ikra_error **error) {
    if (ikra_run_start(run, stream, error) == IKRA_OK) ikra_run_wait(run, error);
}

// An exception of Python's comes before the cancellation that it has caused.
FUNCTION(run_execute) {
    Run *run;
    unsigned long long stream;
    int on_main_thread;
    if (!PyArg_ParseTuple(arguments, "O&Kp", as_run, &run, &stream, &on_main_thread)) return NULL;
    ikra_error *error = NULL;
    run->notes_interrupts = on_main_thread && begin_noting_interrupts();
    bool was_signalled = PyErr_CheckSignals() < 0;
    if (!was_signalled) WITHOUT_GIL(execute(run->run, (void *)(uintptr_t)stream, &error));
    if (run->notes_interrupts) end_noting_interrupts();
    bool has_raised = was_signalled || run->print_has_raised;
    run->notes_interrupts = run->print_has_raised = false;
    if (!has_raised && PyErr_CheckSignals() == 0) return none_unless(error);
    ikra_error_free(error);
    return NULL;
}

FUNCTION(run_result) {
    ikra_run *run;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", as_library_run, &run, &name)) return NULL;
    ikra_array *array = NULL;
    ikra_error *error = NULL;
    ikra_run_result(run, name, &array, &error);
    return array_unless(error, array);
}

// --- From other threads

FUNCTION(run_should_stop) {
    const Run *run;
    int heeds_interrupts;
    if (!PyArg_ParseTuple(arguments, "O&p", as_run, &run, &heeds_interrupts)) return NULL;
    return PyBool_FromLong(run->print_has_raised || (heeds_interrupts && run->notes_interrupts && was_interrupted()));
}

FUNCTION(run_cancel) {
    ikra_run *run;
    if (!PyArg_ParseTuple(arguments, "O&", as_library_run, &run)) return NULL;
    WITHOUT_GIL(ikra_run_cancel(run));
    Py_RETURN_NONE;
}

FUNCTION(run_progress) {
    ikra_run *run;
    if (!PyArg_ParseTuple(arguments, "O&", as_library_run, &run)) return NULL;
    int64_t passes;
    int64_t most_passes;
    if (!ikra_run_progress(run, &passes, &most_passes)) Py_RETURN_NONE;
    return Py_BuildValue("LL", (long long)passes, (long long)most_passes);
}

PyMethodDef RUN_FUNCTIONS[] = {LISTED(run_new),     LISTED(run_bind),         LISTED(run_bind_output),
                               LISTED(run_set),     LISTED(run_output_shape), LISTED(run_reset),
                               LISTED(run_execute), LISTED(run_result),       LISTED(run_should_stop),
                               LISTED(run_cancel),  LISTED(run_progress),     {0}};
