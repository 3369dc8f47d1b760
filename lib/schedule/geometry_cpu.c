// The policy for CPUs. Pieces of work depend on sizes alone, never on the number of threads, wherever that could
// change the bits of a result.
#include "schedule/geometry.h"

#include "scalar/passes.h"
#include "support/basics.h"

enum {
    TASK_COST = 1 << 18, // machine instructions, roughly
    MAX_SPLITS = 64,
    FEW_SPLITS = 16,
    ROWS_A_SPLIT = 256,
    ROW_LANES = 256,
    SHORTEST_LANED_ROW = 32,
    COLUMN_LANES = 4096,
    SCANNED_COLUMN_LANES = 1024, // fewer, since only strips can share out a scan
    LANE_BYTES = 32 << 10,       // of stack
    LOCKSTEP_LANES = 512,
    LOCKSTEP_BYTES = 512 << 10, // of stack, if every value needed an array
    DIVERGING_LANES = 32,       // fewer, since all wait for the last to leave a loop
    PRIVATE_BIN_LIMIT = 1 << 20,
};

static int lanes_for(const Specialized *kernel, int most) {
    int scalars = kernel->code.fold ? kernel->code.fold->count : 0;
    EACH (fold, kernel->code.collectives) scalars += (*fold)->count;
    while (most > 1 && 8 * most * scalars > LANE_BYTES) most /= 2;
    return most;
}

static bool has_vector_form(const Inst *inst) {
    bool divides = inst->op == IR_DIV || inst->op == IR_MOD || inst->op == IR_REM;
    if (divides && scalar_is_float(inst->type)) return inst->op == IR_DIV;
    if (divides) return ir_is_const(inst->args[1]) && (scalar_bytes(inst->type) < 8 || ir_is_int(inst->args[1], 2));
    if (op_is(inst->op, OP_PURE)) return !op_is(inst->op, OP_INEXACT) && inst->op != IR_LDEXP;
    EACH_INST (inner, inst->body)
        if (!has_vector_form(inner)) return false;
    return inst->op == IR_SCOPE || inst->op == IR_IF || inst->op == IR_JUMP || inst->op == IR_FAULTED;
}

bool is_light_loop(const Inst *scope) {
    const Inst *loop = scope->op == IR_SCOPE && !scope->home->owner ? scope->body.first : NULL;
    if (!loop || loop->op != IR_LOOP || loop->next || !loop->jumps.count || !scope->jumps.count) return false;
    EACH_INST (inst, loop->body)
        if (!has_vector_form(inst)) return false;
    return true;
}

static bool has_only_light_loops(const Specialized *kernel) {
    int light = 0;
    EACH_INST (inst, kernel->code.body->body) light += is_light_loop(inst);
    EACH (buffer, kernel->buffers)
        if (buffer->written && buffer->tile_loaded) return false;
    return light && light == ir_count(kernel->code.body, IR_LOOP) && !kernel->code.zone && !has_inner_axes(kernel);
}

static int lockstep_lanes(const Specialized *kernel, const Workload *work) {
    int most = kernel_runs_in_lockstep(kernel->kernel)                          ? LOCKSTEP_LANES
               : work->along >= DIVERGING_LANES && has_only_light_loops(kernel) ? DIVERGING_LANES
                                                                                : 1;
    if (kernel->sites.count) return 1;
    return (int)power_of_two_down(clamp(LOCKSTEP_BYTES / (8 * (kernel->code.body->inst_count + 1)), 1, most));
}

static Variant cpu_variant(Form form, int width) {
    return (Variant){.form = form, .block = 1, .width = width, .depth = 1};
}

Variant choose_cpu_variant(const Target *target, const Specialized *kernel, const Workload *work) {
    bool across = has_inner_axes(kernel), ordered = kernel->code.fold && !kernel->code.fold->commutative;
    int row_lanes = work->along < SHORTEST_LANED_ROW || ordered ? 1 : lanes_for(kernel, ROW_LANES),
        column_lanes = lanes_for(kernel, kernel->kernel->pattern == PATTERN_SCAN ? SCANNED_COLUMN_LANES : COLUMN_LANES);
    bool few_bins =
        work->bins <= PRIVATE_BIN_LIMIT && work->bins * target->threads <= MAX(work->outer * work->along, 4096);
    switch (kernel->kernel->pattern) {
    case PATTERN_REDUCE: return cpu_variant(across ? FORM_COLUMNS : FORM_ROWS, across ? column_lanes : row_lanes);
    case PATTERN_RESIDENT: return cpu_variant(FORM_RESIDENT, row_lanes);
    case PATTERN_SCAN: return cpu_variant(across ? FORM_SCAN_COLUMNS : FORM_SCAN, across ? column_lanes : 1);
    case PATTERN_SCATTER: return cpu_variant(few_bins ? FORM_PRIVATE_BINS : FORM_SHARED_BINS, 1);
    case PATTERN_PARTITION: return cpu_variant(FORM_PARTITION, 1);
    default: return cpu_variant(FORM_TILES, lockstep_lanes(kernel, work));
    }
}

static void add_phase(Geometry *geometry, int64_t tasks) {
    geometry->tasks[geometry->phases++] = tasks;
}

