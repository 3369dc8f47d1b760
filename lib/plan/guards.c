// Makes an update in place of a map in a loop that leaves most of its array as it is, by a test of its indices:
//
//     a = i <= k || j < k ? a : a - column[i] * a[k, j]
//
// The test becomes a guard around all loads and the store, so the other positions touch no memory. That is safe if the
// guard fails wherever the map reads the array at another position, as it does in row k here.
#include "plan/reduces.h"

#include "graph/facts.h"
#include "scalar/access.h"

enum {
    FEWEST_ELEMENTS = 1 << 20, // a smaller array may lie on the chip, where a whole map needs fewer barriers
    DEEPEST_CHOICE = 8,
    COSTLIEST_GUARD = 64,
    SAMPLES = 64,
    MOST_WRITING_SAMPLES = 28, // beyond which vectors would gain more
};

typedef struct {
    Planner *p;
    Arena *scratch;
    const Node *map;
    int old; // the field
    const Function *body, *guard;

    // Of the copy in hand:
    Builder *b;
    Inst *indices[MAX_RANK];
    Inst *own_offset;
    int *uses; // by id
    Prover prover;
    bool failed;
} Guarder;

static void begin_copy(Guarder *g, Arena *arena) {
    g->b = ir_begin(arena);
    for (int axis = 0; axis < g->map->domain.rank; axis++)
        g->indices[axis] = ir_domain_index(g->b, &g->map->domain, axis);
    g->own_offset = ir_flatten(g->b, &g->map->domain, g->indices);
}

static Inst *at_own_position(Guarder *g, const Function *function) {
    return inline_at(g->b, function, &g->map->domain, g->indices)[0];
}

// --- The guard

static bool is_old_element(const Guarder *g, const Inst *value) {
    return value->op == IR_LOAD && value->index == g->old && value->args[0] == g->own_offset;
}

// Where the values stand among which it chooses; none if it is no choice.
static int find_outcomes(Inst *value, Inst **outcomes[DEEPEST_CHOICE]) {
    int count = 0;
    if (value->op == IR_SELECT)
        for (int arm = 1; arm <= 2; arm++) outcomes[count++] = &value->args[arm];
    if (value->op == IR_PHI && value->target->op == IR_SCOPE && value->target->jumps.count <= DEEPEST_CHOICE)
        EACH (jump, value->target->jumps) outcomes[count++] = &(*jump)->args[value->index];
    return count;
}

// Replaces a value by 0 where it is the old element, and by 1 elsewhere. A choice that has other uses stays whole.
static void mark_outcomes(const Guarder *g, Inst **value, int room) {
    Inst **outcomes[DEEPEST_CHOICE];
    int count = room && g->uses[(*value)->id] <= 1 ? find_outcomes(*value, outcomes) : 0;
    bool may_keep = false;
    for (int i = 0; i < count; i++) {
        mark_outcomes(g, outcomes[i], room - 1);
        may_keep |= *outcomes[i] != ir_int(g->b, (*value)->type, 1);
    }
    if (!may_keep) *value = ir_int(g->b, (*value)->type, !is_old_element(g, *value));
}

// Of selects among constants, as a condition that a prover can take apart.
static Inst *is_marked(Builder *b, Inst *mark, int room) {
    if (mark->op != IR_SELECT || !room)
        return mark->type == BOOL ? mark : ir_binary(b, IR_NE, mark, ir_int(b, mark->type, 0));
    Inst *condition = is_marked(b, mark->args[0], room - 1);
    Inst *yes = ir_binary(b, IR_AND, condition, is_marked(b, mark->args[1], room - 1));
    Inst *otherwise = ir_unary(b, IR_NOT, condition);
    return ir_binary(b, IR_OR, yes, ir_binary(b, IR_AND, otherwise, is_marked(b, mark->args[2], room - 1)));
}

static void note_uses(void *guarder, Inst *inst) {
    Guarder *g = guarder;
    g->failed |= inst->pinned || inst->op == IR_SCRATCH;
    for (int i = 0; i < inst->arg_count; i++) g->uses[inst->args[i]->id]++;
}

