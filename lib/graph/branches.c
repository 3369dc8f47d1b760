// if. Each arm is checked from the same bindings, and the names that both bind are then joined.
#include "graph/sections.h"

const char BOUND_IN_ONE_ARM[] = "it is bound in only one arm of an 'if', so it cannot be used after that";

// What holds at the end of one arm.
typedef struct {
    const View **views; // by bound name; NULL where there is none
    EqualityVec proven;
    bool has_failed;
} Arm;

static Arm check_arm(OpenSection *s, const StepList *steps) {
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
static Dim size_after_arms(const OpenSection *s, const Arm arms[2], int name, int axis) {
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

static void join_arms(OpenSection *s, const Arm arms[2], int number) {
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

void check_branch_section(OpenSection *s) {
    int control = check_control(s->checker, &s->draft->value, "if", 1, 0);
    section_of(s)->control = control;
    section_of(s)->first_symbol = s->checker->graph->symbols.count;
    s->checker->guard = s->number;
    Arm arms[2];
    add_mark(s, NODE_ENTER);
    arms[0] = check_arm(s, s->draft->steps);
    add_mark(s, NODE_MIDDLE);
    arms[1] = check_arm(s, s->draft->otherwise);
    if (arms[0].has_failed || arms[1].has_failed) arena_give_up(s->arena);
    for (int i = 0; i < s->bound.count; i++) join_arms(s, arms, i);
    add_mark(s, NODE_LEAVE);
}
