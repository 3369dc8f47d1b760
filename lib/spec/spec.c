#include "spec/spec.h"

#include "graph/graph.h"
#include "io/picture.h"
#include "spec/habits.h"

#include <ctype.h>

enum { FORMAT_VERSION = 1 };

typedef struct {
    Draft *draft;
    Arena *arena;
    FileDraft *file; // that definitions go to
    RecordSet records;
    ErrorList *errors; // NULL where the first error ends the reading
    const Document *root;
} Loader;

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define EACH_PAIR(key, map)                                                                                            \
    for (const Document *const *key = (map)->items.items; key && key < (map)->items.items + (map)->items.count;        \
         key += 2)

static Loader loader_of(Draft *draft, FileDraft *file) {
    return (Loader){.draft = draft, .arena = &draft->arena, .file = file};
}

static bool is_unbalanced(const char *text) {
    int depth = 0;
    for (; *text && depth >= 0; text++) depth += (*text == '(') - (*text == ')');
    return depth != 0;
}

static bool is_code(const char *key) {
    return name_find(KEYS("message", "print", "file", "labels", "include"), key) < 0;
}

// Whether YAML made one line of two, between two bytes of a phrase. In double quotes a backslash asks for that.
static bool is_folded_between(Phrase phrase, size_t before, size_t after) {
    const char *source = phrase.place.source->text;
    const char *start = source + phrase.offsets[before];
    const char *end = source + phrase.offsets[after];
    bool is_traced = *start == phrase.text[before] && *end == phrase.text[after];
    bool is_asked_for = source[phrase.place.offset] == '"' && memchr(start, '\\', (size_t)(end - start));
    return is_traced && !is_asked_for && start + strcspn(start, "\r\n") < end;
}

// A comment runs to the end of its line, so it would swallow any code that is folded into that line.
static void refuse_swallowed_code(Loader *l, Phrase phrase) {
    const char *text = phrase.text;
    for (const char *at = text; phrase.offsets && (at = strchr(at, '#'));) {
        const char *last = at;
        for (at++; *at && *at != '\n'; at++) {
            if (isspace((unsigned char)*at)) continue;
            bool may_start_a_line = at > last + 1 && *at != '#';
            if (may_start_a_line && is_folded_between(phrase, (size_t)(last - text), (size_t)(at - text)))
                fail_at(
                    l->arena, phrase_place(phrase, (size_t)(at - text)),
                    "YAML folds this line into the comment above it; write the block under '|', which keeps its lines");
            last = at;
        }
    }
}

static Term term_of(Loader *l, const Document *node, const char *key);

static Term keyed_term_of(Loader *l, const Document *map) {
    Term term = {.phrase = map->phrase, .listed = true, .keyed = true};
    EACH_PAIR (entry, map) {
        Term item = term_of(l, entry[1], entry[0]->phrase.text);
        item.key = entry[0]->phrase.text;
        PUSH(l->arena, term.items, item);
    }
    return term;
}

Term spec_term(Draft *draft, Phrase text, const char *key) {
    Loader loader = loader_of(draft, &draft->own);
    return term_of(&loader, document_parse(&draft->arena, text.place.source), key);
}

static Term term_of(Loader *l, const Document *node, const char *key) {
    if (!node) return (Term){0};
    bool takes_maps = same_text(key, KEY_NAMES[KEY_BORDER]) || same_text(key, KEY_NAMES[KEY_OFFSETS]) ||
                      same_text(key, KEY_NAMES[KEY_COLLECT]) || same_text(key, KEY_NAMES[KEY_CHECKPOINT]);
    if (takes_maps && node->kind == DOCUMENT_MAP) return keyed_term_of(l, node);
    Term term = {.phrase = node->phrase, .listed = node->kind == DOCUMENT_LIST};
    if (!term.listed) document_expect(l->arena, node, DOCUMENT_SCALAR, arena_format(l->arena, "'%s'", key));
    if (!term.listed && is_code(key)) refuse_swallowed_code(l, node->phrase);
    if (node->plain && node->in_flow && is_unbalanced(node->phrase.text))
        fail_at(l->arena, node->phrase.place,
                "a comma ends a value inside [...] or {...}, so quote any block that has one");
    EACH (item, node->items) PUSH(l->arena, term.items, term_of(l, *item, key));
    return term;
}

static Term member(Loader *l, const Document *map, const char *key) {
    return term_of(l, document_get(map, key), key);
}

