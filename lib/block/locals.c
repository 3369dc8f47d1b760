#include "block/locals.h"

#include <stdlib.h>

enum { BITS = 2, WAYS = 1 << BITS };

typedef struct {
    const void *below[WAYS];
} Fork;

static int way_to(int slot, int height) {
    return slot >> (BITS * (height - 1)) & (WAYS - 1);
}

Locals locals_new(Arena *arena, int count, const Value *value) {
    Locals locals = {value, 0};
    for (; count > 1 << (BITS * locals.height); locals.height++) {
        Fork *fork = NEW(arena, Fork);
        for (int way = 0; way < WAYS; way++) fork->below[way] = locals.root;
        locals.root = fork;
    }
    return locals;
}

const Value *locals_get(Locals locals, int slot) {
    const void *at = locals.root;
    for (int height = locals.height; height; height--) at = ((const Fork *)at)->below[way_to(slot, height)];
    return at;
}

void locals_set(Arena *arena, Locals *locals, int slot, const Value *value) {
    if (locals_get(*locals, slot) == value) return;
    const void **link = &locals->root;
    for (int height = locals->height; height; height--) {
        Fork *copy = CLONE(arena, Fork, *link, 1);
        *link = copy;
        link = &copy->below[way_to(slot, height)];
    }
    *link = value;
}

static void compare(Arena *arena, const Fork *a, const Fork *b, int height, int path, IntVec *slots) {
    for (int way = 0; way < WAYS; way++) {
        if (a->below[way] == b->below[way]) continue;
        if (height > 1)
            compare(arena, a->below[way], b->below[way], height - 1, path * WAYS + way, slots);
        else
            PUSH(arena, *slots, path * WAYS + way);
    }
}

void locals_compare(Arena *arena, Locals a, Locals b, IntVec *slots) {
    if (a.root == b.root) return;
    if (a.height)
        compare(arena, a.root, b.root, a.height, 0, slots);
    else
        PUSH(arena, *slots, 0);
}

void slots_sort(IntVec *slots) {
    if (slots->count < 2) return;
    qsort(slots->items, (size_t)slots->count, sizeof *slots->items, compare_ints);
    int kept = 1;
    for (int i = 1; i < slots->count; i++)
        if (slots->items[i] != slots->items[kept - 1]) slots->items[kept++] = slots->items[i];
    slots->count = kept;
}