// Cuts `count` into units of about `span`, but no more than `most` of them.
static int64_t cut(Geometry *geometry, int64_t count, int64_t span, int64_t most) {
    span = MAX(span, divide_up(count, most));
    geometry->slots[SLOT_SPAN] = span;
    return geometry->slots[SLOT_UNITS] = MAX(divide_up(count, span), 1);
}

// A unit is SLOT_SPAN groups, or else one split of one group; a second phase then folds the splits.
static void lay_out_folds(Geometry *geometry, int64_t groups, int64_t group_size, int64_t grain, bool may_split,
                          size_t fold_bytes) {
    int64_t results = geometry->slots[SLOT_OUTER] * geometry->slots[SLOT_INNER];
    // A power of two divides evenly among the usual numbers of threads.
    int64_t most = power_of_two_down(MAX(MIN(group_size / grain, geometry->slots[SLOT_ALONG]), 1));
    // Each split of columns leaves a row of totals, which should be little beside the rows that it reads.
    if (geometry->slots[SLOT_INNER] > 1)
        most = MIN(most, power_of_two_down(MAX(geometry->slots[SLOT_ALONG] / ROWS_A_SPLIT, FEW_SPLITS)));
    int64_t splits = may_split ? MIN(most, divide_up(MAX_SPLITS, groups)) : 1;
    add_phase(geometry,
              cut(geometry, groups, splits > 1 ? 1 : divide_up(grain, MAX(group_size, 1)), INT64_MAX) * splits);
    geometry->slots[SLOT_SPLITS] = splits;
    if (splits == 1) return;
    geometry->scratch_bytes = (size_t)(splits * results) * fold_bytes;
    add_phase(geometry, divide_up(results, FINISHED_TOGETHER));
}

// Each collective takes a phase to total every unit, unless there is only one. Then come the body and the final fold.
static void lay_out_scan(const Target *target, const Code *code, int64_t grain, Geometry *geometry) {
    bool exact = !code->fold || code->fold->exact;
    int64_t scalars = code->fold ? code->fold->count : 0;
    EACH (fold, code->collectives) {
        scalars += (*fold)->count;
        exact &= (*fold)->exact;
    }
    int64_t units = cut(geometry, geometry->slots[SLOT_END], 4 * grain, exact && target->threads == 1 ? 1 : MAX_SPLITS);
    EACH (fold, code->collectives) add_phase(geometry, units - 1);
    add_phase(geometry, units);
    add_phase(geometry, code->fold != NULL);
    geometry->scratch_bytes = (size_t)(8 * units * scalars);
}

void lay_out_on_cpu(const Target *target, const Specialized *kernel, Variant variant, const Workload *work,
                    Geometry *geometry) {
    const Code *code = &kernel->code;
    int64_t *slots = geometry->slots, grain = MAX(TASK_COST / (kernel->cost * (kernel->has_loops ? 4 : 1) + 1), 1);
    int64_t strips = work->outer * divide_up(work->inner, variant.width),
            strip_size = work->along * MIN(work->inner, variant.width);
    size_t fold_bytes = code->fold ? 8 * (size_t)code->fold->count : 0;
    slots[SLOT_LANES_LOG2] = log2_up(clamp(work->along / 8, 1, variant.width));
    switch (variant.form) {
    case FORM_TILES:
    case FORM_SHARED_BINS:
        add_phase(geometry, cut(geometry, slots[SLOT_END], round_up(grain, MAX(variant.width, 64)), INT64_MAX));
        break;
    case FORM_ROWS:
    case FORM_RESIDENT:
        lay_out_folds(geometry, work->outer, work->along, grain, variant.form == FORM_ROWS, fold_bytes);
        break;
    case FORM_COLUMNS: lay_out_folds(geometry, strips, strip_size, 4 * grain, true, fold_bytes); break;
    case FORM_SCAN: lay_out_scan(target, code, grain, geometry); break;
    case FORM_SCAN_COLUMNS:
        add_phase(geometry, cut(geometry, strips, divide_up(grain, MAX(strip_size, 1)), 1024));
        add_phase(geometry, code->fold != NULL);
        geometry->scratch_bytes = fold_bytes * (size_t)slots[SLOT_UNITS];
        break;
    case FORM_PRIVATE_BINS:
        add_phase(geometry, cut(geometry, slots[SLOT_END], grain, target->threads));
        add_phase(geometry, 1);
        geometry->scratch_bytes = fold_bytes * (size_t)(slots[SLOT_UNITS] * round_up(work->bins, BINS_APART));
        geometry->zero_scratch = true;
        break;
    case FORM_PARTITION:
        slots[SLOT_SPLITS] = cut(geometry, work->along, 4 * grain, divide_up(target->threads, work->outer));
        add_phase(geometry, slots[SLOT_SPLITS] > 1 ? work->outer * slots[SLOT_SPLITS] : 0);
        add_phase(geometry, work->outer * slots[SLOT_SPLITS]);
        geometry->scratch_bytes = (size_t)(8 * RADIX * geometry->tasks[0]);
        geometry->zero_scratch = true;
        break;
    default: break; // the others are a GPU's
    }
}
