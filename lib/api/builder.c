// Builders: making them, and their declarations. Steps are in steps.c.
#include "api/api.h"

#include "graph/requests.h"
#include "io/files.h"
#include "spec/spec.h"

#include <stdlib.h>

// The arguments of whichever call is in hand.
typedef struct {
    Draft *draft;
    const char *name, *type, *text;
    bool constant;
    Array *data;
    ikra_save_options *save;
} Call;

static ikra_status perform(ikra_builder *builder, void (*change)(void *), Call call, ikra_error **error) {
    USE_STANDARD_FLOATS();
    Error failure;
    call.draft = builder->draft;
    return api_result(arena_try(&call.draft->arena, &failure, change, &call), &failure, error);
}

static ikra_status make_builder(void (*fill)(void *), Call call, ikra_builder **builder, ikra_error **error) {
    ikra_builder *made = calloc(1, sizeof *made);
    if (made) made->draft = draft_new();
    Error failure;
    if (!made || !made->draft) {
        free(made);
        return api_result(error_no_memory(&failure), &failure, error);
    }
    ikra_status status = fill ? perform(made, fill, call, error) : IKRA_OK;
    if (status == IKRA_OK)
        *builder = made;
    else
        ikra_builder_free(made);
    return status;
}

ikra_status ikra_builder_new(ikra_builder **builder, ikra_error **error) {
    REQUIRE(builder != NULL);
    return make_builder(NULL, (Call){0}, builder, error);
}

static void load_spec(void *argument) {
    const Call *call = argument;
    spec_read(call->draft, document_read(&call->draft->arena, call->name));
}

ikra_status ikra_builder_load(const char *path, ikra_builder **builder, ikra_error **error) {
    REQUIRE(path != NULL && builder != NULL);
    return make_builder(load_spec, (Call){.name = path}, builder, error);
}

static void parse_spec(void *argument) {
    const Call *call = argument;
    spec_read(call->draft,
              document_parse(&call->draft->arena, draft_phrase(call->draft, call->name, call->text).place.source));
}

ikra_status ikra_builder_parse(const char *name, const char *text, ikra_builder **builder, ikra_error **error) {
    REQUIRE(text != NULL && builder != NULL);
    return make_builder(parse_spec, (Call){.name = name ? name : "<spec>", .text = text}, builder, error);
}

void ikra_builder_free(ikra_builder *builder) {
    if (builder) draft_release(builder->draft);
    free(builder);
}

// --- Declarations

static Phrase phrase(const Call *call, const char *what, const char *text) {
    return draft_phrase(call->draft, arena_format(&call->draft->arena, "<%s of %s>", what, call->name), text);
}

static void set_float(void *argument) {
    const Call *call = argument;
    call->draft->default_float = (Term){.phrase = draft_phrase(call->draft, "<float>", call->type)};
}

ikra_status ikra_builder_float(ikra_builder *builder, ikra_type type, ikra_error **error) {
    REQUIRE(builder != NULL && (type == IKRA_F32 || type == IKRA_F64));
    return perform(builder, set_float, (Call){.type = scalar_name((Scalar)type)}, error);
}

static void set_accumulate(void *argument) {
    const Call *call = argument;
    call->draft->accumulate = (Term){.phrase = draft_phrase(call->draft, "<accumulate>", call->type)};
}

ikra_status ikra_builder_accumulate(ikra_builder *builder, ikra_type type, ikra_error **error) {
    REQUIRE(builder != NULL && (type == IKRA_F32 || type == IKRA_F64));
    return perform(builder, set_accumulate, (Call){.type = scalar_name((Scalar)type)}, error);
}

// The call's text is a YAML map, which may lack its braces.
static Phrase map_phrase(const Call *call, const char *what) {
    bool has_braces = call->text[strspn(call->text, " \n")] == '{';
    return phrase(call, what, has_braces ? call->text : arena_format(&call->draft->arena, "{%s}", call->text));
}

static void add_record(void *argument) {
    const Call *call = argument;
    spec_record(call->draft, phrase(call, "name", call->name), map_phrase(call, "fields"));
}

