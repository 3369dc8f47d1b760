// Ranks that differ in their program or their data would mix them into one wrong answer, so they compare digests first.
//
// An input that every rank has whole gets a fingerprint when it is first used, or if it is borrowed, each time. That of
// a mapped file is at first only the file's identity, so that ranks which share the file need not read all of it. If
// those differ, each rank may have a copy of its own, and the contents decide.
#include "exec/split/state.h"

#include "exec/transfer.h"
#include "io/absent.h"
#include "io/mapping.h"

#include <zlib.h>

enum { MOST_COMPARED = 3 };

// Tells which of some values every rank has alike.
static void compare(Scope *scope, const uint64_t *own, int count, bool *alike) {
    int64_t ends[2 * MOST_COMPARED];
    for (int i = 0; i < count; i++) {
        ends[i] = (int64_t)own[i];
        ends[count + i] = ~ends[i]; // the least of these gives the greatest of those
    }
    ensure(scope, ranks_least(scope->split->ranks, ends, 2 * count, scope->arena.error));
    for (int i = 0; i < count; i++) alike[i] = ends[i] == ~ends[count + i];
}

static bool is_alike(Scope *scope, uint64_t own) {
    bool alike;
    compare(scope, &own, 1, &alike);
    return alike;
}

// --- Fingerprints

static uLong add_to_checksum(uLong checksum, const Array *array) {
    for (int i = 0; i < array->count; i++) checksum = add_to_checksum(checksum, array->fields[i]);
    bool has_bytes = array->storage && array_bytes(array);
    return has_bytes ? crc32_z(checksum, array->storage->data, array_bytes(array)) : checksum;
}

static void read_contents(Scope *scope, void *input_number) {
    Arena *arena = &scope->arena;
    Run *run = scope->split->run;
    int input = *(const int *)input_number;
    Array *on_host = array_held(arena, array_to_host(run->bindings.inputs[input], arena->error));
    uLong checksum = add_to_checksum(0, array_without_absent(arena, on_host));
    run->fingerprints[input] = (Fingerprint){PRINT_OF_CONTENTS, checksum};
}

// In a scope of its own, so that a copy on the host goes at once.
static void print_contents(Scope *scope, int input) {
    ensure(scope, in_scope(scope->split, read_contents, &input, scope->arena.error));
}

static void take_fingerprint(Scope *scope, int input) {
    Run *run = scope->split->run;
    const Mapping *mapping = mapping_of(run->bindings.given[input]);
    if (run->parts[input])
        run->fingerprints[input] = (Fingerprint){PRINT_NOT_NEEDED, 0};
    else if (mapping)
        run->fingerprints[input] = (Fingerprint){PRINT_OF_FILE, mapping_identity(mapping)};
    else
        print_contents(scope, input);
}

static uint64_t number_of(Fingerprint fingerprint) {
    return fingerprint.value << 2 | fingerprint.kind;
}

static void compare_input(Scope *scope, int input) {
    const Run *run = scope->split->run;
    const Fingerprint *own = &run->fingerprints[input];
    if (is_alike(scope, number_of(*own))) return;
    if (own->kind == PRINT_OF_FILE) print_contents(scope, input);
    if (is_alike(scope, number_of(*own))) return;
    const NamedView *named = &run->program->graph->inputs.items[input].array;
    fail_at(&scope->arena, named->place, "the ranks differ in the data of the input '%s'", named->name);
}

// --- All that they share

static uint64_t digest_of_text(const Text *text) {
    return digest_number(digest_of(text_string(text), text->length));
}

static uint64_t digest_of_values(Scope *scope) {
    const Run *run = scope->split->run;
    const Graph *graph = run->program->graph;
    Text text = {.arena = &scope->arena};
    text_add(&text, "%d", scope->split->plan->actions.count);
    for (int i = 0; i < graph->symbols.count; i++)
        if (symbol_is_given(&graph->symbols.items[i])) text_add(&text, " %lld", (long long)run->bindings.symbols[i].i);
    return digest_of_text(&text);
}

static uint64_t digest_of_inputs(Scope *scope) {
    const Run *run = scope->split->run;
    Text text = {.arena = &scope->arena};
    for (int i = 0; i < run->program->graph->inputs.count; i++) {
        if (run->fingerprints[i].kind == PRINT_NOT_TAKEN) take_fingerprint(scope, i);
        text_add(&text, " %llx", (unsigned long long)number_of(run->fingerprints[i]));
    }
    return digest_of_text(&text);
}

void check_same_problem(Scope *scope) {
    const Program *program = scope->split->run->program;
    enum { PROGRAM, VALUES, INPUTS };
    uint64_t own[MOST_COMPARED] = {[PROGRAM] = program->identity};
    own[VALUES] = digest_of_values(scope);
    own[INPUTS] = digest_of_inputs(scope);
    bool alike[MOST_COMPARED];
    compare(scope, own, MOST_COMPARED, alike);
    if (!alike[PROGRAM])
        fail(&scope->arena, STATUS_INVALID,
             "the ranks differ in their spec, its types, its options or its output files");
    if (!alike[VALUES])
        fail(&scope->arena, STATUS_INVALID, "the ranks differ in their params or the sizes of their inputs");
    for (int i = 0; !alike[INPUTS] && i < program->graph->inputs.count; i++) compare_input(scope, i);
}
