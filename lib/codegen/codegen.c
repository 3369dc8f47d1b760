// Drives LLVM: build a module, verify it, optimise it, and emit it.
#include "codegen/compat.h"
#include "codegen/cpu/runs.h"
#include "codegen/kernel.h"
#include "codegen/libdevice.h"
#include "codegen/lines.h"
#include "codegen/ptx_repair.h"

#include "llvm_setup/llvm_setup.h"
#include "support/basics.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

enum { GLOBAL_SPACE = 1 };

typedef struct {
    Emitter emitter;
    LLVMTargetMachineRef machine;
    char complaint[512]; // the first error that LLVM diagnosed
    LLVMMemoryBufferRef code;
} Generator;

static void dispose_message(void *message) {
    LLVMDisposeMessage(message);
}

// Text from LLVM, good until the arena is freed.
static const char *adopt(Arena *arena, char *message) {
    arena_defer(arena, dispose_message, message);
    return message;
}

// Without a handler, an error in code generation would exit the process.
static void note_diagnostic(LLVMDiagnosticInfoRef info, void *context) {
    Generator *g = context;
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError || g->complaint[0]) return;
    char *description = LLVMGetDiagInfoDescription(info);
    snprintf(g->complaint, sizeof g->complaint, "%s", description);
    LLVMDisposeMessage(description);
}

static void dispose_generator(void *generator) {
    Generator *g = generator;
    if (g->code) LLVMDisposeMemoryBuffer(g->code);
    if (g->machine) LLVMDisposeTargetMachine(g->machine);
    LLVMDisposeBuilder(g->emitter.builder);
    LLVMDisposeModule(g->emitter.module);
    LLVMContextDispose(g->emitter.context);
}

// None means the oldest PTX that has the chip, which the most drivers accept. Bulk prefetches need 8.0, and loads of
// matrices 6.5.
static const char *ptx_version_for(const char *chip) {
    if (same_text(chip, "sm_90")) return "+ptx80";
    return same_text(chip, "sm_75") ? "+ptx65" : "";
}

static void make_machine(Generator *g) {
    Emitter *e = &g->emitter;
    bool is_ptx = e->target->kind == TARGET_NVPTX;
    const char *triple = is_ptx ? "nvptx64-nvidia-cuda" : adopt(e->arena, LLVMGetDefaultTargetTriple());
    const char *chip = is_ptx ? arena_format(e->arena, "sm_%d", known_chip(e->target->chip.sm))
                              : adopt(e->arena, LLVMGetHostCPUName());
    const char *features = is_ptx ? ptx_version_for(chip) : adopt(e->arena, LLVMGetHostCPUFeatures());
    LLVMTargetRef target;
    char *problem;
    if (LLVMGetTargetFromTriple(triple, &target, &problem))
        fail(e->arena, STATUS_DEVICE, "LLVM has no target for %s: %s", triple, adopt(e->arena, problem));
    LLVMCodeGenOptLevel level = e->target->kind == TARGET_SIMULATED ? LLVMCodeGenLevelNone : LLVMCodeGenLevelDefault;
    g->machine = LLVMCreateTargetMachine(target, triple, chip, features, level,
                                         is_ptx ? LLVMRelocDefault : LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(g->machine);
    LLVMSetModuleDataLayout(e->module, layout);
    LLVMDisposeTargetData(layout);
    LLVMSetTarget(e->module, triple);
}

static Generator *generator_new(Arena *arena, const Target *target, bool fast_math) {
    llvm_setup();
    Generator *g = NEW(arena, Generator);
    LLVMContextRef context = LLVMContextCreate();
    g->emitter =
        (Emitter){.arena = arena,
                  .target = target,
                  .fast_math = fast_math,
                  .has_own_math = target_is_gpu(target) && !libdevice_is_chosen(),
                  .context = context,
                  .module = LLVMModuleCreateWithNameInContext("ikra", context),
                  .builder = LLVMCreateBuilderInContext(context),
                  .i1 = LLVMInt1TypeInContext(context),
                  .i8 = LLVMInt8TypeInContext(context),
                  .i32 = LLVMInt32TypeInContext(context),
                  .i64 = LLVMInt64TypeInContext(context),
                  .pointer = LLVMPointerTypeInContext(context, target->kind == TARGET_NVPTX ? GLOBAL_SPACE : 0)};
    arena_defer(arena, dispose_generator, g);
    LLVMContextSetDiagnosticHandler(context, note_diagnostic, g);
    make_machine(g);
    return g;
}

static void verify(Emitter *e) {
    char *problem = NULL;
    bool broken = LLVMVerifyModule(e->module, LLVMReturnStatusAction, &problem);
    adopt(e->arena, problem);
    if (broken) fail(e->arena, STATUS_INVALID, "internal error: the generated code is not valid: %s", problem);
}

// GPU schedules are vectorised by hand. Simulated ones only have to be right, so they get little more than registers.
static void *optimize(void *generator) {
    Generator *g = generator;
    Emitter *e = &g->emitter;
    bool on_cpu = e->target->kind == TARGET_CPU;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, on_cpu);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, on_cpu);
    LLVMPassBuilderOptionsSetSLPVectorization(options, on_cpu);
    const char *passes =
        e->target->kind == TARGET_SIMULATED ? "always-inline,function(sroa,early-cse,simplifycfg)" : "default<O2>";
    LLVMErrorRef error = LLVMRunPasses(e->module, passes, g->machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error) return NULL;
    char *message = LLVMGetErrorMessage(error);
    snprintf(g->complaint, sizeof g->complaint, "%s", message);
    LLVMDisposeErrorMessage(message);
    return NULL;
}