static Phrase phrase_member(Loader *l, const Document *map, const char *key) {
    Term term = member(l, map, key);
    return term_phrase(l->arena, &term, key);
}

// A path in a spec is relative to the spec.
static const char *path_member(Loader *l, const Document *map) {
    Phrase path = phrase_member(l, map, "file");
    return path.text ? path_beside(l->arena, path.place.source->name, path.text) : NULL;
}

static const Document *section(Loader *l, const Document *root, const char *key, DocumentKind kind) {
    static const Document nothing;
    const Document *node = document_get(root, key);
    return node ? document_expect(l->arena, node, kind, arena_format(l->arena, "'%s'", key)) : &nothing;
}

// The settings under a name, which may be left empty.
static const Document *settings(Loader *l, const Document *node, const char *const *keys, const Habit *habits,
                                const char *what) {
    if (!document_is_empty(node)) document_check_keys_with_habits(l->arena, node, keys, habits, what);
    return node;
}

static void read_record(Loader *l, Phrase name, const Document *fields) {
    if (fields->kind != DOCUMENT_MAP)
        fail_at(l->arena, fields->phrase.place, "a record is a map from fields to types, such as {speed: f32}");
    RecordDraft record = {name, {.phrase = fields->phrase, .listed = true, .keyed = true}};
    EACH_PAIR (entry, fields) {
        if (document_is_empty(entry[1]))
            fail_at(l->arena, entry[0]->phrase.place, "the field '%s' needs a type", entry[0]->phrase.text);
        Term type = term_of(l, entry[1], "type");
        type.key = entry[0]->phrase.text;
        PUSH(l->arena, record.fields.items, type);
    }
    PUSH(l->arena, l->file->records, record);
}

void spec_record(Draft *draft, Phrase name, Phrase fields) {
    Loader loader = loader_of(draft, &draft->own);
    read_record(&loader, name, document_parse(&draft->arena, fields.place.source));
}

// A complex one is a list.
static Phrase param_value(Loader *l, const Document *node, const char *what) {
    if (!node || document_is_empty(node)) return (Phrase){0};
    if (node->kind != DOCUMENT_LIST || node->items.count != 2)
        return document_expect(l->arena, node, DOCUMENT_SCALAR, what)->phrase;
    const char *real = document_expect(l->arena, node->items.items[0], DOCUMENT_SCALAR, what)->phrase.text;
    const char *imaginary = document_expect(l->arena, node->items.items[1], DOCUMENT_SCALAR, what)->phrase.text;
    return (Phrase){.text = arena_format(l->arena, "[%s, %s]", real, imaginary), .place = node->phrase.place};
}

static void read_param(Loader *l, Phrase name, const Document *node) {
    ParamDraft param = {.name = name};
    if (node->kind == DOCUMENT_MAP) {
        settings(l, node, KEYS("type", "value", "const"), PARAM_HABITS, "a param");
        param.type = member(l, node, "type");
        param.constant = member(l, node, "const");
        param.value = param_value(l, document_get(node, "value"), "'value'");
    } else {
        param.value = param_value(l, node, "a param");
    }
    draft_add_param(l->draft, param);
}

static const char *const INPUT_KEYS[] = {"type", "shape", "data", "file", "table", "labels", "sample", NULL};

static void read_input(Loader *l, Phrase name, const Document *node) {
    settings(l, node, INPUT_KEYS, INPUT_HABITS, "an input");
    InputDraft input = {.name = name,
                        .type = member(l, node, "type"),
                        .shape = member(l, node, "shape"),
                        .sample = member(l, node, "sample"),
                        .labels = member(l, node, "labels"),
                        .file = path_member(l, node)};
    const Document *table = document_get(node, "table");
    if (table) input.table = spec_table(l->arena, table);
    const Document *data = document_get(node, "data");
    if (data && input.file)
        fail_at(l->arena, name.place, "the input '%s' has both 'data' and 'file'; keep one", name.text);
    if (data) input.data = inline_data(l->arena, data, &input, l->records);
    draft_add_input(l->draft, input);
}

static Term read_launch(Loader *l, const Document *node) {
    document_check_keys(l->arena, node, KEYS("block", "grid"), "'launch'");
    Term pair = {.phrase.place = node->phrase.place, .listed = true};
    PUSH(l->arena, pair.items, member(l, node, "block"));
    PUSH(l->arena, pair.items, member(l, node, "grid"));
    return pair;
}

