// A hash table of bins is open, with linear probing. A slot is claimed by swapping its key of 0 for the bin's number
// plus one, and is never given up. The table is at most half full, so a search is short and always ends.
#include "codegen/bins.h"

#include "schedule/bins.h"

static const uint64_t GOLDEN_FRACTION = 0x9e3779b97f4a7c15; // which spreads bins that are evenly spaced

static Val first_slot(Emitter *e, Val key, Val slots) {
    LLVMTypeRef twice = LLVMIntTypeInContext(e->context, 128);
    Val fraction = mul(e, key, int64(e, (int64_t)GOLDEN_FRACTION));
    Val scaled = mul(e, resize(e, fraction, twice), resize(e, slots, twice));
    return resize(e, shift_right(e, scaled, LLVMConstInt(twice, 64, false)), e->i64);
}

static Val claims(Emitter *e, Val slot, Val key) {
    Val address = buffer_at(e, e->code->sinks.items[0], slot);
    Val swap = LLVMBuildAtomicCmpXchg(e->builder, address, int64(e, 0), key, LLVMAtomicOrderingMonotonic,
                                      LLVMAtomicOrderingMonotonic, false);
    Val found = LLVMBuildExtractValue(e->builder, swap, 0, "");
    return bit_or(e, is_int(e, found, 0), equal(e, found, key));
}

Val slot_of_bin(Emitter *e, Val bin, Val slots) {
    if (!scatter_is_hashed(e->kernel)) return bin;
    Val key = add_int(e, resize(e, bin, e->i64), 1);
    Var slot = var_new(e, first_slot(e, key, slots), "slot");
    Loop probe = begin_loop(e, "probe");
    leave_unless(e, probe, bit_not(e, claims(e, get(e, slot), key)));
    Val next = add_int(e, get(e, slot), 1);
    set(e, slot, choose(e, equal(e, next, slots), int64(e, 0), next));
    end_rolled_loop(e, probe);
    return get(e, slot);
}

void add_to_slot(Emitter *e, int scalar, Val slot, Val value) {
    int sink = e->code->sinks.items[scatter_is_hashed(e->kernel) + scalar];
    atomic(e, e->code->fold->atomics[scalar], buffer_at(e, sink, slot), value);
}
