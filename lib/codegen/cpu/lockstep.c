#include "codegen/cpu/lockstep.h"

#include "codegen/cpu/traverse.h"
#include "codegen/operations.h"
#include "codegen/racks.h"
#include "scalar/passes.h"
#include "scalar/variance.h"
#include "schedule/cpu/map.h"

// A value that differs among positions. If a later loop over the chunk wants it, it gets an array on the stack.
typedef struct {
    Val value, lane, loop_end; // where it was computed
    Val array;
} Spread;

typedef struct {
    Emitter *e;
    bool *varies;    // by id
    Item common;     // holds the values that do not vary, and the first position of the chunk
    Val count;       // of positions in the chunk
    Val last_lane;   // if not NULL, lanes past it repeat its position
    Spread *spreads; // by id
    Var *phis;       // by id, for those that do not vary
    VEC(const Inst *) pending;
} Lockstep;

// --- Arrays

static LLVMTypeRef lane_type(const Emitter *e, const Inst *inst) {
    return memory_type(e, scalar_bytes(inst->type) == 8 && ir_fits(inst, I32) ? I32 : inst->type);
}

static void make_array(Lockstep *l, const Inst *inst) {
    l->spreads[inst->id].array = stack_array(l->e, lane_type(l->e, inst), l->e->variant.width, "lanes");
}

static Val lane_address(Lockstep *l, const Inst *inst, Val lane) {
    return element_at(l->e, lane_type(l->e, inst), l->spreads[inst->id].array, lane);
}

static void store_lane(Lockstep *l, const Inst *inst, Val lane, Val value) {
    Val address = lane_address(l, inst, lane);
    store(l->e, scalar_is_float(inst->type) ? value : resize(l->e, value, lane_type(l->e, inst)), address);
}

static Val load_lane(Lockstep *l, const Inst *inst, Val lane) {
    Emitter *e = l->e;
    Spread *spread = &l->spreads[inst->id];
    if (!spread->array) {
        LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
        make_array(l, inst);
        LLVMPositionBuilderBefore(e->builder, spread->loop_end);
        store_lane(l, inst, spread->lane, spread->value);
        continue_at(e, here);
    }
    Val value = load(e, lane_type(e, inst), lane_address(l, inst, lane));
    return scalar_is_float(inst->type) ? value : widen(e, inst, value);
}

// --- Loops over the chunk

static void fetch_operands(Lockstep *l, Item *item, const Inst *inst, Val lane) {
    for (int i = 0; i < inst->arg_count; i++) {
        const Inst *operand = inst->args[i];
        const Spread *spread = &l->spreads[operand->id];
        if (item->values[operand->id]) continue;
        if (ir_is_location(operand)) item_emit(item, operand);
        if (spread->value || spread->array) item->values[operand->id] = load_lane(l, operand, lane);
    }
}

static void fetch_all_operands(Lockstep *l, Item *item, const Inst *inst, Val lane) {
    fetch_operands(l, item, inst, lane);
    EACH_INST (inner, inst->body) fetch_all_operands(l, item, inner, lane);
}

static void note_result(Lockstep *l, const Item *item, const Inst *inst, Val lane, Val loop_end) {
    l->spreads[inst->id] = (Spread){.value = item->values[inst->id], .lane = lane, .loop_end = loop_end};
}

static Item item_at(const Lockstep *l, Val lane) {
    Item item = item_new(l->e, l->common.function, l->common.faults);
    memcpy(item.values, l->common.values, (size_t)item.function->inst_count * sizeof(Val));
    item.lane = lane;
    if (l->last_lane) lane = minimum(l->e, lane, l->last_lane);
    item.position = add(l->e, l->common.position, lane);
    memcpy(item.indices, l->common.indices, sizeof item.indices);
    item.indices[1] = add(l->e, item.indices[1], lane);
    return item;
}

