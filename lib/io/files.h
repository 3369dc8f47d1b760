// Arrays in files. The extension, in any letter case, picks the format.
#pragma once

#include "types/array.h"

#include <stdio.h>

enum { MAX_PICTURE_SIDE = 1000000 };

typedef enum { COLORMAP_DEFAULT, COLORMAP_GRAY, COLORMAP_HEAT, COLORMAP_DIVERGING } Colormap;

extern const char *const COLORMAP_NAMES[]; // from COLORMAP_GRAY on, ending with NULL

typedef struct {
    Colormap colormap;
    double range[2]; // both 0 for the array's finite extremes
} Picture;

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
// The array has to be on the host. A `{}` in the path writes one file for each index of the first axis.
bool array_save(Array *array, const char *path, const Picture *picture, Error *error);
// Arrays that share one .npz.
bool arrays_save(Array *const *arrays, const char *const *names, int count, const char *path, Error *error);
bool is_archive_path(const char *path);
bool is_npy_path(const char *path);
// Finds what can be known to be wrong before there is anything to write.
bool check_output_path(const char *path, Error *error);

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
void csv_write(Arena *arena, FILE *stream, const Array *array, char separator);
bool picture_write(FILE *stream, const Array *array, const Picture *picture, Error *error);
// Sets the range of a picture that has none to the array's finite extremes.
void picture_fit(Picture *picture, const Array *array);
