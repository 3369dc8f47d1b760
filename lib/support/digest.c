#include "support/digest.h"

#include <sha2.h>
#include <stdlib.h>

Digest digest_of(const void *bytes, size_t length) {
    Digest digest;
    SHA256Data(bytes, length, digest.hex);
    return digest;
}

uint64_t digest_number(Digest digest) {
    digest.hex[2 * sizeof(uint64_t)] = '\0';
    return strtoull(digest.hex, NULL, 16);
}
