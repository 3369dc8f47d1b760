// Running one phase: gather what it reads anywhere, ask for its halos, sweep its rows, and combine its folds.
#include "exec/split/state.h"

static const Field *field_at(const Job *job, int field) {
    return &job->split->plan->graph.fields.items[field];
}

static int64_t element_count(const Job *job, const Shape *shape) {
    return shape_count(shape, 0, shape->rank, job->split->slab.symbols);
}

// --- Whole fields

Storage *whole_of(const Job *job, int field) {
    int i = 0;
    while (job->phase->wholes.items[i] != field) i++;
    return job->wholes[i];
}

static void gather_wholes(Job *job) {
    IntVec fields = job->phase->wholes;
    job->wholes = new_slots(job->scope, fields.count);
    for (int i = 0; i < fields.count; i++)
        gather_whole(job->scope, bound_piece(job->scope, fields.items[i]), job->phase->last, true, &job->wholes[i]);
}

Storage *fixed_band_of(const Job *job, const Port *port) {
    int i = 0;
    while (job->phase->fixed_bands.items[i].band.first != port->band.first) i++;
    return job->fixed_bands[i];
}

static void gather_fixed_bands(Job *job) {
    Scope *scope = job->scope;
    PortVec ports = job->phase->fixed_bands;
    job->fixed_bands = new_slots(scope, ports.count);
    for (int i = 0; i < ports.count; i++) {
        RowRange ranges[2];
        port_ranges(job, &ports.items[i], &(Slab){0}, ranges);
        gather_ranges(scope, bound_piece(scope, ports.items[i].subject), range_for_all(scope, ranges[0]),
                      job->phase->last, true, &job->fixed_bands[i]);
    }
}

void set_whole(Job *job, int field, Storage *storage) {
    const Field *info = field_at(job, field);
    Piece *piece = piece_new(job->scope, info->type, element_count(job, &info->shape), false);
    set_piece(job->split, field, piece);
    size_t bytes = piece_bytes(piece, piece->held.range);
    piece->held.storage =
        job->split->streams ? allocate_for(job->scope, job->phase->last, false, bytes) : storage_retain(storage);
    if (job->split->streams)
        copy_one(job->scope, (Copy){address_in(piece->held.storage, 0), address_in(storage, 0), bytes});
}

// --- Results in rows

// The caller's memory on the host for an output, if this is its last value and all of it is this rank's.
static Storage *destination_for(const Job *job, int field, size_t bytes) {
    const Run *run = job->split->run;
    const Graph *graph = run->program->graph;
    if (job->split->depth || ranks_are_many(job->split->ranks)) return NULL;
    for (int i = 0; i < graph->outputs.count; i++) {
        const View *view = &graph->outputs.items[i].view;
        for (int leaf = 0; run->destinations[i] && leaf < view->type->leaves; leaf++) {
            const Array *part = array_leaf(run->destinations[i], leaf);
            if (view->fields[leaf] == field && !part->storage->device && array_bytes(part) == bytes)
                return storage_retain(part->storage);
        }
    }
    return NULL;
}

static void begin_result(Job *job, const Port *port, Piece **result) {
    int64_t length = port->kind == PORT_ROWS ? row_length(job, port) : 0;
    Piece *piece = *result = piece_new(job->scope, field_at(job, port->subject)->type, job->needs.rows * length, true);
    for (int rank = 0, ranks = ranks_count(job->split->ranks); rank < ranks; rank++)
        piece->owners[rank + 1] = share_of(job->needs.rows, rank, ranks).end * length;
    piece->held.range = piece_share(piece, job->split->ranks->rank);
    if (job->phase->updated) start_from_old_rows(job, port, piece);
    if (port->kind != PORT_ROWS || !job->split->streams || job->phase->updated) return;
    size_t bytes = piece_bytes(piece, piece->held.range);
    piece->held.storage = destination_for(job, port->subject, bytes);
    piece->is_writable = !piece->held.storage;
    if (!piece->held.storage) piece->held.storage = allocate_for(job->scope, job->phase->last, false, bytes);
}

// Each rank keeps what it has selected, and a phase that reads that evens it out.
static void place_selected(Job *job, Piece *piece) {
    const Ranks *ranks = job->split->ranks;
    ensure(job->scope, ranks_gather(ranks, &piece->held.range.end, 1, piece->owners + 1, job->scope->arena.error));
    for (int rank = 0; rank < ranks_count(ranks); rank++) piece->owners[rank + 1] += piece->owners[rank];
    piece->held.range = piece_share(piece, ranks->rank);
    piece->count = piece->owners[ranks_count(ranks)];
}

