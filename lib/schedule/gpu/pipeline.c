#include "schedule/gpu/pipeline.h"

#include <limits.h>

void find_queues_of_sources(const Trip *trip, int pass, int *queues) {
    int next[MAX_VALUES];
    for (int i = 0; i < trip->sources.count; i++) next[i] = pass ? queues[trip->sources.items[i].next] : i;
    for (int i = 0; i < trip->sources.count; i++) queues[trip->sources.items[i].value] = next[i];
}

// Calls `visit` on each level in order, with the queue of each value.
typedef void (*VisitLevel)(Pipeline *pipeline, const Trip *trip, const Stage *stage, Level *level, const int *queues);

static void visit_levels(Pipeline *pipeline, const Trip *trip, int passes, VisitLevel visit) {
    int queues[MAX_VALUES] = {0};
    Level *level = pipeline->levels;
    for (int pass = 0; pass < passes; pass++) {
        find_queues_of_sources(trip, pass, queues);
        EACH (stage, trip->stages) {
            visit(pipeline, trip, stage, level, queues);
            for (int i = 0; i < stage->value_count; i++) queues[stage->first_value + i] = level->first_queue + i;
            level++;
        }
    }
}

static void add_level(Pipeline *pipeline, const Trip *trip, const Stage *stage, Level *level, const int *queues) {
    *level = (Level){.delay = stage->taps.count ? INT_MIN : 0, .first_queue = pipeline->queue_count};
    EACH (tap, stage->taps)
        level->delay = MAX(level->delay, pipeline->queues[queues[tap->value]].delay + tap->steps[pipeline->axis]);
    for (int i = 0; i < stage->value_count; i++)
        pipeline->queues[pipeline->queue_count++] =
            (Queue){trip->values.items[stage->first_value + i], .delay = level->delay};
    pipeline->delay = MAX(pipeline->delay, level->delay);
}

// A level that reads only back can run ahead of the source. Nothing may be ahead of the step.
static void shift_delays(Pipeline *pipeline, int level_count) {
    int least = 0;
    for (int i = 0; i < level_count; i++) least = MIN(least, pipeline->levels[i].delay);
    for (int i = 0; i < level_count; i++) pipeline->levels[i].delay -= least;
    for (int i = 0; i < pipeline->queue_count; i++) pipeline->queues[i].delay -= least;
    pipeline->delay -= least;
}

// Where every row is published before a barrier within the step, one more slot saves the barrier at its end.
static void spare_last_barrier(Pipeline *pipeline) {
    for (int i = 0; i < pipeline->queue_count; i++)
        if (pipeline->queues[i].slots && !pipeline->queues[i].is_read_when_new) return;
    for (int i = 0; i < pipeline->queue_count; i++) pipeline->queues[i].slots += pipeline->queues[i].slots > 0;
    pipeline->has_spare_slots = true;
    pipeline->barriers = MAX(pipeline->barriers - 1, 0);
}

static void delay_sources(Pipeline *pipeline, const Trip *trip, const Stage *stage, Level *level, const int *queues) {
    EACH (tap, stage->taps) {
        Queue *queue = &pipeline->queues[queues[tap->value]];
        if (queues[tap->value] < trip->sources.count)
            queue->delay = MIN(queue->delay, level->delay - tap->steps[pipeline->axis]);
    }
}

// A row that is read at some ages is published a step before the first, if it is there by then.
static void note_row(Queue *queue, int age) {
    int oldest = queue->slots ? MAX(queue->published_age + queue->slots - 1, age) : age;
    int published = MAX(age - 1, 0);
    queue->published_age = queue->slots ? MIN(queue->published_age, published) : published;
    queue->slots = oldest - queue->published_age + 1;
    queue->is_read_when_new |= !age;
}

static void note_taps(Pipeline *pipeline, UNUSED const Trip *trip, const Stage *stage, Level *level,
                      const int *queues) {
    bool reads_new_rows = false;
    EACH (tap, stage->taps) {
        Queue *queue = &pipeline->queues[queues[tap->value]];
        int age = age_of_tap(pipeline, level, queues[tap->value], tap);
        queue->depth = MAX(queue->depth, age);
        for (int axis = pipeline->axis + 1; axis < TILE_AXES; axis++) {
            queue->ringed_ages |= (uint64_t)(tap->steps[axis] != 0) << age % 64;
            queue->reach.back[axis] = MAX(queue->reach.back[axis], -tap->steps[axis]);
            queue->reach.ahead[axis] = MAX(queue->reach.ahead[axis], tap->steps[axis]);
        }
        if (!tap_needs_rows(pipeline, tap)) continue;
        reads_new_rows |= !age && !queue->is_read_when_new;
        note_row(queue, age);
        pipeline->barriers = MAX(pipeline->barriers, 1);
    }
    pipeline->barriers += reads_new_rows;
}

bool plan_pipeline(const Trip *trip, int axis, int passes, Pipeline *pipeline) {
    int made = 0;
    EACH (stage, trip->stages) made += stage->value_count;
    if (passes * trip->stages.count > MAX_LEVELS || trip->sources.count + passes * made > MAX_QUEUES) return false;
    pipeline->axis = axis;
    pipeline->has_spare_slots = false;
    pipeline->delay = pipeline->barriers = pipeline->queue_count = 0;
    EACH (source, trip->sources)
        pipeline->queues[pipeline->queue_count++] = (Queue){.type = trip->values.items[source->value]};
    visit_levels(pipeline, trip, passes, add_level);
    shift_delays(pipeline, passes * trip->stages.count);
    for (int source = 0; source < trip->sources.count; source++) pipeline->queues[source].delay = pipeline->delay;
    visit_levels(pipeline, trip, passes, delay_sources);
    visit_levels(pipeline, trip, passes, note_taps);
    spare_last_barrier(pipeline);
    return true;
}

bool has_rings_in_memory(const Trip *trip, const Pipeline *pipeline) {
    for (int i = 0; i < pipeline->queue_count; i++) {
        bool is_in_memory = i < trip->sources.count && trip->sources.items[i].is_whole;
        if (pipeline->queues[i].ringed_ages && !is_in_memory) return false;
    }
    return true;
}

void load_rings_instead(Pipeline *pipeline) {
    pipeline->barriers = 0;
    for (Queue *queue = pipeline->queues; queue < pipeline->queues + pipeline->queue_count; queue++) {
        queue->slots = 0;
        queue->is_read_when_new = false;
    }
}
