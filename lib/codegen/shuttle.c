#include "codegen/shuttle.h"

#include "support/basics.h"

// Some neighbouring scalars of a fold, from a byte of each slot on.
static Table part_of(Emitter *e, Fold scalars, Val memory, int first_byte, int slots) {
    Val base = element_at(e, e->i8, memory, int32(e, (int64_t)first_byte * slots));
    return (Table){CLONE(e->arena, Fold, &scalars, 1), base, int32(e, slots), .is_packed = true};
}

Shuttle shuttle_new(Emitter *e, const Fold *fold, Val memory, int slots) {
    Fold state = {.count = fold->state_count, .types = fold->types};
    Fold rest = {.count = fold->count - state.count, .types = fold->types + state.count};
    Table taken = part_of(e, rest, memory, fold_bytes(&state), slots);
    return (Shuttle){fold, taken, state.count ? part_of(e, state, memory, 0, slots) : taken};
}

// All the fold's scalars, of which a table has those from `first` on. The others are never used.
static Val *get_padded(Emitter *e, const Shuttle *shuttle, Table table, int first, Val slot) {
    Val *values = identity(e, shuttle->fold);
    memcpy(values + first, table_get(e, table, slot), (size_t)table.fold->count * sizeof *values);
    return values;
}

void stage_operands(Emitter *e, const Shuttle *shuttle, Val slot, const Item *item) {
    table_set(e, shuttle->taken, slot, item->operands + shuttle->fold->state_count);
}

void supply_staged(Emitter *e, const Shuttle *shuttle, Val slot, Item *item) {
    item_supply(item, get_padded(e, shuttle, shuttle->given, 0, slot));
}

Val *staged_operands(Emitter *e, const Shuttle *shuttle, Val slot) {
    return get_padded(e, shuttle, shuttle->taken, shuttle->fold->state_count, slot);
}

void stage_fold(Emitter *e, const Shuttle *shuttle, Val slot, const Val *fold) {
    table_set(e, shuttle->given, slot, fold);
}
