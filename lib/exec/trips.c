// Runs passes of a loop as one trip, and learns afterwards whether the loop should have ended among them.
#include "exec/executor.h"

#include "schedule/gpu/stream.h"

// How many the next trip is to make of those that are left; 0 if they are too few.
static int64_t count_passes(Run *run, const Section *section, const Strategy *strategy, int64_t left) {
    int64_t most = strategy->choice.work.passes;
    int64_t made = run->bindings.symbols[section->counter].i;
    if (left <= 0) return 0;
    int64_t room = ENDLESS;
    EACH (history, section->histories) {
        int64_t frames = extend_history(run, *history);
        room = MIN(room, frames - made);
    }
    if (tiling_streams(&strategy->tiling)) return MIN(left, room) < most ? 0 : most;
    return MIN(divide_up(left, divide_up(left, most)), room); // all trips about as long
}

static void allocate_sinks(Run *run, const Choice *choice) {
    const Specialized *code = choice->wanted.version->specialized;
    const Code *named = &code->kernel->code;
    for (int i = 0; i < named->sinks.count; i++) {
        int source = source_handed_on(code, choice->wanted.variant, i);
        if (source < 0)
            allocate_field(run, named->sinks.items[i]);
        else
            run->fields[named->sinks.items[i]] = storage_retain(bound_storage(run, named->sources.items[source]));
    }
}

// The loop's last pass binds those names again.
static void retire_idle_joins(Run *run, const Section *section, const Kernel *kernel) {
    EACH (join, section->joins)
        if (!ints_contain(kernel->trip.joined, join->field)) retire(run, &run->fields[join->field]);
}

static void take_sinks(Run *run, const Kernel *kernel) {
    for (int i = 0; i < kernel->code.sinks.count; i++) {
        Storage **sink = &run->fields[kernel->code.sinks.items[i]];
        Storage **joined = &run->fields[kernel->trip.joined.items[i]];
        retire(run, joined);
        *joined = *sink;
        *sink = NULL;
    }
}

// A trip that has gone too far is forgotten. What it started from is still there, so the next goes only up to the pass
// that stops the loop.
bool run_trip(Run *run, const Section *section, const Strategy *strategy, int64_t *end) {
    Choice choice = strategy->choice;
    const Specialized *code = choice.wanted.version->specialized;
    int64_t *made = &run->bindings.symbols[section->counter].i;
    choice.work.first_pass = *made;
    choice.work.passes = count_passes(run, section, strategy, *end - *made);
    if (!choice.work.passes) return false;
    retire_idle_joins(run, section, code->kernel);
    allocate_sinks(run, &choice);
    must(run, bindings_evaluate(&run->bindings, code->prologue, run->arena.error));
    launch_choice(run, &choice);
    if (code->code.trip->can_stop) must(run, run_settle(run, run->arena.error));
    if (code->code.trip->can_stop && run->report->passes_before_stop < choice.work.passes) {
        EACH (sink, code->kernel->code.sinks) retire(run, &run->fields[*sink]);
        *end = *made + run->report->passes_before_stop;
        return true;
    }
    take_sinks(run, code->kernel);
    *made += choice.work.passes;
    return true;
}
