// Moving elements between ranks. Device memory goes straight to a transport that takes it, and otherwise by the host.
#include "exec/split/state.h"

// Pinning is slow, so more than this goes through the device's own ring of pinned memory.
enum { MOST_PINNED = 64 << 20 };

Trade *trade_new(Scope *scope) {
    return CLONE(&scope->arena, Trade, &(Trade){.scope = scope}, 1);
}

void trade_add(Trade *trade, Parcel parcel) {
    if (parcel.bytes) PUSH(&trade->scope->arena, trade->parcels, parcel);
}

void trade_offer(Trade *trade, const GhostVec *ghosts, const Piece *piece, RowRange wanted, int peer) {
    RowRange range = range_overlap(wanted, piece_share(piece, trade->scope->split->ranks->rank));
    if (!range_length(range)) return;
    trade_add(trade, (Parcel){peer, true, address_of(find_window(ghosts, piece, range), piece->type, range.first),
                              piece_bytes(piece, range)});
}

// --- By way of the host

static bool goes_by_host(const Trade *trade, const Parcel *parcel) {
    return parcel->address.on_gpu && !trade->scope->split->ranks->takes_device_memory;
}

// The same bytes often go to every peer in turn.
static bool repeats(const Trade *trade, const Parcel *parcel) {
    return parcel != trade->parcels.items && parcel->sends && parcel[-1].sends &&
           parcel[-1].address.data == parcel->address.data && parcel[-1].bytes == parcel->bytes;
}

static char *host_room(Trade *trade) {
    Scope *scope = trade->scope;
    Split *split = scope->split;
    size_t bytes = 0;
    EACH (parcel, trade->parcels) bytes += goes_by_host(trade, parcel) && !repeats(trade, parcel) ? parcel->bytes : 0;
    if (bytes > MOST_PINNED) return arena_alloc(&scope->arena, bytes, 1);
    if (bytes <= split->pinned_bytes) return split->pinned;
    const Backend *backend = split->device->backend;
    if (split->pinned) backend->release_mapped(split->device, split->pinned);
    split->pinned = NULL;
    split->pinned_bytes = 0;
    void *memory;
    bytes = (size_t)power_of_two_up((int64_t)bytes);
    ensure(scope, backend->allocate_mapped(split->device, bytes, &memory, scope->arena.error));
    split->pinned_bytes = bytes;
    return split->pinned = memory;
}

// Whatever fails meanwhile, the transport has to be done with the memory before that goes.
static void abandon(void *argument) {
    const Trade *trade = argument;
    Error ignored;
    if (trade->in_flight) ranks_finish(trade->scope->split->ranks, &ignored);
}

void trade_start(Trade *trade) {
    Scope *scope = trade->scope;
    Split *split = scope->split;
    ikra_message *messages = NEW_ARRAY(&scope->arena, ikra_message, trade->parcels.count);
    ikra_message *next = messages;
    CopyVec departures = {0};
    char *room = host_room(trade);
    EACH (parcel, trade->parcels) {
        *next = (ikra_message){parcel->peer, parcel->sends, parcel->address.data, parcel->bytes};
        if (goes_by_host(trade, parcel) && repeats(trade, parcel)) {
            next->data = next[-1].data;
        } else if (goes_by_host(trade, parcel)) {
            Address on_host = {next->data = room, false};
            room += parcel->bytes;
            if (parcel->sends) PUSH(&scope->arena, departures, (Copy){on_host, parcel->address, parcel->bytes});
            if (!parcel->sends) PUSH(&scope->arena, trade->arrivals, (Copy){parcel->address, on_host, parcel->bytes});
        }
        split->traffic.sent += parcel->sends ? (double)parcel->bytes : 0;
        split->traffic.messages += parcel->sends;
        next++;
    }
    copy_all(scope, &departures);
    arena_defer(&scope->arena, abandon, trade);
    ensure(scope, trade->in_flight = ranks_start(split->ranks, messages, trade->parcels.count, scope->arena.error));
}

void trade_finish(Trade *trade) {
    if (!trade || !trade->in_flight) return;
    trade->in_flight = false;
    ensure(trade->scope, ranks_finish(trade->scope->split->ranks, trade->scope->arena.error));
    copy_all(trade->scope, &trade->arrivals);
}

// --- Gathering

RowRange *range_for_all(Scope *scope, RowRange range) {
    int ranks = ranks_count(scope->split->ranks);
    RowRange *ranges = NEW_ARRAY(&scope->arena, RowRange, ranks);
    for (int rank = 0; rank < ranks; rank++) ranges[rank] = range;
    return ranges;
}

static bool is_in_place(const Split *split, const Window *window, Scalar type, bool on_device) {
    return window && (on_device ? is_usable(split, window->storage, type) : !window->storage->device);
}

static void take_own_elements(Scope *scope, const Piece *piece, RowRange wanted, const Node *step, bool on_device,
                              Storage **slot) {
    size_t each = (size_t)scalar_bytes(piece->type);
    const Window *window = range_length(wanted) ? find_window(NULL, piece, wanted) : NULL;
    if (is_in_place(scope->split, window, piece->type, on_device)) {
        put(slot, view_of(scope, window->storage, (size_t)(wanted.first - window->range.first) * each));
        return;
    }
    put(slot, allocate_for(scope, step, on_device, piece_bytes(piece, wanted)));
    RowRange own =
        piece_is_spread(piece) ? range_overlap(wanted, piece_share(piece, scope->split->ranks->rank)) : wanted;
    CopyVec copies = {0};
    add_copies(scope, &copies, NULL, piece, own, address_in(*slot, (size_t)(own.first - wanted.first) * each));
    copy_all(scope, &copies);
}

void gather_ranges(Scope *scope, const Piece *piece, const RowRange *wanted, const Node *step, bool on_device,
                   Storage **slot) {
    const Ranks *ranks = scope->split->ranks;
    RowRange own = wanted[ranks->rank];
    take_own_elements(scope, piece, own, step, on_device, slot);
    if (!piece_is_spread(piece)) return;
    Trade *trade = trade_new(scope);
    size_t each = (size_t)scalar_bytes(piece->type);
    for (int peer = 0; peer < ranks->ranks; peer++)
        if (peer != ranks->rank) trade_offer(trade, NULL, piece, wanted[peer], peer);
    for (int peer = 0; peer < ranks->ranks; peer++) {
        RowRange range = range_overlap(own, piece_share(piece, peer));
        if (peer != ranks->rank)
            trade_add(trade, (Parcel){peer, false, address_in(*slot, (size_t)(range.first - own.first) * each),
                                      piece_bytes(piece, range)});
    }
    trade_start(trade);
    trade_finish(trade);
}

// While the device streams, it keeps nothing from phase to phase.
void gather_whole(Scope *scope, Piece *piece, const Node *step, bool on_device, Storage **slot) {
    Split *split = scope->split;
    RowRange *all = range_for_all(scope, (RowRange){0, piece->count});
    bool stays_on_device = on_device && !split->streams;
    if (piece_is_spread(piece) || stays_on_device) {
        gather_ranges(scope, piece, all, step, stays_on_device, slot);
        put(&piece->near.storage, storage_retain(*slot));
        piece->near.range = *all;
        piece->gathered = true;
    }
    gather_ranges(scope, piece, all, step, on_device, slot);
}