// YAML cannot read [a[i, :], a[j, :]], so such a list may be quoted as a whole.
static Term read_views(Loader *l, const Document *node, const char *key) {
    Term term = term_of(l, node, key);
    bool is_quoted_list = !term.listed && term.phrase.text && term.phrase.text[0] == '[';
    return is_quoted_list ? term_split(l->arena, term.phrase) : term;
}

static Term read_key(Loader *l, const Document *node, Key key) {
    if (key == KEY_LAUNCH) return read_launch(l, node);
    return (key == KEY_INTO ? read_views : term_of)(l, node, KEY_NAMES[key]);
}

static void try_step(Loader *l, const Document *node, StepList *steps);

static StepList *read_inner_steps(Loader *l, const Document *step, const char *key) {
    StepList *steps = NEW(l->arena, StepList);
    const Document *list = section(l, step, key, DOCUMENT_LIST);
    EACH (item, list->items) try_step(l, *item, steps);
    return steps;
}

// A verb is suggested only to a step that has none.
static void check_step_keys(Loader *l, const Document *node) {
    const char *known[VERB_COUNT + KEY_COUNT + 1];
    int verbs = 0;
    document_expect(l->arena, node, DOCUMENT_MAP, "a step");
    EACH_PAIR (entry, node)
        if (name_find(VERB_NAMES, entry[0]->phrase.text) >= 0) known[verbs++] = entry[0]->phrase.text;
    EACH_PAIR (entry, node) {
        Phrase key = entry[0]->phrase;
        const char *advice = verbs ? NULL : habit_advice(VERB_HABITS, key.text);
        if (advice) fail_at(l->arena, key.place, "unknown verb '%s'; %s", key.text, advice);
    }
    if (!verbs) memcpy(known, VERB_NAMES, sizeof VERB_NAMES);
    memcpy(known + (verbs ? verbs : VERB_COUNT), KEY_NAMES, sizeof KEY_NAMES);
    document_check_keys_with_habits(l->arena, node, known, KEY_HABITS, "a step");
}

static void read_step(Loader *l, const Document *node, StepList *steps) {
    check_step_keys(l, node);
    StepDraft step = {.verb = VERB_COUNT};
    EACH_PAIR (entry, node) {
        const char *name = entry[0]->phrase.text;
        const Document *value = document_get(node, name);
        int verb = name_find(VERB_NAMES, name);
        int key = name_find(KEY_NAMES, name);
        if (verb >= 0 && step.verb != VERB_COUNT)
            fail_at(l->arena, entry[0]->phrase.place,
                    "a step has one verb, but this one has both '%s' and '%s'; is a '-' missing?",
                    VERB_NAMES[step.verb], name);
        if (verb >= 0) {
            step.verb = (Verb)verb;
            step.place = entry[0]->phrase.place;
            step.value = (verb == VERB_CONCAT || verb == VERB_WRITE ? read_views : term_of)(l, value, name);
        } else if (!value) {
            fail_at(l->arena, entry[0]->phrase.place, "'%s' needs a value", name);
        } else if (key == KEY_STEPS || key == KEY_ELSE) {
            step.keys[key] = (Term){.phrase.place = entry[0]->phrase.place, .listed = true};
            *(key == KEY_STEPS ? &step.steps : &step.otherwise) = read_inner_steps(l, node, name);
        } else {
            step.keys[key] = read_key(l, value, (Key)key);
        }
    }
    if (step.verb == VERB_COUNT)
        fail_at(l->arena, node->phrase.place, "this step has no verb, such as 'map' or 'reduce'");
    PUSH(l->arena, *steps, step);
    l->draft->step_count++;
}

// --- Going on after an error

typedef void (*EntryReader)(Loader *l, Phrase name, const Document *node);

// A step, or an entry of a map such as `inputs`.
typedef struct {
    Loader *loader;
    const Document *node;
    StepList *steps;
    Phrase name;
    EntryReader read_entry;
} Part;

static void read_part(void *context) {
    const Part *part = context;
    if (part->steps)
        read_step(part->loader, part->node, part->steps);
    else
        part->read_entry(part->loader, part->name, part->node);
}

