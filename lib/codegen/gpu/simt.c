#include "codegen/gpu/simt.h"

#include "codegen/compat.h"
#include "codegen/gpu/ptx.h"
#include "support/basics.h"

enum { SHARED_SPACE = 3, SHARED_ALIGNMENT = 16, PAUSE_NANOSECONDS = 100 };

static Val whole_warp(const Emitter *e) {
    return int32(e, -1);
}

static Val read_register(Emitter *e, const char *simulator, const char *intrinsic) {
    return simulated(e) ? call(e, simulator, e->i32, NULL, 0) : call_intrinsic(e, intrinsic, NULL, 0, NULL, 0);
}

Val simt_thread(Emitter *e) {
    Val thread = read_register(e, "simt_thread", "llvm.nvvm.read.ptx.sreg.tid.x");
    call_intrinsic(e, "llvm.assume", NULL, 0, (Val[]){less(e, thread, int32(e, e->variant.block))}, 1);
    return thread;
}

Val simt_block(Emitter *e) {
    return read_register(e, "simt_block", "llvm.nvvm.read.ptx.sreg.ctaid.x");
}

Val simt_grid(Emitter *e) {
    Val grid = read_register(e, "simt_grid", "llvm.nvvm.read.ptx.sreg.nctaid.x");
    return e->kernel->member ? minimum(e, grid, resize(e, COMMON(e, units), e->i32)) : grid;
}

Val simt_lane(Emitter *e) {
    return modulo(e, simt_thread(e), int32(e, WARP));
}

Val simt_warp(Emitter *e) {
    return quotient(e, simt_thread(e), int32(e, WARP));
}

Val is_first_of_grid(Emitter *e) {
    return is_int(e, bit_or(e, simt_block(e), simt_thread(e)), 0);
}

// No kernel lets the next start before its own blocks have ended: on an H100 that gains no more, and blocks that wait
// beside running ones are spread unevenly. LLVM may move a load of what the kernel never writes past any wait, but not
// past a branch.
Branch simt_begin_turn(Emitter *e) {
    Val zero = inline_ptx(e, "griddepcontrol.wait; mov.u32 $0, 0;", "=r,~{memory}", e->i32, NULL, 0);
    return begin_if(e, is_int(e, zero, 0), "turn");
}

// An arrival that releases has every warp wait for the L2 cache, which takes 0.5 to 0.8 us on an H100. Shared memory
// has no cache, so a store to the block's own is complete after a fence for the block, in 0.1 us. That is also the
// machine code of PTX 8.6's fence.sync_restrict, which older drivers lack. For other stores one warp's fence will do.
void simt_cluster_barrier(Emitter *e, bool is_full) {
    if (simulated(e)) {
        call(e, "simt_cluster_barrier", NULL, NULL, 0);
        return;
    }
    if (is_full) {
        simt_barrier(e);
        inline_ptx(e, "{ .reg .pred first; setp.eq.u32 first, $0, 0; @first fence.acq_rel.cluster; }", "r,~{memory}",
                   NULL, (Val[]){simt_warp(e)}, 1);
    } else {
        inline_ptx(e, "fence.acq_rel.cta;", "~{memory}", NULL, NULL, 0);
    }
    inline_ptx(e, "barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;", "~{memory}", NULL, NULL, 0);
}

void simt_barrier(Emitter *e) {
    if (simulated(e))
        call(e, "simt_barrier", NULL, NULL, 0);
    else
        emit_block_barrier(e);
}

void simt_warp_barrier(Emitter *e) {
    if (simulated(e))
        simt_ballot(e, LLVMConstNull(e->i1));
    else
        call_intrinsic(e, "llvm.nvvm.bar.warp.sync", NULL, 0, (Val[]){whole_warp(e)}, 1);
}

static Val shuffle_word(Emitter *e, Shuffle mode, Val word, Val lane) {
    static const char *const intrinsics[] = {"llvm.nvvm.shfl.sync.idx.i32", "llvm.nvvm.shfl.sync.up.i32",
                                             "llvm.nvvm.shfl.sync.down.i32"};
    if (!simulated(e))
        return call_intrinsic(e, intrinsics[mode], NULL, 0,
                              (Val[]){whole_warp(e), word, lane, int32(e, mode == SHUFFLE_UP ? 0 : WARP - 1)}, 4);
    if (mode != SHUFFLE_FROM) lane = mode == SHUFFLE_UP ? sub(e, simt_lane(e), lane) : add(e, simt_lane(e), lane);
    return call(e, "simt_shuffle", e->i32, (Val[]){word, lane}, 2);
}

