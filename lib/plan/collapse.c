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
#include "plan/planner.h"

enum {
    COLLAPSED_COST_LIMIT = 2048,
    PASSES_BETWEEN_POLLS = 1024,
    UNROLLED_PASSES = 4,
    UNROLLED_COST_LIMIT = 160,
    MOST_PASSES_BEFORE_A_FAULT = 1 << 24,
    MOST_ONE_BY_ONE = 64, // elements on a CPU; more have to be vectorised, in lockstep or else pass by pass
};

typedef struct {
    Planner *p;
    const bool *unbound;       // by field: a loop of no passes may leave it without a value
    const int *last_uses;      // by symbol
    int enter, leave, section; // of the outermost loop
    bool can_keep_step;        // nothing in it can fault, or has a loop of its own
    Shape domain;              // of the map in hand

    Builder *b;
    const Node *node;
    const Section *loop;      // the innermost around it
    Inst **fields, **symbols; // their values, or NULL for those from outside
} Collapser;

static const Section *section_at(const Collapser *c, int n) {
    return &c->p->graph->sections.items[c->p->graph->nodes.items[n].mark.section];
}

static bool is_inside(const Collapser *c, int field) {
    int n = c->p->graph->fields.items[field].node;
    return n > c->enter && n < c->leave;
}

// --- Which loops

static bool makes_a_pass(Planner *p, const Section *loop) {
    return premise(p, &(Shape){1, {loop->passes}}, 0, 1, 1, ENDLESS);
}

// Using one of these is a fault, and only the host can tell whether a step that does so is reached.
static const bool *find_unbound_fields(Planner *p) {
    bool *unbound = NEW_ARRAY(p->arena, bool, p->graph->fields.count);
    EACH (section, p->graph->sections)
        EACH (join, section->joins)
            unbound[join->field] = join->sources[0] == UNBOUND_FIELD && !makes_a_pass(p, section);
    for (bool spreading = true; spreading;) {
        spreading = false;
        EACH (section, p->graph->sections) {
            EACH (join, section->joins) {
                bool inherits =
                    unbound[join->sources[1]] || (join->sources[0] != UNBOUND_FIELD && unbound[join->sources[0]]);
                spreading |= inherits && !unbound[join->field];
                unbound[join->field] |= inherits;
            }
        }
    }
    return unbound;
}

static bool can_read(const Collapser *c, const Node *reader, int field, bool here) {
    if (field == UNBOUND_FIELD) return true;
    if (c->unbound[field]) return false;
    if (!is_inside(c, field)) return true;
    const Shape *domain = &producer(c->p, field)->domain;
    return !domain->rank || (here && shape_equal(domain, &reader->domain));
}

static bool size_varies(const Collapser *c, Dim size) {
    return graph_varies_in(c->p->graph, size.symbol, c->section);
}

static bool shape_varies(const Collapser *c, const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (size_varies(c, shape->dims[axis])) return true;
    return false;
}

bool needs_lockstep(Planner *p, const Shape *domain) {
    return !p->options.on_gpu && !premise(p, domain, 0, domain->rank, 0, MOST_ONE_BY_ONE);
}

static bool can_keep_step(const Collapser *c) {
    for (int n = c->enter; n < c->leave; n++) {
        const Node *node = &c->p->graph->nodes.items[n];
        bool is_map = c->p->info[n].live && node->kind == NODE_MAP;
        if (is_map && (ir_count(node->body, IR_CHECK) || ir_count(node->body, IR_LOOP))) return false;
    }
    return true;
}

static bool has_fixed_domain(const Collapser *c, const Node *node) {
    if (shape_varies(c, &node->domain)) return false;
    return c->can_keep_step || !needs_lockstep(c->p, &node->domain);
}

static bool section_fits(const Collapser *c, int n) {
    const Section *section = section_at(c, n);
    bool fits = !section->sizes.count && !section->histories.count;
    EACH (join, section->joins)
        fits &= !c->unbound[join->field] && can_read(c, producer(c->p, join->field), join->sources[0], true) &&
                can_read(c, producer(c->p, join->field), join->sources[1], true);
    return fits;
}

