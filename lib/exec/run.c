// The life of a run, and what lasts from one execution to the next.
#include "exec/run.h"

#include "exec/split/split.h"
#include "exec/transfer.h"

#include <stdlib.h>

int input_field_count(const Graph *graph) {
    int count = 0;
    EACH (input, graph->inputs) count += input->array.view.type->leaves;
    return count;
}

static void initialize(void *argument) {
    Run *run = argument;
    const Graph *graph = run->program->graph;
    bindings_init(&run->arena, &run->bindings, graph);
    run->touched = NEW_ARRAY(&run->arena, bool, graph->symbols.count);
    run->kept_for = NEW_ARRAY(&run->arena, Number, graph->symbols.count);
    run->input_fields = input_field_count(graph);
    run->rebound = NEW_ARRAY(&run->arena, bool, run->input_fields);
    run->fields = NEW_ARRAY(&run->arena, Storage *, graph->fields.count);
    run->needed = NEW_ARRAY(&run->arena, bool, graph->fields.count);
    run->lent = NEW_ARRAY(&run->arena, Storage *, graph->fields.count);
    run->destinations = NEW_ARRAY(&run->arena, Array *, graph->outputs.count);
    run->parts = NEW_ARRAY(&run->arena, int64_t *, graph->inputs.count);
    run->fingerprints = NEW_ARRAY(&run->arena, Fingerprint, graph->inputs.count);
    run->field_capacity = graph->fields.count;
    run->strategies = NEW_ARRAY(&run->arena, Strategy, graph->sections.count);
}

bool run_clear_faults(Run *run, Error *error) {
    *run->report = (RunReport){0};
    const Backend *backend = run->device->backend;
    return backend->zero(run->device, &run->stream, run->state->data, sizeof(RunState), error) &&
           backend->wait(run->device, &run->stream, error);
}

static bool open_on_device(Run *run, Error *error) {
    Device *device = run->device;
    const Backend *backend = device->backend;
    if (!backend->enter(device, error)) return false;
    bool ok = backend->stream_open(device, &run->stream, error) &&
              backend->allocate_mapped(device, sizeof(RunReport), (void **)&run->report, error);
    if (ok) run->state = storage_from_pool(device, sizeof(RunState), error);
    ok = run->state && run_clear_faults(run, error);
    backend->leave(device);
    return ok;
}

static bool share_with(Run *run, const Run *outer) {
    run->state = storage_retain(outer->state);
    run->report = outer->report;
    return true;
}

Run *run_new(Program *program, const Run *outer, Error *error) {
    if (!program->context->device) {
        error_set(error, STATUS_USAGE, "this program was compiled without a device, so it cannot run");
        return NULL;
    }
    if (!ranks_can_talk(&program->context->ranks, error)) return NULL;
    Run *run = calloc(1, sizeof *run);
    if (!run) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&run->cancel_lock, NULL);
    run->program = program_retain(program);
    run->device = program->context->device;
    if (arena_try(&run->arena, error, initialize, run) && (outer ? share_with(run, outer) : open_on_device(run, error)))
        return run;
    run_free(run);
    return NULL;
}

void run_drop_field(Run *run, int field) {
    storage_release(run->fields[field]);
    run->fields[field] = NULL;
}

// The fields of the inputs come first, and their copies on the device stay.
static void drop_computed_fields(Run *run) {
    for (int field = run->input_fields; field < run->field_capacity; field++) run_drop_field(run, field);
}

void run_drop_split(Run *run) {
    drop_computed_fields(run);
    split_free(run->split);
    run->split = NULL;
}

void run_drop_spares(Run *run) {
    while (run->spare.count) storage_release(run->spare.items[--run->spare.count]);
}

void run_free(Run *run) {
    if (!run) return;
    Error ignored;
    if (run->in_flight) run_finish(run, &ignored);
    split_free(run->split);
    EACH (densifier, run->densifiers) run_free(densifier->run);
    for (int field = 0; field < run->field_capacity; field++) run_drop_field(run, field);
    for (int i = 0; run->destinations && i < run->program->graph->outputs.count; i++)
        array_release(run->destinations[i]);
    storage_release(run->state);
    if (run->report && !run->program->is_routine) run->device->backend->release_mapped(run->device, run->report);
    run->device->backend->stream_close(run->device, &run->stream);
    bindings_destroy(&run->bindings);
    arena_free(&run->sent);
    arena_free(&run->arena);
    program_release(run->program);
    pthread_mutex_destroy(&run->cancel_lock);
    free(run);
}

