// Brings a rank the rows that its slabs read and that others hold: halos, and whatever is shared out differently.
#include "exec/split/state.h"

// The rows that need no halo are then a slab of their own, and so is each edge.
bool overlaps_exchange(const Job *job) {
    if (job->split->streams || !job->halo || span_length(job->own) <= 4 * job->halo) return false;
    EACH (partial, job->phase->partials)
        if (!partial->commutative) return false;
    return true;
}

static Window *add_ghost(Job *job, const Piece *piece, Span span) {
    Storage **slot = new_slots(job->scope, 1);
    *slot = allocate_for(job->scope, job->phase->last, !job->split->streams, piece_bytes(piece, span));
    PUSH(&job->scope->arena, job->ghosts, (Ghost){piece, {*slot, span}});
    return &job->ghosts.items[job->ghosts.count - 1].window;
}

bool is_handed_over(const Job *job, const Port *port) {
    const Piece *piece = job->split->pieces[port->subject];
    Span own = span_scaled(job->own, row_length(job, port));
    if (!job->hands_over || !overlaps_exchange(job) || piece->references > 1 || !piece_is_spread(piece) ||
        piece->held.span.first != own.first || piece->held.span.end != own.end)
        return false;
    EACH (output, job->phase->main->outputs)
        if (output->subject == port->subject) return true;
    return false;
}

// What is handed over is overwritten early, so the edges and the neighbours get their rows from copies.
static void copy_rims(Job *job, const Piece *piece, int64_t length) {
    Span own = job->own, rims[] = {{own.first, own.first + 2 * job->halo}, {own.end - 2 * job->halo, own.end}};
    CopyVec copies = {0};
    for (int i = 0; i < COUNT_OF(rims); i++) {
        const Window *rim = add_ghost(job, piece, span_scaled(rims[i], length));
        add_copies(job->scope, &copies, NULL, piece, rim->span, address_in(rim->storage, 0));
    }
    copy_all(job->scope, &copies);
}

static int spans_wanted_by(const Job *job, int rank, int64_t length, Span spans[2]) {
    Slab slab = slab_around(job, share_of(job->needs.rows, rank, job->split->ranks->ranks));
    int count = slab_spans(job, &slab, spans);
    for (int i = 0; i < count; i++) spans[i] = span_scaled(spans[i], length);
    return count;
}

// Every rank comes to the same answer.
static bool needs_exchange(const Job *job, const Piece *piece, int64_t length) {
    if (!piece_is_spread(piece)) return false;
    for (int rank = 0; rank < job->split->ranks->ranks; rank++) {
        Span spans[2];
        for (int i = spans_wanted_by(job, rank, length, spans); i--;)
            if (span_length(span_overlap(spans[i], piece_share(piece, rank))) < span_length(spans[i])) return true;
    }
    return false;
}

static void trade_with(Job *job, int peer, const Piece *piece, int64_t length) {
    Span spans[2];
    for (int i = spans_wanted_by(job, peer, length, spans); i--;)
        trade_offer(job->halos, &job->ghosts, piece, spans[i], peer);
    for (int i = spans_wanted_by(job, job->split->ranks->rank, length, spans); i--;) {
        Span span = span_overlap(spans[i], piece_share(piece, peer));
        if (!span_length(span)) continue;
        trade_add(job->halos,
                  (Parcel){peer, false, address_in(add_ghost(job, piece, span)->storage, 0), piece_bytes(piece, span)});
    }
}

void request_rows(Job *job) {
    const Ranks *ranks = job->split->ranks;
    EACH (port, job->phase->main->inputs) {
        if (port->kind != PORT_ROWS) continue;
        const Piece *piece = bound_piece(job->scope, port->subject);
        int64_t length = row_length(job, port);
        if (is_handed_over(job, port)) copy_rims(job, piece, length);
        if (!needs_exchange(job, piece, length)) continue;
        if (!job->halos) job->halos = trade_new(job->scope);
        for (int peer = 0; peer < ranks->ranks; peer++)
            if (peer != ranks->rank) trade_with(job, peer, piece, length);
    }
    if (job->halos) trade_start(job->halos);
}
