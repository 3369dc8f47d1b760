// Running a routine. It is a program like any other, with a run of its own that is handed its symbols and its memory.
#include "exec/split/state.h"

void routine_ready(Scope *scope, const Routine *routine) {
    Split *split = scope->split;
    if (split->routines[routine->number]) return;
    Program *program = program_routine(split->run->program, split->code, routine, scope->arena.error);
    ensure(scope, program && (split->routines[routine->number] = run_new(program, split->run, scope->arena.error)));
}

typedef struct {
    Run *run;
    const Routine *routine;
    const Number *symbols;
    Storage **inputs;
} Call;

static void begin(void *argument) {
    const Call *call = argument;
    Run *run = call->run;
    memcpy(run->bindings.symbols, call->symbols, (size_t)call->routine->graph.symbols.count * sizeof(Number));
    run_adopt_plan(run);
    for (int i = 0; i < call->routine->inputs.count; i++) {
        run->fields[call->routine->inputs.items[i].inner] = call->inputs[i];
        call->inputs[i] = NULL;
    }
    run_actions(run);
}

bool routine_start(Split *split, const Routine *routine, Storage **inputs, Error *error) {
    Call call = {split->routines[routine->number], routine, split->slab.symbols, inputs};
    // A round counts its own passes from 0.
    int64_t passes_begun = split->run->bindings.passes_begun;
    call.run->bindings.passes_begun = passes_begun > 0;
    call.run->bindings.earlier_passes = MAX(passes_begun - 1, 0);
    return run_start_with(call.run, split->run->stream.handle, begin, &call, error);
}

bool routine_finish(Split *split, const Routine *routine, Storage **outputs, Error *error) {
    Run *run = split->routines[routine->number];
    if (!run_wait(run, error)) return false;
    if (split->run->cancelled) return run_report_cancellation(error); // its kernels may have stopped short
    for (int i = 0; i < routine->outputs.count; i++)
        put(&outputs[i], storage_retain(run->fields[routine->outputs.items[i].inner]));
    for (int field = 0; field < run->field_capacity; field++) run_drop_field(run, field);
    return true;
}
