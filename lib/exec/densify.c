#include "exec/run.h"

#include "spec/spec.h"
#include "types/strides.h"

typedef struct {
    Draft *draft;
    const Array *leaf;
} Request;

static ShortText axis_name(const char *stem, int axis) {
    ShortText name;
    snprintf(name.text, sizeof name.text, "%s%d", stem, axis);
    return name;
}

// In rank 2 its one step is {map: 'span[first + i0 * stride0 + i1 * stride1]', shape: [size0, size1], index: [i0, i1]}.
static void write_spec(void *request) {
    Draft *draft = ((Request *)request)->draft;
    const Array *leaf = ((Request *)request)->leaf;
    Text params = {.arena = &draft->arena};
    Text offset = params;
    Text shape = params;
    Text index = params;
    for (int axis = 0; axis < leaf->extent.rank; axis++) {
        text_add(&params, ", size%d: 1, stride%d: 1", axis, axis);
        text_add(&offset, " + i%d * stride%d", axis, axis);
        text_add(&shape, "size%d, ", axis);
        text_add(&index, "i%d, ", axis);
    }
    const char *spec = arena_format(&draft->arena,
                                    "params: {first: 0%s}\n"
                                    "inputs: {span: {type: %s, shape: [length]}}\n"
                                    "steps: [{map: 'span[first%s]', shape: [%s], index: [%s], into: dense}]\n"
                                    "outputs: [dense]",
                                    params.bytes, scalar_name(leaf->scalar), offset.bytes, shape.bytes, index.bytes);
    spec_read(draft, document_parse(&draft->arena, draft_phrase(draft, "<strided input>", spec).place.source));
}

static Run *new_gather(Context *context, const Array *leaf, Error *error) {
    Request request = {draft_new(), leaf};
    if (!request.draft) {
        error_no_memory(error);
        return NULL;
    }
    bool has_spec = arena_try(&request.draft->arena, error, write_spec, &request);
    Program *program = has_spec ? program_new(context, request.draft, (ProgramOptions){.fuse = true}, error) : NULL;
    Run *run = program ? run_new(program, NULL, error) : NULL;
    program_release(program);
    draft_release(request.draft);
    return run;
}

static void add_densifier(void *argument) {
    Run *run = argument;
    PUSH(&run->arena, run->densifiers, (Densifier){0});
}

static Run *gather_for(Run *run, const Array *leaf, Error *error) {
    EACH (known, run->densifiers)
        if (known->run && known->scalar == leaf->scalar && known->rank == leaf->extent.rank) return known->run;
    if (!arena_try(&run->arena, error, add_densifier, run)) return NULL;
    Run *gather = new_gather(run->program->context, leaf, error);
    run->densifiers.items[run->densifiers.count - 1] = (Densifier){leaf->scalar, leaf->extent.rank, gather};
    return gather;
}

static bool set(Run *gather, const char *name, int64_t value, Error *error) {
    return run_set(gather, name, I64, (Number){.i = value}, error);
}

static bool describe_leaf(Run *gather, const Array *leaf, Error *error) {
    int bytes = scalar_bytes(leaf->scalar);
    for (int axis = 0; axis < leaf->extent.rank; axis++) {
        if (!set(gather, axis_name("size", axis).text, leaf->extent.sizes[axis], error)) return false;
        if (!set(gather, axis_name("stride", axis).text, leaf->strides[axis] / bytes, error)) return false;
    }
    Array *span = leaf_span(leaf, leaf->scalar, error);
    bool ok = span && run_bind(gather, "span", span, error);
    array_release(span);
    return ok && set(gather, "first", -leaf_reach(leaf).start / bytes, error);
}

static Array *dense_leaf(Array *leaf, void *outer, Error *error) {
    if (!leaf->is_strided || !leaf->storage->device) return array_retain(leaf);
    Run *run = outer;
    Run *gather = gather_for(run, leaf, error);
    if (!gather) return NULL;
    bool ok = describe_leaf(gather, leaf, error) && run_start_alone(gather, run->stream.handle, error) &&
              run_wait(gather, error);
    Storage *result = ok ? run_storage(gather, gather->program->graph->outputs.items->view.fields[0]) : NULL;
    Array *dense = ok ? array_over(storage_retain(result), leaf->scalar, &leaf->extent, error) : NULL;
    run_reset(gather);
    return dense;
}

Array *array_dense_on_device(Run *run, Array *array, Error *error) {
    return array_is_strided(array) ? array_map_leaves(array, dense_leaf, run, error) : array_retain(array);
}
