// Arenas, and the way compilation fails.
//
// Everything that a compilation makes lives in one arena. The first error, a lack of memory included, unwinds to
// the nearest arena_try, so the compiler's own functions check no results. Never unwind across foreign frames.
#pragma once

#include "support/basics.h"
#include "support/error.h"

#include <setjmp.h>

// A zeroed Arena is empty and ready.
typedef struct {
    struct Chunk *chunks;
    struct Cleanup *cleanups;
    jmp_buf *trap;
    Error *error;
    const Link *chain; // of the calls or includes in hand; arena_try puts it back
} Arena;

// Calls work(context). False if it failed, with the cause in `error`.
bool arena_try(Arena *arena, Error *error, void (*work)(void *), void *context);
PRINTF_LIKE(3, 4) _Noreturn void fail_at(Arena *arena, Place place, const char *format, ...);
PRINTF_LIKE(3, 4) _Noreturn void fail(Arena *arena, Status status, const char *format, ...);
// Unwinds with what was already written to arena->error.
_Noreturn void arena_unwind(Arena *arena);

// For the result of a call that was given arena->error.
static inline void arena_unwind_unless(Arena *arena, bool ok) {
    if (!ok) arena_unwind(arena);
}

// Adds a link to the chain in hand, until arena_leave.
void arena_enter(Arena *arena, Place place, const char *note);
void arena_leave(Arena *arena);
// `place` as the chain in hand has led to it, for a message that may be needed later.
Place arena_place(const Arena *arena, Place place);
// FILE:LINE:COLUMN
const char *place_text(Arena *arena, Place place);

// Runs the cleanups, newest first, and releases all memory.
void arena_free(Arena *arena);
// Calls release(object) when the arena is freed, or at once if that cannot be arranged.
void arena_defer(Arena *arena, void (*release)(void *), void *object);

// For what is needed only for a while. It fails as `parent` does now, and is freed with that unless arena_free comes
// first.
Arena *arena_scratch(Arena *parent);

__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t count, size_t size); // zeroed
__attribute__((returns_nonnull)) void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_substring(Arena *arena, const char *text, size_t length);
char *arena_string(Arena *arena, const char *text);
PRINTF_LIKE(2, 3) char *arena_format(Arena *arena, const char *format, ...);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, (size_t)(count), sizeof(Type)))
#define CLONE(arena, Type, items, count) ((Type *)arena_copy(arena, items, (size_t)(count), sizeof(Type)))

// A growing array in an arena; zeroed, it is empty.
#define VEC(Type)                                                                                                      \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        int count, capacity;                                                                                           \
    }
#define PUSH(arena, vec, ...)                                                                                          \
    do {                                                                                                               \
        __typeof__(*(vec).items) pushed_ = (__VA_ARGS__);                                                              \
        (vec).items = arena_grow(arena, (vec).items, (vec).count, &(vec).capacity, sizeof pushed_);                    \
        (vec).items[(vec).count++] = pushed_;                                                                          \
    } while (0)
// Points `item` at each element in turn.
#define EACH(item, vec)                                                                                                \
    for (__typeof__(*(vec).items) *item = (vec).items; item && item != (vec).items + (vec).count; item++)

__attribute__((returns_nonnull)) void *arena_grow(Arena *arena, void *items, int count, int *capacity, size_t size);

typedef VEC(int) IntVec;
bool ints_contain(IntVec ints, int value);
// Appends `value` unless it is there, and returns its position.
int ints_add(Arena *arena, IntVec *ints, int value);
