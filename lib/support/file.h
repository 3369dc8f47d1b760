// Whole files in and out.
#pragma once

#include "support/error.h"

#include <limits.h>
#include <stdio.h>

// Reads at most `limit` bytes into memory that the caller frees. A terminator follows the bytes.
bool file_read(const char *path, size_t limit, char **bytes, size_t *length, Error *error);

// A file that appears under its name only once it is complete.
typedef struct {
    FILE *stream;
    char path[PATH_MAX], temporary[PATH_MAX + 48];
} NewFile;

// Whether there is nothing at the path, or an ordinary file.
bool file_is_replaceable(const char *path);
bool file_create(NewFile *file, const char *path, Error *error);
bool file_commit(NewFile *file, Error *error);
void file_abandon(NewFile *file);
// Removes the files that this process has created beside `path` and not yet committed.
void file_discard_unfinished(const char *path);
bool file_write(const char *path, const void *bytes, size_t length, Error *error);

// Makes a folder and its parents.
bool folder_create(const char *path);
