// A kernel's code as text.
#include "plan/specialize.h"

#include "graph/print.h"

static void print_trip(Text *text, const Trip *trip) {
    for (int axis = 0; axis < TILE_AXES; axis++)
        text_add(text, " axis %d: reach %d, margin %d%s\n", axis, trip->reach.cells[axis], trip->margin.cells[axis],
                 trip->wraps[axis] ? ", wraps" : "");
    EACH (held, trip->held) text_add(text, " holds %s\n", scalar_name(held->type));
    EACH (exchange, trip->exchanges) {
        text_add(text, " exchange:");
        EACH (tap, exchange->taps)
            text_add(text, " #%d[%d, %d, %d]", tap->value, tap->steps[0], tap->steps[1], tap->steps[2]);
        text_add(text, "\n");
    }
    EACH (stage, trip->stages)
        text_add(text, " stage to [%d, %d, %d]\n", stage->cells[0], stage->cells[1], stage->cells[2]);
}

void code_print(Text *text, const Code *code) {
    print_function(text, "body", code->body);
    print_function(text, "interior", code->interior);
    print_function(text, "zone", code->zone);
    if (code->trip) print_trip(text, code->trip);
    EACH (source, code->sources) text_add(text, " source #%d\n", *source);
    EACH (fold, code->collectives) print_fold(text, "collective", *fold);
    if (code->fold) print_fold(text, "fold", code->fold);
    print_function(text, "finish", code->finish);
    EACH (sink, code->sinks) text_add(text, " sink #%d\n", *sink);
    if (code->starts >= 0) text_add(text, " key %d, first places #%d\n", code->key, code->starts);
}

void specialized_print(Text *text, const Specialized *s) {
    const Kernel *kernel = s->kernel;
    text_add(text, "%s, %s, %s outer and %s inner axes, %d uniforms, buffers", PATTERN_NAMES[kernel->pattern],
             s->general  ? "general"
             : s->member ? "member"
                         : "typical",
             kernel->first_axis ? "with" : "no", kernel->end_axis < kernel->domain.rank ? "with" : "no",
             s->uniform_count);
    if (s->code.trip) text_add(text, " of rank %d", kernel->domain.rank);
    EACH (buffer, s->buffers)
        text_add(text, " %s%s%s", scalar_name(buffer->type),
                 buffer->rationed  ? "!?"
                 : buffer->written ? "!"
                                   : "",
                 buffer->in_registers ? " in registers" : "");
    text_add(text, "\n");
    code_print(text, &s->code);
}
