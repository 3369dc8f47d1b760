// Works back from the outputs: drops what nothing needs, gives equal sizes one name, and classes every read.
//
// It is the usual backward analysis of liveness, over fields and symbols. A node is surveyed once something needs one
// of its fields, and the survey makes live whatever the node reads in turn. Since it first drops the results that are
// not needed, one field of a tuple can die without the others. A loop's pass may need what the pass before made, so
// each section is walked again until nothing new turns up.
//
// The survey also gives each load the class that fusion goes by. For a node over [n, m], with indices i and j:
//
//     a[i, j]         here        at the node's own position, so the two can share a kernel
//     a[0, 1]         neighbour   in a stencil
//     total[i]        by row      the same along the row, so it can follow a fold whose rows stay on the chip
//     a[j, i]         arbitrary   anything else, which needs the whole field first
#include "plan/planner.h"

#include "graph/facts.h"
#include "scalar/access.h"
#include "scalar/bounds.h"

typedef struct {
    Planner *p;
    Node *node;
    NodeInfo *info;
    bool in_body;
    Builder *b; // of the function in hand
} Survey;

static void discover(Planner *p, bool *flag) {
    p->discoveries += !*flag;
    *flag = true;
}

static void want(Planner *p, int field) {
    discover(p, &p->live[field]);
    p->wanted[field] = true;
}

static void use_symbol(Planner *p, NodeInfo *info, int symbol) {
    if (symbol == NO_SYMBOL) return;
    if (info) ints_add(p->arena, &info->symbols, symbol);
    EACH (awaited, p->graph->symbols.items[symbol].awaits) {
        const Symbol *source = &p->graph->symbols.items[*awaited];
        discover(p, &p->awaited[*awaited]);
        if (source->kind == SYMBOL_FETCHED) want(p, source->field);
    }
}

static void use_shape(Planner *p, NodeInfo *info, const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) use_symbol(p, info, shape->dims[axis].symbol);
}

// Whether a node is late enough for a symbol to be known, and not past the end of a section that it belongs to.
static bool can_see(const Planner *p, const NodeInfo *reader, const Symbol *symbol) {
    if (symbol->kind != SYMBOL_FETCHED) return false;
    const NodeInfo *source = producer_info(p, symbol->field);
    int end = source->section == NO_SECTION ? p->graph->nodes.count : p->leaves[source->section];
    return reader ? source < reader && reader <= p->info + end : source->section == NO_SECTION;
}

// A size that is found only after the reader has no bearing on it.
static void use_field(Planner *p, NodeInfo *reader, int field) {
    discover(p, &p->live[field]);
    EACH (symbol, p->graph->fields.items[field].checked_by) {
        bool visible = true;
        EACH (awaited, p->graph->symbols.items[*symbol].awaits)
            visible &= can_see(p, reader, &p->graph->symbols.items[*awaited]);
        if (visible) use_symbol(p, reader, *symbol);
    }
}

static void want_view(Planner *p, const View *view) {
    use_shape(p, NULL, &view->shape);
    for (int i = 0; i < view->type->leaves; i++) {
        use_field(p, NULL, view->fields[i]);
        want(p, view->fields[i]);
    }
}

// An offset that may fault is not one that a tile can be loaded from.
static bool is_at_prefix(const Survey *s, Builder *b, Inst *offset, int count) {
    if (!s->in_body || offset_is_guarded(offset)) return false;
    Access access = access_of(b, &s->node->domain, offset);
    return access_is_prefix(b, &access, count);
}

static Inst *tidy(void *context, Builder *b, const Inst *old, Inst **args) {
    Survey *s = context;
    if (ir_names_symbol(old)) return graph_canonical_symbol(s->p->graph, b, old);
    if (old->op == IR_STORE && !s->p->live[old->index]) return args[1];
    if (s->node->kind == NODE_MAP && s->node->map.is_guarded) return NULL; // a whole tile would be loaded ahead
    if (old->op == IR_LOAD && is_at_prefix(s, b, args[0], s->node->domain.rank)) args[0] = ir_position(b);
    return NULL;
}

static bool in_loop(const Inst *inst) {
    for (const Inst *owner = inst->home->owner; owner; owner = owner->home->owner)
        if (owner->op == IR_LOOP) return true;
    return false;
}

bool section_has_stencils(const Planner *p, int section) {
    if (section == NO_SECTION) return false;
    for (int n = p->enters[section]; n < p->leaves[section]; n++)
        if (node_margins(&p->graph->nodes.items[n])) return true;
    return false;
}

static void want_in_section(Survey *s, int field);

static void want_what_is_loaded(void *survey, Inst *inst) {
    if (inst->op == IR_LOAD) want_in_section(survey, inst->index);
}

// Nothing is computed again in each pass of a loop that it stands outside of. A view costs nothing, but trips hold only
// stored fields.
static void want_in_section(Survey *s, int field) {
    const Node *source = producer(s->p, field);
    if (source->kind == NODE_MAP && source->map.is_view && !section_has_stencils(s->p, s->info->section))
        ir_walk(source->body, want_what_is_loaded, s);
    else
        want(s->p, field);
}

