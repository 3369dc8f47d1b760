// Turns a loop of maps that read no other positions inside out: each position runs the whole loop, in registers. It is
// the interchange of a sequential loop with the parallel ones inside it.
//
//     repeat passes:                      map:
//         y = map f(y)             ──>        y = its first value
//         y = map g(y)                        repeat passes: y = g(f(y))
//
// Maps of rank 0, the counts and conditions among them, are computed again at every position. The loop becomes one
// map for each domain that it has results in, and its joins become maps that pass those results on. Short passes are
// made several to a turn, and every so many turns the map looks whether the run has been stopped.
//
// A loop that collects stays behind with nothing in it, since its counter is the length of the histories.
#include "plan/collapse.h"

enum {
    PASSES_BETWEEN_POLLS = 1024,
    UNROLLED_PASSES = 4,
    UNROLLED_COST_LIMIT = 160,
};

// --- Building

static bool takes_part(const Collapser *c, const Node *node) {
    if (node_collects(c->p->graph, node)) {
        int field = c->collecting ? node->first_field - c->collecting->first_field : -1;
        return field >= 0 && field < c->collecting->field_count;
    }
    return !node->domain.rank || shape_equal(&node->domain, &c->domain);
}

static Inst *offset_in(Collapser *c, const Node *node) {
    return node->domain.rank ? ir_position(c->b) : ir_int(c->b, I64, 0);
}

static Inst *symbol_value(const Collapser *c, int symbol) {
    const Symbol *info = &c->p->graph->symbols.items[symbol];
    return info->kind == SYMBOL_FETCHED && c->fields[info->field] ? c->fields[info->field] : c->symbols[symbol];
}

// The host does not see these passes, so a check's position has to tell which one failed.
static Inst *check_in_pass(Collapser *c, const Inst *old, Inst **args) {
    Builder *b = c->b;
    Site site = *old->site;
    site.counts_passes = true;
    site.is_in_round = c->loop->is_round;
    Inst *position = c->symbols[c->loop->counter];
    if (site.step && site.domain && site.domain->rank)
        position = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, position, ir_element_count(b, site.domain)), args[3]);
    Inst model = *old;
    model.site = CLONE(c->p->arena, Site, &site, 1);
    return ir_remake(b, &model, (Inst *[]){args[0], args[1], args[2], position});
}

static Inst *substitute(void *context, UNUSED Builder *b, const Inst *old, Inst **args) {
    Collapser *c = context;
    if (old->op == IR_CHECK && !old->site->counts_passes) return check_in_pass(c, old, args);
    if (old->op == IR_POSITION) return offset_in(c, c->node);
    return old->op == IR_LOAD ? c->fields[old->index] : old->op == IR_COUNTER ? symbol_value(c, old->index) : NULL;
}

static void add_map(Collapser *c, const Node *node) {
    c->node = node;
    Inst **values = ir_inline(c->b, node->body, NULL, substitute, c);
    for (int i = 0; i < node->body->results.count; i++) c->fields[node->first_field + i] = values[i];
}

static InstVec joined_values(Collapser *c, const Section *section, int side) {
    InstVec values = {0};
    EACH (join, section->joins) {
        const Node *node = producer(c->p, join->field);
        int source = join->sources[side];
        Scalar type = c->p->graph->fields.items[join->field].type;
        if (!takes_part(c, node)) continue;
        PUSH(c->p->arena, values,
             source == UNBOUND_FIELD ? ir_int(c->b, type, 0)
             : c->fields[source]     ? c->fields[source]
                                     : ir_load(c->b, type, source, offset_in(c, node)));
    }
    return values;
}

static void bind_joins(Collapser *c, const Section *section, Inst *const *values) {
    EACH (join, section->joins)
        if (takes_part(c, producer(c->p, join->field))) c->fields[join->field] = *values++;
}