static void *emit_machine_code(void *generator) {
    Generator *g = generator;
    Emitter *e = &g->emitter;
    char *problem;
    LLVMCodeGenFileType kind = e->target->kind == TARGET_NVPTX ? LLVMAssemblyFile : LLVMObjectFile;
    if (!LLVMTargetMachineEmitToMemoryBuffer(g->machine, e->module, kind, &problem, &g->code)) return NULL;
    snprintf(g->complaint, sizeof g->complaint, "%s", problem);
    LLVMDisposeMessage(problem);
    return NULL;
}

static size_t largest_function(LLVMModuleRef module) {
    size_t largest = 0;
    for (Val function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        size_t count = 0;
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
            for (Val inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst)) count++;
        largest = MAX(largest, count);
    }
    return largest;
}

// LLVM recurses along chains of instructions, so large functions get a thread with a stack to match. The work must
// not unwind.
static void run_with_stack(Generator *g, void *(*work)(void *)) {
    enum { SMALL = 1000, BASE_BYTES = 8 << 20, BYTES_EACH = 2 << 10 };
    size_t count = largest_function(g->emitter.module);
    size_t bytes = BASE_BYTES + count * BYTES_EACH;
    if (count <= SMALL) {
        work(g);
    } else {
        pthread_attr_t attributes;
        pthread_t thread;
        sigset_t all;
        sigset_t previous; // signals are for the caller's threads
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &previous);
        pthread_attr_init(&attributes);
        bool started = !pthread_attr_setstacksize(&attributes, bytes) && !pthread_create(&thread, &attributes, work, g);
        pthread_attr_destroy(&attributes);
        pthread_sigmask(SIG_SETMASK, &previous, NULL);
        if (!started) fail(g->emitter.arena, STATUS_MEMORY, "out of host memory: compiling needs a thread of its own");
        pthread_join(thread, NULL);
    }
    if (g->complaint[0]) fail(g->emitter.arena, STATUS_DEVICE, "LLVM could not generate code: %s", g->complaint);
}

Image generate(Arena *arena, const Target *target, CodeOptions options, const Entry *entries, int count,
               CodeLevel level) {
    Generator *g = generator_new(arena, target, options.fast_math);
    Emitter *e = &g->emitter;
    if (options.line_info && target->kind == TARGET_NVPTX) lines_begin(e);
    for (int i = 0; i < count; i++) emit_kernel(e, &entries[i]);
    lines_end(e);
    verify(e);
    if (level != LEVEL_LLVM && e->needs_libdevice) link_libdevice(e);
    if (level != LEVEL_LLVM) run_with_stack(g, optimize);
    if (level != LEVEL_MACHINE) {
        const char *text = adopt(arena, LLVMPrintModuleToString(e->module));
        return (Image){text, strlen(text)};
    }
    if (target->kind == TARGET_CPU) spare_long_runs(e);
    run_with_stack(g, emit_machine_code);
    size_t length = LLVMGetBufferSize(g->code);
    const char *code = arena_substring(arena, LLVMGetBufferStart(g->code), length);
    if (target->kind != TARGET_NVPTX) return (Image){code, length};
    code = ptx_repair(arena, code);
    return (Image){code, strlen(code)};
}

const char *generator_identity(Arena *arena, const Target *target) {
    unsigned major;
    unsigned minor;
    unsigned patch;
    LLVMGetVersion(&major, &minor, &patch);
    if (target->kind == TARGET_NVPTX)
        return arena_format(arena, "LLVM %u.%u.%u sm_%d %s", major, minor, patch, target->chip.sm,
                            libdevice_identity(arena));
    const char *kind =
        target->kind == TARGET_CPU ? "cpu" : arena_format(arena, "simulated %s", libdevice_identity(arena));
    return arena_format(arena, "LLVM %u.%u.%u %s %s %s", major, minor, patch, kind, adopt(arena, LLVMGetHostCPUName()),
                        adopt(arena, LLVMGetHostCPUFeatures()));
}

bool target_has_fma(const Target *target) {
#ifdef __x86_64__
    return target->kind == TARGET_NVPTX || __builtin_cpu_supports("fma");
#else
    return target != NULL;
#endif
}
