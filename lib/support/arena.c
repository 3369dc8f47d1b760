#include "support/arena.h"

#include "support/basics.h"
#include "support/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CHUNK = 8 << 10, GROWTH = 4 };

typedef struct Chunk {
    struct Chunk *older;
    size_t used, capacity;
    bool is_zeroed;
    max_align_t bytes[];
} Chunk;

typedef struct Cleanup {
    struct Cleanup *older;
    void (*release)(void *);
    void *object;
} Cleanup;

bool arena_try(Arena *arena, Error *error, void (*work)(void *), void *context) {
    jmp_buf trap;
    jmp_buf *outer_trap = arena->trap;
    Error *outer_error = arena->error;
    const Link *outer_chain = arena->chain;
    volatile bool finished = false;
    arena->trap = &trap;
    arena->error = error;
    if (!setjmp(trap)) {
        work(context);
        finished = true;
    }
    arena->trap = outer_trap;
    arena->error = outer_error;
    arena->chain = outer_chain;
    return finished;
}

void arena_unwind(Arena *arena) {
    longjmp(*arena->trap, 1);
}

void fail_at(Arena *arena, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vat(arena->error, STATUS_INVALID, arena_place(arena, place), format, arguments);
    va_end(arguments);
    arena_unwind(arena);
}

void fail(Arena *arena, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vat(arena->error, status, (Place){0}, format, arguments);
    va_end(arguments);
    arena_unwind(arena);
}

void arena_enter(Arena *arena, Place place, const char *note) {
    Link link = {note, arena_place(arena, place)};
    arena->chain = CLONE(arena, Link, &link, 1);
}

void arena_leave(Arena *arena) {
    arena->chain = arena->chain->place.chain;
}

Place arena_place(const Arena *arena, Place place) {
    if (!place.chain) place.chain = arena->chain;
    return place;
}

const char *place_text(Arena *arena, Place place) {
    int line;
    int column;
    place_locate(place, &line, &column);
    return place.source ? arena_format(arena, "%s:%d:%d", place.source->name, line, column) : "an unknown place";
}

static _Noreturn void fail_no_memory(Arena *arena) {
    error_no_memory(arena->error);
    arena_unwind(arena);
}

void arena_free(Arena *arena) {
    for (Cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->older) cleanup->release(cleanup->object);
    for (Chunk *chunk = arena->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
    arena->chunks = NULL;
    arena->cleanups = NULL;
}

// Chunks grow to a huge page each, since faults on small ones would take a third of a long compilation. One that is
// made for a large allocation comes zeroed, so that its pages cost nothing until they are used.
static Chunk *add_chunk(Arena *arena, size_t size) {
    size_t usual = arena->chunks ? MIN(GROWTH * (sizeof(Chunk) + arena->chunks->capacity), HUGE_PAGE) : FIRST_CHUNK;
    size_t bytes = MAX(sizeof(Chunk) + size, usual);
    bool is_large = bytes > usual;
    Chunk *chunk = is_large ? calloc(1, bytes) : bytes == HUGE_PAGE ? host_huge_page() : malloc(bytes);
    if (!chunk) return NULL;
    *chunk = (Chunk){.older = arena->chunks, .capacity = bytes - sizeof(Chunk), .is_zeroed = is_large};
    return arena->chunks = chunk;
}

static void *take(Arena *arena, size_t size) {
    size = (size + _Alignof(max_align_t) - 1) / _Alignof(max_align_t) * _Alignof(max_align_t);
    Chunk *chunk = arena->chunks;
    if (!chunk || chunk->capacity - chunk->used < size) chunk = add_chunk(arena, size);
    if (!chunk) return NULL;
    chunk->used += size;
    return (char *)chunk->bytes + chunk->used - size;
}

static void *take_items(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    bool is_absurd = __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2;
    void *memory = is_absurd ? NULL : take(arena, bytes);
    if (!memory) fail_no_memory(arena);
    return memory;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    void *memory = take_items(arena, count, size);
    return arena->chunks->is_zeroed ? memory : memset(memory, 0, count * size);
}

void arena_defer(Arena *arena, void (*release)(void *), void *object) {
    Cleanup *cleanup = take(arena, sizeof *cleanup);
    if (!cleanup) {
        release(object);
        fail_no_memory(arena);
    }
    *cleanup = (Cleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
}

static void free_scratch(void *scratch) {
    arena_free(scratch);
}

Arena *arena_scratch(Arena *parent) {
    Arena *scratch = NEW(parent, Arena);
    *scratch = (Arena){.trap = parent->trap, .error = parent->error, .chain = parent->chain};
    arena_defer(parent, free_scratch, scratch);
    return scratch;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = take_items(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_substring(Arena *arena, const char *text, size_t length) {
    return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

char *arena_string(Arena *arena, const char *text) {
    return arena_substring(arena, text, strlen(text));
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(Arena *arena, void *items, int count, int *capacity, size_t size) {
    if (count < *capacity) return items;
    if (count > INT_MAX / 2) fail_no_memory(arena);
    int wanted = MAX(4, 2 * count);
    void *larger = arena_alloc(arena, (size_t)wanted, size);
    *capacity = wanted;
    return count ? memcpy(larger, items, (size_t)count * size) : larger;
}

bool ints_contain(IntVec ints, int value) {
    EACH (item, ints)
        if (*item == value) return true;
    return false;
}

int ints_add(Arena *arena, IntVec *ints, int value) {
    for (int i = 0; i < ints->count; i++)
        if (ints->items[i] == value) return i;
    PUSH(arena, *ints, value);
    return ints->count - 1;
}