typedef struct {
    const Collapser *collapser;
    bool fixed;
} SizeUse;

static void note_size(void *context, Inst *inst) {
    SizeUse *use = context;
    if (inst->op == IR_SIZE)
        use->fixed &= !graph_varies_in(use->collapser->p->graph, inst->index, use->collapser->section);
}

static bool node_fits(const Collapser *c, int n) {
    const Node *node = &c->p->graph->nodes.items[n];
    if (is_mark(node)) return node->kind != NODE_ENTER || section_fits(c, n);
    if (node->kind == NODE_JOIN) return has_fixed_domain(c, node);
    if (node->kind != NODE_MAP || node->map.margins || c->p->info[n].stores_itself) return false;
    SizeUse use = {c, true};
    ir_walk(node->body, note_size, &use);
    EACH (read, c->p->info[n].reads) use.fixed &= can_read(c, node, read->field, read->here);
    return use.fixed && has_fixed_domain(c, node);
}

// A loop that may stop early is followed by the map that yields its counter, if that has a name.
static bool has_total(const Collapser *c) {
    int n = c->leave + 1;
    if (n == c->p->graph->nodes.count || !c->p->info[n].live) return false;
    const Node *node = &c->p->graph->nodes.items[n];
    const Inst *value = node->kind == NODE_MAP && node->field_count ? node->body->results.items[0] : NULL;
    return value && value->op == IR_COUNTER && value->index == section_at(c, c->enter)->counter;
}

static void note_use(const Graph *graph, int *last_uses, Dim size, int n) {
    if (size.symbol == NO_SYMBOL) return;
    EACH (awaited, graph->symbols.items[size.symbol].awaits) last_uses[*awaited] = MAX(last_uses[*awaited], n);
}

static void note_lasting_shape(const Graph *graph, int *last_uses, const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) note_use(graph, last_uses, shape->dims[axis], graph->nodes.count);
}

// For each symbol that others await, the last node that depends on it. Results and joined sizes come after all nodes.
static const int *find_last_uses(const Planner *p) {
    const Graph *graph = p->graph;
    int *last_uses = NEW_ARRAY(p->arena, int, graph->symbols.count);
    for (int n = 0; n < graph->nodes.count; n++)
        EACH (symbol, p->info[n].symbols) note_use(graph, last_uses, dim_symbol(*symbol), n);
    EACH (section, graph->sections)
        EACH (join, section->sizes)
            note_lasting_shape(graph, last_uses, &(Shape){2, {join->sources[0], join->sources[1]}});
    EACH (output, graph->outputs) note_lasting_shape(graph, last_uses, &output->view.shape);
    EACH (kept, graph->kept) note_lasting_shape(graph, last_uses, &kept->view.shape);
    return last_uses;
}

// The length of a history may be used although its elements are not, and a map would not tell the host what it is.
static bool passes_become_a_size(const Collapser *c) {
    const Section *loop = section_at(c, c->enter);
    int last_own_node = c->leave + has_total(c);
    for (int symbol = loop->first_symbol; symbol < loop->end_symbol; symbol++)
        if (c->last_uses[symbol] > last_own_node) return true;
    return false;
}

// The host checks the sizes of a map before it starts, which is right only for steps that are sure to run.
static bool checks_are_certain(const Collapser *c) {
    Planner *p = c->p;
    const Section *loop = section_at(c, c->enter);
    for (int i = loop->first_symbol; i < loop->end_symbol; i++) {
        int guard = p->graph->symbols.items[i].guard;
        if (guard < c->section || !p->info[p->enters[guard]].live) continue;
        if (guard > c->section || p->graph->symbols.items[i].verdict != NO_SYMBOL || !makes_a_pass(p, loop))
            return false;
    }
    return true;
}

