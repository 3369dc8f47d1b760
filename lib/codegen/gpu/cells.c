#include "codegen/gpu/cells.h"

enum { LAST = TILE_AXES - 1 };

#define AXIS_ARGUMENT(e, member, axis) resize(e, OWN_WORD(e, TripArguments, member, axis), (e)->index)

Cell cell_of(const Cells *c, int number) {
    const int *patch = c->v.patch;
    return (Cell){{number / patch[2] / patch[1], number / patch[2] % patch[1], number % patch[2]}};
}

int number_of(const Cells *c, Cell cell) {
    return (cell.at[0] * c->v.patch[1] + cell.at[1]) * c->v.patch[2] + cell.at[2];
}

int thread_stride(const Cells *c, int axis) {
    return axis == LAST ? 1 : c->v.threads[axis + 1] * thread_stride(c, axis + 1);
}

// --- Placing the tile

typedef struct {
    Val halo, stride, tiles, lead;
} Cutting;

// What is known whatever the sizes stays a constant, which spares registers and tests.
static Cutting read_cutting(Cells *c, int axis) {
    Emitter *e = c->e;
    bool is_absent = axis < leading_tile_axis(e->kernel->kernel->domain.rank);
    bool has_halo = c->trip->reach[axis] > 0 && (axis == c->streamed || !c->v.loads_rings);
    bool has_lead = has_halo && axis == LAST && !c->trip->wraps[axis];
    bool has_stride = has_halo || axis == c->streamed;
    Val size = axis == 0 ? COMMON(e, outer) : axis == 1 ? COMMON(e, along) : COMMON(e, inner);
    c->axes[axis].size = is_absent ? index_of(e, 1) : size;
    return (Cutting){.halo = has_halo ? AXIS_ARGUMENT(e, halo, axis) : index_of(e, 0),
                     .stride = has_stride ? AXIS_ARGUMENT(e, stride, axis) : index_of(e, tile_extent(c->v, axis)),
                     .tiles = is_absent ? index_of(e, 1) : AXIS_ARGUMENT(e, tiles, axis),
                     .lead = has_lead ? OWN(e, TripArguments, lead) : index_of(e, 0)};
}

// Whether it is a whole tile of a loop over one array, whose cells have so many bytes.
static bool is_one_array_of(const Cells *c, int bytes) {
    const Trip *trip = c->trip;
    if (c->streamed >= 0 || !trip->repeats || trip->sources.count != 1) return false;
    return scalar_bytes(trip->values.items[trip->sources.items[0].value]) == bytes;
}

// Cells past the end repeat the last ones; or, if the axis wraps, the first.
static void find_indices(Cells *c, int axis, Val start) {
    Emitter *e = c->e;
    PlacedAxis *a = &c->axes[axis];
    int width = axis == LAST ? c->v.width : 1;
    Val first = add(e, start, a->first);
    if (c->v.snug & 1U << axis) {
        Val last_patch = sub(e, a->size, index_of(e, c->v.patch[axis]));
        // Narrow cells leave no register to hold that sum for the stores, so they clamp without it.
        bool is_narrow = is_one_array_of(c, 1) || is_one_array_of(c, 2);
        first =
            is_narrow ? add(e, start, minimum(e, a->first, sub(e, last_patch, start))) : minimum(e, first, last_patch);
        a->after_patch = sub(e, last_patch, first);
        for (int i = 0; i < c->v.patch[axis]; i++) a->indices[i] = add_int(e, first, i);
        return;
    }
    Val wrapped = NULL; // the next index, or that plus the size
    if (c->trip->wraps[axis]) wrapped = add(e, modulo(e, first, a->size), AXIS_ARGUMENT(e, wrapped_origin, axis));
    for (int i = 0; i < c->v.patch[axis]; i++) {
        if (i % width) {
            a->indices[i] = add_int(e, a->indices[i - 1], 1);
        } else if (wrapped) {
            a->indices[i] = choose(e, less(e, wrapped, a->size), wrapped, sub(e, wrapped, a->size));
            wrapped = add_int(e, a->indices[i], width);
        } else {
            a->indices[i] = minimum(e, add_int(e, first, i), add_int(e, a->size, -width));
        }
    }
}

static Val start_of_patch(const Cells *c, int axis) {
    Emitter *e = c->e;
    Val threads_before = quotient(e, thread_index(e), index_of(e, thread_stride(c, axis)));
    return mul_int(e, modulo(e, threads_before, index_of(e, c->v.threads[axis])), c->v.patch[axis]);
}

