// The walk over the syntax tree: names and assignments. Each other construct has a file of its own.
#include "block/lowering.h"

#include "block/formulas.h"
#include "scalar/offsets.h"
#include "support/basics.h"

#include <math.h>

Lowering *lowering_begin(Arena *arena, Environment *environment, const char *step, const Shape *domain) {
    Lowering start = {.arena = arena, .b = ir_begin(arena), .environment = environment, .step = step, .domain = domain};
    start.default_float = environment->default_float;
    start.effort = NEW(arena, Effort);
    return CLONE(arena, Lowering, &start, 1);
}

bool is_exhausted(const Lowering *l) {
    return l->effort->terms > MAX_TERMS || l->effort->numbers > MAX_TERMS || l->effort->calls > MAX_CALLS ||
           l->b->function->inst_count == MAX_INSTRUCTIONS;
}

void spend(Lowering *l, int *spent, int limit, const char *what) {
    if (++*spent > limit)
        fail_at(l->arena, l->b->function->place, "a step is over the limit of %d %s, its functions written out", limit,
                what);
}

Inst *lower_check(Lowering *l, Inst *holds, Inst *value, Inst *culprit, Place place, const char *message) {
    return ir_check(l->b, holds, value, culprit,
                    (Site){place, message, dim_constant(0), .step = l->step, .domain = l->domain});
}

// --- Names

int find_slot(Lowering *l, const char *name) {
    return names_look_up(l->arena, &l->frame->index, l->frame->names, name);
}

const Value *find_local(Lowering *l, const char *name) {
    int slot = find_slot(l, name);
    return slot < 0 ? NULL : locals_get(l->frame->locals, slot);
}

bool is_assigned(Lowering *l, const char *name) {
    int slot = find_slot(l, name);
    return slot >= 0 && slot < l->frame->assigned;
}

bool is_apart_from_local(const Lowering *l, const Binding *array) {
    return l->frame->function && !array->has_position;
}

const char *lacks_position(const Lowering *l, const Binding *array) {
    if (l->frame->function && !array->has_position) return "a function";
    return l->domain ? NULL : "a block of rank 0";
}

void set_local(Lowering *l, const char *name, const Value *value) {
    locals_set(l->arena, &l->frame->locals, find_slot(l, name), value);
}

static void add_mentions(Lowering *l, const Ast *ast, IntVec *slots) {
    int slot = ast->kind == AST_NAME ? find_slot(l, ast->name) : -1;
    if (slot >= 0) PUSH(l->arena, *slots, slot);
    EACH (item, ast->items) add_mentions(l, *item, slots);
}

IntVec mentioned_slots(Lowering *l, const Ast *ast) {
    IntVec slots = {0};
    int self = find_slot(l, "self"); // which a method's calls read without naming it
    if (self >= 0) PUSH(l->arena, slots, self);
    add_mentions(l, ast, &slots);
    slots_sort(&slots);
    return slots;
}

bool is_own_member(const Lowering *l, const char *name) {
    const Definition *function = l->frame->function;
    return function && function->kind == DEFINES_METHOD &&
           type_answers(l->environment, type_find_record(visible_records(l->environment), function->owner), name);
}

// A function has no position of its own, and so sees no indices. In a method, the record's own names come first.
const Binding *visible_binding(const Lowering *l, const char *name) {
    const Binding *binding = is_own_member(l, name) ? NULL : find_binding(l->environment, name);
    return binding && binding->kind == BINDING_INDEX && (l->frame->function || !l->domain) ? NULL : binding;
}

static const Value *index_value(Lowering *l, int axis, Place place) {
    if (axis != ALL_AXES) return value_variable(l, ir_domain_index(l->b, l->domain, axis));
    const Value *indices[MAX_RANK];
    for (int i = 0; i < l->domain->rank; i++) indices[i] = index_value(l, i, place);
    return value_tuple(l, indices, l->domain->rank, place);
}

