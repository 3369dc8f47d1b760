// Writes the host program: when symbols are computed, and when each buffer comes and goes. plan.h draws its sections.
//
// Its skeleton is the launches and the marks of sections, in order; each of those is a moment. One walk finds the last
// moment that uses each field, and a second writes the actions around each moment:
//
//     upload      the inputs that it is the first to read; for a section, all that any part of it reads
//     allocate    what it writes, unless that can take over a field that it is the last to read
//     the launch or the mark
//     compute     and fetch: the symbols that can be had now
//     release     the fields that it was the last to use
//
// A field that is made outside a section and used in it is released after the whole section, since another pass may
// want it. What a loop joins has two lifetimes: one within each pass, and one after the loop.
#include "plan/planner.h"

#include <stdlib.h>

enum { FOREVER = INT32_MAX };

typedef struct {
    Action action;
    int section; // whose pass or arm it is part of
    int epoch_end;
    IntVec releases;
} Moment;

typedef struct {
    Planner *p;
    VEC(Moment) moments;
    int *middles, *leaves; // by section: moments
    int *last;             // by field
    int *last_in_pass;     // by field that a loop joins
    int *aliases;          // by field: the joins that may give it another name
    bool *present;         // by field
    bool *known;           // by symbol
    IntVec late;           // symbols that the host finds on its way, by their epochs
    int reached;           // how many of those lie in the epochs so far
    IntVec pending;        // of those, the ones that are not known yet
} Scheduler;

static void act(Scheduler *s, ActionKind kind, int subject) {
    PUSH(s->p->arena, s->p->plan->actions, (Action){.kind = kind, .subject = subject});
}

static bool is_input(const Planner *p, int field) {
    return producer(p, field)->kind == NODE_INPUT;
}

static int parent_of(const Scheduler *s, int section) {
    return s->p->plan->sections[section].parent;
}

// --- Moments

static int add_moment(Scheduler *s, ActionKind kind, int subject, int side, int section) {
    PUSH(s->p->arena, s->moments, (Moment){{kind, subject, side, false}, section, .epoch_end = 0});
    return s->moments.count - 1;
}

// Returns the section that the next moments are part of.
static int add_mark(Scheduler *s, const Node *mark) {
    int section = mark->mark.section;
    int parent = parent_of(s, section);
    int first_part = s->p->graph->sections.items[section].loops ? parent : section;
    if (mark->kind == NODE_ENTER) {
        add_moment(s, ACTION_ENTER, section, 0, parent);
        return first_part;
    }
    if (mark->kind == NODE_MIDDLE) {
        add_moment(s, ACTION_JOIN, section, 0, first_part);
        s->middles[section] = add_moment(s, ACTION_MIDDLE, section, 0, section);
        return section;
    }
    add_moment(s, ACTION_JOIN, section, 1, section);
    s->leaves[section] = add_moment(s, ACTION_LEAVE, section, 0, parent);
    return parent;
}

static void list_moments(Scheduler *s) {
    const Planner *p = s->p;
    int k = 0;
    int section = NO_SECTION;
    int start = 0;
    for (int n = 0; n <= p->graph->nodes.count; n++) {
        const Node *mark = n < p->graph->nodes.count ? &p->graph->nodes.items[n] : NULL;
        if (mark && !(is_mark(mark) && p->info[n].live)) continue;
        int end = mark ? mark->mark.epoch : FOREVER;
        for (; k < p->plan->kernels.count && p->plan->kernels.items[k].epoch < end; k++)
            add_moment(s, ACTION_LAUNCH, k, 0, section);
        for (int t = start; t < s->moments.count; t++) s->moments.items[t].epoch_end = end;
        if (!mark) break;
        section = add_mark(s, mark);
        start = s->moments.count - 1;
    }
}

// --- Lifetimes

static bool lies_in(const Scheduler *s, int section, int outer) {
    while (section != outer && section != NO_SECTION) section = parent_of(s, section);
    return section == outer;
}

static void use_at(Scheduler *s, int field, int t) {
    const Node *node = producer(s->p, field);
    int home = producer_info(s->p, field)->section;
    int *last = &s->last[field];
    bool outlasts = node->kind == NODE_JOIN || s->p->graph->fields.items[field].is_history;
    if (node->kind == NODE_JOIN && lies_in(s, s->moments.items[t].section, home))
        last = &s->last_in_pass[field];
    else if (outlasts)
        home = parent_of(s, home);
    while (s->moments.items[t].section != home) t = s->leaves[s->moments.items[t].section];
    *last = MAX(*last, t);
}

static void use_joins(Scheduler *s, int t, int section, int side) {
    EACH (join, s->p->graph->sections.items[section].joins) {
        use_at(s, join->field, s->leaves[section]);
        if (s->p->graph->sections.items[section].loops) use_at(s, join->field, s->middles[section]);
        if (join->sources[side] == UNBOUND_FIELD) continue;
        use_at(s, join->sources[side], t);
        s->aliases[join->sources[side]]++;
    }
}

