// What a call means. In order: a class's `new` or its own function; a method or a field of `self`; one of the first
// argument; a function; a built-in.
#include "block/lowering.h"

#include "block/references.h"
#include "block/unknown.h"
#include "block/views.h"
#include "scalar/offsets.h"

typedef struct {
    const Ast *ast;
    const Value **arguments;    // nil for an array that is passed by reference
    const Binding **references; // NULL for the others
    int count;
} Call;

static const Binding *passed_reference(Call call, int argument) {
    return call.references ? call.references[argument] : NULL;
}

static Place argument_place(Call call, int argument, Place otherwise) {
    int item = call.ast ? argument + call.ast->items.count - call.count : -1;
    return item >= 0 ? ast_item(call.ast, item)->place : otherwise;
}

static BindingVec bind_references(Lowering *l, const Definition *function, Call call, Place place) {
    BindingVec references = {0};
    for (int i = 0; i < call.count; i++) {
        const char *name = function->parameters.items[i];
        const Binding *passed = passed_reference(call, i);
        bool is_wanted = ints_contain(function->references, i);
        if (is_wanted && !passed)
            fail_at(l->arena, argument_place(call, i, place),
                    "'&%s' of '%s' takes an array, by its name or as a view, but this is %s", name, function->name,
                    value_type_text(l, call.arguments[i]));
        if (passed && !is_wanted)
            fail_at(l->arena, argument_place(call, i, place),
                    "this '%s' takes '%s' as a value, but another takes an array there; rename one of them",
                    function->name, name);
        if (!passed) continue;
        Binding reference = *passed;
        reference.name = name;
        PUSH(l->arena, references, reference);
    }
    return references;
}

static const Value *call_definition(Lowering *l, const Definition *function, Call call, Place place) {
    int hidden = function->kind == DEFINES_METHOD;
    int wanted = function->parameters.count - hidden;
    if (call.count - hidden != wanted)
        fail_at(l->arena, place, "'%s' takes %d argument%s, not %d", function->name, wanted, wanted == 1 ? "" : "s",
                call.count - hidden);
    for (const Frame *frame = l->frame; frame; frame = frame->caller)
        if (frame->function == function)
            fail_at(l->arena, place, "'%s' calls itself, and recursion is refused; write a loop", function->name);
    BindingVec references = bind_references(l, function, call, place);
    Frame *frame = NEW(l->arena, Frame);
    VEC(const Value *) values = {0};
    frame->function = function;
    for (int i = 0; i < call.count; i++) {
        if (passed_reference(call, i)) continue;
        PUSH(l->arena, frame->names, function->parameters.items[i]);
        PUSH(l->arena, values, call.arguments[i]);
    }
    const Value *self = hidden ? call.arguments[0] : NULL;
    for (int i = 0; self && i < self->count; i++) {
        PUSH(l->arena, frame->names, arena_format(l->arena, "@%s", self->record->names[i]));
        PUSH(l->arena, values, self->items[i]);
    }
    Environment *caller = l->environment;
    l->environment = function_environment(l->arena, caller, function, references);
    const Value *result = lower_function_body(l, frame, values.items, values.count);
    l->environment = caller;
    return result;
}

const Value *lower_call_packed(Lowering *l, const Definition *function, const Value *const *arguments, int count,
                               Place place) {
    Call call = {.arguments = CLONE(l->arena, const Value *, arguments, count), .count = count};
    return call_definition(l, function, call, place);
}

const Value *lower_call(Lowering *l, const Definition *function, const Value *const *arguments, int count,
                        Place place) {
    return unpacked(l, lower_call_packed(l, function, arguments, count, place), place);
}

