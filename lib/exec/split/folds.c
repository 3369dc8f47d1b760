// Accumulators: what folds across rows have come to so far. They stay on the device, and are combined in order.
#include "exec/split/state.h"

static size_t accumulator_bytes(const Job *job, int number) {
    const Accumulator *own = &job->phase->accumulators.items[number];
    return (size_t)shape_count(&own->shape, 0, own->shape.rank, job->split->slab.symbols) *
           (size_t)scalar_bytes(own->type);
}

static void start_from_identity(Job *job, int number) {
    const Accumulator *own = &job->phase->accumulators.items[number];
    size_t bytes = accumulator_bytes(job, number);
    size_t each = (size_t)scalar_bytes(own->type);
    char *identity = arena_alloc(&job->scope->arena, bytes, 1);
    for (size_t at = 0; at < bytes; at += each) number_store(own->type, own->identity, identity + at);
    job->folded[number] = allocate_for(job->scope, job->phase->last, true, bytes);
    copy_one(job->scope, (Copy){address_in(job->folded[number], 0), {identity, false}, bytes});
}

Storage *port_operand(Job *job, const Port *port) {
    if (port->kind == PORT_WHOLE) return storage_retain(whole_of(job, port->subject));
    if (port->kind == PORT_FIXED_BAND) return storage_retain(fixed_band_of(job, port));
    if (port->kind == PORT_FRESH) return storage_retain(job->fresh[port->subject]);
    if (!job->folded[port->subject]) start_from_identity(job, port->subject);
    return storage_retain(job->folded[port->subject]);
}

void run_without_rows(Job *job, const Routine *routine, Storage **slots) {
    Error *error = job->scope->arena.error;
    routine_ready(job->scope, routine);
    for (int i = 0; i < routine->inputs.count; i++) put(&slots[i], port_operand(job, &routine->inputs.items[i]));
    ensure(job->scope,
           routine_start(job->split, routine, slots, error) && routine_finish(job->split, routine, slots, error));
    for (int i = 0; i < routine->outputs.count; i++) {
        const Port *port = &routine->outputs.items[i];
        if (port->kind == PORT_WHOLE) set_whole(job, port->subject, slots[i]);
        if (port->kind == PORT_FOLDED) put(&job->folded[port->subject], storage_retain(slots[i]));
        put(&slots[i], NULL);
    }
}

void fold_fresh(Job *job) {
    EACH (partial, job->phase->partials) {
        if (!job->fresh[partial->first]) continue;
        bool is_first = !job->folded[partial->first];
        if (!is_first) run_without_rows(job, partial->combine, job->operands);
        for (int i = partial->first; i < partial->first + partial->count; i++) {
            if (is_first) job->folded[i] = storage_retain(job->fresh[i]);
            put(&job->fresh[i], NULL);
        }
    }
}

// --- Across ranks

// `of_ranks` has room for the accumulator of each rank. A carry goes only to later ranks.
static void send_accumulator(Job *job, Trade *trade, int number, bool is_carry, Storage **of_ranks) {
    const Ranks *ranks = job->split->ranks;
    size_t bytes = accumulator_bytes(job, number);
    Storage *own = of_ranks[ranks->rank] = job->folded[number];
    job->folded[number] = NULL;
    for (int peer = is_carry ? ranks->rank + 1 : 0; peer < ranks->ranks; peer++)
        if (peer != ranks->rank) trade_add(trade, (Parcel){peer, true, address_in(own, 0), bytes});
    for (int peer = 0; peer < (is_carry ? ranks->rank : ranks->ranks); peer++) {
        if (peer == ranks->rank) continue;
        of_ranks[peer] = allocate_for(job->scope, job->phase->last, true, bytes);
        trade_add(trade, (Parcel){peer, false, address_in(of_ranks[peer], 0), bytes});
    }
}

void fold_across_ranks(Job *job, bool carries) {
    const Ranks *ranks = job->split->ranks;
    int count = job->phase->accumulators.count;
    if (!ranks_are_many(ranks) || !count) return;
    Storage ***of_ranks = NEW_ARRAY(&job->scope->arena, Storage **, count);
    Trade *trade = trade_new(job->scope);
    EACH (partial, job->phase->partials)
        for (int i = partial->first; partial->is_carry == carries && i < partial->first + partial->count; i++)
            send_accumulator(job, trade, i, carries, of_ranks[i] = new_slots(job->scope, ranks->ranks));
    trade_start(trade);
    trade_finish(trade);
    for (int rank = 0; rank < (carries ? ranks->rank : ranks->ranks); rank++) {
        for (int i = 0; i < count; i++) {
            if (!of_ranks[i]) continue;
            job->fresh[i] = of_ranks[i][rank];
            of_ranks[i][rank] = NULL;
        }
        fold_fresh(job);
    }
}

void finish_partials(Job *job) {
    EACH (partial, job->phase->partials)
        if (partial->finish) run_without_rows(job, partial->finish, job->operands);
    for (int i = 0; i < job->phase->accumulators.count; i++)
        if (job->phase->accumulators.items[i].field >= 0)
            set_whole(job, job->phase->accumulators.items[i].field, job->folded[i]);
}
