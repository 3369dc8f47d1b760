#include "schedule/cpu/map.h"

#include "scalar/passes.h"
#include "schedule/cpu/policy.h"

enum {
    LOCKSTEP_LANES = 512,
    DIVERGING_LANES = 32, // fewer, since all wait for the last to leave a loop
    SCRATCH_LANES = 16,
    MOST_SCRATCH_BYTES = 1 << 20, // of those together, to stay in a cache
    LOCKSTEP_BYTES = 512 << 10,   // of stack, if every value needed an array
    MOST_LIGHT_LOOPS = 32,        // in lockstep; LLVM takes time by the square of the vector loops that they become
};

static bool has_vector_instruction(const Inst *inst) {
    bool divides = inst->op == IR_DIV || inst->op == IR_MOD || inst->op == IR_REM;
    if (divides && scalar_is_float(inst->type)) return inst->op == IR_DIV;
    if (divides) return ir_is_const(inst->args[1]) && (scalar_bytes(inst->type) < 8 || ir_is_int(inst->args[1], 2));
    if (op_is(inst->op, OP_PURE)) return !op_is(inst->op, OP_INEXACT) && inst->op != IR_LDEXP;
    EACH_INST (inner, inst->body)
        if (!has_vector_instruction(inner)) return false;
    return inst->op == IR_SCOPE || inst->op == IR_IF || inst->op == IR_JUMP || inst->op == IR_FAULTED;
}

bool is_light_loop(const Inst *scope) {
    const Inst *loop = scope->op == IR_SCOPE && !scope->home->owner ? scope->body.first : NULL;
    if (!loop || loop->op != IR_LOOP || loop->next || !loop->jumps.count || !scope->jumps.count) return false;
    EACH_INST (inst, loop->body)
        if (!has_vector_instruction(inst)) return false;
    return true;
}

static bool can_take_chunks(const Specialized *kernel) {
    EACH (buffer, kernel->buffers)
        if (buffer->written && buffer->tile_loaded) return false;
    return !kernel->code.zone && !has_inner_axes(kernel);
}

static bool has_only_light_loops(const Specialized *kernel) {
    int light = 0;
    EACH_INST (inst, kernel->code.body->body) light += is_light_loop(inst);
    bool are_all = light == ir_count(kernel->code.body, IR_LOOP);
    return light && light <= MOST_LIGHT_LOOPS && are_all && can_take_chunks(kernel);
}

static bool shares_vectors_of_scratch(const Demand *d) {
    bool fits = d->work->scratch_bytes * SCRATCH_LANES <= MOST_SCRATCH_BYTES;
    bool has_enough = d->work->along >= SCRATCH_LANES && work_positions(d->work) >= SCRATCH_LANES * d->target->threads;
    return fits && has_enough && !d->kernel->kernel->updates && d->kernel->slot_plans[0].is_in_step &&
           can_take_chunks(d->kernel);
}

static int wanted_lanes(const Demand *d) {
    if (d->kernel->racks.count) return shares_vectors_of_scratch(d) ? SCRATCH_LANES : 1;
    if (d->kernel->sites.count) return 1;
    if (kernel_runs_in_lockstep(d->kernel->kernel)) return LOCKSTEP_LANES;
    return d->work->along >= DIVERGING_LANES && has_only_light_loops(d->kernel) ? DIVERGING_LANES : 1;
}

static Variant vary(const Demand *d) {
    int lane_bytes = (d->kernel->code.body->inst_count + 1) * (int)sizeof(uint64_t);
    return cpu_variant((int)power_of_two_down(clamp(LOCKSTEP_BYTES / lane_bytes, 1, wanted_lanes(d))));
}

static void lay_out_runs(Layout *l) {
    give_arguments(l, &(CpuMapArguments){cut_into_runs(l)});
}

const FormRules CPU_MAP = {
    .patterns = ONLY(PATTERN_MAP),
    .vary = vary,
    .lay_out = lay_out_runs,
    .own_words = OWN_WORDS(CpuMapArguments),
};
