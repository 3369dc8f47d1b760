#include "schedule/gpu/cell_costs.h"

#include "scalar/passes.h"
#include "schedule/division.h"
#include "schedule/gpu/trip_costs.h"

#include <math.h>

enum {
    DEEPEST_SEARCH = 8, // among a value's operands
    // Instructions in a division by a constant, and in a conversion to or from f64:
    NARROW_DIVISION_SLOTS = 2,
    WIDE_DIVISION_SLOTS = 6,
    CONVERSION_SLOTS = 8,
    SHUFFLE_SLOTS = 8, // of a word in a fold, which waits for it
    EXTREME_SLOTS = 8, // beside the comparison of two f64, for NaN and for the sign of 0
};

// Of the bandwidth that the driver states, what a copy reaches.
static const double SUSTAINED_SHARE = 0.87;

double bytes_a_cycle(const Target *target) {
    const Chip *chip = &target->chip;
    double known = SUSTAINED_SHARE * target->peak_bandwidth / (1e6 * chip->megahertz);
    return known > 0 ? known : chip->bytes_a_cycle * chip->multiprocessors;
}

typedef struct {
    const Chip *chip;
    CellCosts costs;
} Survey;

// Whether a value is the same in every pass, so that LLVM computes it before them.
static bool stays_put(const Inst *inst, int depth) {
    if (inst->uniform) return true;
    if (inst->op == IR_ARGUMENT) return inst->index >= FIRST_CELL_ARGUMENT && inst->index < FIRST_TAP_ARGUMENT;
    bool stays = op_is(inst->op, OP_PURE) && depth;
    for (int i = 0; stays && i < inst->arg_count; i++) stays = stays_put(inst->args[i], depth - 1);
    return stays;
}

// An instruction changes the signs of its floats for nothing, and adds three integers at once.
double slots_of(const Chip *chip, const Inst *inst) {
    int of_double = SLOTS_A_CYCLE / chip->doubles_a_cycle;
    int of_float = inst->type == F64 ? of_double : 1;
    bool is_float = scalar_is_float(inst->type);
    switch (inst->op) {
    case IR_CAST: return inst->type == F64 || inst->args[0]->type == F64 ? MAX(CONVERSION_SLOTS, of_double) : is_float;
    case IR_NEG:
    case IR_ABS: return !is_float;
    case IR_ADD: return is_float ? of_float : 0.5;
    case IR_MIN:
    case IR_MAX: return inst->type == F64 ? EXTREME_SLOTS + of_double : 1;
    case IR_DIV:
    case IR_MOD:
        if (!is_float) return ir_within(inst->args[0], 0, INT32_MAX) ? NARROW_DIVISION_SLOTS : WIDE_DIVISION_SLOTS;
        return inst->op == IR_DIV && is_power_of_two(inst->args[1]) ? of_float : OPS[inst->op].cost * of_float;
    default: return OPS[inst->op].cost * (op_is(inst->op, OP_PURE) ? of_float : 1);
    }
}

static void count_slots(void *survey, Inst *inst) {
    Survey *s = survey;
    if (stays_put(inst, DEEPEST_SEARCH)) return;
    if (inst->op == IR_LOAD && !inst->args[0]->uniform) s->costs.reloaded_bytes += scalar_bytes(inst->type);
    double slots = slots_of(s->chip, inst);
    bool has_slow_path = scalar_is_float(inst->type) && op_is(inst->op, OP_PURE) &&
                         OPS[inst->op].cost >= OPS[IR_SQRT].cost && slots >= OPS[IR_SQRT].cost;
    s->costs.slots += slots;
    s->costs.branches += inst->op == IR_IF || has_slow_path;
}

static bool is_source(const Trip *trip, int value) {
    EACH (source, trip->sources)
        if (source->value == value) return true;
    return false;
}

static double slots_in_zone(const Chip *chip, const Trip *trip, Zone zone) {
    Survey s = {.chip = chip};
    EACH (stage, trip->stages)
        if (!stage_has_list(stage)) ir_walk(stage->bodies[zone], count_slots, &s);
    return s.costs.slots;
}

CellCosts survey_cell(const Chip *chip, const Specialized *kernel) {
    const Trip *trip = kernel->code.trip;
    Survey s = {.chip = chip};
    EACH (stage, trip->stages) {
        if (stage_has_list(stage)) continue;
        ir_walk(stage->bodies[ZONE_INTERIOR], count_slots, &s);
        if (stage->kind == STAGE_FOLD) ir_walk(kernel->code.collectives.items[stage->fold]->combine, count_slots, &s);
        if (stage_is_everywhere(stage)) s.costs.taps += stage->taps.count;
        s.costs.operations += ir_cost(stage->bodies[ZONE_INTERIOR]);
    }
    for (Zone zone = 0; zone < ZONES; zone++)
        s.costs.border_slots[zone] = slots_in_zone(chip, trip, zone) - slots_in_zone(chip, trip, ZONE_INTERIOR);
    if (kernel->code.fold) {
        Survey of_fold = {.chip = chip};
        ir_walk(kernel->code.fold->combine, count_slots, &of_fold);
        s.costs.slots_to_hand_in =
            log2_up(WARP) * (of_fold.costs.slots + SHUFFLE_SLOTS * fold_words(kernel->code.fold));
    }
    EACH (source, trip->sources) {
        int bytes = scalar_bytes(trip->values.items[source->value]);
        s.costs.widest = MAX(s.costs.widest, bytes);
        s.costs.loaded_bytes += bytes;
    }
    EACH (sink, trip->sinks) {
        int bytes = scalar_bytes(trip->values.items[sink->value]);
        s.costs.widest = MAX(s.costs.widest, bytes);
        s.costs.stored_bytes += bytes;
        if (trip->repeats && is_source(trip, sink->value)) s.costs.handed_on_bytes += bytes;
    }
    return s.costs;
}