// The names under a key, as far as they can be told from a node of any layout.
static Term salvage(Loader *l, const Document *node) {
    if (!node || node->kind == DOCUMENT_MAP) return (Term){0};
    if (node->kind == DOCUMENT_SCALAR) return term_split(l->arena, node->phrase);
    Term term = {.phrase.place = node->phrase.place, .listed = true};
    EACH (item, node->items)
        if ((*item)->kind != DOCUMENT_MAP) PUSH(l->arena, term.items, salvage(l, *item));
    return term;
}

static const Document *member_if_any(const Document *node, const char *key) {
    return node->kind == DOCUMENT_MAP ? document_get(node, key) : NULL;
}

static void try_step(Loader *l, const Document *node, StepList *steps) {
    if (!l->errors) {
        read_step(l, node, steps);
        return;
    }
    if (errors_try(l->errors, read_part, &(Part){l, node, .steps = steps})) return;
    StepDraft step = {.place = node->phrase.place, .is_unreadable = true};
    step.keys[KEY_INTO] = salvage(l, member_if_any(node, "into"));
    if (!l->errors->is_closed) PUSH(l->arena, *steps, step);
}

static void try_param(Loader *l, Phrase name, const Document *node) {
    if (errors_try(l->errors, read_part, &(Part){l, node, .name = name, .read_entry = read_param})) return;
    draft_add_param(l->draft, (ParamDraft){.name = name, .is_unreadable = true});
}

// An input whose shape is under some other key would have named sizes.
static void try_input(Loader *l, Phrase name, const Document *node) {
    if (errors_try(l->errors, read_part, &(Part){l, node, .name = name, .read_entry = read_input})) return;
    InputDraft input = {.name = name, .shape = salvage(l, member_if_any(node, "shape")), .is_unreadable = true};
    draft_add_input(l->draft, input);
    if (node->kind != DOCUMENT_MAP || term_given(&input.shape)) return;
    EACH_PAIR (entry, node)
        l->draft->has_lost_names |= name_find(INPUT_KEYS, entry[0]->phrase.text) < 0 && entry[1]->kind == DOCUMENT_LIST;
}

// --- Outputs

static void read_output(Loader *l, Phrase name, const Document *node) {
    settings(l, node, KEYS("file", "colormap", "range"), NULL, "an output");
    Phrase colormap = phrase_member(l, node, "colormap");
    if (colormap.text) colormap_named(l->arena, colormap);
    OutputDraft output = {.name = name, .file = path_member(l, node), .colormap = colormap.text};
    Term range = member(l, node, "range");
    if (term_given(&range)) term_interval(l->arena, &range, "range", output.range);
    draft_add_output(l->draft, output);
}

static void read_outputs(Loader *l, const Document *node) {
    if (node->kind == DOCUMENT_SCALAR) draft_add_output(l->draft, (OutputDraft){.name = node->phrase});
    if (node->kind == DOCUMENT_LIST)
        EACH (item, node->items) read_outputs(l, *item);
    if (node->kind != DOCUMENT_MAP) return;
    EACH_PAIR (entry, node) read_output(l, entry[0]->phrase, entry[1]);
}

// --- Definitions, which included files have too

static void read_constant(Loader *l, Phrase name, const Document *value) {
    if (document_is_empty(value)) fail_at(l->arena, name.place, "the constant '%s' needs a value", name.text);
    draft_add_constant(l->draft, l->file, (ConstantDraft){name, term_of(l, value, "a constant")});
}

static void read_arguments(Loader *l, const Document *node, ProcedureDraft *procedure) {
    if (node->kind == DOCUMENT_SCALAR) PUSH(l->arena, procedure->takes, (ArgumentDraft){.name = node->phrase});
    if (node->kind == DOCUMENT_LIST)
        EACH (item, node->items) read_arguments(l, *item, procedure);
    if (node->kind != DOCUMENT_MAP) return;
    EACH_PAIR (entry, node) {
        Term shape = document_is_empty(entry[1]) ? (Term){0} : term_of(l, entry[1], "a shape");
        PUSH(l->arena, procedure->takes, (ArgumentDraft){entry[0]->phrase, shape});
    }
}

void spec_arguments(Draft *draft, Phrase takes, ProcedureDraft *procedure) {
    Loader loader = loader_of(draft, &draft->own);
    read_arguments(&loader, document_parse(&draft->arena, takes.place.source), procedure);
}

