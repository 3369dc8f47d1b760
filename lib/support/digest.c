#include "support/digest.h"

#include <sha2.h>

Digest digest_of(const void *bytes, size_t length) {
    Digest digest;
    SHA256Data(bytes, length, digest.hex);
    return digest;
}