static void place_along(Cells *c, int axis, Cutting cut, Val tile) {
    Emitter *e = c->e;
    PlacedAxis *a = &c->axes[axis];
    Val zero = index_of(e, 0);
    Val own_lead = choose(e, is_int(e, tile, 0), zero, cut.lead);
    Val start = sub(e, mul(e, tile, cut.stride), own_lead);
    Val is_last = equal(e, add_int(e, tile, 1), cut.tiles);
    a->extent = index_of(e, tile_extent(c->v, axis));
    a->first = start_of_patch(c, axis);
    if (c->trip->wraps[axis]) {
        a->origin = sub(e, start, cut.halo);
        a->open_below = a->open_above = LLVMConstAllOnes(e->i1);
        a->first_kept = cut.halo;
    } else {
        // The last tile is moved back to end with the array, so that only the edges of patches ever meet a border.
        Val moved_back = minimum(e, start, sub(e, a->size, a->extent));
        a->origin = choose(e, is_int(e, cut.tiles, 1), zero, moved_back);
        a->open_below = less(e, zero, tile);
        a->open_above = bit_not(e, is_last);
        a->first_kept = choose(e, a->open_below, sub(e, add(e, start, cut.halo), a->origin), zero);
    }
    a->end = sub(e, a->size, a->origin);
    a->end_kept = choose(e, is_last, a->end, sub(e, sub(e, a->extent, cut.halo), sub(e, cut.lead, own_lead)));
    find_indices(c, axis, c->trip->wraps[axis] ? start : a->origin);
}

// Nothing goes stale ahead, since the planes there are loaded as they are needed.
static void place_stream(Cells *c, int axis, Cutting cut, Val tile) {
    Emitter *e = c->e;
    PlacedAxis *a = &c->axes[axis];
    bool wraps = c->trip->wraps[axis];
    Val start = mul(e, tile, cut.stride);
    Val end = add(e, start, minimum(e, cut.stride, sub(e, a->size, start)));
    Val latest_start = sub(e, a->size, minimum(e, a->size, index_of(e, c->trip->least_kept[axis])));
    Val needed = minimum(e, start, latest_start);
    a->origin = sub(e, needed, wraps ? cut.halo : minimum(e, needed, cut.halo));
    a->open_below = wraps ? LLVMConstAllOnes(e->i1) : less(e, index_of(e, 0), a->origin);
    a->open_above = LLVMConstNull(e->i1);
    a->first_kept = sub(e, start, a->origin);
    a->end_kept = sub(e, end, a->origin);
    a->extent = a->end = wraps ? add(e, a->end_kept, cut.halo) : sub(e, a->size, a->origin);
}

Cells place_cells(Emitter *e, int streamed) {
    Cells c = {e, e->code->trip, e->variant, streamed, .count = patch_cells(e->variant)};
    Val number = resize(e, simt_block(e), e->index);
    for (int axis = LAST; axis >= 0; axis--) {
        Cutting cut = read_cutting(&c, axis);
        c.axes[axis].indices = NEW_ARRAY(e->arena, Val, c.v.patch[axis]);
        (axis == streamed ? place_stream : place_along)(&c, axis, cut, modulo(e, number, cut.tiles));
        number = quotient(e, number, cut.tiles);
    }
    return c;
}

static Val as_signed(Emitter *e, Val index) {
    return LLVMBuildIntCast2(e->builder, index, e->i64, true, "");
}

static Val is_negative(Emitter *e, Val value) {
    return LLVMBuildICmp(e->builder, LLVMIntSLT, value, int_like(value, 0), "");
}

void move_patch(Cells *c, Val position, bool is_inside) {
    Emitter *e = c->e;
    PlacedAxis *a = &c->axes[c->streamed];
    Val index = add(e, a->origin, position);
    a->first = position;
    if (!is_inside && c->trip->wraps[c->streamed]) {
        index = LLVMBuildSRem(e->builder, index, a->size, "");
        index = choose(e, is_negative(e, index), add(e, index, a->size), index);
    } else if (!is_inside) {
        index = minimum(e, index, add_int(e, a->size, -1));
    }
    a->indices[0] = index;
}

// --- Where a cell is

Val lies_in_zone(const Cells *c, Zone zone, Val first, Val end) {
    Emitter *e = c->e;
    Val arguments[2 * TILE_AXES];
    for (int axis = 0; axis < TILE_AXES; axis++) {
        const PlacedAxis *a = &c->axes[axis];
        bool moves = axis == c->streamed;
        Val start = moves ? add(e, a->origin, first) : a->origin;
        Val last = add(e, a->origin, add(e, moves ? end : a->extent, index_of(e, -1)));
        // An index before the start has wrapped, and so is not below the size.
        arguments[zone_argument(axis, false)] =
            as_signed(e, choose(e, less(e, start, a->size), start, index_of(e, -1)));
        arguments[zone_argument(axis, true)] = resize(e, minimum(e, last, a->size), e->i64);
    }
    return trip_apply(e, e->code->zone, arguments, (Faults){0})[zone - ZONE_MIDWAY];
}

