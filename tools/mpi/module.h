// libikra-mpi.so, which the tool loads for --distributed, so that it needs no MPI otherwise.
#pragma once

#include <ikra/ikra.h>

#define MPI_MODULE_FILE "libikra-mpi.so"
#define MPI_MODULE_SYMBOL "ikra_mpi_module"

typedef struct {
    // Starts MPI, and returns its code.
    int (*join)(ikra_transport *transport);
    void (*leave)(ikra_transport *transport);
} MpiModule;
