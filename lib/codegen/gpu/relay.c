// A fold that is too wide for its table goes through it a piece at a time, with barriers in between.
#include "codegen/gpu/relay.h"

#include "codegen/gpu/simt.h"
#include "support/basics.h"

enum { TABLES_IN_ROOM = 4 }; // so that each leaves most of the shared memory to those after it

Relay relay_new(Emitter *e, const Fold *fold, const char *name) {
    int scalar_bytes = 8 * (e->variant.block / WARP);
    int room = (STATIC_SHARED_LIMIT - e->shared_bytes) / TABLES_IN_ROOM;
    Relay relay = {.at_once = (int)clamp(room / scalar_bytes, 1, fold->count)};
    relay.memory = simt_shared(e, scalar_bytes * relay.at_once, name);
    relay.values = total_new(e, fold);
    relay.has_given = var_new(e, LLVMConstNull(e->i1), "has_given");
    relay.entry = var_new(e, int32(e, 0), "entry");
    return relay;
}

// The table as it holds the scalars from `first` on.
static Table piece(Emitter *e, const Relay *relay, int first) {
    const Fold *whole = relay->values.fold;
    Fold part = {.count = MIN(relay->at_once, whole->count - first), .types = whole->types + first};
    return (Table){CLONE(e->arena, Fold, &part, 1), relay->memory, .count = int32(e, e->variant.block / WARP)};
}

void relay_give(Emitter *e, const Relay *relay, Val entry, const Val *values) {
    table_set(e, piece(e, relay, 0), entry, values);
    total_set(e, relay->values, values);
    set(e, relay->has_given, LLVMConstAllOnes(e->i1));
    set(e, relay->entry, entry);
}

Val *relay_take(Emitter *e, const Relay *relay, Val entry) {
    int count = relay->values.fold->count;
    const Val *given = total_get(e, relay->values);
    Val *taken = NEW_ARRAY(e->arena, Val, count);
    for (int first = 0; first < count; first += relay->at_once) {
        Table table = piece(e, relay, first);
        if (first) {
            simt_barrier(e);
            Branch giver = begin_if(e, get(e, relay->has_given), "giver");
            table_set(e, table, get(e, relay->entry), given + first);
            end_if(e, giver);
        }
        simt_barrier(e);
        memcpy(taken + first, table_get(e, table, entry), (size_t)table.fold->count * sizeof *taken);
    }
    return taken;
}
