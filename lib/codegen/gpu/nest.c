// Two contractions in one sweep; plan/nests.c says what lies between them. A warp has 16 rows of both. In each step:
//
//     scores  = the inner left panel, which stays, times the inner right panel of this step's depths
//     weights = the left operand of the scores, less the running peak
//     sums    = sums, shrunk if the peak has risen, plus weights times the outer right panel
//
// Scores never leave their registers. A lane holds columns 2t and 2t + 1 of each 8 that the matrix units make, and has
// to give them depths t and t + 4. So the inner right panel is read in the order 0 4 1 5 2 6 3 7.
#include "codegen/gpu/schedules.h"

#include "codegen/gpu/patches.h"
#include "codegen/gpu/team.h"
#include "schedule/gpu/nest.h"
#include "support/basics.h"

#include <math.h>

enum { QUAD = 4, ROWS_A_LANE = 2 };

typedef struct {
    Emitter *e, *inner;
    NestLayout layout;
    Panel panels[SIDES], inner_panels[SIDES];
    Patch sums;
    Val rows[ROWS_A_LANE];
    Fold peak_fold;
    Total peaks[ROWS_A_LANE];
    Total totals[ROWS_A_LANE]; // of this lane's weights
} Nest;

static Val shared_at(Emitter *e, Val bytes) {
    return element_at(e, e->i8, simt_dynamic_shared(e), bytes);
}

static Val stage_of(const Nest *n, Val number, int offset) {
    return shared_at(n->e, add_int(n->e, mul_int(n->e, number, n->layout.stage_bytes), n->layout.first_stage + offset));
}

static void place_nest(Nest *n, Val unit) {
    Emitter *e = n->e;
    Val tiles = resize(e, OWN_WORD(e, ContractionArguments, tiles, LEFT), e->index);
    Val batch = quotient(e, unit, tiles);
    Val top = mul_int(e, modulo(e, unit, tiles), tile_lines(e->variant.blocking, LEFT));
    for (Side side = LEFT; side < SIDES; side++) {
        n->panels[side] = panel_new(e, side, batch, side == LEFT ? top : index_of(e, 0));
        n->inner_panels[side] = panel_new(n->inner, side, batch, n->panels[side].first_line);
        n->inner_panels[side].depth_count = OWN(e, NestArguments, inner_depth);
    }
    n->inner_panels[RIGHT].line_count = contraction_count(e, DEPTH_INDEX);
    n->inner_panels[RIGHT].is_interleaved = true;
    n->sums = patch_new(e, n->panels);
    for (int row = 0; row < ROWS_A_LANE; row++) {
        n->rows[row] = add(e, top, resize(e, patch_line(&n->sums, LEFT, row), e->index));
        n->peaks[row] = total_new(e, &n->peak_fold);
        n->totals[row] = total_new(e, e->code->fold);
    }
}

// --- Panels

static void fetch(const Panel *panel, Val stage, Val first_depth) {
    Fetch begun = begin_fetch(panel, stage, first_depth, panel->depth_count);
    end_fetch(&begun);
}

static void fill_stage(const Nest *n, Val number, Val first) {
    Panel inner_right = n->inner_panels[RIGHT];
    inner_right.first_line = first;
    fetch(&inner_right, stage_of(n, number, 0), index_of(n->e, 0));
    fetch(&n->panels[RIGHT], stage_of(n, number, n->layout.outer_panel), first);
    simt_commit_copies(n->e);
}

// --- A step

static Patch find_scores(const Nest *n, Val stage) {
    Patch scores = patch_new(n->inner, n->inner_panels);
    Val stages[SIDES] = {simt_dynamic_shared(n->e), stage_of(n, stage, 0)};
    for (int slice = 0; slice < count_slices(n->inner); slice++)
        patch_multiply(&scores, read_doubles(&scores, LEFT, stages[LEFT], slice),
                       read_doubles(&scores, RIGHT, stages[RIGHT], slice));
    return scores;
}

static Val fold_over_quad(Emitter *e, const Fold *fold, Val value) {
    for (int distance = 1; distance < QUAD; distance *= 2) {
        Val other =
            simt_shuffle(e, SHUFFLE_FROM, value, LLVMBuildXor(e->builder, simt_lane(e), int32(e, distance), ""));
        value = combine(e, fold, &value, &other)[0];
    }
    return value;
}

static Val as_double(Emitter *e, Val value) {
    return LLVMBuildFPCast(e->builder, value, value_type(e, F64), "");
}

static void scale(Emitter *e, Total total, Val factor) {
    set(e, total.vars[0], LLVMBuildFMul(e->builder, get(e, total.vars[0]), factor, ""));
}

static void scale_row(const Nest *n, int row, Val factor) {
    Emitter *e = n->e;
    factor = as_double(e, factor);
    scale(e, n->totals[row], factor);
    for (int column = 0; column < n->sums.counts[RIGHT]; column++) scale(e, cell_at(&n->sums, row, column), factor);
}

// Turns scores into weights. While a row's are all minus infinity, they are taken from 0, and so weigh nothing.
static void weigh_below_peak(const Nest *n, int row, Val *values, int count) {
    Emitter *e = n->e;
    Val old_peak = total_get(e, n->peaks[row])[0];
    for (int i = 0; i < count; i++) total_add(e, n->peaks[row], &values[i]);
    Val peak = fold_over_quad(e, &n->peak_fold, total_get(e, n->peaks[row])[0]);
    total_set(e, n->peaks[row], &peak);
    Val is_lowest = LLVMBuildFCmp(e->builder, LLVMRealOEQ, peak, identity(e, &n->peak_fold)[0], "");
    peak = choose(e, is_lowest, LLVMConstNull(LLVMTypeOf(peak)), peak);

    scale_row(n, row, apply(e, e->code->weight, (Val[]){old_peak, peak})[0]);
    for (int i = 0; i < count; i++) values[i] = apply(e, e->code->weight, (Val[]){values[i], peak})[0];
}

