// Trips for a loop of maps that read their arrays at the position, and otherwise only along a few rows and columns,
// as a relaxation or an elimination does:
//
//     path[i, j] = min(path[i, j], path[i, k] + path[k, j])
//
// Several passes are written out as one map. The row and the column that a later pass reads are not stored, but
// computed again from those of the passes before, and where the rows and columns cross. That work grows with the cube
// of the passes, but little of it differs between neighbouring positions, and memory is gone through only once.
#include "plan/crossings.h"

#include "plan/compose.h"
#include "scalar/access.h"

enum { MOST_PASSES = 4, COST_LIMIT = 400, MOST_COPIES = 256 };

typedef struct {
    int node, pass;
    Inst *offset;
    Inst **values;
    const Region *region;
} Computed;

typedef struct {
    Planner *p;
    int section;
    const Section *loop;
    Kernel *kernel;
    Builder *b;
    VEC(Computed) computed;
    IntVec nodes;
} Unroller;

// One node in one pass, at one offset in its domain.
typedef struct {
    Unroller *u;
    int pass;
    Inst *offset;
    Inst *indices[MAX_RANK];
} Copy;

static const Node *node_at(const Unroller *u, int n) {
    return &u->p->graph->nodes.items[n];
}

static bool is_inside(const Unroller *u, int field) {
    return producer_info(u->p, field)->section == u->section;
}

// --- Which loops

typedef struct {
    const Unroller *u;
    const Node *node;
    bool suits, crosses;
} BodySurvey;

static bool is_thin(const Node *node, Inst *offset) {
    Access access = access_of(NULL, NULL, offset);
    bool has_fixed_subscript = false;
    for (int axis = 0; axis < access.rank; axis++) has_fixed_subscript |= is_invariant(access.subscripts[axis]);
    return has_fixed_subscript && node->domain.rank;
}

static void survey_inst(void *survey, Inst *inst) {
    BodySurvey *s = survey;
    const Planner *p = s->u->p;
    s->suits &= inst->op != IR_CHECK && inst->op != IR_LOOP && inst->op != IR_NEIGHBOUR && inst->op != IR_INSIDE;
    s->suits &= inst->op != IR_SCRATCH;
    if (inst->op == IR_SIZE) s->suits &= !graph_varies_in(p->graph, inst->index, s->u->section);
    if (inst->op != IR_LOAD || !is_inside(s->u, inst->index) || inst->args[0]->op == IR_POSITION) return;
    bool is_of_smaller_array = producer(p, inst->index)->domain.rank < s->node->domain.rank;
    s->suits &= is_of_smaller_array || is_thin(s->node, inst->args[0]) || !s->node->domain.rank;
    s->crosses = true;
}

static bool steps_suit(const Unroller *u) {
    BodySurvey survey = {u, .suits = true};
    for (int n = u->p->enters[u->section] + 1; n < u->p->leaves[u->section]; n++) {
        const Node *node = survey.node = node_at(u, n);
        if (!u->p->info[n].live || node->kind == NODE_JOIN) continue;
        if (node->kind == NODE_MIDDLE && node->mark.section == u->section) continue;
        if (node->kind != NODE_MAP || u->p->info[n].stores_itself || node->always_runs) return false;
        if (node->hints.block || node->hints.grid) return false;
        ir_walk(node->body, survey_inst, &survey);
    }
    return survey.suits && survey.crosses;
}

// Each name that the loop carries gets a field of its own in each pass, and all have one shape.
static bool joins_suit(const Unroller *u, const Shape *domain) {
    IntVec sinks = {0};
    EACH (join, u->loop->joins) {
        const Node *source = producer(u->p, join->sources[1]);
        if (source->kind != NODE_MAP || !is_inside(u, join->sources[1])) return false;
        if (!shape_equal(&source->domain, domain) || ints_contain(sinks, join->sources[1])) return false;
        PUSH(u->p->arena, sinks, join->sources[1]);
    }
    return domain->rank > 1;
}

