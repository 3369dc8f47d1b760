// Finds the fields that outlive a run, and the inputs and params that each was made from: a search backwards through
// reads, sizes, joins and the controls of sections. A later run skips the kernels behind a kept field until one of
// those is bound or set again.
#include "plan/planner.h"

typedef struct {
    Planner *p;
    KeptField kept;
    IntVec fields, symbols; // found so far
} Sources;

static void add_symbol_source(Sources *s, int symbol) {
    if (symbol != NO_SYMBOL) ints_add(s->p->arena, &s->symbols, symbol);
}

static void add_named_symbol(void *sources, Inst *inst) {
    if (ir_names_symbol(inst)) add_symbol_source(sources, inst->index);
}

static void trace_section(Sources *s, const Section *section, int field, int symbol) {
    add_symbol_source(s, section->control);
    add_symbol_source(s, section->stop);
    for (int side = 0; side < 2; side++) {
        EACH (join, section->joins)
            if (join->field == field && join->sources[side] != UNBOUND_FIELD)
                ints_add(s->p->arena, &s->fields, join->sources[side]);
        EACH (join, section->sizes)
            if (join->symbol == symbol) add_symbol_source(s, join->sources[side].symbol);
    }
}

static void trace_symbol(Sources *s, int number) {
    const Symbol *symbol = &s->p->graph->symbols.items[number];
    if (symbol->function)
        ir_walk(symbol->function, add_named_symbol, s);
    else if (symbol->kind == SYMBOL_FETCHED)
        ints_add(s->p->arena, &s->fields, symbol->field);
    else if (symbol_is_set_by_section(symbol))
        trace_section(s, &s->p->graph->sections.items[symbol->section], UNBOUND_FIELD, number);
    else
        PUSH(s->p->arena, s->kept.symbols, number);
}

static void trace_field(Sources *s, int field) {
    const Node *node = producer(s->p, field);
    if (node->kind == NODE_INPUT) PUSH(s->p->arena, s->kept.inputs, field);
    if (node->kind == NODE_JOIN) trace_section(s, &s->p->graph->sections.items[node->join.section], field, NO_SYMBOL);
    EACH (read, producer_info(s->p, field)->reads) ints_add(s->p->arena, &s->fields, read->field);
    EACH (symbol, producer_info(s->p, field)->symbols) add_symbol_source(s, *symbol);
}

static KeptField trace_sources(Planner *p, int field) {
    Sources s = {.p = p, .kept.field = field};
    ints_add(p->arena, &s.fields, field);
    for (int next_field = 0, next_symbol = 0; next_field < s.fields.count || next_symbol < s.symbols.count;) {
        if (next_symbol < s.symbols.count)
            trace_symbol(&s, s.symbols.items[next_symbol++]);
        else
            trace_field(&s, s.fields.items[next_field++]);
    }
    return s.kept;
}

static void note_escape(Planner *p, int symbol, int node) {
    if (symbol == NO_SYMBOL) return;
    EACH (awaited, p->graph->symbols.items[symbol].awaits) {
        const Symbol *source = &p->graph->symbols.items[*awaited];
        if (symbol_is_set_by_section(source) && node > p->leaves[source->section])
            p->plan->sections[source->section].symbols_escape = true;
    }
}

static void find_escaping_symbols(Planner *p) {
    for (int n = 0; n < p->graph->nodes.count; n++)
        EACH (symbol, p->info[n].symbols) note_escape(p, *symbol, n);
}

void find_kept_fields(Planner *p) {
    find_escaping_symbols(p);
    bool *lasts = NEW_ARRAY(p->arena, bool, p->graph->fields.count);
    // A kept result may have a size that was fetched, which then has to last as well.
    for (int i = 0; p->graph->kept.count && i < p->graph->symbols.count; i++) {
        const Symbol *symbol = &p->graph->symbols.items[i];
        if (p->awaited[i] && symbol->kind == SYMBOL_FETCHED && !symbol->function)
            lasts[symbol->field] = producer_info(p, symbol->field)->section == NO_SECTION;
    }
    for (int field = 0; field < p->graph->fields.count; field++)
        if ((lasts[field] || p->graph->fields.items[field].kept) && producer(p, field)->kind != NODE_INPUT)
            PUSH(p->arena, p->plan->kept, trace_sources(p, field));
}