// For each slice of the step. Past the last depth they are 0.
static Val *weigh_row(const Nest *n, const Patch *scores, int row, Val first) {
    Emitter *e = n->e;
    int count = scores->counts[RIGHT];
    Val end = contraction_count(e, DEPTH_INDEX);
    Val own_first = add(e, first, resize(e, modulo(e, simt_lane(e), int32(e, QUAD)), e->index));
    Val *values = NEW_ARRAY(e->arena, Val, count);
    for (int slice = 0; slice < count; slice++) {
        Val depth = add_int(e, own_first, (int64_t)slice * QUAD);
        Item item = item_new(e, e->code->operands[LEFT], (Faults){0});
        item.arguments = total_get(e, cell_at(scores, row, slice));
        item.indices[BATCH_INDEX] = n->panels->batch;
        item.indices[ROW_INDEX] = real_line(&n->panels[LEFT], n->rows[row]);
        item.indices[DEPTH_INDEX] = minimum(e, depth, add_int(e, end, -1));
        item_run(&item);
        Val value = item_results(&item)[0];
        Val nothing = e->code->weight ? identity(e, &n->peak_fold)[0] : LLVMConstNull(LLVMTypeOf(value));
        values[slice] = choose(e, less(e, depth, end), value, nothing);
    }
    if (e->code->weight) weigh_below_peak(n, row, values, count);
    for (int slice = 0; slice < count; slice++) {
        values[slice] = as_double(e, values[slice]);
        total_add(e, n->totals[row], &values[slice]);
    }
    return values;
}

static void run_step(const Nest *n, Val stage, Val first) {
    Patch scores = find_scores(n, stage);
    const Val *upper = weigh_row(n, &scores, 0, first);
    const Val *lower = weigh_row(n, &scores, 1, first);
    Val right = stage_of(n, stage, n->layout.outer_panel);
    for (int slice = 0; slice < count_slices(n->e); slice++)
        patch_multiply(&n->sums, (Val[]){upper[slice], lower[slice]}, read_doubles(&n->sums, RIGHT, right, slice));
}

static void sweep_depth(const Nest *n) {
    Emitter *e = n->e;
    Val step = index_of(e, e->variant.blocking.step);
    fetch(&n->inner_panels[LEFT], simt_dynamic_shared(e), index_of(e, 0));
    fill_stage(n, int32(e, 0), index_of(e, 0));
    Var stage = var_new(e, int32(e, 0), "stage");
    Loop steps = begin_for(e, index_of(e, 0), contraction_count(e, DEPTH_INDEX), step, "step");
    simt_await_copies(e, 0);
    simt_barrier(e);
    Val current = get(e, stage);
    set(e, stage, sub(e, int32(e, 1), current));
    fill_stage(n, get(e, stage), add(e, steps.index, step));
    run_step(n, current, steps.index);
    end_rolled_loop(e, steps);
    simt_await_copies(e, 0);
    simt_barrier(e);
}

// --- Finishing

// A row whose peak is still minus infinity has weighed nothing, but its true weights are exp(-inf + inf).
static void spoil_if_all_lowest(const Nest *n, int row) {
    Val peak = total_get(n->e, n->peaks[row])[0];
    scale_row(n, row, apply(n->e, n->e->code->weight, (Val[]){peak, peak})[0]);
}

static void finish_row(const Nest *n, int row) {
    Emitter *e = n->e;
    if (e->code->weight) spoil_if_all_lowest(n, row);
    Val total = fold_over_quad(e, e->code->fold, total_get(e, n->totals[row])[0]);
    Val columns = contraction_count(e, COLUMN_INDEX);
    Branch exists = begin_if(e, less(e, n->rows[row], contraction_count(e, ROW_INDEX)), "row_exists");
    Tile tile = tile_new(e, e->code->finish, 1, n->sums.counts[RIGHT]);
    for (int i = 0; i < tile.count; i++) {
        Item *item = &tile.items[i];
        Val column = resize(e, patch_line(&n->sums, RIGHT, i), e->index);
        item->active = less(e, column, columns);
        item->indices[BATCH_INDEX] = n->panels->batch;
        item->indices[ROW_INDEX] = n->rows[row];
        item->indices[COLUMN_INDEX] = minimum(e, column, add_int(e, columns, -1));
        item->arguments = CLONE(e->arena, Val, ((Val[]){total_get(e, cell_at(&n->sums, row, i))[0], total}), 2);
    }
    tile_run(&tile);
    tile_finish(&tile);
    end_if(e, exists);
}

void gpu_nest(Emitter *e) {
    Emitter inner = *e;
    inner.kernel = e->kernel->inner;
    inner.code = &inner.kernel->code;
    inner.variant = inner_variant(e->variant);
    Scalar type = e->code->operands[LEFT]->results.items[0]->type;
    Nest n = {e, &inner, nest_layout(e->kernel, e->variant),
              .peak_fold = *fold_of_atomics(e->arena, &type, (Op[]){IR_MAX}, 1)};
    n.peak_fold.identity = (Number[]){{.f = -INFINITY}};
    Loop units = begin_units(e);
    place_nest(&n, units.index);
    sweep_depth(&n);
    for (int row = 0; row < ROWS_A_LANE; row++) finish_row(&n, row);
    end_units(e, units);
    e->needs_libdevice |= inner.needs_libdevice;
}
