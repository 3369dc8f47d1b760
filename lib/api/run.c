#include "api/api.h"

#include "report/report.h"

ikra_status ikra_run_new(ikra_program *program, ikra_run **run, ikra_error **error) {
    REQUIRE(program != NULL && run != NULL);
    Error failure;
    Run *made = run_new(program, &failure);
    if (made) *run = made;
    return api_result(made != NULL, &failure, error);
}

void ikra_run_free(ikra_run *run) {
    run_free(run);
}

ikra_status ikra_run_bind(ikra_run *run, const char *input, ikra_array *array, ikra_error **error) {
    REQUIRE(run != NULL && input != NULL && array != NULL);
    Error failure;
    return api_result(run_bind(run, input, array, &failure), &failure, error);
}

static ikra_status ikra_run_set(ikra_run *run, const char *name, Scalar type, Number value, ikra_error **error) {
    REQUIRE(run != NULL && name != NULL);
    Error failure;
    return api_result(run_set(run, name, type, value, &failure), &failure, error);
}

ikra_status ikra_run_set_int(ikra_run *run, const char *name, int64_t value, ikra_error **error) {
    return ikra_run_set(run, name, I64, (Number){.i = value}, error);
}

ikra_status ikra_run_set_uint(ikra_run *run, const char *name, uint64_t value, ikra_error **error) {
    return ikra_run_set(run, name, U64, (Number){.u = value}, error);
}

ikra_status ikra_run_set_float(ikra_run *run, const char *name, double value, ikra_error **error) {
    return ikra_run_set(run, name, F64, (Number){.f = value}, error);
}

ikra_status ikra_run_start(ikra_run *run, void *stream, ikra_error **error) {
    REQUIRE(run != NULL);
    Error failure;
    return api_result(run_start(run, stream, &failure), &failure, error);
}

ikra_status ikra_run_wait(ikra_run *run, ikra_error **error) {
    REQUIRE(run != NULL);
    Error failure;
    return api_result(run_wait(run, &failure), &failure, error);
}

ikra_status ikra_run_execute(ikra_run *run, ikra_error **error) {
    REQUIRE(run != NULL);
    Error failure;
    return api_result(run_start(run, NULL, &failure) && run_wait(run, &failure), &failure, error);
}

bool ikra_run_cancel(ikra_run *run) {
    return run && run_cancel(run);
}

bool ikra_run_progress(const ikra_run *run, int64_t *passes, int64_t *most_passes) {
    return run && passes && most_passes && run_progress(run, passes, most_passes);
}

ikra_status ikra_run_result(ikra_run *run, const char *name, ikra_array **array, ikra_error **error) {
    REQUIRE(run != NULL && name != NULL && array != NULL);
    Error failure;
    Array *result = run_result(run, name, &failure);
    if (result) *array = result;
    return api_result(result != NULL, &failure, error);
}

// --- Measuring

ikra_status ikra_run_prepare_timing(ikra_run *run, ikra_error **error) {
    REQUIRE(run != NULL);
    Error failure;
    run->forgets = true;
    return api_result(run_bind_samples(run, &failure), &failure, error);
}

void ikra_run_enable_profile(ikra_run *run) {
    if (!run) return;
    run->profile.enabled = true;
    run->has_results = false;
}

static void write_profile(Text *text, void *run) {
    report_profile(text, run);
}

ikra_status ikra_run_describe_profile(ikra_run *run, char **text, ikra_error **error) {
    REQUIRE(run != NULL && text != NULL);
    return api_describe(write_profile, run, text, error);
}

typedef struct {
    Run *run;
    ikra_tune_options options;
} Tuning;

static void tune_and_save(Text *text, void *argument) {
    const Tuning *t = argument;
    const Context *context = t->run->program->context;
    TunedVec kernels = tune(text->arena, t->run, t->options.progress, t->options.progress_context);
    if (t->options.sizes_file) tune_save(text->arena, context, kernels, t->options.sizes_file, false);
    if (context->tuned_file) tune_save(text->arena, context, kernels, context->tuned_file, true);
    report_tuning(text, kernels, t->options.json);
}

ikra_status ikra_run_tune(ikra_run *run, const ikra_tune_options *options, char **report, ikra_error **error) {
    REQUIRE(run != NULL && report != NULL);
    READ_OPTIONS(ikra_tune_options, given, options);
    return api_describe(tune_and_save, &(Tuning){run, given}, report, error);
}
