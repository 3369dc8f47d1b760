#include "common/testing.h"

#include <stdio.h>
#include <stdlib.h>

enum { MEBI = 1 << 20 };

static const char SCALE[] =
    "params: {k: 2}\ninputs: {x: {type: f32, shape: [n]}}\nsteps: [{map: k * x + n, into: y}]\noutputs: [y]\n";

static ikra_context *context_with_limit(size_t bytes) {
    ikra_context *context = NULL;
    OK(ikra_context_new,
       OPTIONS(ikra_context_options, .device = test_device(), .no_cache = true, .memory_limit = bytes), &context);
    return context;
}

START_TEST(new_values_and_sizes_need_no_recompilation) {
    ikra_program *program = program_of_spec(test_context(), SCALE);
    ikra_run *run = NULL;
    OK(ikra_run_new, program, &run);
    for (int n = 1; n < 100000; n = 7 * n + 1) {
        bind_ramp(run, "x", F32, n);
        OK(ikra_run_set_int, run, "k", n % 5);
        OK(ikra_run_execute, run);
        ck_assert_double_eq(result_at(run, "y", n - 1), n % 5 * (n - 1) + n);
    }
    ck_assert_int_eq(ikra_program_tally(program).generated, 1);
    ikra_run_free(run);
    ikra_program_free(program);
}
END_TEST

START_TEST(an_unaligned_pointer_is_read_right) {
    ikra_run *source =
        run_of_spec(test_context(), "steps: [{map: f32(i), shape: 9000, index: i, into: y}]\noutputs: [y]");
    ikra_run *run = run_of_spec(test_context(), SCALE);
    ikra_run *scan = run_of_spec(
        test_context(),
        "inputs: {x: {type: f32, shape: [n]}}\nsteps: [{scan: i32(x), op: bit_xor, into: y}]\noutputs: [y]");
    ikra_array *whole = NULL, *part = NULL;
    OK(ikra_run_execute, source);
    OK(ikra_run_result, source, "y", &whole);
    for (int skip = 1; skip < 4; skip++) {
        OK(ikra_array_borrow, test_context(), IKRA_F32, 1, (int64_t[]){8000},
           (const float *)ikra_array_data(whole) + skip, NULL, NULL, &part);
        OK(ikra_run_bind, run, "x", part);
        OK(ikra_run_bind, scan, "x", part);
        ikra_array_free(part);
        OK(ikra_run_execute, run);
        ck_assert_double_eq(result_at(run, "y", 5000), 2 * (5000 + skip) + 8000);
        static double expected[8000];
        for (int i = 0, running = 0; i < COUNT_OF(expected); i++) expected[i] = running ^= i + skip;
        OK(ikra_run_execute, scan);
        expect_result(scan, "y", expected, COUNT_OF(expected), "a scan");
    }
    ikra_run_free(scan);

    ikra_run_free(run);
    ikra_array_free(whole);
    ikra_run_free(source);
}
END_TEST

START_TEST(more_arguments_than_a_launch_holds) {
    enum { PARAMS = 600 };
    static char block[PARAMS * 24];
    char name[16], *end = block + sprintf(block, "x");
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_input, builder, "x", "i64", "n");
    int64_t expected = 299;
    for (int i = 0; i < PARAMS; i++) {
        snprintf(name, sizeof name, "p%d", i);
        OK(ikra_builder_param, builder, name, NULL, name + 1, false);
        end += sprintf(end, " + (x ^ %s)", name);
        expected += 299 ^ i;
    }
    OK(ikra_builder_map, builder, "y", block, NULL);
    OK(ikra_builder_output, builder, "y");
    ikra_run *run = run_of_builder(test_context(), builder);
    bind_ramp(run, "x", I64, 300);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 299), (double)expected);
    ikra_run_free(run);
}
END_TEST

static ikra_builder *chain_of(int steps, const char *const *blocks, int kinds) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_map, builder, "a", "i32(i % 100)", OPTIONS(ikra_step_options, .shape = "262144", .index = "i"));
    for (int i = 0; i < steps; i++)
        OK(ikra_builder_map, builder, (const char *[]){"a", "b", "c"}[(i + 1) % kinds], blocks[i % kinds], NULL);
    OK(ikra_builder_output, builder, "a");
    return builder;
}

START_TEST(a_thousand_steps_of_diamonds_compile) {
    ikra_run *run =
        run_of_builder(test_context(), chain_of(999, (const char *[]){"a + 1", "a ^ 5", "(b + c) % 1000"}, 3));
    OK(ikra_run_execute, run);
    int a = 7;
    for (int i = 0; i < 333; i++) a = (a + 1 + (a ^ 5)) % 1000;
    ck_assert_double_eq(result_at(run, "a", 7), a);
    ikra_run_free(run);
}
END_TEST

START_TEST(unfused_steps_reuse_one_buffer) {
    ikra_context *context = context_with_limit(0);
    ikra_builder *builder = chain_of(10, (const char *[]){"a + 1"}, 1);
    ikra_program *program = NULL;
    ikra_run *run = NULL;
    OK(ikra_program_compile, context, builder, OPTIONS(ikra_program_options, .no_fuse = true), &program);
    OK(ikra_run_new, program, &run);
    for (int i = 0; i < 3; i++) OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "a", 262143), 53);
    ck_assert_uint_le(ikra_context_peak_bytes(context), MEBI + MEBI / 20);
    ikra_run_free(run);
    ikra_program_free(program);
    ikra_builder_free(builder);
    ikra_context_free(context);
}
END_TEST

