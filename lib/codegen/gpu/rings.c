#include "codegen/gpu/rings.h"

#include <stdlib.h>

enum { LAST = TILE_AXES - 1 };

static int side_of(const Ring *ring, int axis) {
    return ring->reach.back[axis] + ring->cells->v.patch[axis] + ring->reach.ahead[axis];
}

static Val *known_at(const Ring *ring, Cell cell) {
    int number = 0;
    for (int axis = 0; axis < TILE_AXES; axis++)
        number = number * side_of(ring, axis) + cell.at[axis] + ring->reach.back[axis];
    return &ring->known[number];
}

Ring *ring_new(const Cells *c, Scalar type, Reach reach, const Val *patch, Val shared) {
    Ring *ring = NEW(c->e->arena, Ring);
    *ring = (Ring){c, held_type(type), reach, .shared = shared, .source = -1};
    ring->known = NEW_ARRAY(c->e->arena, Val, side_of(ring, 0) * side_of(ring, 1) * side_of(ring, 2));
    for (int number = 0; number < c->count; number++) *known_at(ring, cell_of(c, number)) = patch[number];
    return ring;
}

// --- Shared memory

static int piece_length(const Ring *ring) {
    return MIN(ring->cells->v.patch[LAST], VECTOR_BYTES / scalar_bytes(ring->type));
}

static LLVMTypeRef piece_type(const Ring *ring) {
    return LLVMVectorType(value_type(ring->cells->e, ring->type), (unsigned)piece_length(ring));
}

static bool is_published(const Ring *ring, Cell cell) {
    return row_is_shared(ring->cells->v, &ring->reach, cell.at[0], cell.at[1]);
}

static Val piece_at(const Ring *ring, Cell cell, Val thread) {
    const Cells *c = ring->cells;
    int cells_before = 0;
    for (int number = 0; number < number_of(c, cell); number++) cells_before += is_published(ring, cell_of(c, number));
    Val start =
        element_at(c->e, c->e->i8, ring->shared, int32(c->e, cells_before * scalar_bytes(ring->type) * c->v.block));
    return element_at(c->e, piece_type(ring), start, thread);
}

static void align_piece(const Ring *ring, Val access) {
    LLVMSetAlignment(access, (unsigned)(piece_length(ring) * scalar_bytes(ring->type)));
}

void ring_publish(const Ring *ring) {
    const Cells *c = ring->cells;
    Emitter *e = c->e;
    int length = piece_length(ring);
    for (int number = 0; number < c->count; number += length) {
        Cell cell = cell_of(c, number);
        if (!is_published(ring, cell)) continue;
        Val piece = LLVMGetPoison(piece_type(ring));
        for (int i = 0; i < length; i++)
            piece = LLVMBuildInsertElement(e->builder, piece, known_at(ring, cell)[i], int32(e, i), "");
        align_piece(ring, store(e, piece, piece_at(ring, cell, simt_thread(e))));
    }
}

static Val thread_at(const Cells *c, int distance) {
    Emitter *e = c->e;
    Val block = int32(e, c->v.block);
    return modulo(e, add(e, simt_thread(e), int32(e, (distance % c->v.block + c->v.block) % c->v.block)), block);
}

// Fetches the whole piece that a cell is part of, from the thread that is some patches away along the first two axes.
static void fetch_piece(const Ring *ring, Cell home, int planes, int rows, Val *known) {
    const Cells *c = ring->cells;
    Emitter *e = c->e;
    int length = piece_length(ring);
    int within = home.at[LAST] % length;
    home.at[LAST] -= within;
    Val thread = thread_at(c, planes * thread_stride(c, 0) + rows * thread_stride(c, 1));
    Val piece = load(e, piece_type(ring), piece_at(ring, home, thread));
    align_piece(ring, piece);
    for (int i = 0; i < length; i++) known[i - within] = LLVMBuildExtractElement(e->builder, piece, int32(e, i), "");
}

// --- Device memory

void ring_take_from_memory(Ring *ring, int source) {
    ring->source = source;
    ring->plane = ring->cells->axes[ring->cells->streamed].indices[0];
}

// Loads the whole vector that a cell is part of.
static void load_vector(const Ring *ring, Cell cell) {
    const Cells *c = ring->cells;
    Val indices[TILE_AXES];
    Val values[MAX_WIDTH];
    cell.at[LAST] -= (cell.at[LAST] % c->v.width + c->v.width) % c->v.width;
    for (int axis = 0; axis < TILE_AXES; axis++)
        indices[axis] = axis == c->streamed ? ring->plane : index_beside_patch(c, axis, cell.at[axis]);
    load_vector_at(c, ring->source, indices, values);
    for (int i = 0; i < c->v.width; i++, cell.at[LAST]++) {
        int at = cell.at[LAST];
        bool is_in_ring = at >= -ring->reach.back[LAST] && at < c->v.patch[LAST] + ring->reach.ahead[LAST];
        if (is_in_ring) *known_at(ring, cell) = values[i];
    }
}

// --- Reading

// Moves a cell into the patch along one axis, and returns how many patches away it was.
static int bring_home(const Cells *c, Cell *cell, int axis) {
    int length = c->v.patch[axis];
    int away = cell->at[axis] >= 0 ? cell->at[axis] / length : -(int)divide_up(-cell->at[axis], length);
    cell->at[axis] -= away * length;
    return c->v.threads[axis] > 1 ? away : 0;
}

static Val from_other_lane(Emitter *e, Val value, int lanes) {
    if (!lanes) return value;
    return simt_shuffle(e, lanes > 0 ? SHUFFLE_DOWN : SHUFFLE_UP, value, int32(e, MIN(abs(lanes), WARP - 1)));
}

Val ring_value(const Ring *ring, Cell cell) {
    const Cells *c = ring->cells;
    Val *known = known_at(ring, cell);
    if (!*known && ring->source >= 0) load_vector(ring, cell);
    if (*known) return *known;
    Cell home = cell;
    int lanes = bring_home(c, &home, LAST);
    if (home.at[LAST] != cell.at[LAST]) {
        *known = from_other_lane(c->e, ring_value(ring, home), lanes);
        return *known;
    }
    int planes = bring_home(c, &home, 0);
    int rows = bring_home(c, &home, 1);
    if (planes || rows)
        fetch_piece(ring, home, planes, rows, known);
    else
        *known = *known_at(ring, home);
    return *known;
}
