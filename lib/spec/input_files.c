// Reading an input's file, with what the input declares.
#include "io/files.h"
#include "spec/spec.h"

NameVec input_labels(Arena *arena, const InputDraft *input) {
    NameVec labels = {0};
    for (int i = 0; i < term_count(&input->labels); i++)
        PUSH(arena, labels, term_phrase(arena, term_item(&input->labels, i), "labels").text);
    return labels;
}

// A number, or a name that has been given one; otherwise -1. A mere default yields to the data, if that can tell.
static int64_t declared_size(const Draft *draft, const char *entry, bool *is_default) {
    EACH (param, draft->params) {
        if (!entry || !same_text(param->name.text, entry)) continue;
        *is_default = !param->setting.text;
        entry = *is_default ? param->value.text : param->setting.text;
        break;
    }
    Scalar type;
    Number size;
    return entry && number_parse(entry, &type, &size) && type == I64 && size.i >= 0 ? size.i : -1;
}

static Extent declared_extent(const Draft *draft, const Term *shape) {
    Extent extent = {.rank = MIN(term_count(shape), MAX_RANK)};
    int unknown = 0, defaults = 0, last_default = 0;
    for (int axis = 0; axis < extent.rank; axis++) {
        bool is_default = false;
        extent.sizes[axis] = declared_size(draft, term_item(shape, axis)->phrase.text, &is_default);
        unknown += extent.sizes[axis] < 0;
        defaults += is_default;
        if (is_default) last_default = axis;
    }
    if (!unknown && defaults == 1) extent.sizes[last_default] = -1;
    return extent;
}

bool spec_read_input(Draft *draft, InputDraft *input, const char *path, Error *error) {
    Arena *arena = &draft->arena;
    Declared declared = {input->name.text,           term_type(arena, &input->type, draft_records(arena, draft)),
                         term_given(&input->shape),  declared_extent(draft, &input->shape),
                         input_labels(arena, input), draft->maps_files};
    const char *source = path_without_part(arena, path);
    Array *data = array_load(path, &declared, error);
    if (!data) return false;
    draft_give_data(input, data);
    input->source = source;
    return true;
}

void spec_load_files(Draft *draft) {
    EACH (input, draft->inputs) {
        if (input->data || !input->file) continue;
        Error error;
        if (spec_read_input(draft, input, input->file, &error)) continue;
        if (error.status == STATUS_MEMORY) fail(&draft->arena, STATUS_MEMORY, "%s", error.message);
        input->file_problem = arena_string(&draft->arena, error.message);
    }
}

FileReadVec spec_files_read(Arena *arena, const Draft *draft) {
    FileReadVec files = {0};
    EACH (input, draft->inputs)
        if (input->source) PUSH(arena, files, (FileRead){.path = input->source});
    return files;
}
