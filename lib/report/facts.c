#include "report/facts.h"

#include "exec/footprint.h"

#include <math.h>

// Gives the blocks that a multiprocessor is taken to hold.
static int find_resources(Arena *arena, Program *program, const Cooperative *loop, KernelFacts *facts) {
    Wanted own = facts->choice->wanted;
    Wanted wanted = loop ? loop->choice.wanted : own;
    Device *device = program->context->device;
    int dynamic_shared = loop ? loop->dynamic_shared
                              : variant_dynamic_shared(own.version->specialized, own.variant, &facts->choice->work);
    facts->estimated = !device;
    facts->resources = estimate_resources(own.version->specialized, own.variant);
    if (device) {
        Loaded loaded;
        if (!device->backend->enter(device, arena->error)) arena_unwind(arena);
        bool ok = program_kernel(program, wanted, dynamic_shared, &loaded, arena->error);
        device->backend->leave(device);
        if (!ok) arena_unwind(arena);
        facts->estimated = !loaded.has_resources;
        if (loaded.has_resources) facts->resources = loaded.resources;
    }
    const Chip *chip = &program->context->target.chip;
    int resident = occupancy_of(chip, facts->resources, wanted.variant.block, dynamic_shared).blocks;
    if (facts->estimated) facts->resources.registers = 1; // only the driver's assembler can tell
    facts->occupancy = occupancy_of(chip, facts->resources, wanted.variant.block, dynamic_shared);
    return resident;
}

KernelFacts kernel_facts(Arena *arena, Program *program, const Forecast *forecast, const Choice *choice) {
    const Plan *plan = forecast->code->plan;
    const Target *target = &program->context->target;

    const Specialized *code = choice->wanted.version->specialized;
    KernelFacts facts = {.kernel = code->kernel,
                         .choice = choice,
                         .domain = shape_extent(&code->kernel->domain, forecast->bindings.symbols),
                         .bytes = bytes_moved(plan, code->kernel, forecast->bindings.symbols)};
    // With a processor for every position, each collective is a tree over its axes.
    int collectives =
        code->code.collectives.count + (code->kernel->pattern != PATTERN_MAP && !code->code.collectives.count);
    facts.work = (double)MAX(code->cost, 1) * (double)extent_count(&facts.domain);
    facts.span = MAX(code->cost, 1) + collectives * log2_up(choice->work.along);
    if (code_is_sequential(&code->code)) facts.span = MAX(code->cost, 1) * (double)choice->work.along;
    const Cooperative *loop = cooperative_around(forecast, code);
    int resident = target_is_gpu(target) ? find_resources(arena, program, loop, &facts) : 0;
    facts.geometry = lay_out(target, code, choice->wanted.variant, &choice->work, choice->sizes, resident);
    if (loop) facts.loop = loop->choice.wanted.version->specialized->kernel;
    if (loop) facts.geometry.grid = cooperative_grid(target, loop, resident);
    return facts;
}

const char *array_of_field(const Plan *plan, int field) {
    const Field *info = &plan->graph.fields.items[field];
    return info->array ? info->array : plan->graph.nodes.items[info->node].name;
}

const char *field_name(Arena *arena, const Plan *plan, int field) {
    const Node *node = graph_producer(&plan->graph, field);
    EACH (output, plan->graph.outputs)
        if (output->view.type->kind == TYPE_SCALAR && output->view.fields[0] == field) return output->name;
    const char *role = plan->graph.fields.items[field].role;
    const char *path = plan->graph.fields.items[field].path;
    const char *name = path                    ? arena_format(arena, "%s%s", array_of_field(plan, field), path)
                       : node->field_count > 1 ? arena_format(arena, "%s.%d", node->name, field - node->first_field)
                                               : node->name;
    return role ? arena_format(arena, "%s (%s)", name, role) : name;
}

double peak_bytes(const Forecast *forecast) {
    return footprint_peak(forecast->code->plan, forecast->bindings.symbols, forecast->strategies, true);
}

void write_time(Text *text, const char *label, double ms) {
    Text number = {.arena = text->arena};
    text_add_decimal(&number, ms, 3);
    text_add(text, "%-32s %10s ms", label, text_string(&number));
}

void json_text(Text *text, const char *key, const char *value) {
    text_add(text, ", \"%s\": ", key);
    if (value)
        text_add_quoted(text, value);
    else
        text_add(text, "null");
}

void json_names(Text *text, const char *key, NameVec names) {
    text_add(text, ", \"%s\": [", key);
    EACH (name, names) {
        if (name != names.items) text_add(text, ", ");
        text_add_quoted(text, *name);
    }
    text_add(text, "]");
}

const char *names_joined(Arena *arena, NameVec names) {
    Text list = {.arena = arena};
    EACH (name, names) text_add(&list, "%s%s", list.length ? ", " : "", *name);
    return names.count ? text_string(&list) : "nothing";
}
