// Runs a routine over a rank's rows, a chunk at a time.
//
// If they fit the device they are one chunk, or else an interior, which runs while the halos travel, and two edges.
// If they stream, three chunks are in hand at once: one comes in, one is computed, and one goes out.
#include "exec/split/state.h"

#include <math.h>

enum {
    CHUNK_BYTES = 128 << 20, // more would only lengthen the time in which the pipeline fills and drains
    ALIGNED_ROWS = 256,
};

typedef struct {
    Slab slab;
    Storage **inputs, **outputs;
    int64_t *selected; // by output
} Chunk;

typedef struct {
    Job *job;
    const Routine *routine;
    Chunk chunks[3];
    CopyVec uploads, downloads;
    int64_t core_rows;
} Sweep;

// --- In

static Storage *rows_in_place(Job *job, const Piece *piece, RowRange range) {
    const Window *window = range_length(range) ? find_window(NULL, piece, range) : NULL;
    if (!window || !is_usable(job->split, window->storage, piece->type)) return NULL;
    return view_of(job->scope, window->storage, piece_bytes(piece, (RowRange){window->range.first, range.first}));
}

static void load_rows(Sweep *s, const Slab *slab, const Port *port, Storage **slot) {
    Job *job = s->job;
    const Piece *piece = bound_piece(job->scope, port->subject);
    RowRange ranges[2];
    int count = port_ranges(job, port, slab, ranges);
    put(slot, count == 1 ? rows_in_place(job, piece, ranges[0]) : NULL);
    if (*slot) return;
    size_t bytes = piece_bytes(piece, ranges[0]) + (count > 1 ? piece_bytes(piece, ranges[1]) : 0);
    *slot = allocate_for(job->scope, job->phase->last, true, bytes);
    for (size_t i = 0, offset = 0; i < (size_t)count; i++) {
        add_copies(job->scope, &s->uploads, &job->ghosts, piece, ranges[i], address_in(*slot, offset));
        offset += piece_bytes(piece, ranges[i]);
    }
}

static void load(Sweep *s, Chunk *chunk, RowRange core) {
    chunk->slab = slab_around(s->job, core);
    for (int i = 0; i < s->routine->inputs.count; i++)
        if (port_moves(&s->routine->inputs.items[i]))
            load_rows(s, &chunk->slab, &s->routine->inputs.items[i], &chunk->inputs[i]);
}

// --- Through

static void prepare(Sweep *s, Chunk *chunk) {
    Job *job = s->job;

    bind_slab(job, &chunk->slab);
    for (int i = 0; i < s->routine->inputs.count; i++)
        if (!port_moves(&s->routine->inputs.items[i]))
            put(&chunk->inputs[i], port_operand(job, &s->routine->inputs.items[i]));
    job->time->slabs++;
}

static void take_partials(Sweep *s, Chunk *chunk) {
    Job *job = s->job;
    PortVec ports = s->routine->outputs;
    for (int i = 0; i < ports.count; i++) {
        if (ports.items[i].kind != PORT_FRESH) continue;
        put(&job->fresh[ports.items[i].subject], chunk->outputs[i]);
        chunk->outputs[i] = NULL;
    }
    for (int i = 0; i < ports.count; i++)
        if (ports.items[i].kind == PORT_SELECTED)
            copy_one(job->scope, (Copy){{&chunk->selected[i], false},
                                        address_in(job->fresh[ports.items[i].count], 0),
                                        sizeof *chunk->selected});
    fold_fresh(job);
}

// --- Out

static void store_selected(Sweep *s, Piece *result, Storage *output, int64_t count) {
    Job *job = s->job;
    if (!job->split->streams) {
        result->held = (Window){storage_retain(output), {0, count}};
        return;
    }
    RowRange range = piece_extend(job->scope, result, job->phase->last, count);
    PUSH(&job->scope->arena, s->downloads,
         (Copy){address_of(&result->held, result->type, range.first), address_in(output, 0),
                piece_bytes(result, range)});
}

// The first chunk that stays on the device has all the rank's rows, and later ones only mend its edges.
static void store_rows(Sweep *s, const Slab *slab, const Port *port, Piece *result, Storage *output) {
    Job *job = s->job;
    int64_t length = row_length(job, port);
    RowRange core = range_scaled(slab->core, length);
    size_t offset = piece_bytes(result, (RowRange){0, slab->core_offset * length});
    if (!result->held.storage)
        result->held.storage =
            view_of(job->scope, output, offset - piece_bytes(result, (RowRange){result->held.range.first, core.first}));
    else
        PUSH(&job->scope->arena, s->downloads,
             (Copy){address_of(&result->held, result->type, core.first), address_in(output, offset),
                    piece_bytes(result, core)});
}

