// What all verbs with blocks have in common: a domain, its indices, and a body over it.
#include "graph/checker.h"

#include "graph/traps.h"
#include "scalar/loops.h"
#include "scalar/nans.h"
#include "scalar/scratch.h"
#include "support/basics.h"

// The steps of a procedure are checked for each call, and those of a loop for each try, but parsed only once.
static const Ast *parse_once(Checker *c, Phrase phrase) {
    const char *key = arena_format(c->arena, "%p %zu", (const void *)phrase.text, phrase.place.offset);
    int number = name_table_find(&c->parsed_numbers, key);
    if (number != NO_NAME) return c->parsed.items[number];
    const Ast *block = parse_block(c->arena, phrase);
    PUSH(c->arena, c->parsed, block);
    name_table_set(c->arena, &c->parsed_numbers, key, c->parsed.count - 1);
    return block;
}

Blocks parse_blocks(Checker *c, const Term *term) {
    Blocks blocks = {.place = term->phrase.place};
    if (term->keyed) fail_at(c->arena, blocks.place, "YAML reads this block as a map; quote it");
    if (term->listed && !term->items.count) fail_at(c->arena, blocks.place, "a list of blocks cannot be empty");
    if (term->phrase.text) blocks.ast = parse_once(c, term->phrase);
    EACH (item, term->items) PUSH(c->arena, blocks.items, parse_blocks(c, item));
    return blocks;
}

bool blocks_given(const Blocks *blocks) {
    return blocks->ast || blocks->items.count || blocks->lowered;
}

const Value *lower_blocks(Lowering *l, const Blocks *blocks) {
    if (blocks->lowered) return blocks->lowered;
    if (blocks->ast) return lower_block(l, blocks->ast);
    VEC(const Value *) items = {0};
    EACH (item, blocks->items) PUSH(l->arena, items, lower_blocks(l, item));
    return value_tuple(l, items.items, items.count, blocks->place);
}

const Value *lower_without_position(Lowering *l, const Blocks *blocks) {
    const Shape *domain = l->domain;
    l->domain = NULL;
    const Value *value = lower_blocks(l, blocks);
    l->domain = domain;
    return value;
}

const Value *lower_value(Step *step) {
    const Value *value = lower_blocks(step->l, &step->value);
    return value_convert(step->l, value, step->type ? step->type : value_stored_type(step->l, value),
                         step->value.place);
}

Inst *lower_condition(Step *step, const Blocks *blocks) {
    return value_condition(step->l, lower_blocks(step->l, blocks), blocks->place);
}

Inst *lower_where(Step *step) {
    Inst *holds = lower_condition(step, &step->where);
    step->l->filter = step->where.ast;
    return holds;
}

Inst *trap_if_nan(Step *step, Inst *value) {
    if (!step->checker->graph->traps_nans || !scalar_is_float(value->type)) return value;
    return ir_trap_nan(step->b, value, nan_site(step->draft->place, step->name, step->domain));
}

// --- The domain

static Shape broadcast(Step *step, MentionVec mentions) {
    Shape domain = {0};
    EACH (mention, mentions) domain.rank = MAX(domain.rank, mention->view.shape.rank);
    for (int axis = 0; axis < domain.rank; axis++) domain.dims[axis] = dim_constant(1);
    EACH (mention, mentions) {
        const Shape *shape = &mention->view.shape;
        Dim *aligned = domain.dims + domain.rank - shape->rank;
        for (int axis = 0; axis < shape->rank; axis++)
            if (dim_stretches(aligned[axis])) aligned[axis] = shape->dims[axis];
    }
    require_countable(step->checker, &domain, step->draft->place);
    return domain;
}

// Whether `part` has the axes of `whole` that a fold of some of them would leave, but not in their places.
static bool lacks_kept_axes(Checker *c, const Shape *part, const Shape *whole) {
    int matched = 0;
    for (int axis = 0; axis < whole->rank && matched < part->rank; axis++)
        matched += sizes_agree(c->graph, c->proven, part->dims[matched], whole->dims[axis]);
    if (matched < part->rank || part->rank == whole->rank) return false;
    for (int axis = 0; axis < part->rank; axis++)
        if (!sizes_agree(c->graph, c->proven, part->dims[axis], whole->dims[axis + whole->rank - part->rank]))
            return true;
    return false;
}