static void jump_if(Builder *b, Inst *condition, Inst *target, InstVec values) {
    Inst *test = ir_open_if(b, condition);
    ir_jump(b, target, values.items, values.count);
    ir_close(b, test);
}

static int add_nodes(Collapser *c, int n);

// These start at a section's first mark, and return its last.
static int add_branch(Collapser *c, int n) {
    Builder *b = c->b;
    const Section *section = section_at(c, n);
    Inst *taken = ir_binary(b, IR_NE, symbol_value(c, section->control), ir_int(b, I64, 0));
    Inst *scope = ir_open_scope(b);
    Inst *first_arm = ir_open_if(b, taken);
    for (int side = 0; side < 2; side++) {
        n = add_nodes(c, n + 1);
        InstVec values = joined_values(c, section, side);
        ir_jump(b, scope, values.items, values.count);
        ir_close(b, side ? scope : first_arm);
    }
    bind_joins(c, section, scope->phis.items);
    return n;
}

// The host finds the outermost count, which lets the typical version of a kernel count in 32 bits.
static Inst *most_passes(Collapser *c, const Section *loop) {
    Inst *known = symbol_value(c, loop->control);
    const Function *function = c->p->graph->symbols.items[loop->control].function;
    if (known) return known;
    bool constant = function && ir_is_const(function->results.items[0]);
    return constant ? ir_const(c->b, I64, function->results.items[0]->value)
                    : ir_input(c->b, IR_COUNTER, I64, loop->control);
}

static bool holds_loop(const Collapser *c, int first, int end) {
    for (int n = first; n < end; n++)
        if (c->p->info[n].live && c->p->graph->nodes.items[n].kind == NODE_ENTER && section_at(c, n)->loops)
            return true;
    return false;
}

// Some passes of a loop, in `most` turns of `passes` each, which follow the `first` that have been made.
typedef struct {
    Inst *first, *most;
    int passes;
    int64_t period; // of turns, between looks at whether the run has stopped
} Turns;

static void add_turn(Collapser *c, int enter, Turns run, Inst *turn) {
    Builder *b = c->b;
    const Section *section = section_at(c, enter);
    Inst *first = ir_binary(b, IR_ADD, run.first, ir_binary(b, IR_MUL, turn, ir_int(b, I64, run.passes)));
    Inst *total = most_passes(c, section);
    for (int pass = 0; pass < run.passes; pass++) {
        if (pass) bind_joins(c, section, joined_values(c, section, 1).items);
        Inst *counter = ir_binary(b, IR_ADD, first, ir_int(b, I64, pass));
        c->symbols[section->counter] = ir_ternary(b, IR_BOUNDED, counter, ir_int(b, I64, 0), total);
        add_nodes(c, add_nodes(c, enter + 1) + 1);
    }
}

// Takes the joined values, and gives those after the turns and then their count. In the loop, the turn at which it next
// looks up from its work follows those.
static InstVec add_turns(Collapser *c, int enter, Turns run, InstVec values) {
    Builder *b = c->b;
    const Section *section = section_at(c, enter);
    Inst *zero = ir_int(b, I64, 0);
    Inst *most = run.most;
    Inst *period = ir_int(b, I64, run.period);
    int count = values.count;
    PUSH(b->arena, values, zero);
    Inst *scope = ir_open_scope(b);
    jump_if(b, ir_binary(b, IR_EQ, most, zero), scope, values);
    PUSH(b->arena, values, ir_binary(b, IR_MIN, most, period));
    Inst *loop = ir_open_loop(b, values);
    Inst *end = ir_binary(b, IR_ADD, most, ir_int(b, I64, 1));
    Inst *pause = ir_ternary(b, IR_BOUNDED, loop->phis.items[count + 1], zero, end);
    Inst *turn = ir_ternary(b, IR_BOUNDED, loop->phis.items[count], zero, most);
    bind_joins(c, section, loop->phis.items);
    add_turn(c, enter, run, turn);

    Inst *turns = ir_binary(b, IR_ADD, turn, ir_int(b, I64, 1));
    Inst *done = ir_input(b, IR_FAULTED, BOOL, 0);
    if (section->stop != NO_SYMBOL)
        done = ir_binary(b, IR_OR, done, ir_binary(b, IR_NE, symbol_value(c, section->stop), zero));
    values = joined_values(c, section, 1);
    PUSH(b->arena, values, turns);
    InstVec results = values;
    PUSH(b->arena, values, pause);
    jump_if(b, done, scope, results);
    jump_if(b, ir_binary(b, IR_NE, turns, pause), loop, values);
    jump_if(b, ir_binary(b, IR_EQ, turns, most), scope, results);
    jump_if(b, ir_input(b, IR_STOPPED, BOOL, 0), scope, results);
    values.items[count + 1] = ir_binary(b, IR_MIN, ir_binary(b, IR_ADD, turns, period), most);
    ir_jump(b, loop, values.items, values.count);
    ir_close(b, loop);
    ir_close(b, scope);
    return (InstVec){CLONE(b->arena, Inst *, scope->phis.items, count + 1), count + 1, count + 1};
}

