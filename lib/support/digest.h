// SHA-256, as text.
#pragma once

#include <stddef.h>

enum { DIGEST_LENGTH = 64 };

typedef struct {
    char hex[DIGEST_LENGTH + 1];
} Digest;

Digest digest_of(const void *bytes, size_t length);
