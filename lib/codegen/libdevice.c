#include "codegen/libdevice.h"

#include "support/basics.h"
#include "support/file.h"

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

// A path, "none", or NULL.
static const char *setting(void) {
    const char *value = secure_getenv("IKRA_LIBDEVICE");
    return value && *value ? value : NULL;
}

bool libdevice_is_chosen(void) {
    const char *path = setting();
    return path ? !same_text(path, "none") : embedded().bytes != NULL;
}

const char *libdevice_identity(Arena *arena) {
    if (!libdevice_is_chosen()) return "none";
    const char *path = setting();
    struct stat file;
    if (!path || stat(path, &file) != 0) return path ? path : "embedded";
    return arena_format(arena, "%s %lld %lld", path, (long long)file.st_size, (long long)file.st_mtime);
}

static _Noreturn void fail_without(Arena *arena, const char *cause) {
    fail(arena, STATUS_DEVICE,
         "math functions were to come from NVIDIA's libdevice, but %s. "
         "Set IKRA_LIBDEVICE to the path of a libdevice.10.bc, or to 'none' for the library's own functions",
         cause);
}

static Image read_libdevice(Arena *arena) {
    const char *path = setting();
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
