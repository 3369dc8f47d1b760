#include "codegen/cpu/extremes.h"

#include "support/basics.h"

static const char *const ORDERS[ORDER_COUNT] = {"llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"};

bool is_float_extreme(const Fold *fold) {
    return fold->count == 1 && fold->extreme && (fold->types[0] == F32 || fold->types[0] == F64);
}

bool finds_extreme(const Fold *fold) {
    return fold->count == 2 && fold->extreme && fold->types[0] != BOOL && !scalar_is_half(fold->types[0]);
}

static Val bits_of(Emitter *e, const Fold *fold, Val value) {
    return to_bits(e, value, value_type(e, scalar_unsigned(fold->types[0])));
}

static Val best_in(Emitter *e, int order, Val a, Val b) {
    return call_intrinsic(e, ORDERS[order], LLVMTypeOf(a), 1, (Val[]){a, b}, 2);
}

static Val is_nan(Emitter *e, Val value) {
    return LLVMBuildFCmp(e->builder, LLVMRealUNO, value, value, "");
}

Extreme extreme_new(Emitter *e, const Fold *fold) {
    Extreme extreme = {.fold = fold};
    for (int order = 0; order < ORDER_COUNT; order++)
        extreme.bits[order] = var_new(e, bits_of(e, fold, identity(e, fold)[0]), "extreme");
    return extreme;
}

static bool is_magnitude(Val value) {
    static const char name[] = "llvm.fabs";
    return LLVMIsACallInst(value) &&
           LLVMGetIntrinsicID(LLVMGetCalledValue(value)) == LLVMLookupIntrinsicID(name, sizeof name - 1);
}

// LLVM drops the orders that extreme_get does not ask for. The greatest of magnitudes needs only one.
void extreme_add(Emitter *e, const Extreme *extreme, Val value) {
    bool needs_one = extreme->fold->extreme == IR_MAX && is_magnitude(value);
    for (int order = 0; order < ORDER_COUNT; order++) {
        if (needs_one && order != SIGNED_GREATEST) continue;
        set(e, extreme->bits[order], best_in(e, order, get(e, extreme->bits[order]), bits_of(e, extreme->fold, value)));
    }
}

Val extreme_get(Emitter *e, const Extreme *extreme) {
    Scalar type = extreme->fold->types[0];
    bool greatest = extreme->fold->extreme == IR_MAX;
    if (!scalar_is_float(type))
        return get(e, extreme->bits[(scalar_is_signed(type) ? SIGNED_LEAST : UNSIGNED_LEAST) + greatest]);
    // If there are floats of its sign, each of these is the one furthest from zero, or a NaN.
    Val positive = get(e, extreme->bits[SIGNED_GREATEST]);
    Val negative = get(e, extreme->bits[UNSIGNED_GREATEST]);
    Val wanted = greatest ? positive : negative;
    Val other = from_bits(e, greatest ? negative : positive, value_type(e, type));
    Val has_its_sign = LLVMBuildICmp(e->builder, greatest ? LLVMIntSGE : LLVMIntSLT, wanted, int_like(wanted, 0), "");
    Val best =
        from_bits(e, choose(e, has_its_sign, wanted, get(e, extreme->bits[UNSIGNED_LEAST])), value_type(e, type));
    return choose(e, is_nan(e, other), other, best);
}

// --- Keys

static Val flip_negative(Emitter *e, Val bits) {
    Val sign = LLVMBuildAShr(e->builder, bits, int_like(bits, LLVMGetIntTypeWidth(LLVMTypeOf(bits)) - 1), "");
    return LLVMBuildXor(e->builder, bits, shift_right(e, sign, int_like(bits, 1)), "");
}

Val to_key(Emitter *e, const Fold *fold, Val value) {
    Val bits = bits_of(e, fold, value);
    Val highest = shift_right(e, int_like(bits, -1), int_like(bits, 1));
    return choose(e, is_nan(e, value), fold->extreme == IR_MAX ? highest : bit_not(e, highest), flip_negative(e, bits));
}

Val from_key(Emitter *e, const Fold *fold, Val key) {
    return from_bits(e, flip_negative(e, key), value_type(e, fold->types[0]));
}

static Val shuffled(Emitter *e, Val vector, const int sources[KEY_VECTOR]) {
    Val mask[KEY_VECTOR];
    for (int i = 0; i < KEY_VECTOR; i++) mask[i] = int32(e, sources[i]);
    return LLVMBuildShuffleVector(e->builder, vector, vector, LLVMConstVector(mask, KEY_VECTOR), "");
}

// Meeting a key twice does no harm, so the lanes that have nothing to take in a round take themselves.
void scan_keys(Emitter *e, const Fold *fold, LLVMTypeRef type, Val keys, Val count) {
    static const int rounds[][KEY_VECTOR] = {
        {0, 0, 2, 2, 4, 4, 6, 6}, {0, 1, 1, 1, 4, 5, 5, 5}, {0, 1, 2, 3, 3, 3, 3, 3}};
    static const int first[KEY_VECTOR] = {0};
    static const int last[KEY_VECTOR] = {7, 7, 7, 7, 7, 7, 7, 7};
    int order = fold->extreme == IR_MAX ? SIGNED_GREATEST : SIGNED_LEAST;
    LLVMTypeRef vector_type = LLVMVectorType(type, KEY_VECTOR);
    Var carry = var_new(e, shuffled(e, load(e, vector_type, keys), first), "carry");
    Loop step = begin_for(e, index_of(e, 0), count, index_of(e, KEY_VECTOR), "keys");
    Val address = element_at(e, type, keys, step.index);
    Val vector = load(e, vector_type, address);
    for (int round = 0; round < COUNT_OF(rounds); round++)
        vector = best_in(e, order, vector, shuffled(e, vector, rounds[round]));
    store(e, best_in(e, order, vector, get(e, carry)), address);
    set(e, carry, best_in(e, order, get(e, carry), shuffled(e, vector, last)));
    end_rolled_loop(e, step);
}
