#include "codegen/libdevice.h"

#include "support/basics.h"
#include "support/file.h"

#include <glob.h>
#include <limits.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <sys/stat.h>

#ifdef IKRA_LIBDEVICE_FILE
__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        "embedded_libdevice: .incbin \"" IKRA_LIBDEVICE_FILE "\"\n"
        "embedded_libdevice_end: .byte 0\n"
        ".popsection\n");
__attribute__((visibility("hidden"))) extern const char embedded_libdevice[], embedded_libdevice_end[];

static Image embedded(void) {
    return (Image){embedded_libdevice, (uintptr_t)embedded_libdevice_end - (uintptr_t)embedded_libdevice};
}
#else
static Image embedded(void) {
    return (Image){0};
}
#endif

enum { LARGEST_LIBDEVICE = 64 << 20 };

static const char *last_match(Arena *arena, const char *pattern) {
    glob_t found;
    char path[PATH_MAX] = "";
    if (glob(pattern, 0, NULL, &found) == 0) snprintf(path, sizeof path, "%s", found.gl_pathv[found.gl_pathc - 1]);
    globfree(&found);
    return path[0] ? arena_string(arena, path) : NULL;
}

// NULL for the embedded copy, and if there is none at all.
static const char *find_file(Arena *arena) {
    static const char *const homes[] = {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"};
    static const char *const patterns[] = {
        "/usr/local/cuda/nvvm/libdevice/libdevice.10.bc", "/usr/local/cuda-*/nvvm/libdevice/libdevice.10.bc",
        "/opt/cuda/nvvm/libdevice/libdevice.10.bc", "/usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc",
        "/usr/lib/cuda/nvvm/libdevice/libdevice.10.bc"};
    const char *path = secure_getenv("IKRA_LIBDEVICE");
    if (path && *path) return path;
    if (embedded().bytes) return NULL;
    path = NULL;
    for (int i = 0; !path && i < COUNT_OF(homes); i++) {
        const char *home = secure_getenv(homes[i]);
        if (home) path = last_match(arena, arena_format(arena, "%s/nvvm/libdevice/libdevice.10.bc", home));
    }
    for (int i = 0; !path && i < COUNT_OF(patterns); i++) path = last_match(arena, patterns[i]);
    return path;
}

const char *libdevice_identity(Arena *arena) {
    const char *path = find_file(arena);
    struct stat file;
    if (!path || stat(path, &file) != 0) return path ? path : "embedded";
    return arena_format(arena, "%s %lld %lld", path, (long long)file.st_size, (long long)file.st_mtime);
}

static _Noreturn void fail_without(Arena *arena, const char *cause) {
    fail(arena, STATUS_DEVICE,
         "this program calls math functions, which on a GPU need NVIDIA's libdevice, but %s. "
         "Install the CUDA toolkit, or run 'pip install nvidia-nvvm' and set IKRA_LIBDEVICE to the path of its "
         "libdevice.10.bc",
         cause);
}

static Image read_libdevice(Arena *arena) {
    const char *path = find_file(arena);
    if (!path && !embedded().bytes) fail_without(arena, "it was not found");
    if (!path) return embedded();
    char *bytes;
    size_t length;
    Error error;
    if (!file_read(path, LARGEST_LIBDEVICE, &bytes, &length, &error)) fail_without(arena, error.message);
    arena_defer(arena, free, bytes);
    return (Image){bytes, length};
}

// Read lazily, and made linkonce, only the functions that are called get parsed at all.
void link_libdevice(Emitter *e) {
    Image image = read_libdevice(e->arena);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(image.bytes, image.length, "libdevice", false);
    LLVMModuleRef library;
    if (LLVMGetBitcodeModuleInContext2(e->context, buffer, &library)) {
        LLVMDisposeMemoryBuffer(buffer);
        fail_without(e->arena, "the file is not bitcode that this LLVM reads");
    }
    LLVMSetTarget(library, LLVMGetTarget(e->module));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(e->module));
    for (Val function = LLVMGetFirstFunction(library); function; function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    if (LLVMLinkModules2(e->module, library)) fail_without(e->arena, "it could not be linked");
    for (Val function = LLVMGetFirstFunction(e->module); function; function = LLVMGetNextFunction(function)) {
        size_t length;
        const char *name = LLVMGetValueName2(function, &length);
        if (LLVMIsDeclaration(function) && !strncmp(name, "__nv_", 5))
            fail_without(e->arena, arena_format(e->arena, "this copy lacks %s", name));
        if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage) LLVMSetLinkage(function, LLVMInternalLinkage);
    }
}
