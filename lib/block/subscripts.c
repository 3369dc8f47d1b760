// Reading elements of arrays and fields of tuples.
#include "block/lowering.h"

#include "block/views.h"
#include "scalar/offsets.h"

static const Value *load_element(Lowering *l, const View *view, Inst *offset) {
    Inst **leaves = NEW_ARRAY(l->arena, Inst *, view->type->leaves);
    for (int i = 0; i < view->type->leaves; i++)
        leaves[i] = ir_load(l->b, type_leaf(view->type, i), view->fields[i], offset);
    Inst *const *next = leaves;
    return value_of_leaves(l, view->type, &next);
}

// Reads at IR_POSITION are the ones that kernels load in whole tiles, so it is worth recognising.
static Inst *element_offset(Lowering *l, const View *view, Inst *const *indices) {
    Inst *offset = view->window ? window_offset(l->b, view->window, indices) : ir_flatten(l->b, &view->shape, indices);
    Inst *here[MAX_RANK];
    if (!l->domain) return offset;
    for (int axis = 0; axis < l->domain->rank; axis++) here[axis] = ir_domain_index(l->b, l->domain, axis);
    return offset == ir_flatten(l->b, l->domain, here) ? ir_position(l->b) : offset;
}

const Value *element_at_indices(Lowering *l, const View *view, Inst *const *indices) {
    return load_element(l, view, element_offset(l, view, indices));
}

static bool is_known_up_front(const Builder *b, const Window *window) {
    bool is_known = window->holds->home == &b->function->entry;
    for (int axis = 0; axis < window->whole.rank; axis++) {
        const WindowAxis *along = &window->axes[axis];
        is_known &= along->origin->home == &b->function->entry;
        is_known &= !along->step || along->step->home == &b->function->entry;
    }
    return is_known;
}

// The element is always there, so it is read up front, where fusion can put its producer.
const Value *current_element(Lowering *l, const View *view) {
    Region *region = l->b->region;
    if (!view->window || is_known_up_front(l->b, view->window)) l->b->region = &l->b->function->entry;
    View aligned = *view;
    Inst *indices[MAX_RANK];
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int domain_axis = axis + l->domain->rank - view->shape.rank;
        bool is_single = dim_stretches(view->shape.dims[axis]);
        indices[axis] = is_single ? ir_int(l->b, I64, 0) : ir_domain_index(l->b, l->domain, domain_axis);
        if (!is_single) aligned.shape.dims[axis] = l->domain->dims[domain_axis];
    }
    const Value *element = element_at_indices(l, &aligned, indices);
    l->b->region = region;
    return element;
}

const Value *lower_view_element(Lowering *l, const Ast *ast) {
    const Binding *array = sliced_array(l->arena, l->environment, ast);
    const char *lacker = lacks_position(l, array);
    if (lacker)
        fail_at(l->arena, ast->place, "%s has no current position, so it cannot read the view '%s'", lacker, ast->name);
    View view = lower_view(l, &array->view, ast);
    return current_element(l, &view);
}

static Inst *check_subscript(Lowering *l, Inst *subscript, Dim size, Place place, const char *what, Inst **holds) {
    *holds = ir_binary(l->b, IR_WITHIN, subscript, ir_dim(l->b, size));
    const char *message = arena_format(l->arena, "subscript {value} is out of range 0...{limit} %s", what);
    return ir_check(l->b, *holds, subscript, subscript,
                    (Site){place, message, size, .step = l->step, .domain = l->domain});
}

Inst *lower_array_subscript(Lowering *l, const Ast *ast, const Ast *subscript, const Shape *shape, int axis,
                            Inst **all_hold) {
    const char *name = ast_item(ast, 0)->name;
    const Value *value = lower(l, subscript);
    if (value->kind == VALUE_SCALAR && value->type == BOOL)
        fail_at(
            l->arena, subscript->place,
            "a subscript must be an integer, not bool; to keep some elements, write a step {select: %s, where: ...}",
            name);
    Inst *index = value_integer(l, value, subscript->place, "a subscript");
    const char *what = shape->rank > 1 ? arena_format(l->arena, "on axis %d of '%s'", axis, name)
                                       : arena_format(l->arena, "of '%s'", name);
    if (subscript->kind == AST_LITERAL && index->range.high < 0)
        what = arena_format(
            l->arena, "%s; count from the end as size(%s, %d) - 1, or read a neighbour in a stencil that is over it",
            what, name, axis);
    Inst *holds;
    index = check_subscript(l, index, shape->dims[axis], ast->place, what, &holds);
    *all_hold = ir_binary(l->b, IR_AND, *all_hold, holds);
    return index;
}

