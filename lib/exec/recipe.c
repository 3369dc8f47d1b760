#include "exec/recipe.h"

#include "compile/identity.h"
#include "exec/transfer.h"
#include "io/absent.h"

#include <zlib.h>

// --- Writing

static void add_symbol(Text *text, const Run *run, int number) {
    const Symbol *symbol = &run->program->graph->symbols.items[number];
    const Number *value = &run->bindings.symbols[number];
    text_add(text, "%s %s %s", symbol->kind == SYMBOL_SIZE ? "size" : "param", symbol->name,
             number_format(symbol->type, *value).text);
    if (symbol->is_real_part) text_add(text, " + %si", number_format(symbol->type, value[1]).text);
    text_put(text, "\n");
}

static void add_params(Text *text, const Run *run) {
    const Graph *graph = run->program->graph;
    for (int i = 0; i < graph->symbols.count; i++)
        if (graph->symbols.items[i].name && graph->symbols.items[i].kind == SYMBOL_PARAM) add_symbol(text, run, i);
    EACH (param, run->program->draft->params)
        if (term_bool(text->arena, &param->constant, "const"))
            text_add(text, "param %s %s\n", param->name.text,
                     param->setting.text ? param->setting.text : param->value.text);
}

// That of all rows, though each rank may have only its own.
static uLong checksum_of_leaf(Arena *arena, const Ranks *ranks, const Array *leaf, bool is_shared) {
    size_t bytes = array_bytes(leaf);
    int64_t own[] = {bytes ? (int64_t)crc32_z(0, leaf->storage->data, bytes) : 0, (int64_t)bytes};
    if (!is_shared) return (uLong)own[0];
    int64_t *all = NEW_ARRAY(arena, int64_t, COUNT_OF(own) * ranks->ranks);
    if (!ranks_gather(ranks, own, COUNT_OF(own), all, arena->error)) arena_unwind(arena);
    uLong checksum = 0;
    for (int rank = 0; rank < ranks->ranks; rank++, all += COUNT_OF(own))
        checksum = crc32_combine(checksum, (uLong)all[0], all[1]);
    return checksum;
}

static void add_input(Text *text, const Run *run, int number) {
    Arena *arena = arena_scratch(text->arena);
    const Ranks *ranks = ranks_of(run);
    const NamedView *input = &run->program->graph->inputs.items[number].array;
    const Array *whole = run->bindings.inputs[number];
    const int64_t *starts = run->parts[number];
    Extent own = whole->extent;
    if (starts) own.sizes[0] = starts[ranks->rank + 1] - starts[ranks->rank];
    Array *rows = array_held(arena, array_view(whole, 0, &own, arena->error));
    rows = array_without_absent(arena, array_held(arena, array_to_host(rows, arena->error)));
    text_add(text, "input %s %s %s crc", input->name, type_text(arena, input->view.type),
             extent_text(&whole->extent).text);
    for (int i = 0; i < array_leaf_count(rows); i++)
        text_add(text, " %08lx", checksum_of_leaf(arena, ranks, array_leaf(rows, i), starts != NULL));
    text_put(text, "\n");
    arena_free(arena);
}

const char *recipe_of(Arena *arena, const Run *run) {
    static const char *const modes[] = {[MATH_STANDARD] = "standard", [MATH_STRICT] = "strict", [MATH_FAST] = "fast"};
    const Program *program = run->program;
    const Graph *graph = program->graph;
    Text text = {.arena = arena};
    text_add(&text, "option math %s\n", modes[program->options.math]);
    text_add(&text, "spec steps %016llx\n", (unsigned long long)steps_identity(arena, program->draft));
    add_params(&text, run);
    for (int i = 0; i < graph->inputs.count; i++) add_input(&text, run, i);
    for (int i = 0; i < graph->symbols.count; i++)
        if (graph->symbols.items[i].name && graph->symbols.items[i].kind == SYMBOL_SIZE) add_symbol(&text, run, i);
    return text_string(&text);
}

// --- Comparing

typedef struct {
    const char *kind, *name, *value;
} Line;

typedef VEC(Line) LineVec;

static const char *take_until(Arena *arena, const char **text, const char *ends) {
    size_t length = strcspn(*text, ends);
    const char *taken = arena_substring(arena, *text, length);
    *text += length + ((*text)[length] == ends[0]);
    return taken;
}

static LineVec lines_of(Arena *arena, const char *recipe) {
    LineVec lines = {0};
    while (*recipe) {
        const char *kind = take_until(arena, &recipe, " \n");
        const char *name = take_until(arena, &recipe, " \n");
        PUSH(arena, lines, (Line){kind, name, take_until(arena, &recipe, "\n")});
    }
    return lines;
}

static const char *value_in(LineVec lines, const Line *like) {
    EACH (line, lines)
        if (same_text(line->kind, like->kind) && same_text(line->name, like->name)) return line->value;
    return NULL;
}

static bool is_raised(const char *before, const char *now) {
    double first;
    double second;
    return parse_float(before, &first) && parse_float(now, &second) && second >= first;
}

static const char *difference(Arena *arena, const Line *now, const char *before, NameVec counts) {
    if (!before) return arena_format(arena, "it was made without the %s '%s'", now->kind, now->name);
    bool is_count = same_text(now->kind, "param") && names_find(counts, now->name) >= 0;
    if (same_text(before, now->value) || (is_count && is_raised(before, now->value))) return NULL;
    if (same_text(now->kind, "spec")) return "it was made by other steps than the spec has now";
    if (same_text(now->kind, "input"))
        return arena_format(arena, "the input '%s' had other data: %s, and now %s", now->name, before, now->value);
    const char *rule = !same_text(now->kind, "param") ? ""
                       : is_count ? "; the loop's count may be raised, but not lowered"
                                  : "; a param may be raised only if it is the loop's count and nothing else";
    return arena_format(arena, "the %s '%s' was %s, and is now %s%s", now->kind, now->name, before, now->value, rule);
}

const char *recipe_difference(Arena *arena, const char *stored, const char *present, NameVec counts) {
    LineVec before = lines_of(arena, stored);
    LineVec now = lines_of(arena, present);
    EACH (line, now) {
        const char *how = difference(arena, line, value_in(before, line), counts);
        if (how) return how;
    }
    EACH (line, before)
        if (!value_in(now, line)) return arena_format(arena, "it was made with the %s '%s'", line->kind, line->name);
    return NULL;
}