// --- The body

static Inst *value_in_pass(Unroller *u, int field, int pass, Inst *offset);

static Inst *substitute(void *copy, Builder *b, const Inst *old, Inst **args) {
    const Copy *c = copy;
    if (old->op == IR_POSITION) return c->offset;
    if (old->op == IR_INDEX) return c->indices[old->index];
    if (old->op == IR_LOAD) return value_in_pass(c->u, old->index, c->pass, args[0]);
    if (old->op != IR_COUNTER || old->index != c->u->loop->counter) return NULL;
    return ir_binary(b, IR_ADD, ir_remake(b, old, args), ir_int(b, I64, c->pass));
}

static Inst **compute(Unroller *u, int n, int pass, Inst *offset) {
    EACH (known, u->computed) {
        bool in_reach = !known->region->owner || known->region == u->b->region;
        if (known->node == n && known->pass == pass && known->offset == offset && in_reach) return known->values;
    }
    const Node *node = node_at(u, n);
    Copy copy = {u, pass, offset, {0}};
    find_indices_in_kernel(u->b, u->kernel, &node->domain, offset, copy.indices);
    ints_add(u->p->arena, &u->nodes, n);
    Inst **values = ir_inline(u->b, node->body, NULL, substitute, &copy);
    PUSH(u->b->arena, u->computed, (Computed){n, pass, offset, values, u->b->region});
    return values;
}

static bool is_too_large(const Unroller *u) {
    return u->computed.count > MOST_COPIES;
}

static Inst *value_in_pass(Unroller *u, int field, int pass, Inst *offset) {
    const Field *info = &u->p->graph->fields.items[field];
    EACH (join, u->loop->joins)
        if (join->field == field && pass) return value_in_pass(u, join->sources[1], pass - 1, offset);
    const Node *node = node_at(u, info->node);
    bool is_stored = node->kind != NODE_MAP || (!is_inside(u, field) && !u->p->info[info->node].inlined);
    if (is_stored || is_too_large(u)) return ir_load(u->b, info->type, field, offset);
    return compute(u, info->node, pass, offset)[field - node->first_field];
}

// NULL if it would be too costly.
static const Function *write_out_passes(Unroller *u, int passes) {
    Arena *scratch = arena_scratch(u->p->arena);
    *u = (Unroller){u->p, u->section, u->loop, u->kernel, .b = ir_begin(scratch)};
    Inst *position = ir_position(u->b);
    EACH (join, u->loop->joins)
        ir_store(u->b, join->sources[1], position, value_in_pass(u, join->sources[1], passes - 1, position));
    const Function *body = is_too_large(u) ? NULL : ir_optimize(u->p->arena, u->b->function, MAX_ELEMENTS);
    arena_free(scratch);
    return body && ir_cost(body) <= COST_LIMIT ? body : NULL;
}

bool add_crossing_kernel(Planner *p, int section) {
    const Section *loop = &p->graph->sections.items[section];
    if (loop->stop != NO_SYMBOL || loop->histories.count || loop->sizes.count || !loop->joins.count) return false;
    const Shape *domain = &producer(p, loop->joins.items->field)->domain;
    Kernel kernel = {.pattern = PATTERN_MAP, .domain = *domain, .reused = -1, .reuser = -1, .code.starts = -1};
    kernel.axes = row_axes(p, domain);
    Unroller u = {p, section, loop, .kernel = &kernel};
    if (!joins_suit(&u, domain) || !steps_suit(&u)) return false;
    for (int passes = MOST_PASSES; passes > 1 && !kernel.code.body; passes--) {
        kernel.code.body = write_out_passes(&u, passes);
        kernel.map.passes = passes;
    }
    if (!kernel.code.body) return false;
    describe_kernel(p, &kernel, p->plan->kernels.count, u.nodes);
    p->plan->sections[section].trip = p->plan->kernels.count;
    PUSH(p->arena, p->plan->kernels, kernel);
    return true;
}
