// What reaches the driver, as the simulated one counts it.
#include "common/testing.h"

#include <stdlib.h>

START_TEST(an_array_is_uploaded_once_and_later_runs_allocate_nothing) {
    ikra_run *run =
        run_of_spec(test_context(), "inputs: {x: {type: f32, shape: [n]}, unread: {type: f32, shape: [n]}}\n"
                                    "steps: [{reduce: x, op: max, into: top}, {scan: x / top, into: y}]\noutputs: [y]");
    bind_ramp(run, "x", F32, 50000);
    bind_ramp(run, "unread", F32, 50000);
    size_t uploaded = simulator()->uploaded_bytes;
    OK(ikra_run_execute, run);
    Controls first = *simulator();
    OK(ikra_run_execute, run);
    ck_assert_uint_eq(simulator()->uploaded_bytes - uploaded, 50000 * sizeof(float));
    ck_assert_int_eq(simulator()->allocations, first.allocations);
    ck_assert_int_eq(simulator()->launches - first.launches, 2);
    ikra_run_free(run);
}
END_TEST

START_TEST(the_pool_empties_itself_when_the_device_is_full) {
    ikra_context *context = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = "cuda", .no_cache = true), &context);
    ikra_run *run = // of one row, which cannot be streamed
        run_of_spec(context, "params: {n: 1}\nsteps: [{map: u8(1), shape: [1, n], into: y}]\noutputs: [y]");
    size_t capacity = simulator()->capacity;
    simulator()->capacity = simulator()->bytes_in_use + 500000;
    for (int n = 300000; n < 500000; n += 60000) {
        OK(ikra_run_set_int, run, "n", n);
        OK(ikra_run_execute, run);
    }
    OK(ikra_run_set_int, run, "n", 600000);
    REFUSED(IKRA_ERROR_MEMORY, "needs 585.9 KiB", ikra_run_execute, run);
    simulator()->capacity = capacity;
    OK(ikra_run_execute, run);
    ikra_run_free(run);
    ikra_context_free(context);
}
END_TEST

static void expect_launch(ikra_context *context, const char *spec, unsigned grid, unsigned block) {
    ikra_run *run = run_of_spec(context, spec);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 9), 9);
    ck_assert_uint_eq(simulator()->last_grid, grid);
    ck_assert_uint_eq(simulator()->last_block, block);
    ikra_run_free(run);
}

#define RAMP(size, more) "steps: [{map: i, shape: " size ", index: i, into: y" more "}]\noutputs: [y]"

START_TEST(launches_follow_the_work_then_files_then_hints) {
    ikra_context *context = NULL;
    const char *file = scratch_file("sizes.json", "{\"ikra_sizes\": 1, \"entries\": [{\"kernel\": \"map_y_0\", "
                                                  "\"elements\": 5000, \"block\": 64, \"items\": 2}]}");
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = "cuda", .no_cache = true, .sizes_file = file),
       &context);
    expect_launch(context, RAMP("10", ""), 1, 256);
    expect_launch(context, RAMP("4096", ""), 32, 64);
    expect_launch(context, RAMP("4096", ", launch: {block: 100, grid: 3}"), 3, 100);
    expect_launch(context, RAMP("10", ", launch: {block: 5000}"), 1, 1024);
    ikra_program *program = program_of_spec(context, RAMP("10", ", launch: {block: 5000}"));
    ck_assert_ptr_nonnull(strstr(ikra_program_warning(program, 0), "5000 cannot be honoured"));
    ikra_program_free(program);
    ikra_context_free(context);
}
END_TEST

// Each pass can fault, has an inner loop from the host, and makes a product of other sizes.
START_TEST(a_blocked_loop_neither_compiles_nor_allocates_nor_waits_in_each_pass) {
    enum { PASSES = 24, SIDE = 4 * PASSES };
    ikra_run *run = run_of_spec(test_context(),
                                "float: f64\n"
                                "steps:\n"
                                "- {map: 1.0, shape: [96, 96], into: a}\n"
                                "- {map: 0.0, shape: 2, into: y}\n"
                                "- repeat: 24\n"
                                "  counter: k\n"
                                "  steps:\n"
                                "  - {reduce: 'a[4 * k:, :4 * k + 1, nil] * a[:4 * k + 1, :16]', axis: 1, into: p}\n"
                                "  - {reduce: p, into: total}\n"
                                "  - {assert: total > 0}\n"
                                "  - {repeat: 3, steps: [{map: 'y[::-1] + total', into: y, launch: {block: 32}}]}\n"
                                "outputs: [y]");
    Controls before = *simulator();
    OK(ikra_run_execute, run);
    double expected = 0;
    for (int k = 0; k < PASSES; k++) expected += 3.0 * (SIDE - 4 * k) * (4 * k + 1) * 16;
    ck_assert_double_eq(result_at(run, "y", 0), expected);
    ck_assert_int_le(simulator()->modules_loaded - before.modules_loaded, 1);
    ck_assert_int_lt(simulator()->allocations - before.allocations, PASSES * 2 / 3);
    ck_assert_int_lt(simulator()->waits - before.waits, PASSES);
    ikra_run_free(run);
}
END_TEST

START_TEST(the_driver_is_asked_to_keep_line_info) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_parse, "spec", "inputs: {x: {data: [1, 2]}}\nsteps: [{map: x + 1, into: y}]\noutputs: [y]",
       &builder);
    for (int wanted = 0; wanted < 2; wanted++) {
        long before = simulator()->modules_with_lines;
        ikra_program_options options = {sizeof options, .line_info = wanted};
        ikra_program *program = NULL;
        OK(ikra_program_compile, test_context(), builder, &options, &program);
        ck_assert_int_eq(simulator()->modules_with_lines - before, wanted);
        ikra_program_free(program);
    }
    ikra_builder_free(builder);
}
END_TEST

Suite *traffic_suite(void) {
    return simulator()
               ? SUITE("traffic", 1, an_array_is_uploaded_once_and_later_runs_allocate_nothing,
                       the_pool_empties_itself_when_the_device_is_full, launches_follow_the_work_then_files_then_hints,
                       a_blocked_loop_neither_compiles_nor_allocates_nor_waits_in_each_pass,
                       the_driver_is_asked_to_keep_line_info)
               : NULL;
}
