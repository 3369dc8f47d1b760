#include "tool.h"

#include <stdio.h>
#include <stdlib.h>

enum { MIN_RUNS = 5, MAX_RUNS = 2001, BUDGET_MS = 200 };

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_one_run(Tool *tool) {
    double start = now_ms();
    check(tool, ikra_run_execute(tool->run, &tool->error));
    return now_ms() - start;
}

// Reading input files is no part of compiling, so the text of the spec is timed on its own.
static double time_parsing(Tool *tool) {
    ikra_builder *builder = NULL;
    double start = now_ms();
    check(tool, ikra_builder_load(tool->spec, &builder, &tool->error));
    double ms = now_ms() - start;
    ikra_builder_free(builder);
    return ms;
}

static void bench(Tool *tool) {
    open_device(tool);
    check(tool, ikra_context_await(tool->context, &tool->error));
    double parse_ms = time_parsing(tool), times[MAX_RUNS];
    compile_spec(tool);
    check(tool, ikra_run_new(tool->program, &tool->run, &tool->error));
    check(tool, ikra_run_prepare_timing(tool->run, &tool->error));
    time_one_run(tool); // uploads, and compiles any variant that the sizes call for

    int runs = 0;
    for (double end = now_ms() + BUDGET_MS; runs < MIN_RUNS || (runs < MAX_RUNS && all_ranks_say(tool, now_ms() < end));
         runs++)
        times[runs] = time_one_run(tool);
    qsort(times, (size_t)runs, sizeof *times, compare_times);
    double compile_ms = parse_ms + ikra_program_tally(tool->program).ms;
    size_t peak = ikra_context_peak_bytes(tool->context);
    if (tool->json)
        printf("{\"ms\": %.5f, \"fastest_ms\": %.5f, \"runs\": %d, \"compile_ms\": %.3f, \"peak_bytes\": %zu}\n",
               times[runs / 2], times[0], runs, compile_ms, peak);
    else
        printf("%.4f ms a run on %s (the median of %d; the fastest took %.4f)\n%.1f ms to compile\n%.1f MiB of buffers "
               "at most\n",
               times[runs / 2], ikra_context_device_name(tool->context), runs, times[0], compile_ms,
               (double)peak / (1 << 20));
}

const Command BENCH = {
    "bench",
    "SPEC [OPTION]...",
    "time a spec, with its inputs and outputs on the device",
    "Prints the median wall time of one run, and the time from the spec's text to loaded kernels. Inputs\n"
    "without data are drawn at random from their 'sample' range.",
    "jL",
    true,
    bench};
