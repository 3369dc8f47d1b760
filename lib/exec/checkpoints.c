// A checkpoint holds only what a pass hands on: the joins, the sizes and the histories of its loop. All else follows
// from the recipe, and is computed again. Members go by the names in the spec, so they outlast any change of plans.
#include "exec/checkpoints.h"

#include "exec/recipe.h"
#include "exec/transfer.h"
#include "io/files.h"
#include "io/format.h"
#include "types/convert.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1 };

// No name in a spec has a hyphen.
static const char VERSION[] = "ikra-version";
static const char RECIPE[] = "ikra-recipe";
static const char PASSES[] = "ikra-passes";
static const char STOPPED[] = "ikra-stopped";

// --- Names of members

static const char *field_member(Arena *arena, const Graph *graph, int number) {
    const Field *field = &graph->fields.items[number];
    return arena_format(arena, "%s%s", graph->nodes.items[field->node].name, field->path ? field->path : "");
}

// It stands in place of a field that has no value.
static const char *unbound_member(Arena *arena, const char *member) {
    return arena_format(arena, "%s-unbound", member);
}

// A joined size goes by the first array that has it. `graph` is the program's, in which none is dead.
static const char *size_member(Arena *arena, const Graph *graph, int symbol) {
    EACH (field, graph->fields) {
        const Node *node = &graph->nodes.items[field->node];
        for (int axis = 0; (node->kind == NODE_JOIN || field->is_history) && axis < field->shape.rank; axis++)
            if (field->shape.dims[axis].symbol == symbol) return arena_format(arena, "%s-size-%d", node->name, axis);
    }
    fail(arena, STATUS_INVALID, "internal error: the joined size $%d belongs to no array", symbol);
}

static const char *path_of(const Effect *checkpoint) {
    return checkpoint->text.items[0].text;
}

// --- Saving

static void save_integer(const Occasion *o, const char *name, int64_t value) {
    Arena *arena = &o->save->arena;
    Array *array = array_held(arena, array_new(I64, &(Extent){0}, arena->error));
    array_set(array, 0, (Number){.i = value});
    occasion_save(o, name, array);
}

static void save_text(const Occasion *o, const char *name, const char *text) {
    Arena *arena = &o->save->arena;
    Array *array = array_held(arena, array_new(U8, &(Extent){1, {(int64_t)strlen(text)}}, arena->error));
    memcpy(array->storage->data, text, array_bytes(array));
    occasion_save(o, name, array);
}

// `source` has the elements that `field` is about to stand for, with the symbols as they will be then. NULL if it has
// none.
static Array *copy_field(const Occasion *o, int field, int source, const Number *symbols) {
    Extent extent = shape_extent(&o->plan->graph.fields.items[field].shape, symbols);
    return occasion_has_field(o, source) ? occasion_copy(o, source, &extent) : NULL;
}

static Array *on_host(Arena *arena, Array **copy) {
    if (*copy) *copy = array_held(arena, array_to_host(*copy, arena->error));
    return *copy;
}

static void clear_unless_tagged(Array *leaf, const Array *tags, int member) {
    for (int64_t i = 0, count = leaf && tags ? array_count(leaf) : 0; i < count; i++)
        if (array_get(tags, i).i != member) array_set(leaf, i, (Number){0});
}

// As in io/absent.h, but for arrays of which some fields are dead. `copies` goes by field.
static void clear_absent_members(Arena *arena, const Type *type, const int *fields, Array **copies) {
    const Array *tags = type->kind == TYPE_UNION ? on_host(arena, &copies[*fields]) : NULL;
    for (int i = 0; i < type->count; fields += type->fields[i++]->leaves) {
        clear_absent_members(arena, type->fields[i], fields, copies);
        for (int leaf = 0; tags && i > 0 && leaf < type->fields[i]->leaves; leaf++)
            clear_unless_tagged(on_host(arena, &copies[fields[leaf]]), tags, i - 1);
    }
}

static void save_field(const Occasion *o, int field, Array *copy) {
    Arena *arena = &o->save->arena;
    const char *member = field_member(arena, &o->plan->graph, field);
    if (copy)
        occasion_save(o, member, copy);
    else
        save_integer(o, unbound_member(arena, member), 1);
}

