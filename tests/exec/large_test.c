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

Suite *large_suite(void) {
    return on_real_gpu() ? SUITE("large", 1, every_verb_goes_past_four_billion_elements) : NULL;
}
