#include "report/facts.h"

#include "plan/inheritance.h"
#include "report/verdicts.h"

#include <inttypes.h>

typedef struct {
    Text *text;
    Program *program;
    const Target *target;
    const Forecast *forecast;
    const Plan *plan;
    Situation situation;
} Explainer;

static NameVec field_names(const Explainer *x, IntVec fields) {
    NameVec names = {0};
    EACH (field, fields) PUSH(x->text->arena, names, field_name(x->text->arena, x->plan, *field));
    return names;
}

static bool share_an_array(const Plan *plan, int field, int other) {
    const Field *a = &plan->graph.fields.items[field];
    const Field *b = &plan->graph.fields.items[other];
    return a->node == b->node && same_text(array_of_field(plan, field), array_of_field(plan, other));
}

// Many fields of one array are only counted.
static const char *fields_in_brief(const Explainer *x, IntVec fields) {
    enum { MOST_LISTED = 4 };
    Arena *arena = x->text->arena;
    NameVec names = {0};
    bool *is_counted = NEW_ARRAY(arena, bool, fields.count);
    for (int i = 0; i < fields.count; i++) {
        if (is_counted[i]) continue;
        int count = 0;
        for (int j = i; j < fields.count; j++) count += share_an_array(x->plan, fields.items[i], fields.items[j]);
        if (count <= MOST_LISTED) {
            PUSH(arena, names, field_name(arena, x->plan, fields.items[i]));
            continue;
        }
        for (int j = i; j < fields.count; j++)
            is_counted[j] |= share_an_array(x->plan, fields.items[i], fields.items[j]);
        PUSH(arena, names, arena_format(arena, "%s (%d fields)", array_of_field(x->plan, fields.items[i]), count));
    }
    return names_joined(arena, names);
}

static Verdict verdict_on(const Explainer *x, const KernelFacts *facts) {
    const Choice *choice = facts->choice;
    const Specialized *code = choice->wanted.version->specialized;
    const Cooperative *loop = cooperative_around(x->forecast, code);
    return judge(&x->situation, (Effort){.code = code,
                                         .variant = choice->wanted.variant,
                                         .bytes = facts->bytes,
                                         .positions = positions_visited(code->kernel, &choice->work),
                                         .lines = choice->work.outer * choice->work.inner,
                                         .units = geometry_units(x->target, &facts->geometry),
                                         .crew = loop ? &loop->lineup.crew : NULL});
}

static AdviceVec gather_advice(const Explainer *x, const KernelFacts *facts) {
    AdviceVec advice = {0};
    for (int section = 0; section < x->plan->graph.sections.count; section++)
        advise_on_loop(&x->situation, section, &advice);
    for (int k = 0; k < x->forecast->choices.count; k++) {
        Verdict verdict = verdict_on(x, &facts[k]);
        advise_on_kernel(&x->situation, &verdict, &advice);
    }
    return advice;
}

// NULL if it has no scratch arrays but those in registers.
static const char *scratch_home(const Explainer *x, const KernelFacts *facts) {
    if (!facts->choice->work.scratch_bytes) return NULL;
    if (facts->choice->wanted.variant.has_scratch_on_chip) return "shared memory";
    return target_is_gpu(x->target) ? "device memory" : "memory";
}

// --- Text

static void write_blocking(Text *text, Blocking blocking) {
    text_add(text, "  tiles      %d x %d results, in steps of %d through %d stages", tile_lines(blocking, LEFT),
             tile_lines(blocking, RIGHT), blocking.step, blocking.stages);
    if (blocking.in_singles) text_add(text, "; adds in f32");
    if (blocking.is_split)
        text_add(text, "; several blocks %s each, and a second launch joins them",
                 blocking.may_be_whole ? "may share" : "share");
    text_add(text, "\n");
}

static void write_launch(const Explainer *x, const KernelFacts *facts) {
    Text *text = x->text;
    Variant variant = facts->choice->wanted.variant;
    if (!target_is_gpu(x->target)) {
        text_add(text, "  launch     %" PRId64 " tasks on %d threads\n", geometry_units(x->target, &facts->geometry),
                 x->target->threads);
        return;
    }
    text_add(text, "  launch     grid %d, block %d, %d x %d items a thread, from %s\n", facts->geometry.grid,
             variant.block, variant.depth, variant.width, facts->choice->origin);
    if (variant.blocking.step) write_blocking(text, variant.blocking);
    text_add(text, "  occupancy  %s%d%%, limited by %s; ", facts->estimated ? "at most " : "",
             (int)(100 * facts->occupancy.fraction + 0.5), facts->occupancy.limit);
    if (!facts->estimated) text_add(text, "%d registers and ", facts->resources.registers);
    text_add(text, "%d bytes of shared memory%s\n", facts->resources.static_shared + facts->geometry.dynamic_shared,
             facts->estimated ? " (an estimate)" : "");
}

