// Chooses how each update of a part is made: in place, or as a map of the whole array that takes each element from the
// new value or from the old array.
//
// In place is the rule. But where the part is all or nearly all of the array, and either the value or the array would
// have to be copied, the whole map moves half as much, and fuses like any other.
#include "plan/hazards.h"

#include "graph/facts.h"
#include "scalar/access.h"

enum { WIDEST_RIM = 32 }; // elements along an axis that a part may leave out, and still be nearly all

typedef enum { COVERS_SOME, COVERS_NEARLY_ALL, COVERS_ALL } Coverage;

static Node *node_at(const Planner *p, int n) {
    return &p->graph->nodes.items[n];
}

static bool is_update_of_part(const Planner *p, int n) {
    return p->info[n].live && node_at(p, n)->kind == NODE_MAP && node_at(p, n)->map.as_whole;
}

typedef struct {
    int field;
    Inst *offset, *value;
} Store;

typedef VEC(Store) StoreVec;

static Inst *hold_back_store(void *stores, Builder *b, const Inst *old, Inst **args) {
    if (old->op != IR_STORE) return NULL;
    PUSH(b->arena, *(StoreVec *)stores, (Store){old->index, args[0], args[1]});
    return args[1];
}

// --- In place, or whole

static Coverage coverage_of(const Planner *p, Builder *b, const Node *node) {
    Shape whole = graph_canonical_shape(p->graph, &p->graph->fields.items[node->first_field].shape);
    if (whole.rank != node->domain.rank) return COVERS_SOME;
    Prover prover = graph_prover(p->graph, b);
    Coverage coverage = COVERS_ALL;
    for (int axis = 0; axis < whole.rank; axis++) {
        Inst *size = ir_dim(b, whole.dims[axis]);
        Inst *part = ir_dim(b, node->domain.dims[axis]);
        if (proves_at_most(&prover, size, 0, part)) continue;
        bool is_tiny = ir_within(size, 0, 2 * WIDEST_RIM);
        if (!proves_at_most(&prover, size, is_tiny ? -2 : -WIDEST_RIM, part)) return COVERS_SOME;
        coverage = COVERS_NEARLY_ALL;
    }
    return coverage;
}

static bool may_be_inlined(const Planner *p, int n) {
    const Node *node = node_at(p, n);
    bool is_wanted = node->field_count && p->wanted[node->first_field];
    return p->info[n].live && node->kind == NODE_MAP && !p->info[n].stores_itself && !is_wanted;
}

static bool is_better_whole(Planner *p, int n) {
    const Node *node = node_at(p, n);
    const Field *field = &p->graph->fields.items[node->first_field];
    Arena *scratch = arena_scratch(p->arena);
    Coverage coverage = coverage_of(p, ir_begin(scratch), node);
    arena_free(scratch);
    if (coverage == COVERS_ALL || field_is_single(p->graph, node->first_field)) return true;
    IntVec racing = find_racing_maps(p, n, may_be_inlined);
    bool costs_a_copy = racing.count || producer(p, field->updates)->kind == NODE_INPUT;
    return ints_contain(racing, n) || (coverage == COVERS_NEARLY_ALL && costs_a_copy);
}

void make_update_whole(Planner *p, Node *node) {
    node->body = node->map.as_whole;
    node->map.as_whole = NULL;
    node->domain = p->graph->fields.items[node->first_field].shape;
    for (int i = 0; i < node->field_count; i++) p->graph->fields.items[node->first_field + i].updates = NO_FIELD;
}

// --- The parts of one step

static bool stores_race(const Planner *p, Builder *b, const Shape *domain, StoreVec stores) {
    Prover prover = graph_prover(p->graph, b);
    EACH (later, stores) {
        Access second = access_of(b, domain, later->offset);
        for (const Store *earlier = stores.items; earlier != later; earlier++) {
            Access first = access_of(b, domain, earlier->offset);
            if (earlier->field == later->field && !accesses_never_race(&prover, &first, &second)) return true;
        }
    }
    return false;
}

// The field of `node` that updates `field`, or that itself.
static int successor(const Planner *p, const Node *node, int field) {
    for (int own = node->first_field; own < node->first_field + node->field_count; own++)
        if (p->graph->fields.items[own].updates == field) return own;
    return field;
}

static void take_over_fields(Planner *p, int n) {
    Node *earlier = node_at(p, n - 1);
    Node *later = node_at(p, n);
    Field *fields = p->graph->fields.items;
    for (int field = earlier->first_field; field < later->first_field; field++) {
        int next = successor(p, later, field);
        fields[field].node = n;
        if (next == field) continue;
        fields[next].updates = fields[field].updates;
        fields[field].updates = NO_FIELD;
    }
    if (!same_text(earlier->name, later->name))
        later->name = arena_format(p->arena, "%s, %s", earlier->name, later->name);
    later->first_field = earlier->first_field;
    later->field_count += earlier->field_count;
    earlier->field_count = 0;
    earlier->body = ir_begin(p->arena)->function;
}

typedef struct {
    const Planner *p;
    const Node *earlier, *later;
    bool found;
} OldReadSearch;

static void find_old_read(void *context, Inst *inst) {
    OldReadSearch *search = context;
    if (inst->op != IR_LOAD) return;
    search->found |= successor(search->p, search->earlier, inst->index) != inst->index;
    search->found |= successor(search->p, search->later, inst->index) != inst->index;
}

// Fusion can mend a race only by storing a map, so not one in the update's own body.
static bool reads_old_array_itself(const Planner *p, int n, const Function *body) {
    OldReadSearch search = {p, node_at(p, n - 1), node_at(p, n), false};
    ir_walk(body, find_old_read, &search);
    return search.found;
}

// As one node they share their value, and can swap two rows with nothing stored in between. False if they cannot be.
static bool merge_with_node_before(Planner *p, int n) {
    Node *later = node_at(p, n);
    const Node *earlier = node_at(p, n - 1);
    if (!later->map.continues_step || !is_update_of_part(p, n - 1) || !shape_equal(&earlier->domain, &later->domain))
        return false;
    Builder *b = ir_begin(p->arena);
    StoreVec stores = {0};
    ir_inline(b, earlier->body, NULL, hold_back_store, &stores);
    ir_inline(b, later->body, NULL, hold_back_store, &stores);
    EACH (store, stores) store->field = successor(p, later, store->field);
    if (reads_old_array_itself(p, n, b->function) || stores_race(p, b, &later->domain, stores)) return false;
    EACH (store, stores) ir_store(b, store->field, store->offset, store->value);
    later->body = ir_optimize(p->arena, b->function, MAX_ELEMENTS);
    take_over_fields(p, n);
    return true;
}

bool settle_updates(Planner *p) {
    bool changed = false;
    for (int n = 0; n < p->graph->nodes.count; n++) {
        if (!is_update_of_part(p, n) || !is_better_whole(p, n)) continue;
        make_update_whole(p, node_at(p, n));
        changed = true;
    }
    for (int n = 1; p->options.fuse && n < p->graph->nodes.count; n++)
        if (is_update_of_part(p, n)) changed |= merge_with_node_before(p, n);
    return changed;
}
