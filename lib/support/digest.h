// SHA-256, as text.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { DIGEST_LENGTH = 64 };

typedef struct {
    char hex[DIGEST_LENGTH + 1];
} Digest;

Digest digest_of(const void *bytes, size_t length);
// The first 64 bits, which are enough to tell accidents apart.
uint64_t digest_number(Digest digest);
