// In a register tile, a thread reads a few rows and a few columns at each depth, and runs the body for every pair. Its
// lines come in groups of a vector, with the groups of the other threads between, so that a warp reads whole rows of
// banks. With the matrix units, a warp's patch is made of products of 16 by 8, and its lanes hold them as simt.h says.
#include "codegen/gpu/patches.h"

#include "codegen/gpu/team.h"
#include "codegen/halves.h"
#include "scalar/passes.h"
#include "support/basics.h"

enum {
    LONGEST_GROUP = 4,
    UNROLLED_COST = 256, // of the depths that a register tile takes in one round
    MOST_UNROLLED = 8,

    QUAD = 4,      // lanes that share a row of a product
    HALF_ROWS = 8, // of a product, which has as many columns
    DOUBLE_TERMS = 4,
    HALF_TERMS = 16,
    LEAST_LAGGING_SUMS = 32, // of a lane
};

Total cell_at(const Patch *patch, int row, int column) {
    return patch->cells[row * patch->counts[RIGHT] + column];
}

// One element for each 8 lines of a warp's patch, or with half floats four words for each 16.
static int count_fragments(const Emitter *e, Side side) {
    if (engine_of(e->variant) == ENGINE_REGISTERS) return 0;
    return e->variant.blocking.patch[side] / (engine_of(e->variant) == ENGINE_HALVES ? QUAD : HALF_ROWS);
}

// Of all the operand's values, one after another.
static int count_all_fragments(const Emitter *e, Side side) {
    return count_fragments(e, side) * operand_values(e->kernel, side).count;
}

Patch patch_new(Emitter *e, const Panel *panels) {
    const Blocking *blocking = &e->variant.blocking;
    Engine engine = engine_of(e->variant);
    Patch patch = {e, panels, .cells = NEW_ARRAY(e->arena, Total, results_a_thread(e->variant))};
    patch.counts[LEFT] = blocking->patch[LEFT] / (engine == ENGINE_REGISTERS ? 1 : HALF_ROWS);
    patch.counts[RIGHT] = blocking->patch[RIGHT] / (engine == ENGINE_REGISTERS ? 1 : QUAD);
    for (int i = 0; i < results_a_thread(e->variant); i++)
        patch.cells[i] = total_new(e, patch_fold_of(e->kernel, e->variant));
    for (Side side = LEFT; side < SIDES; side++) {
        LLVMTypeRef type = engine == ENGINE_HALVES ? e->i32 : value_type(e, panel_type(&panels[side], 0));
        patch.held[side] = NEW_ARRAY(e->arena, Var, count_all_fragments(e, side));
        for (int i = 0; i < count_all_fragments(e, side); i++)
            patch.held[side][i] = var_new(e, LLVMConstNull(type), "held");
    }
    return patch;
}

// --- Where a thread's lines lie

static Val team_along(Emitter *e, Side side) {
    Val team = engine_of(e->variant) == ENGINE_REGISTERS ? simt_thread(e) : simt_warp(e);
    Val across = int32(e, e->variant.blocking.teams[RIGHT]);
    return side == LEFT ? quotient(e, team, across) : modulo(e, team, across);
}

static int group_size(const Patch *patch, Side side) {
    int size = MIN(patch->counts[side], LONGEST_GROUP);
    EACH (value, operand_values(patch->e->kernel, side)) size = MIN(size, VECTOR_BYTES / scalar_bytes((*value)->type));
    return size;
}

static int lines_after_first(const Patch *patch, Side side, int ordinal) {
    int group = group_size(patch, side);
    return ordinal / group * group * patch->e->variant.blocking.teams[side] + ordinal % group;
}

static Val first_of_warp(Emitter *e, Side side) {
    return mul_int(e, team_along(e, side), e->variant.blocking.patch[side]);
}

static Val quad_of_lane(Emitter *e) {
    return quotient(e, simt_lane(e), int32(e, QUAD));
}

static Val lane_in_quad(Emitter *e) {
    return modulo(e, simt_lane(e), int32(e, QUAD));
}