// NULL if the item is passed as a value. A local that the code has assigned is one, whatever its name.
static const Binding *lower_reference(Lowering *l, const Ast *call, int item) {
    const Binding *array = passed_array(l->environment, call, item);
    if (!array) return NULL;
    const Ast *argument = ast_item(call, item);
    if (argument->kind == AST_NAME && (is_assigned(l, array->name) || is_own_member(l, array->name)))
        fail_at(l->arena, argument->place, "'%s' takes an array here, but '%s' is a local", call->name, array->name);
    View view = array->view;
    if (argument->kind == AST_VIEW)
        view = lower_view(l, &sliced_array(l->arena, l->environment, argument)->view, argument);
    Binding reference = reference_to(l->environment, array, view);
    return CLONE(l->arena, Binding, &reference, 1);
}

// Leaves room before them for a receiver.
static Call lower_arguments(Lowering *l, const Ast *ast, int first) {
    Call call = {.ast = ast,
                 .arguments = NEW_ARRAY(l->arena, const Value *, ast->items.count + 1) + 1,
                 .references = NEW_ARRAY(l->arena, const Binding *, ast->items.count + 1) + 1,
                 .count = ast->items.count - first};
    for (int i = 0; i < call.count; i++) {
        call.references[i] = lower_reference(l, ast, first + i);
        call.arguments[i] = call.references[i] ? &NIL_VALUE : lower_item(l, ast_item(ast, first + i));
    }
    return call;
}

// Only a definition can take a reference.
static void refuse_references(Lowering *l, Call call) {
    for (int i = 0; i < call.count; i++)
        if (passed_reference(call, i))
            fail_at(l->arena, argument_place(call, i, call.ast->place),
                    "this '%s' takes a value here, but a method of that name takes an array; rename the method",
                    call.ast->name);
}

static void offer_members(const Lowering *l, const Type *record, Suggestion *suggestion) {
    for (int i = 0; i < record->count; i++) suggestion_offer(suggestion, record->names[i]);
    EACH (definition, l->environment->definitions)
        if (definition->owner && same_text(definition->owner, record->name))
            suggestion_offer(suggestion, definition->name);
}

static Surroundings surroundings(const Lowering *l) {
    return (Surroundings){l->arena, l->environment, l->frame->names};
}

static _Noreturn void fail_unknown(Lowering *l, const Ast *ast, const Value *receiver) {
    Suggestion suggestion = {.unknown = ast->name};
    bool is_name = ast->kind == AST_NAME;
    bool on_record = receiver && receiver->kind == VALUE_RECORD && ast->has_receiver;
    if (on_record) {
        offer_members(l, receiver->record, &suggestion);
        fail_at(l->arena, ast->place, "%s has no field or method '%s'%s", receiver->record->name, ast->name,
                suggestion_hint(&suggestion).text);
    }
    if (is_name && ast->name[0] == '@' && !(l->frame->function && l->frame->function->kind == DEFINES_METHOD))
        fail_at(l->arena, ast->place, "'%s' reads a field of 'self', so it belongs in a method", ast->name);
    if (is_name && ast->name[0] == '@') {
        const Type *record = find_local(l, "self")->record;
        suggestion.unknown = ast->name + 1;
        for (int i = 0; i < record->count; i++) suggestion_offer(&suggestion, record->names[i]);
        fail_at(l->arena, ast->place, "%s has no field '%s'%s", record->name, ast->name + 1,
                suggestion_hint(&suggestion).text);
    }
    if (is_name && type_find_record(visible_records(l->environment), ast->name))
        fail_at(l->arena, ast->place, "'%s' is a type; a record is made with %s.new", ast->name, ast->name);
    Surroundings around = surroundings(l);
    refuse_unknown(&around, ast);
}

// --- Classes

static const Value *new_record(Lowering *l, const Type *record, Call call) {
    if (call.count != record->count)
        fail_at(l->arena, call.ast->place, "%s.new takes %d argument%s, one for each field, not %d", record->name,
                record->count, record->count == 1 ? "" : "s", call.count);
    for (int i = 0; i < call.count; i++) {
        const Ast *argument = ast_item(call.ast, call.ast->items.count - call.count + i);
        const Type *field = record->fields[i];
        call.arguments[i] = value_convert(l, unpacked(l, call.arguments[i], argument->place), field, argument->place);
        if (!type_equal(value_stored_type(l, call.arguments[i]), field))
            fail_at(l->arena, argument->place, "the field '%s' of %s is %s, not %s", record->names[i], record->name,
                    type_text(l->arena, field), value_type_text(l, call.arguments[i]));
    }
    return value_record(l, record, call.arguments);
}

