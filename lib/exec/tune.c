#include "exec/tune.h"

#include <stdlib.h>

enum { MAX_REPEATS = 31, MIN_REPEATS = 5 };

static const int BLOCKS[] = {64, 128, 256, 384, 512, 1024}, ITEMS[] = {1, 2, 4, 8, 16, 32};
static const double MS_A_CANDIDATE = 15;
static const double WORTHWHILE = 0.98; // a winner has to beat the policy by more than noise

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool execute_with(Run *run, const Sizes *sizes, Error *error) {
    run->trial = sizes;
    bool ok = run_start(run, NULL, error) && run_wait(run, error);
    run->trial = NULL;
    return ok;
}

static void record(Arena *arena, TunedKernel *tuned, const KernelTime *time, double *times, int count) {
    const Choice *choice = &time->choice;
    Variant variant = choice->wanted.variant;
    qsort(times, (size_t)count, sizeof *times, compare_times);
    Trial trial = {{variant.block, variant.width * variant.depth, 0}, times[count / 2]};
    tuned->name = time->kernel->name;
    tuned->code = choice->wanted.version->code.hex;
    tuned->elements = work_positions(&choice->work);
    EACH (earlier, tuned->trials) {
        if (earlier->sizes.block != trial.sizes.block || earlier->sizes.items != trial.sizes.items) continue;
        earlier->ms = MIN(earlier->ms, trial.ms);
        return;
    }
    PUSH(arena, tuned->trials, trial);
}

// All kernels try a candidate in the same runs.
static bool try_sizes(Arena *arena, Run *run, Sizes sizes, TunedVec *kernels, Error *error) {
    bool ok = execute_with(run, &sizes, error);
    int count = ok ? run->code->plan->kernels.count : 0;
    int repeats = 0;
    double *times = NEW_ARRAY(arena, double, count *MAX_REPEATS);
    double end = now_ms() + MS_A_CANDIDATE;
    for (; ok && repeats < MAX_REPEATS && (repeats < MIN_REPEATS || now_ms() < end); repeats++) {
        ok = execute_with(run, &sizes, error);
        for (int k = 0; k < count; k++) times[k * MAX_REPEATS + repeats] = run->profile.kernels[k].ms;
    }
    while (kernels->count < count) PUSH(arena, *kernels, (TunedKernel){0});
    for (int k = 0; ok && k < count; k++)
        if (run->profile.kernels[k].function && run->profile.kernels[k].kernel->pattern != PATTERN_LOOP)
            record(arena, &kernels->items[k], &run->profile.kernels[k], times + (size_t)k * MAX_REPEATS, repeats);
    return ok;
}

// Kernels carry their launch bounds, so the driver is asked about those built for the largest block.
static bool ask_driver(Arena *arena, Run *run, TunedVec *kernels, Error *error) {
    Device *device = run->device;
    if (!try_sizes(arena, run, (Sizes){.block = MAX_BLOCK}, kernels, error)) return true;
    if (!device->backend->enter(device, error)) return false;
    for (int k = 0; k < kernels->count; k++) {
        void *function = run->profile.kernels[k].function;
        Error ignored; // the suggestion is only shown
        if (function) device->backend->suggest_block(device, function, &kernels->items[k].suggested_block, &ignored);
    }
    device->backend->leave(device);
    return true;
}

TunedVec tune(Arena *arena, Run *run, Progress progress, void *context) {
    TunedVec kernels = {0};
    if (!target_is_gpu(&run->device->target)) return kernels;
    run->profile.enabled = run->forgets = true;
    if (!try_sizes(arena, run, (Sizes){0}, &kernels, arena->error)) arena_unwind(arena);
    if (run->split)
        fail(arena, STATUS_MEMORY, "out of memory: tuning needs the arrays to fit the device; give it smaller sizes");
    int total = COUNT_OF(BLOCKS) * COUNT_OF(ITEMS);
    for (int i = 0; i < total; i++) {
        Error ignored; // a candidate that the device cannot run is passed over
        try_sizes(arena, run, (Sizes){BLOCKS[i / COUNT_OF(ITEMS)], ITEMS[i % COUNT_OF(ITEMS)], 0}, &kernels, &ignored);
        if (progress) progress(context, i + 1, total);
    }
    if (!ask_driver(arena, run, &kernels, arena->error) || !try_sizes(arena, run, (Sizes){0}, &kernels, arena->error))
        arena_unwind(arena);
    TunedVec measured = {0};
    EACH (kernel, kernels) {
        const Trial *trials = kernel->trials.items;
        for (int i = 1; i < kernel->trials.count; i++)
            if (trials[i].ms < MIN(trials[kernel->best].ms, WORTHWHILE * trials[0].ms)) kernel->best = i;
        if (trials) PUSH(arena, measured, *kernel);
    }
    return measured;
}

SizeTable tune_winners(Arena *arena, const Context *context, TunedVec kernels, bool by_code) {
    SizeTable winners = {0};
    EACH (kernel, kernels) {
        Sizes best = kernel->trials.items[kernel->best].sizes;
        PUSH(arena, winners,
             (SizeEntry){.device = context->target.name,
                         .kernel = kernel->name,
                         .code = by_code ? kernel->code : NULL,
                         .elements = kernel->elements,
                         .block = {best.block},
                         .items = best.items});
    }
    return winners;
}
