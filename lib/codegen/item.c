#include "codegen/item.h"

#include "codegen/cpu/chains.h"
#include "codegen/cpu/compaction.h"
#include "codegen/gpu/simt.h"
#include "codegen/lines.h"
#include "codegen/operations.h"
#include "codegen/pairs.h"
#include "codegen/racks.h"
#include "codegen/vectors.h"
#include "scalar/passes.h"
#include "support/basics.h"

#include <stddef.h>

enum { PASSES_IN_BATCH = 4 };

// --- Memory

void load_elements(Emitter *e, int buffer, Val offset, int width, Val *values) {
    const Buffer *info = &e->kernel->buffers.items[buffer];
    Val address = buffer_at(e, buffer, offset);
    Val vector = (scalar_is_complex(info->type) ? read_pairs : read_vector)(e, info->type, address, width, values);
    if (e->variant.unaligned) LLVMSetAlignment(vector, (unsigned)element_alignment(e->target, info->type));
    if (!info->written && !e->kernel->member) mark_invariant(e, vector);
}

void store_elements(Emitter *e, int buffer, Val offset, int width, const Val *values) {
    const Buffer *info = &e->kernel->buffers.items[buffer];
    bool once = e->threads_are_alike && !info->in_registers;
    Branch leader = once ? begin_if(e, is_first_of_grid(e), "leader") : (Branch){0};
    (scalar_is_complex(info->type) ? write_pairs : write_vector)(e, info->type, buffer_at(e, buffer, offset), width,
                                                                 values);
    if (once) end_if(e, leader);
}

// --- Faults

static int most_quotes(const Emitter *e) {
    int most = 0;
    EACH (site, e->kernel->sites) most = MAX(most, (*site)->quoting);
    return most;
}

Faults faults_new(Emitter *e) {
    if (!e->kernel->sites.count) return (Faults){0};
    Faults faults = {0};
    faults.site = var_new(e, int32(e, 0), "fault_site");
    faults.culprit = var_new(e, LLVMGetUndef(e->i64), "fault_culprit");
    faults.position = var_new(e, LLVMGetUndef(e->i64), "fault_position");
    int quotes = most_quotes(e);
    faults.quoted = NEW_ARRAY(e->arena, Var, quotes);
    for (int i = 0; i < quotes; i++) faults.quoted[i] = var_new(e, int64(e, 0), "fault_quoted");
    return faults;
}

Val faults_any(Emitter *e, Faults faults) {
    if (faults.doubt.address) return get(e, faults.doubt);
    return faults.site.address ? bit_not(e, is_int(e, get(e, faults.site), 0)) : LLVMConstNull(e->i1);
}

Val run_is_stopped(Emitter *e) {
    return bit_not(e, is_int(e, simt_observe(e, e->i32, ADDRESS(e, state)), 0));
}

static void write_report(Emitter *e, size_t offset, Val value) {
    store(e, resize(e, value, e->i64), element_at(e, e->i8, ADDRESS(e, report), int64(e, (int64_t)offset)));
}

void faults_write_culprits(Emitter *e, Faults faults) {
    write_report(e, offsetof(RunReport, culprit), get(e, faults.culprit));
    write_report(e, offsetof(RunReport, position), get(e, faults.position));
    for (int i = 0, quotes = most_quotes(e); i < quotes; i++)
        write_report(e, offsetof(RunReport, quoted) + (size_t)i * sizeof(uint64_t), get(e, faults.quoted[i]));
}

void faults_report(Emitter *e, Faults faults) {
    if (!faults.site.address) return;
    Branch faulted = begin_if(e, unlikely(e, faults_any(e, faults)), "faulted");
    Branch first = begin_if(e, is_int(e, atomic(e, IR_OR, ADDRESS(e, state), int32(e, 1)), 0), "first_fault");
    faults_write_culprits(e, faults);
    write_report(e, offsetof(RunReport, passes_begun), COMMON_WORD(e, passes_begun));
    write_report(e, offsetof(RunReport, site),
                 add(e, resize(e, get(e, faults.site), e->i64), COMMON_WORD(e, first_site)));
    end_if(e, first);
    end_if(e, faulted);
}