static void store(Sweep *s, Chunk *chunk) {
    for (int i = 0; i < s->routine->outputs.count; i++) {
        const Port *port = &s->routine->outputs.items[i];
        if (port->kind == PORT_ROWS) store_rows(s, &chunk->slab, port, s->job->results[i], chunk->outputs[i]);
        if (port->kind == PORT_SELECTED) store_selected(s, s->job->results[i], chunk->outputs[i], chunk->selected[i]);
    }
}

static void empty(const Sweep *s, Chunk *chunk) {
    for (int i = 0; i < s->routine->inputs.count; i++) put(&chunk->inputs[i], NULL);
    for (int i = 0; i < s->routine->outputs.count; i++) put(&chunk->outputs[i], NULL);
}

// --- Rows that stay on the device

// Those that come from the host are uploaded once, and not again for each phase.
static void bring_near(Job *job, const Port *port) {
    Piece *piece = bound_piece(job->scope, port->subject);
    RowRange ranges[2];
    port_ranges(job, port, &(Slab){job->own.first, range_length(job->own), .core = job->own}, ranges);
    RowRange range = ranges[0];
    // Bands of one field overlap, and would otherwise take turns in being uploaded.
    if (piece->near.storage && range_length(range_overlap(range, piece->near.range)))
        range = (RowRange){MIN(range.first, piece->near.range.first), MAX(range.end, piece->near.range.end)};
    const Window *window = find_window(NULL, piece, range);
    if (!window || is_usable(job->split, window->storage, piece->type) || (piece->is_split && piece->gathered)) return;
    Storage **slot = new_slots(job->scope, 1);
    *slot = allocate_for(job->scope, job->phase->last, true, piece_bytes(piece, range));
    copy_one(job->scope,
             (Copy){address_in(*slot, 0), address_of(window, piece->type, range.first), piece_bytes(piece, range)});
    put(&piece->near.storage, storage_retain(*slot));
    piece->near.range = range;
}

static void hand_over(const Sweep *s) {
    EACH (port, s->routine->inputs)
        if (port->kind == PORT_ROWS && is_handed_over(s->job, port))
            put(&s->job->split->pieces[port->subject]->held.storage, NULL);
}

static bool needs_ghosts(const Sweep *s) {
    EACH (port, s->routine->inputs) {
        if (port->kind == PORT_BAND) return true;
        RowRange own = port->kind == PORT_ROWS ? range_scaled(s->job->own, row_length(s->job, port)) : (RowRange){0};
        if (port->kind == PORT_ROWS && !find_window(NULL, s->job->split->pieces[port->subject], own)) return true;
    }
    return false;
}

static void run_chunk(Sweep *s, RowRange core, bool is_interior) {
    Job *job = s->job;
    Chunk *chunk = s->chunks;
    Error *error = job->scope->arena.error;
    if (!is_interior || needs_ghosts(s)) trade_finish(job->halos);
    load(s, chunk, core);
    copy_all(job->scope, &s->uploads);
    if (is_interior) hand_over(s);
    prepare(s, chunk);
    ensure(job->scope, routine_start(job->split, s->routine, chunk->inputs, error));
    trade_finish(job->halos);
    ensure(job->scope, routine_finish(job->split, s->routine, chunk->outputs, error));
    take_partials(s, chunk);
    store(s, chunk);
    copy_all(job->scope, &s->downloads);
    empty(s, chunk);
}

static void sweep_in_place(Sweep *s) {
    Job *job = s->job;
    EACH (port, s->routine->inputs)
        if (port_moves(port)) bring_near(job, port);
    RowRange own = job->own;
    RowRange interior = own;
    bool overlaps = overlaps_exchange(job);
    if (overlaps && (job->phase->wraps || own.first > 0)) interior.first += job->halo;
    if (overlaps && (job->phase->wraps || own.end < job->needs.rows)) interior.end -= job->halo;
    run_chunk(s, interior, overlaps);
    if (interior.first > own.first) run_chunk(s, (RowRange){own.first, interior.first}, false);
    if (interior.end < own.end) run_chunk(s, (RowRange){interior.end, own.end}, false);
}

// --- Rows that stream

enum { TASK_COMPUTE, TASK_UPLOAD, TASK_DOWNLOAD, TASKS };