START_TEST(running_out_of_memory_leaves_the_context_usable) {
    ikra_context *context = context_with_limit((size_t)3 * MEBI);
    ikra_run *run = // of one row, which cannot be streamed
        run_of_spec(context,
                    "params: {n: 1}\nsteps: [{map: i, shape: [1, n], index: [row, i], into: big}]\noutputs: [big]");
    OK(ikra_run_set_int, run, "n", MEBI);
    REFUSED(IKRA_ERROR_MEMORY, "step 'big' cannot be streamed, since it has a single row. It needs 8.0 MiB",
            ikra_run_execute, run);
    for (int n = MEBI / 4; n < MEBI / 3; n += MEBI / 32) { // each fits only once the pool has let go of the one before
        OK(ikra_run_set_int, run, "n", n);
        OK(ikra_run_execute, run);
        ck_assert_double_eq(result_at(run, "big", n - 1), n - 1);
    }
    OK(ikra_run_set_int, run, "n", INT64_C(1) << 50);
    REFUSED(IKRA_ERROR_MEMORY, "8.0 PiB", ikra_run_execute, run);
    ikra_run_free(run);
    ikra_context_free(context);
}
END_TEST

static void expect_skipped(ikra_run *run, bool skipped, double y) {
    char *profile = NULL;
    OK(ikra_run_execute, run);
    OK(ikra_run_describe_profile, run, &profile);
    ck_assert_msg((strstr(profile, "skipped") != NULL) == skipped, "%s", profile);
    free(profile);
    ck_assert_double_eq(result_at(run, "y", 0), y);
}

START_TEST(a_kept_result_lasts_until_its_sources_change) {
    ikra_run *run =
        run_of_spec(test_context(),
                    "params: {least: 7, k: 1}\ninputs: {x: {type: i32, shape: [n]}, other: {type: i32, shape: [m]}}\n"
                    "steps:\n  - {select: x, where: x >= least, keep: true, into: large}\n"
                    "  - {reduce: k * large + size(other), into: y}\noutputs: [y]");
    ikra_run_enable_profile(run);
    bind_ramp(run, "x", I32, 10);
    bind_ramp(run, "other", I32, 0);
    expect_skipped(run, false, 24);
    OK(ikra_run_set_int, run, "k", 2);
    bind_ramp(run, "other", I32, 1);
    expect_skipped(run, true, 51);
    expect_result(run, "large", (double[]){7, 8, 9}, 3, "kept");
    OK(ikra_run_set_int, run, "least", 9);
    expect_skipped(run, false, 19);
    bind_ramp(run, "x", I32, 11);
    expect_skipped(run, false, 40);
    expect_skipped(run, true, 40);
    ikra_run_free(run);
}
END_TEST

START_TEST(a_fault_leaves_the_run_usable_and_ends_later_loops) {
    ikra_run *run = run_of_spec(test_context(),
                                "params: {k: 0}\nsteps:\n  - {reduce: 6 / (k + i), shape: 1, index: i, into: step}\n"
                                "  - {map: 't = 0; t += step while t * t < 100; t', into: y}\noutputs: [y]");
    ikra_array *array = NULL;
    REFUSED(IKRA_ERROR_FAULT, "division by zero", ikra_run_execute, run);
    REFUSED(IKRA_ERROR_USAGE, "no value", ikra_run_result, run, "y", &array);
    OK(ikra_run_set_int, run, "k", 2);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 0), 12);
    ikra_run_free(run);
}
END_TEST

START_TEST(float_folds_give_the_same_bits_every_time) {
    ikra_run *run = run_of_spec(test_context(), "float: f64\nparams: {n: 1}\nsteps:\n  - {map: 'randn(1, i) * exp(9 * "
                                                "rand(2, i))', shape: n, index: i, keep: true, into: x}\n"
                                                "  - {reduce: x, into: total}\n  - {scan: x, launch: {block: 32}, "
                                                "into: running}\n  - {scan: f32(x), into: single}\n"
                                                "outputs: [total, running, single]");
    static const char *const names[] = {"total", "running", "single"};
    double *first[3] = {0};
    int64_t counts[3] = {0};
    OK(ikra_run_set_int, run, "n", on_real_gpu() ? 2000003 : 70001);
    for (int repeat = 0; repeat < (on_real_gpu() ? 100 : 4); repeat++) {
        OK(ikra_run_execute, run);
        for (int i = 0; i < 3; i++) {
            if (repeat)
                expect_result(run, names[i], first[i], counts[i], "repeat");
            else
                first[i] = result_values(run, names[i], &counts[i]);
        }
    }
    for (int i = 0; i < 3; i++) free(first[i]);
    ikra_run_free(run);
}
END_TEST

START_TEST(large_arrays_go_up_and_down_whole) {
    enum { COUNT = 3 * MEBI + 5 };
    ikra_run *run = run_of_spec(test_context(),
                                "inputs: {x: {type: i32, shape: [n]}}\nsteps: [{map: x + 1, into: y}]\noutputs: [y]");
    double *expected = calloc(COUNT, sizeof *expected);
    for (int i = 0; i < COUNT; i++) expected[i] = i + 1;
    bind_ramp(run, "x", I32, COUNT);
    OK(ikra_run_execute, run);
    expect_result(run, "y", expected, COUNT, "staged");
    free(expected);
    ikra_run_free(run);
}
END_TEST

Suite *runtime_suite(void) {
    return SUITE("runtime", 1, new_values_and_sizes_need_no_recompilation, an_unaligned_pointer_is_read_right,
                 more_arguments_than_a_launch_holds, a_thousand_steps_of_diamonds_compile,
                 unfused_steps_reuse_one_buffer, running_out_of_memory_leaves_the_context_usable,
                 a_kept_result_lasts_until_its_sources_change, a_fault_leaves_the_run_usable_and_ends_later_loops,
                 float_folds_give_the_same_bits_every_time, large_arrays_go_up_and_down_whole);
}
