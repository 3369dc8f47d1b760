#include "support/text.h"

#include <stdio.h>

// Leaves room for a terminator too.
static void make_room(Text *text, size_t more) {
    size_t needed = text->length + more + 1;
    if (needed <= text->capacity) return;
    char *larger = arena_alloc(text->arena, 2 * needed, 1);
    text->bytes = memcpy(larger, text_string(text), text->length);
    text->capacity = 2 * needed;
}

void text_add(Text *text, const char *format, ...) {
    for (size_t length = 0;;) {
        make_room(text, length);
        va_list arguments;
        va_start(arguments, format);
        length = (size_t)vsnprintf(text->bytes + text->length, text->capacity - text->length, format, arguments);
        va_end(arguments);
        if (text->length + length < text->capacity) {
            text->length += length;
            return;
        }
    }
}

void text_put(Text *text, const char *string) {
    size_t length = strlen(string);
    make_room(text, length);
    memcpy(text->bytes + text->length, string, length + 1);
    text->length += length;
}

void text_add_quoted(Text *text, const char *string) {
    text_add(text, "\"");
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        if (*c == '"' || *c == '\\')
            text_add(text, "\\%c", *c);
        else if (*c == '\n')
            text_add(text, "\\n");
        else if (*c < ' ')
            text_add(text, "\\u%04x", *c);
        else
            text_add(text, "%c", *c);
    }
    text_add(text, "\"");
}

const char *text_string(const Text *text) {
    return text->bytes ? text->bytes : "";
}
