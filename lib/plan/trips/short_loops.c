// Writes out a loop of a few constant passes of stencils, such as a multigrid's smoothing, so that it can be in one
// chain with the steps before and after it.
//
// The copies follow the loop, and each name that it joins becomes a map of the last one. Nothing then needs the loop.
#include "plan/trips/maker.h"

enum { MOST_PASSES = 4, MOST_COPIES = 8 };

typedef struct {
    Planner *p;
    const Node *first, *end; // between its outer marks
    int number;
    Section *section;
    int pass;
    int *fields; // by field of the loop: what stands for it in that pass, or NO_FIELD
    int field_count;
} Writer;

// --- Which loops

typedef struct {
    const Writer *w;
    bool suits;
} Survey;

// A fault has to name its pass.
static void survey_inst(void *survey, Inst *inst) {
    Survey *s = survey;
    bool varies = inst->op == IR_SIZE && graph_varies_in(s->w->p->graph, inst->index, s->w->number);
    s->suits &= inst->op != IR_CHECK && inst->op != IR_STORE && inst->op != IR_LOOP && !varies;
}

static bool is_plain_map(const Writer *w, const Node *node) {
    if (node->kind != NODE_MAP || node->always_runs || node->stored || node->hints.block || node->hints.grid)
        return false;
    Survey survey = {w, true};
    ir_walk(node->body, survey_inst, &survey);
    for (int axis = 0; axis < node->domain.rank; axis++)
        survey.suits &= !graph_varies_in(w->p->graph, node->domain.dims[axis].symbol, w->number);
    return survey.suits;
}

static bool is_worth_writing_out(const Writer *w, bool is_nested) {
    const Section *section = w->section;
    Dim passes = section->passes;
    bool is_short =
        section->loops && passes.symbol == NO_SYMBOL && passes.constant > 0 && passes.constant <= MOST_PASSES;
    if (!is_short || section->stop != NO_SYMBOL || section->histories.count || section->sizes.count) return false;
    EACH (join, section->joins)
        if (w->p->graph->fields.items[join->field].kept) return false;
    const Node *stencil = NULL;
    int maps = 0;
    for (const Node *node = w->first; node < w->end; node++) {
        if (node->kind == NODE_JOIN || (is_mark(node) && node->mark.section == w->number)) continue;
        if (!is_plain_map(w, node)) return false;
        if (node_margins(node)) stencil = node;
        maps++;
    }
    if (!stencil || maps * passes.constant > MOST_COPIES) return false;
    // Trips that are asked for are left to an outermost loop.
    if (w->p->options.chains_always) return is_nested;
    return premise_of_count(w->p, &stencil->domain, LEAST_CHAINED_CELLS, MAX_ELEMENTS);
}

// --- Copies

static int field_in_pass(const Writer *w, int field) {
    return field >= 0 && field < w->field_count && w->fields[field] >= 0 ? w->fields[field] : field;
}

static Inst *substitute(void *writer, Builder *b, const Inst *old, Inst **args) {
    const Writer *w = writer;
    if (old->op == IR_COUNTER && old->index == w->section->counter) return ir_int(b, I64, w->pass);
    if (old->op != IR_LOAD && old->op != IR_NEIGHBOUR) return NULL;
    Inst model = *old;
    model.index = field_in_pass(w, old->index);
    return ir_remake(b, &model, args);
}

static const Function *copy_function(void *writer, const Function *function) {
    const Writer *w = writer;
    return ir_copy(ir_begin(w->p->arena), function, substitute, writer);
}

static void copy_map(Writer *w, const Node *model) {
    Planner *p = w->p;
    Node node = *model;
    node.body = copy_function(w, model->body);
    node_change_helpers(p->arena, &node, copy_function, w);
    node.first_field = p->graph->fields.count;
    for (int field = model->first_field; field < model->first_field + model->field_count; field++) {
        w->fields[field] = p->graph->fields.count;
        PUSH(p->arena, p->graph->fields, p->graph->fields.items[field]);
    }
    add_node_with_its_fields(p, node);
}

// One joined field may be another's source, so all are read before any is set.
static void join(Writer *w, int side) {
    const Join *joins = w->section->joins.items;
    int *sources = NEW_ARRAY(w->p->arena, int, w->section->joins.count);
    for (int i = 0; i < w->section->joins.count; i++) sources[i] = field_in_pass(w, joins[i].sources[side]);
    for (int i = 0; i < w->section->joins.count; i++) w->fields[joins[i].field] = sources[i];
}

static void add_join_as_map(const Writer *w, const Node *joined) {
    Builder *b = ir_begin(w->p->arena);
    for (int field = joined->first_field; field < joined->first_field + joined->field_count; field++)
        ir_result(b, ir_load(b, w->p->graph->fields.items[field].type, w->fields[field], ir_position(b)));
    Node node = node_like(joined, NODE_MAP, b->function);
    node.first_field = joined->first_field;
    node.field_count = joined->field_count;
    add_node_with_its_fields(w->p, node);
}

static void write_out_loop(Writer *w) {
    Planner *p = w->p;
    w->field_count = p->graph->fields.count;
    w->fields = NEW_ARRAY(p->arena, int, w->field_count);
    for (int field = 0; field < w->field_count; field++) w->fields[field] = NO_FIELD;
    for (const Node *node = w->first - 1; node <= w->end; node++)
        if (is_mark(node)) add_node_with_its_fields(p, *node);
    join(w, 0);
    for (w->pass = 0; w->pass < w->section->passes.constant; w->pass++) {
        for (const Node *node = w->first; node < w->end; node++)
            if (node->kind == NODE_MAP) copy_map(w, node);
        join(w, 1);
    }
    for (const Node *node = w->first; node < w->end; node++)
        if (node->kind == NODE_JOIN) add_join_as_map(w, node);
    w->section->joins.count = 0;
}

void write_out_short_loops(Planner *p) {
    if (!p->options.fuse || !p->options.chained_bytes) return;
    NodeVec originals = p->graph->nodes;
    p->graph->nodes = (NodeVec){0};
    p->graph->sections.items = CLONE(p->arena, Section, p->graph->sections.items, p->graph->sections.count);
    int depth = 0;
    for (const Node *node = originals.items; node < originals.items + originals.count; node++) {
        if (node->kind == NODE_ENTER) {
            int number = node->mark.section;
            Writer w = {p, node + 1, node + 1, number, .section = &p->graph->sections.items[number]};
            while (w.end->kind != NODE_LEAVE || w.end->mark.section != number) w.end++;
            if (is_worth_writing_out(&w, depth > 0)) {
                write_out_loop(&w);
                node = w.end;
                continue;
            }
        }
        depth += (node->kind == NODE_ENTER) - (node->kind == NODE_LEAVE);
        add_node_with_its_fields(p, *node);
    }
}