ikra_status ikra_builder_record(ikra_builder *builder, const char *name, const char *fields, ikra_error **error) {
    REQUIRE(builder != NULL && name != NULL && fields != NULL);
    return perform(builder, add_record, (Call){.name = name, .text = fields}, error);
}

static void add_param(void *argument) {
    const Call *call = argument;
    ParamDraft param = {.name = phrase(call, "name", call->name),
                        .value = phrase(call, "value", call->text),
                        .type.phrase = phrase(call, "type", call->type),
                        .constant.phrase.text = call->constant ? "true" : NULL};
    draft_add_param(call->draft, param);
}

ikra_status ikra_builder_param(ikra_builder *builder, const char *name, const char *type, const char *value,
                               bool constant, ikra_error **error) {
    REQUIRE(builder != NULL && name != NULL);
    return perform(builder, add_param, (Call){.name = name, .type = type, .text = value, .constant = constant}, error);
}

static void add_input(void *argument) {
    const Call *call = argument;
    InputDraft input = {.name = phrase(call, "name", call->name),
                        .type.phrase = phrase(call, "type", call->type),
                        .shape = term_split(&call->draft->arena, phrase(call, "shape", call->text))};
    draft_add_input(call->draft, input);
}

ikra_status ikra_builder_input(ikra_builder *builder, const char *name, const char *type, const char *shape,
                               ikra_error **error) {
    REQUIRE(builder != NULL && name != NULL);
    return perform(builder, add_input, (Call){.name = name, .type = type, .text = shape}, error);
}

// From an array, or else from the file that `text` names.
static void give_data(void *argument) {
    const Call *call = argument;
    Arena *arena = &call->draft->arena;
    InputDraft *input = draft_input(call->draft, call->name);
    if (call->data)
        draft_give_data(input, array_retain(call->data));
    else if (!spec_read_input(call->draft, input, call->text, arena->error))
        arena_unwind(arena);
}

ikra_status ikra_builder_data(ikra_builder *builder, const char *input, ikra_array *data, ikra_error **error) {
    REQUIRE(builder != NULL && input != NULL && data != NULL && !ikra_array_on_device(data));
    return perform(builder, give_data, (Call){.name = input, .data = data}, error);
}

static void give_model(void *argument) {
    const Call *call = argument;
    Arena *arena = &call->draft->arena;
    InputDraft *input = draft_input(call->draft, call->name);
    Array *model = call->data ? array_outline(call->data, arena->error) : NULL;
    if (call->data && !model) arena_unwind(arena);
    array_release(input->model);
    input->model = model;
}

ikra_status ikra_builder_input_like(ikra_builder *builder, const char *input, ikra_array *model, ikra_error **error) {
    REQUIRE(builder != NULL && input != NULL);
    return perform(builder, give_model, (Call){.name = input, .data = model}, error);
}

ikra_status ikra_builder_input_file(ikra_builder *builder, const char *input, const char *path, ikra_error **error) {
    REQUIRE(builder != NULL && input != NULL && path != NULL);
    return perform(builder, give_data, (Call){.name = input, .text = path}, error);
}

ikra_status ikra_builder_map_files(ikra_builder *builder, ikra_error **error) {
    REQUIRE(builder != NULL);
    builder->draft->maps_files = true;
    return IKRA_OK;
}

static void set_sample(void *argument) {
    const Call *call = argument;
    InputDraft *input = draft_input(call->draft, call->name);
    input->sample = term_split(&call->draft->arena, phrase(call, "sample", call->text));
}

ikra_status ikra_builder_sample(ikra_builder *builder, const char *input, const char *range, ikra_error **error) {
    REQUIRE(builder != NULL && input != NULL && range != NULL);
    return perform(builder, set_sample, (Call){.name = input, .text = range}, error);
}

static void set_labels(void *argument) {
    const Call *call = argument;
    InputDraft *input = draft_input(call->draft, call->name);
    input->labels = term_split(&call->draft->arena, phrase(call, "labels", call->text));
}

ikra_status ikra_builder_labels(ikra_builder *builder, const char *input, const char *labels, ikra_error **error) {
    REQUIRE(builder != NULL && input != NULL && labels != NULL);
    return perform(builder, set_labels, (Call){.name = input, .text = labels}, error);
}

