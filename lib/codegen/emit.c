#include "codegen/emit.h"

#include "codegen/gpu/homes.h"
#include "support/basics.h"

#include <llvm-c/DebugInfo.h>

// --- Types and constants

LLVMTypeRef value_type(const Emitter *e, Scalar type) {
    if (type == F32 || type == F64)
        return type == F32 ? LLVMFloatTypeInContext(e->context) : LLVMDoubleTypeInContext(e->context);
    return type == BOOL ? e->i1 : LLVMIntTypeInContext(e->context, (unsigned)scalar_bits(type));
}

LLVMTypeRef memory_type(const Emitter *e, Scalar type) {
    return type == BOOL ? e->i8 : value_type(e, type);
}

static Val integer(LLVMTypeRef type, uint64_t value) {
    unsigned width = LLVMGetIntTypeWidth(type);
    return LLVMConstInt(type, width < 64 ? value & ((UINT64_C(1) << width) - 1) : value, false);
}

Val constant(const Emitter *e, Scalar type, Number value) {
    if (type == F32 || type == F64) return LLVMConstReal(value_type(e, type), value.f);
    uint64_t bits = 0;
    number_store(type, value, &bits);
    return integer(value_type(e, type), bits);
}

Val int32(const Emitter *e, int64_t value) {
    return integer(e->i32, (uint64_t)value);
}

Val int64(const Emitter *e, int64_t value) {
    return integer(e->i64, (uint64_t)value);
}

Val index_of(const Emitter *e, int64_t value) {
    return integer(e->index, (uint64_t)value);
}

Val int_like(Val like, int64_t value) {
    return integer(LLVMTypeOf(like), (uint64_t)value);
}

// --- Unsigned integers

#define BINARY(name, Build)                                                                                            \
    Val name(Emitter *e, Val a, Val b) {                                                                               \
        return Build(e->builder, a, b, "");                                                                            \
    }

BINARY(add, LLVMBuildAdd)
BINARY(sub, LLVMBuildSub)
BINARY(mul, LLVMBuildMul)
BINARY(quotient, LLVMBuildUDiv)
BINARY(modulo, LLVMBuildURem)
BINARY(shift_left, LLVMBuildShl)
BINARY(shift_right, LLVMBuildLShr)
BINARY(bit_and, LLVMBuildAnd)
BINARY(bit_or, LLVMBuildOr)

Val mul_add(Emitter *e, Val a, Val b, Val c) {
    return add(e, mul(e, a, b), c);
}

Val add_int(Emitter *e, Val a, int64_t b) {
    return b > 0 ? LLVMBuildNUWAdd(e->builder, a, int_like(a, b), "") : b ? add(e, a, int_like(a, b)) : a;
}

Val mul_int(Emitter *e, Val a, int64_t b) {
    return mul(e, a, int_like(a, b));
}

Val bit_not(Emitter *e, Val a) {
    return LLVMBuildNot(e->builder, a, "");
}

Val less(Emitter *e, Val a, Val b) {
    return LLVMBuildICmp(e->builder, LLVMIntULT, a, b, "");
}

Val equal(Emitter *e, Val a, Val b) {
    return LLVMBuildICmp(e->builder, LLVMIntEQ, a, b, "");
}

Val is_int(Emitter *e, Val a, int64_t b) {
    return equal(e, a, int_like(a, b));
}

Val minimum(Emitter *e, Val a, Val b) {
    return choose(e, less(e, a, b), a, b);
}

Val maximum(Emitter *e, Val a, Val b) {
    return choose(e, less(e, a, b), b, a);
}

Val choose(Emitter *e, Val condition, Val yes, Val no) {
    return LLVMBuildSelect(e->builder, condition, yes, no, "");
}

Val resize(Emitter *e, Val a, LLVMTypeRef type) {
    return LLVMBuildIntCast2(e->builder, a, type, false, "");
}

Val popcount(Emitter *e, Val a) {
    return call_intrinsic(e, "llvm.ctpop", LLVMTypeOf(a), 1, &a, 1);
}

Val leading_zeros(Emitter *e, Val a) {
    return call_intrinsic(e, "llvm.ctlz", LLVMTypeOf(a), 1, (Val[]){a, integer(e->i1, false)}, 2);
}

static LLVMTypeRef as_integer(const Emitter *e, LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMFloatTypeKind ? e->i32 : kind == LLVMDoubleTypeKind ? e->i64 : type;
}

Val to_bits(Emitter *e, Val value, LLVMTypeRef bits) {
    return resize(e, LLVMBuildBitCast(e->builder, value, as_integer(e, LLVMTypeOf(value)), ""), bits);
}

Val from_bits(Emitter *e, Val bits, LLVMTypeRef type) {
    return LLVMBuildBitCast(e->builder, resize(e, bits, as_integer(e, type)), type, "");
}

