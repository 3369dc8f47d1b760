// scatter. Operators that memory can apply by itself go straight to their bins; the planner sorts by bin for any other.
// Either way a map then finishes the bins. With `onto` that map reads the array too, and the planner may make an update
// in place of the two.
#include "graph/folding.h"

#include "block/lexer.h"
#include "graph/stack.h"
#include "scalar/ordered.h"
#include "support/basics.h"

#include <math.h>

typedef struct {
    Step *step;
    Folding folding;
    const View *onto; // NULL without one
    Shape *bins;
    Inst *bin; // -1 where `where` is false
    Inst **operands;
} Scatter;

static Inst *lower_bin(const Scatter *s) {
    Step *step = s->step;
    const Shape *bins = s->bins;
    Lowering *l = step->l;
    const Value *at = value_present(l, lower_blocks(l, &step->at), step->at.place);
    bool is_tuple = at->kind == VALUE_TUPLE;
    if ((is_tuple ? at->count : 1) != bins->rank)
        fail_at(l->arena, step->at.place, "'%s' has rank %d, so 'at' must be %d integer%s, not %s",
                s->onto ? "onto" : "bins", bins->rank, bins->rank, bins->rank == 1 ? "" : "s", value_type_text(l, at));
    Inst *indices[MAX_RANK];
    Inst *all_hold = ir_bool(l->b, true);
    for (int axis = 0; axis < bins->rank; axis++) {
        Inst *index = value_integer(l, is_tuple ? at->items[axis] : at, step->at.place, "'at'");
        Inst *holds = ir_binary(l->b, IR_WITHIN, index, ir_dim(l->b, bins->dims[axis]));
        Site site = {step->at.place, "'at' is {value}, which is out of range 0...{limit} of the bins", bins->dims[axis],
                     .step = step->name, .domain = step->domain};
        indices[axis] = ir_check(l->b, holds, index, index, site);
        all_hold = ir_binary(l->b, IR_AND, all_hold, holds);
    }
    return ir_select(l->b, all_hold, ir_flatten(l->b, bins, indices), ir_int(l->b, I64, -1));
}

static void lower_body(Scatter *s) {
    Step *step = s->step;
    Filter filter = filter_open(step);
    Inst **operands = s->onto ? folding_lift_onto(&s->folding, step, s->onto) : folding_lift(&s->folding, step, NULL);
    Inst **identity = fold_identity(step->b, s->folding.fold);
    InstVec values = {0};
    InstVec others = {0};
    PUSH(step->arena, values, lower_bin(s));
    PUSH(step->arena, others, ir_int(step->b, I64, -1));
    for (int i = 0; i < s->folding.fold->count; i++) {
        PUSH(step->arena, values, operands[i]);
        PUSH(step->arena, others, identity[i]);
    }
    Inst **filtered = filter_close(step, filter, values.items, others.items, values.count);
    s->bin = filtered[0];
    s->operands = filtered + 1;
}

static int add_bins(Scatter *s, Scalar type) {
    Graph *graph = s->step->checker->graph;
    int field = graph_add_field(s->step->arena, graph, type, s->bins);
    graph->fields.items[field].zeroed = true;
    return field;
}

static Inst *load_here(Builder *b, const Graph *graph, int field) {
    return ir_load(b, graph->fields.items[field].type, field, ir_position(b));
}

// --- With atomics. Each scalar is coded as a word whose identity is 0, so that bins start as zeroed memory.

static FoldOp scalar_op(const Folding *f, int scalar) {
    return scalar == f->tally ? FOLD_SUM : f->parts.items[scalar].op;
}

static Op atomic_for(FoldOp op) {
    if (op == FOLD_SUM || op == FOLD_MEAN) return IR_ADD;
    return op == FOLD_MIN || op == FOLD_MAX ? IR_MAX : op == FOLD_BIT_XOR ? IR_XOR : IR_OR;
}

static Inst *invert_for(Builder *b, FoldOp op, Inst *value) {
    bool inverted = op == FOLD_MIN || op == FOLD_ALL || op == FOLD_BIT_AND;
    return inverted ? ir_unary(b, scalar_is_float(value->type) ? IR_NEG : IR_NOT, value) : value;
}

static Inst *lowest_key(Builder *b, Scalar type) {
    return scalar_is_float(type) ? ir_to_ordered(b, ir_float(b, type, -INFINITY)) : ir_int(b, scalar_unsigned(type), 0);
}

static Inst *encode(Builder *b, FoldOp op, Inst *value) {
    Scalar type = value->type;
    value = invert_for(b, op, value);
    if (atomic_for(op) == IR_MAX) {
        if (scalar_is_float(type))
            value = ir_select(b, ir_binary(b, IR_NE, value, value), ir_float(b, type, NAN), value);
        value = ir_binary(b, IR_SUB, ir_to_ordered(b, value), lowest_key(b, type));
    }
    return value->type == F64 ? value : ir_cast(b, scalar_bytes(type) == 8 ? U64 : U32, value);
}