static void set_table(void *argument) {
    const Call *call = argument;
    Arena *arena = &call->draft->arena;
    InputDraft *input = draft_input(call->draft, call->name);
    input->table = spec_table(arena, document_parse(arena, map_phrase(call, "table").place.source));
}

ikra_status ikra_builder_table(ikra_builder *builder, const char *input, const char *layout, ikra_error **error) {
    REQUIRE(builder != NULL && input != NULL && layout != NULL);
    return perform(builder, set_table, (Call){.name = input, .text = layout}, error);
}

static void set_value(void *argument) {
    const Call *call = argument;
    draft_set(call->draft, call->name, call->text);
}

ikra_status ikra_builder_set(ikra_builder *builder, const char *name, const char *value, ikra_error **error) {
    REQUIRE(builder != NULL && name != NULL);
    return perform(builder, set_value, (Call){.name = name, .text = value}, error);
}

static void add_functions(void *argument) {
    const Call *call = argument;
    PUSH(&call->draft->arena, call->draft->own.functions, draft_phrase(call->draft, "<functions>", call->text));
}

ikra_status ikra_builder_functions(ikra_builder *builder, const char *text, ikra_error **error) {
    REQUIRE(builder != NULL && text != NULL);
    return perform(builder, add_functions, (Call){.text = text}, error);
}

static void add_constant(void *argument) {
    const Call *call = argument;
    ConstantDraft constant = {phrase(call, "name", call->name), {.phrase = phrase(call, "value", call->text)}};
    draft_add_constant(call->draft, &call->draft->own, constant);
}

ikra_status ikra_builder_constant(ikra_builder *builder, const char *name, const char *block, ikra_error **error) {
    REQUIRE(builder != NULL && name != NULL && block != NULL);
    return perform(builder, add_constant, (Call){.name = name, .text = block}, error);
}

static void add_include(void *argument) {
    const Call *call = argument;
    Inclusion builder = {.file = &call->draft->own, .path = ""};
    spec_include(call->draft, &builder, draft_phrase(call->draft, "<include>", call->name));
}

ikra_status ikra_builder_include(ikra_builder *builder, const char *path, ikra_error **error) {
    REQUIRE(builder != NULL && path != NULL);
    int included = builder->draft->included.count;
    ikra_status status = perform(builder, add_include, (Call){.name = path}, error);
    if (status != IKRA_OK) builder->draft->included.count = included; // some that it names may have been read
    return status;
}

// --- Outputs

static void add_output(void *argument) {
    const Call *call = argument;
    draft_add_output(call->draft, (OutputDraft){.name = draft_phrase(call->draft, "<output>", call->name)});
}

ikra_status ikra_builder_output(ikra_builder *builder, const char *name, ikra_error **error) {
    REQUIRE(builder != NULL && name != NULL);
    return perform(builder, add_output, (Call){.name = name}, error);
}

static void set_output_file(void *argument) {
    const Call *call = argument;
    const char *path = arena_string(&call->draft->arena, call->text);
    draft_request_output(call->draft, call->name)->file = path;
}

ikra_status ikra_builder_output_file(ikra_builder *builder, const char *output, const char *path, ikra_error **error) {
    REQUIRE(builder != NULL && output != NULL && path != NULL);
    return perform(builder, set_output_file, (Call){.name = output, .text = path}, error);
}

static void set_picture(void *argument) {
    const Call *call = argument;
    OutputDraft *output = draft_output(call->draft, call->name);
    output->colormap = call->save->colormap ? arena_string(&call->draft->arena, call->save->colormap) : NULL;
    output->range[0] = call->save->low;
    output->range[1] = call->save->high;
}

ikra_status ikra_builder_output_options(ikra_builder *builder, const char *output, const ikra_save_options *options,
                                        ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(builder != NULL && output != NULL);
    READ_OPTIONS(ikra_save_options, given, options);
    ikra_status status = api_check_save_options(&given, error);
    return status ? status : perform(builder, set_picture, (Call){.name = output, .save = &given}, error);
}