// What a jump or a loop hands on, once the scratch arrays that need it are copied.
static Val *carried_values(Item *item, const Inst *carrier) {
    Val *values = NEW_ARRAY(item->e->arena, Val, carrier->arg_count);
    for (int i = 0; i < carrier->arg_count; i++) values[i] = item->values[carrier->args[i]->id];
    copy_shared_arrays(item, carrier, values);
    return values;
}

// Runs what is pending, and then hands the operands of `carrier`, if there is one, to the phis that vary.
static void flush(Lockstep *l, const Inst *carrier, const Inst *target) {
    Emitter *e = l->e;
    if (!l->pending.count && !carrier) return;
    Loop lane = begin_count(e, index_of(e, 0), l->count, "lane");
    Item item = item_at(l, lane.index);
    EACH (inst, l->pending) fetch_all_operands(l, &item, *inst, lane.index);
    if (carrier) fetch_operands(l, &item, carrier, lane.index);
    EACH (inst, l->pending) item_emit(&item, *inst);
    const Val *carried = carrier ? carried_values(&item, carrier) : NULL;
    for (int i = 0; carrier && i < carrier->arg_count; i++)
        if (l->varies[target->phis.items[i]->id]) store_lane(l, target->phis.items[i], lane.index, carried[i]);
    Val loop_end = l->last_lane ? end_vector_loop(e, lane, e->variant.width) : end_loop(e, lane);
    EACH (inst, l->pending) {
        note_result(l, &item, *inst, lane.index, loop_end);
        EACH (phi, (*inst)->phis) note_result(l, &item, *phi, lane.index, loop_end);
    }
    l->pending.count = 0;
}

// --- Control

static void make_target(Lockstep *l, const Inst *construct) {
    Emitter *e = l->e;
    l->common.targets[construct->id] = new_block(e, "together");
    EACH (phi, construct->phis) {
        if (l->varies[(*phi)->id])
            make_array(l, *phi);
        else
            l->phis[(*phi)->id] =
                var_new(e, LLVMGetUndef(value_type(e, (*phi)->is_scratch ? I32 : (*phi)->type)), "phi");
    }
}

static void jump(Lockstep *l, const Inst *carrier, const Inst *target) {
    flush(l, carrier, target);
    const Val *carried = carried_values(&l->common, carrier);
    for (int i = 0; i < carrier->arg_count; i++) {
        int phi = target->phis.items[i]->id;
        if (!l->varies[phi]) set(l->e, l->phis[phi], carried[i]);
    }
    LLVMBuildBr(l->e->builder, l->common.targets[target->id]);
}

static void land(Lockstep *l, const Inst *construct) {
    go_on_at(l->e, l->common.targets[construct->id]);
    EACH (phi, construct->phis)
        if (!l->varies[(*phi)->id]) l->common.values[(*phi)->id] = get(l->e, l->phis[(*phi)->id]);
}

// All positions take turns until none wants another. One that has left keeps its values, and so leaves again the same
// way, which needs no mask.
static void emit_diverging_loop(Lockstep *l, const Inst *scope) {
    Emitter *e = l->e;
    const Inst *loop = scope->body.first;
    EACH (phi, scope->phis) make_array(l, *phi);
    EACH (phi, loop->phis) {
        l->varies[(*phi)->id] = true;
        make_array(l, *phi);
    }
    flush(l, loop, loop);
    Loop turn = begin_loop(e, "turn");
    Var staying = var_new(e, int32(e, 0), "staying");
    Loop lane = begin_count(e, index_of(e, 0), l->count, "lane");
    Item item = item_at(l, lane.index);
    Val *carried = NEW_ARRAY(e->arena, Val, loop->phis.count);
    for (int i = 0; i < loop->phis.count; i++)
        carried[i] = item.values[loop->phis.items[i]->id] = load_lane(l, loop->phis.items[i], lane.index);
    EACH_INST (inst, loop->body) fetch_all_operands(l, &item, inst, lane.index);
    Val stays = item_turn(&item, scope, carried);
    set(e, staying, add(e, get(e, staying), resize(e, stays, e->i32)));
    for (int i = 0; i < loop->phis.count; i++) store_lane(l, loop->phis.items[i], lane.index, carried[i]);
    EACH (phi, scope->phis) store_lane(l, *phi, lane.index, item.values[(*phi)->id]);
    end_loop(e, lane);
    leave_unless(e, turn, bit_not(e, is_int(e, get(e, staying), 0)));
    end_rolled_loop(e, turn);
}

