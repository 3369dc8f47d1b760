// What the public functions share. They check arguments and settle ownership, and leave the rest to the layers below.
// Each that may come to arithmetic on floats, even to read a clock, begins with USE_STANDARD_FLOATS.
#pragma once

#include "compile/program.h"
#include "io/picture.h"
#include "io/protection.h"
#include "spec/spec.h"
#include "support/floats.h"

#include <ikra/unstable.h>

struct ikra_builder {
    Draft *draft;
    StepList *procedure;   // the steps of the one that is open, or NULL
    VEC(StepDraft *) open; // sections, the innermost last
    ikra_declaration asked;
};

struct ikra_error {
    Error error;
};

// Hands a failure to the caller.
ikra_status api_failure(const Error *failure, ikra_error **error);
PRINTF_LIKE(2, 3) ikra_status api_misuse(ikra_error **error, const char *format, ...);

static inline ikra_status api_result(bool ok, const Error *failure, ikra_error **error) {
    return ok ? IKRA_OK : api_failure(failure, error);
}

#define REQUIRE(condition)                                                                                             \
    if (!(condition)) return api_misuse(error, "%s needs %s", __func__, #condition)

// Before anything of a device is touched, even its locks.
#define REQUIRE_PROCESS(device)                                                                                        \
    if (device_is_inherited(device)) return api_refuse_fork(device, error)
ikra_status api_refuse_fork(const Device *device, ikra_error **error);

// Copies as much of the caller's options as both sides know, over zeros.
bool api_read_options(void *into, size_t size, const void *options);
#define READ_OPTIONS(Type, name, options)                                                                              \
    Type name;                                                                                                         \
    if (!api_read_options(&name, sizeof name, options))                                                                \
    return api_misuse(error, "%s needs the size of its " #Type " set", __func__)

bool api_read_transport(const ikra_transport *transport, Ranks *ranks, Error *error);

ikra_type api_type(const Type *type);
ikra_status api_check_save_options(const ikra_save_options *options, ikra_error **error);
// Checks the shape of the caller's memory.
bool api_read_extent(int rank, const int64_t *shape, const void *data, Extent *extent, Error *error);

typedef struct {
    Device *device; // NULL for the host
    Scalar type;
    Extent extent;
    const int64_t *strides; // in bytes, or NULL
    const void *data;
} CallersMemory;

// An array over that. A failure releases nothing.
Array *api_borrow(const CallersMemory *memory, ikra_release release, void *owner, Error *error);
// Gives a new program what it can be asked.
bool api_add_signature(Program *program, Error *error);
// The files that a program was made from, as they were named when it was compiled.
typedef struct {
    const char *spec; // or NULL
    NameVec included;
    FileReadVec files;
} Sources;

Protection api_protect_sources(Arena *arena, const Program *program, bool all_inputs);
const Sources *api_sources(const Program *program);
// The arena holds the result.
Array *api_on_host(Arena *arena, Array *array);
// Gives the caller a result that no later change of a file can touch. Takes over `result`, which is NULL after
// `failure`.
ikra_status api_give_result(const ikra_run *run, Array *result, ikra_array **array, Error *failure, ikra_error **error);
// Gives the scale of a picture from options that have been checked.
Picture api_picture(const ikra_save_options *options);
// Builds an array in a new arena, which holds what `make` returns, and gives the caller a reference.
ikra_status api_make_array(Array *(*make)(Arena *arena, const void *context), const void *context, ikra_array **array,
                           ikra_error **error);
// A tuple, a record or a union of the caller's fields, which it checks. The arena holds the result.
Array *api_assemble(Arena *arena, const Type *head, const Extent *extent, Array *const *fields);

// Calls `write` on a text in a new arena, and gives the caller a copy of the result.
ikra_status api_describe(void (*write)(Text *text, void *context), void *context, char **text, ikra_error **error);
