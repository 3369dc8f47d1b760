// Text in which {name} stands for a value, and {name:5} for one of at least five digits.
#include "graph/checker.h"

#include "block/lexer.h"

#include <ctype.h>
#include <stdlib.h>

// What the braces at `open` hold. It has no name unless they hold one. Gives the offset after them in `end`.
static TemplatePart read_braces(Arena *arena, Phrase phrase, size_t open, size_t *end) {
    const char *text = phrase.text;
    size_t at = open + 1;
    while (isalnum((unsigned char)text[at]) || text[at] == '_') at++;
    Phrase name = phrase_part(arena, phrase, open + 1, at);
    long width = 0;
    if (text[at] == ':' && isdigit((unsigned char)text[at + 1])) {
        char *after;
        width = strtol(text + at + 1, &after, 10);
        at = (size_t)(after - text);
    }
    if (text[at] != '}' || width > WIDEST_PADDING || !is_name(name.text)) return (TemplatePart){0};
    *end = at + 1;
    return (TemplatePart){.value = {name.text, name.place}, .width = (int)width};
}

Template split_template(Arena *arena, Phrase phrase, bool (*has_value)(void *context, Phrase name), void *context) {
    Template fragments = {0};
    size_t start = 0;
    for (size_t at = 0; phrase.text[at];) {
        size_t end = at + 1;
        TemplatePart fragment = phrase.text[at] == '{' ? read_braces(arena, phrase, at, &end) : (TemplatePart){0};
        if (fragment.value.name && has_value(context, (Phrase){fragment.value.name, fragment.value.place, NULL})) {
            fragment.text = arena_substring(arena, phrase.text + start, at - start);
            PUSH(arena, fragments, fragment);
            start = end;
        }
        at = end;
    }
    PUSH(arena, fragments, (TemplatePart){.text = phrase.text + start});
    return fragments;
}