static void run_in_slabs(Job *job) {
    const Phase *phase = job->phase;
    PortVec outputs = phase->main->outputs;
    const Ranks *ranks = job->split->ranks;
    job->wanted = phase->updated ? band_rows(job, *phase->updated) : (RowRange){0, job->needs.rows};
    job->own = rows_of_rank(job, ranks->rank);
    job->folded = new_slots(job->scope, phase->accumulators.count);
    job->fresh = new_slots(job->scope, phase->accumulators.count);
    job->results = new_piece_slots(job->scope, outputs.count);
    request_rows(job);
    if (phase->totals && ranks_are_many(ranks)) {
        sweep_rows(job, phase->totals);
        fold_across_ranks(job, true);
    }
    for (int i = 0; i < outputs.count; i++)
        if (outputs.items[i].kind != PORT_FRESH) begin_result(job, &outputs.items[i], &job->results[i]);
    sweep_rows(job, phase->main);
    fold_across_ranks(job, false);
    finish_partials(job);
    for (int i = 0; i < outputs.count; i++) {
        if (outputs.items[i].kind == PORT_SELECTED) place_selected(job, job->results[i]);
        if (job->results[i]) set_piece(job->split, outputs.items[i].subject, piece_retain(job->results[i]));
    }
}

// --- Histories

static void add_frames(Job *job, const Kernel *kernel) {
    Scope *scope = job->scope;
    const Node *step = job->phase->last;
    Storage **frame = new_slots(scope, 1);
    int64_t count = element_count(job, &step->domain);
    RowRange *wanted = range_for_all(scope, (RowRange){0, count});
    for (int i = 0; i < kernel->reads.count; i++) {
        Piece **history = &job->split->pieces[kernel->writes.items[i]];
        if (!*history) *history = piece_new(scope, field_at(job, kernel->writes.items[i])->type, 0, false);
        gather_ranges(scope, bound_piece(scope, kernel->reads.items[i]), wanted, step, false, frame);
        RowRange range = piece_extend(scope, *history, step, count);
        (*history)->count = range.end;
        copy_one(scope, (Copy){address_of(&(*history)->held, (*history)->type, range.first), address_in(*frame, 0),
                               piece_bytes(*history, range)});
    }
}

// --- The phase

static int most_ports(int most, const Routine *routine) {
    return routine ? MAX(most, MAX(routine->inputs.count, routine->outputs.count)) : most;
}

Needs needs_in_hand(Split *split, Arena *arena, const Phase *phase) {
    slab_bindings_take(&split->slab, split->code->split, split->run->bindings.symbols, true);
    return split->streams && phase->kind == PHASE_SPLIT
               ? phase_needs(arena, split->run->program, split->code, phase, &split->slab)
               : phase_reach(arena, split->code->split, phase, &split->slab);
}

typedef struct {
    const Kernel *kernel;
    int64_t passes;
    bool takes_over;
} Request;

static void run_job(Scope *scope, void *argument) {
    const Request *request = argument;
    Split *split = scope->split;
    const Phase *phase = request->kernel->phase;
    Job job = {scope,
               split,
               phase,
               &split->traffic.phases[request->kernel - split->plan->kernels.items],
               .hands_over = request->passes > 0,
               .takes_over = request->takes_over};
    double start = now_ms();
    split->slab.symbols[split->code->split->first_slab_symbol + SLAB_PASSES].i = request->passes;
    job.needs = needs_in_hand(split, &scope->arena, phase);
    job.halo = MIN(job.needs.reach * MAX(request->passes, 1), job.needs.rows);
    job.slab_rows = rows_in_a_slab(split, &job.needs);
    int ports = most_ports(0, phase->main);
    EACH (partial, phase->partials) ports = most_ports(most_ports(ports, partial->combine), partial->finish);
    job.operands = new_slots(scope, ports);
    gather_wholes(&job);
    gather_fixed_bands(&job);
    if (phase->kind == PHASE_HISTORY) add_frames(&job, request->kernel);
    if (phase->kind == PHASE_WHOLE) run_without_rows(&job, phase->main, job.operands);
    if (phase->kind == PHASE_SPLIT) run_in_slabs(&job);
    job.time->slabs += phase->kind != PHASE_SPLIT;
    job.time->ms += now_ms() - start;
}

void run_phase(Scope *outer, const Kernel *kernel, int64_t passes, bool takes_over) {
    ensure(outer, in_scope(outer->split, run_job, &(Request){kernel, passes, takes_over}, outer->arena.error));
}