static const Value *complex_param(Lowering *l, const Binding *binding) {
    Scalar part = scalar_part(binding->type);
    if (binding->kind == BINDING_CONSTANT)
        return value_complex(l, complex_constant(l->b, part, binding->value.f, binding->imaginary.f), binding->weak);
    Inst *real = ir_input(l->b, IR_PARAM, part, binding->symbol);
    return value_complex(l, (Complex){real, ir_input(l->b, IR_PARAM, part, binding->symbol + 1)}, binding->weak);
}

static const Value *binding_value(Lowering *l, const Binding *binding, Place place) {
    if (scalar_is_complex(binding->type)) return complex_param(l, binding);
    switch (binding->kind) {
    case BINDING_CONSTANT: return value_number(l, ir_const(l->b, binding->type, binding->value), binding->weak);
    case BINDING_FORMULA: return lower_formula(l, binding->formula);
    case BINDING_PARAM: return value_number(l, ir_input(l->b, IR_PARAM, binding->type, binding->symbol), binding->weak);
    case BINDING_SIZE: return value_scalar(l, ir_dim(l->b, dim_symbol(binding->symbol)));
    case BINDING_COUNTER:
        return value_scalar(l, ir_binary(l->b, IR_ADD, ir_input(l->b, IR_COUNTER, I64, binding->symbol),
                                         ir_const(l->b, I64, binding->value)));
    case BINDING_INDEX: return index_value(l, binding->axis, place);
    default: break;
    }
    int rank = binding->view.shape.rank;
    const char *lacker = lacks_position(l, binding);
    if (rank && lacker)
        fail_at(l->arena, place, "%s has no current position, so the array '%s' of rank %d needs subscripts here",
                lacker, binding->name, rank);
    return current_element(l, &binding->view);
}

static void assign(Lowering *l, const Ast *target, const Value *value) {
    const char *name = (target->kind == AST_SUBSCRIPT ? ast_item(target, 0) : target)->name;
    bool in_method = l->frame->function && l->frame->function->kind == DEFINES_METHOD;
    if (target->kind != AST_TUPLE && (name[0] == '@' || (in_method && same_text(name, "self"))))
        fail_at(l->arena, target->place, "records are immutable, so '%s' cannot be assigned; make another with 'new'",
                name);
    if (target->kind == AST_NAME) {
        set_local(l, name, value);
    } else if (target->kind == AST_SUBSCRIPT) {
        const Binding *binding = visible_binding(l, name);
        const Value *local = find_local(l, name);
        if (binding && binding->kind == BINDING_ARRAY && (value_is_number(local) || !local->count))
            fail_at(l->arena, target->place,
                    "'%s' is an array, and arrays are immutable; a block's value is the new element, and 'into' may "
                    "name a part, as in '%s[0]'",
                    name, name);
        set_local(l, name, replace_field(l, local, target, 1, value));
    } else {
        value = keep_length(l, as_tuple(l, value, target->place), target->items.count, target->place);
        if (value->kind != VALUE_TUPLE || value->count != target->items.count)
            fail_at(l->arena, target->place, "%d names need a tuple of %d fields, not %s", target->items.count,
                    target->items.count, value_type_text(l, value));
        for (int i = 0; i < value->count; i++) assign(l, ast_item(target, i), value->items[i]);
    }
}

// --- Blocks and calls

static const Value *lower_frame(Lowering *l, Frame *frame, const Ast *body) {
    Junction junction = open_junction(l);
    depart(l, &frame->returns, lower_packed(l, body));
    frame->names.count = 0; // the locals end here
    const Value *value = arrive(l, junction, frame->returns, body->place);
    l->frame = frame->caller;
    return value;
}

static bool is_mentioned(AstVec mentions, const char *name) {
    EACH (mention, mentions)
        if (same_text((*mention)->name, name)) return true;
    return false;
}

