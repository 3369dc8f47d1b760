// What loops promise besides their results: steady memory, cancelling, progress, and results that are kept.
#include "common/testing.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define LOOP(head, steps)                                                                                              \
    "params: {passes: 1}\ninputs: {x: {type: i64, shape: [n]}}\nsteps:\n  - " head                                     \
    "\n    counter: r\n    steps: [" steps "]\noutputs: [x, r]"
#define SHIFT "{stencil: 'x[1]', over: x, border: wrap, into: x}"
#define RAISE "{reduce: x, op: max, into: top}, {map: 'x == top ? x : x + 1', into: x}"

enum { COUNT = 3000 };

// Each runs for `passes`: as one map, in trips, cooperatively, with changing sizes, and with no arrays at all.
static const char *const COUNTED[] = {
    LOOP("repeat: passes", "{map: (3 * x + 1) % 1001, into: x}"),
    LOOP("repeat: passes", SHIFT),
    LOOP("repeat: passes", RAISE),
    LOOP("while: r < passes", "{map: 'x[i % n]', shape: n + r % 7, index: i, into: x}"),
    LOOP("while: r < passes", "{if: r < 0, steps: [" SHIFT "]}"),
};

static ikra_run *run_on_ramp(ikra_context *context, const char *spec, int64_t passes) {
    ikra_run *run = run_of_spec(context, spec);
    bind_ramp(run, "x", I64, COUNT);
    OK(ikra_run_set_int, run, "passes", passes);
    return run;
}

START_TEST(memory_does_not_grow_with_the_passes) {
    ikra_context *context = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = test_device(), .no_cache = true), &context);
    ikra_run *run = run_on_ramp(context, COUNTED[_i], 140);
    OK(ikra_run_execute, run);
    size_t peak = ikra_context_peak_bytes(context);
    Controls before = simulator() ? *simulator() : (Controls){0};
    OK(ikra_run_set_int, run, "passes", 420);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "r", 0), 420);
    ck_assert_uint_le(ikra_context_peak_bytes(context), peak + 1024);
    if (simulator()) {
        ck_assert_int_le(simulator()->allocations - before.allocations, 2);
        ck_assert_uint_eq(simulator()->copied_bytes + simulator()->uploaded_bytes,
                          before.copied_bytes + before.uploaded_bytes);
        if (_i != 3) ck_assert_int_le(simulator()->launches - before.launches, _i == 1 ? 420 / 4 : 3);
    }
    ikra_run_free(run);
    ikra_context_free(context);
}
END_TEST

// A loop that has become one map makes several passes to a turn, and then the rest.
START_TEST(every_count_of_passes_is_made_in_full) {
    ikra_run *run = run_on_ramp(test_context(), LOOP("repeat: passes", "{map: (3 * x + r) % 1001, into: x}"), 0);
    for (int passes = 0; passes < 2100; passes += passes < 10 ? 1 : 509) {
        int expected = 7;
        for (int r = 0; r < passes; r++) expected = (3 * expected + r) % 1001;
        OK(ikra_run_set_int, run, "passes", passes);
        OK(ikra_run_execute, run);
        ck_assert_double_eq(result_at(run, "x", 7), expected);
        ck_assert_double_eq(result_at(run, "r", 0), passes);
    }
    ikra_run_free(run);
}
END_TEST

typedef struct {
    ikra_run *run;
    bool counts;
    int64_t passes, most;
    double cancelled_at;
} Canceller;

static void *cancel_soon(void *argument) {
    Canceller *c = argument;
    usleep(50000);
    while (c->counts && !(ikra_run_progress(c->run, &c->passes, &c->most) && c->passes > 0)) usleep(1000);
    while (!ikra_run_cancel(c->run)) usleep(1000);
    c->cancelled_at = now_ms();
    return NULL;
}

START_TEST(another_thread_can_cancel_it) {
    ikra_run *run = run_on_ramp(test_context(), COUNTED[_i], 1);
    OK(ikra_run_execute, run);
    ck_assert(!ikra_run_cancel(run));
    OK(ikra_run_set_int, run, "passes", INT32_MAX);
    Canceller canceller = {run, .counts = _i > 0};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, cancel_soon, &canceller), 0);
    REFUSED(IKRA_ERROR_CANCELLED, "cancelled", ikra_run_execute, run);
    double ended_at = now_ms();
    pthread_join(thread, NULL);
    ck_assert_double_le(ended_at - canceller.cancelled_at, simulator() ? 10000 : 1000);
    if (canceller.counts) ck_assert_int_eq(canceller.most, _i < 3 ? INT32_MAX : 0);
    ck_assert(!ikra_run_progress(run, &canceller.passes, &canceller.most));
    OK(ikra_run_set_int, run, "passes", 5);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "r", 0), 5);
    ikra_run_free(run);
}
END_TEST

START_TEST(an_old_driver_gets_a_host_loop) {
    simulator()->old_driver = true;
    ikra_context *context = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = "cuda", .no_cache = true), &context);
    ikra_run *run = run_on_ramp(context, COUNTED[2], 9);
    long launches = simulator()->launches;
    OK(ikra_run_execute, run);
    ck_assert_int_ge(simulator()->launches - launches, 2 * 9);
    ck_assert_double_eq(result_at(run, "x", 0), 9);
    ck_assert_double_eq(result_at(run, "x", COUNT - 4), COUNT - 1);
    ikra_run_free(run);
    ikra_context_free(context);
    simulator()->old_driver = false;
}
END_TEST

