#include "codegen/cpu/runs.h"

enum { LONGEST_RUN = 4096, MOST_ACCESSES = 1536, PIECE = 512 };

static int run_length(LLVMBasicBlockRef block) {
    int length = 0;
    for (Val inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst)) length++;
    return length;
}

// The schedulers order each access against each other.
static int count_accesses(LLVMBasicBlockRef block) {
    int count = 0;
    for (Val inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst))
        count += LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst);
    return count;
}

// The new block takes the jumps to the old one, and so the phis. The old one keeps its own jump, and so its place in
// the phis of others.
static void split_off_piece(Emitter *e, LLVMBasicBlockRef block) {
    LLVMBasicBlockRef piece = LLVMInsertBasicBlockInContext(e->context, block, "piece");
    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));) {
        Val jump = LLVMGetUser(use);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++)
            if (LLVMGetSuccessor(jump, i) == block) LLVMSetSuccessor(jump, i, piece);
    }
    continue_at(e, piece);
    for (int moved = 0; moved < PIECE;) {
        Val inst = LLVMGetFirstInstruction(block);
        if (LLVMIsATerminatorInst(inst)) break;
        moved += !LLVMIsAPHINode(inst) && !LLVMIsAAllocaInst(inst);
        LLVMInstructionRemoveFromParent(inst);
        LLVMInsertIntoBuilder(e->builder, inst);
    }
    LLVMBuildBr(e->builder, block);
}

// Skipping the optional passes also keeps the pieces from being merged again.
void spare_long_runs(Emitter *e) {
    for (Val function = LLVMGetFirstFunction(e->module); function; function = LLVMGetNextFunction(function)) {
        bool has_long_run = false;
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
            int length = run_length(block);
            if (length <= LONGEST_RUN && count_accesses(block) < MOST_ACCESSES) continue;
            has_long_run = true;
            for (; length > PIECE; length -= PIECE) split_off_piece(e, block);
        }
        if (!has_long_run) continue;
        add_attribute(e, function, LLVMAttributeFunctionIndex, "noinline", 0);
        add_attribute(e, function, LLVMAttributeFunctionIndex, "optnone", 0);
    }
}
