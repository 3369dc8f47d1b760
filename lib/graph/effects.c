// write, print, and a loop's checkpoint. Each is a node that computes nothing, and that the host carries out.
#include "graph/checker.h"

#include "io/extensions.h"
#include "support/destination.h"

static void add_effect(Checker *c, const Effect *effect, const char *name, Place place) {
    Node node = {NODE_EFFECT, full_name(c, name), place, .body = ir_begin(c->arena)->function, .always_runs = true};
    node.effect = CLONE(c->arena, Effect, effect, 1);
    graph_add_node(c->arena, c->graph, node);
    c->graph->has_effects = true;
}

// --- When

static Dim check_period(Checker *c, const Term *every) {
    Phrase phrase = term_phrase(c->arena, every, "every");
    Dim period = check_size(c, phrase);
    if (period.symbol != NO_SYMBOL && c->graph->symbols.items[period.symbol].awaits.count)
        fail_at(c->arena, phrase.place,
                "'every' has to follow from params, sizes and constants; to go by a value, put the step in an 'if'");
    Builder *b = ir_begin(c->arena);
    Inst *passes = ir_dim(b, period);
    require(c, b, ir_binary(b, IR_LT, ir_int(b, I64, 0), passes), passes,
            (Site){phrase.place, "'every' must be at least 1, not {value}", .limit = dim_constant(0)});
    return period;
}

// Tells the loops around an effect which of their passes it needs.
static void check_timing(Checker *c, Effect *effect, const Term *every) {
    LoopEffects *loop = c->progress.loop;
    if (term_given(every)) {
        if (!loop) fail_at(c->arena, every->phrase.place, "'every' counts the passes of a loop, and this is in none");
        effect->is_periodic = true;
        effect->period = check_period(c, every);
        effect->loop = loop->section;
        PUSH(c->arena, loop->periods, effect->period);
        loop = loop->outer;
    }
    for (; loop; loop = loop->outer) loop->needs_every_pass = true;
}

static bool is_muted(const Checker *c) {
    return c->progress.loop && c->progress.loop->is_quiet;
}

// --- What

static View as_caller_sees(Checker *c, Phrase name) {
    View view = strchr(name.text, '[') ? *find_array(c, name) : named_value(c, name);
    return pair_parts(c, &(NamedView){name.text, name.place, view});
}

static Template check_template(Checker *c, Phrase phrase, bool (*has_value)(void *context, Phrase name)) {
    Template fragments = split_template(c->arena, phrase, has_value, c);
    EACH (fragment, fragments) {
        NamedView *value = &fragment->value;
        if (value->name) value->view = as_caller_sees(c, (Phrase){value->name, value->place, NULL});
    }
    return fragments;
}

static bool is_known_name(void *checker, Phrase name) {
    Checker *c = checker;
    if (find_binding(c->environment, name.text)) return true;
    refuse_absent_name(c->arena, c->environment, name.text, name.place);
    return false;
}

static bool is_any_name(UNUSED void *checker, UNUSED Phrase name) {
    return true;
}

View check_print(Step *step) {
    Checker *c = step->checker;
    if (is_muted(c)) return (View){0};
    Phrase line = term_phrase(c->arena, &step->draft->value, "print");
    size_t length = strlen(line.text);
    if (length && line.text[length - 1] == '\n') line.text = arena_substring(c->arena, line.text, length - 1);
    Effect effect = {EFFECT_PRINT, .text = check_template(c, line, is_known_name)};
    check_timing(c, &effect, &step->keys[KEY_EVERY]);
    add_effect(c, &effect, "print", step->draft->place);
    return (View){0};
}

// --- Files

// A path in a spec is relative to the spec.
static void place_beside_spec(Checker *c, Template *path, Phrase written) {
    const char *folder = path_beside(c->arena, written.place.source->name, "");
    if (written.text[0] != '/') path->items[0].text = arena_format(c->arena, "%s%s", folder, path->items[0].text);
}

// No number has a slash or is all dots, so none can lead to another folder.
static Template check_path(Checker *c, Phrase written) {
    Template path = check_template(c, written, is_any_name);
    EACH (fragment, path) {
        const NamedView *value = &fragment->value;
        if (!value->name) continue;
        const Type *type = value->view.type;
        if (value->view.shape.rank || type->kind != TYPE_SCALAR || scalar_is_complex(type->scalar))
            fail_at(c->arena, value->place,
                    "only a single number can be part of a file's name, and '%s' is %s of rank %d", value->name,
                    type_text(c->arena, type), value->view.shape.rank);
    }
    place_beside_spec(c, &path, written);
    return path;
}