static bool find_guard(Guarder *g) {
    begin_copy(g, g->scratch);
    Inst *mark = at_own_position(g, g->body);
    g->uses = NEW_ARRAY(g->scratch, int, g->b->function->inst_count);
    ir_walk(g->b->function, note_uses, g);
    if (g->failed) return false;
    mark_outcomes(g, &mark, DEEPEST_CHOICE);
    ir_result(g->b, mark);
    const Function *marks =
        ir_without_short_branches(g->scratch, ir_optimize(g->scratch, g->b->function, MAX_ELEMENTS));
    bool is_plain = !ir_count(marks, IR_LOAD) && !ir_count(marks, IR_CHECK) && !ir_count(marks, IR_SCOPE);
    if (!is_plain || !ir_count(marks, IR_COUNTER) || ir_cost(marks) > COSTLIEST_GUARD) return false;
    begin_copy(g, g->scratch);
    ir_result(g->b, is_marked(g->b, at_own_position(g, marks), DEEPEST_CHOICE));
    g->guard = g->b->function;
    return true;
}

// --- Whether it pays

typedef struct {
    const Guarder *g;
    int64_t pass;
    Inst *indices[MAX_RANK];
} Sample;

static Inst *as_in_sample(void *sample, Builder *b, const Inst *old, UNUSED Inst **args) {
    const Sample *s = sample;
    if (old->op == IR_INDEX) return s->indices[old->index];
    if (old->op == IR_COUNTER) return ir_int(b, old->type, s->pass);
    bool is_known = ir_names_symbol(old) && !s->g->p->graph->symbols.items[old->index].awaits.count;
    return is_known ? ir_const(b, old->type, s->g->p->symbols[old->index]) : NULL;
}

// Each coordinate goes through the samples in another order.
static int64_t sample_of(int64_t size, int sample, int coordinate) {
    static const int STRIDES[MAX_RANK + 1] = {1, 27, 19, 11, 23, 5, 29, 15, 7};
    return size * ((sample * STRIDES[coordinate] + coordinate) % SAMPLES) / SAMPLES;
}

// It is a guess by the sizes in hand, on which the plan does not rest.
static bool writes_little(const Guarder *g, const Section *loop) {
    const Shape *domain = &g->map->domain;
    Dim passes = loop->passes;
    bool is_known = passes.symbol == NO_SYMBOL || !g->p->graph->symbols.items[passes.symbol].awaits.count;
    int64_t pass_count = MIN(dim_value(is_known ? passes : domain->dims[0], g->p->symbols), MAX_ELEMENTS);
    Builder *b = ir_begin(g->scratch);
    int writing = 0;
    for (int i = 0; i < SAMPLES; i++) {
        Sample sample = {g, .pass = sample_of(MAX(pass_count, 0), i, 0)};
        for (int axis = 0; axis < domain->rank; axis++)
            sample.indices[axis] = ir_int(b, I64, sample_of(dim_value(domain->dims[axis], g->p->symbols), i, axis + 1));
        writing += !ir_is_int(ir_inline(b, g->guard, NULL, as_in_sample, &sample)[0], false);
    }
    return writing <= MOST_WRITING_SAMPLES;
}

// --- Whether it is safe

static Inst *decide_at_element(void *guarder, Builder *b, const Inst *old, Inst **args) {
    Guarder *g = guarder;
    if (old->op == IR_INDEX) return g->indices[old->index];
    if (!op_compares(old->op) || old->args[0]->type != I64) return NULL;
    bool is_less = proves_at_most(&g->prover, args[0], 1, args[1]);
    bool is_more = proves_at_most(&g->prover, args[1], 1, args[0]);
    bool is_at_most = is_less || proves_at_most(&g->prover, args[0], 0, args[1]);
    bool is_at_least = is_more || proves_at_most(&g->prover, args[1], 0, args[0]);
    if (old->op == IR_LT) return is_less || is_at_least ? ir_bool(b, is_less) : NULL;
    if (old->op == IR_LE) return is_at_most || is_more ? ir_bool(b, is_at_most) : NULL;
    bool is_equal = is_at_most && is_at_least;
    return is_equal || is_less || is_more ? ir_bool(b, is_equal == (old->op == IR_EQ)) : NULL;
}

// What is read after a fault does not matter.
static Inst *without_check(UNUSED void *context, UNUSED Builder *b, const Inst *old, Inst **args) {
    return old->op == IR_CHECK ? args[1] : NULL;
}

