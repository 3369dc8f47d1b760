#include "block/views.h"

#include "block/lowering.h"
#include "scalar/offsets.h"

// Beyond this a bound or a step means the same as any larger one, and within it no sum of them overflows.
#define FARTHEST (2 * MAX_ELEMENTS)

typedef struct {
    Inst *origin, *step, *size;
} Slice;

static Inst *integer(Builder *b, int64_t value) {
    return ir_int(b, I64, value);
}

static Inst *is_negative(Builder *b, Inst *value) {
    return ir_binary(b, IR_LT, value, integer(b, 0));
}

// --- Slices

// NULL if it is left out. `alone` says that the block's locals are not at hand.
static Inst *lower_slice_part(Lowering *l, const Ast *slice, SlicePart which, bool alone) {
    const Ast *part = ast_item(slice, (int)which);
    if (part->kind == AST_NIL) return NULL;
    Builder *b = l->b;
    const Value *value = alone ? lower_block(l, part->with_locals) : lower(l, part);
    Inst *number = value_integer(l, value, part->place, which == SLICE_STEP ? "a slice's step" : "a slice's bound");
    if (value->type == U64) return ir_cast(b, I64, ir_binary(b, IR_MIN, value->inst, ir_int(b, U64, FARTHEST)));
    return ir_binary(b, IR_MAX, ir_binary(b, IR_MIN, number, integer(b, FARTHEST)), integer(b, -FARTHEST));
}

// A bound is clipped only on the side where that can matter: past the other, the slice is empty anyway. So `k + 1:`
// starts at k + 1 and nothing more complicated, which is what lets two parts be told apart.
static Inst *low_bound(Builder *b, Inst *bound, Inst *size, Inst *lowest) {
    if (!bound) return lowest;
    return ir_select(b, is_negative(b, bound), ir_binary(b, IR_MAX, ir_binary(b, IR_ADD, size, bound), lowest), bound);
}

static Inst *high_bound(Builder *b, Inst *bound, Inst *size, Inst *highest) {
    if (!bound) return highest;
    return ir_select(b, is_negative(b, bound), ir_binary(b, IR_ADD, size, bound), ir_binary(b, IR_MIN, highest, bound));
}

static Slice lower_slice(Lowering *l, const Ast *slice, Dim axis_size, bool alone) {
    Builder *b = l->b;
    Inst *size = ir_dim(b, axis_size);
    Inst *start = lower_slice_part(l, slice, SLICE_START, alone);
    Inst *stop = lower_slice_part(l, slice, SLICE_STOP, alone);
    Inst *step = lower_slice_part(l, slice, SLICE_STEP, alone);
    Inst *zero = integer(b, 0);
    Inst *one = integer(b, 1);
    if (!step) step = one;
    Inst *moves = ir_binary(b, IR_NE, step, zero);
    if (alone) step = lower_check(l, moves, step, step, slice->place, "the step of a slice cannot be 0");

    Inst *first_up = low_bound(b, start, size, zero);
    Inst *span_up = ir_binary(b, IR_SUB, high_bound(b, stop, size, size), first_up);
    Inst *first_down = high_bound(b, start, size, ir_binary(b, IR_SUB, size, one));
    Inst *span_down = ir_binary(b, IR_SUB, first_down, low_bound(b, stop, size, integer(b, -1)));

    Inst *descends = is_negative(b, step);
    Inst *span = ir_select(b, descends, span_down, span_up);
    Inst *stride = ir_unary(b, IR_ABS, step);
    Inst *count = ir_binary(b, IR_DIV, ir_binary(b, IR_ADD, span, ir_binary(b, IR_SUB, stride, one)), stride);
    return (Slice){ir_select(b, descends, first_down, first_up), step, ir_binary(b, IR_MAX, count, zero)};
}

// --- Shapes

