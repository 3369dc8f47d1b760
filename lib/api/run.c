// Runs: binding, executing, and taking results.
#include "api/api.h"

#include "exec/run.h"
#include "io/mapping.h"

ikra_status ikra_run_new(ikra_program *program, ikra_run **run, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(program != NULL && run != NULL);
    REQUIRE_PROCESS(program->context->device);
    Error failure;
    Run *made = run_new(program, NULL, &failure);
    if (!made) return api_failure(&failure, error);
    made->effects.protect = api_protect_sources;
    *run = made;
    return IKRA_OK;
}

void ikra_run_free(ikra_run *run) {
    USE_STANDARD_FLOATS();
    if (run && !device_is_inherited(run->device)) run_free(run);
}

ikra_status ikra_run_bind(ikra_run *run, const char *input, ikra_array *array, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL && input != NULL && array != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_bind(run, input, array, &failure), &failure, error);
}

ikra_status ikra_run_bind_copy(ikra_run *run, const char *input, ikra_type type, int rank, const int64_t *shape,
                               const void *data, ikra_error **error) {
    ikra_array *array = NULL;
    ikra_status status = ikra_array_copy(type, rank, shape, data, &array, error);
    if (!status) status = ikra_run_bind(run, input, array, error);
    ikra_array_free(array);
    return status;
}

ikra_status ikra_run_bind_output(ikra_run *run, const char *output, ikra_array *array, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL && output != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_bind_output(run, output, array, &failure), &failure, error);
}

ikra_status ikra_run_output_shape(ikra_run *run, const char *output, int64_t *shape, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL && output != NULL && shape != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    Extent extent;
    if (!run_output_extent(run, output, &extent, &failure)) return api_failure(&failure, error);
    memcpy(shape, extent.sizes, (size_t)extent.rank * sizeof *shape);
    return IKRA_OK;
}

static ikra_status set_number(ikra_run *run, const char *name, Scalar type, Number value, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL && name != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_set(run, name, type, value, &failure), &failure, error);
}

ikra_status ikra_run_set_int(ikra_run *run, const char *name, int64_t value, ikra_error **error) {
    return set_number(run, name, I64, (Number){.i = value}, error);
}

ikra_status ikra_run_set_uint(ikra_run *run, const char *name, uint64_t value, ikra_error **error) {
    return set_number(run, name, U64, (Number){.u = value}, error);
}

ikra_status ikra_run_set_float(ikra_run *run, const char *name, double value, ikra_error **error) {
    return set_number(run, name, F64, (Number){.f = value}, error);
}

ikra_status ikra_run_set_complex(ikra_run *run, const char *name, double real, double imaginary, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL && name != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_set_complex(run, name, (double[]){real, imaginary}, &failure), &failure, error);
}

ikra_status ikra_run_unset(ikra_run *run, const char *name, ikra_error **error) {
    REQUIRE(run != NULL && name != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_unset(run, name, &failure), &failure, error);
}

ikra_status ikra_run_reset(ikra_run *run, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    if (!run_is_idle(run, &failure)) return api_failure(&failure, error);
    run_reset(run);
    return IKRA_OK;
}

void ikra_run_keep_integers_exact(ikra_run *run) {
    if (run) run->bindings.leniency = ROUNDS_ONLY_FLOATS;
}

ikra_status ikra_run_start(ikra_run *run, void *stream, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_start(run, stream, &failure), &failure, error);
}

ikra_status ikra_run_wait(ikra_run *run, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_wait(run, &failure), &failure, error);
}

ikra_status ikra_run_execute(ikra_run *run, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_start(run, NULL, &failure) && run_wait(run, &failure), &failure, error);
}

bool ikra_run_cancel(ikra_run *run) {
    USE_STANDARD_FLOATS();
    return run && !device_is_inherited(run->device) && run_cancel(run);
}

bool ikra_run_progress(const ikra_run *run, int64_t *passes, int64_t *most_passes) {
    return run && !device_is_inherited(run->device) && passes && most_passes && run_progress(run, passes, most_passes);
}

ikra_status api_give_result(const ikra_run *run, Array *result, ikra_array **array, Error *failure,
                            ikra_error **error) {
    Array *lasting = result ? array_off_mappings(result, failure) : NULL;
    array_release(result);
    if (!ranks_agree(ranks_of(run), lasting != NULL, failure)) {
        array_release(lasting);
        return api_failure(failure, error);
    }
    *array = lasting;
    return IKRA_OK;
}

ikra_status ikra_run_result(ikra_run *run, const char *name, ikra_array **array, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL && name != NULL && array != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_give_result(run, run_result(run, name, &failure), array, &failure, error);
}

ikra_status ikra_run_read(ikra_run *run, const char *name, void *data, size_t bytes, ikra_error **error) {
    ikra_array *array = NULL;
    ikra_status status = ikra_run_result(run, name, &array, error);
    if (!status) status = ikra_array_read(array, data, bytes, error);
    ikra_array_free(array);
    return status;
}

ikra_status ikra_run_feed_back(ikra_run *run, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_feed_back(run, &failure), &failure, error);
}
