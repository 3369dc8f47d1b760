// What takes a real GPU to run in good time.
#include "common/testing.h"

#include <stdlib.h>

#define COUNT "4294967299"

START_TEST(every_verb_goes_past_four_billion_elements) {
    ikra_run *run =
        run_of_spec(test_context(), "params: {n: " COUNT "}\n"
                                    "steps:\n"
                                    "  - {map: 'u8(i == n - 2 ? 9 : i % 3)', shape: n, index: i, keep: true, into: x}\n"
                                    "  - {reduce: x, into: total}\n"
                                    "  - {reduce: x, op: argmax, into: best}\n"
                                    "  - {scan: x, into: running}\n"
                                    "  - {reduce: running, op: max, into: last}\n"
                                    "  - {select: x, where: x != 7, into: all}\n"
                                    "  - {map: 'size(all) + all[n - 2]', into: selected}\n"
                                    "  - {scatter: 1, at: x, bins: 10, into: counts}\n"
                                    "  - {sort: x, into: sorted}\n"
                                    "  - {reduce: 'i > 0 && sorted[i - 1] != sorted ? i : 0', index: i, into: edges}\n"
                                    "outputs: [total, best, last, selected, counts, edges]\n");
    OK(ikra_run_execute, run);
    // n = 3 k + 1, and the 9 stands in for a 2.
    double n = strtod(COUNT, NULL), k = (n - 1) / 3;
    ck_assert_double_eq(result_at(run, "total", 0), 3 * k + 7);
    ck_assert_double_eq(result_at(run, "best", 0), n - 2);
    ck_assert_double_eq(result_at(run, "last", 0), 3 * k + 7);
    ck_assert_double_eq(result_at(run, "selected", 0), n + 9);
    expect_result(run, "counts", (double[]){k + 1, k, k - 1, 0, 0, 0, 0, 0, 0, 1}, 10, "bins");
    ck_assert_double_eq(result_at(run, "edges", 0), (k + 1) + (2 * k + 1) + (n - 1));
    ikra_run_free(run);
}
END_TEST

enum { RATIONED = 1 << 25 };

// The positions that are multiples of `every`, and what later steps make of them.
static const char MULTIPLES[] =
    "params: {n: 33554432, every: 1, add: 0}\n"
    "steps:\n"
    "  - {select: i32(i), where: i % every == 0, shape: n, index: i, keep: true, into: kept}\n"
    "  - {select: i32(i), where: (i + add) % every == 0, shape: n, index: i, into: y}\n"
    "  - {reduce: i64(kept) + add, into: total}\n"
    "outputs: [y, total]\n";

static void expect_multiples(ikra_run *run, int64_t every, int64_t add) {
    OK(ikra_run_set_int, run, "every", every);
    OK(ikra_run_set_int, run, "add", add * every);
    OK(ikra_run_execute, run);
    int64_t wanted = (RATIONED + every - 1) / every, count = 0, wrong = 0;
    double *y = result_values(run, "y", &count);
    for (int64_t i = 0; i < count; i++) wrong += y[i] != (double)(i * every);
    free(y);
    ck_assert_int_eq(count, wanted);
    ck_assert_int_eq(wrong, 0);
    int64_t total = every * (wanted * (wanted - 1) / 2 + add * wanted);
    ck_assert_double_eq(result_at(run, "total", 0), (double)total);
}

START_TEST(a_large_select_holds_the_room_that_it_needs) {
    ikra_context *context = NULL;
    OK(ikra_context_new, OPTIONS(ikra_context_options, .device = test_device(), .no_cache = true), &context);
    ikra_run *run = run_of_spec(context, MULTIPLES);
    expect_multiples(run, 100, 0);
    expect_multiples(run, 100, 1);
    ck_assert_uint_lt(ikra_context_peak_bytes(context), RATIONED * sizeof(int32_t) / 8);
    for (const int *every = (const int[]){99, 3, 1, 1000, RATIONED, 2, 0}; *every; every++)
        expect_multiples(run, *every, 0);
    ikra_run_free(run);
    ikra_context_free(context);
}
END_TEST

START_TEST(a_large_select_fills_a_bound_output) {
    ikra_run *room = run_of_spec(test_context(), "steps: [{map: i32(-1), shape: 400000, into: y}]\noutputs: [y]");
    ikra_run *run = run_of_spec(test_context(), MULTIPLES);
    ikra_array *memory = NULL, *output = NULL;
    OK(ikra_run_execute, room);
    OK(ikra_run_result, room, "y", &memory);
    OK(ikra_array_borrow, test_context(), IKRA_I32, 1, (int64_t[]){400000}, ikra_array_data(memory), NULL, NULL,
       &output);
    OK(ikra_run_bind_output, run, "y", output);
    expect_multiples(run, 1000, 0);
    expect_multiples(run, 100, 0);
    ck_assert_double_eq(result_at(room, "y", 300000), 30000000);
    ikra_run_free(run);
    ikra_array_free(output);
    ikra_array_free(memory);
    ikra_run_free(room);
}
END_TEST

Suite *large_suite(void) {
    return on_real_gpu() ? SUITE("large", 1, every_verb_goes_past_four_billion_elements,
                                 a_large_select_holds_the_room_that_it_needs, a_large_select_fills_a_bound_output)
                         : NULL;
}