static void write_updates(const Explainer *x, const Kernel *kernel) {
    Arena *arena = x->text->arena;
    EACH (field, kernel->writes) {
        if (x->plan->graph.fields.items[*field].updates == NO_FIELD) continue;
        const char *name = field_name(arena, x->plan, *field);
        const char *reason = plan_why_copied(arena, x->plan, *field);
        if (reason)
            text_add(x->text, "\n  updates    a copy of %s, as %s", name, reason);
        else
            text_add(x->text, "\n  updates    %s in place", name);
    }
}

static void write_kernel(const Explainer *x, const KernelFacts *facts) {
    Text *text = x->text;
    const Kernel *kernel = facts->kernel;
    text_add(text, "\n%s: %s over %s\n", kernel->name, variant_form_name(facts->choice->wanted.variant),
             extent_text(&facts->domain).text);
    text_add(text, "  steps      %s\n", names_joined(x->text->arena, kernel->steps));
    if (facts->loop) text_add(text, "  part of    %s\n", facts->loop->name);
    if (kernel->reason) text_add(text, "  not fused  with the kernel before: %s\n", kernel->reason);
    text_add(text, "  reads      %s\n  writes     %s", fields_in_brief(x, kernel->reads),
             fields_in_brief(x, kernel->writes));
    if (kernel->reused >= 0)
        text_add(text, "; %s in place of %s", field_name(text->arena, x->plan, kernel->reuser),
                 field_name(text->arena, x->plan, kernel->reused));
    write_updates(x, kernel);
    text_add(text, "\n  moves      %s\n", format_bytes(facts->bytes).text);
    text_add(text, "  work       about %.0f operations, with a span of %.0f%s\n", facts->work, facts->span,
             kernel->has_long_loops ? ", counting each loop as 64" : "");
    const char *home = scratch_home(x, facts);
    if (home)
        text_add(text, "  scratch    %s of arrays for each thread, in %s\n",
                 format_bytes((double)facts->choice->work.scratch_bytes).text, home);
    write_launch(x, facts);
    Verdict verdict = verdict_on(x, facts);
    text_add(text, "  lines      %s\n  verdict    ", lines_text(text->arena, kernel->places));
    write_verdict(text, &verdict);
}

static void write_text(const Explainer *x, const KernelFacts *facts) {
    int count = x->forecast->choices.count;
    text_add(x->text, "%d kernel%s for %s, with at most %s in buffers at once\n", count, count == 1 ? "" : "s",
             x->target->name, format_bytes(peak_bytes(x->forecast)).text);
    if (x->forecast->bindings.assumed) text_add(x->text, "Sizes that are not known yet have been assumed.\n");
    explain_loops(x->text, x->forecast, false);
    for (int k = 0; k < count; k++) write_kernel(x, &facts[k]);
    explain_phases(x->text, x->program, x->forecast, false);
    write_advice(x->text, gather_advice(x, facts));
}

// --- JSON

static void json_launch(Text *text, const KernelFacts *facts) {
    Variant variant = facts->choice->wanted.variant;
    text_add(text, ", \"grid\": %d, \"block\": %d, \"items\": %d", facts->geometry.grid, variant.block,
             variant.width * variant.depth);
    if (facts->estimated)
        json_text(text, "registers", NULL);
    else
        text_add(text, ", \"registers\": %d", facts->resources.registers);
    text_add(text, ", \"shared_bytes\": %d, \"estimated\": %s, \"occupancy\": ",
             facts->resources.static_shared + facts->geometry.dynamic_shared, facts->estimated ? "true" : "false");
    text_add_decimal(text, facts->occupancy.fraction, 3);
    json_text(text, "limited_by", facts->occupancy.limit);
    json_text(text, "sized_by", facts->choice->origin);
    Blocking blocking = variant.blocking;
    if (blocking.step)
        text_add(text, ", \"tile\": [%d, %d, %d], \"split\": %s", tile_lines(blocking, LEFT),
                 tile_lines(blocking, RIGHT), blocking.step, blocking.is_split ? "true" : "false");
}

static void json_updates(const Explainer *x, const Kernel *kernel) {
    Text *text = x->text;
    const char *separator = "";
    text_put(text, ", \"updates\": [");
    EACH (field, kernel->writes) {
        if (x->plan->graph.fields.items[*field].updates == NO_FIELD) continue;
        text_add(text, "%s{\"array\": ", separator);
        text_add_quoted(text, field_name(text->arena, x->plan, *field));
        json_text(text, "copied", plan_why_copied(text->arena, x->plan, *field));
        text_put(text, "}");
        separator = ", ";
    }
    text_put(text, "]");
}

