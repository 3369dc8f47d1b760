// The formats that can be written, behind one interface. Failures unwind through the arena.
#pragma once

#include "io/picture.h"
#include "support/file_batch.h"

// What goes into one file.
typedef struct {
    Array **arrays; // on the host
    const char **names;
    int count;
    Picture picture;
} Contents;

typedef enum {
    SIZE_UNKNOWN,
    SIZE_OF_TEXT,     // at least a digit and a separator for each element
    SIZE_OF_ELEMENTS, // at least their bytes
} FileSize;

typedef struct {
    bool holds_many; // outputs that are given one path share the file
    FileSize size;
    // Refuses what `write` would. The arrays have their types and shapes, but no storage. May be NULL.
    void (*check)(Arena *arena, const Contents *contents);
    // Writes to `file->stream`, from front to back. `file->destination.given` has the extension.
    void (*write)(Arena *arena, const Contents *contents, const NewFile *file);
} Writer;

// By the path's extension.
const Writer *writer_for(Arena *arena, const char *path);