// Whether a loop and those around it, up to the outermost, are known to make few passes in all.
static bool is_short(const Collapser *c, int section) {
    Shape counts = {0};
    for (; section >= c->section; section = c->p->plan->sections[section].parent) {
        const Section *loop = &c->p->graph->sections.items[section];
        if (!loop->loops) continue;
        if (counts.rank == MAX_RANK) return false;
        counts.dims[counts.rank++] = loop->passes;
        // Each factor is asked about first, so that no product overflows.
        if (!premise(c->p, &counts, counts.rank - 1, counts.rank, 0, MOST_PASSES_BEFORE_A_FAULT) ||
            !premise(c->p, &counts, 0, counts.rank, 0, MOST_PASSES_BEFORE_A_FAULT))
            return false;
    }
    return true;
}

// A position that has not started cannot stop those that have, so a long loop stays whole if only some would fault.
// All of them compute an assert of rank 0, but another scalar only if they need it.
static bool faults_in_time(const Collapser *c) {
    const Node *nodes = c->p->graph->nodes.items;
    bool has_arrays = false;
    bool faults_somewhere = false;
    for (int n = c->enter; n < c->leave; n++) {
        if (!c->p->info[n].live || nodes[n].kind != NODE_MAP) continue;
        has_arrays |= nodes[n].domain.rank > 0;
        faults_somewhere |= (nodes[n].domain.rank || !nodes[n].always_runs) && ir_count(nodes[n].body, IR_CHECK);
    }
    for (int n = c->enter; has_arrays && faults_somewhere && n < c->leave; n++)
        if (c->p->info[n].live && nodes[n].kind == NODE_ENTER && !is_short(c, nodes[n].mark.section)) return false;
    return true;
}

static bool loop_fits(const Collapser *c) {
    int cost = 0;
    for (int n = c->enter; n < c->leave; n++) {
        if (!c->p->info[n].live) continue;
        if (!node_fits(c, n)) return false;
        cost += c->p->info[n].cost;
    }
    return cost <= COLLAPSED_COST_LIMIT && !passes_become_a_size(c) && checks_are_certain(c) && faults_in_time(c);
}

// --- Building

static bool takes_part(const Collapser *c, const Node *node) {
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
    for (int i = 0; i < node->field_count; i++) c->fields[node->first_field + i] = values[i];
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
    InstVec values = joined_values(c, section, 0);
    if (passes > 1) {
        Inst *each = ir_int(b, I64, passes);
        Inst *turns = ir_binary(b, IR_DIV, rest.most, each);
        values = add_turns(c, enter, (Turns){rest.first, turns, passes, rest.period / passes}, values);
        values.count--;
        rest.first = ir_binary(b, IR_MUL, turns, each);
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
    EACH (map, r.maps) PUSH(p->arena, *nodes, *map);
    for (int n = c->enter; n < c->leave; n++)
        if (old[n].kind == NODE_JOIN && old[n].join.section == c->section)
            PUSH(p->arena, *nodes, passing_on(&r, old[n], false));
    if (totals) PUSH(p->arena, *nodes, passing_on(&r, old[c->leave + 1], true));
    const Section *loop = section_at(c, c->enter);
    for (int i = loop->first_symbol; i < loop->end_symbol; i++)
        if (p->graph->symbols.items[i].guard == c->section) p->graph->symbols.items[i].guard = loop->guard;
    arena_free(scratch);
    return c->leave + totals;
}

bool collapse_loops(Planner *p) {
    Graph *graph = p->graph;
    NodeVec nodes = {0};
    Collapser c = {.p = p,
                   .unbound = find_unbound_fields(p),
                   .last_uses = find_last_uses(p),
                   .fields = NEW_ARRAY(p->arena, Inst *, graph->fields.count),
                   .symbols = NEW_ARRAY(p->arena, Inst *, graph->symbols.count)};
    int *outcome = NEW_ARRAY(p->arena, int, graph->fields.count);
    bool changed = false;
    for (int n = 0; n < graph->nodes.count; n++) {
        const Node *node = &graph->nodes.items[n];
        bool is_loop = node->kind == NODE_ENTER && p->info[n].live && section_at(&c, n)->loops;
        if (is_loop) {
            c.enter = n;
            c.section = node->mark.section;
            c.leave = p->leaves[c.section];
            c.can_keep_step = can_keep_step(&c);
        }
        if (is_loop && loop_fits(&c)) {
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