// The slots of scratch arrays are common, though their cells are not.
static void put_off(Lockstep *l, const Inst *inst) {
    if (inst->is_scratch) item_emit(&l->common, inst);
    EACH (phi, inst->phis)
        if ((*phi)->is_scratch) l->common.values[(*phi)->id] = l->common.values[ir_array_behind(l->varies, *phi)->id];
    if (!ir_is_location(inst)) PUSH(l->e->arena, l->pending, inst);
}

static void emit_common_check(Lockstep *l, const Inst *check) {
    const Inst *position = check->args[check->arg_count - 1];
    Item first = item_at(l, index_of(l->e, 0));
    if (ir_is_location(position)) item_emit(&first, position);
    item_emit(&first, check);
    l->common.values[check->id] = first.values[check->id];
}

static void emit_region(Lockstep *l, const Region *region) {
    Emitter *e = l->e;
    EACH_INST (inst, *region) {
        if (l->varies[inst->id] && is_light_loop(inst)) {
            emit_diverging_loop(l, inst);
        } else if (l->varies[inst->id] || inst->is_scratch) {
            put_off(l, inst);
        } else if (inst->op == IR_JUMP) {
            jump(l, inst, inst->target);
        } else if (inst->op == IR_SCOPE) {
            flush(l, NULL, NULL);
            if (inst->jumps.count) make_target(l, inst);
            emit_region(l, &inst->body);
            if (inst->jumps.count) land(l, inst);
        } else if (inst->op == IR_LOOP) {
            make_target(l, inst);
            jump(l, inst, inst);
            land(l, inst);
            emit_region(l, &inst->body);
        } else if (inst->op == IR_IF) {
            flush(l, NULL, NULL);
            Branch branch = begin_if(e, l->common.values[inst->args[0]->id], "then");
            emit_region(l, &inst->body);
            go_on_at(e, branch.otherwise);
        } else if (inst->op == IR_CHECK) {
            emit_common_check(l, inst);
        } else {
            item_emit(&l->common, inst);
        }
    }
}

void run_in_lockstep(Emitter *e, Val position, const Val indices[3], Val count) {
    const Function *body = e->code->body;
    Lockstep l = {.e = e,
                  .varies = ir_find_variance(e->arena, body),
                  .common = item_new(e, body, faults_new(e)),
                  .spreads = NEW_ARRAY(e->arena, Spread, body->inst_count),
                  .phis = NEW_ARRAY(e->arena, Var, body->inst_count)};
    l.common.is_chunk = true;
    Loop start = begin_for(e, index_of(e, 0), count, index_of(e, e->variant.width), "chunk");
    leave_unless(e, start, bit_not(e, run_is_stopped(e)));
    l.count = minimum(e, sub(e, count, start.index), start.step);
    if (e->kernel->racks.count) { // as whole vectors, its many short loops over the chunk vanish
        l.last_lane = add_int(e, l.count, -1);
        l.count = start.step;
    }
    l.common.position = add(e, position, start.index);
    for (int part = 0; part < 3; part++)
        l.common.indices[part] = part == 1 ? add(e, indices[part], start.index) : indices[part];
    emit_region(&l, &body->entry);
    emit_region(&l, &body->body);
    flush(&l, NULL, NULL);
    if (ir_count(body, IR_CHECK)) faults_report(e, l.common.faults);
    end_rolled_loop(e, start);
}
