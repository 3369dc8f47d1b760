// Whether a run can fit in memory, as far as that is known before any work.
#include "exec/footprint.h"
#include "exec/run.h"
#include "support/memory.h"

#include <math.h>

static int rank_count(const Run *run) {
    return ranks_count(ranks_of(run));
}

static bool is_lent(const Run *run, int field) {
    return field < run->field_capacity && run->lent[field];
}

// --- The device

static bool takes_no_device_memory(const void *context, int field) {
    const Run *run = context;
    if (field >= run->input_fields) return is_lent(run, field);
    return !target_is_gpu(&run->device->target) || run_input_leaf(run, field)->storage->device;
}

static bool overflows_device(const Run *run) {
    double capacity = pool_capacity(run->device) * rank_count(run);
    return isfinite(capacity) &&
           footprint_least(run->code->plan, run->bindings.symbols, takes_no_device_memory, run) > capacity;
}

// --- The host

typedef struct {
    const Run *run;
    const Plan *plan;
} Planned;

// A select touches only as much of its room as it fills.
static bool takes_no_host_memory(const void *context, int field) {
    const Planned *p = context;
    return field < p->run->input_fields || is_lent(p->run, field) ||
           node_selects(graph_producer(&p->plan->graph, field));
}

static double host_bytes(const Planned *p, int field) {
    return takes_no_host_memory(p, field) ? 0 : footprint_of_field(p->plan, field, p->run->bindings.symbols);
}

static int largest_field(const Planned *p) {
    int largest = 0;
    for (int field = 1; field < p->plan->graph.fields.count; field++)
        if (host_bytes(p, field) > host_bytes(p, largest)) largest = field;
    return largest;
}

// What a rank needs of the host at once, if the CPU runs the plan as it is.
static double needs_of_cpu(const Planned *p) {
    return footprint_least(p->plan, p->run->bindings.symbols, takes_no_host_memory, p) / rank_count(p->run);
}

static bool refuse(const Planned *p, double bytes, Error *error) {
    int field = largest_field(p);
    const Node *step = graph_producer(&p->plan->graph, field);
    return error_at(
        error, STATUS_MEMORY, step->place,
        "out of memory: the result of step '%s' needs %s, and the run at least %s at once, but this process "
        "can have %s",
        step->name, format_bytes(host_bytes(p, field)).text, format_bytes(bytes).text,
        format_bytes(host_memory_limit()).text);
}

// A plan that may fit is tried as it is.
bool run_choose_streaming(Run *run, Error *error) {
    run->streams = run->program->context->fewest_slabs || overflows_device(run);
    if (run->streams || target_is_gpu(&run->device->target)) return true;
    Planned planned = {run, run->code->plan};
    double bytes = needs_of_cpu(&planned);
    if (!host_is_too_small(bytes)) return true;
    run->streams = run->device->pool.limit != 0;
    return run->streams || refuse(&planned, bytes, error);
}

// Several outputs may be views of one field.
bool run_check_room_for_results(const Run *run, Arena *arena) {
    Planned planned = {run, run->code->plan};
    bool *is_counted = NEW_ARRAY(arena, bool, planned.plan->graph.fields.count);
    double bytes = 0;
    EACH (output, planned.plan->graph.outputs) {
        for (int leaf = 0; leaf < output->view.type->leaves; leaf++) {
            int field = output->view.fields[leaf];
            if (!is_counted[field]) bytes += host_bytes(&planned, field) / rank_count(run);
            is_counted[field] = true;
        }
    }
    return !host_is_too_small(bytes) || refuse(&planned, bytes, arena->error);
}

bool run_check_room_for_samples(const Run *run, Error *error) {
    const PlanCode *code = program_plan(run->program, run->bindings.symbols, error);
    if (!code) return false;
    const Graph *graph = run->program->graph;
    double bytes = 0;
    for (int field = 0; field < run->input_fields; field++)
        if (!run->bindings.inputs[graph->fields.items[field].node])
            bytes += footprint_of_field(code->plan, field, run->bindings.symbols);
    if (host_is_too_small(bytes))
        return error_set(error, STATUS_MEMORY,
                         "out of memory: drawing the inputs needs %s, but this process can have %s",
                         format_bytes(bytes).text, format_bytes(host_memory_limit()).text);
    if (isfinite(pool_capacity(run->device))) return true; // it can stream
    Planned planned = {run, code->plan};
    bytes += needs_of_cpu(&planned);
    return !host_is_too_small(bytes) || refuse(&planned, bytes, error);
}
