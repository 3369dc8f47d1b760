// What a rank has of each field, and the memory for it.
#include "exec/split/state.h"

#include "exec/transfer.h"
#include "support/memory.h"

#include <stdlib.h>

enum { LARGE_HOST_BLOCK = 1 << 20 };

Piece *piece_new(Scope *scope, Scalar type, int64_t count, bool is_split) {
    int ranks = ranks_count(scope->split->ranks);
    Piece *piece = calloc(1, sizeof *piece + (size_t)(ranks + 1) * sizeof *piece->owners);
    if (!piece) error_no_memory(scope->arena.error);
    ensure(scope, piece != NULL);
    *piece = (Piece){1, type, count, .held.range = {0, count}, .is_split = is_split && ranks > 1};
    return piece;
}

Piece *piece_retain(Piece *piece) {
    if (piece) piece->references++;
    return piece;
}

static void piece_release(Piece *piece) {
    if (!piece || --piece->references) return;
    storage_release(piece->held.storage);
    storage_release(piece->near.storage);
    free(piece);
}

void set_piece(Split *split, int field, Piece *piece) {
    piece_release(split->pieces[field]);
    split->pieces[field] = piece;
}

Piece *bound_piece(Scope *scope, int field) {
    if (scope->split->pieces[field]) return scope->split->pieces[field];
    run_report_unbound(scope->split->run, field, scope->arena.error);
    arena_unwind(&scope->arena);
}

bool piece_is_spread(const Piece *piece) {
    return piece->is_split && !piece->gathered;
}

RowRange piece_share(const Piece *piece, int rank) {
    return (RowRange){piece->owners[rank], piece->owners[rank + 1]};
}

size_t piece_bytes(const Piece *piece, RowRange range) {
    return (size_t)range_length(range) * (size_t)scalar_bytes(piece->type);
}

RowRange piece_extend(Scope *scope, Piece *piece, const Node *step, int64_t elements) {
    Window *held = &piece->held;
    size_t each = (size_t)scalar_bytes(piece->type);
    if (!held->storage || held->range.end + elements > piece->capacity) {
        int64_t capacity = MAX(2 * piece->capacity, held->range.end + elements);
        Storage *larger = allocate_for(scope, step, false, (size_t)capacity * each);
        if (held->storage) memcpy(larger->data, held->storage->data, (size_t)held->range.end * each);
        put(&held->storage, larger);
        piece->capacity = capacity;
    }
    held->range.end += elements;
    return (RowRange){held->range.end - elements, held->range.end};
}

// --- References

typedef struct {
    Storage **storages;
    Piece **pieces;
    int count;
} Slots;

static void release_slots(void *argument) {
    const Slots *slots = argument;
    for (int i = 0; i < slots->count; i++) {
        if (slots->storages) storage_release(slots->storages[i]);
        if (slots->pieces) piece_release(slots->pieces[i]);
    }
}

static Slots deferred(Scope *scope, Slots slots) {
    arena_defer(&scope->arena, release_slots, CLONE(&scope->arena, Slots, &slots, 1));
    return slots;
}

Storage **new_slots(Scope *scope, int count) {
    return deferred(scope, (Slots){NEW_ARRAY(&scope->arena, Storage *, count), NULL, count}).storages;
}

Piece **new_piece_slots(Scope *scope, int count) {
    return deferred(scope, (Slots){NULL, NEW_ARRAY(&scope->arena, Piece *, count), count}).pieces;
}

void put(Storage **slot, Storage *storage) {
    storage_release(*slot);
    *slot = storage;
}

// --- Memory

static Storage *host_storage(size_t bytes, Error *error) {
    void *data = host_allocate(bytes);
    Storage *storage = data ? storage_new(data, NULL, host_release, data) : NULL;
    if (!storage) error_set(error, STATUS_MEMORY, "the host has too little free");
    return storage; // NOLINT(clang-analyzer-unix.Malloc): it cannot follow a count of references
}

bool is_only_reference(const Split *split, const Storage *storage) {
    int references = storage->references;
    EACH (large, split->large) references -= large->storage == storage;
    return references == 1;
}

void drop_host_spares(Split *split) {
    int kept = 0;
    EACH (large, split->large) {
        if (large->storage->references > 1)
            split->large.items[kept++] = *large;
        else
            storage_release(large->storage);
    }
    split->large.count = kept;
}

// The first use of new memory costs more than a copy from the device, so what a phase or a run has done with is reused.
static Storage *large_host_storage(Scope *scope, size_t bytes) {
    Split *split = scope->split;
    EACH (large, split->large)
        if (large->bytes == bytes && large->storage->references == 1) return storage_retain(large->storage);
    drop_host_spares(split);
    Storage *storage = host_storage(bytes, scope->arena.error);
    if (storage && split->large.count < split->large.capacity)
        split->large.items[split->large.count++] = (HostBlock){storage_retain(storage), bytes};
    return storage;
}

Storage *allocate_for(Scope *scope, const Node *step, bool on_device, size_t bytes) {
    Error *error = scope->arena.error;
    Storage *storage = on_device                   ? storage_from_pool(scope->split->device, bytes, error)
                       : bytes >= LARGE_HOST_BLOCK ? large_host_storage(scope, bytes)
                                                   : host_storage(bytes, error);
    if (!storage && error->status == STATUS_MEMORY)
        error_wrap(error, step->place, "out of memory: step '%s' needs %s", step->name,
                   format_bytes((double)bytes).text);
    ensure(scope, storage != NULL);
    return storage;
}

Storage *view_of(Scope *scope, Storage *storage, size_t offset) {
    Storage *view = offset ? storage_view(storage, offset) : storage_retain(storage);
    ensure(scope, view || error_no_memory(scope->arena.error));
    return view;
}

bool is_usable(const Split *split, const Storage *storage, Scalar type) {
    return (storage->device || !target_is_gpu(&split->device->target)) &&
           (uintptr_t)storage->data % (unsigned)element_alignment(&split->device->target, type) == 0;
}
