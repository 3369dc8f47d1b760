#include "support/error_list.h"

#include <stdio.h>
#include <string.h>

enum { MAX_NOTED = 100 };

static const char THERE_ARE_MORE[] = "\nnote: there may be more errors than these";

void arena_give_up(Arena *arena) {
    arena->error->status = STATUS_INVALID;
    arena->error->message[0] = '\0';
    arena_unwind(arena);
}

bool errors_catch(ErrorList *list, void (*work)(void *), void *context, const Error **error) {
    Arena *arena = list->arena;
    *error = NULL;
    bool was_closed = list->is_closed;
    if (!was_closed && arena_try(arena, arena->error, work, context)) return true;
    list->failures++;
    if (!was_closed && arena->error->status != STATUS_INVALID) arena_unwind(arena);
    if (!list->is_closed && arena->error->message[0]) *error = CLONE(arena, Error, arena->error, 1);
    return false;
}

// --- Places. An Error holds no pointers, so its file is known only as the start of its report.

static size_t file_length(const Error *error) {
    char position[48];
    snprintf(position, sizeof position, ":%d:%d: error: ", error->line, error->column);
    const char *end = strstr(error->report, position);
    return end ? (size_t)(end - error->report) : 0;
}

static bool in_same_file(const Error *a, const Error *b) {
    size_t length = file_length(a);
    return length && length == file_length(b) && !strncmp(a->report, b->report, length);
}

static bool at_same_place(const Error *a, const Error *b) {
    if (a->line != b->line || a->column != b->column) return false;
    return a->line ? in_same_file(a, b) : same_text(a->message, b->message);
}

static bool lies_before(const Error *a, const Error *b) {
    return (a->line < b->line || (a->line == b->line && a->column < b->column)) && in_same_file(a, b);
}

int errors_find_place(const ErrorList *list, const Error *error) {
    for (int i = 0; i < list->errors.count; i++)
        if (at_same_place(list->errors.items[i], error)) return i;
    return -1;
}

void errors_note(ErrorList *list, const Error *error) {
    if (!error) return;
    list->is_closed |= ++list->noted >= MAX_NOTED;
    if (errors_find_place(list, error) >= 0) return;
    PUSH(list->arena, list->errors, error);
    const Error **errors = list->errors.items;
    for (int i = list->errors.count - 1; i > 0 && lies_before(error, errors[i - 1]); i--) {
        errors[i] = errors[i - 1];
        errors[i - 1] = error;
    }
}

bool errors_try(ErrorList *list, void (*work)(void *), void *context) {
    const Error *error;
    if (errors_catch(list, work, context, &error)) return true;
    errors_note(list, error);
    return false;
}

// --- The report

static size_t first_line_length(const Error *error) {
    return strcspn(error->report, "\n") + 1;
}

// Where room runs short, an error gives up its excerpt and its notes to the first lines of those after it.
void errors_raise(const ErrorList *list) {
    if (!list->failures) return;
    if (!list->errors.count) fail(list->arena, STATUS_INVALID, "internal error: a check failed and gave no cause");
    Error *whole = list->arena->error;
    *whole = *list->errors.items[0];
    size_t room = sizeof whole->report - sizeof THERE_ARE_MORE;
    size_t length = strlen(whole->report);
    size_t reserved = 0;
    bool is_cut_short = list->noted >= MAX_NOTED;
    for (int i = 1; i < list->errors.count; i++) reserved += first_line_length(list->errors.items[i]);
    for (int i = 1; i < list->errors.count; i++) {
        const Error *error = list->errors.items[i];
        size_t wanted = strlen(error->report) + 1;
        reserved -= first_line_length(error);
        if (length + wanted + reserved > room) wanted = first_line_length(error);
        if (length + wanted > room) {
            is_cut_short = true;
            break;
        }
        snprintf(whole->report + length, wanted + 1, "\n%s", error->report);
        length += wanted;
    }
    if (is_cut_short) snprintf(whole->report + length, sizeof whole->report - length, "%s", THERE_ARE_MORE);
    arena_unwind(list->arena);
}