const Binding *sliced_array(Arena *arena, const Environment *environment, const Ast *ast) {
    const Ast *base = ast_item(ast, 0);
    if (base->kind != AST_NAME)
        fail_at(arena, ast->place, "only an array can be sliced, by its name and with all subscripts in one bracket");
    const Binding *binding = find_binding(environment, base->name);
    if (!binding) refuse_absent_name(arena, environment, base->name, base->place);
    if (!binding || !binding_has_array(binding)) {
        Suggestion suggestion = {.unknown = base->name};
        offer_bindings(environment, binding_has_array, &suggestion);
        fail_at(arena, base->place, "'%s' is not an array, so it cannot be sliced%s", base->name,
                suggestion_hint(&suggestion).text);
    }
    if (binding->by_offset)
        fail_at(arena, ast->place,
                "the stencil is over '%s', whose subscripts are offsets here, so it cannot be sliced", base->name);
    return binding;
}

static void require_all_axes(Arena *arena, const View *array, const Ast *ast) {
    int subscripts = 0;
    int view_rank = 0;
    for (int i = 1; i < ast->items.count; i++) {
        AstKind kind = ast_item(ast, i)->kind;
        subscripts += kind != AST_NIL;
        view_rank += kind == AST_NIL || kind == AST_SLICE;
    }
    int rank = array->shape.rank;
    if (subscripts != rank)
        fail_at(arena, ast->place, "'%s' has rank %d, so it needs %d subscript%s in one bracket, not %d%s",
                ast_item(ast, 0)->name, rank, rank, rank == 1 ? "" : "s", subscripts,
                subscripts < rank ? "; ':' takes a whole axis" : "");
    if (view_rank > MAX_RANK) fail_at(arena, ast->place, "the rank is %d, but the limit is %d", view_rank, MAX_RANK);
}

View measure_view(Arena *arena, Environment *environment, const View *array, const Ast *ast) {
    require_all_axes(arena, array, ast);
    View view = {.type = array->type, .fields = array->fields};
    const Dim *axis_size = array->shape.dims;
    for (int i = 1; i < ast->items.count; i++) {
        const Ast *subscript = ast_item(ast, i);
        if (subscript->kind == AST_NIL) {
            view.shape.dims[view.shape.rank++] = dim_constant(1);
            continue;
        }
        if (subscript->kind == AST_SLICE) {
            Lowering *l = lowering_begin(arena, environment, NULL, NULL);
            ir_result(l->b, lower_slice(l, subscript, *axis_size, true).size);
            view.sliced_axes |= 1U << view.shape.rank;
            view.shape.dims[view.shape.rank++] = environment->slice_size(environment->checker, l->b, *axis_size);
        }
        axis_size++;
    }
    return view;
}

// --- Windows

// `inner` is a window on the view that `outer` gives. The result shows the same elements on the array itself.
static const Window *compose_windows(Builder *b, const Window *outer, const Window *inner) {
    Window *both = CLONE(b->arena, Window, outer, 1);
    both->holds = ir_binary(b, IR_AND, outer->holds, inner->holds);
    for (int axis = 0; axis < outer->whole.rank; axis++) {
        WindowAxis *along = &both->axes[axis];
        if (along->axis == NO_AXIS) continue;
        const WindowAxis *within = &inner->axes[along->axis];
        along->origin = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, within->origin, along->step), along->origin);
        along->step = within->step ? ir_binary(b, IR_MUL, within->step, along->step) : NULL;
        along->axis = within->axis;
    }
    return both;
}

static View lower_window(Lowering *l, const View *array, const Ast *ast, bool follows_position) {
    View view = measure_view(l->arena, l->environment, array, ast);
    Window *window = NEW(l->arena, Window);
    *window = (Window){.whole = array->shape, .holds = ir_bool(l->b, true)};
    const Shape *domain = l->domain;
    for (int i = 1, axis = 0, view_axis = 0; i < ast->items.count; i++) {
        const Ast *subscript = ast_item(ast, i);
        l->domain = follows_position && subscript->kind != AST_SLICE ? domain : NULL;
        if (subscript->kind == AST_NIL) {
            view_axis++;
        } else if (subscript->kind == AST_SLICE) {
            Slice slice = lower_slice(l, subscript, array->shape.dims[axis], false);
            window->axes[axis++] = (WindowAxis){slice.origin, slice.step, view_axis++};
        } else {
            Inst *index = lower_array_subscript(l, ast, subscript, &array->shape, axis, &window->holds);
            window->axes[axis++] = (WindowAxis){index, NULL, NO_AXIS};
        }
    }
    l->domain = domain;
    view.window = array->window ? compose_windows(l->b, array->window, window) : window;
    return view;
}

