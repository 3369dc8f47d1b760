// The life of a run, and what lasts from one execution to the next.
#include "exec/run.h"

#include "device/nvtx.h"
#include "exec/ranges.h"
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
    for (int field = run->input_fields; field < run->field_capacity; field++) run_drop_field(run, field);
}

static void drop_split(Run *run) {
    drop_computed_fields(run);
    split_free(run->split);
    run->split = NULL;
}

void run_drop_spares(Run *run) {
    while (run->spare.count) storage_release(run->spare.items[--run->spare.count]);
}

static bool finish(Run *run, Error *error);

void run_free(Run *run) {
    if (!run) return;
    Error ignored;
    if (run->in_flight) finish(run, &ignored);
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
    if (run->split) drop_split(run);
    if (run->code) run_drop_results(run);
    for (int field = 0; field < run->field_capacity; field++)
        if (run->fields[field] && storage_origin(run->fields[field])->exported) run_drop_field(run, field);
    run->resolved = run->has_results = false;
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

static void resolve(Run *run) {
    Error *error = run->arena.error;
    if (!bindings_bind_defaults(&run->bindings, error) || !bindings_resolve(&run->bindings, NEED_DATA, error))
        arena_unwind(&run->arena);
    run_adopt_plan(run);
    run_lend_destinations(run);
    if (!run_choose_streaming(run, error)) arena_unwind(&run->arena);
    run->resolved = true;
}

static void execute_whole(Run *run) {
    if (run->split) drop_split(run);
    run_skip_what_is_kept(run);
    run_actions(run);
}

static void start(void *argument) {
    Run *run = argument;
    if (!run->resolved) resolve(run);
    if (!run_check_mapped_files(run, run->arena.error)) arena_unwind(&run->arena);
    run_refresh_inputs(run);
    int64_t all_fit = !run->streams;
    if (!ranks_least(ranks_of(run), &all_fit, 1, run->arena.error)) arena_unwind(&run->arena);
    run->streams = !all_fit;
    effects_begin(run);
    if (run->streams || ranks_are_many(ranks_of(run)))
        split_execute(run, run->streams);
    else
        execute_whole(run);
    run_fill_destinations(run);
}

// A file that has changed under an execution is the true cause of whatever else went wrong. But an error that the ranks
// have agreed on has to stay.
static bool blame_mapped_files(const Run *run, bool ok, Error *error) {
    bool may_blame = !run->program->is_routine && (ok || !error->is_agreed);
    return (!may_blame || run_check_mapped_files(run, error)) && ok;
}

// Nothing that a failed execution computed can be trusted, but the run can be started again.
static void recover(Run *run) {
    Error ignored;
    run->device->backend->wait(run->device, &run->stream, &ignored);
    clear_faults(run, &ignored);
    effects_end(run, &ignored);
    while (run->parked.count) storage_release(run->parked.items[--run->parked.count]);
    arena_free(&run->sent);
    run_begin_progress(run, 0);
    split_recover(run->split);
    run_drop_spares(run);
    for (int field = 0; field < run->field_capacity; field++) run_drop_field(run, field);
    run->bindings.passes_begun = 0;
    run->may_have_faulted = run->fault_needs_sizes = false;
}

// A routine is given the stream of its outer run, which has been checked.
static bool check_stream(const Run *run, void *stream, Error *error) {
    const Backend *backend = run->device->backend;
    return !stream || run->program->is_routine || !backend->check_stream ||
           backend->check_stream(run->device, stream, error);
}

static bool begin(Run *run, void *stream, void (*work)(void *), void *context, Error *error) {
    run->stream.handle = stream ? stream : run->stream.own;
    run->has_results = run->device_is_full = run->cannot_cooperate = false;
    run_set_executing(run, true);
    run->has_profiler = nvtx_attach();
    run->in_flight = arena_try(&run->arena, error, work, context);
    if (run->in_flight) return true;
    close_all_ranges(run);
    run_set_executing(run, false);
    recover(run);
    return blame_mapped_files(run, false, error);
}

bool run_start_with(Run *run, void *stream, void (*work)(void *), void *context, Error *error) {
    Device *device = run->device;
    if (!run_is_idle(run, error) || !device->backend->enter(device, error)) return false;
    bool started = check_stream(run, stream, error) && begin(run, stream, work, context, error);
    device->backend->leave(device);
    return started;
}

static void start_alone(void *argument) {
    Run *run = argument;
    resolve(run);
    run_refresh_inputs(run);
    execute_whole(run);
}

bool run_start_alone(Run *run, void *stream, Error *error) {
    return run_start_with(run, stream, start_alone, run, error);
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
    if (!run->in_flight) run->effects.done = 0;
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

bool run_report_unbound(const Run *run, int field, Error *error) {
    const Graph *graph = run->program->graph;
    const Node *join = &graph->nodes.items[graph->fields.items[field].node];
    const char *cause = graph->fields.items[field].is_stray
                            ? "has no value, since the run came to no step that binds it"
                            : "is first bound in a loop, and is used after that has run no passes";
    if (!run->bindings.passes_begun) return error_at(error, STATUS_FAULT, join->place, "'%s' %s", join->name, cause);
    long long pass = run->bindings.earlier_passes + run->bindings.passes_begun - 1;
    return error_at(error, STATUS_FAULT, join->place, "'%s' %s, in pass %lld", join->name, cause, pass);
}

bool run_settle(Run *run, Error *error) {
    if (!run->device->backend->wait(run->device, &run->stream, error)) return false;
    arena_free(&run->sent);
    run->may_have_faulted = run->fault_needs_sizes = false;
    const RunReport *report = run->report;
    if (run->cancelled) return run_report_cancellation(error);
    if (!report->site) return true;
    int64_t version = report->site >> 32;
    int64_t number = (report->site & UINT32_MAX) - 1;
    const Site *site = run->code->versions[version / MODE_COUNT][version % MODE_COUNT].specialized->sites.items[number];
    Fault fault = {site,
                   number_load(site->culprit, &report->culprit),
                   report->position,
                   report->passes_begun,
                   run->bindings.earlier_passes,
                   report->quoted};
    return fault_report(fault, run->bindings.symbols, error);
}

static bool finish(Run *run, Error *error) {
    Device *device = run->device;
    bool entered = device->backend->enter(device, error);
    run->has_results = blame_mapped_files(run, entered && run_settle(run, error) && effects_end(run, error), error);
    if (run_set_executing(run, false) && run->has_results) run->has_results = run_report_cancellation(error);
    run->in_flight = false;
    if (run->has_results)
        run_drop_spares(run);
    else
        recover(run);
    if (entered) device->backend->leave(device);
    return run->has_results;
}

// Waiting for a caller's stream would spoil a capture of it that has begun since the start. Any other failure here is
// met again by the wait.
static bool is_being_captured(const Run *run, Error *error) {
    Device *device = run->device;
    void *stream = run->stream.handle;
    if (stream == run->stream.own || stream == run->stream.blocking || !device->backend->enter(device, error))
        return false;
    bool is_refused = !check_stream(run, stream, error) && error->status == STATUS_USAGE;
    device->backend->leave(device);
    return is_refused;
}

bool run_wait(Run *run, Error *error) {
    return !run->in_flight || (!is_being_captured(run, error) && finish(run, error));
}
