#include "graph/draft.h"

#include "support/basics.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

const char *const VERB_NAMES[VERB_COUNT + 1] = {"map",    "zip",     "reshape", "concat", "stencil", "reduce", "scan",
                                                "select", "scatter", "sort",    "fft",    "assert",  "write",  "print",
                                                "call",   "repeat",  "while",   "if",     NULL};
const char *const KEY_NAMES[KEY_COUNT + 1] = {
    "into",       "shape",   "index",    "type",     "stack", "keep",       "launch",    "op",      "commutative",
    "accumulate", "axis",    "keepdims", "init",     "where", "segments",   "exclusive", "restart", "reverse",
    "sequential", "at",      "bins",     "onto",     "by",    "descending", "first",     "inverse", "real",
    "length",     "message", "file",     "colormap", "range", "every",      "over",      "border",  "offsets",
    "checkpoint", "collect", "counter",  "until",    "steps", "else",       NULL};

Draft *draft_new(void) {
    Draft *draft = calloc(1, sizeof *draft);
    if (draft) draft->references = 1;
    return draft;
}

Draft *draft_retain(Draft *draft) {
    draft->references++;
    return draft;
}

void draft_release(Draft *draft) {
    if (!draft || --draft->references) return;
    EACH (input, draft->inputs) {
        array_release(input->data);
        array_release(input->model);
    }
    arena_free(&draft->arena);
    free(draft);
}

Phrase draft_phrase(Draft *draft, const char *name, const char *text) {
    if (!text) return (Phrase){0};
    Source source = {arena_string(&draft->arena, name), arena_string(&draft->arena, text), .length = strlen(text)};
    return (Phrase){.text = source.text, .place.source = CLONE(&draft->arena, Source, &source, 1)};
}

Phrase phrase_part(Arena *arena, Phrase phrase, size_t start, size_t end) {
    while (start < end && isspace((unsigned char)phrase.text[start])) start++;
    while (start < end && isspace((unsigned char)phrase.text[end - 1])) end--;
    return (Phrase){.text = arena_substring(arena, phrase.text + start, end - start),
                    .place = phrase_place(phrase, start),
                    .offsets = phrase.offsets ? phrase.offsets + start : NULL};
}

size_t item_end(const char *text, size_t at) {
    for (int depth = 0; text[at]; at++) {
        depth += (text[at] == '(' || text[at] == '[') - (text[at] == ')' || text[at] == ']');
        if (depth < 0 || (depth == 0 && text[at] == ',')) break;
    }
    return at;
}

static bool wholly_bracketed(const char *text) {
    if (text[0] != '[') return false;
    size_t at = item_end(text, 1);
    while (text[at] == ',') at = item_end(text, at + 1);
    return text[at] == ']' && !text[at + 1];
}

Term term_split(Arena *arena, Phrase phrase) {
    if (!phrase.text) return (Term){0};
    phrase = phrase_part(arena, phrase, 0, strlen(phrase.text));
    bool bracketed = wholly_bracketed(phrase.text);
    if (bracketed) phrase = phrase_part(arena, phrase, 1, strlen(phrase.text) - 1);
    if (!bracketed && phrase.text[item_end(phrase.text, 0)] != ',') return (Term){.phrase = phrase};
    Term list = {.phrase.place = phrase.place, .listed = true};
    for (size_t at = 0; phrase.text[at];) {
        size_t end = item_end(phrase.text, at);
        if (phrase.text[end] != ',') end += strlen(phrase.text + end);
        PUSH(arena, list.items, (Term){.phrase = phrase_part(arena, phrase, at, end)});
        at = end + (phrase.text[end] == ',');
    }
    return list;
}

static _Noreturn void fail_unknown(Draft *draft, const char *kind, const Suggestion *suggestion) {
    fail(&draft->arena, STATUS_USAGE, "there is no %s '%s'%s", kind, suggestion->unknown,
         suggestion_hint(suggestion).text);
}

void draft_add_constant(Draft *draft, FileDraft *file, ConstantDraft constant) {
    PUSH(&draft->arena, file->constants, constant);
    name_table_add(&draft->arena, &file->constant_numbers, constant.name.text, file->constants.count - 1);
}

const ConstantDraft *draft_constant(const Draft *draft, const char *name) {
    for (int number = 0; number < draft_file_count(draft); number++) {
        const FileDraft *file = draft_file(draft, number);
        int constant = name_table_find(&file->constant_numbers, name);
        if (constant != NO_NAME && !file->is_standard) return &file->constants.items[constant];
    }
    return NULL;
}

void draft_add_param(Draft *draft, ParamDraft param) {
    PUSH(&draft->arena, draft->params, param);
    name_table_add(&draft->arena, &draft->param_numbers, param.name.text, draft->params.count - 1);
}

// NULL for an entry of a shape that names no size.
static const char *size_name(const Term *shape, int axis) {
    const char *entry = term_item(shape, axis)->phrase.text;
    return entry && !isdigit((unsigned char)entry[0]) ? entry : NULL;
}

void draft_add_input(Draft *draft, InputDraft input) {
    PUSH(&draft->arena, draft->inputs, input);
    array_retain(input.data);
    name_table_add(&draft->arena, &draft->input_numbers, input.name.text, draft->inputs.count - 1);
    for (int axis = 0; axis < term_count(&input.shape); axis++) {
        const char *name = size_name(&input.shape, axis);
        if (name) name_table_add(&draft->arena, &draft->size_names, name, 0);
    }
}

