// assert. The values in its message are those at the position that fails, so the kernel has to report them: each is the
// culprit of a further check, which follows the assert's own and fails with it.
#include "graph/checker.h"

static bool broadcasts(const Step *step, const Shape *shape) {
    const Checker *c = step->checker;
    int offset = step->domain->rank - shape->rank;
    for (int axis = 0; offset >= 0 && axis < shape->rank; axis++) {
        Dim size = shape->dims[axis];
        if (!dim_stretches(size) && !sizes_agree(c->graph, c->proven, size, step->domain->dims[offset + axis]))
            return false;
    }
    return offset >= 0;
}

static const Value *lower_name(Step *step, const char *name, Place place) {
    return lower_block(step->l, parse_block(step->arena, (Phrase){name, place, NULL}));
}

// Whether a name stands for one real number at each position.
static bool can_be_quoted(void *argument, Phrase name) {
    Step *step = argument;
    const Binding *binding = find_binding(step->checker->environment, name.text);
    if (!binding || (binding_has_array(binding) && !broadcasts(step, &binding->view.shape))) return false;
    const Type *type = value_stored_type(step->l, lower_name(step, name.text, name.place));
    return type->kind == TYPE_SCALAR && !scalar_is_complex(type->scalar);
}

static Inst *quoted_value(Step *step, const NamedView *named) {
    const Value *value = lower_name(step, named->name, named->place);
    return value_convert(step->l, value, value_stored_type(step->l, value), named->place)->inst;
}

static void check_with_message(Step *step, Inst *holds, Phrase message) {
    Template fragments = split_template(step->arena, message, can_be_quoted, step);
    int count = fragments.count - 1;
    if (count > MAX_QUOTES) fail_at(step->arena, message.place, "a message can show at most %d values", MAX_QUOTES);
    Quote *quotes = NEW_ARRAY(step->arena, Quote, fragments.count);
    Inst *values[MAX_QUOTES];
    for (int i = 0; i < count; i++) {
        values[i] = quoted_value(step, &fragments.items[i].value);
        quotes[i] = (Quote){fragments.items[i].text, values[i]->type, fragments.items[i].width};
    }
    quotes[count].before = fragments.items[count].text;
    Site site = {step->value.place,         "assertion failed: ", dim_constant(0),     .step = step->l->step,
                 .domain = step->l->domain, .quotes = quotes,     .quote_count = count};
    ir_check(step->b, holds, holds, holds, site);
    for (site.quoting = 1; site.quoting <= count; site.quoting++)
        ir_check(step->b, holds, holds, values[site.quoting - 1], site);
}

View check_assert(Step *step) {
    begin_step(step);
    Phrase message = term_phrase(step->arena, &step->keys[KEY_MESSAGE], "message");
    Inst *holds = lower_condition(step, &step->value);
    if (message.text)
        check_with_message(step, holds, message);
    else
        lower_check(step->l, holds, holds, holds, step->value.place, "assertion failed");
    Node node = step_node(step, NODE_MAP, step->b);
    node.always_runs = true;
    graph_add_node(step->arena, step->checker->graph, node);
    return (View){0};
}
