#include "io/writers.h"

#include "io/files.h"

static void write_npy(Arena *arena, const Contents *contents, const NewFile *file) {
    npy_write(arena, file->stream, contents->arrays[0]);
}

static void check_npz(Arena *arena, const Contents *contents) {
    for (int i = 0; i < contents->count; i++)
        if (strlen(contents->names[i]) > MAX_MEMBER_NAME)
            fail(arena, STATUS_INVALID, "a member's name has at most %d bytes", MAX_MEMBER_NAME);
}

static void write_npz(Arena *arena, const Contents *contents, const NewFile *file) {
    npz_write(arena, file->stream, contents->arrays, contents->names, contents->count);
}

static void check_table(Arena *arena, const Contents *contents) {
    table_check(arena, contents->arrays[0]);
}

static void write_table(Arena *arena, const Contents *contents, const NewFile *file) {
    table_write(arena, file->stream, contents->arrays[0], file->destination.given);
}

static void check_hdf5(Arena *arena, UNUSED const Contents *contents) {
    hdf5_check(arena);
}

static void write_hdf5(Arena *arena, const Contents *contents, const NewFile *file) {
    hdf5_write(arena, file->stream, contents->arrays, contents->names, contents->count);
}

static void check_png(Arena *arena, const Contents *contents) {
    if (!picture_check(contents->arrays[0], &contents->picture, arena->error)) arena_unwind(arena);
}

static void write_png(Arena *arena, const Contents *contents, const NewFile *file) {
    if (!picture_write(file->stream, contents->arrays[0], &contents->picture, arena->error)) arena_unwind(arena);
}

static void write_bin(Arena *arena, const Contents *contents, const NewFile *file) {
    raw_write(arena, file->stream, contents->arrays[0]);
}

static const Writer WRITERS[UNKNOWN_FORMAT] = {
    [NPY] = {.size = SIZE_OF_ELEMENTS, .write = write_npy},
    [NPZ] = {.size = SIZE_OF_ELEMENTS, .check = check_npz, .write = write_npz, .holds_many = true},
    [TABLE] = {.size = SIZE_OF_TEXT, .check = check_table, .write = write_table},
    [HDF5] = {.size = SIZE_OF_ELEMENTS, .check = check_hdf5, .write = write_hdf5, .holds_many = true},
    [PNG] = {.size = SIZE_UNKNOWN, .check = check_png, .write = write_png},
    [BIN] = {.size = SIZE_OF_ELEMENTS, .write = write_bin},
};

static const Writer PACKED_TABLE = {.size = SIZE_UNKNOWN, .check = check_table, .write = write_table};

const Writer *writer_for(Arena *arena, const char *path) {
    Format format = format_of(path);
    if (format == UNKNOWN_FORMAT) fail(arena, STATUS_INVALID, "cannot write %s: %s", path, KNOWN_FORMATS);
    if (!WRITERS[format].write) fail(arena, STATUS_INVALID, "cannot write %s: that format is only read", path);
    return is_gzip_path(path) ? &PACKED_TABLE : &WRITERS[format];
}
