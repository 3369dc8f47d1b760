// Loading arrays from files, and the reader and the writer of each format.
#pragma once

#include "io/extensions.h"
#include "types/array.h"

#include <stdio.h>

enum { MAX_MEMBER_NAME = 255 }; // of a .npz that is written

// What an input declares, for formats that do not say it themselves. All of it may be zero.
typedef struct {
    const char *name;
    const Type *type;
    bool has_shape;
    Extent extent; // -1 for a size that is not known
    NameVec labels;
    bool may_map; // rather than read
} Declared;

// A path may end in `:member` or `:column`.
Array *array_load(const char *path, const Declared *declared, Error *error);
const char *path_without_part(Arena *arena, const char *path);

// The formats. Readers unwind through the arena, which holds their result. `length` is -1 for a pipe.
Array *npy_read(Arena *arena, FILE *stream, int64_t length);
Array *npy_map(Arena *arena, FILE *stream, int64_t length); // or else reads, if the elements need converting
Array *npz_read(Arena *arena, FILE *stream, int64_t length, const char *asked, const Declared *declared);
Array *raw_read(Arena *arena, FILE *stream, int64_t length, const Declared *declared);
// `separator` is 0 to find it out. A terminator follows the text.
Array *csv_read(Arena *arena, const char *text, size_t length, char separator, const char *column,
                const Declared *declared);
Array *picture_read(FILE *stream, const char *path, Error *error);

void npy_write(Arena *arena, FILE *stream, const Array *array);
// Writes some rows of a larger array where they belong, and the header before the first.
void npy_write_rows(Arena *arena, FILE *stream, const Array *array, int64_t first_row, const Extent *whole);
void npz_write(Arena *arena, FILE *stream, Array *const *arrays, const char *const *names, int count);
void raw_write(Arena *arena, FILE *stream, const Array *array);
// Refuses what no table can hold. It reads only the type and the extent.
void csv_check(Arena *arena, const Array *array);
void csv_write(Arena *arena, FILE *stream, const Array *array, char separator);
