// A profiler starts the process with the path of a library in NVTX_INJECTION64_PATH. That library's
// entry asks us for a table of slots for each of NVTX's modules, and writes its own functions into them.
// NVIDIA's header does the same, but comes only with the CUDA toolkit, which building does not need.
#include "device/nvtx.h"

#include "support/basics.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

// The numbers are those of version 3 of the protocol.
enum { VERSION = 3 };
enum { CALLBACKS_TABLE = 1, VERSION_TABLE = 3 };
enum { CORE_MODULE = 1, LAST_MODULE = 6 };
enum { RANGE_PUSH_A = 9, RANGE_POP = 11, SLOTS = 16 };

typedef void (*Callback)(void);
typedef int (*Injection)(const void *(*export_table)(uint32_t id));

// A profiler keeps their addresses, so no context can own them.
static Callback slots[LAST_MODULE + 1][SLOTS];
static Callback *tables[LAST_MODULE + 1][SLOTS + 1];
static bool is_attached;

static int module_table(unsigned module, Callback ***table, unsigned *size) {
    if (module < CORE_MODULE || module > LAST_MODULE) return false;
    for (int slot = 0; slot < SLOTS; slot++) tables[module][slot] = &slots[module][slot];
    if (table) *table = tables[module];
    if (size) *size = SLOTS;
    return true;
}

static void note_profilers_version(UNUSED uint32_t version) {
}

static const void *export_table(uint32_t id) {
    static const struct {
        size_t size;
        int (*module_table)(unsigned module, Callback ***table, unsigned *size);
    } callbacks = {sizeof callbacks, module_table};
    static const struct {
        size_t size;
        uint32_t version, reserved;
        void (*note_version)(uint32_t version);
    } version = {sizeof version, VERSION, 0, note_profilers_version};
    if (id == CALLBACKS_TABLE) return &callbacks;
    return id == VERSION_TABLE ? &version : NULL;
}

// The library is never closed, since it may have started threads.
static Injection find_injection(void) {
    const char *path = secure_getenv("NVTX_INJECTION64_PATH");
    if (!path || !*path) return NULL;
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    return library ? (Injection)dlsym(library, "InitializeInjectionNvtx2") : NULL;
}

static void attach(void) {
    Injection inject = find_injection();
    is_attached = inject && inject(export_table) && slots[CORE_MODULE][RANGE_PUSH_A] && slots[CORE_MODULE][RANGE_POP];
}

bool nvtx_attach(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
    return is_attached;
}

void nvtx_push(const char *name) {
    ((int (*)(const char *))slots[CORE_MODULE][RANGE_PUSH_A])(name);
}

void nvtx_pop(void) {
    ((int (*)(void))slots[CORE_MODULE][RANGE_POP])();
}
