// Reading whole files.
#pragma once

#include "support/error.h"

#include <limits.h>
#include <stdio.h>

// Reads at most `limit` bytes into memory that the caller frees. A terminator follows the bytes.
bool file_read(const char *path, size_t limit, char **bytes, size_t *length, Error *error);
// The same from a stream, which it closes. `path` is for messages.
bool file_read_stream(FILE *stream, const char *path, size_t limit, char **bytes, size_t *length, Error *error);
