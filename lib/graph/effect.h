// What a run does beside computing: it saves arrays, prints lines, and saves the state of a loop.
#pragma once

#include "block/names.h"
#include "io/picture.h"

typedef struct {
    const char *name;
    Place place;
    View view;
} NamedView;

typedef VEC(NamedView) NamedViewVec;

// Some text, and then the value of a name unless that is NULL.
typedef struct {
    const char *text;
    NamedView value;
    int width; // that an integer is padded to with zeros
} TemplatePart;

typedef VEC(TemplatePart) Template;

typedef enum { EFFECT_WRITE, EFFECT_PRINT, EFFECT_CHECKPOINT } EffectKind;

typedef struct Effect {
    EffectKind kind;
    Template text; // a line, or a file's path
    bool is_periodic;
    Dim period; // if so: in passes of the loop
    int loop;

    NamedViewVec arrays; // of a write
    Picture picture;

    // Of a checkpoint:
    VEC(View) with_unions; // of the arrays that its loop leaves bound
    NameVec counts;        // the params that may be raised, since they only say how long the loop is
} Effect;

// Calls `visit` on each array that a write or a print reads.
static inline void effect_walk(const Effect *effect, void (*visit)(void *context, const View *view), void *context) {
    EACH (array, effect->arrays) visit(context, &array->view);
    EACH (fragment, effect->text)
        if (fragment->value.name) visit(context, &fragment->value.view);
}
