// Brings a rank the rows that its slabs read and that others hold: halos, and whatever is shared out differently.
#include "exec/split/state.h"

// The rows that need no halo are then a slab of their own, and so is each edge.
bool overlaps_exchange(const Job *job) {
    if (job->split->streams || !job->halo || range_length(job->own) <= 4 * job->halo) return false;
    EACH (partial, job->phase->partials)
        if (!partial->commutative) return false;
    return true;
}

static Window *add_ghost(Job *job, const Piece *piece, RowRange range) {
    Storage **slot = new_slots(job->scope, 1);
    *slot = allocate_for(job->scope, job->phase->last, !job->split->streams, piece_bytes(piece, range));
    PUSH(&job->scope->arena, job->ghosts, (Ghost){piece, {*slot, range}});
    return &job->ghosts.items[job->ghosts.count - 1].window;
}

bool is_handed_over(const Job *job, const Port *port) {
    const Piece *piece = job->split->pieces[port->subject];
    RowRange own = range_scaled(job->own, row_length(job, port));
    if (!job->hands_over || !overlaps_exchange(job) || piece->references > 1 || !piece_is_spread(piece) ||
        piece->held.range.first != own.first || piece->held.range.end != own.end)
        return false;
    EACH (output, job->phase->main->outputs)
        if (output->subject == port->subject) return true;
    return false;
}

// What is handed over is overwritten early, so the edges and the neighbours get their rows from copies.
static void copy_rims(Job *job, const Piece *piece, int64_t length) {
    RowRange own = job->own;
    RowRange rims[] = {{own.first, own.first + 2 * job->halo}, {own.end - 2 * job->halo, own.end}};
    CopyVec copies = {0};
    for (int i = 0; i < COUNT_OF(rims); i++) {
        const Window *rim = add_ghost(job, piece, range_scaled(rims[i], length));
        add_copies(job->scope, &copies, NULL, piece, rim->range, address_in(rim->storage, 0));
    }
    copy_all(job->scope, &copies);
}

static int ranges_wanted_by(Job *job, int rank, const Port *port, RowRange ranges[2]) {
    Slab slab = slab_around(job, rows_of_rank(job, rank));
    return port_ranges(job, port, &slab, ranges);
}

// Every rank comes to the same answer.
static bool needs_exchange(Job *job, const Piece *piece, const Port *port) {
    if (!piece_is_spread(piece)) return false;
    for (int rank = 0; rank < job->split->ranks->ranks; rank++) {
        RowRange ranges[2];
        for (int i = ranges_wanted_by(job, rank, port, ranges); i--;)
            if (range_length(range_overlap(ranges[i], piece_share(piece, rank))) < range_length(ranges[i])) return true;
    }
    return false;
}

static void trade_with(Job *job, int peer, const Piece *piece, const Port *port) {
    RowRange ranges[2];
    for (int i = ranges_wanted_by(job, peer, port, ranges); i--;)
        trade_offer(job->halos, &job->ghosts, piece, ranges[i], peer);
    for (int i = ranges_wanted_by(job, job->split->ranks->rank, port, ranges); i--;) {
        RowRange range = range_overlap(ranges[i], piece_share(piece, peer));
        if (!range_length(range)) continue;
        trade_add(job->halos, (Parcel){peer, false, address_in(add_ghost(job, piece, range)->storage, 0),
                                       piece_bytes(piece, range)});
    }
}

void request_rows(Job *job) {
    const Ranks *ranks = job->split->ranks;
    EACH (port, job->phase->main->inputs) {
        if (!port_moves(port)) continue;
        const Piece *piece = bound_piece(job->scope, port->subject);
        if (is_handed_over(job, port)) copy_rims(job, piece, row_length(job, port));
        if (!needs_exchange(job, piece, port)) continue;
        if (!job->halos) job->halos = trade_new(job->scope);
        for (int peer = 0; peer < ranks->ranks; peer++)
            if (peer != ranks->rank) trade_with(job, peer, piece, port);
    }
    if (job->halos) trade_start(job->halos);
}
