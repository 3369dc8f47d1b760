#include "report/facts.h"

#include <math.h>

// About what ptxas gives: addresses and indices, the tile, and a little for the body's own values.
static Resources estimate_resources(const Specialized *kernel, Variant variant) {
    int words = kernel->code.fold ? fold_words(kernel->code.fold) : 0, item_words = 0,
        items = variant.width * variant.depth;
    EACH (fold, kernel->code.collectives) words += fold_words(*fold);
    EACH (buffer, kernel->buffers)
        item_words += buffer->tiled && !buffer->written ? (int)divide_up(scalar_bytes(buffer->type), 4) : 0;
    bool partitions = variant.form == FORM_PARTITION;
    int registers = 14 + items * (item_words + partitions) + words * variant.depth + MIN(kernel->cost / 16, 32);
    int shared = partitions ? (4 * RADIX / WARP + items * widest_result(kernel)) * variant.block + 8 * RADIX
                 : variant.form == FORM_COLUMNS ? 8 * variant.block
                                                : words * variant.block / 4;
    return (Resources){MIN(registers, MIN(255, (64 << 10) / variant.block)), shared, variant.block};
}

static void find_resources(Arena *arena, Program *program, KernelFacts *facts) {
    Wanted wanted = facts->choice->wanted;
    Device *device = program->context->device;
    int dynamic_shared = variant_dynamic_shared(wanted.form->specialized, wanted.variant, &facts->choice->work);
    facts->estimated = !device;
    facts->resources = estimate_resources(wanted.form->specialized, wanted.variant);
    if (device) {
        Loaded loaded;
        if (!device->backend->enter(device, arena->error)) arena_unwind(arena);
        bool ok = program_kernel(program, wanted, dynamic_shared, &loaded, arena->error);
        device->backend->leave(device);
        if (!ok) arena_unwind(arena);
        facts->resources = loaded.resources;
    }
    facts->occupancy =
        occupancy_of(&program->context->target.chip, facts->resources, wanted.variant.block, dynamic_shared);
}

KernelFacts kernel_facts(Arena *arena, Program *program, const Forecast *forecast, int k) {
    const Plan *plan = forecast->code->plan;
    const Target *target = &program->context->target;
    const Choice *choice = &forecast->choices[k];
    const Specialized *code = choice->wanted.form->specialized;
    KernelFacts facts = {.kernel = code->kernel,
                         .choice = choice,
                         .domain = shape_extent(&code->kernel->domain, forecast->bindings.symbols),
                         .bytes = bytes_moved(plan, code->kernel, forecast->bindings.symbols)};
    // With a processor for every position, each collective is a tree over its axes.
    int collectives =
        code->code.collectives.count + (code->kernel->pattern != PATTERN_MAP && !code->code.collectives.count);
    facts.work = (double)MAX(code->cost, 1) * (double)extent_count(&facts.domain);
    facts.span = MAX(code->cost, 1) + collectives * log2_up(choice->work.along);
    if (target_is_gpu(target)) find_resources(arena, program, &facts);
    facts.geometry =
        lay_out(target, code, choice->wanted.variant, &choice->work, choice->sizes, facts.occupancy.blocks);
    return facts;
}

const char *field_name(Arena *arena, const Plan *plan, int field) {
    const Node *node = &plan->graph.nodes.items[plan->graph.fields.items[field].node];
    EACH (output, plan->graph.outputs)
        if (!output->view.type->count && output->view.fields[0] == field) return output->name;
    const char *role = plan->graph.fields.items[field].role;
    const char *name =
        node->field_count > 1 ? arena_format(arena, "%s.%d", node->name, field - node->first_field) : node->name;
    return role ? arena_format(arena, "%s (%s)", name, role) : name;
}

double peak_bytes(const Forecast *forecast) {
    const Plan *plan = forecast->code->plan;
    double held = 0, peak = 0;
    EACH (action, plan->actions) {
        if (action->kind == ACTION_UPLOAD || action->kind == ACTION_ALLOCATE)
            held += (double)field_bytes(plan, action->subject, forecast->bindings.symbols);
        if (action->kind == ACTION_RELEASE)
            held -= (double)field_bytes(plan, action->subject, forecast->bindings.symbols);
        peak = fmax(peak, held);
    }
    return peak;
}
