#include "support/text.h"

#include <stdio.h>

void text_add(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t needed = text->length + (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    if (needed > text->capacity) {
        char *larger = arena_alloc(text->arena, 2 * needed, 1);
        text->bytes = memcpy(larger, text_string(text), text->length);
        text->capacity = 2 * needed;
    }
    va_start(arguments, format);
    vsnprintf(text->bytes + text->length, needed - text->length, format, arguments);
    va_end(arguments);
    text->length = needed - 1;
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