static void read_procedure(Loader *l, Phrase name, const Document *node) {
    document_check_keys_with_habits(l->arena, node, KEYS("description", "takes", "steps", "gives"), PROCEDURE_HABITS,
                                    "a procedure");
    ProcedureDraft procedure = {.name = name, .gives = member(l, node, "gives")};
    const Document *takes = document_get(node, "takes");
    if (takes) read_arguments(l, takes, &procedure);
    procedure.steps = read_inner_steps(l, node, "steps");
    PUSH(l->arena, l->file->procedures, procedure);
}

static void read_definitions(Loader *l, const Document *root, const Inclusion *inclusion) {
    Term include = member(l, root, "include");
    for (int i = 0; i < term_count(&include); i++) {
        Phrase name = term_phrase(l->arena, term_item(&include, i), "include");
        spec_include(l->draft, inclusion, name);
    }
    const Document *types = section(l, root, "types", DOCUMENT_MAP);
    const Document *constants = section(l, root, "constants", DOCUMENT_MAP);
    const Document *procedures = section(l, root, "procedures", DOCUMENT_MAP);
    Phrase functions = phrase_member(l, root, "functions");
    EACH_PAIR (entry, types) read_record(l, entry[0]->phrase, entry[1]);
    EACH_PAIR (entry, constants) read_constant(l, entry[0]->phrase, entry[1]);
    EACH_PAIR (entry, procedures) read_procedure(l, entry[0]->phrase, entry[1]);
    if (functions.text) PUSH(l->arena, l->file->functions, functions);
}

// --- Files

// Before the keys, since a later version may have others.
static void check_version(Loader *l, const Document *root) {
    Term version = member(l, root, "ikra");
    int64_t number = term_given(&version) ? term_integer(l->arena, &version, "ikra") : FORMAT_VERSION;
    if (number != FORMAT_VERSION)
        fail_at(l->arena, version.phrase.place, "this spec is in format version %s, but this release reads version %d",
                version.phrase.text, FORMAT_VERSION);
}

#define DEFINITION_KEYS "ikra", "description", "include", "types", "constants", "functions", "procedures"
#define PROGRAM_KEYS "float", "accumulate", "params", "inputs", "steps", "outputs"

void spec_read_included(Draft *draft, const Document *root, const Inclusion *inclusion) {
    Loader loader = loader_of(draft, inclusion->file);
    Loader *l = &loader;
    check_version(l, document_expect(l->arena, root, DOCUMENT_MAP, "an included file"));
    EACH_PAIR (entry, root) {
        Phrase key = entry[0]->phrase;
        if (name_find(KEYS(PROGRAM_KEYS), key.text) >= 0)
            fail_at(l->arena, key.place,
                    "an included file has no '%s': it holds only types, constants, functions and procedures", key.text);
    }
    document_check_keys(l->arena, root, KEYS(DEFINITION_KEYS), "an included file");
    read_definitions(l, root, inclusion);
}

static void read_spec(void *loader) {
    Loader *l = loader;
    Draft *draft = l->draft;
    const Document *root = l->root;
    check_version(l, document_expect(l->arena, root, DOCUMENT_MAP, "a spec"));
    document_check_keys_with_habits(l->arena, root, KEYS(DEFINITION_KEYS, PROGRAM_KEYS), SPEC_HABITS, "a spec");
    draft->place = root->phrase.place;
    draft->default_float = member(l, root, "float");
    draft->accumulate = member(l, root, "accumulate");
    const Document *params = section(l, root, "params", DOCUMENT_MAP);
    const Document *inputs = section(l, root, "inputs", DOCUMENT_MAP);
    const Document *steps = section(l, root, "steps", DOCUMENT_LIST);
    const Document *outputs = document_get(root, "outputs");
    Inclusion itself = {.file = &draft->own, .path = root->phrase.place.source->name};
    read_definitions(l, root, &itself);
    l->records = spec_records(draft);
    EACH_PAIR (entry, params) try_param(l, entry[0]->phrase, entry[1]);
    EACH_PAIR (entry, inputs) try_input(l, entry[0]->phrase, entry[1]);
    EACH (step, steps->items) try_step(l, *step, &draft->steps);
    if (outputs) read_outputs(l, outputs);
}

void spec_read(Draft *draft, const Document *root) {
    ErrorList errors = {.arena = &draft->arena};
    Loader loader = loader_of(draft, &draft->own);
    loader.errors = &errors;
    loader.root = root;
    bool is_all_read = errors_try(&errors, read_spec, &loader);
    if (is_all_read && errors.failures) graph_find_errors(&errors, draft);
    errors_raise(&errors);
}
