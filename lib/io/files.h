// Loading arrays from files, and the reader and the writer of each format.
#pragma once

#include "io/extensions.h"
#include "io/table/options.h"
#include "types/array.h"

#include <stdio.h>
#include <sys/stat.h>

enum { MAX_MEMBER_NAME = 255 }; // of a .npz that is written

// What an input declares, for formats that do not say it themselves. All of it may be zero.
typedef struct {
    const char *name;
    const Type *type;
    bool has_shape;
    Extent extent; // -1 for a size that is not known
    NameVec labels;
    TableOptions table;
    bool may_map; // rather than read
} Declared;

// What reading one part of a file leaves for reading the next: a table's text, say, or an archive's directory. Zeroed,
// it is closed. It may point into what earlier readings declared.
typedef struct {
    Arena arena;
    const char *path;
    struct stat state;
    bool may_change_unseen; // it was written so lately that another write could leave its time as it is
    void *contents;         // the reader's own
    NameVec parts;          // its columns, fields, members or datasets
    IntVec taken;           // those of them that the last reading took whole
} OpenFile;

// A path may end in `:part`.
Array *array_load(const char *path, const Declared *declared, Error *error);
// The same, and `file` stays open. It is read again if it has changed.
Array *open_file_load(OpenFile *file, const char *path, const Declared *declared, Error *error);
void open_file_close(OpenFile *file);
const char *path_without_part(Arena *arena, const char *path);

// --- The formats

// One reading of a file. A reader unwinds through either arena, and one of them holds its result.
typedef struct {
    Arena *arena; // for this reading alone
    OpenFile *file;
    const char *path;
    const char *part; // or NULL
    const Declared *declared;
} Reading;

static inline bool type_allows_nil(const Type *type) {
    return type->kind == TYPE_NIL || (type->kind == TYPE_UNION && type->fields[type->count - 1]->kind == TYPE_NIL);
}

// Gives the length too, which is -1 for a pipe.
FILE *reading_stream(const Reading *reading, int64_t *length);
// The names between the commas of `a,b`.
NameVec split_part(Arena *arena, const char *part);
// Of an archive: the part that is asked for, or else the input's name, or else the only one there is.
const char *wanted_part(const Reading *reading);
// `kind` is such as "member". The message lists the file's parts.
_Noreturn void refuse_missing_part(const Reading *reading, const char *kind, const char *name);

Array *table_read(Reading *reading);
Array *npy_read(Reading *reading);
Array *npz_read(Reading *reading);
Array *hdf5_read(Reading *reading);
Array *picture_read(Reading *reading);
Array *raw_read(Arena *arena, FILE *stream, int64_t length, const Declared *declared);

void npy_write(Arena *arena, FILE *stream, const Array *array);
// Writes some rows of a larger array where they belong, and the header before the first.
void npy_write_rows(Arena *arena, FILE *stream, const Array *array, int64_t first_row, const Extent *whole);
void npz_write(Arena *arena, FILE *stream, Array *const *arrays, const char *const *names, int count);
// Refuses if the module is missing.
void hdf5_check(Arena *arena);
void hdf5_write(Arena *arena, FILE *stream, Array *const *arrays, const char *const *names, int count);
void raw_write(Arena *arena, FILE *stream, const Array *array);
// Refuses what no table can hold. It reads only the type and the extent.
void table_check(Arena *arena, const Array *array);
// The extensions of `path` give the separator, and say whether to compress.
void table_write(Arena *arena, FILE *stream, const Array *array, const char *path);
