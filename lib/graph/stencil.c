// stencil: a map whose block reads some arrays by offset.
#include "graph/checker.h"

#include "block/stencil.h"
#include "graph/habits.h"

enum { MAX_LISTED_OFFSETS = 16384 };

static const Value *lower_uniform(Step *step, const Term *term) {
    Blocks blocks = parse_blocks(step->checker, term);
    return lower_without_position(step->l, &blocks);
}

static int64_t lower_constant(Step *step, const Term *term, const char *role) {
    const Inst *value = value_integer(step->l, lower_uniform(step, term), term->phrase.place, role);
    if (!ir_is_const(value) || !ir_within(value, -MAX_OFFSET, MAX_OFFSET))
        fail_at(step->arena, term->phrase.place, "%s must be a constant, of at most 2^30 either way", role);
    return value->value.i;
}

static void require_one_per_axis(Step *step, const Term *term, const char *what) {
    if (term_count(term) != step->domain->rank)
        fail_at(step->arena, term->phrase.place, "the domain has rank %d, but %s has %d entries", step->domain->rank,
                what, term_count(term));
}

// --- Borders

static Border read_border(Step *step, const Term *term) {
    const Term *setting = term->keyed && term->items.count == 1 ? term->items.items : NULL;
    const char *name = setting ? setting->key : term->phrase.text;
    int kind = name ? name_find(BORDER_NAMES, name) : -1;
    static const char RULE[] = "a border is {result: V}, keep, {pad: V}, clamp, wrap, reflect or mirror";
    if (name && kind < 0)
        fail_at(step->arena, term->phrase.place, "unknown border '%s': %s%s", name, RULE,
                name_or_habit_hint(BORDER_NAMES, BORDER_HABITS, name).text);
    if (kind < 0 || (setting != NULL) != (kind == BORDER_RESULT || kind == BORDER_PAD))
        fail_at(step->arena, term->phrase.place, "%s", RULE);
    return (Border){(BorderKind)kind, setting ? lower_uniform(step, setting) : NULL,
                    setting ? setting->phrase.place : term->phrase.place};
}

static void read_borders(Step *step, Stencil *stencil) {
    const Term *term = &step->keys[KEY_BORDER];
    bool per_axis = term->listed && !term->keyed;
    if (per_axis) require_one_per_axis(step, term, "'border'");
    for (int axis = 0; axis < step->domain->rank; axis++)
        stencil->borders[axis] = read_border(step, per_axis ? term_item(term, axis) : term);
}

// --- Neighbourhoods

static void read_distances(Step *step, const Term *term, Stencil *stencil) {
    if (term->listed) require_one_per_axis(step, term, "'distance'");
    for (int axis = 0; axis < step->domain->rank; axis++) {
        const Term *entry = term_item(term, axis);
        Inst *distance = value_integer(step->l, lower_uniform(step, entry), entry->phrase.place, "a distance");
        Inst *holds = ir_binary(step->b, IR_WITHIN, distance, ir_int(step->b, I64, MAX_OFFSET + 1));
        stencil->distances[axis] = lower_check(step->l, holds, distance, distance, entry->phrase.place,
                                               "the distance of the offsets is {value}, but must be from 0 to 2^30");
    }
}

static void read_box(Step *step, const Term *term, Stencil *stencil) {
    static const char *const keys[] = {"distance", "directions", NULL};
    const Term *settings[2] = {0};
    EACH (item, term->items) {
        int which = name_find(keys, item->key);
        if (which < 0)
            fail_at(step->arena, item->phrase.place, "unknown key '%s' in 'offsets'%s", item->key,
                    name_hint(keys, item->key).text);
        settings[which] = item;
    }
    if (!settings[0])
        fail_at(step->arena, term->phrase.place, "'offsets' needs the key 'distance', or else a list of offsets");
    stencil->kind = NEIGHBOURS_IN_BOX;
    read_distances(step, settings[0], stencil);
    stencil->directions = settings[1] ? (int)lower_constant(step, settings[1], "'directions'") : MAX_RANK;
    if (settings[1] && stencil->directions < 0)
        fail_at(step->arena, settings[1]->phrase.place, "'directions' cannot be negative");
}

static void read_offset_list(Step *step, const Term *term, Stencil *stencil) {
    if (term_count(term) > MAX_LISTED_OFFSETS)
        fail_at(step->arena, term->phrase.place, "this list is over the limit of %d offsets; give a 'distance' instead",
                MAX_LISTED_OFFSETS);
    stencil->kind = NEIGHBOURS_LISTED;
    for (int i = 0; i < term_count(term); i++) {
        const Term *entry = term_item(term, i);
        require_one_per_axis(step, entry, "this offset");
        Offset offset = {{0}};
        for (int axis = 0; axis < step->domain->rank; axis++)
            offset.steps[axis] = lower_constant(step, term_item(entry, axis), "an offset");
        PUSH(step->arena, stencil->listed, offset);
        stencil_extend(stencil, offset.steps, step->domain->rank);
    }
}

