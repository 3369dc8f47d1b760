// What another thread may do with a run: watch its progress, and cancel it.
#include "exec/run.h"

void run_begin_progress(Run *run, int64_t most_passes) {
    run->device_counts = false;
    run->passes = 0;
    run->most_passes = most_passes;
}

bool run_progress(const Run *run, int64_t *passes, int64_t *most) {
    int64_t on_device = run->device_counts ? __atomic_load_n(&run->report->passes, __ATOMIC_RELAXED) : 0;
    int64_t on_host = run->passes;
    int64_t limit = run->most_passes;
    *passes = MAX(on_device, on_host);
    *most = limit == ENDLESS ? 0 : limit;
    return limit > 0;
}

// The run's own stream is busy, so the word goes by another.
static void stop_kernels(Run *run) {
    static const uint32_t stopped = 1;
    Device *device = run->device;
    const Backend *backend = device->backend;
    Error ignored; // the host still stops at its next wait
    if (!backend->enter(device, &ignored)) return;
    Stream stream = {0};
    if (backend->stream_open(device, &stream, &ignored) &&
        backend->upload(device, &stream, run->state->data, &stopped, sizeof stopped, &ignored))
        backend->wait(device, &stream, &ignored);
    backend->stream_close(device, &stream);
    backend->leave(device);
}

bool run_cancel(Run *run) {
    pthread_mutex_lock(&run->cancel_lock);
    bool executing = run->executing;
    if (executing && !run->cancelled) {
        run->cancelled = true;
        stop_kernels(run);
    }
    pthread_mutex_unlock(&run->cancel_lock);
    return executing;
}

bool run_set_executing(Run *run, bool executing) {
    pthread_mutex_lock(&run->cancel_lock);
    bool was_cancelled = run->cancelled;
    run->executing = executing;
    run->cancelled = false;
    pthread_mutex_unlock(&run->cancel_lock);
    return was_cancelled;
}