static void save_fields(const Occasion *o, const Section *loop, const Number *symbols) {
    Arena *arena = &o->save->arena;
    Array **copies = NEW_ARRAY(arena, Array *, o->plan->graph.fields.count);
    EACH (join, loop->joins) copies[join->field] = copy_field(o, join->field, join->sources[1], symbols);
    EACH (history, loop->histories) copies[*history] = copy_field(o, *history, *history, symbols);
    EACH (view, o->effect->with_unions) clear_absent_members(arena, view->type, view->fields, copies);
    EACH (join, loop->joins) save_field(o, join->field, copies[join->field]);
    EACH (history, loop->histories) save_field(o, *history, copies[*history]);
}

void checkpoint_gather(const Occasion *o) {
    Arena *arena = &o->save->arena;
    const Graph *graph = &o->plan->graph;
    const Section *loop = &graph->sections.items[o->effect->loop];
    const Number *present = o->run->bindings.symbols;
    PassOutcome outcome = graph_pass_outcome(graph, loop, present);
    save_integer(o, VERSION, FORMAT_VERSION);
    save_text(o, RECIPE, o->run->effects.recipe);
    save_integer(o, PASSES, outcome.passes);
    save_integer(o, STOPPED, outcome.stopped);
    Number *next = CLONE(arena, Number, present, o->run->program->graph->symbols.count);
    next[loop->counter].i = outcome.passes;
    EACH (join, loop->sizes) {
        next[join->symbol].i = dim_value(join->sources[1], present);
        save_integer(o, size_member(arena, o->run->program->graph, join->symbol), next[join->symbol].i);
    }
    save_fields(o, loop, next);
}

// --- Reading

typedef struct {
    Arena *arena; // which closes the file
    const Run *run;
    const Node *node;
    OpenFile *file;
} Reader;

static _Noreturn void refuse(const Reader *r, const char *cause) {
    fail_at(r->arena, r->node->place, "cannot resume from %s: %s", path_of(r->node->effect), cause);
}

static Array *read_member(const Reader *r, Arena *holder, const char *member, Scalar type) {
    const char *path = arena_format(r->arena, "%s:%s", path_of(r->node->effect), member);
    Array *array = open_file_load(r->file, path, &(Declared){0}, r->arena->error);
    if (!array) {
        error_wrap(r->arena->error, r->node->place, "cannot resume");
        arena_unwind(r->arena);
    }
    array_hold(holder, array);
    if (array->kind != TYPE_SCALAR || array->scalar != (type == BF16 ? F32 : type))
        refuse(r, arena_format(r->arena, "it is damaged: '%s' is not of type %s", member, scalar_name(type)));
    return array_held(holder, array_convert(array, type_scalar(type), ROUNDS_ANY_NUMBER, r->arena->error));
}

static bool has_member(const Reader *r, const char *member) {
    return names_find(r->file->parts, member) >= 0;
}

static int64_t read_integer(const Reader *r, const char *member, int64_t most) {
    const Array *array = read_member(r, r->arena, member, I64);
    int64_t value = array->extent.rank ? -1 : array_get(array, 0).i;
    if (value < 0 || value > most) refuse(r, arena_format(r->arena, "it is damaged: '%s' is out of range", member));
    return value;
}

static void close_file(void *file) {
    open_file_close(file);
}

static void check_header(const Reader *r) {
    int64_t version = read_integer(r, VERSION, INT64_MAX);
    if (version != FORMAT_VERSION)
        refuse(r, arena_format(r->arena, "it is in format version %" PRId64 ", but this release reads version %d",
                               version, FORMAT_VERSION));
    const Array *bytes = read_member(r, r->arena, RECIPE, U8);
    const char *recipe = arena_substring(r->arena, bytes->storage->data, array_bytes(bytes));
    const char *difference = recipe_difference(r->arena, recipe, r->run->effects.recipe, r->node->effect->counts);
    if (difference) refuse(r, difference);
}

// Gives the passes that it has made, or 0 if there is no such file.
static int64_t open_checkpoint(Reader *r) {
    int64_t passes = 0;
    if (access(path_of(r->node->effect), F_OK) == 0 || errno != ENOENT) {
        r->file = NEW(r->arena, OpenFile);
        arena_defer(r->arena, close_file, r->file);
        check_header(r);
        passes = read_integer(r, PASSES, ENDLESS);
    }
    int64_t ends[] = {passes, -passes};
    if (!ranks_least(&r->run->program->context->ranks, ends, COUNT_OF(ends), r->arena->error)) arena_unwind(r->arena);
    if (ends[0] != -ends[1]) refuse(r, "the ranks do not all find the same file there");
    return passes;
}