static void note_fault(Emitter *e, Faults faults, const Inst *inst, Val *x) {
    Val unchanged = bit_or(e, x[0], faults_any(e, faults));
    set(e, faults.site, choose(e, unchanged, get(e, faults.site), int32(e, inst->index + 1)));
    set(e, faults.culprit, choose(e, unchanged, get(e, faults.culprit), to_bits(e, x[2], e->i64)));
    set(e, faults.position, choose(e, unchanged, get(e, faults.position), x[3]));
}

// Only if the fault that has been noted is that of this assert, at this position.
static void note_quote(Emitter *e, Faults faults, const Inst *inst, Val *x) {
    int own = inst->index;
    while (own > 0 && e->kernel->sites.items[own]->quoting) own--;
    Val is_here = LLVMBuildICmp(e->builder, LLVMIntEQ, get(e, faults.position), x[3], "");
    Val is_noted = choose(e, is_int(e, get(e, faults.site), own + 1), is_here, LLVMConstNull(e->i1));
    Var quoted = faults.quoted[inst->site->quoting - 1];
    set(e, quoted, choose(e, bit_and(e, is_noted, bit_not(e, x[0])), to_bits(e, x[2], e->i64), get(e, quoted)));
}

static Val emit_check(Item *item, const Inst *inst, Val *x) {
    Emitter *e = item->e;
    if (item->faults.doubt.address)
        set(e, item->faults.doubt, bit_or(e, faults_any(e, item->faults), bit_not(e, x[0])));
    else if (inst->site->quoting)
        note_quote(e, item->faults, inst, x);
    else
        note_fault(e, item->faults, inst, x);
    return choose(e, x[0], x[1], LLVMConstNull(LLVMTypeOf(x[1])));
}

// --- Values

static Val value_of(const Item *item, const Inst *inst) {
    return item->values[inst->id];
}

static Val *values_of(const Item *item, Inst *const *insts, int count) {
    Val *values = NEW_ARRAY(item->e->arena, Val, count);
    for (int i = 0; i < count; i++) values[i] = value_of(item, insts[i]);
    return values;
}

// The other items' own offsets are then dead.
static void load_for_vector(Item *first, const Inst *inst, Val offset) {
    Val values[MAX_WIDTH];
    bool is_run = inst->value.u == STRIDE_ONE;
    load_elements(first->e, inst->index, offset, is_run ? first->vector_width : 1, values);
    for (int i = 0; i < first->vector_width; i++) first[i].values[inst->id] = values[is_run ? i : 0];
}

static Val emit_load(Item *item, const Inst *inst, Val offset) {
    bool has_stride = inst->value.u != STRIDE_UNKNOWN && !inst->home->owner && !ir_moves_tile(inst);
    if (has_stride && item->vector_width) load_for_vector(item, inst, offset);
    if (has_stride && (item->vector_width || item->follows)) return item->values[inst->id];
    Val value = item->loaded && ir_moves_tile(inst) ? item->loaded[inst->index] : NULL;
    if (!value) load_elements(item->e, inst->index, offset, 1, &value);
    return value;
}

bool store_waits_for_tile(const Item *item, const Inst *store) {
    bool is_rationed = item->e->kernel->buffers.items[store->index].rationed;
    return item->stored && !store->home->owner && (ir_moves_tile(store) || (!is_rationed && !item->dry));
}

static void emit_store(Item *item, const Inst *inst, Val *x) {
    if (item->dry || (item->is_not_last && item->e->kernel->buffers.items[inst->index].takes_count)) return;
    if (item->chosen) {
        store_if_chosen(item->e, item->chosen, inst->index, x[0], x[1]);
        return;
    }
    if (item->stored && store_waits_for_tile(item, inst)) {
        if (ir_moves_tile(inst)) item->stored[inst->index] = x[1];
        return;
    }
    Emitter *e = item->e;
    Val wanted = item->active;
    if (e->kernel->buffers.items[inst->index].rationed) {
        Val fits = less(e, resize(e, x[0], e->index), item->room);
        wanted = wanted ? bit_and(e, wanted, fits) : fits;
    }
    Branch active = begin_if(e, wanted, "active");
    store_elements(e, inst->index, x[0], 1, &x[1]);
    end_if(e, active);
}