// A local with the name of a param, or of an array that is named bare, starts as that. An array that is named bare and
// might be narrowed is a local too.
static void enter_frame(Lowering *l, Frame *frame, const Ast *body, AstVec bare) {
    if (!l->frame) l->place = body->place;
    if (!l->b->function->place.source) l->b->function->place = body->place;
    if (frame->function) spend(l, &l->effort->calls, MAX_CALLS, "calls");
    frame->caller = l->frame;
    frame->body = body;
    l->frame = frame;
    add_assigned_names(l->arena, body, &frame->names);
    frame->assigned = frame->names.count;
    EACH (mention, bare) {
        if ((*mention)->kind == AST_VIEW) continue;
        const View *view = &find_binding(l->environment, (*mention)->name)->view;
        bool readable = !view->shape.rank || l->domain;
        bool narrows = !type_is_plain(view->type) || (kind_is_number(view->type->kind) && tests_a_class(l, body));
        if (readable && narrows && names_find(frame->names, (*mention)->name) < 0)
            PUSH(l->arena, frame->names, (*mention)->name);
    }
    frame->locals = locals_new(l->arena, frame->names.count, &NIL_VALUE);
    for (int i = 0; i < frame->names.count; i++) {
        const Binding *outer = visible_binding(l, frame->names.items[i]);
        bool inherits = outer && (outer->kind != BINDING_ARRAY || is_mentioned(bare, outer->name));
        if (inherits) locals_set(l->arena, &frame->locals, i, binding_value(l, outer, body->place));
    }
}

static const Value *finish(Lowering *l, const Value *value) {
    if (l->frame || !l->doubt) return value;
    *l->arena->error = *l->doubt;
    arena_unwind(l->arena);
}

const Value *lower_block(Lowering *l, const Ast *block) {
    Frame *frame = NEW(l->arena, Frame);
    AstVec bare = {0};
    add_bare_arrays(l->arena, l->environment, block, &bare);
    enter_frame(l, frame, block, bare);
    Locals narrowed;
    bool narrows = l->filter && narrow_locals(l, l->filter, true, &narrowed);
    for (int i = 0; narrows && i < frame->names.count; i++)
        if (is_mentioned(bare, frame->names.items[i])) locals_set(l->arena, &frame->locals, i, locals_get(narrowed, i));
    const Value *value = lower_frame(l, frame, block);
    Place place = ast_item(block, block->items.count - 1)->place;
    return finish(l, value_storable(l, unpacked(l, value, place), place));
}

static AstVec bare_references(Lowering *l, const Ast *body) {
    AstVec bare = {0};
    AstVec references = {0};
    if (l->environment->scope.references.count) add_bare_arrays(l->arena, l->environment, body, &bare);
    EACH (mention, bare)
        if ((*mention)->kind == AST_NAME && find_binding(l->environment, (*mention)->name)->has_position)
            PUSH(l->arena, references, *mention);
    return references;
}

const Value *lower_function_body(Lowering *l, Frame *frame, const Value *const *values, int count) {
    enter_frame(l, frame, frame->function->body, bare_references(l, frame->function->body));
    for (int i = 0; i < frame->names.count; i++) {
        bool is_field =
            frame->function->kind == DEFINES_METHOD && type_field(values[0]->record, frame->names.items[i]) >= 0;
        if (i < count || is_field)
            locals_set(l->arena, &frame->locals, i,
                       i < count ? values[i] : values[0]->items[type_field(values[0]->record, frame->names.items[i])]);
    }
    return finish(l, lower_frame(l, frame, frame->function->body));
}

static const Value *lower_tuple(Lowering *l, const Ast *ast) {
    const Value **values = NEW_ARRAY(l->arena, const Value *, ast->items.count);
    for (int i = 0; i < ast->items.count; i++) values[i] = lower_item(l, ast_item(ast, i));
    return value_tuple(l, values, ast->items.count, ast->place);
}

static const Value *lower_name(Lowering *l, const Ast *ast) {
    if (ast->built_in) return lower_application(l, ast);
    const Value *local = find_local(l, ast->name);
    if (local) return local;
    const Binding *binding = visible_binding(l, ast->name);
    return binding ? binding_value(l, binding, ast->place) : lower_application(l, ast);
}

// --- Expressions

