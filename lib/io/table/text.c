// A table's file as UTF-8 in memory.
#include "io/table/table.h"

#include "io/gzip.h"
#include "support/file.h"
#include "support/memory.h"

#include <errno.h>
#include <stdlib.h>

static void free_bytes(void *buffer) {
    free(((Buffer *)buffer)->bytes);
}

static void shorten_separators(Buffer *text, const char *separator) {
    size_t length = strlen(separator);
    char *to = text->bytes;
    for (const char *at = text->bytes, *end = at + text->length; at < end; to++) {
        bool separates = !strncmp(at, separator, length);
        *to = (char)(separates ? LONG_SEPARATOR : *at);
        at += separates ? length : 1;
    }
    text->length = (size_t)(to - text->bytes);
}

// Memory of a known size comes in huge pages, which saves a fifth of the time of a whole reading.
static Buffer read_regular(const Reading *reading, Arena *arena) {
    int64_t length;
    FILE *stream = reading_stream(reading, &length);
    char *bytes = host_allocate((size_t)MAX(length, 0) + 1);
    if (!bytes) fail(arena, STATUS_MEMORY, "out of host memory");
    arena_defer(arena, host_release, bytes);
    size_t got = fread(bytes, 1, (size_t)MAX(length, 0), stream);
    if (ferror(stream)) fail(arena, STATUS_INVALID, "%s", strerror(errno));
    return (Buffer){bytes, got};
}

static Buffer read_bytes(const Reading *reading, Arena *arena) {
    bool is_packed = is_gzip_path(reading->path);
    if (!is_packed && S_ISREG(reading->file->state.st_mode) && reading->file->state.st_size)
        return read_regular(reading, arena);
    Buffer *file = NEW(arena, Buffer);
    arena_defer(arena, free_bytes, file);
    if (is_packed)
        gzip_read(arena, reading->path, file);
    else if (!file_read(reading->path, SIZE_MAX, &file->bytes, &file->length, arena->error))
        arena_unwind(arena);
    return *file;
}

Buffer table_text(const Reading *reading) {
    Arena *arena = &reading->file->arena;
    const TableOptions *options = &reading->declared->table;
    Buffer file = read_bytes(reading, arena);
    if (!file.length) fail(arena, STATUS_INVALID, "it is empty");
    Buffer text = text_decode(arena, file, options->encoding);
    if (text.length && text.bytes[text.length - 1] == '\x1a') text.length--; // as DOS ended a file
    if (options->separator && options->separator[1]) shorten_separators(&text, options->separator);
    text.bytes[text.length] = '\0';
    return text;
}
