#include "block/stencil.h"

#include "block/lowering.h"

#include "scalar/loops.h"
#include "support/basics.h"

#include <math.h>

static Inst *integer(Builder *b, int64_t value) {
    return ir_int(b, I64, value);
}

void stencil_extend(Stencil *stencil, const int64_t *steps, int rank) {
    OffsetBounds *bounds = &stencil->bounds;
    for (int axis = 0; axis < rank; axis++) {
        bounds->back[axis] = MAX(bounds->back[axis], -steps[axis]);
        bounds->ahead[axis] = MAX(bounds->ahead[axis], steps[axis]);
    }
}

void stencil_margins(Lowering *l, int axis, Inst *margins[2]) {
    const Stencil *stencil = l->stencil;
    Inst *distance = stencil->kind == NEIGHBOURS_IN_BOX && stencil->directions ? stencil->distances[axis] : NULL;
    margins[0] = distance ? distance : integer(l->b, stencil->bounds.back[axis]);
    margins[1] = distance ? distance : integer(l->b, stencil->bounds.ahead[axis]);
}

Inst *stencil_crosses_border(Lowering *l, int axis) {
    Builder *b = l->b;
    Inst *margins[2];
    stencil_margins(l, axis, margins);
    Inst *back = ir_inside(b, axis, ir_unary(b, IR_NEG, margins[0]));
    return ir_unary(b, IR_NOT, ir_binary(b, IR_AND, back, ir_inside(b, axis, margins[1])));
}

// --- The neighbourhood

static Inst *is_offset(Builder *b, Inst *const *steps, const Offset *offset, int rank) {
    Inst *same = ir_bool(b, true);
    for (int axis = 0; axis < rank; axis++)
        same = ir_binary(b, IR_AND, same, ir_binary(b, IR_EQ, steps[axis], integer(b, offset->steps[axis])));
    return same;
}

static bool is_surely_listed(const Stencil *stencil, Inst *const *steps, int rank) {
    EACH (offset, stencil->listed) {
        int axis = 0;
        while (axis < rank && ir_is_int(steps[axis], offset->steps[axis])) axis++;
        if (axis == rank) return true;
    }
    return false;
}

static Inst *is_within_margins(Lowering *l, Inst *const *steps) {
    Builder *b = l->b;
    Inst *inside = ir_bool(b, true);
    for (int axis = 0; axis < l->domain->rank; axis++) {
        Inst *margins[2];
        stencil_margins(l, axis, margins);
        inside = ir_binary(b, IR_AND, inside, ir_binary(b, IR_LE, ir_unary(b, IR_NEG, margins[0]), steps[axis]));
        inside = ir_binary(b, IR_AND, inside, ir_binary(b, IR_LE, steps[axis], margins[1]));
    }
    return inside;
}

// A step that was found can be outside the margins only if a math function rounds otherwise on the device.
static Inst *is_neighbour(Lowering *l, Inst *const *steps) {
    Builder *b = l->b;
    const Stencil *stencil = l->stencil;
    int rank = l->domain->rank;
    if (stencil->kind == NEIGHBOURS_LISTED) {
        if (is_surely_listed(stencil, steps, rank)) return ir_bool(b, true);
        Inst *listed = is_offset(b, steps, &(Offset){{0}}, rank);
        EACH (offset, stencil->listed) listed = ir_binary(b, IR_OR, listed, is_offset(b, steps, offset, rank));
        return listed;
    }
    Inst *inside = is_within_margins(l, steps);
    if (stencil->kind == NEIGHBOURS_FOUND) return inside;
    Inst *moving = integer(b, 0);
    for (int axis = 0; axis < rank; axis++)
        moving = ir_binary(b, IR_ADD, moving, ir_cast(b, I64, ir_binary(b, IR_NE, steps[axis], integer(b, 0))));
    return ir_binary(b, IR_AND, inside, ir_binary(b, IR_LE, moving, integer(b, stencil->directions)));
}

// A subscript of an array that is read by offset.
typedef struct {
    Inst **steps;
    int rank;
    bool is_constant; // as it is written, and not only by the range of a loop's counter
    const char *array;
    Place place;
} Read;

static Extent constant_steps(Read read) {
    Extent steps = {.rank = read.rank};
    for (int axis = 0; axis < read.rank; axis++) steps.sizes[axis] = read.steps[axis]->value.i;
    return steps;
}