static Val emit_uniform(Emitter *e, const Inst *inst) {
    Val bits = uniform_word(e, inst->index);
    return is_narrow(e, inst) ? widen(e, inst, resize(e, bits, e->i32)) : from_bits(e, bits, value_type(e, inst->type));
}

static Val emit_value(Item *item, const Inst *inst) {
    Emitter *e = item->e;
    if (inst == item->batch.test) return LLVMConstInt(e->i1, item->batch.outcome, false);
    Val x[MAX_OPERANDS] = {0};
    for (int i = 0; i < inst->arg_count; i++) x[i] = value_of(item, inst->args[i]);
    switch (inst->op) {
    case IR_CONST: return constant(e, inst->type, inst->value);
    case IR_PARAM: return emit_uniform(e, inst);
    case IR_ARGUMENT: return item->arguments[inst->index];
    case IR_POSITION: return resize(e, item->position, e->i64);
    case IR_INDEX: return resize(e, item->indices[inst->index], e->i64);
    case IR_LOAD: return emit_load(item, inst, x[0]);
    case IR_STORE: emit_store(item, inst, x); return NULL;
    case IR_SCRATCH:
    case IR_READ:
    case IR_WRITE: return emit_scratch_operation(item, inst, x);
    case IR_CHECK: return emit_check(item, inst, x);
    case IR_STOPPED: return run_is_stopped(e);
    case IR_COUNTER: return uniform_word(e, e->kernel->uniform_count + inst->index);
    case IR_FAULTED: return faults_any(e, item->faults);
    default: return emit_operation(e, inst, x);
    }
}

// --- Control

static void emit_region(Item *item, const Inst *first);

// Makes the block that jumps to `construct` land in, with its phis.
static void make_target(Item *item, const Inst *construct, const char *name) {
    Emitter *e = item->e;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    continue_at(e, item->targets[construct->id] = new_block(e, name));
    EACH (phi, construct->phis) {
        bool is_small = (*phi)->is_scratch || is_narrow(e, *phi);
        item->values[(*phi)->id] = LLVMBuildPhi(e->builder, is_small ? e->i32 : value_type(e, (*phi)->type), "");
    }
    EACH (phi, construct->phis)
        if (is_narrow(e, *phi)) item->values[(*phi)->id] = widen(e, *phi, value_of(item, *phi));
    continue_at(e, here);
}

static void jump_with(Item *item, const Val *values, const Inst *target) {
    Emitter *e = item->e;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMBasicBlockRef there = item->targets[target->id];
    Val phi = LLVMGetFirstInstruction(there);
    for (int i = 0; i < target->phis.count; i++, phi = LLVMGetNextInstruction(phi)) {
        Val value = is_narrow(e, target->phis.items[i]) ? resize(e, values[i], e->i32) : values[i];
        LLVMAddIncoming(phi, &value, &here, 1);
    }
    LLVMBuildBr(e->builder, there);
}

static void jump(Item *item, const Inst *carrier, const Inst *target) {
    Val *values = values_of(item, carrier->args, carrier->arg_count);
    copy_shared_arrays(item, carrier, values);
    jump_with(item, values, target);
}

// The start of a pass of a loop, of which there may be several copies.
typedef struct {
    LLVMBasicBlockRef block;
    Val *carried;
} PassStart;

// Makes the place where jumps to the loop land from now on.
static PassStart new_pass_start(Item *item, const Inst *loop, const char *name) {
    make_target(item, loop, name);
    return (PassStart){item->targets[loop->id], values_of(item, loop->phis.items, loop->phis.count)};
}

static void bind_carried(Item *item, const Inst *loop, const Val *carried) {
    for (int i = 0; i < loop->phis.count; i++) item->values[loop->phis.items[i]->id] = carried[i];
}

