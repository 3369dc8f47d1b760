// Bytes as UTF-8 text.
#pragma once

#include "support/arena.h"

typedef struct {
    char *bytes; // a terminator follows them
    size_t length;
} Buffer;

bool encoding_is_known(const char *encoding);
// Converts from `encoding`; or if that is NULL, from what the byte-order mark says, and else not at all. The mark is
// dropped. Whatever is not text in the encoding stays a byte that is no UTF-8, for whoever needs that part to refuse.
Buffer text_decode(Arena *arena, Buffer encoded, const char *encoding);
// Whether the bytes are UTF-8, and none is zero.
bool is_text(const char *start, const char *end);
