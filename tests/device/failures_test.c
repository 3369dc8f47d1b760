// Makes each call to the driver fail in turn.
#include "common/testing.h"

#include <stdlib.h>

enum { STAGED = 1 << 20 };

static const char SPEC[] = "inputs: {big: {type: i32, shape: [n]}, few: {type: i32, data: [1, 2, 3]}}\n"
                           "steps: [{select: 'big[few]', where: few > 1, into: some}, {scatter: some + 5, at: 0, bins: "
                           "1, into: y},\n"
                           "  {repeat: 3, collect: {all: y}, steps: [{reduce: few, into: t}, {map: y + t - 6, into: "
                           "y}]}]\noutputs: [y, big, all]";

typedef struct {
    ikra_context *context;
    ikra_builder *builder;
    ikra_program *program;
    ikra_run *run;
    ikra_sizer *sizer;
    ikra_array *input, *y, *big, *big_on_host;
    ikra_error *error;
} Objects;

static ikra_status use_everything(Objects *o, const int32_t *data) {
    ikra_error **error = &o->error;
    SimulatedFunction function = {.max_block = 1024};
    int64_t y = 0;
    if (ikra_context_new(OPTIONS(ikra_context_options, .device = "cuda"), &o->context, error) ||
        ikra_builder_parse("spec", SPEC, &o->builder, error) ||
        ikra_program_compile(o->context, o->builder, NULL, &o->program, error) ||
        ikra_run_new(o->program, &o->run, error) ||
        ikra_array_borrow(NULL, IKRA_I32, 1, (int64_t[]){STAGED}, data, NULL, NULL, &o->input, error) ||
        ikra_run_bind(o->run, "big", o->input, error))
        return ikra_error_status(*error);
    ikra_run_enable_profile(o->run);
    if (ikra_run_execute(o->run, error) || ikra_run_result(o->run, "y", &o->y, error) ||
        ikra_array_read(o->y, &y, sizeof y, error) || ikra_run_result(o->run, "big", &o->big, error) ||
        ikra_array_to_host(o->big, &o->big_on_host, error) || ikra_sizer_new(o->context, &o->sizer, error) ||
        ikra_sizer_register(o->sizer, "kernel", &function, NULL, error))
        return ikra_error_status(*error);
    ck_assert_int_eq(y, 10);
    return IKRA_OK;
}

static void free_objects(Objects *o) {
    ikra_context_free(o->context);
    ikra_builder_free(o->builder);
    ikra_program_free(o->program);
    ikra_run_free(o->run);
    ikra_sizer_free(o->sizer);
    ikra_array_free(o->input);
    ikra_array_free(o->y);
    ikra_array_free(o->big);
    ikra_array_free(o->big_on_host);
    ikra_error_free(o->error);
}

START_TEST(each_failure_is_reported_and_leaks_nothing) {
    Controls *controls = simulator();
    int32_t *zeros = calloc(STAGED, sizeof *zeros);
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    long live = controls->live_objects, call = 0;
    int reported = 0;
    do {
        Objects objects = {0};
        controls->failed = NULL;
        controls->failing_call = controls->calls + ++call;
        ikra_status status = use_everything(&objects, zeros);
        const char *message = ikra_error_message(objects.error);
        // A destructor, which enters the context too, has no way to report. Most attributes only feed estimates.
        static const char *const harmless[] = {"cuCtxPushCurrent_v2", "cuDeviceGetAttribute", "cuFuncGetAttribute",
                                               NULL};
        bool may_pass = !controls->failed || name_find(harmless, controls->failed) >= 0;
        ck_assert_msg(status ? status == IKRA_ERROR_DEVICE && controls->failed && strstr(message, controls->failed)
                             : may_pass,
                      "call %ld, %s: %s", call, controls->failed, message);
        reported += status != IKRA_OK;
        free_objects(&objects);
        ck_assert_msg(controls->live_objects == live, "a failure of call %ld, %s, leaks", call, controls->failed);
    } while (controls->failed);
    controls->failing_call = 0;
    ck_assert_int_gt(reported, 80);
    free(zeros);
}
END_TEST

Suite *failures_suite(void) {
    return simulator() ? SUITE("failures", 1, each_failure_is_reported_and_leaks_nothing) : NULL;
}
