#include "exec/transfer.h"

#include "types/strides.h"

static void give_block(void *block) {
    pool_give(block);
}

Storage *storage_from_pool(Device *device, size_t bytes, Error *error) {
    Block *block;
    if (!pool_take(device, bytes, &block, error)) return NULL;
    Storage *storage = storage_new(block->memory, target_is_gpu(&device->target) ? device : NULL, give_block, block);
    if (!storage) error_no_memory(error);
    return storage;
}

bool storage_is_pooled(const Storage *storage) {
    return storage->release == give_block;
}

void storage_export(Storage *storage) {
    Storage *origin = storage_origin(storage);
    origin->exported = true;
    if (origin->device && storage_is_pooled(origin)) ((Block *)origin->owner)->was_exported = true;
}

bool array_may_change(const Array *array) {
    for (int i = 0; i < array->count; i++)
        if (array_may_change(array->fields[i])) return true;
    const Storage *origin = array->storage ? storage_origin(array->storage) : NULL;
    return origin && (origin->borrowed || origin->exported);
}

// The host program may have work on the leaf queued on its default stream.
static bool open_stream_for(Device *device, const Array *leaf, Stream *stream, Error *error) {
    const Backend *backend = device->backend;
    if (!array_may_change(leaf)) return backend->stream_open(device, stream, error);
    return backend->follow_default(device, stream, error) && backend->catch_up(device, stream, error);
}

// Copies a leaf's bytes on a stream of its own, and waits. For an upload, `*uploaded` gets the new storage.
static bool copy_leaf(Device *device, const Array *leaf, Storage **uploaded, void *to, Error *error) {
    const Backend *backend = device->backend;
    if (!device_check_process(device, error) || !backend->enter(device, error)) return false;
    Stream stream = {0};
    size_t bytes = array_bytes(leaf);
    bool ok = open_stream_for(device, leaf, &stream, error);
    if (ok && uploaded) {
        *uploaded = storage_from_pool(device, bytes, error);
        if (!*uploaded && error->status == STATUS_MEMORY)
            error_wrap(error, (Place){0}, "out of memory: an array needs %s", format_bytes((double)bytes).text);
        ok = *uploaded && backend->upload(device, &stream, (*uploaded)->data, leaf->storage->data, bytes, error) &&
             backend->wait(device, &stream, error);
    } else if (ok) {
        ok = backend->download(device, &stream, to, leaf->storage->data, bytes, error);
    }
    backend->stream_close(device, &stream);
    backend->leave(device);
    return ok;
}

// From a device, all that lies between the elements comes too.
static bool read_strided(const Array *leaf, void *to, Error *error) {
    Array *span = leaf_span(leaf, U8, error);
    Array *on_host = span ? array_to_host(span, error) : NULL;
    if (on_host) leaf_gather(leaf, (const char *)on_host->storage->data - leaf_reach(leaf).start, to);
    array_release(on_host);
    array_release(span);
    return on_host != NULL;
}

bool array_read(const Array *leaf, void *to, Error *error) {
    if (leaf->is_strided) return read_strided(leaf, to, error);
    if (leaf->storage->device) return copy_leaf(leaf->storage->device, leaf, NULL, to, error);
    if (array_bytes(leaf)) memcpy(to, leaf->storage->data, array_bytes(leaf));
    return true;
}

static Array *leaf_to_host(const Array *leaf, Error *error) {
    Array *copy = array_new(leaf->scalar, &leaf->extent, error);
    if (!copy || array_read(leaf, copy->storage->data, error)) return copy;
    array_release(copy);
    return NULL;
}

// On the host a leaf is always dense afterwards.
static Array *move_leaf(Array *array, void *device, Error *error) {
    if ((device && array->storage->device == device) || array->is_text) return array_retain(array);
    Array *on_host = array->storage->device || array->is_strided ? leaf_to_host(array, error) : array_retain(array);
    if (!on_host || !device) return on_host;
    Storage *storage = NULL;
    bool ok = copy_leaf(device, on_host, &storage, NULL, error);
    array_release(on_host);
    if (ok) return array_over(storage, array->scalar, &array->extent, error);
    storage_release(storage);
    return NULL;
}

Array *array_to_device(Array *array, Device *device, Error *error) {
    return array_map_leaves(array, move_leaf, target_is_gpu(&device->target) ? device : NULL, error);
}

Array *array_to_host(Array *array, Error *error) {
    return array_map_leaves(array, move_leaf, NULL, error);
}