// Whether the counter stays below the limit for a whole batch.
static Val has_room_for_batch(Item *item, Escape escape) {
    Emitter *e = item->e;
    Val limit = value_of(item, escape.limit);
    Val counter = value_of(item, escape.counter);
    if (is_narrow(e, escape.limit) && is_narrow(e, escape.counter)) {
        limit = resize(e, limit, e->i32);
        counter = resize(e, counter, e->i32);
    }
    Val operands[] = {limit, int_like(limit, PASSES_IN_BATCH - 1)};
    Val end = call_intrinsic(e, "llvm.ssub.sat", LLVMTypeOf(limit), 1, operands, 2);
    return LLVMBuildICmp(e->builder, LLVMIntSLT, counter, end, "");
}

// Runs passes in batches, with one test of the counter for each, while a whole one fits. Then it jumps to `rest`.
static void emit_batches(Item *item, const Inst *loop, Escape escape, PassStart rest) {
    Emitter *e = item->e;
    PassStart head = new_pass_start(item, loop, "batch");
    jump(item, loop, loop);
    go_on_at(e, head.block);
    Branch ends = begin_if(e, bit_not(e, has_room_for_batch(item, escape)), "no_room");
    item->targets[loop->id] = rest.block;
    jump_with(item, head.carried, loop);
    go_on_at(e, ends.otherwise);

    item->batch = escape;
    PassStart start = head;
    for (int pass = 1; pass <= PASSES_IN_BATCH; pass++) {
        PassStart next = pass < PASSES_IN_BATCH ? new_pass_start(item, loop, "pass") : head;
        item->targets[loop->id] = next.block;
        bind_carried(item, loop, start.carried);
        emit_region(item, loop->body.first);
        if (pass < PASSES_IN_BATCH) go_on_at(e, next.block);
        start = next;
    }
    item->batch = (Escape){0};
    item->targets[loop->id] = rest.block;
}

static void emit_loop(Item *item, const Inst *loop) {
    Escape escape = target_is_gpu(item->e->target) ? find_escape(loop) : (Escape){0};
    PassStart start = new_pass_start(item, loop, "loop");
    if (escape.test)
        emit_batches(item, loop, escape, start);
    else
        jump(item, loop, loop);
    go_on_at(item->e, start.block);
    bind_carried(item, loop, start.carried);
    emit_region(item, loop->body.first);
    bool waits_alone = item->e->variant.is_sparse || item->e->variant.has_scratch_on_chip || item->e->member;
    int passes = waits_alone && !escape.test ? passes_in_flight(loop) : 1;
    if (passes == 1) return;
    Val back_edge = LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(item->e->builder));
    hint_loop(item->e, back_edge, &(LoopHint){"llvm.loop.unroll.count", passes}, 1);
}

static bool emit_as_compaction(Item *item, const Inst *scope) {
    const Inst *test = item->e->target->kind == TARGET_CPU ? compacting_test(scope) : NULL;
    if (!test) return false;
    item->chosen = value_of(item, test->args[0]);
    for (const Inst *inst = test->body.first; inst->op != IR_JUMP; inst = inst->next)
        item->values[inst->id] = emit_value(item, inst);
    item->chosen = NULL;
    return true;
}

void item_emit(Item *item, const Inst *inst) {
    Emitter *e = item->e;
    LLVMMetadataRef outer = enter_place(e, inst->place);
    switch (inst->op) {
    case IR_JUMP: jump(item, inst, inst->target); break;
    case IR_SCOPE:
        if (emit_as_compaction(item, inst)) break;
        if (inst->jumps.count) make_target(item, inst, "joined");
        emit_region(item, inst->body.first);
        if (inst->jumps.count) go_on_at(e, item->targets[inst->id]);
        break;
    case IR_LOOP: emit_loop(item, inst); break;
    case IR_IF: {
        Branch branch = begin_if(e, value_of(item, inst->args[0]), "then");
        emit_region(item, inst->body.first);
        go_on_at(e, branch.otherwise);
        break;
    }
    default: item->values[inst->id] = emit_value(item, inst);
    }
    if (item->depths) limit_chains(item, inst);
    leave_place(e, outer);
}