static bool class_answers(const Lowering *l, const Type *record, const char *name) {
    return same_text(name, "new") || find_method(l->environment, record->name, name, DEFINES_CLASS_FUNCTION);
}

static const Value *call_class(Lowering *l, const Type *record, Call call) {
    const Definition *function = find_method(l->environment, record->name, call.ast->name, DEFINES_CLASS_FUNCTION);
    if (function) return call_definition(l, function, call, call.ast->place);
    if (!same_text(call.ast->name, "new"))
        fail_at(l->arena, call.ast->place, "the class %s has no function '%s'; one is written 'def self.%s'",
                record->name, call.ast->name, call.ast->name);
    refuse_references(l, call);
    return new_record(l, record, call);
}

// The class whose own function is being lowered, if any.
static const Type *enclosing_class(const Lowering *l) {
    const Definition *function = l->frame->function;
    return function && function->kind == DEFINES_CLASS_FUNCTION
               ? type_find_record(visible_records(l->environment), function->owner)
               : NULL;
}

static const Type *receiving_class(Lowering *l, const Ast *call) {
    const Ast *receiver = call->has_receiver ? ast_item(call, 0) : NULL;
    if (!receiver || receiver->kind != AST_NAME || find_local(l, receiver->name) || visible_binding(l, receiver->name))
        return NULL;
    return same_text(receiver->name, "self") ? enclosing_class(l)
                                             : type_find_record(visible_records(l->environment), receiver->name);
}

// --- Methods and functions

static bool answers(const Lowering *l, const Value *value, const char *name) {
    for (int i = 0; value->kind == VALUE_UNION && i < value->count; i++)
        if (answers(l, value->items[i], name)) return true;
    return value->kind == VALUE_RECORD && type_answers(l->environment, value->record, name);
}

static const Value *call_builtin(Lowering *l, const void *context, UNUSED const Value *first) {
    const Call *call = context;
    return apply_builtin(l, call->ast->name, call->arguments, call->count, call->ast->place);
}

// NULL if the receiver has nothing of that name.
static const Value *call_on(Lowering *l, const void *context, const Value *receiver) {
    Call call = *(const Call *)context;
    const char *name = call.ast->name;
    call.arguments = CLONE(l->arena, const Value *, call.arguments, call.count);
    call.arguments[0] = receiver;
    bool is_own = answers(l, receiver, name);
    const Definition *function = is_own ? find_method(l->environment, receiver->record->name, name, DEFINES_METHOD)
                                        : find_definition(l->environment, name);
    if (function) return call_definition(l, function, call, call.ast->place);
    refuse_references(l, call);
    if (!is_own) return receiver->kind == VALUE_NIL ? NULL : attempt(l, call_builtin, &call, receiver);
    if (call.count > 1)
        fail_at(l->arena, call.ast->place, "'%s' is a field of %s, and takes no arguments", name,
                receiver->record->name);
    return receiver->items[type_field(receiver->record, name)];
}

static const Value *call_with_values(Lowering *l, Call call) {
    const Ast *ast = call.ast;
    const Value *first = call.count ? call.arguments[0] : NULL;
    const Definition *function = ast->built_in ? NULL : find_definition(l->environment, ast->name);
    if (first && !ast->built_in && (ast->has_receiver || !function) && answers(l, first, ast->name))
        return first->kind == VALUE_UNION
                   ? dispatch(l, first, call_on, &call, lacks_operation(l, ast->name), ast->place)
                   : call_on(l, &call, first);
    if (function) return call_definition(l, function, call, ast->place);
    refuse_references(l, call);
    const Value *value = call_builtin(l, &call, first);
    if (value) return value;
    if (first && ast->has_receiver && first->kind == VALUE_NIL) return value_present(l, first, ast->place);
    if (first && ast->has_receiver && first->kind == VALUE_UNION)
        fail_at(l->arena, ast->place, "this is the union %s, no member of which has a field or a method '%s'",
                value_type_text(l, first), ast->name);
    fail_unknown(l, ast, first);
}

