// Copies between windows, wherever each of them is.
#include "exec/split/state.h"

Address address_in(const Storage *storage, size_t offset) {
    return (Address){(void *)((uintptr_t)storage->data + offset), storage->device != NULL};
}

Address address_of(const Window *window, Scalar type, int64_t element) {
    return address_in(window->storage, (size_t)(element - window->span.first) * (size_t)scalar_bytes(type));
}

static bool covers(const Window *window, Span span) {
    return window->storage && window->span.first <= span.first && span.end <= window->span.end;
}

const Window *find_window(const GhostVec *ghosts, const Piece *piece, Span span) {
    if (ghosts)
        EACH (ghost, *ghosts)
            if (ghost->piece == piece && covers(&ghost->window, span)) return &ghost->window;
    return covers(&piece->near, span) ? &piece->near : covers(&piece->held, span) ? &piece->held : NULL;
}

void add_copies(Scope *scope, CopyVec *copies, const GhostVec *ghosts, const Piece *piece, Span span, Address to) {
    while (span.first < span.end) {
        const Window *window = find_window(ghosts, piece, (Span){span.first, span.first + 1});
        if (!window) fail(&scope->arena, STATUS_DEVICE, "internal error: a rank lacks elements that it reads");
        int64_t end = MIN(span.end, window->span.end);
        if (span.first < piece->near.span.first && piece->near.storage) end = MIN(end, piece->near.span.first);
        size_t bytes = (size_t)(end - span.first) * (size_t)scalar_bytes(piece->type);
        PUSH(&scope->arena, *copies, (Copy){to, address_of(window, piece->type, span.first), bytes});
        to.data = (void *)((uintptr_t)to.data + bytes);
        span.first = end;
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
