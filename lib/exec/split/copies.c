// Copies between windows, wherever each of them is.
#include "exec/split/state.h"

Address address_in(const Storage *storage, size_t offset) {
    return (Address){(void *)((uintptr_t)storage->data + offset), storage->device != NULL};
}

Address address_of(const Window *window, Scalar type, int64_t element) {
    return address_in(window->storage, (size_t)(element - window->range.first) * (size_t)scalar_bytes(type));
}

static bool covers(const Window *window, RowRange range) {
    return window->storage && window->range.first <= range.first && range.end <= window->range.end;
}

const Window *find_window(const GhostVec *ghosts, const Piece *piece, RowRange range) {
    if (ghosts)
        EACH (ghost, *ghosts)
            if (ghost->piece == piece && covers(&ghost->window, range)) return &ghost->window;
    return covers(&piece->near, range) ? &piece->near : covers(&piece->held, range) ? &piece->held : NULL;
}

void add_copies(Scope *scope, CopyVec *copies, const GhostVec *ghosts, const Piece *piece, RowRange range, Address to) {
    while (range.first < range.end) {
        const Window *window = find_window(ghosts, piece, (RowRange){range.first, range.first + 1});
        if (!window) fail(&scope->arena, STATUS_DEVICE, "internal error: a rank lacks elements that it reads");
        int64_t end = MIN(range.end, window->range.end);
        if (range.first < piece->near.range.first && piece->near.storage) end = MIN(end, piece->near.range.first);
        size_t bytes = (size_t)(end - range.first) * (size_t)scalar_bytes(piece->type);
        PUSH(&scope->arena, *copies, (Copy){to, address_of(window, piece->type, range.first), bytes});
        to.data = (void *)((uintptr_t)to.data + bytes);
        range.first = end;
    }
}

static bool make_copy(Device *device, Stream *stream, const Copy *copy, Error *error) {
    const Backend *backend = device->backend;
    if (copy->to.on_gpu)
        return (copy->from.on_gpu ? backend->copy : backend->upload)(device, stream, copy->to.data, copy->from.data,
                                                                     copy->bytes, error);
    if (copy->from.on_gpu) return backend->download(device, stream, copy->to.data, copy->from.data, copy->bytes, error);
    if (copy->bytes) memcpy(copy->to.data, copy->from.data, copy->bytes);
    return true;
}

bool copies_run(Split *split, Stream *stream, CopyVec *copies, Error *error) {
    Device *device = split->device;
    if (!copies->count) return true;
    if (!device->backend->enter(device, error)) return false;
    bool ok = true;
    EACH (copy, *copies) ok = ok && make_copy(device, stream, copy, error);
    Error ignored; // the memory may not go while an earlier copy is on its way
    ok = device->backend->wait(device, stream, ok ? error : &ignored) && ok;
    device->backend->leave(device);
    copies->count = 0;
    return ok;
}

void count_traffic(Split *split, const CopyVec *copies) {
    EACH (copy, *copies)
        if (copy->to.on_gpu != copy->from.on_gpu)
            *(copy->to.on_gpu ? &split->traffic.uploaded : &split->traffic.downloaded) += (double)copy->bytes;
}

void copy_all(Scope *scope, CopyVec *copies) {
    count_traffic(scope->split, copies);
    ensure(scope, copies_run(scope->split, &scope->split->up, copies, scope->arena.error));
}

void copy_one(Scope *scope, Copy copy) {
    copy_all(scope, &(CopyVec){&copy, 1, 1});
}
