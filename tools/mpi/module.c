#include "module.h"

#include <ikra/mpi.h>

static int join(ikra_transport *transport) {
    int level, code = MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    if (code == MPI_SUCCESS && level < MPI_THREAD_FUNNELED) {
        MPI_Finalize();
        return MPI_MODULE_NO_THREADS;
    }
    if (code == MPI_SUCCESS) code = ikra_mpi_open(MPI_COMM_WORLD, transport);
    const char *setting = getenv("IKRA_MPI_DEVICE_MEMORY");
    if (setting && *setting) transport->takes_device_memory = strcmp(setting, "0") != 0;
    return code;
}

static void leave(ikra_transport *transport) {
    ikra_mpi_close(transport);
    MPI_Finalize();
}

IKRA_API const MpiModule ikra_mpi_module = {join, leave};