// After a fault the read is of the centre.
static void check_offset(Lowering *l, Read read) {
    Inst **steps = read.steps;
    Inst *holds = is_neighbour(l, steps);
    if (read.is_constant && ir_is_int(holds, false)) {
        Extent offset = constant_steps(read);
        fail_at(l->arena, read.place, "the offset %s is outside the neighbourhood that 'offsets' gives",
                extent_text(&offset).text);
    }
    // The longest step is the likeliest to be the wrong one.
    Inst *longest = steps[0];
    for (int axis = 1; axis < read.rank; axis++) {
        Inst *longer = ir_binary(l->b, IR_LT, ir_unary(l->b, IR_ABS, longest), ir_unary(l->b, IR_ABS, steps[axis]));
        longest = ir_select(l->b, longer, steps[axis], longest);
    }
    const char *message =
        arena_format(l->arena, "an offset of '%s' with a step of {value} is outside the neighbourhood", read.array);
    for (int axis = 0; axis < read.rank; axis++)
        steps[axis] = lower_check(l, holds, steps[axis], longest, read.place, message);
}

// --- Finding the neighbourhood

static bool is_in_reach(const int64_t *steps, int rank) {
    for (int axis = 0; axis < rank; axis++)
        if (steps[axis] < -MAX_OFFSET || steps[axis] > MAX_OFFSET) return false;
    return true;
}

static const char TOO_FAR[] = "an offset is at most 2^30 either way";

static void note_read(Lowering *l, Read read) {
    if (!read.is_constant) {
        // The first lowering is thrown away, so it may have a read of no field. An array of nils would leave no other.
        Inst *mark = ir_neighbour(l->b, BOOL, -1, read.steps, (BorderKind[MAX_RANK]){0}, read.rank);
        PUSH(l->arena, l->stencil->pending, (PendingRead){mark, read.place});
        return;
    }
    Extent steps = constant_steps(read);
    if (!is_in_reach(steps.sizes, read.rank)) fail_at(l->arena, read.place, "%s", TOO_FAR);
    stencil_extend(l->stencil, steps.sizes, read.rank);
}

typedef struct {
    Stencil *stencil;
    const Inst *refused; // the first read that is no constant, or goes too far
    bool is_too_far;
} Search;

static void note_pass(void *context, const Inst *neighbour, const int64_t *steps) {
    Search *search = context;
    if (steps && is_in_reach(steps, neighbour->arg_count)) {
        stencil_extend(search->stencil, steps, neighbour->arg_count);
    } else if (!search->refused) {
        search->refused = neighbour;
        search->is_too_far = steps != NULL;
    }
}

static Place place_of_read(const Stencil *stencil, const Inst *neighbour) {
    const PendingRead *read = stencil->pending.items;
    while (read->mark != neighbour) read++;
    return read->place;
}

void stencil_settle_reads(Lowering *l) {
    Search search = {.stencil = l->stencil};
    if (!l->stencil->pending.count) return;
    bool saw_all_passes = ir_survey_steps(l->arena, l->b->function, note_pass, &search);
    if (!search.refused) return;
    Place place = place_of_read(l->stencil, search.refused);
    if (search.is_too_far) fail_at(l->arena, place, "%s", TOO_FAR);
    const char *limit = arena_format(l->arena, "; loops count as constant up to %d passes in all", MAX_CONSTANT_PASSES);
    fail_at(l->arena, place, "this offset is computed, so the step needs 'offsets' to say what its neighbourhood is%s",
            saw_all_passes ? "" : limit);
}

// --- Reading

static const Value *element_at_steps(Lowering *l, const View *view, Inst **steps) {
    BorderKind borders[MAX_RANK];
    bool moves = false;
    for (int axis = 0; axis < l->domain->rank; axis++) {
        borders[axis] = l->stencil->borders[axis].kind;
        moves |= !ir_is_int(steps[axis], 0);
    }
    if (!moves) return current_element(l, view);
    Inst **leaves = NEW_ARRAY(l->arena, Inst *, view->type->leaves);
    for (int i = 0; i < view->type->leaves; i++)
        leaves[i] = ir_neighbour(l->b, type_leaf(view->type, i), view->fields[i], steps, borders, l->domain->rank);
    Inst *const *next = leaves;
    return value_of_leaves(l, view->type, &next);
}

