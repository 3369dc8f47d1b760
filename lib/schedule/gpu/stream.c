#include "schedule/gpu/stream.h"

#include "schedule/gpu/policy.h"

#include <math.h>

enum { SPARE_REGISTERS = 28, REGISTERS_A_ROW = 3, HEADROOM = 23 };

int queue_start(const Pipeline *pipeline, Variant variant, int queue) {
    int bytes = 0;
    for (const Queue *earlier = pipeline->queues; earlier < pipeline->queues + queue; earlier++)
        bytes += earlier->slots * published_bytes(variant, &earlier->reach, earlier->type);
    return bytes;
}

// Beside its queues a cell has the planes that are being loaded, and those that the stage in hand is given and makes.
// The thread has one ring at a time.
int stream_registers(const Trip *trip, const Pipeline *pipeline, Variant variant) {
    int words = held_words(trip);
    int for_ring = 0;
    for (int q = 0; q < pipeline->queue_count; q++) {
        const Queue *queue = &pipeline->queues[q];
        words += (queue->depth + (q < trip->sources.count)) * words_of(queue->type);
        for_ring = MAX(for_ring,
                       fetched_words(variant, &queue->reach, queue->type) * __builtin_popcountll(queue->ringed_ages));
    }
    if (variant.loads_rings) for_ring += for_ring / 2; // and its addresses
    return words * patch_cells(variant) + for_ring + REGISTERS_A_ROW * patch_cells(variant) / variant.width +
           SPARE_REGISTERS;
}

int resident_streams(const Chip *chip, const Trip *trip, const Pipeline *pipeline, Variant variant) {
    Resources resources = {.registers = stream_registers(trip, pipeline, variant), .max_block = variant.block};
    if (resources.registers > MOST_REGISTERS - HEADROOM) return 0;
    return occupancy_of(chip, resources, variant.block, queue_start(pipeline, variant, pipeline->queue_count)).blocks;
}

double most_stream_registers(const Chip *chip, Variant variant, int resident) {
    return fmin(MOST_REGISTERS, (double)chip->registers / resident / variant.block);
}

bool crowds_nested_loops(const Chip *chip, const Trip *trip, const Pipeline *pipeline, Variant variant) {
    if (variant.unrolled > 1) return false;
    int wanted = stream_registers(trip, pipeline, variant);
    for (const Queue *queue = pipeline->queues; queue < pipeline->queues + pipeline->queue_count; queue++)
        wanted += queue->depth * words_of(queue->type) * patch_cells(variant);
    return wanted > most_stream_registers(chip, variant, MAX(resident_streams(chip, trip, pipeline, variant), 1));
}

// With more passes a third copy would take too long to compile.
bool has_interior_steps(Variant variant, const CellCosts *cell) {
    static const double WORTH_A_COPY = 0.25; // of a cell's time
    return variant.loads_rings && cell->border_slots[ZONE_MIDWAY] >= WORTH_A_COPY * cell->slots;
}

int source_handed_on(const Specialized *kernel, Variant variant, int sink) {
    const Trip *trip = kernel->code.trip;
    if (variant.form != FORM_GPU_STREAM || variant.passes > 1 || !trip->repeats || sink >= trip->sinks.count) return -1;
    const Terminal *terminal = &trip->sinks.items[sink];
    for (int i = 0; terminal->is_whole && i < trip->sources.count; i++)
        if (trip->sources.items[i].value == terminal->value && trip->sources.items[i].is_whole) return i;
    return -1;
}

void find_pipeline(const Specialized *kernel, Variant variant, Pipeline *pipeline) {
    plan_pipeline(kernel->code.trip, leading_tile_axis(kernel->kernel->domain.rank), variant.passes, pipeline);
    if (variant.loads_rings) load_rings_instead(pipeline);
}

static int dynamic_shared(const Specialized *kernel, Variant variant, UNUSED const Workload *work) {
    Pipeline pipeline;
    find_pipeline(kernel, variant, &pipeline);
    return queue_start(&pipeline, variant, pipeline.queue_count);
}

static int least_resident(const Chip *chip, const Specialized *kernel, Variant variant) {
    Pipeline pipeline;
    find_pipeline(kernel, variant, &pipeline);
    return MAX(resident_streams(chip, kernel->code.trip, &pipeline, variant), 1);
}

static void estimate(const Specialized *kernel, Variant variant, Resources *resources) {
    Pipeline pipeline;
    find_pipeline(kernel, variant, &pipeline);
    resources->registers = stream_registers(kernel->code.trip, &pipeline, variant);
}

const FormRules GPU_STREAM = {
    .on_gpu = true,
    .lay_out = lay_out_trip,
    .own_words = OWN_WORDS(TripArguments),
    .dynamic_shared = dynamic_shared,
    .least_resident = least_resident,
    .estimate = estimate,
};
