// repeat and while.
//
// A loop's body is first checked as if no size changed from pass to pass. Wherever one then does, the loop is checked
// again with a symbol in its place. An error counts only if it cannot be due to that first guess.
#include "graph/sections.h"

// --- Names from pass to pass

// A size that waits for the device is found where it stands, so not at all if the section does not run.
static bool is_set_inside(const OpenSection *s, Dim dim) {
    const Graph *graph = s->checker->graph;
    bool is_guarded = s->checker->guard == s->number && dim.symbol >= section_of(s)->first_symbol;
    return graph_varies_in(graph, dim.symbol, s->number) ||
           (is_guarded && graph->symbols.items[dim.symbol].awaits.count);
}

// Remembered, so that nested loops do not start their search afresh each time that an outer one is checked again.
static unsigned *changing_axes(const OpenSection *s, const char *name) {
    const Expansion *expansion = s->checker->progress.expansion;
    EACH (known, s->checker->changing)
        if (known->loop == s->draft && same_text(known->name, name) && same_expansion(known->expansion, expansion))
            return known->axes;
    unsigned *axes = NEW(s->arena, unsigned);
    PUSH(s->arena, s->checker->changing, (ChangingSizes){s->draft, expansion, name, axes});
    return axes;
}

static bool is_carried(const OpenSection *s, const char *name) {
    EACH (carried, s->carried)
        if (same_text(carried->name, name)) return true;
    return false;
}

static void hide_until_bound(OpenSection *s, const char *name) {
    add_binding(s->checker,
                mark_absent(s, name, "it is first bound later in the loop, so give it a value before the loop"));
}

static void carry_names(OpenSection *s) {
    EACH (name, s->bound) {
        const View *entry = bound_view(s, *name);
        if (!entry) {
            // A param, a size or a counter stays, for its step to say that it cannot be bound again.
            if (!find_own_binding(s->checker->environment, *name)) hide_until_bound(s, *name);
            continue;
        }
        Carried carried = {*name, *entry, .changing_axes = changing_axes(s, *name)};
        Shape shape = entry->shape;
        for (int axis = 0; axis < shape.rank; axis++)
            if (*carried.changing_axes >> axis & 1 || (s->doubts && shape.dims[axis].symbol == NO_SYMBOL))
                shape.dims[axis] = add_joined_size(s);
        carried.inside = add_join_fields(s, *name, carried.entry.type, &shape);
        add_binding(s->checker, (Binding){.name = *name, .kind = BINDING_ARRAY, .view = carried.inside});
        PUSH(s->arena, s->carried, carried);
        if (s->loud && !is_carried(s->loud, *name)) hide_until_bound(s, *name);
    }
}

static void find_changing_sizes(OpenSection *s) {
    const Checker *c = s->checker;
    EACH (carried, s->carried) {
        const View *end = bound_view(s, carried->name);
        require_alike(s, carried->name, &carried->entry, end);
        for (int axis = 0; axis < end->shape.rank; axis++) {
            if (*carried->changing_axes >> axis & 1) continue;
            if (sizes_agree(c->graph, c->proven, carried->inside.shape.dims[axis], end->shape.dims[axis])) continue;
            *carried->changing_axes |= 1U << axis;
            s->settled = false;
        }
    }
}

static void close_carried_names(OpenSection *s) {
    EACH (carried, s->carried) {
        const View *end = bound_view(s, carried->name);
        for (int axis = 0; axis < end->shape.rank; axis++)
            if (*carried->changing_axes >> axis & 1)
                join_size(s, carried->inside.shape.dims[axis], carried->entry.shape.dims[axis], end->shape.dims[axis]);
        join_fields(s, &carried->inside, &carried->entry, end);
        leave_bound(s, carried->name, carried->inside);
    }
}

static void close_new_name(OpenSection *s, const char *name, View end) {
    if (is_carried(s, name)) return;
    Shape shape = end.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (is_set_inside(s, shape.dims[axis])) shape.dims[axis] = joined_size(s, dim_constant(0), shape.dims[axis]);
    View joined = add_join_fields(s, name, end.type, &shape);
    join_fields(s, &joined, NULL, &end);
    leave_bound(s, name, joined);
}

// --- Histories

// The size that the frames of a history have had so far.
static Dim frame_size(const OpenSection *s, const Term *history, Dim size) {
    Dim earlier = joined_size(s, dim_constant(0), size);
    Builder *b = ir_begin(s->arena);
    Inst *now = ir_dim(b, size);
    Inst *first = ir_binary(b, IR_EQ, ir_dim(b, dim_symbol(section_of(s)->counter)), ir_int(b, I64, 0));
    const char *message = arena_format(
        s->arena,
        "the shape of '%s' changes from pass to pass, a size of {limit} becoming {value}, so it cannot be collected",
        history->phrase.text);
    require(s->checker, b, ir_binary(b, IR_OR, first, ir_binary(b, IR_EQ, now, ir_dim(b, earlier))), now,
            (Site){history->phrase.place, message, earlier, .step = history->key});
    return earlier;
}

