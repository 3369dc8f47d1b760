// What the checks of loops and branches share. Private to this folder.
#pragma once

#include "graph/checker.h"

// A name that a loop's body binds, and that was an array before.
typedef struct {
    const char *name;
    View entry, inside;
    unsigned *changing_axes;
} Carried;

// A section while its steps are being checked.
typedef struct OpenSection {
    Checker *checker;
    Arena *arena;
    const StepDraft *draft;
    int number;
    int first_binding;
    NameVec bound;      // by the steps
    VEC(Binding) after; // what the section leaves bound

    // Of a loop:
    VEC(Carried) carried;
    bool doubts;                    // takes no carried size for a constant
    bool settled;                   // no size has been found to change that was taken to stay
    bool frames_may_change;         // in size, in a history
    const struct OpenSection *loud; // of quiet passes: their loop
} OpenSection;

static inline Section *section_of(const OpenSection *s) {
    return &s->checker->graph->sections.items[s->number];
}

// NULL unless the name stands for an array.
static inline const View *bound_view(const OpenSection *s, const char *name) {
    const Binding *binding = find_binding(s->checker->environment, name);
    return binding && binding->kind == BINDING_ARRAY ? &binding->view : NULL;
}

// sections.c
OpenSection open_section(Checker *c, const StepDraft *draft, NameVec bound);
void close_section(const OpenSection *s);
void add_mark(const OpenSection *s, NodeKind kind);
Binding mark_absent(OpenSection *s, const char *name, const char *reason);
void leave_bound(OpenSection *s, const char *name, View view);
// Each gives the symbol of a value that steers a section: what a builder yields, or what a condition comes to.
int add_control(Checker *c, const Builder *b, const char *name, Place place);
int check_control(Checker *c, const Term *term, const char *key, int64_t if_true, int64_t if_false);

// joins.c
void require_alike(const OpenSection *s, const char *name, const View *a, const View *b);
// A loop uses a join before its second source is known, so adding one and giving it its sources are two calls.
Dim add_joined_size(const OpenSection *s);
void join_size(const OpenSection *s, Dim joined, Dim first, Dim second);
View add_join_fields(const OpenSection *s, const char *name, const Type *type, const Shape *shape);
void join_fields(const OpenSection *s, const View *joined, const View *first, const View *second);
// Both calls at once.
Dim joined_size(const OpenSection *s, Dim first, Dim second);

// branches.c
void check_branch_section(OpenSection *s);

// loops.c
void check_loop_section(OpenSection *s);
// Checks the body of a loop whose most passes are the symbol `control`.
void check_passes_up_to(OpenSection *s, int control);

// quiet.c
bool has_quiet_passes(const OpenSection *s, const LoopEffects *effects);
void check_quiet_passes(const OpenSection *loud, const LoopEffects *effects);