// The frames outgrow their first room twice, and nothing is set aside for the passes that never come.
START_TEST(a_history_grows_as_it_goes) {
    ikra_run *run =
        run_on_ramp(test_context(),
                    "params: {passes: 1}\ninputs: {x: {type: i64, shape: [n]}}\nsteps:\n  - repeat: 1_000_000_000_000\n"
                    "    until: top >= n - 1 + passes\n    collect: {frames: x}\n"
                    "    steps: [{map: x + 1, into: x}, {reduce: x, op: max, into: top}]\noutputs: [frames]",
                    100);
    OK(ikra_run_execute, run);
    double *expected = calloc(100 * COUNT, sizeof *expected);
    for (int pass = 0; pass < 100; pass++)
        for (int i = 0; i < COUNT; i++) expected[pass * COUNT + i] = i + pass + 1;
    expect_result(run, "frames", expected, 100 * COUNT, "frames");
    free(expected);
    ikra_run_free(run);
}
END_TEST

#define TWICE(steps) steps ", " steps
#define RAISE_EIGHT_TIMES TWICE(TWICE(TWICE(RAISE)))

// A run remembers its stretches, which other sizes have to outdate.
START_TEST(small_steps_in_a_row_are_one_launch_at_each_size) {
    static const int counts[] = {50, 3000, 50, 40, 200000, 2500};
    ikra_run *run = run_of_spec(test_context(),
                                "inputs: {x: {type: i64, shape: [n]}}\nsteps: [" RAISE_EIGHT_TIMES "]\noutputs: [x]");
    for (int i = 0; i < COUNT_OF(counts); i++) {
        bind_ramp(run, "x", I64, counts[i]);
        long launches = simulator() ? simulator()->launches : 0;
        OK(ikra_run_execute, run);
        if (simulator()) ck_assert_int_eq(simulator()->launches - launches == 1, counts[i] < 200000);
        for (int k = 0; k < counts[i]; k += counts[i] / 10)
            ck_assert_double_eq(result_at(run, "x", k), MIN(k + 8, counts[i] - 1));
    }
    ikra_run_free(run);
}
END_TEST

// The first read of the last step is checked by the host, and the second by the kernel.
START_TEST(a_stretch_reports_the_faults_of_its_steps) {
    ikra_run *run =
        run_on_ramp(test_context(),
                    "params: {passes: 0}\ninputs: {x: {type: i64, shape: [n]}}\nsteps: [" RAISE_EIGHT_TIMES
                    ", {map: 'x[passes / 2] + x[x[i] + passes % 2]', shape: n, index: i, into: y}]\noutputs: [y]",
                    0);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 1), 8 + 17);
    OK(ikra_run_set_int, run, "passes", 1);
    REFUSED(IKRA_ERROR_FAULT, "3000", ikra_run_execute, run);
    OK(ikra_run_set_int, run, "passes", 8000);
    REFUSED(IKRA_ERROR_FAULT, "4000", ikra_run_execute, run);
    OK(ikra_run_set_int, run, "passes", 2);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 1), 9 + 17);
    ikra_run_free(run);
}
END_TEST

static void expect_run(ikra_run *run, bool skips, double y) {
    char *profile = NULL;
    OK(ikra_run_execute, run);
    OK(ikra_run_describe_profile, run, &profile);
    ck_assert_msg((strstr(profile, "skipped") != NULL) == skips, "%s", profile);
    free(profile);
    ck_assert_double_eq(result_at(run, "y", 0), y);
}

START_TEST(a_kept_loop_runs_again_only_when_it_has_to) {
    ikra_run *run =
        run_on_ramp(test_context(),
                    "params: {passes: 1, k: 1}\ninputs: {x: {type: i64, shape: [n]}}\nsteps:\n  - repeat: 99\n"
                    "    counter: r\n    until: x[0] == passes\n"
                    "    steps: [{stencil: 'x[1]', over: x, border: wrap, keep: true, into: x}]\n"
                    "  - {map: 'k * (x[1] + r)', into: y}\noutputs: [y]",
                    5);
    ikra_run_enable_profile(run);
    expect_run(run, false, 11);
    OK(ikra_run_set_int, run, "k", 2);
    expect_run(run, true, 22);
    ck_assert_double_eq(result_at(run, "x", 0), 5);
    OK(ikra_run_set_int, run, "passes", 7);
    expect_run(run, false, 30);
    ikra_run_free(run);
}
END_TEST

START_TEST(a_builder_closes_what_it_opens) {
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    OK(ikra_builder_new, &builder);
    REFUSED(IKRA_ERROR_USAGE, "open loop", ikra_builder_end, builder);
    OK(ikra_builder_while, builder, "false", OPTIONS(ikra_loop_options, .until = "true"));
    REFUSED(IKRA_ERROR_USAGE, "open 'if'", ikra_builder_else, builder);
    REFUSED(IKRA_ERROR_USAGE, "still open", ikra_program_compile, test_context(), builder, NULL, &program);
    OK(ikra_builder_end, builder);
    REFUSED(IKRA_ERROR_INVALID, "'while' takes no 'until'", ikra_program_compile, test_context(), builder, NULL,
            &program);
    ikra_builder_free(builder);
}
END_TEST

Suite *loops_suite(void) {
    Suite *suite =
        SUITE("loops", COUNT_OF(COUNTED), memory_does_not_grow_with_the_passes, another_thread_can_cancel_it);
    TCase *once = tcase_create("once");
    tcase_add_test(once, every_count_of_passes_is_made_in_full);
    tcase_add_test(once, a_history_grows_as_it_goes);
    tcase_add_test(once, small_steps_in_a_row_are_one_launch_at_each_size);
    tcase_add_test(once, a_stretch_reports_the_faults_of_its_steps);
    tcase_add_test(once, a_kept_loop_runs_again_only_when_it_has_to);
    tcase_add_test(once, a_builder_closes_what_it_opens);
    if (simulator()) tcase_add_test(once, an_old_driver_gets_a_host_loop);
    suite_add_tcase(suite, once);
    return suite;
}
