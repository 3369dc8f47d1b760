// Handles across threads and forks. CI also runs this under ThreadSanitizer.
#include "common/testing.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 6 };

// New sizes call for new variants of its kernels, which the threads then race to compile.
static const char SPEC[] =
    "inputs: {step: {type: i64, shape: []}}\nparams: {n: 1}\n"
    "steps: [{scan: step, shape: n, into: ramp}, {repeat: 2, steps: [{reduce: ramp, into: y}]}]\noutputs: [y]";

typedef struct {
    ikra_context *context;
    ikra_program *program; // NULL for each thread to compile its own
    ikra_array *step;
} Shared;

static bool sums_ramp(ikra_run *run, int64_t n) {
    int64_t total = 0;
    return !ikra_run_set_int(run, "n", n, NULL) && !ikra_run_execute(run, NULL) &&
           !ikra_run_read(run, "y", &total, sizeof total, NULL) && total == 3 * n * (n + 1) / 2;
}

static ikra_program *compile(ikra_context *context) {
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    if (!ikra_builder_parse(NULL, SPEC, &builder, NULL)) ikra_program_compile(context, builder, NULL, &program, NULL);
    ikra_builder_free(builder);
    return program;
}

static void *sum_ramps(void *argument) {
    const Shared *shared = argument;
    ikra_program *own = shared->program ? NULL : compile(shared->context), *program = own ? own : shared->program;
    ikra_run *run = NULL;
    char *plan = NULL;
    bool right = !ikra_run_new(program, &run, NULL) && !ikra_run_bind(run, "step", shared->step, NULL) &&
                 !ikra_program_describe(program, IKRA_DESCRIBE_PLAN, &plan, NULL);
    for (int64_t n = 1; right && n < 600000; n *= 3) right = sums_ramp(run, n);
    ikra_text_free(plan);
    ikra_run_free(run);
    ikra_program_free(own);
    return right ? argument : NULL;
}

static void *open_shared(void *argument) {
    Shared *shared = argument;
    ikra_array *step = NULL;
    if (!ikra_context_new(OPTIONS(ikra_context_options, .device = test_device(), .threads = 3), &shared->context,
                          NULL) &&
        !ikra_array_copy(IKRA_I64, 0, NULL, &(int64_t){3}, &step, NULL))
        ikra_array_to_device(step, shared->context, &shared->step, NULL);
    ikra_array_free(step);
    return shared->step;
}

static void run_on_threads(int count, void *(*work)(void *), Shared *shared) {
    pthread_t threads[THREADS];
    for (int i = 0; i < count; i++) ck_assert_int_eq(pthread_create(&threads[i], NULL, work, shared), 0);
    for (int i = 0; i < count; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        ck_assert_ptr_nonnull(result);
    }
}

static void close_shared(Shared *shared) {
    ikra_context_free(shared->context);
    ikra_program_free(shared->program);
    ikra_array_free(shared->step);
}

START_TEST(threads_share_what_an_ended_thread_made) {
    Shared shared = {0};
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    run_on_threads(1, open_shared, &shared);
    shared.program = compile(shared.context);
    run_on_threads(THREADS, sum_ramps, &shared);
    close_shared(&shared);
}
END_TEST

START_TEST(threads_compile_for_one_context_and_cache) {
    Shared shared = {0};
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    ck_assert_ptr_nonnull(open_shared(&shared));
    run_on_threads(THREADS, sum_ramps, &shared);
    close_shared(&shared);
}
END_TEST

static bool names_the_fork(ikra_status status, ikra_error **error) {
    return status == IKRA_ERROR_USAGE && strstr(ikra_error_message(*error), "fork");
}

static bool child_is_refused(Shared *shared, ikra_run *run) {
    ikra_error *error = NULL;
    ikra_run *other = NULL;
    int64_t step;
    bool refused = names_the_fork(ikra_run_execute(run, &error), &error) &&
                   names_the_fork(ikra_run_new(shared->program, &other, &error), &error) && !compile(shared->context) &&
                   (!ikra_array_on_device(shared->step) ||
                    names_the_fork(ikra_array_read(shared->step, &step, sizeof step, &error), &error));
    ikra_run_free(run);
    close_shared(shared);
    return refused;
}

START_TEST(a_child_process_is_told_of_the_fork) {
    Shared shared = {0};
    setenv("IKRA_CACHE_DIR", scratch_folder(), 1);
    ck_assert_ptr_nonnull(open_shared(&shared));
    shared.program = compile(shared.context);
    ikra_run *run = NULL;
    OK(ikra_run_new, shared.program, &run);
    OK(ikra_run_bind, run, "step", shared.step);
    ck_assert(sums_ramp(run, 500000));
    pid_t child = fork();
    if (!child) {
        alarm(20);
        _exit(!child_is_refused(&shared, run));
    }
    int status = -1;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    ck_assert(sums_ramp(run, 400000));
    ikra_run_free(run);
    close_shared(&shared);
}
END_TEST

Suite *threads_suite(void) {
    return SUITE("threads", 1, threads_share_what_an_ended_thread_made, threads_compile_for_one_context_and_cache,
                 a_child_process_is_told_of_the_fork);
}