typedef struct {
    Sweep *sweep;
    Chunk *computed; // NULL while the pipeline fills and drains
    bool ok[TASKS];
    Error errors[TASKS];
} Beat;

static void do_task(void *context, int64_t task, UNUSED int worker) {
    Beat *beat = context;
    Sweep *s = beat->sweep;
    Split *split = s->job->split;
    Error *error = &beat->errors[task];
    if (task == TASK_UPLOAD) beat->ok[task] = copies_run(split, &split->up, &s->uploads, error);
    if (task == TASK_DOWNLOAD) beat->ok[task] = copies_run(split, &split->down, &s->downloads, error);
    if (task == TASK_COMPUTE)
        beat->ok[task] = !beat->computed || (routine_start(split, s->routine, beat->computed->inputs, error) &&
                                             routine_finish(split, s->routine, beat->computed->outputs, error));
}

static void run_beat(Sweep *s, Chunk *computed) {
    Job *job = s->job;
    Beat beat = {.sweep = s, .computed = computed};
    if (computed) prepare(s, computed);
    count_traffic(job->split, &s->uploads);
    count_traffic(job->split, &s->downloads);
    workers_run(job->split->crew, TASKS, do_task, &beat);
    for (int task = 0; task < TASKS; task++) {
        if (!beat.ok[task]) *job->scope->arena.error = beat.errors[task];
        ensure(job->scope, beat.ok[task]);
    }
    if (computed) take_partials(s, computed);
}

static void stream_chunks(void *sweep) {
    Sweep *s = sweep;
    RowRange own = s->job->own;
    int64_t count = MAX(divide_up(range_length(own), s->core_rows), 1); // no rows still give an identity
    for (int64_t i = 0; i < count + 2; i++) {
        Chunk *leaving = i >= 2 ? &s->chunks[(i - 2) % 3] : NULL;
        int64_t first = own.first + i * s->core_rows;
        if (i < count) load(s, &s->chunks[i % 3], (RowRange){first, MIN(first + s->core_rows, own.end)});
        if (leaving) store(s, leaving);
        run_beat(s, i >= 1 && i <= count ? &s->chunks[(i - 1) % 3] : NULL);
        if (leaving) empty(s, leaving);
    }
}

static int64_t choose_core_rows(const Job *job) {
    int64_t rows = job->slab_rows;
    if (!job->hands_over)
        rows = (int64_t)fmin((double)rows,
                             fmax(CHUNK_BYTES / fmax(job->needs.moved_per_row, 1), 16.0 * (double)job->halo));
    if (rows < job->needs.rows) rows -= 2 * job->halo;
    return rows > 8 * ALIGNED_ROWS && rows < range_length(job->own) ? rows / ALIGNED_ROWS * ALIGNED_ROWS : MAX(rows, 1);
}

// The size of a chunk comes from an estimate, which leaves out the scratch. If that does not fit, it starts again.
static void sweep_in_chunks(Sweep *s) {
    Job *job = s->job;
    Arena *arena = &job->scope->arena;
    int count = job->phase->accumulators.count;
    Storage **carried = new_slots(job->scope, count);
    for (int i = 0; i < count; i++) carried[i] = storage_retain(job->folded[i]);
    trade_finish(job->halos);
    for (s->core_rows = choose_core_rows(job); !arena_try(arena, arena->error, stream_chunks, s); s->core_rows /= 2) {
        ensure(job->scope, arena->error->status == STATUS_MEMORY && s->core_rows > 1);
        s->uploads.count = s->downloads.count = 0;
        for (int i = 0; i < COUNT_OF(s->chunks); i++) empty(s, &s->chunks[i]);
        for (int i = 0; i < count; i++) {
            put(&job->folded[i], storage_retain(carried[i]));
            put(&job->fresh[i], NULL);
        }
        for (int i = 0; i < s->routine->outputs.count; i++)
            if (s->routine->outputs.items[i].kind == PORT_SELECTED) job->results[i]->held.range.end = 0;
    }
}

void sweep_rows(Job *job, const Routine *routine) {
    Sweep s = {.job = job, .routine = routine};
    routine_ready(job->scope, routine);
    for (int i = 0; i < COUNT_OF(s.chunks); i++)
        s.chunks[i] = (Chunk){.inputs = new_slots(job->scope, routine->inputs.count),
                              .outputs = new_slots(job->scope, routine->outputs.count),
                              .selected = NEW_ARRAY(&job->scope->arena, int64_t, routine->outputs.count)};
    (job->split->streams ? sweep_in_chunks : sweep_in_place)(&s);
}
