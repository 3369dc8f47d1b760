// repeat, while and if: what they have in common. branches.c and loops.c check their steps.
#include "graph/sections.h"

enum { MAX_SECTION_DEPTH = 24 };

void add_mark(const OpenSection *s, NodeKind kind) {
    Graph *graph = s->checker->graph;
    graph_add_node(s->arena, graph,
                   (Node){.kind = kind,
                          .name = VERB_NAMES[s->draft->verb],
                          .place = s->draft->place,
                          .mark = {s->number, ++s->checker->epoch}});
}

// --- Names

// A name that is bound on only some paths is absent after them, and not the global that it hid on those.
Binding mark_absent(OpenSection *s, const char *name, const char *reason) {
    PUSH(s->arena, s->checker->environment->scope.absences, (Absence){name, reason});
    return (Binding){.name = name, .kind = BINDING_NOTHING};
}

// Paths can join only in an array, so an argument that they may bind again becomes one first.
static void store_arguments(OpenSection *s) {
    Checker *c = s->checker;
    EACH (name, s->bound) {
        const Binding *binding = find_own_binding(c->environment, *name);
        if (binding && binding->is_argument)
            add_binding(c, (Binding){.name = *name, .kind = BINDING_ARRAY, .view = binding->view});
    }
}

void leave_bound(OpenSection *s, const char *name, View view) {
    PUSH(s->arena, s->after, (Binding){.name = name, .kind = BINDING_ARRAY, .view = view});
}

// --- Control values

// The body yields a count or a truth, as an i64. The host computes it if it reads no array.
int add_control(Checker *c, const Builder *b, const char *name, Place place) {
    const Function *function = finish_function(c->arena, b);
    bool on_host = !ir_count(function, IR_LOAD);
    graph_add_node(
        c->arena, c->graph,
        (Node){.kind = NODE_MAP, .name = full_name(c, name), .place = place, .body = function, .map.on_host = on_host});
    int field = graph_add_field(c->arena, c->graph, I64, &(Shape){0});
    return add_symbol(
        c, (Symbol){.kind = SYMBOL_FETCHED, .type = I64, .field = field, .function = on_host ? function : NULL});
}

int check_control(Checker *c, const Term *term, const char *key, int64_t if_true, int64_t if_false) {
    Lowering *l = lowering_begin(c->arena, c->environment, key, NULL);
    Blocks blocks = parse_blocks(c, term);
    Inst *holds = value_condition(l, lower_blocks(l, &blocks), blocks.place);
    ir_result(l->b, ir_select(l->b, holds, ir_int(l->b, I64, if_true), ir_int(l->b, I64, if_false)));
    return add_control(c, l->b, key, blocks.place);
}

// --- Opening and closing

OpenSection open_section(Checker *c, const StepDraft *draft, NameVec bound) {
    OpenSection s = {
        .checker = c, .arena = c->arena, .draft = draft, .number = c->graph->sections.count, .bound = bound};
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

void close_section(const OpenSection *s) {
    Checker *c = s->checker;
    c->guard = section_of(s)->guard;
    section_of(s)->end_symbol = c->graph->symbols.count;
    EACH (binding, s->after) add_binding(c, *binding);
}

void check_section(Checker *c, const StepDraft *draft) {
    if (++c->depth > MAX_SECTION_DEPTH)
        fail_at(c->arena, draft->place, "loops and branches nest deeper than the limit of %d%s", MAX_SECTION_DEPTH,
                recursion_hint(c));
    OpenSection s = open_section(c, draft, names_bound_inside(c, draft));
    (draft->verb == VERB_IF ? check_branch_section : check_loop_section)(&s);
    close_section(&s);
    c->depth--;
}
