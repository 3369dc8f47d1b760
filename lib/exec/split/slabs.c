// Where slabs lie, and the symbols that say so.
#include "exec/split/state.h"

Span share_of(int64_t rows, int rank, int ranks) {
    int64_t each = rows / ranks, more = rows % ranks;
    return (Span){rank * each + MIN(rank, more), (rank + 1) * each + MIN(rank + 1, more)};
}

Slab slab_around(const Job *job, Span core) {
    int64_t rows = job->needs.rows, halo = span_length(core) ? job->halo : 0;
    Span span = {core.first - halo, core.end + halo};
    if (job->phase->wraps && halo && span_length(span) < rows)
        return (Slab){(span.first + rows) % rows, span_length(span), core, halo, true, true};
    span = job->phase->wraps && halo ? (Span){0, rows} : span_overlap(span, (Span){0, rows});
    return (Slab){span.first, span_length(span), core, core.first - span.first, span.first > 0, span.end < rows};
}

int slab_spans(const Job *job, const Slab *slab, Span spans[2]) {
    int64_t end = slab->origin + slab->rows, rows = job->needs.rows;
    spans[0] = (Span){slab->origin, MIN(end, rows)};
    spans[1] = (Span){0, end - rows};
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
    own[SLAB_CORE_END].i = slab->core_offset + span_length(slab->core);
    own[SLAB_STALE_BEFORE].i = slab->stale_before;
    own[SLAB_STALE_AFTER].i = slab->stale_after;
    EACH (symbol, phase->derived)
        if (!bindings_compute(bindings, *symbol, arena->error)) arena_unwind(arena);
    own[SLAB_REACH].i = phase->reach == NO_SYMBOL ? 0 : bindings->symbols[phase->reach].i;
}

void bind_slab(Job *job, const Slab *slab) {
    bind_slab_symbols(&job->scope->arena, job->split->code->split, job->phase, &job->split->slab, slab);
}
