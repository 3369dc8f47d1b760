// Errors, and the places in source text that they point to.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

// The same values as the public ikra_status.
typedef enum {
    STATUS_OK,
    STATUS_INVALID,
    STATUS_FAULT,
    STATUS_USAGE,
    STATUS_DEVICE,
    STATUS_MEMORY,
    STATUS_FILE,
    STATUS_CANCELLED,
} Status;

typedef struct {
    const char *name;
    const char *text;
    size_t length;
    const char *path; // absolute, if it is a file
    bool is_built_in; // and so no user can open it
} Source;

// A zeroed Place is nowhere.
typedef struct {
    const Source *source;
    size_t offset;
    const struct Link *chain; // the calls or includes that led here, the nearest first
} Place;

typedef struct Link {
    const char *note; // such as "in 'smooth', called here"
    Place place;      // whose chain has the rest
} Link;

// Text that a user wrote. YAML quoting and folding move characters, so each may carry its own offset.
typedef struct {
    const char *text; // NULL when it was left out
    Place place;
    const size_t *offsets; // of each byte and the terminator; NULL when the text lies at `place` as it is
} Phrase;

// Holds no pointers, so that reporting a lack of memory needs none.
typedef struct {
    Status status;
    int line, column; // from 1; 0 when there is no place
    char message[768];
    char report[6144]; // FILE:LINE:COLUMN: error: message, then the line, a caret, and a note for each link
    bool is_agreed;    // every rank of a distributed run has it
} Error;

Place phrase_place(Phrase phrase, size_t offset);

static inline bool place_is_built_in(Place place) {
    return place.source && place.source->is_built_in;
}

// A place in what is built in goes by the call that led there.
Place place_of_user(Place place);
// By which other tools can find it, if at all.
const char *source_path(const Source *source);
void place_locate(Place place, int *line, int *column);
void place_report(Place place, const char *severity, const char *message, char *report, size_t capacity);

// These return false, so that a failing function can end with `return error_set(...)`.
PRINTF_LIKE(3, 4) bool error_set(Error *error, Status status, const char *format, ...);
PRINTF_LIKE(4, 5) bool error_at(Error *error, Status status, Place place, const char *format, ...);
PRINTF_LIKE(4, 0) bool error_vat(Error *error, Status status, Place place, const char *format, va_list arguments);
bool error_no_memory(Error *error);

// Puts context before the message of an error that has no place yet, and gives it one.
PRINTF_LIKE(3, 4) bool error_wrap(Error *error, Place place, const char *format, ...);
