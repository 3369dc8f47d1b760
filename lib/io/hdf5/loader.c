// Finds the module: beside the shared library, in the `lib` beside the program's folder, or where the system looks.
#include "io/hdf5/core.h"

#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

// NULL if there is no such file.
static const char *module_near(Arena *arena, const char *file, const char *way) {
    if (file[0] != '/') return NULL; // it would depend on the current folder
    int folder = (int)(strrchr(file, '/') - file);
    const char *path = arena_format(arena, "%.*s/%s" HDF5_MODULE_FILE, folder, file, way);
    return access(path, F_OK) == 0 ? path : NULL;
}

static const char *module_path(Arena *arena) {
    Dl_info library;
    const char *path = dladdr(KNOWN_FORMATS, &library) ? module_near(arena, library.dli_fname, "") : NULL;
    char program[PATH_MAX] = "";
    if (!path && readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        path = module_near(arena, program, "../lib/");
    return path ? path : HDF5_MODULE_FILE;
}

// It stays loaded, since HDF5 leaves handlers for the end of the process and of each thread.
const Hdf5Module *hdf5_module(Arena *arena) {
    void *library = dlopen(module_path(arena), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const Hdf5Module *module = library ? dlsym(library, HDF5_MODULE_SYMBOL) : NULL;
    if (!module)
        fail(
            arena, STATUS_FILE,
            "HDF5 and NetCDF need the HDF5 module; install the package ikra-jit-hdf5, or install libhdf5-dev and build "
            "again: %s",
            dlerror());
    dlclose(library);
    return module;
}
