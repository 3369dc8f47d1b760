// Works back from the outputs: drops what nothing needs, gives equal sizes one name, and classes every read.
#include "plan/planner.h"

typedef struct {
    Planner *p;
    Node *node;
    NodeInfo *info;
    bool in_body;
    Inst *prefixes[MAX_RANK + 1]; // the offset of the first k indices
} Survey;

static void want(Planner *p, int field) {
    p->live[field] = p->wanted[field] = true;
}

static void use_symbol(Planner *p, NodeInfo *info, int symbol) {
    if (symbol == NO_SYMBOL) return;
    if (info) ints_add(p->arena, &info->symbols, symbol);
    EACH (fetch, p->graph->symbols.items[symbol].fetches) {
        p->fetched[*fetch] = true;
        want(p, p->graph->symbols.items[*fetch].field);
    }
}

static void use_shape(Planner *p, NodeInfo *info, const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) use_symbol(p, info, shape->dims[axis].symbol);
}

// A size that is fetched only after the reader has no bearing on it.
static void use_field(Planner *p, NodeInfo *reader, int field) {
    p->live[field] = true;
    EACH (symbol, p->graph->fields.items[field].checked_by) {
        bool earlier = true;
        EACH (fetch, p->graph->symbols.items[*symbol].fetches)
            earlier &= !reader || producer_info(p, p->graph->symbols.items[*fetch].field) < reader;
        if (earlier) use_symbol(p, reader, *symbol);
    }
}

static void want_view(Planner *p, const View *view) {
    use_shape(p, NULL, &view->shape);
    for (int i = 0; i < view->type->leaves; i++) {
        use_field(p, NULL, view->fields[i]);
        want(p, view->fields[i]);
    }
}

static void flatten_prefixes(Survey *s, Builder *b) {
    Inst *indices[MAX_RANK];
    for (int k = 0; k <= s->node->domain.rank; k++) {
        Shape prefix = shape_slice(&s->node->domain, 0, k);
        if (k) indices[k - 1] = ir_domain_index(b, &s->node->domain, k - 1);
        s->prefixes[k] = ir_flatten(b, &prefix, indices);
    }
}

static Inst *tidy(void *context, Builder *b, const Inst *old, Inst **args) {
    Survey *s = context;
    if (old->op == IR_SIZE) return ir_dim(b, graph_canonical(s->p->graph, dim_symbol(old->index)));
    if (old->op == IR_STORE && !s->p->live[old->index]) return args[1];
    if (old->op == IR_LOAD && s->in_body && args[0] == s->prefixes[s->node->domain.rank])
        args[0] = ir_input(b, IR_POSITION, I64, 0);
    return NULL;
}

static bool in_loop(const Inst *inst) {
    for (const Inst *owner = inst->home->owner; owner; owner = owner->home->owner)
        if (owner->op == IR_LOOP) return true;
    return false;
}

static void add_read(Survey *s, Read read) {
    use_field(s->p, s->info, read.field);
    PUSH(s->p->arena, s->info->reads, read);
}

static void note(void *context, Inst *inst) {
    Survey *s = context;
    if (inst->op == IR_SIZE || inst->op == IR_PARAM) use_symbol(s->p, s->info, inst->index);
    if (inst->op == IR_CHECK) use_symbol(s->p, s->info, inst->site->limit.symbol);
    s->info->stores_itself |= inst->op == IR_STORE;
    if (inst->op != IR_LOAD) return;
    Read read = {
        .field = inst->index, .here = s->in_body && inst->args[0]->op == IR_POSITION, .repeated = in_loop(inst)};
    for (int k = 1; s->in_body && k < s->node->domain.rank; k++)
        read.row_axes |= (unsigned)(inst->args[0] == s->prefixes[k]) << k;
    add_read(s, read);
}

// `yields_fields` says that result i is the element of field i, and so is needed only if that is.
static const Function *survey(Survey *s, const Function *function, bool in_body, bool yields_fields) {
    Arena *arena = s->p->arena;
    s->in_body = in_body;
    Builder *b = ir_begin(arena);
    flatten_prefixes(s, b);
    Function *tidied = ir_copy(b, function, tidy, s);
    for (int i = 0; yields_fields && i < tidied->results.count; i++) {
        bool is_key = s->node->kind == NODE_PARTITION && i == s->node->key;
        if (!s->p->live[s->node->first_field + i] && !is_key)
            tidied->results.items[i] = ir_int(b, tidied->results.items[i]->type, 0);
    }
    b = ir_begin(arena);
    const Function *pruned = ir_copy(b, tidied, NULL, NULL);
    s->info->cost += ir_cost(pruned);
    flatten_prefixes(s, b); // finds the ones that the function has
    ir_walk(pruned, note, s);
    return pruned;
}

static void survey_node(Planner *p, Node *node, NodeInfo *info) {
    node->domain = graph_canonical_shape(p->graph, &node->domain);
    use_shape(p, info, &node->domain);
    for (int field = node->first_field; field < node->first_field + node->field_count; field++) {
        use_shape(p, info, &p->graph->fields.items[field].shape);
        p->live[field] |= node->kind == NODE_SCATTER;
    }
    if (node->kind == NODE_INPUT) return;
    Survey s = {.p = p, .node = node, .info = info};
    node->body = survey(&s, node->body, true, node->kind != NODE_REDUCE && node->kind != NODE_SCATTER);
    if (node->finish) node->finish = survey(&s, node->finish, false, node->kind == NODE_REDUCE);
    if (node->kind == NODE_PARTITION) add_read(&s, (Read){.field = node->starts});
    if (!node->fold || node->kind == NODE_PARTITION) return;
    Fold *fold = CLONE(p->arena, Fold, node->fold, 1);
    fold->combine = survey(&s, fold->combine, false, false);
    node->fold = fold;
}

void find_live_nodes(Planner *p) {
    Graph *graph = p->graph;
    p->info = NEW_ARRAY(p->arena, NodeInfo, graph->nodes.count);
    p->live = NEW_ARRAY(p->arena, bool, graph->fields.count);
    p->wanted = NEW_ARRAY(p->arena, bool, graph->fields.count);
    p->fetched = NEW_ARRAY(p->arena, bool, graph->symbols.count);
    EACH (output, graph->outputs) want_view(p, &output->view);
    EACH (kept, graph->kept) want_view(p, &kept->view);
    for (int n = graph->nodes.count - 1; n >= 0; n--) {
        Node *node = &graph->nodes.items[n];
        p->info[n].live = node->always_runs;
        for (int i = 0; i < node->field_count; i++) p->info[n].live |= p->live[node->first_field + i];
        if (p->info[n].live) survey_node(p, node, &p->info[n]);
    }
}
