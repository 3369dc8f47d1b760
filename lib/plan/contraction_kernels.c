// Makes the kernel of a contraction; plan/contraction.h says what it holds.
#include "plan/contraction_kernels.h"

#include "plan/compose.h"
#include "plan/hazards.h"
#include "plan/needed_results.h"
#include "plan/wide.h"

enum {
    FEW_POSITIONS = 1 << 16,
    FEW_POSITIONS_IN_A_LOOP = 1 << 21, // which had better stay in one cooperative kernel
    FEW_RESULTS = 32,                  // of one batch, which would leave the smallest tile nearly empty
    COSTLIEST_FINISH = 512,
};

static const Node *node_at(const Planner *p, int n) {
    return &p->graph->nodes.items[n];
}

static Shape axes_in_role(const Shape *domain, const Operands *operands, unsigned roles) {
    Shape axes = {0};
    for (int axis = 0; axis < domain->rank; axis++)
        if (roles >> operands->roles[axis] & 1) axes.dims[axes.rank++] = domain->dims[axis];
    return axes;
}

static bool is_in_loop(const Planner *p, int n) {
    int section = p->info[n].section;
    while (section != NO_SECTION && !p->graph->sections.items[section].loops)
        section = p->plan->sections[section].parent;
    return section != NO_SECTION;
}

const Operands *choose_contraction(Planner *p, int n) {
    const Node *node = node_at(p, n);
    if (node->kind != NODE_REDUCE || node_piece(node) || lies_in_batch(p, n)) return NULL;
    int folded = node->reduce.axes.end - node->reduce.axes.first;
    const Operands *operands = folded && node->domain.rank - folded >= 2 ? find_operands(p, n) : NULL;
    if (!operands) return NULL;
    bool may_cooperate = p->options.on_gpu && is_in_loop(p, n);
    Shape tile = axes_in_role(&node->domain, operands, 1 << ROW_INDEX | 1 << COLUMN_INDEX);
    bool is_small = premise_of_count(p, &node->domain, 0, may_cooperate ? FEW_POSITIONS_IN_A_LOOP : FEW_POSITIONS);
    return is_small || premise_of_count(p, &tile, 0, FEW_RESULTS) ? NULL : operands;
}

// Whether a node, or any that it inlines, has an operation.
static bool holds(const Planner *p, int n, Op op) {
    if (ir_count(node_at(p, n)->body, op)) return true;
    EACH (read, p->info[n].reads)
        if (producer_info(p, read->field)->inlined && holds(p, p->graph->fields.items[read->field].node, op))
            return true;
    return false;
}

// A tile is stored while others still load their operands. Spare lanes run the finish again, perhaps on new elements,
// where it might fault. And a kernel in between might read the old array, which would then be copied.
static const char *obstacle_to_updating(Planner *p, int k, int n) {
    const Group *group = &p->groups.items[k];
    if (group->roots.count > 1 || k + 1 < p->groups.count || holds(p, n, IR_CHECK)) return "an update runs by itself";
    return may_read_updated_part(p, group->roots.items[0], n) ? "the contraction may read what it updates" : NULL;
}

const char *obstacle_to_finishing(Planner *p, int k, int n) {
    const Node *node = node_at(p, n);
    const NodeInfo *info = &p->info[n];
    const Group *group = &p->groups.items[k];
    const Node *reduce = node_at(p, group->roots.items[0]);
    bool is_plain = node->kind == NODE_MAP && (!info->stores_itself || is_update(p, node));
    if (!is_plain || (k != info->bounds.beside && k != info->bounds.with))
        return "only maps of its result can share the kernel of a contraction";
    if (k <= info->bounds.after || k <= info->bounds.in_row) return "it reads the kernel before at other positions";
    Shape results = axes_in_role(&reduce->domain, group->operands, ~(1U << DEPTH_INDEX));
    Shape domain = shape_without_ones(&node->domain);
    results = shape_without_ones(&results);
    if (!shape_equal(&domain, &results)) return "the domains differ";
    if (node->hints.block || node->hints.grid) return HINTS_DIFFER;
    if (info->tree_cost * group->roots.count > COSTLIEST_FINISH) return "the kernel would be too large";
    if (holds(p, n, IR_LOOP)) return "a loop would leave no registers for the tile";
    if (holds(p, n, IR_SCRATCH)) return "a contraction has no room for a scratch array";
    return is_update(p, node) ? obstacle_to_updating(p, k, n) : NULL;
}

