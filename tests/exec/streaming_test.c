// Runs under a memory limit of a fifth of their data, against the same runs without one.
#include "common/testing.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2003, COLUMNS = 120, DATA_BYTES = ROWS * COLUMNS * 4, LIMIT = DATA_BYTES / 5 };

static const char HEAD[] = "inputs: {x: {type: i32, shape: [rows, cols]}}\n"
                           "functions: |\n"
                           "  def compose(f, g) [f[0] * g[0], f[1] * g[0] + g[1]] end\n"
                           "  def larger(a, b) a > b ? a : b end\n"
                           "outputs: [y]\nsteps:\n";

static const char *const STREAMED[] = {
    "- {map: 3 * x + i - j, index: [i, j], into: y}",
    "- {reduce: x, axis: 1, keepdims: true, into: t}\n- {map: 'x * cols - t', into: y}",
    "- {reduce: x, op: max, into: t}\n- {map: t - x, into: y}",
    "- {reduce: x, axis: 0, op: argmax, into: y}",
    "- {reduce: '[2 * x + 1, x]', op: compose, into: [z, y]}",
    "- {reshape: x, shape: [rows, 8, 15], into: z}\n- {reduce: z, axis: [0, 2], into: y}",
    "- {scan: x, axis: 0, restart: x == 7, into: y}",
    "- {reshape: x, shape: [-1], into: z}\n- {scan: z, exclusive: true, init: 5, into: y}",
    "- {scan: x, op: max, into: y}",
    "- {select: x + i, where: x % 3 == 0, index: [i, j], into: z}\n- {map: z + k, index: k, into: y}",
    "- {scatter: i, at: x % 64, bins: 64, index: [i, j], into: y}",
    "- {scatter: x, at: j, bins: cols, op: larger, init: 0, index: [i, j], into: y}",
    "- {sort: x, into: y}",
    "- {stencil: 'x[-2, 0] - x[1, 1]', over: x, border: mirror, into: z}\n- {reduce: z * z, into: y}",
    // NOLINTNEXTLINE(bugprone-suspicious-missing-comma)
    "- {map: x, into: y}\n- {repeat: 23, counter: r, steps: [{stencil: '(y[-1, 0] + y[1, 1] + i32(r + i)) % 997', "
    "index: [i, j], type: i32, over: y, border: wrap, into: y}]}",
    "- {map: x + 1, into: y}\n- {repeat: 9, steps: [{stencil: '5000 / y[-1, 0] + y[1, 0] % 7 + 1', over: y, "
    "border: [{pad: 1}, clamp], into: y}]}",
    "- {map: x, into: y}\n- {repeat: 99, until: t < 9, steps: [{map: y / 2, into: y}, {reduce: y, op: max, into: t}]}",
};

static ikra_context *context_with_limit(size_t bytes) {
    ikra_context *context = NULL;
    OK(ikra_context_new,
       OPTIONS(ikra_context_options, .device = test_device(), .threads = 2, .no_cache = true, .memory_limit = bytes),
       &context);
    return context;
}

static void bind_rows(ikra_run *run, int rows) {
    double *values = calloc((size_t)rows * COLUMNS, sizeof *values);
    for (int64_t i = 0; i < (int64_t)rows * COLUMNS; i++) values[i] = (double)((i * 2654435761 >> 7) % 1000);
    bind_values(run, "x", I32, (Extent){2, {rows, COLUMNS}}, values);
    free(values);
}

static ikra_run *run_of_steps(ikra_context *context, const char *steps) {
    char spec[1024];
    snprintf(spec, sizeof spec, "%s%s\n", HEAD, steps);
    ikra_run *run = run_of_spec(context, spec);
    bind_rows(run, ROWS);
    return run;
}

static void expect_same(ikra_run *streamed, ikra_run *whole, const char *steps) {
    OK(ikra_run_execute, whole);
    OK(ikra_run_execute, streamed);
    int64_t count;
    double *expected = result_values(whole, "y", &count);
    expect_result(streamed, "y", expected, count, steps);
    free(expected);
}

START_TEST(each_verb_streams) {
    for (int i = 0; i < COUNT_OF(STREAMED); i++) {
        ikra_context *limited = context_with_limit(LIMIT);
        ikra_run *streamed = run_of_steps(limited, STREAMED[i]), *whole = run_of_steps(test_context(), STREAMED[i]);
        expect_same(streamed, whole, STREAMED[i]);
        ck_assert_uint_le(ikra_context_peak_bytes(limited), LIMIT);
        ikra_run_free(streamed);
        ikra_run_free(whole);
        ikra_context_free(limited);
    }
}
END_TEST

START_TEST(a_run_streams_only_while_its_data_is_too_large) {
    const char *steps = "- {map: 2 * x, keep: true, into: z}\n- {map: z + 1, into: y}";
    ikra_context *limited = context_with_limit(LIMIT);
    ikra_run *streamed = run_of_steps(limited, steps), *whole = run_of_steps(test_context(), steps);
    static const int rows[] = {ROWS, 10, ROWS - 1, ROWS - 1, 11};
    for (int i = 0; i < COUNT_OF(rows); i++) {
        bind_rows(streamed, rows[i]);
        bind_rows(whole, rows[i]);
        expect_same(streamed, whole, steps);
        expect_same(streamed, whole, steps);
        ck_assert_double_eq(result_at(streamed, "z", 999), result_at(whole, "y", 999) - 1);
        ikra_array *y = NULL;
        OK(ikra_run_result, streamed, "y", &y);
        ck_assert_int_eq(ikra_array_on_device(y), rows[i] < 100 && ikra_context_is_gpu(limited));
        ikra_array_free(y);
    }
    ikra_run_free(streamed);
    ikra_run_free(whole);
    ikra_context_free(limited);
}
END_TEST

