// repeat, while and if. Where paths meet, a name that they bind differently gets fields of its own: a join.
//
// A loop's body is first checked as if no size changed from pass to pass. Wherever one then does, the loop is checked
// again with a symbol in its place. An error counts only if it cannot be due to that first guess.
//
// A loop whose effects all have periods is checked twice over, so that the passes between can be planned as if there
// were none. They are the quiet passes, and their counter goes on from the loop's own, which then leaps past them:
//
//     repeat n, counting t:                  repeat n, counting t:
//         write u, every 100        ──>          write u, every 100
//         u = f(u)                               u = f(u)
//                                                for t from t + 1 up to the next multiple of 100, or n:
//                                                    u = f(u)
#include "graph/checker.h"

enum { MAX_SECTION_DEPTH = 24 };

const char BOUND_IN_ONE_ARM[] = "it is bound in only one arm of an 'if', so it cannot be used after that";

// A name that a loop's body binds, and that was an array before.
typedef struct {
    const char *name;
    View entry, inside;
    unsigned *changing_axes;
} Carried;

typedef struct Scope {
    Checker *checker;
    Arena *arena;
    const StepDraft *draft;
    int number;
    int first_binding;
    NameVec bound; // by the steps
    VEC(Carried) carried;
    bool doubts;              // takes no carried size for a constant
    bool settled;             // no size has been found to change that was taken to stay
    VEC(Binding) after;       // what the section leaves bound
    bool frames_may_change;   // in size, in a history
    const struct Scope *loud; // of quiet passes: their loop
} Scope;

static Section *section_of(const Scope *s) {
    return &s->checker->graph->sections.items[s->number];
}

static void mark(const Scope *s, NodeKind kind) {
    Graph *graph = s->checker->graph;
    graph_add_node(s->arena, graph,
                   (Node){.kind = kind,
                          .name = VERB_NAMES[s->draft->verb],
                          .place = s->draft->place,
                          .mark = {s->number, ++s->checker->epoch}});
}

// --- Names

static const View *bound_view(const Scope *s, const char *name) {
    const Binding *binding = find_binding(s->checker->environment, name);
    return binding && binding->kind == BINDING_ARRAY ? &binding->view : NULL;
}

// A name that is bound on only some paths is absent after them, and not the global that it hid on those.
static Binding mark_absent(Scope *s, const char *name, const char *reason) {
    PUSH(s->arena, s->checker->environment->scope.absences, (Absence){name, reason});
    return (Binding){.name = name, .kind = BINDING_NOTHING};
}

// Paths can join only in an array, so an argument that they may bind again becomes one first.
static void store_arguments(Scope *s) {
    Checker *c = s->checker;
    EACH (name, s->bound) {
        const Binding *binding = find_own_binding(c->environment, *name);
        if (binding && binding->is_argument)
            add_binding(c, (Binding){.name = *name, .kind = BINDING_ARRAY, .view = binding->view});
    }
}

static void leave_bound(Scope *s, const char *name, View view) {
    PUSH(s->arena, s->after, (Binding){.name = name, .kind = BINDING_ARRAY, .view = view});
}

// --- Control values

// The body yields a count or a truth, as an i64. The host computes it if it reads no array.
static int add_control(Checker *c, const Builder *b, const char *name, Place place) {
    const Function *function = finish_function(c->arena, b);
    bool on_host = !ir_count(function, IR_LOAD);
    graph_add_node(
        c->arena, c->graph,
        (Node){.kind = NODE_MAP, .name = full_name(c, name), .place = place, .body = function, .map.on_host = on_host});
    int field = graph_add_field(c->arena, c->graph, I64, &(Shape){0});
    return add_symbol(
        c, (Symbol){.kind = SYMBOL_FETCHED, .type = I64, .field = field, .function = on_host ? function : NULL});
}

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

