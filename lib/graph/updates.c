// An update is a map over the part, which stores each element of the step's result where that belongs. Its fields have
// the shape of the whole array, and say which fields they update.
//
// It also gets a second body, over the whole array, that takes each element from the result or from the old array.
// plan/updates.c chooses between the two.
#include "graph/updates.h"

#include "block/parts.h"

bool names_a_part(const Term *entry) {
    return !entry->listed && entry->phrase.text && strchr(entry->phrase.text, '[');
}

static const Ast *parse_part(Checker *c, const Term *entry) {
    const Ast *block = parse_block(c->arena, entry->phrase);
    const Ast *part = ast_item(block, 0);
    bool is_subscripted = part->kind == AST_VIEW || part->kind == AST_SUBSCRIPT;
    if (block->items.count > 1 || !is_subscripted || ast_item(part, 0)->kind != AST_NAME)
        fail_at(c->arena, entry->phrase.place,
                "'into' takes a name, or a part of an array with all its subscripts in one bracket, such as u[0, :]");
    return part;
}

const char *updated_name(Checker *c, const Term *entry) {
    return sliced_array(c->arena, c->environment, parse_part(c, entry))->name;
}

// --- Maps

typedef VEC(View) ViewVec;

static void measure_parts(Step *step, const Term *into, ViewVec *parts) {
    if (names_a_part(into)) PUSH(step->arena, *parts, mentioned_part(step, parse_part(step->checker, into)));
    EACH (entry, into->items) measure_parts(step, entry, parts);
}

static bool shapes_agree(const Checker *c, const Shape *a, const Shape *b) {
    bool agree = a->rank == b->rank;
    for (int axis = 0; agree && axis < a->rank; axis++)
        agree = sizes_agree(c->graph, c->proven, a->dims[axis], b->dims[axis]);
    return agree;
}

// Parts of different shapes, such as a row and a column, can still share a value that broadcasts to each.
const Shape *domain_of_parts(Step *step) {
    ViewVec parts = {0};
    measure_parts(step, &step->keys[KEY_INTO], &parts);
    if (!parts.count || term_given(&step->keys[KEY_SHAPE])) return NULL;
    EACH (part, parts)
        if (!term_given(&step->keys[KEY_INDEX]) && !shapes_agree(step->checker, &part->shape, &parts.items->shape))
            return NULL;
    return &parts.items->shape;
}

static const Value *convert_for_parts(Step *step, const Term *into, const Value *value) {
    Place place = step->value.place;
    const Type *type = names_a_part(into) ? mentioned_part(step, parse_part(step->checker, into)).type : NULL;
    if (type && kind_is_number(type->kind)) return value_convert(step->l, value, type, place);
    if (!into->listed || value->kind != VALUE_TUPLE || value->count != into->items.count) return value;
    const Value **fields = NEW_ARRAY(step->arena, const Value *, value->count);
    for (int i = 0; i < value->count; i++) fields[i] = convert_for_parts(step, &into->items.items[i], value->items[i]);
    return value_tuple(step->l, fields, value->count, place);
}

// Converting here, and not as it is stored, keeps a weak 0.1 from being an f32 on its way into an array of f64.
const Value *lower_for_parts(Step *step) {
    ViewVec parts = {0};
    measure_parts(step, &step->keys[KEY_INTO], &parts);
    if (!parts.count || step->type) return lower_value(step);
    EACH (part, parts)
        if (type_holds(part->type, F64)) step->l->default_float = F64;
    const Value *value = convert_for_parts(step, &step->keys[KEY_INTO], lower_blocks(step->l, &step->value));
    return value_convert(step->l, value, value_stored_type(step->l, value), step->value.place);
}

// --- The node

typedef struct {
    Checker *checker;
    const Ast *ast;
    const char *name; // of the part
    const View *array;
    View value; // with the part's rank, and its sizes where it does not stretch
    Shape *shape;
} Update;