View lower_view(Lowering *l, const View *array, const Ast *ast) {
    return lower_window(l, array, ast, false);
}

// --- Views as tuples

static const Value *list_elements(Lowering *l, const View *view, Inst **indices, int axis, Place place) {
    if (axis == view->shape.rank) return element_at_indices(l, view, indices);
    int count = (int)view->shape.dims[axis].constant;
    const Value **items = NEW_ARRAY(l->arena, const Value *, count);
    for (int i = 0; i < count; i++) {
        indices[axis] = integer(l->b, i);
        items[i] = list_elements(l, view, indices, axis + 1, place);
    }
    return value_tuple(l, items, count, place);
}

const Value *lower_listing(Lowering *l, const Binding *array, const Ast *operand) {
    bool is_sliced = operand->kind == AST_VIEW;
    View view = is_sliced ? lower_window(l, &sliced_array(l->arena, l->environment, operand)->view, operand, true)
                          : array->view;
    if (!view.shape.rank) fail_at(l->arena, operand->place, "'to_a' needs an axis, but '%s' has rank 0", operand->name);
    for (int axis = 0; axis < view.shape.rank; axis++) {
        Dim size = view.shape.dims[axis];
        if (size.symbol != NO_SYMBOL)
            fail_at(
                l->arena, operand->place,
                "'to_a' needs sizes that the compiler knows, but not that of axis %d of '%s'; write it in the array's "
                "shape as a number or a param with 'const: true'",
                axis, operand->name);
        if (size.constant > MAX_LEAVES)
            fail_at(l->arena, operand->place, "a tuple holds at most %d numbers", MAX_LEAVES);
    }
    Inst *indices[MAX_RANK];
    return list_elements(l, &view, indices, 0, operand->place);
}

// --- Elements

Inst *window_offset(Builder *b, const Window *window, Inst *const *indices) {
    Inst *subscripts[MAX_RANK];
    for (int axis = 0; axis < window->whole.rank; axis++) {
        const WindowAxis *along = &window->axes[axis];
        subscripts[axis] = along->origin;
        if (along->axis == NO_AXIS) continue;
        Inst *moved = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, indices[along->axis], along->step), along->origin);
        subscripts[axis] = ir_subscript(b, moved, ir_dim(b, window->whole.dims[axis]));
    }
    return ir_offset_if(b, window->holds, ir_flatten(b, &window->whole, subscripts));
}

Inst *window_contains(Builder *b, const View *view, Inst *const *subscripts, Inst **indices) {
    const Window *window = view->window;
    Inst *contains = window->holds;
    for (int axis = 0; axis < view->shape.rank; axis++) indices[axis] = integer(b, 0);
    for (int axis = 0; axis < window->whole.rank; axis++) {
        const WindowAxis *along = &window->axes[axis];
        Inst *distance = ir_binary(b, IR_SUB, subscripts[axis], along->origin);
        if (along->axis == NO_AXIS) {
            contains = ir_binary(b, IR_AND, contains, ir_binary(b, IR_EQ, distance, integer(b, 0)));
            continue;
        }
        Inst *stride = ir_unary(b, IR_ABS, along->step);
        distance = ir_select(b, is_negative(b, along->step), ir_unary(b, IR_NEG, distance), distance);
        Inst *index = indices[along->axis] = ir_binary(b, IR_DIV, distance, stride);
        Inst *is_met = ir_binary(b, IR_EQ, ir_binary(b, IR_MOD, distance, stride), integer(b, 0));
        Inst *is_inside = ir_binary(b, IR_WITHIN, index, ir_dim(b, view->shape.dims[along->axis]));
        contains = ir_binary(b, IR_AND, contains, ir_binary(b, IR_AND, is_inside, is_met));
    }
    return contains;
}