// For the end of a message that shapes do not broadcast.
static const char *broadcast_hint(Step *step, MentionVec mentions) {
    const Shape *widest = step->domain;
    EACH (mention, mentions)
        if (mention->view.shape.rank == widest->rank) widest = &mention->view.shape;
    EACH (mention, mentions)
        if (lacks_kept_axes(step->checker, &mention->view.shape, widest))
            return arena_format(step->arena,
                                "; shapes line up at their last axes, so give '%s' the axis that it lacks, by "
                                "'keepdims: true' on its reduce or by a view such as [:, nil]",
                                mention->ast->name);
    return "";
}

static void require_broadcast(Step *step, const Mention *mention, const char *hint) {
    const Shape *shape = &mention->view.shape;
    const Shape *domain = step->domain;
    const Ast *ast = mention->ast;
    if (shape->rank > domain->rank)
        fail_at(step->arena, ast->place, "'%s' has rank %d, and does not broadcast to the step's shape of rank %d",
                ast->name, shape->rank, domain->rank);
    for (int axis = 0; axis < shape->rank; axis++) {
        if (view_stretches(&mention->view, axis)) continue;
        const char *message = arena_format(
            step->arena,
            "the shapes do not broadcast: axis %d of '%s' has size {value}, but the domain has {limit} there%s", axis,
            ast->name, hint);
        require_equal(step->checker, shape->dims[axis], domain->dims[axis + domain->rank - shape->rank], ast->place,
                      message);
    }
}

static void bind_indices(Step *step) {
    Checker *c = step->checker;
    const Term *index = &step->keys[KEY_INDEX];
    int rank = step->domain->rank;
    int count = term_count(index);
    if (term_given(index) && (index->listed ? count != rank : rank == 0))
        fail_at(c->arena, index->phrase.place, "the domain has rank %d, but 'index' has %d name%s%s", rank, count,
                count == 1 ? "" : "s", rank ? "" : "; give the step a 'shape'");
    for (int i = 0; i < count; i++) {
        const char *name = check_name(c, term_item(index, i), "an index");
        if (find_own_binding(c->environment, name))
            fail_at(
                c->arena, term_item(index, i)->phrase.place,
                "an index may not take the name '%s', which is that of a param, size, constant, array or other index",
                name);
        add_binding(c,
                    (Binding){.name = name, .kind = BINDING_INDEX, .axis = index->listed || rank == 1 ? i : ALL_AXES});
    }
}

Lowering *step_lowering(const Step *step, const Shape *domain) {
    Lowering *l = lowering_begin(step->arena, step->checker->environment, step->name, domain);
    if (step->type && type_holds(step->type, F64)) l->default_float = F64;
    return l;
}

void begin_step_over(Step *step, const Shape *domain) {
    Checker *c = step->checker;
    const Term *terms[] = {&step->draft->value, &step->keys[KEY_WHERE], &step->keys[KEY_RESTART], &step->keys[KEY_AT],
                           &step->keys[KEY_BY]};
    Blocks *blocks[] = {&step->value, &step->where, &step->restart, &step->at, &step->by};
    for (int i = 0; i < COUNT_OF(terms); i++) *blocks[i] = parse_blocks(c, terms[i]);
    MentionVec mentions = find_mentions(step, (const Blocks *const *)blocks, COUNT_OF(blocks));
    const Term *shape = &step->keys[KEY_SHAPE];
    step->domain = NEW(c->arena, Shape);
    *step->domain = domain ? *domain : term_given(shape) ? check_shape(c, shape, "shape") : broadcast(step, mentions);
    const char *hint = broadcast_hint(step, mentions);
    EACH (mention, mentions) require_broadcast(step, mention, hint);
    bind_indices(step);
    step->l = step_lowering(step, step->domain);
    step->b = step->l->b;
}

void begin_step(Step *step) {
    begin_step_over(step, NULL);
}