Val patch_line(const Patch *patch, Side side, int ordinal) {
    Emitter *e = patch->e;
    if (engine_of(e->variant) == ENGINE_REGISTERS) {
        Val first = mul_int(e, team_along(e, side), group_size(patch, side));
        return add_int(e, first, lines_after_first(patch, side, ordinal));
    }
    Val in_product = side == LEFT ? quad_of_lane(e) : mul_int(e, lane_in_quad(e), 2);
    int later = side == LEFT ? ordinal * HALF_ROWS : ordinal / 2 * HALF_ROWS + ordinal % 2;
    return add_int(e, add(e, first_of_warp(e, side), in_product), later);
}

static Val as_float(Emitter *e, Val value, Scalar from, Scalar to) {
    Val wide = scalar_is_half(from) ? half_to_single(e, from, value) : value;
    return LLVMBuildFPCast(e->builder, wide, value_type(e, to), "");
}

// --- Register tiles

typedef struct {
    const Patch *patch;
    Val stage, first;
    Faults faults;
} StageWalk;

// For each of the thread's lines, all of the operand's values.
static Val *read_lines(const StageWalk *w, Side side, Val depth) {
    const Patch *patch = w->patch;
    const Panel *panel = &patch->panels[side];
    Emitter *e = patch->e;
    int count = operand_values(e->kernel, side).count;
    int group = group_size(patch, side);
    Val *values = NEW_ARRAY(e->arena, Val, patch->counts[side] * count);
    for (int value = 0; value < count; value++) {
        Val first = panel_at(panel, w->stage, value, (Spot){patch_line(patch, side, 0), depth});
        for (int line = 0; line < patch->counts[side]; line += group) {
            Val read[LONGEST_GROUP];
            Val address = panel_beyond(panel, value, first, lines_after_first(patch, side, line), 0);
            read_vector(e, panel_type(panel, value), address, group, read);
            for (int i = 0; i < group; i++) values[(line + i) * count + value] = read[i];
        }
    }
    return values;
}

// A line past the last has the values of a real one, and must have its index too.
static Val index_of_line(const Patch *patch, Side side, int ordinal) {
    Emitter *e = patch->e;
    Val line = add(e, patch->panels[side].first_line, resize(e, patch_line(patch, side, ordinal), e->index));
    return real_line(&patch->panels[side], line);
}

// The body has yielded two factors for each.
static void add_products(Emitter *e, Total cell, const Val *factors) {
    Inst *const *results = e->code->body->results.items;
    EACH (product, *products_of(e->kernel)) {
        Scalar type = cell.fold->types[product->sum];
        Val operands[3] = {[2] = get(e, cell.vars[product->sum])};
        for (int i = 0; i < 2; i++) operands[i] = as_float(e, *factors++, (*results++)->type, type);
        if (product->subtracts) operands[0] = LLVMBuildFNeg(e->builder, operands[0], "");
        set(e, cell.vars[product->sum],
            call_intrinsic(e, "llvm.fma", value_type(e, type), 1, operands, COUNT_OF(operands)));
    }
}

static void add_term(Emitter *e, Total cell, const Val *results) {
    if (e->kernel->kernel->contraction->terms != TERMS_ANY) {
        add_products(e, cell, results);
    } else if (e->variant.blocking.in_singles) {
        set(e, cell.vars[0], LLVMBuildFAdd(e->builder, get(e, cell.vars[0]), as_float(e, results[0], F64, F32), ""));
    } else {
        total_add(e, cell, results);
    }
}

static void fold_depth(const StageWalk *w, Val depth) {
    const Patch *patch = w->patch;
    Emitter *e = patch->e;
    int left_count = operand_values(e->kernel, LEFT).count;
    int right_count = operand_values(e->kernel, RIGHT).count;
    const Val *left = read_lines(w, LEFT, depth);
    const Val *right = read_lines(w, RIGHT, depth);
    for (int row = 0; row < patch->counts[LEFT]; row++) {
        for (int column = 0; column < patch->counts[RIGHT]; column++) {
            Item item = item_new(e, e->code->body, w->faults);
            item.arguments = NEW_ARRAY(e->arena, Val, left_count + right_count);
            for (int i = 0; i < left_count; i++) item.arguments[i] = left[row * left_count + i];
            for (int i = 0; i < right_count; i++) item.arguments[left_count + i] = right[column * right_count + i];
            item.indices[BATCH_INDEX] = patch->panels->batch;
            item.indices[ROW_INDEX] = index_of_line(patch, LEFT, row);
            item.indices[COLUMN_INDEX] = index_of_line(patch, RIGHT, column);
            item.indices[DEPTH_INDEX] = add(e, w->first, resize(e, depth, e->index));
            item_run(&item);
            add_term(e, cell_at(patch, row, column), item_results(&item));
        }
    }
}

