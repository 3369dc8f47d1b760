// What the fuzzers of file readers share. The first three bytes pick what the input declares, and the rest are the
// file.
#pragma once

#include "fuzz.h"
#include "io/files.h"
#include "io/format.h"
#include "types/convert.h"

#include <unistd.h>

enum { CHOICE_BYTES = 3, MOST_ELEMENTS_USED = 1000 };

typedef struct {
    Arena arena;
    const uint8_t *choices;
    const char *path;
    OpenFile file;
} Trial;

static inline void close_file(void *stream) {
    fclose(stream);
}

static inline const Type *parse_type(Arena *arena, const char *text, RecordSet records) {
    return text ? type_parse(arena, (Phrase){.text = text}, records) : NULL;
}

static inline RecordSet some_records(Arena *arena) {
    static const char *const names[] = {"x", "y"};
    RecordSet records = {0};
    record_set_add(arena, &records,
                   type_record(arena, "P", names, (const Type *[]){type_scalar(F32), type_scalar(I16)}, 2));
    const Type *fields[] = {parse_type(arena, "bool | nil", records), parse_type(arena, "P | nil", records)};
    record_set_add(arena, &records, type_record(arena, "Q", names, fields, 2));
    return records;
}

static inline Declared choose_declared(Arena *arena, const uint8_t *choices, RecordSet records) {
    static const char *const types[] = {NULL,         "u8",
                                        "f32",        "i32 | nil",
                                        "[f32, i8]",  "P",
                                        "P | nil",    "Q",
                                        "bf16",       "bool",
                                        "bool | u64", "P | Q | f16 | [u8, u8] | nil",
                                        "c64",        "[c128, u8] | c64 | nil"};
    static const TableOptions tables[] = {{0},
                                          {.header = STATED_TRUE},
                                          {.header = STATED_FALSE},
                                          {.index = STATED_TRUE},
                                          {.index = STATED_FALSE, .decimal = '.'},
                                          {.has_skip = true, .skip = 1},
                                          {.separator = "::", .header = STATED_TRUE, .index = STATED_TRUE},
                                          {.separator = " ", .has_skip = true},
                                          {.decimal = ','},
                                          {.encoding = "UTF-16BE"}};
    int rank = choices[1] % 4 - 1;
    Declared declared = {.name = "y",
                         .type = parse_type(arena, types[choices[0] % COUNT_OF(types)], records),
                         .has_shape = rank >= 0,
                         .extent = {MAX(rank, 0), {-1, 2}},
                         .table = tables[choices[2] % 16 % COUNT_OF(tables)],
                         .may_map = choices[2] & 16};
    if (choices[1] & 4) PUSH(arena, declared.labels, "yes");
    return declared;
}

// What was read is converted, described and written, as a run would.
static inline void use(Arena *arena, Array *array, const Declared *declared, RecordSet records) {
    if (array_count(array) > MOST_ELEMENTS_USED) return;
    FILE *sink = fopen("/dev/null", "we");
    if (!sink) abort();
    arena_defer(arena, close_file, sink);
    array_print_summary(&(Text){.arena = arena}, array);
    const Type *type = declared->type ? declared->type : array_natural_type(arena, array, records, F32, (Place){0});
    Array *converted = array_held(arena, array_convert(array, type, ROUNDS_ANY_NUMBER, arena->error));
    npy_write(arena, sink, converted);
    table_write(arena, sink, converted, "table.csv");
}

// A second reading finds the file open, and has to give the same.
static inline void read_twice(void *argument) {
    static const char *const parts[] = {"", "", ":x", ":1", ":y,0"};
    Trial *trial = argument;
    Arena *arena = &trial->arena;
    RecordSet records = some_records(arena);
    Declared declared = choose_declared(arena, trial->choices, records);
    const char *path = arena_format(arena, "%s%s", trial->path, parts[trial->choices[1] / 8 % COUNT_OF(parts)]);
    Array *first = array_held(arena, open_file_load(&trial->file, path, &declared, arena->error));
    trial->file.may_change_unseen = false;
    Array *second = open_file_load(&trial->file, path, &declared, arena->error);
    if (!second || !extent_equal(&first->extent, &second->extent)) abort();
    array_hold(arena, second);
    if (first->storage && memcmp(first->storage->data, second->storage->data, array_bytes(first)) != 0) abort();
    use(arena, first, &declared, records);
}

// Readers take a path, so the bytes pass through a file. The caller frees its name.
static inline char *fuzz_file(const char *extension, const uint8_t *data, size_t size) {
    const char *folder = getenv("TMPDIR");
    char *path;
    if (asprintf(&path, "%s/ikra-fuzz-XXXXXX%s", folder ? folder : "/tmp", extension) < 0) abort();
    int descriptor = mkstemps(path, (int)strlen(extension));
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size) abort();
    close(descriptor);
    return path;
}

static inline int fuzz_reader(const char *extension, const uint8_t *data, size_t size) {
    if (size <= CHOICE_BYTES) return -1;
    char *path = fuzz_file(extension, data + CHOICE_BYTES, size - CHOICE_BYTES);
    Trial trial = {.choices = data, .path = path};
    Error error;
    if (!arena_try(&trial.arena, &error, read_twice, &trial) && !error.message[0]) abort();
    open_file_close(&trial.file);
    arena_free(&trial.arena);
    unlink(path);
    free(path);
    return 0;
}