static const Value *read_array(Lowering *l, const Ast *ast, const Binding *array) {
    const View *view = &array->view;
    int rank = view->shape.rank;
    if (ast->items.count - 1 < rank)
        fail_at(l->arena, ast->place, "'%s' has rank %d, so it needs %d subscripts, not %d; %s", array->name, rank,
                rank, ast->items.count - 1,
                array->by_offset ? "an offset of 0 stays in place along an axis" : "':' takes a whole axis");
    if (array->by_offset && !lacks_position(l, array)) return read_neighbour(l, ast, array);
    warn_of_fixed_element(l, ast, array);
    Inst *indices[MAX_RANK];
    Inst *all_hold = ir_bool(l->b, true);
    for (int axis = 0; axis < rank; axis++)
        indices[axis] = lower_array_subscript(l, ast, ast_item(ast, axis + 1), &view->shape, axis, &all_hold);
    Inst *offset = element_offset(l, view, indices);
    return load_element(l, view, rank > 1 || view->window ? ir_offset_if(l->b, all_hold, offset) : offset);
}

// A subscript of a tuple. Only a constant one picks a field with its own type.
typedef struct {
    Inst *index;
    bool is_constant;
    const Ast *ast;
} Pick;

static Pick lower_pick(Lowering *l, const Ast *subscript) {
    const Value *value = lower(l, subscript);
    Inst *index = value_integer(l, value, subscript->place, "a subscript");
    return (Pick){index, ir_is_const(index) && !value->computed, subscript};
}

static const char TOO_SHORT[] = "is too short for the subscript";

// -1 for a long scratch array.
static int count_fields(const Value *tuple) {
    return value_sort(tuple).detail;
}

static bool is_beyond(Pick pick, const Value *tuple) {
    return pick.is_constant && !ir_within(pick.index, 0, count_fields(tuple) - 1);
}

// A count that is out of range is a fault of its own, after which the array has only a cell 0.
static Inst *check_long_subscript(Lowering *l, const Length *length, Pick pick) {
    Inst *holds = ir_binary(l->b, IR_WITHIN, pick.index, ir_binary(l->b, IR_MAX, length->size, ir_int(l->b, I64, 0)));
    Site site = {pick.ast->place, "subscript {value} is out of range 0...{limit} of the scratch array", length->dim,
                 .step = l->step, .domain = l->domain};
    return ir_select(l->b, length->is_valid, ir_check(l->b, holds, pick.index, pick.index, site), ir_int(l->b, I64, 0));
}

static Pick check_pick(Lowering *l, const Value *tuple, Pick pick) {
    Place place = pick.ast->place;
    if (tuple->kind == VALUE_SCRATCH && !scratch_is_short(tuple))
        return (Pick){check_long_subscript(l, tuple->length, pick), false, pick.ast};
    if (!value_has_subscripts(tuple))
        fail_at(l->arena, place, "too many subscripts: this one is applied to %s, which is not a tuple",
                value_type_text(l, tuple));
    if (is_beyond(pick, tuple))
        fail_at(l->arena, place, "subscript %s is out of range 0...%d of the tuple",
                number_format(I64, pick.index->value).text, count_fields(tuple));
    Inst *holds;
    pick.index = check_subscript(l, pick.index, dim_constant(count_fields(tuple)), place, "of the tuple", &holds);
    return pick;
}

// Selects keep a tuple in registers.
static const Value *choose(Lowering *l, Inst *chosen, const Value *yes, const Value *no) {
    InstVec yeses = {0};
    InstVec nos = {0};
    value_flatten(l, yes, &yeses);
    value_flatten(l, no, &nos);

    for (int i = 0; i < yeses.count; i++) yeses.items[i] = ir_select(l->b, chosen, yeses.items[i], nos.items[i]);
    Inst *const *next = yeses.items;
    return rebuild(l, yes, &next);
}

static const Value *pick_field(Lowering *l, const Value *tuple, Pick pick, Place place) {
    Inst *index = pick.index;
    if (tuple->kind == VALUE_TUPLE && pick.is_constant) return tuple->items[index->value.i];
    bool was_packed = tuple->kind == VALUE_TUPLE && (tuple->unpacking || holds_scratch(tuple));
    if (was_packed) tuple = pack_for_subscript(l, tuple, NULL, place);
    if (tuple->kind == VALUE_SCRATCH) return scratch_element(l, tuple, index);
    tuple = unpacked(l, tuple, place);
    const Value **fields = CLONE(l->arena, const Value *, unite(l, tuple->items, tuple->count, place), tuple->count);
    for (int bit = 1; bit < tuple->count; bit *= 2) { // each bit of the index halves the candidates
        Inst *is_set =
            ir_binary(l->b, IR_NE, ir_binary(l->b, IR_AND, index, ir_int(l->b, I64, bit)), ir_int(l->b, I64, 0));
        for (int i = 0; i + bit < tuple->count; i += 2 * bit) fields[i] = choose(l, is_set, fields[i + bit], fields[i]);
    }
    return fields[0];
}

