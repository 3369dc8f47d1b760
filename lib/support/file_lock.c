// The lock is on the file itself, which needs no other file and works across NFS. The holder replaces the file, so
// whoever gets the lock next has an old one, and begins again.
#include "support/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static void release(void *descriptor) {
    int file = (int)(intptr_t)descriptor;
    flock(file, LOCK_UN); // a child of fork may have it open too
    close(file);
}

static bool is_still_at(int file, const char *path) {
    struct stat held;
    struct stat named;
    return fstat(file, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

// A file system that has no locks leaves nothing to wait for.
static void await_turn(int file) {
    while (flock(file, LOCK_EX) != 0 && errno == EINTR) {
    }
}

void file_lock(Arena *arena, Unfinished *unfinished, const Destination *destination, const char *blank) {
    while (destination_is_replaced(destination)) {
        int file = open(destination->path, O_RDWR | O_CLOEXEC);
        if (file < 0 && errno != ENOENT) fail_to_write(arena, destination->given, errno);
        if (file < 0) {
            batch_commit_unless_present(batch_of_bytes(arena, unfinished, destination, blank, strlen(blank)));
            continue;
        }
        await_turn(file);
        if (is_still_at(file, destination->path)) {
            arena_defer(arena, release, (void *)(intptr_t)file);
            return;
        }
        release((void *)(intptr_t)file);
    }
}
