// A YAML or JSON document as a tree of text. Scalars are not typed here; each is typed by the place where it stands.
#pragma once

#include "support/text.h"

typedef enum { DOCUMENT_SCALAR, DOCUMENT_LIST, DOCUMENT_MAP } DocumentKind;

typedef struct Document {
    DocumentKind kind;
    Phrase phrase;                      // of a list or a map, only the place
    bool plain;                         // a scalar without quotes
    bool in_flow;                       // inside [...] or {...}
    VEC(const struct Document *) items; // of a map, keys and values by turns
    int64_t size;                       // nodes, with aliases written out
    int height;
} Document;

const Document *document_parse(Arena *arena, const Source *source);
const Document *document_read(Arena *arena, const char *path);

// Nothing, `~` or `null`.
bool document_is_empty(const Document *node);
// Fails unless the node is of that kind; `what` names it in the message.
const Document *document_expect(Arena *arena, const Document *node, DocumentKind kind, const char *what);
// Fails on a key that is not in `keys`, which ends with NULL.
void document_check_keys(Arena *arena, const Document *map, const char *const *keys, const char *what);
void document_check_keys_with_habits(Arena *arena, const Document *map, const char *const *keys, const Habit *habits,
                                     const char *what);
// NULL if the key is absent or its value empty.
const Document *document_get(const Document *map, const char *key);
