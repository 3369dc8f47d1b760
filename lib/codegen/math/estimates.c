#include "codegen/math/estimates.h"

#include <float.h>

// As text, since the names of LLVM's intrinsics for these change between its versions.
static Val instruction(const Math *m, const char *opcode, Val x) {
    Emitter *e = m->e;
    LLVMTypeRef type = LLVMTypeOf(x);
    bool is_double = type == value_type(e, F64);
    const char *text = arena_format(e->arena, "%s.f%d $0, $1;", opcode, is_double ? 64 : 32);
    const char *constraints = is_double ? "=d,d" : "=f,f";
    LLVMTypeRef signature = LLVMFunctionType(type, &type, 1, false);
    Val code = LLVMGetInlineAsm(signature, text, strlen(text), constraints, strlen(constraints), false, false,
                                LLVMInlineAsmDialectATT, false);
    Val result = LLVMBuildCall2(e->builder, signature, code, &x, 1, "");
    add_call_attribute(e, result, "memory"); // none
    add_call_attribute(e, result, "nounwind");
    add_call_attribute(e, result, "willreturn");
    return result;
}

static Val approximation(const Math *m, const char *name, bool flushes, Val x) {
    Emitter *e = m->e;
    if (e->target->kind == TARGET_NVPTX)
        return instruction(m, arena_format(e->arena, "%s.approx%s", name, flushes ? ".ftz" : ""), x);
    const char *model = arena_format(e->arena, "simt_%s_f%d", name, LLVMTypeOf(x) == value_type(e, F64) ? 64 : 32);
    return call(e, model, LLVMTypeOf(x), (Val[]){x, int32(e, flushes)}, 2);
}

Val estimate(const Math *m, Estimate what, Val x) {
    static const char *const names[] = {[ESTIMATE_EXP2] = "ex2",    [ESTIMATE_EXP2_FLUSHING] = "ex2",
                                        [ESTIMATE_LOG2] = "lg2",    [ESTIMATE_LOG2_FLUSHING] = "lg2",
                                        [ESTIMATE_RSQRT] = "rsqrt", [ESTIMATE_SIN] = "sin",
                                        [ESTIMATE_COS] = "cos"};
    return approximation(m, names[what], what == ESTIMATE_EXP2_FLUSHING || what == ESTIMATE_LOG2_FLUSHING, x);
}

// The estimate of an f64 has 20 bits, which one step of third order triples.
Val reciprocal(const Math *m, Val x) {
    Val guess = approximation(m, "rcp", true, x);
    if (!m->is_double) return guess;
    Val miss = fused(m, negated(m, x), guess, 1);
    Val correction = fused(m, miss, miss, miss);
    return fused(m, correction, guess, guess);
}

// The exact root of an f32 has a branch, and twice the instructions.
Val square_root(const Math *m, Val x) {
    if (m->is_double) return real_intrinsic(m, "llvm.sqrt", &x, 1);
    Val inverse = approximation(m, "rsqrt", true, plus(m, x, FLT_MIN)); // which is finite for zero too
    Val guess = times(m, x, inverse);
    Val miss = fused(m, negated(m, guess), guess, x);
    return fused(m, miss, times(m, inverse, 0.5), guess);
}

Val saturated(const Math *m, Val x) {
    if (m->e->target->kind == TARGET_NVPTX) return instruction(m, "cvt.sat.f32", x);
    return pick(m, is_above(m, x, 0), at_most(m, x, 1), 0);
}
