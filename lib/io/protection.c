#include "io/protection.h"

static void protect(Arena *arena, Protection *protection, const struct stat *file, const char *reason) {
    if (!S_ISREG(file->st_mode)) return;
    if (name_table_add(arena, &protection->identities, file_identity(arena, file), protection->reasons.count))
        PUSH(arena, protection->reasons, reason);
}

void protect_path(Arena *arena, Protection *protection, const char *path, const char *reason) {
    struct stat file;
    if (stat(path, &file) == 0) protect(arena, protection, &file, reason);
}

void protect_descriptor(Arena *arena, Protection *protection, int descriptor, const char *reason) {
    struct stat file;
    if (fstat(descriptor, &file) == 0) protect(arena, protection, &file, reason);
}

void protection_check(Arena *arena, const Protection *protection, const Destination *destination) {
    if (!destination->present || !destination_is_replaced(destination)) return;
    int found = name_table_find(&protection->identities, destination->present);
    if (found != NO_NAME)
        fail(arena, STATUS_INVALID, "cannot write %s: %s", destination->given, protection->reasons.items[found]);
}