START_TEST(a_bound_output_is_filled_and_a_fault_names_its_place) {
    ikra_context *limited = context_with_limit(LIMIT);
    ikra_run *run = run_of_spec(limited, "params: {bad: -1}\noutputs: [y]\nsteps:\n"
                                         "- {map: '(i + j) / min((i - bad).abs, 1)', type: i32, shape: [2003, 120], "
                                         "index: [i, j], into: y}");
    int32_t *memory = calloc(1, DATA_BYTES);
    ikra_array *array = NULL;
    OK(ikra_array_borrow, NULL, IKRA_I32, 2, (int64_t[]){ROWS, COLUMNS}, memory, free, memory, &array);
    OK(ikra_run_bind_output, run, "y", array);
    OK(ikra_run_set_int, run, "bad", 1500);
    REFUSED(IKRA_ERROR_FAULT, "position [1500, ", ikra_run_execute, run);
    OK(ikra_run_set_int, run, "bad", -1);
    OK(ikra_run_execute, run);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        if (memory[i] != i / COLUMNS + i % COLUMNS) ck_abort_msg("y[%d] is %d", i, memory[i]);
    ikra_array_free(array);
    ikra_run_free(run);
    ikra_context_free(limited);
}
END_TEST

START_TEST(what_cannot_stream_is_refused_before_any_work) {
    static const char *const refusals[][2] = {
        {"- {reshape: x, shape: [-1], into: z}\n- {sort: z, into: y}",
         "step 'y' cannot be streamed, since it sorts along the first axis. It needs "},
        {"- {map: x + 1, into: z}\n- {map: 'z[j, i]', shape: [cols, rows], index: [i, j], into: y}",
         "since it reads 'z' at any position"},
        {"- {scatter: 1, at: x, bins: 100000, into: y}", "since what it folds into has to stay on the device"},
        {"- {reshape: x, shape: [2, -1], into: z}\n- {map: z + 1, into: y}", "since one row is too large"}};
    for (int i = 0; i < COUNT_OF(refusals); i++) {
        ikra_context *limited = context_with_limit(LIMIT);
        ikra_run *run = run_of_steps(limited, refusals[i][0]);
        long launches = simulator() ? simulator()->launches : 0;
        REFUSED(IKRA_ERROR_MEMORY, refusals[i][1], ikra_run_execute, run);
        ck_assert_int_eq(simulator() ? simulator()->launches : 0, launches);
        ikra_run_free(run);
        ikra_context_free(limited);
    }
}
END_TEST

// --- On the simulator

START_TEST(a_loop_does_many_passes_for_each_transfer) {
    ikra_context *limited = context_with_limit(DATA_BYTES);
    ikra_run *run =
        run_of_steps(limited, "- {repeat: 40, steps: [{stencil: 'x[-1, 0] ^ x[1, 0]', over: x, border: keep, "
                              "into: x}]}\n- {zip: [x], into: y}");
    size_t before = simulator()->uploaded_bytes;
    OK(ikra_run_execute, run);
    ck_assert_uint_lt(simulator()->uploaded_bytes - before, (size_t)3 * DATA_BYTES);
    ikra_run_free(run);
    ikra_context_free(limited);
}
END_TEST

// The device is large enough, but something else has taken most of it.
START_TEST(it_streams_when_an_allocation_fails) {
    ikra_context *context = context_with_limit(0);
    ikra_run *streamed = run_of_steps(context, STREAMED[0]), *whole = run_of_steps(test_context(), STREAMED[0]);
    OK(ikra_run_execute, whole);
    size_t capacity = simulator()->capacity;
    simulator()->capacity = simulator()->bytes_in_use + LIMIT;
    ikra_status status = ikra_run_execute(streamed, NULL);
    simulator()->capacity = capacity;
    ck_assert_int_eq(status, IKRA_OK);
    expect_same(streamed, whole, STREAMED[0]);
    ikra_run_free(streamed);
    ikra_run_free(whole);
    ikra_context_free(context);
}
END_TEST

START_TEST(each_failure_of_the_driver_is_reported_and_survived) {
    Controls *controls = simulator();
    long live = controls->live_objects, call = 0;
    ikra_context *limited = context_with_limit(LIMIT / 6);
    ikra_run *run = run_of_steps(limited, STREAMED[2]);
    bind_rows(run, 40);
    OK(ikra_run_execute, run);
    double expected = result_at(run, "y", 4000);
    do {
        controls->failed = NULL;
        controls->failing_call = controls->calls + ++call;
        ikra_status status = ikra_run_execute(run, NULL);
        controls->failing_call = 0;
        ck_assert_msg(!status || (status == IKRA_ERROR_DEVICE && controls->failed), "call %ld gives %d", call, status);
        if (!status) ck_assert_double_eq(result_at(run, "y", 4000), expected);
    } while (controls->failed);
    ck_assert_int_gt(call, 50);
    ikra_run_free(run);
    ikra_context_free(limited);
    ck_assert_int_eq(controls->live_objects, live);
}
END_TEST

Suite *streaming_suite(void) {
    return SUITE("streaming", 1, each_verb_streams, a_run_streams_only_while_its_data_is_too_large,
                 a_bound_output_is_filled_and_a_fault_names_its_place, what_cannot_stream_is_refused_before_any_work,
                 simulator() ? a_loop_does_many_passes_for_each_transfer : NULL, it_streams_when_an_allocation_fails,
                 each_failure_of_the_driver_is_reported_and_survived);
}
