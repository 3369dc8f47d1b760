#include "block/references.h"

// A call may leave out `self`, or name a class first, so arguments are matched from the last.
int argument_for(const Ast *call, const Definition *callee, int parameter) {
    return MAX(parameter + call->items.count - callee->parameters.count, -1);
}

const Definition *next_callee_with_references(const Environment *environment, const Ast *call,
                                              const Definition *previous) {
    if (call->built_in) return NULL;
    for (const Definition *callee = previous; (callee = next_namesake(environment, call->name, callee));)
        if (callee->references.count && (callee->owner || callee == find_definition(environment, call->name)))
            return callee;
    return NULL;
}

static bool takes_by_reference(const Environment *environment, const Ast *call, int item) {
    for (const Definition *callee = NULL; (callee = next_callee_with_references(environment, call, callee));)
        EACH (parameter, callee->references)
            if (argument_for(call, callee, *parameter) == item) return true;
    return false;
}

const Binding *passed_array(const Environment *environment, const Ast *call, int item) {
    const Ast *argument = ast_item(call, item);
    const Ast *name = argument->kind == AST_VIEW ? ast_item(argument, 0) : argument;
    if (name->kind != AST_NAME || name->built_in || !takes_by_reference(environment, call, item)) return NULL;
    const Binding *binding = find_binding(environment, name->name);
    if (!binding || !binding_has_array(binding)) return NULL;
    bool is_own_member = item == 0 && call->has_receiver && type_answers(environment, binding->view.type, call->name);
    return is_own_member ? NULL : binding;
}

Binding reference_to(const Environment *caller, const Binding *array, View view) {
    Binding reference = *array;
    reference.view = view;
    reference.has_position = !caller->scope.in_function || array->has_position;
    return reference;
}
