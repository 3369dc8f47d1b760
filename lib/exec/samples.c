// Random inputs, for timing a program that was given no data.
#include "exec/run.h"

#include "support/workers.h"

#include <math.h>

enum { PIECE = 1 << 16 };

typedef struct {
    Array *leaf;
    double low, high;
    uint64_t seed;
} Sample;

// The finaliser of SplitMix64.
static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

static int64_t count_of_parts(const Array *leaf) {
    return array_count(leaf) * scalar_part_count(leaf->scalar);
}

static void fill_piece(void *context, int64_t piece, UNUSED int worker) {
    const Sample *sample = context;
    Scalar type = scalar_part(sample->leaf->scalar);
    for (int64_t i = piece * PIECE, end = MIN(i + PIECE, count_of_parts(sample->leaf)); i < end; i++) {
        double unit = (double)(mix(sample->seed + (uint64_t)i * 0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
        double drawn = sample->low + unit * (sample->high - sample->low);
        Number value = number_cast(type, F64, (Number){.f = scalar_is_float(type) ? drawn : floor(drawn)});
        if (scalar_is_float(type) && value.f >= sample->high)
            value.f = sample->low; // it was rounded up to the open end
        array_set(sample->leaf, i, value);
    }
}

// `tags` is 0, or how many members the union has whose tags these are.
static void fill(Workers *workers, const double ends[2], Array *array, int tags, const int **field) {
    for (int i = 0; i < array->count; i++)
        fill(workers, ends, array->fields[i], array->kind == TYPE_UNION && !i ? array->count - 1 : 0, field);
    if (array->kind != TYPE_SCALAR) return;
    Sample sample = {array, tags ? 0 : ends[0], tags ? tags : ends[1], mix((uint64_t)*(*field)++ + 1)};
    if (sample.low == sample.high)
        sample.high = scalar_is_float(array->scalar) ? 1 : (double)MIN(256, scalar_max(array->scalar) + 1);
    workers_run(workers, divide_up(count_of_parts(array), PIECE), fill_piece, &sample);
}

bool run_bind_samples(Run *run, Error *error) {
    Bindings *bindings = &run->bindings;
    if (!bindings_bind_defaults(bindings, error) || !bindings_resolve(bindings, NEED_SIZES, error)) return false;
    if (!run_check_room_for_samples(run, error)) return false;
    Workers *workers = workers_new(processor_count());
    bool ok = workers || error_no_memory(error);
    for (int i = 0; ok && i < bindings->graph->inputs.count; i++) {
        const Input *input = &bindings->graph->inputs.items[i];
        if (bindings->inputs[i]) continue;
        Extent extent = shape_extent(&input->array.view.shape, bindings->symbols);
        double ends[2] = {0}; // which stands for the default
        bool is_drawn = input->sample && extent_count(&extent);
        if (is_drawn) ok = bindings_evaluate(bindings, input->sample, error);
        for (int end = 0; is_drawn && ok && end < 2; end++)
            ends[end] = bindings->values[input->sample->results.items[end]->id].f;
        Array *array = ok ? array_new_of(input->array.view.type, &extent, error) : NULL;
        if (array) fill(workers, ends, array, 0, &(const int *){input->array.view.fields});
        ok = array && run_bind(run, input->array.name, array, error);
        array_release(array);
    }
    workers_free(workers);
    return ok;
}