static void add_read(Survey *s, Read read) {
    if (producer_info(s->p, read.field)->section != s->info->section) want_in_section(s, read.field);
    use_field(s->p, s->info, read.field);
    PUSH(s->p->arena, s->info->reads, read);
}

static void note(void *context, Inst *inst) {
    Survey *s = context;
    if (ir_names_symbol(inst)) use_symbol(s->p, s->info, inst->index);
    if (inst->op == IR_CHECK) use_symbol(s->p, s->info, inst->site->limit.symbol);
    if (inst->op == IR_NEIGHBOUR)
        add_read(s, (Read){.field = inst->index, .neighbour = true, .repeated = in_loop(inst)});
    if (inst->op != IR_LOAD) return;
    Read read = {
        .field = inst->index, .here = s->in_body && inst->args[0]->op == IR_POSITION, .repeated = in_loop(inst)};
    for (int k = 1; k < s->node->domain.rank; k++)
        read.row_axes |= (unsigned)is_at_prefix(s, s->b, inst->args[0], k) << k;
    Access access = access_of(s->b, &s->node->domain, inst->args[0]);
    read.is_injective = s->in_body && !read.repeated && access_is_injective(&access);
    add_read(s, read);
}

static bool is_key(const Node *node, int field_of_node) {
    if (node->kind == NODE_SORT) return field_of_node == node->sort.key;
    return node->kind == NODE_PARTITION && field_of_node == node->partition.key;
}

// The copy is tidied again, as a subscript without its check may turn out to be the position.
static Function *drop_needless_checks(Survey *s, Builder *b) {
    if (!ir_count(b->function, IR_WITHIN)) return b->function;
    Prover prover = graph_prover(s->p->graph, b);
    const bool *passes = ir_prove_subscripts(&prover, b->function);
    const Function *bare = ir_copy_without_tests(ir_begin(b->arena), b->function, passes);
    return ir_copy(ir_begin(b->arena), bare, tidy, s);
}

// `yields_fields` says that result i is the element of field i, and so is needed only if that is.
static const Function *survey(Survey *s, const Function *function, bool in_body, bool yields_fields) {
    Arena *arena = s->p->arena;
    s->in_body = in_body;
    Arena *scratch = arena_scratch(arena);
    Builder *b = ir_begin(scratch);
    Function *tidied = ir_copy(b, function, tidy, s);
    for (int i = 0; yields_fields && i < tidied->results.count; i++) {
        if (!s->p->live[s->node->first_field + i] && !is_key(s->node, i))
            tidied->results.items[i] = ir_int(b, tidied->results.items[i]->type, 0);
    }
    tidied = drop_needless_checks(s, b);
    b = ir_begin(arena);
    const Function *pruned = ir_copy(b, tidied, NULL, NULL);
    arena_free(scratch);
    s->info->cost += ir_cost(pruned);
    s->b = b;
    ir_walk(pruned, note, s);
    return pruned;
}

static const Function *survey_helper(void *context, const Function *function) {
    Survey *s = context;
    bool yields_fields = s->node->kind == NODE_REDUCE && function == s->node->reduce.finish;
    return survey(s, function, false, yields_fields);
}

static void read_whole(void *survey, const View *view) {
    Survey *s = survey;
    use_shape(s->p, s->info, &view->shape);
    for (int i = 0; i < view->type->leaves; i++) {
        add_read(s, (Read){.field = view->fields[i]});
        want(s->p, view->fields[i]);
    }
}

static void survey_node(Planner *p, Node *node, NodeInfo *info) {
    node->domain = graph_canonical_shape(p->graph, &node->domain);
    use_shape(p, info, &node->domain);
    for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
        use_shape(p, info, &p->graph->fields.items[field].shape);
        p->live[field] |= node->kind == NODE_SCATTER;
    }
    if (!node_computes(node)) return;
    // Its stores are no sign of this, since those that cannot be reached are gone.
    info->stores_itself = node->field_count && !node->body->results.count && node->kind != NODE_REDUCE;
    Survey s = {.p = p, .node = node, .info = info};
    bool yields_operands = node->kind == NODE_REDUCE || node->kind == NODE_SCATTER || node->kind == NODE_FFT;
    node->body = survey(&s, node->body, true, !yields_operands);
    node_change_helpers(p->arena, node, survey_helper, &s);
    if (node->kind == NODE_EFFECT) effect_walk(node->effect, read_whole, &s);
    if (node->kind == NODE_PARTITION) add_read(&s, (Read){.field = node->partition.starts});
    for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
        int old = p->graph->fields.items[field].updates;
        if (old == NO_FIELD || !p->live[field]) continue;
        add_read(&s, (Read){.field = old});
        want(p, old);
    }
}

// --- Sections

