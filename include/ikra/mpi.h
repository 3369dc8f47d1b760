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
 * MPI_THREAD_FUNNELED if that is the thread that started MPI, and otherwise a higher level. */
#ifndef IKRA_MPI_H
#define IKRA_MPI_H

#include <ikra/ikra.h>

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* What follows, up to ikra_mpi_close, is private. */

typedef struct {
    MPI_Comm communicator;
    MPI_Request *requests;
    int count;
} ikra_mpi_state;

/* MPI counts in ints. */
enum { IKRA_MPI_LONGEST_MESSAGE = 1 << 30 };

static inline int ikra_mpi_least(void *state, int64_t *values, int count) {
    return MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, ((ikra_mpi_state *)state)->communicator);
}

static inline int ikra_mpi_finish(void *state) {
    ikra_mpi_state *mpi = (ikra_mpi_state *)state;
    int code = MPI_SUCCESS;
    for (int i = 0; i < mpi->count; i++) {
        int waited = MPI_Wait(&mpi->requests[i], MPI_STATUS_IGNORE);
        if (code == MPI_SUCCESS) code = waited;
    }
    free((void *)mpi->requests);
    mpi->requests = NULL;
    mpi->count = 0;
    return code;
}

static inline int ikra_mpi_post(ikra_mpi_state *mpi, const ikra_message *message) {
    int code = MPI_SUCCESS;
    for (size_t done = 0; code == MPI_SUCCESS && done < message->bytes; done += IKRA_MPI_LONGEST_MESSAGE) {
        size_t left = message->bytes - done;
        int bytes = left < IKRA_MPI_LONGEST_MESSAGE ? (int)left : (int)IKRA_MPI_LONGEST_MESSAGE;
        char *data = (char *)message->data + done;
        MPI_Request *request = &mpi->requests[mpi->count];
        code = message->sends ? MPI_Isend(data, bytes, MPI_BYTE, message->peer, 0, mpi->communicator, request)
                              : MPI_Irecv(data, bytes, MPI_BYTE, message->peer, 0, mpi->communicator, request);
        mpi->count += code == MPI_SUCCESS;
    }
    return code;
}

/* A start that fails is not finished, and its memory is released. So what it has posted is withdrawn. A receive that
 * was already matched goes on writing, and has to be waited for. A send is not, since its peer may never answer. */
static inline void ikra_mpi_withdraw(ikra_mpi_state *mpi, const ikra_message *message) {
    size_t done = 0;
    for (int i = 0; i < mpi->count; i++, done += IKRA_MPI_LONGEST_MESSAGE) {
        for (; done >= message->bytes; done = 0) message++;
        MPI_Cancel(&mpi->requests[i]);
        if (message->sends)
            MPI_Request_free(&mpi->requests[i]);
        else
            MPI_Wait(&mpi->requests[i], MPI_STATUS_IGNORE);
    }
    mpi->count = 0;
    ikra_mpi_finish(mpi);
}

static inline int ikra_mpi_start(void *state, const ikra_message *messages, int count) {
    ikra_mpi_state *mpi = (ikra_mpi_state *)state;
    size_t requests = 1;
    for (int i = 0; i < count; i++) requests += messages[i].bytes / IKRA_MPI_LONGEST_MESSAGE + 1;
    mpi->requests = (MPI_Request *)malloc(requests * sizeof(MPI_Request));
    int code = mpi->requests ? MPI_SUCCESS : MPI_ERR_NO_MEM;
    for (int i = 0; code == MPI_SUCCESS && i < count; i++) code = ikra_mpi_post(mpi, &messages[i]);
    if (code != MPI_SUCCESS) ikra_mpi_withdraw(mpi, messages);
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
