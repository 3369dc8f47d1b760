// The life of a run, and what lasts from one execution to the next.
#include "exec/run.h"

#include "exec/transfer.h"
#include "scalar/passes.h"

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
    run->rebound = NEW_ARRAY(&run->arena, bool, input_field_count(graph));
    run->fields = NEW_ARRAY(&run->arena, Storage *, graph->fields.count);
    run->needed = NEW_ARRAY(&run->arena, bool, graph->fields.count);
    run->lent = NEW_ARRAY(&run->arena, Storage *, graph->fields.count);
    run->destinations = NEW_ARRAY(&run->arena, Array *, graph->outputs.count);
    run->field_capacity = graph->fields.count;
    run->strategies = NEW_ARRAY(&run->arena, Strategy, graph->sections.count);
}

static bool clear_faults(Run *run, Error *error) {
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
    ok = run->state && clear_faults(run, error);
    backend->leave(device);
    return ok;
}

Run *run_new(Program *program, Error *error) {
    if (!program->context->device) {
        error_set(error, STATUS_USAGE, "this program was compiled without a device, so it cannot run");
        return NULL;
    }
    Run *run = calloc(1, sizeof *run);
    if (!run) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&run->cancel_lock, NULL);
    run->program = program_retain(program);
    run->device = program->context->device;
    if (arena_try(&run->arena, error, initialize, run) && open_on_device(run, error)) return run;
    run_free(run);
    return NULL;
}

void run_drop_field(Run *run, int field) {
    storage_release(run->fields[field]);
    run->fields[field] = NULL;
}

// The fields of the inputs come first, and their copies on the device stay.
static void drop_computed_fields(Run *run) {
    for (int field = input_field_count(run->program->graph); field < run->field_capacity; field++)
        run_drop_field(run, field);
}

void run_drop_spares(Run *run) {
    while (run->spare.count) storage_release(run->spare.items[--run->spare.count]);
}

void run_free(Run *run) {
    if (!run) return;
    Error ignored;
    run_wait(run, &ignored);
    for (int field = 0; field < run->field_capacity; field++) run_drop_field(run, field);
    for (int i = 0; run->destinations && i < run->program->graph->outputs.count; i++)
        array_release(run->destinations[i]);
    storage_release(run->state);
    if (run->report) run->device->backend->release_mapped(run->device, run->report);
    run->device->backend->stream_close(run->device, &run->stream);
    bindings_destroy(&run->bindings);
    arena_free(&run->arena);
    program_release(run->program);
    pthread_mutex_destroy(&run->cancel_lock);
    free(run);
}

// --- Bindings

bool run_is_idle(const Run *run, Error *error) {
    return !run->in_flight ||
           error_set(error, STATUS_USAGE, "the run has been started, and has to be waited for first");
}

static bool check_host_memory(Run *run, const char *name, const Array *leaf, Error *error) {
    Residence residence = MEMORY_OF_HOST;
    if (leaf->storage->borrowed && array_bytes(leaf) && run->device->backend->locate &&
        !device_locate(run->device, leaf->storage->data, &residence, error))
        return false;
    return residence < MEMORY_OF_DEVICE ||
           error_set(error, STATUS_USAGE, "the array for '%s' is device memory, but was borrowed without a context",
                     name);
}

bool run_check_memory(Run *run, const char *name, const Array *array, Error *error) {
    for (int i = 0; i < array->count; i++)
        if (!run_check_memory(run, name, array->fields[i], error)) return false;
    if (!array->storage) return true;
    if (!array->storage->device) return check_host_memory(run, name, array, error);
    return array->storage->device == run->device ||
           error_set(error, STATUS_USAGE, "the array for '%s' is on the device of another context", name);
}

bool run_bind(Run *run, const char *name, Array *array, Error *error) {
    if (!run_check_memory(run, name, array, error)) return false;
    int input = run_is_idle(run, error) ? bindings_bind(&run->bindings, name, array, error) : -1;
    if (input < 0) return false;
    const View *view = &run->program->graph->inputs.items[input].array.view;
    for (int i = 0; i < view->type->leaves; i++) {
        run_drop_field(run, view->fields[i]);
        run->rebound[view->fields[i]] = true;
    }
    run->resolved = false;
    return true;
}

bool run_set(Run *run, const char *name, Scalar type, Number value, Error *error) {
    int symbol = run_is_idle(run, error) ? bindings_set(&run->bindings, name, type, value, error) : -1;
    if (symbol < 0) return false;
    run->touched[symbol] = true;
    run->resolved = false;
    return true;
}

// --- Starting

static void adopt_plan(Run *run, PlanCode *code) {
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
        run->profile.kernels = NEW_ARRAY(&run->arena, KernelTime, capacity);
        run->action_capacity = capacity;
    }
    run->code = code;
}

static void start(void *argument) {
    Run *run = argument;
    Error *error = run->arena.error;
    if (!run->resolved) {
        if (!bindings_bind_defaults(&run->bindings, error) || !bindings_resolve(&run->bindings, NEED_DATA, error))
            arena_unwind(&run->arena);
        PlanCode *code = program_plan(run->program, run->bindings.symbols, error);
        if (!code) arena_unwind(&run->arena);
        if (code != run->code) adopt_plan(run, code);
        run_lend_destinations(run);
        run->resolved = true;
    }
    run_skip_what_is_kept(run);
    run_actions(run);
    run_fill_destinations(run);
}

// Nothing that a failed execution computed can be trusted, but the run can be started again.
static void recover(Run *run) {
    Error ignored;
    run->device->backend->wait(run->device, &run->stream, &ignored);
    clear_faults(run, &ignored);
    while (run->parked.count) storage_release(run->parked.items[--run->parked.count]);
    run_begin_progress(run, 0);
    run_drop_spares(run);
    for (int field = 0; field < run->field_capacity; field++) run_drop_field(run, field);
    run->may_have_faulted = false;
}

bool run_start(Run *run, void *stream, Error *error) {
    Device *device = run->device;
    if (!run_is_idle(run, error) || !device->backend->enter(device, error)) return false;
    run->stream.handle = stream ? stream : run->stream.own;
    run->has_results = false;
    run_set_executing(run, true);
    run->in_flight = arena_try(&run->arena, error, start, run);
    if (!run->in_flight) {
        run_set_executing(run, false);
        recover(run);
    }
    device->backend->leave(device);
    return run->in_flight;
}

// --- Finishing

static bool report_cancellation(Error *error) {
    return error_set(error, STATUS_CANCELLED, "the run was cancelled");
}

bool run_settle(Run *run, Error *error) {
    if (!run->device->backend->wait(run->device, &run->stream, error)) return false;
    run->may_have_faulted = false;
    const RunReport *report = run->report;
    if (run->cancelled) return report_cancellation(error);
    if (!report->site) return true;
    int64_t form = report->site >> 32, number = (report->site & UINT32_MAX) - 1;
    const Site *site = run->code->forms[form / MODE_COUNT][form % MODE_COUNT].specialized->sites.items[number];
    return fault_report((Fault){site, number_load(site->culprit, &report->culprit), report->position},
                        run->bindings.symbols, error);
}

bool run_wait(Run *run, Error *error) {
    if (!run->in_flight) return true;
    Device *device = run->device;
    bool entered = device->backend->enter(device, error);
    run->has_results = entered && run_settle(run, error);
    if (run_set_executing(run, false) && run->has_results) run->has_results = report_cancellation(error);
    run->in_flight = false;
    if (run->has_results)
        run_drop_spares(run);
    else
        recover(run);
    if (entered) device->backend->leave(device);
    return run->has_results;
}
