// Stands in for a profiler: it is injected through NVTX, and prints each range to standard error as it opens and
// closes. It takes the protocol from NVIDIA's header, and so checks the library's own account of that.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static _Thread_local int depth;

static int push(const char *name) {
    fprintf(stderr, "push %d %s\n", depth, name);
    return depth++;
}

static int pop(void) {
    fprintf(stderr, "pop %d\n", --depth);
    return depth;
}

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
    const NvtxExportTableVersionInfo *version = export_table(NVTX_ETID_VERSIONINFO);
    const NvtxExportTableCallbacks *callbacks = export_table(NVTX_ETID_CALLBACKS);
    if (version->struct_size != sizeof *version || version->version != NVTX_VERSION) return 0;
    if (callbacks->struct_size != sizeof *callbacks) return 0;
    version->SetInjectionNvtxVersion(NVTX_VERSION);
    NvtxFunctionTable table;
    unsigned size;
    for (int module = NVTX_CB_MODULE_SIZE - 1; module >= NVTX_CB_MODULE_CORE; module--)
        if (!callbacks->GetModuleFunctionTable(module, &table, &size)) return 0;
    if (size < NVTX_CBID_CORE_SIZE) return 0;
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
