// The life of a run's split state, and one execution from its inputs to its results.
#include "exec/split/state.h"

#include "exec/footprint.h"
#include "support/memory.h"

#include <stdlib.h>

enum { CREW = 3 };

typedef struct {
    Scope scope;
    void (*work)(Scope *scope, void *context);
    void *context;
} Scoped;

static void do_work(void *argument) {
    Scoped *scoped = argument;
    scoped->work(&scoped->scope, scoped->context);
}

bool in_scope(Split *split, void (*work)(Scope *scope, void *context), void *context, Error *error) {
    Scoped scoped = {{.split = split}, work, context};
    bool ok = arena_try(&scoped.scope.arena, error, do_work, &scoped);
    arena_free(&scoped.scope.arena);
    return ok;
}

// --- Coming and going

static void drop_pieces(Split *split, int first) {
    for (int field = first; split->pieces && field < split->plan->graph.fields.count; field++)
        set_piece(split, field, NULL);
}

void split_recover(Split *split) {
    if (!split) return;
    Error ignored;
    for (int i = 0; i < split->code->split->routines.count; i++) {
        if (!split->routines[i]) continue;
        run_wait(split->routines[i], &ignored);
        for (int field = 0; field < split->routines[i]->field_capacity; field++)
            run_drop_field(split->routines[i], field);
    }
    drop_pieces(split, 0);
    drop_host_spares(split);
}

void split_free(Split *split) {
    if (!split) return;
    const Backend *backend = split->device->backend;
    for (int i = 0; split->routines && i < split->code->split->routines.count; i++) run_free(split->routines[i]);
    drop_pieces(split, 0);
    EACH (large, split->large) storage_release(large->storage);
    workers_free(split->crew);
    backend->stream_close(split->device, &split->up);
    backend->stream_close(split->device, &split->down);
    if (split->pinned) backend->release_mapped(split->device, split->pinned);
    arena_free(&split->arena);
    free(split);
}

static void initialize(void *argument) {
    Split *split = argument;
    Arena *arena = &split->arena;
    const Backend *backend = split->device->backend;
    split->pieces = NEW_ARRAY(arena, Piece *, split->plan->graph.fields.count);
    split->routines = NEW_ARRAY(arena, Run *, split->code->split->routines.count);
    split->traffic.phases = NEW_ARRAY(arena, PhaseTime, split->plan->kernels.count);
    split->large.capacity = 2 * split->plan->graph.fields.count;
    split->large.items = NEW_ARRAY(arena, HostBlock, split->large.capacity);
    slab_bindings_init(arena, &split->slab, split->code->split);
    split->crew = workers_new(CREW);
    if (!(split->crew || error_no_memory(arena->error)) ||
        !backend->stream_open(split->device, &split->up, arena->error) ||
        !backend->stream_open(split->device, &split->down, arena->error))
        arena_unwind(arena);
}

// Also drops the previous results, which are in the way.
static Split *state_for(Run *run) {
    Error *error = run->arena.error;
    SplitCode *code = program_split(run->program, run->bindings.symbols, error);
    if (!code) arena_unwind(&run->arena);
    for (int field = 0; field < run->field_capacity; field++) run_drop_field(run, field);
    if (run->split && run->split->code == code) {
        drop_pieces(run->split, run->input_fields);
        return run->split;
    }
    split_free(run->split);
    Split *split = run->split = malloc(sizeof *split);
    if (split) *split = (Split){run, run->device, ranks_of(run), code, .plan = code->split->plan};
    if (split ? arena_try(&split->arena, error, initialize, split) : error_no_memory(error)) return split;
    split_free(split);
    run->split = NULL;
    arena_unwind(&run->arena);
}

const Traffic *split_traffic(const Split *split) {
    return &split->traffic;
}

// --- Whether it can stream

static void check_host_room(Scope *scope, const Kernel *kernel, const Needs *needs) {
    const Split *split = scope->split;
    const Node *step = kernel->phase->last;
    double bytes = 0;
    EACH (port, kernel->phase->main->outputs)
        if (port->kind == PORT_ROWS && needs->rows)
            bytes += (double)field_bytes(split->plan, port->subject, split->slab.symbols);
    bytes /= ranks_count(split->ranks);
    if (bytes >= 1 && (!host_has_room((size_t)bytes) || host_is_too_small(bytes))) {
        error_at(scope->arena.error, STATUS_MEMORY, step->place,
                 "out of memory: the result of step '%s' needs %s, which neither the device nor the host has",
                 step->name, format_bytes(bytes).text);
        arena_unwind(&scope->arena);
    }
}