static void fold_depths(Emitter *e, void *walk, const Val *depths, int count) {
    for (int i = 0; i < count; i++) fold_depth(walk, resize(e, depths[i], e->i32));
}

static void fold_in_registers(const Patch *patch, const Slice *slice) {
    Emitter *e = patch->e;
    int step = e->variant.blocking.step;
    StageWalk w = {.patch = patch, .stage = slice->stage, .first = slice->first};
    if (ir_count(e->code->body, IR_CHECK)) w.faults = faults_new(e);
    int affordable = UNROLLED_COST / (results_a_thread(e->variant) * MAX(1, e->kernel->cost));
    int unrolled = (int)MIN(power_of_two_down(affordable), MIN(step, MOST_UNROLLED));
    Val count = minimum(e, sub(e, slice->end, slice->first), index_of(e, step));
    walk(e, (Share){index_of(e, 0), count, index_of(e, 1)}, unrolled, fold_depths, &w);
    faults_report(e, w.faults);
}

// --- The matrix units

// One sum of each of the cells of a product of 16 by 8, in the order of simt.h.
static void find_sums(const Patch *patch, int down, int across, int sum, Var sums[4]) {
    for (int i = 0; i < 4; i++) sums[i] = cell_at(patch, 2 * down + i / 2, 2 * across + i % 2).vars[sum];
}

static Val *read_elements(const Patch *patch, Side side, Val stage, int depth) {
    Emitter *e = patch->e;
    const Panel *panel = &patch->panels[side];
    Val line = quad_of_lane(e);
    if (panel->is_interleaved)
        line = mul_add(e, modulo(e, line, int32(e, 2)), int32(e, QUAD), quotient(e, line, int32(e, 2)));
    Spot spot = {add(e, first_of_warp(e, side), line), lane_in_quad(e)};
    Val *fragments = NEW_ARRAY(e->arena, Val, count_all_fragments(e, side));
    Val *next = fragments;
    for (int value = 0; value < operand_values(e->kernel, side).count; value++) {
        Val first = panel_at(panel, stage, value, spot);
        for (int i = 0; i < count_fragments(e, side); i++)
            read_vector(e, panel_type(panel, value), panel_beyond(panel, value, first, i * HALF_ROWS, depth), 1,
                        next++);
    }
    return fragments;
}

// A product takes the left's lines first and the right's depths first.
static Val *read_halves(const Patch *patch, Side side, Val stage, int depth) {
    Emitter *e = patch->e;
    const Panel *panel = &patch->panels[side];
    Val row = modulo(e, simt_lane(e), int32(e, HALF_ROWS));
    Val sooner = bit_and(e, simt_lane(e), int32(e, HALF_ROWS));
    Val later = shift_right(e, bit_and(e, simt_lane(e), int32(e, 2 * HALF_ROWS)), int32(e, 1));
    Spot spot = side == LEFT ? (Spot){sooner, later} : (Spot){later, sooner};
    Val *piece = panel->layout.is_by_lines ? &spot.line : &spot.depth;
    *piece = add(e, *piece, row);
    spot.line = add(e, spot.line, first_of_warp(e, side));
    Val first = panel_at(panel, stage, 0, spot);

    int lines = e->variant.blocking.patch[side];
    Val *fragments = NEW_ARRAY(e->arena, Val, count_fragments(e, side));
    for (int line = 0; line < lines; line += 2 * HALF_ROWS)
        simt_load_matrices(e, panel_beyond(panel, 0, first, line, depth), !panel->layout.is_by_lines,
                           &fragments[line / QUAD]);
    return fragments;
}

