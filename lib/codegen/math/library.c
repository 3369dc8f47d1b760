#include "codegen/math/library.h"

#include "codegen/math/functions.h"

#include <float.h>
#include <llvm-c/DebugInfo.h>

static const Body BODIES[OP_COUNT] = {
    [IR_REM].binary = math_fmod,    [IR_LDEXP].binary = math_ldexp, [IR_RSQRT].unary = math_rsqrt,
    [IR_CBRT].unary = math_cbrt,    [IR_EXP].unary = math_exp,      [IR_EXP2].unary = math_exp2,
    [IR_EXPM1].unary = math_expm1,  [IR_LOG].unary = math_log,      [IR_LOG2].unary = math_log2,
    [IR_LOG10].unary = math_log10,  [IR_LOG1P].unary = math_log1p,  [IR_POW].binary = math_pow,
    [IR_HYPOT].binary = math_hypot, [IR_SIN].unary = math_sin,      [IR_COS].unary = math_cos,
    [IR_TAN].unary = math_tan,      [IR_ASIN].unary = math_asin,    [IR_ACOS].unary = math_acos,
    [IR_ATAN].unary = math_atan,    [IR_ATAN2].binary = math_atan2, [IR_SINH].unary = math_sinh,
    [IR_COSH].unary = math_cosh,    [IR_TANH].unary = math_tanh,    [IR_ASINH].unary = math_asinh,
    [IR_ACOSH].unary = math_acosh,  [IR_ATANH].unary = math_atanh,  [IR_ERF].unary = math_erf,
    [IR_ERFC].unary = math_erfc,    [IR_GAMMA].unary = math_tgamma, [IR_LGAMMA].unary = math_lgamma};

static const Body FAST_BODIES[OP_COUNT] = {[IR_EXP].unary = math_fast_exp,   [IR_LOG].unary = math_fast_log,
                                           [IR_LOG2].unary = math_fast_log2, [IR_LOG10].unary = math_fast_log10,
                                           [IR_SIN].unary = math_fast_sin,   [IR_COS].unary = math_fast_cos,
                                           [IR_TAN].unary = math_fast_tan};

static Math math_in(Emitter *e, Scalar type) {
    if (type == F64) return (Math){e, type, true, DBL_MANT_DIG, DBL_MAX_EXP - 1, DBL_MANT_DIG - 1 - 32};
    return (Math){e, type, false, FLT_MANT_DIG, FLT_MAX_EXP - 1, FLT_MANT_DIG - 1};
}

// The builder is borrowed from the caller's function, and handed back as it was.
static void define(const Math *m, Val function, Body body) {
    Emitter *e = m->e;
    Val caller = e->function;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMMetadataRef line = LLVMGetCurrentDebugLocation2(e->builder);
    e->function = function;
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMSetCurrentDebugLocation2(e->builder, NULL);
    continue_at(e, new_block(e, "entry"));
    LLVMBasicBlockRef start = new_block(e, "start"); // since variables go before the entry's branch
    LLVMBuildBr(e->builder, start);
    continue_at(e, start);
    LLVMBuildRet(e->builder,
                 body.unary ? body.unary(m, argument(e, 0)) : body.binary(m, argument(e, 0), argument(e, 1)));
    e->function = caller;
    continue_at(e, here);
    LLVMSetCurrentDebugLocation2(e->builder, line);
}

static Val call_body(const Math *m, const char *name, Body body, const char *inlining, LLVMTypeRef result, Val x,
                     Val y) {
    Emitter *e = m->e;
    const char *symbol = arena_format(e->arena, "__ikra_%s%s", name, m->is_double ? "" : "f");
    Val value = call(e, symbol, result, (Val[]){x, y}, y ? 2 : 1);
    Val function = LLVMGetCalledValue(value);
    if (!LLVMIsDeclaration(function)) return value;
    define(m, function, body);
    if (e->target->kind == TARGET_NVPTX) add_attribute(e, function, LLVMAttributeFunctionIndex, inlining, 0);
    return value;
}

Val call_rare(const Math *m, const char *name, Body body, LLVMTypeRef result, Val x, Val y) {
    return call_body(m, name, body, "noinline", result, x, y);
}

static Val call_inline(const Math *m, const char *name, Body body, Val x, Val y) {
    return call_body(m, name, body, "alwaysinline", LLVMTypeOf(x), x, y);
}

Val math_call(const Math *m, Op op, Val x, Val y) {
    return call_inline(m, OPS[op].name, BODIES[op], x, y);
}

// LLVM merges the calls for one angle before it inlines them, and then drops a half that nothing uses.
static Val half_of_sin_and_cos(const Math *m, Op op, Val x) {
    LLVMTypeRef pair = LLVMArrayType2(LLVMTypeOf(x), 2);
    Val both = call_body(m, "sincos", (Body){.unary = math_sin_and_cos}, "alwaysinline", pair, x, NULL);
    static const char *const PURE[] = {"memory", "nounwind", "willreturn"};
    for (int i = 0; i < COUNT_OF(PURE); i++) add_call_attribute(m->e, both, PURE[i]);
    return LLVMBuildExtractValue(m->e->builder, both, op == IR_COS, "");
}

Val call_own_math(Emitter *e, Op op, Scalar type, bool is_fast, const Val *x, int count) {
    Math m = math_in(e, type);
    bool is_called = e->variant.fft.length; // a transform keeps its long functions out of line
    if (!is_fast && !is_called && (op == IR_SIN || op == IR_COS)) return half_of_sin_and_cos(&m, op, x[0]);
    if (!is_fast) return math_call(&m, op, x[0], count > 1 ? x[1] : NULL);
    const char *name = arena_format(e->arena, "fast_%s", OPS[op].name);
    return call_inline(&m, name, FAST_BODIES[op], x[0], NULL);
}
