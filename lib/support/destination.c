#include "support/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; // as the kernel has it

void fail_to_write(Arena *arena, const char *path, int cause) {
    fail(arena, STATUS_FILE, "cannot write %s: %s", path, strerror(cause));
}

static _Noreturn void refuse(Arena *arena, const Destination *destination, const char *reason) {
    fail(arena, STATUS_FILE, "cannot write %s: %s", destination->given, reason);
}

const char *file_identity(Arena *arena, const struct stat *file) {
    return arena_format(arena, "%llx:%llx", (unsigned long long)file->st_dev, (unsigned long long)file->st_ino);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_beside(Arena *arena, const char *origin, const char *path) {
    const char *slash = strrchr(origin, '/');
    if (path[0] == '/' || !slash) return path;
    return arena_format(arena, "%.*s/%s", (int)(slash - origin), origin, path);
}

const char *path_folder(Arena *arena, const char *path) {
    size_t length = (size_t)(path_name(path) - path);
    return length ? arena_substring(arena, path, length) : "./";
}

// --- Links

static bool lists_our_descriptors(const char *folder) {
    struct stat given;
    struct stat ours;
    return stat(folder, &given) == 0 && stat("/proc/self/fd", &ours) == 0 && given.st_dev == ours.st_dev &&
           given.st_ino == ours.st_ino;
}

// realpath will not do. It gives up on a link whose target is not there yet, and it follows /dev/stdout to the file
// that the output is being appended to.
static void follow_links(Arena *arena, Destination *destination) {
    for (int links = 0; links <= MOST_LINKS; links++) {
        char target[PATH_MAX];
        ssize_t length = readlink(destination->path, target, sizeof target);
        if (length < 0) return;
        const char *folder = path_folder(arena, destination->path);
        if (lists_our_descriptors(folder)) {
            destination->descriptor = (int)strtol(path_name(destination->path), NULL, 10);
            return;
        }
        destination->path = arena_format(arena, "%s%.*s", target[0] == '/' ? "" : folder, (int)length, target);
    }
    fail_to_write(arena, destination->given, ELOOP);
}

// --- What may be written

static void require_access(Arena *arena, const Destination *destination, const char *path, int wanted) {
    if (faccessat(AT_FDCWD, path, wanted, AT_EACCESS) != 0) fail_to_write(arena, destination->given, errno);
}

static void check_stream(Arena *arena, const Destination *destination, const struct stat *file) {
    if (destination->descriptor != NO_DESCRIPTOR) {
        bool only_reads = (fcntl(destination->descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
        if (only_reads) refuse(arena, destination, "it is open only for reading");
        return;
    }
    if (S_ISSOCK(file->st_mode)) refuse(arena, destination, "it is a socket");
    require_access(arena, destination, destination->path, W_OK);
}

// A rename asks only the folder, so the file's own protection has to be honoured here, for root too.
static void check_replaceable(Arena *arena, const Destination *destination, const struct stat *file,
                              const struct stat *folder) {
    if (!(file->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH))) refuse(arena, destination, "it is read-only");
    require_access(arena, destination, destination->path, W_OK);

    uid_t user = geteuid();
    bool may_remove = !(folder->st_mode & S_ISVTX) || !user || user == file->st_uid || user == folder->st_uid;
    if (!may_remove) refuse(arena, destination, "it is another user's, in a folder where only they may replace it");

    struct statx details;
    if (statx(AT_FDCWD, destination->path, 0, 0, &details) != 0) return;
    if (details.stx_attributes & STATX_ATTR_APPEND) refuse(arena, destination, "it may only be appended to");
#ifdef STATX_ATTR_MOUNT_ROOT
    if (details.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        refuse(arena, destination, "it is mounted by itself, and so cannot be replaced; mount its folder instead");
#endif
}

// `file` is NULL if there is none yet.
static void place_file(Arena *arena, Destination *destination, const struct stat *file) {
    const char *folder_path = path_folder(arena, destination->path);
    const char *name = path_name(destination->path);
    struct stat folder;
    if (stat(folder_path, &folder) != 0) fail_to_write(arena, destination->given, errno);
    if (!*name) fail_to_write(arena, destination->given, ENOENT);
    require_access(arena, destination, folder_path, W_OK | X_OK);
    if (file) check_replaceable(arena, destination, file, &folder);
    destination->place = arena_format(arena, "%s/%s", file_identity(arena, &folder), name);
}

Destination destination_find(Arena *arena, const char *path) {
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (!exists && errno != ENOENT) fail_to_write(arena, path, errno);
    if (exists && S_ISDIR(file.st_mode)) fail_to_write(arena, path, EISDIR);

    Destination destination = {.given = path, .path = path, .descriptor = NO_DESCRIPTOR};
    follow_links(arena, &destination);
    if (exists && S_ISREG(file.st_mode)) destination.present = file_identity(arena, &file);
    bool is_descriptor = destination.descriptor != NO_DESCRIPTOR;
    if (!exists || (destination.present && !is_descriptor)) {
        place_file(arena, &destination, exists ? &file : NULL);
        return destination;
    }
    destination.kind = S_ISFIFO(file.st_mode) && !is_descriptor ? DESTINATION_PIPE : DESTINATION_STREAM;
    destination.path = path;
    destination.place = file_identity(arena, &file);
    check_stream(arena, &destination, &file);
    return destination;
}

Destination destination_private(const char *path) {
    return (Destination){DESTINATION_PRIVATE, path, path, path, .descriptor = NO_DESCRIPTOR};
}
