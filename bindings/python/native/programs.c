// Contexts, builders, and the programs that come of the two.
#include "native.h"

DECLARE_HANDLE(builder, ikra_builder);
DEFINE_HANDLE(context, ikra_context, ikra_context_free)
DEFINE_HANDLE(builder, ikra_builder, ikra_builder_free)
DEFINE_HANDLE(program, ikra_program, ikra_program_free)

// --- Contexts

// One with no device is offline.
FUNCTION(context_new) {
    ikra_context_options options = {.size = sizeof options};
    Py_ssize_t memory_limit;
    int has_cache;
    if (!PyArg_ParseTuple(arguments, "zznip", &options.device, &options.arch, &memory_limit, &options.threads,
                          &has_cache))
        return NULL;
    options.memory_limit = (size_t)memory_limit;
    options.no_cache = !has_cache;
    ikra_context *context = NULL;
    ikra_error *error = NULL;
    WITHOUT_GIL((options.device ? ikra_context_new : ikra_context_new_offline)(&options, &context, &error));
    return error ? raise_error(error) : wrap_context(context);
}

FUNCTION(context_device) {
    ikra_context *context;
    if (!PyArg_ParseTuple(arguments, "O&", as_context, &context)) return NULL;
    return Py_BuildValue("iN", ikra_context_device_number(context), new_text(ikra_context_device_name(context)));
}

FUNCTION(context_warnings) {
    ikra_context *context;
    if (!PyArg_ParseTuple(arguments, "O&", as_context, &context)) return NULL;
    PyObject *warnings = PyList_New(0);
    for (int i = 0; warnings && ikra_context_warning(context, i); i++)
        warnings = append(warnings, new_text(ikra_context_warning(context, i)));
    return warnings;
}

FUNCTION(context_release_memory) {
    ikra_context *context;
    if (!PyArg_ParseTuple(arguments, "O&", as_context, &context)) return NULL;
    WITHOUT_GIL(ikra_context_release_memory(context));
    Py_RETURN_NONE;
}

// --- Builders

// Without text, the name is a file's.
FUNCTION(builder_new) {
    const char *name;
    const char *text;
    if (!PyArg_ParseTuple(arguments, "yz", &name, &text)) return NULL;
    ikra_builder *builder = NULL;
    ikra_error *error = NULL;
    WITHOUT_GIL(text ? ikra_builder_parse(name, text, &builder, &error) : ikra_builder_load(name, &builder, &error));
    return error ? raise_error(error) : wrap_builder(builder);
}

static PyObject *list_declarations(ikra_builder *builder, const ikra_declaration *(*ask)(ikra_builder *, int)) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list && ask(builder, i); i++) {
        const ikra_declaration *declared = ask(builder, i);
        list = append(list, Py_BuildValue("NNNNN", new_text(declared->name), PyBool_FromLong(declared->has_type),
                                          PyBool_FromLong(declared->has_shape), PyBool_FromLong(declared->has_default),
                                          PyBool_FromLong(declared->is_const)));
    }
    return list;
}

FUNCTION(builder_declarations) {
    ikra_builder *builder;
    if (!PyArg_ParseTuple(arguments, "O&", as_builder, &builder)) return NULL;
    return Py_BuildValue("NN", list_declarations(builder, ikra_builder_declared_input),
                         list_declarations(builder, ikra_builder_declared_param));
}

FUNCTION(builder_input_like) {
    ikra_builder *builder;
    const char *name;
    ikra_array *model;
    if (!PyArg_ParseTuple(arguments, "O&sO&", as_builder, &builder, &name, as_array, &model)) return NULL;
    ikra_error *error = NULL;
    ikra_builder_input_like(builder, name, model, &error);
    return none_unless(error);
}

FUNCTION(builder_set) {
    ikra_builder *builder;
    const char *name;
    const char *value;
    if (!PyArg_ParseTuple(arguments, "O&sz", as_builder, &builder, &name, &value)) return NULL;
    ikra_error *error = NULL;
    ikra_builder_set(builder, name, value, &error);
    return none_unless(error);
}

// --- Programs

FUNCTION(program_new) {
    ikra_context *context;
    ikra_builder *builder;
    int math;
    int fuses;
    int traps_nans;
    int has_line_info;
    if (!PyArg_ParseTuple(arguments, "O&O&ippp", as_context, &context, as_builder, &builder, &math, &fuses, &traps_nans,
                          &has_line_info))
        return NULL;
    ikra_program_options options = {.size = sizeof options,
                                    .math = (ikra_math)math,
                                    .no_fuse = !fuses,
                                    .line_info = has_line_info,
                                    .traps = traps_nans ? IKRA_TRAP_NAN : 0};
    ikra_program *program = NULL;
    ikra_error *error = NULL;
    WITHOUT_GIL(ikra_program_compile(context, builder, &options, &program, &error));
    return error ? raise_error(error) : wrap_program(program);
}

static PyObject *list_variables(const ikra_program *program, const ikra_variable *(*ask)(const ikra_program *, int)) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list && ask(program, i); i++) {
        const ikra_variable *variable = ask(program, i);
        list = append(list, Py_BuildValue("Nii", new_text(variable->name), (int)variable->type, variable->rank));
    }
    return list;
}

FUNCTION(program_variables) {
    ikra_program *program;
    if (!PyArg_ParseTuple(arguments, "O&", as_program, &program)) return NULL;
    return Py_BuildValue("NN", list_variables(program, ikra_program_input),
                         list_variables(program, ikra_program_output));
}

FUNCTION(program_runs_straight) {
    ikra_program *program;
    if (!PyArg_ParseTuple(arguments, "O&", as_program, &program)) return NULL;
    return PyBool_FromLong(ikra_program_runs_straight(program));
}

FUNCTION(program_warnings) {
    ikra_program *program;
    if (!PyArg_ParseTuple(arguments, "O&", as_program, &program)) return NULL;
    PyObject *warnings = PyList_New(0);
    for (int i = 0; warnings && ikra_program_warning(program, i); i++)
        warnings = append(warnings, new_text(ikra_program_warning(program, i)));
    return warnings;
}

FUNCTION(program_describe) {
    ikra_program *program;
    int what;
    if (!PyArg_ParseTuple(arguments, "O&i", as_program, &program, &what)) return NULL;
    char *text = NULL;
    ikra_error *error = NULL;
    WITHOUT_GIL(ikra_program_describe(program, (ikra_description)what, &text, &error));
    PyObject *description = error ? raise_error(error) : new_text(text);
    ikra_text_free(text);
    return description;
}

PyMethodDef PROGRAM_FUNCTIONS[] = {LISTED(context_new),           LISTED(context_device),
                                   LISTED(context_warnings),      LISTED(context_release_memory),
                                   LISTED(builder_new),           LISTED(builder_declarations),
                                   LISTED(builder_input_like),    LISTED(builder_set),
                                   LISTED(program_new),           LISTED(program_variables),
                                   LISTED(program_runs_straight), LISTED(program_warnings),
                                   LISTED(program_describe),      {0}};