Val simt_shuffle(Emitter *e, Shuffle mode, Val value, Val lane) {
    LLVMTypeRef type = LLVMTypeOf(value);
    lane = resize(e, lane, e->i32);
    if (type != e->i64 && type != value_type(e, F64))
        return from_bits(e, shuffle_word(e, mode, to_bits(e, value, e->i32), lane), type);
    Val bits = to_bits(e, value, e->i64);
    Val low = shuffle_word(e, mode, resize(e, bits, e->i32), lane);
    Val high = shuffle_word(e, mode, resize(e, shift_right(e, bits, int64(e, 32)), e->i32), lane);
    return from_bits(e, bit_or(e, shift_left(e, resize(e, high, e->i64), int64(e, 32)), resize(e, low, e->i64)), type);
}

Val simt_ballot(Emitter *e, Val condition) {
    if (simulated(e)) return call(e, "simt_ballot", e->i32, (Val[]){resize(e, condition, e->i32)}, 1);
    return call_intrinsic(e, "llvm.nvvm.vote.ballot.sync", NULL, 0, (Val[]){whole_warp(e), condition}, 2);
}

static Val add_shared(Emitter *e, int bytes, const char *name) {
    Val global = LLVMAddGlobalInAddressSpace(e->module, LLVMArrayType2(e->i8, (uint64_t)bytes), name, SHARED_SPACE);
    LLVMSetAlignment(global, SHARED_ALIGNMENT);
    return global;
}

static void define_shared(Val global) {
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetInitializer(global, LLVMGetUndef(LLVMGlobalGetValueType(global)));
}

void simt_begin_overlay(Emitter *e) {
    e->overlay = simulated(e) ? NULL : add_shared(e, 0, "unsized");
}

void simt_end_overlay(Emitter *e, const char *name) {
    if (!e->overlay) return;
    Val sized = add_shared(e, MAX(e->shared_bytes, 1), arena_format(e->arena, "%s_overlay", name));
    define_shared(sized);
    LLVMReplaceAllUsesWith(e->overlay, sized);
    LLVMDeleteGlobal(e->overlay);
    e->overlay = NULL;
}

Val simt_shared(Emitter *e, int bytes, const char *name) {
    int offset = e->shared_bytes;
    e->shared_bytes += (int)round_up(bytes, SHARED_ALIGNMENT);
    if (e->shared_bytes > STATIC_SHARED_LIMIT)
        fail(e->arena, STATUS_INVALID, "the fold of step '%s' has too many fields to fit in a GPU's shared memory",
             e->kernel->kernel->steps.count ? e->kernel->kernel->steps.items[0] : e->kernel->kernel->name);
    if (simulated(e)) return call(e, "simt_shared", e->pointer, (Val[]){int32(e, offset)}, 1);
    if (e->overlay) return element_at(e, e->i8, e->overlay, int32(e, offset));
    Val global = add_shared(
        e, bytes, arena_format(e->arena, "%s_%s_%d", LLVMGetValueName2(e->function, &(size_t){0}), name, offset));
    define_shared(global);
    return global;
}

Val simt_dynamic_shared(Emitter *e) {
    if (simulated(e)) return call(e, "simt_shared", e->pointer, (Val[]){int32(e, STATIC_SHARED_LIMIT)}, 1);
    Val global = LLVMGetNamedGlobal(e->module, "dynamic_shared");
    return global ? global : add_shared(e, 0, "dynamic_shared");
}

LLVMTypeRef simt_shared_pointer(const Emitter *e) {
    return LLVMPointerTypeInContext(e->context, simulated(e) ? 0 : SHARED_SPACE);
}

Val simt_in_block(Emitter *e, Val shared, Val block) {
    if (simulated(e)) return call(e, "simt_in_block", e->pointer, (Val[]){shared, block}, 2);
    Val generic = LLVMBuildAddrSpaceCast(e->builder, shared, LLVMPointerTypeInContext(e->context, 0), "");
    return call_intrinsic(e, "llvm.nvvm.mapa", NULL, 0, (Val[]){generic, block}, 2);
}

Val inline_ptx(Emitter *e, const char *text, const char *constraints, LLVMTypeRef result, Val *arguments,
               unsigned count) {
    LLVMTypeRef *types = NEW_ARRAY(e->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++) types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result ? result : LLVMVoidTypeInContext(e->context), types, count, false);
    Val code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), true, false,
                                LLVMInlineAsmDialectATT, false);
    Val value = LLVMBuildCall2(e->builder, type, code, arguments, count, "");
    add_call_attribute(e, value, "convergent");
    return value;
}

