// libikra-mpi.so, which the tool loads for --distributed, so that it needs no MPI otherwise.
#pragma once

#include <ikra/ikra.h>

#define MPI_MODULE_FILE "libikra-mpi.so"
#define MPI_MODULE_SYMBOL "ikra_mpi_module"

enum { MPI_MODULE_NO_THREADS = -1 }; // no code of MPI's is negative

typedef struct {
    // Starts MPI, and returns its code, or MPI_MODULE_NO_THREADS if it allows a process only one thread.
    int (*join)(ikra_transport *transport);
    void (*leave)(ikra_transport *transport);
} MpiModule;