void checkpoints_begin(void *argument) {
    Run *run = argument;
    Effects *effects = &run->effects;
    EACH (node, run->program->graph->nodes) {
        if (!node_is_checkpoint(node)) continue;
        if (!effects->recipe) effects->recipe = recipe_of(&effects->arena, run);
        Reader reader = {arena_scratch(&effects->arena), run, node, NULL};
        if (effects->resumes && open_checkpoint(&reader)) effects->resumed = node->effect;
        arena_free(reader.arena);
    }
}

// --- Resuming

// Kernels leave out the checks that the range of a field makes needless.
static bool is_in_range(const Array *array, Range range) {
    Extremes extremes = scalar_is_integer(array->scalar) ? array_extremes(array) : (Extremes){0};
    if (!extremes.count) return true;
    if (array->scalar == U64) return (Wide)extremes.least.u >= range.low && (Wide)extremes.most.u <= range.high;
    return extremes.least.i >= range.low && extremes.most.i <= range.high;
}

static _Noreturn void refuse_lack(const Reader *r, const char *member) {
    refuse(r, arena_format(r->arena, "it lacks '%s', which the run that made it had no use for", member));
}

typedef struct {
    Run *run;
    const Graph *graph;
    Reader reader;
    Restore restore;
    void *context;
    bool goes_on; // for another pass
} Resumption;

static void resume_field(Resumption *s, int number, bool is_read_in_pass) {
    const Reader *r = &s->reader;
    const Field *field = &s->graph->fields.items[number];
    const char *member = field_member(r->arena, s->graph, number);
    if (!has_member(r, member)) {
        if (!has_member(r, unbound_member(r->arena, member)) && (is_read_in_pass || !s->goes_on))
            refuse_lack(r, member);
        s->restore(s->context, number, NULL);
        return;
    }
    Arena *holder = arena_scratch(r->arena);
    Array *saved = read_member(r, holder, member, field->type);
    Extent extent = shape_extent(&field->shape, s->run->bindings.symbols);
    if (!extent_equal(&saved->extent, &extent) || !is_in_range(saved, field->range))
        refuse(r, arena_format(r->arena, "it is damaged: no pass can have left its '%s'", member));
    s->restore(s->context, number, saved);
    arena_free(holder);
}

static bool resume_loop(Resumption *s, const Section *loop, int64_t passes) {
    const Reader *r = &s->reader;
    Number *symbols = s->run->bindings.symbols;
    if (passes > symbols[loop->control].i) refuse(r, "it has made more passes than the loop has now");
    bool stopped = read_integer(r, STOPPED, loop->stop != NO_SYMBOL);
    s->goes_on = !stopped && passes < symbols[loop->control].i;
    symbols[loop->counter].i = passes;
    EACH (join, loop->sizes) {
        const char *member = size_member(r->arena, s->run->program->graph, join->symbol);
        if (!has_member(r, member)) refuse_lack(r, member);
        symbols[join->symbol].i = read_integer(r, member, MAX_ELEMENTS);
    }
    EACH (join, loop->joins) resume_field(s, join->field, join->sources[0] != UNBOUND_FIELD);
    EACH (history, loop->histories) resume_field(s, *history, true);
    return stopped;
}

static const Node *checkpoint_of(const Graph *graph, int section) {
    EACH (node, graph->nodes)
        if (node_is_checkpoint(node) && node->effect->loop == section) return node;
    return NULL;
}

bool checkpoint_resume(Arena *arena, Run *run, const Plan *plan, int section, Restore restore, void *context) {
    Effects *effects = &run->effects;
    const Node *node = effects->resumed ? checkpoint_of(&plan->graph, section) : NULL;
    if (!node) return false;
    Resumption s = {run, &plan->graph, {arena_scratch(arena), run, node, NULL}, restore, .context = context};
    int64_t passes = open_checkpoint(&s.reader);
    bool stopped = passes && resume_loop(&s, &plan->graph.sections.items[section], passes);
    arena_free(s.reader.arena);
    if (effects->resumed == node->effect) effects->resumed = NULL;
    return stopped;
}
