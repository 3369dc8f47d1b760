#include "codegen/cpu/compaction.h"

static bool is_from_collective(const Inst *offset) {
    if (offset->op == IR_BOUNDED) offset = offset->args[0];
    return offset->op == IR_PHI && offset->target->op == IR_COLLECTIVE;
}

static bool runs_anywhere(const Inst *inst) {
    if (inst->op == IR_STORE) return is_from_collective(inst->args[0]);
    return ir_moves_tile(inst) || (op_is(inst->op, OP_PURE) && OPS[inst->op].cost <= 1);
}

static bool leaves(const Inst *inst, const Inst *scope) {
    return inst && inst->op == IR_JUMP && inst->target == scope;
}

const Inst *compacting_test(const Inst *scope) {
    enum { MOST_WASTED = 48 }; // instructions, about what a mispredicted branch costs
    const Inst *test = scope->body.first;
    if (scope->phis.count || !test || test->op != IR_IF || !leaves(test->next, scope)) return NULL;
    const Inst *inst = test->body.first;
    for (int count = 0; inst && count < MOST_WASTED && runs_anywhere(inst); count++) inst = inst->next;
    return leaves(inst, scope) ? test : NULL;
}

void store_if_chosen(Emitter *e, Val chosen, int buffer, Val offset, Val value) {
    static const char kind[] = "unpredictable";
    Val address = choose(e, chosen, buffer_at(e, buffer, offset), stack_array(e, e->i64, 1, "discarded"));
    LLVMSetMetadata(address, LLVMGetMDKindIDInContext(e->context, kind, sizeof kind - 1),
                    LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, NULL, 0)));
    // Were it not volatile, LLVM would see that nothing reads the slot, and bring the branch back.
    LLVMSetVolatile(store(e, LLVMTypeOf(value) == e->i1 ? resize(e, value, e->i8) : value, address), true);
}