// A map that stores its elements into the frame of the pass in hand.
static void check_history(OpenSection *s, const Term *history) {
    Checker *c = s->checker;
    Place place = history->phrase.place;
    const char *name = check_result_name(c, &(Term){.phrase = {history->key, place, NULL}});
    View source = named_value(c, term_phrase(s->arena, history, "collect"));
    if (source.shape.rank == MAX_RANK)
        fail_at(s->arena, place, "collecting '%s' would give rank %d, but the limit is %d", history->phrase.text,
                MAX_RANK + 1, MAX_RANK);
    Shape shape = {source.shape.rank + 1, {dim_symbol(section_of(s)->counter)}};
    for (int axis = 0; axis < source.shape.rank; axis++) {
        Dim size = source.shape.dims[axis];
        s->frames_may_change |= is_set_inside(s, size);
        shape.dims[axis + 1] = is_set_inside(s, size) ? frame_size(s, history, size) : size;
    }
    Builder *b = ir_begin(s->arena);
    Inst *position = ir_position(b);
    Inst *pass = ir_input(b, IR_COUNTER, I64, section_of(s)->counter);
    Inst *offset = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, pass, ir_element_count(b, &source.shape)), position);
    for (int i = 0; i < source.type->leaves; i++)
        ir_store(b, c->graph->fields.count + i, offset,
                 ir_load(b, type_leaf(source.type, i), source.fields[i], position));
    graph_add_node(s->arena, c->graph,
                   (Node){.kind = NODE_MAP,
                          .name = full_name(c, name),
                          .place = place,
                          .domain = source.shape,
                          .body = finish_function(s->arena, b)});
    View view = add_fields(c, source.type, &shape);
    for (int i = 0; i < view.type->leaves; i++) {
        c->graph->fields.items[view.fields[i]].is_history = true;
        PUSH(s->arena, section_of(s)->histories, view.fields[i]);
    }
    if (!s->loud) leave_bound(s, name, view);
}

// --- Passes

static int check_count(Checker *c, const Term *term) {
    Lowering *l = lowering_begin(c->arena, c->environment, "repeat", NULL);
    Blocks blocks = parse_blocks(c, term);
    const Value *value = value_present(l, lower_blocks(l, &blocks), blocks.place);
    Inst *count = value_integer(l, value, blocks.place, "the count of 'repeat'");
    Scalar type = value->type == U64 ? U64 : I64; // as an i64, a large u64 would be negative
    count = ir_cast(l->b, I64, ir_binary(l->b, IR_MIN, ir_cast(l->b, type, count), ir_int(l->b, type, ENDLESS)));
    ir_result(l->b, ir_binary(l->b, IR_MAX, count, ir_int(l->b, I64, 0)));
    return add_control(c, l->b, "repeat", blocks.place);
}

// Only the loop itself may find a count that could fail or never end.
static Dim passes_as_size(Checker *c, int control) {
    const Symbol *symbol = &c->graph->symbols.items[control];
    const Function *count = symbol->function;
    if (!count || symbol->awaits.count > 1 || ir_count(count, IR_CHECK) || ir_count(count, IR_LOOP))
        return dim_symbol(control);
    Builder *b = ir_begin(c->arena);
    ir_copy(b, count, NULL, NULL);
    return computed_size(c, b);
}

// Binds the counter's name, if there is one, to a symbol plus `ahead`, or without one to 0.
static void bind_counter(const OpenSection *s, int symbol, int ahead) {
    const char *name = s->draft->keys[KEY_COUNTER].phrase.text;
    BindingKind kind = symbol == NO_SYMBOL ? BINDING_CONSTANT : BINDING_COUNTER;
    if (name)
        add_binding(s->checker, (Binding){.name = name, .kind = kind, .type = I64, .symbol = symbol, .value.i = ahead});
}

// `while` is a loop of endlessly many passes or none, which stops when its condition no longer holds.
static int check_passes(const OpenSection *s) {
    if (s->draft->verb == VERB_REPEAT) return check_count(s->checker, &s->draft->value);
    bind_counter(s, NO_SYMBOL, 0);
    int control = check_control(s->checker, &s->draft->value, "while", ENDLESS, 0);
    pop_bindings(s->checker->arena, s->checker->environment, s->first_binding);
    return control;
}

static int check_stop(const OpenSection *s) {
    const Term *until = &s->draft->keys[KEY_UNTIL];
    if (s->draft->verb == VERB_WHILE) return check_control(s->checker, &s->draft->value, "while", 0, 1);
    return term_given(until) ? check_control(s->checker, until, "until", 1, 0) : NO_SYMBOL;
}