// Only a tuple that the block itself put into a local hides an array from a subscript.
static const Binding *subscripted_array(Lowering *l, const Ast *base) {
    const Binding *binding = base->kind == AST_NAME && !base->built_in && !is_own_member(l, base->name)
                                 ? find_binding(l->environment, base->name)
                                 : NULL;
    if (!binding || binding->kind != BINDING_ARRAY) return NULL;
    const Value *local = find_local(l, base->name);
    bool holds_own_tuple = local && value_has_subscripts(local) &&
                           (is_apart_from_local(l, binding) ||
                            (binding->view.type->kind != TYPE_TUPLE && binding->view.type->kind != TYPE_UNION));
    return holds_own_tuple ? NULL : binding;
}

static bool is_union_of_tuples(const Value *value) {
    return value->kind == VALUE_UNION && value->items[0]->kind == VALUE_TUPLE &&
           value->items[value->count - 1]->kind == VALUE_TUPLE;
}

static const Value *pick_from_member(Lowering *l, const void *context, const Value *tuple) {
    const Pick *pick = context;
    if (is_beyond(*pick, tuple)) return NULL;
    return pick_field(l, tuple, check_pick(l, tuple, *pick), pick->ast->place);
}

const Value *lower_subscript(Lowering *l, const Ast *ast) {
    const Binding *array = subscripted_array(l, ast_item(ast, 0));
    const Value *value = array ? read_array(l, ast, array) : lower_packed(l, ast_item(ast, 0));
    for (int i = 1 + (array ? array->view.shape.rank : 0); i < ast->items.count; i++) {
        value = as_subscripted(l, value, ast->place);
        Pick pick = lower_pick(l, ast_item(ast, i));
        if (is_union_of_tuples(value))
            value = dispatch(l, value, pick_from_member, &pick, TOO_SHORT, ast->place);
        else
            value = pick_field(l, value, check_pick(l, value, pick), ast->place);
    }
    return value;
}

typedef struct {
    Pick pick;
    const Ast *target;
    int subscript;
    const Value *value;
} Replacement;

static const Value *with_known_field(Lowering *l, const Value *tuple, int field, const Value *value, Place place) {
    tuple = unpacked_once(l, tuple, place);
    const Value **fields = CLONE(l->arena, const Value *, tuple->items, tuple->count);
    fields[field] = value;
    Value *changed = CLONE(l->arena, Value, value_tuple(l, fields, tuple->count, place), 1);
    changed->unpacking = tuple->unpacking;
    return changed;
}

static const Value *with_chosen_field(Lowering *l, const Value *tuple, Inst *index, const Value *value, Place place) {
    tuple = unpacked(l, tuple, place);
    value = unpacked(l, value, place);
    const Value **fields = NEW_ARRAY(l->arena, const Value *, tuple->count);
    for (int i = 0; i < tuple->count; i++) {
        const Value **both = unite(l, (const Value *[]){value, tuple->items[i]}, 2, place);
        fields[i] = choose(l, ir_binary(l->b, IR_EQ, index, ir_int(l->b, I64, i)), both[0], both[1]);
    }
    return value_tuple(l, fields, tuple->count, place);
}

// A short one is a tuple, in which a constant subscript gives just one field another type.
static bool stays_packed(Lowering *l, const Value *scratch, Pick pick, const Value *value) {
    if (!scratch_is_short(scratch)) return true;
    if (pick.is_constant) return same_type(value, scratch->items[0]);
    return scratch_type(l, scratch->length, join_types(l, (const Value *[]){scratch->items[0], value}, 2)) != NULL;
}

static const Value *replace_in_member(Lowering *l, const void *context, const Value *tuple) {
    const Replacement *r = context;
    Place place = r->target->place;
    Pick pick = check_pick(l, tuple, r->pick);
    bool is_last = r->subscript + 1 == r->target->items.count;
    const Value *value = r->value;
    if (!is_last) value = replace_field(l, pick_field(l, tuple, pick, place), r->target, r->subscript + 1, value);
    bool has_own_row = tuple->kind == VALUE_SCRATCH && tuple->items[0]->kind == VALUE_SCRATCH && !is_last;
    if (tuple->kind == VALUE_TUPLE && !pick.is_constant) tuple = pack_for_subscript(l, tuple, value, place);
    if (tuple->kind == VALUE_SCRATCH && stays_packed(l, tuple, pick, value))
        return (has_own_row ? scratch_with_row : scratch_with_element)(l, tuple, pick.index, value, place);
    if (pick.is_constant) return with_known_field(l, tuple, (int)pick.index->value.i, value, place);
    return with_chosen_field(l, tuple, pick.index, value, place);
}

static const Value *replace_if_long_enough(Lowering *l, const void *context, const Value *tuple) {
    return is_beyond(((const Replacement *)context)->pick, tuple) ? NULL : replace_in_member(l, context, tuple);
}

const Value *replace_field(Lowering *l, const Value *tuple, const Ast *target, int subscript, const Value *value) {
    if (subscript == target->items.count) return value;
    tuple = as_subscripted(l, tuple, target->place);
    Replacement r = {lower_pick(l, ast_item(target, subscript)), target, subscript, value};
    return is_union_of_tuples(tuple) ? dispatch(l, tuple, replace_if_long_enough, &r, TOO_SHORT, target->place)
                                     : replace_in_member(l, &r, tuple);
}
