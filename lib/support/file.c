#include "support/file.h"

#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_stream(FILE *stream, const char *path, size_t limit, char **bytes, size_t *length, Error *error) {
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

bool file_read(const char *path, size_t limit, char **bytes, size_t *length, Error *error) {
    *bytes = NULL;
    *length = 0;
    FILE *stream = fopen(path, "rbe");
    if (!stream) return error_set(error, STATUS_INVALID, "cannot read %s: %s", path, strerror(errno));
    bool ok = read_stream(stream, path, limit, bytes, length, error);
    fclose(stream);
    if (!ok) {
        free(*bytes);
        *bytes = NULL;
    }
    return ok;
}

static bool cannot_write(const char *path, int cause, Error *error) {
    return error_set(error, STATUS_FILE, "cannot write %s: %s", path, strerror(cause));
}

bool file_is_replaceable(const char *path) {
    struct stat old;
    return stat(path, &old) != 0 || S_ISREG(old.st_mode);
}

bool file_create(NewFile *file, const char *path, Error *error) {
    if (strlen(path) >= sizeof file->path) {
        cannot_write(path, ENAMETOOLONG, error);
        return false;
    }
    // Follow a link, so that the rename replaces its target.
    if (!realpath(path, file->path)) snprintf(file->path, sizeof file->path, "%s", path);
    struct stat old;
    bool exists = stat(file->path, &old) == 0;
    file->temporary[0] = '\0';
    if (exists && !S_ISREG(old.st_mode)) {
        file->stream = fopen(path, "wbe"); // a pipe or a device cannot be replaced
    } else {
        unsigned long long salt = (unsigned long long)getpid();
        if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) < 0) salt ^= (uintptr_t)file;
        snprintf(file->temporary, sizeof file->temporary, "%s.%016llx.%d.part", file->path, salt, (int)getpid());
        file->stream = fopen(file->temporary, "wbxe");
        if (file->stream && exists) fchmod(fileno(file->stream), old.st_mode & 0777);
    }
    if (!file->stream) cannot_write(path, errno, error);
    return file->stream != NULL;
}

void file_abandon(NewFile *file) {
    fclose(file->stream);
    if (file->temporary[0]) unlink(file->temporary);
}

void file_discard_unfinished(const char *path) {
    char resolved[PATH_MAX], suffix[32];
    if (!realpath(path, resolved)) snprintf(resolved, sizeof resolved, "%s", path);
    size_t length = (size_t)snprintf(suffix, sizeof suffix, ".%d.part", (int)getpid());
    DIR *folder = opendir(dirname(resolved));
    if (!folder) return;
    int descriptor = dirfd(folder);
    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(folder));) {
        size_t end = strlen(entry->d_name);
        if (end > length && same_text(entry->d_name + end - length, suffix)) unlinkat(descriptor, entry->d_name, 0);
    }
    closedir(folder);
}

bool file_commit(NewFile *file, Error *error) {
    bool ok = !ferror(file->stream);
    ok = fclose(file->stream) == 0 && ok;
    if (ok && (!file->temporary[0] || rename(file->temporary, file->path) == 0)) return true;
    int cause = errno;
    if (file->temporary[0]) unlink(file->temporary);
    return cannot_write(file->path, cause, error);
}

bool file_write(const char *path, const void *bytes, size_t length, Error *error) {
    NewFile file = {0};
    if (!file_create(&file, path, error)) return false;
    fwrite(bytes, 1, length, file.stream);
    return file_commit(&file, error);
}

bool folder_create(const char *path) {
    char partial[PATH_MAX];
    if (!*path || snprintf(partial, sizeof partial, "%s", path) >= (int)sizeof partial) return false;
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(partial, 0777);
        *slash = '/';
    }
    return mkdir(partial, 0700) == 0 || errno == EEXIST;
}
