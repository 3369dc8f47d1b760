#include "support/file.h"

#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool read_all(FILE *stream, const char *path, size_t limit, char **bytes, size_t *length, Error *error) {
    for (size_t capacity = 16 << 10;; capacity *= 2) {
        char *larger = realloc(*bytes, capacity + 1);
        if (!larger) return error_no_memory(error);
        *bytes = larger;
        *length += fread(larger + *length, 1, capacity - *length, stream);
        larger[*length] = '\0';
        if (ferror(stream)) return error_set(error, STATUS_INVALID, "cannot read %s: %s", path, strerror(errno));
        if (*length > limit)
            return error_set(error, STATUS_INVALID, "%s is over the limit of %s", path,
                             format_bytes((double)limit).text);
        if (feof(stream)) return true;
    }
}

bool file_read_stream(FILE *stream, const char *path, size_t limit, char **bytes, size_t *length, Error *error) {
    *bytes = NULL;
    *length = 0;
    bool ok = read_all(stream, path, limit, bytes, length, error);
    fclose(stream);
    if (!ok) {
        free(*bytes);
        *bytes = NULL;
    }
    return ok;
}

bool file_read(const char *path, size_t limit, char **bytes, size_t *length, Error *error) {
    FILE *stream = fopen(path, "rbe");
    if (stream) return file_read_stream(stream, path, limit, bytes, length, error);
    *bytes = NULL;
    *length = 0;
    return error_set(error, STATUS_INVALID, "cannot read %s: %s", path, strerror(errno));
}
