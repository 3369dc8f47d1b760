// The writer of each format, behind one call. Where the stream leads, and when it takes its name, is saving.c's job.
#pragma once

#include "io/extensions.h"
#include "io/picture.h"

// What goes into one file. Only an archive holds more than one array, or uses the names.
typedef struct {
    Array *const *arrays; // on the host
    const char *const *names;
    int count;
    const Picture *picture; // for a .png
} Contents;

// Whether the format of `path` is known, and can be written by this installation.
bool format_is_writable(const char *path, Error *error);
// Writes the format of `path` from start to end, so the stream may be a pipe. A failed write shows in ferror.
void format_write(Arena *arena, FILE *stream, const char *path, const Contents *contents);