static Picture check_picture(Step *step) {
    Phrase colormap = term_phrase(step->arena, &step->keys[KEY_COLORMAP], "colormap");
    Picture picture = {colormap.text ? colormap_named(step->arena, colormap) : COLORMAP_DEFAULT, .range = {0}};
    if (term_given(&step->keys[KEY_RANGE])) term_interval(step->arena, &step->keys[KEY_RANGE], "range", picture.range);
    return picture;
}

static NamedViewVec check_written_arrays(Checker *c, const Term *names) {
    NamedViewVec arrays = {0};
    NameTable earlier = {0};
    for (int i = 0; i < term_count(names); i++) {
        Phrase name = term_phrase(c->arena, term_item(names, i), "write");
        if (!name_table_add(c->arena, &earlier, name.text, 0))
            fail_at(c->arena, name.place, "'%s' is repeated", name.text);
        PUSH(c->arena, arrays, (NamedView){name.text, name.place, as_caller_sees(c, name)});
    }
    if (!arrays.count) fail_at(c->arena, names->phrase.place, "'write' needs the name of an array");
    return arrays;
}

View check_write(Step *step) {
    Checker *c = step->checker;
    if (is_muted(c)) return (View){0};
    Phrase file = term_phrase(c->arena, &step->keys[KEY_FILE], "file");
    Effect effect = {EFFECT_WRITE, .arrays = check_written_arrays(c, &step->draft->value)};
    effect.text = check_path(c, file);
    effect.picture = check_picture(step);
    if (effect.arrays.count > 1 && format_of(file.text) != NPZ && format_of(file.text) != HDF5)
        fail_at(c->arena, file.place, "only a .npz or a .h5 holds several arrays; or give each a 'write' of its own");
    check_timing(c, &effect, &step->keys[KEY_EVERY]);
    add_effect(c, &effect, "write", step->draft->place);
    return (View){0};
}

// --- Checkpoints

static const Term *checkpoint_member(Checker *c, const Term *checkpoint, const char *key) {
    EACH (item, checkpoint->items)
        if (item->key && same_text(item->key, key)) return item;
    fail_at(c->arena, checkpoint->phrase.place, "'checkpoint' needs '%s', as in {file: state.npz, every: 1000}", key);
}

static void refuse_shared_file(Checker *c, const char *path, Place place) {
    EACH (node, c->graph->nodes)
        if (node_is_checkpoint(node) && same_text(node->effect->text.items[0].text, path))
            fail_at(c->arena, place, "an earlier loop has its checkpoint in this file; each needs one of its own");
}

const Effect *check_checkpoint(Checker *c, const StepDraft *loop) {
    const Term *term = &loop->keys[KEY_CHECKPOINT];
    if (!term_given(term)) return NULL;
    if (c->depth > 1)
        fail_at(c->arena, term->phrase.place, "only a loop that is in no other loop or branch can have a checkpoint");
    static const char *const keys[] = {"file", "every", NULL};
    EACH (item, term->items)
        if (item->key && name_find(keys, item->key) < 0)
            fail_at(c->arena, item->phrase.place, "'checkpoint' takes 'file' and 'every', not '%s'", item->key);
    Phrase file = term_phrase(c->arena, checkpoint_member(c, term, "file"), "file");
    if (format_of(file.text) != NPZ) fail_at(c->arena, file.place, "a checkpoint is a .npz, so its name ends in that");
    Effect effect = {EFFECT_CHECKPOINT, .counts = params_that_only_count(c, loop)};
    PUSH(c->arena, effect.text, (TemplatePart){.text = file.text});
    place_beside_spec(c, &effect.text, file);
    refuse_shared_file(c, effect.text.items[0].text, file.place);
    check_timing(c, &effect, checkpoint_member(c, term, "every"));
    return CLONE(c->arena, Effect, &effect, 1);
}

static bool holds_union(const Type *type) {
    bool holds = type->kind == TYPE_UNION;
    for (int i = 0; i < type->count; i++) holds |= holds_union(type->fields[i]);
    return holds;
}

// An absent member of a union comes back from the file as 0.
void add_checkpoint(Checker *c, Effect checkpoint, const StepDraft *loop, const Binding *state, int count) {
    for (int number = 0; number < count; number++) {
        const Binding *binding = &state[number];
        if (!holds_union(binding->view.type)) continue;
        PUSH(c->arena, checkpoint.with_unions, binding->view);
        for (int i = 0; i < binding->view.type->leaves; i++) {
            Range *range = &c->graph->fields.items[binding->view.fields[i]].range;
            *range = range_union(*range, (Range){0, 0});
        }
    }
    add_effect(c, &checkpoint, "checkpoint", loop->keys[KEY_CHECKPOINT].phrase.place);
}
