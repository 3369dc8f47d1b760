#include "api/api.h"

#include <stdlib.h>

_Static_assert((int)IKRA_ERROR_FILE == STATUS_FILE && (int)IKRA_F64 == F64 && IKRA_MAX_RANK == MAX_RANK,
               "the public constants are the inner ones");

// For when there is not even memory for an error.
static const ikra_error NO_MEMORY = {
    {.status = STATUS_MEMORY, .message = "out of host memory", .report = "error: out of host memory"}};

const char *ikra_version(void) {
    return IKRA_VERSION;
}

ikra_status api_failure(const Error *failure, ikra_error **error) {
    if (!error) return (ikra_status)failure->status;
    *error = malloc(sizeof **error);
    if (*error)
        (*error)->error = *failure;
    else
        *error = (ikra_error *)&NO_MEMORY;
    return (ikra_status)(*error)->error.status;
}

ikra_status api_misuse(ikra_error **error, const char *format, ...) {
    Error failure;
    va_list arguments;
    va_start(arguments, format);
    error_vat(&failure, STATUS_USAGE, (Place){0}, format, arguments);
    va_end(arguments);
    return api_failure(&failure, error);
}

ikra_status api_refuse_fork(const Device *device, ikra_error **error) {
    Error failure;
    return api_result(device_check_process(device, &failure), &failure, error);
}

ikra_status ikra_error_status(const ikra_error *error) {
    return error ? (ikra_status)error->error.status : IKRA_OK;
}

const char *ikra_error_message(const ikra_error *error) {
    return error ? error->error.message : "";
}

const char *ikra_error_report(const ikra_error *error) {
    return error ? error->error.report : "";
}

int ikra_error_line(const ikra_error *error) {
    return error ? error->error.line : 0;
}

int ikra_error_column(const ikra_error *error) {
    return error ? error->error.column : 0;
}

void ikra_error_free(ikra_error *error) {
    if (error != &NO_MEMORY) free(error);
}
