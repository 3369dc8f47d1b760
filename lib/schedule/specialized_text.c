// A specialised kernel as text, which is the key to its machine code. So all that an emitter reads has to show in it.
#include "schedule/specialize.h"

#include "plan/print.h"

static const char *version_name(const Specialized *s) {
    if (s->general) return "general";
    return s->member ? "member" : "typical";
}

static const char *writing_mark(const Buffer *buffer) {
    if (buffer->rationed) return "!?";
    if (buffer->takes_count) return "!#";
    return buffer->written ? "!" : "";
}

void specialized_print(Text *text, const Specialized *s) {
    const Kernel *kernel = s->kernel;
    text_add(text, "%s, %s, %s outer and %s inner axes, %d uniforms, buffers", PATTERN_NAMES[kernel->pattern],
             version_name(s), kernel->axes.first ? "with" : "no",
             kernel->axes.end < kernel->domain.rank ? "with" : "no", s->uniform_count);
    if (kernel->pattern == PATTERN_PARTITION && kernel->partition.may_shuffle) text_put(text, " in any order");
    if (s->code.trip) text_add(text, " of rank %d", kernel->domain.rank);
    if (kernel->pattern == PATTERN_CONTRACTION) {
        text_add(text, " for terms %d, with runs %d %d", kernel->contraction->terms, s->runs_along_depth[LEFT],
                 s->runs_along_depth[RIGHT]);
        if (s->inner) text_add(text, " %d %d", s->inner->runs_along_depth[LEFT], s->inner->runs_along_depth[RIGHT]);
        products_print(text, &kernel->contraction->products);
    }
    EACH (buffer, s->buffers)
        text_add(text, " %s%s%s", scalar_name(buffer->type), writing_mark(buffer),
                 buffer->in_registers ? " in registers" : "");
    text_add(text, "\n");
    code_print(text, &s->code);
}