static void emit_region(Item *item, const Inst *first) {
    for (const Inst *inst = first; inst; inst = inst->next) item_emit(item, inst);
}

// --- Items

Item item_new(Emitter *e, const Function *function, Faults faults) {
    return (Item){.e = e,
                  .function = function,
                  .faults = faults,
                  .position = index_of(e, 0),
                  .values = NEW_ARRAY(e->arena, Val, function->inst_count),
                  .depths = e->target->kind == TARGET_CPU ? NEW_ARRAY(e->arena, int, function->inst_count) : NULL,
                  .targets = NEW_ARRAY(e->arena, LLVMBasicBlockRef, function->inst_count)};
}

const Inst *item_run(Item *item) {
    if (!item->paused) emit_region(item, item->function->entry.first);
    const Inst *inst = item->paused ? item->paused->next : item->function->body.first;
    for (; inst && inst->op != IR_COLLECTIVE; inst = inst->next) item_emit(item, inst);
    if (inst) item->operands = values_of(item, inst->args, inst->arg_count);
    return item->paused = inst;
}

static Var *variables_for(Emitter *e, InstVec phis, const Val *values) {
    Var *variables = NEW_ARRAY(e->arena, Var, phis.count);
    for (int i = 0; i < phis.count; i++)
        variables[i] = var_new(e, values ? values[i] : LLVMConstNull(value_type(e, phis.items[i]->type)), "turn");
    return variables;
}

Val item_turn(Item *item, const Inst *scope, Val *carried) {
    Emitter *e = item->e;
    const Inst *loop = scope->body.first;
    Var again = var_new(e, LLVMConstNull(e->i1), "again");
    Var *next = variables_for(e, loop->phis, carried);
    Var *results = variables_for(e, scope->phis, NULL);
    LLVMBasicBlockRef turned = new_block(e, "turned");
    make_target(item, scope, "leaves");
    make_target(item, loop, "stays");
    const Val *landed = values_of(item, loop->phis.items, loop->phis.count);
    bind_carried(item, loop, carried);
    emit_region(item, loop->body.first);

    go_on_at(e, item->targets[loop->id]);
    for (int i = 0; i < loop->phis.count; i++) set(e, next[i], landed[i]);
    set(e, again, LLVMConstAllOnes(e->i1));
    LLVMBuildBr(e->builder, turned);
    go_on_at(e, item->targets[scope->id]);
    for (int i = 0; i < scope->phis.count; i++) set(e, results[i], value_of(item, scope->phis.items[i]));
    LLVMBuildBr(e->builder, turned);

    go_on_at(e, turned);
    for (int i = 0; i < loop->phis.count; i++) carried[i] = get(e, next[i]);
    for (int i = 0; i < scope->phis.count; i++) item->values[scope->phis.items[i]->id] = get(e, results[i]);
    return get(e, again);
}

void item_supply(Item *item, const Val *values) {
    EACH (phi, item->paused->phis) item->values[(*phi)->id] = *values++;
}

Val *item_results(const Item *item) {
    return values_of(item, item->function->results.items, item->function->results.count);
}

// Whatever can fault here does so in the body too, where it is reported.
Val *item_zone(const Item *item) {
    Item zone = item_new(item->e, item->e->code->zone, faults_new(item->e));
    zone.position = item->position;
    memcpy(zone.indices, item->indices, sizeof zone.indices);
    item_run(&zone);
    return item_results(&zone);
}

Val *apply_at(Emitter *e, const Function *function, const Val *indices, Val *arguments) {
    Item item = item_new(e, function, ir_count(function, IR_CHECK) ? faults_new(e) : (Faults){0});
    memcpy(item.indices, indices, sizeof item.indices);
    item.arguments = arguments;
    item_run(&item);
    faults_report(e, item.faults);
    return item_results(&item);
}

Val *apply(Emitter *e, const Function *function, Val *arguments) {
    return apply_at(e, function, (Val[CONTRACTION_INDICES]){0}, arguments);
}