static void find_sections(Planner *p) {
    int count = p->graph->sections.count;
    int section = NO_SECTION;
    p->graph->sections.items = CLONE(p->arena, Section, p->graph->sections.items, count);
    p->plan->sections = NEW_ARRAY(p->arena, SectionPlan, count);
    p->enters = NEW_ARRAY(p->arena, int, count);
    p->leaves = NEW_ARRAY(p->arena, int, count);
    for (int n = 0; n < p->graph->nodes.count; n++) {
        const Node *node = &p->graph->nodes.items[n];
        if (node->kind == NODE_ENTER) {
            p->plan->sections[node->mark.section] = (SectionPlan){.parent = section, .trip = -1, .cooperative = -1};
            section = node->mark.section;
            p->enters[section] = n;
        }
        p->info[n].section = section;
        if (node->kind != NODE_LEAVE) continue;
        p->leaves[section] = n;
        section = p->plan->sections[section].parent;
    }
}

static bool section_is_needed(const Planner *p, int number) {
    const Section *section = &p->graph->sections.items[number];
    for (int n = p->enters[number]; n < p->leaves[number]; n++)
        if (p->info[n].live) return true;
    for (int symbol = section->first_symbol; symbol < section->end_symbol; symbol++)
        if (p->awaited[symbol]) return true;
    return false;
}

// The loop goes on from where they end, and lends them its histories.
static void survey_quiet_passes(Planner *p, const Section *loop) {
    const Section *quiet = &p->graph->sections.items[loop->twin];
    use_symbol(p, NULL, quiet->control);
    if (quiet->stop != NO_SYMBOL) use_symbol(p, NULL, quiet->counter);
    for (int i = 0; i < loop->histories.count; i++)
        if (p->live[loop->histories.items[i]]) want(p, quiet->histories.items[i]);
}

static void survey_section(Planner *p, int number) {
    if (!section_is_needed(p, number)) return;
    const Section *section = &p->graph->sections.items[number];
    for (int n = p->enters[number]; n <= p->leaves[number]; n++)
        p->info[n].live |= is_mark(&p->graph->nodes.items[n]) && p->info[n].section == number;
    use_symbol(p, NULL, section->control);
    use_symbol(p, NULL, section->counter);
    use_symbol(p, NULL, section->stop);
    if (section->has_quiet_passes) survey_quiet_passes(p, section);
    for (int side = 0; side < 2; side++) {
        EACH (join, section->sizes)
            if (p->awaited[join->symbol]) use_symbol(p, NULL, join->sources[side].symbol);
        EACH (join, section->joins) {
            if (!p->live[join->field] || join->sources[side] == UNBOUND_FIELD) continue;
            use_field(p, &p->info[p->leaves[number]], join->sources[side]);
            want(p, join->sources[side]);
        }
    }
}

static void drop_dead_joins(Planner *p, Section *section) {
    Section all = *section;
    section->joins.count = section->joins.capacity = section->sizes.count = section->sizes.capacity = 0;
    section->histories = (IntVec){0};
    EACH (join, all.joins)
        if (p->live[join->field]) PUSH(p->arena, section->joins, *join);
    EACH (join, all.sizes)
        if (p->awaited[join->symbol]) PUSH(p->arena, section->sizes, *join);
    EACH (field, all.histories)
        if (p->live[*field]) PUSH(p->arena, section->histories, *field);
}

// --- The walk

// A survey drops the results that are not needed, so it starts afresh when more turn out to be.
static void visit_node(Planner *p, int n, const Node *original) {
    NodeInfo *info = &p->info[n];
    int live_fields = 0;
    for (int i = 0; i < original->field_count; i++) live_fields += p->live[original->first_field + i];
    if (info->live ? live_fields == info->live_fields : !live_fields && !original->always_runs) return;
    *info = (NodeInfo){.section = info->section, .live_fields = live_fields, .live = true};
    p->graph->nodes.items[n] = *original;
    survey_node(p, &p->graph->nodes.items[n], info);
}

void find_live_nodes(Planner *p) {
    Graph *graph = p->graph;
    const Node *originals = CLONE(p->arena, Node, graph->nodes.items, graph->nodes.count);
    p->info = NEW_ARRAY(p->arena, NodeInfo, graph->nodes.count);
    p->live = NEW_ARRAY(p->arena, bool, graph->fields.count);
    p->wanted = NEW_ARRAY(p->arena, bool, graph->fields.count);
    p->awaited = NEW_ARRAY(p->arena, bool, graph->symbols.count);
    find_sections(p);
    EACH (output, graph->outputs) want_view(p, &output->view);
    EACH (kept, graph->kept) want_view(p, &kept->view);
    int *known = NEW_ARRAY(p->arena, int, graph->sections.count); // discoveries, as of the last walk through each
    for (int n = graph->nodes.count - 1; n >= 0; n--) {
        if (!is_mark(&originals[n])) {
            visit_node(p, n, &originals[n]);
            continue;
        }
        int section = originals[n].mark.section;
        if (originals[n].kind == NODE_LEAVE) known[section] = p->discoveries;
        if (originals[n].kind != NODE_ENTER) continue;
        // What a pass needs may come from the pass before, so a section is walked until nothing new turns up.
        survey_section(p, section);
        if (known[section] != p->discoveries) n = p->leaves[section] + 1;
    }
    EACH (section, graph->sections) drop_dead_joins(p, section);
}