// Short passes are made several to a turn, which shares the cost of looping and settles tests of the counter's parity.
static int passes_a_turn(const Collapser *c, int enter, int leave) {
    int cost = 0;
    for (int n = enter; n < leave; n++) {
        const Node *node = &c->p->graph->nodes.items[n];
        if (!c->p->info[n].live || node->kind != NODE_MAP) continue;
        cost += ir_count(node->body, IR_LOOP) ? UNROLLED_COST_LIMIT : c->p->info[n].cost;
    }
    bool is_plain = section_at(c, enter)->stop == NO_SYMBOL && !holds_loop(c, enter + 1, leave);
    return is_plain && c->domain.rank && cost < UNROLLED_COST_LIMIT ? UNROLLED_PASSES : 1;
}

static int add_loop(Collapser *c, int enter) {
    Builder *b = c->b;
    const Section *section = section_at(c, enter);
    int leave = c->p->leaves[c->p->graph->nodes.items[enter].mark.section];
    int passes = passes_a_turn(c, enter, leave);
    const Section *outer = c->loop;
    c->loop = section;
    Turns rest = {ir_int(b, I64, 0), most_passes(c, section), 1,
                  holds_loop(c, enter + 1, leave) ? 1 : PASSES_BETWEEN_POLLS};
    if (section->is_quiet) {
        Inst *loud = ir_input(b, IR_COUNTER, I64, graph_whole_loop(c->p->graph, section)->counter);
        rest.first = ir_binary(b, IR_ADD, loud, ir_int(b, I64, 1));
        rest.most = ir_binary(b, IR_MAX, ir_binary(b, IR_SUB, rest.most, rest.first), ir_int(b, I64, 0));
    }
    InstVec values = joined_values(c, section, 0);
    if (passes > 1) {
        Inst *each = ir_int(b, I64, passes);
        Inst *turns = ir_binary(b, IR_DIV, rest.most, each);
        values = add_turns(c, enter, (Turns){rest.first, turns, passes, rest.period / passes}, values);
        values.count--;
        rest.first = ir_binary(b, IR_ADD, rest.first, ir_binary(b, IR_MUL, turns, each));
        rest.most = ir_binary(b, IR_MOD, rest.most, each);
    }
    values = add_turns(c, enter, rest, values);
    bind_joins(c, section, values.items);
    c->symbols[section->counter] = ir_binary(b, IR_ADD, rest.first, values.items[values.count - 1]);
    c->loop = outer;
    return leave;
}

// Up to the next mark that ends a part of a section, which it returns.
static int add_nodes(Collapser *c, int n) {
    for (;; n++) {
        const Node *node = &c->p->graph->nodes.items[n];
        if (!c->p->info[n].live) continue;
        if (node->kind == NODE_MIDDLE || node->kind == NODE_LEAVE) return n;
        if (node->kind == NODE_ENTER) n = (section_at(c, n)->loops ? add_loop : add_branch)(c, n);
        if (node->kind == NODE_MAP && takes_part(c, node)) add_map(c, node);
    }
}