static void json_kernel(const Explainer *x, const KernelFacts *facts) {
    Text *text = x->text;
    const Kernel *kernel = facts->kernel;
    text_add(text, "{\"name\": \"%s\", \"domain\": %s", kernel->name, extent_text(&facts->domain).text);
    json_text(text, "schedule", variant_form_name(facts->choice->wanted.variant));
    json_names(text, "steps", kernel->steps);
    json_lines(text, kernel->places);
    Verdict verdict = verdict_on(x, facts);
    json_verdict(text, &verdict);
    json_names(text, "reads", field_names(x, kernel->reads));
    json_names(text, "writes", field_names(x, kernel->writes));
    json_text(text, "in_place_of", kernel->reused < 0 ? NULL : field_name(text->arena, x->plan, kernel->reused));
    json_updates(x, kernel);
    json_text(text, "not_fused", kernel->reason);
    json_text(text, "part_of", facts->loop ? facts->loop->name : NULL);
    text_add(text, ", \"bytes\": %.0f, \"work\": %.0f, \"span\": %.0f", facts->bytes, facts->work, facts->span);
    text_add(text, ", \"scratch_bytes\": %" PRId64, facts->choice->work.scratch_bytes);
    json_text(text, "scratch_in", scratch_home(x, facts));
    if (target_is_gpu(x->target))
        json_launch(text, facts);
    else
        text_add(text, ", \"tasks\": %" PRId64, geometry_units(x->target, &facts->geometry));
    text_add(text, "}");
}

static void write_json(const Explainer *x, const KernelFacts *facts) {
    text_add(x->text, "{\"sizes_assumed\": %s, \"peak_bytes\": %.0f", x->forecast->bindings.assumed ? "true" : "false",
             peak_bytes(x->forecast));
    json_text(x->text, "target", x->target->name);
    explain_loops(x->text, x->forecast, true);
    explain_phases(x->text, x->program, x->forecast, true);
    json_advice(x->text, gather_advice(x, facts));
    text_add(x->text, ", \"kernels\": [");
    for (int k = 0; k < x->forecast->choices.count; k++) {
        text_add(x->text, k ? ",\n  " : "\n  ");
        json_kernel(x, &facts[k]);
    }
    text_add(x->text, "\n]}\n");
}

// --- dot

static void dot_field(const Explainer *x, int field, IntVec *drawn) {
    if (ints_contain(*drawn, field)) return;
    Arena *arena = x->text->arena;
    PUSH(arena, *drawn, field);
    const Field *info = &x->plan->graph.fields.items[field];
    Extent extent = shape_extent(&info->shape, x->forecast->bindings.symbols);
    text_add(x->text, "  field%d [label=", field);
    text_add_quoted(x->text, arena_format(arena, "%s\n%s %s", field_name(arena, x->plan, field),
                                          scalar_name(info->type), extent_text(&extent).text));
    text_add(x->text, "];\n");
}

static void write_dot(const Explainer *x, const KernelFacts *facts) {
    IntVec drawn = {0};
    text_add(x->text, "digraph plan {\n");
    for (int k = 0; k < x->forecast->choices.count; k++) {
        const Kernel *kernel = facts[k].kernel;
        text_add(x->text, "  kernel%d [shape=box, style=filled, label=", k);
        text_add_quoted(x->text,
                        arena_format(x->text->arena, "%s\nsteps: %s\nmoves %s", kernel->name,
                                     names_joined(x->text->arena, kernel->steps), format_bytes(facts[k].bytes).text));
        text_add(x->text, "];\n");
        EACH (field, kernel->reads) {
            dot_field(x, *field, &drawn);
            text_add(x->text, "  field%d -> kernel%d;\n", *field, k);
        }
        EACH (field, kernel->writes) {
            dot_field(x, *field, &drawn);
            text_add(x->text, "  kernel%d -> field%d;\n", k, *field);
        }
    }
    text_add(x->text, "}\n");
}

void report_explain(Text *text, Program *program, ExplainStyle style) {
    const Forecast *f = forecast(text->arena, program);
    Situation situation = {text->arena, program, f->code->plan, f->bindings.symbols, f->strategies};
    Explainer explainer = {text, program, &program->context->target, f, f->code->plan, situation};
    KernelFacts *facts = NEW_ARRAY(text->arena, KernelFacts, f->choices.count);
    for (int k = 0; k < f->choices.count; k++) facts[k] = kernel_facts(text->arena, program, f, &f->choices.items[k]);
    (style == EXPLAIN_TEXT ? write_text : style == EXPLAIN_JSON ? write_json : write_dot)(&explainer, facts);
}
