/* A transport over an MPI communicator. It is compiled as part of your program, with your MPI, so that libikra itself
 * depends on none.
 *
 *     ikra_transport transport;
 *     ikra_mpi_open(MPI_COMM_WORLD, &transport);
 *     ikra_context_options options = {sizeof options};
 *     options.transport = &transport;
 *     ...
 *     ikra_mpi_close(&transport);
 *
 * The library has threads of its own, but calls MPI only on the thread that calls it. So MPI has to provide
 * MPI_THREAD_FUNNELED if that is the thread that started MPI, and otherwise a higher level.
 *
 * If one rank cannot start a message, the call fails on all, with MPI's reason. If MPI fails where the others cannot be
 * told, they would wait for ever, so the rank prints the reason and ends the job with MPI_Abort. */
#ifndef IKRA_MPI_H
#define IKRA_MPI_H

#include <ikra/ikra.h>

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* What follows, up to ikra_mpi_close, is private. */

typedef struct {
    MPI_Comm communicator;
    MPI_Request *requests; /* The receives, and then the sends. */
    int count;
    int tag; /* Changes after a failure, so that no later receive takes a message that was left over. */
    char cause[MPI_MAX_ERROR_STRING + 64];
} ikra_mpi_state;

enum {
    IKRA_MPI_LONGEST_MESSAGE = 1 << 30, /* MPI counts in ints. */
    IKRA_MPI_TAGS = 1 << 15,            /* Every MPI has so many. */
    IKRA_MPI_ABORT_STATUS = 3
};

static inline void ikra_mpi_note_cause(ikra_mpi_state *mpi, const char *call, int rank, int code) {
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, reason, &length);
    snprintf(mpi->cause, sizeof mpi->cause, "%s on rank %d: %s", call, rank, reason);
}

static inline const char *ikra_mpi_describe(void *state, int code) {
    (void)code;
    return ((ikra_mpi_state *)state)->cause;
}

/* For a call of whose failure the other ranks cannot be told. */
static inline int ikra_mpi_require(ikra_mpi_state *mpi, const char *call, int code) {
    if (code == MPI_SUCCESS) return code;
    int rank = -1;
    MPI_Comm_rank(mpi->communicator, &rank);
    ikra_mpi_note_cause(mpi, call, rank, code);
    fprintf(stderr, "error: the transport between ranks failed: %s\n", mpi->cause);
    MPI_Abort(mpi->communicator, IKRA_MPI_ABORT_STATUS);
    return code;
}

static inline int ikra_mpi_least(void *state, int64_t *values, int count) {
    ikra_mpi_state *mpi = (ikra_mpi_state *)state;
    int code = MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, mpi->communicator);
    return ikra_mpi_require(mpi, "MPI_Allreduce", code);
}

/* Gives every rank the failure of the first that has one, or else MPI_SUCCESS. Only its class means the same to all. */
static inline int ikra_mpi_agree(ikra_mpi_state *mpi, const char *call, int code) {
    int64_t first = INT64_MAX;
    if (code != MPI_SUCCESS) {
        int rank = 0, kind = MPI_ERR_OTHER;
        MPI_Comm_rank(mpi->communicator, &rank);
        MPI_Error_class(code, &kind);
        first = (int64_t)rank << 32 | kind;
    }
    code = ikra_mpi_least(mpi, &first, 1);
    if (code != MPI_SUCCESS || first == INT64_MAX) return code;
    code = (int)(first & INT32_MAX);
    ikra_mpi_note_cause(mpi, call, (int)(first >> 32), code);
    return code;
}

static inline int ikra_mpi_await(ikra_mpi_state *mpi, int first) {
    int code = MPI_SUCCESS;
    for (int i = first; code == MPI_SUCCESS && i < mpi->count; i++)
        code = ikra_mpi_require(mpi, "MPI_Wait", MPI_Wait(&mpi->requests[i], MPI_STATUS_IGNORE));
    mpi->count = first;
    return code;
}

static inline int ikra_mpi_finish(void *state) {
    ikra_mpi_state *mpi = (ikra_mpi_state *)state;
    int code = ikra_mpi_await(mpi, 0);
    free((void *)mpi->requests);
    mpi->requests = NULL;
    return code;
}

static inline int ikra_mpi_post(ikra_mpi_state *mpi, const ikra_message *message) {
    int code = MPI_SUCCESS;
    for (size_t done = 0; code == MPI_SUCCESS && done < message->bytes; done += IKRA_MPI_LONGEST_MESSAGE) {
        size_t left = message->bytes - done;
        int bytes = left < IKRA_MPI_LONGEST_MESSAGE ? (int)left : (int)IKRA_MPI_LONGEST_MESSAGE;
        char *data = (char *)message->data + done;
        MPI_Request *request = &mpi->requests[mpi->count];
        code = message->sends ? MPI_Isend(data, bytes, MPI_BYTE, message->peer, mpi->tag, mpi->communicator, request)
                              : MPI_Irecv(data, bytes, MPI_BYTE, message->peer, mpi->tag, mpi->communicator, request);
        mpi->count += code == MPI_SUCCESS;
    }
    return code;
}

