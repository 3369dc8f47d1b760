// Takes out the maps that split and pair the caller's complex numbers (see graph/pairs.c), where they would not fuse.
#include "plan/planner.h"

#include "scalar/complex.h"

// --- Splits, which a phase would have to store unless it read them row for row

static Inst *load_pair_instead(void *planner, Builder *b, const Inst *old, Inst **args) {
    const Planner *p = planner;
    if (old->op != IR_LOAD || p->graph->fields.items[old->index].checked_by.count) return NULL;
    const Node *split = producer(p, old->index);
    if (!node_splits_pairs(split)) return NULL;
    Complex z = complex_split(b, ir_load(b, scalar_complex(old->type), field_that_is_split(split), args[0]));
    return old->index == split->first_field ? z.real : z.imaginary;
}

void read_through_splits(Planner *p) {
    bool has_splits = false;
    EACH (node, p->graph->nodes) {
        if (has_splits && node_computes(node))
            node->body = ir_copy(ir_begin(p->arena), node->body, load_pair_instead, p);
        has_splits |= node_splits_pairs(node);
    }
}

// --- Pairs, which cannot share the kernel of a reduce that they read

static int *count_reads(const Planner *p) {
    int *reads = NEW_ARRAY(p->arena, int, p->graph->fields.count);
    for (int n = 0; n < p->graph->nodes.count; n++)
        EACH (read, p->info[n].reads) reads[read->field]++;
    return reads;
}

// NULL unless map `n` pairs the only two fields of a reduce, which nothing else needs.
static Node *paired_reduce(const Planner *p, int n, const int *reads) {
    const Node *map = &p->graph->nodes.items[n];
    if (!p->info[n].live || !node_pairs_parts(map)) return NULL;
    const Field *fields = p->graph->fields.items;
    const Inst *pair = map->body->results.items[0];
    Node *reduce = producer(p, pair->args[0]->index);
    if (reduce->kind != NODE_REDUCE || reduce->field_count != pair->arg_count) return NULL;
    for (int part = 0; part < pair->arg_count; part++) {
        int field = reduce->first_field + part;
        bool is_its_alone = pair->args[part]->index == field && reads[field] == 1 && !p->wanted[field];
        bool has_its_shape = shape_equal(&fields[field].shape, &fields[map->first_field].shape);
        if (!is_its_alone || !has_its_shape || fields[field].checked_by.count) return NULL;
    }
    return reduce;
}

// The map is left with nothing to do.
static void take_over_pairs(Planner *p, Node *reduce, Node *map) {
    Builder *b = ir_begin(p->arena);
    Inst **parts = ir_inline(b, reduce->reduce.finish, NULL, NULL, NULL);
    ir_result(b, complex_pair(b, (Complex){parts[0], parts[1]}));
    reduce->reduce.finish = b->function;
    reduce->first_field = map->first_field;
    reduce->field_count = map->field_count;
    p->graph->fields.items[map->first_field].node = (int)(reduce - p->graph->nodes.items);
    map->field_count = 0;
}

bool pair_in_reduces(Planner *p) {
    const int *reads = count_reads(p);
    bool has_changed = false;
    for (int n = 0; n < p->graph->nodes.count; n++) {
        Node *reduce = paired_reduce(p, n, reads);
        if (reduce) take_over_pairs(p, reduce, &p->graph->nodes.items[n]);
        has_changed |= reduce != NULL;
    }
    return has_changed;
}