static void check_pass(void *section) {
    OpenSection *s = section;
    Checker *c = s->checker;
    int counter = section_of(s)->counter =
        add_symbol(c, (Symbol){.kind = SYMBOL_COUNTER, .type = I64, .section = s->number});
    LoopEffects *effects = NEW(s->arena, LoopEffects);
    *effects = (LoopEffects){s->number, .is_quiet = s->loud != NULL, .outer = c->progress.loop};
    c->progress.loop = effects;
    carry_names(s);
    add_mark(s, NODE_MIDDLE);
    const Effect *checkpoint = s->loud ? NULL : check_checkpoint(c, s->draft);
    bind_counter(s, counter, 0);
    if (s->draft->steps) check_steps(c, s->draft->steps);
    find_changing_sizes(s);
    if (!s->settled) return;
    bind_counter(s, counter, 1);
    int stop = check_stop(s);
    section_of(s)->stop = stop;
    EACH (history, s->draft->keys[KEY_COLLECT].items) check_history(s, history);
    if (has_quiet_passes(s, effects)) check_quiet_passes(s, effects);
    close_carried_names(s);
    EACH (name, s->bound)
        if (bound_view(s, *name)) close_new_name(s, *name, *bound_view(s, *name));
    if (checkpoint) add_checkpoint(c, *checkpoint, s->draft, s->after.items, s->after.count);
}

static bool try_pass(OpenSection *s, const Checkpoint *start, const Section *unchecked, bool is_guess) {
    checkpoint_restore(s->checker, start);
    *section_of(s) = *unchecked;
    s->carried.count = s->after.count = 0;
    s->settled = true;
    s->frames_may_change = false;
    bool was_guessing = s->checker->is_guessing;
    s->checker->is_guessing |= is_guess;
    bool passes = arena_try(s->arena, s->arena->error, check_pass, s);
    s->checker->is_guessing = was_guessing;
    return passes;
}

// A block may be wrong only for the sizes of the first pass, as in an arm that is not taken then. Loops inside one that
// is in doubt have none of their own, or a real error would take exponential time.
static void settle_sizes(OpenSection *s, const Checkpoint *start) {
    Checker *c = s->checker;
    Section unchecked = *section_of(s);
    Arena *arena = s->arena;
    do {
        if (try_pass(s, start, &unchecked, true)) continue;
        if (arena->error->status == STATUS_MEMORY || is_past_limits(c)) arena_unwind(arena);
        const Error *error = CLONE(arena, Error, arena->error, 1);
        if (!c->doubting) {
            c->doubting = s->doubts = true;
            try_pass(s, start, &unchecked, true);
            c->doubting = s->doubts = false;
        }
        if (!s->settled) continue;
        bool is_noted = !c->is_guessing && !try_pass(s, start, &unchecked, false); // for each step that fails
        if (!is_noted) *arena->error = *error;
        arena_unwind(arena);
    } while (!s->settled);
}

// After its loop, a counter is an array like any other.
static void leave_total(OpenSection *s, const char *name) {
    const Section *loop = section_of(s);
    Builder *b = ir_begin(s->arena);
    ir_result(b, ir_input(b, IR_COUNTER, I64, loop->stop == NO_SYMBOL ? loop->control : loop->counter));
    graph_add_node(
        s->arena, s->checker->graph,
        (Node){.kind = NODE_MAP, .name = full_name(s->checker, name), .place = s->draft->place, .body = b->function});
    leave_bound(s, name, add_fields(s->checker, type_scalar(I64), &(Shape){0}));
}

static bool binds_in_loop(const OpenSection *s, const char *name) {
    EACH (history, s->draft->keys[KEY_COLLECT].items)
        if (same_text(history->key, name)) return true;
    return names_find(s->bound, name) >= 0;
}

void check_passes_up_to(OpenSection *s, int control) {
    Checker *c = s->checker;
    Dim passes = passes_as_size(c, control);
    section_of(s)->control = control;
    section_of(s)->passes = passes;
    section_of(s)->first_symbol = c->graph->symbols.count;
    if (passes.symbol != NO_SYMBOL || dim_equal(passes, dim_constant(0))) c->guard = s->number;
    add_mark(s, NODE_ENTER);
    Checkpoint start = checkpoint_take(c);
    settle_sizes(s, &start);
    pop_bindings(c->arena, c->environment, s->first_binding);
    c->known_sizes.count = start.known_sizes;
    c->proven.count = start.proven;
    c->progress.loop = start.progress.loop;
    add_mark(s, NODE_LEAVE);
}

void check_loop_section(OpenSection *s) {
    Checker *c = s->checker;
    const Term *counter = &s->draft->keys[KEY_COUNTER];
    const Term *collect = &s->draft->keys[KEY_COLLECT];
    if (term_given(collect) && !collect->keyed)
        fail_at(s->arena, collect->phrase.place,
                "'collect' is a map from new names to arrays, such as {history: change}");
    if (term_given(counter) && binds_in_loop(s, check_result_name(c, counter)))
        fail_at(s->arena, counter->phrase.place, "'%s' counts the passes of this loop, and cannot be rebound in it",
                counter->phrase.text);
    check_passes_up_to(s, check_passes(s));
    if (term_given(counter)) leave_total(s, counter->phrase.text);
}