// `size` or `rank`.
static const Value *measure(Lowering *l, const Ast *call, const Binding *array) {
    const Ast *operand = ast_item(call, 0);
    View view = operand->kind == AST_VIEW ? measure_view(l->arena, l->environment, &array->view, operand) : array->view;
    const Shape *shape = &view.shape;
    if (same_text(call->name, "rank")) {
        if (call->items.count > 1) fail_at(l->arena, call->place, "'rank' takes one array");
        return value_weak_int(l, shape->rank);
    }
    if (call->items.count == 1) return value_scalar(l, ir_element_count(l->b, shape));
    if (call->items.count > 2) fail_at(l->arena, call->place, "'size' takes an array and at most one axis");
    const Ast *which = ast_item(call, 1);
    int64_t axis = need_constant(l, lower(l, which), which->place, "the axis");
    if (axis < -shape->rank || axis >= shape->rank)
        fail_at(l->arena, which->place, "'%s' has rank %d, so it has no axis %lld", operand->name, shape->rank,
                (long long)axis);
    return value_scalar(l, ir_dim(l->b, shape->dims[axis < 0 ? axis + shape->rank : axis]));
}

// Whether the code itself has given the array's name to a tuple.
static bool names_own_tuple(Lowering *l, const Binding *array) {
    return is_assigned(l, array->name) && value_has_subscripts(find_local(l, array->name)) &&
           (is_apart_from_local(l, array) || array->view.type->kind != TYPE_UNION);
}

// Those of an unknown function are likely to be foreign too, as in x.astype(int), and would get the blame.
static const Ast *without_later_arguments(Lowering *l, const Ast *call) {
    Ast *shorter = CLONE(l->arena, Ast, call, 1);
    shorter->items.count = 1;
    return shorter;
}

const Value *lower_application(Lowering *l, const Ast *ast) {
    const Binding *array = measured_array(l->environment, ast);
    if (array && !is_own_member(l, array->name) && !names_own_tuple(l, array)) return measure(l, ast, array);
    array = listed_array(l->environment, ast);
    if (array && !is_own_member(l, array->name) && !names_own_tuple(l, array))
        return lower_listing(l, array, ast_item(ast, 0));
    const Value *verdict = lower_class_test(l, ast);
    if (verdict) return verdict;
    Surroundings around = surroundings(l);
    if (is_call_on_foreign_module(&around, ast) && !is_own_member(l, ast_item(ast, 0)->name))
        refuse_unknown(&around, ast);
    warn_of_named_axis(l, ast);
    bool is_unknown = ast->items.count > 1 && is_unknown_function(l->environment, ast->name);
    if (is_unknown && !is_field_of_a_record(l->environment, ast->name)) ast = without_later_arguments(l, ast);
    const Type *class = receiving_class(l, ast);
    Call call = lower_arguments(l, ast, class != NULL);
    if (class) return call_class(l, class, call);

    bool implicit = !ast->has_receiver && !ast->built_in && l->frame->function;
    if (implicit && enclosing_class(l) && class_answers(l, enclosing_class(l), ast->name))
        return call_class(l, enclosing_class(l), call);
    const Value *self = implicit && l->frame->function->kind == DEFINES_METHOD ? find_local(l, "self") : NULL;
    bool is_own = self && (find_method(l->environment, self->record->name, ast->name, DEFINES_METHOD) ||
                           (!call.count && answers(l, self, ast->name)));
    return is_own ? call_on(l, &(Call){ast, call.arguments - 1, call.references - 1, call.count + 1}, self)
                  : call_with_values(l, call);
}