static Val lies_between(const Cells *c, int axis, int at, Val first, Val end) {
    Val in_tile = add_int(c->e, c->axes[axis].first, at);
    return bit_and(c->e, bit_not(c->e, less(c->e, in_tile, first)), less(c->e, in_tile, end));
}

// Along the last axis, whole vectors are kept.
Val is_kept(const Cells *c, Cell cell) {
    Val kept = LLVMConstAllOnes(c->e->i1);
    cell.at[LAST] -= cell.at[LAST] % c->v.width;
    for (int axis = LAST; axis >= 0; axis--) {
        const PlacedAxis *a = &c->axes[axis];
        kept = bit_and(c->e, kept, lies_between(c, axis, cell.at[axis], a->first_kept, a->end_kept));
    }
    return kept;
}

Val is_fresh(const Cells *c, Cell cell, const Pass *pass, const Stage *stage) {
    Emitter *e = c->e;
    Val fresh = LLVMConstAllOnes(e->i1);
    for (int axis = LAST; axis >= 0; axis--) {
        const PlacedAxis *a = &c->axes[axis];
        if (c->v.loads_rings && axis != c->streamed) {
            fresh = bit_and(e, fresh, lies_between(c, axis, cell.at[axis], index_of(e, 0), a->end));
            continue;
        }
        Val stale = mul_int(e, pass->number, c->trip->reach[axis]);
        Val first = choose(e, a->open_below, add_int(e, stale, stage->stale.back[axis]), index_of(e, 0));
        Val end = choose(e, a->open_above, sub(e, a->extent, add_int(e, stale, stage->stale.ahead[axis])), a->end);
        fresh = bit_and(e, fresh, lies_between(c, axis, cell.at[axis], first, end));
    }
    return fresh;
}

// Counted from the patch's ends, the tests of one neighbour are the same for all its cells, and so are made once.
void place_cell(const Cells *c, Cell cell, Val *arguments) {
    Emitter *e = c->e;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        int at = cell.at[axis];
        int margin = c->trip->margin[axis];
        Val index = c->axes[axis].indices[at];
        Val enough = index_of(e, margin);
        Val after_patch = c->axes[axis].after_patch;
        Val after = after_patch ? add_int(e, after_patch, c->v.patch[axis] - 1 - at)
                                : sub(e, add_int(e, c->axes[axis].size, -1), index);
        bool clear_before = at >= margin && !c->trip->wraps[axis];
        bool clear_after = at + margin < c->v.patch[axis] && after_patch;
        Val *own = arguments + cell_argument(axis, 0);
        own[CELL_INDEX] = resize(e, index, e->i64);
        own[CELLS_BEFORE] = resize(e, clear_before ? enough : minimum(e, index, enough), e->i64);
        own[CELLS_AFTER] = resize(e, clear_after ? enough : minimum(e, after, enough), e->i64);
    }
}

// --- Sources and sinks

static int width_of(const Cells *c, const Terminal *terminal) {
    return terminal->is_dense ? c->v.width : 1;
}

// Gives the offset, and whether it is the cell's own.
static Val *locate(const Cells *c, const Terminal *terminal, int number) {
    Val *arguments = trip_arguments(c->e, NULL, 0);
    place_cell(c, cell_of(c, number), arguments);
    return trip_apply(c->e, terminal->locate, arguments, (Faults){0});
}

static Val address_in_source(const Cells *c, int source, int number) {
    return buffer_at(c->e, c->e->code->sources.items[source], locate(c, &c->trip->sources.items[source], number)[0]);
}

// Narrow elements stay in their words.
static LLVMTypeRef packed_type(Emitter *e, Scalar type, int width) {
    int bytes = width * scalar_bytes(type);
    if (held_type(type) == type) return LLVMVectorType(value_type(e, type), (unsigned)width);
    return LLVMVectorType(LLVMIntTypeInContext(e->context, 8 * (unsigned)MIN(bytes, 4)), (unsigned)divide_up(bytes, 4));
}

