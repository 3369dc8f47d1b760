#include "support/error.h"

#include <stdio.h>
#include <string.h>

enum { EXCERPT_REACH = 100 }; // bytes of a long line shown on each side of the caret
enum { LONGEST_NOTE = 512 };

static bool starts_character(char byte) {
    return ((unsigned char)byte & 0xc0) != 0x80;
}

static size_t line_start(Place place) {
    size_t start = place.offset;
    while (start > 0 && place.source->text[start - 1] != '\n') start--;
    return start;
}

Place phrase_place(Phrase phrase, size_t offset) {
    Place place = phrase.place;
    place.offset = phrase.offsets ? phrase.offsets[offset] : place.offset + offset;
    return place;
}

Place place_of_user(Place place) {
    while (place_is_built_in(place) && place.chain) place = place.chain->place;
    return place;
}

const char *source_path(const Source *source) {
    return source->path ? source->path : source->name;
}

void place_locate(Place place, int *line, int *column) {
    *line = *column = place.source ? 1 : 0;
    if (!place.source) return;
    size_t start = line_start(place);
    for (size_t i = 0; i < start; i++) *line += place.source->text[i] == '\n';
    for (size_t i = start; i < place.offset; i++) *column += starts_character(place.source->text[i]);
}

static void report_with_excerpt(Place place, const char *severity, const char *message, char *report, size_t capacity) {
    const char *text = place.source->text;
    size_t start = line_start(place);
    size_t end = place.offset;
    if (place.offset - start > EXCERPT_REACH) start = place.offset - EXCERPT_REACH;
    while (start < place.offset && !starts_character(text[start])) start++;
    while (end < place.source->length && text[end] != '\n' && text[end] != '\r' &&
           (end < place.offset + EXCERPT_REACH || !starts_character(text[end])))
        end++;

    char indent[EXCERPT_REACH + 1] = {0};
    for (size_t i = start, width = 0; i < place.offset; i++)
        if (starts_character(text[i])) indent[width++] = text[i] == '\t' ? '\t' : ' ';
    int line;
    int column;
    place_locate(place, &line, &column);
    snprintf(report, capacity, "%s:%d:%d: %s: %s\n%.*s\n%s^", place.source->name, line, column, severity, message,
             (int)(end - start), text + start, indent);
}

// A procedure that calls itself makes a run of equal links, which share a note. Gives the link after the run.
static const Link *describe_run(const Link *link, char *note, size_t capacity) {
    Place place = link->place;
    const Link *next = place.chain;
    int times = 1;
    while (next && next->place.source == place.source && next->place.offset == place.offset) {
        next = next->place.chain;
        times++;
    }
    char repeats[32] = "";
    if (times > 1) snprintf(repeats, sizeof repeats, " %d times", times);
    int line;
    int column;
    place_locate(place, &line, &column);
    snprintf(note, capacity, "\n%s:%d:%d: note: %s%s", place.source->name, line, column, link->note, repeats);
    return next;
}

// Where room runs short, the outermost link is kept, since it leads back to the spec.
static void add_notes(const Link *link, char *report, size_t capacity) {
    static const char gap[] = "\n...";
    size_t length = strlen(report);
    bool skips = false;
    while (link) {
        char note[LONGEST_NOTE];
        link = describe_run(link, note, sizeof note);
        bool is_last = !link;
        skips |= !is_last && length + strlen(note) + sizeof gap + LONGEST_NOTE > capacity;
        if (skips && !is_last) continue;
        snprintf(report + length, capacity - length, "%s%s", skips ? gap : "", note);
        length += strlen(report + length);
    }
}

void place_report(Place place, const char *severity, const char *message, char *report, size_t capacity) {
    if (place.source)
        report_with_excerpt(place, severity, message, report, capacity);
    else
        snprintf(report, capacity, "%s: %s", severity, message);
    add_notes(place.chain, report, capacity);
}

bool error_vat(Error *error, Status status, Place place, const char *format, va_list arguments) {
    error->status = status;
    error->is_agreed = false;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    place_locate(place, &error->line, &error->column);
    place_report(place, "error", error->message, error->report, sizeof error->report);
    return false;
}

bool error_at(Error *error, Status status, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vat(error, status, place, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set(Error *error, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vat(error, status, (Place){0}, format, arguments);
    va_end(arguments);
    return false;
}

bool error_no_memory(Error *error) {
    return error_set(error, STATUS_MEMORY, "out of host memory");
}

bool error_wrap(Error *error, Place place, const char *format, ...) {
    if (error->line) return false;
    char context[sizeof error->message];
    char cause[sizeof error->message];
    memcpy(cause, error->message, sizeof cause);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    bool is_agreed = error->is_agreed;
    error_at(error, error->status, place, "%s: %s", context, cause);
    error->is_agreed = is_agreed;
    return false;
}