// --- Replacing the loop

typedef struct {
    Collapser *collapser;
    Arena *scratch;
    VEC(Node) maps;
    int *outcome; // by joined field: the field of a map that it is now
    int total;    // the field that counts the passes
} Replacement;

static int add_outcome(Replacement *r, Inst *value) {
    Collapser *c = r->collapser;
    ir_result(c->b, value);
    PUSH(c->p->arena, c->p->graph->fields,
         (Field){.type = value->type, .shape = c->domain, .updates = NO_FIELD, .range = range_of_type(value->type)});
    return c->p->graph->fields.count - 1;
}

static void forget_values(Collapser *c) {
    const Section *loop = section_at(c, c->enter);
    for (int symbol = loop->first_symbol; symbol < loop->end_symbol; symbol++) c->symbols[symbol] = NULL;
    for (int n = c->enter; n < c->leave; n++) {
        const Node *node = &c->p->graph->nodes.items[n];
        for (int i = 0; i < node->field_count; i++) c->fields[node->first_field + i] = NULL;
    }
}

static void add_whole_loop(Replacement *r, const Shape *domain) {
    Collapser *c = r->collapser;
    Planner *p = c->p;
    EACH (map, r->maps)
        if (shape_equal(&map->domain, domain)) return;
    const Section *loop = section_at(c, c->enter);
    c->domain = *domain;
    c->b = ir_begin(r->scratch);
    add_loop(c, c->enter);
    Node map = {.kind = NODE_MAP,
                .name = loop->name,
                .place = loop->place,
                .domain = *domain,
                .first_field = p->graph->fields.count,
                .stored = true, // once stopped, two copies of it would disagree
                .map.is_whole_loop = true};
    EACH (join, loop->joins)
        if (shape_equal(&producer(p, join->field)->domain, domain))
            r->outcome[join->field] = add_outcome(r, c->fields[join->field]);
    if (!domain->rank) r->total = add_outcome(r, c->symbols[loop->counter]);
    forget_values(c);
    map.field_count = c->b->function->results.count;
    map.body = ir_optimize(p->arena, c->b->function, MAX_ELEMENTS);
    for (int n = c->enter; n < c->leave; n++) {
        const Node *node = &p->graph->nodes.items[n];
        if (!p->info[n].live || !shape_equal(&node->domain, domain)) continue;
        map.always_runs |= node->always_runs;
        if (node->hints.block || node->hints.grid) map.hints = node->hints;
    }
    PUSH(p->arena, r->maps, map);
}

// Neighbouring histories of one domain share a map.
static NodeVec find_collectors(const Collapser *c) {
    const Planner *p = c->p;
    NodeVec maps = {0};
    for (int n = c->enter; n < c->leave; n++) {
        const Node *node = &p->graph->nodes.items[n];
        if (!p->info[n].live || !node_collects(p->graph, node)) continue;
        Node *last = maps.count ? &maps.items[maps.count - 1] : NULL;
        if (last && shape_equal(&last->domain, &node->domain) &&
            last->first_field + last->field_count == node->first_field)
            last->field_count += node->field_count;
        else
            PUSH(p->arena, maps, *node);
    }
    return maps;
}

static void add_collectors(const Replacement *r, NodeVec *nodes) {
    Collapser *c = r->collapser;
    Planner *p = c->p;
    for (int n = c->enter; n <= c->leave; n++) {
        const Node *node = &p->graph->nodes.items[n];
        if (is_mark(node) && node->mark.section == c->section) PUSH(p->arena, *nodes, *node);
    }
    NodeVec maps = find_collectors(c);
    EACH (map, maps) {
        c->domain = map->domain;
        c->collecting = map;
        c->b = ir_begin(r->scratch);
        add_loop(c, c->enter);
        forget_values(c);
        map->body = ir_optimize(p->arena, c->b->function, MAX_ELEMENTS);
        map->map.is_whole_loop = true;
        PUSH(p->arena, *nodes, *map);
    }
    c->collecting = NULL;
}