Packed load_source(const Cells *c, int source) {
    Emitter *e = c->e;
    const Terminal *terminal = &c->trip->sources.items[source];
    Scalar type = c->trip->values.items[terminal->value];
    int width = width_of(c, terminal);
    Packed packed = {NEW_ARRAY(e->arena, Val, c->count / width), c->count / width};
    for (int i = 0; i < packed.count; i++) {
        Val vector = packed.vectors[i] = load(e, packed_type(e, type, width), address_in_source(c, source, i * width));
        LLVMSetAlignment(vector, (unsigned)(width * scalar_bytes(type)));
        mark_invariant(e, vector);
    }
    return packed;
}

Val *unpack_source(const Cells *c, int source, Packed packed) {
    Emitter *e = c->e;
    Scalar type = c->trip->values.items[c->trip->sources.items[source].value];
    int width = c->count / packed.count;
    int bits = 8 * scalar_bytes(type);
    int in_word = MAX(32 / bits, 1);
    Val *values = NEW_ARRAY(e->arena, Val, c->count);
    for (int number = 0; number < c->count; number++) {
        int place = number % width;
        Val word = LLVMBuildExtractElement(e->builder, packed.vectors[number / width], int32(e, place / in_word), "");
        if (held_type(type) != type) word = shift_right(e, word, int_like(word, place % in_word * bits));
        values[number] = to_held(e, type, from_held(e, type, word));
    }
    return values;
}

void prefetch_source(const Cells *c, int source) {
    Emitter *e = c->e;
    for (int number = 0; number < c->count; number += c->v.patch[LAST])
        simt_prefetch_line(e, address_in_source(c, source, number));
}

Val index_beside_patch(const Cells *c, int axis, int at) {
    Emitter *e = c->e;
    const PlacedAxis *a = &c->axes[axis];
    int width = axis == LAST ? c->v.width : 1;
    int nearest = (int)clamp(at, 0, c->v.patch[axis] - width);
    if (at == nearest) return a->indices[at];
    Val moved = add(e, a->indices[nearest], index_of(e, at - nearest));
    Val is_inside = less(e, moved, a->size);
    if (!c->trip->wraps[axis]) return choose(e, is_inside, moved, a->indices[nearest]);
    return choose(e, is_inside, moved, at < 0 ? add(e, moved, a->size) : sub(e, moved, a->size));
}

void load_vector_at(const Cells *c, int source, const Val *indices, Val *values) {
    Emitter *e = c->e;
    Val offset = index_of(e, 0);
    for (int axis = 0; axis < TILE_AXES; axis++) offset = mul_add(e, offset, c->axes[axis].size, indices[axis]);
    load_elements(e, e->code->sources.items[source], offset, c->v.width, values);
    Scalar type = c->trip->values.items[c->trip->sources.items[source].value];
    for (int i = 0; i < c->v.width; i++) values[i] = to_held(e, type, values[i]);
}

// Kept cells are in the array as they lie. Working their indices out again spares the registers that would hold them.
static Cells as_kept(const Cells *c) {
    Emitter *e = c->e;
    Cells kept = *c;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        PlacedAxis *a = &kept.axes[axis];
        a->indices = NEW_ARRAY(e->arena, Val, c->v.patch[axis]);
        for (int i = 0; i < c->v.patch[axis]; i++) a->indices[i] = add(e, add(e, a->origin, a->first), index_of(e, i));
    }
    return kept;
}

static void store_vector(const Cells *c, int sink, int number, const Val *patch) {
    Emitter *e = c->e;
    const Terminal *terminal = &c->trip->sinks.items[sink];
    int width = width_of(c, terminal);
    for (int first = number; first < number + c->v.width; first += width) {
        Val *place = locate(c, terminal, first);
        Val elements[MAX_WIDTH];
        Branch inside = begin_if(e, terminal->is_whole ? NULL : place[1], "inside");
        for (int i = 0; i < width; i++)
            elements[i] = from_held(e, c->trip->values.items[terminal->value], patch[first + i]);
        store_elements(e, e->code->sinks.items[sink], place[0], width, elements);
        end_if(e, inside);
    }
}

// A whole tile with one word in a cell has registers to spare, and NVIDIA's assembler would spend them on a schedule
// that moves half of the cells in every pass.
static bool holds_indices(const Cells *c) {
    return is_one_array_of(c, 4);
}

void store_sinks(const Cells *c, int first, int count, Val *const *patches) {
    Cells kept_cells = holds_indices(c) ? *c : as_kept(c);
    for (int number = 0; number < c->count; number += c->v.width) {
        Branch kept = begin_if(c->e, is_kept(c, cell_of(c, number)), "kept");
        for (int i = 0; i < count; i++) store_vector(&kept_cells, first + i, number, patches[i]);
        end_if(c->e, kept);
    }
}
