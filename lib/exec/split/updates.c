// An update of a few rows. Its result starts as the old array, and the routine's rows are then copied into that.
#include "exec/split/state.h"

// Every rank comes to the same answer, as it has to: otherwise they trade rows.
static bool lies_as_wanted(const Job *job, const Piece *old, const Piece *result) {
    size_t bytes = (size_t)(ranks_count(job->split->ranks) + 1) * sizeof *old->owners;
    return old->is_split == result->is_split && (!old->is_split || !memcmp(old->owners, result->owners, bytes));
}

static bool can_overwrite(const Job *job, const Piece *old) {
    return job->takes_over && old->is_writable && old->references == 1 &&
           is_only_reference(job->split, old->held.storage);
}

void start_from_old_rows(Job *job, const Port *port, Piece *result) {
    Scope *scope = job->scope;
    Split *split = job->split;
    const Node *step = job->phase->last;
    Piece *old = bound_piece(scope, split->plan->graph.fields.items[port->subject].updates);
    bool stays = lies_as_wanted(job, old, result);
    result->is_writable = true;
    if (stays && can_overwrite(job, old)) {
        result->held.storage = storage_retain(old->held.storage);
        return;
    }
    size_t bytes = piece_bytes(result, result->held.range);
    result->held.storage = allocate_for(scope, step, !split->streams, bytes);
    Address to = address_in(result->held.storage, 0);
    if (stays) {
        CopyVec copies = {0};
        add_copies(scope, &copies, NULL, old, result->held.range, to);
        copy_all(scope, &copies);
        return;
    }
    RowRange *shares = range_for_all(scope, result->held.range);
    for (int rank = 0; rank < ranks_count(split->ranks); rank++) shares[rank] = piece_share(result, rank);
    Storage **rows = new_slots(scope, 1);
    trade_finish(job->halos); // a transport carries one exchange at a time
    gather_ranges(scope, old, shares, step, !split->streams, rows);
    copy_one(scope, (Copy){to, address_in(*rows, 0), bytes});
}
