// The two ends of an execution. Starting resolves the sizes and queues the work; finishing waits, and reports any
// fault.
//
// A start that runs out of device memory is made once more, streamed. After any failure the run can be started again.
#include "exec/run.h"

#include "device/nvtx.h"
#include "exec/ranges.h"
#include "exec/split/split.h"
#include "scalar/passes.h"

#include <math.h>

// --- Starting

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
    if (run->split) run_drop_split(run);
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
    run_clear_faults(run, &ignored);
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
    const Node *join = graph_producer(graph, field);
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

bool run_finish(Run *run, Error *error) {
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
    return !run->in_flight || (!is_being_captured(run, error) && run_finish(run, error));
}