Val add_constant_array(Emitter *e, const char *name, Val *elements, int count) {
    Val contents = LLVMConstArray2(LLVMTypeOf(elements[0]), elements, (uint64_t)count);
    unsigned space = LLVMGetPointerAddressSpace(e->pointer);
    Val array = LLVMAddGlobalInAddressSpace(e->module, LLVMTypeOf(contents), name, space);
    LLVMSetInitializer(array, contents);
    LLVMSetGlobalConstant(array, true);
    LLVMSetLinkage(array, LLVMInternalLinkage);
    LLVMSetAlignment(array, VECTOR_BYTES);
    return array;
}

// --- Calls

void add_attribute(Emitter *e, Val function, int index, const char *name, uint64_t value) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, (unsigned)index, LLVMCreateEnumAttribute(e->context, kind, value));
}

void add_call_attribute(Emitter *e, Val call, const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddCallSiteAttribute(call, (unsigned)LLVMAttributeFunctionIndex, LLVMCreateEnumAttribute(e->context, kind, 0));
}

static Val call_function(Emitter *e, Val function, Val *arguments, int count) {
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, arguments, (unsigned)count, "");
}

Val call(Emitter *e, const char *name, LLVMTypeRef result, Val *arguments, int count) {
    Val function = LLVMGetNamedFunction(e->module, name);
    if (!function) {
        LLVMTypeRef *types = NEW_ARRAY(e->arena, LLVMTypeRef, count);
        for (int i = 0; i < count; i++) types[i] = LLVMTypeOf(arguments[i]);
        function = LLVMAddFunction(
            e->module, name,
            LLVMFunctionType(result ? result : LLVMVoidTypeInContext(e->context), types, (unsigned)count, false));
        add_attribute(e, function, LLVMAttributeFunctionIndex, "nounwind", 0);
    }
    return call_function(e, function, arguments, count);
}

Val call_intrinsic(Emitter *e, const char *name, LLVMTypeRef result, int overloads, Val *arguments, int count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    if (!id) fail(e->arena, STATUS_DEVICE, "this version of LLVM lacks the intrinsic %s", name);
    LLVMTypeRef types[] = {result, overloads > 1 ? LLVMTypeOf(arguments[0]) : NULL};
    return call_function(e, LLVMGetIntrinsicDeclaration(e->module, id, types, (size_t)overloads), arguments, count);
}

// --- Memory

Val argument(const Emitter *e, int number) {
    return LLVMGetParam(e->function, (unsigned)number);
}

Val named_argument(const Emitter *e, int number, const char *name) {
    LLVMSetValueName2(argument(e, number), name, strlen(name));
    return argument(e, number);
}

Val uniform_word(const Emitter *e, int number) {
    return argument(e, first_buffer_argument(e->variant) + e->kernel->buffers.count + number);
}

Val scratch_at(Emitter *e, Val words) {
    return element_at(e, e->i64, ADDRESS(e, scratch), words);
}

Val element_at(Emitter *e, LLVMTypeRef type, Val base, Val offset) {
    bool is_shared = LLVMTypeOf(base) != e->pointer && e->target->kind == TARGET_NVPTX;
    offset = resize(e, offset, is_shared ? e->i32 : e->i64);
    return LLVMBuildInBoundsGEP2(e->builder, type, base, &offset, 1, "");
}

Val buffer_at(Emitter *e, int buffer, Val offset) {
    const Buffer *info = &e->kernel->buffers.items[buffer];
    Val start = argument(e, first_buffer_argument(e->variant) + buffer);
    if (info->in_registers) return start;
    return (is_dealt(start) ? dealt_element : element_at)(e, memory_type(e, info->type), start, offset);
}

Val load(Emitter *e, LLVMTypeRef type, Val address) {
    return LLVMBuildLoad2(e->builder, type, address, "");
}

void mark_invariant(Emitter *e, Val load) {
    static const char kind[] = "invariant.load";
    LLVMSetMetadata(load, LLVMGetMDKindIDInContext(e->context, kind, strlen(kind)),
                    LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, NULL, 0)));
}

Val store(Emitter *e, Val value, Val address) {
    return LLVMBuildStore(e->builder, value, address);
}

Val atomic(Emitter *e, Op op, Val address, Val value) {
    LLVMAtomicRMWBinOp kind = op == IR_MAX   ? LLVMAtomicRMWBinOpUMax
                              : op == IR_OR  ? LLVMAtomicRMWBinOpOr
                              : op == IR_XOR ? LLVMAtomicRMWBinOpXor
                                             : LLVMAtomicRMWBinOpAdd;
    if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind) kind = LLVMAtomicRMWBinOpFAdd;
    return LLVMBuildAtomicRMW(e->builder, kind, address, value, LLVMAtomicOrderingMonotonic, false);
}

