// --distributed: this process as one of several ranks, of which only the first prints.
#include "tool.h"

#include "../mpi/module.h"

#include <dlfcn.h>
#include <stdio.h>

// Open MPI's own modules need its symbols to be global.
static const MpiModule *load_module(void) {
    char installed[PATH_MAX];
    const char *path = find_installed("lib/" MPI_MODULE_FILE, installed) ? installed : MPI_MODULE_FILE;
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    return library ? dlsym(library, MPI_MODULE_SYMBOL) : NULL;
}

void join_ranks(Tool *tool) {
    if (!tool->distributed || tool->context_options.transport) return;
    const MpiModule *module = load_module();
    if (!module) {
        fprintf(stderr,
                "ikra-jit: error: --distributed needs the MPI module, which is built where MPI is installed: %s\n",
                dlerror());
        finish(tool, EXIT_RESOURCE);
    }
    int code = module->join(&tool->transport);
    if (code == MPI_MODULE_NO_THREADS)
        fputs("ikra-jit: error: --distributed needs an MPI that provides MPI_THREAD_FUNNELED\n", stderr);
    else if (code)
        fprintf(stderr, "ikra-jit: error: MPI could not start; its code is %d\n", code);
    if (code) finish(tool, EXIT_RESOURCE);
    tool->leave_ranks = module->leave;
    tool->context_options.transport = &tool->transport;
    if (tool->transport.rank && !freopen("/dev/null", "w", stdout)) finish(tool, EXIT_RESOURCE);
}

// A plan can be described for ranks that are not there, since that calls none of a transport's functions.
void imagine_ranks(Tool *tool, int ranks) {
    if (tool->leave_ranks) tool->leave_ranks(&tool->transport);
    tool->leave_ranks = NULL;
    tool->transport = (ikra_transport){sizeof tool->transport, .ranks = ranks, .local_ranks = 1};
    tool->context_options.transport = &tool->transport;
}

bool has_other_ranks(const Tool *tool) {
    return tool->leave_ranks && tool->transport.ranks > 1;
}

bool all_ranks_say(Tool *tool, bool yes) {
    int64_t least = yes;
    if (has_other_ranks(tool)) check(tool, ikra_transport_agree(&tool->transport, IKRA_OK, &tool->error));
    return (!has_other_ranks(tool) || !tool->transport.least(tool->transport.state, &least, 1)) && least;
}