static void find_lifetimes(Scheduler *s) {
    Planner *p = s->p;
    for (int field = 0; field < p->graph->fields.count; field++) s->last[field] = s->last_in_pass[field] = -1;
    for (int t = 0; t < s->moments.count; t++) {
        Action action = s->moments.items[t].action;
        if (action.kind == ACTION_JOIN) use_joins(s, t, action.subject, action.side);
        if (action.kind != ACTION_LAUNCH) continue;
        EACH (field, p->plan->kernels.items[action.subject].reads) use_at(s, *field, t);
        EACH (field, p->plan->kernels.items[action.subject].writes) use_at(s, *field, t);
    }
    EACH (output, p->graph->outputs)
        for (int i = 0; i < output->view.type->leaves; i++) s->last[output->view.fields[i]] = FOREVER;
    EACH (kept, p->plan->kept) s->last[kept->field] = FOREVER;
    for (int field = 0; field < p->graph->fields.count; field++) {
        if (is_input(p, field) && !p->options.inputs_expire) s->last[field] = FOREVER;
        if (s->last[field] >= 0 && s->last[field] != FOREVER)
            PUSH(p->arena, s->moments.items[s->last[field]].releases, field);
        // At the end of a pass it already stands for the next value.
        if (s->last_in_pass[field] >= 0 && s->last_in_pass[field] < s->leaves[producer(p, field)->join.section] - 1)
            PUSH(p->arena, s->moments.items[s->last_in_pass[field]].releases, field);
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
    code_walk(&kernel->code, check_usage, &usage);
    return usage.only_tiles;
}

// Whether all that a loop joins into a field has lost its other names by then, in every pass. Nothing takes the field's
// own value further, and each source has one join, so the chain of sources cannot be a cycle.
static bool is_joined_alone(const Scheduler *s, int field) {
    int number = producer(s->p, field)->join.section;
    const Join *join = s->p->graph->sections.items[number].joins.items;
    while (join->field != field) join++;
    int moments[] = {s->middles[number] - 1, s->leaves[number] - 1};
    for (int side = 0; side < 2; side++) {
        int source = join->sources[side];
        if (source == UNBOUND_FIELD || is_input(s->p, source) || s->aliases[source] > 1) return false;
        const Node *maker = producer(s->p, source);
        bool is_handed_on = maker->kind == NODE_JOIN && maker->join.section == number;
        bool is_spent = maker->kind != NODE_JOIN && s->last[source] == moments[side];
        if (is_handed_on ? !is_joined_alone(s, source) : !is_spent) return false;
    }
    return true;
}

// Whether nothing needs a field's memory after this moment.
static bool expires_at(const Scheduler *s, int field, int t) {
    if (s->aliases[field] || is_input(s->p, field)) return false;
    const Node *maker = producer(s->p, field);
    if (maker->kind != NODE_JOIN) return s->last[field] == t;
    return s->p->graph->sections.items[maker->join.section].loops && s->last_in_pass[field] == t &&
           is_joined_alone(s, field);
}

// A tile is loaded before it is stored, so a result may overwrite what it was computed from. A kernel that can fault
// or loop is left out, since spare lanes and the report of a fault both read elements a second time.
static void reuse_in_place(Scheduler *s, Kernel *kernel, int t) {
    const Field *fields = s->p->graph->fields.items;
    bool simple = kernel->pattern != PATTERN_PHASE && !kernel_is_rationed(kernel) && !kernel->can_fault &&
                  !kernel->updates && !kernel->has_long_loops && !kernel->code.finish && !kernel->code.sinks.count;
    EACH (fold, kernel->code.collectives) simple &= !ir_count((*fold)->combine, IR_LOAD);
    EACH (read, kernel->reads) {
        if (!simple || !expires_at(s, *read, t) || !moved_only_in_tiles(kernel, *read)) continue;
        EACH (write, kernel->writes) {
            bool alike =
                fields[*write].type == fields[*read].type && shape_equal(&fields[*write].shape, &fields[*read].shape);
            if (!alike || field_is_single(s->p->graph, *write) || !moved_only_in_tiles(kernel, *write)) continue;
            kernel->reused = *read;
            kernel->reuser = *write;
            return;
        }
    }
}

// --- Actions

// Whether the host finds a symbol on its way. A guarded one goes with its section, if that is dead.
static bool is_found_late(const Scheduler *s, const Symbol *symbol) {
    return symbol->guard == NO_SECTION ? symbol->awaits.count > 0 : s->leaves[symbol->guard] > 0;
}

static int compare_epochs(const void *a, const void *b, void *graph) {
    const Symbol *symbols = ((const Graph *)graph)->symbols.items;
    int first = *(const int *)a;
    int second = *(const int *)b;
    int order = symbols[first].epoch - symbols[second].epoch;
    return order ? order : first - second;
}

static void list_late_symbols(Scheduler *s) {
    Graph *graph = s->p->graph;
    for (int i = 0; i < graph->symbols.count; i++) {
        const Symbol *symbol = &graph->symbols.items[i];
        bool is_needed = symbol->kind == SYMBOL_COMPUTED || s->p->awaited[i];
        if (is_needed && is_found_late(s, symbol)) PUSH(s->p->arena, s->late, i);
    }
    if (s->late.count) qsort_r(s->late.items, (size_t)s->late.count, sizeof(int), compare_epochs, graph);
}

static bool can_be_found(const Scheduler *s, int number) {
    const Symbol *symbol = &s->p->graph->symbols.items[number];
    EACH (awaited, symbol->awaits)
        if (*awaited != number && !s->known[*awaited]) return false;
    return symbol->kind != SYMBOL_FETCHED || s->present[symbol->field];
}

// Symbols come after those that they use, so one walk finds all that can be had.
static void find_symbols(Scheduler *s, int epoch_end) {
    const Symbol *symbols = s->p->graph->symbols.items;
    for (; s->reached < s->late.count && symbols[s->late.items[s->reached]].epoch < epoch_end; s->reached++)
        PUSH(s->p->arena, s->pending, s->late.items[s->reached]);
    int still_pending = 0;
    EACH (number, s->pending) {
        const Symbol *symbol = &symbols[*number];
        s->known[*number] = can_be_found(s, *number);
        if (!s->known[*number])
            s->pending.items[still_pending++] = *number;
        else if (!symbol_is_set_by_section(symbol))
            act(s, symbol->function ? ACTION_COMPUTE : ACTION_FETCH, *number);
    }
    s->pending.count = still_pending;
}

static void upload(Scheduler *s, int field) {
    if (field == UNBOUND_FIELD || s->present[field] || !is_input(s->p, field)) return;
    act(s, ACTION_UPLOAD, field);
    s->present[field] = true;
}

static void upload_for(Scheduler *s, Action action) {
    if (action.kind == ACTION_LAUNCH)
        EACH (field, s->p->plan->kernels.items[action.subject].reads) upload(s, *field);
    if (action.kind == ACTION_JOIN)
        EACH (join, s->p->graph->sections.items[action.subject].joins) upload(s, join->sources[action.side]);
}

static void schedule_moment(Scheduler *s, int t) {
    Plan *plan = s->p->plan;
    const Moment *moment = &s->moments.items[t];
    Action action = moment->action;
    for (int until = action.kind == ACTION_ENTER ? s->leaves[action.subject] : t, u = t; u <= until; u++)
        upload_for(s, s->moments.items[u].action);
    Kernel *kernel = action.kind == ACTION_LAUNCH ? &plan->kernels.items[action.subject] : NULL;
    if (kernel) {
        reuse_in_place(s, kernel, t);
        EACH (field, kernel->writes) {
            if (*field != kernel->reuser && !kernel->on_host && !plan_rations(plan, *field))
                act(s, ACTION_ALLOCATE, *field);
            s->present[*field] = true;
        }
    }
    if (action.kind == ACTION_ENTER) plan->sections[action.subject].enter = plan->actions.count;
    if (action.kind == ACTION_MIDDLE) plan->sections[action.subject].middle = plan->actions.count;
    if (action.kind == ACTION_LEAVE) plan->sections[action.subject].leave = plan->actions.count;
    PUSH(s->p->arena, plan->actions, action);
    if (action.kind != ACTION_JOIN) find_symbols(s, moment->epoch_end);
    EACH (field, moment->releases)
        if (!kernel || kernel->effect || (*field != kernel->reused && !kernel->on_host)) act(s, ACTION_RELEASE, *field);
}

void order_actions(Planner *p) {
    int fields = p->graph->fields.count;
    int sections = p->graph->sections.count;
    Scheduler s = {.p = p,
                   .middles = NEW_ARRAY(p->arena, int, sections),
                   .leaves = NEW_ARRAY(p->arena, int, sections),
                   .last = NEW_ARRAY(p->arena, int, fields),
                   .last_in_pass = NEW_ARRAY(p->arena, int, fields),
                   .aliases = NEW_ARRAY(p->arena, int, fields),
                   .present = NEW_ARRAY(p->arena, bool, fields),
                   .known = NEW_ARRAY(p->arena, bool, p->graph->symbols.count)};
    list_moments(&s);
    find_lifetimes(&s);
    list_late_symbols(&s);
    for (int t = 0; t < s.moments.count; t++) schedule_moment(&s, t);
}