static int check_condition(Checker *c, const Term *term, const char *key, int64_t if_true, int64_t if_false) {
    Lowering *l = lowering_begin(c->arena, c->environment, key, NULL);
    Blocks blocks = parse_blocks(c, term);
    Inst *holds = value_condition(l, lower_blocks(l, &blocks), blocks.place);
    ir_result(l->b, ir_select(l->b, holds, ir_int(l->b, I64, if_true), ir_int(l->b, I64, if_false)));
    return add_control(c, l->b, key, blocks.place);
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

// --- Joins

static void require_alike(const Scope *s, const char *name, const View *a, const View *b) {
    const char *first = type_text(s->arena, a->type);
    const char *second = type_text(s->arena, b->type);
    bool loops = section_of(s)->loops;
    const char *here = loops ? "before the loop" : "if the condition holds";
    const char *there = loops ? "after a pass" : "if not";
    if (!same_text(first, second))
        fail_at(s->arena, s->draft->place,
                "'%s' is %s %s, but %s %s; where paths join its type must be the same, so give a step a 'type'", name,
                first, here, second, there);
    if (a->shape.rank != b->shape.rank)
        fail_at(s->arena, s->draft->place,
                "'%s' has rank %d %s, but rank %d %s; where paths join its rank must be the same", name, a->shape.rank,
                here, b->shape.rank, there);
}

// A size that waits for the device is found where it stands, so not at all if the section does not run.
static bool is_set_inside(const Scope *s, Dim dim) {
    const Graph *graph = s->checker->graph;
    bool is_guarded = s->checker->guard == s->number && dim.symbol >= section_of(s)->first_symbol;
    return graph_varies_in(graph, dim.symbol, s->number) ||
           (is_guarded && graph->symbols.items[dim.symbol].awaits.count);
}

static Dim add_joined_size(const Scope *s) {
    return dim_symbol(add_symbol(s->checker, (Symbol){.kind = SYMBOL_JOINED, .type = I64, .section = s->number}));
}

static void join_size(const Scope *s, Dim joined, Dim first, Dim second) {
    PUSH(s->arena, section_of(s)->sizes, (SizeJoin){joined.symbol, {first, second}});
}

static Dim joined_size(const Scope *s, Dim first, Dim second) {
    Dim joined = add_joined_size(s);
    join_size(s, joined, first, second);
    return joined;
}

static View add_join_fields(const Scope *s, const char *name, const Type *type, const Shape *shape) {
    graph_add_node(s->arena, s->checker->graph,
                   (Node){.kind = NODE_JOIN,
                          .name = full_name(s->checker, name),
                          .place = s->draft->place,
                          .domain = *shape,
                          .join.section = s->number});
    return add_fields(s->checker, type, shape);
}

// `first` is NULL for a name that a loop is the first to bind.
static void join_fields(const Scope *s, const View *joined, const View *first, const View *second) {
    Field *fields = s->checker->graph->fields.items;
    for (int i = 0; i < joined->type->leaves; i++) {
        Join join = {joined->fields[i], {first ? first->fields[i] : UNBOUND_FIELD, second->fields[i]}};
        Range range = fields[join.sources[1]].range;
        fields[join.field].range = first ? range_union(fields[join.sources[0]].range, range) : range;
        PUSH(s->arena, section_of(s)->joins, join);
    }
}

// --- Branches

// What holds at the end of one arm.
typedef struct {
    const View **views; // by bound name; NULL where there is none
    EqualityVec proven;
    bool has_failed;
} Arm;

static Arm check_arm(Scope *s, const StepList *steps) {
    Checker *c = s->checker;
    int known_sizes = c->known_sizes.count;
    int proven = c->proven.count;
    bool has_failed = steps && !try_steps(c, steps);
    Arm arm = {NEW_ARRAY(s->arena, const View *, s->bound.count), {0}, has_failed};
    for (int i = 0; i < s->bound.count; i++) {
        const View *view = bound_view(s, s->bound.items[i]);
        arm.views[i] = view ? CLONE(s->arena, View, view, 1) : NULL;
    }
    EACH (equality, c->proven) PUSH(s->arena, arm.proven, *equality);
    pop_bindings(c->arena, c->environment, s->first_binding);
    c->known_sizes.count = known_sizes;
    c->proven.count = proven;
    return arm;
}

// A size that is right after either arm needs no join. Best is the one from before, which a loop can then keep.
static Dim size_after_arms(const Scope *s, const Arm arms[2], int name, int axis) {
    const Graph *graph = s->checker->graph;
    const View *before = bound_view(s, s->bound.items[name]);
    Dim first = arms[0].views[name]->shape.dims[axis];
    Dim second = arms[1].views[name]->shape.dims[axis];
    Dim candidates[] = {before && axis < before->shape.rank ? before->shape.dims[axis] : first, first, second};
    for (int i = 0; i < COUNT_OF(candidates); i++)
        if (sizes_agree(graph, arms[0].proven, candidates[i], first) &&
            sizes_agree(graph, arms[1].proven, candidates[i], second))
            return candidates[i];
    return joined_size(s, first, second);
}

static void join_arms(Scope *s, const Arm arms[2], int number) {
    const char *name = s->bound.items[number];
    const View *first = arms[0].views[number];
    const View *second = arms[1].views[number];
    if (!first && !second) return; // it is bound only in an arm on a constant, which is not taken
    if (!first || !second) {
        PUSH(s->arena, s->after, mark_absent(s, name, BOUND_IN_ONE_ARM));
        note_stray(s->checker, name, first ? first : second);
        return;
    }
    require_alike(s, name, first, second);
    Shape shape = first->shape;
    for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = size_after_arms(s, arms, number, axis);
    View joined = add_join_fields(s, name, first->type, &shape);
    join_fields(s, &joined, first, second);
    leave_bound(s, name, joined);
}

static void check_branch(Scope *s) {
    int control = check_condition(s->checker, &s->draft->value, "if", 1, 0);
    section_of(s)->control = control;
    section_of(s)->first_symbol = s->checker->graph->symbols.count;
    s->checker->guard = s->number;
    Arm arms[2];
    mark(s, NODE_ENTER);
    arms[0] = check_arm(s, s->draft->steps);
    mark(s, NODE_MIDDLE);
    arms[1] = check_arm(s, s->draft->otherwise);
    if (arms[0].has_failed || arms[1].has_failed) arena_give_up(s->arena);
    for (int i = 0; i < s->bound.count; i++) join_arms(s, arms, i);
    mark(s, NODE_LEAVE);
}

// --- Loops

// Remembered, so that nested loops do not start their search afresh each time that an outer one is checked again.
static unsigned *changing_axes(const Scope *s, const char *name) {
    const Expansion *expansion = s->checker->progress.expansion;
    EACH (known, s->checker->changing)
        if (known->loop == s->draft && same_text(known->name, name) && same_expansion(known->expansion, expansion))
            return known->axes;
    unsigned *axes = NEW(s->arena, unsigned);
    PUSH(s->arena, s->checker->changing, (ChangingSizes){s->draft, expansion, name, axes});
    return axes;
}

static bool is_carried(const Scope *s, const char *name) {
    EACH (carried, s->carried)
        if (same_text(carried->name, name)) return true;
    return false;
}

static void hide_until_bound(Scope *s, const char *name) {
    add_binding(s->checker,
                mark_absent(s, name, "it is first bound later in the loop, so give it a value before the loop"));
}

static void carry_names(Scope *s) {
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

static void find_changing_sizes(Scope *s) {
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

static void close_carried_names(Scope *s) {
    EACH (carried, s->carried) {
        const View *end = bound_view(s, carried->name);
        for (int axis = 0; axis < end->shape.rank; axis++)
            if (*carried->changing_axes >> axis & 1)
                join_size(s, carried->inside.shape.dims[axis], carried->entry.shape.dims[axis], end->shape.dims[axis]);
        join_fields(s, &carried->inside, &carried->entry, end);
        leave_bound(s, carried->name, carried->inside);
    }
}

static void close_new_name(Scope *s, const char *name, View end) {
    if (is_carried(s, name)) return;
    Shape shape = end.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (is_set_inside(s, shape.dims[axis])) shape.dims[axis] = joined_size(s, dim_constant(0), shape.dims[axis]);
    View joined = add_join_fields(s, name, end.type, &shape);
    join_fields(s, &joined, NULL, &end);
    leave_bound(s, name, joined);
}

// The size that the frames of a history have had so far.
static Dim frame_size(const Scope *s, const Term *history, Dim size) {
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
static void check_history(Scope *s, const Term *history) {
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

// Binds the counter's name, if there is one, to a symbol plus `ahead`, or without one to 0.
static void bind_counter(const Scope *s, int symbol, int ahead) {
    const char *name = s->draft->keys[KEY_COUNTER].phrase.text;
    BindingKind kind = symbol == NO_SYMBOL ? BINDING_CONSTANT : BINDING_COUNTER;
    if (name)
        add_binding(s->checker, (Binding){.name = name, .kind = kind, .type = I64, .symbol = symbol, .value.i = ahead});
}

// `while` is a loop of endlessly many passes or none, which stops when its condition no longer holds.
static int check_passes(const Scope *s) {
    if (s->draft->verb == VERB_REPEAT) return check_count(s->checker, &s->draft->value);
    bind_counter(s, NO_SYMBOL, 0);
    int control = check_condition(s->checker, &s->draft->value, "while", ENDLESS, 0);
    pop_bindings(s->checker->arena, s->checker->environment, s->first_binding);
    return control;
}

static int check_stop(const Scope *s) {
    const Term *until = &s->draft->keys[KEY_UNTIL];
    if (s->draft->verb == VERB_WHILE) return check_condition(s->checker, &s->draft->value, "while", 0, 1);
    return term_given(until) ? check_condition(s->checker, until, "until", 1, 0) : NO_SYMBOL;
}

static void check_quiet_passes(const Scope *loud, const LoopEffects *effects);

static bool has_quiet_passes(const Scope *s, const LoopEffects *effects) {
    bool has_gaps = effects->periods.count && !effects->needs_every_pass;
    EACH (period, effects->periods) has_gaps &= !dim_equal(*period, dim_constant(1));
    return has_gaps && !s->frames_may_change && !s->checker->errors->failures;
}

static void check_pass(void *scope) {
    Scope *s = scope;
    Checker *c = s->checker;
    int counter = section_of(s)->counter =
        add_symbol(c, (Symbol){.kind = SYMBOL_COUNTER, .type = I64, .section = s->number});
    LoopEffects *effects = NEW(s->arena, LoopEffects);
    *effects = (LoopEffects){s->number, .is_quiet = s->loud != NULL, .outer = c->progress.loop};
    c->progress.loop = effects;
    carry_names(s);
    mark(s, NODE_MIDDLE);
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

static bool try_pass(Scope *s, const Checkpoint *start, const Section *unchecked, bool is_guess) {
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
static void settle_sizes(Scope *s, const Checkpoint *start) {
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
static void leave_total(Scope *s, const char *name) {
    const Section *loop = section_of(s);
    Builder *b = ir_begin(s->arena);
    ir_result(b, ir_input(b, IR_COUNTER, I64, loop->stop == NO_SYMBOL ? loop->control : loop->counter));
    graph_add_node(
        s->arena, s->checker->graph,
        (Node){.kind = NODE_MAP, .name = full_name(s->checker, name), .place = s->draft->place, .body = b->function});
    leave_bound(s, name, add_fields(s->checker, type_scalar(I64), &(Shape){0}));
}

static bool binds_in_loop(const Scope *s, const char *name) {
    EACH (history, s->draft->keys[KEY_COLLECT].items)
        if (same_text(history->key, name)) return true;
    return names_find(s->bound, name) >= 0;
}

static void check_passes_up_to(Scope *s, int control) {
    Checker *c = s->checker;
    Dim passes = passes_as_size(c, control);
    section_of(s)->control = control;
    section_of(s)->passes = passes;
    section_of(s)->first_symbol = c->graph->symbols.count;
    if (passes.symbol != NO_SYMBOL || dim_equal(passes, dim_constant(0))) c->guard = s->number;
    mark(s, NODE_ENTER);
    Checkpoint start = checkpoint_take(c);
    settle_sizes(s, &start);
    pop_bindings(c->arena, c->environment, s->first_binding);
    c->known_sizes.count = start.known_sizes;
    c->proven.count = start.proven;
    c->progress.loop = start.progress.loop;
    mark(s, NODE_LEAVE);
}

static void check_loop(Scope *s) {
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

// --- Opening and closing

static Scope open_scope(Checker *c, const StepDraft *draft, NameVec bound) {
    Scope s = {.checker = c, .arena = c->arena, .draft = draft, .number = c->graph->sections.count, .bound = bound};
    store_arguments(&s);
    s.first_binding = c->environment->bindings.count;
    PUSH(c->arena, c->graph->sections,
         (Section){.loops = draft->verb != VERB_IF,
                   .name = full_name(c, VERB_NAMES[draft->verb]),
                   .place = arena_place(c->arena, draft->place),
                   .counter = NO_SYMBOL,
                   .stop = NO_SYMBOL,
                   .end_symbol = INT32_MAX,
                   .guard = c->guard});
    return s;
}

static void close_scope(const Scope *s) {
    Checker *c = s->checker;
    c->guard = section_of(s)->guard;
    section_of(s)->end_symbol = c->graph->symbols.count;
    EACH (binding, s->after) add_binding(c, *binding);
}

void check_section(Checker *c, const StepDraft *draft) {
    if (++c->depth > MAX_SECTION_DEPTH)
        fail_at(c->arena, draft->place, "loops and branches nest deeper than the limit of %d%s", MAX_SECTION_DEPTH,
                recursion_hint(c));
    Scope s = open_scope(c, draft, names_bound_inside(c, draft));
    (draft->verb == VERB_IF ? check_branch : check_loop)(&s);
    close_scope(&s);
    c->depth--;
}

// --- Quiet passes

// One that is wrong is an error only once the run comes to its step.
static Inst *period_of(Builder *b, Dim period) {
    return ir_binary(b, IR_MAX, ir_dim(b, period), ir_int(b, I64, 1));
}

static int check_end_of_quiet(const Scope *loud, const LoopEffects *effects) {
    const Section *loop = section_of(loud);
    Builder *b = ir_begin(loud->arena);
    Inst *one = ir_int(b, I64, 1);
    Inst *pass = ir_input(b, IR_COUNTER, I64, loop->counter);
    Inst *end = ir_input(b, IR_COUNTER, I64, loop->control);
    EACH (dim, effects->periods) {
        Inst *period = period_of(b, *dim);
        Inst *next = ir_binary(b, IR_MUL, ir_binary(b, IR_ADD, ir_binary(b, IR_DIV, pass, period), one), period);
        end = ir_binary(b, IR_MIN, end, next);
    }
    if (loop->stop != NO_SYMBOL) {
        Inst *stops = ir_binary(b, IR_EQ, ir_input(b, IR_COUNTER, I64, loop->stop), one);
        end = ir_select(b, stops, ir_binary(b, IR_ADD, pass, one), end);
    }
    ir_result(b, end);
    return add_control(loud->checker, b, VERB_NAMES[loud->draft->verb], loud->draft->place);
}

static Dim shortest_period(const Scope *loud, const LoopEffects *effects) {
    Builder *b = ir_begin(loud->arena);
    Inst *shortest = ir_int(b, I64, ENDLESS);
    EACH (period, effects->periods) shortest = ir_binary(b, IR_MIN, shortest, period_of(b, *period));
    ir_result(b, shortest);
    return computed_size(loud->checker, b);
}

static void check_quiet_passes(const Scope *loud, const LoopEffects *effects) {
    Checker *c = loud->checker;
    int steps = c->progress.steps;
    Dim period = shortest_period(loud, effects);
    int control = check_end_of_quiet(loud, effects);
    Scope s = open_scope(c, loud->draft, loud->bound);
    s.loud = loud;
    section_of(loud)->has_quiet_passes = section_of(&s)->is_quiet = true;
    section_of(loud)->twin = s.number;
    section_of(&s)->twin = loud->number;
    section_of(&s)->period = period;
    check_passes_up_to(&s, control);
    close_scope(&s);
    c->progress.steps = steps; // which count once towards the limit
}
