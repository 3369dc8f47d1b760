#include "plan/trips/trip.h"

#include "graph/print.h"
#include "scalar/passes.h"

bool stage_is_everywhere(const Stage *stage) {
    return !stage_has_list(stage) && stage->bodies[ZONE_INTERIOR]->body.first != NULL;
}

static bool starts_row(const Stage *stage, const Tap *tap) {
    for (const Tap *earlier = stage->taps.items; earlier != tap; earlier++)
        if (earlier->value == tap->value && earlier->steps[0] == tap->steps[0] && earlier->steps[1] == tap->steps[1])
            return false;
    return true;
}

int bytes_of_tapped_rows(const Trip *trip) {
    int bytes = 0;
    EACH (stage, trip->stages) {
        int of_stage = 0;
        EACH (tap, stage->taps) of_stage += starts_row(stage, tap) * scalar_bytes(trip->values.items[tap->value]);
        if (stage_is_everywhere(stage)) bytes = MAX(bytes, of_stage);
    }
    return bytes;
}

bool *taps_in_use(Arena *arena, const Stage *stage, Zone zone) {
    bool *used = NEW_ARRAY(arena, bool, stage->taps.count);
    const bool *live = ir_liveness(arena, stage->bodies[zone]);
    EACH_INST (inst, stage->bodies[zone]->entry) {
        int tap = inst->index - FIRST_TAP_ARGUMENT;
        if (inst->op == IR_ARGUMENT && live[inst->id] && tap >= 0 && tap < stage->taps.count) used[tap] = true;
    }
    for (int tap = 0; stage->kind == STAGE_SCATTER && tap < stage->value_count; tap++) used[tap] = true;
    return used;
}

// --- Functions

typedef void (*VisitFunction)(void *context, const Function **function);

static void visit_stage(Stage *stage, VisitFunction visit, void *context) {
    for (Zone zone = 0; zone < ZONES; zone++) visit(context, &stage->bodies[zone]);
    const Function **of_list[] = {&stage->list.length, &stage->list.locate, &stage->list.deposit};
    for (int i = 0; i < COUNT_OF(of_list); i++)
        if (*of_list[i]) visit(context, of_list[i]);
}

static void visit_functions(const Trip *trip, VisitFunction visit, void *context) {
    EACH (source, trip->sources) visit(context, &source->locate);
    EACH (stage, trip->stages) visit_stage(stage, visit, context);
    EACH (sink, trip->sinks) visit(context, &sink->locate);
}

typedef struct {
    ChangeFunction change;
    void *context;
    const Function *last, *changed; // zones often share a function
} Change;

static void change_function(void *change, const Function **function) {
    Change *c = change;
    if (*function != c->last) c->changed = c->change(c->context, *function);
    c->last = *function;
    *function = c->changed;
}

Trip *trip_change_functions(Arena *arena, const Trip *trip, ChangeFunction change, void *context) {
    Trip *copy = CLONE(arena, Trip, trip, 1);
    copy->sources.items = CLONE(arena, Terminal, trip->sources.items, trip->sources.count);
    copy->sinks.items = CLONE(arena, Terminal, trip->sinks.items, trip->sinks.count);
    copy->stages.items = CLONE(arena, Stage, trip->stages.items, trip->stages.count);
    visit_functions(copy, change_function, &(Change){change, context, NULL, NULL});
    return copy;
}

typedef struct {
    void (*visit)(void *context, Inst *inst);
    void *context;
} Walk;

static void walk_function(void *walk, const Function **function) {
    const Walk *w = walk;
    ir_walk(*function, w->visit, w->context);
}

void trip_walk(const Trip *trip, void (*visit)(void *context, Inst *inst), void *context) {
    visit_functions(trip, walk_function, &(Walk){visit, context});
}

// --- Printing

static void print_steps(Text *text, const int steps[TILE_AXES]) {
    text_add(text, "[%d, %d, %d]", steps[0], steps[1], steps[2]);
}

static void print_terminal(Text *text, const Trip *trip, const Terminal *terminal, bool is_source) {
    text_add(text, " %s of value %d, %s", is_source ? "source" : "sink", terminal->value,
             scalar_name(trip->values.items[terminal->value]));
    if (is_source && terminal->next != terminal->value) text_add(text, ", then %d", terminal->next);
    text_put(text, terminal->is_whole ? ", whole\n" : terminal->is_dense ? ", dense\n" : "\n");
    print_function(text, "place", terminal->locate);
}

static void print_stage(Text *text, const Stage *stage) {
    static const char *const kinds[] = {"map", "fold", "gather", "scatter"};
    static const char *const guards[] = {"", " in fresh cells", " in kept cells"};
    static const char *const zones[] = {"anywhere", "midway", "interior"};
    text_add(text, " stage %d: %s%s, of", stage->step, kinds[stage->kind], guards[stage->guard]);
    EACH (tap, stage->taps) {
        text_add(text, " %d", tap->value);
        print_steps(text, tap->steps);
    }
    text_add(text, ", to %d values from %d, by fold %d, stale ", stage->value_count, stage->first_value, stage->fold);
    print_steps(text, stage->stale.back);
    print_steps(text, stage->stale.ahead);
    text_put(text, "\n");
    for (Zone zone = 0; zone < ZONES; zone++)
        if (!zone || stage->bodies[zone] != stage->bodies[zone - 1])
            print_function(text, zones[zone], stage->bodies[zone]);
    print_function(text, "length", stage->list.length);
    print_function(text, "cell", stage->list.locate);
    print_function(text, "deposit", stage->list.deposit);
}

void trip_print(Text *text, const Trip *trip) {
    for (int axis = 0; axis < TILE_AXES; axis++)
        text_add(text, " axis %d: reach %d, margin %d, keeps %d%s\n", axis, trip->reach[axis], trip->margin[axis],
                 trip->least_kept[axis], trip->wraps[axis] ? ", wraps" : "");
    text_add(text, " %s, with %d scalars%s\n", trip->repeats ? "passes" : "one pass", trip->scalar_count,
             trip->can_stop ? ", and may stop" : "");
    EACH (source, trip->sources) print_terminal(text, trip, source, true);
    EACH (stage, trip->stages) print_stage(text, stage);
    EACH (sink, trip->sinks) print_terminal(text, trip, sink, false);
}