typedef struct {
    const Guarder *g;
    InstVec offsets;
} OldReads;

static void note_old_read(void *reads, Inst *inst) {
    OldReads *r = reads;
    if (inst->op == IR_LOAD && inst->index == r->g->old && !is_old_element(r->g, inst))
        PUSH(r->g->scratch, r->offsets, inst->args[0]);
}

static bool never_races(Guarder *g) {
    begin_copy(g, g->scratch);
    OldReads reads = {g, {0}};
    ir_inline(g->b, g->body, NULL, without_check, NULL);
    ir_walk(g->b->function, note_old_read, &reads);
    g->prover = graph_prover(g->p->graph, g->b);
    prover_assume(&g->prover, at_own_position(g, g->guard), true);
    EACH (offset, reads.offsets) {
        indices_at(g->b, &g->map->domain, *offset, g->indices);
        if (!ir_is_int(ir_inline(g->b, g->guard, NULL, decide_at_element, g)[0], false)) return false;
    }
    return true;
}

// --- The pass

// The field that a map's own replaces from pass to pass, if nothing needs that afterwards. Or else NO_FIELD.
static int replaced_field(const Planner *p, int n) {
    int section = p->info[n].section;
    int old = NO_FIELD;
    const Section *loop = &p->graph->sections.items[section];
    EACH (join, loop->joins)
        if (join->sources[1] == p->graph->nodes.items[n].first_field) old = join->field;
    EACH (join, loop->joins)
        if (join->sources[1] == old) return NO_FIELD;
    for (int later = n + 1; later < p->leaves[section]; later++)
        EACH (read, p->info[later].reads)
            if (read->field == old) return NO_FIELD;
    return old;
}

static bool may_be_guarded(const Planner *p, int n) {
    const Node *map = &p->graph->nodes.items[n];
    const NodeInfo *info = &p->info[n];
    if (!info->live || map->kind != NODE_MAP || map->field_count != 1 || info->stores_itself) return false;
    if (info->section == NO_SECTION || !p->graph->sections.items[info->section].loops) return false;
    if (lies_in_batch(p, n)) return false;
    bool has_choice = ir_count(map->body, IR_SCOPE) || ir_count(map->body, IR_SELECT);
    return has_choice && !p->graph->sections.items[info->section].sizes.count &&
           !section_has_stencils(p, info->section);
}

static bool guard_map(Guarder *g, int n, const int *reads) {
    Planner *p = g->p;
    Node *map = &p->graph->nodes.items[n];
    Shape shape = graph_canonical_shape(p->graph, &p->graph->fields.items[g->old].shape);
    WholeBody whole = whole_body_of(p, g->scratch, n, reads);
    g->body = whole.function;
    if (!g->body || whole.repeated_cost || !shape_equal(&shape, &map->domain) || !find_guard(g)) return false;
    if (!never_races(g) || !premise(p, &shape, 0, shape.rank, FEWEST_ELEMENTS, MAX_ELEMENTS)) return false;
    if (!writes_little(g, &p->graph->sections.items[p->info[n].section])) return false;

    begin_copy(g, p->arena);
    Conditional when = ir_open_when(g->b, at_own_position(g, g->guard));
    ir_store(g->b, map->first_field, g->own_offset, at_own_position(g, g->body));
    ir_close_when(g->b, when);
    map->body = g->b->function;
    map->map.is_guarded = true;
    p->graph->fields.items[map->first_field].updates = g->old;
    return true;
}

bool guard_sparse_maps(Planner *p) {
    if (!p->options.on_gpu || !p->options.fuse || !p->symbols) return false;
    find_batches(p, false); // whose arrays lie on the chip, however large
    const int *reads = count_reads_of_nodes(p);
    bool has_changed = false;
    for (int n = 0; n < p->graph->nodes.count; n++) {
        int old = may_be_guarded(p, n) ? replaced_field(p, n) : NO_FIELD;
        if (old == NO_FIELD) continue;
        Guarder g = {p, arena_scratch(p->arena), &p->graph->nodes.items[n], .old = old};
        has_changed |= guard_map(&g, n, reads);
        arena_free(g.scratch);
    }
    return has_changed;
}
