#include "device/cuda/staging.h"

#include "support/basics.h"
#include "support/workers.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { PIECE = 2 << 20, MAX_THREADS = 8, SLOTS_A_THREAD = 2 };

// A thread fills one of its slots while the other is in flight.
typedef struct {
    CUevent done[SLOTS_A_THREAD];
    int next;
} Lane;

struct Staging {
    Driver *driver;
    CUcontext context;
    CUstream stream;
    CUevent finished;
    Workers *workers;
    char *ring;
    Lane lanes[MAX_THREADS];
};

typedef struct {
    Staging *staging;
    char *host;
    CUdeviceptr device;
    size_t bytes;
    bool upward;
    atomic_bool failed;
    Error *error; // of the first piece that fails
} Copy;

bool staging_new(Driver *driver, CUcontext context, Staging **staging, Error *error) {
    int threads = MIN(processor_count(), MAX_THREADS);
    Staging *s = calloc(1, sizeof *s);
    if (!s) return error_no_memory(error);
    *s = (Staging){.driver = driver, .context = context, .workers = workers_new(threads)};
    bool ok = (s->workers || error_no_memory(error)) &&
              DRIVE(driver, error, cuStreamCreate, &s->stream, CU_STREAM_NON_BLOCKING) &&
              DRIVE(driver, error, cuEventCreate, &s->finished, CU_EVENT_DISABLE_TIMING) &&
              DRIVE(driver, error, cuMemHostAlloc, (void **)&s->ring, (size_t)threads * SLOTS_A_THREAD * PIECE, 0);
    for (int i = 0; ok && i < threads * SLOTS_A_THREAD; i++)
        ok = DRIVE(driver, error, cuEventCreate, &s->lanes[i / SLOTS_A_THREAD].done[i % SLOTS_A_THREAD],
                   CU_EVENT_DISABLE_TIMING);
    if (ok)
        *staging = s;
    else
        staging_free(s);
    return ok;
}

void staging_free(Staging *s) {
    if (!s) return;
    Driver *driver = s->driver;
    if (s->stream) driver->cuStreamSynchronize(s->stream);
    for (const Lane *lane = s->lanes; lane < s->lanes + MAX_THREADS; lane++)
        for (int slot = 0; slot < SLOTS_A_THREAD; slot++)
            if (lane->done[slot]) driver->cuEventDestroy_v2(lane->done[slot]);
    if (s->ring) driver->cuMemFreeHost(s->ring);
    if (s->finished) driver->cuEventDestroy_v2(s->finished);
    if (s->stream) driver->cuStreamDestroy_v2(s->stream);
    workers_free(s->workers);
    free(s);
}

static bool move_piece(const Copy *copy, size_t offset, int worker, Error *error) {
    Staging *s = copy->staging;
    Driver *driver = s->driver;
    Lane *lane = &s->lanes[worker];
    int slot = lane->next = (lane->next + 1) % SLOTS_A_THREAD;
    char *pinned = s->ring + (size_t)(worker * SLOTS_A_THREAD + slot) * PIECE;
    size_t bytes = MIN(PIECE, copy->bytes - offset);
    if (copy->upward) {
        if (!DRIVE(driver, error, cuEventSynchronize, lane->done[slot])) return false;
        memcpy(pinned, copy->host + offset, bytes);
        return DRIVE(driver, error, cuMemcpyHtoDAsync_v2, copy->device + offset, pinned, bytes, s->stream) &&
               DRIVE(driver, error, cuEventRecord, lane->done[slot], s->stream);
    }
    bool ok = DRIVE(driver, error, cuMemcpyDtoHAsync_v2, pinned, copy->device + offset, bytes, s->stream) &&
              DRIVE(driver, error, cuEventRecord, lane->done[slot], s->stream) &&
              DRIVE(driver, error, cuEventSynchronize, lane->done[slot]);
    if (ok) memcpy(copy->host + offset, pinned, bytes);
    return ok;
}

static void copy_piece(void *context, int64_t piece, int worker) {
    Copy *copy = context;
    Driver *driver = copy->staging->driver;
    if (copy->failed) return;
    Error error;
    bool ok = driver_enter(driver, copy->staging->context, &error);
    if (ok) {
        ok = move_piece(copy, (size_t)piece * PIECE, worker, &error);
        driver_leave(driver);
    }
    if (!ok && !atomic_exchange(&copy->failed, true)) *copy->error = error;
}

// There are always several pieces, so callers take turns at the workers, and with them at the ring.
static bool run_copy(Copy *copy) {
    workers_run(copy->staging->workers, divide_up((int64_t)copy->bytes, PIECE), copy_piece, copy);
    if (copy->failed) copy->staging->driver->cuStreamSynchronize(copy->staging->stream);
    return !copy->failed;
}

bool staging_upload(Staging *s, CUstream stream, CUdeviceptr to, const void *from, size_t bytes, Error *error) {
    if (!run_copy(
            &(Copy){.staging = s, .host = (char *)from, .device = to, .bytes = bytes, .upward = true, .error = error}))
        return false;
    if (DRIVE(s->driver, error, cuEventRecord, s->finished, s->stream) &&
        DRIVE(s->driver, error, cuStreamWaitEvent, stream, s->finished, 0))
        return true;
    s->driver->cuStreamSynchronize(s->stream);
    return false;
}

bool staging_download(Staging *s, void *to, CUdeviceptr from, size_t bytes, Error *error) {
    return run_copy(&(Copy){.staging = s, .host = to, .device = from, .bytes = bytes, .error = error});
}
