#include "exec/effects.h"

#include "exec/checkpoints.h"
#include "exec/footprint.h"
#include "exec/split/split.h"
#include "exec/transfer.h"
#include "io/format.h"

#include <stdlib.h>

enum { LEAST_COPIED_ON_DEVICE = 1 << 20 }; // bytes; fewer come to the host at once

static bool is_first_rank(const Run *run) {
    return !run->program->context->ranks.rank;
}

// --- Copies

bool occasion_has_field(const Occasion *o, int field) {
    return o->run->split ? split_has_field(o->run->split, field) : o->run->fields[field] != NULL;
}

static Storage *present_storage(const Occasion *o, int field, int64_t count) {
    Run *run = o->run;
    Arena *arena = &o->save->arena;
    arena_unwind_unless(arena, occasion_has_field(o, field) || run_report_unbound(run, field, arena->error));
    Storage *storage =
        run->split ? split_field_for_root(run->split, field, count, arena->error) : storage_retain(run->fields[field]);
    arena_unwind_unless(arena, storage != NULL);
    return storage;
}

// The GPU can then go on at once, while the scribe fetches the copy. But the plan must not come to lack that memory.
static bool is_copied_on_device(const Occasion *o, const Array *leaf) {
    Run *run = o->run;
    size_t bytes = array_bytes(leaf);
    if (run->split || !leaf->storage->device || o->effect->kind == EFFECT_PRINT || run->effects.take) return false;
    return bytes >= LEAST_COPIED_ON_DEVICE &&
           pool_room(run->device) > (double)bytes + footprint_peak(o->plan, run->bindings.symbols, NULL, true);
}

static Array *copy_on_device(const Occasion *o, const Array *leaf) {
    Arena *arena = &o->save->arena;
    Device *device = o->run->device;
    Stream *stream = &o->run->stream;
    Storage *storage = storage_from_pool(device, array_bytes(leaf), arena->error);
    if (!storage) arena_unwind(arena);
    Array *copy = array_held(arena, array_over(storage, leaf->scalar, &leaf->extent, arena->error));
    arena_unwind_unless(arena, device->backend->copy(device, stream, copy->storage->data, leaf->storage->data,
                                                     array_bytes(leaf), arena->error) &&
                                   device->backend->wait(device, stream, arena->error));
    return copy;
}

static Array *copy_on_host(Arena *arena, const Array *leaf) {
    Array *copy = array_held(arena, array_new(leaf->scalar, &leaf->extent, arena->error));
    arena_unwind_unless(arena, !array_bytes(leaf) || array_read(leaf, copy->storage->data, arena->error));
    return copy;
}

// The field's own memory is let go at once, so that the run can use it again.
Array *occasion_copy(const Occasion *o, int field, const Extent *extent) {
    Arena *arena = &o->save->arena;
    Arena *scratch = arena_scratch(arena);
    Storage *storage = present_storage(o, field, extent_count(extent));
    const Extent *own = is_first_rank(o->run) ? extent : &(Extent){1, {0}};
    Array *leaf = array_held(scratch, array_over(storage, o->plan->graph.fields.items[field].type, own, arena->error));
    Array *copy = is_copied_on_device(o, leaf) ? copy_on_device(o, leaf) : copy_on_host(arena, leaf);
    arena_free(scratch);
    return copy;
}

static Array *copy_fields(const Occasion *o, const Type *type, const int *fields, const Extent *extent) {
    Arena *arena = &o->save->arena;
    if (type->kind == TYPE_SCALAR) return occasion_copy(o, *fields, extent);
    Array *whole = array_held(arena, array_new_like(type, extent, arena->error));
    for (int i = 0; i < type->count; fields += type->fields[i++]->leaves)
        whole->fields[i] = array_retain(copy_fields(o, type->fields[i], fields, extent));
    return whole;
}

static Array *copy_view(const Occasion *o, const View *view) {
    Extent extent = shape_extent(&view->shape, o->run->bindings.symbols);
    return copy_fields(o, view->type, view->fields, &extent);
}

// --- Text

static void add_value(Text *text, const Array *value, int width) {
    if (width && !value->extent.rank && value->kind == TYPE_SCALAR && scalar_is_integer(value->scalar))
        text_put(text, number_format_padded(value->scalar, array_get(value, 0), width).text);
    else
        array_print_briefly(text, value);
}