void draft_add_output(Draft *draft, OutputDraft output) {
    PUSH(&draft->arena, draft->outputs, output);
    name_table_add(&draft->arena, &draft->output_numbers, output.name.text, draft->outputs.count - 1);
}

InputDraft *draft_input(Draft *draft, const char *name) {
    int number = name_table_find(&draft->input_numbers, name);
    if (number != NO_NAME) return &draft->inputs.items[number];
    Suggestion suggestion = {.unknown = name};
    EACH (input, draft->inputs) suggestion_offer(&suggestion, input->name.text);
    fail_unknown(draft, "input", &suggestion);
}

OutputDraft *draft_output(Draft *draft, const char *name) {
    int number = name_table_find(&draft->output_numbers, name);
    if (number != NO_NAME) return &draft->outputs.items[number];
    Suggestion suggestion = {.unknown = name};
    EACH (output, draft->outputs) suggestion_offer(&suggestion, output->name.text);
    fail_unknown(draft, "output", &suggestion);
}

void draft_give_data(InputDraft *input, Array *data) {
    array_release(input->data);
    input->data = data;
    input->source = NULL;
}

bool draft_has_size(const Draft *draft, const char *name) {
    return name_table_find(&draft->size_names, name) != NO_NAME;
}

static _Noreturn void fail_unknown_setting(Draft *draft, const char *name) {
    Suggestion suggestion = {.unknown = name};
    EACH (param, draft->params) suggestion_offer(&suggestion, param->name.text);
    EACH (input, draft->inputs) {
        for (int axis = 0; axis < term_count(&input->shape); axis++) {
            const char *size = size_name(&input->shape, axis);
            if (size) suggestion_offer(&suggestion, size);
        }
    }
    fail_unknown(draft, "param or size", &suggestion);
}

void draft_set(Draft *draft, const char *name, const char *value) {
    Phrase setting = {.text = value ? arena_string(&draft->arena, value) : NULL};
    int number = name_table_find(&draft->param_numbers, name);
    if (number != NO_NAME)
        draft->params.items[number].setting = setting;
    else if (draft_constant(draft, name))
        fail(&draft->arena, STATUS_USAGE, "'%s' is a constant, and cannot be set; make it a param", name);
    else if (!draft_has_size(draft, name))
        fail_unknown_setting(draft, name);
    else if (value)
        draft_add_param(draft, (ParamDraft){.name.text = arena_string(&draft->arena, name), .setting = setting});
}

const char *target_name(Arena *arena, Phrase target) {
    return phrase_part(arena, target, 0, strcspn(target.text, "[")).text;
}

Phrase term_phrase(Arena *arena, const Term *term, const char *key) {
    if (term->listed) fail_at(arena, term->phrase.place, "'%s' takes one value here, not a list", key);
    return term->phrase;
}

bool term_bool(Arena *arena, const Term *term, const char *key) {
    const char *text = term_phrase(arena, term, key).text;
    if (text && strcasecmp(text, "true") != 0 && strcasecmp(text, "false") != 0)
        fail_at(arena, term->phrase.place, "'%s' must be true or false, not '%s'", key, text);
    return text && strcasecmp(text, "true") == 0;
}

int64_t term_integer(Arena *arena, const Term *term, const char *key) {
    Scalar type;
    Number value;
    if (!number_parse(term_phrase(arena, term, key).text, &type, &value) || type != I64)
        fail_at(arena, term->phrase.place, "'%s' must be an integer, not '%s'", key, term->phrase.text);
    return value.i;
}

void term_interval(Arena *arena, const Term *term, const char *key, double ends[2]) {
    bool ok = term_count(term) == 2;
    for (int i = 0; ok && i < 2; i++) {
        Scalar type;
        Number value;
        ok = number_parse(term_phrase(arena, term_item(term, i), key).text, &type, &value);
        ends[i] = ok ? number_cast(F64, type, value).f : 0;
    }
    if (!ok || !isfinite(ends[1] - ends[0]) || ends[0] >= ends[1])
        fail_at(arena, term->phrase.place, "'%s' must be [low, high]: two finite numbers, the first the smaller", key);
}

Colormap colormap_named(Arena *arena, Phrase name) {
    int number = name_find(COLORMAP_NAMES, name.text);
    if (number < 0)
        fail_at(arena, name.place, "unknown colormap '%s'; the colormaps are gray, heat and diverging", name.text);
    return (Colormap)(COLORMAP_GRAY + number);
}

const Type *term_type(Arena *arena, const Term *term, RecordSet records) {
    if (!term->listed) return term_given(term) ? type_parse(arena, term->phrase, records) : NULL;
    if (!term->items.count) fail_at(arena, term->phrase.place, "a tuple type cannot be empty");
    TypeVec fields = {0};
    EACH (item, term->items) PUSH(arena, fields, term_type(arena, item, records));
    return type_checked(arena, type_tuple(arena, fields.items, fields.count), term->phrase.place);
}

void refuse_second_definition(Arena *arena, Phrase name, Place first) {
    fail_at(arena, name.place, "'%s' is defined twice: the name is already taken at %s", name.text,
            place_text(arena, first));
}