/* Posts the sends, or else the receives, and tells whether every rank could. */
static inline int ikra_mpi_post_all(ikra_mpi_state *mpi, const ikra_message *messages, int count, bool sends) {
    int code = mpi->requests ? MPI_SUCCESS : MPI_ERR_NO_MEM;
    for (int i = 0; code == MPI_SUCCESS && i < count; i++)
        if (messages[i].sends == sends) code = ikra_mpi_post(mpi, &messages[i]);
    return ikra_mpi_agree(mpi, sends ? "MPI_Isend" : "MPI_Irecv", code);
}

/* After a start that fails the caller releases its memory, so MPI has to be done with all of it. A send cannot be
 * cancelled, but its receive is there, so it ends. Only when all have may the other receives be cancelled. */
static inline void ikra_mpi_withdraw(ikra_mpi_state *mpi, int receives) {
    int64_t nothing = 0;
    ikra_mpi_await(mpi, receives);
    ikra_mpi_least(mpi, &nothing, 1);
    for (int i = 0; i < receives; i++) MPI_Cancel(&mpi->requests[i]);
    ikra_mpi_finish(mpi);
    mpi->tag = (mpi->tag + 1) % IKRA_MPI_TAGS;
}

/* No rank sends before all have posted their receives, which is what lets a failure be withdrawn. */
static inline int ikra_mpi_start(void *state, const ikra_message *messages, int count) {
    ikra_mpi_state *mpi = (ikra_mpi_state *)state;
    size_t requests = 1;
    for (int i = 0; i < count; i++) requests += messages[i].bytes / IKRA_MPI_LONGEST_MESSAGE + 1;
    mpi->requests = (MPI_Request *)malloc(requests * sizeof(MPI_Request));
    int code = ikra_mpi_post_all(mpi, messages, count, false);
    int receives = mpi->count;
    if (code == MPI_SUCCESS) code = ikra_mpi_post_all(mpi, messages, count, true);
    if (code != MPI_SUCCESS) ikra_mpi_withdraw(mpi, receives);
    return code;
}

static inline int ikra_mpi_locate(MPI_Comm communicator, ikra_transport *transport) {
    MPI_Comm machine;
    int code = MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    if (code != MPI_SUCCESS) return code;
    MPI_Comm_rank(communicator, &transport->rank);
    MPI_Comm_size(communicator, &transport->ranks);
    MPI_Comm_rank(machine, &transport->local_rank);
    MPI_Comm_size(machine, &transport->local_ranks);
    return MPI_Comm_free(&machine);
}

/* Releases a transport, after the contexts that use it and before MPI_Finalize. All ranks have to call it. */
static inline void ikra_mpi_close(ikra_transport *transport) {
    ikra_mpi_state *mpi = (ikra_mpi_state *)transport->state;
    if (!mpi) return;
    MPI_Comm_free(&mpi->communicator);
    free((void *)mpi->requests);
    free(mpi);
    transport->state = NULL;
}

/* Fills in a transport over a duplicate of `communicator`, and returns MPI's code. All its ranks have to call this.
 * `takes_device_memory` is set if Open MPI says that it supports CUDA; with another MPI that does, set it yourself. */
static inline int ikra_mpi_open(MPI_Comm communicator, ikra_transport *transport) {
    memset(transport, 0, sizeof *transport);
    transport->size = sizeof *transport;
    transport->least = ikra_mpi_least;
    transport->start = ikra_mpi_start;
    transport->finish = ikra_mpi_finish;
    transport->describe = ikra_mpi_describe;
#ifdef OMPI_HAVE_MPI_EXT_CUDA
    transport->takes_device_memory = MPIX_Query_cuda_support() != 0;
#endif
    MPI_Comm own;
    int code = ikra_mpi_locate(communicator, transport);
    if (code == MPI_SUCCESS) code = MPI_Comm_dup(communicator, &own);
    if (code != MPI_SUCCESS) return code;
    ikra_mpi_state *mpi = (ikra_mpi_state *)calloc(1, sizeof *mpi);
    if (!mpi) {
        MPI_Comm_free(&own);
        return MPI_ERR_NO_MEM;
    }
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    mpi->communicator = own;
    transport->state = mpi;
    return MPI_SUCCESS;
}

#endif
