// A file that is written in place shows by its size and its time. One that is cut short also raises SIGBUS, in
// whichever thread reads past its new end. A handler then puts zeros in place of the file, so that the work can go on
// to its end, where mapping_check turns it into an error.
#include "io/mapping.h"

#include "support/digest.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct Mapping {
    _Atomic(char *) start; // NULL while nothing is mapped
    _Atomic size_t length;
    atomic_bool is_taken, has_faulted;
    char *path;
    struct stat file; // as it was mapped
    Mapping *next;
};

// Signals belong to the whole process, so these do too. The handler can take no lock: the list only grows, and its
// entries are used again.
static _Atomic(Mapping *) mappings;
static struct sigaction host_action;

// --- SIGBUS

static Mapping *mapping_at(uintptr_t address) {
    for (Mapping *mapping = mappings; mapping; mapping = mapping->next) {
        uintptr_t start = (uintptr_t)mapping->start;
        if (start && address - start < mapping->length) return mapping;
    }
    return NULL;
}

static bool replace_with_zeros(Mapping *mapping) {
    mapping->has_faulted = true;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    return mmap(mapping->start, mapping->length, PROT_READ, flags, -1, 0) != MAP_FAILED;
}

static void pass_to_host(int number, siginfo_t *info, void *context) {
    if (host_action.sa_handler == SIG_DFL || host_action.sa_handler == SIG_IGN) {
        sigaction(number, &host_action, NULL);
        raise(number);
    } else if (host_action.sa_flags & SA_SIGINFO) {
        host_action.sa_sigaction(number, info, context);
    } else {
        host_action.sa_handler(number);
    }
}

static void on_bus_error(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    Mapping *mapping = info->si_code == BUS_ADRERR ? mapping_at((uintptr_t)info->si_addr) : NULL;
    if (!mapping || !replace_with_zeros(mapping)) pass_to_host(number, info, context);
    errno = saved_errno;
}

static void catch_bus_errors(void) {
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGBUS, &action, &host_action);
}

// --- Mapping

static Mapping *take_entry(void) {
    for (Mapping *mapping = mappings; mapping; mapping = mapping->next)
        if (!mapping->is_taken && !atomic_exchange(&mapping->is_taken, true)) return mapping;
    Mapping *mapping = calloc(1, sizeof *mapping);
    if (!mapping) return NULL;
    mapping->is_taken = true;
    mapping->next = mappings;
    while (!atomic_compare_exchange_weak(&mappings, &mapping->next, mapping)) {
    }
    return mapping;
}

static void unmap(void *argument) {
    Mapping *mapping = argument;
    char *start = atomic_exchange(&mapping->start, NULL);
    if (start) munmap(start, mapping->length);
    free(mapping->path);
    mapping->is_taken = false;
}

static bool map(Mapping *mapping, int descriptor, const char *path) {
    mapping->path = realpath(path, NULL); // the host program may change its folder
    if (!mapping->path || fstat(descriptor, &mapping->file) != 0) return false;
    mapping->has_faulted = false;
    mapping->length = (size_t)mapping->file.st_size;
    char *start = mmap(NULL, mapping->length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start != MAP_FAILED) mapping->start = start;
    return start != MAP_FAILED;
}

Storage *storage_map(FILE *stream, const char *path, int64_t offset) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_bus_errors);
    Mapping *mapping = take_entry();
    if (!mapping) return NULL;
    if (!map(mapping, fileno(stream), path)) {
        unmap(mapping);
        return NULL;
    }
    Storage *storage = storage_new(mapping->start + offset, NULL, unmap, mapping);
    if (storage) storage->read_only = true;
    return storage;
}

// --- Asking

const Mapping *mapping_of(const Array *array) {
    const Storage *storage = array->storage ? storage_origin(array->storage) : NULL;
    return storage && storage->release == unmap ? storage->owner : NULL;
}

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

// The path is asked, since a descriptor for each of thousands of inputs would pass the process's limit.
static bool was_written(const Mapping *mapping) {
    const struct stat *then = &mapping->file;
    struct stat now;
    bool is_same_file = stat(mapping->path, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino;
    return is_same_file && (now.st_size != then->st_size || nanoseconds(now.st_mtim) != nanoseconds(then->st_mtim));
}

bool mapping_check(const Mapping *mapping, Error *error) {
    if (was_written(mapping))
        return error_set(error, STATUS_INVALID, "cannot read %s: it was changed while it was in use", mapping->path);
    if (mapping->has_faulted)
        return error_set(error, STATUS_INVALID, "cannot read %s: it was changed or lost while it was in use",
                         mapping->path);
    return true;
}

// The number of a device differs from machine to machine, but that of a file on a shared one does not.
uint64_t mapping_identity(const Mapping *mapping) {
    const struct stat *file = &mapping->file;
    int64_t facts[] = {(int64_t)file->st_ino, file->st_size, nanoseconds(file->st_mtim), nanoseconds(file->st_ctim)};
    return digest_number(digest_of(facts, sizeof facts));
}

// --- Copying

static bool has_mapping(const Array *array) {
    for (int i = 0; i < array->count; i++)
        if (has_mapping(array->fields[i])) return true;
    return mapping_of(array) != NULL;
}

static Array *copy_leaf(const Array *leaf, Error *error) {
    Array *copy = array_new(leaf->scalar, &leaf->extent, error);
    if (!copy) return NULL;
    memcpy(copy->storage->data, leaf->storage->data, array_bytes(leaf));
    if (mapping_check(mapping_of(leaf), error)) return copy;
    array_release(copy);
    return NULL;
}

Array *array_off_mappings(Array *array, Error *error) {
    if (!has_mapping(array)) return array_retain(array);
    if (array->kind == TYPE_SCALAR) return copy_leaf(array, error);
    Type head = array_head(array);
    Array *whole = array_new_like(&head, &array->extent, error);
    for (int i = 0; whole && i < array->count; i++)
        whole = array_fill(whole, i, array_off_mappings(array->fields[i], error));
    return whole;
}
