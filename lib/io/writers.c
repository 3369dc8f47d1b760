#include "io/writers.h"

#include "io/files.h"

bool format_is_writable(const char *path, Error *error) {
    return format_of(path) != UNKNOWN_FORMAT ||
           error_set(error, STATUS_INVALID, "cannot write %s: %s", path, KNOWN_FORMATS);
}

void format_write(Arena *arena, FILE *stream, const char *path, const Contents *contents) {
    const Array *first = contents->arrays[0];
    switch (format_of(path)) {
    case NPY: npy_write(arena, stream, first); break;
    case NPZ: npz_write(arena, stream, contents->arrays, contents->names, contents->count); break;
    case BIN: raw_write(arena, stream, first); break;
    case PNG:
        if (!picture_write(stream, first, contents->picture, arena->error)) arena_unwind(arena);
        break;
    default: csv_write(arena, stream, first, format_of(path) == TSV ? '\t' : ',');
    }
}