static void empty_loop(const Collapser *c) {
    Graph *graph = c->p->graph;
    Section *loop = &graph->sections.items[c->section];
    EACH (field, loop->histories) graph->fields.items[*field].is_history = false;
    loop->histories = (IntVec){0};
    loop->joins.count = loop->joins.capacity = 0;
    loop->only_counts = true;
}

static Node passing_on(const Replacement *r, Node node, bool is_total) {
    Planner *p = r->collapser->p;
    Builder *b = ir_begin(p->arena);
    for (int field = node.first_field; field < node.first_field + node.field_count; field++) {
        Scalar type = p->graph->fields.items[field].type;
        int source = is_total ? r->total : r->outcome[field];
        ir_result(b, p->live[field] ? ir_load(b, type, source, ir_position(b)) : ir_int(b, type, 0));
    }
    node.kind = NODE_MAP;
    node.body = b->function;
    node.map = (MapNode){0};
    return node;
}

// Appends what stands for the loop, and returns the last node that it stands for.
static int replace_loop(Collapser *c, NodeVec *nodes, int *outcome) {
    Planner *p = c->p;
    const Node *old = p->graph->nodes.items;
    Arena *scratch = arena_scratch(p->arena);
    Replacement r = {c, scratch, .outcome = outcome};
    bool totals = has_total(c);
    for (int n = c->enter; n < c->leave; n++) {
        bool is_result = old[n].kind == NODE_JOIN && old[n].join.section == c->section;
        if (p->info[n].live && (is_result || old[n].always_runs)) add_whole_loop(&r, &old[n].domain);
    }
    if (totals) add_whole_loop(&r, &(Shape){0});
    bool collects = section_at(c, c->enter)->histories.count;
    if (collects) add_collectors(&r, nodes);
    EACH (map, r.maps) PUSH(p->arena, *nodes, *map);
    for (int n = c->enter; n < c->leave; n++)
        if (old[n].kind == NODE_JOIN && old[n].join.section == c->section)
            PUSH(p->arena, *nodes, passing_on(&r, old[n], false));
    if (totals) PUSH(p->arena, *nodes, passing_on(&r, old[c->leave + 1], true));
    const Section *loop = section_at(c, c->enter);
    for (int i = loop->first_symbol; i < loop->end_symbol; i++) {
        Symbol *symbol = &p->graph->symbols.items[i];
        if (symbol->guard == c->section) symbol->guard = loop->guard;
        symbol->is_of_first_pass = true;
    }
    if (collects) empty_loop(c);
    arena_free(scratch);
    return c->leave + totals;
}

bool collapse_loops(Planner *p) {
    Graph *graph = p->graph;
    NodeVec nodes = {0};
    Collapser c = collapser_new(p);
    int *outcome = NEW_ARRAY(p->arena, int, graph->fields.count);
    bool changed = false;
    for (int n = 0; n < graph->nodes.count; n++) {
        const Node *node = &graph->nodes.items[n];
        bool is_loop = node->kind == NODE_ENTER && p->info[n].live && section_at(&c, n)->loops;
        if (is_loop && can_collapse(&c, n)) {
            n = replace_loop(&c, &nodes, outcome);
            changed = true;
        } else {
            PUSH(p->arena, nodes, *node);
        }
    }
    if (!changed) return false;
    graph->nodes = nodes;
    EACH (field, graph->fields) field->node = 0; // those of no node are dead
    for (int n = 0; n < nodes.count; n++)
        for (int i = 0; i < nodes.items[n].field_count; i++)
            graph->fields.items[nodes.items[n].first_field + i].node = n;
    return true;
}
