// The life of a run, and what lasts from one execution to the next.
#include "exec/run.h"

#include "exec/footprint.h"
#include "exec/split/split.h"
#include "exec/transfer.h"
#include "scalar/passes.h"

#include <math.h>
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
    run->parts = NEW_ARRAY(&run->arena, int64_t *, graph->inputs.count);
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
    split_free(run->split);
    for (int field = 0; field < run->field_capacity; field++) run_drop_field(run, field);
    for (int i = 0; run->destinations && i < run->program->graph->outputs.count; i++)
        array_release(run->destinations[i]);
    storage_release(run->state);
    if (run->report && !run->program->is_routine) run->device->backend->release_mapped(run->device, run->report);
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

void run_take_input(Run *run, int input, Array *array) {
    array_release(run->bindings.inputs[input]);
    run->bindings.inputs[input] = array;
    run->parts[input] = NULL;
    const View *view = &run->program->graph->inputs.items[input].array.view;
    for (int i = 0; i < view->type->leaves; i++) {
        run_drop_field(run, view->fields[i]);
        run->rebound[view->fields[i]] = true;
    }
    run->resolved = false;
}

bool run_bind(Run *run, const char *name, Array *array, Error *error) {
    if (!run_check_memory(run, name, array, error)) return false;
    int input = run_is_idle(run, error) ? bindings_find_input(&run->bindings, name, error) : -1;
    Array *converted = input < 0 ? NULL : bindings_convert(&run->bindings, input, array, error);
    if (converted) run_take_input(run, input, converted);
    return converted != NULL;
}

bool run_set(Run *run, const char *name, Scalar type, Number value, Error *error) {
    int symbol = run_is_idle(run, error) ? bindings_set(&run->bindings, name, type, value, error) : -1;
    if (symbol < 0) return false;
    run->touched[symbol] = true;
    run->resolved = false;
    return true;
}

// --- Starting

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

static const Ranks *ranks_of(const Run *run) {
    return &run->program->context->ranks;
}

static bool takes_no_memory(const void *context, int field) {
    const Run *run = context;
    const Graph *graph = run->program->graph;
    if (field >= input_field_count(graph)) return run->lent[field];
    int input = graph->fields.items[field].node;
    return !target_is_gpu(&run->device->target) ||
           array_leaf(run->bindings.inputs[input], field - graph->nodes.items[input].first_field)->storage->device;
}

// A plan that may fit is tried as it is.
static bool surely_overflows(const Run *run) {
    double capacity = pool_capacity(run->device) * ranks_count(ranks_of(run));
    return isfinite(capacity) &&
           footprint_least(run->code->plan, run->bindings.symbols, takes_no_memory, run) > capacity;
}

static void resolve(Run *run) {
    Error *error = run->arena.error;
    if (!bindings_bind_defaults(&run->bindings, error) || !bindings_resolve(&run->bindings, NEED_DATA, error))
        arena_unwind(&run->arena);
    run_adopt_plan(run);
    run_lend_destinations(run);
    run->streams = run->program->context->fewest_slabs || surely_overflows(run);
    run->resolved = true;
}

static void execute_whole(Run *run) {
    if (run->split) drop_computed_fields(run);
    split_free(run->split);
    run->split = NULL;
    run_skip_what_is_kept(run);
    run_actions(run);
}

static void start(void *argument) {
    Run *run = argument;
    if (!run->resolved) resolve(run);
    int64_t all_fit = !run->streams;
    if (!ranks_least(ranks_of(run), &all_fit, 1, run->arena.error)) arena_unwind(&run->arena);
    run->streams = !all_fit;
    if (run->streams || ranks_are_many(ranks_of(run)))
        split_execute(run, run->streams);
    else
        execute_whole(run);
    run_fill_destinations(run);
}

// Nothing that a failed execution computed can be trusted, but the run can be started again.
static void recover(Run *run) {
    Error ignored;
    run->device->backend->wait(run->device, &run->stream, &ignored);
    clear_faults(run, &ignored);
    while (run->parked.count) storage_release(run->parked.items[--run->parked.count]);
    run_begin_progress(run, 0);
    split_recover(run->split);
    run_drop_spares(run);
    for (int field = 0; field < run->field_capacity; field++) run_drop_field(run, field);
    run->may_have_faulted = false;
}

bool run_start_with(Run *run, void *stream, void (*work)(void *), void *context, Error *error) {
    Device *device = run->device;
    if (!run_is_idle(run, error) || !device->backend->enter(device, error)) return false;
    run->stream.handle = stream ? stream : run->stream.own;
    run->has_results = run->device_is_full = false;
    run_set_executing(run, true);
    run->in_flight = arena_try(&run->arena, error, work, context);
    if (!run->in_flight) {
        run_set_executing(run, false);
        recover(run);
    }
    device->backend->leave(device);
    return run->in_flight;
}

// Ranks end together, so none of them may hear of a cancellation after they have agreed.
static bool start_on_all_ranks(Run *run, void *stream, Error *error) {
    bool started = run_start_with(run, stream, start, run, error);
    if (!ranks_are_many(ranks_of(run))) return started;
    if (ranks_agree(ranks_of(run), started && run_wait(run, error), error)) return true;
    run->has_results = false;
    split_recover(run->split);
    return false;
}

// Streaming cannot help a CPU that has no limit. Ranks have to agree on this too.
static bool should_stream_instead(const Run *run, const Error *error) {
    if (error->status != STATUS_MEMORY) return false;
    bool is_limited = isfinite(pool_capacity(run->device)) && (run->device_is_full || ranks_are_many(ranks_of(run)));
    enum { HAVE_NOT_TRIED, HAVE_NO_LIMIT, QUESTIONS };
    int64_t all[QUESTIONS] = {!run->streams && run->resolved, !is_limited};
    Error ignored;
    return ranks_least(ranks_of(run), all, QUESTIONS, &ignored) && all[HAVE_NOT_TRIED] && !all[HAVE_NO_LIMIT];
}

bool run_start(Run *run, void *stream, Error *error) {
    if (start_on_all_ranks(run, stream, error)) return true;
    if (!should_stream_instead(run, error)) return false;
    run->streams = true;
    if (start_on_all_ranks(run, stream, error)) return true;
    run->resolved = false; // there may be more room next time
    return false;
}

// --- Finishing

bool run_report_cancellation(Error *error) {
    return error_set(error, STATUS_CANCELLED, "the run was cancelled");
}

bool run_settle(Run *run, Error *error) {
    if (!run->device->backend->wait(run->device, &run->stream, error)) return false;
    run->may_have_faulted = false;
    const RunReport *report = run->report;
    if (run->cancelled) return run_report_cancellation(error);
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
    if (run_set_executing(run, false) && run->has_results) run->has_results = run_report_cancellation(error);
    run->in_flight = false;
    if (run->has_results)
        run_drop_spares(run);
    else
        recover(run);
    if (entered) device->backend->leave(device);
    return run->has_results;
}
