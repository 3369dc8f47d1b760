// Reading an input's file, with what the input declares. A file that serves several inputs stays open between them.
#include "io/files.h"
#include "spec/spec.h"

// --- What an input declares

NameVec input_labels(Arena *arena, const InputDraft *input) {
    NameVec labels = {0};
    for (int i = 0; i < term_count(&input->labels); i++)
        PUSH(arena, labels, term_phrase(arena, term_item(&input->labels, i), "labels").text);
    return labels;
}

// A number, or a name that has been given one; otherwise -1. A mere default yields to the data, if that can tell.
static int64_t declared_size(const Draft *draft, const char *entry, bool *is_default) {
    int number = entry ? name_table_find(&draft->param_numbers, entry) : NO_NAME;
    if (number != NO_NAME) {
        const ParamDraft *param = &draft->params.items[number];
        *is_default = !param->setting.text;
        entry = *is_default ? param->value.text : param->setting.text;
    }
    const ConstantDraft *constant = entry ? draft_constant(draft, entry) : NULL;
    if (constant) entry = constant->value.phrase.text;
    Scalar type;
    Number size;
    return entry && number_parse(entry, &type, &size) && type == I64 && size.i >= 0 ? size.i : -1;
}

static Extent declared_extent(const Draft *draft, const Term *shape) {
    Extent extent = {.rank = MIN(term_count(shape), MAX_RANK)};
    int unknown = 0;
    int defaults = 0;
    int last_default = 0;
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

RecordSet spec_records(Draft *draft) {
    int count = 0;
    for (int file = 0; file < draft_file_count(draft); file++) count += draft_file(draft, file)->records.count;
    if (draft->record_types.count != count) draft->record_types = draft_records(&draft->arena, draft);
    return draft->record_types;
}

static Declared declared_by(Draft *draft, const InputDraft *input) {
    return (Declared){.name = input->name.text,
                      .type = term_type(&draft->arena, &input->type, spec_records(draft)),
                      .has_shape = term_given(&input->shape),
                      .extent = declared_extent(draft, &input->shape),
                      .labels = input_labels(&draft->arena, input),
                      .table = input->table ? *input->table : (TableOptions){0},
                      .may_map = draft->maps_files};
}

// --- The files of a draft

typedef struct {
    const char *name;
    bool was_taken;
} Part;

typedef struct InputFile {
    const char *path;
    int number;
    OpenFile open;
    VEC(Part) parts; // all that any reading has seen
    NameTable part_numbers;
    const void *last_seen; // the open file's list of them, so that it is gone through once
} InputFile;

static void close_file(void *argument) {
    InputFile *file = argument;
    open_file_close(&file->open);
    file->last_seen = NULL;
}

// Paths that lead to one file share it.
static InputFile *find_file(Draft *draft, const char *path_and_part) {
    Arena *arena = &draft->arena;
    const char *path = path_without_part(arena, path_and_part);
    struct stat state = {0};
    stat(path, &state); // reading tells of a failure
    const char *identity = arena_format(arena, "%ju:%ju", (uintmax_t)state.st_dev, (uintmax_t)state.st_ino);
    int number = name_table_find(&draft->file_numbers, identity);
    if (number == NO_NAME) {
        number = draft->files.count;
        InputFile *file = NEW(arena, InputFile);
        file->number = number;
        arena_defer(arena, close_file, file);
        PUSH(arena, draft->files, file);
        name_table_set(arena, &draft->file_numbers, identity, number);
    }
    draft->files.items[number]->path = path;
    return draft->files.items[number];
}

static Part *part_named(Arena *arena, InputFile *file, const char *name) {
    int number = name_table_find(&file->part_numbers, name);
    if (number == NO_NAME) {
        number = file->parts.count;
        PUSH(arena, file->parts, (Part){.name = arena_string(arena, name)});
        name_table_set(arena, &file->part_numbers, file->parts.items[number].name, number);
    }
    return &file->parts.items[number];
}

static void note_reading(Arena *arena, InputFile *file) {
    const OpenFile *open = &file->open;
    if (file->last_seen != open->parts.items || open->may_change_unseen)
        EACH (name, open->parts) part_named(arena, file, *name);
    file->last_seen = open->parts.items;
    EACH (number, open->taken) part_named(arena, file, open->parts.items[*number])->was_taken = true;
    bool has_more_to_give = open->taken.count < open->parts.count || !S_ISREG(open->state.st_mode);
    if (!has_more_to_give) close_file(file);
}

bool spec_read_input(Draft *draft, InputDraft *input, const char *path, Error *error) {
    Declared declared = declared_by(draft, input);
    InputFile *file = find_file(draft, path);
    Array *data = open_file_load(&file->open, path, &declared, error);
    if (!data) return false;
    draft_give_data(input, data);
    input->source = file;
    note_reading(&draft->arena, file);
    return true;
}

void spec_load_files(Draft *draft) {
    EACH (input, draft->inputs) {
        if (input->data || input->model || !input->file) continue;
        Error error;
        if (spec_read_input(draft, input, input->file, &error)) continue;
        if (error.status == STATUS_MEMORY) fail(&draft->arena, STATUS_MEMORY, "%s", error.message);
        input->file_problem = arena_string(&draft->arena, error.message);
    }
    EACH (file, draft->files) close_file(*file);
}

static const char *first_unread(const InputFile *file) {
    EACH (part, file->parts)
        if (!part->was_taken) return part->name;
    return NULL;
}

FileReadVec spec_files_read(Arena *arena, const Draft *draft) {
    FileReadVec files = {0};
    bool *is_listed = NEW_ARRAY(arena, bool, draft->files.count);
    EACH (input, draft->inputs) {
        const InputFile *file = input->source;
        if (!file || is_listed[file->number]) continue;
        is_listed[file->number] = true;
        PUSH(arena, files, (FileRead){file->path, first_unread(file)});
    }
    return files;
}