Val stack_array(Emitter *e, LLVMTypeRef type, int count, const char *name) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(e->function);
    LLVMMetadataRef line = LLVMGetCurrentDebugLocation2(e->builder); // which goes with the position
    LLVMPositionBuilderBefore(e->builder, LLVMGetLastInstruction(entry));
    Val address = LLVMBuildAlloca(e->builder, count > 1 ? LLVMArrayType2(type, (uint64_t)count) : type, name);
    if (count > 1) LLVMSetAlignment(address, 64);
    continue_at(e, here);
    LLVMSetCurrentDebugLocation2(e->builder, line);
    return address;
}

Var var_new(Emitter *e, Val initial, const char *name) {
    Var var = {LLVMTypeOf(initial), stack_array(e, LLVMTypeOf(initial), 1, name)};
    set(e, var, initial);
    return var;
}

Val get(Emitter *e, Var var) {
    return load(e, var.type, var.address);
}

void set(Emitter *e, Var var, Val value) {
    store(e, value, var.address);
}

// --- Control

LLVMBasicBlockRef new_block(Emitter *e, const char *name) {
    return LLVMAppendBasicBlockInContext(e->context, e->function, name);
}

void continue_at(Emitter *e, LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(e->builder, block);
}

void go_on_at(Emitter *e, LLVMBasicBlockRef block) {
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(e->builder));
    continue_at(e, block);
}

Val unlikely(Emitter *e, Val condition) {
    return call_intrinsic(e, "llvm.expect", e->i1, 1, (Val[]){condition, LLVMConstNull(e->i1)}, 2);
}

Branch begin_if(Emitter *e, Val condition, const char *name) {
    LLVMBasicBlockRef then = new_block(e, name);
    LLVMBasicBlockRef otherwise = new_block(e, "otherwise");
    LLVMBuildCondBr(e->builder, condition ? condition : integer(e->i1, true), then, otherwise);
    go_on_at(e, then);
    return (Branch){otherwise, otherwise};
}

void begin_else(Emitter *e, Branch *branch) {
    branch->after = new_block(e, "after");
    LLVMBuildBr(e->builder, branch->after);
    go_on_at(e, branch->otherwise);
}

void end_if(Emitter *e, Branch branch) {
    LLVMBuildBr(e->builder, branch.after);
    go_on_at(e, branch.after);
}

Loop begin_loop(Emitter *e, const char *name) {
    Loop loop = {.head = new_block(e, name), .after = new_block(e, "after")};
    LLVMBuildBr(e->builder, loop.head);
    go_on_at(e, loop.head);
    return loop;
}

void leave_unless(Emitter *e, Loop loop, Val condition) {
    LLVMBasicBlockRef body = new_block(e, "body");
    LLVMBuildCondBr(e->builder, condition, body, loop.after);
    go_on_at(e, body);
}

Loop begin_for(Emitter *e, Val first, Val end, Val step, const char *name) {
    Var counter = var_new(e, first, name);
    Loop loop = begin_loop(e, name);
    loop.counter = counter;
    loop.step = step;
    loop.index = get(e, counter);
    leave_unless(e, loop, less(e, loop.index, end));
    return loop;
}

Loop begin_count(Emitter *e, Val first, Val end, const char *name) {
    return begin_for(e, first, end, int_like(first, 1), name);
}

Val end_loop(Emitter *e, Loop loop) {
    if (loop.step) set(e, loop.counter, LLVMBuildNUWAdd(e->builder, loop.index, loop.step, ""));
    Val back = LLVMBuildBr(e->builder, loop.head);
    go_on_at(e, loop.after);
    return back;
}

void hint_loop(Emitter *e, Val back_edge, const LoopHint *hints, int count) {
    static const char kind[] = "llvm.loop";
    LLVMMetadataRef *parts = NEW_ARRAY(e->arena, LLVMMetadataRef, 1 + count);
    parts[0] = LLVMTemporaryMDNode(e->context, NULL, 0);
    for (int i = 0; i < count; i++) {
        LLVMMetadataRef hint[] = {LLVMMDStringInContext2(e->context, hints[i].name, strlen(hints[i].name)),
                                  LLVMValueAsMetadata(int32(e, hints[i].value))};
        parts[1 + i] = LLVMMDNodeInContext2(e->context, hint, hints[i].value ? 2 : 1);
    }
    Val node = LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, parts, 1 + (size_t)count));
    LLVMMetadataReplaceAllUsesWith(parts[0], LLVMValueAsMetadata(node)); // a loop's node begins with itself
    LLVMSetMetadata(back_edge, LLVMGetMDKindIDInContext(e->context, kind, strlen(kind)), node);
}

void end_rolled_loop(Emitter *e, Loop loop) {
    hint_loop(e, end_loop(e, loop), &(LoopHint){.name = "llvm.loop.unroll.disable"}, 1);
}
