// Several errors in one run. Work is done in parts; the error of a part that fails is noted, and the next part goes on.
//
// An error that only follows from a noted one is not worth a message. Its part calls arena_give_up, which costs
// nothing. Any other takes a pass over the source, so after a fixed number of those the list closes, and no more work
// is done.
#pragma once

#include "support/arena.h"

typedef struct {
    Arena *arena;
    VEC(const Error *) errors; // one for each place
    int noted;                 // repeats too
    int failures;              // silent ones too
    bool is_closed;
} ErrorList;

// Unwinds with no message, to an errors_catch.
_Noreturn void arena_give_up(Arena *arena);

// As arena_try. A failure that is no fault of the spec's, such as a lack of memory, unwinds further.
// `*error` gets what there is to say of a failure, or NULL.
bool errors_catch(ErrorList *list, void (*work)(void *), void *context, const Error **error);
// Does nothing with NULL, and only counts an error whose place has one already.
void errors_note(ErrorList *list, const Error *error);
// The number of the error at the same place, or -1.
int errors_find_place(const ErrorList *list, const Error *error);
// Catches and notes.
bool errors_try(ErrorList *list, void (*work)(void *), void *context);
// If any were noted, unwinds with the first of them, whose report is followed by those of the others.
void errors_raise(const ErrorList *list);