// Cells outside read the pad itself, so it is not truncated or saturated as a result would be. Only an infinity
// stands for the extreme of an integer type.
static void require_pad_fits(Lowering *l, const Value *value, const Type *type, Place place) {
    bool spreads = type->kind == TYPE_TUPLE && (value_is_number(value) || value->count == type->count);
    for (int i = 0; spreads && i < type->count; i++)
        require_pad_fits(l, value_is_number(value) ? value : value->items[i], type->fields[i], place);
    if (value->kind != VALUE_SCALAR || type->kind != TYPE_SCALAR || scalar_is_float(type->scalar)) return;
    Inst *given = value->inst;
    if (ir_is_const(given) && scalar_is_float(given->type) && isinf(given->value.f)) return;
    Number held;
    if (ir_is_const(given) && !number_convert(type->scalar, given->type, given->value, &held))
        fail_at(l->arena, place, "the pad %s does not fit %s, the type of the array's elements",
                number_format(given->type, given->value).text, scalar_name(type->scalar));
    if (scalar_is_integer(given->type) && scalar_is_integer(type->scalar)) return; // converting checks these
    Inst *fits = ir_binary(l->b, IR_EQ, ir_cast(l->b, given->type, ir_cast(l->b, type->scalar, given)), given);
    lower_check(l, fits, given, given, place,
                arena_format(l->arena, "{value} does not fit %s", scalar_name(type->scalar)));
}

// A pad that does not fit is a fault only where it is read. Without checks, this becomes selects.
static const Value *pad(Lowering *l, const Border *border, Inst *inside, const Value *element, const Type *type) {
    InstVec leaves = {0};
    InstVec padding = {0};
    value_flatten(l, element, &leaves);
    Inst *scope = ir_open_scope(l->b);
    Inst *test = ir_open_if(l->b, inside);
    ir_jump(l->b, scope, leaves.items, leaves.count);
    ir_close(l->b, test);
    require_pad_fits(l, border->value, type, border->place);
    value_spread(l, border->value, type, border->place, &padding);
    ir_jump(l->b, scope, padding.items, padding.count);
    ir_close(l->b, scope);
    Inst *const *next = scope->phis.items;
    return value_of_leaves(l, type, &next);
}

// Whether the subscript is an index or an unknown name, perhaps plus or minus a literal, which `shift` gets.
static bool is_written_as_position(Lowering *l, const Ast *subscript, int64_t *shift) {
    const Ast *name = subscript;
    *shift = 0;
    if (subscript->kind == AST_CHAIN && subscript->items.count == 2 && words_contain("+ -", subscript->name)) {
        const Ast *amount = ast_item(ast_item(subscript, 1), 0);
        if (amount->kind != AST_LITERAL || amount->type != I64 || !is_in_reach(&amount->value.i, 1)) return false;
        *shift = same_text(subscript->name, "-") ? -amount->value.i : amount->value.i;
        name = ast_item(subscript, 0);
    }
    if (name->kind != AST_NAME || find_local(l, name->name)) return false;
    const Binding *binding = visible_binding(l, name->name);
    if (binding) return binding->kind == BINDING_INDEX && l->stencil->kind == NEIGHBOURS_SOUGHT;
    return words_contain("i j k", name->name) && !l->frame->function && !find_definition(l->environment, name->name);
}

static void refuse_position(Lowering *l, const Ast *ast) {
    Text offsets = {.arena = l->arena};
    for (int axis = 0; axis < l->domain->rank; axis++) {
        int64_t shift;
        if (!is_written_as_position(l, ast_item(ast, axis + 1), &shift)) return;
        text_add(&offsets, "%s%lld", axis ? ", " : "", (long long)shift);
    }
    if (!offsets.length) return;
    const Ast *first = ast_item(ast, 1);
    const char *name = ast_item(ast, 0)->name;
    fail_at(l->arena, (first->kind == AST_CHAIN ? ast_item(first, 0) : first)->place,
            "the stencil is over '%s', so its subscripts are offsets from the position; write %s[%s], or for a "
            "computed offset give the step 'offsets'",
            name, name, text_string(&offsets));
}

const Value *read_neighbour(Lowering *l, const Ast *ast, const Binding *array) {
    Builder *b = l->b;
    const Stencil *stencil = l->stencil;
    int rank = l->domain->rank;
    refuse_position(l, ast);
    Inst **steps = NEW_ARRAY(l->arena, Inst *, rank);
    Read read = {steps, rank, .is_constant = true, array->name, ast->place};
    for (int axis = 0; axis < rank; axis++) {
        const Ast *subscript = ast_item(ast, axis + 1);
        const Value *step = lower(l, subscript);
        steps[axis] = value_integer(l, step, subscript->place, "an offset");
        read.is_constant &= ir_is_const(steps[axis]) && !step->computed;
    }
    if (stencil->kind == NEIGHBOURS_SOUGHT)
        note_read(l, read);
    else if (rank)
        check_offset(l, read);

    const Value *element = element_at_steps(l, &array->view, steps);
    for (int axis = rank - 1; axis >= 0; axis--) // so that an earlier axis has the last word
        if (stencil->borders[axis].kind == BORDER_PAD)
            element = pad(l, &stencil->borders[axis], ir_inside(b, axis, steps[axis]), element, array->view.type);
    return element;
}