Val simt_all_together(Emitter *e, Val condition) {
    if (simulated(e)) return condition;
    Val present = inline_ptx(e, "activemask.b32 $0;", "=r", e->i32, NULL, 0);
    return call_intrinsic(e, "llvm.nvvm.vote.all.sync", NULL, 0, (Val[]){present, condition}, 2);
}

// In PTX so that it stays a test, a vote and a predicated complement.
Val simt_agreeing(Emitter *e, Val word, int bit_mask) {
    if (!simulated(e))
        return inline_ptx(e,
                          "{ .reg .pred set; and.b32 $0, $1, $2; setp.ne.u32 set, $0, 0; vote.sync.ballot.b32 $0, set, "
                          "-1; @!set not.b32 $0, $0; }",
                          "=&r,r,n", e->i32, (Val[]){word, int32(e, bit_mask)}, 2);
    Val clear = is_int(e, bit_and(e, word, int32(e, bit_mask)), 0);
    Val lanes = simt_ballot(e, clear);
    return choose(e, clear, lanes, bit_not(e, lanes));
}

// In PTX, since the assembler does not find this instruction by itself after a predicated complement.
Val simt_and_of_three(Emitter *e, Val a, Val b, Val c) {
    if (simulated(e)) return bit_and(e, bit_and(e, a, b), c);
    return inline_ptx(e, "lop3.b32 $0, $1, $2, $3, 0x80;", "=r,r,r,r", e->i32, (Val[]){a, b, c}, 3);
}

// LLVM's own atomic orderings lose their scope on NVPTX, so these are written in PTX.
void simt_fence(Emitter *e) {
    if (simulated(e))
        simt_pause(e);
    else
        inline_ptx(e, "fence.acq_rel.gpu;", "~{memory}", NULL, NULL, 0);
}

Val simt_observe(Emitter *e, LLVMTypeRef type, Val address) {
    bool wide = type == e->i64;
    if (!simulated(e))
        return inline_ptx(e, wide ? "ld.relaxed.gpu.global.u64 $0, [$1];" : "ld.relaxed.gpu.global.u32 $0, [$1];",
                          wide ? "=l,l" : "=r,l", type, &address, 1);
    Val value = load(e, type, address);
    LLVMSetVolatile(value, true);
    return value;
}

void simt_publish(Emitter *e, Val value, Val address) {
    bool wide = LLVMTypeOf(value) == e->i64;
    if (!simulated(e)) {
        inline_ptx(e, wide ? "st.relaxed.gpu.global.u64 [$0], $1;" : "st.relaxed.gpu.global.u32 [$0], $1;",
                   wide ? "l,l" : "l,r", NULL, (Val[]){address, value}, 2);
        return;
    }
    store(e, value, address);
    simt_pause(e); // lets other blocks see each word on its own
}

void simt_release_add(Emitter *e, Val address, Val value) {
    if (simulated(e))
        atomic(e, IR_ADD, address, value);
    else
        inline_ptx(e, "red.release.gpu.global.add.u64 [$0], $1;", "l,l,~{memory}", NULL, (Val[]){address, value}, 2);
}

Val simt_acquire(Emitter *e, Val address) {
    if (!simulated(e))
        return inline_ptx(e, "ld.acquire.gpu.global.u64 $0, [$1];", "=l,l,~{memory}", e->i64, &address, 1);
    simt_pause(e);
    return simt_observe(e, e->i64, address);
}

void simt_pause(Emitter *e) {
    if (simulated(e))
        call(e, "simt_pause", NULL, NULL, 0);
    else
        inline_ptx(e, "nanosleep.u32 $0;", "r", NULL, (Val[]){int32(e, PAUSE_NANOSECONDS)}, 1);
}

void simt_prefetch(Emitter *e, Val address, int bytes) {
    if (simulated(e) || e->target->chip.sm < 90 || LLVMTypeOf(address) != e->pointer) return;
    Val aligned = bit_and(e, LLVMBuildPtrToInt(e->builder, address, e->i64, ""), int64(e, -16));
    inline_ptx(e, "cp.async.bulk.prefetch.L2.global [$0], $1;", "l,r", NULL, (Val[]){aligned, int32(e, bytes)}, 2);
}

void simt_prefetch_line(Emitter *e, Val address) {
    if (!simulated(e)) inline_ptx(e, "prefetch.global.L2 [$0];", "l", NULL, &address, 1);
}