static Inst *decode(Builder *b, FoldOp op, Scalar type, Inst *word) {
    if (atomic_for(op) == IR_MAX)
        word = ir_from_ordered(b, type,
                               ir_binary(b, IR_ADD, ir_cast(b, scalar_unsigned(type), word), lowest_key(b, type)));
    return invert_for(b, op, ir_cast(b, type, word));
}

static Inst **scatter_atomically(Scatter *s, Builder *reader) {
    Step *step = s->step;
    const Fold *fold = s->folding.fold;
    Scalar *words = NEW_ARRAY(step->arena, Scalar, fold->count);
    Op *atomics = NEW_ARRAY(step->arena, Op, fold->count);
    ir_result(step->b, s->bin);
    for (int i = 0; i < fold->count; i++) {
        Inst *word = encode(step->b, scalar_op(&s->folding, i), s->operands[i]);
        ir_result(step->b, word);
        words[i] = word->type;
        atomics[i] = atomic_for(scalar_op(&s->folding, i));
    }
    Node node = step_node(step, NODE_SCATTER, step->b);
    node.scatter = (ScatterNode){.fold = fold_of_atomics(step->arena, words, atomics, fold->count)};
    graph_add_node(step->arena, step->checker->graph, node);

    Inst **scalars = NEW_ARRAY(step->arena, Inst *, fold->count);
    for (int i = 0; i < fold->count; i++)
        scalars[i] = decode(reader, scalar_op(&s->folding, i), fold->types[i],
                            load_here(reader, step->checker->graph, add_bins(s, words[i])));
    return scalars;
}

// --- With any fold

static Inst **scatter_plainly(Scatter *s, Builder *reader) {
    Step *step = s->step;
    Checker *c = step->checker;
    const Fold *fold = s->folding.fold;
    ir_result(step->b, s->bin);
    for (int i = 0; i < fold->count; i++) ir_result(step->b, s->operands[i]);
    Node node = step_node(step, NODE_SCATTER, step->b);
    node.scatter.fold = fold;
    node.scatter.position_count = count_of_elements(c, step->domain);
    node.scatter.bin_count = count_of_elements(c, s->bins);
    graph_add_node(c->arena, c->graph, node);

    Inst **scalars = NEW_ARRAY(step->arena, Inst *, fold->count);
    for (int i = 0; i < fold->count; i++)
        scalars[i] = load_here(reader, c->graph, graph_add_field(c->arena, c->graph, fold->types[i], s->bins));
    return scalars;
}

// --- Onto an array

static const View *read_onto(Step *step) {
    static const Key replaced[] = {KEY_BINS, KEY_INIT};
    for (int i = 0; i < COUNT_OF(replaced); i++)
        if (term_given(&step->keys[replaced[i]]))
            fail_at(step->arena, step->keys[replaced[i]].phrase.place,
                    "'onto' stands for '%s', so give only one of them", KEY_NAMES[replaced[i]]);
    Phrase phrase = term_phrase(step->arena, &step->keys[KEY_ONTO], "onto");
    Checker *c = step->checker;
    View view = is_name(phrase.text) ? *find_array(c, phrase) : check_unnamed_map(c, step->name, phrase, NULL);
    return CLONE(step->arena, View, &view, 1);
}

static bool holds_union(const Type *type) {
    for (int i = 0; i < type->count; i++)
        if (holds_union(type->fields[i])) return true;
    return type->kind == TYPE_UNION;
}

// The leaves of a union have to come from one value, which stores that race would not ensure.
static bool only_stores(const Folding *f) {
    EACH (part, f->parts)
        if (part->op != FOLD_SET) return false;
    return !holds_union(f->type);
}

// Storing onto bins that are full of `init` is quicker than sorting the values.
static const View *fill_bins(Scatter *s) {
    Step *step = s->step;
    const Folding *f = &s->folding;
    Lowering *l = step_lowering(step, s->bins);
    value_spread(l, lower_without_position(l, &f->init), f->type, f->init.place, &l->b->function->results);
    Node node = step_node(step, NODE_MAP, l->b);
    node.domain = *s->bins;
    node.hints = (LaunchHints){0};
    graph_add_node(step->arena, step->checker->graph, node);
    View filled = add_fields(step->checker, f->type, s->bins);
    return CLONE(step->arena, View, &filled, 1);
}

static const int *stored_scalars(const Folding *f) {
    IntVec scalars = {0};
    EACH (part, f->parts)
        for (int leaf = 0; leaf < part->type->leaves; leaf++) PUSH(f->step->arena, scalars, part->first + leaf);
    return scalars.items;
}

// Their operands are not encoded, and a sum of f32s is not among them, since it runs in f64.
static bool cells_are_words(const Folding *f) {
    EACH (part, f->parts) {
        if (part->op != FOLD_SUM && part->op != FOLD_BIT_OR && part->op != FOLD_BIT_XOR) return false;
        if (part->type->scalar == F32 || scalar_bytes(part->type->scalar) < 4) return false;
    }
    return true;
}

