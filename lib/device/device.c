// What every back end shares: the life of a device, and its refusal in the child of a fork.
#include "device/device.h"

// Written only in a new child, which has one thread. Asking for the process's id would cost a system call in each run.
static int forks;

static void count_fork(void) {
    forks++;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

bool device_is_inherited(const Device *device) {
    return device && device->forks != forks;
}

bool device_check_process(const Device *device, Error *error) {
    return !device_is_inherited(device) || error_set(error, STATUS_USAGE,
                                                     "this context was made before a fork, and cannot be used in the "
                                                     "child process; make contexts after forking");
}

bool device_await(Device *device, Error *error) {
    if (!device->backend->enter(device, error)) return false;
    device->backend->leave(device);
    return true;
}

bool device_locate(Device *device, const void *memory, Residence *residence, Error *error) {
    if (!device_check_process(device, error) || !device->backend->enter(device, error)) return false;
    bool ok = device->backend->locate(device, memory, residence, error);
    device->backend->leave(device);
    return ok;
}

void device_init(Device *device, const Backend *backend) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    device->forks = forks;
    device->backend = backend;
    device->references = 1;
    pool_open(device);
}

Device *device_retain(Device *device) {
    if (device) device->references++;
    return device;
}

void device_release(Device *device) {
    if (!device || device_is_inherited(device) || --device->references) return;
    pool_close(device);
    device->backend->close(device);
}