static const char *fill_in(const Occasion *o) {
    Text text = {.arena = &o->save->arena};
    EACH (fragment, o->effect->text) {
        text_put(&text, fragment->text);
        const Array *value = fragment->value.name ? copy_view(o, &fragment->value.view) : NULL;
        if (value && is_first_rank(o->run)) add_value(&text, value, fragment->width);
    }
    return text_string(&text);
}

const char *effect_model_path(Arena *arena, const Effect *effect) {
    Text text = {.arena = arena};
    EACH (fragment, effect->text) text_add(&text, "%s%s", fragment->text, fragment->value.name ? "0" : "");
    return text_string(&text);
}

// --- One effect

void occasion_save(const Occasion *o, const char *name, Array *array) {
    Save *save = o->save;
    if (!is_first_rank(o->run)) return;
    PUSH(&save->arena, save->outputs,
         (Output){name, o->text, array_type(&save->arena, array), array->extent, o->effect->picture,
                  .is_one_file = true});
    PUSH(&save->arena, save->arrays, array);
}

static bool is_taken(const Occasion *o, const char *name, Array *array) {
    const Effects *effects = &o->run->effects;
    if (!effects->take || !is_first_rank(o->run)) return false;
    if (effects->take(effects->take_context, name, o->text, array_retain(array))) return true;
    array_release(array);
    return false;
}

static void meet_occasion(void *occasion) {
    Occasion *o = occasion;
    Run *run = o->run;
    const Effects *effects = &run->effects;
    EffectKind kind = o->effect->kind;
    o->text = fill_in(o);
    if (kind == EFFECT_PRINT && effects->print && is_first_rank(run)) effects->print(effects->print_context, o->text);
    if (kind == EFFECT_CHECKPOINT) checkpoint_gather(o);
    EACH (named, o->effect->arrays) {
        Array *array = copy_view(o, &named->view);
        if (!is_taken(o, named->name, array)) occasion_save(o, named->name, array);
    }
    if (o->save->outputs.count && effects->protect)
        o->save->protection = effects->protect(&o->save->arena, run->program, kind == EFFECT_CHECKPOINT);
}

// A checkpoint comes at the end of its pass.
static bool is_due(const Run *run, const Graph *graph, const Effect *effect) {
    if (!effect->is_periodic) return true;
    const Number *symbols = run->bindings.symbols;
    const Section *loop = &graph->sections.items[effect->loop];
    bool is_at_end = effect->kind == EFFECT_CHECKPOINT;
    int64_t finished = is_at_end ? graph_pass_outcome(graph, loop, symbols).passes : symbols[loop->counter].i;
    return finished % MAX(dim_value(effect->period, symbols), 1) == 0;
}

static bool hand_to_scribe(Effects *effects, Save *save, Error *error) {
    if (!effects->scribe) effects->scribe = scribe_new(error);
    if (effects->scribe)
        scribe_add(effects->scribe, save);
    else
        save_free(save);
    return effects->scribe != NULL;
}

bool effect_carry_out(Run *run, const Plan *plan, const Node *node, Error *error) {
    Effects *effects = &run->effects;
    if (run->forgets || effects->resumed || !is_due(run, &plan->graph, node->effect)) return true;
    if (effects->reached++ < effects->done) return true;
    if (effects->scribe && !scribe_await(effects->scribe, node->effect, error)) return false;
    Save *save = calloc(1, sizeof *save);
    if (!save) return error_no_memory(error);
    save->step = node->effect;
    save->unfinished = &run->program->context->unfinished;
    bool ok = arena_try(&save->arena, error, meet_occasion, &(Occasion){run, plan, node->effect, .save = save});
    effects->done += ok;
    if (ok && save->outputs.count) return hand_to_scribe(effects, save, error);
    save_free(save);
    return ok;
}

// --- An execution

// A run that resumes a second time does so from its latest checkpoint, and so meets other effects.
void effects_begin(Run *run) {
    Effects *effects = &run->effects;
    effects->reached = 0;
    effects->resumed = NULL;
    if (effects->resumes) effects->done = 0;
    if (run->program->graph->has_effects && !run->forgets)
        arena_unwind_unless(&run->arena, arena_try(&effects->arena, run->arena.error, checkpoints_begin, run));
}

bool effects_end(Run *run, Error *error) {
    Effects *effects = &run->effects;
    bool ok = !effects->scribe || scribe_finish(effects->scribe, error);
    effects->scribe = NULL;
    effects->recipe = NULL;
    arena_free(&effects->arena);
    return ok;
}
