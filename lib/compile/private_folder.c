// Each thing is opened first and judged afterwards, and what is inside is reached through its descriptor. So nobody
// gains by swapping a folder further up meanwhile.
#include "compile/private_folder.h"

#include "support/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Opening a pipe must not wait.
enum { READING = O_RDONLY | O_NONBLOCK | O_CLOEXEC };

// --- Trust

// An ACL that lets anyone write shows in the group's bits.
static const char *reason_to_distrust(const struct stat *file) {
    if (S_ISLNK(file->st_mode)) return "is a link";
    if (file->st_uid != geteuid()) return "is another user's";
    return file->st_mode & (S_IWGRP | S_IWOTH) ? "can be written by other users" : NULL;
}

static void complain(PrivateFolder *folder, const char *inner, const char *name, const char *reason) {
    if (atomic_exchange(&folder->is_complaining, true)) return;
    snprintf(folder->complaint, sizeof folder->complaint,
             "the cache holds code that is run, so %s%s%s%s%s is not used: it %s", folder->path, inner ? "/" : "",
             inner ? inner : "", name ? "/" : "", name ? name : "", reason);
    folder->has_complained = true;
}

const char *private_folder_complaint(const PrivateFolder *folder) {
    return folder->has_complained ? folder->complaint : NULL;
}

// Opens the last of the folder, `inner` and `name` that is given, within the one before it. Only the path of the folder
// itself may be a link.
static int open_trusted(PrivateFolder *folder, int parent, const char *inner, const char *name) {
    const char *last = name ? name : inner ? inner : folder->path;
    bool follows = last == folder->path;
    int file = openat(parent, last, READING | (name ? 0 : O_DIRECTORY) | (follows ? 0 : O_NOFOLLOW));
    struct stat status;
    int failed = file >= 0 ? fstat(file, &status) : fstatat(parent, last, &status, follows ? 0 : AT_SYMLINK_NOFOLLOW);
    bool is_there = !failed && (name || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode)); // /dev/null is no folder
    const char *reason = is_there ? reason_to_distrust(&status) : NULL;
    if (reason) complain(folder, inner, name, reason);
    if (is_there && !reason) return file;
    if (file >= 0) close(file);
    return -1;
}

// --- Folders

static void make_folder(int parent, const char *path) {
    if (mkdirat(parent, path, S_IRWXU) == 0) fchmodat(parent, path, S_IRWXU, 0); // whatever the umask
}

static void make_folder_and_parents(const PrivateFolder *folder) {
    char path[sizeof folder->path];
    memcpy(path, folder->path, sizeof path);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        make_folder(AT_FDCWD, path);
        *slash = '/';
    }
    make_folder(AT_FDCWD, path);
}

int private_folder_open(PrivateFolder *folder, const char *inner, bool creates) {
    if (!folder->path[0]) return -1;
    if (creates && access(folder->path, F_OK) != 0) make_folder_and_parents(folder);
    int outer = open_trusted(folder, AT_FDCWD, NULL, NULL);
    if (outer < 0 || !inner) return outer;
    if (creates) make_folder(outer, inner);
    int opened = open_trusted(folder, outer, inner, NULL);
    close(outer);
    return opened;
}

// --- Files

char *private_folder_read(PrivateFolder *folder, const char *inner, const char *name, size_t limit, size_t *length) {
    int parent = private_folder_open(folder, inner, false);
    if (parent < 0) return NULL;
    int file = open_trusted(folder, parent, inner, name);
    close(parent);
    if (file < 0) return NULL;
    futimens(file, NULL);
    FILE *stream = fdopen(file, "rb");
    if (!stream) close(file);
    char *bytes;
    Error ignored;
    return stream && file_read_stream(stream, name, limit, &bytes, length, &ignored) ? bytes : NULL;
}

void private_folder_purge(PrivateFolder *folder, const char *name) {
    int parent = private_folder_open(folder, NULL, false);
    if (parent < 0) return;
    struct stat file;
    if (fstatat(parent, name, &file, AT_SYMLINK_NOFOLLOW) == 0 && reason_to_distrust(&file)) unlinkat(parent, name, 0);
    close(parent);
}
