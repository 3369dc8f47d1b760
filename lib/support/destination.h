// Where a path that is to be written leads, and whether it may be written. Failures unwind through the arena.
#pragma once

#include "support/arena.h"

#include <sys/stat.h>

enum { NO_DESCRIPTOR = -1 };

typedef enum {
    DESTINATION_FILE,    // an ordinary file, there or not, which a new one replaces
    DESTINATION_PRIVATE, // likewise, but for this user alone, and of no lasting value
    DESTINATION_PIPE,    // these two are written as they are, so that nothing can be taken back
    DESTINATION_STREAM,  // a device, or one of this process's descriptors, which can be written again and again
} DestinationKind;

typedef struct {
    DestinationKind kind;
    const char *given;   // for messages
    const char *path;    // after its links
    const char *place;   // the same for every path that leads here
    const char *present; // the identity of the ordinary file that is here now, or NULL
    int descriptor;      // that the path stands for, as /dev/stdout does; or NO_DESCRIPTOR
} Destination;

// Refuses what can be known to fail, and a file that is read-only.
Destination destination_find(Arena *arena, const char *path);
// Follows no link, and asks nothing of what is there.
Destination destination_private(const char *path);

static inline bool destination_is_replaced(const Destination *destination) {
    return destination->kind == DESTINATION_FILE || destination->kind == DESTINATION_PRIVATE;
}

// Text that is the same for every name of one file.
const char *file_identity(Arena *arena, const struct stat *file);
// What comes after the last slash, and what comes before it.
const char *path_name(const char *path);
const char *path_folder(Arena *arena, const char *path);
// `path` as it is meant in the file `origin`.
const char *path_beside(Arena *arena, const char *origin, const char *path);
// `cause` is a value of errno.
_Noreturn void fail_to_write(Arena *arena, const char *path, int cause);
