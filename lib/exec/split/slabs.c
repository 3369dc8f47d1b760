// Where slabs lie, and the symbols that say so.
#include "exec/split/state.h"

RowRange share_of(int64_t rows, int rank, int ranks) {
    int64_t each = rows / ranks;
    int64_t more = rows % ranks;
    return (RowRange){rank * each + MIN(rank, more), (rank + 1) * each + MIN(rank + 1, more)};
}

Slab slab_around(const Job *job, RowRange core) {
    int64_t rows = job->needs.rows;
    int64_t halo = range_length(core) ? job->halo : 0;
    RowRange range = {core.first - halo, core.end + halo};
    if (job->phase->wraps && halo && range_length(range) < rows)
        return (Slab){(range.first + rows) % rows, range_length(range), core, halo, true, true};
    range = job->phase->wraps && halo ? (RowRange){0, rows} : range_overlap(range, (RowRange){0, rows});
    return (Slab){range.first, range_length(range), core, core.first - range.first, range.first > 0, range.end < rows};
}

RowRange rows_of_rank(const Job *job, int rank) {
    RowRange share = share_of(job->needs.rows, rank, ranks_count(job->split->ranks));
    RowRange rows = range_overlap(share, job->wanted);
    return range_length(rows) ? rows : (RowRange){share.first, share.first};
}

RowRange band_rows(const Job *job, RowSymbols band) {
    const Number *symbols = job->split->slab.symbols;
    return (RowRange){symbols[band.first].i, symbols[band.first].i + symbols[band.count].i};
}

// What a select has made is shorter than its field.
int port_ranges(Job *job, const Port *port, const Slab *slab, RowRange ranges[2]) {
    int64_t length = row_length(job, port);
    if (port->kind != PORT_ROWS) {
        bind_slab(job, slab);
        int64_t count = bound_piece(job->scope, port->subject)->count;
        RowRange range = range_scaled(band_rows(job, port->band), length);
        bool is_needed = slab->rows || port->kind == PORT_FIXED_BAND;
        ranges[0] = (RowRange){MIN(range.first, count), MIN(is_needed ? range.end : range.first, count)};
        return 1;
    }
    int64_t end = slab->origin + slab->rows;
    int64_t rows = job->needs.rows;
    ranges[0] = range_scaled((RowRange){slab->origin, MIN(end, rows)}, length);
    ranges[1] = range_scaled((RowRange){0, end - rows}, length);
    return 1 + (end > rows);
}

int64_t row_length(const Job *job, const Port *port) {
    return shape_count(&port->row, 0, port->row.rank, job->split->slab.symbols);
}

// --- Symbols

static void destroy_bindings(void *bindings) {
    bindings_destroy(bindings);
}

void slab_bindings_init(Arena *arena, Bindings *slab, const SplitPlan *plan) {
    bindings_init(arena, slab, CLONE(arena, Graph, &(Graph){.symbols = plan->symbols}, 1));
    arena_defer(arena, destroy_bindings, slab);
}

void slab_bindings_take(Bindings *slab, const SplitPlan *plan, const Number *symbols, bool all_known) {
    for (int i = 0; i < plan->first_slab_symbol; i++)
        slab->symbols[i] = all_known || !plan->plan->graph.symbols.items[i].awaits.count ? symbols[i] : (Number){0};
    slab->assumed = !all_known;
}

void bind_slab_symbols(Arena *arena, const SplitPlan *plan, const Phase *phase, Bindings *bindings, const Slab *slab) {
    Number *own = bindings->symbols + plan->first_slab_symbol;
    own[SLAB_ORIGIN].i = slab->origin;
    own[SLAB_ROWS].i = slab->rows;
    own[SLAB_CORE_FIRST].i = slab->core_offset;
    own[SLAB_CORE_END].i = slab->core_offset + range_length(slab->core);
    own[SLAB_STALE_BEFORE].i = slab->stale_before;
    own[SLAB_STALE_AFTER].i = slab->stale_after;
    EACH (symbol, phase->derived)
        if (!bindings_compute(bindings, *symbol, arena->error)) arena_unwind(arena);
    own[SLAB_REACH].i = phase->reach == NO_SYMBOL ? 0 : bindings->symbols[phase->reach].i;
}

void bind_slab(Job *job, const Slab *slab) {
    bind_slab_symbols(&job->scope->arena, job->split->code->split, job->phase, &job->split->slab, slab);
}
