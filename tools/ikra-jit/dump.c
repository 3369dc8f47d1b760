#include "tool.h"

#include <stdio.h>
#include <string.h>

enum { USUAL_CHIP = 90 };

static ikra_description parse_stage(Tool *tool) {
    const char *stage = tool->emit ? tool->emit : "ptx";
    if (!strcmp(stage, "ptx")) return IKRA_DESCRIBE_PTX;
    if (!strcmp(stage, "llvm")) return IKRA_DESCRIBE_LLVM;
    if (!strcmp(stage, "llvm-opt")) return IKRA_DESCRIBE_OPTIMIZED_LLVM;
    if (!strcmp(stage, "ir")) return IKRA_DESCRIBE_SCALAR_FORM;
    if (!strcmp(stage, "plan")) return IKRA_DESCRIBE_PLAN_LISTING;
    if (!strcmp(stage, "graph")) return IKRA_DESCRIBE_GRAPH;
    fail_usage(tool, "--emit takes ptx, llvm, llvm-opt, ir, plan or graph, not '%s'", stage);
}

// The chip of the GPU that --device names, or else a usual one; 0 for the CPU's own code.
static int choose_chip(Tool *tool, ikra_description stage) {
    ikra_context *context = NULL;
    check(tool, ikra_context_new(&tool->context_options, &context, &tool->error));
    int chip = ikra_context_chip(context);
    bool wants_cpu = !chip && !ikra_context_fallback_reason(context) && stage != IKRA_DESCRIBE_PTX;
    ikra_context_free(context);
    return chip || wants_cpu ? chip : USUAL_CHIP;
}

static void dump(Tool *tool) {
    ikra_description stage = parse_stage(tool);
    const char *arch = tool->context_options.arch;
    int chip = arch ? 0 : choose_chip(tool, stage);
    char name[16];
    snprintf(name, sizeof name, "sm_%d", chip);
    open_offline(tool, chip ? name : arch);
    compile_spec(tool);
    bool saves = tool->output && !tool->transport.rank;
    if (saves) check(tool, ikra_program_save_text(tool->program, tool->output, NULL, &tool->error));
    check(tool, ikra_program_describe(tool->program, stage, new_text(tool), &tool->error));
    if (saves) check(tool, ikra_program_save_text(tool->program, tool->output, tool->text, &tool->error));
    if (!tool->output) fputs(tool->text, stdout);
}

const Command DUMP = {"dump",
                      "SPEC [OPTION]...",
                      "print the generated code, or a stage on the way to it",
                      "Prints the code of the spec's kernels, for --arch, else this machine's GPU, else sm_90. With\n"
                      "--device cpu, the LLVM IR is the CPU's.",
                      "eoL",
                      true,
                      dump};
