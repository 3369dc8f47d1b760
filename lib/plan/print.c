#include "plan/print.h"

#include "graph/print.h"
#include "plan/contraction.h"

#include <inttypes.h>

// --- Code

void code_print(Text *text, const Code *code) {
    if (code->inner) {
        print_function(text, "inner left", code->inner->operands[LEFT]);
        print_function(text, "inner right", code->inner->operands[RIGHT]);
    }
    print_function(text, "left", code->operands[LEFT]);
    print_function(text, "weight", code->weight);
    print_function(text, "right", code->operands[RIGHT]);
    print_function(text, "needed", code->is_needed);
    print_function(text, "body", code->body);
    print_function(text, "interior", code->interior);
    print_function(text, "zone", code->zone);
    print_function(text, "piece", code->piece);
    if (code->trip) trip_print(text, code->trip);
    EACH (source, code->sources) text_add(text, " source #%d\n", *source);
    EACH (fold, code->collectives) print_fold(text, "collective", *fold);
    if (code->fold) print_fold(text, "fold", code->fold);
    print_function(text, "finish", code->finish);
    EACH (sink, code->sinks) text_add(text, " sink #%d\n", *sink);
    if (code->finish && code->sinks.count && !code->trip) text_add(text, " key %d\n", code->key);
    if (code->starts >= 0) text_add(text, " digit starts #%d\n", code->starts);
}

// --- Kernels

static void print_fields(Text *text, const Plan *plan, const char *role, IntVec fields) {
    EACH (field, fields) {
        text_add(text, " %s", role);
        print_field(text, &plan->graph, *field);
        text_put(text, plan_rations(plan, *field) ? ", rationed\n" : "\n");
    }
}

void products_print(Text *text, const Products *products) {
    EACH (product, *products)
        text_add(text, ", sum %d %c= left %d * right %d", product->sum, product->subtracts ? '-' : '+',
                 product->values[LEFT], product->values[RIGHT]);
}

static void print_contraction(Text *text, const Contraction *contraction) {
    static const char *const roles[] = {"batches", "rows", "columns", "depth"};
    static const char *const terms[] = {"", ", of products", ", of plain products"};
    for (ContractionIndex index = 0; index < CONTRACTION_INDICES; index++) {
        text_add(text, ", %s", roles[index]);
        print_shape(text, &contraction->axes[index]);
    }
    text_put(text, terms[contraction->terms]);
    products_print(text, &contraction->products);
}

static void print_kernel(Text *text, const Plan *plan, const Kernel *kernel) {
    text_add(text, "kernel %s: %s over", kernel->name, PATTERN_NAMES[kernel->pattern]);
    print_shape(text, &kernel->domain);
    if (kernel->axes.end > kernel->axes.first)
        text_add(text, ", along axes %d...%d", kernel->axes.first, kernel->axes.end);
    if (kernel->pattern == PATTERN_CONTRACTION) print_contraction(text, kernel->contraction);
    if (kernel->on_host) text_put(text, ", on the host");
    if (kernel_runs_in_lockstep(kernel)) text_put(text, ", in lockstep");
    text_put(text, "\n");
    EACH (step, kernel->steps) text_add(text, " step %s\n", *step);
    print_fields(text, plan, "reads", kernel->reads);
    print_fields(text, plan, "writes", kernel->writes);
    if (kernel->reused >= 0) text_add(text, " #%d in place of #%d\n", kernel->reuser, kernel->reused);
    text_put(text, "\n");
}

// --- Actions

static void print_alternative(Text *text, const Plan *plan, const char *what, int kernel, const char *obstacle) {
    if (kernel >= 0)
        text_add(text, "; or %s by %s", what, plan->kernels.items[kernel].name);
    else
        text_add(text, "; not %s, as %s", what, obstacle);
}

static void print_entry(Text *text, const Plan *plan, int number) {
    const Section *section = &plan->graph.sections.items[number];
    const SectionPlan *loop = &plan->sections[number];
    text_add(text, "enter section %d, '%s' by $%d", number, section->name, section->control);
    if (!section->loops) return;
    print_alternative(text, plan, "in trips", loop->trip, loop->no_trip);
    print_alternative(text, plan, "cooperative", loop->cooperative, loop->no_cooperation);
}

static void print_join(Text *text, const Section *section, int side) {
    text_put(text, "join");
    EACH (join, section->joins)
        if (join->sources[side] != UNBOUND_FIELD) text_add(text, " #%d = #%d", join->field, join->sources[side]);
    EACH (join, section->sizes) text_add(text, " $%d", join->symbol);
}

static void print_allocation(Text *text, const Plan *plan, Action action) {
    int old = plan->graph.fields.items[action.subject].updates;
    text_add(text, "allocate #%d", action.subject);
    if (old != NO_FIELD) text_add(text, ", %s #%d", action.takes_over ? "taking over" : "as a copy of", old);
}

static void print_action(Text *text, const Plan *plan, Action action) {
    switch (action.kind) {
    case ACTION_COMPUTE: text_add(text, "compute $%d", action.subject); break;
    case ACTION_FETCH: text_add(text, "fetch $%d", action.subject); break;
    case ACTION_UPLOAD: text_add(text, "upload #%d", action.subject); break;
    case ACTION_ALLOCATE: print_allocation(text, plan, action); break;
    case ACTION_LAUNCH: text_add(text, "launch %s", plan->kernels.items[action.subject].name); break;
    case ACTION_RELEASE: text_add(text, "release #%d", action.subject); break;
    case ACTION_ENTER: print_entry(text, plan, action.subject); break;
    case ACTION_MIDDLE: text_put(text, "middle"); break;
    case ACTION_LEAVE: text_put(text, "leave"); break;
    case ACTION_JOIN: print_join(text, &plan->graph.sections.items[action.subject], action.side); break;
    }
}

static void print_actions(Text *text, const Plan *plan) {
    int depth = 0; // of sections around the action
    EACH (action, plan->actions) {
        if (action->kind == ACTION_MIDDLE || action->kind == ACTION_LEAVE) depth--;
        text_add(text, "%*s", 2 * depth, "");
        print_action(text, plan, *action);
        text_put(text, "\n");
        if (action->kind == ACTION_ENTER || action->kind == ACTION_MIDDLE) depth++;
    }
}

static void print_premise(Text *text, const Premise *premise) {
    text_put(text, "premise:");
    print_shape(text, &premise->shape);
    text_add(text, " %s from %" PRId64 " to %" PRId64 " elements\n", premise->holds ? "has" : "does not have",
             premise->least, premise->most);
}

void plan_print(Text *text, const Plan *plan) {
    EACH (premise, plan->premises) print_premise(text, premise);
    if (plan->premises.count) text_put(text, "\n");
    EACH (kernel, plan->kernels) print_kernel(text, plan, kernel);
    print_actions(text, plan);
}