// -2i is the negation of 2i, down to the sign of its zero.
static const Value *lower_literal(Lowering *l, const Ast *ast) {
    if (!ast->is_imaginary) return value_number(l, ir_const(l->b, ast->type, ast->value), ast->type != U64);
    return value_complex(l, complex_constant(l->b, F64, copysign(0, ast->value.f), ast->value.f), true);
}

// Only == and != take nil.
static const Value *lower_operand(Lowering *l, const Ast *ast, const char *operator) {
    bool compares = same_text(operator, "==") || same_text(operator, "!=");
    return (compares ? value_storable : value_present)(l, lower(l, ast), ast->place);
}

static const Value *lower_chain(Lowering *l, const Ast *ast) {
    const Value *value = lower_operand(l, ast_item(ast, 0), ast_item(ast, 1)->name);
    bool of_literals = value_is_constant(value) && is_made_of_literals(ast_item(ast, 0));
    for (int i = 1; i < ast->items.count; i++) {
        const Ast *link = ast_item(ast, i);
        const Value *operand = lower_operand(l, ast_item(link, 0), link->name);
        ir_written_at(l->b, link->place);
        of_literals = of_literals && is_made_of_literals(link);
        if (same_text(link->name, "^")) warn_of_caret(l, ast_item(ast, i - 1), link);
        if (same_text(link->name, "/"))
            value = divide_as_written(l, value, operand, of_literals, link);
        else
            value = apply_binary(l, link->name, value, operand, link->place);
    }
    return value;
}

static const Value *lower_node(Lowering *l, const Ast *ast) {
    const Value *value = &NIL_VALUE;
    switch (ast->kind) {
    case AST_LITERAL: return lower_literal(l, ast);
    case AST_NAME: return lower_name(l, ast);
    case AST_TUPLE: return lower_tuple(l, ast);
    case AST_CALL: return lower_application(l, ast);
    case AST_SUBSCRIPT: return lower_subscript(l, ast);
    case AST_VIEW: return lower_view_element(l, ast);
    case AST_UNARY: return apply_unary(l, ast->name, lower_operand(l, ast_item(ast, 0), ast->name), ast->place);
    case AST_CHAIN: return lower_chain(l, ast);
    case AST_AND:
    case AST_OR: return lower_logic(l, ast);
    case AST_IF: return lower_if(l, ast);
    case AST_WHILE:
    case AST_DO_WHILE:
    case AST_FOR: return lower_loop(l, ast);
    case AST_BREAK:
    case AST_NEXT:
    case AST_RETURN: return lower_jump(l, ast);
    case AST_ASSIGN:
        value = lower_packed(l, ast_item(ast, 1));
        if (!l->unreachable) assign(l, ast_item(ast, 0), value);
        return value;
    case AST_SEQUENCE:
        for (int i = 0; i + 1 < ast->items.count; i++) lower_tentatively(l, ast_item(ast, i));
        return ast->items.count ? lower_packed(l, ast_item(ast, ast->items.count - 1)) : value;
    default: return value;
    }
}

const Value *lower_packed(Lowering *l, const Ast *ast) {
    if (l->unreachable) return &NEVER_VALUE;
    if (++l->depth > MAX_NESTED_TERMS)
        fail_at(l->arena, ast->place, "blocks and calls nest deeper than the limit of %d", MAX_NESTED_TERMS);
    spend(l, &l->effort->terms, MAX_TERMS, "terms");
    charge_terms(l->environment, 1);
    Place outer = l->place;
    l->place = ast->place;
    Place written = ir_written_at(l->b, ast->place);
    const Value *value = lower_node(l, ast);
    l->b->place = written;
    l->place = outer;
    l->depth--;
    return value;
}

const Value *lower(Lowering *l, const Ast *ast) {
    return unpacked(l, lower_packed(l, ast), ast->place);
}

const Value *lower_item(Lowering *l, const Ast *ast) {
    const Value *value = lower_packed(l, ast);
    return value->kind == VALUE_NEVER ? value_storable(l, value, ast->place) : value;
}
