#include "codegen/cpu/chains.h"

#include "codegen/cpu/functions.h"
#include "scalar/passes.h"

enum { LONGEST_CHAIN = 128 };
enum { LARGEST_VECTORISED = 16384, CHECK_WEIGHT = 12 };
enum { MOST_ANALYSED_STORES = 128 };

// The greater of the value's bits and the sign of the task's number, which LLVM does not know to be 0.
static Val cut(Emitter *e, Scalar type, Val value) {
    LLVMTypeRef bits = LLVMIntTypeInContext(e->context, 8 * (unsigned)scalar_bytes(type));
    Val zero = resize(e, shift_right(e, e->task, int64(e, 63)), bits);
    Val same = call_intrinsic(e, "llvm.umax", bits, 1, (Val[]){to_bits(e, value, bits), zero}, 2);
    return from_bits(e, same, LLVMTypeOf(value));
}

static void limit(Item *item, const Inst *inst, int depth) {
    bool too_long = depth > LONGEST_CHAIN && item->values[inst->id] && !inst->is_scratch;
    if (too_long) item->values[inst->id] = cut(item->e, inst->type, item->values[inst->id]);
    item->depths[inst->id] = too_long ? 0 : depth;
}

static int depth_after(const Item *item, const Inst *inst) {
    int depth = 0;
    for (int i = 0; i < inst->arg_count; i++) depth = MAX(depth, item->depths[inst->args[i]->id]);
    return depth + 1;
}

void limit_chains(Item *item, const Inst *inst) {
    if (inst->op == IR_SCOPE) {
        // Its branches may become selects, which read the conditions too.
        int depth = 0;
        EACH (jump, inst->jumps) {
            const Inst *test = (*jump)->home->owner;
            depth = MAX(depth, MAX(depth_after(item, *jump), depth_after(item, test)));
        }
        EACH (phi, inst->phis) limit(item, *phi, depth);
    } else if (op_is(inst->op, OP_PURE) || inst->op == IR_CHECK) {
        limit(item, inst, depth_after(item, inst));
    }
}

void spare_vectorisers(Emitter *e) {
    const Function *body = e->code->body;
    if (body->inst_count + CHECK_WEIGHT * ir_count(body, IR_CHECK) + inline_function_weight(body) > LARGEST_VECTORISED)
        add_attribute(e, e->function, LLVMAttributeFunctionIndex, "noimplicitfloat", 0);
}

// The analysis gives up at a fence, and one within a thread takes no instruction.
void spare_loop_analysis(Emitter *e, const Function *body) {
    if (ir_count(body, IR_STORE) > MOST_ANALYSED_STORES)
        LLVMBuildFence(e->builder, LLVMAtomicOrderingRelease, true, "");
}