void require_same_shape(Step *step, Phrase name, const View *view, const Shape *wanted) {
    const char *rule = arena_format(step->arena, "%s needs arrays of one shape", VERB_NAMES[step->draft->verb]);
    if (view->shape.rank != wanted->rank)
        fail_at(step->arena, name.place, "%s, but '%s' has rank %d, not %d", rule, name.text, view->shape.rank,
                wanted->rank);
    for (int axis = 0; axis < wanted->rank; axis++) {
        const char *message =
            arena_format(step->arena, "%s, but axis %d of '%s' has size {value}, not {limit}", rule, axis, name.text);
        require_equal(step->checker, view->shape.dims[axis], wanted->dims[axis], name.place, message);
    }
    tie_to_sizes(step->checker, view, wanted);
}

// The axis decides the shape of the result, so the compiler has to know it.
static int64_t known_axis(Step *step, const Term *term) {
    Phrase phrase = term_phrase(step->arena, term, "axis");
    const Binding *binding = find_binding(step->checker->environment, phrase.text);
    bool is_constant = binding && (binding->kind == BINDING_CONSTANT || binding->kind == BINDING_FORMULA);
    if (!binding && words_contain("None none nil all :", phrase.text))
        fail_at(step->arena, phrase.place,
                "'axis' must be an integer, not '%s'; a 'reduce' with no 'axis' folds them all", phrase.text);
    if (!is_constant) return term_integer(step->arena, term, "axis");
    Lowering *l = step_lowering(step, NULL);
    Blocks blocks = parse_blocks(step->checker, term);
    return need_constant(l, lower_blocks(l, &blocks), phrase.place, "'axis'");
}

int check_axis(Step *step, const Term *term) {
    int rank = step->domain->rank;
    int64_t axis = known_axis(step, term);
    if (axis < -rank || axis >= rank)
        fail_at(step->arena, term->phrase.place, "the domain has rank %d, so it has no axis %lld", rank,
                (long long)axis);
    return (int)(axis < 0 ? axis + rank : axis);
}

// --- Nodes

const Function *finish_function(Arena *arena, const Builder *b) {
    ir_pin_unused_checks(arena, b->function);
    const Function *unrolled = ir_unroll(arena, ir_optimize(arena, b->function, MAX_ELEMENTS));
    const Function *function = ir_dissolve_scratch(arena, unrolled);
    ir_verify(arena, function);
    return function;
}

Node step_node(Step *step, NodeKind kind, const Builder *b) {
    return (Node){.kind = kind,
                  .name = step->name,
                  .place = step->draft->place,
                  .domain = *step->domain,
                  .body = finish_function(step->arena, b),
                  .hints = step->hints};
}

View add_fields(Checker *c, const Type *type, const Shape *shape) {
    int *fields = NEW_ARRAY(c->arena, int, type->leaves);
    for (int i = 0; i < type->leaves; i++) {
        fields[i] = graph_add_field(c->arena, c->graph, type_leaf(type, i), shape);
        c->graph->fields.items[fields[i]].path = type_leaf_path(c->arena, type, i);
    }
    return (View){type, *shape, .fields = fields};
}

// The field whose element `value` is, if that has the step's shape; otherwise -1.
static int field_passed_on(const Step *step, const Inst *value) {
    if (value->op != IR_LOAD || !ir_moves_tile(value)) return -1;
    const Graph *graph = step->checker->graph;
    Shape shape = graph_canonical_shape(graph, &graph->fields.items[value->index].shape);
    Shape domain = graph_canonical_shape(graph, step->domain);
    return shape_equal(&shape, &domain) ? value->index : -1;
}

// In a section, and of a record anywhere, what is only passed on is not copied: it is the same field by another name.
View add_map(Step *step, Node node, const Type *type) {
    Checker *c = step->checker;
    graph_add_node(c->arena, c->graph, node);
    View view = add_fields(c, type, step->domain);
    int *fields = CLONE(c->arena, int, view.fields, type->leaves);
    for (int i = 0; i < type->leaves; i++) {
        const Inst *value = node.body->results.items[i];
        int same = c->depth || !type_is_plain(type) ? field_passed_on(step, value) : -1;
        c->graph->fields.items[fields[i]].range = value->range;
        if (same >= 0) fields[i] = same;
    }
    view.fields = fields;
    return view;
}

const Type *yield_value(Lowering *l, const Value *value) {
    value_flatten(l, value, &l->b->function->results);
    return value_stored_type(l, value);
}
