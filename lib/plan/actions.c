// Writes the host program: when symbols are computed, and when each buffer comes and goes.
#include "plan/planner.h"

typedef struct {
    Planner *p;
    int *last_reader; // by field; the number of kernels for one that outlives the run
    bool *present;    // by field
    bool *known;      // by symbol
} Scheduler;

static void act(Scheduler *s, ActionKind kind, int subject) {
    PUSH(s->p->arena, s->p->plan->actions, (Action){kind, subject});
}

static bool is_input(const Planner *p, int field) {
    return producer(p, field)->kind == NODE_INPUT;
}

// Symbols come after those that they use, so one sweep finds all that can be had.
static void find_symbols(Scheduler *s) {
    for (int i = 0; i < s->p->graph->symbols.count; i++) {
        const Symbol *symbol = &s->p->graph->symbols.items[i];
        if (s->known[i] || !symbol->fetches.count) continue;
        bool ready = symbol->kind != SYMBOL_FETCHED || (s->p->fetched[i] && s->present[symbol->field]);
        EACH (fetch, symbol->fetches) ready &= *fetch == i || s->known[*fetch];
        if (ready) act(s, symbol->kind == SYMBOL_FETCHED ? ACTION_FETCH : ACTION_COMPUTE, i);
        s->known[i] = ready;
    }
}

typedef struct {
    int field;
    bool only_tiles;
} Usage;

static void check_usage(void *context, Inst *inst) {
    Usage *usage = context;
    if ((inst->op == IR_LOAD || inst->op == IR_STORE) && inst->index == usage->field)
        usage->only_tiles &= ir_moves_tile(inst);
}

static bool moved_only_in_tiles(const Kernel *kernel, int field) {
    Usage usage = {field, true};
    ir_walk(kernel->code.body, check_usage, &usage);
    return usage.only_tiles;
}

// A tile is loaded before it is stored, so a result may overwrite what it was computed from. A kernel that can fault
// or loop is left out, since spare lanes and the report of a fault both read elements a second time.
static void reuse_in_place(Scheduler *s, Kernel *kernel, int k) {
    const Field *fields = s->p->graph->fields.items;
    kernel->reused = kernel->reuser = -1;
    bool simple = !kernel->can_fault && !kernel->has_loops && !kernel->code.finish && !kernel->code.sinks.count;
    EACH (fold, kernel->code.collectives) simple &= !ir_count((*fold)->combine, IR_LOAD);
    EACH (read, kernel->reads) {
        if (!simple || s->last_reader[*read] != k || !moved_only_in_tiles(kernel, *read)) continue;
        EACH (write, kernel->writes) {
            bool alike =
                fields[*write].type == fields[*read].type && shape_equal(&fields[*write].shape, &fields[*read].shape);
            if (!alike || !moved_only_in_tiles(kernel, *write)) continue;
            kernel->reused = *read;
            kernel->reuser = *write;
            return;
        }
    }
}

static void schedule_kernel(Scheduler *s, Kernel *kernel, int k) {
    reuse_in_place(s, kernel, k);
    EACH (field, kernel->reads) {
        if (!s->present[*field]) act(s, ACTION_UPLOAD, *field);
        s->present[*field] = true;
    }
    EACH (field, kernel->writes) {
        if (*field != kernel->reuser) act(s, ACTION_ALLOCATE, *field);
        s->present[*field] = true;
    }
    act(s, ACTION_LAUNCH, k);
    find_symbols(s);
    EACH (field, kernel->reads)
        if (s->last_reader[*field] == k && *field != kernel->reused) act(s, ACTION_RELEASE, *field);
    EACH (field, kernel->writes)
        if (s->last_reader[*field] < k) act(s, ACTION_RELEASE, *field);
}

// --- Kept fields

typedef struct {
    Planner *p;
    IntVec fields, symbols; // found so far
} Sources;

static void add_symbol_source(void *context, Inst *inst) {
    Sources *sources = context;
    if (inst->op == IR_SIZE || inst->op == IR_PARAM) ints_add(sources->p->arena, &sources->symbols, inst->index);
}

static KeptField trace_sources(Planner *p, int field) {
    KeptField kept = {.field = field};
    Sources s = {.p = p};
    ints_add(p->arena, &s.fields, field);
    for (int next_field = 0, next_symbol = 0; next_field < s.fields.count || next_symbol < s.symbols.count;) {
        if (next_symbol < s.symbols.count) {
            int number = s.symbols.items[next_symbol++];
            const Symbol *symbol = &p->graph->symbols.items[number];
            if (symbol->function)
                ir_walk(symbol->function, add_symbol_source, &s);
            else
                ints_add(p->arena, symbol->kind == SYMBOL_FETCHED ? &s.fields : &kept.symbols,
                         symbol->kind == SYMBOL_FETCHED ? symbol->field : number);
            continue;
        }
        int source = s.fields.items[next_field++];
        if (is_input(p, source)) PUSH(p->arena, kept.inputs, source);
        EACH (read, producer_info(p, source)->reads) ints_add(p->arena, &s.fields, read->field);
        EACH (symbol, producer_info(p, source)->symbols) ints_add(p->arena, &s.symbols, *symbol);
    }
    return kept;
}

static void keep_to_end(Scheduler *s, const View *view) {
    for (int i = 0; i < view->type->leaves; i++) s->last_reader[view->fields[i]] = s->p->plan->kernels.count;
}

static void find_lifetimes(Scheduler *s) {
    Planner *p = s->p;
    Plan *plan = p->plan;
    bool *lasts = NEW_ARRAY(p->arena, bool, p->graph->fields.count);
    // A kept result may have a size that was fetched, which then has to last as well.
    for (int i = 0; p->graph->kept.count && i < p->graph->symbols.count; i++)
        if (p->fetched[i]) lasts[p->graph->symbols.items[i].field] = true;
    for (int field = 0; field < p->graph->fields.count; field++) s->last_reader[field] = -1;
    for (int k = 0; k < plan->kernels.count; k++)
        EACH (field, plan->kernels.items[k].reads) s->last_reader[*field] = k;
    EACH (output, p->graph->outputs) keep_to_end(s, &output->view);
    for (int field = 0; field < p->graph->fields.count; field++) {
        lasts[field] |= p->graph->fields.items[field].kept;
        if (lasts[field] || is_input(p, field)) s->last_reader[field] = plan->kernels.count;
        if (lasts[field] && !is_input(p, field)) PUSH(p->arena, plan->kept, trace_sources(p, field));
    }
}

void order_actions(Planner *p) {
    int fields = p->graph->fields.count;
    Scheduler s = {p, NEW_ARRAY(p->arena, int, fields), NEW_ARRAY(p->arena, bool, fields),
                   NEW_ARRAY(p->arena, bool, p->graph->symbols.count)};
    find_lifetimes(&s);
    for (int k = 0; k < p->plan->kernels.count; k++) schedule_kernel(&s, &p->plan->kernels.items[k], k);
}
