// Streams, events and captures, as the driver's documents describe them.
//
// Work is done at once, unless the controls defer it. Then it is done as late as can be: only when something waits for
// it, or for work that has to come after it. So whatever lacks an ordering goes wrong every time.
#include "streams.h"

#include "support/basics.h"

#include <pthread.h>
#include <stdlib.h>

enum { NOT_READY = 600, CAPTURE_UNSUPPORTED = 900, CAPTURE_INVALIDATED = 901 };

struct CUstream_st {
    bool is_blocking, is_capturing;
};

struct CUevent_st {
    _Atomic double ms;
    uint64_t work; // that of its latest record
};

typedef struct Work {
    struct Work *next;
    uint64_t number, awaited; // another's number, or 0
    CUstream stream;
    CUresult (*perform)(void *data);
    max_align_t data[];
} Work;

static pthread_mutex_t queue_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Work *queue; // of all streams, the oldest first
static uint64_t latest_work;
static struct CUstream_st default_stream;

// One at a time is enough for the tests.
static struct {
    _Atomic(CUstream) stream;
    atomic_bool is_spoilt;
} capture;
static _Thread_local CUstreamCaptureMode thread_mode;

static CUstream resolve(CUstream stream) {
    return (uintptr_t)stream <= 1 ? &default_stream : stream;
}

// --- Captures

static CUresult spoil_capture(void) {
    capture.is_spoilt = true;
    return CAPTURE_UNSUPPORTED;
}

CUresult disturb_captures(void) {
    return capture.stream && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED ? spoil_capture() : CUDA_SUCCESS;
}

static bool is_barred_by_capture(CUstream stream) {
    CUstream capturing = capture.stream;
    return stream == &default_stream && capturing && capturing->is_blocking;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    ADMIT(true);
    *status = resolve(stream)->is_capturing;
    return is_barred_by_capture(resolve(stream)) ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, UNUSED CUstreamCaptureMode mode) {
    stream->is_capturing = true;
    capture.is_spoilt = false;
    capture.stream = stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, void **graph) {
    stream->is_capturing = false;
    capture.stream = *graph = NULL;
    return capture.is_spoilt ? CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult cuGraphDestroy(UNUSED void *graph) {
    return CUDA_SUCCESS;
}

// --- The queue

static CUresult do_nothing(UNUSED void *data) {
    return CUDA_SUCCESS;
}

// On an H100 an event that is recorded on a blocking stream does not wait for stream 0.
static bool has_to_follow(const Work *later, const Work *earlier) {
    if (later->stream == earlier->stream || later->awaited == earlier->number) return true;
    if (later->stream == &default_stream) return earlier->stream->is_blocking;
    return earlier->stream == &default_stream && later->stream->is_blocking && later->perform != do_nothing;
}

static CUresult finish(Work *work) {
    Work **link = &queue;
    while (*link != work) {
        bool comes_first = has_to_follow(work, *link);
        if (comes_first) finish(*link);
        link = comes_first ? &queue : &(*link)->next;
    }
    *link = work->next;
    CUresult result = work->perform(work->data);
    free(work);
    return result;
}

// The latest work that is on a stream, or else has a number; or NULL.
static Work *find_work(CUstream stream, uint64_t number) {
    Work *found = NULL;
    for (Work *work = queue; work; work = work->next)
        if (work->stream == stream || work->number == number) found = work;
    return found;
}

static CUresult await(CUstream stream, uint64_t number) {
    pthread_mutex_lock(&queue_lock);
    Work *work = find_work(stream, number);
    CUresult result = work ? finish(work) : CUDA_SUCCESS;
    pthread_mutex_unlock(&queue_lock);
    return result;
}

void finish_all_work(void) {
    pthread_mutex_lock(&queue_lock);
    while (queue) finish(queue);
    pthread_mutex_unlock(&queue_lock);
}

// Returns the work's number.
static uint64_t defer(Work head, const void *data, size_t bytes) {
    Work *work = malloc(sizeof *work + bytes), **link = &queue;
    if (!work) abort();
    *work = head;
    memcpy(work->data, data, bytes);
    pthread_mutex_lock(&queue_lock);
    uint64_t number = work->number = ++latest_work;
    while (*link) link = &(*link)->next;
    *link = work;
    pthread_mutex_unlock(&queue_lock);
    return number;
}

CUresult enqueue(CUstream stream, CUresult (*work)(void *copy), const void *data, size_t bytes) {
    stream = resolve(stream);
    if (is_barred_by_capture(stream)) return spoil_capture();
    if (stream->is_capturing) return CUDA_SUCCESS;
    if (!simulator_controls.defers_work) return work((void *)data);
    defer((Work){.stream = stream, .perform = work}, data, bytes);
    return CUDA_SUCCESS;
}

CUresult enqueue_and_wait(CUstream stream, CUresult (*work)(void *copy), const void *data, size_t bytes) {
    CUresult result = enqueue(stream, work, data, bytes);
    return result || !simulator_controls.defers_work ? result : await(resolve(stream), 0);
}

// --- Streams

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ADMIT(true);
    *stream = calloc(1, sizeof **stream);
    if (!*stream) abort();
    (*stream)->is_blocking = flags != CU_STREAM_NON_BLOCKING;
    return made();
}

CUresult cuStreamDestroy_v2(CUstream stream) {
    if (simulator_controls.defers_work) await(stream, 0);
    return unmade(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
    ADMIT(true);
    __atomic_add_fetch(&simulator_controls.waits, 1, __ATOMIC_RELAXED);
    if (resolve(stream)->is_capturing) return spoil_capture();
    CUresult result = disturb_captures();
    return result ? result : await(resolve(stream), 0);
}

CUresult cuStreamQuery(CUstream stream) {
    pthread_mutex_lock(&queue_lock);
    bool is_busy = find_work(resolve(stream), 0) != NULL;
    pthread_mutex_unlock(&queue_lock);
    return is_busy ? NOT_READY : CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    if (capture.stream) return spoil_capture();
    finish_all_work();
    return CUDA_SUCCESS;
}

typedef struct {
    void (*function)(void *);
    void *argument;
} HostCall;

static CUresult call_host(void *data) {
    const HostCall *call = data;
    call->function(call->argument);
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, void (*function)(void *), void *argument) {
    return enqueue(stream, call_host, &(HostCall){function, argument}, sizeof(HostCall));
}

// --- Events. The time of one is that of the call, even if its work is deferred.

CUresult cuEventCreate(CUevent *event, UNUSED unsigned flags) {
    ADMIT(true);
    *event = calloc(1, sizeof **event);
    return made();
}

CUresult cuEventDestroy_v2(CUevent event) {
    return unmade(event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ADMIT(true);
    if (is_barred_by_capture(resolve(stream))) return spoil_capture();
    event->ms = now_ms();
    if (simulator_controls.defers_work)
        event->work = defer((Work){.stream = resolve(stream), .perform = do_nothing}, "", 0);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, UNUSED unsigned flags) {
    ADMIT(true);
    if (simulator_controls.defers_work)
        defer((Work){.stream = resolve(stream), .awaited = event->work, .perform = do_nothing}, "", 0);
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
    ADMIT(true);
    CUresult result = disturb_captures();
    return result ? result : await(NULL, event->work);
}

CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent stop) {
    ADMIT(true);
    *ms = (float)(stop->ms - start->ms);
    return CUDA_SUCCESS;
}
