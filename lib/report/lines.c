// Places in the spec, as reports name them.
#include "report/verdicts.h"

#include "report/facts.h"

#include <stdlib.h>

typedef struct {
    const char *file;
    int line;
} Line;

typedef VEC(Line) LineVec;

static Line line_at(Place place) {
    Line line = {place.source ? place.source->name : NULL, 0};
    place_locate(place, &line.line, &(int){0});
    return line;
}

static int compare_lines(const void *first, const void *second) {
    const Line *a = first;
    const Line *b = second;
    int order = strcmp(a->file, b->file);
    return order ? order : a->line - b->line;
}

static LineVec distinct_lines(Arena *arena, PlaceVec places) {
    LineVec all = {0};
    LineVec distinct = {0};
    EACH (place, places)
        if (place->source) PUSH(arena, all, line_at(*place));
    if (all.count) qsort(all.items, (size_t)all.count, sizeof *all.items, compare_lines);
    EACH (line, all)
        if (line == all.items || compare_lines(line, line - 1)) PUSH(arena, distinct, *line);
    return distinct;
}

const char *lines_text(Arena *arena, PlaceVec places) {
    Text text = {.arena = arena};
    LineVec lines = distinct_lines(arena, places);
    EACH (line, lines) {
        if (line != lines.items && same_text(line->file, line[-1].file))
            text_add(&text, ", %d", line->line);
        else
            text_add(&text, "%s%s:%d", text.length ? "; " : "", line->file, line->line);
    }
    return lines.count ? text_string(&text) : "none";
}

void json_lines(Text *text, PlaceVec places) {
    LineVec lines = distinct_lines(text->arena, places);
    text_put(text, ", \"lines\": [");
    EACH (line, lines) {
        text_add(text, "%s{\"line\": %d", line == lines.items ? "" : ", ", line->line);
        json_text(text, "file", line->file);
        text_put(text, "}");
    }
    text_put(text, "]");
}

void json_place(Text *text, Place place) {
    Line line = line_at(place);
    json_text(text, "file", line.file);
    text_add(text, ", \"line\": %d", line.line);
}