// Starts the body afresh, with what the step says of its borders and neighbourhood.
static Stencil *begin_body(Step *step) {
    step->l = step_lowering(step, step->domain);
    step->b = step->l->b;
    Stencil *stencil = NEW(step->arena, Stencil);
    const Term *offsets = &step->keys[KEY_OFFSETS];
    read_borders(step, stencil);
    if (term_given(offsets)) (offsets->keyed ? read_box : read_offset_list)(step, offsets, stencil);
    return step->l->stencil = stencil;
}

// The same, with the neighbourhood that the first lowering has found.
static void begin_body_again(Step *step, const Stencil *trial) {
    Stencil *stencil = begin_body(step);
    stencil->bounds = trial->bounds;
    if (stencil->kind == NEIGHBOURS_SOUGHT) stencil->kind = NEIGHBOURS_FOUND;
}

// --- The verb

// Binds the arrays again, to be read by offset, and gives their one shape.
static Shape bind_arrays(Step *step) {
    Checker *c = step->checker;
    const Term *over = &step->keys[KEY_OVER];
    const Term *declared = &step->keys[KEY_SHAPE];
    if (!term_count(over)) fail_at(c->arena, over->phrase.place, "'over' needs at least one array");
    Shape shape = term_given(declared) ? check_shape(c, declared, "shape") : (Shape){0};
    for (int i = 0; i < term_count(over); i++) {
        Phrase name = term_phrase(c->arena, term_item(over, i), "over");
        if (strchr(name.text, '['))
            fail_at(c->arena, name.place, "'over' takes names; give '%s' one with a 'map' first", name.text);
        View view = *find_array(c, name);
        if (!i && !term_given(declared)) shape = view.shape;
        require_same_shape(step, name, &view, &shape);
        add_binding(c, (Binding){.name = name.text, .kind = BINDING_ARRAY, .view = view, .by_offset = true});
    }
    return shape;
}

static const Value *centres(Step *step) {
    const Term *over = &step->keys[KEY_OVER];
    VEC(const Value *) values = {0};
    for (int i = 0; i < term_count(over); i++)
        PUSH(step->arena, values, current_element(step->l, find_array(step->checker, term_item(over, i)->phrase)));
    return values.count == 1 ? values.items[0] : value_tuple(step->l, values.items, values.count, over->phrase.place);
}

static void leave_at_border(Step *step, Inst *scope, int axis, const Type *type) {
    const Border *border = &step->l->stencil->borders[axis];
    if (border->kind != BORDER_RESULT && border->kind != BORDER_KEEP) return;
    Inst *crosses = ir_open_if(step->b, stencil_crosses_border(step->l, axis));
    InstVec leaves = {0};
    value_spread(step->l, border->kind == BORDER_KEEP ? centres(step) : border->value, type, border->place, &leaves);
    ir_jump(step->b, scope, leaves.items, leaves.count);
    ir_close(step->b, crosses);
}

static const Function *find_margins(Step *step, const Stencil *trial) {
    begin_body_again(step, trial);
    for (int axis = 0; axis < step->domain->rank; axis++) {
        Inst *margins[2];
        stencil_margins(step->l, axis, margins);
        ir_result(step->b, margins[0]);
        ir_result(step->b, margins[1]);
    }
    return ir_optimize(step->arena, step->b->function, MAX_ELEMENTS);
}

// The test for the border comes before the block, but needs its offsets and its type. So a first lowering finds those.
View check_stencil(Step *step) {
    Shape shape = bind_arrays(step);
    begin_step_over(step, &shape);
    const Stencil *trial = begin_body(step);
    const Type *type = value_stored_type(step->l, lower_value(step));
    stencil_settle_reads(step->l);
    const Function *margins = find_margins(step, trial);

    begin_body_again(step, trial);
    Inst *scope = ir_open_scope(step->b);
    for (int axis = 0; axis < shape.rank; axis++) leave_at_border(step, scope, axis, type);
    InstVec leaves = {0};
    value_flatten(step->l, lower_value(step), &leaves);
    ir_jump(step->b, scope, leaves.items, leaves.count);
    ir_close(step->b, scope);
    EACH (phi, scope->phis) ir_result(step->b, *phi);
    Node node = step_node(step, NODE_MAP, step->b);
    node.map = (MapNode){.margins = margins};
    return add_map(step, node, type);
}