static void check_phase(Scope *scope, const Kernel *kernel) {
    Split *split = scope->split;
    const Phase *phase = kernel->phase;
    if (!phase->main) return;
    Needs needs = phase_needs(&scope->arena, split->run->program, split->code, phase, &split->slab);
    const char *obstacle =
        obstacle_to_streaming(&scope->arena, split->code->split, phase, &needs, split->slab.symbols, split->room);
    if (obstacle) {
        error_at(scope->arena.error, STATUS_MEMORY, phase->last->place,
                 "out of memory: step '%s' cannot be streamed, since %s. It needs %s, and %s leaves %s",
                 phase->last->name, obstacle, format_bytes(least_room(&needs)).text,
                 split->device->pool.limit ? "the memory limit" : split->device->target.name,
                 format_bytes(split->room).text);
        arena_unwind(&scope->arena);
    }
    check_host_room(scope, kernel, &needs);
}

// A phase that may never run, or whose sizes only running can tell, fails when its time comes.
static void check_phases(Scope *scope) {
    Split *split = scope->split;
    const Plan *plan = split->plan;
    const Number *symbols = split->run->bindings.symbols;
    drop_pieces(split, 0);
    split->room = pool_room(split->device);
    slab_bindings_take(&split->slab, split->code->split, symbols, false);
    EACH (action, plan->actions) {
        if (action->kind == ACTION_LAUNCH) check_phase(scope, &plan->kernels.items[action->subject]);
        if (action->kind == ACTION_ENTER && !section_is_certain(plan, action->subject, symbols))
            action = &plan->actions.items[plan->sections[action->subject].leave];
    }
}

// --- Executing

// The rows that were uploaded stay until the input changes. What was gathered does not, since only a rank
// itself knows whether it has been.
static void take_input(Scope *scope, int field) {
    Split *split = scope->split;
    Run *run = split->run;
    const Graph *graph = run->program->graph;
    int input = graph->fields.items[field].node;
    const Array *leaf = run_input_leaf(run, field);
    const int64_t *starts = run->parts[input];
    const Piece *known = split->pieces[field];
    if (known && !run->rebound[field] && !(known->is_split && known->gathered)) return;
    Piece *piece = piece_new(scope, leaf->scalar, array_count(leaf), starts != NULL);
    set_piece(split, field, piece);
    run->rebound[field] = false;
    piece->held.storage = storage_retain(leaf->storage);
    if (!starts) return;
    for (int rank = 0; rank <= split->ranks->ranks; rank++)
        piece->owners[rank] = starts[rank] * (piece->count / MAX(leaf->extent.sizes[0], 1));
    piece->held.range = piece_share(piece, split->ranks->rank);
}

// With several ranks, a result is gathered only once it is asked for.
static void leave_results(Scope *scope) {
    const Run *run = scope->split->run;
    const Graph *graph = run->program->graph;
    bool alone = !ranks_are_many(scope->split->ranks);
    for (int i = 0; i < graph->outputs.count; i++) {
        View *view = &graph->outputs.items[i].view;
        for (int leaf = 0; leaf < view->type->leaves; leaf++) bound_piece(scope, view->fields[leaf]);
        if (alone || run->destinations[i]) gather_view(scope, view);
    }
    EACH (kept, graph->kept)
        if (alone) gather_view(scope, &kept->view);
}

static void execute(Scope *scope, UNUSED void *context) {
    Split *split = scope->split;
    ensure(scope, split->device->backend->catch_up(split->device, &split->run->stream, scope->arena.error));
    PhaseTime *times = memset(split->traffic.phases, 0, (size_t)split->plan->kernels.count * sizeof *times);
    split->traffic = (Traffic){split->streams, .plan = split->plan, .phases = times};
    if (ranks_are_many(split->ranks)) check_same_problem(scope);
    if (split->streams) check_phases(scope);
    ensure(scope, !split->streams || run_check_room_for_results(split->run, &scope->arena));
    for (int field = 0; field < split->run->input_fields; field++) take_input(scope, field);
    split_actions(scope);
    leave_results(scope);
    drop_host_spares(split);
}

void split_execute(Run *run, bool streams) {
    Split *split = state_for(run);
    split->streams = streams;
    if (!in_scope(split, execute, NULL, run->arena.error)) arena_unwind(&run->arena);
}
