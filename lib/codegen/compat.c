#include "codegen/compat.h"

#include "support/basics.h"

#include <llvm/Config/llvm-config.h>

static void bound_kernel(Emitter *e, Val function, UNUSED const char *attribute, UNUSED const char *annotation,
                         int value) {
#if LLVM_VERSION_MAJOR >= 21
    LLVMAddTargetDependentFunctionAttr(function, attribute, arena_format(e->arena, "%d", value));
#else
    LLVMMetadataRef parts[] = {LLVMValueAsMetadata(function),
                               LLVMMDStringInContext2(e->context, annotation, strlen(annotation)),
                               LLVMValueAsMetadata(int32(e, value))};
    LLVMAddNamedMetadataOperand(e->module, "nvvm.annotations",
                                LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, parts, 3)));
#endif
}

void mark_kernel(Emitter *e, Val function, int block, int resident) {
    LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
    bound_kernel(e, function, "nvvm.maxntid", "maxntidx", block);
    if (resident) bound_kernel(e, function, "nvvm.minctasm", "minctasm", resident);
}

void emit_block_barrier(Emitter *e) {
#if LLVM_VERSION_MAJOR >= 21
    call_intrinsic(e, "llvm.nvvm.barrier.cta.sync.aligned.all", NULL, 0, (Val[]){int32(e, 0)}, 1);
#else
    call_intrinsic(e, "llvm.nvvm.barrier0", NULL, 0, NULL, 0);
#endif
}

int known_chip(int sm) {
    static const struct {
        int sm, since;
    } chips[] = {{121, 21}, {120, 20}, {110, 22}, {103, 21}, {100, 20}, {90, 0}, {89, 0}, {87, 0}, {86, 0}, {80, 0}};
    for (int i = 0; i < COUNT_OF(chips); i++)
        if (chips[i].sm <= sm && chips[i].since <= LLVM_VERSION_MAJOR) return chips[i].sm;
    return 75;
}
