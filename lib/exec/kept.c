// Decides what an execution can leave out, because all that it leads to was kept from an earlier one.
#include "exec/run.h"

static bool is_current(const Run *run, const KeptField *kept) {
    EACH (field, kept->inputs)
        if (run->rebound[*field]) return false;
    EACH (symbol, kept->symbols)
        if (run->touched[*symbol] || run->kept_for[*symbol].u != run->bindings.symbols[*symbol].u) return false;
    return true;
}

static bool is_missing(const Run *run, int field) {
    return run->needed[field] && !run->fields[field];
}

static bool kernel_runs(const Run *run, const Kernel *kernel) {
    bool runs = kernel->always_runs;
    EACH (field, kernel->writes) runs |= is_missing(run, *field);
    return runs;
}

// A section is left out only as a whole. The symbols that it found stay as they were, and are right if one of its own
// results is current.
static bool section_runs(const Run *run, int number) {
    const Plan *plan = run->code->plan;
    const Section *section = &plan->graph.sections.items[number];
    bool runs = false;
    bool has_current = false;
    EACH (join, section->joins) {
        runs |= is_missing(run, join->field);
        has_current |= run->fields[join->field] != NULL;
    }
    EACH (history, section->histories) runs |= is_missing(run, *history);
    for (int i = plan->sections[number].enter; i < plan->sections[number].leave; i++)
        runs |= plan->actions.items[i].kind == ACTION_LAUNCH &&
                plan->kernels.items[plan->actions.items[i].subject].always_runs;
    return runs || (!has_current && plan->sections[number].symbols_escape);
}

static void need_operands(Run *run, Action action) {
    const Plan *plan = run->code->plan;
    if (action.kind == ACTION_LAUNCH)
        EACH (field, plan->kernels.items[action.subject].reads) run->needed[*field] = true;
    if (action.kind == ACTION_JOIN)
        EACH (join, plan->graph.sections.items[action.subject].joins)
            if (join->sources[action.side] != UNBOUND_FIELD) run->needed[join->sources[action.side]] = true;
}

void run_drop_results(Run *run) {
    const Plan *plan = run->code->plan;
    memset(run->needed, 0, (size_t)plan->graph.fields.count);
    EACH (kept, plan->kept) run->needed[kept->field] = !run->forgets && is_current(run, kept);
    for (int field = run->input_fields; field < plan->graph.fields.count; field++)
        if (!run->needed[field]) run_drop_field(run, field);
}

void run_skip_what_is_kept(Run *run) {
    const Plan *plan = run->code->plan;
    run_drop_results(run);
    EACH (kept, plan->kept) run->needed[kept->field] = true;
    EACH (output, plan->graph.outputs)
        for (int i = 0; i < output->view.type->leaves; i++) run->needed[output->view.fields[i]] = true;
    for (int last = plan->actions.count - 1, first; last >= 0; last = first - 1) {
        Action action = plan->actions.items[last];
        first = action.kind == ACTION_LEAVE ? plan->sections[action.subject].enter : last;
        bool runs = !plan->kept.count ||
                    (action.kind == ACTION_LEAVE
                         ? section_runs(run, action.subject)
                         : action.kind != ACTION_LAUNCH || kernel_runs(run, &plan->kernels.items[action.subject]));
        for (int i = first; i <= last; i++) {
            run->skipped[i] = !runs;
            if (runs) need_operands(run, plan->actions.items[i]);
        }
    }
    memset(run->rebound, 0, (size_t)run->input_fields);
    memset(run->touched, 0, (size_t)plan->graph.symbols.count);
    memcpy(run->kept_for, run->bindings.symbols, (size_t)plan->graph.symbols.count * sizeof(Number));
}
