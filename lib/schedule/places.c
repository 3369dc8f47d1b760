#include "schedule/places.h"

#include "scalar/passes.h"
#include "schedule/gpu/loop.h"
#include "support/digest.h"

void visit_members(const Specialized *kernel, void (*visit)(void *context, const Specialized *member), void *context) {
    if (!kernel->loop) {
        visit(context, kernel);
        return;
    }
    EACH (member, kernel->loop->lineup.members) visit(context, member->code);
}

static void note_last_step(void *place, const Specialized *member) {
    PlaceVec places = member->kernel->places;
    *(Place *)place = places.items[places.count - 1];
}

Place place_of_launch(const Specialized *kernel) {
    const Script *script = kernel->loop ? &kernel->loop->lineup.script : NULL;
    if (script && !is_stretch(*script)) return place_of_user(script->plan->graph.sections.items[script->section].place);
    Place place = {0};
    visit_members(kernel, note_last_step, &place);
    return place;
}

typedef struct {
    Text *text;
    const Source *source; // of the latest place
} Printer;

// A source counts with its text, which decides on which line an offset lies.
static void print_place(Printer *p, Place place) {
    const Source *source = place.source;
    if (source && source != p->source) {
        const char *path = source_path(source);
        text_add(p->text, " %zu:%s %s", strlen(path), path, digest_of(source->text, source->length).hex);
        p->source = source;
    }
    text_add(p->text, source ? " %zu" : " -%zu", place.offset);
}

static void print_place_of_inst(void *printer, Inst *inst) {
    print_place(printer, inst->place);
}

static void print_member(void *printer, const Specialized *member) {
    print_place(printer, place_of_launch(member));
    code_walk(&member->code, print_place_of_inst, printer);
}

void print_places(Text *text, const Specialized *kernel) {
    Printer printer = {text, NULL};
    print_place(&printer, place_of_launch(kernel));
    visit_members(kernel, print_member, &printer);
}