// --- Params

bool run_is_idle(const Run *run, Error *error) {
    return !run->in_flight ||
           error_set(error, STATUS_USAGE, "the run has been started, and has to be waited for first");
}

static int find_symbol(const Run *run, const char *name, Error *error) {
    return run_is_idle(run, error) ? names_find_symbol(&run->program->names, name, error) : NO_NAME;
}

static void touch_symbol(Run *run, int symbol) {
    run->touched[symbol] = true;
    if (run->program->graph->symbols.items[symbol].is_real_part) run->touched[symbol + 1] = true;
    run->resolved = false;
}

bool run_set(Run *run, const char *name, Scalar type, Number value, Error *error) {
    int symbol = find_symbol(run, name, error);
    if (symbol == NO_NAME || !bindings_set(&run->bindings, symbol, type, value, error)) return false;
    touch_symbol(run, symbol);
    return true;
}

bool run_set_complex(Run *run, const char *name, const double parts[2], Error *error) {
    int symbol = find_symbol(run, name, error);
    if (symbol == NO_NAME || !bindings_set_complex(&run->bindings, symbol, parts, error)) return false;
    touch_symbol(run, symbol);
    return true;
}

bool run_unset(Run *run, const char *name, Error *error) {
    int symbol = find_symbol(run, name, error);
    if (symbol == NO_NAME) return false;
    bindings_unset(&run->bindings, symbol);
    touch_symbol(run, symbol);
    return true;
}

// --- Resetting

static void unset_all(Run *run) {
    const Bindings *bindings = &run->bindings;
    for (int i = 0; i < bindings->graph->symbols.count; i++) {
        const Symbol *symbol = &bindings->graph->symbols.items[i];
        if (bindings->was_set[i] == symbol->was_set && bindings->settings[i].u == symbol->value.u) continue;
        bindings_unset(&run->bindings, i);
        touch_symbol(run, i);
    }
}

static void unbind_all(Run *run) {
    const Graph *graph = run->program->graph;
    for (int i = 0; i < graph->inputs.count; i++)
        if (run->bindings.given[i] != graph->inputs.items[i].data) run_take_input(run, i, NULL, NULL);
    for (int i = 0; i < graph->outputs.count; i++) {
        array_release(run->destinations[i]);
        run->destinations[i] = NULL;
    }
}

// What follows from the defaults alone stays, unless the host program has been given a way to write it.
void run_reset(Run *run) {
    unset_all(run);
    unbind_all(run);
    if (run->split) run_drop_split(run);
    if (run->code) run_drop_results(run);
    for (int field = 0; field < run->field_capacity; field++)
        if (run->fields[field] && storage_origin(run->fields[field])->exported) run_drop_field(run, field);
    run->resolved = run->has_results = false;
}

// --- Plans

void run_adopt_plan(Run *run) {
    PlanCode *code = program_plan(run->program, run->bindings.symbols, run->arena.error);
    if (!code) arena_unwind(&run->arena);
    if (code == run->code) return;

    const Plan *plan = code->plan;
    drop_computed_fields(run);
    run->code = NULL;
    if (plan->graph.fields.count > run->field_capacity) {
        Storage **fields = NEW_ARRAY(&run->arena, Storage *, plan->graph.fields.count);
        run->needed = NEW_ARRAY(&run->arena, bool, plan->graph.fields.count);
        run->lent = NEW_ARRAY(&run->arena, Storage *, plan->graph.fields.count);
        run->fields = memcpy(fields, run->fields, (size_t)run->field_capacity * sizeof(Storage *));
        run->field_capacity = plan->graph.fields.count;
    }
    if (plan->actions.count + plan->kernels.count > run->action_capacity) {
        int capacity = plan->actions.count + plan->kernels.count;
        run->skipped = NEW_ARRAY(&run->arena, bool, capacity);
        run->rations = NEW_ARRAY(&run->arena, Ration, capacity);
        run->profile.kernels = NEW_ARRAY(&run->arena, KernelTime, capacity);
        run->action_capacity = capacity;
    }
    run->code = code;
}
