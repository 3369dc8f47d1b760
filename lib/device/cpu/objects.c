#include "device/cpu/objects.h"

#include "llvm_setup/llvm_setup.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <stdint.h>

static bool succeeded(LLVMErrorRef problem, Error *error) {
    if (!problem) return true;
    char *message = LLVMGetErrorMessage(problem);
    error_set(error, STATUS_DEVICE, "cannot load code for the CPU: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

// ORC would print what no caller can be told, such as a missing symbol. The lookup then fails all the same.
static void ignore_report(void *context, LLVMErrorRef problem) {
    (void)context;
    LLVMConsumeError(problem);
}

// Kernels call math functions, which a host program need not have loaded for everyone to see.
static bool add_math_library(LLVMOrcLLJITRef jit, Error *error) {
    LLVMOrcDefinitionGeneratorRef library;
    if (!succeeded(LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&library, "libm.so.6",
                                                                     LLVMOrcLLJITGetGlobalPrefix(jit), NULL, NULL),
                   error))
        return false;
    LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), library);
    return true;
}

bool object_load(const char *image, size_t length, void **object, Error *error) {
    llvm_setup();
    LLVMOrcLLJITRef jit;
    if (!succeeded(LLVMOrcCreateLLJIT(&jit, NULL), error)) return false;
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), ignore_report, NULL);
    if (add_math_library(jit, error) &&
        succeeded(LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit),
                                            LLVMCreateMemoryBufferWithMemoryRangeCopy(image, length, "kernels")),
                  error)) {
        *object = jit;
        return true;
    }
    object_unload(jit);
    return false;
}

bool object_find(void *object, const char *name, void **address, Error *error) {
    LLVMOrcExecutorAddress found;
    if (!succeeded(LLVMOrcLLJITLookup(object, &found, name), error)) return false;
    *address = (void *)(uintptr_t)found;
    return true;
}

void object_unload(void *object) {
    LLVMErrorRef problem = LLVMOrcDisposeLLJIT(object);
    if (problem) LLVMConsumeError(problem);
}
