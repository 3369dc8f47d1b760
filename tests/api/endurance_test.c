// A long-lived host's memory stays flat. The sanitizers keep freed memory, so this does not run under them.
#include "common/testing.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    double heap, resident, device;
} Usage;

static Usage usage(void) {
    char text[128] = "", *after_size;
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(text, sizeof text, file));
    fclose(file);
    strtod(text, &after_size);
    struct mallinfo2 heap = mallinfo2();
    return (Usage){(double)(heap.uordblks + heap.hblkhd), strtod(after_size, NULL) * (double)sysconf(_SC_PAGESIZE),
                   (double)ikra_context_peak_bytes(test_context())};
}

// The first tenth fills pools and caches.
static void expect_flat(const char *what, int rounds, void (*work)(int round, void *context), void *context) {
    for (int round = 0; round < rounds / 10; round++) work(round, context);
    Usage before = usage();
    for (int round = rounds / 10; round < rounds; round++) work(round, context);
    Usage after = usage();
    printf("%d %s: the heap grew by %.0f bytes, resident memory by %.0f, the device's by %.0f\n", rounds, what,
           after.heap - before.heap, after.resident - before.resident, after.device - before.device);
    ck_assert(after.heap - before.heap < 256e3 && after.resident - before.resident < 8e6 &&
              after.device == before.device);
}

static void run_once(int round, void *run) {
    int32_t x[] = {round, 1, 2, 3};
    int64_t y = 0;
    bool ok = !ikra_run_bind_copy(run, "x", IKRA_I32, 1, (int64_t[]){1 + round % 4}, x, NULL) &&
              !ikra_run_set_int(run, "k", round % 1000, NULL);
    ikra_status status = ikra_run_execute(run, NULL);
    ok &= round % 1000 ? !status && !ikra_run_read(run, "y", &y, sizeof y, NULL) && y == round / (round % 1000)
                       : status == IKRA_ERROR_FAULT;
    if (!ok) ck_abort_msg("round %d gives %lld", round, (long long)y);
}

START_TEST(a_hundred_thousand_runs) {
    ikra_run *run =
        run_of_spec(test_context(), "params: {k: 1}\ninputs: {x: {type: i32, shape: [n]}}\n"
                                    "steps: [{reduce: x / k, index: i, where: i == 0, into: y}]\noutputs: [y]");
    expect_flat("runs", 100000, run_once, run);
    ikra_run_free(run);
}
END_TEST

static void compile_once(int round, UNUSED void *context) {
    char spec[128];
    snprintf(spec, sizeof spec, "steps: [{map: i * %d + 1, shape: 3, index: i, into: y}]\noutputs: [y]", round);
    ikra_run *run = run_of_spec(test_context(), spec);
    OK(ikra_run_execute, run);
    ck_assert_double_eq(result_at(run, "y", 2), 2 * round + 1);
    ikra_run_free(run);
}

START_TEST(two_thousand_compilations) {
    expect_flat("compilations", 2000, compile_once, NULL);
}
END_TEST

Suite *endurance_suite(void) {
    return IS_SANITIZED ? NULL : SUITE("endurance", 1, a_hundred_thousand_runs, two_thousand_compilations);
}