// --- From the domain's indices to the contraction's

typedef struct {
    const Planner *p;
    const Node *update; // or NULL
    Inst *indices[MAX_RANK];
    Inst *result; // its offset
} Translation;

static Inst *translate(void *translation, Builder *b, const Inst *old, Inst **args) {
    const Translation *t = translation;
    if (old->op == IR_LOAD) return ir_load(b, old->type, field_in_memory(t->p, t->update, old->index), args[0]);
    if (old->op == IR_CHECK) args[3] = as_wide_position(b, args[3]);
    return old->op == IR_INDEX ? t->indices[old->index] : old->op == IR_POSITION ? t->result : NULL;
}

// Any other index is left only in the positions of checks, and is 0 there.
static const Function *with_own_indices(Planner *p, const Group *group, const Function *function, unsigned has) {
    const Shape *domain = &group->kernel.domain;
    Arena *scratch = arena_scratch(p->arena);
    Builder *b = ir_begin(scratch);
    Translation t = {.p = p, .update = update_of_group(p, group)};
    for (ContractionIndex index = 0; index < CONTRACTION_INDICES; index++) {
        const Shape *axes = &group->kernel.contraction->axes[index];
        Inst *parts[MAX_RANK];
        ir_unflatten(b, axes, ir_index(b, (int)index, ir_element_count(b, axes)), parts);
        for (int axis = 0, part = 0; axis < domain->rank; axis++)
            if (group->operands->roles[axis] == index)
                t.indices[axis] = has >> index & 1 ? parts[part++] : ir_int(b, I64, 0);
    }
    t.result = offset_of_result(b, node_at(p, group->roots.items[0]), t.indices);
    const Function *translated = ir_optimize(p->arena, ir_copy(b, function, translate, &t), MAX_ELEMENTS);
    arena_free(scratch);
    ir_verify(p->arena, translated);
    return translated;
}

void compose_contraction(Planner *p, int k) {
    Group *group = &p->groups.items[k];
    Kernel *kernel = &group->kernel;
    const Operands *operands = group->operands;
    Contraction *contraction = NEW(p->arena, Contraction);
    contraction->place = place_of_user(p->graph->nodes.items[group->roots.items[0]].place);
    contraction->terms = operands->terms;
    contraction->products = operands->products;
    for (ContractionIndex index = 0; index < CONTRACTION_INDICES; index++)
        contraction->axes[index] = axes_in_role(&kernel->domain, operands, 1U << index);
    kernel->contraction = contraction;

    Code *code = &kernel->code;
    IntVec nodes = operands->nodes;
    const Function *finish = compose_finish(p, group, operands->completion, &nodes, &code->fold);
    code->operands[LEFT] = with_own_indices(p, group, operands->sides[LEFT], ~(1U << COLUMN_INDEX));
    code->operands[RIGHT] = with_own_indices(p, group, operands->sides[RIGHT], ~(1U << ROW_INDEX));
    code->body = with_own_indices(p, group, operands->body, ~0U);
    code->finish = with_own_indices(p, group, finish, ~(1U << DEPTH_INDEX));
    if (p->options.on_gpu) code->is_needed = find_needed_results(p->arena, code);
    describe_kernel(p, kernel, k, nodes);
    index_by_parts(p, kernel, contraction->axes, CONTRACTION_INDICES);
}
