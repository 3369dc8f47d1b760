#include "exec/ranges.h"

#include "device/nvtx.h"
#include "schedule/places.h"

#include <stdio.h>

enum { LONGEST_STEPS = 120, LONGEST_NAME = 400 };

typedef struct {
    char text[LONGEST_STEPS];
    const char *latest;
} StepNames;

static void add_steps(void *context, const Specialized *member) {
    StepNames *names = context;
    if (member->kernel->on_host) return;
    EACH (step, member->kernel->steps) {
        size_t length = strlen(names->text);
        if (names->latest && same_text(names->latest, *step)) continue;
        snprintf(names->text + length, sizeof names->text - length, "%s%s", length ? " " : "", *step);
        names->latest = *step;
    }
}

// As in "blur edges (harris.yaml:12)". Commas and slashes would have a meaning in a profiler's filters.
static void open_range(Run *run, const char *what, Place place) {
    char name[LONGEST_NAME];
    int line;
    int column;
    place_locate(place, &line, &column);
    const char *file = place.source ? place.source->name : "";
    const char *slash = strrchr(file, '/');
    snprintf(name, sizeof name, line ? "%s (%s:%d)" : "%s", what, slash ? slash + 1 : file, line);
    nvtx_push(name);
    run->open_ranges++;
}

void open_range_of_launch(Run *run, const Specialized *kernel) {
    if (!run->has_profiler) return;
    StepNames names = {0};
    visit_members(kernel, add_steps, &names);
    open_range(run, names.text, place_of_launch(kernel));
}

void open_range_of_loop(Run *run, const Section *loop) {
    if (run->has_profiler) open_range(run, loop->name, place_of_user(loop->place));
}

void close_range(Run *run) {
    if (!run->open_ranges) return;
    run->open_ranges--;
    nvtx_pop();
}

void close_all_ranges(Run *run) {
    while (run->open_ranges) close_range(run);
}
