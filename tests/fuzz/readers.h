// What the fuzzers of file readers share. The first two bytes pick what the input declares.
#pragma once

#include "fuzz.h"
#include "io/files.h"
#include "io/format.h"
#include "types/convert.h"

typedef struct {
    Arena arena;
    const uint8_t *choices, *data;
    size_t size;
    Array *(*read)(Arena *arena, const uint8_t *data, size_t size, const char *part, const Declared *declared);
} Reading;

static inline void close_file(void *stream) {
    fclose(stream);
}

static inline FILE *held_file(Arena *arena, FILE *stream) {
    if (!stream) abort();
    arena_defer(arena, close_file, stream);
    return stream;
}

static inline const Type *parse_type(Arena *arena, const char *text, TypeVec records) {
    return text ? type_parse(arena, (Phrase){.text = text}, records) : NULL;
}

// What was read is converted, described and written, as a run would.
static inline void read_and_use(void *reading) {
    static const char *const types[] = {
        NULL, "u8", "f32", "i32 | nil", "[f32, i8]", "P", "P | nil", "P | Q | f16 | [u8, u8] | nil", "Q", "bool | u64"};
    static const char *const parts[] = {NULL, NULL, "x", "1"}, *const names[] = {"x", "y"};
    Reading *r = reading;
    Arena *arena = &r->arena;
    TypeVec records = {0};
    PUSH(arena, records, type_record(arena, "P", names, (const Type *[]){type_scalar(F32), type_scalar(I16)}, 2));
    const Type *fields[] = {parse_type(arena, "bool | nil", records), parse_type(arena, "P | nil", records)};
    PUSH(arena, records, type_record(arena, "Q", names, fields, 2));
    int rank = r->choices[1] % 4 - 1;
    Declared declared = {"y",
                         parse_type(arena, types[r->choices[0] % COUNT_OF(types)], records),
                         rank >= 0,
                         {.rank = MAX(rank, 0)},
                         .labels = {0}};
    if (r->choices[1] & 4) PUSH(arena, declared.labels, "yes");
    Array *array = r->read(arena, r->data, r->size, parts[r->choices[1] / 8 % COUNT_OF(parts)], &declared);
    if (array_count(array) > 1000) return;
    FILE *sink = held_file(arena, fopen("/dev/null", "we"));
    npy_write(arena, sink, array);
    array_print_summary(&(Text){.arena = arena}, array);
    const Type *type = declared.type ? declared.type : array_natural_type(arena, array, records, F32, (Place){0});
    csv_write(arena, sink, array_held(arena, array_convert(array, type, arena->error)), ',');
}

static inline int fuzz_reader(Reading reading, const uint8_t *data, size_t size) {
    if (size <= 2) return -1;
    reading.choices = data;
    reading.data = data + 2;
    reading.size = size - 2;
    Error error;
    if (!arena_try(&reading.arena, &error, read_and_use, &reading) && !error.message[0]) abort();
    arena_free(&reading.arena);
    return 0;
}