// The factor of a product on one side. The left has its sign.
static Val *held_fragments(const Patch *patch, Side side, const Product *product) {
    Emitter *e = patch->e;
    int count = count_fragments(e, side);
    Val *fragments = NEW_ARRAY(e->arena, Val, count);
    for (int i = 0; i < count; i++) {
        fragments[i] = get(e, patch->held[side][product->values[side] * count + i]);
        if (engine_of(e->variant) == ENGINE_DOUBLES)
            fragments[i] = as_float(e, fragments[i], panel_type(&patch->panels[side], 0), F64);
        if (side == LEFT && product->subtracts) fragments[i] = LLVMBuildFNeg(e->builder, fragments[i], "");
    }
    return fragments;
}

static void add_product(const Patch *patch, int sum, const Val *left, const Val *right) {
    Emitter *e = patch->e;
    for (ptrdiff_t down = 0; down < patch->counts[LEFT] / 2; down++) {
        for (ptrdiff_t across = 0; across < patch->counts[RIGHT] / 2; across++) {
            Var cells[4];
            Val sums[4];
            find_sums(patch, (int)down, (int)across, sum, cells);
            for (int i = 0; i < 4; i++) sums[i] = get(e, cells[i]);
            if (engine_of(e->variant) == ENGINE_HALVES)
                simt_multiply_halves(e, panel_type(patch->panels, 0), &left[4 * down], &right[2 * across], sums);
            else
                simt_multiply_doubles(e, &left[2 * down], right[across], sums);
            for (int i = 0; i < 4; i++) set(e, cells[i], sums[i]);
        }
    }
}

// Padding is zeros on both sides, as is what is held at first, and so adds nothing.
static void multiply_held(const Patch *patch) {
    EACH (product, *products_of(patch->e->kernel)) {
        const Val *left = held_fragments(patch, LEFT, product);
        add_product(patch, product->sum, left, held_fragments(patch, RIGHT, product));
    }
}

Val *read_doubles(const Patch *patch, Side side, Val stage, int slice) {
    Val *fragments = read_elements(patch, side, stage, slice * DOUBLE_TERMS);
    for (int i = 0; i < count_fragments(patch->e, side); i++)
        fragments[i] = as_float(patch->e, fragments[i], panel_type(&patch->panels[side], 0), F64);
    return fragments;
}

void patch_multiply(const Patch *patch, const Val *left, const Val *right) {
    add_product(patch, 0, left, right);
}

// --- Slices

int count_slices(const Emitter *e) {
    if (engine_of(e->variant) == ENGINE_REGISTERS) return 1;
    return e->variant.blocking.step / (engine_of(e->variant) == ENGINE_HALVES ? HALF_TERMS : DOUBLE_TERMS);
}

void patch_read(const Patch *patch, Slice *slice, int number) {
    Engine engine = engine_of(patch->e->variant);
    for (Side side = LEFT; side < SIDES && engine != ENGINE_REGISTERS; side++)
        slice->fragments[side] = engine == ENGINE_HALVES
                                     ? read_halves(patch, side, slice->stage, number * HALF_TERMS)
                                     : read_elements(patch, side, slice->stage, number * DOUBLE_TERMS);
}

// NVIDIA's assembler (13.0) can leave out the wait between two products of doubles that add to the same sums, if one
// ends a loop's body and the other begins it. Without a lag there are a barrier and a read between those, and in a
// larger patch other products.
static bool lags(const Emitter *e) {
    if (engine_of(e->variant) != ENGINE_DOUBLES) return engine_of(e->variant) == ENGINE_HALVES;
    return results_a_thread(e->variant) * e->code->fold->count >= LEAST_LAGGING_SUMS;
}

void patch_fold(const Patch *patch, const Slice *slice) {
    Emitter *e = patch->e;
    if (engine_of(e->variant) == ENGINE_REGISTERS) {
        fold_in_registers(patch, slice);
        return;
    }
    if (lags(e)) multiply_held(patch);
    for (Side side = LEFT; side < SIDES; side++)
        for (int i = 0; i < count_all_fragments(e, side); i++) set(e, patch->held[side][i], slice->fragments[side][i]);
    if (!lags(e)) multiply_held(patch);
}

void patch_catch_up(const Patch *patch) {
    if (lags(patch->e)) multiply_held(patch);
}