static View aligned_to_part(const Update *u, const View *value) {
    Checker *c = u->checker;
    const Shape *part = u->shape;
    View aligned = {value->type, {.rank = part->rank}, .fields = value->fields};
    for (int axis = 0; axis < part->rank; axis++) aligned.shape.dims[axis] = dim_constant(1);
    for (int axis = 0; axis < value->shape.rank; axis++) {
        int part_axis = axis + part->rank - value->shape.rank;
        if (dim_stretches(value->shape.dims[axis])) continue;
        if (part_axis < 0)
            fail_at(c->arena, u->ast->place, "the result has rank %d, and does not broadcast to '%s' of rank %d",
                    value->shape.rank, u->name, part->rank);
        const char *message = arena_format(
            c->arena, "the shapes do not broadcast: axis %d of the result has size {value}, but '%s' has {limit} there",
            axis, u->name);
        require_equal(c, value->shape.dims[axis], part->dims[part_axis], u->ast->place, message);
        aligned.shape.dims[part_axis] = part->dims[part_axis];
    }
    return aligned;
}

static InstVec new_element(const Update *u, Lowering *l, Inst *const *indices) {
    InstVec leaves = {0};
    value_spread(l, element_at_indices(l, &u->value, indices), u->array->type, u->ast->place, &leaves);
    return leaves;
}

// An empty part has no position at which its subscripts would be checked, and neither may this body.
static const Function *body_over_whole(const Update *u) {
    Checker *c = u->checker;
    Lowering *l = lowering_begin(c->arena, c->environment, u->name, CLONE(c->arena, Shape, &u->array->shape, 1));
    Builder *b = l->b;
    Inst *subscripts[MAX_RANK];
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < l->domain->rank; axis++) subscripts[axis] = ir_domain_index(b, l->domain, axis);

    Inst *scope = ir_open_scope(b);
    Conditional has_elements = ir_open_when(b, ir_binary(b, IR_NE, ir_element_count(b, u->shape), ir_int(b, I64, 0)));
    View part = lower_part(l, u->array, u->ast);
    Inst *inside = ir_open_if(b, window_contains(b, &part, subscripts, indices));
    for (int axis = 0; axis < u->shape->rank; axis++)
        indices[axis] = ir_subscript(b, indices[axis], ir_dim(b, u->shape->dims[axis]));
    InstVec leaves = new_element(u, l, indices);
    ir_jump(b, scope, leaves.items, leaves.count);
    ir_close(b, inside);
    ir_close_when(b, has_elements);

    leaves = (InstVec){0};
    value_flatten(l, element_at_indices(l, u->array, subscripts), &leaves);
    ir_jump(b, scope, leaves.items, leaves.count);
    ir_close(b, scope);
    EACH (leaf, scope->phis) ir_result(b, *leaf);
    return finish_function(c->arena, b);
}

// It stores to the fields that are added next.
static const Function *body_over_part(const Update *u) {
    Checker *c = u->checker;
    Lowering *l = lowering_begin(c->arena, c->environment, u->name, u->shape);
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < u->shape->rank; axis++) indices[axis] = ir_domain_index(l->b, u->shape, axis);
    Inst *offset = window_offset(l->b, lower_part(l, u->array, u->ast).window, indices);
    InstVec leaves = new_element(u, l, indices);
    for (int i = 0; i < leaves.count; i++) ir_store(l->b, c->graph->fields.count + i, offset, leaves.items[i]);
    return finish_function(c->arena, l->b);
}

View add_update(Checker *c, const Term *entry, const View *array, const View *value, bool continues_step) {
    Update u = {c, parse_part(c, entry), full_name(c, entry->phrase.text), array, .shape = NEW(c->arena, Shape)};
    StepDraft draft = {0};
    *u.shape = mentioned_part(&(Step){c, c->arena, &draft, .keys = draft.keys}, u.ast).shape;
    u.value = aligned_to_part(&u, value);

    Node node = {.kind = NODE_MAP,
                 .name = full_name(c, updated_name(c, entry)),
                 .place = entry->phrase.place,
                 .domain = *u.shape};
    node.map.as_whole = body_over_whole(&u);
    node.map.continues_step = continues_step;
    node.body = body_over_part(&u);
    if (!array->type->leaves) return *array;
    graph_add_node(c->arena, c->graph, node);
    View updated = add_fields(c, array->type, &array->shape);
    for (int i = 0; i < array->type->leaves; i++) c->graph->fields.items[updated.fields[i]].updates = array->fields[i];
    return updated;
}
