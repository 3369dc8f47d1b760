// The roofline model (Williams et al., 2009), with the rates that the forms' own models use.
#include "schedule/roofline.h"

#include "scalar/passes.h"
#include "schedule/cpu/trip_costs.h"
#include "schedule/gpu/cell_costs.h"
#include "schedule/gpu/contraction_costs.h"
#include "schedule/gpu/trip_costs.h"

enum {
    TURNS_OF_A_LOOP = 32,      // in a block; a guess
    OPERATIONS_A_FFT_LEVEL = 5 // of an element, each time that the length doubles
};

// What one position takes: slots on a GPU, and operations on whole vectors on a CPU.
typedef struct {
    const Target *target;
    double operations;
    CostlyPart slow_doubles, approximable; // with operations in place of shares
} Tally;

static double turns_around(const Inst *inst) {
    double turns = 1;
    for (const Inst *owner = inst->home->owner; owner; owner = owner->home->owner)
        if (owner->op == IR_LOOP) turns *= TURNS_OF_A_LOOP;
    return turns;
}

// The C library takes one number at a time.
static double operations_on_cpu(const Inst *inst) {
    bool is_call = op_is(inst->op, OP_INEXACT) && !(inst->op == IR_EXP && inst->type == F32);
    int bytes = scalar_is_float(inst->type) ? scalar_bytes(inst->type) : scalar_bytes(I32);
    return OPS[inst->op].cost * (is_call ? 1 : (double)bytes / host_vector_bytes());
}

static void add_to_part(CostlyPart *part, const Inst *inst, double operations) {
    part->share += operations;
    if (!part->first.source) part->first = inst->place;
}

static void tally_inst(void *context, Inst *inst) {
    Tally *tally = context;
    if (inst->uniform || inst->op == IR_LOOP) return;
    bool on_gpu = target_is_gpu(tally->target);
    const Chip *chip = &tally->target->chip;
    double operations = turns_around(inst) * (on_gpu ? slots_of(chip, inst) : operations_on_cpu(inst));
    tally->operations += operations;
    if (!on_gpu || !op_is(inst->op, OP_PURE)) return;
    if (inst->type == F64 && inst->op != IR_CAST && !multiplies_doubles_fast(chip))
        add_to_part(&tally->slow_doubles, inst, operations);
    if (inst->type == F32 && (inst->op == IR_DIV || op_has_fast_version(inst->op)))
        add_to_part(&tally->approximable, inst, operations);
}

static Tally tally_position(const Target *target, const Code *code) {
    Tally tally = {.target = target};
    if (code->trip) {
        EACH (stage, code->trip->stages) ir_walk(stage->bodies[ZONE_INTERIOR], tally_inst, &tally);
        return tally;
    }
    ir_walk(code->interior ? code->interior : code->body, tally_inst, &tally);
    if (code->fold) ir_walk(code->fold->combine, tally_inst, &tally);
    EACH (fold, code->collectives) ir_walk((*fold)->combine, tally_inst, &tally);
    return tally;
}

static double operations_of_transform(const Target *target, Variant variant) {
    double operations = variant.fft.length ? OPERATIONS_A_FFT_LEVEL * log2_up(variant.fft.length) : 0;
    return target_is_gpu(target) ? operations : operations * scalar_bytes(F32) / host_vector_bytes();
}

Roofline roofline_of(const Target *target, const Specialized *kernel, Variant variant, double bytes, double positions) {
    Tally tally = tally_position(target, &kernel->code);
    double operations = MAX(tally.operations, 1e-3) + operations_of_transform(target, variant);
    if (!target_is_gpu(target))
        return (Roofline){cpu_moving_us(target, bytes), cpu_computing_us(target, operations * positions),
                          .launch_us = cpu_launch_us()};

    const Chip *chip = &target->chip;
    bool contracts = kernel->kernel->pattern == PATTERN_CONTRACTION;
    double cycles = contracts ? 1 / positions_a_cycle(chip, kernel, variant) : operations / SLOTS_A_CYCLE;
    Roofline roofline = {.memory_us = bytes / bytes_a_cycle(target) / chip->megahertz,
                         .arithmetic_us = cycles * positions / chip->multiprocessors / chip->megahertz,
                         .launch_us = TRIP_COSTS.launch_cycles / chip->megahertz};
    if (contracts) return roofline;
    roofline.slow_doubles = (CostlyPart){tally.slow_doubles.share / operations, tally.slow_doubles.first};
    roofline.approximable = (CostlyPart){tally.approximable.share / operations, tally.approximable.first};
    return roofline;
}

bool gains_by_adding_in_singles(const Target *target, const Specialized *kernel) {
    if (!target_is_gpu(target) || kernel->kernel->pattern != PATTERN_CONTRACTION) return false;
    if (kernel->kernel->contraction->terms != TERMS_PLAIN_PRODUCTS) return false;
    if (kernel->code.fold->types[0] != F64 || may_add_in_singles(kernel)) return false;
    bool are_halves = true; // all of one type
    const Inst *previous = NULL;
    for (Side side = LEFT; side < SIDES; side++) {
        EACH (value, operand_values(kernel, side)) {
            if (!scalar_is_half((*value)->type) && (*value)->type != F32) return false;
            are_halves &= scalar_is_half((*value)->type) && (!previous || previous->type == (*value)->type);
            previous = *value;
        }
    }
    return are_halves || !multiplies_doubles_fast(&target->chip);
}