static Dim count_slots(const Scatter *s) {
    Builder *b = ir_begin(s->step->arena);
    Inst *keys = ir_binary(b, IR_MIN, ir_element_count(b, s->step->domain), ir_element_count(b, s->bins));
    ir_result(b, ir_binary(b, IR_MIN, ir_binary(b, IR_ADD, keys, keys), ir_int(b, I64, MAX_ELEMENTS)));
    return computed_size(s->step->checker, b);
}

typedef struct {
    const View *array;
    bool found;
} ReadSearch;

static void find_read(void *context, Inst *inst) {
    ReadSearch *search = context;
    for (int i = 0; inst->op == IR_LOAD && i < search->array->type->leaves; i++)
        search->found |= search->array->fields[i] == inst->index;
}

static bool reads_array(const Function *function, const View *array) {
    ReadSearch search = {array, false};
    ir_walk(function, find_read, &search);
    return search.found;
}

// NULL if the operator is a function that reads the array, which then has to stay as it is.
static const Onto *describe_onto(const Scatter *s) {
    const Folding *f = &s->folding;
    if (reads_array(f->fold->combine, f->onto)) return NULL;
    Onto onto = {.fields = f->onto->fields,
                 .stored = only_stores(f) ? stored_scalars(f) : NULL,
                 .cells_are_words = cells_are_words(f),
                 .values_read_it = reads_array(s->step->b->function, f->onto),
                 .slot_count = count_slots(s)};
    return CLONE(s->step->arena, Onto, &onto, 1);
}

// Only -0.0 leaves a cell of -0.0 as it is.
static void spare_negative_zeros(const Folding *f, Builder *b, Inst **scalars) {
    EACH (part, f->parts) {
        if (part->op != FOLD_SUM || scalars[part->first]->type != F64) continue;
        Inst *is_zero = ir_binary(b, IR_EQ, scalars[part->first], ir_float(b, F64, 0));
        scalars[part->first] = ir_select(b, is_zero, ir_float(b, F64, -0.0), scalars[part->first]);
    }
}

// --- The verb

static bool has_atomics(const Folding *f) {
    EACH (part, f->parts)
        if (part->op == FOLD_PRODUCT || part->op == FOLD_LOGADDEXP || part->op == FOLD_SET || part->op == FOLD_FUNCTION)
            return false;
    return true;
}

// Where the finish at most changes the signedness of each bin, the bins are the result. Gives their fields, or NULL.
static const int *relabel_bins(Checker *c, const Function *finish) {
    IntVec fields = {0};
    EACH (result, finish->results) {
        const Inst *load = (*result)->op == IR_CAST ? (*result)->args[0] : *result;
        bool same_bits = load->type == (*result)->type ||
                         (scalar_is_signed((*result)->type) && load->type == scalar_unsigned((*result)->type));
        if (load->op != IR_LOAD || load->args[0]->op != IR_POSITION || !same_bits || ir_count(finish, IR_CHECK))
            return NULL;
        PUSH(c->arena, fields, load->index);
    }
    for (int i = 0; i < fields.count; i++)
        c->graph->fields.items[fields.items[i]].type = finish->results.items[i]->type;
    return fields.items;
}

static void find_bins(Scatter *s) {
    Step *step = s->step;
    if (term_given(&step->keys[KEY_ONTO]))
        s->onto = read_onto(step);
    else if (!term_given(&step->keys[KEY_BINS]))
        fail_at(step->arena, step->draft->place, "'scatter' needs the key 'bins', or else 'onto'");
    *s->bins = s->onto ? s->onto->shape : check_shape(step->checker, &step->keys[KEY_BINS], "bins");
}

View check_scatter(Step *step) {
    Checker *c = step->checker;
    Scatter s = {.step = step, .bins = NEW(c->arena, Shape)};
    find_bins(&s);
    begin_step(step);
    if (s.onto && type_holds(s.onto->type, F64)) step->l->default_float = F64;
    if (term_bool(c->arena, &step->keys[KEY_STACK], "stack")) stack_scatter(step);
    lower_body(&s);
    if (!s.onto && only_stores(&s.folding)) s.folding.onto = fill_bins(&s);
    const Onto *onto = s.folding.onto ? describe_onto(&s) : NULL;

    Lowering *l = step_lowering(step, s.bins);
    bool atomic = has_atomics(&s.folding);
    Inst **scalars = (atomic ? scatter_atomically : scatter_plainly)(&s, l->b);
    c->graph->nodes.items[c->graph->nodes.count - 1].scatter.onto = onto;
    if (s.onto) spare_negative_zeros(&s.folding, l->b, scalars);
    yield_value(l, folding_finish(&s.folding, l, scalars, NULL));
    Node node = step_node(step, NODE_MAP, l->b);
    View view = {.type = s.folding.type, .shape = *s.bins};
    node.domain = *s.bins;
    node.hints = (LaunchHints){0};
    view.fields = atomic && !onto ? relabel_bins(c, node.body) : NULL;
    if (view.fields) return view;
    graph_add_node(c->arena, c->graph, node);
    return add_fields(c, s.folding.type, s.bins);
}
